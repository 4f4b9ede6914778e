/* Pushing a body with the pointer: a damped spring from a point of a link to a place in the world.
 * The page only moves that place. The force is worked out here, some 50 times a simulated second,
 * since with a slow page in the loop it would be unstable. */
#include "adapters/lib/ros/worker.h"
#include "adapters/viewer/server/view.h"
#include "shm/base/text.h"

#define LEASE_NS (2 * SECOND) /* so a page that is gone lets go */
#define LOOK_NS (3 * MILLISECOND)
#define PUSH_SECONDS 0.02
#define FREQUENCY 8.0 /* of the spring on the link's mass, in rad/s */
#define DAMPING_RATIO 0.7
#define MOST_ACCELERATION 50.0 /* that the spring gives that mass, in m/s^2 */

struct pull {
    struct worker worker;
    int64_t until_ns; /* 0: nothing is pulled */
    uint64_t generation;
    size_t link;
    double point[3], target[3]; /* in the link; in the world */
    yoke_frame pushed;          /* at which the last push began */
    double force;               /* of the spring, in N */
    char refusal[256];          /* of the last push, until the page has been told */
};

struct push {
    struct job job;
    struct pull *pull; /* only for the reply */
    char link[2 * NAME_BYTES];
    double wrench[6], duration;
};

static int give_push(yoke_client *client, void *whole)
{
    const struct push *push = whole;
    return yoke_add_wrench(client, push->link, YOKE_IN_CENTER, NULL, push->wrench, push->duration);
}

static void keep_refusal(struct ros_node *node, const void *whole)
{
    (void)node;
    const struct push *push = whole;
    text_copy(push->pull->refusal, sizeof push->pull->refusal, push->job.message);
}

/* With the link's mass m and least moment of inertia I, and the spring's stretch d at the arm r
 * from the centre: F = m w^2 d - 2 z w m v, and T = r x m w^2 d - 2 z w I spin. Damping the
 * centre's motion, and not the point's, keeps it stable wherever the link is held. */
static void find_wrench(struct pull *pull, const yoke_link_info *link, const yoke_frame *frame,
                        struct push *push)
{
    const double *speeds = yoke_values(frame, link->twist), *inertia = link->inertia;
    struct screw twist = {vec3_load(speeds), vec3_load(speeds + 3)};
    struct pose pose = pose_at(yoke_values(frame, link->pose));
    struct vec3 point = pose_apply(pose, vec3_load(pull->point)),
                center = pose_apply(pose, vec3_load(link->center));
    double w = fmin(FREQUENCY, 0.2 / push->duration), damping = 2 * DAMPING_RATIO * w;
    struct vec3 stretch = vec3_sub(vec3_load(pull->target), point);
    struct vec3 spring =
        vec3_scale(stretch, link->mass * fmin(w * w, MOST_ACCELERATION / vec3_norm(stretch)));
    struct vec3 velocity = twist_at(twist, vec3_sub(center, pose.position));
    vec3_store(push->wrench, vec3_along(spring, velocity, -damping * link->mass));
    vec3_store(push->wrench + 3,
               vec3_along(vec3_cross(vec3_sub(point, center), spring), twist.angular,
                          -damping * fmin(inertia[0], fmin(inertia[1], inertia[2]))));
    pull->force = vec3_norm(spring);
}

/* A push is given only when the last has run out, so they never add up. */
static void keep_pulling(struct ros_node *node, void *state)
{
    struct pull *pull = state;
    worker_poll(node, &pull->worker);
    if (clock_now() >= pull->until_ns || pull->generation != yoke_world(node->client)->generation)
        return;
    poller_wake_at(node->poller, clock_now() + LOOK_NS);
    struct push push = {{sizeof push, .run = give_push, .reply = keep_refusal},
                        pull,
                        .duration = ceil(PUSH_SECONDS / node->step_size) * node->step_size};
    yoke_frame frame;
    if (pull->worker.waiting || yoke_latest(node->client, &frame) < 0 ||
        (pull->pushed.number && frame.epoch == pull->pushed.epoch &&
         frame.time < pull->pushed.time + push.duration))
        return;
    const yoke_link_info *link = yoke_link_at(node->client, pull->link);
    snprintf(push.link, sizeof push.link, "%s/%s", yoke_object_at(node->client, link->object)->name,
             link->name);
    find_wrench(pull, link, &frame, &push);
    if (yoke_intact(&frame) &&
        worker_submit(node, &pull->worker, &push.job, &(struct report){0}) == 0)
        pull->pushed = frame;
}

/* A call without a link lets go. */
static int answer_pull(const struct invocation *in)
{
    struct pull *pull = in->service->context;
    pull->until_ns = 0;
    pull->generation = yoke_world(in->node->client)->generation;
    pull->link = view_whole(view_argument(in, "link"));
    if (!view_argument(in, "link")) {
        pull->force = 0;
        return 0;
    }
    if (!view_is_current(in) || !yoke_link_at(in->node->client, pull->link) ||
        view_numbers(view_argument(in, "point"), pull->point, 3) != 3 ||
        view_numbers(view_argument(in, "target"), pull->target, 3) != 3)
        return report_error(in->report, NOWHERE,
                            "there is nothing to pull; expected a link of the world as it is now, "
                            "a point and a target");
    if (*pull->refusal) {
        report_keep(in->report, NOWHERE, "%s", pull->refusal);
        *pull->refusal = '\0';
        return -1;
    }
    pull->until_ns = clock_now() + LEASE_NS;
    json_number(in->json, "force", pull->force);
    return 0;
}

static void advertise(struct ros_node *node, void *state)
{
    view_serve(node, "/view/pull", answer_pull, state);
}

static void close_worker(struct ros_node *node, void *state)
{
    worker_close(node, &((struct pull *)state)->worker);
}

const struct ros_module view_pull_module = {sizeof(struct pull), advertise, keep_pulling,
                                            close_worker};
