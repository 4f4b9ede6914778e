/* What every ROS 2 action is made of, besides its own goal, result and feedback. */
#ifndef YOKE_PROTO_ROS_ACTION_MESSAGES_H
#define YOKE_PROTO_ROS_ACTION_MESSAGES_H

#include "proto/ros/messages.h"

enum ros_goal_state {
    GOAL_UNKNOWN,
    GOAL_ACCEPTED,
    GOAL_EXECUTING,
    GOAL_CANCELING,
    GOAL_SUCCEEDED,
    GOAL_CANCELED,
    GOAL_ABORTED
};

/* The request of `send_goal` and the `feedback_message` are a goal's id and then the goal or the
 * feedback. The response of `get_result` is a goal's state and then the result. */
struct ros_action_type {
    const char *package, *name;
    const struct ros_type *goal, *result, *feedback, *feedback_message;
    struct ros_service_type send_goal, get_result;
};

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types */
MESSAGE(ros_uuid, ("unique_identifier_msgs", "UUID"), FIELD_ARRAY(UINT8, uuid, 16));

#define GOAL_ID FIELD_OF(ros_uuid, goal_id)

MESSAGE(ros_goal_info, ("action_msgs", "GoalInfo"), GOAL_ID, FIELD_OF(ros_time, stamp));

MESSAGE(ros_goal_status, ("action_msgs", "GoalStatus"),
    FIELD_OF(ros_goal_info, goal_info),
    FIELD(INT8, status));

MESSAGE(ros_goal_statuses, ("action_msgs", "GoalStatusArray"),
    FIELD_LIST_OF(ros_goal_status, status_list));

MESSAGE(ros_cancel_request, ("action_msgs", "CancelGoal_Request", .folder = "srv"),
    FIELD_OF(ros_goal_info, goal_info));

MESSAGE(ros_cancel_response, ("action_msgs", "CancelGoal_Response", .folder = "srv"),
    FIELD(INT8, return_code),
    FIELD_LIST_OF(ros_goal_info, goals_canceling));

struct ros_goal_response {
    bool accepted;
    struct ros_time stamp;
};

#define OF_ACTION(package, name) (package, name, .folder = "action")

/* After TAG_goal, TAG_result and TAG_feedback, describes the rest and gives TAG_action. */
#define ACTION(tag, package, name) \
    MESSAGE(tag##_sent, OF_ACTION(package, name "_SendGoal_Request"), GOAL_ID, FIELD_OF(tag##_goal, goal)); \
    MESSAGE_TABLE(tag##_taken_type, ros_goal_response, OF_ACTION(package, name "_SendGoal_Response"), \
        FIELD(BOOL, accepted), FIELD_OF(ros_time, stamp)); \
    MESSAGE(tag##_asked, OF_ACTION(package, name "_GetResult_Request"), GOAL_ID); \
    MESSAGE(tag##_ended, OF_ACTION(package, name "_GetResult_Response"), \
        FIELD(INT8, status), FIELD_OF(tag##_result, result)); \
    MESSAGE(tag##_told, OF_ACTION(package, name "_FeedbackMessage"), GOAL_ID, FIELD_OF(tag##_feedback, feedback)); \
    DESCRIPTION(struct ros_action_type, tag##_action, package, name, \
        &tag##_goal_type, &tag##_result_type, &tag##_feedback_type, &tag##_told_type, \
        {package, name "_SendGoal", &tag##_sent_type, &tag##_taken_type, "action"}, \
        {package, name "_GetResult", &tag##_asked_type, &tag##_ended_type, "action"})

/* Likewise after TAG_request and TAG_response; gives TAG_service. */
#define SERVICE(tag, package, name) \
    DESCRIPTION(struct ros_service_type, tag##_service, package, name, &tag##_request_type, \
        .response = &tag##_response_type)

#ifdef ROS_DEFINE_TABLES
#define DESCRIPTION(type, variable, ...) const type variable = {__VA_ARGS__}
#else
#define DESCRIPTION(type, variable, ...) extern const type variable
#endif

SERVICE(ros_cancel, "action_msgs", "CancelGoal");

/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

#endif
