/* What each peer has asked for, and what waits to be sent to it. */
#include <stdlib.h>

#include "adapters/lib/rosbridge/broker.h"

enum {
    /* Without a queue_length, a subscription only buffers a brief stall. */
    SLACK_MESSAGES = 100,
    SLACK_BYTES = 4 << 20,
    MAX_PEER_BYTES = 64 << 20,
    MAX_REPLIES = 1024,
    CONGESTED_MESSAGES = 4,
};

/* The world stops waiting for a peer that has taken nothing for this long. */
#define STALL_TIMEOUT_NS (10 * SECOND)

struct peer *peer_open(struct broker *broker)
{
    for (size_t slot = 0; slot < MAX_PEERS; slot++) {
        if (broker->peers[slot])
            continue;
        struct peer *peer = broker->peers[slot] = allocate(sizeof *peer);
        *peer = (struct peer){
            .broker = broker, .slot = slot, .serial = ++broker->peers_ever, .level = LEVEL_ERROR};
        return peer;
    }
    return NULL;
}

void peer_drop_output(struct peer *peer)
{
    queue_free(&peer->replies);
    packet_release(peer->splitter.packet);
    packet_release(peer->sending);
    peer->splitter.packet = peer->sending = NULL;
}

void peer_close(struct peer *peer)
{
    struct broker *broker = peer->broker;
    for (struct topic *topic = broker->topics; topic; topic = topic->next) {
        peer_unsubscribe(peer, topic, NULL);
        peer_set_publishing(peer, topic, false);
    }
    peer_drop_output(peer);
    assembly_clear(&peer->assembly);
    ros_buffer_free(&peer->inbox);
    broker->peers[peer->slot] = NULL;
    free(peer);
    broker_sweep(broker);
}

static void note_peers(const struct peer *peer, struct topic *topic)
{
    struct ros_topic *local = topic->local;
    if (!local)
        return;
    local->has_peers = topic_has_peers(topic);
    if (local->peers_changed)
        local->peers_changed(peer->broker->node, local);
}

bool peer_is_publishing(const struct peer *peer, const struct topic *topic)
{
    return topic->publishers >> peer->slot & 1;
}

void peer_set_publishing(struct peer *peer, struct topic *topic, bool publishing)
{
    if (publishing == peer_is_publishing(peer, topic))
        return;
    topic->publishers ^= UINT64_C(1) << peer->slot;
    if (!publishing)
        latch_set(peer, topic, false);
    note_peers(peer, topic);
}

static struct subscription **find_link(const struct peer *peer, struct topic *topic)
{
    struct subscription **link = &topic->subscribers;
    while (*link && (*link)->peer != peer)
        link = &(*link)->next_of_topic;
    return link;
}

/* The highest rate, the longest queue, the smallest fragments, and the newest encoding. */
static void merge_requests(struct subscription *subscription)
{
    struct request *merged = &subscription->merged;
    *merged = subscription->requests[subscription->request_count - 1];
    for (size_t i = 0; i < subscription->request_count; i++) {
        const struct request *request = &subscription->requests[i];
        merged->throttle_ns = clock_earlier(merged->throttle_ns, request->throttle_ns);
        if (request->queue_length > merged->queue_length)
            merged->queue_length = request->queue_length;
        if (request->fragment_size - 1 < merged->fragment_size - 1) /* 0 wraps: it is no limit */
            merged->fragment_size = request->fragment_size;
    }
    subscription->throttled_until_ns = 0;
}

static bool forget_request(struct subscription *subscription, const uint64_t *id)
{
    size_t before = subscription->request_count;
    subscription->request_count = 0;
    for (size_t i = 0; i < before; i++)
        if (id && subscription->requests[i].id != *id)
            subscription->requests[subscription->request_count++] = subscription->requests[i];
    return subscription->request_count < before;
}

bool peer_subscribe(struct peer *peer, struct topic *topic, struct request request)
{
    struct subscription **link = find_link(peer, topic), *subscription = *link;
    if (!subscription) {
        subscription = *link = allocate(sizeof *subscription);
        subscription->peer = peer;
        subscription->topic = topic;
        subscription->next_of_peer = peer->subscriptions;
        peer->subscriptions = subscription;
    }
    forget_request(subscription, &request.id);
    if (subscription->request_count == MAX_REQUESTS)
        return false;
    subscription->requests[subscription->request_count++] = request;
    merge_requests(subscription);
    subscription->is_new = peer->broker->node->has_new_subscribers = true;
    note_peers(peer, topic);
    latch_deliver(subscription);
    return true;
}

bool peer_unsubscribe(struct peer *peer, struct topic *topic, const uint64_t *id)
{
    struct subscription **link = find_link(peer, topic), *subscription = *link;
    if (!subscription || !forget_request(subscription, id))
        return false;
    if (subscription->request_count) {
        merge_requests(subscription);
        return true;
    }
    *link = subscription->next_of_topic;
    for (link = &peer->subscriptions; *link != subscription;)
        link = &(*link)->next_of_peer;
    *link = subscription->next_of_peer;
    peer->queued_bytes -= subscription->queue.bytes;
    queue_free(&subscription->queue);
    free(subscription);
    note_peers(peer, topic);
    return true;
}

