/* The broker as a back end of the ROS mapping. */
#include "adapters/lib/rosbridge/broker.h"

/* Clients may have made the topic already, or be left from before the world changed. */
static bool declare(void *broker, struct ros_topic *local)
{
    struct topic *topic = broker_topic(broker, local->name);
    if (!topic)
        topic = broker_add_topic(broker, local->name, local->type);
    topic->type = local->type;
    topic->local = local;
    local->handle = topic;
    local->has_peers = topic_has_peers(topic);
    local->sequence = topic->sequence;
    return true;
}

static int answer(const struct invocation *in)
{
    const struct ros_service *local = in->service->row;
    struct arena arena = {0};
    const void *request =
        ros_read_arguments(in->arguments, local->type->request, broker_defaults(in->node->backend),
                           &arena, in->report);
    int result = request ? local->call(in->node, local, request, &in->call.opaque, in->report) : -1;
    arena_free(&arena);
    return result < 0 ? -1 : REPLY_LATER;
}

static void serve(void *broker, const struct ros_service *local)
{
    broker_add_service(broker, (struct service){.name = local->name,
                                                .package = local->type->package,
                                                .type = local->type->name,
                                                .answer = answer,
                                                .row = local});
}

static bool publish(void *broker, struct ros_topic *local, const void *message,
                    struct ros_delivery delivery)
{
    return topic_publish(broker, local->handle, message, delivery);
}

static void withdraw(void *backend)
{
    struct broker *broker = backend;
    for (struct topic *topic = broker->topics; topic; topic = topic->next)
        topic->local = NULL;
    broker->services = NULL;
}

static void sweep(void *backend)
{
    struct broker *broker = backend;
    FOR_EACH_PEER (peer, broker)
        if (peer->is_server)
            uplink_update(peer);
    broker_sweep(broker);
}

static bool wants(void *backend, const struct ros_topic *local, bool new_only)
{
    if (!local) {
        FOR_EACH_PEER (peer, (struct broker *)backend)
            if (peer->subscriptions)
                return true;
        return false;
    }
    const struct topic *topic = local->handle;
    for (const struct subscription *each = topic->subscribers; each; each = each->next_of_topic)
        if (subscription_takes(each, clock_now(), new_only))
            return true;
    return false;
}

const struct ros_transport rosbridge_transport = {
    .advertise = declare,
    .subscribe = declare,
    .serve = serve,
    .publish = publish,
    .reply = reply_message,
    .withdraw = withdraw,
    .sweep = sweep,
    .wants = wants,
    .is_congested = broker_is_congested,
    .actions = &rosbridge_actions,
};

void broker_free(struct broker *broker)
{
    withdraw(broker);
    FOR_EACH_PEER (peer, broker)
        peer_close(peer);
    broker_sweep(broker);
    arena_free(&broker->offered_names);
    pool_free(&broker->pool);
}
