#include "kernel/scene/keys.h"

#include <fnmatch.h>
#include <string.h>
#include <strings.h>

#include "shm/base/number.h"
#include "shm/base/text.h"

/* Beyond anything physical, and small enough that an inertia made from such numbers is finite. */
#define LARGEST_NUMBER 1e30

int wrong_value(struct loader *loader, const struct entry *entry, const char *expected)
{
    const struct node *value = entry->value;
    const char *found = "empty";
    if (value->kind == NODE_SCALAR && *value->text)
        found = arena_format(loader->arena, "'%.80s'", value->text);
    else if (value->kind == NODE_LIST)
        found = arena_format(loader->arena, "a list of %zu", value->count);
    else if (value->kind == NODE_MAP)
        found = "a map";
    return report_error(loader->report, entry->place, "'%.80s' is %s; expected %s", entry->key,
                        found, expected);
}

int expect_map(struct loader *loader, const struct entry *entry)
{
    if (entry->value->kind == NODE_MAP || entry->value->kind == NODE_NULL)
        return 0;
    return wrong_value(loader, entry, "a map of 'name: value' entries");
}

int expect_list(struct loader *loader, const struct entry *entry, size_t *count)
{
    *count = entry->value->kind == NODE_SCALAR ? 1 : entry->value->count;
    return entry->value->kind == NODE_MAP ? wrong_value(loader, entry, "a list, as in [a, b]") : 0;
}

struct entry list_item(const struct entry *list, size_t index)
{
    struct entry item = list->value->kind == NODE_LIST ? list->value->entries[index] : *list;
    item.key = list->key;
    return item;
}

static int check_known(struct loader *loader, const struct entry *map, const struct key *keys,
                       const struct entry *entry)
{
    for (const struct key *key = keys; key->name; key++)
        if (!strcmp(key->name, entry->key))
            return 0;
    struct hint hint = {.wrong = entry->key};
    for (const struct key *key = keys; key->name; key++)
        hint_offer(&hint, key->name);
    const char *advice = hint_text(&hint);
    if (strstr(entry->key, NO_BREAK_SPACE))
        advice = "it has a no-break space, so use plain spaces";
    else if (entry->value->kind == NODE_NULL && strchr(entry->key, ':'))
        advice = "put a space after the colon";
    return report_error(loader->report, entry->place, "unknown key '%.80s' in '%.80s'; %s",
                        entry->key, map->key, advice);
}

int check_keys(struct loader *loader, const struct entry *map, const struct key *keys)
{
    if (map->value->kind == NODE_SCALAR || map->value->kind == NODE_LIST) {
        char expected[400] = "a map with keys among: ";
        for (const struct key *key = keys; key->name; key++)
            text_append(expected, sizeof expected, "%s%s", key == keys ? "" : ", ", key->name);
        return wrong_value(loader, map, expected);
    }
    for (size_t i = 0; i < map->value->count; i++)
        if (check_known(loader, map, keys, &map->value->entries[i]) < 0)
            return -1;
    for (const struct key *key = keys; key->name; key++)
        if (key->required && !entry_find(map, key->name))
            return report_error(loader->report, map->place, "'%.80s' has no '%s'; add that key",
                                map->key, key->name);
    return 0;
}

int read_keys(struct loader *loader, const struct entry *map, const struct key *keys, void *to)
{
    return check_keys(loader, map, keys) < 0 ? -1 : read_known_keys(loader, map, keys, to);
}

const struct key *join_keys(const struct key *first, const struct key *second, struct arena *arena)
{
    struct key *keys = NULL;
    size_t count = 0;
    for (; first->name; first++)
        *ARENA_APPEND(arena, keys, count) = *first;
    do
        *ARENA_APPEND(arena, keys, count) = *second;
    while (second++->name);
    return keys;
}

