/* The flags that every live back end of the mapping takes. A program's table lists ROS_FLAGS, and
 * its settings begin with a struct ros_settings. */
#ifndef YOKE_LIB_ROS_SETTINGS_H
#define YOKE_LIB_ROS_SETTINGS_H

#include "adapters/lib/ros/node.h"

/* clang-format off */
#define ROS_FLAG(name, kind, member, placeholder, help) \
    {name, kind, offsetof(struct ros_settings, member), placeholder, help}

#define ROS_FLAGS \
    ROS_FLAG("time", FLAG_TEXT, time, "OWNER", "whose clock stamps the messages: sim (default), source or follow"), \
    ROS_FLAG("vehicle", FLAG_TEXT, vehicle, "OBJECT", "the vehicle that the /sim topics move and describe"), \
    ROS_FLAG("actuators", FLAG_LIST, actuators, "JOINT", "the joint that an axis of /sim/actuators drives, or null; repeatable, in order"), \
    ROS_FLAG("names", FLAG_TEXT, names, "STYLE", "how to name topics: ros (as a launch file would) or objects (each under its object)"), \
    ROS_FLAG("robot", FLAG_TEXT, robot, "OBJECT", "the robot whose topics get no prefix, or none; default the only robot"), \
    ROS_FLAG("no-odom-tf", FLAG_SWITCH, no_odom_tf, NULL, "do not publish the transform from odom to the base"), \
    ROS_FLAG("odom-parent", FLAG_TEXT, odom_parent, "FRAME", "publish the true transform from this frame, such as map, to odom"), \
    ROS_FLAG("controllers", FLAG_LIST, controllers, "FILE", "take the actions' names from this YAML of ros2_control or MoveIt; repeatable"), \
    ROS_FLAG("rate", FLAG_NUMBER, rate, "HZ", "publish each state topic this often, in simulated time; default 50"), \
    ROS_FLAG("lockstep", FLAG_LIST, lockstep, "TOPIC", "make time wait for a command on this topic; repeatable"), \
    ROS_FLAG("answers", FLAG_LIST, answers, "TOPIC", "with --lockstep: wait only when this state topic has a new message"), \
    ROS_FLAG("period", FLAG_NUMBER, period, "SECONDS", "with --lockstep: the simulated time between commands; default 1/rate"), \
    ROS_FLAG("quality", FLAG_WHOLE, quality, "1..100", "the quality of JPEG images; default 85"), \
    ROS_FLAG("topics", FLAG_LIST, topics, "GLOB", "offer only these topics; repeatable"), \
    ROS_FLAG("rename", FLAG_LIST, rename, "OLD=NEW", "rename a topic or a service; repeatable"), \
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
