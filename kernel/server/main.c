/* yoke-kernel: owns the physics and the segment. `yoke run` and `yoke check` start it. */
#include <limits.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kernel/scene/reference.h"
#include "kernel/server/server.h"
#include "kernel/server/timing.h"
#include "shm/base/supervisor_socket.h"

#define NOT_GIVEN UINT64_MAX

struct settings {
    struct scene_flags scene;
    struct scheduling scheduling;
    const char *name, *group;
    uint64_t steps, supervisor_socket, check;
    bool recorded, engines, keys;
};

#define AT(member) offsetof(struct settings, member)

static const struct usage usage = {
    "yoke-kernel --name NAME [FLAGS] FILE",
    "Runs a scene and nothing else; `yoke run` also starts its adapters.\n",
    (const struct flag[]){
        {"name", FLAG_TEXT, AT(name), "NAME", "the simulation's name"},
        {"engine", FLAG_TEXT, AT(scene.engine), "NAME", "use this physics engine"},
        {"mode", FLAG_TEXT, AT(scene.mode), "MODE", "lockstep or realtime"},
        {"rtf", FLAG_NUMBER, AT(scene.real_time_factor), "X", "the real-time factor"},
        {"steps", FLAG_WHOLE, AT(steps), "K", "stop after this many steps"},
        {"base", FLAG_TEXT, AT(scene.base), "BASE", "fixed or free, for a bare model"},
        {"controls", FLAG_TEXT, AT(scene.controls), "MODE", "of a bare model, as in a scene"},
        {"robot", FLAG_SWITCH, AT(scene.robot), NULL, "set a bare model up as a launch file would"},
        {"arg", FLAG_LIST, AT(scene.arguments), "NAME=VALUE", "an argument of a xacro file"},
        {"keyframe", FLAG_TEXT, AT(scene.keyframe), "NAME", "of a bare MJCF file, to start at"},
        {"autopilot", FLAG_TEXT, AT(scene.autopilot), "NAME", "equip the vehicles for this one"},
        {"copies", FLAG_TEXT, AT(scene.copy_count), "N", "this many copies of the world"},
        {"path", FLAG_LIST, AT(scene.paths), "DIR", "look for packages here first"},
        {"root", FLAG_TEXT, AT(scene.root), "DIR", "find absolute paths under this folder"},
        {"old-defaults", FLAG_SWITCH, AT(scene.old_defaults), NULL, "0.1.0's step and gravity"},
        {"group", FLAG_TEXT, AT(group), "GROUP", "let this Unix group attach"},
        {"cpu", FLAG_WHOLE, AT(scheduling.cpu), "N", "run only on this CPU"},
        {"priority", FLAG_WHOLE, AT(scheduling.priority), "N", "run under SCHED_FIFO, at 1 to 99"},
        {"lock-memory", FLAG_SWITCH, AT(scheduling.lock_memory), NULL, "keep all pages in RAM"},
        {"recorded", FLAG_SWITCH, AT(recorded), NULL,
         "in realtime, keep more frames for a recorder"},
        {"supervisor-socket", FLAG_WHOLE, AT(supervisor_socket), "FD",
         "the socket to the supervisor"},
        {"check", FLAG_WHOLE, AT(check), "FD", "build the segment in this file, step, and exit"},
        {"engines", FLAG_SWITCH, AT(engines), NULL, "list the engines"},
        {"keys", FLAG_SWITCH, AT(keys), NULL, "describe the keys of scenes, as lines of JSON"},
        {0},
    },
};

static volatile sig_atomic_t signalled;

static void on_signal(int number)
{
    signalled = number;
}

