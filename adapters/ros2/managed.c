/* Notices the robots that ros2_control's manager drives (adapters/ros2_control/). Its controllers
 * have topics and actions of the same names as this node's, which therefore gives those up. It does
 * so for the rest of the run, or they would come and go with each restart of the manager. */
#include <string.h>

#include "adapters/ros2/graph.h"

#define MANAGER "ros2_control" /* its name as a participant */

/* A claim is OBJECT or OBJECT/GROUP. Returns whether that object is new. */
static bool note_claim(struct ros_node *node, const char *claim)
{
    char object[NAME_BYTES];
    snprintf(object, sizeof object, "%.*s", (int)strcspn(claim, "/"), claim);
    if (table_get(&node->names.managed, object))
        return false;
    table_put(&node->names.managed, object, node, &node->lasting);
    return true;
}

static void poll_claims(struct ros_node *node, void *state)
{
    int64_t *next_ns = state;
    if (clock_now() < *next_ns)
        return;
    *next_ns = clock_now() + CHECK_PERIOD_NS;
    const yoke_status_info *status = yoke_status(node->client);
    bool changed = false;
    for (size_t i = 0; i < status->participant_count; i++) {
        const yoke_participant_info *each = status->participants[i];
        for (size_t k = 0; !strcmp(each->name, MANAGER) && k < each->claim_count; k++)
            changed |= note_claim(node, each->claims[k]);
    }
    if (changed && ros_node_advertise(node) < 0)
        ros_warn(node, "%s", node->report.error);
}

const struct ros_module managed_module = {sizeof(int64_t), .poll = poll_claims};
