/* What the files that solve one island share. */
#ifndef YOKE_ENGINE_NEWTON_H
#define YOKE_ENGINE_NEWTON_H

#include <string.h>

#include "kernel/engine/solver/solver.h"

/* In m/s or rad/s: the residual that a rigid row may keep. */
#define FASTEST_CREEP 3e-7

/* Friction may be off by this share, and by what changes a speed this much in m/s. */
#define FRICTION_TOLERANCE 2e-3
#define NEGLIGIBLE_SPEED 1e-5

struct newton {
    struct solver *solver;
    const struct solver_island *island;
    /* For each local dof: y, M y, the cost's gradient, the step s, M s, and 1 / diagonal of M. */
    double *change, *momentum, *gradient, *step, *step_momentum, *inverse_mass;
};

static inline double dot(const double *a, const double *b, size_t count)
{
    double even = 0, odd = 0;
    size_t i = 0;
    for (; i + 1 < count; i += 2) {
        even += a[i] * b[i];
        odd += a[i + 1] * b[i + 1];
    }
    return even + odd + (i < count ? a[i] * b[i] : 0);
}

static inline double row_times(const struct jacobian_entry *entries, const struct solver_row *row,
                               const double *vector)
{
    double sum = 0;
    for (const struct jacobian_entry *e = entries + row->start;
         e < entries + row->start + row->count; e++)
        sum += e->value * vector[e->local];
    return sum;
}

/* The length of a vector that is one number, or two for isotropic friction. */
static inline double size_of(const struct solver_row *row, double one, double two)
{
    return row->isotropic ? sqrt(one * one + two * two) : fabs(one);
}

static inline void set_bound(struct solver_row *row, double bound)
{
    row->upper = bound;
    row->lower = -bound;
}

/* A row's impulse p, and its stiffness dp/dr for the residual r. Isotropic friction has two of
 * each, and the mixed derivative. */
struct response {
    double impulse[2], stiffness[2], cross_stiffness;
    bool unclamped;
};

/* `across` is the residual of the second row of isotropic friction. */
static inline struct response respond_to(const struct solver_row *row, double residual,
                                         double across)
{
    double weight = row->weight;
    if (row->isotropic) {
        double square = residual * residual + across * across;
        if (weight * weight * square < row->upper * row->upper)
            return (struct response){
                {weight * residual, weight * across}, {weight, weight}, 0, true};
        if (row->upper == 0)
            return (struct response){0};
        /* Sliding, with the bound b: p = b r / |r|, and so dp/dr = b (1 - r r' / |r|^2) / |r|. */
        double gain = row->upper / sqrt(square), turn = gain / square;
        return (struct response){{gain * residual, gain * across},
                                 {turn * across * across, turn * residual * residual},
                                 -turn * residual * across,
                                 false};
    }
    double impulse = weight * residual, speed = row->target - residual;
    if (row->top_speed > 0 && fabs(speed) > row->top_speed) {
        impulse -= row->top_weight * (speed - copysign(row->top_speed, speed));
        weight += row->top_weight;
    }
    bool bounded = impulse <= row->lower || impulse >= row->upper;
    return (struct response){
        {clamp(impulse, row->lower, row->upper)}, {bounded ? 0 : weight}, 0, !bounded};
}

/* At `length` times the step, in which a row's speed rises by its `slope`. */
static inline struct response respond(const struct solver_row *row, double length)
{
    const struct solver_row *last = row + row->isotropic;
    return respond_to(row, row->residual - length * row->slope,
                      last->residual - length * last->slope);
}

/* By how much friction may differ from what Coulomb's law allows. */
static inline double friction_tolerance(const struct solver_row *row, double wanted)
{
    return wanted > 0 ? FRICTION_TOLERANCE * wanted + NEGLIGIBLE_SPEED * row->mass : 0;
}

/* From now on the row's impulse is multiplier + weight * residual. The multiplier is kept as a
 * shift of the residual. A rigid row whose multiplier is the impulse that it needs has no residual
 * at all (the augmented Lagrangian method). */
static inline void set_multiplier(struct solver_row *row, double multiplier, double weight)
{
    row->residual += multiplier / weight - row->shift;
    row->shift = multiplier / weight;
    row->weight = weight;
}

/* How fast a rigid row gives way, or stays away while it pushes. */
static inline double violation_of(const struct solver_row *row)
{
    return row->rigid && row->weight > 0 ? fabs(row->impulse / row->weight - row->shift) : 0;
}

/* hessian.c. The Hessian is M + J' stiffness J. */
void mass_times(const struct solver_island *island, const double *vector, double *product);
void factor_hessian(const struct solver *solver, const struct solver_island *island);
void solve_hessian(const struct solver_island *island, double *vector);

/* sliding.c. Changes the step, and the bounds of friction that slides, so that those will agree
 * with their normals after it. */
void follow_normals(const struct newton *newton);

/* newton.c. Start the gradient from the momentum, and add each row's response to it. */
void take_response(const struct newton *newton, struct solver_row *row, struct response response);
bool is_balanced(const struct newton *newton);
void find_step(const struct newton *newton);
void find_slopes(const struct newton *newton);
void go_along_step(const struct newton *newton, double length);

/* solver.c. From the solver's `change`, and into it. */
void solver_solve_island(struct solver *solver, struct solver_island *island);

/* The same for one that is laid out, and never in parts. */
void solve_whole_island(struct solver *solver, const struct solver_island *island);

/* Roughly the multiplications of one step of Newton's method, for an island that is laid out. */
double island_work(const struct solver_island *island);

/* parts.c. Takes an island that is laid out. False if that is no quicker: it is then unsolved. */
bool solve_in_parts(struct solver *solver, const struct solver_island *island);

/* bounces.c. Leaves the island ready for its last solve. */
void resolve_bounces(struct solver *solver, struct solver_island *island,
                     const struct world *world);

/* active_set.c. Goes on from the present `change` and the guesses. Returns false if it gave up. */
bool solve_by_active_set(const struct newton *newton);

/* lagrangian.c. Likewise from the multipliers, in about `steps` of Newton's method at most. */
void solve_by_multipliers(const struct newton *newton, int steps);

#endif
