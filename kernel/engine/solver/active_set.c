/* The quick way to solve an island. It takes whole steps of Newton's method, each with a guess of
 * which rows hold and which are at a bound, and mends all the guesses and bounds after each (the
 * primal-dual active set method of Hueber, Stadler and Wohlmuth, 2008). A right guess needs one
 * step, however hard the rows are. But it may go round in circles. */
#include "kernel/engine/solver/newton.h"

enum { MOST_GUESSES = 7 };

/* After a whole step, a normal that held has a sound impulse, and one that is only about to has
 * none yet. */
static void guess_bound(const struct newton *newton, struct solver_row *row)
{
    const struct solver_row *normal = &newton->solver->rows[row->normal];
    if (normal->impulse <= 0 || normal->fresh) {
        set_bound(row, normal->impulse > 0 && row->sticks ? INFINITY : 0);
        return;
    }
    double wanted = row->friction * normal->impulse, more = leeway(row, wanted);
    if (row->holding)
        set_bound(row, wanted + 0.9 * more);
    else if (fabs(wanted - row->upper) > 0.9 * more)
        set_bound(row, wanted);
}

/* The row's law as it is at its guess, carried on in a straight line to where the row is. */
static struct response extend_guess(struct solver_row *row)
{
    struct solver_row *last = row + row->round;
    if (row->friction > 0 && row->upper < INFINITY) {
        double loosest = row->upper + 0.9 * leeway(row, row->upper);
        if (row->weight * size_of(row, row->guess, last->guess) < loosest)
            set_bound(row, loosest);
    }
    struct response r = respond_to(row, row->guess, last->guess);
    double one = row->lack - row->guess, two = last->lack - last->guess;
    r.impulse[0] += r.stiffness[0] * one + r.coupling * two;
    r.impulse[1] += r.coupling * one + r.stiffness[1] * two;
    return r;
}

/* A row's law is steep only in a narrow band, which a step from outside flies over. So a row that a
 * step has thrown from one bound to the other, or past its top speed, is guessed to be in that
 * band. Returns whether it was. */
static bool catch_in_band(struct solver_row *row, struct response *r)
{
    struct solver_row *last = row + row->round;
    double speed = row->target - row->lack, top = copysign(row->top_speed, speed);
    if (r->holding || row->lower >= 0)
        return false;
    bool too_fast = top != 0 && speed / top > 1;
    if (too_fast && (row->target - row->guess) / top <= 1) {
        *r = (struct response){{row->weight * row->lack - row->top_weight * (speed - top)},
                               {row->weight + row->top_weight},
                               .holding = true};
        row->guess = row->lack;
        return true;
    }
    if (row->holding || r->impulse[0] * row->guess + r->impulse[1] * last->guess >= 0 || too_fast)
        return false;
    row->guess = last->guess = 0;
    *r = (struct response){{row->weight * row->lack, row->weight * last->lack},
                           {row->weight, row->weight},
                           .holding = true};
    return true;
}

/* Sets the impulses, the stiffnesses and the gradient, by the guesses where there are any. Returns
 * whether that is a solution. */
static bool guess(const struct newton *newton, bool first)
{
    const struct island *island = newton->island;
    bool guessed = first;
    memcpy(newton->gradient, newton->momentum, island->size * sizeof(double));
    for (size_t i = 0; i < island->row_count; i += 1 + island->rows[i]->round) {
        struct solver_row *row = island->rows[i], *last = row + row->round;
        if (row->friction > 0 && !first)
            guess_bound(newton, row);
        struct response r = row->guessed ? extend_guess(row) : respond(row, 0);
        if (!first && catch_in_band(row, &r)) {
            guessed = true;
        } else if (!row->guessed) {
            row->guess = row->lack;
            last->guess = last->lack;
        }
        row->fresh = !first && r.holding && !row->holding;
        row->guessed = false;
        take_response(newton, row, r);
    }
    return !guessed && is_balanced(newton);
}

bool solve_by_guessing(const struct newton *newton)
{
    for (int round = 0; !guess(newton, round == 0); round++) {
        if (round == MOST_GUESSES)
            return false;
        find_step(newton);
        follow_normals(newton);
        find_slopes(newton);
        go_along_step(newton, 1);
    }
    return true;
}