int read_known_keys(struct loader *loader, const struct entry *map, const struct key *keys,
                    void *to)
{
    for (const struct key *key = keys; key->name; key++) {
        const struct entry *entry = entry_find(map, key->name);
        if (entry && key->read && key->read(loader, entry, (char *)to + key->offset) < 0)
            return -1;
    }
    return 0;
}

int read_flag(struct loader *loader, const char *flag, const char *text, value_reader *read,
              void *to)
{
    struct node value = {.kind = NODE_SCALAR, .text = text};
    return text ? read(loader, &(struct entry){flag, NOWHERE, &value}, to) : 0;
}

int refuse_both(struct loader *loader, const struct entry *map, const char *one, const char *other)
{
    const struct entry *second = entry_find(map, other);
    if (!second || !entry_find(map, one))
        return 0;
    return report_error(loader->report, second->place,
                        "'%.80s' has both '%s' and '%s'; keep one of them", map->key, one, other);
}

int check_name(struct loader *loader, const char *kind, const char *name, struct place place)
{
    char printable[LONGEST_NAME + 1];
    if (!*name)
        return report_error(loader->report, place, "the %s name is empty; give it one", kind);
    if (name[text_copy(printable, sizeof printable, name)])
        return report_error(loader->report, place,
                            "the %s name '%s...' is too long; use at most %d bytes", kind,
                            printable, LONGEST_NAME);
    text_make_printable(printable);
    if (!strpbrk(printable, NOT_IN_NAMES))
        return 0;
    return report_error(loader->report, place,
                        "the %s name '%s' cannot be part of a signal's path; use printable "
                        "characters other than / [ ] * ? and \\",
                        kind, name);
}

const char *make_name(const char *given, const char *fallback, struct arena *arena)
{
    char *name = arena_format(arena, "%.*s", LONGEST_NAME, given);
    text_make_printable(name);
    for (char *at = name; (at = strpbrk(at, NOT_IN_NAMES));)
        *at = '_';
    return *name ? name : fallback;
}

bool is_pattern(const char *text)
{
    return strpbrk(text, "*?[\\");
}

bool pattern_matches(const char *pattern, const char *name)
{
    /* A model's names may hold a pattern's characters, so the very name always matches. */
    return !strcmp(pattern, name) || fnmatch(pattern, name, 0) == 0;
}

int read_text(struct loader *loader, const struct entry *entry, void *to)
{
    *(const char **)to = entry->value->text;
    if (entry->value->kind != NODE_SCALAR || !*entry->value->text)
        return wrong_value(loader, entry, "a name");
    return 0;
}

int read_name(struct loader *loader, const struct entry *entry, void *to)
{
    if (read_text(loader, entry, to) < 0)
        return -1;
    return check_name(loader, entry->key, entry->value->text, entry->place);
}

int read_choice(struct loader *loader, const struct entry *entry, const char *const *words,
                size_t count, size_t *index)
{
    const char *text = entry->value->text;
    struct hint hint = {.wrong = text};
    for (*index = 0; *index < count; ++*index) {
        if (!strcmp(words[*index], text))
            return 0;
        hint_offer(&hint, words[*index]);
    }
    if (!*text)
        return wrong_value(loader, entry, arena_format(loader->arena, "one of: %s", hint.choices));
    return report_error(loader->report, entry->place, "'%.80s' cannot be '%.80s'; %s", entry->key,
                        text, hint_text(&hint));
}

bool parse_switch(const char *text, bool *on)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (!strcasecmp(words[i], text)) {
            *on = i % 2;
            return true;
        }
    }
    return false;
}

int read_switch(struct loader *loader, const struct entry *entry, void *to)
{
    return parse_switch(entry->value->text, to) ? 0 : wrong_value(loader, entry, "true or false");
}

int read_whole(struct loader *loader, const struct entry *entry, void *to)
{
    if (number_parse_whole(entry->value->text, to))
        return 0;
    return wrong_value(loader, entry, "a whole number, from 0 to 2^64 - 1");
}

