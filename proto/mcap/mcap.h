/* The MCAP container (https://mcap.dev/spec) for ROS 2 messages. This folder
 * uses proto/ros/, shm/base/ and zstd. */
#ifndef YOKE_PROTO_MCAP_MCAP_H
#define YOKE_PROTO_MCAP_MCAP_H

#include <string.h>
#include <zstd.h>

#include "proto/ros/ros.h"
#include "shm/base/report.h"
#include "shm/base/table.h"

#define MCAP_MAGIC "\x89MCAP0\r\n"

enum {
    MCAP_MAGIC_BYTES = 8,
    MCAP_PREFIX_BYTES = 9, /* of a record: its opcode and its length */
    MCAP_LARGEST_RECORD = 256 << 20,
    MCAP_LONGEST_ATTACHMENT_HEAD = 16 << 10 /* comes on top, so that a file can be as large */
};

enum mcap_opcode {
    MCAP_HEADER = 1,
    MCAP_FOOTER,
    MCAP_SCHEMA,
    MCAP_CHANNEL,
    MCAP_MESSAGE,
    MCAP_CHUNK,
    MCAP_MESSAGE_INDEX,
    MCAP_CHUNK_INDEX,
    MCAP_ATTACHMENT,
    MCAP_ATTACHMENT_INDEX,
    MCAP_STATISTICS,
    MCAP_METADATA,
    MCAP_METADATA_INDEX,
    MCAP_SUMMARY_OFFSET,
    MCAP_DATA_END
};

/* The unread bytes of a record. Reading past the end gives zeros and empty spans, and sets
 * `overrun`, so one check after the last field is enough. */
struct span {
    const unsigned char *bytes;
    size_t size;
    bool overrun;
};

static inline struct span take_span(struct span *from, uint64_t size)
{
    if (size > from->size) {
        from->overrun = true;
        size = from->size = 0;
    }
    struct span taken = {from->bytes, size, from->overrun};
    from->bytes += size;
    from->size -= size;
    return taken;
}

static inline uint64_t take_whole(struct span *from, size_t width)
{
    uint64_t value = 0;
    struct span taken = take_span(from, width);
    memcpy(&value, taken.bytes, taken.size);
    return value;
}

static inline struct span take_sized(struct span *from)
{
    return take_span(from, take_whole(from, 4));
}

static inline bool span_is(struct span span, const char *text)
{
    return span.size == strlen(text) && memcmp(span.bytes, text, span.size) == 0;
}

/* ---- reader.c ----
 * Reads the records in order, looking inside chunks. It uses no index, so a file that was cut short
 * reads like any other. */

/* Start from {.in, .place}. */
struct mcap_reader {
    FILE *in;
    struct place place;
    uint64_t offset, record_offset; /* in the file: of the next byte, and of the last record */
    bool cut_short;
    bool skips_chunks; /* for a quick look at the attachments of a plain file */
    struct ros_buffer record, chunk;
    struct span unread; /* of the chunk */
};

/* Returns 1 with a record that lives until the next call, 0 at the end of the data, or -1. */
int mcap_next(struct mcap_reader *reader, enum mcap_opcode *opcode, struct span *content,
              struct report *report);

/* The same, but a chunk is one record. With `skips_chunks`, its content is not read. */
int mcap_next_outer(struct mcap_reader *reader, enum mcap_opcode *opcode, struct span *content,
                    struct report *report);

/* Reports that the last record is malformed, and returns -1. */
int mcap_damaged(const struct mcap_reader *reader, const char *what, struct report *report);

/* Leaves `in` open. */
void mcap_reader_free(struct mcap_reader *reader);

/* ---- writer.c ----
 * Writes an indexed file in zstd chunks, in constant memory. The first failure is kept in `error`,
 * and nothing is written after it. */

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

/* It comes after all messages so far. */
void mcap_attach(struct mcap_writer *writer, const char *name, const void *bytes, size_t size);

/* Takes the records of a file that such a writer left unfinished, as mcap_next gives them. Those of
 * its indexes are made anew. False if the record cannot be from such a file. */
bool mcap_copy_record(struct mcap_writer *writer, enum mcap_opcode opcode, struct span content);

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
