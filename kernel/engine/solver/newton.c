/* The steps of Newton's method for the equation of solver.h. While the bounds of friction stand
 * still, g = M y - sum of J' p is the gradient of a convex cost: y' M y / 2 plus a term for each
 * row. With the rows' stiffnesses K, its Hessian is H = M + J' K J, and a step is s = -H^-1 g. */
#include "kernel/engine/solver/newton.h"

/* The gradient may be this share of the impulses that act, plus what changes a speed by this
 * much. */
#define TOLERANCE 1e-3
#define ROUNDING 1e-8

void take_response(const struct newton *newton, struct solver_row *row, struct response response)
{
    row->cross_stiffness = response.cross_stiffness;
    for (size_t k = 0; k <= row->isotropic; k++) {
        row[k].impulse = response.impulse[k];
        row[k].stiffness = response.stiffness[k];
        row[k].unclamped = response.unclamped;
        const struct jacobian_entry *entries = newton->solver->entries + row[k].start;
        for (size_t e = 0; response.impulse[k] != 0 && e < row[k].count; e++)
            newton->gradient[entries[e].local] -= entries[e].value * response.impulse[k];
    }
}

bool is_balanced(const struct newton *newton)
{
    double unbalanced = 0, acting = 0, mass = 0;
    for (size_t i = 0; i < newton->island->size; i++) {
        unbalanced += newton->gradient[i] * newton->gradient[i] * newton->inverse_mass[i];
        acting += newton->momentum[i] * newton->momentum[i] * newton->inverse_mass[i];
        mass += 1 / newton->inverse_mass[i];
    }
    return !(unbalanced > TOLERANCE * TOLERANCE * acting + ROUNDING * ROUNDING * mass);
}

void find_step(const struct newton *newton)
{
    const struct solver_island *island = newton->island;
    factor_hessian(newton->solver, island);
    for (size_t i = 0; i < island->size; i++)
        newton->step[i] = -newton->gradient[i];
    solve_hessian(island, newton->step);
}

void find_slopes(const struct newton *newton)
{
    const struct solver_island *island = newton->island;
    mass_times(island, newton->step, newton->step_momentum);
    for (size_t i = 0; i < island->row_count; i++)
        island->rows[i]->slope = row_times(newton->solver->entries, island->rows[i], newton->step);
}

void go_along_step(const struct newton *newton, double length)
{
    const struct solver_island *island = newton->island;
    for (size_t i = 0; i < island->size; i++) {
        newton->change[i] += length * newton->step[i];
        newton->momentum[i] += length * newton->step_momentum[i];
    }
    for (size_t i = 0; i < island->row_count; i++)
        island->rows[i]->residual -= length * island->rows[i]->slope;
}