int read_number(struct loader *loader, const struct entry *entry, void *to)
{
    const char *text = entry->value->text;
    double *number = to;
    if (number_parse(text, number))
        return fabs(*number) <= LARGEST_NUMBER
                   ? 0
                   : wrong_value(loader, entry, "a number between -1e30 and 1e30");
    const char *angle = number_parse_angle(text, number);
    if (angle)
        return report_error(
            loader->report, entry->place,
            "'%.80s' is '%.80s', but it is not measured in %s; write a plain number "
            "in its SI unit",
            entry->key, text, angle);
    char *mended = arena_text(loader->arena, text), *comma = strchr(mended, ',');
    if (comma)
        *comma = '.';
    if (comma && number_parse(mended, number))
        return report_error(loader->report, entry->place,
                            "'%.80s' is '%.80s', with a decimal comma; write %.80s", entry->key,
                            text, mended);
    return wrong_value(loader, entry, "a plain number such as 0.5, in SI units or radians");
}

int read_in_unit(struct loader *loader, const struct entry *entry, const char *unit,
                 value_reader *read, void *to)
{
    double radians;
    const char *given = number_parse_angle(entry->value->text, &radians);
    if (given && unit && !strncmp(unit, "rad", 3) && !angle_unit_fits(given, unit))
        return report_error(
            loader->report, entry->place,
            "'%.80s' is '%.80s', but it is not measured in %s; write it in deg%s or %s", entry->key,
            entry->value->text, given, unit + 3, unit);
    if (!angle_unit_fits(given, unit))
        return read(loader, entry, to);
    char text[NUMBER_BYTES];
    struct node value = {.kind = NODE_SCALAR, .text = number_format(text, radians)};
    return read(loader, &(struct entry){entry->key, entry->place, &value}, to);
}

int read_angle(struct loader *loader, const struct entry *entry, value_reader *read, double *to)
{
    const char *text = entry->value->text;
    double plain;
    if (number_parse(text, &plain) && fabs(plain) > MOST_PLAIN_ANGLE) {
        /* A pattern has its entry read once for each joint that it matches. */
        const char *key =
            arena_format(loader->arena, "%d %s %s", entry->place.line, entry->key, text);
        if (!table_get(&loader->warned_angles, key))
            report_warning(loader->report, entry->place, LIKELY_DEGREES, entry->key, text, text);
        table_put(&loader->warned_angles, key, loader, loader->arena);
    }
    return read_in_unit(loader, entry, "rad", read, to);
}

int read_count(struct loader *loader, const struct entry *entry, size_t least, size_t most,
               size_t *count)
{
    uint64_t whole;
    if (!number_parse_whole(entry->value->text, &whole) || whole < least || whole > most)
        return wrong_value(
            loader, entry,
            arena_format(loader->arena, "a whole number from %zu to %zu", least, most));
    *count = (size_t)whole;
    return 0;
}

int read_between(struct loader *loader, const struct entry *entry, double least, double most,
                 const char *expected, double *number)
{
    if (read_number(loader, entry, number) < 0)
        return -1;
    return *number >= least && *number <= most ? 0 : wrong_value(loader, entry, expected);
}

int read_positive(struct loader *loader, const struct entry *entry, void *to)
{
    if (read_number(loader, entry, to) < 0)
        return -1;
    return *(double *)to > 0 ? 0 : wrong_value(loader, entry, "a number above 0");
}

int read_not_negative(struct loader *loader, const struct entry *entry, void *to)
{
    if (read_number(loader, entry, to) < 0)
        return -1;
    return *(double *)to >= 0 ? 0 : wrong_value(loader, entry, "a number that is 0 or more");
}

