/* Writes out the short forms of `controls`, so that its reader sees one entry for each control. */
#include <string.h>

#include "kernel/scene/readers.h"
#include "shm/base/text.h"

struct control_list {
    struct loader *loader;
    const struct model *model;
    const struct object *object;
    const struct entry *const *events;
    struct node *map;
    struct table ranks; /* the index in `map` of each key */
};

/* A key keeps the rank at which it first came. */
static void put(struct control_list *list, struct entry entry, bool replaces)
{
    struct arena *arena = list->loader->arena;
    const size_t *rank = table_get(&list->ranks, entry.key);
    if (rank && replaces)
        list->map->entries[*rank] = entry;
    if (rank)
        return;
    table_put(&list->ranks, entry.key, ARENA_COPY(arena, &list->map->count, 1), arena);
    *ARENA_APPEND(arena, list->map->entries, list->map->count) = entry;
}

/* Whether a control may take the axis without naming it. */
static bool is_open(const struct control_list *list, size_t index)
{
    const struct axis *axis = &list->model->axes[index];
    if (list->events[index])
        return false;
    if (list->model->native)
        return !axis->hidden && axis->leader == NONE;
    return list->object->motors[index].mode == YOKE_POSITION;
}

static const char *mode_word(const struct entry *entry)
{
    const struct entry *inner = entry_find(entry, "mode");
    return (inner ? inner : entry)->value->text;
}

static bool has_mode(const struct entry *entry, yoke_control_mode mode)
{
    return !strcmp(mode_word(entry), yoke_control_mode_name(mode));
}

static bool asks_for_file_drive(const struct entry *entry)
{
    return entry && !strcmp(mode_word(entry), "model");
}

/* An MJCF file's own drives are its actuators. */
static bool is_for_actuators(const struct control_list *list, const struct entry *entry)
{
    return has_mode(entry, YOKE_ACTUATOR) || (list->model->native && asks_for_file_drive(entry));
}

/* The name of the axis, or in that mode of the actuator, if the entry can be meant for it. */
static const char *candidate(const struct control_list *list, const struct entry *entry,
                             size_t index)
{
    const struct native *native = list->model->native;
    if (is_for_actuators(list, entry))
        return native ? native->actuators[index].name : NULL;
    bool fits = !has_mode(entry, YOKE_ROTOR) || device_control_of(list->object, index);
    return fits && is_open(list, index) ? list->model->axes[index].name : NULL;
}

/* `named` holds the keys that are no patterns, which win over any. False if nothing matches. */
static bool put_matches(struct control_list *list, const struct entry *entry,
                        const struct table *named, struct hint *hint)
{
    const struct native *native = list->model->native;
    size_t count = !is_for_actuators(list, entry) ? list->model->axis_count
                   : native                       ? native->actuator_count
                                                  : 0;
    bool matched = false;
    for (size_t i = 0; i < count; i++) {
        const char *name = candidate(list, entry, i);
        if (name && pattern_matches(entry->key, name)) {
            put(list, (struct entry){name, entry->place, entry->value}, !table_get(named, name));
            matched = true;
        } else if (name && hint) {
            hint_offer(hint, name);
        }
    }
    return matched;
}

static int put_map(struct control_list *list, const struct entry *controls)
{
    const struct entry *first = controls->value->entries;
    struct table named = {0};
    for (size_t i = 0; i < controls->value->count; i++) {
        const struct entry *entry = &first[i];
        struct hint hint = {.wrong = entry->key};
        struct report ignored;
        if (!is_pattern(entry->key) ||
            model_find_axis(list->model, entry->key, NOWHERE, &ignored) != NONE) {
            table_put(&named, entry->key, list, list->loader->arena);
            put(list, *entry, true);
        } else if (!put_matches(list, entry, &named, NULL)) {
            put_matches(list, entry, &named, &hint);
            return report_error(list->loader->report, entry->place,
                                "'%.80s' matches nothing of '%s' that this mode can control; %s",
                                entry->key, list->model->name, hint_text(&hint));
        }
    }
    return 0;
}

static void add_word(struct node *map, const char *key, const char *text, struct place place,
                     struct arena *arena)
{
    struct node value = {NODE_SCALAR, .text = text};
    *ARENA_APPEND(arena, map->entries, map->count) =
        (struct entry){key, place, ARENA_COPY(arena, &value, 1)};
}

/* Spells out the file's own drive for an entry with the mode `model`, whose other keys win. An axis
 * that the file does not drive swings freely, as it does in Gazebo. */
