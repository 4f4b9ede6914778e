#include "adapters/click/cast.h"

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
    struct casting casting;
    struct arena *arena;
};

static bool find(const struct reader *reader, const struct actor *actor, const char *name,
                 yoke_signal *signal)
{
    const char *path = arena_format(reader->arena, "%s/%s", actor->name, name);
    return yoke_find(reader->sim, path, signal) == YOKE_OK;
}

static value_type effort_type(const yoke_element_info *element)
{
    return strcmp(element->unit, "N") == 0 ? VALUE_TYPE(Force1D) : VALUE_TYPE(Torque1D);
}

/* Click knows three kinds of control. An MJCF actuator's input passes for an effort. */
static struct control describe_control(const yoke_element_info *element)
{
    switch (element->mode) {
    case YOKE_POSITION:
    case YOKE_PRESCRIBED:
        return (struct control){.mode = YOKE_POSITION, .type = VALUE_TYPE(Angle)};
    case YOKE_VELOCITY:
    case YOKE_ROTOR:
        return (struct control){.mode = YOKE_VELOCITY, .type = VALUE_TYPE(AngularVelocity1D)};
    case YOKE_EVENT:
        return (struct control){.mode = YOKE_EVENT, .type = VALUE_TYPE(Activated)};
    default:
        return (struct control){.mode = YOKE_EFFORT, .type = effort_type(element)};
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
static void read_controls(const struct reader *reader, struct actor *actor)
{
    yoke_signal signal;
    if (!find(reader, actor, "control", &signal))
        return;
    size_t size = yoke_size(reader->sim, signal);
    struct control *all = ARENA_NEW(reader->arena, struct control, size);
    const yoke_group_info *group;
    for (size_t index = 0; (group = yoke_group_at(reader->sim, index)); index++) {
        if (!belongs_to(group, actor->name) || !is_chosen(reader->casting.groups, group))
            continue;
        for (size_t rank = 0; rank < group->count; rank++) {
            size_t at = group->elements[rank];
            const yoke_element_info *element = yoke_element_at(reader->sim, signal, at);
            all[at] = describe_control(element);
            all[at].name = arena_text(reader->arena, element->label);
            all[at].group = arena_text(reader->arena, group->name);
            all[at].rank = rank;
        }
    }
    for (size_t i = 0; i < size; i++) {
        if (all[i].mode == YOKE_EVENT)
            *ARENA_APPEND(reader->arena, actor->events, actor->event_count) = all[i];
        else if (all[i].name)
            *ARENA_APPEND(reader->arena, actor->controls, actor->control_count) = all[i];
    }
}

static void read_joints(const struct reader *reader, struct actor *actor)
{
    if (!find(reader, actor, "joints/position", &actor->joints[JOINT_POSITION]) ||
        !find(reader, actor, "joints/velocity", &actor->joints[JOINT_VELOCITY]) ||
        !find(reader, actor, "joints/effort", &actor->joints[JOINT_EFFORT]))
        return;
    const char *label;
    while ((label = yoke_label(reader->sim, actor->joints[JOINT_POSITION], actor->axis_count)))
        *ARENA_APPEND(reader->arena, actor->axes, actor->axis_count) =
            arena_text(reader->arena, label);
}

/* A joint with several axes repeats its force for each. */
static void read_wrenches(const struct reader *reader, struct actor *actor,
                          const yoke_object_info *object)
{
    yoke_signal *wrenches = ARENA_NEW(reader->arena, yoke_signal, actor->axis_count);
    size_t found = 0;
    for (size_t i = 0; i < object->joint_count; i++) {
        const yoke_joint_info *joint = yoke_joint_at(reader->sim, object->first_joint + i);
        const char *name = arena_format(reader->arena, "joints/%s/wrench", joint->name);
        for (size_t axis = joint->first_axis; axis < joint->first_axis + joint->axis_count; axis++)
            found += axis < actor->axis_count && find(reader, actor, name, &wrenches[axis]);
    }
    actor->wrenches = found == actor->axis_count ? wrenches : NULL;
}

static void read_sensor(const struct reader *reader, struct actor *actor,
                        const yoke_sensor_info *info)
{
    struct sensor sensor = {.name = arena_text(reader->arena, info->name)};
    for (size_t i = 0; i < COUNT_OF(QUANTITIES); i++) {
        struct quantity quantity = {.type = QUANTITIES[i].type};
        if (strcmp(QUANTITIES[i].sensor, info->type) != 0 ||
            !find(reader, actor,
                  arena_format(reader->arena, "sensors/%s/%s", info->name, QUANTITIES[i].quantity),
                  &quantity.signal))
            continue;
        if (quantity.type == VALUE_TYPE(Torque1D))
            quantity.type = effort_type(yoke_element_at(reader->sim, quantity.signal, 0));
        *ARENA_APPEND(reader->arena, sensor.quantities, sensor.quantity_count) = quantity;
    }
    if (sensor.quantity_count)
        *ARENA_APPEND(reader->arena, actor->sensors, actor->sensor_count) = sensor;
}

static void read_actor(const struct reader *reader, struct cast *cast, size_t object)
{
    const yoke_object_info *info = yoke_object_at(reader->sim, object);
    struct actor actor = {.name = arena_text(reader->arena, info->name)};
    if (!find(reader, &actor, "pose", &actor.pose))
        return;
    read_joints(reader, &actor);
    if (reader->casting.joint_forces)
        read_wrenches(reader, &actor, info);
    read_controls(reader, &actor);
    const yoke_sensor_info *sensor;
    for (size_t i = 0; (sensor = yoke_sensor_at(reader->sim, i)); i++)
        if (sensor->object == object)
            read_sensor(reader, &actor, sensor);
    *ARENA_APPEND(reader->arena, cast->actors, cast->count) = actor;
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

int cast_choose(yoke_client *sim, struct words wanted, struct words *groups, struct arena *arena,
                struct report *report)
{
    for (size_t i = 0; i < wanted.count; i++)
        if (check_wanted(sim, wanted.items[i], report) < 0)
            return -1;
    const yoke_group_info *group;
    for (size_t index = 0; (group = yoke_group_at(sim, index)); index++) {
        bool chosen = is_chosen(wanted, group);
        /* By default not a channel's, nor what an FMU sets, whose groups are named after it. */
        const yoke_object_info *object;
        for (size_t i = 0; wanted.count == 0 && (object = yoke_object_at(sim, i)); i++)
            chosen |= belongs_to(group, object->name);
        for (size_t i = 0; i < wanted.count; i++)
            chosen |= belongs_to(group, wanted.items[i]);
        if (chosen)
            *ARENA_APPEND(arena, groups->items, groups->count) = arena_text(arena, group->name);
    }
    return 0;
}

int cast_watch(yoke_client *sim, struct arena *arena)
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
    return strcmp(((const struct actor *)a)->name, ((const struct actor *)b)->name);
}

struct cast cast_read(yoke_client *sim, struct casting casting, struct arena *arena)
{
    struct reader reader = {sim, casting, arena};
    struct cast cast = {0};
    for (size_t i = 0; yoke_object_at(sim, i); i++)
        read_actor(&reader, &cast, i);
    if (cast.count)
        qsort(cast.actors, cast.count, sizeof *cast.actors, by_name);
    return cast;
}

static int claim(yoke_client *sim, struct control *controls, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        double *draft;
        int result = yoke_claim(sim, controls[i].group, &draft, NULL);
        if (result < 0)
            return result;
        controls[i].draft = draft + controls[i].rank;
    }
    return YOKE_OK;
}

int cast_claim(struct cast *cast, yoke_client *sim)
{
    int result = YOKE_OK;
    for (size_t i = 0; i < cast->count && result == YOKE_OK; i++) {
        struct actor *actor = &cast->actors[i];
        if ((result = claim(sim, actor->controls, actor->control_count)) == YOKE_OK)
            result = claim(sim, actor->events, actor->event_count);
    }
    return result;
}

const struct actor *cast_find(const struct cast *cast, const char *name)
{
    struct actor key = {.name = (char *)name};
    return cast->count ? bsearch(&key, cast->actors, cast->count, sizeof key, by_name) : NULL;
}
