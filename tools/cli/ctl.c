/* `yoke ctl`: the kernel's commands and the physics API, from the shell. */
#include "tools/cli/ctl.h"

#include <math.h>
#include <string.h>

#include "shm/base/number.h"
#include "shm/base/text.h"

#define OF(count) (1u << (count))

enum { LINK_READING = TAKES_IN | TAKES_AT | TAKES_JSON, FORCING = TAKES_IN | TAKES_AT | TAKES_FOR };

/* clang-format off */
#define CALL(action, function, flags) {ctl_##action, (flags), {.action = (function)}}

static const struct action ACTIONS[] = {
    {"pause", "", "stop time for all clients", .plain = CALL(call, yoke_pause, 0)},
    {"resume", "", "let time go on after a pause", .plain = CALL(call, yoke_resume, 0)},
    {"step", "[K]", "take K steps (default 1), even if paused or without a controller",
     0, TAIL_STEPS, .plain = {ctl_step, .flags = 0}},
    {"reset", "[PATH=V,V,...]...", "start over, with changes such as box/mass=2",
     0, TAIL_CHANGES, {ctl_reset, .flags = TAKES_SEED},
     .with_values = {ctl_reset, .flags = TAKES_SEED}},
    {"rewind", "SECONDS", "go back in time; or forward again, if negative",
     0, TAIL_VALUES, .with_values = {ctl_rewind, .flags = 0}, OF(1)},
    {"seek", "TIME", "go to the frame that has this time",
     0, TAIL_VALUES, .with_values = {ctl_seek, .flags = 0}, OF(1)},
    {"timeline", "", "print how far rewind and seek can go, and the events on the way",
     .plain = {ctl_timeline, .flags = TAKES_JSON}},
    {"spread", "", "give all copies the state of --copy, or of the first",
     .plain = {ctl_spread, .flags = 0}},
    {"stop", "", "end the simulation", .plain = {ctl_stop, .flags = 0}},
    {"capabilities", "", "list what the engine can do",
     .plain = {ctl_capabilities, .flags = TAKES_JSON}},
    {"get", "PATH", "print a property, such as gravity, or a signal",
     1, .plain = {ctl_get, .flags = TAKES_JSON}},
    {"set", "PATH=V,V,...", "change properties; on an error, none is changed",
     0, TAIL_CHANGES, .with_values = {ctl_set, .flags = 0}},
    {"pose", "LINK [X Y Z [QW QX QY QZ]]", "print or set its pose; ROLL PITCH YAW may replace the quaternion",
     1, TAIL_VALUES, {ctl_get_pose, .flags = LINK_READING},
     {ctl_set_pose, .flags = TAKES_IN | TAKES_METHOD}, OF(3) | OF(6) | OF(7)},
    {"twist", "LINK [VX VY VZ [WX WY WZ]]", "print or set its linear and angular velocity",
     1, TAIL_VALUES, {ctl_get_twist, .flags = LINK_READING},
     {ctl_set_twist, .flags = TAKES_IN | TAKES_METHOD}, OF(3) | OF(6)},
    {"acceleration", "LINK [X Y Z [X Y Z]]", "print its acceleration, or push it so for one step",
     1, TAIL_VALUES, {ctl_get_acceleration, .flags = LINK_READING},
     {ctl_set_acceleration, .flags = TAKES_IN}, OF(3) | OF(6)},
    {"wrench", "LINK [FX FY FZ [TX TY TZ]]", "print the net force and torque, or replace all earlier pushes",
     1, TAIL_VALUES, {ctl_get_wrench, .flags = LINK_READING},
     {ctl_set_wrench, .flags = FORCING}, OF(3) | OF(6)},
    {"push", "LINK FX FY FZ [TX TY TZ]", "push it with a force, and perhaps a torque",
     1, TAIL_VALUES, .with_values = {ctl_push, .flags = FORCING}, OF(3) | OF(6)},
    {"point", "LINK X Y Z", "convert a position in the world into an offset for --at",
     1, TAIL_VALUES, .with_values = {ctl_get_point, .flags = TAKES_JSON}, OF(3)},
    {"coordinates", "OBJECT [V...]", "print or set its generalised coordinates",
     1, TAIL_VALUES, CALL(get_generalised, yoke_get_coordinates, TAKES_IN | TAKES_JSON),
     CALL(set_generalised, yoke_set_coordinates, TAKES_IN), 0},
    {"velocities", "OBJECT [V...]", "print or set its generalised velocities",
     1, TAIL_VALUES, CALL(get_generalised, yoke_get_velocities, TAKES_IN | TAKES_JSON),
     CALL(set_generalised, yoke_set_velocities, TAKES_IN), 0},
    {"position", "JOINT [V]", "print or set its position; its children move with it",
     1, TAIL_VALUES, {ctl_get_position, .flags = TAKES_AXIS | TAKES_JSON},
     CALL(set_axis, yoke_set_joint_position, TAKES_AXIS), OF(1)},
    {"velocity", "JOINT [V]", "print its velocity, or keep it at V until a reset or a V of nan",
     1, TAIL_VALUES, {ctl_get_velocity, .flags = TAKES_AXIS | TAKES_JSON},
     CALL(set_axis, yoke_set_joint_velocity, TAKES_AXIS), OF(1)},
    {"effort", "JOINT [V]", "print its effort, or add a force or a torque to it",
     1, TAIL_VALUES, {ctl_get_effort, .flags = TAKES_AXIS | TAKES_JSON},
     {ctl_add_effort, .flags = TAKES_AXIS | TAKES_FOR}, OF(1)},
    {"joint-wrench", "JOINT", "print what the joint exerts on one of its links",
     1, .plain = {ctl_get_joint_wrench, .flags = TAKES_ON | TAKES_IN | TAKES_JSON}},
    {"contacts", "", "list the contacts, without stepping",
     .plain = {ctl_contacts, .flags = TAKES_JSON}},
    {"watch", "OBJECT", "make signals of its forces and accelerations",
     1, .plain = CALL(call_with_name, yoke_watch, 0)},
    {"create", "OBJECT TEXT|FILE", "add an object, such as '{shape: {sphere: 0.1}}'",
     1, TAIL_TEXT, .plain = {ctl_create, .flags = TAKES_ARG}},
    {"remove", "OBJECT", "take an object out of the world", 1, .plain = CALL(call_with_name, yoke_remove, 0)},
    {"add-link", "OBJECT NAME TEXT", "add a link to an object, on a new joint",
     2, TAIL_TEXT, .plain = CALL(add_named, yoke_add_link, 0)},
    {"add-shape", "LINK TEXT", "add a shape to a link", 1, TAIL_TEXT, .plain = {ctl_add_shape, .flags = 0}},
    {"add-joint", "OBJECT NAME TEXT", "add a joint between two existing links",
     2, TAIL_TEXT, .plain = CALL(add_named, yoke_add_joint, 0)},
    {"break", "JOINT", "break a joint, so that its child comes loose", 1, .plain = CALL(call_with_name, yoke_break_joint, 0)},
    {"assemble", "OBJECT", "close its kinematic loops, by the least motion of its joints", 1, .plain = CALL(call_with_name, yoke_assemble, 0)},
    {"load", "[FILE]", "start over from this file, or the same one read again",
     0, TAIL_NAME, .plain = CALL(call_with_name, yoke_load, 0)},
    {"save", "FILE", "write the world as SDF",
     1, .plain = CALL(call_with_file, yoke_save_with, TAKES_OVERWRITE)},
    {"snapshot", "FILE", "write the whole state, for restore",
     1, .plain = CALL(call_with_file, yoke_snapshot_with, TAKES_OVERWRITE)},
    {"restore", "FILE", "go back to a snapshot",
     1, .plain = CALL(call_with_file, yoke_restore_with, TAKES_RESTART)},
};
/* clang-format on */

