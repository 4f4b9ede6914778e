/* Reading rosbridge's JSON. This part alone needs cJSON, and is not in libros.a. */
#ifndef YOKE_PROTO_ROS_READ_H
#define YOKE_PROTO_ROS_READ_H

#include <cjson/cJSON.h>

#include "proto/ros/ros.h"
#include "shm/base/arena.h"
#include "shm/base/report.h"

/* A parsed value takes some 80 bytes, however few it was written in. */
enum { ROS_MAX_VALUES = 1 << 20, ROS_MAX_DEPTH = 64, ROS_MAX_KEYS = 64 };

/* In one list. Each may come as "{}", and go out a hundred times as long. */
enum { ROS_MAX_MESSAGES = 1 << 16 };

/* Parses one document, in which a bare NaN or Infinity, as Python writes them, is a number.
 * Returns NULL on an error; else cJSON_Delete the result. */
cJSON *ros_parse(const char *text, size_t size, struct report *report);

/* Makes a message from its JSON in either ROS version, or returns NULL. What is left out is zero,
 * and null is NaN. Its strings lie in `json` and the rest in the arena. */
void *ros_read_json(const cJSON *json, const struct ros_type *type, struct arena *arena,
                    struct report *report);

#endif
