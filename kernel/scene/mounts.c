/* An object's `sensors`: of what type each is, where it is mounted, and how noisy it is. */
#include <string.h>

#include "kernel/scene/parts.h"
#include "shm/base/text.h"

enum { MOST_SENSORS = 1000 };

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
        if (quantities[i].elements != ELEMENTS_FLAG && quantities[i].elements != ELEMENTS_POSE)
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

static const struct key OPTICS_MOUNT_KEYS[] = {TYPE, LINK, POSITION, RPY, {0}};

static const struct sensor_type *type_named(const char *name)
{
    for (const struct sensor_type *type = sensor_types; type->name; type++)
        if (!strcmp(type->name, name))
            return type;
    return NULL;
}

/* NULL, with an error, if the sensor names none. */
static const struct sensor_type *find_type(struct loader *loader, const struct entry *sensor)
{
    const struct entry *entry = entry_find(sensor, "type");
    struct hint hint = {.wrong = entry ? entry->value->text : ""};
    if (type_named(hint.wrong))
        return type_named(hint.wrong);
    for (const struct sensor_type *type = sensor_types; type->name; type++)
        hint_offer(&hint, type->name);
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
    if (!type)
        return -1;
    if (has_optics(&mounting.sensor)
            ? read_optics(loader, entry, OPTICS_MOUNT_KEYS, &mounting.sensor) < 0 ||
                  read_known_keys(loader, entry, OPTICS_MOUNT_KEYS, &mounting) < 0
            : read_keys(loader, entry, MOUNT_KEYS[type->mount], &mounting) < 0)
        return -1;
    *sensor = mounting.sensor;
    sensor->pose = pose_compose(mounting.frame, sensor->pose);
    return 0;
}

static int add_gimbal(struct loader *loader, struct place place, const struct subject *subject,
                      struct sensor *sensor)
{
    static const char *const angles[] = {"roll", "pitch", "yaw"};
    struct object *object = subject->object;
    const char *claim = arena_format(loader->arena, "%s/%s", subject->model->name, sensor->name);
    for (size_t i = 0; i < object->control_count; i++)
        if (!strcmp(object->controls[i].claim, claim))
            return report_error(loader->report, place,
                                "the gimbal '%s' has the name of a group; give it another",
                                sensor->name);
    sensor->gimbal = object->control_count;
    for (size_t i = 0; i < COUNT_OF(angles); i++) {
        const char *label = arena_format(loader->arena, "%s:%s", sensor->name, angles[i]);
        if (add_prescribed_control(loader, object, label, claim, place) < 0)
            return -1;
    }
    return 0;
}

static int add_sensor(struct loader *loader, struct sensor sensor, struct place place,
                      const struct subject *subject)
{
    struct object *object = subject->object;
    sensor.gimbal = NONE;
    if (object->sensor_count == MOST_SENSORS)
        return report_error(loader->report, place, "'%s' has too many sensors; keep to %d",
                            subject->model->name, MOST_SENSORS);
    if ((has_optics(&sensor) &&
         settle_optics(loader, place, subject->scene->world.step_size, &sensor) < 0) ||
        (sensor.optics.gimbal && add_gimbal(loader, place, subject, &sensor) < 0))
        return -1;
    *ARENA_APPEND(loader->arena, object->sensors, object->sensor_count) = sensor;
    return 0;
}

static int add_written_sensor(struct loader *loader, const struct entry *entry,
                              const struct subject *subject)
{
    struct sensor sensor;
    if (read_sensor(loader, entry, subject->model, &sensor) < 0)
        return -1;
    if (sensor.type == type_named("gps") && !subject->scene->has_origin)
        return report_error(loader->report, entry->place,
                            "the gps '%s' has no place on Earth; give the scene an 'origin' such "
                            "as {latitude: 47.4, longitude: 8.5}",
                            sensor.name);
    if (subject->late && has_optics(&sensor))
        return report_error(loader->report, entry->place,
                            "there is no room for the %s '%s' in a world that runs; put its object "
                            "in the scene",
                            sensor.type->name, sensor.name);
    return add_sensor(loader, sensor, entry->place, subject);
}

/* A file's names need differ only within one link. `taken` gives the last rank of each name. */
static const char *take_name(struct table *taken, const char *name, struct arena *arena)
{
    const char *unique = name;
    for (int *rank = table_get(taken, name); table_get(taken, unique);)
        unique = arena_format(arena, "%s_%d", name, ++*rank);
    table_put(taken, unique, arena_copy(arena, &(int){1}, 1, sizeof(int)), arena);
    return unique;
}

static int add_file_sensor(struct loader *loader, const struct file_sensor *found,
                           const struct entry *written, struct table *taken,
                           const struct subject *subject)
{
    const char *name = make_name(found->name, found->type, loader->arena);
    struct sensor sensor = {name,
                            type_named(found->type),
                            found->link,
                            NONE,
                            found->pose,
                            {found->noise[0], found->noise[1]},
                            .optics = found->optics};
    if (entry_find(written, name) || !sensor.type)
        return 0;
    if (subject->late && has_optics(&sensor)) {
        report_warning(loader->report, found->place,
                       "there is no room for the %s '%s' in a world that runs; leaving it out",
                       found->type, name);
        return 0;
    }
    sensor.name = take_name(taken, name, loader->arena);
    subject->scene->has_origin |= sensor.type == type_named("gps");
    return add_sensor(loader, sensor, found->place, subject);
}

int read_sensors(struct loader *loader, const struct entry *sensors, const struct subject *subject)
{
    if (sensors && expect_map(loader, sensors) < 0)
        return -1;
    for (size_t i = 0; sensors && i < sensors->value->count; i++) {
        const struct entry *entry = &sensors->value->entries[i];
        bool wanted;
        if ((!parse_switch(entry->value->text, &wanted) || wanted) &&
            add_written_sensor(loader, entry, subject) < 0)
            return -1;
    }
    struct table taken = {0};
    for (size_t i = 0; subject->model->sensor_count && i < subject->object->sensor_count; i++)
        take_name(&taken, subject->object->sensors[i].name, loader->arena);
    for (size_t i = 0; i < subject->model->sensor_count; i++)
        if (add_file_sensor(loader, &subject->model->sensors[i], sensors, &taken, subject) < 0)
            return -1;
    return 0;
}
