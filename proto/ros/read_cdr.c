/* Decodes CDR (OMG DDS-XTypes, encoding version 1), which may come from anywhere. */
#include <string.h>

#include "proto/ros/ros.h"

struct reader {
    const unsigned char *body; /* after the header; alignment counts from here */
    size_t size, at, budget;
    struct arena *arena;
    bool big_endian;
};

/* The next `count` items, aligned to their size; NULL if the message ends first. */
static const void *take(struct reader *reader, size_t count, size_t size)
{
    size_t start = reader->at + (count ? -reader->at & (size - 1) : 0);
    if (start > reader->size || count * size > reader->size - start)
        return NULL;
    reader->at = start + count * size;
    return reader->body + start;
}

static bool take_numbers(struct reader *reader, void *to, size_t count, size_t size)
{
    const unsigned char *from = take(reader, count, size);
    if (from && !reader->big_endian)
        memcpy(to, from, count * size);
    for (size_t i = 0; from && reader->big_endian && i < count * size; i++)
        ((unsigned char *)to)[i] = from[i ^ (size - 1)]; /* reverses each number's bytes */
    return from;
}

/* Every item takes at least a byte, so a length beyond the message's end is refused. */
static bool take_length(struct reader *reader, uint32_t *length)
{
    return take_numbers(reader, length, 1, sizeof *length) && *length <= reader->size - reader->at;
}

/* The length counts the closing NUL, but some writers give an empty string neither. */
static bool read_string(struct reader *reader, const char **text)
{
    uint32_t length;
    if (!take_length(reader, &length))
        return false;
    *text = length ? take(reader, length, 1) : "";
    return !length || (*text)[length - 1] == '\0';
}

static bool read_message(struct reader *reader, const struct ros_type *type, char *message);

static bool read_items(struct reader *reader, const struct ros_field *field, char *to, size_t count)
{
    size_t stride = ros_field_stride(field);
    if (field->kind < ROS_STRING) {
        bool good = take_numbers(reader, to, count, stride);
        for (size_t i = 0; good && field->kind == ROS_BOOL && i < count; i++)
            good = (unsigned char)to[i] <= 1;
        return good;
    }
    for (; count--; to += stride)
        if (field->type ? !read_message(reader, field->type, to) : !read_string(reader, (void *)to))
            return false;
    return true;
}

static bool read_sequence(struct reader *reader, const struct ros_field *field,
                          struct ros_array *array)
{
    uint32_t count;
    if (!take_length(reader, &count))
        return false;
    array->count = count;
    if (field->kind == ROS_UINT8)
        return (array->items = take(reader, count, 1));
    size_t bytes = count * ros_field_stride(field);
    bool is_numbers = field->kind < ROS_STRING;
    if (bytes > (is_numbers ? reader->size - reader->at : reader->budget))
        return false;
    reader->budget -= is_numbers ? 0 : bytes;
    char *items = arena_alloc(reader->arena, 1, bytes);
    array->items = items;
    return read_items(reader, field, items, count);
}

static bool read_message(struct reader *reader, const struct ros_type *type, char *message)
{
    if (ros_is_empty(type))
        return take(reader, 1, 1);
    for (const struct ros_field *field = type->fields; field->name; field++) {
        char *member = message + field->offset;
        if (!ros_field_name(field, ROS_2))
            continue;
        if (field->length == ROS_SEQUENCE
                ? !read_sequence(reader, field, (void *)member)
                : !read_items(reader, field, member, field->length ? (size_t)field->length : 1))
            return false;
    }
    return true;
}

void *ros_read_cdr(const void *bytes, size_t size, const struct ros_type *type, size_t budget,
                   struct arena *arena)
{
    enum { HEADER_BYTES = 4 }; /* 0, then 0 for big-endian or 1 for little, and two of options */
    const unsigned char *header = bytes;
    if (size < HEADER_BYTES || header[0] != 0 || header[1] > 1)
        return NULL;
    struct reader reader = {
        header + HEADER_BYTES, size - HEADER_BYTES, 0, budget, arena, !header[1]};
    char *message = ros_message_new(type, arena);
    return read_message(&reader, type, message) ? message : NULL;
}
