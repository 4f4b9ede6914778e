/* Latched messages, which are kept as CDR so that each subscriber gets its own encoding. */
#include <stdlib.h>

#include "adapters/lib/rosbridge/broker.h"

enum { MAX_LATCHED_BYTES = 64 << 20 };

/* One for each latching publisher, as several nodes share /tf_static. */
struct latch {
    struct latch *next;
    const struct peer *peer;
    const struct ros_type *type; /* NULL until a message has come */
    struct ros_buffer cdr;
    uint32_t seq; /* of its header, which CDR lacks */
};

static struct latch **find_link(const struct peer *peer, struct topic *topic)
{
    struct latch **link = &topic->latches;
    while (*link && (*link)->peer != peer)
        link = &(*link)->next;
    return link;
}

static void forget_message(struct broker *broker, struct latch *latch)
{
    broker->latched_bytes -= latch->cdr.size;
    ros_buffer_free(&latch->cdr);
}

void latch_set(struct peer *peer, struct topic *topic, bool latched)
{
    struct latch **link = find_link(peer, topic), *latch = *link;
    if (latched && !latch) {
        *link = allocate(sizeof **link);
        (*link)->peer = peer;
    } else if (!latched && latch) {
        *link = latch->next;
        forget_message(peer->broker, latch);
        free(latch);
    }
}

bool latch_is_set(const struct peer *peer, struct topic *topic)
{
    return *find_link(peer, topic) != NULL;
}

int latch_admit(struct peer *peer, struct topic *topic, const void *message, struct report *report)
{
    const struct latch *latch = *find_link(peer, topic);
    struct ros_buffer *cdr = &peer->broker->pool.scratch;
    cdr->size = 0;
    ros_write_binary(cdr, topic->type, message, ROS_2);
    if (peer->broker->latched_bytes - (latch ? latch->cdr.size : 0) + cdr->size > MAX_LATCHED_BYTES)
        return report_error(report, NOWHERE,
                            "clients would have over %d MiB of latched messages; unadvertise some",
                            MAX_LATCHED_BYTES >> 20);
    return 0;
}

void latch_keep(struct peer *peer, struct topic *topic, const void *message)
{
    latch_set(peer, topic, true);
    struct latch *latch = *find_link(peer, topic);
    forget_message(peer->broker, latch);
    latch->type = topic->type;
    latch->seq = ros_has_header(topic->type) ? ((const struct ros_header *)message)->seq : 0;
    ros_write_binary(&latch->cdr, topic->type, message, ROS_2);
    peer->broker->latched_bytes += latch->cdr.size;
}

void latch_deliver(struct subscription *subscription)
{
    const struct topic *topic = subscription->topic;
    for (const struct latch *latch = topic->latches; latch; latch = latch->next) {
        if (latch->type != topic->type) /* a topic of the node's may have taken over the name */
            continue;
        struct arena arena = {0};
        void *message =
            ros_read_cdr(latch->cdr.bytes, latch->cdr.size, topic->type, SIZE_MAX, &arena);
        if (ros_has_header(topic->type))
            ((struct ros_header *)message)->seq = latch->seq;
        subscription_send(subscription, message);
        arena_free(&arena);
    }
}
