/* Keeps the solver's rows, and sorts them and the trees into islands. */
#include "kernel/engine/solver/solver.h"

/* A tree in the graph whose edges are rows. */
struct tree_node {
    size_t island, first_edge;
};

struct edge {
    size_t tree, next;
};

enum { ISLAND_VECTORS = 6 };

/* The pools start with room for these, so that a step seldom has to allocate. */
enum { USUAL_ROWS = 256, USUAL_NUMBERS = 4096 };

void pool_grow(struct pool *pool, struct arena *arena, size_t count, size_t size)
{
    size_t room = 2 * count + 8;
    pool->items = pool->room ? arena_widen(arena, pool->items, pool->room, size, pool->room,
                                           room - pool->room)
                             : arena_alloc(arena, room, size);
    pool->room = room;
}

static struct island_set new_set(const struct solver *solver, size_t dofs)
{
    struct arena *arena = solver->arena;
    return (struct island_set){.islands =
                                   ARENA_NEW(arena, struct solver_island, solver->tree_count),
                               .nodes = ARENA_NEW(arena, struct tree_node, solver->tree_count),
                               .dofs = ARENA_NEW(arena, size_t, dofs),
                               .first_columns = ARENA_NEW(arena, size_t, dofs),
                               .row_offsets = ARENA_NEW(arena, size_t, dofs)};
}

void solver_open(struct solver *solver)
{
    struct arena *arena = solver->arena;
    size_t dofs = solver->dof_count, masses = 0;
    solver->tree_of = ARENA_NEW(arena, size_t, dofs);
    for (size_t i = 0; i < dofs; i++)
        solver->tree_of[i] = NONE;
    for (size_t index = 0; index < solver->tree_count; index++) {
        const struct tree *tree = &solver->trees[index];
        for (size_t i = tree->first; i < tree->first + tree->count; i++) {
            solver->tree_of[i] = index;
            masses += (size_t)tree->row_sizes[i - tree->offset];
        }
    }
    solver->free_velocity = ARENA_NEW(arena, double, dofs);
    solver->change = ARENA_NEW(arena, double, dofs);
    dofs += BLOCK * solver->tree_count; /* with what fills each island's last block */
    solver->set = new_set(solver, dofs);
    solver->spare_set = new_set(solver, dofs);
    solver->tree_order = ARENA_NEW(arena, size_t, solver->tree_count);
    solver->worst_violations = ARENA_NEW(arena, double, solver->tree_count);
    solver->local_dofs = ARENA_NEW(arena, size_t, dofs);
    solver->vectors = ARENA_NEW(arena, double, dofs *ISLAND_VECTORS);
    solver->batch_table = ARENA_NEW(arena, double, dofs * 2 * BATCH_ROWS);
    solver->sensitivities = ARENA_NEW(arena, double, dofs *MOST_SLIDERS);
    solver->masses = ARENA_NEW(arena, struct mass_entry, masses);
}

void solver_reserve(struct solver *solver)
{
    struct arena *arena = solver->arena;
    pool_grow(&solver->row_pool, arena, USUAL_ROWS, sizeof(struct solver_row));
    pool_grow(&solver->set.member_pool, arena, USUAL_ROWS, sizeof(struct solver_row *));
    pool_grow(&solver->edge_pool, arena, USUAL_ROWS, sizeof(struct edge));
    pool_grow(&solver->entry_pool, arena, USUAL_NUMBERS, sizeof(struct jacobian_entry));
    pool_grow(&solver->factor_pool, arena, USUAL_NUMBERS, sizeof(double));
}

