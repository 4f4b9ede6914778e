/* Setting, seeking, stepping and contacts. They can block, so workers carry them out. A step waits
 * for the controllers, however long they stand, so steps have a worker to themselves. */
#include <fnmatch.h>
#include <string.h>

#include "adapters/lib/ros/worker.h"
#include "adapters/viewer/server/view.h"
#include "shm/base/text.h"

enum { MAX_CONTACTS = 256, MAX_CHANGES = 48, MAX_STEPS = 1000 };
enum { STEPS, OTHERS, WORKER_COUNT };

struct setting {
    struct job job;
    size_t count;
    struct change {
        char path[2 * NAME_BYTES];
        double values[7];
        size_t count;
    } changes[MAX_CHANGES];
};

struct seek {
    struct job job;
    int (*go)(yoke_client *client, double seconds);
    double seconds;
};

struct stepping {
    struct job job;
    uint64_t steps, epoch;
};

struct search {
    struct job job;
    size_t count;
    yoke_contact contacts[MAX_CONTACTS];
};

_Static_assert(sizeof(struct search) <= MAX_JOB_BYTES && sizeof(struct setting) <= MAX_JOB_BYTES,
               "a job must fit the worker's buffer");

static int submit(const struct invocation *in, struct job *job)
{
    job->call = in->call.opaque;
    return worker_submit(in->node, in->service->context, job, in->report) < 0 ? -1 : REPLY_LATER;
}

static int apply_changes(yoke_client *client, void *whole)
{
    const struct setting *setting = whole;
    yoke_override changes[MAX_CHANGES];
    for (size_t i = 0; i < setting->count; i++) {
        const struct change *change = &setting->changes[i];
        changes[i] = (yoke_override){change->path, change->values, change->count};
    }
    return yoke_set(client, changes, setting->count);
}

static bool page_may_set(const char *path)
{
    static const char *const patterns[] = {
        "real_time_factor",      "*/pose", "*/twist", "*/control\\[*]", "*/joints/position\\[*]",
        "*/joints/velocity\\[*]"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (!fnmatch(patterns[i], path, 0))
            return true;
    return false;
}

/* The arguments are properties, each with a list of values. */
static int answer_set(const struct invocation *in)
{
    struct setting setting = {{sizeof setting, .run = apply_changes}, .count = 0};
    const cJSON *item;
    cJSON_ArrayForEach(item, in->arguments)
    {
        struct change *change = &setting.changes[setting.count];
        if (setting.count++ == MAX_CHANGES || !item->string || !page_may_set(item->string) ||
            strlen(item->string) >= sizeof change->path ||
            !(change->count = view_numbers(item, change->values, COUNT_OF(change->values))))
            return report_error(in->report, NOWHERE,
                                "the arguments are wrong; expected up to %d poses, twists, joints, "
                                "controls or the speed, each with finite values",
                                MAX_CHANGES);
        text_copy(change->path, sizeof change->path, item->string);
    }
    return submit(in, &setting.job);
}

static int go(yoke_client *client, void *whole)
{
    const struct seek *seek = whole;
    return seek->go(client, seek->seconds);
}

/* To a `time`, `back` by so many seconds, to a `position`, or with none of them to the end. */
static int answer_seek(const struct invocation *in)
{
    struct seek seek = {{sizeof seek, .run = go}, yoke_seek, view_number(in, "time")};
    if (isnan(seek.seconds))
        seek.go = yoke_rewind, seek.seconds = view_number(in, "back");
    if (isnan(seek.seconds))
        seek.go = yoke_seek_position, seek.seconds = fmin(view_number(in, "position"), INFINITY);
    return submit(in, &seek.job);
}

static int find_contacts(yoke_client *client, void *whole)
{
    struct search *search = whole;
    int count = yoke_contacts(client, search->contacts, MAX_CONTACTS);
    search->count = count < 0 ? 0 : (size_t)count;
    return count;
}

static void reply_contacts(struct ros_node *node, const void *whole)
{
    const struct search *search = whole;
    union call call = {.opaque = search->job.call};
    struct packet *packet = reply_begin(node->backend, &call);
    struct json *json = &packet->buffer.json;
    json_bool(json, "success", search->job.success);
    json_text(json, "message", search->job.message);
    json_whole(json, "count", search->count);
    json_begin_array(json, "contacts");
    for (size_t i = 0; i < search->count && i < MAX_CONTACTS; i++) {
        json_begin_object(json, NULL);
        json_numbers(json, "position", search->contacts[i].position, 3);
        json_numbers(json, "force", search->contacts[i].force, 3);
        json_end_object(json);
    }
    json_end_array(json);
    reply_send(node->backend, &call, packet);
}

static int answer_contacts(const struct invocation *in)
{
    struct search search = {.job = {sizeof search, .run = find_contacts, .reply = reply_contacts}};
    return submit(in, &search.job);
}

/* Steps that were asked for before a reset are not for the run after it. */
static int take_steps(yoke_client *client, void *whole)
{
    const struct stepping *stepping = whole;
    yoke_frame frame;
    int result = yoke_latest(client, &frame);
    return result < 0 || frame.epoch != stepping->epoch ? result
                                                        : yoke_advance(client, stepping->steps);
}

static int answer_step(const struct invocation *in)
{
    struct stepping stepping = {{sizeof stepping, .run = take_steps},
                                view_whole(view_argument(in, "steps")),
                                view_whole(view_argument(in, "epoch"))};
    if (stepping.steps > MAX_STEPS)
        return report_error(in->report, NOWHERE, "steps is wrong; expected up to %d", MAX_STEPS);
    return submit(in, &stepping.job);
}

static void advertise(struct ros_node *node, void *state)
{
    struct worker *workers = state;
    view_serve(node, "/view/step", answer_step, &workers[STEPS]);
    view_serve(node, "/view/set", answer_set, &workers[OTHERS]);
    view_serve(node, "/view/seek", answer_seek, &workers[OTHERS]);
    view_serve(node, "/view/contacts", answer_contacts, &workers[OTHERS]);
}

static void poll_workers(struct ros_node *node, void *state)
{
    for (size_t i = 0; i < WORKER_COUNT; i++)
        worker_poll(node, (struct worker *)state + i);
}

static void close_workers(struct ros_node *node, void *state)
{
    for (size_t i = 0; i < WORKER_COUNT; i++)
        worker_close(node, (struct worker *)state + i);
}

const struct ros_module view_commands_module = {WORKER_COUNT * sizeof(struct worker), advertise,
                                                poll_workers, close_workers};
