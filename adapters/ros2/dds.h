/* All that Yoke needs of Fast DDS, for C: one participant, whose writers and readers carry
 * ready-made CDR. It knows nothing of ROS. */
#ifndef YOKE_ROS2_DDS_H
#define YOKE_ROS2_DDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct dds_participant;
struct dds_endpoint;

/* Names a participant, a writer or a reader. The prefix is the same within one participant. */
enum { DDS_PREFIX_BYTES = 12 };
struct dds_guid {
    uint8_t bytes[16];
};

enum dds_range {
    DDS_ALONE,    /* no peers at all */
    DDS_LOOPBACK, /* this machine: every socket is bound to 127.0.0.1 */
    DDS_LISTED,   /* this machine and the static peers, without multicast */
    DDS_SUBNET,   /* whoever multicast reaches, and the static peers */
};

enum dds_event_kind {
    DDS_SAMPLE,    /* a reader has received `bytes` from the writer `peer` */
    DDS_MATCHED,   /* an endpoint is now connected to `peer` */
    DDS_UNMATCHED, /* and no longer */
    DDS_FOUND,     /* another participant has an endpoint `peer`, on whatever topic */
    DDS_LOST,      /* and no longer */
};

struct dds_event {
    enum dds_event_kind kind;
    struct dds_guid peer;
    /* Of the first three kinds. */
    void *context;
    struct dds_guid local;
    int64_t sequence; /* of a sample, among its writer's */
    /* A sample; or for DDS_FOUND the names of the topic and the type, each with its NUL. */
    const void *bytes;
    size_t size;
    bool is_writer, reliable; /* for DDS_FOUND */
};

struct dds_settings {
    unsigned domain;
    enum dds_range range;
    const uint32_t *static_peers; /* IPv4, in network byte order */
    size_t static_peer_count;
    const char *user_data;
    bool polled; /* samples and confirmations are taken in by dds_receive, and not by a thread */
    /* Called on any thread, even within the functions below. The event lasts only for the call. */
    void (*notify)(void *listener, const struct dds_event *event);
    void *listener;
};

/* Returns NULL if it cannot open its sockets. Close every endpoint before the participant. */
struct dds_participant *dds_open(const struct dds_settings *settings, struct dds_guid *guid);
void dds_close(struct dds_participant *participant);

/* With `polled`: call the second whenever the first is readable. It never waits. */
int dds_descriptor(const struct dds_participant *participant);
void dds_receive(struct dds_participant *participant);

struct dds_endpoint_settings {
    const char *topic, *type, *user_data;
    bool is_writer;
    bool best_effort; /* only a reader can be */
    bool durable;     /* a writer gives its history to readers that come later and ask for it */
    size_t depth;     /* of a writer's history, from which it also repairs losses */
    void *context;    /* for its events */
};

/* Returns NULL on failure. */
struct dds_endpoint *dds_endpoint_open(struct dds_participant *participant,
                                       const struct dds_endpoint_settings *settings,
                                       struct dds_guid *guid);
void dds_endpoint_close(struct dds_endpoint *endpoint);

struct dds_sample {
    const void *bytes;
    size_t size;
    const struct dds_guid *readers; /* it is only for these, if there are any */
    size_t reader_count;
    const struct dds_guid *request_writer; /* with the next, the request that it answers; or NULL */
    int64_t request_sequence;
};

/* A writer sends at once, and never waits for a reader. */
bool dds_write(struct dds_endpoint *endpoint, const struct dds_sample *sample);

/* How many samples of a writer's history some reliable reader has not confirmed yet. */
size_t dds_unconfirmed(struct dds_endpoint *endpoint);

#ifdef __cplusplus
}
#endif

#endif
