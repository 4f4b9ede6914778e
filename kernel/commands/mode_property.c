/* OBJECT/control/mode, which switches a joint's motor between effort, velocity and position while
 * the world runs, as a real drive can be. The values are those of yoke_control_mode. */
#include "kernel/commands/properties.h"
#include "kernel/devices/actuators/motors.h"
#include "kernel/devices/filters/filters.h"
#include "shm/base/number.h"

static bool is_switchable(double mode)
{
    return mode == YOKE_EFFORT || mode == YOKE_VELOCITY || mode == YOKE_POSITION;
}

int get_mode(const struct target *target, double *values)
{
    for (size_t i = 0; i < target->count; i++)
        values[i] = controls_of(target)[target->first + i].mode;
    return 0;
}

/* A scene's gains are for the mode that it gives. In any other, the servo is tuned. */
static void choose_gains(const struct target *target, size_t axis)
{
    struct draft *draft = target->draft;
    const struct scene *written = &target->request->batch->pristine->scene;
    struct object *object = &draft->scene.objects[target->object];
    struct motor *motor = &object->motors[axis];
    const char *name = target->model->name;
    size_t index = world_find_model(&written->world, name, strlen(name), NULL);
    const struct motor *own = index != NONE && axis < written->world.models[index].axis_count
                                  ? &written->objects[index].motors[axis]
                                  : NULL;
    motor->kp = own && own->mode == motor->mode ? own->kp : NAN;
    motor->kd = own && own->mode == motor->mode ? own->kd : NAN;
    struct servo *all = ARENA_NEW(&target->request->arena, struct servo, target->model->axis_count);
    motors_tune(&draft->scene.world, target->object, object, axis, all);
    servos_in(&draft->owners[target->object].devices[MOTORS_DEVICE])[axis] = all[axis];
}

/* The control's value, and those still on their way through its delay, were in other units. They
 * give way to one that asks for no motion. */
static void switch_mode(const struct target *target, size_t index, yoke_control_mode mode)
{
    struct object *object = &target->draft->scene.objects[target->object];
    struct owner *owner = &target->draft->owners[target->object];
    struct control *control = &object->controls[index];
    control->mode = object->motors[control->axis].mode = mode;
    control->initial = mode == YOKE_EFFORT ? 0 : NAN;
    owner->controls[index] = owner->applied[index] =
        mode == YOKE_POSITION ? target->model->axes[control->axis].position : 0;
    choose_gains(target, control->axis);
    const struct device *filter = control_filter_of(object, index);
    if (filter) {
        struct device_state *state = &owner->devices[filter - object->devices];
        memset(state->numbers, 0, state->count * sizeof(double));
    }
}

static int check_switch(const struct target *target, size_t index, double mode)
{
    struct request *request = target->request;
    const struct control *control = &controls_of(target)[index];
    const char *name = target->model->name;
    if (!is_switchable(mode))
        return refuse(request,
                      "'%s' is %s; expected 1 for effort, 2 for velocity or 3 for position",
                      target->path, NUMBER(mode));
    if (!is_switchable(control->mode) || control->axis == NONE)
        return refuse(request,
                      "control '%s' of '%s' cannot be switched; only a joint's effort, velocity or "
                      "position control can",
                      control->label, name);
    if (target->draft->scene.copies)
        return refuse(request, "'%s' does not work with copies; give the mode in the scene",
                      target->path);
    const struct requester *requester = &request->requester;
    const char *holder =
        target->at_reset ? NULL : requester->control_holder(requester->context, name, index);
    if (!holder)
        return 0;
    request->error = YOKE_ERROR_BUSY;
    return refuse(request, "control '%s' of '%s' is claimed by %s", control->label, name, holder);
}

int set_mode(const struct target *target, const double *values)
{
    for (size_t i = 0; i < target->count; i++) {
        size_t index = target->first + i;
        if (values[i] == controls_of(target)[index].mode)
            continue;
        if (check_switch(target, index, values[i]) < 0)
            return -1;
        switch_mode(target, index, (yoke_control_mode)values[i]);
    }
    return 0;
}