struct solver_row *solver_add_row(struct solver *solver, size_t first_entry,
                                  const struct solver_row *given)
{
    solver->rows =
        pool_reserve(&solver->row_pool, solver->arena, solver->row_count + 1, sizeof *given);
    struct solver_row *row = &solver->rows[solver->row_count++];
    *row = *given;
    struct jacobian_entry *entries = solver->entries;
    size_t end = first_entry;
    double speed = row->free_speed;
    for (size_t i = first_entry; i < solver->entry_count; i++) {
        speed += entries[i].value * solver->free_velocity[entries[i].dof];
        if (end != i)
            entries[end] = entries[i];
        end += solver->tree_of[entries[i].dof] != NONE;
    }
    solver->entry_count = end;
    row->free_speed = speed;
    row->start = first_entry;
    row->count = end - first_entry;
    row->disabled = row->count == 0;
    return row;
}

static size_t tree_of_entry(const struct solver *solver, size_t entry)
{
    return solver->tree_of[solver->entries[entry].dof];
}

static void add_edge(struct solver *solver, size_t *count, size_t from, size_t to)
{
    struct edge *edges = pool_reserve(&solver->edge_pool, solver->arena, *count + 1, sizeof *edges);
    size_t *first = &solver->set.nodes[from].first_edge;
    if (*first != NONE && edges[*first].tree == to)
        return;
    edges[*count] = (struct edge){to, *first};
    *first = (*count)++;
}

/* One of a list of rows, or without a list one of all the solver's. */
static struct solver_row *row_at(const struct solver *solver, struct solver_row *const *rows,
                                 size_t index)
{
    return rows ? rows[index] : &solver->rows[index];
}

/* A tree with any row has an edge, if only to itself. Friction adds nothing to its normal. */
static void find_edges(struct solver *solver, struct solver_row *const *rows, size_t row_count)
{
    for (size_t i = 0; i < solver->tree_count; i++)
        solver->set.nodes[i] = (struct tree_node){NONE, NONE};
    size_t count = 0;
    for (size_t k = 0; k < row_count; k++) {
        const struct solver_row *row = row_at(solver, rows, k);
        if (row->disabled || row->friction > 0)
            continue;
        size_t first = tree_of_entry(solver, row->start), last = first;
        if (solver->set.nodes[first].first_edge == NONE)
            add_edge(solver, &count, first, first);
        for (size_t i = row->start + 1; i < row->start + row->count; i++) {
            size_t tree = tree_of_entry(solver, i);
            if (tree != last) {
                add_edge(solver, &count, last, tree);
                add_edge(solver, &count, tree, last);
            }
            last = tree;
        }
    }
}

/* Breadth first and then backwards (reverse Cuthill-McKee), with each tree's leaves first: that
 * keeps the entries of the island's matrix near its diagonal, and its factor small. */
static void grow_island(struct solver *solver, size_t seed, size_t *dofs)
{
    const struct edge *edges = solver->edge_pool.items;
    size_t *order = solver->tree_order, count = 1, size = 0;
    order[0] = seed;
    solver->set.nodes[seed].island = solver->set.count;
    for (size_t i = 0; i < count; i++) {
        for (size_t edge = solver->set.nodes[order[i]].first_edge; edge != NONE;
             edge = edges[edge].next) {
            struct tree_node *node = &solver->set.nodes[edges[edge].tree];
            if (node->island == NONE) {
                node->island = solver->set.count;
                order[count++] = edges[edge].tree;
            }
        }
    }
    while (count-- > 0)
        for (size_t i = solver->trees[order[count]].count; i-- > 0;)
            dofs[size++] = solver->trees[order[count]].first + i;
    solver->set.islands[solver->set.count++] = (struct solver_island){size, .dofs = dofs};
}

static struct solver_island *island_of(const struct solver *solver, const struct solver_row *row)
{
    return &solver->set.islands[solver->set.nodes[tree_of_entry(solver, row->start)].island];
}

