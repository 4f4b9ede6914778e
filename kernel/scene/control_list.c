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

static bool has_mode(const struct entry *entry, yoke_control_mode mode)
{
    const struct entry *inner = entry_find(entry, "mode");
    return !strcmp((inner ? inner : entry)->value->text, yoke_control_mode_name(mode));
}

/* The name of the axis, or in that mode of the actuator, if the entry can be meant for it. */
static const char *candidate(const struct control_list *list, const struct entry *entry,
                             size_t index)
{
    if (has_mode(entry, YOKE_ACTUATOR))
        return list->model->native->actuators[index].name;
    bool fits = !has_mode(entry, YOKE_ROTOR) || device_control_of(list->object, index);
    return fits && is_open(list, index) ? list->model->axes[index].name : NULL;
}

/* `named` holds the keys that are no patterns, which win over any. False if nothing matches. */
static bool put_matches(struct control_list *list, const struct entry *entry,
                        const struct table *named, struct hint *hint)
{
    const struct native *native = list->model->native;
    size_t count = !has_mode(entry, YOKE_ACTUATOR) ? list->model->axis_count
                   : native                        ? native->actuator_count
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

/* An axis that the file does not drive swings freely, as it does in Gazebo. */
static void put_file_drives(struct control_list *list, struct place place)
{
    struct arena *arena = list->loader->arena;
    for (size_t i = 0; i < list->model->axis_count; i++) {
        const struct axis *axis = &list->model->axes[i];
        const struct control *own = device_control_of(list->object, i);
        yoke_control_mode mode = own ? own->mode : axis->drive ? axis->drive->mode : 0;
        struct node map = {NODE_MAP, .text = ""};
        add_word(&map, "mode", mode ? yoke_control_mode_name(mode) : "passive", place, arena);
        if (mode && !own) {
            double value = axis->drive->value;
            if (mode == YOKE_POSITION && !isnan(value))
                value = clamp(value, axis->lower, axis->upper);
            const double numbers[] = {value, axis->drive->kp, axis->drive->kd};
            static const char *const keys[] = {"value", "kp", "kd"};
            for (size_t k = 0; k < COUNT_OF(keys); k++)
                if (!isnan(numbers[k]))
                    add_word(&map, keys[k], arena_format(arena, "%.17g", numbers[k]), place, arena);
        }
        if (is_open(list, i))
            put(list, (struct entry){axis->name, place, ARENA_COPY(arena, &map, 1)}, true);
    }
}

static bool asks_for_file_drives(const struct entry *controls)
{
    return controls && !strcmp(controls->value->text, "model");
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
    for (size_t i = 0; asks_for_file_drives(controls) && i < model->axis_count; i++) {
        struct axis *axis = &model->axes[i];
        const struct file_drive *drive = axis->drive;
        if (!drive || axis->leader != NONE)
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
        return expect_map(loader, given) < 0 ? -1 : put_map(&list, given);

    static const char *const words[] = {"model", "effort", "velocity", "position", "passive"};
    size_t index;
    if (read_choice(loader, given, words, COUNT_OF(words), &index) < 0)
        return -1;
    if (!asks_for_file_drives(given)) {
        put_matches(&list, &(struct entry){"*", given->place, given->value}, &(struct table){0},
                    NULL);
        return 0;
    }
    bool lacks_drives = file_lacks_drives(&list);
    if (lacks_drives && !model->native)
        report_warning(loader->report, given->place,
                       "the file of '%s' drives no joint, by <ros2_control>, <transmission> or a "
                       "plugin; every joint takes an effort",
                       model->name);
    if (lacks_drives || model->native)
        *controls = NULL;
    else
        put_file_drives(&list, given->place);
    return 0;
}
