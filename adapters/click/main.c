/* yoke-click: lets controllers that speak Algoryx's Click protocol drive a simulation. It uses the
 * public API, shm/base and proto/click. listener.c receives requests, session.c decides how to
 * answer, and mapping.c says which signals make up each Click object. */
#include <signal.h>
#include <stddef.h>

#include "adapters/click/session.h"
#include "shm/base/launched.h"
#include "shm/base/shown_copy.h"

#define DEFAULT_ADDRESS "tcp://127.0.0.1:5555"

struct settings {
    const char *name, *address;
    struct words objects;
    double period;
    bool joint_forces;
};

static const struct usage USAGE = {
    "yoke click [FLAGS]",
    "Serves a simulation to controllers that speak Click, over ZeroMQ.\n",
    (const struct flag[]){
        NAME_FLAG(offsetof(struct settings, name)),
        {"addr", FLAG_TEXT, offsetof(struct settings, address), "ADDR",
         "listen at tcp://HOST:PORT or ipc://PATH; default " DEFAULT_ADDRESS},
        {"objects", FLAG_LIST, offsetof(struct settings, objects), "NAME",
         "an object or group that clients control; repeatable; default all"},
        {"period", FLAG_NUMBER, offsetof(struct settings, period), "SECONDS",
         "simulated time for each ControlMessage; default one step"},
        {"joint-forces", FLAG_SWITCH, offsetof(struct settings, joint_forces), NULL,
         "report the force in every joint, as forceSensors"},
        {0},
    },
};

struct adapter {
    struct settings settings;
    struct arena arena;
    struct report report;
    yoke_client *sim;
    struct listener listener;
    struct session session;
};

static volatile sig_atomic_t signalled;

static void on_signal(int number)
{
    signalled = number;
}

static void catch_signals(void)
{
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        sigaction(endings[i], &(struct sigaction){.sa_handler = on_signal}, NULL);
}

/* Turns the yoke_result that ended the adapter into its exit status. */
static int exit_status(struct adapter *adapter, int result, const char *flag)
{
    if (result >= 0 || result == YOKE_ERROR_STOPPED || signalled)
        return 0;
    report_keep(&adapter->report, flag ? options_place(flag, NULL) : NOWHERE, "%s", yoke_error());
    bool is_bad_input =
        result == YOKE_ERROR_INVALID || result == YOKE_ERROR_NOT_FOUND || result == YOKE_ERROR_BUSY;
    return flag && is_bad_input ? EXIT_BAD_INPUT : EXIT_RUN_FAILED;
}

static int announce(struct adapter *adapter)
{
    int result;
    do
        result = yoke_announce(adapter->sim, adapter->listener.address);
    while (result == YOKE_ERROR_TIMEOUT && !signalled);
    return result;
}

static int serve(struct adapter *adapter)
{
    int result = YOKE_OK;
    while (result == YOKE_OK && !signalled)
        result = session_turn(&adapter->session);
    bool orderly = result == YOKE_OK || result == YOKE_ERROR_STOPPED;
    session_end(&adapter->session, orderly ? "the server has stopped" : yoke_error());
    return result;
}

static int run(struct adapter *adapter)
{
    const struct settings *settings = &adapter->settings;
    yoke_options options = yoke_default_options();
    options.name = "click";
    options.period = settings->period;
    options.timeout = SESSION_TIMEOUT;
    int result;
    do
        result = attach_tool(settings->name, &options, &adapter->sim);
    while (result == YOKE_ERROR_TIMEOUT);
    if (result < 0)
        return exit_status(adapter, result, result == YOKE_ERROR_INVALID ? "period" : "name");
    if (yoke_copies(adapter->sim))
        return report_exit(EXIT_BAD_INPUT, &adapter->report, NOWHERE, UNFIT_FOR_COPIES, "click");
    catch_signals();
    struct session *session = &adapter->session;
    *session = (struct session){.sim = adapter->sim,
                                .listener = &adapter->listener,
                                .options.joint_forces = settings->joint_forces,
                                .period = settings->period,
                                .signalled = &signalled};
    if (mapping_choose_groups(adapter->sim, settings->objects, &session->options.groups,
                              &adapter->arena, &adapter->report) < 0 ||
        listener_open(&adapter->listener, settings->address, &adapter->report) < 0)
        return EXIT_BAD_INPUT;
    if ((result = session_build(session)) < 0 || (result = announce(adapter)) < 0)
        return exit_status(adapter, result, "objects");
    return exit_status(adapter, serve(adapter), NULL);
}

int main(int argc, char **argv)
{
    (void)argc;
    struct adapter adapter = {.settings.address = DEFAULT_ADDRESS};
    int parsed =
        options_parse(&USAGE, argv + 1, &adapter.settings, NULL, &adapter.arena, &adapter.report);
    int status = parsed < 0 ? EXIT_BAD_INPUT : parsed == OPTIONS_HELP ? 0 : run(&adapter);
    if (status)
        log_line("%s", adapter.report.error);
    listener_close(&adapter.listener);
    arena_free(&adapter.session.arena);
    yoke_detach(adapter.sim);
    arena_free(&adapter.arena);
    return status;
}
