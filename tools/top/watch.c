#include "tools/top/watch.h"

#include <math.h>
#include <string.h>

#include "shm/base/clock.h"

enum { MOST_VALUES = 1 << 22, READ_ATTEMPTS = 8 };

/* What people look for comes first: joints, then bases and controls, sensors, and links. */
enum rank { RANK_JOINTS, RANK_OTHER, RANK_SENSORS, RANK_LINKS, RANK_COUNT };

static enum rank rank_of(const char *path)
{
    if (strstr(path, "/links/"))
        return RANK_LINKS;
    if (strstr(path, "/sensors/"))
        return RANK_SENSORS;
    return strstr(path, "/joints/") ? RANK_JOINTS : RANK_OTHER;
}

static void list_traces(struct watch *watch)
{
    arena_free(&watch->arena);
    watch->traces = NULL;
    watch->trace_count = watch->sample_count = watch->newest = 0;
    const yoke_signal_info *signal;
    for (enum rank rank = 0; rank < RANK_COUNT; rank++)
        for (size_t s = 0; (signal = yoke_signal_at(watch->client, s)); s++)
            for (size_t i = 0; rank_of(signal->path) == rank && i < signal->size; i++)
                *ARENA_APPEND(&watch->arena, watch->traces, watch->trace_count) =
                    (struct trace){signal, yoke_element_at(watch->client, signal->signal, i), i};
    size_t room = MOST_VALUES / (watch->trace_count + 1);
    watch->depth = 2 + (room < MOST_SAMPLES ? room : MOST_SAMPLES - 1);
    watch->samples = ARENA_NEW(&watch->arena, double, watch->depth * watch->trace_count);
}

/* False if the kernel overwrote the frame meanwhile. */
static bool add_sample(struct watch *watch, const yoke_frame *frame)
{
    size_t next = (watch->newest + 1) % watch->depth;
    double *row = watch->samples + next * watch->trace_count;
    for (size_t i = 0; i < watch->trace_count; i++)
        row[i] = yoke_values(frame, watch->traces[i].signal->signal)[watch->traces[i].index];
    if (!yoke_intact(frame))
        return false;
    if (frame->epoch != watch->frame.epoch)
        watch->sample_count = 0;
    if (watch->sample_count < watch->depth - 1)
        watch->sample_count++;
    watch->newest = next;
    watch->frame = *frame;
    return true;
}

static int sample(struct watch *watch)
{
    for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
        int result = yoke_refresh(watch->client);
        if (result == 1)
            list_traces(watch);
        yoke_frame frame;
        if (result < 0 || (result = yoke_latest(watch->client, &frame)) < 0)
            return result;
        if ((watch->sample_count && frame.number == watch->frame.number) ||
            add_sample(watch, &frame))
            break;
    }
    return YOKE_OK;
}

static void measure_rate(struct watch *watch)
{
    struct rate_mark now = {clock_now(), watch->status->steps};
    struct rate_mark *slot = &watch->marks[watch->mark_count % RATE_MARKS];
    const struct rate_mark *oldest = watch->mark_count < RATE_MARKS ? watch->marks : slot;
    bool measurable = watch->mark_count && now.time_ns > oldest->time_ns;
    watch->steps_per_second = measurable ? (double)(now.steps - oldest->steps) * 1e9 /
                                               (double)(now.time_ns - oldest->time_ns)
                                         : 0;
    *slot = now;
    watch->mark_count++;
}

static void tally_misses(struct watch *watch)
{
    const yoke_status_info *status = watch->status;
    struct arena arena = {0};
    struct tally *tallies = ARENA_NEW(&arena, struct tally, status->participant_count);
    watch->latecomer = NULL;
    for (size_t p = 0; p < status->participant_count; p++) {
        const yoke_participant_info *one = status->participants[p];
        tallies[p] = (struct tally){arena_text(&arena, one->name), one->pid, one->misses, 0};
        for (size_t i = 0; i < watch->tally_count; i++) {
            const struct tally *old = &watch->tallies[i];
            if (old->pid == one->pid && !strcmp(old->name, one->name) && old->misses <= one->misses)
                tallies[p].new_misses = one->misses - old->misses;
        }
        if (tallies[p].new_misses > (watch->latecomer ? watch->latecomer->new_misses : 0))
            watch->latecomer = &tallies[p];
    }
    arena_free(&watch->tally_arena);
    watch->tally_arena = arena;
    watch->tallies = tallies;
    watch->tally_count = status->participant_count;
}

static void look_for_successor(struct watch *watch)
{
    yoke_client *successor;
    if (yoke_open(yoke_world(watch->client)->name, &successor) < 0)
        return;
    if (yoke_status(successor)->state == YOKE_DEAD) {
        yoke_detach(successor);
        return;
    }
    watch_close(watch);
    watch->client = successor;
    list_traces(watch);
}

int watch_open(struct watch *watch, const char *name)
{
    *watch = (struct watch){0};
    int result = yoke_open(name, &watch->client);
    if (result < 0)
        return result;
    list_traces(watch);
    return watch_update(watch);
}

int watch_update(struct watch *watch)
{
    if (watch->status && watch->status->state == YOKE_DEAD)
        look_for_successor(watch);
    int result = sample(watch);
    watch->status = yoke_status(watch->client);
    if (watch->mark_count % RATE_MARKS == 0)
        tally_misses(watch);
    measure_rate(watch);
    return result;
}

void watch_close(struct watch *watch)
{
    yoke_detach(watch->client);
    arena_free(&watch->arena);
    arena_free(&watch->tally_arena);
    *watch = (struct watch){0};
}

double watch_value(const struct watch *watch, size_t trace, size_t age)
{
    if (age >= watch->sample_count)
        return NAN;
    size_t row = (watch->newest + watch->depth - age) % watch->depth;
    return watch->samples[row * watch->trace_count + trace];
}
