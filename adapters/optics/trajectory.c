#include "adapters/optics/trajectory.h"

struct trajectory trajectory_new(size_t width, size_t capacity, struct arena *arena)
{
    return (struct trajectory){width, 0, capacity, ARENA_NEW(arena, uint64_t, capacity),
                               ARENA_NEW(arena, struct pose, capacity * width)};
}

struct pose *trajectory_next(const struct trajectory *trajectory)
{
    return trajectory->poses + trajectory->count * trajectory->width;
}

void trajectory_keep(struct trajectory *trajectory, uint64_t step)
{
    trajectory->steps[trajectory->count++] = step;
}

bool trajectory_wants(const struct trajectory *trajectory, uint64_t step, double length)
{
    return trajectory->count + 1 < trajectory->capacity &&
           step > trajectory->steps[trajectory->count - 1] &&
           (double)(step - trajectory->steps[0]) * (double)(trajectory->capacity - 1) >=
               (double)trajectory->count * length;
}

/* Samples are close together, so normalised linear interpolation is as good as slerp. */
static struct pose between(struct pose a, struct pose b, double part)
{
    struct quat p = a.rotation, q = b.rotation;
    double sign = p.w * q.w + p.x * q.x + p.y * q.y + p.z * q.z < 0 ? -1 : 1;
    return (struct pose){vec3_add(a.position, vec3_scale(vec3_sub(b.position, a.position), part)),
                         quat_normalize((struct quat){
                             p.w + (sign * q.w - p.w) * part, p.x + (sign * q.x - p.x) * part,
                             p.y + (sign * q.y - p.y) * part, p.z + (sign * q.z - p.z) * part})};
}

void trajectory_at(const struct trajectory *trajectory, double fraction, size_t first, size_t count,
                   struct pose *poses)
{
    const uint64_t *steps = trajectory->steps;
    double since = fraction * (double)(steps[trajectory->count - 1] - steps[0]);
    size_t low = 0, high = trajectory->count - 1;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *((double)(steps[middle] - steps[0]) <= since ? &low : &high) = middle;
    }
    double span = (double)(steps[high] - steps[low]);
    double part = span > 0 ? (since - (double)(steps[low] - steps[0])) / span : 0;
    for (size_t i = 0; i < count; i++)
        poses[i] = between(trajectory->poses[low * trajectory->width + first + i],
                           trajectory->poses[high * trajectory->width + first + i], part);
}
