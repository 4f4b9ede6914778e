#include "adapters/lib/web/bridge.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

/* `yoke run` gives an adapter half a second to end. */
#define FLUSH_NS (400 * MILLISECOND)

int bridge_open(struct bridge *bridge, const struct bridge_settings *settings,
                const struct ros_module *const *modules, struct report *report)
{
    *bridge = (struct bridge){
        .node = {&settings->ros, modules, &rosbridge_transport, &bridge->broker,
                 .poller = &bridge->poller},
        .broker = {&bridge->node, .version = (enum ros_version)settings->ros.version},
        .network.listener = -1,
    };
    ros_node_open(&bridge->node);
    if (poller_open(&bridge->poller, report) < 0 ||
        network_open(&bridge->network, &bridge->broker, &settings->network, report) < 0)
        return EXIT_BAD_INPUT;
    return ros_live_start(&bridge->node, settings->unlisted ? "" : bridge->network.address, report);
}

static int serve(struct bridge *bridge, int signals, struct report *report)
{
    struct signalfd_siginfo signal_info;
    poller_watch(&bridge->poller, signals, true);
    int result;
    while ((result = ros_live_poll(&bridge->node)) >= 0) {
        yoke_count_drops(bridge->node.client, bridge->broker.drops);
        bridge->broker.drops = 0;
        network_serve(&bridge->network);
        bridge->interrupted =
            bridge->network.poller_ready && read(signals, &signal_info, sizeof signal_info) > 0;
        if (bridge->interrupted)
            return 0;
    }
    if (result != YOKE_ERROR_STOPPED)
        return report_exit(EXIT_RUN_FAILED, report, NOWHERE, "%s: %s",
                           bridge->node.settings->participant, yoke_error());
    bridge->node.input_full = true;
    network_flush(&bridge->network, clock_now() + FLUSH_NS);
    return 0;
}

int bridge_run(const struct bridge_settings *settings, const struct ros_module *const *modules)
{
    struct bridge bridge;
    signal(SIGPIPE, SIG_IGN);
    struct report report = {.warnings = stderr};
    int status = bridge_open(&bridge, settings, modules, &report);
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
    ros_node_close(&bridge.node);
    network_close(&bridge.network);
    broker_free(&bridge.broker);
    poller_close(&bridge.poller);
    yoke_detach(bridge.node.client);
    return status;
}
