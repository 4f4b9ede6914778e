#include "adapters/click/mapping.h"

#include <stdlib.h>
#include <string.h>

#include "shm/base/text.h"

/* A quantity that is not here has no value type in Click, and is left out. */
static const struct {
    const char *sensor, *quantity;
    value_type type;
} QUANTITIES[] = {
    {"imu", "acceleration", VALUE_TYPE(Acceleration3D)},
    {"imu", "angular_velocity", VALUE_TYPE(AngularVelocity3D)},
    {"imu", "rpy", VALUE_TYPE(RPY)},
    {"force_torque", "force", VALUE_TYPE(Force3D)},
    {"force_torque", "torque", VALUE_TYPE(Torque3D)},
    {"motion", "position", VALUE_TYPE(Position)},
    {"motion", "rpy", VALUE_TYPE(RPY)},
    {"motion", "velocity", VALUE_TYPE(Velocity3D)},
    {"motion", "angular_velocity", VALUE_TYPE(AngularVelocity3D)},
    {"motion", "acceleration", VALUE_TYPE(Acceleration3D)},
    {"motion", "angular_acceleration", VALUE_TYPE(AngularAcceleration3D)},
    {"contact", "touching", VALUE_TYPE(Activated)},
    {"contact", "force", VALUE_TYPE(Force1D)},
    {"joint", "position", VALUE_TYPE(Angle)},
    {"joint", "velocity", VALUE_TYPE(AngularVelocity1D)},
    {"joint", "effort", VALUE_TYPE(Torque1D)},
};

struct reader {
    yoke_client *sim;
    struct mapping_options options;
    struct arena *arena;
};

static bool find(const struct reader *reader, const struct mapped_object *mapped, const char *name,
                 yoke_signal *signal)
{
    const char *path = arena_format(reader->arena, "%s/%s", mapped->name, name);
    return yoke_find(reader->sim, path, signal) == YOKE_OK;
}

static value_type effort_type(const char *unit)
{
    return strcmp(unit, "N") == 0 ? VALUE_TYPE(Force1D) : VALUE_TYPE(Torque1D);
}

/* Click has position, velocity and effort controls. It has no type for an MJCF actuator's input
 * that sets none of these, and only Multiple claims nothing false of it. */
static struct control describe_control(const yoke_element_info *element)
{
    double scale = element->sets ? element->scale : 1;
    switch (element->sets ? element->sets : element->mode) {
    case YOKE_POSITION:
    case YOKE_PRESCRIBED:
        return (struct control){.mode = YOKE_POSITION, VALUE_TYPE(Angle), scale};
    case YOKE_VELOCITY:
    case YOKE_ROTOR:
        return (struct control){.mode = YOKE_VELOCITY, VALUE_TYPE(AngularVelocity1D), scale};
    case YOKE_EVENT:
        return (struct control){.mode = YOKE_EVENT, VALUE_TYPE(Activated), scale};
    case YOKE_ACTUATOR:
        return (struct control){.mode = YOKE_EFFORT, VALUE_TYPE(Multiple), scale};
    default:
        return (struct control){.mode = YOKE_EFFORT,
                                effort_type(element->sets ? element->scaled_unit : element->unit),
                                scale};
    }
}

static bool belongs_to(const yoke_group_info *group, const char *object)
{
    size_t length = strcspn(group->name, "/");
    return strlen(object) == length && strncmp(group->name, object, length) == 0;
}

static bool is_chosen(struct words groups, const yoke_group_info *group)
{
    for (size_t i = 0; i < groups.count; i++)
        if (!strcmp(group->name, groups.items[i]))
            return true;
    return false;
}

