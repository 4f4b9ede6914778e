/* Claiming controls and writing them. A claim lasts as long as its client, so outside `follow` each
 * hand is a client of its own, and lets go by detaching. */
#include <stdlib.h>
#include <string.h>

#include "adapters/rosbridge/bridge/inputs.h"
#include "shm/base/text.h"

static void let_go(struct bridge *bridge, struct hand *hand)
{
    if (hand->client && hand->client != bridge->client) {
        yoke_announce(hand->client, ""); /* any command: by its reply, the last commit was taken */
        yoke_detach(hand->client);
    }
    hand->client = NULL;
    for (size_t i = 0; i < hand->count; i++)
        hand->drafts[i] = NULL;
    hand_forget(hand);
}

static struct hand *hand_for(struct bridge *bridge, const char *object)
{
    struct hand *hand = bridge->hands;
    while (hand && strcmp(hand->object, object) != 0)
        hand = hand->next;
    if (!hand) {
        hand = allocate(sizeof *hand);
        text_copy(hand->object, sizeof hand->object, object);
        hand->next = bridge->hands;
        bridge->hands = hand;
    }
    const yoke_signal_info *control = bridge_signal(bridge, object, "control");
    size_t count = control ? control->size : 0;
    if (count != hand->count) {
        let_go(bridge, hand);
        free(hand->drafts);
        hand->drafts = allocate(count * sizeof *hand->drafts);
        hand->count = count;
    }
    return hand;
}

struct stream *stream_offer(struct bridge *bridge, const char *object, enum stream_kind kind,
                            size_t width, const struct topic *topic)
{
    struct hand *hand = hand_for(bridge, object);
    struct stream *stream = &hand->streams[kind];
    if (stream->width != width)
        hand_forget(hand);
    stream->hand = hand;
    stream->kind = kind;
    stream->topic = topic;
    stream->width = width;
    stream->elements = ARENA_NEW(&bridge->offered, int, width);
    return stream;
}

static const yoke_group_info *group_of(const struct hand *hand, int element)
{
    size_t length = strlen(hand->object);
    const yoke_group_info *group;
    for (size_t i = 0; (group = yoke_group_at(hand->client, i)); i++) {
        if (strncmp(group->name, hand->object, length) != 0 ||
            (group->name[length] && group->name[length] != '/'))
            continue;
        for (size_t k = 0; k < group->count; k++)
            if (group->elements[k] == (uint32_t)element)
                return group;
    }
    return NULL;
}

int hand_claim(struct bridge *bridge, struct hand *hand, int element, struct report *report)
{
    if (hand->drafts[element])
        return 0;
    yoke_options options = yoke_default_options();
    options.name = bridge->settings->participant;
    options.role = YOKE_WRITER;
    options.timeout = COMMAND_TIMEOUT;
    options.attach_timeout = 0;
    if (bridge->time == TIME_FOLLOW)
        hand->client = bridge->client;
    if (!hand->client && yoke_attach(bridge->simulation, &options, &hand->client) < 0)
        return report_error(report, NOWHERE, "%s", yoke_error());
    if (hand->client != bridge->client)
        yoke_refresh(hand->client);
    const yoke_group_info *group = group_of(hand, element);
    double *draft;
    if (!group)
        return report_error(report, NOWHERE, "a control of '%s' is driven by something else",
                            hand->object);
    if (yoke_claim(hand->client, group->name, &draft, NULL) < 0)
        return report_error(report, NOWHERE, "%s", yoke_error());
    for (size_t k = 0; k < group->count; k++)
        if (group->elements[k] < hand->count)
            hand->drafts[group->elements[k]] = &draft[k];
    /* Lockstep waits for the holder of a required claim until its first commit. */
    if (hand->client != bridge->client && yoke_commit(hand->client) == YOKE_RESET)
        yoke_commit(hand->client);
    return 0;
}

void stream_write(const struct stream *stream, const double *values)
{
    for (size_t i = 0; i < stream->width; i++) {
        int element = stream->elements[i];
        if (element != NO_ELEMENT && !isnan(values[i]) && stream->hand->drafts[element])
            *stream->hand->drafts[element] = values[i];
    }
}

