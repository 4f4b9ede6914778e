/* Encoded messages. One packet is shared by every queue that it waits in. */
#ifndef YOKE_LIB_PACKET_H
#define YOKE_LIB_PACKET_H

#include "proto/ros/messages.h"
#include "shm/base/report.h"

/* Room before the payload, where libwebsockets writes its frame header. */
enum { PACKET_HEADROOM = 32 };

/* The most that is read as one message, however it was cut up or compressed. */
enum { MAX_MESSAGE_BYTES = 16 << 20 };

/* What a trimmed packet takes beside its bytes. */
enum { PACKET_OVERHEAD = 256 };

enum encoding { AS_JSON, AS_PNG, AS_CBOR, AS_CBOR_RAW, ENCODING_COUNT };

struct packet {
    struct ros_buffer buffer;
    bool binary;
    unsigned users;
    size_t fragment_size; /* of a reply; a publication has its subscriptions' */
    uint64_t order;       /* of making, which is the order of sending */
    size_t charge;        /* its share of the pool's used_bytes */
    struct pool *pool;
    struct packet *next_spare;
};

/* Keeps spare packets, so that a steady stream allocates nothing. */
struct pool {
    struct packet *spare;
    size_t spare_count, spare_bytes, used_bytes;
    uint64_t made;
    struct ros_buffer scratch;
};

void pool_free(struct pool *pool);
void packet_release(struct packet *packet);

/* For a packet that may have to wait: frees the capacity that a larger message left in it, and its
 * stdio stream, since glibc searches all open streams whenever one is closed. */
void packet_trim(struct packet *packet);

static inline unsigned char *packet_bytes(const struct packet *packet)
{
    return packet->buffer.bytes + PACKET_HEADROOM;
}

static inline size_t packet_size(const struct packet *packet)
{
    return packet->buffer.size - PACKET_HEADROOM;
}

/* Starts {"op": op, "id": id, and leaves the rest to packet->buffer.json. `id` is JSON or "". */
struct packet *packet_begin(struct pool *pool, const char *op, const char *id);
struct packet *packet_end(struct packet *packet);

struct publication {
    const char *topic;
    const struct ros_type *type;
    const void *message;
    enum ros_version version;
    struct ros_time now;
    bool latched; /* a ROS 1 server warns of each such message that does not say so */
};

/* In any encoding but AS_PNG, which packet_compress makes from AS_JSON. */
struct packet *packet_publish(struct pool *pool, const struct publication *publication,
                              enum encoding encoding);

/* ---- png.c: JSON text as the pixels of an image ---- */

struct packet *packet_compress(const struct packet *plain);

/* Appends the text to `out`. */
int png_expand(const char *base64, struct ros_buffer *out, struct report *report);

/* ---- Queues; a zeroed one is empty ---- */

struct queue {
    struct packet **items;
    size_t first, count, capacity, bytes;
};

/* The queue becomes one more user of the packet, and popping passes that use to the caller. */
void queue_push(struct queue *queue, struct packet *packet);
struct packet *queue_pop(struct queue *queue);
void queue_free(struct queue *queue);

#endif
