/* Turns the collider's points into the solver's rows, and their impulses into wrenches.
 *
 * Each contact is remembered for one step, as the solver's first guess. From that a pile at rest
 * takes one step of Newton's method, and from nothing it can take hundreds. A contact is kept with
 * one of its two models, as part of that one's state, and is known by its link and its place. */
#ifndef YOKE_ENGINE_SOLVER_CONTACTS_H
#define YOKE_ENGINE_SOLVER_CONTACTS_H

#include "kernel/engine/collision/contact_law.h"
#include "kernel/engine/solver/solver.h"

/* Slower than this, in m/s or rad/s, friction is first guessed to stick; else to be 0. */
#define LIKELY_STUCK 5e-3

/* How one degree of freedom moves a second body against a first, at some point. */
struct lever {
    size_t freedom; /* the solver's */
    struct screw motion;
    double sense;    /* -1 if it moves the first */
    double mobility; /* 1 / its own inertia, or 0 if it is prescribed */
};

/* All of them between two bodies. */
struct levers {
    size_t count;
    struct lever *items;
    double shift_ease, turn_ease; /* roughly the speed, and the spin, for a unit impulse */
};

/* In metres. No point counts as nearer to an axis than this, where a row's weight is chosen. */
#define LEAST_LEVER 1e-3

static inline void levers_add(struct levers *levers, size_t freedom, struct screw motion,
                              double sense, double mobility)
{
    levers->items[levers->count++] =
        (struct lever){freedom,
                       {vec3_scale(motion.linear, sense), vec3_scale(motion.angular, sense)},
                       sense,
                       mobility};
    double turn = vec3_dot(motion.angular, motion.angular) * mobility;
    levers->shift_ease += vec3_dot(motion.linear, motion.linear) * mobility * (1.0 / 3) +
                          LEAST_LEVER * LEAST_LEVER * turn;
    levers->turn_ease += turn;
}

/* A row that is the speed along `direction`, or the spin about it. */
void add_lever_row(struct solver *solver, const struct levers *levers, bool turns,
                   struct vec3 direction, const struct solver_row *row);

/* A contact of the last step. */
struct memory {
    double link;
    struct vec3 position;
    struct screw impulse; /* on the second link */
    struct screw trial;   /* that of its friction, were that not bounded */
};

enum { MEMORY_NUMBERS = sizeof(struct memory) / sizeof(double) };

/* Those that one model keeps. */
struct memories {
    size_t count;
    struct pool pool;
};

/* What the engine knows of a point before the solve. */
struct contact_start {
    const struct contact_point *point;
    const struct levers *levers;
    const struct memory *memory; /* or NULL */
    double speed, target;        /* at which its gap opens now, and the least at which it must */
    double push_out;             /* a further speed that is asked of it, and gives no bounce */
    struct screw offset;         /* added to the twist that the levers give */
    bool rests, together;        /* the point hardly slips; the two bodies move as one */
};

/* What a solve made of a point. */
struct reaction {
    size_t first_row, row_count;
    struct screw wrench; /* on the second link, about the point */
    struct screw trial;  /* see struct memory */
};

/* Adds the row of the normal, and then those of friction. */
void add_contact_point(struct solver *solver, const struct contact_start *start, double step);

/* Fills the wrench from the rows. Returns whether it pushes. */
bool read_reaction(const struct solver *solver, const struct contact_point *point,
                   struct reaction *reaction, double step);

/* NULL for a point that is new. Its bodies have moved by up to `travel` since. */
const struct memory *recall_contact(const struct memories *memories, size_t link,
                                    struct vec3 position, double travel);
void remember_contact(struct memories *memories, struct arena *arena, size_t link,
                      const struct contact_point *point, const struct reaction *reaction,
                      double step);

/* As engine_interface's `save` and `restore`. The count is a multiple of MEMORY_NUMBERS. */
size_t save_memories(const struct memories *memories, double *state);
void restore_memories(struct memories *memories, struct arena *arena, const double *state,
                      size_t count);

#endif
