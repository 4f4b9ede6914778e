#include "kernel/sim/signals.h"

#include <string.h>

#include "kernel/devices/actuators/motors.h"
#include "kernel/devices/filters/filters.h"
#include "kernel/model/dynamics.h"
#include "shm/base/table.h"

enum { POSE_SIZE = 7, SCREW_SIZE = 6 };

/* The elements that many signals share. */
enum {
    FIRST_POSE_ELEMENT = 0,
    FIRST_TWIST_ELEMENT = POSE_SIZE,
    FIRST_ACCELERATION_ELEMENT = FIRST_TWIST_ELEMENT + SCREW_SIZE,
    FIRST_WRENCH_ELEMENT = FIRST_ACCELERATION_ELEMENT + SCREW_SIZE,
};

static const char *const twist_labels[] = {"vx", "vy", "vz", "wx", "wy", "wz"};

struct builder {
    struct signals all;
    struct arena *arena;
    size_t shown_links, owner;
    struct table groups; /* the index of each, by name */
};

static yoke_element_info *add_element(struct builder *builder, const char *label, const char *unit)
{
    yoke_element_info *element =
        ARENA_APPEND(builder->arena, builder->all.elements, builder->all.element_count);
    *element = (yoke_element_info){label, unit, -INFINITY, INFINITY, .mode = YOKE_NOT_A_CONTROL};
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
    return add_alias(
        builder, (struct signal){path, builder->all.value_count - size, size, first_element, NONE});
}

/* The caller adds its elements next. */
static size_t add_signal(struct builder *builder, const char *owner, const char *name, size_t size)
{
    return add_with_elements(builder, arena_format(builder->arena, "%s/%s", owner, name), size,
                             builder->all.element_count);
}

static const char *unit_of(bool slides, yoke_control_mode kind)
{
    static const char *const units[][2] = {[YOKE_POSITION] = {"rad", "m"},
                                           [YOKE_VELOCITY] = {"rad/s", "m/s"},
                                           [YOKE_EFFORT] = {"Nm", "N"}};
    return units[kind][slides];
}

/* Returns its first value. */
static size_t add_joint_signal(struct builder *builder, const struct model *model,
                               yoke_control_mode kind)
{
    size_t first = builder->all.value_count, shown = shown_axis_count(model);
    if (shown)
        add_signal(builder, model->name,
                   arena_format(builder->arena, "joints/%s", yoke_control_mode_name(kind)), shown);
    builder->all.value_count = first + model->axis_count;
    for (const struct axis *axis = model->axes; axis < model->axes + shown; axis++) {
        yoke_element_info *element = add_element(builder, axis->name, unit_of(axis->slides, kind));
        double most = kind == YOKE_VELOCITY ? axis->max_velocity : axis->max_effort;
        element->lower = kind == YOKE_POSITION ? axis->lower : -most;
        element->upper = kind == YOKE_POSITION ? axis->upper : most;
    }
    return first;
}

/* Of a control that a motor or an MJCF actuator takes, or of an event. */
static void add_motor_control(struct builder *builder, const struct model *model,
                              const struct object *object, const struct control *control)
{
    yoke_control_mode mode = control->mode == YOKE_PRESCRIBED ? YOKE_POSITION : control->mode;
    yoke_element_info *element = add_element(builder, control->label, "");
    if (mode == YOKE_EVENT) {
        element->lower = 0, element->upper = 1;
    } else if (mode == YOKE_ACTUATOR) {
        const struct actuator *actuator = &model->native->actuators[control->axis];
        element->lower = actuator->lower;
        element->upper = actuator->upper;
        element->sets = actuator->sets;
        element->scale = actuator->scale;
        element->scaled_unit = actuator->sets ? unit_of(actuator->slides, actuator->sets) : "";
        element->unit = actuator->scale == 1 ? element->scaled_unit : "";
    } else {
        const struct axis *axis = &model->axes[control->axis];
        double most =
            mode == YOKE_EFFORT ? object->motors[control->axis].max_effort : axis->max_velocity;
        element->unit = unit_of(axis->slides, mode);
        element->lower = mode == YOKE_POSITION ? axis->lower : -most;
        element->upper = mode == YOKE_POSITION ? axis->upper : most;
    }
    element->mode = control->mode;
}