bool subscription_takes(const struct subscription *subscription, int64_t now_ns, bool new_only)
{
    if (new_only && !subscription->is_new)
        return false;
    return subscription->merged.queue_length || now_ns >= subscription->throttled_until_ns;
}

/* In `time: follow` the world waits for a subscriber, unless it has agreed to lose messages by
 * setting a rate or a queue length. */
static bool is_waited_for(const struct subscription *subscription, int64_t now_ns)
{
    const struct ros_topic *local = subscription->topic->local;
    return subscription->peer->broker->node->time == TIME_FOLLOW && local && !local->receive &&
           !subscription->merged.throttle_ns && !subscription->merged.queue_length &&
           now_ns - subscription->peer->progress_ns < STALL_TIMEOUT_NS;
}

static bool is_overfull(const struct subscription *subscription, int64_t now_ns)
{
    const struct queue *queue = &subscription->queue;
    if (is_waited_for(subscription, now_ns))
        return queue->count > SLACK_MESSAGES;
    if (subscription->peer->queued_bytes > MAX_PEER_BYTES)
        return true;
    if (subscription->merged.queue_length || subscription->merged.throttle_ns)
        return queue->count > subscription->merged.queue_length;
    return queue->count > SLACK_MESSAGES || queue->bytes > SLACK_BYTES;
}

static struct packet *subscription_pop(struct subscription *subscription)
{
    struct packet *packet = queue_pop(&subscription->queue);
    subscription->peer->queued_bytes -= packet_size(packet);
    return packet;
}

void subscription_push(struct subscription *subscription, struct packet *packet, int64_t now_ns)
{
    struct peer *peer = subscription->peer;
    if (!peer->queued_bytes)
        peer->progress_ns = now_ns;
    subscription->is_new = false;
    if (subscription->queue.count || subscription->merged.throttle_ns)
        packet_trim(packet);
    queue_push(&subscription->queue, packet);
    peer->queued_bytes += packet_size(packet);
    while (subscription->queue.count > 1 && is_overfull(subscription, now_ns)) {
        packet_release(subscription_pop(subscription));
        peer->broker->drops += !subscription->merged.throttle_ns;
    }
}

size_t peer_drop_queues(struct peer *peer, bool drop)
{
    size_t bytes = 0;
    int64_t now_ns = clock_now();
    for (struct subscription *each = peer->subscriptions; each; each = each->next_of_peer) {
        if (is_waited_for(each, now_ns))
            continue;
        bytes += each->queue.bytes + each->queue.count * PACKET_OVERHEAD;
        for (; drop && each->queue.count; peer->broker->drops++)
            packet_release(subscription_pop(each));
    }
    return bytes;
}

int64_t peer_due(const struct peer *peer)
{
    int64_t due = peer->replies.count || peer->splitter.packet || peer->sending ? 0 : NEVER;
    for (const struct subscription *each = peer->subscriptions; each; each = each->next_of_peer)
        if (each->queue.count)
            due = clock_earlier(due, each->throttled_until_ns);
    return due;
}

static uint64_t first_order(const struct queue *queue)
{
    return queue->count ? queue->items[queue->first]->order : UINT64_MAX;
}

static struct packet *take_oldest(struct peer *peer, int64_t now_ns, size_t *fragment_size)
{
    struct subscription *oldest = NULL;
    uint64_t order = first_order(&peer->replies);
    for (struct subscription *each = peer->subscriptions; each; each = each->next_of_peer) {
        if (first_order(&each->queue) < order && now_ns >= each->throttled_until_ns) {
            order = first_order(&each->queue);
            oldest = each;
        }
    }
    if (oldest) {
        *fragment_size = oldest->merged.fragment_size;
        if (oldest->merged.throttle_ns)
            oldest->throttled_until_ns = now_ns + oldest->merged.throttle_ns;
        return subscription_pop(oldest);
    }
    struct packet *reply = peer->replies.count ? queue_pop(&peer->replies) : NULL;
    *fragment_size = reply ? reply->fragment_size : 0;
    return reply;
}

struct packet *peer_next(struct peer *peer, int64_t now_ns)
{
    peer->progress_ns = now_ns;
    if (!peer->splitter.packet) {
        size_t fragment_size;
        struct packet *packet = take_oldest(peer, now_ns, &fragment_size);
        if (!packet || packet->binary || !fragment_size || packet_size(packet) <= fragment_size)
            return packet;
        splitter_begin(&peer->splitter, packet, fragment_size);
    }
    return splitter_next(&peer->splitter);
}

bool peer_may_send(const struct peer *peer)
{
    return !peer->broker->node->input_full && !peer->evicted && peer->replies.count < MAX_REPLIES &&
           peer->replies.bytes < MAX_MESSAGE_BYTES;
}

bool broker_is_congested(void *broker)
{
    FOR_EACH_PEER (peer, (struct broker *)broker)
        for (const struct subscription *each = peer->subscriptions; each; each = each->next_of_peer)
            if (each->queue.count >= CONGESTED_MESSAGES && is_waited_for(each, clock_now()))
                return true;
    return false;
}
