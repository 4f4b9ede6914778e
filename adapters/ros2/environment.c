#include "adapters/ros2/environment.h"

#include <netdb.h>
#include <stdlib.h>
#include <string.h>

#include "shm/base/number.h"

#define RANGE "ROS_AUTOMATIC_DISCOVERY_RANGE"

/* The ports of a higher domain would be beyond 65535. */
enum { HIGHEST_DOMAIN = 232 };

/* As in ROS, an empty variable counts as unset. */
static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static int read_range(struct dds_settings *settings, const char *text, struct report *report)
{
    static const struct {
        const char *name;
        enum dds_range range;
    } ranges[] = {{"OFF", DDS_ALONE},
                  {"LOCALHOST", DDS_LOOPBACK},
                  {"SUBNET", DDS_SUBNET},
                  {"SYSTEM_DEFAULT", DDS_SUBNET}};
    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
        if (!strcmp(text, ranges[i].name)) {
            settings->range = ranges[i].range;
            return 0;
        }
    }
    return report_error(report, NOWHERE,
                        RANGE " is '%s'; expected LOCALHOST, SUBNET, SYSTEM_DEFAULT or OFF", text);
}

static int read_static_peers(struct dds_settings *settings, char *list, struct arena *arena,
                             struct report *report)
{
    uint32_t *peers = NULL;
    for (const char *host; (host = strtok_r(list, "; ", &list));) {
        struct addrinfo *found;
        int error = getaddrinfo(host, NULL, &(struct addrinfo){.ai_family = AF_INET}, &found);
        if (error)
            return report_error(report, NOWHERE,
                                "ROS_STATIC_PEERS has '%s': %s; expected hosts or IPv4 addresses "
                                "with ';' between them",
                                host, gai_strerror(error));
        *ARENA_APPEND(arena, peers, settings->static_peer_count) =
            ((const struct sockaddr_in *)found->ai_addr)->sin_addr.s_addr;
        freeaddrinfo(found);
    }
    settings->static_peers = peers;
    if (peers && settings->range == DDS_LOOPBACK)
        settings->range = DDS_LISTED;
    return 0;
}

int environment_read(struct dds_settings *settings, struct arena *arena, struct report *report)
{
    const char *domain = variable("ROS_DOMAIN_ID"), *range = variable(RANGE);
    const char *peers = variable("ROS_STATIC_PEERS"), *local_only = variable("ROS_LOCALHOST_ONLY");
    uint64_t number = 0;
    if (domain && (!number_parse_whole(domain, &number) || number > HIGHEST_DOMAIN))
        return report_error(report, NOWHERE,
                            "ROS_DOMAIN_ID is '%s'; expected a whole number from 0 to %d", domain,
                            HIGHEST_DOMAIN);
    settings->domain = (unsigned)number;
    settings->range = DDS_LOOPBACK;
    if (local_only && !strcmp(local_only, "1")) /* the older variable, which overrides the others */
        return 0;
    if (range && read_range(settings, range, report) < 0)
        return -1;
    if (settings->range == DDS_SUBNET) /* ROS's setup.bash sets that without being asked */
        log_line("ros2: other machines can hear and drive this simulation, as " RANGE
                 " is %s; set it to LOCALHOST to prevent that",
                 range);
    if (peers && !range)
        log_line("ros2: ROS_STATIC_PEERS is ignored while " RANGE
                 " is unset; set that to LOCALHOST to reach those peers");
    if (peers && range && settings->range != DDS_ALONE)
        return read_static_peers(settings, arena_text(arena, peers), arena, report);
    return 0;
}

const char *environment_summary(const struct dds_settings *settings, struct arena *arena)
{
    static const char *const reach[] = {
        [DDS_ALONE] = "with discovery off",
        [DDS_LOOPBACK] = "on this machine",
        [DDS_LISTED] = "on this machine and the static peers",
        [DDS_SUBNET] = "on the subnet",
    };
    return arena_format(arena, "domain %u %s", settings->domain, reach[settings->range]);
}
