/* Describes a message once, for both its struct and its table:
 *
 *     MESSAGE(ros_joy, ("sensor_msgs", "Joy"), HEADER, FIELD_LIST(FLOAT32, axes));
 *
 * declares `struct ros_joy` and `ros_joy_type`. The table itself is made in the one file that
 * defines ROS_DEFINE_TABLES before it includes the description. */
#ifndef YOKE_PROTO_ROS_TABLE_H
#define YOKE_PROTO_ROS_TABLE_H

#include "proto/ros/ros.h"

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types */

/* Each gives a tuple: the member's declaration, its name, and the rest of its struct ros_field. */
#define FIELD(what, member) (HELD_##what member, member, .kind = ROS_##what)
#define FIELD_ARRAY(what, member, n) (HELD_##what member[n], member, .kind = ROS_##what, .length = n)
#define FIELD_LIST(what, member) (struct ros_array member, member, .kind = ROS_##what, .length = ROS_SEQUENCE)
#define FIELD_AS(tag, table, member) (struct tag member, member, .kind = ROS_MESSAGE, .type = &table)
#define FIELD_OF(tag, member) FIELD_AS(tag, tag##_type, member)
#define FIELD_LIST_OF(tag, member) \
    (struct ros_array member, member, .kind = ROS_MESSAGE, .type = &tag##_type, .length = ROS_SEQUENCE)
#define FIELD_WITH(field, ...) (UNWRAP field, __VA_ARGS__)

typedef bool HELD_BOOL;
typedef int8_t HELD_INT8;
typedef uint8_t HELD_UINT8;
typedef uint8_t HELD_BYTE;
typedef uint16_t HELD_UINT16;
typedef int32_t HELD_INT32;
typedef uint32_t HELD_UINT32;
typedef int64_t HELD_INT64;
typedef uint64_t HELD_UINT64;
typedef float HELD_FLOAT32;
typedef double HELD_FLOAT64;
typedef const char *HELD_STRING;

/* `head` is the package and the name in brackets, with any other members of struct ros_type. */
#define MESSAGE(tag, head, ...)                                                                    \
    struct tag { EACH_FIELD(AS_MEMBER, tag, __VA_ARGS__) };                                        \
    MESSAGE_TABLE(tag##_type, tag, head, __VA_ARGS__)

/* Only the table, for a struct that exists already. */
#ifdef ROS_DEFINE_TABLES
#define MESSAGE_TABLE(table, tag, head, ...)                                                       \
    const struct ros_type table = {UNWRAP head, .size = sizeof(struct tag),                        \
        .fields = (const struct ros_field[]){EACH_FIELD(AS_ROW, tag, __VA_ARGS__) {0}}}
#else
#define MESSAGE_TABLE(table, ...) extern const struct ros_type table
#endif

#define UNWRAP(...) __VA_ARGS__
#define AS_MEMBER(tag, declaration, ...) declaration;
#define AS_ROW(tag, declaration, member, ...) {#member, offsetof(struct tag, member), __VA_ARGS__},

/* Applies `as` to the tag and the contents of each tuple, for up to 11 of them. */
#define EACH_FIELD(as, tag, ...) EACH_N(__VA_ARGS__, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)(as, tag, __VA_ARGS__)
#define EACH_N(a, b, c, d, e, f, g, h, i, j, k, n, ...) EACH_##n
#define EACH_APPLY(as, ...) as(__VA_ARGS__)
#define EACH_1(as, tag, field) EACH_APPLY(as, tag, UNWRAP field)
#define EACH_2(as, tag, field, ...) EACH_1(as, tag, field) EACH_1(as, tag, __VA_ARGS__)
#define EACH_3(as, tag, field, ...) EACH_1(as, tag, field) EACH_2(as, tag, __VA_ARGS__)
#define EACH_4(as, tag, field, ...) EACH_1(as, tag, field) EACH_3(as, tag, __VA_ARGS__)
#define EACH_5(as, tag, field, ...) EACH_1(as, tag, field) EACH_4(as, tag, __VA_ARGS__)
#define EACH_6(as, tag, field, ...) EACH_1(as, tag, field) EACH_5(as, tag, __VA_ARGS__)
#define EACH_7(as, tag, field, ...) EACH_1(as, tag, field) EACH_6(as, tag, __VA_ARGS__)
#define EACH_8(as, tag, field, ...) EACH_1(as, tag, field) EACH_7(as, tag, __VA_ARGS__)
#define EACH_9(as, tag, field, ...) EACH_1(as, tag, field) EACH_8(as, tag, __VA_ARGS__)
#define EACH_10(as, tag, field, ...) EACH_1(as, tag, field) EACH_9(as, tag, __VA_ARGS__)
#define EACH_11(as, tag, field, ...) EACH_1(as, tag, field) EACH_10(as, tag, __VA_ARGS__)

/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

#endif
