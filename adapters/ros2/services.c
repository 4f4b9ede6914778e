/* Services. Each is a reader of requests and a writer of replies, and ROS's two main middlewares
 * pair these in different ways. Fast DDS sends bare messages, and a reply names its request in the
 * RTPS "related sample identity". Cyclone DDS puts 16 bytes, which stand for the client and the
 * request, between the CDR header and the message. Each caller is answered in its own way. */
#include <stdlib.h>

#include "adapters/ros2/graph.h"

/* A client may send its request before its reader of replies is known here, and a reply that went
 * out then would be lost. It is held for up to this long. */
#define HOLDING_NS (10 * SECOND)

enum { CDR_HEADER_BYTES = 4, CYCLONE_HEADER_BYTES = 16, REPLY_DEPTH = 100 };

struct caller {
    struct channel *channel;
    struct dds_guid writer;
    int64_t sequence;
    unsigned char cyclone_header[CYCLONE_HEADER_BYTES];
};

_Static_assert(sizeof(struct caller) <= sizeof(struct ros_call), "the mapping keeps it there");

struct held_reply {
    struct held_reply *next;
    struct caller caller;
    int64_t until_ns;
    struct ros_buffer cdr;
};

/* A GUID begins with its vendor's number. */
static bool is_cyclone(struct dds_guid guid)
{
    return guid.bytes[0] == 0x01 && guid.bytes[1] == 0x10;
}

bool service_open(struct graph *graph, struct channel *channel)
{
    char requests[NAME_BYTES], replies[NAME_BYTES];
    snprintf(requests, sizeof requests, "rq%sRequest", channel->name);
    snprintf(replies, sizeof replies, "rr%sReply", channel->name);
    const struct ros_service_type *type = channel->service->type;
    return endpoint_open(
               graph, &channel->endpoints[REPLIES], type->response,
               (struct dds_endpoint_settings){replies, .is_writer = true, .depth = REPLY_DEPTH}) &&
           endpoint_open(graph, &channel->endpoints[REQUESTS], type->request,
                         (struct dds_endpoint_settings){.topic = requests});
}

/* Counts the endpoint's matches in the caller's process, and lists them in `guids`. */
static size_t matches_of_caller(const struct endpoint *endpoint, const struct caller *caller,
                                struct ros_buffer *guids)
{
    guids->size = 0;
    for (size_t i = 0; i < match_count(endpoint); i++)
        if (!memcmp(&match_at(endpoint, i)->guid, &caller->writer, DDS_PREFIX_BYTES))
            ros_buffer_append(guids, &match_at(endpoint, i)->guid, sizeof(struct dds_guid));
    return guids->size / sizeof(struct dds_guid);
}

/* Each client is one writer and one reader, so the caller's reader is known once its process has as
 * many of one as of the other. Returns false if the reply should wait for that. */
static bool send_reply(struct graph *graph, const struct held_reply *reply, int64_t now_ns)
{
    const struct caller *caller = &reply->caller;
    const struct endpoint *endpoints = caller->channel->endpoints;
    size_t writers = matches_of_caller(&endpoints[REQUESTS], caller, &graph->readers);
    size_t readers = matches_of_caller(&endpoints[REPLIES], caller, &graph->readers);
    if (readers < writers && now_ns < reply->until_ns)
        return false;
    if (readers) /* or the client has left */
        dds_write(endpoints[REPLIES].dds,
                  &(struct dds_sample){reply->cdr.bytes, reply->cdr.size,
                                       (const void *)graph->readers.bytes, readers,
                                       is_cyclone(caller->writer) ? NULL : &caller->writer,
                                       caller->sequence});
    return true;
}

void services_release_replies(struct graph *graph, int64_t now_ns)
{
    for (struct held_reply **link = &graph->held_replies, *reply; (reply = *link);) {
        if (send_reply(graph, reply, now_ns)) {
            *link = reply->next;
            ros_buffer_free(&reply->cdr);
            free(reply);
        } else {
            link = &reply->next;
        }
    }
}

void service_reply(void *backend, const struct ros_call *call, const struct ros_type *type,
                   const void *response)
{
    struct graph *graph = backend;
    struct held_reply *reply = allocate(sizeof *reply), **last = &graph->held_replies;
    memcpy(&reply->caller, call, sizeof reply->caller);
    reply->until_ns = clock_now() + HOLDING_NS;
    size_t gap = is_cyclone(reply->caller.writer) ? CYCLONE_HEADER_BYTES : 0;
    ros_buffer_extend(&reply->cdr, gap);
    ros_write_binary(&reply->cdr, type, response, ROS_2);
    memmove(reply->cdr.bytes, reply->cdr.bytes + gap, CDR_HEADER_BYTES);
    memcpy(reply->cdr.bytes + CDR_HEADER_BYTES, reply->caller.cyclone_header, gap);
    while (*last)
        last = &(*last)->next;
    *last = reply;
    services_release_replies(graph, clock_now());
}

/* A ROS 2 call cannot fail, and its client would wait for ever. So it gets a response of default
 * values, in which `success` is false, with the reason if there is a `message`. */
static void refuse(struct graph *graph, const struct ros_call *call, const struct ros_type *type,
                   const char *reason, struct arena *arena)
{
    char *response = ros_message_new(type, arena);
    for (const struct ros_field *field = type->fields; field->name; field++)
        if (field->kind == ROS_STRING && !field->length && !strcmp(field->name, "message"))
            memcpy(response + field->offset, &reason, sizeof reason);
    service_reply(graph, call, type, response);
}

void service_receive(struct graph *graph, struct channel *channel, const struct dds_event *sample)
{
    struct caller caller = {channel, sample->peer, .sequence = sample->sequence};
    unsigned char *bytes = (unsigned char *)sample->bytes;
    size_t size = sample->size;
    if (is_cyclone(sample->peer) && size >= CDR_HEADER_BYTES + CYCLONE_HEADER_BYTES) {
        memcpy(caller.cyclone_header, bytes + CDR_HEADER_BYTES, CYCLONE_HEADER_BYTES);
        bytes = memcpy(bytes + CYCLONE_HEADER_BYTES, bytes, CDR_HEADER_BYTES);
        size -= CYCLONE_HEADER_BYTES;
    }
    struct ros_call call = {0};
    memcpy(&call, &caller, sizeof caller);
    struct arena arena = {0};
    struct report report = {0};
    const struct ros_service *service = channel->service;
    const struct ros_type *response = service->type->response;
    const void *request =
        endpoint_decode(graph, &channel->endpoints[REQUESTS], bytes, size, &arena);
    if (request && service->call(graph->node, service, request, &call, &report) < 0) {
        channel_refuse(graph, channel, report.error);
        refuse(graph, &call, response, report.error, &arena);
    }
    arena_free(&arena);
}
