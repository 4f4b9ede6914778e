/* Actions: goals that take a while, give feedback, and can be cancelled. A module declares an
 * action and carries out its goals. A back end either has operations of its own for them, as
 * rosbridge does, or sees only the three services and two topics that ROS 2 makes of each. */
#ifndef YOKE_LIB_ROS_ACTION_H
#define YOKE_LIB_ROS_ACTION_H

#include "adapters/lib/ros/node.h"
#include "proto/ros/action_messages.h"

/* It outlasts changes of the world, and so knows its action only by name. */
struct ros_goal {
    /* The module sets these when it takes the goal on. `cancel` ends it at once; without one,
     * the module looks for GOAL_CANCELING by itself. */
    void (*cancel)(struct ros_node *node, struct ros_goal *goal);
    void *context;

    struct ros_goal *next;
    char action[NAME_BYTES];
    const struct ros_action_type *type;
    struct ros_goal_status status;
    struct ros_buffer callers; /* a struct ros_call for each who waits for its result */
    struct ros_buffer result;  /* once it has ended: the response of get_result, as CDR */
};

/* It lives until the node next advertises. */
struct ros_action {
    const char *name;
    const struct ros_action_type *type;
    /* Returns 0 and ends the goal now or later, or rejects it with -1. */
    int (*start)(struct ros_node *node, const struct ros_action *action, struct ros_goal *goal,
                 const void *message, struct report *report);
    void *context;
    struct ros_action *next;
    struct ros_topic *feedback, *status;
};

/* ---- For modules, which come after ros_actions_module in the node's list ---- */

/* Returns false if there is one of that name already. */
bool ros_add_action(struct ros_node *node, struct ros_action action);
void ros_goal_feedback(struct ros_node *node, const struct ros_goal *goal, const void *feedback);

/* The module must not use the goal afterwards. */
void ros_goal_end(struct ros_node *node, struct ros_goal *goal, enum ros_goal_state state,
                  const void *result);

/* ---- For a back end with operations of its own ---- */

struct ros_action_transport {
    void (*feedback)(void *backend, const struct ros_call *call, const struct ros_type *type,
                     const void *feedback);
    void (*result)(void *backend, const struct ros_call *call, enum ros_goal_state state,
                   const struct ros_type *type, const void *result);
};

/* The heads of the two lists. The goals are in the order in which they came. */
const struct ros_action *ros_actions(const struct ros_node *node);
struct ros_goal *ros_goals(const struct ros_node *node);

/* Returns 0, after which the caller gets the feedback and the result; or -1 if it is rejected. */
int ros_goal_send(struct ros_node *node, const struct ros_action *action, const void *message,
                  const struct ros_call *call, struct report *report);

/* Does nothing unless the goal is executing. */
void ros_goal_cancel(struct ros_node *node, struct ros_goal *goal);

#endif
