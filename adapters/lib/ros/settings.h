/* The flags that every live back end of the mapping takes. A program's table lists ROS_FLAGS, and
 * its settings begin with a struct ros_settings. */
#ifndef YOKE_LIB_ROS_SETTINGS_H
#define YOKE_LIB_ROS_SETTINGS_H

#include "adapters/lib/ros/node.h"

/* clang-format off */
#define ROS_FLAG(name, kind, member, placeholder, help) \
    {name, kind, offsetof(struct ros_settings, member), placeholder, help}

#define ROS_FLAGS \
    ROS_FLAG("time", FLAG_TEXT, time, "OWNER", "sim (default), source or follow"), \
    ROS_FLAG("vehicle", FLAG_TEXT, vehicle, "OBJECT", "what the /sim topics are about"), \
    ROS_FLAG("actuators", FLAG_LIST, actuators, "JOINT", "for the next axis of /sim/actuators, or null"), \
    ROS_FLAG("names", FLAG_TEXT, names, "STYLE", "ros, as in a launch file; or objects, with each object's name in front"), \
    ROS_FLAG("robot", FLAG_TEXT, robot, "OBJECT", "the one with plain names, or none; default the only robot"), \
    ROS_FLAG("no-odom-tf", FLAG_SWITCH, no_odom_tf, NULL, "leave the transform from odom to the base to another node"), \
    ROS_FLAG("odom-parent", FLAG_TEXT, odom_parent, "FRAME", "place odom in this frame, such as map, by the ground truth"), \
    ROS_FLAG("controllers", FLAG_LIST, controllers, "FILE", "YAML of ros2_control or MoveIt that names the actions; repeatable"), \
    ROS_FLAG("rate", FLAG_NUMBER, rate, "HZ", "of states, in simulated time; default 50"), \
    ROS_FLAG("lockstep", FLAG_LIST, lockstep, "TOPIC", "time waits for a command on it; repeatable"), \
    ROS_FLAG("answers", FLAG_LIST, answers, "TOPIC", "the state that those commands answer"), \
    ROS_FLAG("period", FLAG_NUMBER, period, "SECONDS", "between the turns of lockstep; default 1/rate"), \
    ROS_FLAG("quality", FLAG_WHOLE, quality, "1..100", "of JPEG images; default 85"), \
    ROS_FLAG("topics", FLAG_LIST, topics, "GLOB", "offer only these topics; repeatable"), \
    ROS_FLAG("rename", FLAG_LIST, rename, "OLD=NEW", "a topic or a service; repeatable"), \
    NAME_FLAG(offsetof(struct ros_settings, simulation))
/* clang-format on */

/* Returns 0, or -1 with the place of the wrong setting. */
int ros_check_settings(const struct ros_settings *settings, struct report *report);

/* Reports "FLAG COMPLAINT" at the place where that flag was set. Returns -1. */
int ros_wrong_setting(struct report *report, const char *flag, const char *complaint);

/* Of a topic or a service, with or without its leading slash. */
#define NAME_RULE "expected up to 250 letters, digits, '_' and '/'"
bool name_is_valid(const char *name);

#endif
