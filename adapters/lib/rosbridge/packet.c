#include "adapters/lib/rosbridge/packet.h"

#include <stdlib.h>

enum { MAX_SPARES = 32, MAX_SPARE_BYTES = 32 << 20 };

static struct packet *packet_new(struct pool *pool, bool binary)
{
    struct packet *packet = pool->spare;
    if (packet) {
        pool->spare = packet->next_spare;
        pool->spare_count--;
        pool->spare_bytes -= packet->buffer.capacity;
    } else {
        packet = allocate(sizeof *packet);
    }
    packet->pool = pool;
    packet->binary = binary;
    packet->users = 1;
    packet->order = ++pool->made;
    packet->buffer.size = 0;
    ros_buffer_extend(&packet->buffer, PACKET_HEADROOM);
    return packet;
}

static struct packet *charge(struct packet *packet)
{
    packet->pool->used_bytes -= packet->charge;
    packet->charge = packet->buffer.capacity + PACKET_OVERHEAD;
    packet->pool->used_bytes += packet->charge;
    return packet;
}

void packet_trim(struct packet *packet)
{
    ros_buffer_trim(&packet->buffer);
    charge(packet);
}

static void packet_free(struct packet *packet)
{
    ros_buffer_free(&packet->buffer);
    free(packet);
}

void packet_release(struct packet *packet)
{
    if (!packet || --packet->users)
        return;
    struct pool *pool = packet->pool;
    pool->used_bytes -= packet->charge;
    packet->charge = 0;
    if (pool->spare_count == MAX_SPARES ||
        pool->spare_bytes + packet->buffer.capacity > MAX_SPARE_BYTES) {
        packet_free(packet);
        return;
    }
    packet->next_spare = pool->spare;
    pool->spare = packet;
    pool->spare_count++;
    pool->spare_bytes += packet->buffer.capacity;
}

void pool_free(struct pool *pool)
{
    for (struct packet *packet; (packet = pool->spare);) {
        pool->spare = packet->next_spare;
        packet_free(packet);
    }
    ros_buffer_free(&pool->scratch);
}

struct packet *packet_begin(struct pool *pool, const char *op, const char *id)
{
    struct packet *packet = packet_new(pool, false);
    struct json *json = ros_buffer_json(&packet->buffer);
    json_begin_object(json, NULL);
    json_text(json, "op", op);
    if (*id)
        fprintf(json->out, ",\"id\":%s", id);
    return packet;
}

struct packet *packet_end(struct packet *packet)
{
    json_end_object(&packet->buffer.json);
    ros_buffer_flush(&packet->buffer);
    return charge(packet);
}

static void write_raw(struct ros_buffer *out, const struct publication *publication)
{
    ros_cbor_head(out, CBOR_MAP, 3);
    ros_cbor_text(out, "secs");
    ros_cbor_head(out, CBOR_WHOLE, (uint32_t)publication->now.sec);
    ros_cbor_text(out, "nsecs");
    ros_cbor_head(out, CBOR_WHOLE, publication->now.nanosec);
    ros_cbor_text(out, "bytes");
    /* The length is known only afterwards, so it takes the widest form and is filled in. */
    ros_cbor_head(out, CBOR_BYTES, UINT32_MAX);
    size_t start = out->size;
    ros_write_binary(out, publication->type, publication->message, publication->version);
    for (size_t i = 0; i < 4; i++)
        out->bytes[start - 1 - i] = (unsigned char)((out->size - start) >> 8 * i);
}

struct packet *packet_publish(struct pool *pool, const struct publication *publication,
                              enum encoding encoding)
{
    if (encoding == AS_JSON) {
        struct packet *packet = packet_begin(pool, "publish", "");
        json_text(&packet->buffer.json, "topic", publication->topic);
        if (publication->latched)
            json_bool(&packet->buffer.json, "latch", true);
        ros_write_json(&packet->buffer, "msg", publication->type, publication->message,
                       publication->version);
        return packet_end(packet);
    }
    struct packet *packet = packet_new(pool, true);
    struct ros_buffer *out = &packet->buffer;
    ros_cbor_head(out, CBOR_MAP, 3);
    ros_cbor_text(out, "op");
    ros_cbor_text(out, "publish");
    ros_cbor_text(out, "topic");
    ros_cbor_text(out, publication->topic);
    ros_cbor_text(out, "msg");
    if (encoding == AS_CBOR)
        ros_write_cbor(out, publication->type, publication->message, publication->version);
    else
        write_raw(out, publication);
    return charge(packet);
}

/* The capacity is a power of two. */
static struct packet **queue_slot(const struct queue *queue, size_t index)
{
    return &queue->items[(queue->first + index) & (queue->capacity - 1)];
}

void queue_push(struct queue *queue, struct packet *packet)
{
    if (queue->count == queue->capacity) {
        size_t capacity = queue->capacity ? queue->capacity * 2 : 4;
        struct packet **items = allocate(capacity * sizeof *items);
        for (size_t i = 0; i < queue->count; i++)
            items[i] = *queue_slot(queue, i);
        free(queue->items);
        *queue = (struct queue){items, 0, queue->count, capacity, queue->bytes};
    }
    *queue_slot(queue, queue->count++) = packet;
    queue->bytes += packet_size(packet);
    packet->users++;
}

struct packet *queue_pop(struct queue *queue)
{
    struct packet *packet = queue->items[queue->first];
    queue->first = (queue->first + 1) & (queue->capacity - 1);
    queue->count--;
    queue->bytes -= packet_size(packet);
    return packet;
}

void queue_free(struct queue *queue)
{
    while (queue->count)
        packet_release(queue_pop(queue));
    free(queue->items);
    *queue = (struct queue){0};
}
