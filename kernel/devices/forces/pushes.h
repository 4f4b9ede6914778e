/* The forces that the physics API puts on an object from outside, as one device. */
#ifndef YOKE_DEVICES_FORCES_PUSHES_H
#define YOKE_DEVICES_FORCES_PUSHES_H

#include "kernel/devices/device.h"

/* The device's state is a list of these. */
struct push {
    double link, axis;   /* an index; one of the two is -1 */
    double reference;    /* a yoke_reference: whose axes the wrench is given in */
    struct vec3 point;   /* from the link's origin, in its axes */
    struct screw wrench; /* for an axis, the effort is linear.x */
    double steps_left;
};

enum { PUSH_NUMBERS = sizeof(struct push) / sizeof(double) };

static inline struct push *pushes_in(const struct device_state *state)
{
    return (struct push *)state->numbers;
}

extern const struct device_type pushes_device;

/* The rotation from the reference's axes to the world's. */
struct quat reference_axes(const struct model *model, const struct link_state *links, size_t link,
                           yoke_reference reference);

#endif
