/* yoke-rosbridge: a simulation as ROS topics and services, over the rosbridge protocol. */
#include <stdlib.h>

#include "adapters/rosbridge/rosapi.h"

#define UNSET UINT64_MAX
#define AT(member) offsetof(struct bridge_settings, member)

static const struct flag FLAGS[] = {
    {"listen", FLAG_TEXT, AT(network.listen), "HOST:PORT",
     "be a server at this address; default 127.0.0.1:9090"},
    {"connect", FLAG_TEXT, AT(network.connect), "URL", "be a client of this rosbridge_server"},
    {"ros", FLAG_WHOLE, AT(ros.version), "1|2",
     "the ROS version of the messages; default 2, or the server's"},
    {"token", FLAG_TEXT, AT(network.token), "TEXT",
     "a secret that clients must give; default $YOKE_ROS_TOKEN"},
    {"allow-origin", FLAG_LIST, AT(network.allow_origin), "URL",
     "let web pages from this origin connect; repeatable"},
    {"pages", FLAG_TEXT, AT(network.pages), "DIR", "serve these files over HTTP, at the same port"},
    {"ca", FLAG_TEXT, AT(network.ca), "FILE", "the certificates to trust for wss, in PEM"},
    {"stamped", FLAG_SWITCH, AT(ros.stamped), NULL, "with --connect: cmd_vel is TwistStamped"},
    ROS_FLAGS,
    {0},
};

static const struct usage USAGE = {
    "yoke rosbridge [--listen HOST:PORT | --connect URL] [FLAGS]",
    "Offers a simulation as ROS topics and services, over the rosbridge protocol.\n", FLAGS};

static const struct ros_module *const MODULES[] = {ROS_MODULES, &rosapi_module, NULL};

static int check(const struct bridge_settings *settings, struct report *report)
{
    if (settings->network.listen && settings->network.connect)
        return ros_wrong_setting(report, "connect", "and listen are both given; choose one");
    if (settings->ros.version != 1 && settings->ros.version != 2 && settings->ros.version != UNSET)
        return ros_wrong_setting(report, "ros", "is not a version; expected 1 or 2");
    return ros_check_settings(&settings->ros, report);
}

int main(int count, char **words)
{
    (void)count;
    struct bridge_settings settings = {.ros = {.participant = "rosbridge", ROS_DEFAULT_SETTINGS}};
    const char *token = getenv("YOKE_ROS_TOKEN");
    settings.network.token = token && *token ? token : NULL;
    settings.ros.version = UNSET;
    struct arena arena = {0};
    struct report report = {.warnings = stderr};
    int result = options_parse(&USAGE, words + 1, &settings, NULL, &arena, &report);
    if (result == 0)
        result = check(&settings, &report);
    if (settings.ros.version == UNSET)
        settings.ros.version = settings.network.connect ? ROS_EITHER : ROS_2;
    /* A rosbridge_server is sent every topic, whether or not anyone behind it subscribes. */
    settings.ros.skip_optional = settings.network.connect != NULL;
    if (result < 0)
        log_line("%s", report.error);
    int status = result < 0 ? EXIT_BAD_INPUT : result ? 0 : bridge_run(&settings, MODULES);
    arena_free(&arena);
    return status;
}
