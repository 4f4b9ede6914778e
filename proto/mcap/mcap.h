/* The MCAP container (https://mcap.dev/spec) for ROS 2 messages: what its reader and its writer
 * share. This folder uses proto/ros/, shm/base/ and zstd. */
#ifndef YOKE_PROTO_MCAP_MCAP_H
#define YOKE_PROTO_MCAP_MCAP_H

#include <string.h>

#include "proto/ros/ros.h"

#define MCAP_MAGIC "\x89MCAP0\r\n"

enum {
    MCAP_MAGIC_BYTES = 8,
    MCAP_PREFIX_BYTES = 9, /* of a record: its opcode and its length */
    MCAP_LARGEST_RECORD = 256 << 20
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

#endif