struct settings {
    const char *name, *seed, *in, *at, *duration, *method, *axis, *on;
    uint64_t copy;
    struct words arguments;
    bool json, overwrite, restart_fmus;
};

#define AT(member) offsetof(struct settings, member)

/* After --name and --copy, these are in the order of the TAKES_ bits. */
static const struct flag FLAGS[] = {
    NAME_FLAG(AT(name)),
    COPY_FLAG(AT(copy)),
    {"seed", FLAG_TEXT, AT(seed), "N", "with reset: a new seed for the sensors' noise"},
    {"in", FLAG_TEXT, AT(in), "REFERENCE",
     "the axes and point of the values: world (default), parent, link or center"},
    {"at", FLAG_TEXT, AT(at), "X,Y,Z", "read or push at this offset, in the link's axes"},
    {"for", FLAG_TEXT, AT(duration), "SECONDS", "how long a force lasts, or inf; default one step"},
    {"method", FLAG_TEXT, AT(method), "METHOD",
     "what the other links do when one is moved: welded (default), solved or alone"},
    {"axis", FLAG_TEXT, AT(axis), "N", "which axis of a joint that has several, from 0"},
    {"on", FLAG_TEXT, AT(on), "SIDE",
     "the link that joint-wrench is about: parent (default) or child"},
    {"json", FLAG_SWITCH, AT(json), NULL, "print JSON"},
    {"overwrite", FLAG_SWITCH, AT(overwrite), NULL, "replace a file that Yoke did not write"},
    {"arg", FLAG_LIST, AT(arguments), "NAME=VALUE", "with create: an argument of a xacro file"},
    {"restart-fmus", FLAG_SWITCH, AT(restart_fmus), NULL,
     "with restore: restart the FMUs whose state the snapshot lacks"},
    {0},
};

