/* yoke-ros2: a simulation as a ROS 2 node, over DDS and with no ROS installed. */
#include <sched.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "adapters/lib/ros/settings.h"
#include "adapters/lib/ros/topics/topics.h"
#include "adapters/ros2/environment.h"
#include "adapters/ros2/graph.h"

/* `yoke run` gives an adapter half a second to end. */
#define FLUSH_NS (250 * MILLISECOND)

#define SHORT_WAIT_NS (200 * MICROSECOND)

struct settings {
    struct ros_settings ros;
    const char *node_name;
    struct dds_settings dds;
};

static const struct usage USAGE = {
    "yoke ros2 [FLAGS]",
    "Makes a simulation a ROS 2 node. It follows ROS_DOMAIN_ID, and stays on this machine unless\n"
    "ROS_AUTOMATIC_DISCOVERY_RANGE says otherwise.\n",
    (const struct flag[]){
        {"node", FLAG_TEXT, offsetof(struct settings, node_name), "NAME",
         "the node's name, with any namespace; default /yoke"},
        ROS_FLAGS,
        {0},
    },
};

static const struct ros_module *const MODULES[] = {ROS_MODULES, &parameters_module, &managed_module,
                                                   NULL};

static int check(struct settings *settings, struct arena *arena, struct report *report)
{
#define RULE "up to 245 letters, digits, '_' and single '/', with no digit first or after a '/'"
    if (ros_check_settings(&settings->ros, report) < 0)
        return -1;
    for (size_t i = 0; i < settings->ros.rename.count; i++) {
        const char *rename = settings->ros.rename.items[i];
        if (!is_ros2_name(ros_with_slash(strchr(rename, '=') + 1, arena)))
            return report_error(report, options_place("rename", rename),
                                "rename is '%s'; in ROS 2 the new name must be " RULE, rename);
    }
    if (!is_ros2_name(settings->node_name = ros_with_slash(settings->node_name, arena)))
        return ros_wrong_setting(report, "node", "is not a ROS 2 name; expected " RULE);
    return environment_read(&settings->dds, arena, report);
}

/* Waking from a sleep adds a quarter to a lockstep round trip with a fast node. So after a wait
 * that was short, the next begins by yielding. */
static int wait_for_events(const struct ros_node *node, bool *was_short, struct epoll_event *ready,
                           int room)
{
    int64_t short_ns = clock_now() + SHORT_WAIT_NS, awake_ns = *was_short ? short_ns : 0;
    int count;
    while (!(count = epoll_wait(node->poller->epoll, ready, room, clock_now() < awake_ns ? 0 : -1)))
        sched_yield();
    *was_short = node->turns && clock_now() < short_ns;
    return count;
}

/* Returns 0 when a signal comes, or else the yoke_result that ends the run. */
static int serve(struct graph *graph, int signals)
{
    struct ros_node *node = graph->node;
    poller_watch(node->poller, signals, true);
    poller_watch(node->poller, dds_descriptor(graph->participant), true);
    int result;
    bool was_short = false;
    while ((result = ros_live_poll(node)) >= 0) {
        graph_poll(graph);
        poller_arm(node->poller);
        struct epoll_event ready[16];
        for (int i = wait_for_events(node, &was_short, ready, COUNT_OF(ready)); i-- > 0;)
            if (ready[i].data.fd == signals)
                return 0;
        graph_receive(graph);
    }
    graph_flush(graph, clock_now() + FLUSH_NS);
    return result;
}

static int run(struct graph *graph, const struct settings *settings, struct arena *arena,
               struct report *report)
{
    /* Fast DDS's threads inherit the mask, so only the descriptor gets these signals. Until the
     * simulation has been found, they end the process as usual. */
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &endings, NULL);
    if (graph_open(graph, settings->dds, report) < 0 ||
        poller_open(graph->node->poller, report) < 0)
        return EXIT_BAD_INPUT;
    pthread_sigmask(SIG_UNBLOCK, &endings, NULL);
    int status = ros_live_start(graph->node, environment_summary(&settings->dds, arena), report);
    if (status)
        return status;
    pthread_sigmask(SIG_BLOCK, &endings, NULL);
    int signals = signalfd(-1, &endings, SFD_CLOEXEC);
    int result = serve(graph, signals);
    close(signals);
    if (result < 0 && result != YOKE_ERROR_STOPPED)
        return report_exit(EXIT_RUN_FAILED, report, NOWHERE, "ros2: %s", yoke_error());
    return 0;
}

int main(int count, char **words)
{
    (void)count;
    struct settings settings = {{.participant = "ros2", .names = "ros", ROS_DEFAULT_SETTINGS},
                                .node_name = "yoke"};
    struct arena arena = {0};
    struct report report = {.warnings = stderr};
    signal(SIGPIPE, SIG_IGN);
    int result = options_parse(&USAGE, words + 1, &settings, NULL, &arena, &report);
    if (result == 0)
        result = check(&settings, &arena, &report);
    int status = result < 0 ? EXIT_BAD_INPUT : 0;
    if (result == 0) {
        struct poller poller = {.epoll = -1, .timer = -1};
        struct graph graph = {.node_name = settings.node_name};
        struct ros_node node = {&settings.ros, MODULES, &graph_transport, &graph,
                                .poller = &poller};
        graph.node = &node;
        ros_node_open(&node);
        status = run(&graph, &settings, &arena, &report);
        ros_node_close(&node);
        graph_close(&graph);
        poller_close(&poller);
        yoke_detach(node.client);
    }
    if (status)
        log_line("%s", report.error);
    arena_free(&arena);
    return status;
}
