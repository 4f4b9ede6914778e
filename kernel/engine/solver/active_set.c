/* The quick way to solve an island. It takes whole steps of Newton's method, each with a guess of
 * which rows are clamped, and updates all the guesses and bounds after each (the primal-dual active
 * set method of Hueber, Stadler and Wohlmuth, 2008). A right guess needs one step, however hard the
 * rows are. But the guesses may cycle, and then it gives up. */
#include "kernel/engine/solver/newton.h"

enum { MOST_GUESSES = 7 };

/* Sets the bound of friction from its normal's impulse. A normal that has only just begun to push
 * has no usable impulse yet, so its friction is guessed to stick or to be absent. A bound that is
 * within tolerance stays, so that the iteration can end. */
static void guess_bound(const struct newton *newton, struct solver_row *row)
{
    const struct solver_row *normal = &newton->solver->rows[row->normal];
    if (normal->impulse <= 0 || normal->newly_unclamped) {
        set_bound(row, normal->impulse > 0 && row->sticks ? INFINITY : 0);
        return;
    }
    double wanted = row->friction * normal->impulse, more = friction_tolerance(row, wanted);
    if (row->unclamped)
        set_bound(row, wanted + 0.9 * more);
    else if (fabs(wanted - row->upper) > 0.9 * more)
        set_bound(row, wanted);
}

/* The row's response, linearized at its guess and evaluated at its present residual. */
static struct response extend_guess(struct solver_row *row)
{
    struct solver_row *last = row + row->isotropic;
    if (row->friction > 0 && row->upper < INFINITY) {
        double loosest = row->upper + 0.9 * friction_tolerance(row, row->upper);
        if (row->weight * size_of(row, row->guess, last->guess) < loosest)
            set_bound(row, loosest);
    }
    struct response r = respond_to(row, row->guess, last->guess);
    double one = row->residual - row->guess, two = last->residual - last->guess;
    r.impulse[0] += r.stiffness[0] * one + r.cross_stiffness * two;
    r.impulse[1] += r.cross_stiffness * one + r.stiffness[1] * two;
    return r;
}

/* A row is unclamped only in a narrow band of speeds, which a step from outside jumps over. So a
 * row that a step has taken from one bound to the other, or past its top speed, is guessed to be in
 * that band. Returns whether it was. */
static bool catch_in_band(struct solver_row *row, struct response *r)
{
    struct solver_row *last = row + row->isotropic;
    double speed = row->target - row->residual, top = copysign(row->top_speed, speed);
    if (r->unclamped || row->lower >= 0)
        return false;
    bool too_fast = top != 0 && speed / top > 1;
    if (too_fast && (row->target - row->guess) / top <= 1) {
        *r = (struct response){{row->weight * row->residual - row->top_weight * (speed - top)},
                               {row->weight + row->top_weight},
                               .unclamped = true};
        row->guess = row->residual;
        return true;
    }
    if (row->unclamped || r->impulse[0] * row->guess + r->impulse[1] * last->guess >= 0 || too_fast)
        return false;
    row->guess = last->guess = 0;
    *r = (struct response){{row->weight * row->residual, row->weight * last->residual},
                           {row->weight, row->weight},
                           .unclamped = true};
    return true;
}

/* Sets the impulses, the stiffnesses and the gradient, by the guesses where there are any. Returns
 * whether that is a solution. */
static bool evaluate_guesses(const struct newton *newton, bool first)
{
    const struct solver_island *island = newton->island;
    bool guessed = first;
    memcpy(newton->gradient, newton->momentum, island->size * sizeof(double));
    for (size_t i = 0; i < island->row_count; i += 1 + island->rows[i]->isotropic) {
        struct solver_row *row = island->rows[i], *last = row + row->isotropic;
        if (row->friction > 0 && !first)
            guess_bound(newton, row);
        struct response r = row->guessed ? extend_guess(row) : respond(row, 0);
        if (!first && catch_in_band(row, &r)) {
            guessed = true;
        } else if (!row->guessed) {
            row->guess = row->residual;
            last->guess = last->residual;
        }
        row->newly_unclamped = !first && r.unclamped && !row->unclamped;
        row->guessed = false;
        take_response(newton, row, r);
    }
    return !guessed && is_balanced(newton);
}

bool solve_by_active_set(const struct newton *newton)
{
    for (int round = 0; !evaluate_guesses(newton, round == 0); round++) {
        if (round == MOST_GUESSES)
            return false;
        find_step(newton);
        follow_normals(newton);
        find_slopes(newton);
        go_along_step(newton, 1);
    }
    return true;
}