static const char *describe_actions(struct arena *arena)
{
    const char *text =
        "Acts on a running simulation, and returns when that is done. A LINK is OBJECT/LINK, or\n"
        "OBJECT for its root link, and a JOINT is OBJECT/JOINT. A TEXT is YAML, or - to read that\n"
        "from the standard input. Most actions on a link or a joint print a quantity if you give\n"
        "no values, and set it if you do.\n\n";
    for (const struct action *one = ACTIONS; one < ACTIONS + COUNT_OF(ACTIONS); one++)
        text = arena_format(arena, "%s  %-33s  %s\n", text,
                            arena_format(arena, "%s %s", one->name, one->operands), one->summary);
    return text;
}

static const struct action *find_action(struct cli *cli, struct words operands)
{
    struct hint hint = {.wrong = operands.count ? operands.items[0] : ""};
    for (size_t i = 0; i < COUNT_OF(ACTIONS); i++) {
        if (!strcmp(hint.wrong, ACTIONS[i].name))
            return &ACTIONS[i];
        hint_offer(&hint, ACTIONS[i].name);
    }
    const char *advice = hint_text(&hint);
    if (!operands.count || strstr(advice, "expected") == advice) /* they are too many to list */
        advice = "expected one of: pause, resume, step, reset, stop, or another that "
                 "`yoke ctl --help` lists";
    if (operands.count)
        cli_keep(cli, "unknown action '%s'; %s", hint.wrong, advice);
    else
        cli_keep(cli, "no action was given; %s", advice);
    return NULL;
}

static int refuse_flag(struct cli *cli, const struct action *action, const char *flag, int bit)
{
    if ((action->plain.flags | action->with_values.flags) & bit)
        return cli_fail(cli, EXIT_BAD_INPUT, "%s takes --%s only %s values; leave it out",
                        action->name, flag, action->plain.flags & bit ? "without" : "with");
    struct words users = {0};
    for (const struct action *one = ACTIONS; one < ACTIONS + COUNT_OF(ACTIONS); one++)
        if ((one->plain.flags | one->with_values.flags) & bit)
            words_add(&cli->arena, &users, one->name);
    return cli_fail(cli, EXIT_BAD_INPUT, "%s takes no --%s; only %s %s", action->name, flag,
                    words_join(&cli->arena, users.items, users.count),
                    users.count > 1 ? "do" : "does");
}

static int check_flags(struct cli *cli, const struct action *action, const struct form *form,
                       const struct settings *settings)
{
    int bit = 1;
    for (const struct flag *flag = FLAGS + 2; flag->name; flag++, bit <<= 1) {
        const void *value = (const char *)settings + flag->offset;
        bool given = flag->kind == FLAG_SWITCH ? *(const bool *)value
                     : flag->kind == FLAG_LIST ? ((const struct words *)value)->count > 0
                                               : *(const char *const *)value != NULL;
        if (given && !(form->flags & bit))
            return refuse_flag(cli, action, flag->name, bit);
    }
    return 0;
}

/* The word's index among the choices, which end with NULL; 0 without a word; -1 with an error. */
static int choose(struct cli *cli, const char *flag, const char *word, const char *const *choices)
{
    struct hint hint = {.wrong = word};
    for (int i = 0; choices[i]; i++) {
        if (!word || !strcmp(word, choices[i]))
            return i;
        hint_offer(&hint, choices[i]);
    }
    return cli_fail(cli, -1, "--%s cannot be '%s'; %s", flag, word, hint_text(&hint));
}

static int read_choices(struct cli *cli, const struct settings *settings, struct request *request)
{
    static const char *const references[] = {"world", "parent", "link", "center", NULL};
    static const char *const methods[] = {"welded", "solved", "alone", NULL};
    static const char *const sides[] = {"parent", "child", NULL};
    int reference = choose(cli, "in", settings->in, references);
    int method = choose(cli, "method", settings->method, methods);
    int side = choose(cli, "on", settings->on, sides);
    if (reference < 0 || method < 0 || side < 0)
        return EXIT_BAD_INPUT;
    request->reference = (yoke_reference)reference;
    request->method = (yoke_method)method;
    request->side = (yoke_side)side;
    return 0;
}

