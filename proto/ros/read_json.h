/* Reading rosbridge's JSON. In this folder only these functions need cJSON. */
#ifndef YOKE_PROTO_ROS_READ_JSON_H
#define YOKE_PROTO_ROS_READ_JSON_H

#include <cjson/cJSON.h>

#include "proto/ros/messages.h"
#include "shm/base/report.h"

/* A parsed value takes some 80 bytes, however few it was written in. */
enum { ROS_MAX_VALUES = 1 << 20, ROS_MAX_DEPTH = 64, ROS_MAX_KEYS = 64 };

/* In one list. A message can arrive as "{}", and be a hundred times as long when passed on. */
enum { ROS_MAX_MESSAGES = 1 << 16 };

/* Parses one document, in which a bare NaN or Infinity, as Python writes them, is a number. A
 * whole number in the top object's "id" becomes a cJSON_Raw, since a double would lose digits.
 * Returns NULL on an error; else cJSON_Delete the result. */
cJSON *ros_parse(const char *text, size_t size, struct report *report);

/* Whether it is a string in UTF-8, which cJSON does not check. */
bool ros_is_text(const cJSON *json);

/* What a message may leave to its reader. */
struct ros_defaults {
    enum ros_version version; /* a quaternion's w is 0 in ROS 1, and otherwise 1 */
    struct ros_time now;      /* for a header's stamp, and for any time that is given as "now" */
};

/* Makes a message from its JSON in either ROS version, or returns NULL. What is left out has its
 * default, and null is NaN. Its strings point into `json`, and the rest is in the arena. */
void *ros_read_json(const cJSON *json, const struct ros_type *type, struct ros_defaults defaults,
                    struct arena *arena, struct report *report);

/* The same for the arguments of a service: an object, a list in the order of the fields, or NULL.
 */
void *ros_read_arguments(const cJSON *json, const struct ros_type *type,
                         struct ros_defaults defaults, struct arena *arena, struct report *report);

#endif
