#include "kernel/sim/digest.h"

#include "kernel/devices/actuators/motors.h"
#include "shm/base/hash.h"

/* Member by member, since the padding in a struct may hold anything. */
#define MIX(value) (sum = hash_bytes(sum, &(value), sizeof(value)))

static uint64_t mix_link(uint64_t sum, const struct link *link)
{
    sum = hash_text(sum, link->name);
    MIX(link->joint), MIX(link->mass), MIX(link->center), MIX(link->inertia);
    for (size_t i = 0; i < link->collision_count; i++) {
        double frictions[] = {link->collisions[i].friction, shape_friction2(&link->collisions[i])};
        MIX(frictions);
    }
    return sum;
}

static uint64_t mix_axis(uint64_t sum, const struct axis *axis, const struct motor *motor)
{
    sum = hash_text(sum, axis->name);
    MIX(axis->joint), MIX(axis->slides), MIX(axis->direction), MIX(axis->position);
    MIX(axis->max_effort), MIX(axis->damping), MIX(axis->friction), MIX(axis->armature);
    MIX(axis->leader), MIX(axis->multiplier), MIX(axis->offset);
    MIX(motor->mode), MIX(motor->control), MIX(motor->max_effort);
    return sum;
}

uint64_t object_digest(const struct model *model, const struct object *object,
                       const struct device_state *servos)
{
    uint64_t sum = HASH_START + native_digest(model);
    MIX(model->base), MIX(model->held), MIX(model->weld_count);
    sum = hash_text(sum, model->mounting.parent ? model->mounting.parent : "");
    MIX(model->mounting.link), MIX(model->mounting.pose);
    sum = hash_bytes(sum, servos->numbers, servos->count * sizeof(double));
    for (size_t i = 0; i < model->link_count; i++)
        sum = mix_link(sum, &model->links[i]);
    for (const struct joint *j = model->joints; j < model->joints + model->joint_count; j++)
        MIX(j->parent), MIX(j->in_parent), MIX(j->in_child), MIX(j->ball);
    for (size_t i = 0; i < model->axis_count; i++)
        sum = mix_axis(sum, &model->axes[i], &object->motors[i]);
    for (size_t i = 0; i < object->control_count; i++)
        sum = hash_text(sum, object->controls[i].label);
    for (const struct device *d = object->devices; d < object->devices + object->device_count;
         d++) {
        sum = hash_text(hash_text(sum, d->type->name), d->name);
        MIX(d->link), MIX(d->axis), MIX(d->pose);
    }
    return sum;
}

uint64_t native_digest(const struct model *model)
{
    if (!model->native)
        return 0;
    uint64_t sum = HASH_START;
    MIX(model->base);
    for (size_t i = 0; i < model->axis_count; i++)
        sum = hash_text(sum, model->axes[i].name);
    for (size_t i = 0; i < model->native->actuator_count; i++)
        sum = hash_text(sum, model->native->actuators[i].name);
    for (size_t i = 0; i < model->native->inner_part_count; i++) {
        sum = hash_text(sum, model->native->inner_parts[i].name);
        MIX(model->native->inner_parts[i].count);
    }
    return sum;
}
