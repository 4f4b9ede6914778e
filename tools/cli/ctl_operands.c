/* Reads what follows an action of `yoke ctl`. */
#include <math.h>
#include <string.h>

#include "shm/base/number.h"
#include "shm/base/text.h"
#include "tools/cli/ctl.h"

enum { MOST_TEXT_BYTES = 32 << 20 };

int ctl_read_numbers(struct request *request, const char *what, const char *list, bool plain,
                     double **values, size_t *count)
{
    struct cli *cli = request->cli;
    char *rest = arena_text(&cli->arena, list);
    for (const char *item; (item = strsep(&rest, ","));) {
        double *value = ARENA_APPEND(&cli->arena, *values, *count);
        const char *unit = plain ? NULL : number_parse_angle(item, value);
        if (unit)
            *ARENA_APPEND(&cli->arena, request->angles, request->angle_count) =
                (struct typed_angle){item, unit, request->change_count, *count - 1};
        else if (!plain && (!strcmp(item, "nan") || !strcmp(item, "inf")))
            *value = *item == 'n' ? NAN : INFINITY;
        else if (!number_parse(item, value))
            return cli_fail(cli, EXIT_BAD_INPUT, "%s has the value '%s'; expected a number", what,
                            item);
    }
    return 0;
}

/* The shell makes two words of an unquoted 45 deg. This makes them one again. */
static struct words join_units(struct words words, struct arena *arena)
{
    struct words joined = {0};
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        const char *unit = arena_format(arena, "1 %.*s", (int)strcspn(word, ","), word);
        if (i > 0 && number_parse_angle(unit, &(double){0}))
            word = arena_format(arena, "%s %s", joined.items[--joined.count], word);
        words_add(arena, &joined, word);
    }
    return joined;
}

/* Refuses "1,5 2,5", where the commas are probably meant as decimal points. */
static int read_words(struct request *request, const char *what, struct words words,
                      double **values, size_t *count)
{
    for (size_t i = 0; i < words.count; i++) {
        if (words.count > 1 && strchr(words.items[i], ','))
            return cli_fail(request->cli, EXIT_BAD_INPUT,
                            "%s has the value '%s'; write a decimal point, and put either spaces "
                            "or commas between numbers",
                            what, words.items[i]);
        if (ctl_read_numbers(request, what, words.items[i], false, values, count) != 0)
            return EXIT_BAD_INPUT;
    }
    return 0;
}

/* "PATH=V,V", or "PATH V V" with the values in words of their own. A keyframe may be named. */
static int read_changes(struct words words, struct request *request)
{
    struct cli *cli = request->cli;
    for (size_t i = 0; i < words.count;) {
        char *path = arena_text(&cli->arena, words.items[i++]), *list = strrchr(path, '=');
        double *values = NULL, number;
        size_t count = 0;
        if (list)
            *list++ = '\0';
        if (list && !strcmp(basename(path), "keyframe") && !number_parse(list, &number)) {
            path = arena_format(&cli->arena, "%s[%s]", path, list);
            list = "1";
        }
        if (list) {
            if (ctl_read_numbers(request, path, list, false, &values, &count) != 0)
                return EXIT_BAD_INPUT;
        }
        struct words own = {words.items + i, 0};
        for (; !list && i < words.count && !strchr(words.items[i], '=') &&
               (number_scan(words.items[i], &number) || !strcmp(words.items[i], "inf"));
             i++)
            own.count++;
        if (read_words(request, path, own, &values, &count) != 0)
            return EXIT_BAD_INPUT;
        if (count == 0)
            return cli_fail(cli, EXIT_BAD_INPUT, "'%s' has no value; write PATH=V or PATH=V,V,...",
                            path);
        *ARENA_APPEND(&cli->arena, request->changes, request->change_count) =
            (yoke_override){path, values, count};
    }
    return 0;
}

static int read_values(const struct action *action, struct words words, struct request *request)
{
    if (read_words(request, action->name, words, &request->values, &request->value_count) != 0)
        return EXIT_BAD_INPUT;
    size_t count = request->value_count;
    if (count == 0 || action->counts == 0 || (count < 32 && action->counts & 1u << count))
        return 0;
    return cli_fail(request->cli, EXIT_BAD_INPUT, "%s cannot take %zu value%s; expected: %s %s",
                    action->name, count, count == 1 ? "" : "s", action->name, action->operands);
}

static int read_input(struct request *request)
{
    char *text = arena_alloc(&request->cli->arena, MOST_TEXT_BYTES + 1, 1);
    size_t size = fread(text, 1, MOST_TEXT_BYTES, stdin);
    request->text = text;
    if (!ferror(stdin) && size < MOST_TEXT_BYTES && strlen(text) == size)
        return 0;
    return cli_fail(request->cli, EXIT_BAD_INPUT,
                    "cannot take the standard input; expected less than %d MB of UTF-8 text",
                    MOST_TEXT_BYTES >> 20);
}

