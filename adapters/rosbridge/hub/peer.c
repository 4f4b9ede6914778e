/* What each peer has asked for, and what waits to be sent to it. */
#include <stdlib.h>

#include "adapters/rosbridge/hub/hub.h"

enum {
    /* Without a queue_length, a subscription rides out a hiccup and no more. */
    SLACK_MESSAGES = 100,
    SLACK_BYTES = 4 << 20,
    MAX_PEER_BYTES = 64 << 20,
    MAX_REPLIES = 1024,
    CONGESTED_MESSAGES = 4,
};

/* The world stops waiting for a peer that has taken nothing for this long. */
#define PATIENCE_NS (10 * SECOND)

struct peer *peer_open(struct hub *hub)
{
    for (size_t slot = 0; slot < MAX_PEERS; slot++) {
        if (hub->peers[slot])
            continue;
        struct peer *peer = hub->peers[slot] = allocate(sizeof *peer);
        *peer = (struct peer){
            .hub = hub, .slot = slot, .serial = ++hub->peers_ever, .level = LEVEL_ERROR};
        return peer;
    }
    return NULL;
}

void peer_drop_output(struct peer *peer)
{
    queue_free(&peer->replies);
    packet_release(peer->cutting.packet);
    packet_release(peer->sending);
    peer->cutting.packet = peer->sending = NULL;
}

void peer_close(struct peer *peer)
{
    struct hub *hub = peer->hub;
    for (struct topic *topic = hub->topics; topic; topic = topic->next) {
        peer_unsubscribe(peer, topic, NULL);
        peer_set_publishing(peer, topic, false);
    }
    peer_drop_output(peer);
    assembly_clear(&peer->assembly);
    ros_buffer_free(&peer->inbox);
    hub->peers[peer->slot] = NULL;
    free(peer);
    hub_sweep(hub);
}

static void attend(const struct peer *peer, struct topic *topic)
{
    if (topic->offer.attend)
        topic->offer.attend(peer->hub->bridge, topic);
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
    attend(peer, topic);
}

static struct subscription **find_link(const struct peer *peer, struct topic *topic)
{
    struct subscription **link = &topic->subscribers;
    while (*link && (*link)->peer != peer)
        link = &(*link)->next_of_topic;
    return link;
}

/* The highest rate, the longest queue, the smallest fragments, and the newest request's encoding.
 */
