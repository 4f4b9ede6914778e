/* The sure way to solve an island, for piles and for what the quick way gives up on.
 *
 * While the bounds of friction stand still, Newton's method with an exact line search finds the
 * cost's minimum (as in Castro, Permenter and Han, "An Unconstrained Convex Formulation of
 * Compliant Contact", 2022). It is quick only if contacts are soft. So they are made soft, and each
 * starts from the impulse that it last had, its multiplier:
 *     impulse = multiplier + weight * residual.
 * Each pass updates the multipliers and the bounds, until no contact is violated and Coulomb's law
 * holds (the augmented Lagrangian method). If the budget runs out first, the next time step goes on
 * from the contact cache. */
#include "kernel/engine/solver/newton.h"

enum { MOST_NEWTON_STEPS = 30, MOST_SEARCH_STEPS = 40, MOST_PASSES = 24 };

/* A contact's first weight, in masses of what it acts on. */
#define SOFT_WEIGHT 50.0

/* In m/s: the violation of contacts that is aimed at, and the most that is left when the budget is
 * spent. */
#define LEAST_VIOLATION 1e-5
#define MOST_VIOLATION 1e-2

/* Sets the impulses, the stiffnesses and the gradient. Returns whether they balance. */
static bool evaluate(const struct newton *newton)
{
    const struct solver_island *island = newton->island;
    memcpy(newton->gradient, newton->momentum, island->size * sizeof(double));
    for (size_t i = 0; i < island->row_count; i += 1 + island->rows[i]->isotropic)
        take_response(newton, island->rows[i], respond(island->rows[i], 0));
    return is_balanced(newton);
}

/* Of the step lengths between these two at which some row's residual is least, the one nearest
 * their middle; or else the middle. The cost bends sharply there, and its minimum often lies in a
 * bend. */
static double breakpoint_between(const struct solver_island *island, double low, double high)
{
    double middle = (low + high) / 2, best = middle, reach = (high - low) / 2 * (1 - 1e-9);
    for (size_t i = 0; i < island->row_count; i += 1 + island->rows[i]->isotropic) {
        const struct solver_row *row = island->rows[i];
        double along = row->residual * row->slope, square = row->slope * row->slope;
        if (row->isotropic) {
            along += row[1].residual * row[1].slope;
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
    const struct solver_island *island = newton->island;
    double start = dot(newton->step, newton->momentum, island->size);
    double quadratic = dot(newton->step, newton->step_momentum, island->size);
    double low = 0, high = INFINITY, length = 1;
    for (int round = 0; round < MOST_SEARCH_STEPS; round++) {
        double derivative = start + length * quadratic, curvature = quadratic;
        for (size_t i = 0; i < island->row_count; i += 1 + island->rows[i]->isotropic) {
            const struct solver_row *row = island->rows[i];
            struct response r = respond(row, length);
            double one = row->slope, two = row[row->isotropic].slope;
            derivative -= r.impulse[0] * one + r.impulse[1] * two;
            curvature += (r.stiffness[0] * one + 2 * r.cross_stiffness * two) * one +
                         r.stiffness[1] * two * two;
        }
        if (fabs(derivative) <= 1e-4 * descent)
            return length;
        *(derivative < 0 ? &low : &high) = length;
        length -= derivative / curvature;
        if (!(length > low && length < high))
            length = breakpoint_between(island, low, high);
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
 * takes load off its own normal makes the bound oscillate; then it moves only to where the secant
 * through the last two errors is 0. */
static bool update_bound(const struct newton *newton, struct solver_row *row)
{
    double wanted = row->friction * fmax(newton->solver->rows[row->normal].impulse, 0);
    double used = size_of(row, row->impulse, row[row->isotropic].impulse);
    double bound_error = !row->unclamped || wanted < used ? wanted - used : 0;
    if (bound_error * row->bound_error < 0)
        row->relaxation *= row->bound_error / (row->bound_error - bound_error);
    else
        row->relaxation = fmin(1.5 * row->relaxation, 1);
    row->bound_error = bound_error;
    set_bound(row, bound_error == 0 ? wanted : used + row->relaxation * bound_error);
    return fabs(bound_error) > friction_tolerance(row, wanted) + 1e-9 * row->mass;
}

static bool is_softened(const struct solver_row *row)
{
    return row->rigid && row->mass > 0;
}

static void soften(const struct newton *newton)
{
    const struct solver_island *island = newton->island;
    for (size_t i = 0; i < island->row_count; i++) {
        struct solver_row *row = island->rows[i];
        row->bound_error = 0;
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
static double fastest_violation(const struct solver_island *island, bool contacts)
{
    double fastest = 0;
    for (size_t i = 0; i < island->row_count; i++) {
        const struct solver_row *row = island->rows[i];
        if (is_softened(row) == contacts && (contacts || row->unclamped) &&
            violation_of(row) > fastest)
            fastest = violation_of(row);
    }
    return fastest;
}

void solve_by_multipliers(const struct newton *newton, int steps)
{
    const struct solver_island *island = newton->island;
    double hardness = SOFT_WEIGHT, last_violation = INFINITY;
    soften(newton);
    for (int pass = 1;; pass++) {
        steps -= minimize(newton);
        bool broken = false;
        for (size_t i = 0; i < island->row_count; i += 1 + island->rows[i]->isotropic)
            if (island->rows[i]->friction > 0)
                broken |= update_bound(newton, island->rows[i]);
        double violation = fastest_violation(island, true);
        bool unfinished = broken || violation > LEAST_VIOLATION ||
                          fastest_violation(island, false) > FASTEST_CREEP;
        if (pass == MOST_PASSES || !(violation > MOST_VIOLATION || (unfinished && steps > 0)))
            return;
        if (violation > LEAST_VIOLATION && violation > last_violation / 2)
            hardness = 10 * hardness;
        last_violation = violation;
        for (size_t i = 0; i < island->row_count; i++) {
            struct solver_row *row = island->rows[i];
            if (row->rigid && row->weight > 0)
                set_multiplier(row, row->impulse,
                               is_softened(row) ? fmin(hardness * row->mass, row->given_weight)
                                                : row->weight);
        }
    }
}
