/* Turns the collider's points into the solver's rows, and their impulses into wrenches.
 *
 * Each contact is cached for one step, as the solver's warm start. From that a pile at rest takes
 * one step of Newton's method, and from nothing it can take hundreds. A contact is cached with one
 * of its two models, as part of that one's state, and is found again by its link and position. */
#ifndef YOKE_ENGINE_SOLVER_CONTACTS_H
#define YOKE_ENGINE_SOLVER_CONTACTS_H

#include "kernel/engine/collision/contact_law.h"
#include "kernel/engine/solver/solver.h"

/* Slower than this, in m/s or rad/s, friction is first guessed to stick; else to be 0. */
#define LIKELY_STUCK 5e-3

/* The twist that one dof, at unit speed, gives a second body against a first at some point. */
struct jacobian_column {
    size_t dof; /* the solver's */
    struct screw motion;
    double sign;         /* -1 if it moves the first */
    double inverse_mass; /* 1 / its own inertia, or 0 if it is prescribed */
};

/* The columns of all dofs between two bodies. */
struct jacobian {
    size_t count;
    struct jacobian_column *items;
    double linear_inverse_mass,
        angular_inverse_mass; /* roughly the speed, and the spin, for a unit impulse */
};

/* In metres. No point counts as nearer to an axis than this, so that a row's weight stays
 * finite. */
#define LEAST_LEVER 1e-3

static inline void jacobian_add(struct jacobian *jacobian, size_t dof, struct screw motion,
                                double sign, double inverse_mass)
{
    jacobian->items[jacobian->count++] = (struct jacobian_column){
        dof,
        {vec3_scale(motion.linear, sign), vec3_scale(motion.angular, sign)},
        sign,
        inverse_mass};
    double turn = vec3_dot(motion.angular, motion.angular) * inverse_mass;
    jacobian->linear_inverse_mass +=
        vec3_dot(motion.linear, motion.linear) * inverse_mass * (1.0 / 3) +
        LEAST_LEVER * LEAST_LEVER * turn;
    jacobian->angular_inverse_mass += turn;
}

/* A row that is the speed along `direction`, or the spin about it. */
void add_jacobian_row(struct solver *solver, const struct jacobian *jacobian, bool turns,
                      struct vec3 direction, const struct solver_row *row);

/* A contact of the last step. Snapshots store these numbers. */
struct cached_contact {
    double link;
    struct vec3 position, offset; /* as the contact_point's */
    struct screw impulse;         /* on the second link */
    struct screw trial;           /* that of its friction, were that not bounded */
};

enum { CACHED_NUMBERS = sizeof(struct cached_contact) / sizeof(double) };

struct contact_cache {
    size_t count;
    struct pool pool;
};

/* What the engine knows of a point before the solve. */
struct contact_start {
    const struct contact_point *point;
    const struct jacobian *jacobian;
    const struct cached_contact *cached; /* or NULL */
    double speed, target; /* at which its gap opens now, and the least at which it must */
    double push_out;      /* a further speed that is asked of it, and gives no bounce */
    struct screw offset;  /* added to the twist that the Jacobian gives */
    bool rests, together; /* the point hardly slips; the two bodies move as one */
};

/* What a solve made of a point. */
struct reaction {
    size_t first_row, row_count;
    struct screw wrench; /* on the second link, about the point */
    struct screw trial;  /* see struct cached_contact */
};

/* Adds the row of the normal, and then those of friction. */
void add_contact_point(struct solver *solver, const struct contact_start *start, double step);

/* Fills the wrench from the rows. Returns whether it pushes. */
bool read_reaction(const struct solver *solver, const struct contact_point *point,
                   struct reaction *reaction, double step);

/* NULL for a point that is new. Its bodies have moved by up to `travel` since. */
const struct cached_contact *find_cached_contact(const struct contact_cache *cache, size_t link,
                                                 const struct contact_point *point, double travel);
void cache_contact(struct contact_cache *cache, struct arena *arena, size_t link,
                   const struct contact_point *point, const struct reaction *reaction, double step);

/* As engine_interface's `save` and `restore`. The count is a multiple of CACHED_NUMBERS. */
size_t save_cache(const struct contact_cache *cache, double *state);
void restore_cache(struct contact_cache *cache, struct arena *arena, const double *state,
                   size_t count);

#endif
