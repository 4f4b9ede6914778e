#include "adapters/lib/ros/refusals.h"

#include "shm/base/hash.h"

void ros_log_refusal(struct ros_node *node, struct refusals *logged, const char *reason)
{
    enum { BURST = 20 }; /* lines */
    uint64_t hash = hash_text(HASH_START, reason);
    for (size_t i = 0; i < REMEMBERED_REFUSALS; i++)
        if (logged->hashes[i] == hash)
            return;
    int64_t now = clock_now();
    if (node->log_busy_until_ns < now)
        node->log_busy_until_ns = now;
    if (node->log_busy_until_ns >= now + BURST * SECOND)
        return;
    if (yoke_status(node->client)->state == YOKE_DEAD) /* the sender cannot know that yet */
        return;
    node->log_busy_until_ns += SECOND;
    logged->hashes[logged->count++ % REMEMBERED_REFUSALS] = hash;
    ros_warn(node, "a message was refused: %s", reason);
}
