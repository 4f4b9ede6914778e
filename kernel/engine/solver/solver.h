/* Solves a step's constraints: contacts, friction, limits, servos and welds. It serves the MuJoCo
 * engine, and the ODE engine's largest islands. It may use the collider's header, and no engine.
 *
 * MuJoCo's own solver would not do. Its contacts are springs as soft as the lighter body, its
 * friction creeps and lifts what slides, and its options hold for a whole world. This one is rigid,
 * keeps to Coulomb's law, and takes each island of connected trees by itself.
 *
 * With no constraints, a step would end at the velocities v*. The solver finds the change y with
 *
 *     M y = sum of J' impulse(J (v* + y))
 *
 * where J is a row's Jacobian and impulse() its law, which falls as its speed rises. */
#ifndef YOKE_ENGINE_SOLVER_H
#define YOKE_ENGINE_SOLVER_H

#include "kernel/model/model.h"

/* A rigid row's weight, in masses of what it acts on. Stops, which are contacts and limits, are the
 * harder: where either could carry a load, as under a crate that is pushed along, friction does
 * not.
 */
#define HARDNESS 1e6
#define STOP_HARDNESS 1e9

/* See hessian.c and sliding.c. */
enum { BLOCK = 6, BATCH_ROWS = 16, MOST_SLIDERS = 16 };

static inline size_t in_whole_blocks(size_t count)
{
    return (count + BLOCK - 1) / BLOCK * BLOCK;
}

/* Degrees of freedom that inertia couples, each after its parent. They are numbered through the
 * whole world. The lower triangle of their mass matrix is in MuJoCo's sparse form, whose numbers
 * are less by `offset`. */
struct tree {
    size_t first, count, offset;
    const int *row_sizes, *row_starts, *columns;
    const double *mass;
};

/* impulse = weight * (target - speed), cut to its bounds. */
struct solver_row {
    size_t start, count; /* of its Jacobian among the solver's entries */
    double target, weight, lower, upper;
    double free_speed; /* J v*, plus any that it is given with */
    bool rigid;        /* the weight only stands for an infinite one */
    bool off;          /* left out */
    bool of_joints;    /* it is part of a mechanism, and no contact */

    /* Not 0: beyond this speed, either way, it also brakes with this weight. */
    double top_speed, top_weight;

    /* Friction, if `friction` is above 0: its bounds follow the impulse of the row `normal`, and
     * those given are a first guess. A round one has one bound together with the next row. */
    double friction;
    size_t normal;
    bool round;
    bool sticks; /* as a guess, if it comes to touch */

    /* If it `recovers`, it takes part in the second solve of contact_law.h, with this gap. */
    bool recovers;
    double gap;
    const struct contact_point *point; /* if it is that one's normal */

    double mass; /* that a contact's row acts on, roughly; else 0 */

    /* If it is `guessed`, its target less its speed is first taken to be `guess`. */
    bool guessed;
    double guess, multiplier; /* a guess of its impulse */

    /* The answer. */
    bool holding; /* within its bounds */
    double impulse;

    /* The solver's own. */
    double lack, slope, stiffness, coupling; /* target - speed; see newton.c for the rest */
    double given_weight, shift, miss, relaxation;
    bool fresh;          /* it holds, and did not in the last step of Newton's method */
    bool repeats_places; /* of the island's row before it */
};

struct entry {
    uint32_t freedom, place; /* in the world, and in the island */
    double value;
};

/* One of the lower triangle of an island's mass matrix. */
struct mass_entry {
    uint32_t row, column;
    double value;
};

/* Trees that rows connect. Its Hessian is filled up to whole blocks, and kept from each row's first
 * block that is not all 0 to the diagonal. */
struct island {
    size_t size, row_count, mass_count;
    const size_t *freedoms; /* at each place */
    struct solver_row **rows;
    const struct mass_entry *masses;
    size_t *firsts, *origins; /* of each row: its first column, and where column 0 would be */
    double *factor;
};

/* An array that grows to the most that a step has needed. */
struct pool {
    void *items;
    size_t room;
};

struct solver {
    struct arena *arena;
    size_t freedom_count, tree_count;
    struct tree *trees;
    size_t *tree_of;       /* each degree of freedom, or NONE if nothing may change its speed */
    double *free_velocity; /* v* */
    double *change;        /* y: a guess, and then the answer */

    size_t row_count, entry_count;
    struct solver_row *rows;
    struct entry *entries;

    /* The solver's own. */
    size_t island_count;
    struct island *islands;
    struct tree_node *nodes;
    size_t *tree_order, *freedoms, *places, *firsts, *origins;
    double *vectors, *batch_table, *effects;
    struct mass_entry *masses;
    struct pool row_pool, entry_pool, member_pool, edge_pool, factor_pool;
};

void pool_grow(struct pool *pool, struct arena *arena, size_t count, size_t size);

/* Keeps what is there. */
static inline void *pool_reserve(struct pool *pool, struct arena *arena, size_t count, size_t size)
{
    if (count > pool->room)
        pool_grow(pool, arena, count, size);
    return pool->items;
}

/* islands.c. Set `arena`, `freedom_count` and the trees first. */
void solver_open(struct solver *solver);

/* A row begins with its entries. These leave out what nothing may change. The result is valid until
 * the next row is added. */
struct solver_row *solver_add_row(struct solver *solver, size_t first_entry,
                                  const struct solver_row *given);

static inline void solver_add_entry(struct solver *solver, size_t freedom, double value)
{
    solver->entries = pool_reserve(&solver->entry_pool, solver->arena, solver->entry_count + 1,
                                   sizeof *solver->entries);
    struct entry *entry = &solver->entries[solver->entry_count++];
    entry->freedom = (uint32_t)freedom;
    entry->value = value;
}

/* Fills `islands` with the trees and rows that belong together. */
void solver_find_islands(struct solver *solver);
bool solver_has_rows(const struct solver *solver, size_t tree);

/* Completes an island, whose factor then lies at `at` in the pool. Returns the factor's end. */
size_t lay_out_island(struct solver *solver, struct island *island, size_t at);

/* solver.c. Finds `change` and every row's impulse. With no world, nothing bounces. */
void solver_solve(struct solver *solver, const struct world *world);

/* After that, factors H = M + J' W J with the weights W of the rows `of_joints` that were not at a
 * bound. Then solver_divide sets `answer` to H^-1 `vector` in the trees that have such rows. */
void solver_hold_joints(struct solver *solver);
void solver_divide(const struct solver *solver, const double *vector, double *answer);

#endif