static int read_tail(const struct action *action, struct words words, struct request *request)
{
    switch (action->tail) {
    case TAIL_VALUES:
        return read_values(action, join_units(words, &request->cli->arena), request);
    case TAIL_CHANGES:
        return read_changes(join_units(words, &request->cli->arena), request);
    case TAIL_TEXT:
        request->text = words.items[0];
        return strcmp(request->text, "-") == 0 ? read_input(request) : 0;
    case TAIL_NAME:
        request->subject = words.count ? words.items[0] : NULL;
        break;
    case TAIL_STEPS:
        if (words.count && !number_parse_whole(words.items[0], &request->steps))
            return cli_fail(request->cli, EXIT_BAD_INPUT,
                            "cannot take '%s' steps; expected a whole number", words.items[0]);
        break;
    case TAIL_NONE:
        break;
    }
    return 0;
}

int ctl_read_operands(const struct action *action, struct words operands, struct request *request)
{
    size_t names = action->name_count, given = operands.count - 1;
    size_t least = names + (action->tail == TAIL_TEXT || !action->plain.apply);
    size_t most = action->with_values.apply ? SIZE_MAX : names + (action->tail != TAIL_NONE);
    if (given < least)
        return cli_fail(request->cli, EXIT_BAD_INPUT, "%s needs more; expected: %s %s",
                        action->name, action->name, action->operands);
    if (given > most)
        return cli_fail(request->cli, EXIT_BAD_INPUT,
                        "unexpected '%s' after %s; see `yoke ctl --help`", operands.items[most + 1],
                        action->name);
    request->subject = names > 0 ? operands.items[1] : NULL;
    request->second_name = names > 1 ? operands.items[2] : NULL;
    return read_tail(action, (struct words){operands.items + 1 + names, given - names}, request);
}

/* The unit of one of `count` values that end where the signal's elements do; else NULL. */
static const char *unit_in_signal(const struct request *request, const char *labelled, size_t index,
                                  size_t count)
{
    char *path = arena_text(&request->cli->arena, labelled);
    const char *label = text_cut_label(path);
    yoke_signal signal;
    if (yoke_find(request->client, path, &signal) < 0)
        return NULL;
    size_t element = label ? (size_t)yoke_index(request->client, signal, label)
                           : yoke_size(request->client, signal) - count + index;
    const yoke_element_info *info = yoke_element_at(request->client, signal, element);
    return info ? info->unit : NULL;
}

static const char *unit_of(const char *action, const struct request *request,
                           const struct typed_angle *angle)
{
    if (request->changes)
        return unit_in_signal(request, request->changes[angle->change].path, angle->index,
                              request->changes[angle->change].count);
    bool turns = angle->index >= 3 && angle->index < 6;
    if (!strcmp(action, "pose"))
        return turns && request->value_count == 6 ? "rad" : NULL;
    if (!strcmp(action, "twist") || !strcmp(action, "acceleration"))
        return !turns ? NULL : *action == 't' ? "rad/s" : "rad/s^2";
    bool of_speed = !strncmp(action, "velocit", strlen("velocit"));
    const char *path = arena_format(&request->cli->arena, "%s/joints/%s", ctl_object_of(request),
                                    of_speed ? "velocity" : "position");
    if (!strcmp(action, "coordinates") || !strcmp(action, "velocities")) {
        const char *unit = unit_in_signal(request, path, angle->index, request->value_count);
        return !unit && of_speed && turns ? "rad/s" : unit; /* of a free base */
    }
    const yoke_joint_info *joint =
        of_speed || !strcmp(action, "position") ? ctl_find_joint(request) : NULL;
    yoke_signal signal;
    if (!joint || request->axis >= joint->axis_count ||
        yoke_find(request->client, path, &signal) < 0)
        return NULL;
    return yoke_element_at(request->client, signal, joint->first_axis + request->axis)->unit;
}

/* Only for roll, pitch and yaw, since a joint may well have turned several times. */
static void warn_of_plain_degrees(const struct request *request)
{
    for (size_t i = 3; i < request->value_count; i++) {
        bool is_plain = true;
        for (size_t k = 0; k < request->angle_count; k++)
            is_plain &= request->angles[k].index != i;
        const char *text = NUMBER(request->values[i]);
        if (is_plain && fabs(request->values[i]) > MOST_PLAIN_ANGLE)
            log_line("%s: warning: " LIKELY_DEGREES, request->cli->command,
                     (const char *[]){"roll", "pitch", "yaw"}[i - 3], text, text);
    }
}

int ctl_check_angles(const struct action *action, const struct request *request)
{
    if (!strcmp(action->name, "pose") && request->value_count == 6)
        warn_of_plain_degrees(request);
    for (size_t i = 0; i < request->angle_count; i++) {
        const struct typed_angle *angle = &request->angles[i];
        if (angle_unit_fits(angle->unit, unit_of(action->name, request, angle)))
            continue;
        if (!*request->cli->report.error)
            cli_keep(request->cli,
                     "'%s' is given where %s has no value in %s; check the name, or write a plain "
                     "number",
                     angle->text,
                     request->changes ? request->changes[angle->change].path : action->name,
                     angle->unit);
        return EXIT_BAD_INPUT;
    }
    return 0;
}