/* Also brings the drafts into the present epoch. */
static int hand_time(struct hand *hand, int64_t *now_ns)
{
    yoke_frame frame;
    if (yoke_latest(hand->client, &frame) < 0)
        return -1;
    if (frame.epoch != hand->epoch)
        hand_forget(hand);
    hand->epoch = frame.epoch;
    *now_ns = nanoseconds_of(frame.time);
    return 0;
}

/* In `source`: the world shows at `time_ns` what the sender stamped so. Positions have the last
 * word. In realtime the offset is smoothed, so that the network's jitter stays out of the stamps.
 */
static void note_stamp(struct bridge *bridge, const struct stream *stream, int64_t stamp_ns,
                       int64_t time_ns)
{
    if (bridge->time != TIME_SOURCE || !stamp_ns)
        return;
    for (const struct hand *hand = bridge->hands; hand; hand = hand->next)
        if (stream->kind != POSITION && hand->streams[POSITION].heard)
            return;
    int64_t error_ns = stamp_ns - time_ns - bridge->offset_ns;
    bool is_jitter = !bridge->lockstep && stream->heard && llabs(error_ns) < SECOND / 4;
    bridge->offset_ns += is_jitter ? error_ns / 16 : error_ns;
}

static int stream_apply(struct bridge *bridge, struct stream *stream, int64_t stamp_ns,
                        const double *values)
{
    struct hand *hand = stream->hand;
    int64_t now_ns;
    if (hand_time(hand, &now_ns) < 0)
        return -1;
    int64_t reached_ns = now_ns;
    if (stream->kind <= ATTITUDE) {
        reached_ns = glide_plan(bridge, stream, stamp_ns, now_ns, values);
        glide_steer(bridge, hand, now_ns);
    } else {
        stream_write(stream, values);
    }
    note_stamp(bridge, stream, stamp_ns, reached_ns);
    stream->heard = true;
    stream->stamp_ns = stamp_ns;
    stream->time_ns = now_ns;
    return yoke_commit(hand->client);
}

int stream_submit(struct bridge *bridge, struct stream *stream, struct ros_time stamp,
                  const double *values, struct report *report)
{
    for (size_t i = 0; i < stream->width; i++)
        if (stream->elements[i] != NO_ELEMENT && !isnan(values[i]) &&
            hand_claim(bridge, stream->hand, stream->elements[i], report) < 0)
            return -1;
    if (bridge->time == TIME_FOLLOW)
        follow_enqueue(bridge, stream, ros_nanoseconds(stamp), values);
    else if (stream->hand->client &&
             stream_apply(bridge, stream, ros_nanoseconds(stamp), values) < 0)
        return report_error(report, NOWHERE, "%s", yoke_error());
    return 0;
}

void hands_withdraw(struct bridge *bridge)
{
    for (struct hand *hand = bridge->hands; hand; hand = hand->next)
        for (size_t i = 0; i < STREAM_KINDS; i++)
            hand->streams[i].topic = NULL;
}

static bool is_in_use(const struct hand *hand)
{
    for (size_t i = 0; i < STREAM_KINDS; i++)
        if (hand->streams[i].topic && (hand->kept || hand->streams[i].topic->publishers))
            return true;
    return false;
}

void hands_tend(struct bridge *bridge)
{
    for (struct hand *hand = bridge->hands; hand; hand = hand->next) {
        int64_t now_ns;
        hand->gliding &= hand->streams[POSITION].topic && hand->streams[ATTITUDE].topic;
        if (hand->gliding && hand_time(hand, &now_ns) == 0 && hand->gliding &&
            now_ns >= hand->leg_end_ns) {
            glide_steer(bridge, hand, now_ns);
            yoke_commit(hand->client);
        }
        if (hand->client && !hand->gliding && !is_in_use(hand))
            let_go(bridge, hand);
    }
}

bool hands_are_gliding(const struct bridge *bridge)
{
    for (const struct hand *hand = bridge->hands; hand; hand = hand->next)
        if (hand->gliding)
            return true;
    return false;
}

void hands_close(struct bridge *bridge)
{
    for (struct hand *hand; (hand = bridge->hands); free(hand)) {
        bridge->hands = hand->next;
        let_go(bridge, hand);
        for (size_t i = 0; i < STREAM_KINDS; i++)
            ros_buffer_free(&hand->streams[i].samples);
        free(hand->drafts);
    }
}
