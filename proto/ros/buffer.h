/* A growable byte buffer that keeps its memory from one message to the next. A zeroed struct is
 * empty; set `size` to 0 to reuse it. Running out of memory aborts. */
#ifndef YOKE_PROTO_ROS_BUFFER_H
#define YOKE_PROTO_ROS_BUFFER_H

#include <stdbool.h>
#include <stddef.h>

#include "shm/base/json.h"

struct ros_buffer {
    unsigned char *bytes;
    size_t size, capacity;
    struct json json;
};

/* Zeroed memory for free(). */
void *allocate(size_t size);

/* Returns where the `size` new bytes are, until the buffer next grows. */
unsigned char *ros_buffer_extend(struct ros_buffer *buffer, size_t size);
void ros_buffer_append(struct ros_buffer *buffer, const void *bytes, size_t size);
void ros_buffer_free(struct ros_buffer *buffer);

/* Adds a NUL, and returns all the bytes as a string. */
static inline const char *ros_buffer_text(struct ros_buffer *buffer)
{
    ros_buffer_append(buffer, "", 1);
    return (const char *)buffer->bytes;
}

/* Frees the JSON writer and most of the unused capacity. */
void ros_buffer_trim(struct ros_buffer *buffer);

/* Starts a JSON document at the end; from the first call on the struct must not move. What was
 * written is among the bytes once ros_buffer_flush has been called. */
struct json *ros_buffer_json(struct ros_buffer *buffer);
void ros_buffer_flush(struct ros_buffer *buffer);

/* A base64 string as the next value of that document. */
void ros_buffer_base64(struct ros_buffer *buffer, const char *key, const void *bytes, size_t size);

/* `bytes` needs as much room as `text` has characters. False if it is not base64. */
bool ros_base64_decode(const char *text, unsigned char *bytes, size_t *size);

#endif
