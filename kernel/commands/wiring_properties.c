/* OBJECT/control/wiring/KEY: how the model's file connects each control to an autopilot, for the
 * autopilots' adapters to read. A value is NaN where the file says nothing. */
#include "kernel/commands/properties.h"

/* PX4's newer models number their motors and their servos apart, but over MAVLink the outputs are
 * one list. PX4's own airframes list the motors and then the servos, except for the plane, whose
 * motor is output 4 and whose ailerons, elevator, rudder and flaps are these. */
static double output_by_number(const struct model *model, const struct wiring *wiring)
{
    static const double plane_servos[] = {5, 6, 7, 2, 3, 8};
    double motors = 0, servos = 0;
    for (const struct axis *axis = model->axes; axis < model->axes + model->axis_count; axis++) {
        motors = axis->wiring ? fmax(motors, axis->wiring->motor + 1) : motors;
        servos = axis->wiring ? fmax(servos, axis->wiring->servo + 1) : servos;
    }
    bool is_plane = motors <= 1 && servos >= 3;
    if (wiring->motor >= 0)
        return is_plane ? 4 : wiring->motor;
    for (size_t i = 0; is_plane && i < COUNT_OF(plane_servos); i++)
        if (wiring->servo == (double)i)
            return plane_servos[i];
    return wiring->servo + (is_plane ? 3 : motors);
}

int get_wiring(const struct target *target, double *values)
{
    for (size_t i = 0; i < target->count; i++) {
        const struct control *control = &controls_of(target)[target->first + i];
        bool has_axis = control->axis != NONE && control->mode != YOKE_ACTUATOR;
        const struct wiring *given = has_axis ? target->model->axes[control->axis].wiring : NULL;
        values[i] = NAN;
        if (!given)
            continue;
        struct wiring wiring = *given;
        if (isnan(wiring.output))
            wiring.output = output_by_number(target->model, given);
        memcpy(&values[i], (const char *)&wiring + target->property->offset, sizeof(double));
    }
    return 0;
}

int set_wiring(const struct target *target, const double *values)
{
    (void)values;
    return refuse(target->request,
                  "'%s' can only be read; give the autopilot's adapter the key 'outputs' instead",
                  target->path);
}
