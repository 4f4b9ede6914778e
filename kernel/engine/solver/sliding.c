/* The bound of friction that slides follows its normal impulse, which friction changes in turn. The
 * Hessian H cannot express that, being symmetric. So the dependence is solved beside it, as a
 * low-rank update (the Woodbury identity):
 *
 * Raising the bound b of contact j by 1 adds the sensitivity z_j = H^-1 J_j' t_j to the step s,
 * where t_j is the direction of its friction. After the step, contact i has the normal impulse n_i
 * - w_i N_i (s + sum of z_j db_j), with N_i its normal's Jacobian and w_i that one's weight. Asking
 * that b_i + db_i be the coefficient mu_i times this gives one linear equation for each contact. */
#include "kernel/engine/solver/newton.h"

/* A pivot below this means that friction drives itself, as in a wedge that jams. */
#define LEAST_PIVOT 0.05

static size_t find_sliders(const struct newton *newton, struct solver_row **sliders)
{
    const struct solver_island *island = newton->island;
    size_t count = 0;
    for (size_t i = 0; i < island->row_count; i += 1 + island->rows[i]->isotropic) {
        struct solver_row *row = island->rows[i];
        if (row->friction == 0 || row->unclamped || !newton->solver->rows[row->normal].unclamped ||
            size_of(row, row->guess, row[row->isotropic].guess) == 0)
            continue;
        if (count == MOST_SLIDERS)
            return 0;
        sliders[count++] = row;
    }
    return count;
}

static void find_sensitivity(const struct newton *newton, const struct solver_row *row,
                             double *sensitivity)
{
    double size = size_of(row, row->guess, row[row->isotropic].guess);
    memset(sensitivity, 0, newton->island->size * sizeof *sensitivity);
    for (size_t k = 0; k <= row->isotropic; k++) {
        const struct jacobian_entry *entries = newton->solver->entries + row[k].start;
        for (size_t i = 0; i < row->count; i++)
            sensitivity[entries[i].local] += entries[i].value * (row[k].guess / size);
    }
    solve_hessian(newton->island, sensitivity);
}

/* Gauss-Jordan elimination. The answers replace the last column. */
static bool eliminate(double (*equations)[MOST_SLIDERS + 1], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!(equations[i][i] > LEAST_PIVOT))
            return false;
        for (size_t k = count; k > i; k--)
            equations[i][k] /= equations[i][i];
        for (size_t other = 0; other < count; other++)
            for (size_t k = count; k > i && other != i; k--)
                equations[other][k] -= equations[other][i] * equations[i][k];
    }
    return true;
}

void follow_normals(const struct newton *newton)
{
    const struct solver *solver = newton->solver;
    struct solver_row *sliders[MOST_SLIDERS];
    double equations[MOST_SLIDERS][MOST_SLIDERS + 1];
    size_t count = find_sliders(newton, sliders), size = in_whole_blocks(newton->island->size);
    for (size_t i = 0; i < count; i++)
        find_sensitivity(newton, sliders[i], solver->sensitivities + i * size);
    for (size_t i = 0; i < count; i++) {
        const struct solver_row *normal = &solver->rows[sliders[i]->normal];
        double gain = sliders[i]->friction * normal->weight;
        for (size_t k = 0; k < count; k++)
            equations[i][k] = (i == k) + gain * row_times(solver->entries, normal,
                                                          solver->sensitivities + k * size);
        equations[i][count] =
            gain * (normal->residual - row_times(solver->entries, normal, newton->step)) -
            sliders[i]->upper;
    }
    if (!eliminate(equations, count))
        return;
    for (size_t i = 0; i < count; i++) {
        double more = fmax(equations[i][count], -sliders[i]->upper);
        set_bound(sliders[i], sliders[i]->upper + more);
        for (size_t k = 0; k < size; k++)
            newton->step[k] += more * solver->sensitivities[i * size + k];
    }
}
