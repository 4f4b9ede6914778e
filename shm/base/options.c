#include "shm/base/options.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "shm/base/json.h"
#include "shm/base/number.h"
#include "shm/base/text.h"

static void print_help(const struct usage *usage)
{
    printf("usage: %s\n\n%s\n", usage->synopsis, usage->description);
    for (const struct flag *flag = usage->flags; flag->name; flag++) {
        if (!flag->help)
            continue;
        char left[64];
        snprintf(left, sizeof left, "--%s %s", flag->name,
                 flag->placeholder ? flag->placeholder : "");
        printf("  %-20s %s\n", left, flag->help);
    }
    printf("  %-20s %s\n", "--help", "show this text");
}

/* For --help=json, from which tools/schema learns what a scene may say to an adapter. */
static void print_help_as_json(const struct usage *usage)
{
    static const char *const kinds[] = {[FLAG_SWITCH] = "switch",
                                        [FLAG_TEXT] = "text",
                                        [FLAG_NUMBER] = "number",
                                        [FLAG_WHOLE] = "whole",
                                        [FLAG_LIST] = "list"};
    struct json json = {.out = stdout};
    json_begin_object(&json, NULL);
    json_text(&json, "description", usage->description);
    json_begin_array(&json, "flags");
    for (const struct flag *flag = usage->flags; flag->name; flag++)
        if (flag->help)
            json_texts(
                &json, NULL,
                (const char *[]){flag->name, kinds[flag->kind], flag->placeholder, flag->help}, 4);
    json_end_array(&json);
    json_end_object(&json);
    json_end_line(&json);
}

static bool is_dash(char c)
{
    return c == '-' || c == '_';
}

/* What follows `name` at the start of `text`, or NULL if that starts otherwise. */
static const char *after_name(const char *text, const char *name)
{
    for (; *name; text++, name++)
        if (*text != *name && !(is_dash(*text) && is_dash(*name)))
            return NULL;
    return text;
}

static struct place numbered_place(size_t number)
{
    char variable[48];
    snprintf(variable, sizeof variable, OPTIONS_PLACE_VARIABLE, number);
    return (struct place){.file = getenv(variable)};
}

#define SETTING_PREFIX strcspn(OPTIONS_SETTING_VARIABLE, "%")

/* The value in a variable of the environment if that holds this setting of the scene, or NULL. */
static const char *value_of_setting(const char *variable, const char *name)
{
    const char *setting = strchr(variable, '=');
    if (!setting || strncmp(variable, OPTIONS_SETTING_VARIABLE, SETTING_PREFIX) != 0)
        return NULL;
    const char *rest = after_name(setting + 1 + strspn(setting + 1, "-"), name);
    return rest && *rest == '=' ? rest + 1 : NULL;
}

/* A scene's list comes as one setting for each item. */
static bool has_other_setting(const char *name, const char *value)
{
    for (char **variable = environ; *variable; variable++) {
        const char *other = value_of_setting(*variable, name);
        if (other && strcmp(other, value) != 0)
            return true;
    }
    return false;
}

/* Where the scene gives this setting, or NOWHERE. A scene may have thousands, so this makes one
 * pass over the environment instead of calling getenv() for each. */
static struct place setting_place(const char *name, const char *value)
{
    size_t first = SIZE_MAX;
    for (char **variable = environ; *variable; variable++) {
        const char *given = value_of_setting(*variable, name);
        if (!given || (value && strcmp(given, value) != 0))
            continue;
        size_t number = strtoul(*variable + SETTING_PREFIX, NULL, 10);
        first = number < first ? number : first;
    }
    return first == SIZE_MAX ? NOWHERE : numbered_place(first);
}

struct place options_place(const char *name, const char *value)
{
    struct place place = setting_place(name, value);
    return place.file ? place : numbered_place(0);
}

static bool is_named(const char *text, const char *name)
{
    const char *rest = after_name(text, name);
    return rest && !*rest;
}

/* True if one of the two is "X" and the other "no-X". */
static bool is_opposite(const char *text, const char *name)
{
    const char *text_rest = after_name(text, "no-"), *name_rest = after_name(name, "no-");
    return name_rest ? is_named(text, name_rest) : text_rest && is_named(text_rest, name);
}

static const struct flag *find_flag(const struct usage *usage, const char *name, struct place place,
                                    struct report *report)
{
    struct hint hint = {.wrong = name};
    for (const struct flag *flag = usage->flags; flag->name; flag++) {
        if (is_named(name, flag->name) ||
            (flag->kind == FLAG_SWITCH && is_opposite(name, flag->name)))
            return flag;
        if (flag->help)
            hint_offer(&hint, flag->name);
    }
    report_keep(report, place, "unknown %s '%s'; %s", place.file ? "key" : "flag", name,
                hint_text(&hint));
    return NULL;
}