/* Clients get the controls in the order of OBJ/control, however they are split into groups. */
static void read_controls(const struct reader *reader, struct mapped_object *mapped)
{
    yoke_signal signal;
    if (!find(reader, mapped, "control", &signal))
        return;
    size_t size = yoke_size(reader->sim, signal);
    struct control *all = ARENA_NEW(reader->arena, struct control, size);
    const yoke_group_info *group;
    for (size_t index = 0; (group = yoke_group_at(reader->sim, index)); index++) {
        if (!belongs_to(group, mapped->name) || !is_chosen(reader->options.groups, group))
            continue;
        for (size_t index_in_group = 0; index_in_group < group->count; index_in_group++) {
            size_t at = group->elements[index_in_group];
            const yoke_element_info *element = yoke_element_at(reader->sim, signal, at);
            all[at] = describe_control(element);
            all[at].name = arena_text(reader->arena, element->label);
            all[at].group = arena_text(reader->arena, group->name);
            all[at].index_in_group = index_in_group;
        }
    }
    for (size_t i = 0; i < size; i++) {
        if (all[i].mode == YOKE_EVENT)
            *ARENA_APPEND(reader->arena, mapped->events, mapped->event_count) = all[i];
        else if (all[i].name)
            *ARENA_APPEND(reader->arena, mapped->controls, mapped->control_count) = all[i];
    }
}

static void read_joints(const struct reader *reader, struct mapped_object *mapped)
{
    if (!find(reader, mapped, "joints/position", &mapped->joints[JOINT_POSITION]) ||
        !find(reader, mapped, "joints/velocity", &mapped->joints[JOINT_VELOCITY]) ||
        !find(reader, mapped, "joints/effort", &mapped->joints[JOINT_EFFORT]))
        return;
    const char *label;
    while ((label = yoke_label(reader->sim, mapped->joints[JOINT_POSITION], mapped->axis_count)))
        *ARENA_APPEND(reader->arena, mapped->axes, mapped->axis_count) =
            arena_text(reader->arena, label);
}

/* A joint with several axes repeats its force for each. */
static void read_wrenches(const struct reader *reader, struct mapped_object *mapped,
                          const yoke_object_info *object)
{
    yoke_signal *wrenches = ARENA_NEW(reader->arena, yoke_signal, mapped->axis_count);
    size_t found = 0;
    for (size_t i = 0; i < object->joint_count; i++) {
        const yoke_joint_info *joint = yoke_joint_at(reader->sim, object->first_joint + i);
        const char *name = arena_format(reader->arena, "joints/%s/wrench", joint->name);
        for (size_t axis = joint->first_axis; axis < joint->first_axis + joint->axis_count; axis++)
            found += axis < mapped->axis_count && find(reader, mapped, name, &wrenches[axis]);
    }
    mapped->wrenches = found == mapped->axis_count ? wrenches : NULL;
}

static void read_sensor(const struct reader *reader, struct mapped_object *mapped,
                        const yoke_sensor_info *info)
{
    struct sensor sensor = {.name = arena_text(reader->arena, info->name)};
    for (size_t i = 0; i < COUNT_OF(QUANTITIES); i++) {
        struct quantity quantity = {.type = QUANTITIES[i].type};
        if (strcmp(QUANTITIES[i].sensor, info->type) != 0 ||
            !find(reader, mapped,
                  arena_format(reader->arena, "sensors/%s/%s", info->name, QUANTITIES[i].quantity),
                  &quantity.signal))
            continue;
        if (quantity.type == VALUE_TYPE(Torque1D))
            quantity.type = effort_type(yoke_element_at(reader->sim, quantity.signal, 0)->unit);
        *ARENA_APPEND(reader->arena, sensor.quantities, sensor.quantity_count) = quantity;
    }
    if (sensor.quantity_count)
        *ARENA_APPEND(reader->arena, mapped->sensors, mapped->sensor_count) = sensor;
}

static void read_object(const struct reader *reader, struct mapping *mapping, size_t object)
{
    const yoke_object_info *info = yoke_object_at(reader->sim, object);
    struct mapped_object mapped = {.name = arena_text(reader->arena, info->name)};
    if (!find(reader, &mapped, "pose", &mapped.pose))
        return;
    read_joints(reader, &mapped);
    if (reader->options.joint_forces)
        read_wrenches(reader, &mapped, info);
    read_controls(reader, &mapped);
    const yoke_sensor_info *sensor;
    for (size_t i = 0; (sensor = yoke_sensor_at(reader->sim, i)); i++)
        if (sensor->object == object)
            read_sensor(reader, &mapped, sensor);
    *ARENA_APPEND(reader->arena, mapping->objects, mapping->count) = mapped;
}

