/* Reads the timeline, and asks for seeks. kernel/server/timeline.c is the other side. */
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "shm/base/number.h"
#include "shm/client/client.h"

struct timeline {
    yoke_timeline_info info;
    struct timeline_span span;
    struct shared_mark shared[YOKE_MOST_MARKS];
    yoke_mark marks[YOKE_MOST_MARKS];
    const yoke_mark *pointers[YOKE_MOST_MARKS];
};

struct timeline *timeline_new(void)
{
    return calloc(1, sizeof(struct timeline));
}

/* The tries are limited, since the kernel may have been killed in the middle of a write. */
static void copy_timeline(const struct shared_timeline *shared, struct timeline *to)
{
    for (int tries = 0; tries < 1000; tries++, sched_yield()) {
        uint64_t version = LOAD(&shared->version);
        to->span = shared->span;
        memcpy(to->shared, shared->marks, sizeof to->shared);
        if (version && seqlock_held(&shared->version, version))
            break;
    }
    to->span.unavailable[sizeof to->span.unavailable - 1] = '\0';
}

const yoke_timeline_info *yoke_timeline(yoke_client *client)
{
    struct timeline *timeline = client->timeline;
    const struct timeline_span *span = &timeline->span;
    yoke_frame newest;
    copy_timeline(&client->run->timeline, timeline);
    /* The kernel does not publish the timeline at each step. */
    bool has_frame = frame_open_newest(client, &newest) >= 0 && newest.epoch == span->epoch;
    double position = has_frame ? newest.time + span->offset : span->position;
    yoke_timeline_info *info = &timeline->info;
    *info = (yoke_timeline_info){
        .unavailable = span->unavailable,
        .begin = *span->unavailable ? position : span->begin,
        .end = *span->unavailable || position > span->end ? position : span->end,
        .dense_from = *span->unavailable ? position : span->dense_from,
        .position = position,
        .epoch = span->epoch,
        .offset = span->offset,
        .seeking = span->seeking,
        .wanted = span->wanted,
        .marks = timeline->pointers,
        .is_replay = span->is_replay,
        .at_end = span->at_end,
        .awaits_viewer = span->awaits_viewer,
    };
    for (uint64_t i = 0; i < span->mark_end - span->first_mark && i < YOKE_MOST_MARKS; i++) {
        struct shared_mark *mark = &timeline->shared[(span->first_mark + i) % YOKE_MOST_MARKS];
        mark->text[sizeof mark->text - 1] = '\0';
        timeline->marks[i] =
            (yoke_mark){(yoke_mark_kind)mark->kind, mark->position, mark->time, mark->text};
        if (mark->position >= info->begin)
            timeline->pointers[info->mark_count++] = &timeline->marks[i];
    }
    return info;
}

static int send_seek(yoke_client *client, double seconds, bool is_relative)
{
    return send_items(client, &(yoke_override){"seek", (double[]){seconds, is_relative}, 2}, NULL,
                      0);
}

int yoke_rewind(yoke_client *client, double seconds)
{
    return send_seek(client, -seconds, true);
}

int yoke_seek_position(yoke_client *client, double position)
{
    return send_seek(client, position, false);
}

/* A stretch lies between two resets, and in it a position is a time plus `offset`. */
struct stretch {
    double begin, end, offset;
};

/* In order. Before the oldest mark of a reset the offset is not known, unless that stretch is the
 * present one or the run's first. */
static size_t list_stretches(const yoke_timeline_info *timeline, double step,
                             struct stretch *stretches, size_t *present)
{
    size_t count = 1;
    stretches[0] = (struct stretch){timeline->begin, timeline->end, 0};
    *present = 0;
    for (size_t i = 0; i < timeline->mark_count; i++) {
        const yoke_mark *mark = timeline->marks[i];
        if (mark->kind != YOKE_MARK_RESET)
            continue;
        if (mark->position < timeline->position + step / 2)
            *present = count;
        stretches[count - 1].end = mark->position - step;
        stretches[count++] =
            (struct stretch){mark->position, timeline->end, mark->position - mark->time};
    }
    if (timeline->mark_count == YOKE_MOST_MARKS)
        stretches[0].offset = NAN;
    stretches[*present].offset = timeline->offset;
    return count;
}

int yoke_seek(yoke_client *client, double time)
{
    int result = directory_update(client);
    if (result < 0)
        return result;
    const yoke_timeline_info *timeline = yoke_timeline(client);
    if (*timeline->unavailable)
        return fail(YOKE_ERROR_UNSUPPORTED, "%s", timeline->unavailable);
    double step = yoke_world(client)->step_size;
    struct stretch stretches[YOKE_MOST_MARKS + 1];
    size_t present, count = list_stretches(timeline, step, stretches, &present);
    for (size_t i = 0; i < count && time >= 0; i++) {
        const struct stretch *one = &stretches[i <= present ? present - i : i];
        double position = time + one->offset;
        if (position > one->begin - step / 2 && position < one->end + step / 2)
            return send_seek(client, position, false);
    }
    const struct stretch *now = &stretches[present];
    return fail(YOKE_ERROR_NOT_FOUND,
                "the timeline has no frame at %s s; %s has those from %s s to %s s", NUMBER(time),
                count > 1 ? "between its nearest resets it" : "it",
                NUMBER(now->begin > now->offset ? now->begin - now->offset : 0),
                NUMBER(now->end - now->offset));
}

int yoke_play(yoke_client *client, const yoke_timeline_info *timeline)
{
    double numbers[PLAY_NUMBERS] = {
        [PLAY_BEGIN] = timeline->begin,       [PLAY_END] = timeline->end,
        [PLAY_POSITION] = timeline->position, [PLAY_SEEKING] = timeline->seeking,
        [PLAY_AT_END] = timeline->at_end,     [PLAY_AWAITS_VIEWER] = timeline->awaits_viewer,
    };
    double values[YOKE_MOST_MARKS][3];
    yoke_override marks[YOKE_MOST_MARKS];
    if (timeline->mark_count > YOKE_MOST_MARKS)
        return fail(YOKE_ERROR_INVALID, "a timeline has at most %d marks", YOKE_MOST_MARKS);
    for (size_t i = 0; i < timeline->mark_count; i++) {
        const yoke_mark *mark = timeline->marks[i];
        memcpy(values[i], (double[]){mark->position, mark->time, mark->kind}, sizeof values[i]);
        marks[i] = (yoke_override){mark->text, values[i], 3};
    }
    return send_items(client, &(yoke_override){"play", numbers, PLAY_NUMBERS}, marks,
                      timeline->mark_count);
}

int yoke_play_signals(yoke_client *client, uint64_t step, const yoke_override *signals,
                      size_t count)
{
    return send_items(client, &(yoke_override){"play_signals", &(double){(double)step}, 1}, signals,
                      count);
}
