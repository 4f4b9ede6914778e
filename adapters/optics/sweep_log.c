#include "adapters/optics/sweep_log.h"

#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>

#include "shm/base/options.h"

/* The sample's poses follow it. Samples of an earlier sweep are overwritten one by one. */
struct sample_head {
    struct sweep_id sweep;
    uint64_t step, frame_number;
};

struct sweep_log sweep_log_open(const yoke_client *client, size_t index, bool is_read)
{
    const char *file = getenv(OPTIONS_MEMORY_VARIABLE);
    bool is_kept = file && yoke_world(client)->mode == YOKE_LOCKSTEP;
    return (struct sweep_log){is_kept ? (int)strtol(file, NULL, 10) : 0, index, .is_read = is_read};
}

static size_t bytes_of(const struct trajectory *trajectory, size_t samples)
{
    return samples * (sizeof(struct sample_head) + trajectory->width * sizeof(struct pose));
}

/* Moves sample k of trajectory t, which is 0 for the path and 1 for the links. */
static bool transfer(const struct sweep_log *log, const struct trajectory *const both[2], size_t t,
                     size_t k, struct sample_head *head, bool writing)
{
    size_t first = bytes_of(both[0], both[0]->capacity);
    size_t part = first + bytes_of(both[1], both[1]->capacity), width = both[t]->width;
    off_t at = (off_t)(log->index * part + t * first + bytes_of(both[t], k));
    struct iovec pieces[] = {{head, sizeof *head},
                             {both[t]->poses + k * width, width * sizeof(struct pose)}};
    return (writing ? pwritev : preadv)(log->file, pieces, 2, at) == (ssize_t)bytes_of(both[t], 1);
}

void sweep_log_write(struct sweep_log *log, const struct trajectory *path,
                     const struct trajectory *links, const yoke_frame *frame)
{
    const struct trajectory *const both[] = {path, links};
    if (!log->file || !path->count)
        return;
    struct sweep_id sweep = {frame->epoch, frame->generation, path->steps[0]};
    if (memcmp(&sweep, &log->sweep, sizeof sweep) != 0)
        log->written[0] = log->written[1] = 0;
    log->sweep = sweep;
    for (size_t t = 0; t < 2; t++)
        for (size_t *k = &log->written[t]; *k < both[t]->count; ++*k)
            transfer(log, both, t, *k,
                     &(struct sample_head){sweep, both[t]->steps[*k], frame->number}, true);
}

void sweep_log_read(struct sweep_log *log, struct trajectory *path, struct trajectory *links,
                    const yoke_frame *frame, double sweep_steps)
{
    const struct trajectory *const both[] = {path, links};
    struct sample_head head;
    log->is_read = true;
    if (!log->file || !transfer(log, both, 0, 0, &head, false) ||
        (double)(frame->step - head.sweep.first_step) > ceil(sweep_steps))
        return;
    struct sweep_id sweep = {frame->epoch, frame->generation, head.sweep.first_step};
    for (size_t t = 0; t < 2; t++) {
        struct trajectory *own = t ? links : path;
        while (own->count + 1 < own->capacity && transfer(log, both, t, own->count, &head, false) &&
               !memcmp(&head.sweep, &sweep, sizeof sweep) && head.frame_number < frame->number)
            trajectory_keep(own, head.step);
    }
    if (!path->count || !links->count)
        path->count = links->count = 0;
}
