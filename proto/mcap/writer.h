/* Writes an indexed MCAP file of ROS 2 messages in zstd chunks, in constant memory. The first
 * failure is kept in `error`, and nothing is written after it. */
#ifndef YOKE_PROTO_MCAP_WRITER_H
#define YOKE_PROTO_MCAP_WRITER_H

#include <zstd.h>

#include "proto/mcap/mcap.h"
#include "shm/base/options.h"
#include "shm/base/table.h"

struct mcap_channel {
    const struct ros_type *type;
    uint16_t id;
    uint64_t count;
    struct ros_buffer index; /* of its messages in the open chunk */
};

/* Records that the summary repeats. They grow with the file, so they are kept in temporary files.
 */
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
    struct table schemas, topics;   /* ids by type name; channels by type name and topic */
    struct mcap_channel **channels; /* a channel's id is its index plus 1 */
    size_t channel_count;
    size_t message_start; /* in `chunk`, of the message that was last begun */
    struct mcap_listing {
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

/* Copies `size` bytes from the start of a file. It comes after all messages so far. */
void mcap_attach(struct mcap_writer *writer, const char *name, int source, uint64_t size);

/* Finds or adds the topic's channel. Returns NULL if all 65,535 ids are taken. */
struct mcap_channel *mcap_channel(struct mcap_writer *writer, const char *topic,
                                  const struct ros_type *type);

/* Encodes a message of the channel's type straight into the open chunk. It counts only once
 * mcap_end_message is called with `keep`, so the caller can first check that its source is whole.
 */
void mcap_begin_message(struct mcap_writer *writer, const struct mcap_channel *channel,
                        uint64_t time_ns, const void *message);
void mcap_end_message(struct mcap_writer *writer, struct mcap_channel *channel, uint64_t time_ns,
                      bool keep);

/* Compresses the open chunk and writes it to the file. */
void mcap_flush(struct mcap_writer *writer);

#endif
