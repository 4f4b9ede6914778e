/* `yoke ctl`: the kernel's commands, from the shell. */
#include <string.h>

#include "shm/util/clock.h"
#include "shm/util/number.h"
#include "shm/util/text.h"
#include "shm/yoke.h"
#include "tools/cli/cli.h"

#define STOP_PATIENCE_NS (5 * SECOND)

struct request {
    const char *name, *seed_text;
    uint64_t seed, steps;
    yoke_override *overrides;
    size_t override_count;
};

static const struct usage USAGE = {
    "yoke ctl [FLAGS] ACTION",
    "Acts on a running simulation, and returns when that is done. The actions:\n\n"
    "  pause                    hold time\n"
    "  resume                   let it go on\n"
    "  step [K]                 take K steps (default 1), without absent controllers\n"
    "  reset [PATH=V,V,...]...  start over, with changes such as box/mass=2\n"
    "  stop                     end the simulation\n",
    (const struct flag[]){
        {"name", FLAG_TEXT, offsetof(struct request, name), "NAME",
         "the simulation; else $YOKE_NAME, or the only one"},
        {"seed", FLAG_TEXT, offsetof(struct request, seed_text), "N",
         "with reset: another seed for the noise"},
        {0},
    },
};

static int read_steps(struct cli *cli, const char *word, struct request *request)
{
    if (number_parse_whole(word, &request->steps))
        return 0;
    return cli_fail(cli, EXIT_BAD_INPUT, "cannot take '%s' steps; expected a whole number", word);
}

static int read_override(struct cli *cli, const char *word, struct request *request)
{
    char *path = arena_text(&cli->arena, word), *list = strrchr(path, '=');
    if (!list)
        return cli_fail(cli, EXIT_BAD_INPUT, "'%s' has no value; write PATH=V or PATH=V,V,...",
                        word);
    *list++ = '\0';
    double *values = NULL;
    size_t count = 0;
    for (const char *item; (item = strsep(&list, ","));)
        if (!number_parse(item, ARENA_APPEND(&cli->arena, values, count)))
            return cli_fail(cli, EXIT_BAD_INPUT, "%s has the value '%s'; expected a number", path,
                            item);
    *ARENA_APPEND(&cli->arena, request->overrides, request->override_count) =
        (yoke_override){path, values, count};
    return 0;
}

static int apply_pause(yoke_client *client, const struct request *request)
{
    (void)request;
    return yoke_pause(client);
}

static int apply_resume(yoke_client *client, const struct request *request)
{
    (void)request;
    return yoke_resume(client);
}

static int apply_step(yoke_client *client, const struct request *request)
{
    return yoke_advance(client, request->steps);
}

static int apply_reset(yoke_client *client, const struct request *request)
{
    int result;
    do /* someone else's reset came first, and this one was dropped */
        result = yoke_reset(client, request->seed_text ? &request->seed : NULL, request->overrides,
                            request->override_count);
    while (result == YOKE_RESET);
    return result;
}

static bool holds_name(const char *name, int pid)
{
    yoke_client *client;
    bool holds = yoke_open(name, &client) == YOKE_OK && yoke_status(client)->pid == pid;
    yoke_detach(client);
    return holds;
}

/* Waits until the name is free, so that a script can use it again at once. */
static int apply_stop(yoke_client *client, const struct request *request)
{
    (void)request;
    int result = yoke_stop(client);
    if (result < 0 && result != YOKE_ERROR_STOPPED)
        return result;
    int64_t deadline_ns = clock_now() + STOP_PATIENCE_NS;
    while (holds_name(yoke_world(client)->name, yoke_status(client)->pid) &&
           clock_now() < deadline_ns)
        clock_sleep_until(clock_now() + MILLISECOND);
    return YOKE_OK;
}

static const struct action {
    const char *name;
    int (*apply)(yoke_client *client, const struct request *request);
    size_t most_operands;
    int (*read_operand)(struct cli *cli, const char *word, struct request *request);
} ACTIONS[] = {
    {"pause", apply_pause, 0, NULL},     {"resume", apply_resume, 0, NULL},
    {"step", apply_step, 1, read_steps}, {"reset", apply_reset, SIZE_MAX, read_override},
    {"stop", apply_stop, 0, NULL},
};

static const struct action *find_action(struct cli *cli, struct words operands)
{
    struct hint hint = {.wrong = operands.count ? operands.items[0] : ""};
    for (size_t i = 0; i < COUNT_OF(ACTIONS); i++) {
        if (!strcmp(hint.wrong, ACTIONS[i].name))
            return &ACTIONS[i];
        hint_offer(&hint, ACTIONS[i].name);
    }
    if (operands.count)
        cli_keep(cli, "unknown action '%s'; %s", hint.wrong, hint_text(&hint));
    else
        cli_keep(cli, "no action was given; %s", hint_text(&hint));
    return NULL;
}

static int read_request(struct cli *cli, const struct action *action, struct words operands,
                        struct request *request)
{
    if (request->seed_text && action->apply != apply_reset)
        return cli_fail(cli, EXIT_BAD_INPUT, "%s takes no --seed; only reset does", action->name);
    if (request->seed_text && !number_parse_whole(request->seed_text, &request->seed))
        return cli_fail(cli, EXIT_BAD_INPUT, "--seed is '%s'; expected a whole number, 0 or more",
                        request->seed_text);
    for (size_t i = 1; i < operands.count; i++) {
        if (i > action->most_operands)
            return cli_fail(cli, EXIT_BAD_INPUT, "unexpected '%s' after %s; see `yoke ctl --help`",
                            operands.items[i], action->name);
        if (action->read_operand(cli, operands.items[i], request) != 0)
            return EXIT_BAD_INPUT;
    }
    return 0;
}

int command_ctl(struct cli *cli, char **words)
{
    struct request request = {.steps = 1};
    struct arguments found;
    int status;
    if (!cli_parse(cli, &USAGE, words, &request, &found, &status))
        return status;
    cli_rest_as_operands(cli, &found);
    const struct action *action = find_action(cli, found.operands);
    if (!action || read_request(cli, action, found.operands, &request) != 0)
        return EXIT_BAD_INPUT;
    yoke_options options = yoke_default_options();
    options.name = "ctl";
    options.role = YOKE_OBSERVER;
    options.attach_timeout = 0;
    yoke_client *client;
    int result = yoke_attach(request.name, &options, &client);
    status = cli_result(cli, result < 0 ? result : action->apply(client, &request));
    yoke_detach(client);
    return status;
}
