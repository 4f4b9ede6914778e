/* Solves each island that needs it, by the quick method where that works. */
#include "kernel/engine/solver/newton.h"

/* Where rigid rows creep too fast, the island is solved again with its impulses as multipliers, so
 * many times at most. Where that is slow to help, as under a load a million times the heavier, the
 * weights are raised too. */
enum { MOST_STIFFENINGS = 5 };
#define HARDENING 100.0
#define MOST_HARDENING 1e4

/* The budget of one solve, in multiplications. An island for which it buys too few steps of
 * Newton's method is a pile, and goes straight to the sure method. */
#define WORK_OF_A_SOLVE 1e6
enum { FEWEST_STEPS_TO_GUESS = 12, MOST_STEPS = 10, FEWEST_DOFS_TO_SPLIT = 120 };

static double fastest_creep(const struct solver_island *island)
{
    double fastest = 0;
    for (size_t i = 0; i < island->row_count; i++)
        if (island->rows[i]->unclamped && violation_of(island->rows[i]) > fastest)
            fastest = violation_of(island->rows[i]);
    return fastest;
}

/* Makes each rigid row's impulse its multiplier. Unclamped rows are guessed to stay so. */
static void stiffen(const struct solver_island *island, double factor)
{
    for (size_t i = 0; i < island->row_count; i++) {
        struct solver_row *row = island->rows[i];
        row->guessed = true;
        row->guess = row->residual;
        if (!row->rigid || !(row->weight > 0))
            continue;
        set_multiplier(row, row->impulse, factor * row->weight);
        row->guess = row->unclamped ? row->shift : row->residual;
    }
}

static void start_from_change(const struct newton *newton)
{
    const struct solver_island *island = newton->island;
    for (size_t i = 0; i < island->size; i++)
        newton->change[i] = newton->solver->change[island->dofs[i]];
    mass_times(island, newton->change, newton->momentum);
    for (size_t i = 0; i < island->row_count; i++) {
        struct solver_row *row = island->rows[i];
        row->shift = 0;
        row->residual =
            row->target - row->free_speed - row_times(newton->solver->entries, row, newton->change);
    }
}

/* If stiffening is no help, the rows contradict each other, as when something is crushed. */
static bool solve_quickly(const struct newton *newton)
{
    double last = INFINITY, hardened = 1;
    for (int round = 0; solve_by_active_set(newton); round++) {
        double creep = fastest_creep(newton->island);
        if (!(creep > FASTEST_CREEP && creep < 0.99 * last) || round == MOST_STIFFENINGS)
            return true;
        double factor = creep > last / 10 && hardened < MOST_HARDENING ? HARDENING : 1;
        stiffen(newton->island, factor);
        hardened *= factor;
        last = creep;
    }
    return false;
}

double island_work(const struct solver_island *island)
{
    double work = 0;
    for (size_t i = 0; i < island->size; i++)
        work += (double)((i - island->first_columns[i]) * (i - island->first_columns[i])) / 2;
    return work + 200 * (double)island->row_count;
}

/* Leaves the row with its own weight, and with guesses that give this answer at that weight. */
static void finish_row(struct solver_row *row)
{
    bool changed = row->weight != row->given_weight || row->shift != 0;
    row->residual -= row->shift;
    row->guess = row->residual;
    if (changed)
        row->guess = row->impulse / row->given_weight + (row->unclamped ? 0 : row->residual);
    row->multiplier = row->impulse;
    row->weight = row->given_weight;
}

void solve_whole_island(struct solver *solver, const struct solver_island *island)
{
    double *v = solver->vectors;
    size_t n = in_whole_blocks(island->size);
    struct newton newton = {solver, island, v, v + n, v + 2 * n, v + 3 * n, v + 4 * n, v + 5 * n};
    FOR_EACH (m, island->masses, island->mass_count)
        if (m->row == m->column)
            newton.inverse_mass[m->row] = 1 / m->value;
    for (size_t i = 0; i < island->row_count; i++)
        island->rows[i]->given_weight = island->rows[i]->weight;
    double steps = WORK_OF_A_SOLVE / island_work(island);
    start_from_change(&newton);
    if (steps < FEWEST_STEPS_TO_GUESS || !solve_quickly(&newton)) {
        start_from_change(&newton);
        solve_by_multipliers(&newton, (int)fmin(steps, MOST_STEPS));
    }
    for (size_t i = 0; i < island->size; i++)
        solver->change[island->dofs[i]] = newton.change[i];
    for (size_t i = 0; i < island->row_count; i++)
        finish_row(island->rows[i]);
}

void solver_solve_island(struct solver *solver, struct solver_island *island)
{
    lay_out_island(solver, island, 0);
    if (island->size >= FEWEST_DOFS_TO_SPLIT && island_work(island) > WORK_OF_A_SOLVE) {
        if (solve_in_parts(solver, island))
            return;
        lay_out_island(solver, island, 0); /* the parts have numbered its dofs their own way */
    }
    solve_whole_island(solver, island);
}

/* Whether any row would have an impulse at the free velocities. Friction needs a normal that
 * has. */
static bool is_needed(const struct solver_island *island)
{
    for (size_t i = 0; i < island->row_count; i++) {
        const struct solver_row *row = island->rows[i];
        bool pushes_only = row->lower == 0 && row->top_speed == 0;
        if (row->friction == 0 && !(pushes_only && row->target <= row->free_speed))
            return true;
    }
    return false;
}

static void skip_island(struct solver *solver, const struct solver_island *island)
{
    for (size_t i = 0; i < island->row_count; i++) {
        struct solver_row *row = island->rows[i];
        row->residual = row->target - row->free_speed;
        row->impulse = row->stiffness = 0;
    }
    for (size_t i = 0; i < island->size; i++)
        solver->change[island->dofs[i]] = 0;
}

void solver_solve(struct solver *solver, const struct world *world)
{
    solver_find_islands(solver);
    FOR_EACH (island, solver->set.islands, solver->set.count) {
        if (world)
            resolve_bounces(solver, island, world);
        if (is_needed(island))
            solver_solve_island(solver, island);
        else
            skip_island(solver, island);
    }
    for (size_t i = 0; i < solver->tree_count; i++)
        if (!solver_has_rows(solver, i))
            memset(solver->change + solver->trees[i].first, 0,
                   solver->trees[i].count * sizeof *solver->change);
}

void solver_factor_joints(struct solver *solver)
{
    FOR_EACH (row, solver->rows, solver->row_count)
        row->disabled = row->count == 0 || !row->is_joint || row->stiffness == 0;
    solver_find_islands(solver);
    for (size_t i = 0, at = 0; i < solver->set.count; i++) {
        at = lay_out_island(solver, &solver->set.islands[i], at);
        factor_hessian(solver, &solver->set.islands[i]);
    }
    for (size_t i = 0; i < solver->set.count; i++) /* the pool may have moved */
        solver->set.islands[i].factor = solver->factor_pool.items;
    FOR_EACH (row, solver->rows, solver->row_count)
        row->disabled = row->count == 0;
}

void solver_apply_inverse(const struct solver *solver, const double *vector, double *answer)
{
    FOR_EACH (island, solver->set.islands, solver->set.count) {
        for (size_t k = 0; k < island->size; k++)
            solver->vectors[k] = vector[island->dofs[k]];
        solve_hessian(island, solver->vectors);
        for (size_t k = 0; k < island->size; k++)
            answer[island->dofs[k]] = solver->vectors[k];
    }
}
