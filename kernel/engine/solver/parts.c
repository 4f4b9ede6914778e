/* Solves a large island in parts. Most contacts of a tidy pile carry nothing, as between stacks
 * that stand side by side, and without them it falls apart into small islands. So a contact is left
 * out unless it pushed in the last step, and is taken in only once a solution violates it
 * (constraint generation). A solution that violates none of those left out is one of the whole
 * island. */
#include "kernel/engine/solver/newton.h"

/* In m/s: a contact that is left out may close this fast. */
#define HARMLESS_SPEED 1e-6

enum { MOST_ROUNDS = 64 };

/* In the multiplications of island_work: checking one row that is left out. */
#define WORK_OF_A_CHECK 10.0

/* The rows of one pair of trees that follow each other: the normals and friction of some points. */
struct group {
    size_t first, end; /* among the whole island's rows */
    size_t trees[2];
    double violation; /* the sum of its normals' */
    bool taken;
};

struct splitting {
    struct solver *solver;
    struct solver_island whole;
    size_t group_count, taken_count;
    struct group *groups;      /* of the contacts that pushed nothing in the last step */
    struct solver_row **taken; /* the rows that are solved */
};

static void swap_sets(struct solver *solver)
{
    struct island_set held = solver->set;
    solver->set = solver->spare_set;
    solver->spare_set = held;
}

static size_t tree_at(const struct solver *solver, size_t entry)
{
    return solver->tree_of[solver->entries[entry].dof];
}

static void take(struct splitting *splitting, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        splitting->whole.rows[i]->is_new = true;
        splitting->taken[splitting->taken_count++] = splitting->whole.rows[i];
    }
}

static void find_groups(struct splitting *splitting)
{
    struct solver *solver = splitting->solver;
    struct solver_row **rows = splitting->whole.rows;
    size_t count = splitting->whole.row_count;
    for (size_t first = 0, end; first < count; first = end) {
        const struct solver_row *row = rows[first];
        bool is_idle = row->point && row->multiplier == 0;
        for (end = first + 1; end < count; end++) {
            if (rows[end]->friction == 0 &&
                !(row->point && rows[end]->point && rows[end]->same_dofs))
                break;
            is_idle &= rows[end]->multiplier == 0;
        }
        if (!is_idle) {
            take(splitting, first, end);
            continue;
        }
        splitting->groups = pool_reserve(&solver->group_pool, solver->arena,
                                         splitting->group_count + 1, sizeof(struct group));
        splitting->groups[splitting->group_count++] = (struct group){
            first, end,
            .trees = {tree_at(solver, row->start), tree_at(solver, row->start + row->count - 1)}};
    }
}

static double residual_of(const struct solver *solver, const struct solver_row *row)
{
    double residual = row->target - row->free_speed;
    FOR_EACH (entry, solver->entries + row->start, row->count)
        residual -= entry->value * solver->change[entry->dof];
    return residual;
}

/* Takes in only each tree's most violated group, since that may well relieve the others: a box
 * rests on the one below it, and needs none of those whose edges it also touches. Returns whether
 * any was violated. */
static bool take_violated(struct splitting *splitting)
{
    const struct solver *solver = splitting->solver;
    double *worst = solver->worst_violations;
    size_t before = splitting->taken_count;
    memset(worst, 0, solver->tree_count * sizeof *worst);
    FOR_EACH (group, splitting->groups, splitting->group_count) {
        group->violation = 0;
        for (size_t i = group->first; i < group->end && !group->taken; i++) {
            struct solver_row *row = splitting->whole.rows[i];
            if (row->point && (row->residual = residual_of(solver, row)) > HARMLESS_SPEED)
                group->violation += row->residual;
        }
        for (size_t side = 0; side < 2; side++)
            worst[group->trees[side]] = fmax(worst[group->trees[side]], group->violation);
    }
    FOR_EACH (group, splitting->groups, splitting->group_count) {
        if (group->violation > 0 && (group->violation == worst[group->trees[0]] ||
                                     group->violation == worst[group->trees[1]])) {
            group->taken = true;
            take(splitting, group->first, group->end);
        }
    }
    return splitting->taken_count > before;
}

static bool has_new_rows(const struct solver_island *part)
{
    for (size_t i = 0; i < part->row_count; i++)
        if (part->rows[i]->is_new)
            return true;
    return false;
}

/* Solves the parts that have changed. False, at the first that would overdraw the budget. */
static bool solve_parts(struct splitting *splitting, double *budget)
{
    struct solver *solver = splitting->solver;
    solver_find_islands_of(solver, splitting->taken, splitting->taken_count);
    FOR_EACH (part, solver->set.islands, solver->set.count) {
        if (!has_new_rows(part))
            continue;
        lay_out_island(solver, part, 0);
        if ((*budget -= island_work(part)) < 0)
            return false;
        for (size_t i = 0; i < part->row_count; i++) {
            part->rows[i]->guessed |= !part->rows[i]->is_new;
            part->rows[i]->is_new = false;
        }
        solve_whole_island(solver, part);
    }
    FOR_EACH (dof, splitting->whole.dofs, splitting->whole.size)
        if (!solver_has_rows(solver, solver->tree_of[*dof]))
            solver->change[*dof] = 0;
    *budget -= WORK_OF_A_CHECK * (double)splitting->whole.row_count;
    return *budget >= 0;
}

static void clear_left_out(const struct splitting *splitting)
{
    FOR_EACH (group, splitting->groups, splitting->group_count) {
        for (size_t i = group->first; i < group->end && !group->taken; i++) {
            struct solver_row *row = splitting->whole.rows[i];
            row->impulse = row->stiffness = row->guess = 0;
            row->unclamped = row->guessed = false;
        }
    }
}

/* It gives up before it has cost half a step of Newton's method on the whole, which takes several.
 */
bool solve_in_parts(struct solver *solver, const struct solver_island *island)
{
    struct splitting splitting = {solver, *island,
                                  .taken =
                                      pool_reserve(&solver->taken_pool, solver->arena,
                                                   island->row_count, sizeof(struct solver_row *))};
    double budget = island_work(island) / 2;
    bool solved = false;
    find_groups(&splitting);
    swap_sets(solver);
    for (int round = 0; round < MOST_ROUNDS && !solved && solve_parts(&splitting, &budget); round++)
        solved = !take_violated(&splitting);
    swap_sets(solver);
    if (solved)
        clear_left_out(&splitting);
    return solved;
}
