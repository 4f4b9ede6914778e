/* Little-endian fields, as both MCAP and CDR have them. */
#ifndef YOKE_RECORD_BYTES_H
#define YOKE_RECORD_BYTES_H

#include <stdint.h>
#include <string.h>

#include "proto/ros/buffer.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "fields are copied as they lie");

static inline void put_whole(struct ros_buffer *out, uint64_t value, size_t width)
{
    memcpy(ros_buffer_extend(out, width), &value, width);
}

static inline void put_wholes(struct ros_buffer *out, const uint64_t *values, size_t count)
{
    ros_buffer_append(out, values, count * sizeof *values);
}

static inline void put_sized(struct ros_buffer *out, const void *bytes, size_t size)
{
    put_whole(out, size, 4);
    if (size)
        ros_buffer_append(out, bytes, size);
}

/* Reading past the end gives zeros and empty spans, and sets `overrun`; ask once, afterwards. */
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
    struct span part = {from->bytes, size, from->overrun};
    from->bytes += size;
    from->size -= size;
    return part;
}

static inline uint64_t take_whole(struct span *from, size_t width)
{
    uint64_t value = 0;
    struct span part = take_span(from, width);
    memcpy(&value, part.bytes, part.size);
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
