/* Writes an indexed MCAP file of ROS 2 messages in zstd chunks, in constant memory. The first
 * failure is kept in `error`, and nothing is written after it. */
#ifndef YOKE_RECORD_MCAP_WRITER_H
#define YOKE_RECORD_MCAP_WRITER_H

#include <zstd.h>

#include "adapters/record/bytes.h"
#include "proto/ros/ros.h"
#include "shm/base/options.h"

struct mcap_channel {
    const char *topic, *type;
    uint16_t schema;
    uint64_t count;
    struct ros_buffer index; /* of its messages in the open chunk */
};

/* Records that the summary repeats. They grow with the file, so they wait in a temporary one. */
enum mcap_list {
    LIST_SCHEMAS,
    LIST_CHANNELS,
    LIST_CHUNKS,
    LIST_ATTACHMENTS,
    LIST_METADATA,
    LIST_COUNT
};

struct mcap_times {
    uint64_t messages, first_ns, last_ns;
};

struct mcap_writer {
    int file, error; /* an errno, or 0 */
    uint64_t offset;
    int64_t flushed_ns;
    ZSTD_CCtx *compressor;
    struct arena arena;
    struct mcap_channel *channels; /* a channel's id is its index plus 1 */
    size_t channel_count;
    struct {
        FILE *spill;
        uint32_t count;
    } lists[LIST_COUNT];
    struct mcap_times in_chunk, in_file;
    struct ros_buffer chunk, out, scratch;
};

/* Takes over the descriptor. */
void mcap_open(struct mcap_writer *writer, int file, const char *library);

/* Ends the file with its summary, and frees the writer. Returns `error`. */
int mcap_close(struct mcap_writer *writer);

/* `pairs` is a key, its value, the next key and so on. */
void mcap_metadata(struct mcap_writer *writer, const char *name, struct words pairs);

/* Copies `size` bytes from a descriptor. It comes after all messages so far. */
void mcap_attach(struct mcap_writer *writer, const char *name, int source, uint64_t size);

/* The topic's id, new or not. 0, whose messages are left out, if there is no room for another. */
uint16_t mcap_channel(struct mcap_writer *writer, const char *topic, const char *type,
                      struct span definition);
uint16_t mcap_ros_channel(struct mcap_writer *writer, const char *topic,
                          const struct ros_type *type);

void mcap_message(struct mcap_writer *writer, uint16_t channel, uint64_t time_ns,
                  const struct ros_buffer *message);

/* Hands the open chunk to the operating system. */
void mcap_flush(struct mcap_writer *writer);

#endif
