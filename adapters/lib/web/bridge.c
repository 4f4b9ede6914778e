#include "adapters/lib/web/bridge.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "shm/base/text.h"

/* `yoke run` gives an adapter half a second to end. */
#define FLUSH_NS (400 * MILLISECOND)

#define LOOK_NS (200 * MILLISECOND) /* between looks for the next run */

enum { INTERRUPTED = -1 }; /* in place of an exit status */

static void open_node(struct bridge *bridge, const struct ros_settings *settings,
                      const struct ros_module *const *modules)
{
    bridge->node = (struct ros_node){settings, modules, &rosbridge_transport, &bridge->broker,
                                     .poller = &bridge->poller};
    ros_node_open(&bridge->node);
}

static int start_node(struct bridge *bridge, const struct bridge_settings *settings,
                      struct report *report)
{
    return ros_live_start(&bridge->node, settings->unlisted ? "" : bridge->network.address, report);
}

int bridge_open(struct bridge *bridge, const struct bridge_settings *settings,
                const struct ros_module *const *modules, struct report *report)
{
    *bridge = (struct bridge){
        .broker = {&bridge->node, .version = (enum ros_version)settings->ros.version},
        .network.listener = -1,
    };
    open_node(bridge, &settings->ros, modules);
    if (poller_open(&bridge->poller, report) < 0 ||
        network_open(&bridge->network, &bridge->broker, &settings->network, report) < 0)
        return EXIT_BAD_INPUT;
    return start_node(bridge, settings, report);
}

/* Sleeps, and serves the network. False if a signal has come. */
static bool take_turn(struct bridge *bridge, int signals)
{
    struct signalfd_siginfo signal_info;
    network_serve(&bridge->network);
    return !bridge->network.poller_ready || read(signals, &signal_info, sizeof signal_info) <= 0;
}

static int serve(struct bridge *bridge, int signals, struct report *report)
{
    int result;
    while ((result = ros_live_poll(&bridge->node)) >= 0) {
        yoke_count_drops(bridge->node.client, bridge->broker.drops);
        bridge->broker.drops = 0;
        if (!take_turn(bridge, signals))
            return INTERRUPTED;
    }
    if (result != YOKE_ERROR_STOPPED)
        return report_exit(EXIT_RUN_FAILED, report, NOWHERE, "%s: %s",
                           bridge->node.settings->participant, yoke_error());
    bridge->node.input_full = true;
    network_flush(&bridge->network, clock_now() + FLUSH_NS);
    return 0;
}

static bool is_running(const char *simulation)
{
    yoke_client *client;
    bool running = yoke_open(simulation, &client) >= 0 && yoke_status(client)->state != YOKE_DEAD;
    yoke_detach(client);
    return running;
}

/* Meanwhile the node has no client, so files are served but no peer is let in. */
static int serve_next_run(struct bridge *bridge, const struct bridge_settings *settings,
                          int signals, struct report *report)
{
    const char *simulation = settings->ros.simulation;
    log_line("%s: %s has ended; waiting for it to run again", settings->ros.participant,
             simulation);
    ros_node_close(&bridge->node);
    yoke_detach(bridge->node.client);
    open_node(bridge, &settings->ros, bridge->node.modules);
    FOR_EACH_PEER (peer, &bridge->broker)
        peer->evicted = true;
    do {
        for (int64_t look_ns = clock_now() + LOOK_NS; clock_now() < look_ns;) {
            poller_wake_at(&bridge->poller, look_ns);
            if (!take_turn(bridge, signals))
                return INTERRUPTED;
        }
    } while (!is_running(simulation));
    *report->error = '\0';
    int status = start_node(bridge, settings, report);
    return status ? status : serve(bridge, signals, report);
}

static bool has_lost_its_run(struct bridge *bridge, const char *simulation)
{
    return bridge->node.client ? yoke_status(bridge->node.client)->state == YOKE_DEAD
                               : !is_running(simulation);
}

int bridge_run(const struct bridge_settings *given, const struct ros_module *const *modules)
{
    struct bridge bridge;
    struct bridge_settings settings = *given;
    char simulation[NAME_BYTES];
    signal(SIGPIPE, SIG_IGN);
    struct report report = {.warnings = stderr};
    int status = bridge_open(&bridge, &settings, modules, &report);
    if (!status) {
        text_copy(simulation, sizeof simulation, bridge.node.simulation);
        settings.ros.simulation = simulation;
        sigset_t endings;
        sigemptyset(&endings);
        sigaddset(&endings, SIGINT);
        sigaddset(&endings, SIGTERM);
        sigprocmask(SIG_BLOCK, &endings, NULL);
        int signals = signalfd(-1, &endings, SFD_NONBLOCK | SFD_CLOEXEC);
        poller_watch(&bridge.poller, signals, true);
        status = serve(&bridge, signals, &report);
        while (settings.outlasts && status != INTERRUPTED && has_lost_its_run(&bridge, simulation))
            status = serve_next_run(&bridge, &settings, signals, &report);
        close(signals);
    }
    if (status > 0)
        log_line("%s", report.error);
    ros_node_close(&bridge.node);
    network_close(&bridge.network);
    broker_free(&bridge.broker);
    poller_close(&bridge.poller);
    yoke_detach(bridge.node.client);
    return status == INTERRUPTED ? 0 : status;
}
