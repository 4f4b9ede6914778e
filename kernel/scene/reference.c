/* Describes the three kinds of table, those of maps, of the air and of devices, in one form. */
#include "kernel/scene/reference.h"

#include <string.h>

#include "kernel/devices/actuators/wheel_drive.h"
#include "shm/base/json.h"
#include "shm/base/number.h"

/* A kind of map in a scene. The type of a key names it in brackets. */
static const struct map {
    const char *chapter, *name, *help;
    const struct key *tables[3];
    const char *also; /* the name of another, whose keys it takes too */
} MAPS[] = {
    /* clang-format off */
    {"world", "scene", "The top level of the file.", {SCENE_KEYS}, NULL},
    {"world", "clock", "How time passes.", {CLOCK_KEYS}, NULL},
    {"world", "origin", "A place on Earth. Only here is a plain angle in degrees.",
     {ORIGIN_KEYS}, NULL},
    {"world", "wind", "Its vectors point the way that the air moves.", {NULL}, NULL},
    {"world", "atmosphere", "Changes to the U.S. Standard Atmosphere of 1976.", {NULL}, NULL},
    {"world", "limits", "Room that is not used takes no memory, and what is removed frees its room.",
     {LIMITS_KEYS}, NULL},
    {"world", "channel", "Values that belong to no body.", {CHANNEL_KEYS}, NULL},
    {"world", "FMU", "A model from another tool, stepped together with the physics.",
     {FMU_KEYS}, NULL},
    {"object", "object", "It has a `model` or a `shape`, unless it names a model of the `world`.",
     {OBJECT_KEYS}, "link surface"},
    {"object", "shape", "It has exactly one of the keys that name a shape.", {SHAPE_KEYS}, NULL},
    {"object", "cylinder", "The size of a cylinder or a capsule.", {CYLINDER_KEYS}, NULL},
    {"object", "surface", "How it grips and looks. On a model, the defaults are the file's.",
     {SURFACE_KEYS}, NULL},
    {"object", "link surface", "The keys of a surface that the ground does not take.",
     {LINK_SURFACE_KEYS}, "surface"},
    {"object", "link override", "Changes to a link, which win over the object's own keys.",
     {LINK_KEYS}, "link surface"},
    {"object", "joint override", "Changes to a joint.", {AXIS_KEYS, BREAK_KEYS, MIMIC_KEYS}, NULL},
    {"object", "mimic", "Ties a joint's position to that of another.", {GEAR_KEYS}, NULL},
    {"object", "initial state", "How a joint starts.", {STATE_KEYS}, NULL},
    {"object", "control", "One number that a controller sets.", {CONTROL_KEYS}, NULL},
    {"object", "event", "An on/off control that moves joints between two sets of positions.",
     {EVENT_KEYS}, NULL},
    {"edit", "new link", "The text of `yoke ctl add-link`.",
     {NEW_LINK_KEYS, POSE_KEYS}, "link override"},
    {"edit", "new shape", "The text of `yoke ctl add-shape`.",
     {NEW_SHAPE_KEYS, POSE_KEYS}, "link surface"},
    {"edit", "new joint", "Every new joint takes these keys, and those of a joint override but `mimic`.",
     {JOINT_TYPE_KEYS, JOINT_AXIS_KEYS}, NULL},
    {"edit", "joint of a new link", "The `joint` in the text of `yoke ctl add-link`.",
     {JOINT_NAME_KEYS}, "new joint"},
    {"edit", "joint between links", "The text of `yoke ctl add-joint`.",
     {JOINT_END_KEYS, POSE_KEYS, IN_CHILD_KEYS}, "new joint"},
    /* clang-format on */
};

static void begin_map(struct json *json, const struct map *map)
{
    json_begin_object(json, NULL);
    json_text(json, "chapter", map->chapter);
    json_text(json, "name", map->name);
    json_text(json, "help", map->help);
    json_text(json, "also", map->also);
    json_begin_array(json, "keys");
}

static void end_map(struct json *json)
{
    json_end_array(json);
    json_end_object(json);
    json_end_line(json);
}

/* `shared` names the keys that many types of device have alike, or is NULL. */
static void print_key(struct json *json, const struct key *key, const char *shared)
{
    json_begin_object(json, NULL);
    json_text(json, "name", key->name);
    json_text(json, "type", key->doc.type);
    json_text(json, "default", key->doc.usual);
    json_text(json, "help", key->doc.help);
    json_bool(json, "required", key->required);
    json_text(json, "shared", shared);
    json_end_object(json);
}

static const char *range_text(double least, double most, struct arena *arena)
{
    char text[NUMBER_BYTES];
    if (least <= -DBL_MAX)
        return "";
    const char *from =
        least == DBL_MIN ? " above 0" : arena_format(arena, " from %s", number_format(text, least));
    return most >= DBL_MAX ? from
                           : arena_format(arena, "%s to %s", from, number_format(text, most));
}

static const char *numbers_text(const double *values, size_t count, struct arena *arena)
{
    if (count == 0)
        return "none";
    if (count == 1)
        return isinf(*values) ? "`.inf`" : arena_format(arena, "`%s`", NUMBER(*values));
    const char *text = "`[";
    for (size_t i = 0; i < count; i++)
        text = arena_format(arena, "%s%s%s", text, NUMBER(values[i]), i + 1 < count ? ", " : "]`");
    return text;
}

