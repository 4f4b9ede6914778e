/* Samples a simulation's status and signals. It only reads, so the kernel does not notice. */
#ifndef YOKE_TOP_SAMPLER_H
#define YOKE_TOP_SAMPLER_H

#include "shm/base/arena.h"
#include "shm/yoke.h"

enum { MOST_SAMPLES = 120, STEP_SAMPLES = 10 };

/* One element of a signal. */
struct trace {
    const yoke_signal_info *signal;
    const yoke_element_info *element;
    size_t index; /* in its signal */
};

struct sampler {
    yoke_client *client;
    const yoke_status_info *status;
    yoke_frame frame; /* of the newest sample */
    double steps_per_second;
    struct step_sample {
        int64_t time_ns;
        uint64_t steps;
    } step_samples[STEP_SAMPLES];
    size_t step_sample_count;

    /* Each participant's misses, counted once every STEP_SAMPLES updates (a second). */
    struct arena miss_arena;
    struct miss_count {
        const char *name;
        int pid;
        uint64_t misses, new_misses;
    } *miss_counts;
    size_t participant_count;
    const struct miss_count *most_missed; /* NULL if nobody missed a period */

    struct arena arena; /* holds what follows, until the directory changes */
    struct trace *traces;
    size_t trace_count;
    double *samples; /* a ring of `depth` rows of `trace_count` values; one row is being filled */
    size_t depth, newest, sample_count;
};

/* Both return a yoke_result. */
int sampler_open(struct sampler *sampler, const char *name, uint64_t copy);

/* Takes a sample if there is a new frame. It follows changes of the directory, and switches to a
 * new kernel of the same name. Either invalidates the traces. */
int sampler_update(struct sampler *sampler);

void sampler_close(struct sampler *sampler);

/* A trace's value `age` samples ago, or NaN. */
double sampler_value(const struct sampler *sampler, size_t trace, size_t age);

#endif
