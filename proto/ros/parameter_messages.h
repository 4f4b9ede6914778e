/* The messages of the parameter services that every ROS 2 node has. */
#ifndef YOKE_PROTO_ROS_PARAMETER_MESSAGES_H
#define YOKE_PROTO_ROS_PARAMETER_MESSAGES_H

#include "proto/ros/table.h"

/* clang-format off */
MESSAGE(ros_set_parameters_result, ("rcl_interfaces", "SetParametersResult"),
    FIELD(BOOL, successful),
    FIELD(STRING, reason));
/* clang-format on */

/* The request of each of the first two begins with a list of parameters. The response of the first
 * is a list of results, and that of the second one result. */
extern const struct ros_service_type ros_set_parameters_service,
    ros_set_parameters_atomically_service, ros_list_parameters_service, ros_get_parameters_service,
    ros_get_parameter_types_service, ros_describe_parameters_service;

#endif