static void settle_terms(struct subscription *subscription)
{
    struct request *terms = &subscription->terms;
    *terms = subscription->requests[subscription->request_count - 1];
    for (size_t i = 0; i < subscription->request_count; i++) {
        const struct request *request = &subscription->requests[i];
        terms->throttle_ns = clock_earlier(terms->throttle_ns, request->throttle_ns);
        if (request->queue_length > terms->queue_length)
            terms->queue_length = request->queue_length;
        if (request->fragment_size - 1 < terms->fragment_size - 1) /* 0 wraps: it is no limit */
            terms->fragment_size = request->fragment_size;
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
    settle_terms(subscription);
    subscription->is_new = topic->has_newcomers = peer->hub->has_newcomers = true;
    attend(peer, topic);
    return true;
}

bool peer_unsubscribe(struct peer *peer, struct topic *topic, const uint64_t *id)
{
    struct subscription **link = find_link(peer, topic), *subscription = *link;
    if (!subscription || !forget_request(subscription, id))
        return false;
    if (subscription->request_count) {
        settle_terms(subscription);
        return true;
    }
    *link = subscription->next_of_topic;
    for (link = &peer->subscriptions; *link != subscription;)
        link = &(*link)->next_of_peer;
    *link = subscription->next_of_peer;
    peer->queued_bytes -= subscription->queue.bytes;
    queue_free(&subscription->queue);
    free(subscription);
    attend(peer, topic);
    return true;
}

void peer_send(struct peer *peer, struct packet *packet, size_t fragment_size)
{
    packet->fragment_size = fragment_size;
    if (peer->replies.count)
        packet_trim(packet);
    queue_push(&peer->replies, packet);
    packet_release(packet);
    budget_enforce(peer->hub);
}

bool subscription_takes(const struct subscription *subscription, int64_t now_ns)
{
    if (subscription->peer->hub->greeting && !subscription->is_new)
        return false;
    return subscription->terms.queue_length || now_ns >= subscription->throttled_until_ns;
}

/* Whoever sets a rate or a queue length has agreed to lose messages. */
static bool is_waited_for(const struct subscription *subscription, int64_t now_ns)
{
    const struct offer *offer = &subscription->topic->offer;
    return subscription->peer->hub->patient && offer->type && !offer->consume &&
           !subscription->terms.throttle_ns && !subscription->terms.queue_length &&
           now_ns - subscription->peer->progress_ns < PATIENCE_NS;
}

static bool is_overfull(const struct subscription *subscription, int64_t now_ns)
{
    const struct queue *queue = &subscription->queue;
    if (is_waited_for(subscription, now_ns))
        return queue->count > SLACK_MESSAGES;
    if (subscription->peer->queued_bytes > MAX_PEER_BYTES)
        return true;
    if (subscription->terms.queue_length || subscription->terms.throttle_ns)
        return queue->count > subscription->terms.queue_length;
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
    if (subscription->queue.count || subscription->terms.throttle_ns)
        packet_trim(packet);
    queue_push(&subscription->queue, packet);
    peer->queued_bytes += packet_size(packet);
    while (subscription->queue.count > 1 && is_overfull(subscription, now_ns)) {
        packet_release(subscription_pop(subscription));
        peer->hub->drops += !subscription->terms.throttle_ns;
    }
}

size_t peer_shed(struct peer *peer, bool drop)
{
    size_t bytes = 0;
    int64_t now_ns = clock_now();
    for (struct subscription *each = peer->subscriptions; each; each = each->next_of_peer) {
        if (is_waited_for(each, now_ns))
            continue;
        bytes += each->queue.bytes + each->queue.count * PACKET_OVERHEAD;
        for (; drop && each->queue.count; peer->hub->drops++)
            packet_release(subscription_pop(each));
    }
    return bytes;
}

int64_t peer_due(const struct peer *peer)
{
    int64_t due = peer->replies.count || peer->cutting.packet || peer->sending ? 0 : NEVER;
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
        *fragment_size = oldest->terms.fragment_size;
        if (oldest->terms.throttle_ns)
            oldest->throttled_until_ns = now_ns + oldest->terms.throttle_ns;
        return subscription_pop(oldest);
    }
    struct packet *reply = peer->replies.count ? queue_pop(&peer->replies) : NULL;
    *fragment_size = reply ? reply->fragment_size : 0;
    return reply;
}

struct packet *peer_next(struct peer *peer, int64_t now_ns)
{
    peer->progress_ns = now_ns;
    if (!peer->cutting.packet) {
        size_t fragment_size;
        struct packet *packet = take_oldest(peer, now_ns, &fragment_size);
        if (!packet || packet->binary || !fragment_size || packet_size(packet) <= fragment_size)
            return packet;
        cutting_begin(&peer->cutting, packet, fragment_size);
    }
    return cutting_next(&peer->cutting);
}

bool peer_may_speak(const struct peer *peer)
{
    return !peer->hub->saturated && !peer->evicted && peer->replies.count < MAX_REPLIES &&
           peer->replies.bytes < MAX_MESSAGE_BYTES;
}

bool hub_is_congested(const struct hub *hub, int64_t now_ns)
{
    FOR_EACH_PEER (peer, hub)
        for (const struct subscription *each = peer->subscriptions; each; each = each->next_of_peer)
            if (each->queue.count >= CONGESTED_MESSAGES && is_waited_for(each, now_ns))
                return true;
    return false;
}
