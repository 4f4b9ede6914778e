#include "kernel/signals.h"

#include <string.h>

#include "kernel/devices/dynamics.h"
#include "kernel/devices/motors.h"

enum { POSE_SIZE = 7, TWIST_SIZE = 6, FIRST_POSE_ELEMENT = 0, FIRST_TWIST_ELEMENT = POSE_SIZE };

static const char *const twist_labels[] = {"vx", "vy", "vz", "wx", "wy", "wz"};

struct builder {
    struct signals all;
    struct arena *arena;
    const struct scene *scene;
};

static yoke_element_info *add_element(struct builder *builder, const char *label, const char *unit)
{
    yoke_element_info *element =
        ARENA_APPEND(builder->arena, builder->all.elements, builder->all.element_count);
    *element = (yoke_element_info){label, unit, -INFINITY, INFINITY, YOKE_NOT_A_CONTROL};
    return element;
}

static size_t add_alias(struct builder *builder, struct signal signal)
{
    *ARENA_APPEND(builder->arena, builder->all.signals, builder->all.signal_count) = signal;
    return builder->all.signal_count - 1;
}

static size_t add_with_elements(struct builder *builder, const char *path, size_t size,
                                size_t first_element)
{
    builder->all.value_count += size;
    return add_alias(builder,
                     (struct signal){path, builder->all.value_count - size, size, first_element});
}

/* The caller adds its elements next. */
static size_t add_signal(struct builder *builder, const char *owner, const char *name, size_t size)
{
    return add_with_elements(builder, arena_format(builder->arena, "%s/%s", owner, name), size,
                             builder->all.element_count);
}

static const char *unit_of(const struct axis *axis, yoke_control_mode kind)
{
    static const char *const units[][2] = {[YOKE_POSITION] = {"rad", "m"},
                                           [YOKE_VELOCITY] = {"rad/s", "m/s"},
                                           [YOKE_EFFORT] = {"Nm", "N"}};
    return units[kind][axis->slides];
}

static size_t add_joint_signal(struct builder *builder, const struct model *model,
                               yoke_control_mode kind)
{
    if (model->axis_count == 0)
        return NONE;
    const char *name = arena_format(builder->arena, "joints/%s", yoke_control_mode_name(kind));
    size_t signal = add_signal(builder, model->name, name, model->axis_count);
    for (const struct axis *axis = model->axes; axis < model->axes + model->axis_count; axis++) {
        yoke_element_info *element = add_element(builder, axis->name, unit_of(axis, kind));
        double most = kind == YOKE_VELOCITY ? axis->max_velocity : axis->max_effort;
        element->lower = kind == YOKE_POSITION ? axis->lower : -most;
        element->upper = kind == YOKE_POSITION ? axis->upper : most;
    }
    return signal;
}

static void join_group(struct builder *builder, const char *name, size_t signal, size_t element)
{
    struct signals *all = &builder->all;
    size_t index = 0;
    while (index < all->group_count && strcmp(all->groups[index].name, name) != 0)
        index++;
    if (index == all->group_count)
        *ARENA_APPEND(builder->arena, all->groups, all->group_count) =
            (struct control_group){.name = name, .signal = signal};
    struct control_group *group = &all->groups[index];
    *ARENA_APPEND(builder->arena, group->elements, group->count) = (uint32_t)element;
    for (size_t i = 0; i < builder->scene->wait_for.count; i++)
        group->required |= !strcmp(builder->scene->wait_for.items[i], name);
}

static size_t add_controls(struct builder *builder, const struct model *model,
                           const struct object *object)
{
    if (object->control_count == 0)
        return NONE;
    size_t signal = add_signal(builder, model->name, "control", object->control_count);
    for (size_t i = 0; i < object->control_count; i++) {
        const struct control *control = &object->controls[i];
        const char *unit =
            control->mode == YOKE_EVENT ? "" : unit_of(&model->axes[control->axis], control->mode);
        yoke_element_info *element = add_element(builder, control->label, unit);
        element->mode = control->mode;
        control_limits(model, object, i, &element->lower, &element->upper);
        join_group(builder, control->claim, signal, i);
    }
    return signal;
}

static size_t add_channel(struct builder *builder, const struct channel *channel)
{
    size_t signal = add_signal(builder, channel->name, "control", channel->control_count);
    for (size_t i = 0; i < channel->control_count; i++) {
        add_element(builder, channel->controls[i].label, channel->units[i])->mode = YOKE_CHANNEL;
        join_group(builder, channel->controls[i].claim, signal, i);
    }
    return signal;
}

/* A row or a column of the equations of motion. */
struct coordinate {
    const char *label;
    bool slides;
};

static struct coordinate of_twist(size_t index)
{
    return (struct coordinate){twist_labels[index], index < 3};
}

static struct coordinate of_freedom(const struct model *model, size_t index)
{
    size_t base = dynamics_freedoms(model) - model->axis_count;
    if (index < base)
        return of_twist(index);
    return (struct coordinate){model->axes[index - base].name, model->axes[index - base].slides};
}