static int check_wanted(yoke_client *sim, const char *name, struct report *report)
{
    struct hint hint = {.wrong = name};
    const yoke_object_info *object;
    for (size_t i = 0; (object = yoke_object_at(sim, i)); i++) {
        if (!strcmp(object->name, name))
            return 0;
        hint_offer(&hint, object->name);
    }
    const yoke_group_info *group;
    for (size_t i = 0; (group = yoke_group_at(sim, i)); i++) {
        if (!strchr(group->name, '/'))
            continue;
        if (!strcmp(group->name, name))
            return 0;
        hint_offer(&hint, group->name);
    }
    return report_error(report, options_place("objects", name),
                        "there is no object or control group named '%.80s'; %s", name,
                        hint_text(&hint));
}

int mapping_choose_groups(yoke_client *sim, struct words wanted, struct words *groups,
                          struct arena *arena, struct report *report)
{
    for (size_t i = 0; i < wanted.count; i++)
        if (check_wanted(sim, wanted.items[i], report) < 0)
            return -1;
    const yoke_group_info *group;
    for (size_t index = 0; (group = yoke_group_at(sim, index)); index++) {
        bool chosen = is_chosen(wanted, group);
        /* The default is every object's groups, which leaves out those of channels and FMUs. */
        const yoke_object_info *object;
        for (size_t i = 0; wanted.count == 0 && (object = yoke_object_at(sim, i)); i++)
            chosen |= belongs_to(group, object->name);
        for (size_t i = 0; i < wanted.count; i++)
            chosen |= belongs_to(group, wanted.items[i]);
        if (chosen)
            words_add(arena, groups, arena_text(arena, group->name));
    }
    return 0;
}

int mapping_watch_joints(yoke_client *sim, struct arena *arena)
{
    const yoke_object_info *object;
    int result = YOKE_OK;
    for (size_t i = 0; result == YOKE_OK && (object = yoke_object_at(sim, i)); i++) {
        const char *mark = arena_format(arena, "%s/forces/applied", object->name);
        if (object->joint_count && yoke_find(sim, mark, &(yoke_signal){0}) < 0)
            result = yoke_watch(sim, object->name);
    }
    return result;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct mapped_object *)a)->name, ((const struct mapped_object *)b)->name);
}

struct mapping mapping_read(yoke_client *sim, struct mapping_options options, struct arena *arena)
{
    struct reader reader = {sim, options, arena};
    struct mapping mapping = {0};
    for (size_t i = 0; yoke_object_at(sim, i); i++)
        read_object(&reader, &mapping, i);
    if (mapping.count)
        qsort(mapping.objects, mapping.count, sizeof *mapping.objects, by_name);
    return mapping;
}

static int claim(yoke_client *sim, struct control *controls, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        double *draft;
        int result = yoke_claim(sim, controls[i].group, &draft, NULL);
        if (result < 0)
            return result;
        controls[i].draft = draft + controls[i].index_in_group;
    }
    return YOKE_OK;
}

int mapping_claim(struct mapping *mapping, yoke_client *sim)
{
    int result = YOKE_OK;
    for (size_t i = 0; i < mapping->count && result == YOKE_OK; i++) {
        struct mapped_object *mapped = &mapping->objects[i];
        if ((result = claim(sim, mapped->controls, mapped->control_count)) == YOKE_OK)
            result = claim(sim, mapped->events, mapped->event_count);
    }
    return result;
}

const struct mapped_object *mapping_find(const struct mapping *mapping, const char *name)
{
    struct mapped_object key = {.name = (char *)name};
    return mapping->count ? bsearch(&key, mapping->objects, mapping->count, sizeof key, by_name)
                          : NULL;
}
