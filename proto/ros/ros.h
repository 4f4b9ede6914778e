/* ROS messages without ROS. A message is a plain struct (ros_messages.h) and a table of its fields,
 * from which come its JSON, its CBOR, its ROS 1 bytes, its CDR and its definition text:
 *
 *     struct ros_joint_state state = {.header.stamp = ros_time_of(nanoseconds),
 *                                     .name = {names, count}, .position = {values, count}};
 *     buffer.size = 0;
 *     ros_write_binary(&buffer, &ros_joint_state_type, &state, ROS_2);
 *
 * Arrays are read where they lie, so they can point into a frame or an image slot. A NULL string
 * is an empty one. Link with libros.a, which needs only libutil.a. */
#ifndef YOKE_PROTO_ROS_ROS_H
#define YOKE_PROTO_ROS_ROS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "proto/ros/buffer.h"

enum ros_version { ROS_1 = 1, ROS_2 = 2 };

/* Each is held as the C type of that name; a string as const char *, a message as its struct. */
enum ros_kind {
    ROS_BOOL,
    ROS_INT8,
    ROS_UINT8,
    ROS_UINT16,
    ROS_INT32,
    ROS_UINT32,
    ROS_FLOAT32,
    ROS_FLOAT64,
    ROS_STRING,
    ROS_MESSAGE
};

struct ros_kind_info {
    const char *name;
    size_t size;
    double lowest, highest; /* of an integer */
    unsigned cbor_tag;      /* of a little-endian typed array (RFC 8746), or 0 */
};

extern const struct ros_kind_info ros_kinds[];

/* An array of any length. */
struct ros_array {
    const void *items;
    size_t count;
};

enum { ROS_SEQUENCE = -1 };

struct ros_field {
    const char *name;
    size_t offset;
    enum ros_kind kind;
    const struct ros_type *type; /* of a ROS_MESSAGE */
    int length;                  /* 0: one value; ROS_SEQUENCE: a ros_array; else a C array */
    const char *ros1_name;       /* where it differs */
    bool ros1_only;
};

struct ros_type {
    const char *package, *name;
    size_t size;                    /* of its struct */
    const struct ros_field *fields; /* ends with a NULL name */
    const char *constants;          /* lines of the definition, or NULL; ROS 1 hashes them */
};

/* "std_msgs/Header" in ROS 1 and "std_msgs/msg/Header" in ROS 2. Returns `name`. */
enum { ROS_NAME_BYTES = 96 };
char *ros_type_name(char name[ROS_NAME_BYTES], const struct ros_type *type,
                    enum ros_version version);
#define ROS_TYPE_NAME(type, version) ros_type_name((char[ROS_NAME_BYTES]){0}, (type), (version))

/* By either spelling; NULL if there is no table for it. */
const struct ros_type *ros_type_find(const char *name);

/* The type itself, then each that it is made of, once. Returns how many. */
enum { ROS_MAX_PARTS = 16 };
size_t ros_type_parts(const struct ros_type *type, enum ros_version version,
                      const struct ros_type *parts[ROS_MAX_PARTS]);

/* NULL if that version lacks the field. */
const char *ros_field_name(const struct ros_field *field, enum ros_version version);

/* As a definition spells one item: "float64", "time", "geometry_msgs/Pose". */
char *ros_field_type(char name[ROS_NAME_BYTES], const struct ros_field *field,
                     enum ros_version version);

/* The field's values in a message, be they one or many, and the bytes from one to the next. */
struct ros_array ros_field_items(const struct ros_field *field, const void *message);
size_t ros_field_stride(const struct ros_field *field);

/* One value of any kind but a string or a message. */
double ros_number(enum ros_kind kind, const void *item);

/* ---- Writing: each appends to the buffer ------------------------------------------------------
 */

/* As in a bag: ROS 1's serialisation, or little-endian CDR with its four-byte header. */
void ros_write_binary(struct ros_buffer *out, const struct ros_type *type, const void *message,
                      enum ros_version version);

/* With the types that it is made of: a `ros1msg` or `ros2msg` schema. No NUL is added. */
void ros_write_definition(struct ros_buffer *out, const struct ros_type *type,
                          enum ros_version version);

/* As rosbridge has it: bytes in base64, and null for what is not finite. It goes to the buffer's
 * JSON writer (ros_buffer_json), under `key`. */
void ros_write_json(struct ros_buffer *out, const char *key, const struct ros_type *type,
                    const void *message, enum ros_version version);

/* As rosbridge has it: bytes as a byte string, and other sequences of numbers as typed arrays. */
void ros_write_cbor(struct ros_buffer *out, const struct ros_type *type, const void *message,
                    enum ros_version version);

/* For what goes around a CBOR message. */
enum cbor_major { CBOR_WHOLE, CBOR_NEGATIVE, CBOR_BYTES, CBOR_TEXT, CBOR_LIST, CBOR_MAP, CBOR_TAG };
void ros_cbor_head(struct ros_buffer *out, enum cbor_major major, uint32_t argument);
void ros_cbor_text(struct ros_buffer *out, const char *text);

#endif
