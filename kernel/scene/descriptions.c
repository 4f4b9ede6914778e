/* Turns the YAML of a device into its description: its type, its mount and its settings. */
#include <string.h>

#include "kernel/scene/readers.h"
#include "shm/base/text.h"

/* ---- Mounts */

struct mounting {
    const struct model *model;
    struct device_description *description;
    struct pose frame; /* in the link, */
    struct pose pose;  /* and the device in that */
};

static int read_link(struct loader *loader, const struct entry *entry, void *to)
{
    struct mounting *mounting = to;
    const char *name;
    if (read_text(loader, entry, &name) < 0)
        return -1;
    struct site site = model_find_site(mounting->model, name, entry->place, loader->report);
    mounting->description->link = site.link;
    mounting->frame = site.pose;
    return site.link == NONE ? -1 : 0;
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
    mounting->description->link = mounting->model->joints[joint].child;
    mounting->frame = mounting->model->joints[joint].in_child;
    return 0;
}

static void mount_on_axis(struct device_description *description, const struct model *model,
                          size_t axis)
{
    description->axis = axis;
    description->link = model->joints[model->axes[axis].joint].child;
}

static int read_axis(struct loader *loader, const struct entry *entry, void *to)
{
    struct mounting *mounting = to;
    const char *name;
    if (read_text(loader, entry, &name) < 0)
        return -1;
    size_t axis = model_find_axis(mounting->model, name, entry->place, loader->report);
    if (axis == NONE)
        return -1;
    mount_on_axis(mounting->description, mounting->model, axis);
    return 0;
}

/* clang-format off */
#define TYPE     {.name = "type"}
#define LINK     {"link", read_link, \
                  DOC("text", "the root link", "The link, MJCF site or SDF frame that it is on.")}
#define JOINT    {"joint", read_joint, .required = true, \
                  DOC("text", "", "For `force_torque`, the joint that it is in, even a fixed one.")}
#define AXIS     {"joint", read_axis, .required = true, \
                  DOC("text", "", "For the others, the moving joint that it reads or turns.")}
#define POSITION {"position", read_vector, offsetof(struct mounting, pose.position), \
                  DOC("list of 3 numbers", "`[0, 0, 0]`", "Where it is in that link or joint.")}
#define RPY      {"rpy", read_rpy, offsetof(struct mounting, pose.rotation), \
                  DOC("list of 3 angles", "`[0, 0, 0]`", "Its roll, pitch and yaw there.")}
/* clang-format on */

const struct key *const MOUNT_KEYS[] = {
    [MOUNT_NONE] = (const struct key[]){TYPE, {0}},
    [MOUNT_LINK] = (const struct key[]){TYPE, LINK, {0}},
    [MOUNT_LINK_FRAME] = (const struct key[]){TYPE, LINK, POSITION, RPY, {0}},
    [MOUNT_JOINT_FRAME] = (const struct key[]){TYPE, JOINT, POSITION, RPY, {0}},
    [MOUNT_AXIS] = (const struct key[]){TYPE, AXIS, {0}},
};

/* ---- Settings */

static int read_word(struct loader *loader, const struct entry *entry, const struct device_key *key,
                     double *value)
{
    struct words words = {0};
    size_t index;
    for (const struct key_word *word = key->words; word->word; word++)
        words_add(loader->arena, &words, word->word);
    if (read_choice(loader, entry, words.items, words.count, &index) < 0)
        return -1;
    *value = key->words[index].value;
    return 0;
}

/* Reads the numbers that the key's form has. Their range is the device's to check. */
static int read_setting(struct loader *loader, const struct entry *entry,
                        const struct device_key *key, struct device_description *description)
{
    size_t count = key->form == KEY_PAIR ? 2 : key->form == KEY_VECTOR ? 3 : 1;
    bool is_list = key->form == KEY_LIST || key->form == KEY_AXES;
    if (is_list && expect_list(loader, entry, &count) < 0)
        return -1;
    double *numbers = ARENA_NEW(loader->arena, double, count);
    bool on = false;
    int status = 0;
    if (key->form == KEY_WORD) {
        status = read_word(loader, entry, key, numbers);
    } else if (key->form == KEY_FLAG) {
        status = read_switch(loader, entry, &on);
        *numbers = on;
    } else {
        bool is_fixed = key->form == KEY_PAIR || key->form == KEY_VECTOR;
        if (is_fixed)
            status =
                expect_numbers(loader, entry, count, count == 2 ? "[least, most]" : "[x, y, z]");
        for (size_t i = 0; i < count && status == 0; i++) {
            struct entry item = is_list || is_fixed ? list_item(entry, i) : *entry;
            status = read_in_unit(loader, &item, key->unit, is_fixed ? read_number : read_limit,
                                  &numbers[i]);
        }
    }
    description_set(description, device_key_name(key, loader->arena),
                    (struct numbers){numbers, count}, entry->place, loader->arena);
    return status;
}

