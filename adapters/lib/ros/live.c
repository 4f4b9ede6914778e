/* A node whose peers come and go while the simulation runs: attaching, and following its frames. */
#include <string.h>

#include "adapters/lib/ros/inputs.h"
#include "adapters/lib/ros/lockstep.h"
#include "shm/base/exit_status.h"
#include "shm/base/launched.h"
#include "shm/base/shown_copy.h"
#include "shm/base/text.h"

/* An unthrottled world makes more due frames than anyone could read, so they are thinned out. */
#define MIN_FRAME_INTERVAL_NS MILLISECOND

static int read_time_owner(struct ros_node *node, struct report *report)
{
    static const char *const names[] = {"sim", "source", "follow"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (!strcmp(node->settings->time, names[i])) {
            node->time = (enum time_owner)i;
            return 0;
        }
    }
    return report_error(report, options_place("time", NULL),
                        "time is '%s'; expected sim, source or follow", node->settings->time);
}

/* The period must be a whole number of steps, so a temporary client reads the step size first. */
static int attach(struct ros_node *node)
{
    yoke_options options = yoke_default_options();
    options.name = node->settings->participant;
    options.role = YOKE_OBSERVER;
    yoke_client *probe;
    int result = attach_tool(node->settings->simulation, &options, &probe);
    if (result < 0)
        return result;
    const yoke_world_info *world = yoke_world(probe);
    text_copy(node->simulation, sizeof node->simulation, world->name);
    node->lockstep = world->mode == YOKE_LOCKSTEP;
    node->step_size = world->step_size;
    double steps = fmin(fmax(round(1 / node->settings->rate / world->step_size), 1), 1e9);
    node->period_steps = (uint64_t)steps;
    yoke_detach(probe);
    options.role = node->time == TIME_FOLLOW ? YOKE_CONTROLLER : YOKE_WRITER;
    if (node->settings->observer)
        options.role = YOKE_OBSERVER;
    options.period = node->time == TIME_FOLLOW ? 0 : steps * node->step_size;
    if (node->settings->period !=
        0) { /* yoke_attach refuses one that is no whole number of steps */
        options.period = node->settings->period;
        node->period_steps = (uint64_t)fmin(round(options.period / node->step_size), 1e12);
    }
    options.timeout = COMMAND_TIMEOUT;
    result = yoke_attach(node->simulation, &options, &node->client);
    return result < 0 ? result : show_copy(node->client, node->settings->copy);
}

static int check_renames(const struct ros_node *node, struct report *report)
{
    const struct words *renames = &node->settings->rename;
    for (size_t i = 0; i < renames->count; i++) {
        if (node->renamed[i])
            continue;
        char old[NAME_BYTES];
        text_copy(old, sizeof old, renames->items[i]);
        old[strcspn(old, "=")] = '\0';
        struct hint hint = {.wrong = old};
        for (const struct ros_topic *topic = node->topics; topic; topic = topic->next)
            hint_offer(&hint, topic->name);
        return report_error(report, options_place("rename", renames->items[i]),
                            "there is no topic or service '%s' to rename; %s", old,
                            hint_text(&hint));
    }
    return 0;
}

int ros_live_start(struct ros_node *node, const char *address, struct report *report)
{
    if (read_time_owner(node, report) < 0)
        return EXIT_BAD_INPUT;
    int result = attach(node);
    if (result < 0)
        return report_exit(exit_status_of(result), report,
                           result == YOKE_ERROR_INVALID ? options_place("period", NULL) : NOWHERE,
                           "%s", yoke_error());
    if (yoke_copies(node->client) && !node->settings->observer)
        return report_exit(EXIT_BAD_INPUT, report, NOWHERE, UNFIT_FOR_COPIES,
                           node->settings->participant);
    if (node->time == TIME_FOLLOW && !node->lockstep)
        return report_exit(
            EXIT_BAD_INPUT, report, options_place("time", NULL),
            "time is 'follow' but the simulation is in realtime; run it with --mode lockstep");
    if (node->settings->lockstep.count && !node->lockstep)
        return report_exit(
            EXIT_BAD_INPUT, report, options_place("lockstep", NULL),
            "time cannot wait for a topic in realtime; run the simulation with --mode lockstep");
    if (node->settings->lockstep.count && (result = lockstep_start(node, report)))
        return result;
    if (ros_node_advertise(node) < 0)
        return report_exit(EXIT_BAD_INPUT, report, NOWHERE, "%s", node->report.error);
    if (check_renames(node, report) < 0)
        return EXIT_BAD_INPUT;
    if ((node->descriptor = yoke_descriptor(node->client)) < 0 ||
        yoke_announce(node->client, address) < 0)
        return report_exit(EXIT_RUN_FAILED, report, NOWHERE, "%s: %s", node->settings->participant,
                           yoke_error());
    return 0;
}

