/* The parts of Newton's method for the equation of solver.h. Its residual is the gradient of a
 * convex cost, y' M y / 2 plus a term for each row, as long as the bounds of friction stand still.
 */
#include "kernel/engine/solver/newton.h"

/* Of the unbalanced impulses, against those that act; and as a speed, below which they are
 * rounding. */
#define TOLERANCE 1e-3
#define ROUNDING 1e-8

void take_response(const struct newton *newton, struct solver_row *row, struct response response)
{
    row->coupling = response.coupling;
    for (size_t k = 0; k <= row->round; k++) {
        row[k].impulse = response.impulse[k];
        row[k].stiffness = response.stiffness[k];
        row[k].holding = response.holding;
        const struct entry *entries = newton->solver->entries + row[k].start;
        for (size_t e = 0; response.impulse[k] != 0 && e < row[k].count; e++)
            newton->gradient[entries[e].place] -= entries[e].value * response.impulse[k];
    }
}

bool is_balanced(const struct newton *newton)
{
    double unbalanced = 0, acting = 0, mass = 0;
    for (size_t i = 0; i < newton->island->size; i++) {
        unbalanced += newton->gradient[i] * newton->gradient[i] * newton->mobility[i];
        acting += newton->momentum[i] * newton->momentum[i] * newton->mobility[i];
        mass += 1 / newton->mobility[i];
    }
    return !(unbalanced > TOLERANCE * TOLERANCE * acting + ROUNDING * ROUNDING * mass);
}

void find_step(const struct newton *newton)
{
    const struct island *island = newton->island;
    factor_hessian(newton->solver, island);
    for (size_t i = 0; i < island->size; i++)
        newton->step[i] = -newton->gradient[i];
    divide_by_hessian(island, newton->step);
}

void find_slopes(const struct newton *newton)
{
    const struct island *island = newton->island;
    mass_times(island, newton->step, newton->step_momentum);
    for (size_t i = 0; i < island->row_count; i++)
        island->rows[i]->slope = row_times(newton->solver->entries, island->rows[i], newton->step);
}

void go_along_step(const struct newton *newton, double length)
{
    const struct island *island = newton->island;
    for (size_t i = 0; i < island->size; i++) {
        newton->change[i] += length * newton->step[i];
        newton->momentum[i] += length * newton->step_momentum[i];
    }
    for (size_t i = 0; i < island->row_count; i++)
        island->rows[i]->lack -= length * island->rows[i]->slope;
}