static void print_air_keys(struct json *json, const char *group, struct arena *arena)
{
    for (const struct air_key *key = AIR_KEYS; key->path; key++) {
        const char *name = air_key_name_within(key, group);
        if (!name)
            continue;
        const char *type = arena_format(arena, key->count == 1 ? "number%s" : "list of 3 numbers%s",
                                        range_text(key->least, key->most, arena));
        const char *usual = numbers_text(air_values(&STILL_AIR, key), key->count, arena);
        print_key(json, &(struct key){name, DOC(type, usual, key->help)}, NULL);
    }
}

static const char *device_key_type(const struct device_key *key, struct arena *arena)
{
    bool is_angular = key->unit && !strncmp(key->unit, "rad", 3);
    const char *noun = !is_angular ? "number" : key->unit[3] ? "speed" : "angle";
    const char *range = range_text(key->least, key->most, arena), *words = NULL;
    switch (key->form) {
    case KEY_NUMBER:
        return arena_format(arena, "%s%s%s", noun, range, isinf(key->most) ? " or infinity" : "");
    case KEY_WHOLE:
        return arena_format(arena, "whole number%s", range);
    case KEY_FLAG:
        return "boolean";
    case KEY_PAIR:
    case KEY_VECTOR:
        return arena_format(arena, "list of %zu %ss%s", device_key_count(key), noun, range);
    case KEY_LIST:
    case KEY_AXES:
        return arena_format(arena, "%s%s or list of %s%ss%s", noun, range,
                            key->form == KEY_AXES ? "3 " : "", noun, range);
    case KEY_JOINTS:
        return "text or list of texts";
    case KEY_WORD:
        for (const struct key_word *word = key->words; word->word; word++)
            words = arena_format(arena, "%s%s`%s`", words ? words : "", words ? " or " : "",
                                 word->word);
    }
    return words;
}

static const char *device_key_default(const struct device_type *type, const struct device_key *key,
                                      struct arena *arena)
{
    static const double zeros[3];
    if (key->usual)
        return key->usual;
    bool has_defaults = type->defaults && !key->of_filter;
    const void *at =
        has_defaults ? (const char *)type->defaults + key->offset : (const void *)zeros;
    if (key->form == KEY_LIST || key->form == KEY_JOINTS) {
        struct numbers list = has_defaults ? *(const struct numbers *)at : (struct numbers){0};
        return numbers_text(list.values, list.count, arena);
    }
    const double *values = at;
    for (const struct key_word *word = key->words; word && word->word; word++)
        if (word->value == *values)
            return arena_format(arena, "`%s`", word->word);
    if (key->form == KEY_FLAG)
        return *values != 0 ? "`true`" : "`false`";
    double degrees = *values * 180 / M_PI;
    bool is_angle = key->form == KEY_NUMBER && key->unit && !strcmp(key->unit, "rad");
    if (is_angle && degrees > 0 && fabs(degrees - round(degrees)) < 1e-9)
        return arena_format(arena, "`%s deg`", NUMBER(degrees));
    bool is_even = key->form == KEY_AXES && values[0] == values[1] && values[1] == values[2];
    return numbers_text(values, is_even ? 1 : device_key_count(key), arena);
}

static void print_device_type(struct json *json, const struct device_type *type,
                              struct arena *arena)
{
    const char *chapter = type->kind == DEVICE_SENSOR ? "sensor"
                          : is_wheel_drive(type)      ? "drive"
                                                      : "device";
    begin_map(json, &(struct map){chapter, type->name, .help = type->help});
    for (const struct key *key = MOUNT_KEYS[type->mount]; key->name; key++)
        if (strcmp(key->name, "type") != 0)
            print_key(json, key, "placement");
    struct device_key keys[MOST_KEYS];
    size_t count = device_keys(type, type->outputs, keys);
    bool has_signals = type->outputs[0].name || type->controls || type->drives_axis;
    for (const struct device_key *key = keys; key < keys + count; key++) {
        if (key->of_filter && !has_signals) /* a wing has nothing to delay */
            continue;
        struct key row = {
            device_key_name(key, arena),
            DOC(device_key_type(key, arena), device_key_default(type, key, arena), key->help)};
        print_key(json, &row, key->of_filter ? "errors and delays" : NULL);
    }
    end_map(json);
}

void print_scene_keys(FILE *out, struct arena *arena)
{
    struct json json = {.out = out};
    for (const struct map *map = MAPS; map < MAPS + COUNT_OF(MAPS); map++) {
        begin_map(&json, map);
        for (size_t i = 0; i < COUNT_OF(map->tables); i++)
            for (const struct key *key = map->tables[i]; key && key->name; key++)
                print_key(&json, key, NULL);
        print_air_keys(&json, map->name, arena);
        end_map(&json);
    }
    for (const struct device_type *const *type = device_types; *type; type++)
        if ((*type)->kind != DEVICE_IMPLIED)
            print_device_type(&json, *type, arena);
}
