#include "kernel/devices/actuators/trajectories.h"

#include "kernel/devices/actuators/motors.h"

size_t trajectories_index(const struct object *object)
{
    for (size_t i = 0; i < object->device_count; i++)
        if (object->devices[i].type == &trajectories_device)
            return i;
    return NONE;
}

bool control_moves_axis(const struct model *model, const struct object *object, size_t control,
                        size_t axis)
{
    const struct control *own = &object->controls[control];
    return own->mode == YOKE_ACTUATOR ? model->native->actuators[own->axis].moves[axis]
                                      : object->motors[axis].control == control;
}

double track_inputs(const struct device_context *context, size_t axis)
{
    double sum = servos_in(context->motors)[axis].held + M_PI * context->object->motors[axis].mode;
    for (size_t i = 0; i < context->object->control_count; i++)
        if (control_moves_axis(context->model, context->object, i, axis))
            sum += (double)(i + 2) * context->controls[i];
    return sum;
}

/* Otherwise they would pull against the track. */
static void switch_off_actuators(const struct device_context *context, size_t axis)
{
    const struct native *native = context->model->native;
    double *inputs = (double *)context->exchange->guides[context->model_index].actuators;
    for (size_t i = 0; i < native->actuator_count; i++)
        if (native->actuators[i].moves[axis])
            inputs[i] = NAN;
}

static void follow_tracks(const struct device_context *context)
{
    double step_size = context->step_size;
    FOR_EACH_TRACK (track, context->state) {
        size_t axis = (size_t)track->axis, count = (size_t)track->count;
        double now = track->step * step_size, next = (track->step + 1) * step_size;
        motor_aim(context, axis, spline_at(track->start, track->points, count, now).position,
                  spline_at(track->start, track->points, count, next).position, track->max_effort);
        if (context->model->native)
            switch_off_actuators(context, axis);
        track->step += context->advance;
    }
}

static bool track_is_valid(const struct device_context *context, const struct track *track,
                           size_t room)
{
    if (room < sizeof *track / sizeof(double) || !(track->count >= 1) ||
        track->count > (double)room || track_numbers(track) > room ||
        !(track->axis >= 0 && track->axis < (double)context->model->axis_count))
        return false;
    double sum =
        track->inputs + track->max_effort + track->step + track->start.time + track->start.position;
    for (size_t i = 0; i < (size_t)track->count; i++)
        sum += track->points[i].time + track->points[i].position;
    return isfinite(sum);
}

static bool tracks_are_valid(const struct device_context *context)
{
    const struct device_state *state = context->state;
    FOR_EACH_TRACK (track, state)
        if (!track_is_valid(context, track,
                            state->count - (size_t)((double *)track - state->numbers)))
            return false;
    return true;
}

const struct device_type trajectories_device = {"trajectories", DEVICE_IMPLIED, .grows = true,
                                                .is_valid = tracks_are_valid,
                                                .apply = follow_tracks};
