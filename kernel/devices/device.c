/* Makes a device from its description, whichever reader that came from, and describes one again. */
#include "kernel/devices/device.h"

#include <string.h>

#include "kernel/devices/filters/filters.h"
#include "kernel/model/dynamics.h"
#include "shm/base/number.h"

const struct device_type *device_type_named(const char *name)
{
    const struct device_type *const *type = device_types;
    while (*type && strcmp((*type)->name, name) != 0)
        type++;
    return *type;
}

size_t device_key_count(const struct device_key *key)
{
    return key->form == KEY_PAIR ? 2 : key->form == KEY_VECTOR || key->form == KEY_AXES ? 3 : 1;
}

static bool is_list(const struct device_key *key)
{
    return key->form == KEY_LIST || key->form == KEY_JOINTS;
}

static bool is_allowed(const struct device_key *key, double value)
{
    for (const struct key_word *word = key->words; word && word->word; word++)
        if (word->value == value)
            return true;
    if (key->form == KEY_FLAG)
        return value == 0 || value == 1;
    return !key->words && value >= key->least && value <= key->most &&
           ((key->form != KEY_WHOLE && key->form != KEY_JOINTS) || value == floor(value));
}

static int store(const struct device_key *key, const struct device_setting *setting, void *to,
                 struct report *report)
{
    struct numbers given = setting->numbers;
    bool for_all = key->form == KEY_AXES && given.count == 1;
    if (!is_list(key) && !for_all && given.count != device_key_count(key))
        return report_error(report, setting->place, "'%s' has %zu numbers; expected %zu",
                            setting->key, given.count, device_key_count(key));
    for (size_t i = 0; i < given.count; i++)
        if (!is_allowed(key, given.values[i]))
            return report_error(report, setting->place, "'%s' is %s; expected %s", setting->key,
                                NUMBER(given.values[i]),
                                key->expected           ? key->expected
                                : key->form == KEY_FLAG ? "0 or 1"
                                                        : "one of its choices");
    if (is_list(key))
        *(struct numbers *)to = given;
    for (size_t i = 0; !is_list(key) && i < device_key_count(key); i++)
        ((double *)to)[i] = given.values[for_all ? 0 : i];
    return 0;
}

size_t device_keys(const struct device_type *type, const struct output *outputs,
                   struct device_key keys[MOST_KEYS])
{
    size_t count = 0;
    for (const struct device_key *key = type->keys; key && key->name; key++)
        keys[count++] = *key;
    return filter_keys(type, outputs, keys, count);
}

const char *device_key_name(const struct device_key *key, struct arena *arena)
{
    return key->quantity ? arena_format(arena, "%s.%s", key->name, key->quantity) : key->name;
}

/* A setting may leave out the quantity, if there is only one. */
static const struct device_key *find_key(const struct device_key *keys, size_t count,
                                         const char *setting)
{
    const struct device_key *found = NULL;
    size_t length = strcspn(setting, ".");
    for (const struct device_key *key = keys; key < keys + count; key++) {
        if (strncmp(key->name, setting, length) != 0 || key->name[length] ||
            (setting[length] &&
             (!key->quantity || strcmp(key->quantity, setting + length + 1) != 0)))
            continue;
        if (found)
            return NULL;
        found = key;
    }
    return found;
}

int device_set(struct device *device, const struct device_setting *setting, struct arena *arena,
               struct report *report)
{
    struct device_key keys[MOST_KEYS];
    const struct device_key *key =
        find_key(keys, device_keys(device->type, device->outputs, keys), setting->key);
    if (!key)
        return report_error(report, setting->place, "a %s has no key '%.80s'; take it out",
                            device->type->name, setting->key);
    if (key->of_filter && !device->filters)
        device->filters = ARENA_NEW(arena, struct filters, 1);
    char *holder = key->of_filter ? (char *)device->filters : device->parameters;
    return store(key, setting, holder + key->offset, report);
}