void solver_find_islands_of(struct solver *solver, struct solver_row *const *rows, size_t count)
{
    find_edges(solver, rows, count);
    solver->set.count = 0;
    size_t *dofs = solver->set.dofs;
    for (size_t i = 0; i < solver->tree_count; i++) {
        if (solver->set.nodes[i].island == NONE && solver->set.nodes[i].first_edge != NONE) {
            grow_island(solver, i, dofs);
            struct solver_island *island = &solver->set.islands[solver->set.count - 1];
            island->first_columns = solver->set.first_columns + (dofs - solver->set.dofs);
            island->row_offsets = solver->set.row_offsets + (dofs - solver->set.dofs);
            dofs += in_whole_blocks(island->size);
        }
    }
    for (size_t i = 0; i < count; i++)
        if (!row_at(solver, rows, i)->disabled)
            island_of(solver, row_at(solver, rows, i))->row_count++;
    struct solver_row **members =
        pool_reserve(&solver->set.member_pool, solver->arena, count, sizeof(struct solver_row *));
    FOR_EACH (island, solver->set.islands, solver->set.count) {
        island->rows = members;
        members += island->row_count;
        island->row_count = 0;
    }
    for (size_t i = 0; i < count; i++) {
        struct solver_row *row = row_at(solver, rows, i);
        if (!row->disabled) {
            struct solver_island *island = island_of(solver, row);
            island->rows[island->row_count++] = row;
        }
    }
}

void solver_find_islands(struct solver *solver)
{
    solver_find_islands_of(solver, NULL, solver->row_count);
}

bool solver_has_rows(const struct solver *solver, size_t tree)
{
    return solver->set.nodes[tree].island != NONE;
}

static void gather_masses(struct solver *solver, struct solver_island *island,
                          size_t *first_columns)
{
    island->masses = solver->masses;
    island->mass_count = 0;
    for (size_t local = 0; local < island->size; local++) {
        size_t dof = island->dofs[local];
        const struct tree *tree = &solver->trees[solver->tree_of[dof]];
        int start = tree->row_starts[dof - tree->offset];
        for (int i = start; i < start + tree->row_sizes[dof - tree->offset]; i++) {
            size_t parent = (size_t)tree->columns[i] + tree->offset;
            if (parent < tree->first)
                continue;
            size_t row = solver->local_dofs[parent];
            solver->masses[island->mass_count++] =
                (struct mass_entry){(uint32_t)row, (uint32_t)local, tree->mass[i]};
            if (local < first_columns[row])
                first_columns[row] = local;
        }
    }
}

static void localize_row(struct solver *solver, struct solver_row *row,
                         const struct solver_row *before, size_t *first_columns)
{
    struct jacobian_entry *entries = solver->entries + row->start;
    const struct jacobian_entry *others = before ? solver->entries + before->start : NULL;
    bool same = before && before->count == row->count;
    size_t least = NONE;
    for (size_t k = 0; k < row->count; k++) {
        entries[k].local = (uint32_t)solver->local_dofs[entries[k].dof];
        least = entries[k].local < least ? entries[k].local : least;
        same = same && others[k].local == entries[k].local;
    }
    row->same_dofs = same;
    for (size_t k = 0; k < row->count && !same; k++)
        if (least < first_columns[entries[k].local])
            first_columns[entries[k].local] = least;
}

size_t lay_out_island(struct solver *solver, struct solver_island *island, size_t at)
{
    size_t *first_columns = island->first_columns;
    for (size_t local = 0; local < island->size; local++)
        first_columns[local] = solver->local_dofs[island->dofs[local]] = local;
    gather_masses(solver, island, first_columns);
    for (size_t i = 0; i < island->row_count; i++)
        localize_row(solver, island->rows[i], i ? island->rows[i - 1] : NULL, first_columns);
    for (size_t block = 0; block < island->size; block += BLOCK) {
        size_t first = block;
        for (size_t local = block; local < block + BLOCK && local < island->size; local++)
            first = first_columns[local] < first ? first_columns[local] / BLOCK * BLOCK : first;
        for (size_t local = block; local < block + BLOCK; local++) {
            first_columns[local] = first;
            island->row_offsets[local] = at - first;
            at += block + BLOCK - first;
        }
    }
    island->factor = pool_reserve(&solver->factor_pool, solver->arena, at, sizeof(double));
    return at;
}