/* Returns NULL, or what the flag takes if `text` is not that. */
static const char *store(const struct flag *flag, const char *text, void *value,
                         struct arena *arena)
{
    struct words *list = value;
    switch (flag->kind) {
    case FLAG_SWITCH:
        *(bool *)value = !strcmp(text, "true");
        return *(bool *)value || !strcmp(text, "false") ? NULL : "true or false";
    case FLAG_NUMBER:
        return number_parse(text, value) && *(double *)value >= 0 ? NULL : "a number, 0 or more";
    case FLAG_WHOLE:
        return number_parse_whole(text, value) ? NULL : "a whole number, 0 or more";
    case FLAG_TEXT:
        *(const char **)value = text;
        break;
    case FLAG_LIST:
        *ARENA_APPEND(arena, list->items, list->count) = text;
        break;
    }
    return NULL;
}

bool options_is_secret(const char *name, const char *value)
{
    return !strcmp(name, "token") || strstr(value, "?token=") || strstr(value, "&token=");
}

/* Turns "key-variable" and a variable's name into "key" and its value, if it is set. */
static const char *look_up_variable(char *name, const char *text)
{
    size_t length = strlen(name), suffix = strlen(OPTIONS_FROM_VARIABLE);
    if (length <= suffix || strcmp(name + length - suffix, OPTIONS_FROM_VARIABLE) != 0 ||
        !getenv(text))
        return text;
    name[length - suffix] = '\0';
    return getenv(text);
}

/* Returns how many words the flag at words[0] takes up, or -1. */
static int parse_flag(const struct usage *usage, char **words, void *values, struct arena *arena,
                      struct report *report)
{
    bool is_long = words[0][1] == '-';
    char *name = arena_text(arena, words[0] + 1 + is_long);
    char *equals = strchr(name, '=');
    if (equals)
        *equals = '\0';
    const char *text = equals ? look_up_variable(name, equals + 1) : "true";
    struct place place = equals ? setting_place(name, text) : NOWHERE;
    const struct flag *flag = find_flag(usage, name, place, report);
    if (!flag)
        return -1;
    if (!is_long && name[1])
        return report_error(report, NOWHERE, "-%s has one dash; write --%s", name, name);
    bool takes_next = !equals && flag->kind != FLAG_SWITCH;
    if (takes_next && !(text = words[1]))
        return report_error(report, NOWHERE, "--%s needs a value; write --%s %s", name, name,
                            flag->placeholder);
    if (options_is_secret(flag->name, text) && (takes_next || (equals && text == equals + 1))) {
        char *shown = takes_next ? words[1] : strchr(words[0], '=') + 1;
        text = arena_text(arena, text);
        memset(shown, '*', strlen(shown));
    }
    if (place.file && flag->kind != FLAG_LIST && has_other_setting(name, text))
        return report_error(report, place, "%s is a list; expected one value", name);
    void *value = (char *)values + flag->offset;
    const char *wanted = store(flag, text, value, arena);
    if (wanted)
        return report_error(report, place, "%s%s is '%s'; expected %s", place.file ? "" : "--",
                            name, text, wanted);
    if (!is_named(name, flag->name))
        *(bool *)value = !*(bool *)value;
    return takes_next ? 2 : 1;
}

int options_parse(const struct usage *usage, char **words, void *values, struct arguments *found,
                  struct arena *arena, struct report *report)
{
    if (found)
        *found = (struct arguments){0};
    while (*words) {
        const char *word = *words;
        double number;
        bool is_operand = word[0] != '-' || !word[1] || number_scan(word, &number);
        bool ends_flags = !strcmp(word, "--");
        int taken = 1;
        if (!found && (is_operand || ends_flags))
            return report_error(report, NOWHERE, "unexpected '%s'; there are only flags: %s", word,
                                usage->synopsis);
        if (ends_flags) {
            found->rest = words + 1;
            break;
        }
        if (!strcmp(word, "--help") || !strcmp(word, "-h")) {
            print_help(usage);
            return OPTIONS_HELP;
        }
        if (!strcmp(word, "--help=json")) {
            print_help_as_json(usage);
            return OPTIONS_HELP;
        }
        if (is_operand)
            *ARENA_APPEND(arena, found->operands.items, found->operands.count) = word;
        else if ((taken = parse_flag(usage, words, values, arena, report)) < 0)
            return -1;
        words += taken;
    }
    return 0;
}
