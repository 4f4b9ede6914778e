/* Solves a step's constraints: contacts, friction, limits, servos and welds. It serves the MuJoCo
 * engine, and the ODE engine's largest islands. It may use the collider's headers, and no engine.
 *
 * MuJoCo's own solver would not do. Its contacts are springs as soft as the lighter body, its
 * friction creeps and lifts what slides, and its options hold for a whole world. This one is rigid,
 * keeps to Coulomb's law, and takes each island of connected trees by itself.
 *
 * With no constraints, a step would end at the velocities v*, one for each degree of freedom (dof).
 * A constraint is a row with the Jacobian J, whose speed is J v. Its impulse is
 *     p = clamp(weight * residual, lower, upper),   residual = target - J (v* + y)
 * and the solver finds the change of velocity y for which, with the mass matrix M,
 *     M y = sum of J' p.
 * A rigid row has so great a weight that its residual is nearly 0 unless it is clamped. Friction is
 * a row with a target of 0, whose bounds are its coefficient times the impulse of its normal.
 *
 * active_set.c tries a quick method first, and lagrangian.c has a sure one. parts.c breaks a large
 * island up. */
#ifndef YOKE_ENGINE_SOLVER_H
#define YOKE_ENGINE_SOLVER_H

#include "kernel/engine/arrays.h"
#include "kernel/model/model.h"

/* A rigid row's weight, as a multiple of the mass that it acts on. Stops, which are contacts and
 * limits, are harder than the rest. So where either a normal or friction could carry a load, as
 * under a crate that is pushed along, the normal does. */
#define HARDNESS 1e6
#define STOP_HARDNESS 1e9

/* See hessian.c and sliding.c. */
enum { BLOCK = 6, BATCH_ROWS = 16, MOST_SLIDERS = 16 };

static inline size_t in_whole_blocks(size_t count)
{
    return (count + BLOCK - 1) / BLOCK * BLOCK;
}

/* The dofs of one kinematic tree, each after its parent. They are numbered through the whole world.
 * The lower triangle of their mass matrix is in MuJoCo's sparse form, where a dof's number is less
 * by `offset`. */
struct tree {
    size_t first, count, offset;
    const int *row_sizes, *row_starts, *columns;
    const double *mass;
};

struct solver_row {
    size_t start, count; /* of its Jacobian among the solver's entries */
    double target, weight, lower, upper;
    double free_speed; /* J v*, added to any offset that it is given with */
    bool rigid;        /* the weight only stands for an infinite one */
    bool disabled;     /* left out */
    bool is_joint;     /* it belongs to a joint or a weld, not to a contact */

    /* Not 0: beyond this speed, either way, it also brakes with this weight. */
    double top_speed, top_weight;

    /* Friction, if `friction` is above 0: its bounds follow the impulse of the row `normal`, and
     * those given are a first guess. If it is `isotropic`, it and the next row share one bound on
     * the length of their two impulses: the friction cone. */
    double friction;
    size_t normal;
    bool isotropic;
    bool sticks; /* as a guess, if it comes to touch */

    /* If it `recovers`, it takes part in the second solve of contact_law.h, with this gap. */
    bool recovers;
    double gap;
    const struct contact_point *point; /* if it is that one's normal */

    double mass; /* that a contact's row acts on, roughly; else 0 */

    /* The warm start. If it is `guessed`, its residual is first taken to be `guess`. */
    bool guessed;
    double guess;
    double multiplier; /* the impulse that it is expected to have */

    /* The answer. */
    bool unclamped; /* within its bounds */
    double impulse;

    /* The solver's own. */
    double residual, slope;            /* the second is J s, for the step s of Newton's method */
    double stiffness, cross_stiffness; /* see struct response */
    double given_weight, shift, bound_error, relaxation;
    bool newly_unclamped; /* it was clamped in the last step of Newton's method */
    bool same_dofs;       /* as the island's row before it */
    bool is_new;          /* it has been taken into a part that was not solved since: see parts.c */
};

