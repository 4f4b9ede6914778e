/* `yoke version`: Yoke's own, and those that the kernel reports for its engines. */
#include <errno.h>
#include <signal.h>
#include <string.h>

#include "shm/base/install.h"
#include "shm/base/json.h"
#include "shm/yoke.h"
#include "tools/cli/cli.h"
#include "tools/cli/table.h"

static const struct usage USAGE = {
    "yoke version [--json]",
    "Prints the version of Yoke, and the version and capabilities of each engine.\n",
    (const struct flag[]){{"json", FLAG_SWITCH, 0, NULL, "print one line of JSON"}, {0}},
};

struct engine {
    const char *name, *version;
    struct words capabilities;
};

struct engines {
    struct engine *items;
    size_t count;
};

/* Each line is a name, a tab, a version, a tab, and capabilities with spaces between them. */
static void read_engines(char *lines, struct arena *arena, struct engines *engines)
{
    for (char *rest; (rest = strsep(&lines, "\n")) && *rest;) {
        struct engine *engine = ARENA_APPEND(arena, engines->items, engines->count);
        engine->name = strsep(&rest, "\t");
        engine->version = rest ? strsep(&rest, "\t") : "";
        engine->capabilities = words_split(arena, rest ? rest : "");
    }
}

static int ask_kernel(struct cli *cli, struct engines *engines)
{
    char lines[1 << 16];
    const char *arguments[] = {install_kernel(&cli->arena), "--engines", NULL};
    signal(SIGCHLD, SIG_DFL); /* if it was inherited as ignored, the exit status would be lost */
    int wait_status = process_capture(arguments, lines, sizeof lines);
    if (wait_status < 0)
        return cli_fail(cli, EXIT_RUN_FAILED, "cannot start %s: %s", arguments[0], strerror(errno));
    read_engines(lines, &cli->arena, engines);
    return wait_status
               ? cli_fail(cli, EXIT_RUN_FAILED, "the kernel %s", PROCESS_ENDING(wait_status))
               : 0;
}

static void print_json(struct engines engines)
{
    struct json json = {.out = stdout};
    json_begin_object(&json, NULL);
    json_text(&json, "yoke", yoke_version());
    json_begin_object(&json, "engines");
    for (size_t i = 0; i < engines.count; i++) {
        const struct engine *engine = &engines.items[i];
        json_begin_object(&json, engine->name);
        json_text(&json, "version", engine->version);
        json_texts(&json, "capabilities", engine->capabilities.items, engine->capabilities.count);
        json_end_object(&json);
    }
    json_end_object(&json);
    json_end_object(&json);
    json_end_line(&json);
}

static void print_text(struct engines engines, struct arena *arena)
{
    print_line(stdout, "yoke %s", yoke_version());
    for (size_t i = 0; i < engines.count; i++) {
        const struct engine *engine = &engines.items[i];
        print_line(stdout, "engine %s %s: %s", engine->name, engine->version,
                   words_join(arena, engine->capabilities.items, engine->capabilities.count));
    }
}

int command_version(struct cli *cli, char **words)
{
    bool json = false;
    int status;
    if (!cli_parse(cli, &USAGE, words, &json, NULL, &status))
        return status;
    struct engines engines = {0};
    status = ask_kernel(cli, &engines);
    if (json)
        print_json(engines);
    else
        print_text(engines, &cli->arena);
    return status;
}
