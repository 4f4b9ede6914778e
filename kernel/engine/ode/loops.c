/* Finds the rows of a model's welds that are redundant with its joints and its other welds, as
 * three of the six are in a flat loop, and one more near a dead point, such as a parallelogram's
 * with all its bars in line. Such rows never agree exactly. If they were stiff they would answer
 * that with great forces, which brake the loop.
 *
 * Each row is a linear function of the velocities of the model's axes. Gram-Schmidt
 * orthogonalization, taking the longest first, shows which of them the others span. */
#include "kernel/engine/ode/plugin.h"

/* A row is redundant if less than this is left of it, with lengths in units of its loop's size. */
#define LEAST_INDEPENDENCE 5e-3

enum { WELD_ROWS = 6 };

void make_loop_room(struct engine *engine)
{
    size_t most = 0;
    FOR_EACH (model, engine->world->models, engine->world->model_count) {
        size_t count = WELD_ROWS * model->weld_count * model->axis_count;
        most = count > most ? count : most;
    }
    engine->loop_rows = ARENA_NEW(&engine->arena, double, most + 1);
}

/* The next joint of the loop, from whichever of its two ends is further from the root. */
static const struct constraint *climb(const struct engine *engine, size_t ends[2], double *sign)
{
    size_t side = ends[1] > ends[0];
    const struct constraint *c = &engine->constraints[engine->bodies[ends[side]].constraint];
    ends[side] = c->parent;
    *sign = side ? 1 : -1;
    return c;
}

static void fill_rows(const struct engine *engine, const struct constraint *weld, size_t width,
                      double *rows)
{
    const struct body *child = &engine->bodies[weld->child];
    double sign, size = child->dynamic ? sqrt(mean_moment(child) / child->mass) : LEAST_MATTER;
    for (size_t ends[2] = {weld->parent, weld->child}; ends[0] != ends[1];)
        size = fmax(
            size, vec3_norm(vec3_sub(climb(engine, ends, &sign)->frame.point, weld->frame.point)));
    memset(rows, 0, WELD_ROWS * width * sizeof *rows);
    for (size_t ends[2] = {weld->parent, weld->child}; ends[0] != ends[1];) {
        const struct constraint *c = climb(engine, ends, &sign);
        const struct joint *joint = joint_of(engine, c);
        struct vec3 arm = vec3_scale(vec3_sub(weld->frame.point, c->frame.point), 1 / size);
        for (size_t i = 0; i < joint->axis_count; i++) {
            struct screw motion = c->frame.motions[i];
            double *column = rows + joint->first_axis + i;
            for (size_t k = 0; k < 3; k++) {
                column[k * width] = sign * vec3_dot(weld->frame.slides[k], twist_at(motion, arm));
                column[(3 + k) * width] = sign * vec3_dot(weld->frame.turns[k], motion.angular);
            }
        }
    }
}

static double dot(const double *a, const double *b, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* From each of a weld's rows that still counts as redundant, subtracts its projection on another
 * row. */
static void subtract_projection(const struct constraint *weld, double *rows, const double *other,
                                size_t width)
{
    double square = dot(other, other, width);
    for (size_t k = 0; k < WELD_ROWS && square > 0; k++) {
        double *row = rows + k * width,
               share = weld->redundant[k] ? dot(row, other, width) / square : 0;
        for (size_t i = 0; i < width; i++)
            row[i] -= share * other[i];
    }
}

/* Leaves the independent rows at right angles to all before them, and the rest 0. */
static void orthogonalize(struct constraint *weld, double *rows, const double *earlier,
                          size_t width)
{
    for (size_t k = 0; k < WELD_ROWS; k++)
        weld->redundant[k] = true;
    for (; earlier < rows; earlier += width)
        subtract_projection(weld, rows, earlier, width);
    for (;;) {
        size_t longest = NONE;
        double most = LEAST_INDEPENDENCE * LEAST_INDEPENDENCE;
        for (size_t k = 0; k < WELD_ROWS; k++) {
            double square = dot(rows + k * width, rows + k * width, width);
            if (weld->redundant[k] && square > most)
                most = square, longest = k;
        }
        if (longest == NONE)
            break;
        weld->redundant[longest] = false;
        subtract_projection(weld, rows, rows + longest * width, width);
    }
    for (size_t k = 0; k < WELD_ROWS; k++)
        if (weld->redundant[k])
            memset(rows + k * width, 0, width * sizeof *rows);
}

/* After prepare_constraint. The constraints of one model follow one another. */
void find_redundant_rows(struct engine *engine)
{
    double *rows = engine->loop_rows;
    size_t model = NONE;
    FOR_EACH (c, engine->constraints, engine->constraint_count) {
        if (!closes_loop(c))
            continue;
        if (c->model != model)
            model = c->model, rows = engine->loop_rows;
        size_t width = engine->world->models[model].axis_count;
        fill_rows(engine, c, width, rows);
        orthogonalize(c, rows, engine->loop_rows, width);
        rows += WELD_ROWS * width;
    }
}