struct jacobian_entry {
    uint32_t dof, local; /* numbered in the world, and in the island */
    double value;
};

/* One of the lower triangle of an island's mass matrix. */
struct mass_entry {
    uint32_t row, column;
    double value;
};

/* Trees that rows connect. Its Hessian is padded to whole blocks and stored as a skyline: each row
 * from its first block that is not all 0 to the diagonal. */
struct solver_island {
    size_t size, row_count, mass_count;
    const size_t *dofs; /* the world's number for each local one */
    struct solver_row **rows;
    const struct mass_entry *masses;
    size_t *first_columns, *row_offsets; /* the second is where column 0 of a row would be */
    double *factor;
};

/* An array that grows to the most that a step has needed. */
struct pool {
    void *items;
    size_t room;
};

/* A division of the trees into islands, with the memory that those point into. */
struct island_set {
    size_t count;
    struct solver_island *islands;
    struct tree_node *nodes;
    size_t *dofs, *first_columns, *row_offsets;
    struct pool member_pool;
};

struct solver {
    struct arena *arena;
    size_t dof_count, tree_count;
    struct tree *trees;
    size_t *tree_of;       /* each degree of freedom, or NONE if nothing may change its speed */
    double *free_velocity; /* v* */
    double *change;        /* y: a guess, and then the answer */

    size_t row_count, entry_count;
    struct solver_row *rows;
    struct jacobian_entry *entries;

    /* The solver's own. */
    struct island_set set, spare_set; /* the second for parts.c */
    size_t *tree_order, *local_dofs;
    double *vectors, *batch_table, *sensitivities, *worst_violations;
    struct mass_entry *masses;
    struct pool row_pool, entry_pool, edge_pool, factor_pool, group_pool, taken_pool;
};

void pool_grow(struct pool *pool, struct arena *arena, size_t count, size_t size);

/* Keeps what is there. */
static inline void *pool_reserve(struct pool *pool, struct arena *arena, size_t count, size_t size)
{
    if (count > pool->room)
        pool_grow(pool, arena, count, size);
    return pool->items;
}

/* islands.c. Set `arena`, `dof_count` and the trees first. */
void solver_open(struct solver *solver);

/* Takes the memory that most worlds need now, rather than in the steps that first need it. */
void solver_reserve(struct solver *solver);

/* Add a row's entries first, and then the row. Entries for prescribed dofs go into its free speed
 * and are dropped. The result is valid until the next row is added. */
struct solver_row *solver_add_row(struct solver *solver, size_t first_entry,
                                  const struct solver_row *given);

static inline void solver_add_entry(struct solver *solver, size_t dof, double value)
{
    solver->entries = pool_reserve(&solver->entry_pool, solver->arena, solver->entry_count + 1,
                                   sizeof *solver->entries);
    struct jacobian_entry *entry = &solver->entries[solver->entry_count++];
    entry->dof = (uint32_t)dof;
    entry->value = value;
}

/* Fills `set` with the trees and rows that belong together; the second, from these rows alone. */
void solver_find_islands(struct solver *solver);
void solver_find_islands_of(struct solver *solver, struct solver_row *const *rows, size_t count);
bool solver_has_rows(const struct solver *solver, size_t tree);

/* Completes an island, whose factor then lies at `at` in the pool. Returns the factor's end. */
size_t lay_out_island(struct solver *solver, struct solver_island *island, size_t at);

/* solver.c. Finds `change` and every row's impulse. With no world, nothing bounces. */
void solver_solve(struct solver *solver, const struct world *world);

/* After that, factors H = M + J' W J, with the weights W of the unclamped rows of joints. Then
 * solver_apply_inverse sets `answer` to H^-1 `vector` in the trees that have such rows: it is the
 * acceleration that a force gives while those joints hold. */
void solver_factor_joints(struct solver *solver);
void solver_apply_inverse(const struct solver *solver, const double *vector, double *answer);

#endif
