/* yoke-view: serves the browser view, and the socket that it reads the simulation from. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "adapters/viewer/server/recording.h"
#include "adapters/viewer/server/view.h"
#include "shm/base/install.h"
#include "shm/base/process.h"

#define USUAL_ADDRESS "127.0.0.1:9653"

/* A page left from an earlier run has this long to reconnect, before a new tab is opened. */
#define RETURN_NS (1200 * MILLISECOND)

struct view_settings {
    struct bridge_settings bridge;
    bool open;
    const char *recording, *ghost;
};

static bool is_to_open_browser;

#define AT(member) offsetof(struct view_settings, member)

static const struct flag FLAGS[] = {
    {"listen", FLAG_TEXT, AT(bridge.network.listen), "HOST:PORT",
     "serve at this address; default " USUAL_ADDRESS ", or a free port if that is taken"},
    {"open", FLAG_SWITCH, AT(open), NULL,
     "open a browser, which is the default if there is a display; --no-open does not"},
    {"token", FLAG_TEXT, AT(bridge.network.token), "TEXT",
     "a secret that the browser must give; default $YOKE_ROS_TOKEN"},
    {"ghost", FLAG_TEXT, AT(ghost), "FILE.mcap",
     "show this recording too, in the scene and the plots"},
    {"recording", FLAG_TEXT, AT(recording), "FILE.mcap", NULL}, /* that `yoke replay` is playing */
    NAME_FLAG(AT(bridge.ros.simulation)),
    COPY_FLAG(AT(bridge.ros.copy)),
    {0},
};

static const struct usage USAGE = {"yoke view [FLAGS]",
                                   "Shows a running simulation in a web browser.\n", FLAGS};

static void open_browser(const char *address)
{
    char url[340];
    snprintf(url, sizeof url, "http://%s/", address);
    /* The browser is the user's: it outlives the run, and nobody waits for it. */
    struct process_options options = {.group = PROCESS_OWN_SESSION,
                                      .input = PROCESS_DEV_NULL,
                                      .output = PROCESS_DEV_NULL,
                                      .errors = PROCESS_DEV_NULL,
                                      .mark = PROCESS_UNMARKED};
    signal(SIGCHLD, SIG_IGN);
    if (process_spawn((const char *[]){"xdg-open", url, NULL}, &options) < 0)
        log_line("view: cannot run xdg-open: %s; open %s yourself", strerror(errno), url);
}

/* The state is when to open a browser; 0 until the address has been printed. */
static void poll_session(struct ros_node *node, void *state)
{
    const struct bridge *bridge = (struct bridge *)node;
    const char *address = bridge->network.address + strlen("ws://");
    int64_t *open_ns = state;
    if (!*open_ns) {
        *open_ns = clock_now() + RETURN_NS;
        log_line("view: %s is at http://%s/%s", node->simulation, address,
                 bridge->network.settings->token ? " (add ?token= and your token)" : "");
    }
    if (!is_to_open_browser || clock_now() < *open_ns)
        return;
    is_to_open_browser = false;
    if (!bridge->broker.peers_ever)
        open_browser(address);
}

static const struct ros_module session_module = {sizeof(int64_t), .poll = poll_session};

static const struct ros_module *const MODULES[] = {&session_module, VIEW_MODULES, NULL};

static int serve(struct bridge_settings *settings)
{
    settings->network.any_port = !settings->network.listen;
    if (!settings->network.listen)
        settings->network.listen = USUAL_ADDRESS;
    /* Told of an address, `yoke run` would let time start before its commands have attached. */
    settings->unlisted = getenv("YOKE_TICKET") != NULL;
    settings->outlasts = !settings->unlisted;
    return bridge_run(settings, MODULES);
}

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

int main(int count, char **words)
{
    (void)count;
    struct arena arena = {0};
    struct view_settings settings = {
        .bridge.ros = {.participant = "view", .observer = true, ROS_DEFAULT_SETTINGS}};
    settings.open = variable("DISPLAY") || variable("WAYLAND_DISPLAY");
    settings.bridge.network.token = variable("YOKE_ROS_TOKEN");
    const char *pages = settings.bridge.network.pages =
        arena_format(&arena, "%s/../../share/yoke/viewer", install_libexec(&arena));
    struct report report = {.warnings = stderr};
    int result = options_parse(&USAGE, words + 1, &settings, NULL, &arena, &report);
    if (!result && access(arena_format(&arena, "%s/index.html", pages), R_OK) < 0)
        result = report_error(&report, NOWHERE,
                              "the page is not in %s; install Node.js and npm, then run make again",
                              pages);
    const char *files[] = {[REPLAYED] = settings.recording, [GHOST] = settings.ghost};
    for (size_t i = 0; i < COUNT_OF(files) && !result; i++)
        if (files[i] && !(view_recordings[i] = recording_open(files[i], &report)))
            result = -1;
    is_to_open_browser = settings.open;
    if (result < 0)
        log_line("%s", report.error);
    int status = result < 0 ? EXIT_BAD_INPUT : result ? 0 : serve(&settings.bridge);
    for (size_t i = 0; i < COUNT_OF(files); i++)
        recording_close(view_recordings[i]);
    arena_free(&arena);
    return status;
}