static void join_group(struct builder *builder, const char *name, size_t signal, size_t element)
{
    struct signals *all = &builder->all;
    size_t *index = table_get(&builder->groups, name);
    if (!index) {
        index = ARENA_COPY(builder->arena, &all->group_count, 1);
        table_put(&builder->groups, name, index, builder->arena);
        *ARENA_APPEND(builder->arena, all->groups, all->group_count) =
            (struct control_group){.name = name, .owner = builder->owner, .signal = signal};
    }
    struct control_group *group = &all->groups[*index];
    *ARENA_APPEND(builder->arena, group->elements, group->count) = (uint32_t)element;
}

/* `object` is NULL for a channel, whose controls all have their units. */
static size_t add_controls(struct builder *builder, const char *owner,
                           const struct control *controls, size_t count, const struct model *model,
                           const struct object *object)
{
    size_t signal = count ? add_signal(builder, owner, "control", count) : NONE;
    for (const struct control *control = controls; control < controls + count; control++) {
        if (control->unit || !object)
            *add_element(builder, NULL, NULL) =
                (yoke_element_info){control->label, control->unit, control->lower, control->upper,
                                    .mode = control->mode};
        else
            add_motor_control(builder, model, object, control);
        join_group(builder, control->claim, signal, (size_t)(control - controls));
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

static struct coordinate of_dof(const struct model *model, size_t index)
{
    size_t base = dynamics_dofs(model) - model->axis_count;
    if (index < base)
        return of_twist(index);
    return (struct coordinate){model->axes[index - base].name, model->axes[index - base].slides};
}

static void add_matrix_element(struct builder *builder, const struct model *model, bool of_mass,
                               size_t index)
{
    static const char *const mass_units[2][2] = {{"kg m^2", "kg m"}, {"kg m", "kg"}};
    static const char *const jacobian_units[2][2] = {{"", "rad/m"}, {"m/rad", ""}};
    size_t columns = dynamics_shown_dofs(model);
    struct coordinate row = of_mass ? of_dof(model, index / columns) : of_twist(index / columns);
    struct coordinate column = of_dof(model, index % columns);
    add_element(builder, arena_format(builder->arena, "%s:%s", row.label, column.label),
                (of_mass ? mass_units : jacobian_units)[row.slides][column.slides]);
}

static void add_output_element(struct builder *builder, const struct model *model,
                               const struct device *device, const struct output *output,
                               size_t index)
{
    static const char *const xyz[] = {"x", "y", "z"}, *const rpy[] = {"roll", "pitch", "yaw"};
    static const char *const fix[] = {"latitude", "longitude", "altitude"};
    struct coordinate element = {output->name, false};
    if (output->elements == ELEMENTS_POSE || output->elements == ELEMENTS_FIX) {
        yoke_element_info of_pose = builder->all.elements[FIRST_POSE_ELEMENT + index];
        bool is_fix = output->elements == ELEMENTS_FIX;
        add_element(builder, is_fix ? fix[index % 3] : of_pose.label,
                    is_fix && index < 2 ? "deg" : of_pose.unit);
        return;
    }
    if (output->elements == ELEMENTS_MASS_MATRIX || output->elements == ELEMENTS_JACOBIAN) {
        add_matrix_element(builder, model, output->elements == ELEMENTS_MASS_MATRIX, index);
        return;
    }
    if (output->elements == ELEMENTS_XYZ || output->elements == ELEMENTS_RPY)
        element.label = (output->elements == ELEMENTS_XYZ ? xyz : rpy)[index % 3];
    else if (output->elements == ELEMENTS_QUATERNION)
        element.label = builder->all.elements[FIRST_POSE_ELEMENT + 3 + index].label;
    else if (output->elements == ELEMENTS_NUMBERED)
        element.label = arena_format(builder->arena, "%zu", index);
    else if (output->elements == ELEMENTS_PER_DOF)
        element = of_dof(model, index);
    else if (device->type->mount == MOUNT_AXIS)
        element =
            (struct coordinate){model->axes[device->axis].name, model->axes[device->axis].slides};
    add_element(builder, element.label, element.slides ? output->sliding_unit : output->unit);
}

static size_t add_device(struct builder *builder, const struct model *model,
                         const struct device *device)
{
    size_t first = builder->all.signal_count;
    if (!device->outputs[0].name)
        return NONE;
    const char *folder = device->type->kind == DEVICE_SENSOR ? "sensors" : "devices";
    const char *owner = arena_format(builder->arena, "%s/%s/%s", model->name, folder, device->name);
    for (const struct output *output = device->outputs; output->name; output++) {
        size_t size = output_size(output, model);
        add_signal(builder, owner, output->name, size);
        for (size_t i = 0; i < size; i++) {
            add_output_element(builder, model, device, output, i);
            yoke_element_info *element = &builder->all.elements[builder->all.element_count - 1];
            element->variance = filter_variance(device, (size_t)(output - device->outputs), i);
            if (output_has_range(output))
                element->lower = output->range.lower, element->upper = output->range.upper;
        }
    }
    return first;
}

static size_t *new_indices(struct builder *builder, size_t count)
{
    return memset(ARENA_NEW(builder->arena, size_t, count), 0xff, count * sizeof(size_t));
}

static size_t add_member_signal(struct builder *builder, const struct model *model,
                                const char *kind, const char *member, const char *name,
                                size_t first_element)
{
    const char *path = arena_format(builder->arena, "%s/%s/%s/%s", model->name, kind, member, name);
    return add_with_elements(
        builder, path, first_element == FIRST_POSE_ELEMENT ? POSE_SIZE : SCREW_SIZE, first_element);
}

static void add_links(struct builder *builder, const struct model *model,
                      struct object_signals *added)
{
    struct arena *arena = builder->arena;
    size_t main_link = model_main_link(model);
    added->links = builder->all.value_count;
    size_t root = added->links + main_link * (POSE_SIZE + SCREW_SIZE);
    size_t own = add_alias(builder, (struct signal){arena_format(arena, "%s/pose", model->name),
                                                    root, POSE_SIZE, FIRST_POSE_ELEMENT, NONE});
    add_alias(builder, (struct signal){arena_format(arena, "%s/twist", model->name),
                                       root + POSE_SIZE, SCREW_SIZE, FIRST_TWIST_ELEMENT, NONE});
    size_t first_shown = builder->shown_links;
    for (size_t i = 0; i < model->link_count; i++) {
        const struct link *link = &model->links[i];
        if (link->hidden) {
            builder->all.value_count += POSE_SIZE + SCREW_SIZE;
            continue;
        }
        added->shown_links[i] = builder->shown_links++;
        added->poses[i] =
            add_member_signal(builder, model, "links", link->name, "pose", FIRST_POSE_ELEMENT);
        add_member_signal(builder, model, "links", link->name, "twist", FIRST_TWIST_ELEMENT);
    }
    for (size_t rank = 0; rank < model->link_count; rank++) {
        size_t i = model->order[rank];
        if (model->links[i].hidden)
            added->shown_links[i] =
                rank ? added->shown_links[model->joints[model->links[i].joint].parent]
                     : first_shown;
    }
    for (size_t i = 0; i < 2 && added->poses[main_link] != NONE; i++)
        builder->all.signals[own + i].alias = added->poses[main_link] + i;
}

static void add_sites(struct builder *builder, const struct model *model)
{
    for (size_t i = 0; i < model->site_count; i++) {
        const char *name = model->sites[i].name;
        add_member_signal(builder, model, "links", name, "pose", FIRST_POSE_ELEMENT);
        add_member_signal(builder, model, "links", name, "twist", FIRST_TWIST_ELEMENT);
    }
}

static void add_watched(struct builder *builder, const struct model *model,
                        struct object_signals *added)
{
    static const char *const kinds[] = {"applied", "gravity", "coriolis", "contact", "friction"};
    for (size_t i = 0; i < model->link_count; i++) {
        const char *name = model->links[i].name;
        if (model->links[i].hidden)
            continue;
        added->accelerations[i] = add_member_signal(builder, model, "links", name, "acceleration",
                                                    FIRST_ACCELERATION_ELEMENT);
        add_member_signal(builder, model, "links", name, "wrench", FIRST_WRENCH_ELEMENT);
    }
    for (size_t i = 0; i < model->joint_count; i++)
        if (!model->joints[i].hidden)
            added->wrenches[i] = add_member_signal(builder, model, "joints", model->joints[i].name,
                                                   "wrench", FIRST_WRENCH_ELEMENT);
    size_t shown = dynamics_shown_dofs(model);
    size_t first_element = builder->all.element_count;
    for (size_t i = 0; i < shown; i++)
        add_element(builder, of_dof(model, i).label, of_dof(model, i).slides ? "N" : "Nm");
    added->forces = shown ? builder->all.signal_count : NONE;
    for (size_t i = 0; shown && i < COUNT_OF(kinds); i++)
        add_with_elements(builder,
                          arena_format(builder->arena, "%s/forces/%s", model->name, kinds[i]),
                          shown, first_element);
}

/* What controllers read most comes first, on the cache line of the frame's header. */
static struct object_signals add_object(struct builder *builder, const struct model *model,
                                        const struct object *object)
{
    struct object_signals added = {
        .first_value = builder->all.value_count,
        .devices = new_indices(builder, object->device_count),
        .poses = new_indices(builder, model->link_count),
        .accelerations = new_indices(builder, model->link_count),
        .wrenches = new_indices(builder, model->joint_count),
        .forces = NONE,
        .shown_links = new_indices(builder, model->link_count),
    };
    added.positions = add_joint_signal(builder, model, YOKE_POSITION);
    added.velocities = add_joint_signal(builder, model, YOKE_VELOCITY);
    added.efforts = add_joint_signal(builder, model, YOKE_EFFORT);
    added.controls =
        add_controls(builder, model->name, object->controls, object->control_count, model, object);
    for (size_t i = 0; i < object->device_count; i++)
        added.devices[i] = add_device(builder, model, &object->devices[i]);
    add_links(builder, model, &added);
    add_sites(builder, model);
    if (object->watched)
        add_watched(builder, model, &added);
    added.value_count = builder->all.value_count - added.first_value;
    return added;
}

static void add_shared_elements(struct builder *builder)
{
    static const char *const pose_labels[] = {"x", "y", "z", "qw", "qx", "qy", "qz"};
    static const char *const acceleration_labels[] = {"ax",     "ay",     "az",
                                                      "alphax", "alphay", "alphaz"};
    static const char *const wrench_labels[] = {"fx", "fy", "fz", "tx", "ty", "tz"};
    for (size_t i = 0; i < POSE_SIZE; i++)
        add_element(builder, pose_labels[i], i < 3 ? "m" : "");
    for (size_t i = 0; i < SCREW_SIZE; i++)
        add_element(builder, twist_labels[i], i < 3 ? "m/s" : "rad/s");
    for (size_t i = 0; i < SCREW_SIZE; i++)
        add_element(builder, acceleration_labels[i], i < 3 ? "m/s^2" : "rad/s^2");
    for (size_t i = 0; i < SCREW_SIZE; i++)
        add_element(builder, wrench_labels[i], i < 3 ? "N" : "Nm");
}

struct signals signals_of_scene(const struct scene *scene, struct arena *arena)
{
    struct builder builder = {.arena = arena};
    add_shared_elements(&builder);
    struct object_signals *objects =
        ARENA_NEW(arena, struct object_signals, scene->world.model_count);
    for (size_t i = 0; i < scene->world.model_count; builder.owner++, i++)
        objects[i] = add_object(&builder, &scene->world.models[i], &scene->objects[i]);
    size_t *channels = ARENA_NEW(arena, size_t, scene->channel_count);
    for (size_t i = 0; i < scene->channel_count; builder.owner++, i++)
        channels[i] = add_controls(&builder, scene->channels[i].name, scene->channels[i].controls,
                                   scene->channels[i].control_count, NULL, NULL);
    for (size_t i = 0; i < scene->wait_for.count; i++) {
        const size_t *index = table_get(&builder.groups, scene->wait_for.items[i]);
        if (index)
            builder.all.groups[*index].required = true;
    }
    builder.all.objects = objects;
    builder.all.channels = channels;
    return builder.all;
}
