/* yoke-view: serves the browser view, and the socket that it reads the simulation from. */
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "adapters/rosbridge/view/view.h"
#include "shm/base/install.h"
#include "shm/base/text.h"

#define USUAL_ADDRESS "127.0.0.1:9653"

/* A page that is left from an earlier run has this long to come back, and spare the user a tab. */
#define RETURN_NS (1200 * MILLISECOND)

/* What lasts from one run of the simulation to the next. */
struct visit {
    bool open, outlived;
    char simulation[NAME_BYTES], address[320];
};

struct view_settings {
    struct settings bridge;
    struct visit *visit;
    bool open;
};

#define AT(member) offsetof(struct view_settings, member)

static const struct flag FLAGS[] = {
    {"listen", FLAG_TEXT, AT(bridge.listen), "HOST:PORT",
     "default " USUAL_ADDRESS ", or a free port if that is taken"},
    {"open", FLAG_SWITCH, AT(open), NULL,
     "open a browser, as where there is a display; or --no-open"},
    {"token", FLAG_TEXT, AT(bridge.token), "TEXT", "that pages must give; default $YOKE_ROS_TOKEN"},
    NAME_FLAG(AT(bridge.name)),
    {0},
};

static const struct usage USAGE = {"yoke view [FLAGS]",
                                   "Shows a running simulation in a web browser.\n", FLAGS};

static struct visit *visit_of(const struct bridge *bridge)
{
    return ((const struct view_settings *)bridge->settings)->visit;
}

static void open_browser(const char *address)
{
    char url[340];
    snprintf(url, sizeof url, "http://%s/", address);
    sigset_t none, ignored;
    sigemptyset(&none);
    sigemptyset(&ignored);
    sigaddset(&ignored, SIGCHLD);
    sigaddset(&ignored, SIGPIPE);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &ignored);
    /* The browser is the user's: it outlives the run, and is no part of it. */
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
        posix_spawn_file_actions_addopen(&actions, descriptor, "/dev/null", O_RDWR, 0);
    signal(SIGCHLD, SIG_IGN);
    int error = posix_spawnp(&(pid_t){0}, "xdg-open", &actions, &attributes,
                             (char *[]){"xdg-open", url, NULL}, environ);
    if (error)
        log_line("view: cannot run xdg-open: %s; open %s yourself", strerror(error), url);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
}

static int offer_nothing(struct bridge *bridge, void *state, struct report *report)
{
    (void)bridge, (void)state, (void)report;
    return 0;
}

/* The state is when to open a browser; 0 until the address has been told. */
static void tend_visit(struct bridge *bridge, void *state)
{
    int64_t *open_ns = state;
    struct visit *visit = visit_of(bridge);
    if (!*open_ns) {
        *open_ns = clock_now() + RETURN_NS;
        text_copy(visit->simulation, sizeof visit->simulation, bridge->simulation);
        text_copy(visit->address, sizeof visit->address, bridge->network.address + strlen("ws://"));
        log_line("view: %s is at http://%s/%s", visit->simulation, visit->address,
                 bridge->settings->token ? " (add ?token= and your token)" : "");
    }
    if (!visit->open || clock_now() < *open_ns)
        return;
    visit->open = false;
    if (!bridge->hub.peers_ever)
        open_browser(visit->address);
}

static void note_ending(struct bridge *bridge, void *state)
{
    visit_of(bridge)->outlived = *(const int64_t *)state && !bridge->interrupted &&
                                 yoke_status(bridge->client)->state == YOKE_DEAD;
}

static const struct part visit_part = {sizeof(int64_t), offer_nothing, tend_visit, note_ending};

static const struct part *const PARTS[] = {&visit_part,
                                           &view_world_part,
                                           &view_state_part,
                                           &view_captures_part,
                                           &view_commands_part,
                                           &commands_part,
                                           NULL};

/* False if a signal came first; bridge_run has left those blocked. */
static bool await_return(const char *simulation)
{
    log_line("view: %s has ended; waiting for it to run again", simulation);
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    struct timespec pause = clock_timespec(200 * MILLISECOND);
    while (sigtimedwait(&blocked, NULL, &pause) < 0) {
        yoke_client *client;
        bool alive = yoke_open(simulation, &client) >= 0 && yoke_status(client)->state != YOKE_DEAD;
        yoke_detach(client);
        if (alive)
            return true;
    }
    return false;
}

static int serve(struct view_settings settings)
{
    struct visit visit = {.open = settings.open}, last;
    settings.visit = &visit;
    settings.bridge.any_port = !settings.bridge.listen;
    if (!settings.bridge.listen)
        settings.bridge.listen = USUAL_ADDRESS;
    /* Told of an address, `yoke run` would let time start before its commands have attached. */
    bool launched = settings.bridge.unlisted = getenv("YOKE_TICKET") != NULL;
    for (;;) {
        int status = bridge_run(&settings.bridge, PARTS);
        if (launched || !visit.outlived)
            return status;
        if (!await_return(visit.simulation))
            return 0;
        last = visit;
        settings.bridge.name = last.simulation;
        settings.bridge.listen = last.address;
    }
}

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static int check(const struct settings *settings, struct arena *arena, struct report *report)
{
    if (access(arena_format(arena, "%s/index.html", settings->pages), R_OK) < 0)
        return report_error(report, NOWHERE,
                            "the page is not in %s; install Node.js and npm, then run make again",
                            settings->pages);
    return 0;
}

int main(int count, char **words)
{
    (void)count;
    struct arena arena = {0};
    struct view_settings settings = {.bridge = DEFAULT_SETTINGS};
    settings.open = variable("DISPLAY") || variable("WAYLAND_DISPLAY");
    settings.bridge.participant = "view";
    settings.bridge.observer = true;
    settings.bridge.token = variable("YOKE_ROS_TOKEN");
    settings.bridge.pages =
        arena_format(&arena, "%s/../../share/yoke/viewer", install_libexec(&arena));
    struct report report = {.warnings = stderr};
    int result = options_parse(&USAGE, words + 1, &settings, NULL, &arena, &report);
    if (!result)
        result = check(&settings.bridge, &arena, &report);
    if (result < 0)
        log_line("%s", report.error);
    int status = result < 0 ? EXIT_BAD_INPUT : result ? 0 : serve(settings);
    arena_free(&arena);
    return status;
}
