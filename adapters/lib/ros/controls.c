/* Claiming controls and writing them. A claim lasts as long as its client, so outside `follow` each
 * object gets a client of its own, whose claims are released by detaching. */
#include <stdlib.h>
#include <string.h>

#include "adapters/lib/ros/inputs.h"
#include "shm/base/text.h"

static void release(struct ros_node *node, struct object_controls *controls)
{
    if (controls->client && controls->client != node->client) {
        /* Any command will do: once it returns, the kernel has taken the last commit. */
        yoke_announce(controls->client, "");
        yoke_detach(controls->client);
    }
    controls->client = NULL;
    for (size_t i = 0; i < controls->count; i++)
        controls->drafts[i] = NULL;
    controls_clear_streams(controls);
}

static struct object_controls *controls_for(struct ros_node *node, const char *object)
{
    struct object_controls *controls = node->controls;
    while (controls && strcmp(controls->object, object) != 0)
        controls = controls->next;
    if (!controls) {
        controls = allocate(sizeof *controls);
        text_copy(controls->object, sizeof controls->object, object);
        controls->next = node->controls;
        node->controls = controls;
    }
    const yoke_signal_info *control = ros_signal(node, object, "control");
    size_t count = control ? control->size : 0;
    if (count != controls->count) {
        release(node, controls);
        free(controls->drafts);
        controls->drafts = allocate(count * sizeof *controls->drafts);
        controls->count = count;
    }
    return controls;
}

struct stream *stream_connect(struct ros_node *node, const char *object, enum stream_kind kind,
                              size_t width, const struct ros_topic *topic)
{
    struct object_controls *controls = controls_for(node, object);
    struct stream *stream = &controls->streams[kind];
    if (stream->width != width)
        controls_clear_streams(controls);
    stream->controls = controls;
    stream->kind = kind;
    stream->topic = topic;
    stream->width = width;
    stream->elements = ARENA_NEW(&node->arena, int, width);
    return stream;
}

static const yoke_group_info *group_of(const struct object_controls *controls, int element)
{
    size_t length = strlen(controls->object);
    const yoke_group_info *group;
    for (size_t i = 0; (group = yoke_group_at(controls->client, i)); i++) {
        if (strncmp(group->name, controls->object, length) != 0 ||
            (group->name[length] && group->name[length] != '/'))
            continue;
        for (size_t k = 0; k < group->count; k++)
            if (group->elements[k] == (uint32_t)element)
                return group;
    }
    return NULL;
}

int controls_claim(struct ros_node *node, struct object_controls *controls, int element,
                   struct report *report)
{
    if (controls->drafts[element])
        return 0;
    yoke_options options = yoke_default_options();
    options.name = node->settings->participant;
    options.role = YOKE_WRITER;
    options.timeout = COMMAND_TIMEOUT;
    options.attach_timeout = 0;
    if (node->time == TIME_FOLLOW)
        controls->client = node->client;
    if (!controls->client && yoke_attach(node->simulation, &options, &controls->client) < 0)
        return report_error(report, NOWHERE, "%s", yoke_error());
    if (controls->client != node->client)
        yoke_refresh(controls->client);
    const yoke_group_info *group = group_of(controls, element);
    double *draft;
    if (!group)
        return report_error(report, NOWHERE, "a control of '%s' is driven by something else",
                            controls->object);
    if (yoke_claim(controls->client, group->name, &draft, NULL) < 0)
        return report_error(report, NOWHERE, "%s", yoke_error());
    for (size_t k = 0; k < group->count; k++)
        if (group->elements[k] < controls->count)
            controls->drafts[group->elements[k]] = &draft[k];
    /* Lockstep waits for the holder of a required claim until its first commit. */
    if (controls->client != node->client && yoke_commit(controls->client) == YOKE_RESET)
        yoke_commit(controls->client);
    return 0;
}

/* Reads the simulated time. After a reset, this also resets the drafts and the streams. */
static int refresh_time(struct object_controls *controls, int64_t *now_ns)
{
    yoke_frame frame;
    if (yoke_latest(controls->client, &frame) < 0)
        return -1;
    if (frame.epoch != controls->epoch)
        controls_clear_streams(controls);
    controls->epoch = frame.epoch;
    *now_ns = nanoseconds_of(frame.time);
    return 0;
}

