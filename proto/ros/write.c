/* A message as ROS 1 bytes or CDR, as JSON, and as CBOR. */
#include <endian.h>
#include <string.h>

#include "proto/ros/ros.h"

static const void *item_at(const struct ros_field *field, struct ros_array array, size_t index)
{
    return (const char *)array.items + index * ros_field_stride(field);
}

static const char *text_at(const void *item)
{
    const char *text = *(const char *const *)item;
    return text ? text : "";
}

static bool is_bytes(const struct ros_field *field)
{
    return field->kind == ROS_UINT8 && field->length;
}

/* CDR differs from ROS 1 in two things: numbers are aligned, and strings end with a NUL. */
struct binary {
    struct ros_buffer *out;
    enum ros_version version;
    size_t origin;
};

static void binary_numbers(const struct binary *binary, const void *items, size_t count,
                           size_t size)
{
    if (binary->version == ROS_2 && count) {
        size_t padding = (binary->origin - binary->out->size) & (size - 1); /* a power of two */
        if (padding)
            memset(ros_buffer_extend(binary->out, padding), 0, padding);
    }
    ros_buffer_append(binary->out, items, count * size);
}

static void binary_length(const struct binary *binary, size_t length)
{
    binary_numbers(binary, &(uint32_t){(uint32_t)length}, 1, sizeof(uint32_t));
}

static void binary_text(const struct binary *binary, const char *text)
{
    size_t length = strlen(text) + (binary->version == ROS_2);
    binary_length(binary, length);
    ros_buffer_append(binary->out, text, length);
}

static void binary_message(const struct binary *binary, const struct ros_type *type,
                           const void *message)
{
    size_t start = binary->out->size;
    for (const struct ros_field *field = type->fields; field->name; field++) {
        if (!ros_field_name(field, binary->version))
            continue;
        struct ros_array array = ros_field_items(field, message);
        if (field->length == ROS_SEQUENCE)
            binary_length(binary, array.count);
        if (field->kind < ROS_STRING) {
            binary_numbers(binary, array.items, array.count, ros_field_stride(field));
            continue;
        }
        for (size_t i = 0; i < array.count; i++) {
            if (field->type)
                binary_message(binary, field->type, item_at(field, array, i));
            else
                binary_text(binary, text_at(item_at(field, array, i)));
        }
    }
    if (binary->version == ROS_2 && binary->out->size == start) /* see ros_is_empty */
        *ros_buffer_extend(binary->out, 1) = 0;
    if (type->spare_bytes)
        memset(ros_buffer_extend(binary->out, type->spare_bytes), 0, type->spare_bytes);
}

void ros_write_binary(struct ros_buffer *out, const struct ros_type *type, const void *message,
                      enum ros_version version)
{
    static const unsigned char little_endian_cdr[] = {0, 1, 0, 0};
    if (version == ROS_2)
        ros_buffer_append(out, little_endian_cdr, sizeof little_endian_cdr);
    binary_message(&(struct binary){out, version, out->size}, type, message);
}

static void json_item(struct ros_buffer *out, const char *key, const struct ros_field *field,
                      const void *item, enum ros_version version)
{
    if (field->type)
        ros_write_json(out, key, field->type, item, version);
    else if (field->kind == ROS_STRING)
        json_text(&out->json, key, text_at(item));
    else if (field->kind == ROS_BOOL)
        json_bool(&out->json, key, *(const bool *)item);
    else
        json_number(&out->json, key, ros_number(field->kind, item));
}

void ros_write_json(struct ros_buffer *out, const char *key, const struct ros_type *type,
                    const void *message, enum ros_version version)
{
    json_begin_object(&out->json, key);
    for (const struct ros_field *field = type->fields; field->name; field++) {
        const char *name = ros_field_name(field, version);
        if (!name)
            continue;
        struct ros_array array = ros_field_items(field, message);
        if (is_bytes(field)) {
            ros_buffer_base64(out, name, array.items, array.count);
        } else if (field->length) {
            json_begin_array(&out->json, name);
            for (size_t i = 0; i < array.count; i++)
                json_item(out, NULL, field, item_at(field, array, i), version);
            json_end_array(&out->json);
        } else {
            json_item(out, name, field, array.items, version);
        }
    }
    json_end_object(&out->json);
}

