/* Turns controls into the engine's drives: efforts, and servos of velocity and position. */
#ifndef YOKE_DEVICES_MOTORS_H
#define YOKE_DEVICES_MOTORS_H

#include "kernel/engine/engine.h"
#include "kernel/scene/scene.h"

struct motors;

/* Tunes the servos that have no gains of their own, and sets the constant part of the drives. */
struct motors *motors_new(const struct model *model, const struct object *object, double step_size,
                          struct drive *drives, struct arena *arena);

/* Writes the initial controls for a run that starts from the state in `model`. */
void motors_start(struct motors *motors, const struct model *model, double *controls);

/* Sets the effort of each drive for the next step. */
void motors_drive(const struct motors *motors, const double *controls, const double *positions);

/* The range to which an element of the controls is cut. */
void control_limits(const struct model *model, const struct object *object, size_t control,
                    double *lower, double *upper);

#endif
