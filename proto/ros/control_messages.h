/* trajectory_msgs, and the actions of control_msgs 5, as in Jazzy. */
#ifndef YOKE_PROTO_ROS_CONTROL_MESSAGES_H
#define YOKE_PROTO_ROS_CONTROL_MESSAGES_H

#include "proto/ros/action_messages.h"

/* The `error_code` of a FollowJointTrajectory. */
enum { ROS_INVALID_GOAL = -1, ROS_PATH_VIOLATED = -4, ROS_GOAL_VIOLATED = -5 };

/* clang-format off */
MESSAGE_TABLE(ros_duration_type, ros_time, ("builtin_interfaces", "Duration"),
    FIELD_WITH(FIELD(INT32, sec), .ros1_name = "secs", .ros1_name_suits_either = true),
    FIELD_WITH(FIELD(UINT32, nanosec), .ros1_name = "nsecs", .ros1_name_suits_either = true));

#define DURATION(member) FIELD_AS(ros_time, ros_duration_type, member)
#define LIST_AS(table, member) \
    (struct ros_array member, member, .kind = ROS_MESSAGE, .type = &(table), .length = ROS_SEQUENCE)

MESSAGE(ros_trajectory_point, ("trajectory_msgs", "JointTrajectoryPoint"),
    FIELD_LIST(FLOAT64, positions),
    FIELD_LIST(FLOAT64, velocities),
    FIELD_LIST(FLOAT64, accelerations),
    FIELD_LIST(FLOAT64, effort),
    DURATION(time_from_start));

MESSAGE(ros_trajectory, ("trajectory_msgs", "JointTrajectory"),
    HEADER,
    FIELD_LIST(STRING, joint_names),
    FIELD_LIST_OF(ros_trajectory_point, points));

MESSAGE(ros_multi_dof_point, ("trajectory_msgs", "MultiDOFJointTrajectoryPoint"),
    LIST_AS(ros_transform_type, transforms),
    LIST_AS(ros_twist_type, velocities),
    LIST_AS(ros_twist_type, accelerations),
    DURATION(time_from_start));

MESSAGE(ros_multi_dof_trajectory, ("trajectory_msgs", "MultiDOFJointTrajectory"),
    HEADER,
    FIELD_LIST(STRING, joint_names),
    FIELD_LIST_OF(ros_multi_dof_point, points));

#define TOLERANCES FIELD(FLOAT64, position), FIELD(FLOAT64, velocity), FIELD(FLOAT64, acceleration)

MESSAGE(ros_joint_tolerance, ("control_msgs", "JointTolerance"), FIELD(STRING, name), TOLERANCES);

MESSAGE(ros_component_tolerance, ("control_msgs", "JointComponentTolerance"),
    FIELD(STRING, joint_name),
    FIELD(UINT16, component),
    TOLERANCES);

MESSAGE(ros_follow_goal, OF_ACTION("control_msgs", "FollowJointTrajectory_Goal"),
    FIELD_OF(ros_trajectory, trajectory),
    FIELD_OF(ros_multi_dof_trajectory, multi_dof_trajectory),
    FIELD_LIST_OF(ros_joint_tolerance, path_tolerance),
    FIELD_LIST_OF(ros_component_tolerance, component_path_tolerance),
    FIELD_LIST_OF(ros_joint_tolerance, goal_tolerance),
    FIELD_LIST_OF(ros_component_tolerance, component_goal_tolerance),
    DURATION(goal_time_tolerance));

MESSAGE(ros_follow_result, OF_ACTION("control_msgs", "FollowJointTrajectory_Result"),
    FIELD(INT32, error_code),
    FIELD(STRING, error_string));

/* Version 6 has an int32 before the multi_dof fields and one after them. Those fields are all zeros
 * here, so with two more the same bytes suit both versions. */
MESSAGE(ros_follow_feedback,
    ("control_msgs", "FollowJointTrajectory_Feedback", .folder = "action", .spare_bytes = 8),
    HEADER,
    FIELD_LIST(STRING, joint_names),
    FIELD_OF(ros_trajectory_point, desired),
    FIELD_OF(ros_trajectory_point, actual),
    FIELD_OF(ros_trajectory_point, error),
    FIELD_LIST(STRING, multi_dof_joint_names),
    FIELD_OF(ros_multi_dof_point, multi_dof_desired),
    FIELD_OF(ros_multi_dof_point, multi_dof_actual),
    FIELD_OF(ros_multi_dof_point, multi_dof_error));

ACTION(ros_follow, "control_msgs", "FollowJointTrajectory");

MESSAGE(ros_gripper_command, ("control_msgs", "GripperCommand"),
    FIELD(FLOAT64, position),
    FIELD(FLOAT64, max_effort));

#define GRIP_OUTCOME FIELD(BOOL, stalled), FIELD(BOOL, reached_goal)

MESSAGE(ros_grip_goal, OF_ACTION("control_msgs", "GripperCommand_Goal"),
    FIELD_OF(ros_gripper_command, command));

MESSAGE(ros_grip_result, OF_ACTION("control_msgs", "GripperCommand_Result"),
    FIELD(FLOAT64, position), FIELD(FLOAT64, effort), GRIP_OUTCOME);

MESSAGE(ros_grip_feedback, OF_ACTION("control_msgs", "GripperCommand_Feedback"),
    FIELD(FLOAT64, position), FIELD(FLOAT64, effort), GRIP_OUTCOME);

ACTION(ros_grip, "control_msgs", "GripperCommand");

MESSAGE(ros_parallel_goal, OF_ACTION("control_msgs", "ParallelGripperCommand_Goal"),
    FIELD_OF(ros_joint_state, command));

MESSAGE(ros_parallel_result, OF_ACTION("control_msgs", "ParallelGripperCommand_Result"),
    FIELD_OF(ros_joint_state, state), GRIP_OUTCOME);

MESSAGE(ros_parallel_feedback, OF_ACTION("control_msgs", "ParallelGripperCommand_Feedback"),
    FIELD_OF(ros_joint_state, state));

ACTION(ros_parallel, "control_msgs", "ParallelGripperCommand");
/* clang-format on */

#endif
