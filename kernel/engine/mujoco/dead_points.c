/* Takes a loop through a dead point, such as a parallelogram's with all its bars in line.
 *
 * There, some combination of the weld's six rows J vanishes. Close by, that combination is mostly
 * rounding, and holding it would jam the loop. Its rate of change J' does not vanish, and says
 * which way the loop is going (l'Hopital's rule). So J' v = 0 stands in for that row for a few
 * steps. */
#include "kernel/engine/mujoco/plugin.h"
#include "kernel/model/inertia.h"

/* The row is replaced within so many steps of the dead point, or within so many radians. */
#define NEAR_STEPS 3.0
#define NEAR_ANGLE 0.01

/* For each rad/s of the loop. A row that changes more slowly is always 0, as in a flat loop. */
#define LEAST_CHANGE 0.05

static double dot(const double *a, const double *b, size_t count)
{
    return mju_dot(a, b, (int)count);
}

/* Each of the six rows is J and then J', with lengths in units of the loop's size. Returns the
 * greatest speed of a joint. */
static double fill_rows(const struct engine *engine, const struct welded *weld,
                        const struct levers *levers, double *rows)
{
    const mjModel *m = engine->neutral->model;
    const mjData *d = engine->neutral->data;
    struct quat axes = quat_inverse(quat_load(d->xquat + 4 * weld->bodies[0].index));
    struct vec3 point = vec3_load(d->xpos + 3 * weld->bodies[1].index);
    size_t n = levers->count;
    double size = LEAST_MATTER, fastest = 0;
    for (size_t i = 0; i < n; i++)
        if (!engine->slides[levers->items[i].freedom])
            size = fmax(size, vec3_norm(levers->items[i].motion.linear));
    for (size_t i = 0; i < n; i++) {
        const struct lever *lever = &levers->items[i];
        double unit = engine->slides[lever->freedom] ? size : 1;
        struct screw rate = screw_of(d->cdof_dot, lever->freedom);
        struct vec3 center = center_of(m, d, (size_t)m->dof_bodyid[lever->freedom]);
        rate.linear = twist_at(rate, vec3_sub(point, center));
        for (size_t half = 0; half < 2; half++) {
            struct screw column = screw_rotate(axes, half ? rate : lever->motion);
            double numbers[6], scale = half ? lever->sense * unit : unit;
            vec3_store(numbers, vec3_scale(column.linear, scale / size));
            vec3_store(numbers + 3, vec3_scale(column.angular, scale));
            for (size_t k = 0; k < 6; k++)
                rows[(2 * k + half) * n + i] = numbers[k];
        }
        fastest = fmax(fastest, fabs(d->qvel[lever->freedom]) / unit);
    }
    rows[12 * n] = size;
    return fastest;
}

/* One round of Gram and Schmidt's method: the rows that are left lose their parts along `pivot`. */
static void take_out(double *rows, const bool *taken, const double *pivot, size_t n)
{
    double square = dot(pivot, pivot, n);
    for (size_t k = 0; k < 6; k++) {
        double *row = rows + 2 * k * n;
        if (!taken[k])
            mju_addToScl(row, pivot, -dot(row, pivot, n) / square, (int)(2 * n));
    }
}

size_t find_dead_row(struct engine *engine, const struct welded *weld, const struct levers *levers)
{
    double *rows = engine->loop_rows, speed = fill_rows(engine, weld, levers, rows);
    size_t n = levers->count;
    bool taken[6] = {0};
    double near = fmax(NEAR_STEPS * step_of(engine) * speed, NEAR_ANGLE);
    for (size_t round = 0; round < 6 && speed > 0; round++) {
        size_t longest = NONE, dead = NONE;
        double most = 0, most_change = LEAST_CHANGE * speed;
        for (size_t k = 0; k < 6; k++) {
            double *row = rows + 2 * k * n,
                   *rate = memcpy(rows + 12 * n + 1, row + n, n * sizeof *row);
            for (size_t j = 0; j < 6 && !taken[k]; j++) {
                const double *other = rows + 2 * j * n;
                if (taken[j])
                    mju_addToScl(rate, other, -dot(rate, other, n) / dot(other, other, n), (int)n);
            }
            double length = sqrt(dot(row, row, n)), change = sqrt(dot(rate, rate, n));
            if (!taken[k] && length * speed < near * change && change > most_change)
                dead = k, most_change = change;
            else if (!taken[k] && length > most && length * speed >= near * change)
                longest = k, most = length;
        }
        if (most > NEAR_ANGLE / 10) {
            taken[longest] = true;
            take_out(rows, taken, rows + 2 * longest * n, n);
        } else {
            for (size_t i = 0; i < n && dead != NONE; i++)
                rows[i] = rows[(2 * dead + 1) * n + i] /
                          (engine->slides[levers->items[i].freedom] ? rows[12 * n] : 1);
            return dead;
        }
    }
    return NONE;
}
