/* Shorthand for tables of types; messages.c has many examples. A field is
 * {AT(struct's tag, member), IS(kind) or OF(type)}, and then MANY for a sequence. */
#ifndef YOKE_PROTO_ROS_TABLE_H
#define YOKE_PROTO_ROS_TABLE_H

#include "proto/ros/ros.h"

/* clang-format off */
#define TYPE(in, called, held) .package = #in, .name = #called, .size = sizeof(held)
#define FIELDS(...) .fields = (const struct ros_field[]){__VA_ARGS__, {0}}
#define AS(label, tag, member) .name = (label), .offset = offsetof(struct tag, member)
#define AT(tag, member) AS(#member, tag, member)
#define IS(what) .kind = ROS_##what
#define OF(table) .kind = ROS_MESSAGE, .type = &(table)
#define MANY .length = ROS_SEQUENCE
/* clang-format on */

#endif
