/* Starting, the loop, and ending. */
#include "adapters/rosbridge/bridge/bridge.h"

#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "adapters/rosbridge/bridge/inputs.h"
#include "shm/base/exit_status.h"
#include "shm/base/text.h"

/* `yoke run` gives an adapter half a second to end. */
#define FAREWELL_NS (400 * MILLISECOND)

static int read_time_owner(struct bridge *bridge, struct report *report)
{
    static const char *const names[] = {"sim", "source", "follow"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (!strcmp(bridge->settings->time, names[i])) {
            bridge->time = (enum time_owner)i;
            return 0;
        }
    }
    return report_error(report, options_place("time", NULL),
                        "time is '%s'; expected sim, source or follow", bridge->settings->time);
}

/* A period is a whole number of steps, so a first client has to ask how long those are. */
static int attach(struct bridge *bridge)
{
    yoke_options options = yoke_default_options();
    options.name = bridge->settings->participant;
    options.role = YOKE_OBSERVER;
    yoke_client *scout;
    int result = yoke_attach(bridge->settings->name, &options, &scout);
    if (result < 0)
        return result;
    const yoke_world_info *world = yoke_world(scout);
    text_copy(bridge->simulation, sizeof bridge->simulation, world->name);
    bridge->lockstep = world->mode == YOKE_LOCKSTEP;
    bridge->step_size = world->step_size;
    double steps = fmin(fmax(round(1 / bridge->settings->rate / world->step_size), 1), 1e9);
    bridge->period_steps = (uint64_t)steps;
    yoke_detach(scout);
    options.role = bridge->time == TIME_FOLLOW ? YOKE_CONTROLLER : YOKE_WRITER;
    if (bridge->settings->observer)
        options.role = YOKE_OBSERVER;
    options.period = bridge->time == TIME_FOLLOW ? 0 : steps * bridge->step_size;
    options.timeout = COMMAND_TIMEOUT;
    return yoke_attach(bridge->simulation, &options, &bridge->client);
}

static int check_renames(const struct bridge *bridge, struct report *report)
{
    const struct words *renames = &bridge->settings->rename;
    for (size_t i = 0; i < renames->count; i++) {
        if (bridge->renamed[i])
            continue;
        char old[NAME_BYTES];
        text_copy(old, sizeof old, renames->items[i]);
        old[strcspn(old, "=")] = '\0';
        struct hint hint = {.wrong = old};
        for (const struct topic *topic = bridge->hub.topics; topic; topic = topic->next)
            hint_offer(&hint, topic->name);
        return report_error(report, options_place("rename", renames->items[i]),
                            "there is no topic or service '%s' to rename; %s", old,
                            hint_text(&hint));
    }
    return 0;
}

static int fail_to_run(struct report *report)
{
    report_keep(report, NOWHERE, "rosbridge: %s", yoke_error());
    return EXIT_RUN_FAILED;
}

int bridge_open(struct bridge *bridge, const struct settings *settings,
                const struct part *const *parts, struct report *report)
{
    *bridge = (struct bridge){.settings = settings, .parts = parts};
    bridge->hub = (struct hub){.bridge = bridge, .version = (enum ros_version)settings->ros};
    bridge->renamed = ARENA_NEW(&bridge->lasting, bool, settings->rename.count);
    for (size_t count = 0; parts[count];) {
        void *state = arena_alloc(&bridge->lasting, 1, parts[count]->size);
        *ARENA_APPEND(&bridge->lasting, bridge->states, count) = state;
    }
    if (network_open(&bridge->network, &bridge->hub, bridge->settings, report) < 0 ||
        read_time_owner(bridge, report) < 0)
        return EXIT_BAD_INPUT;
    int result = attach(bridge);
    if (result < 0) {
        report_keep(report, NOWHERE, "%s", yoke_error());
        return exit_status_of(result);
    }
    bridge->hub.patient = bridge->time == TIME_FOLLOW;
    if (bridge->time == TIME_FOLLOW && !bridge->lockstep) {
        report_keep(
            report, options_place("time", NULL),
            "time is 'follow' but the simulation is in realtime; run it with --mode lockstep");
        return EXIT_BAD_INPUT;
    }
    if (bridge_make_offers(bridge, report) < 0 || check_renames(bridge, report) < 0)
        return EXIT_BAD_INPUT;
    if ((bridge->frames = yoke_descriptor(bridge->client)) < 0 ||
        yoke_announce(bridge->client, bridge->settings->unlisted ? "" : bridge->network.address) <
            0)
        return fail_to_run(report);
    return 0;
}

static void tend_parts(struct bridge *bridge)
{
    for (size_t i = 0; bridge->parts[i]; i++)
        if (bridge->parts[i]->tend)
            bridge->parts[i]->tend(bridge, bridge->states[i]);
    if (bridge->hub.drops)
        yoke_count_drops(bridge->client, bridge->hub.drops);
    bridge->hub.drops = 0;
}

int bridge_tend(struct bridge *bridge)
{
    int result = frames_tend(bridge);
    if (result >= 0 || result == YOKE_ERROR_STOPPED)
        tend_parts(bridge);
    return result;
}

static int serve(struct bridge *bridge, int signals, struct report *report)
{
    struct signalfd_siginfo signal_info;
    network_watch(&bridge->network, signals, true);
    int result;
    while ((result = bridge_tend(bridge)) >= 0) {
        network_serve(&bridge->network);
        bridge->interrupted =
            bridge->network.stirred && read(signals, &signal_info, sizeof signal_info) > 0;
        if (bridge->interrupted)
            return 0;
    }
    if (result != YOKE_ERROR_STOPPED)
        return fail_to_run(report);
    bridge->hub.saturated = true;
    network_flush(&bridge->network, clock_now() + FAREWELL_NS);
    return 0;
}

void bridge_close(struct bridge *bridge)
{
    hub_withdraw(&bridge->hub);
    for (size_t i = 0; bridge->parts[i]; i++)
        if (bridge->parts[i]->close)
            bridge->parts[i]->close(bridge, bridge->states[i]);
    hands_close(bridge);
    network_close(&bridge->network);
    hub_free(&bridge->hub);
    yoke_detach(bridge->client);
    arena_free(&bridge->offered);
    arena_free(&bridge->lasting);
}

int bridge_run(const struct settings *settings, const struct part *const *parts)
{
    struct bridge bridge;
    signal(SIGPIPE, SIG_IGN);
    struct report report = {.warnings = stderr};
    int status = bridge_open(&bridge, settings, parts, &report);
    if (!status) {
        sigset_t endings;
        sigemptyset(&endings);
        sigaddset(&endings, SIGINT);
        sigaddset(&endings, SIGTERM);
        sigprocmask(SIG_BLOCK, &endings, NULL);
        int signals = signalfd(-1, &endings, SFD_NONBLOCK | SFD_CLOEXEC);
        status = serve(&bridge, signals, &report);
        close(signals);
    }
    if (status)
        log_line("%s", report.error);
    bridge_close(&bridge);
    return status;
}