int read_limit(struct loader *loader, const struct entry *entry, void *to)
{
    /* YAML's spelling, C's, and that of JSON writers. */
    static const char *const words[] = {".inf", "inf", "infinity"};
    const char *text = entry->value->text;
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (!strcasecmp(text + (*text == '-' || *text == '+'), words[i])) {
            *(double *)to = *text == '-' ? -INFINITY : INFINITY;
            return 0;
        }
    }
    return read_number(loader, entry, to);
}

int read_positive_limit(struct loader *loader, const struct entry *entry, void *to)
{
    if (read_limit(loader, entry, to) < 0)
        return -1;
    return *(double *)to > 0 ? 0 : wrong_value(loader, entry, "a number above 0, or .inf for none");
}

int expect_numbers(struct loader *loader, const struct entry *entry, size_t count, const char *form)
{
    const struct node *list = entry->value;
    if (list->kind == NODE_LIST && list->count == count)
        return 0;
    /* [0,5, 0, 1] is a list of four. */
    bool too_many = list->kind == NODE_LIST && list->count > count;
    return wrong_value(loader, entry,
                       arena_format(loader->arena, "%s%s", form,
                                    too_many ? ", with decimal points and not commas" : ""));
}

int read_numbers(struct loader *loader, const struct entry *entry, value_reader *read, size_t count,
                 const char *form, double *to)
{
    if (expect_numbers(loader, entry, count, form) < 0)
        return -1;
    for (size_t i = 0; i < count; i++) {
        struct entry item = list_item(entry, i);
        if (read(loader, &item, &to[i]) < 0)
            return -1;
    }
    return 0;
}

int read_vector(struct loader *loader, const struct entry *entry, void *to)
{
    double numbers[3] = {0};
    if (read_numbers(loader, entry, read_number, 3, "[x, y, z]", numbers) < 0)
        return -1;
    *(struct vec3 *)to = vec3_load(numbers);
    return 0;
}

int read_direction(struct loader *loader, const struct entry *entry, void *to)
{
    struct vec3 *direction = to;
    if (read_vector(loader, entry, direction) < 0)
        return -1;
    if (vec3_norm(*direction) < 1e-12)
        return wrong_value(loader, entry, "a direction other than zero, such as [0, 0, 1]");
    *direction = vec3_scale(*direction, 1 / vec3_norm(*direction));
    return 0;
}

static int read_finite_angle(struct loader *loader, const struct entry *entry, void *to)
{
    return read_angle(loader, entry, read_number, to);
}

int read_rpy(struct loader *loader, const struct entry *entry, void *to)
{
    double numbers[3] = {0};
    if (read_numbers(loader, entry, read_finite_angle, 3, "[roll, pitch, yaw]", numbers) < 0)
        return -1;
    *(struct quat *)to = quat_from_rpy(vec3_load(numbers));
    return 0;
}

int read_orientation(struct loader *loader, const struct entry *entry, void *to)
{
    double numbers[4] = {0};
    if (read_numbers(loader, entry, read_number, 4, "a quaternion [w, x, y, z]", numbers) < 0)
        return -1;
    if (quat_norm(quat_load(numbers)) < 1e-6)
        return report_error(loader->report, entry->place,
                            "'%s' is a quaternion of length 0; no turn at all is [1, 0, 0, 0]",
                            entry->key);
    *(struct quat *)to = quat_normalize(quat_load(numbers));
    return 0;
}

int read_fraction(struct loader *loader, const struct entry *entry, void *to)
{
    return read_between(loader, entry, 0, 1, "numbers from 0 to 1", to);
}

int read_color(struct loader *loader, const struct entry *entry, void *to)
{
    double numbers[4] = {0, 0, 0, 1};
    if (read_numbers(loader, entry, read_fraction, entry->value->count == 4 ? 4 : 3,
                     "[red, green, blue] or [red, green, blue, opacity]", numbers) < 0)
        return -1;
    for (size_t i = 0; i < 4; i++)
        ((float *)to)[i] = (float)numbers[i];
    return 0;
}
