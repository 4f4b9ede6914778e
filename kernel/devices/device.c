/* Makes a device from its description, whichever reader that came from, and describes one again. */
#include "kernel/devices/device.h"

#include <string.h>

#include "kernel/model/dynamics.h"
#include "shm/base/number.h"

#define NOISE_PREFIX "noise."

const struct device_type *device_type_named(const char *name)
{
    const struct device_type *const *type = device_types;
    while (*type && strcmp((*type)->name, name) != 0)
        type++;
    return *type;
}

static size_t count_of(const struct device_key *key)
{
    return key->form == KEY_PAIR ? 2 : key->form == KEY_VECTOR ? 3 : 1;
}

static bool is_allowed(const struct device_key *key, double value)
{
    for (const struct key_word *word = key->words; word && word->word; word++)
        if (word->value == value)
            return true;
    if (key->form == KEY_FLAG)
        return value == 0 || value == 1;
    return !key->words && value >= key->least && value <= key->most &&
           (key->form != KEY_WHOLE || value == floor(value));
}

static int store(const struct device_key *key, const struct device_setting *setting, void *to,
                 struct report *report)
{
    struct numbers given = setting->numbers;
    if (key->form != KEY_LIST && given.count != count_of(key))
        return report_error(report, setting->place, "'%s' has %zu numbers; expected %zu",
                            setting->key, given.count, count_of(key));
    for (size_t i = 0; i < given.count; i++)
        if (!is_allowed(key, given.values[i]))
            return report_error(report, setting->place, "'%s' is %s; expected %s", setting->key,
                                NUMBER(given.values[i]),
                                key->expected ? key->expected : "one of its choices");
    if (key->form == KEY_LIST)
        *(struct numbers *)to = given;
    else
        memcpy(to, given.values, given.count * sizeof *given.values);
    return 0;
}

static int apply_setting(struct device *device, const struct device_setting *setting,
                         struct report *report)
{
    static const struct device_key deviation = {"noise", 0, KEY_NUMBER, NOT_NEGATIVE};
    const struct device_type *type = device->type;
    for (const struct device_key *key = type->keys; key && key->name; key++)
        if (!strcmp(key->name, setting->key))
            return store(key, setting, (char *)device->parameters + key->offset, report);
    bool is_noise = !strncmp(setting->key, NOISE_PREFIX, strlen(NOISE_PREFIX));
    for (size_t i = 0; is_noise && type->outputs[i].name; i++)
        if (!strcmp(type->outputs[i].name, setting->key + strlen(NOISE_PREFIX)) &&
            output_takes_noise(&type->outputs[i]))
            return store(&deviation, setting, &device->noise[i], report);
    return report_error(report, setting->place, "a %s has no key '%.80s'; take it out", type->name,
                        setting->key);
}

int device_create(struct device *device, const struct device_description *description,
                  const struct device_setup *setup)
{
    const struct device_type *type = device_type_named(description->type);
    if (!type || (type->mount == MOUNT_AXIS) != (description->axis != NONE))
        return report_error(setup->report, description->place,
                            "there can be no device of type '%.80s' here; take it out",
                            description->type);
    *device = (struct device){type,
                              description->name,
                              description->place,
                              description->link,
                              description->axis,
                              description->pose,
                              arena_alloc(setup->arena, 1, type->parameter_size),
                              .controls = type->controls};
    if (type->defaults)
        memcpy(device->parameters, type->defaults, type->parameter_size);
    for (size_t i = 0; i < description->setting_count; i++)
        if (apply_setting(device, &description->settings[i], setup->report) < 0)
            return -1;
    return type->setup ? type->setup(device, setup) : 0;
}

struct device_description device_describe(const struct device *device, struct arena *arena)
{
    const struct device_type *type = device->type;
    struct device_description description = {type->name,   device->name, device->place,
                                             device->link, device->axis, .pose = device->pose};
    for (const struct device_key *key = type->keys; key && key->name; key++) {
        const void *at = (const char *)device->parameters + key->offset;
        struct numbers numbers = key->form == KEY_LIST ? *(const struct numbers *)at
                                                       : (struct numbers){at, count_of(key)};
        description_set(&description, key->name, numbers, device->place, arena);
    }
    for (size_t i = 0; type->outputs[i].name; i++)
        if (device->noise[i] > 0)
            description_set(&description,
                            arena_format(arena, NOISE_PREFIX "%s", type->outputs[i].name),
                            (struct numbers){&device->noise[i], 1}, device->place, arena);
    return description;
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
    };
    return sizes[output->elements];
}