static int latest(struct ros_node *node, yoke_frame *frame)
{
    return node->time == TIME_FOLLOW ? follow_latest(node, frame)
                                     : yoke_latest(node->client, frame);
}

void ros_live_publish_latest(struct ros_node *node)
{
    yoke_frame frame;
    if (latest(node, &frame) < 0)
        return;
    if (node->turns) /* a state outside its turn would be answered too */
        ros_node_note_frame(node, &frame);
    else
        ros_node_publish_frame(node, &frame);
}

/* Also publishes a frame that is not due, if the world has stood at it since the last check. */
static void check_world(struct ros_node *node)
{
    yoke_frame frame;
    if (latest(node, &frame) < 0 || !ros_node_note_frame(node, &frame))
        return;
    if (frame.number == node->checked || frame.step % node->period_steps == 0)
        ros_node_publish_frame(node, &frame);
    node->checked = frame.number;
}

/* A new subscriber gets the present state at once, as the world may be standing still. */
static void serve_new_subscribers(struct ros_node *node)
{
    yoke_frame frame;
    if (latest(node, &frame) < 0 || !ros_node_note_frame(node, &frame))
        return;
    /* A due frame goes to everyone now, or the new subscribers would get it twice. */
    if (frame.step % node->period_steps == 0 || node->published == 0)
        ros_node_publish_frame(node, &frame);
    node->new_only = true;
    node->has_new_subscribers = false;
    for (struct ros_topic *topic = node->topics; topic; topic = topic->next) {
        if (!topic->produce || !ros_is_wanted(node, topic))
            continue;
        topic->produce(node, topic, &frame);
        node->has_new_subscribers |= ros_is_wanted(node, topic); /* the frame was overwritten */
    }
    node->new_only = false;
}

/* While the descriptor is not watched, the kernel makes no system call for this client. */
static void watch_frames(struct ros_node *node, bool watched)
{
    if (watched != node->watching)
        poller_watch(node->poller, node->descriptor, watched);
    node->watching = watched;
}

static int poll_frames(struct ros_node *node, int64_t now)
{
    bool needed = node->transport->wants(node->backend, NULL, false) || controls_are_moving(node);
    int result = YOKE_ERROR_TIMEOUT;
    if (now >= node->next_wait_ns && (needed || now >= node->next_check_ns)) {
        yoke_frame frame;
        if ((result = yoke_wait(node->client, 0, &frame)) >= 0) {
            ros_node_publish_frame(node, &frame);
            node->next_wait_ns = now + MIN_FRAME_INTERVAL_NS;
        }
    }
    watch_frames(node, needed && now >= node->next_wait_ns);
    if (now < node->next_wait_ns)
        poller_wake_at(node->poller, node->next_wait_ns);
    return result;
}

int ros_live_poll(struct ros_node *node)
{
    int64_t now = clock_now();
    if (node->time == TIME_FOLLOW)
        watch_frames(node, true);
    int result = node->turns                 ? lockstep_poll(node)
                 : node->time == TIME_FOLLOW ? follow_poll(node)
                                             : poll_frames(node, now);
    if (result == YOKE_ERROR_FAULTED && !node->faulted) {
        node->faulted = true;
        ros_warn(node, "%s", yoke_error());
    }
    if (result == YOKE_ERROR_STOPPED) /* the last captures and replies can still go out */
        ros_node_poll(node);
    if (result < 0 && result != YOKE_ERROR_TIMEOUT && result != YOKE_ERROR_FAULTED)
        return result;
    if (now >= node->next_check_ns) {
        node->next_check_ns = now + CHECK_PERIOD_NS;
        if (!node->turns)
            check_world(node);
    }
    if (node->has_new_subscribers && !node->turns)
        serve_new_subscribers(node);
    poller_wake_at(node->poller, node->next_check_ns);
    ros_node_poll(node);
    return 0;
}
