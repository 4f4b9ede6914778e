/* The controllers that a ROS stack expects to find: their names, joints and tolerances. They come
 * from the YAML files of ros2_control or MoveIt, or else from the names that are usual. */
#ifndef YOKE_LIB_ROS_CONTROLLERS_H
#define YOKE_LIB_ROS_CONTROLLERS_H

#include "adapters/lib/ros/action.h"

struct controller {
    const char *name, *action; /* "arm_controller", "follow_joint_trajectory" */
    const struct ros_action_type *type;
    struct words joints;            /* none: any of the object's */
    const struct table *parameters; /* of its file, or NULL */
    const char *object;
};

struct controllers {
    struct controller *items;
    size_t count;
};

/* Adds the file's trajectory and gripper controllers, which are of no object yet. */
int controllers_read(struct controllers *list, const char *file, struct arena *arena,
                     struct report *report);

/* Those of `listed` whose joints the object has; if there is none, a robot gets the usual ones.
 */
struct controllers controllers_for(struct ros_node *node, const yoke_object_info *object,
                                   struct controllers listed, bool is_robot);

/* A parameter such as "constraints.goal_time". True is 1, and false 0. */
double controller_number(const struct controller *controller, const char *key, double otherwise);

/* The joint of this name, if it has one axis; else NULL. */
const yoke_joint_info *ros_joint(const struct ros_node *node, const char *object, const char *name);

#endif
