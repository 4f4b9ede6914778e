/* What topics and tf frames are called. Each has a name after its object, such as /rover/lidar/scan
 * and rover/base_link. What belongs to a robot also has the name that a launch file would give it,
 * such as /scan and base_link. docs/ros-topics.md has the rules. */
#ifndef YOKE_LIB_ROS_NAMES_H
#define YOKE_LIB_ROS_NAMES_H

#include "shm/base/spatial.h"
#include "shm/base/table.h"
#include "shm/yoke.h"

struct ros_node;

struct ros_names {
    /* These last for the run, so that no name changes under its users. */
    bool is_decided;
    bool as_launched;  /* frames, and a topic's first name, are those of a launch file */
    bool has_aliases;  /* a topic is also offered under its other name */
    const char *robot; /* the object whose names have no namespace and no prefix, or NULL */
    struct table by_word, taken; /* objects and sensors, as ROS spells them */
    struct table namespaced; /* by name, the `generation` of an object that was given a namespace */
    struct table managed;    /* by name, the objects that ros2_control drives */

    /* Made anew for each generation of the directory. */
    struct table aliases; /* by a topic's first name */
    struct table sensors; /* by "OBJECT/SENSOR", those that have `ros_names` */
    bool *is_robot;       /* of each object */
    struct pose *frames;  /* of each link: where its tf frame is in it */
};

/* Called before the modules advertise. Errors go to node->report. */
void ros_names_update(struct ros_node *node);

/* These give the name to pass to ros_add_topic, which finds the alias by itself. After their
 * objects, the names are "/OWNER/REST", where the owner is OBJECT or OBJECT/SENSOR, and
 * "/OBJECT/SENSOR". They have '_' for what a ROS name cannot hold, and a number where two names
 * would then be the same. */
const char *ros_topic_name(struct ros_node *node, const char *owner, const char *rest);
const char *ros_sensor_topic_name(struct ros_node *node, const char *object, const char *sensor);

/* For a drive, or a robot's only sensor of a kind: a launch file calls the topic just `rest`. */
const char *ros_robot_topic_name(struct ros_node *node, const yoke_sensor_info *device,
                                 const char *rest);

/* Users may leave out the slash that a name begins with. */
const char *ros_with_slash(const char *name, struct arena *arena);

/* The value of a key in a device's `ros_names`, or NULL. */
const char *ros_given_name(struct ros_node *node, const yoke_sensor_info *device, const char *key);

/* The object's drive, or NULL. */
const yoke_sensor_info *ros_drive_of(const struct ros_node *node, const yoke_object_info *object);

/* Whether ros2_control's controllers publish the object's joint states and serve its actions. */
bool ros_is_managed(const struct ros_node *node, const yoke_object_info *object);

/* Whether they also have its cmd_vel and odometry, as its drive is none or only stands in for one.
 */
bool ros_base_is_managed(struct ros_node *node, const yoke_object_info *object);

/* The names of tf frames. */
#define WORLD_FRAME "world"
const char *ros_link_frame(struct ros_node *node, size_t link);
const char *ros_sensor_frame(struct ros_node *node, const yoke_sensor_info *sensor);
const char *ros_optical_frame(struct ros_node *node, const yoke_sensor_info *sensor);

/* The frame in which an object's odometry is given: its own, or else WORLD_FRAME. */
const char *ros_odom_frame(struct ros_node *node, const yoke_object_info *object);

/* The frame whose pose a drive's odometry gives. */
const char *ros_drive_frame(struct ros_node *node, const yoke_sensor_info *drive);

#endif