/* In `source`, sets the offset so that the frame at `time_ns` gets the sender's stamp. Once
 * positions come, only they count. In realtime a low-pass filter keeps network jitter out. */
static void note_stamp(struct ros_node *node, const struct stream *stream, int64_t stamp_ns,
                       int64_t time_ns)
{
    if (node->time != TIME_SOURCE || !stamp_ns)
        return;
    for (const struct object_controls *controls = node->controls; controls;
         controls = controls->next)
        if (stream->kind != POSITION && controls->streams[POSITION].active)
            return;
    int64_t error_ns = stamp_ns - time_ns - node->offset_ns;
    bool is_jitter = !node->lockstep && stream->active && llabs(error_ns) < SECOND / 4;
    node->offset_ns += is_jitter ? error_ns / 16 : error_ns;
}

static int stream_apply(struct ros_node *node, struct stream *stream, int64_t stamp_ns,
                        const double *values)
{
    struct object_controls *controls = stream->controls;
    int64_t now_ns;
    if (refresh_time(controls, &now_ns) < 0)
        return -1;
    int64_t reached_ns = now_ns;
    if (stream->kind <= ATTITUDE) {
        reached_ns = smoothing_add_sample(node, stream, stamp_ns, now_ns, values);
        smoothing_write_move(node, controls, now_ns);
    } else {
        stream_write(stream, values);
    }
    note_stamp(node, stream, stamp_ns, reached_ns);
    stream->active = true;
    stream->stamp_ns = stamp_ns;
    stream->time_ns = now_ns;
    return yoke_commit(controls->client);
}

int stream_submit(struct ros_node *node, struct stream *stream, struct ros_time stamp,
                  const double *values, struct report *report)
{
    for (size_t i = 0; i < stream->width; i++)
        if (stream->elements[i] != NO_ELEMENT && !isnan(values[i]) &&
            controls_claim(node, stream->controls, stream->elements[i], report) < 0)
            return -1;
    if (node->time == TIME_FOLLOW)
        follow_enqueue(node, stream, ros_nanoseconds(stamp), values);
    else if (stream->controls->client &&
             stream_apply(node, stream, ros_nanoseconds(stamp), values) < 0)
        return report_error(report, NOWHERE, "%s", yoke_error());
    return 0;
}

/* The modules that follow connect the streams again. */
static void disconnect_streams(struct ros_node *node, void *state)
{
    (void)state;
    for (struct object_controls *controls = node->controls; controls; controls = controls->next)
        for (size_t i = 0; i < STREAM_KINDS; i++)
            controls->streams[i].topic = NULL;
}

static bool is_in_use(const struct object_controls *controls)
{
    for (size_t i = 0; i < STREAM_KINDS; i++) {
        const struct ros_topic *topic = controls->streams[i].topic;
        if (topic && (controls->permanent || topic->flags & TOPIC_AWAITED || ros_has_peers(topic)))
            return true;
    }
    return false;
}

static void poll_controls(struct ros_node *node, void *state)
{
    (void)state;
    if (node->time == TIME_FOLLOW)
        return;
    for (struct object_controls *controls = node->controls; controls; controls = controls->next) {
        int64_t now_ns;
        controls->has_next_move &=
            controls->streams[POSITION].topic && controls->streams[ATTITUDE].topic;
        if (controls->has_next_move && refresh_time(controls, &now_ns) == 0 &&
            controls->has_next_move && now_ns >= controls->move_end_ns) {
            smoothing_write_move(node, controls, now_ns);
            yoke_commit(controls->client);
        }
        if (controls->client && !controls->has_next_move && !is_in_use(controls))
            release(node, controls);
    }
}

bool controls_are_moving(const struct ros_node *node)
{
    for (const struct object_controls *controls = node->controls; controls;
         controls = controls->next)
        if (controls->has_next_move)
            return true;
    return false;
}

static void close_controls(struct ros_node *node, void *state)
{
    (void)state;
    for (struct object_controls *controls; (controls = node->controls); free(controls)) {
        node->controls = controls->next;
        release(node, controls);
        for (size_t i = 0; i < STREAM_KINDS; i++)
            ros_buffer_free(&controls->streams[i].samples);
        free(controls->drafts);
    }
}

const struct ros_module ros_controls_module = {0, disconnect_streams, poll_controls,
                                               close_controls};
