/* An object's `sensors`: of what type each is, where it is mounted, and how noisy it is. */
#include <string.h>

#include "kernel/scene/parts.h"
#include "shm/util/text.h"

struct mounting {
    const struct model *model;
    struct sensor sensor;
    struct pose frame; /* in the link: what the sensor's `position` and `rpy` are given in */
};

static int read_link(struct loader *loader, const struct entry *entry, void *to)
{
    struct mounting *mounting = to;
    const char *name;
    if (read_text(loader, entry, &name) < 0)
        return -1;
    mounting->sensor.link = model_find_link(mounting->model, name, entry->place, loader->report);
    return mounting->sensor.link == NONE ? -1 : 0;
}

static int read_joint(struct loader *loader, const struct entry *entry, void *to)
{
    struct mounting *mounting = to;
    const char *name;
    if (read_text(loader, entry, &name) < 0)
        return -1;
    size_t joint = model_find_joint(mounting->model, name, entry->place, loader->report);
    if (joint == NONE)
        return -1;
    mounting->sensor.link = mounting->model->joints[joint].child;
    mounting->frame = mounting->model->joints[joint].in_child;
    return 0;
}

static int read_axis(struct loader *loader, const struct entry *entry, void *to)
{
    struct mounting *mounting = to;
    const struct model *model = mounting->model;
    const char *name;
    if (read_text(loader, entry, &name) < 0)
        return -1;
    size_t axis = model_find_axis(model, name, entry->place, loader->report);
    if (axis == NONE)
        return -1;
    mounting->sensor.axis = axis;
    mounting->sensor.link = model->joints[model->axes[axis].joint].child;
    return 0;
}

static int read_noise(struct loader *loader, const struct entry *entry, void *to)
{
    struct sensor *sensor = to;
    const struct quantity *quantities = sensor->type->quantities;
    struct key keys[MOST_QUANTITIES + 1] = {0}, *key = keys;
    for (size_t i = 0; quantities[i].name; i++)
        if (quantities[i].elements != ELEMENTS_FLAG)
            *key++ = (struct key){quantities[i].name, read_not_negative,
                                  .offset = i * sizeof *sensor->noise};
    return read_keys(loader, entry, keys, sensor->noise);
}

/* clang-format off */
#define TYPE     {.name = "type"}
#define LINK     {"link", read_link, .offset = 0}
#define JOINT    {"joint", read_joint, .required = true}
#define AXIS     {"joint", read_axis, .required = true}
#define POSITION {"position", read_vector, .offset = offsetof(struct mounting, sensor.pose.position)}
#define RPY      {"rpy", read_rpy, .offset = offsetof(struct mounting, sensor.pose.rotation)}
#define NOISE    {"noise", read_noise, .offset = offsetof(struct mounting, sensor)}
/* clang-format on */

static const struct key *const MOUNT_KEYS[] = {
    [MOUNT_NONE] = (const struct key[]){TYPE, NOISE, {0}},
    [MOUNT_LINK] = (const struct key[]){TYPE, LINK, NOISE, {0}},
    [MOUNT_LINK_FRAME] = (const struct key[]){TYPE, LINK, POSITION, RPY, NOISE, {0}},
    [MOUNT_JOINT_FRAME] = (const struct key[]){TYPE, JOINT, POSITION, RPY, NOISE, {0}},
    [MOUNT_AXIS] = (const struct key[]){TYPE, AXIS, NOISE, {0}},
};

/* NULL, with an error, if the sensor names none. */
static const struct sensor_type *find_type(struct loader *loader, const struct entry *sensor)
{
    const struct entry *entry = entry_find(sensor, "type");
    struct hint hint = {.wrong = entry ? entry->value->text : ""};
    for (const struct sensor_type *type = sensor_types; type->name; type++) {
        if (!strcmp(type->name, hint.wrong))
            return type;
        hint_offer(&hint, type->name);
    }
    if (*hint.wrong)
        report_keep(loader->report, entry ? entry->place : sensor->place,
                    "unknown sensor type '%.80s'; %s", hint.wrong, hint_text(&hint));
    else
        report_keep(loader->report, sensor->place,
                    "the sensor '%s' has no type; write {type: TYPE}, with one of: %s", sensor->key,
                    hint.choices);
    return NULL;
}

static int read_sensor(struct loader *loader, const struct entry *entry, const struct model *model,
                       struct sensor *sensor)
{
    if (check_name(loader, "sensor", entry->key, entry->place) < 0)
        return -1;
    const struct sensor_type *type = find_type(loader, entry);
    struct mounting mounting = {
        .model = model,
        .sensor = {entry->key, type, .link = model->order[0], .axis = NONE, .pose = POSE_IDENTITY},
        .frame = POSE_IDENTITY,
    };
    if (!type || read_keys(loader, entry, MOUNT_KEYS[type->mount], &mounting) < 0)
        return -1;
    *sensor = mounting.sensor;
    sensor->pose = pose_compose(mounting.frame, sensor->pose);
    return 0;
}

int read_sensors(struct loader *loader, const struct entry *entry, const struct model *model,
                 struct object *object)
{
    if (expect_map(loader, entry) < 0)
        return -1;
    object->sensor_count = entry->value->count;
    object->sensors = ARENA_NEW(loader->arena, struct sensor, object->sensor_count);
    for (size_t i = 0; i < object->sensor_count; i++)
        if (read_sensor(loader, &entry->value->entries[i], model, &object->sensors[i]) < 0)
            return -1;
    return 0;
}
