/* Takes a loop through a dead point, such as a parallelogram's with all its bars in line.
 *
 * There the Jacobian J of the loop's weld loses rank: some combination of its six rows vanishes.
 * Close by, that combination is mostly rounding, and holding it would jam the loop. Its rate of
 * change dJ/dt does not vanish, and says which way the loop is going (l'Hopital's rule). So
 * dJ/dt v = 0 stands in for that row for a few steps. The row is found by Gram-Schmidt
 * orthogonalization with pivoting: it is what remains once the long rows are taken. */
#include "kernel/engine/mujoco/plugin.h"
#include "kernel/model/inertia.h"

/* The row is replaced within so many steps of the dead point, or within so many radians. */
#define NEAR_STEPS 3.0
#define NEAR_ANGLE 0.01

/* For each rad/s of the loop. A row that changes more slowly is always 0, as in a flat loop. */
#define LEAST_CHANGE 0.05

/* A weld's rows, with lengths in units of the loop's size. */
struct loop {
    size_t width;
    double *numbers;    /* for each row, J and then dJ/dt; then room for one more vector */
    double size, speed; /* the longest arm, and the speed of the fastest joint */
    bool taken[WELD_ROWS];
};

static double *row_of(const struct loop *loop, size_t row)
{
    return loop->numbers + 2 * row * loop->width;
}

static double dot(const struct loop *loop, const double *a, const double *b)
{
    return mju_dot(a, b, (int)loop->width);
}

static void store_column(const struct loop *loop, size_t at, struct screw column, double scale)
{
    double numbers[WELD_ROWS];
    vec3_store(numbers, vec3_scale(column.linear, scale / loop->size));
    vec3_store(numbers + 3, vec3_scale(column.angular, scale));
    for (size_t k = 0; k < WELD_ROWS; k++)
        row_of(loop, k)[at] = numbers[k];
}

static struct loop make_loop(const struct engine *engine, const struct body_weld *weld,
                             const struct jacobian *jacobian)
{
    const mjModel *m = engine->neutral->model;
    const mjData *d = engine->neutral->data;
    struct quat axes = quat_inverse(pose_of(d, weld->bodies[0].index).rotation);
    struct vec3 point = pose_of(d, weld->bodies[1].index).position;
    struct loop loop = {jacobian->count, engine->loop_rows, .size = LEAST_MATTER};
    for (size_t i = 0; i < loop.width; i++)
        if (!engine->slides[jacobian->items[i].dof])
            loop.size = fmax(loop.size, vec3_norm(jacobian->items[i].motion.linear));
    for (size_t i = 0; i < loop.width; i++) {
        const struct jacobian_column *column = &jacobian->items[i];
        double unit = engine->slides[column->dof] ? loop.size : 1;
        struct screw rate = screw_of(d->cdof_dot, column->dof);
        rate.linear =
            twist_at(rate, vec3_sub(point, center_of(m, d, (size_t)m->dof_bodyid[column->dof])));
        store_column(&loop, i, screw_rotate(axes, column->motion), unit);
        store_column(&loop, loop.width + i, screw_rotate(axes, rate), column->sign * unit);
        loop.speed = fmax(loop.speed, fabs(d->qvel[column->dof]) / unit);
    }
    return loop;
}

/* Subtracts from each row that is left its projection on this one, and likewise from its rate. */
static void take_row(struct loop *loop, size_t index)
{
    const double *pivot = row_of(loop, index);
    double square = dot(loop, pivot, pivot);
    loop->taken[index] = true;
    for (size_t k = 0; k < WELD_ROWS; k++)
        if (!loop->taken[k])
            mju_addToScl(row_of(loop, k), pivot, -dot(loop, row_of(loop, k), pivot) / square,
                         (int)(2 * loop->width));
}

/* The size of the part of a row's rate that the rows taken so far do not span. */
static double new_rate(const struct loop *loop, size_t index)
{
    double *rate = row_of(loop, WELD_ROWS);
    mju_copy(rate, row_of(loop, index) + loop->width, (int)loop->width);
    for (size_t k = 0; k < WELD_ROWS; k++) {
        const double *other = row_of(loop, k);
        if (loop->taken[k])
            mju_addToScl(rate, other, -dot(loop, rate, other) / dot(loop, other, other),
                         (int)loop->width);
    }
    return sqrt(dot(loop, rate, rate));
}

/* A row that is left vanishes after the loop has turned by length * speed / rate. Of those that do
 * so within `near`, `dead` gets the one that changes fastest, or NONE. Returns the longest of the
 * others, or NONE if they are all negligible. */
static size_t choose_pivot(const struct loop *loop, double near, size_t *dead)
{
    size_t pivot = NONE;
    double longest = NEAR_ANGLE / 10, fastest = LEAST_CHANGE * loop->speed;
    *dead = NONE;
    for (size_t k = 0; k < WELD_ROWS; k++) {
        if (loop->taken[k])
            continue;
        double length = sqrt(dot(loop, row_of(loop, k), row_of(loop, k))), rate = new_rate(loop, k);
        bool vanishes = length * loop->speed < near * rate;
        if (vanishes && rate > fastest)
            *dead = k, fastest = rate;
        if (!vanishes && length > longest)
            pivot = k, longest = length;
    }
    return pivot;
}

size_t find_dead_row(struct engine *engine, const struct body_weld *weld,
                     const struct jacobian *jacobian)
{
    struct loop loop = make_loop(engine, weld, jacobian);
    double near = fmax(NEAR_STEPS * step_of(engine) * loop.speed, NEAR_ANGLE);
    size_t dead = NONE;
    for (size_t pivot; loop.speed > 0 && (pivot = choose_pivot(&loop, near, &dead)) != NONE;)
        take_row(&loop, pivot);
    for (size_t i = 0; i < loop.width && dead != NONE; i++)
        engine->loop_rows[i] = row_of(&loop, dead)[loop.width + i] /
                               (engine->slides[jacobian->items[i].dof] ? loop.size : 1);
    return dead;
}
