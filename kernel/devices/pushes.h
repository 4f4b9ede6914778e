/* What moves an object besides its joints' motors: pushes from outside, rotors, a prescribed base.
 * With `advance` false, these say what the next step would get and count nothing off. */
#ifndef YOKE_DEVICES_PUSHES_H
#define YOKE_DEVICES_PUSHES_H

#include "kernel/devices/motors.h"

struct push {
    size_t link, axis; /* one is NONE */
    yoke_reference reference;
    struct vec3 point;   /* from the link's origin, in its axes */
    struct screw wrench; /* for an axis, the effort is linear.x */
    double steps_left;
};

/* Where a prescribed base is going. Snapshots hold it as an array of doubles. */
struct course {
    double controls[BASE_CONTROLS]; /* that set it */
    double steps_left;
};

/* One object, about to take a step. */
struct stepping {
    size_t index;
    const struct model *model;
    const struct object *object;
    const struct model_state *state;
    const double *controls;
    struct drive *drives;      /* its own */
    struct exchange *exchange; /* with room for a load on every link */
    double step_size;
    bool advance;
};

void load_add(struct exchange *exchange, size_t model, size_t link, struct screw wrench);

/* The rotation from the reference's axes to the world's. */
struct quat reference_axes(const struct model *model, const struct link_state *links, size_t link,
                           yoke_reference reference);

/* Returns how many are left. */
size_t pushes_apply(const struct stepping *stepping, struct push *pushes, size_t count);

void rotors_apply(const struct stepping *stepping, struct motor_state *motors);
void course_steer(const struct stepping *stepping, struct course *kept);

#endif