struct device device_new(const struct device_type *type, const char *name, struct place place,
                         struct arena *arena)
{
    struct device device = {type,
                            name,
                            place,
                            .axis = NONE,
                            .pose = POSE_IDENTITY,
                            .parameters = arena_alloc(arena, 1, type->parameter_size),
                            .outputs = type->outputs,
                            .state_size = type->state_size,
                            .controls = type->controls};
    if (type->defaults)
        memcpy(device.parameters, type->defaults, type->parameter_size);
    return device;
}

/* Only a damaged file can hold an index that is out of range. */
static int check_joints(const struct device *device, const struct device_setup *setup)
{
    for (const struct device_key *key = device->type->keys; key && key->name; key++) {
        const struct numbers *axes = (const void *)((char *)device->parameters + key->offset);
        for (size_t i = 0; key->form == KEY_JOINTS && i < axes->count; i++)
            if (axes->values[i] >= (double)setup->model->axis_count)
                return report_error(setup->report, device->place,
                                    "'%s' has a joint that '%s' lacks; give it by name", key->name,
                                    setup->model->name);
    }
    return 0;
}

int device_create(struct device *device, const struct device_description *description,
                  const struct device_setup *setup)
{
    const struct device_type *type = device_type_of(description, setup->arena);
    if (!type || (type->mount == MOUNT_AXIS) != (description->axis != NONE))
        return report_error(setup->report, description->place,
                            "there can be no device of type '%.80s' here; take it out",
                            description->type);
    *device = device_new(type, description->name, description->place, setup->arena);
    device->link = description->link;
    device->axis = description->axis;
    device->pose = description->pose;
    device->ros_names = description->ros_names;
    for (size_t i = 0; i < description->setting_count; i++)
        if (device_set(device, &description->settings[i], setup->arena, setup->report) < 0)
            return -1;
    if (check_joints(device, setup) < 0)
        return -1;
    return type->setup ? type->setup(device, setup) : 0;
}

struct device_description device_describe(const struct device *device, struct arena *arena)
{
    static const double zeros[3];
    const struct device_type *type = device->type;
    struct device_description description = {type->name,   device->name, device->place,
                                             device->link, device->axis, .pose = device->pose};
    description.ros_names = device->ros_names;
    struct device_key keys[MOST_KEYS];
    size_t count = device_keys(type, device->outputs, keys);
    for (const struct device_key *key = keys; key < keys + count; key++) {
        const char *holder = key->of_filter ? (const char *)filters_of(device) : device->parameters;
        const void *at = holder + key->offset, *usual = zeros;
        if (!key->of_filter && type->defaults)
            usual = (const char *)type->defaults + key->offset;
        struct numbers numbers = is_list(key) ? *(const struct numbers *)at
                                              : (struct numbers){at, device_key_count(key)};
        if (key->optional && !memcmp(at, usual, device_key_count(key) * sizeof(double)))
            continue;
        const double *values = numbers.values;
        if (key->form == KEY_AXES && values[0] == values[1] && values[1] == values[2])
            numbers.count = 1;
        description_set(&description, device_key_name(key, arena), numbers, device->place, arena);
    }
    return description;
}

struct pose device_start_pose(const struct device_context *context)
{
    struct arena scratch = {0};
    struct pose *poses = ARENA_NEW(&scratch, struct pose, context->model->link_count);
    model_link_poses(context->model, poses);
    struct pose pose = pose_compose(poses[context->device->link], context->device->pose);
    arena_free(&scratch);
    return pose;
}

size_t output_size(const struct output *output, const struct model *model)
{
    size_t dofs = dynamics_shown_dofs(model);
    const size_t sizes[] = {
        [ELEMENTS_FLAG] = 1,
        [ELEMENTS_ONE] = 1,
        [ELEMENTS_XYZ] = 3,
        [ELEMENTS_RPY] = 3,
        [ELEMENTS_POSE] = 7,
        [ELEMENTS_FIX] = 3,
        [ELEMENTS_PER_DOF] = dofs,
        [ELEMENTS_MASS_MATRIX] = dofs * dofs,
        [ELEMENTS_JACOBIAN] = 6 * dofs,
        [ELEMENTS_QUATERNION] = 4,
        [ELEMENTS_NUMBERED] = output->count,
    };
    return sizes[output->elements];
}