/* Each item is the name of a joint, or a pattern for several. */
static int read_joints(struct loader *loader, const struct entry *entry, const struct model *model,
                       struct device_description *description)
{
    double *axes = NULL;
    size_t count = 0, items;
    if (expect_list(loader, entry, &items) < 0)
        return -1;
    for (size_t i = 0, before = 0; i < items; i++, before = count) {
        struct entry item = list_item(entry, i);
        const char *name;
        if (read_text(loader, &item, &name) < 0)
            return -1;
        for (size_t k = 0; is_pattern(name) && k < model->axis_count; k++)
            if (!model->axes[k].hidden && pattern_matches(name, model->axes[k].name))
                *ARENA_APPEND(loader->arena, axes, count) = (double)k;
        if (count > before)
            continue;
        size_t axis = model_find_axis(model, name, item.place, loader->report);
        if (axis == NONE)
            return -1;
        *ARENA_APPEND(loader->arena, axes, count) = (double)axis;
    }
    description_set(description, entry->key, (struct numbers){axes, count}, entry->place,
                    loader->arena);
    return 0;
}

/* The keys from `first` up to `end` have one name, and a quantity each. If there is only one, its
 * value may stand without it. */
static int read_quantities(struct loader *loader, const struct entry *entry,
                           const struct device_key *first, const struct device_key *end,
                           struct device_description *description)
{
    if (!first->quantity || (end == first + 1 && entry->value->kind != NODE_MAP))
        return read_setting(loader, entry, first, description);
    struct key quantities[MOST_KEYS + 1] = {0};
    for (const struct device_key *key = first; key < end; key++)
        quantities[key - first].name = key->quantity;
    if (check_keys(loader, entry, quantities) < 0)
        return -1;
    for (const struct device_key *key = first; key < end; key++) {
        const struct entry *given = entry_find(entry, key->quantity);
        if (given && read_setting(loader, given, key, description) < 0)
            return -1;
    }
    return 0;
}

/* The entry may also have `others`. */
static int read_settings(struct loader *loader, const struct entry *entry, const struct key *others,
                         const struct model *model, struct device_description *description)
{
    const struct device_type *type = device_type_of(description, loader->arena);
    struct device_key keys[MOST_KEYS];
    const struct device_key *end = keys + device_keys(type, type->outputs, keys);
    struct key names[MOST_KEYS + 1] = {0}, *name = names;
    for (const struct device_key *key = keys; key < end; key++)
        if (key == keys || strcmp(key->name, key[-1].name) != 0)
            (name++)->name = key->name;
    if (check_keys(loader, entry, join_keys(others, names, loader->arena)) < 0)
        return -1;
    for (const struct device_key *key = keys, *next = keys; key < end; key = next) {
        const struct entry *given = entry_find(entry, key->name);
        while (next < end && !strcmp(next->name, key->name))
            next++;
        if (given &&
            (key->form == KEY_JOINTS ? read_joints(loader, given, model, description)
                                     : read_quantities(loader, given, key, next, description)) < 0)
            return -1;
    }
    return 0;
}

/* ---- Whole devices */

