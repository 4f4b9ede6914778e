/* Reads what snapshots of version 1 hold in another way: they have the state of motors, rotors,
 * pushes and prescribed bases among that of the model. */
#include "kernel/commands/snapshot_codec.h"
#include "kernel/devices/actuators/motors.h"
#include "kernel/devices/actuators/prescribed_base.h"
#include "kernel/devices/forces/pushes.h"

static void read_axes(struct codec *codec, struct model *model, struct object *object,
                      struct owner *owner)
{
    double *rotor_speeds = ARENA_NEW(&codec->request->arena, double, model->axis_count);
    codec_begin(codec, "joints", model->name);
    codec_hidden_joints(codec, model);
    for (size_t i = 0; i < model->axis_count; i++) {
        struct servo *servo = &servos_in(&owner->devices[MOTORS_DEVICE])[i];
        codec_axis(codec, &model->axes[i]);
        NUMBERS(codec, servo->stiffness);
        NUMBERS(codec, servo->damping);
        NUMBERS(codec, servo->velocity_gain);
        NUMBERS(codec, rotor_speeds[i]);
        codec_number(codec, &model->axes[i].max_effort, 0, INFINITY);
        codec_number(codec, &object->motors[i].max_effort, 0, INFINITY);
        codec_number(codec, &servo->braking, 0, INFINITY);
        NUMBERS(codec, servo->held);
        codec_number(codec, &servo->commanded, NAN, NAN);
    }
    codec_end(codec);
    for (size_t i = 0; i < object->device_count; i++)
        if (object->devices[i].type == device_type_named("rotor"))
            owner->devices[i].numbers[0] = rotor_speeds[object->devices[i].axis];
}

/* A push has the same numbers as now, but for links and axes that count from 1. */
static void read_pushes(struct codec *codec, struct owner *owner)
{
    struct device_state *state = &owner->devices[PUSHES_DEVICE];
    codec_begin(codec, "forces", owner->name);
    size_t count = codec_whole(codec, 0, codec->item.count / PUSH_NUMBERS);
    device_state_resize(state, count * PUSH_NUMBERS, &codec->draft->arena);
    for (size_t i = 0; i < count; i++) {
        struct push *push = &pushes_in(state)[i];
        codec_numbers(codec, push, offsetof(struct push, steps_left));
        codec_number(codec, &push->steps_left, 1, INFINITY);
        push->link--, push->axis--;
    }
    codec_end(codec);
}

void read_v1_object(struct codec *codec, size_t index)
{
    struct model *model = &codec->draft->scene.world.models[index];
    struct object *object = &codec->draft->scene.objects[index];
    struct owner *owner = &codec->draft->owners[index];
    struct base_move unused;
    codec_begin(codec, "base", model->name);
    codec_base(codec, model);
    codec_numbers(codec,
                  model->base == BASE_PRESCRIBED ? owner->devices[BASE_DEVICE].numbers
                                                 : unused.controls,
                  sizeof unused);
    object->watched |= (bool)codec_whole(codec, 0, 1);
    codec_end(codec);
    codec_links(codec, model);
    read_axes(codec, model, object, owner);
    read_pushes(codec, owner);
}
