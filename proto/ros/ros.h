/* The ROS wire formats, without ROS; this folder uses only shm/base/. A message is a plain struct
 * (messages.h) and a table of its fields, from which come its JSON, its CBOR, its ROS 1 bytes, its
 * CDR and its definition text:
 *
 *     struct ros_joint_state state = {.header.stamp = ros_time_of(nanoseconds),
 *                                     .name = {names, count}, .position = {values, count}};
 *     buffer.size = 0;
 *     ros_write_binary(&buffer, &ros_joint_state_type, &state, ROS_2);
 *
 * Arrays are read in place, so they can point into a frame or an image slot. A NULL string
 * is an empty one. */
#ifndef YOKE_PROTO_ROS_ROS_H
#define YOKE_PROTO_ROS_ROS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "proto/ros/buffer.h"
#include "shm/base/arena.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are copied without swapping");

/* ROS_EITHER is only for JSON, and is what a rosbridge_server of either version takes: ROS 1's
 * names of types and of a time's fields, and no `seq`. No spelling of CameraInfo suits both. */
enum ros_version { ROS_EITHER, ROS_1, ROS_2 };

/* Each is held as the C type of that name; a string as const char *, a message as its struct. */
enum ros_kind {
    ROS_BOOL,
    ROS_INT8,
    ROS_UINT8,
    ROS_BYTE, /* a uint8_t too; only its type hash differs */
    ROS_UINT16,
    ROS_INT32,
    ROS_UINT32,
    ROS_INT64,
    ROS_UINT64,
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
    unsigned type_id;       /* in type_description_interfaces/FieldType */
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
    int bound;                   /* N of ROS 2's TYPE[<=N] or string<=N, or 0 */
    const char *ros1_name;       /* where it differs */
    bool ros1_name_suits_either;
    bool ros1_only, ros2_only;
    bool unwritten; /* no part of the definition, so only the JSON reader takes it */
};

struct ros_type {
    const char *package, *name;
    size_t size;                    /* of its struct */
    const struct ros_field *fields; /* ends with a NULL name */
    const char *constants;          /* lines of the definition, or NULL; ROS 1 hashes them */
    const void *defaults;           /* the struct that readers start from; NULL for zeros */
    const char *folder;             /* "srv" or "action"; NULL for "msg" */
    size_t spare_bytes;             /* of zeros after its CDR, for fields that later releases add */
};

struct ros_service_type {
    const char *package, *name;
    const struct ros_type *request, *response;
    const char *folder; /* "action"; NULL for "srv" */
};

/* "std_msgs/Header" in ROS 1 and "std_msgs/msg/Header" in ROS 2. Returns `name`. */
enum { ROS_NAME_BYTES = 96 };
char *ros_type_name(char name[ROS_NAME_BYTES], const struct ros_type *type,
                    enum ros_version version);
#define ROS_TYPE_NAME(type, version) ros_type_name((char[ROS_NAME_BYTES]){0}, (type), (version))

/* By either spelling; NULL if there is no table for it. */
const struct ros_type *ros_type_find(const char *name);

/* The type itself, then each type that it contains, once. Returns how many. */
enum { ROS_MAX_CLOSURE = 32 };
size_t ros_type_closure(const struct ros_type *type, enum ros_version version,
                        const struct ros_type *types[ROS_MAX_CLOSURE]);

/* NULL if that version lacks the field. */
static inline const char *ros_field_name(const struct ros_field *field, enum ros_version version)
{
    if (field->unwritten || (field->ros1_only && version != ROS_1) ||
        (field->ros2_only && version != ROS_2))
        return NULL;
    bool as_ros1 = version == ROS_1 || (version == ROS_EITHER && field->ros1_name_suits_either);
    return as_ros1 && field->ros1_name ? field->ros1_name : field->name;
}

/* As a definition spells one item: "float64", "time", "geometry_msgs/Pose". */
char *ros_field_type(char name[ROS_NAME_BYTES], const struct ros_field *field,
                     enum ros_version version);

/* The field's values in a message, whether it has one or many. */
static inline struct ros_array ros_field_items(const struct ros_field *field, const void *message)
{
    const void *member = (const char *)message + field->offset;
    if (field->length == ROS_SEQUENCE)
        return *(const struct ros_array *)member;
    return (struct ros_array){member, field->length ? (size_t)field->length : 1};
}

static inline size_t ros_field_stride(const struct ros_field *field)
{
    return field->type ? field->type->size : ros_kinds[field->kind].size;
}

/* A message with the type's default values. */
void *ros_message_new(const struct ros_type *type, struct arena *arena);

/* One value of any kind but a string or a message. */
double ros_number(enum ros_kind kind, const void *item);

/* ROS 2 gives a message without fields one byte, as IDL has no empty structs. */
bool ros_is_empty(const struct ros_type *type);

/* Decodes CDR of either byte order, or returns NULL if it is malformed. Bytes after the last field
 * are ignored. Strings and arrays of bytes point into `bytes`; the rest is in the arena. A sequence
 * of strings or messages takes more memory than CDR, so together they may take only `budget` bytes.
 */
void *ros_read_cdr(const void *bytes, size_t size, const struct ros_type *type, size_t budget,
                   struct arena *arena);

/* A `ros1msg` or `ros2msg` schema, with the types that it is made of. It replaces what `text`
 * holds. */
const char *ros_definition(struct ros_buffer *text, const struct ros_type *type,
                           enum ros_version version);

/* The JSON whose SHA-256 is the type's hash in ROS 2 (REP 2011, version RIHS01). It replaces what
 * `text` holds. */
const char *ros_type_description(struct ros_buffer *text, const struct ros_type *type);

/* ---- Writing: each appends to the buffer ---- */

/* As in a bag: ROS 1's serialisation, or little-endian CDR with its four-byte header. */
void ros_write_binary(struct ros_buffer *out, const struct ros_type *type, const void *message,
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
void ros_cbor_head(struct ros_buffer *out, enum cbor_major major, uint64_t argument);
void ros_cbor_text(struct ros_buffer *out, const char *text);

#endif