/* NULL, with an error, if the entry names none of that kind. */
static const struct device_type *find_type(struct loader *loader, const struct entry *device,
                                           enum device_kind kind)
{
    const char *noun = kind == DEVICE_SENSOR ? "sensor" : "device";
    const struct entry *entry = entry_find(device, "type");
    struct hint hint = {.wrong = entry ? entry->value->text : ""};
    const struct device_type *named = device_type_named(hint.wrong);
    if (named && named->kind == kind)
        return named;
    for (const struct device_type *const *type = device_types; *type; type++)
        if ((*type)->kind == kind)
            hint_offer(&hint, (*type)->name);
    if (named && named->kind != DEVICE_IMPLIED)
        report_keep(loader->report, device->place, "'%s' is not a %s; list it under '%s'",
                    named->name, noun, kind == DEVICE_SENSOR ? "devices" : "sensors");
    else if (entry && *hint.wrong)
        report_keep(loader->report, entry->place, "unknown %s type '%.80s'; %s", noun, hint.wrong,
                    hint_text(&hint));
    else
        report_keep(loader->report, device->place,
                    "the %s '%s' has no type; write {type: TYPE}, with one of: %s", noun,
                    device->key, hint.choices);
    return NULL;
}

int read_description(struct loader *loader, const struct entry *entry, const struct model *model,
                     enum device_kind kind, struct device_description *description)
{
    if (check_name(loader, kind == DEVICE_SENSOR ? "sensor" : "device", entry->key, entry->place) <
        0)
        return -1;
    const struct device_type *type = find_type(loader, entry, kind);
    if (!type)
        return -1;
    *description = (struct device_description){type->name, entry->key, entry->place,
                                               model_main_link(model), .axis = NONE};
    struct mounting mounting = {model, description, POSE_IDENTITY, POSE_IDENTITY};
    if (read_settings(loader, entry, MOUNT_KEYS[type->mount], model, description) < 0 ||
        read_known_keys(loader, entry, MOUNT_KEYS[type->mount], &mounting) < 0)
        return -1;
    description->pose = pose_compose(mounting.frame, mounting.pose);
    return 0;
}

int amend_description(struct loader *loader, const struct entry *entry, const struct model *model,
                      struct device_description *description)
{
    description->place = entry->place; /* what is wrong with it now is most likely written here */
    if (!strcmp(description->type, "camera"))
        description_set(description, "on_demand", (struct numbers){&(double){0}, 1}, entry->place,
                        loader->arena);
    return entry->value->kind == NODE_MAP
               ? read_settings(loader, entry, &(struct key){0}, model, description)
               : 0;
}

/* ---- `rotors`, whose keys are joints or patterns for them */

static bool can_spin(const struct model *model, const struct axis *axis)
{
    return !axis->hidden && !axis->slides && axis->leader == NONE &&
           model->joints[axis->joint].axis_count == 1 && isinf(axis->lower) && isinf(axis->upper);
}

static struct device_description *rotor_on(struct loader *loader, const struct entry *entry,
                                           const struct model *model, size_t axis,
                                           struct descriptions *list)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].axis == axis && !strcmp(list->items[i].type, "rotor"))
            return &list->items[i];
    struct device_description *rotor = ARENA_APPEND(loader->arena, list->items, list->count);
    *rotor = (struct device_description){"rotor", model->axes[axis].name, entry->place,
                                         .pose = POSE_IDENTITY};
    mount_on_axis(rotor, model, axis);
    return rotor;
}

static int read_rotor(struct loader *loader, const struct entry *entry, const struct model *model,
                      const struct names *names, struct descriptions *list)
{
    struct span span = axes_to_try(names, entry->key);
    bool matched = false;
    for (size_t i = span.first; i < span.end; i++) {
        if (!can_spin(model, &model->axes[i]) || !pattern_matches(entry->key, model->axes[i].name))
            continue;
        matched = true;
        if (read_settings(loader, entry, &(struct key){0}, model,
                          rotor_on(loader, entry, model, i, list)) < 0)
            return -1;
    }
    if (matched)
        return 0;
    struct hint hint = {.wrong = entry->key};
    for (size_t i = 0; i < model->axis_count; i++)
        if (can_spin(model, &model->axes[i]))
            hint_offer(&hint, model->axes[i].name);
    return report_error(loader->report, entry->place,
                        "'%.80s' matches no joint of '%s' that turns without limits; %s",
                        entry->key, model->name, hint_text(&hint));
}

int read_rotors(struct loader *loader, const struct entry *rotors, struct model *model,
                struct descriptions *list)
{
    struct names names = names_of(model);
    int status = expect_map(loader, rotors);
    for (size_t i = 0; status == 0 && i < rotors->value->count; i++)
        status = read_rotor(loader, &rotors->value->entries[i], model, &names, list);
    arena_free(&names.arena);
    return status;
}
