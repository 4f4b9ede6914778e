/* Each peer's limits are generous, so their sum needs limits of its own. */
#include "adapters/lib/rosbridge/broker.h"

enum {
    MAX_UNFINISHED_BYTES = 128 << 20,
    SMALL_MESSAGE_BYTES = 256 << 10, /* always admitted, so that nobody can silence the others */
    MAX_UNSENT_BYTES = 256 << 20,
};

int budget_admit(const struct broker *broker, size_t size, struct report *report)
{
    if (size <= SMALL_MESSAGE_BYTES)
        return 0;
    if (size > MAX_MESSAGE_BYTES)
        return report_error(report, NOWHERE, "the message is too large; the limit is %d MiB",
                            MAX_MESSAGE_BYTES >> 20);
    size_t held = 0;
    FOR_EACH_PEER (peer, broker)
        held += peer->inbox.size + assembly_weight(&peer->assembly);
    if (held > MAX_UNFINISHED_BYTES)
        return report_error(report, NOWHERE,
                            "clients have left %d MiB of messages unfinished; until they go on, a "
                            "message can have %d KiB",
                            MAX_UNFINISHED_BYTES >> 20, SMALL_MESSAGE_BYTES >> 10);
    return 0;
}

static size_t droppable_bytes(struct peer *peer)
{
    return peer_drop_queues(peer, false);
}

static size_t share_of(const struct packet *packet)
{
    return packet ? packet->charge / packet->users : 0;
}

/* Replies, and a message that is partly sent, can be dropped only by closing the connection. */
static size_t undroppable_bytes(struct peer *peer)
{
    return peer->replies.bytes + peer->replies.count * PACKET_OVERHEAD + share_of(peer->sending) +
           share_of(peer->splitter.packet);
}

/* NULL if all weigh nothing. `rest` gets the sum of the others' weights. */
static struct peer *heaviest(const struct broker *broker, size_t (*weigh)(struct peer *),
                             size_t *rest)
{
    struct peer *found = NULL;
    size_t most = 0, sum = 0;
    FOR_EACH_PEER (peer, broker) {
        size_t weight = weigh(peer);
        sum += weight;
        if (weight > most) {
            most = weight;
            found = peer;
        }
    }
    *rest = sum - most;
    return found;
}

void budget_enforce(struct broker *broker)
{
    struct peer *peer;
    size_t rest;
    /* Dropping alone would let stalled peers starve the others. The heaviest is left out of the
     * sum, since one reply, such as a mesh, may be larger than the limit by itself. */
    while (broker->pool.used_bytes > MAX_UNSENT_BYTES &&
           (peer = heaviest(broker, undroppable_bytes, &rest)) && rest > MAX_UNSENT_BYTES / 2) {
        log_line("rosbridge: clients have left %d MiB unread; the one furthest behind is cut off",
                 MAX_UNSENT_BYTES >> 20);
        peer_drop_output(peer);
        peer->evicted = true;
    }
    while (broker->pool.used_bytes > MAX_UNSENT_BYTES &&
           (peer = heaviest(broker, droppable_bytes, &rest)))
        peer_drop_queues(peer, true);
}