static void add_matrix_element(struct builder *builder, const struct model *model, bool of_mass,
                               size_t index)
{
    static const char *const mass_units[2][2] = {{"kg m^2", "kg m"}, {"kg m", "kg"}};
    static const char *const jacobian_units[2][2] = {{"", "rad/m"}, {"m/rad", ""}};
    size_t columns = dynamics_freedoms(model);
    struct coordinate row =
        of_mass ? of_freedom(model, index / columns) : of_twist(index / columns);
    struct coordinate column = of_freedom(model, index % columns);
    add_element(builder, arena_format(builder->arena, "%s:%s", row.label, column.label),
                (of_mass ? mass_units : jacobian_units)[row.slides][column.slides]);
}

static void add_quantity_element(struct builder *builder, const struct model *model,
                                 const struct sensor *sensor, const struct quantity *quantity,
                                 size_t index)
{
    static const char *const xyz[] = {"x", "y", "z"}, *const rpy[] = {"roll", "pitch", "yaw"};
    struct coordinate element = {quantity->name, false};
    if (quantity->elements == ELEMENTS_MASS_MATRIX || quantity->elements == ELEMENTS_JACOBIAN) {
        add_matrix_element(builder, model, quantity->elements == ELEMENTS_MASS_MATRIX, index);
        return;
    }
    if (quantity->elements == ELEMENTS_XYZ || quantity->elements == ELEMENTS_RPY)
        element.label = (quantity->elements == ELEMENTS_XYZ ? xyz : rpy)[index % 3];
    else if (quantity->elements == ELEMENTS_PER_FREEDOM)
        element = of_freedom(model, index);
    else if (sensor->type->mount == MOUNT_AXIS)
        element =
            (struct coordinate){model->axes[sensor->axis].name, model->axes[sensor->axis].slides};
    add_element(builder, element.label, element.slides ? quantity->sliding_unit : quantity->unit);
}

static size_t add_sensor(struct builder *builder, const struct model *model,
                         const struct sensor *sensor)
{
    size_t first = builder->all.signal_count;
    const char *owner = arena_format(builder->arena, "%s/sensors/%s", model->name, sensor->name);
    for (const struct quantity *quantity = sensor->type->quantities; quantity->name; quantity++) {
        size_t size = quantity_size(quantity, model);
        add_signal(builder, owner, quantity->name, size);
        for (size_t i = 0; i < size; i++)
            add_quantity_element(builder, model, sensor, quantity, i);
    }
    return first;
}

static size_t add_links(struct builder *builder, const struct model *model)
{
    struct arena *arena = builder->arena;
    size_t root = builder->all.value_count + model->order[0] * (POSE_SIZE + TWIST_SIZE);
    add_alias(builder, (struct signal){arena_format(arena, "%s/pose", model->name), root, POSE_SIZE,
                                       FIRST_POSE_ELEMENT});
    add_alias(builder, (struct signal){arena_format(arena, "%s/twist", model->name),
                                       root + POSE_SIZE, TWIST_SIZE, FIRST_TWIST_ELEMENT});
    size_t first = builder->all.signal_count;
    for (const struct link *link = model->links; link < model->links + model->link_count; link++) {
        add_with_elements(builder, arena_format(arena, "%s/links/%s/pose", model->name, link->name),
                          POSE_SIZE, FIRST_POSE_ELEMENT);
        add_with_elements(builder,
                          arena_format(arena, "%s/links/%s/twist", model->name, link->name),
                          TWIST_SIZE, FIRST_TWIST_ELEMENT);
    }
    return first;
}

/* What controllers read most comes first, on the cache line of the frame's header. */
static struct object_signals add_object(struct builder *builder, const struct model *model,
                                        const struct object *object)
{
    struct object_signals added = {.sensors =
                                       ARENA_NEW(builder->arena, size_t, object->sensor_count)};
    added.positions = add_joint_signal(builder, model, YOKE_POSITION);
    added.velocities = add_joint_signal(builder, model, YOKE_VELOCITY);
    added.efforts = add_joint_signal(builder, model, YOKE_EFFORT);
    added.controls = add_controls(builder, model, object);
    for (size_t i = 0; i < object->sensor_count; i++)
        added.sensors[i] = add_sensor(builder, model, &object->sensors[i]);
    added.first_link = add_links(builder, model);
    return added;
}

struct signals signals_of_scene(const struct scene *scene, struct arena *arena)
{
    static const char *const pose_labels[] = {"x", "y", "z", "qw", "qx", "qy", "qz"};
    struct builder builder = {.arena = arena, .scene = scene};
    for (size_t i = 0; i < POSE_SIZE; i++)
        add_element(&builder, pose_labels[i], i < 3 ? "m" : "");
    for (size_t i = 0; i < TWIST_SIZE; i++)
        add_element(&builder, twist_labels[i], i < 3 ? "m/s" : "rad/s");
    struct object_signals *objects =
        ARENA_NEW(arena, struct object_signals, scene->world.model_count);
    for (size_t i = 0; i < scene->world.model_count; i++)
        objects[i] = add_object(&builder, &scene->world.models[i], &scene->objects[i]);
    size_t *channels = ARENA_NEW(arena, size_t, scene->channel_count);
    for (size_t i = 0; i < scene->channel_count; i++)
        channels[i] = add_channel(&builder, &scene->channels[i]);
    builder.all.objects = objects;
    builder.all.channels = channels;
    return builder.all;
}