static int write_out_file_drive(struct control_list *list, struct entry *entry)
{
    struct arena *arena = list->loader->arena;
    const struct model *model = list->model;
    size_t index = model->native
                       ? NONE
                       : model_find_axis(model, entry->key, entry->place, list->loader->report);
    if (index == NONE && !model->native)
        return -1;
    const struct control *own = model->native ? NULL : device_control_of(list->object, index);
    const struct file_drive *drive = model->native || own ? NULL : model->axes[index].drive;
    yoke_control_mode mode = model->native ? YOKE_ACTUATOR
                             : own         ? own->mode
                             : drive       ? drive->mode
                                           : YOKE_NOT_A_CONTROL;
    struct node map = {NODE_MAP, .text = ""};
    add_word(&map, "mode", mode ? yoke_control_mode_name(mode) : "passive", entry->place, arena);
    for (size_t i = 0; mode && i < entry->value->count; i++)
        if (strcmp(entry->value->entries[i].key, "mode") != 0)
            *ARENA_APPEND(arena, map.entries, map.count) = entry->value->entries[i];
    if (mode && drive) {
        const struct axis *axis = &model->axes[index];
        bool limited = mode == YOKE_POSITION && !isnan(drive->value);
        const double numbers[] = {limited ? clamp(drive->value, axis->lower, axis->upper)
                                          : drive->value,
                                  drive->kp, drive->kd};
        static const char *const keys[] = {"value", "kp", "kd"};
        for (size_t k = 0; k < COUNT_OF(keys); k++)
            if (!isnan(numbers[k]) && !entry_find(entry, keys[k]))
                add_word(&map, keys[k], arena_format(arena, "%.17g", numbers[k]), entry->place,
                         arena);
    }
    entry->value = ARENA_COPY(arena, &map, 1);
    return 0;
}

static int write_out_file_drives(struct control_list *list)
{
    for (size_t i = 0; i < list->map->count; i++)
        if (asks_for_file_drive(&list->map->entries[i]) &&
            write_out_file_drive(list, &list->map->entries[i]) < 0)
            return -1;
    return 0;
}

/* The entry of `controls` that holds for an axis: the one of its name, or else the last pattern. */
static const struct entry *entry_for(const struct entry *controls, const char *axis)
{
    if (!controls || controls->value->kind != NODE_MAP)
        return controls;
    const struct entry *found = entry_find(controls, axis);
    for (size_t i = controls->value->count; !found && i-- > 0;)
        if (pattern_matches(controls->value->entries[i].key, axis))
            found = &controls->value->entries[i];
    return found;
}

bool takes_file_drive(const struct entry *controls, const struct axis *axis)
{
    return asks_for_file_drive(entry_for(controls, axis->name));
}

/* True if there are axes to drive, and neither the file nor a device drives any. */
static bool file_lacks_drives(const struct control_list *list)
{
    bool any_open = false;
    for (size_t i = 0; i < list->model->axis_count; i++) {
        const struct file_drive *drive = list->model->axes[i].drive;
        if ((drive && drive->mode) || device_control_of(list->object, i))
            return false;
        any_open |= is_open(list, i);
    }
    return any_open;
}

void apply_file_drives(const struct entry *controls, struct model *model)
{
    for (size_t i = 0; i < model->axis_count; i++) {
        struct axis *axis = &model->axes[i];
        const struct file_drive *drive = axis->drive;
        if (!drive || axis->leader != NONE || !takes_file_drive(controls, axis))
            continue;
        if (drive->mode == YOKE_POSITION && drive->lower <= axis->upper &&
            drive->upper >= axis->lower) {
            axis->lower = fmax(axis->lower, drive->lower);
            axis->upper = fmin(axis->upper, drive->upper);
        }
        axis->max_effort = fmin(axis->max_effort, drive->max_effort);
        axis->max_velocity = fmin(axis->max_velocity, drive->max_velocity);
        axis->position = clamp(isnan(drive->position) ? axis->position : drive->position,
                               axis->lower, axis->upper);
        axis->velocity = isnan(drive->velocity) ? axis->velocity : drive->velocity;
    }
}

int expand_controls(struct loader *loader, const struct entry **controls, const struct model *model,
                    const struct object *object, const struct entry *const *events)
{
    const struct entry *given = *controls;
    if (!given)
        return 0;
    struct control_list list = {loader, model, object, events,
                                .map = ARENA_NEW(loader->arena, struct node, 1)};
    *list.map = (struct node){NODE_MAP, .text = ""};
    *controls = ARENA_COPY(loader->arena, (&(struct entry){given->key, given->place, list.map}), 1);
    if (given->value->kind != NODE_SCALAR)
        return expect_map(loader, given) < 0 || put_map(&list, given) < 0
                   ? -1
                   : write_out_file_drives(&list);

    static const char *const words[] = {"model", "effort", "velocity", "position", "passive"};
    size_t index;
    if (read_choice(loader, given, words, COUNT_OF(words), &index) < 0)
        return -1;
    bool lacks_drives = asks_for_file_drive(given) && file_lacks_drives(&list);
    if (lacks_drives && !model->native)
        report_warning(loader->report, given->place,
                       "the file of '%s' drives no joint, by <ros2_control>, <transmission> or a "
                       "plugin; every joint takes an effort",
                       model->name);
    if (lacks_drives || (model->native && asks_for_file_drive(given)))
        *controls = NULL;
    else
        put_matches(&list, &(struct entry){"*", given->place, given->value}, &(struct table){0},
                    NULL);
    return write_out_file_drives(&list);
}
