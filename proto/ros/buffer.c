#include "proto/ros/buffer.h"

#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>

#include "shm/base/report.h"

enum { SPARE_BYTES = 256 };

static void *or_abort(void *memory)
{
    if (!memory) {
        log_line("out of memory");
        abort();
    }
    return memory;
}

void *allocate(size_t size)
{
    return or_abort(calloc(1, size ? size : 1));
}

unsigned char *ros_buffer_extend(struct ros_buffer *buffer, size_t size)
{
    if (!buffer->bytes || size > buffer->capacity - buffer->size) {
        buffer->capacity = (buffer->size + size) / 4 * 5 + SPARE_BYTES;
        buffer->bytes = or_abort(realloc(buffer->bytes, buffer->capacity));
    }
    buffer->size += size;
    return buffer->bytes + buffer->size - size;
}

void ros_buffer_append(struct ros_buffer *buffer, const void *bytes, size_t size)
{
    if (size)
        memcpy(ros_buffer_extend(buffer, size), bytes, size);
}

static void close_stream(struct ros_buffer *buffer)
{
    if (buffer->json.out)
        fclose(buffer->json.out);
    buffer->json.out = NULL;
}

void ros_buffer_trim(struct ros_buffer *buffer)
{
    close_stream(buffer);
    if (buffer->size && buffer->capacity > 2 * buffer->size + SPARE_BYTES) {
        buffer->capacity = buffer->size;
        buffer->bytes = or_abort(realloc(buffer->bytes, buffer->capacity));
    }
}

void ros_buffer_free(struct ros_buffer *buffer)
{
    close_stream(buffer);
    free(buffer->bytes);
    *buffer = (struct ros_buffer){0};
}

static ssize_t take_from_stream(void *buffer, const char *bytes, size_t size)
{
    ros_buffer_append(buffer, bytes, size);
    return (ssize_t)size;
}

struct json *ros_buffer_json(struct ros_buffer *buffer)
{
    if (!buffer->json.out) {
        cookie_io_functions_t functions = {.write = take_from_stream};
        buffer->json.out = or_abort(fopencookie(buffer, "w", functions));
        __fsetlocking(buffer->json.out, FSETLOCKING_BYCALLER);
    }
    buffer->json.after_value = false;
    return &buffer->json;
}

void ros_buffer_flush(struct ros_buffer *buffer)
{
    fflush(buffer->json.out);
}
