/* The sure way to solve an island, for piles and for what the quick way gives up on.
 *
 * While the bounds of friction stand still, Newton's method with an exact line search finds the
 * cost's minimum (as in Castro, Permenter and Han, "An Unconstrained Convex Formulation of
 * Compliant Contact", 2022). It is quick only if contacts are soft. So they are made soft, and each
 * starts from the impulse that it last had, its multiplier: impulse = multiplier + weight * lack.
 * Pass after pass, the multipliers and the bounds are renewed, until nothing yields and Coulomb's
 * law holds (the augmented Lagrangian method). What a step leaves undone, the next takes up from
 * contacts.h. */
#include "kernel/engine/solver/newton.h"

enum { MOST_NEWTON_STEPS = 30, MOST_SEARCH_STEPS = 40, MOST_PASSES = 24 };

/* A contact's first weight, in masses of what it acts on. */
#define SOFT_WEIGHT 50.0

/* In m/s. Contacts may yield at the first when the passes end; and at the second, if time is up. */
#define LEAST_YIELD 1e-5
#define MOST_YIELD 1e-2

/* Sets the impulses, the stiffnesses and the gradient. Returns whether they balance. */
static bool evaluate(const struct newton *newton)
{
    const struct island *island = newton->island;
    memcpy(newton->gradient, newton->momentum, island->size * sizeof(double));
    for (size_t i = 0; i < island->row_count; i += 1 + island->rows[i]->round)
        take_response(newton, island->rows[i], respond(island->rows[i], 0));
    return is_balanced(newton);
}

/* Of the lengths between these two at which some row passes its target, the one nearest their
 * middle; or else the middle. The cost bends sharply there, and its minimum often lies in a bend.
 */
static double bend_between(const struct island *island, double low, double high)
{
    double middle = (low + high) / 2, best = middle, reach = (high - low) / 2 * (1 - 1e-9);
    for (size_t i = 0; i < island->row_count; i += 1 + island->rows[i]->round) {
        const struct solver_row *row = island->rows[i];
        double along = row->lack * row->slope, square = row->slope * row->slope;
        if (row->round) {
            along += row[1].lack * row[1].slope;
            square += row[1].slope * row[1].slope;
        }
        if (row->upper > row->lower && fabs(along - middle * square) < reach * square) {
            best = along / square;
            reach = fabs(best - middle);
        }
    }
    return best;
}

/* The length of the step at which the cost is least: Newton's method again, within a bracket. */
static double search_line(const struct newton *newton, double descent)
{
    const struct island *island = newton->island;
    double start = dot(newton->step, newton->momentum, island->size);
    double bend = dot(newton->step, newton->step_momentum, island->size);
    double low = 0, high = INFINITY, length = 1;
    for (int round = 0; round < MOST_SEARCH_STEPS; round++) {
        double rise = start + length * bend, curvature = bend;
        for (size_t i = 0; i < island->row_count; i += 1 + island->rows[i]->round) {
            const struct solver_row *row = island->rows[i];
            struct response r = respond(row, length);
            double one = row->slope, two = row[row->round].slope;
            rise -= r.impulse[0] * one + r.impulse[1] * two;
            curvature +=
                (r.stiffness[0] * one + 2 * r.coupling * two) * one + r.stiffness[1] * two * two;
        }
        if (fabs(rise) <= 1e-4 * descent)
            return length;
        *(rise < 0 ? &low : &high) = length;
        length -= rise / curvature;
        if (!(length > low && length < high))
            length = bend_between(island, low, high);
    }
    return length;
}

/* Returns how many steps it took. The first is always taken, so that no small error can last. */
static int minimize(const struct newton *newton)
{
    size_t size = newton->island->size;
    int steps = 0;
    while ((!evaluate(newton) || steps == 0) && steps++ < MOST_NEWTON_STEPS) {
        find_step(newton);
        find_slopes(newton);
        double descent = -dot(newton->step, newton->gradient, size);
        if (!(descent > 1e-24 * dot(newton->change, newton->momentum, size)))
            break; /* only rounding is left */
        double length = search_line(newton, descent);
        if (!(length > 0))
            break;
        go_along_step(newton, length);
    }
    return steps;
}

/* Moves a bound towards what Coulomb's law asks. Returns whether the law was broken. Friction that
 * takes load off its own normal makes the bound swing; then it moves only to where the secant
 * through the last two misses is 0. */
static bool update_bound(const struct newton *newton, struct solver_row *row)
{
    double wanted = row->friction * fmax(newton->solver->rows[row->normal].impulse, 0);
    double used = size_of(row, row->impulse, row[row->round].impulse);
    double miss = !row->holding || wanted < used ? wanted - used : 0;
    if (miss * row->miss < 0)
        row->relaxation *= row->miss / (row->miss - miss);
    else
        row->relaxation = fmin(1.5 * row->relaxation, 1);
    row->miss = miss;
    set_bound(row, miss == 0 ? wanted : used + row->relaxation * miss);
    return fabs(miss) > leeway(row, wanted) + 1e-9 * row->mass;
}

static bool is_softened(const struct solver_row *row)
{
    return row->rigid && row->mass > 0;
}

static void soften(const struct newton *newton)
{
    const struct island *island = newton->island;
    for (size_t i = 0; i < island->row_count; i++) {
        struct solver_row *row = island->rows[i];
        row->miss = 0;
        row->relaxation = 1;
        row->guessed = false;
        row->weight = row->given_weight;
        if (is_softened(row))
            set_multiplier(row, row->multiplier, SOFT_WEIGHT * row->mass);
        if (row->friction > 0)
            set_bound(row, row->friction * fmax(newton->solver->rows[row->normal].multiplier, 0));
    }
}

/* Of the contacts, or of the other rigid rows, which are never made soft. */
static double fastest_yield(const struct island *island, bool contacts)
{
    double fastest = 0;
    for (size_t i = 0; i < island->row_count; i++) {
        const struct solver_row *row = island->rows[i];
        if (is_softened(row) == contacts && (contacts || row->holding) && yield_of(row) > fastest)
            fastest = yield_of(row);
    }
    return fastest;
}

void solve_gradually(const struct newton *newton, int steps)
{
    const struct island *island = newton->island;
    double hardness = SOFT_WEIGHT, last_yield = INFINITY;
    soften(newton);
    for (int pass = 1;; pass++) {
        steps -= minimize(newton);
        bool broken = false;
        for (size_t i = 0; i < island->row_count; i += 1 + island->rows[i]->round)
            if (island->rows[i]->friction > 0)
                broken |= update_bound(newton, island->rows[i]);
        double yield = fastest_yield(island, true);
        bool unfinished =
            broken || yield > LEAST_YIELD || fastest_yield(island, false) > FASTEST_CREEP;
        if (pass == MOST_PASSES || !(yield > MOST_YIELD || (unfinished && steps > 0)))
            return;
        if (yield > LEAST_YIELD && yield > last_yield / 2)
            hardness = 10 * hardness;
        last_yield = yield;
        for (size_t i = 0; i < island->row_count; i++) {
            struct solver_row *row = island->rows[i];
            if (row->rigid && row->weight > 0)
                set_multiplier(row, row->impulse,
                               is_softened(row) ? fmin(hardness * row->mass, row->given_weight)
                                                : row->weight);
        }
    }
}
