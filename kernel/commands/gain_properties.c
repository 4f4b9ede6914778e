/* The gains of servos as properties: OBJECT/control/kp and OBJECT/control/kd. A control is a servo
 * of Yoke's, an MJCF model's own actuator, or neither; a gain that it has not is 0. */
#include "kernel/commands/properties.h"
#include "kernel/devices/actuators/motors.h"
#include "kernel/model/native.h"

static bool is_kp(const struct target *target)
{
    return target->property->offset == offsetof(struct gains, kp);
}

static double *gain_in(struct gains *gains, const struct target *target)
{
    return is_kp(target) ? &gains->kp : &gains->kd;
}

/* The axis whose motor is a servo under this control, or NONE. */
static size_t servo_axis(const struct target *target, size_t control)
{
    const struct object *object = &target->draft->scene.objects[target->object];
    size_t axis = object->controls[control].axis;
    if (axis == NONE || object->controls[control].mode == YOKE_ACTUATOR)
        return NONE;
    yoke_control_mode mode = object->motors[axis].mode;
    return mode == YOKE_POSITION || mode == YOKE_VELOCITY ? axis : NONE;
}

static struct servo *servos_of(const struct target *target)
{
    return servos_in(&target->draft->owners[target->object].devices[MOTORS_DEVICE]);
}

static struct gains gains_of(const struct target *target, size_t control)
{
    const struct scene *scene = &target->draft->scene;
    size_t axis = servo_axis(target, control);
    if (controls_of(target)[control].mode == YOKE_ACTUATOR)
        return actuator_gains(target->model, controls_of(target)[control].axis);
    return axis == NONE ? (struct gains){0}
                        : motor_gains(&scene->objects[target->object].motors[axis],
                                      &servos_of(target)[axis], scene->world.step_size);
}

int get_gain(const struct target *target, double *values)
{
    for (size_t i = 0; i < target->count; i++) {
        struct gains gains = gains_of(target, target->first + i);
        values[i] = *gain_in(&gains, target);
    }
    return 0;
}

/* Returns whether it has that gain. */
static bool set_of_actuator(const struct target *target, size_t actuator, double value)
{
    struct model *model = target->model;
    struct gains written = model->native->actuators[actuator].gains;
    if (!(written.kp > 0 || (written.kd > 0 && !is_kp(target))))
        return false;
    if (!model->gains) {
        model->gains =
            ARENA_NEW(&target->draft->arena, struct gains, model->native->actuator_count);
        for (size_t i = 0; i < model->native->actuator_count; i++)
            model->gains[i] = model->native->actuators[i].gains;
    }
    *gain_in(&model->gains[actuator], target) = value;
    return true;
}

/* Likewise. It is as if the scene had said so, but a kd that follows from a kp then stays. That is
 * noted as set, since it depends on the present pose. */
static bool set_of_motor(const struct target *target, size_t control, double value)
{
    struct scene *scene = &target->draft->scene;
    struct object *object = &scene->objects[target->object];
    size_t axis = servo_axis(target, control);
    if (axis == NONE || (is_kp(target) && object->motors[axis].mode != YOKE_POSITION))
        return false;
    *(is_kp(target) ? &object->motors[axis].kp : &object->motors[axis].kd) = value;
    motor_retune(&scene->world, target->object, object, axis, &servos_of(target)[axis]);
    changes_note(target->draft, &target->draft->owners[target->object],
                 arena_format(&target->request->arena, "%s/control/kd[%s]", target->model->name,
                              object->controls[control].label));
    return true;
}

int set_gain(const struct target *target, const double *values)
{
    for (size_t i = 0; i < target->count; i++) {
        const struct control *control = &controls_of(target)[target->first + i];
        bool has_gain = control->mode == YOKE_ACTUATOR
                            ? set_of_actuator(target, control->axis, values[i])
                            : set_of_motor(target, target->first + i, values[i]);
        if (!has_gain && values[i] != 0)
            return refuse(target->request,
                          "control '%s' of '%s' has no %s, since it is not a servo of position%s",
                          control->label, target->model->name, is_kp(target) ? "kp" : "kd",
                          is_kp(target) ? "" : " or velocity");
    }
    return 0;
}
