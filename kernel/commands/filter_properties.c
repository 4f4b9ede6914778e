/* The keys of filters as properties: OBJECT/sensors/NAME/KEY/QUANTITY, the same under `devices`,
 * and OBJECT/control/KEY. */
#include "kernel/commands/properties.h"
#include "kernel/devices/filters/filters.h"
#include "shm/base/text.h"

static struct object *object_of(const struct target *target)
{
    return &target->draft->scene.objects[target->object];
}

/* A draft's list of devices is a plain copy, with no room for the filters that may be added. */
static void make_appendable(struct object *object, struct arena *arena)
{
    struct device *devices = NULL;
    size_t count = 0;
    for (size_t i = 0; i < object->device_count; i++)
        *ARENA_APPEND(arena, devices, count) = object->devices[i];
    object->devices = devices;
}

static int fit(const struct target *target)
{
    struct device_setup setup = {target->model, target->draft->scene.world.step_size,
                                 &target->draft->arena, &target->request->report};
    if (filters_fit(object_of(target), &setup) < 0)
        return -1;
    draft_fit_filters(target->draft, target->object);
    return 0;
}

static const double *key_in(const struct device *device, size_t offset)
{
    return (const double *)((const char *)filters_of(device) + offset);
}

static int get_response(const struct target *target, double *values)
{
    for (size_t i = 0; i < target->count; i++)
        values[i] = *key_in(control_filter_of(object_of(target), target->first + i),
                            target->property->offset);
    return 0;
}

static int set_response(const struct target *target, const double *values)
{
    struct object *object = object_of(target);
    make_appendable(object, &target->draft->arena);
    for (size_t i = 0; i < target->count; i++) {
        struct device *filter = control_filter_of(object, target->first + i);
        if (!filter)
            filter = control_filter_add(object, target->first + i, NOWHERE, &target->draft->arena);
        struct device_setting setting = {
            strchr(target->property->name, '/') + 1, {values + i, 1}, NOWHERE};
        if (device_set(filter, &setting, &target->draft->arena, &target->request->report) < 0)
            return -1;
    }
    return fit(target);
}

static int get_key(const struct target *target, double *values)
{
    const double *own = key_in(&object_of(target)->devices[target->device], target->key.offset);
    memcpy(values, own + target->first, target->count * sizeof *values);
    return 0;
}

static int set_key(const struct target *target, const double *values)
{
    struct object *object = object_of(target);
    struct arena *arena = &target->draft->arena;
    make_appendable(object, arena);
    double all[3];
    size_t count = target->key.form == KEY_AXES ? 3 : 1;
    memcpy(all, key_in(&object->devices[target->device], target->key.offset), count * sizeof *all);
    memcpy(all + target->first, values, target->count * sizeof *all);
    struct device_setting setting = {device_key_name(&target->key, arena), {all, count}, NOWHERE};
    if (device_set(&object->devices[target->device], &setting, arena, &target->request->report) < 0)
        return -1;
    return fit(target);
}

#define RESPONSE(key)                                                                              \
    {"control/" #key,                                                                              \
     OF_CONTROLS,                                                                                  \
     0,                                                                                            \
     -INFINITY,                                                                                    \
     offsetof(struct filters, response.key),                                                       \
     get_response,                                                                                 \
     set_response,                                                                                 \
     .takes_one_for_all = true}

#define GAIN(key)                                                                                  \
    {"control/" #key,          OF_CONTROLS, 0, 0, offsetof(struct gains, key), get_gain, set_gain, \
     .takes_one_for_all = true}

#define WIRING(key)                                                                                \
    {"control/wiring/" #key, OF_CONTROLS, 0, -INFINITY, offsetof(struct wiring, key), get_wiring,  \
     .set = set_wiring}

const struct property RESPONSE_PROPERTIES[] = {
    RESPONSE(delay),
    RESPONSE(lag),
    RESPONSE(backlash),
    RESPONSE(stuck),
    RESPONSE(loss),
    RESPONSE(offset),
    GAIN(kp),
    GAIN(kd),
    {"control/mode", OF_CONTROLS, 0, 0, 0, get_mode, set_mode, .takes_one_for_all = true},
    WIRING(output),
    WIRING(low),
    WIRING(high),
    WIRING(disarmed),
    WIRING(pulse_min),
    WIRING(pulse_max),
    WIRING(instance),
    {0}};

static int find_device(struct target *target, const char *folder, const char *name)
{
    const struct object *object = object_of(target);
    enum device_kind kind = strcmp(folder, "sensors") ? DEVICE_OTHER : DEVICE_SENSOR;
    struct hint hint = {.wrong = name};
    for (target->device = 0; target->device < object->device_count; target->device++) {
        const struct device *device = &object->devices[target->device];
        if (device->type->kind == kind && !strcmp(device->name, name))
            return 0;
        if (device->type->kind == kind)
            hint_offer(&hint, device->name);
    }
    return refuse(target->request, "'%s' has nothing called '%s' among its %s; %s",
                  target->model->name, name, folder, hint_text(&hint));
}

static int pick_axis(struct target *target, const char *label)
{
    static const char *const labels[] = {"x",   "y",    "z",     "roll", "pitch",
                                         "yaw", "east", "north", "up"};
    target->count = target->key.form == KEY_AXES && !label ? 3 : 1;
    for (size_t i = 0; label && target->key.form == KEY_AXES && i < COUNT_OF(labels); i++) {
        target->first = i % 3;
        if (!strcmp(labels[i], label))
            return 0;
    }
    return label ? refuse(target->request, "'%s' names no axis; %s", target->path,
                          target->key.form == KEY_AXES ? "expected x, y or z"
                                                       : "leave the brackets out")
                 : 0;
}

int resolve_filter_key(struct target *target, char *rest, const char *label)
{
    static const struct property property = {"", OF_OBJECT, 0,       -INFINITY,
                                             0,  get_key,   set_key, .takes_one_for_all = true};
    const char *folder = strsep(&rest, "/"), *name = strsep(&rest, "/");
    if (find_device(target, folder, name) < 0)
        return -1;
    const struct device *device = &object_of(target)->devices[target->device];
    struct device_key keys[MOST_KEYS];
    size_t count = device_keys(device->type, device->outputs, keys);
    struct hint hint = {.wrong = rest ? rest : ""};
    char whole[512] = ""; /* the paths that it is the start of */
    target->property = &property;
    for (const struct device_key *key = keys; key < keys + count; key++) {
        if (!key->of_filter || key->offset >= offsetof(struct filters, response))
            continue;
        const char *path =
            key->quantity ? arena_format(&target->request->arena, "%s/%s", key->name, key->quantity)
                          : key->name;
        target->key = *key;
        if (!strcmp(path, hint.wrong))
            return pick_axis(target, label);
        hint_offer(&hint, path);
        if (!strcmp(key->name, hint.wrong))
            text_append(whole, sizeof whole, "%s'%s'", *whole ? ", " : "", path);
    }
    if (*whole)
        return refuse(target->request, "'%s' needs a quantity; expected %s", target->path, whole);
    return refuse(target->request, "'%s' names no property; %s", target->path, hint_text(&hint));
}
