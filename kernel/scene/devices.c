/* Gives an object its devices: those that it implies, those of the scene, and those of its file. */
#include <string.h>

#include "kernel/devices/actuators/native_actuators.h"
#include "kernel/devices/actuators/prescribed_base.h"
#include "kernel/devices/actuators/trajectories.h"
#include "kernel/devices/air/flow.h"
#include "kernel/devices/filters/filters.h"
#include "kernel/devices/forces/pushes.h"
#include "kernel/scene/readers.h"
#include "shm/base/text.h"

enum { MOST_SENSORS = 1000 };

static void add_implied(struct loader *loader, const struct device_type *type, struct place place,
                        struct object *object)
{
    *ARENA_APPEND(loader->arena, object->devices, object->device_count) =
        device_new(type, "", place, loader->arena);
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

static enum device_kind kind_of(const struct device_description *description)
{
    const struct device_type *type = device_type_named(description->type);
    return type ? type->kind : description->reading_count ? DEVICE_SENSOR : DEVICE_OTHER;
}

/* Whether the entry is `true`, or keys without a type, for a device that the model's file has. */
static bool amends(struct loader *loader, const struct entry *entry, const struct model *model,
                   enum device_kind kind)
{
    bool wanted = entry->value->kind == NODE_MAP && !entry_find(entry, "type");
    parse_switch(entry->value->text, &wanted);
    for (size_t i = 0; wanted && i < model->device_count; i++) {
        const struct device_description *d = &model->devices[i];
        if (kind_of(d) == kind && !strcmp(make_name(d->name, d->type, loader->arena), entry->key))
            return true;
    }
    return false;
}

/* An entry with no type, for an object whose file has such devices, most likely misspells one. */
static int check_not_misspelt(struct loader *loader, const struct entry *entry,
                              const struct model *model, enum device_kind kind)
{
    struct hint hint = {.wrong = entry->key};
    for (size_t i = 0; i < model->device_count; i++) {
        const struct device_description *d = &model->devices[i];
        if (kind_of(d) == kind)
            hint_offer(&hint, make_name(d->name, d->type, loader->arena));
    }
    if (!hint.offered || entry_find(entry, "type"))
        return 0;
    return report_error(loader->report, entry->place,
                        "'%.80s' has no 'type', and the file of '%s' has nothing of that name; %s",
                        entry->key, model->name, hint_text(&hint));
}

/* An entry that is `false` only hides the file's device of that name. */
static int list_written(struct loader *loader, const struct entry *written,
                        const struct model *model, enum device_kind kind, struct descriptions *list)
{
    if (written && expect_map(loader, written) < 0)
        return -1;
    for (size_t i = 0; written && i < written->value->count; i++) {
        const struct entry *entry = &written->value->entries[i];
        bool wanted;
        if ((!parse_switch(entry->value->text, &wanted) || wanted) &&
            !amends(loader, entry, model, kind) &&
            (check_not_misspelt(loader, entry, model, kind) < 0 ||
             read_description(loader, entry, model, kind,
                              ARENA_APPEND(loader->arena, list->items, list->count)) < 0))
            return -1;
    }
    return 0;
}

/* Adds those of the model's file that the scene has neither replaced nor hidden. */
static int list_from_file(struct loader *loader, const struct entry *written,
                          const struct model *model, enum device_kind kind,
                          struct descriptions *list)
{
    struct table taken = {0};
    for (size_t i = 0; model->device_count && i < list->count; i++)
        take_name(&taken, list->items[i].name, loader->arena);
    for (size_t i = 0; i < model->device_count; i++) {
        const struct device_description *found = &model->devices[i];
        const char *name = make_name(found->name, found->type, loader->arena);
        const struct entry *entry = entry_find(written, name);
        if (kind_of(found) != kind || (entry && !amends(loader, entry, model, kind)))
            continue;
        struct device_description *copy = ARENA_APPEND(loader->arena, list->items, list->count);
        *copy = *found;
        copy->name = take_name(&taken, name, loader->arena);
        copy->setting_count = 0; /* the scene may add some, and other objects may share the file */
        for (size_t k = 0; k < found->setting_count; k++)
            *ARENA_APPEND(loader->arena, copy->settings, copy->setting_count) = found->settings[k];
        entry = entry_find(written, copy->name);
        if (entry && amend_description(loader, entry, model, copy) < 0)
            return -1;
    }
    return 0;
}

/* What is wrong in a scene's own device is an error. A file's is made to do, or left out. */
static int add_device(struct loader *loader, const struct device_description *description,
                      bool from_file, const struct object_ref *target)
{
    struct scene *scene = target->scene;
    struct device_setup setup = {target->model, scene->world.step_size, loader->arena,
                                 loader->report};
    struct device device;
    if (device_create(&device, description, &setup) < 0)
        return -1;
    if (device.type->needs_origin && !scene->has_origin && !from_file)
        return report_error(loader->report, device.place,
                            "the %s '%s' has no place on Earth; give the scene an 'origin' such "
                            "as {latitude: 47.4, longitude: 8.5}",
                            device.type->name, device.name);
    if (device.type->drives_axis && device_control_of(target->object, device.axis))
        return report_error(loader->report, device.place,
                            "another device drives the joint of '%s'; keep one of them",
                            device.name);
    scene->has_origin |= device.type->needs_origin;
    *ARENA_APPEND(loader->arena, target->object->devices, target->object->device_count) = device;
    return 0;
}

static int add_devices(struct loader *loader, const struct entry *entry, enum device_kind kind,
                       const struct object_ref *target)
{
    const struct entry *written = entry_find(entry, kind == DEVICE_SENSOR ? "sensors" : "devices");
    const struct entry *rotors = kind == DEVICE_SENSOR ? NULL : entry_find(entry, "rotors");
    struct descriptions list = {0};
    if ((kind == DEVICE_OTHER && list_drive(loader, entry, target->model, &written) < 0) ||
        list_written(loader, written, target->model, kind, &list) < 0)
        return -1;
    size_t written_count = list.count;
    if (list_from_file(loader, written, target->model, kind, &list) < 0 ||
        (rotors && read_rotors(loader, rotors, target->model, &list) < 0))
        return -1;
    if (kind == DEVICE_SENSOR &&
        (target->model->native ? written_count : list.count) > MOST_SENSORS)
        return report_error(loader->report, list.items[MOST_SENSORS].place,
                            "'%s' has too many sensors; keep to %d", target->model->name,
                            MOST_SENSORS);
    for (size_t i = 0; target->autopilot && i < list.count; i++)
        complete_flight_sensor(target->autopilot, &list.items[i], loader->arena);
    for (size_t i = 0; i < list.count; i++)
        if (add_device(loader, &list.items[i], i >= written_count, target) < 0)
            return -1;
    return 0;
}

int read_devices(struct loader *loader, const struct entry *entry, const struct object_ref *target)
{
    struct place place = entry ? entry->place : target->model->place;
    add_implied(loader, &motors_device, place, target->object);
    add_implied(loader, &pushes_device, place, target->object);
    if (target->model->base == BASE_PRESCRIBED)
        add_implied(loader, &prescribed_base_device, place, target->object);
    if (target->model->native)
        add_implied(loader, &native_actuators_device, place, target->object);
    if (target->model->axis_count)
        add_implied(loader, &trajectories_device, place, target->object);
    return add_devices(loader, entry, DEVICE_OTHER, target);
}

/* A named device's labels are NAME:LABEL. A sensor's controls are a group of their own, so that
 * whoever looks through it can steer it; the others are claimed with the object. */
static int add_controls(struct loader *loader, struct device *device,
                        const struct object_ref *target)
{
    struct object *object = target->object;
    bool is_group = device->type->kind == DEVICE_SENSOR;
    const char *claim = target->model->name;
    if (is_group || device->type->group)
        claim = arena_format(loader->arena, "%s/%s", claim,
                             is_group ? device->name : device->type->group);
    device->first_control = object->control_count;
    for (const struct control *given = device->controls; given->label; given++) {
        struct control control = {given->label, given->mode, given->unit,    given->lower,
                                  given->upper, claim,       .initial = NAN, .axis = NONE};
        if (*device->name)
            control.label = arena_format(loader->arena, "%s:%s", device->name, given->label);
        for (const struct control *c = object->controls;
             c < object->controls + device->first_control; c++) {
            if (is_group && !strcmp(c->claim, claim))
                return report_error(loader->report, device->place,
                                    "the sensor '%s' has the name of a group; give it another",
                                    device->name);
            if (!strcmp(c->label, control.label))
                return report_error(loader->report, device->place,
                                    "'%s' needs the label '%s', which another control has; rename "
                                    "that, or leave it out of 'controls'",
                                    claim, control.label);
        }
        *ARENA_APPEND(loader->arena, object->controls, object->control_count) = control;
    }
    return 0;
}

static bool is_set(struct response response)
{
    return response.delay > 0 || response.lag > 0 || response.backlash > 0;
}

/* A control keeps the first filter that it is given: its own entry's, its device's, or the file's.
 */
static void offer_filter(struct loader *loader, struct object *object, size_t control,
                         struct response response, struct place place)
{
    if (control != NONE && !control_filter_of(object, control))
        control_filter_add(object, control, place, loader->arena)->filters->response = response;
}

/* Moves a device's `delay`, `lag` and `backlash` to each of its controls. */
static int filter_own_controls(struct loader *loader, struct object *object, struct device device)
{
    struct response response = filters_of(&device)->response;
    if (device.type == &control_filter_device || !is_set(response))
        return 0;
    if (!device.controls)
        return report_error(loader->report, device.place,
                            "the %s '%s' has no controls to hold back; take out its 'lag', its "
                            "'backlash' and their delay",
                            device.type->name, device.name);
    device.filters->response = (struct response){0};
    for (size_t i = 0; device.controls[i].label; i++)
        offer_filter(loader, object,
                     device.type->drives_axis ? object->motors[device.axis].control
                                              : device.first_control + i,
                     response, device.place);
    return 0;
}

static int add_filters(struct loader *loader, const struct object_ref *target)
{
    struct object *object = target->object;
    const struct model *model = target->model;
    struct device_setup setup = {model, target->scene->world.step_size, loader->arena,
                                 loader->report};
    for (size_t i = 0; i < object->device_count; i++)
        if (filter_own_controls(loader, object, object->devices[i]) < 0)
            return -1;
    for (size_t i = 0; i < model->device_count; i++) {
        struct device filter;
        if (strcmp(model->devices[i].type, control_filter_device.name) != 0)
            continue;
        if (device_create(&filter, &model->devices[i], &setup) < 0)
            return -1;
        for (size_t k = 0; k < object->control_count; k++)
            if (!strcmp(object->controls[k].label, filter.name))
                offer_filter(loader, object, k, filters_of(&filter)->response, filter.place);
    }
    return filters_fit(object, &setup);
}

int read_control_filter(struct loader *loader, const struct entry *entry, const char *unit,
                        struct object *object)
{
    static const struct key keys[] = {
        {"delay", read_not_negative, .offset = offsetof(struct response, delay)},
        {"lag", read_not_negative, .offset = offsetof(struct response, lag)},
        {0},
    };
    struct response response = {0};
    if (!entry_find(entry, "delay") && !entry_find(entry, "lag") && !entry_find(entry, "backlash"))
        return 0;
    const struct entry *backlash = entry_find(entry, "backlash");
    if (read_known_keys(loader, entry, keys, &response) < 0 ||
        (backlash &&
         read_in_unit(loader, backlash, unit, read_not_negative, &response.backlash) < 0))
        return -1;
    offer_filter(loader, object, object->control_count - 1, response, entry->place);
    return 0;
}

static void add_turbulence(struct loader *loader, const struct object_ref *target)
{
    struct object *object = target->object;
    for (size_t i = 0; i < object->device_count; i++)
        if (object->devices[i].type->in_wind)
            object->turbulence_device = object->device_count;
    if (object->turbulence_device)
        add_implied(loader, &turbulence_device, target->model->place, object);
}

int read_sensors(struct loader *loader, const struct entry *entry, const struct object_ref *target)
{
    struct object *object = target->object;
    if (add_devices(loader, entry, DEVICE_SENSOR, target) < 0)
        return -1;
    if (target->model->native && target->model->native->mocap_count) {
        add_implied(loader, &mocap_device, target->model->place, object);
        object->devices[object->device_count - 1].controls =
            mocap_controls(target->model, loader->arena);
    }
    for (struct device *d = object->devices; d < object->devices + object->device_count; d++)
        if (d->controls && !d->type->drives_axis && add_controls(loader, d, target) < 0)
            return -1;
    add_turbulence(loader, target);
    return add_filters(loader, target);
}

void warn_of_numb_sensors(struct loader *loader, const struct object_ref *target)
{
    const struct object *object = target->object;
    for (const struct device *d = object->devices; d < object->devices + object->device_count; d++)
        if (!strcmp(d->type->name, "contact") && !target->model->links[d->link].collision_count)
            report_warning(loader->report, d->place,
                           "the contact sensor '%s' can never read anything; its link '%s' has no "
                           "collision shape",
                           d->name, target->model->links[d->link].name);
}