void ros_cbor_head(struct ros_buffer *out, enum cbor_major major, uint64_t argument)
{
    /* An argument below 24 is in the first byte; 24 to 27 there announce 1, 2, 4 or 8 more. */
    unsigned scale =
        (unsigned)((argument > UINT8_MAX) + (argument > UINT16_MAX) + (argument > UINT32_MAX));
    unsigned extra = argument < 24 ? 0 : 1U << scale;
    unsigned char *head = ros_buffer_extend(out, 1 + extra);
    *head++ = (unsigned char)(major << 5 | (extra ? 24 + scale : argument));
    while (extra--)
        *head++ = (unsigned char)(argument >> 8 * extra);
}

static void cbor_string(struct ros_buffer *out, enum cbor_major major, const void *bytes,
                        size_t size)
{
    ros_cbor_head(out, major, size);
    ros_buffer_append(out, bytes, size);
}

void ros_cbor_text(struct ros_buffer *out, const char *text)
{
    cbor_string(out, CBOR_TEXT, text, strlen(text));
}

static void cbor_number(struct ros_buffer *out, enum ros_kind kind, double value)
{
    enum { CBOR_FALSE = 0xf4, CBOR_TRUE = 0xf5, CBOR_DOUBLE = 0xfb };
    if (kind == ROS_BOOL) {
        *ros_buffer_extend(out, 1) = value != 0 ? CBOR_TRUE : CBOR_FALSE;
    } else if (kind == ROS_FLOAT32 || kind == ROS_FLOAT64) {
        uint64_t bits;
        memcpy(&bits, &value, sizeof bits);
        *ros_buffer_extend(out, 1) = CBOR_DOUBLE;
        ros_buffer_append(out, &(uint64_t){htobe64(bits)}, sizeof bits);
    } else if (value < 0) {
        ros_cbor_head(out, CBOR_NEGATIVE, (uint64_t)(-1 - value));
    } else {
        ros_cbor_head(out, CBOR_WHOLE, (uint64_t)value);
    }
}

static void cbor_field(struct ros_buffer *out, const struct ros_field *field,
                       struct ros_array array, enum ros_version version)
{
    unsigned tag =
        !field->type && field->length == ROS_SEQUENCE ? ros_kinds[field->kind].cbor_tag : 0;
    if (tag)
        ros_cbor_head(out, CBOR_TAG, tag);
    if (tag || is_bytes(field)) {
        cbor_string(out, CBOR_BYTES, array.items, array.count * ros_field_stride(field));
        return;
    }
    if (field->length)
        ros_cbor_head(out, CBOR_LIST, array.count);
    for (size_t i = 0; i < array.count; i++) {
        const void *item = item_at(field, array, i);
        if (field->type)
            ros_write_cbor(out, field->type, item, version);
        else if (field->kind == ROS_STRING)
            ros_cbor_text(out, text_at(item));
        else
            cbor_number(out, field->kind, ros_number(field->kind, item));
    }
}

void ros_write_cbor(struct ros_buffer *out, const struct ros_type *type, const void *message,
                    enum ros_version version)
{
    uint32_t count = 0;
    for (const struct ros_field *field = type->fields; field->name; field++)
        count += ros_field_name(field, version) != NULL;
    ros_cbor_head(out, CBOR_MAP, count);
    for (const struct ros_field *field = type->fields; field->name; field++) {
        const char *name = ros_field_name(field, version);
        if (name) {
            ros_cbor_text(out, name);
            cbor_field(out, field, ros_field_items(field, message), version);
        }
    }
}