static void catch_signals(void)
{
    static const int endings[] = {SIGTERM, SIGINT, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        sigaction(endings[i], &(struct sigaction){.sa_handler = on_signal}, NULL);
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
}

static int list_engines(struct arena *arena, struct report *report)
{
    struct words names = engine_names(arena);
    for (size_t i = 0; i < names.count; i++) {
        const struct engine_interface *engine = engine_load(names.items[i], NOWHERE, arena, report);
        if (engine)
            printf("%s\t%s\t%s\n", names.items[i], engine->library_version(), engine->capabilities);
        else
            log_line("%s", report->error);
    }
    return 0;
}

static const char *place_text(struct place place, struct arena *arena)
{
    return arena_format(arena, "%s:%d", place.file, place.line);
}

static void send_adapters(int supervisor_socket, const struct scene *scene, struct arena *arena)
{
    for (size_t a = 0; a < scene->adapter_count; a++) {
        const struct adapter *adapter = &scene->adapters[a];
        socket_send_words(supervisor_socket, "adapter", adapter->name,
                          place_text(adapter->place, arena), NULL);
        for (size_t i = 0; i < adapter->setting_count; i++)
            socket_send_words(supervisor_socket, "setting", adapter->settings[i].key,
                              adapter->settings[i].value,
                              place_text(adapter->settings[i].place, arena), NULL);
    }
    socket_send_words(supervisor_socket, "ready", scene->renders_later ? "standby" : "", NULL);
}

static int descriptor(uint64_t flag)
{
    return flag <= INT32_MAX ? (int)flag : -1;
}

/* Returns an exit status, or -1 for bad input. */
static int serve(struct batch *batch, const struct settings *settings, struct arena *arena,
                 struct report *report)
{
    struct segment_request request = {settings->name, settings->group, descriptor(settings->check),
                                      settings->scheduling.lock_memory, settings->recorded};
    struct server server = {
        .steps_left = settings->steps,
        .signalled = &signalled,
        .supervisor_socket = descriptor(settings->supervisor_socket),
        .scheduling = settings->scheduling,
    };
    /* Under SCHED_FIFO, sched_yield never gives the core to an ordinary process. */
    if (server.scheduling.priority != SCHEDULING_UNSET)
        server.waiter.yield_again_ns = NEVER;
    catch_signals();
    if (scheduling_apply(&server.scheduling, report) < 0 ||
        server_open(&server, batch, &request, arena, report) < 0)
        return -1;
    if (server.supervisor_socket >= 0)
        send_adapters(server.supervisor_socket, &batch->live->scene, arena);
    if (request.descriptor >= 0) {
        while (server.steps_left && server.steps_left != NOT_GIVEN && !server.instance->faulted &&
               !signalled)
            server_step(&server);
        status_publish(&server);
    } else {
        malloc_trim(0); /* loading frees much that the C library would otherwise keep */
        supervisor_listen(&server, true);
        server_run(&server);
        server_stop(&server);
    }
    server_close(&server);
    bool faulted =
        server.instance->faulted || (server.a_copy_has_faulted && settings->steps != NOT_GIVEN);
    return faulted || (request.descriptor >= 0 && signalled) ? EXIT_RUN_FAILED : 0;
}

/* Writes to standard error without `root`, so that a file is named by the path it stands for. */
static ssize_t write_without_root(void *root, const char *text, size_t size)
{
    size_t length = strlen(root);
    for (const char *end = text + size; text < end;) {
        const char *found = memmem(text, (size_t)(end - text), root, length);
        dprintf(STDERR_FILENO, "%.*s", (int)((found ? found : end) - text), text);
        text = found ? found + length : end;
    }
    return (ssize_t)size;
}

static void hide_root(const char *root, struct report *report)
{
    static char real[PATH_MAX];
    if (!root || !realpath(root, real) || !strcmp(real, "/"))
        return;
    FILE *plain = fopencookie(real, "w", (cookie_io_functions_t){.write = write_without_root});
    if (plain && setvbuf(plain, NULL, _IOLBF, 0) == 0)
        report->warnings = stderr = plain;
}

static int run(char **words, struct arena *arena, struct report *report)
{
    struct settings settings = {
        .scene.real_time_factor = NAN,
        .steps = NOT_GIVEN,
        .supervisor_socket = NOT_GIVEN,
        .check = NOT_GIVEN,
        .scheduling = {.cpu = SCHEDULING_UNSET, .priority = SCHEDULING_UNSET},
    };
    struct arguments arguments;
    int result = options_parse(&usage, words, &settings, &arguments, arena, report);
    if (result != 0)
        return result == OPTIONS_HELP ? 0 : -1;
    if (settings.engines)
        return list_engines(arena, report);
    if (settings.keys) {
        print_scene_keys(stdout, arena);
        return 0;
    }
    const char *file = arguments.operands.count ? arguments.operands.items[0]
                       : arguments.rest         ? arguments.rest[0]
                                                : NULL;
    if (!file || !settings.name)
        return report_error(report, NOWHERE, "usage: %s", usage.synopsis);
    hide_root(settings.scene.root, report);
    struct batch batch;
    settings.scene.contents = ARENA_NEW(arena, struct contents, 1);
    if ((result = batch_create(&batch, file, &settings.scene, 0, report)) == 0) {
        result = serve(&batch, &settings, arena, report);
        batch_destroy(&batch);
    }
    arena_free(&settings.scene.contents->arena);
    return result;
}

int main(int count, char **words)
{
    struct arena arena = {0};
    struct report report = {.warnings = stderr};
    int status = run(words + (count > 0), &arena, &report);
    if (status < 0)
        log_line("%s", report.error);
    arena_free(&arena);
    return status < 0 ? EXIT_BAD_INPUT : status;
}