static int read_flags(struct cli *cli, const struct settings *settings, struct request *request)
{
    uint64_t *seed = ARENA_NEW(&cli->arena, uint64_t, 1);
    double *point = NULL;
    size_t count = 0;
    if (settings->seed && !number_parse_whole(settings->seed, seed))
        return cli_fail(cli, EXIT_BAD_INPUT, "--seed is '%s'; expected a whole number, 0 or more",
                        settings->seed);
    if (settings->axis && !number_parse_whole(settings->axis, &request->axis))
        return cli_fail(cli, EXIT_BAD_INPUT, "--axis is '%s'; expected a whole number, 0 or more",
                        settings->axis);
    if (settings->at &&
        (ctl_read_numbers(request, "--at", settings->at, true, &point, &count) != 0 || count != 3))
        return cli_fail(cli, EXIT_BAD_INPUT, "--at is '%s'; expected X,Y,Z", settings->at);
    if (settings->duration && !strcmp(settings->duration, "inf"))
        request->duration = INFINITY;
    else if (settings->duration &&
             (!number_parse(settings->duration, &request->duration) || request->duration < 0))
        return cli_fail(cli, EXIT_BAD_INPUT, "--for is '%s'; expected seconds, 0 or more, or inf",
                        settings->duration);
    request->seed = settings->seed ? seed : NULL;
    request->point = point;
    request->arguments = settings->arguments;
    request->json = settings->json;
    request->file_flags = (settings->overwrite ? YOKE_OVERWRITE : 0u) |
                          (settings->restart_fmus ? YOKE_RESTART_FMUS : 0u);
    return read_choices(cli, settings, request);
}

struct suspension {
    const char *simulation;
    int probes; /* in a row that found the kernel suspended */
};

/* For yoke_options.cancelled. It ends no wait, but says once why one is long. */
static bool note_suspension(void *context)
{
    enum { PROBES_BEFORE_NOTE = 20 };
    struct suspension *suspension = context;
    yoke_client *client;
    if (yoke_open(suspension->simulation, &client) < 0)
        return false;
    const yoke_status_info *status = yoke_status(client);
    suspension->probes = status->state == YOKE_SUSPENDED ? suspension->probes + 1 : 0;
    if (suspension->probes == PROBES_BEFORE_NOTE)
        log_line("yoke ctl: waiting, as the kernel is suspended until `kill -CONT %d`",
                 status->pid);
    yoke_detach(client);
    return false;
}

static int execute(const char *simulation, size_t copy, const struct action *action,
                   action_function *apply, struct request *request)
{
    yoke_options options = yoke_default_options();
    options.name = "ctl";
    options.spare_seat = true;
    options.role = YOKE_OBSERVER;
    options.attach_timeout = 0;
    options.cancelled = note_suspension;
    options.cancel_context = &(struct suspension){.simulation = simulation};
    int result = yoke_attach(simulation, &options, &request->client);
    if (result >= 0)
        result = yoke_choose_copy(request->client, copy);
    if (result >= 0 && ctl_check_angles(action, request) == 0) {
        do /* someone else's reset came first, and this command was dropped */
            result = apply(request);
        while (result == YOKE_RESET);
    }
    int status = *request->cli->report.error ? EXIT_BAD_INPUT : cli_result(request->cli, result);
    yoke_detach(request->client);
    return status;
}

int command_ctl(struct cli *cli, char **words)
{
    struct usage usage = {"yoke ctl [FLAGS] ACTION", describe_actions(&cli->arena), FLAGS};
    struct request request = {.cli = cli, .steps = 1};
    struct settings settings = {.copy = YOKE_ALL_COPIES};
    struct arguments found;
    int status;
    if (!cli_parse(cli, &usage, words, &settings, &found, &status))
        return status;
    cli_rest_as_operands(cli, &found);
    const struct action *action = find_action(cli, found.operands);
    if (!action || ctl_read_operands(action, found.operands, &request) != 0)
        return EXIT_BAD_INPUT;
    const struct form *form =
        request.value_count || request.change_count ? &action->with_values : &action->plain;
    if (check_flags(cli, action, form, &settings) != 0 || read_flags(cli, &settings, &request) != 0)
        return EXIT_BAD_INPUT;
    request.api = form->api;
    return execute(settings.name, settings.copy, action, form->apply, &request);
}
