#include "tools/top/sampler.h"

#include <math.h>
#include <string.h>

#include "shm/base/clock.h"
#include "shm/base/shown_copy.h"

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

static void list_traces(struct sampler *sampler)
{
    arena_free(&sampler->arena);
    sampler->traces = NULL;
    sampler->trace_count = sampler->sample_count = sampler->newest = 0;
    const yoke_signal_info *signal;
    for (enum rank rank = 0; rank < RANK_COUNT; rank++)
        for (size_t s = 0; (signal = yoke_signal_at(sampler->client, s)); s++)
            for (size_t i = 0; rank_of(signal->path) == rank && i < signal->size; i++)
                *ARENA_APPEND(&sampler->arena, sampler->traces, sampler->trace_count) =
                    (struct trace){signal, yoke_element_at(sampler->client, signal->signal, i), i};
    size_t room = MOST_VALUES / (sampler->trace_count + 1);
    sampler->depth = 2 + (room < MOST_SAMPLES ? room : MOST_SAMPLES - 1);
    sampler->samples = ARENA_NEW(&sampler->arena, double, sampler->depth * sampler->trace_count);
}

/* False if the kernel overwrote the frame meanwhile. */
static bool add_sample(struct sampler *sampler, const yoke_frame *frame)
{
    size_t next = (sampler->newest + 1) % sampler->depth;
    double *row = sampler->samples + next * sampler->trace_count;
    for (size_t i = 0; i < sampler->trace_count; i++)
        row[i] = yoke_values(frame, sampler->traces[i].signal->signal)[sampler->traces[i].index];
    if (!yoke_intact(frame))
        return false;
    if (frame->epoch != sampler->frame.epoch)
        sampler->sample_count = 0;
    if (sampler->sample_count < sampler->depth - 1)
        sampler->sample_count++;
    sampler->newest = next;
    sampler->frame = *frame;
    return true;
}

static int sample(struct sampler *sampler)
{
    for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
        int result = yoke_refresh(sampler->client);
        if (result == 1)
            list_traces(sampler);
        yoke_frame frame;
        if (result < 0 || (result = yoke_latest(sampler->client, &frame)) < 0)
            return result;
        if ((sampler->sample_count && frame.number == sampler->frame.number) ||
            add_sample(sampler, &frame))
            break;
    }
    return YOKE_OK;
}

static void measure_rate(struct sampler *sampler)
{
    struct step_sample now = {clock_now(), sampler->status->steps};
    struct step_sample *slot = &sampler->step_samples[sampler->step_sample_count % STEP_SAMPLES];
    const struct step_sample *oldest =
        sampler->step_sample_count < STEP_SAMPLES ? sampler->step_samples : slot;
    bool measurable = sampler->step_sample_count && now.time_ns > oldest->time_ns;
    sampler->steps_per_second = measurable ? (double)(now.steps - oldest->steps) * 1e9 /
                                                 (double)(now.time_ns - oldest->time_ns)
                                           : 0;
    *slot = now;
    sampler->step_sample_count++;
}

static void count_misses(struct sampler *sampler)
{
    const yoke_status_info *status = sampler->status;
    struct arena arena = {0};
    struct miss_count *miss_counts =
        ARENA_NEW(&arena, struct miss_count, status->participant_count);
    sampler->most_missed = NULL;
    for (size_t p = 0; p < status->participant_count; p++) {
        const yoke_participant_info *one = status->participants[p];
        miss_counts[p] =
            (struct miss_count){arena_text(&arena, one->name), one->pid, one->misses, 0};
        for (size_t i = 0; i < sampler->participant_count; i++) {
            const struct miss_count *old = &sampler->miss_counts[i];
            if (old->pid == one->pid && !strcmp(old->name, one->name) && old->misses <= one->misses)
                miss_counts[p].new_misses = one->misses - old->misses;
        }
        if (miss_counts[p].new_misses >
            (sampler->most_missed ? sampler->most_missed->new_misses : 0))
            sampler->most_missed = &miss_counts[p];
    }
    arena_free(&sampler->miss_arena);
    sampler->miss_arena = arena;
    sampler->miss_counts = miss_counts;
    sampler->participant_count = status->participant_count;
}

static void reopen_if_restarted(struct sampler *sampler)
{
    yoke_client *restarted;
    if (yoke_open(yoke_world(sampler->client)->name, &restarted) < 0)
        return;
    if (yoke_status(restarted)->state == YOKE_DEAD) {
        yoke_detach(restarted);
        return;
    }
    if (show_copy(restarted, yoke_chosen_copy(sampler->client)) < 0)
        show_copy(restarted, YOKE_ALL_COPIES); /* the new run lacks that copy */
    sampler_close(sampler);
    sampler->client = restarted;
    list_traces(sampler);
}

int sampler_open(struct sampler *sampler, const char *name, uint64_t copy)
{
    *sampler = (struct sampler){0};
    int result = yoke_open(name, &sampler->client);
    if (result < 0 || (result = show_copy(sampler->client, copy)) < 0)
        return result;
    list_traces(sampler);
    return sampler_update(sampler);
}

int sampler_update(struct sampler *sampler)
{
    if (sampler->status && sampler->status->state == YOKE_DEAD)
        reopen_if_restarted(sampler);
    int result = sample(sampler);
    sampler->status = yoke_status(sampler->client);
    if (sampler->step_sample_count % STEP_SAMPLES == 0)
        count_misses(sampler);
    measure_rate(sampler);
    return result;
}

void sampler_close(struct sampler *sampler)
{
    yoke_detach(sampler->client);
    arena_free(&sampler->arena);
    arena_free(&sampler->miss_arena);
    *sampler = (struct sampler){0};
}

double sampler_value(const struct sampler *sampler, size_t trace, size_t age)
{
    if (age >= sampler->sample_count)
        return NAN;
    size_t row = (sampler->newest + sampler->depth - age) % sampler->depth;
    return sampler->samples[row * sampler->trace_count + trace];
}
