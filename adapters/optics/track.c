#include "adapters/optics/track.h"

struct track track_new(size_t width, size_t capacity, struct arena *arena)
{
    return (struct track){width, 0, capacity, ARENA_NEW(arena, uint64_t, capacity),
                          ARENA_NEW(arena, struct pose, capacity * width)};
}

struct pose *track_draft(const struct track *track)
{
    return track->poses + track->count * track->width;
}

void track_keep(struct track *track, uint64_t step)
{
    track->steps[track->count++] = step;
}

bool track_wants(const struct track *track, uint64_t step, double length)
{
    return track->count + 1 < track->capacity && step > track->steps[track->count - 1] &&
           (double)(step - track->steps[0]) * (double)(track->capacity - 1) >=
               (double)track->count * length;
}

/* Samples are close together, so blending quaternions straight is as good as along the arc. */
static struct pose between(struct pose a, struct pose b, double part)
{
    struct quat p = a.rotation, q = b.rotation;
    double sign = p.w * q.w + p.x * q.x + p.y * q.y + p.z * q.z < 0 ? -1 : 1;
    return (struct pose){vec3_add(a.position, vec3_scale(vec3_sub(b.position, a.position), part)),
                         quat_normalize((struct quat){
                             p.w + (sign * q.w - p.w) * part, p.x + (sign * q.x - p.x) * part,
                             p.y + (sign * q.y - p.y) * part, p.z + (sign * q.z - p.z) * part})};
}

void track_at(const struct track *track, double fraction, struct pose *poses)
{
    const uint64_t *steps = track->steps;
    double since = fraction * (double)(steps[track->count - 1] - steps[0]);
    size_t low = 0, high = track->count - 1;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *((double)(steps[middle] - steps[0]) <= since ? &low : &high) = middle;
    }
    double span = (double)(steps[high] - steps[low]);
    double part = span > 0 ? (since - (double)(steps[low] - steps[0])) / span : 0;
    for (size_t i = 0; i < track->width; i++)
        poses[i] = between(track->poses[low * track->width + i],
                           track->poses[high * track->width + i], part);
}
