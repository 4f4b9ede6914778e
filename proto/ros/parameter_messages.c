#define ROS_DEFINE_TABLES
#include "proto/ros/parameter_messages.h"

/* clang-format off */
MESSAGE(ros_parameter_value, ("rcl_interfaces", "ParameterValue"),
    FIELD(UINT8, type),
    FIELD(BOOL, bool_value),
    FIELD(INT64, integer_value),
    FIELD(FLOAT64, double_value),
    FIELD(STRING, string_value),
    FIELD_LIST(BYTE, byte_array_value),
    FIELD_LIST(BOOL, bool_array_value),
    FIELD_LIST(INT64, integer_array_value),
    FIELD_LIST(FLOAT64, double_array_value),
    FIELD_LIST(STRING, string_array_value));

MESSAGE(ros_parameter, ("rcl_interfaces", "Parameter"),
    FIELD(STRING, name),
    FIELD_OF(ros_parameter_value, value));

MESSAGE(ros_floating_point_range, ("rcl_interfaces", "FloatingPointRange"),
    FIELD(FLOAT64, from_value), FIELD(FLOAT64, to_value), FIELD(FLOAT64, step));

MESSAGE(ros_integer_range, ("rcl_interfaces", "IntegerRange"),
    FIELD(INT64, from_value), FIELD(INT64, to_value), FIELD(UINT64, step));

MESSAGE(ros_parameter_descriptor, ("rcl_interfaces", "ParameterDescriptor"),
    FIELD(STRING, name),
    FIELD(UINT8, type),
    FIELD(STRING, description),
    FIELD(STRING, additional_constraints),
    FIELD(BOOL, read_only),
    FIELD(BOOL, dynamic_typing),
    FIELD_WITH(FIELD_LIST_OF(ros_floating_point_range, floating_point_range), .bound = 1),
    FIELD_WITH(FIELD_LIST_OF(ros_integer_range, integer_range), .bound = 1));

MESSAGE(ros_list_parameters_result, ("rcl_interfaces", "ListParametersResult"),
    FIELD_LIST(STRING, names),
    FIELD_LIST(STRING, prefixes));

/* The one field of the response comes first, and then those of the request. */
#define SERVICE(tag, name, answer, ...) \
    MESSAGE(tag##_request, ("rcl_interfaces", name "_Request", .folder = "srv"), __VA_ARGS__); \
    MESSAGE(tag##_response, ("rcl_interfaces", name "_Response", .folder = "srv"), answer); \
    const struct ros_service_type tag##_service = \
        {"rcl_interfaces", name, &tag##_request_type, .response = &tag##_response_type}

SERVICE(ros_set_parameters, "SetParameters",
    FIELD_LIST_OF(ros_set_parameters_result, results), FIELD_LIST_OF(ros_parameter, parameters));
SERVICE(ros_set_parameters_atomically, "SetParametersAtomically",
    FIELD_OF(ros_set_parameters_result, result), FIELD_LIST_OF(ros_parameter, parameters));
SERVICE(ros_list_parameters, "ListParameters",
    FIELD_OF(ros_list_parameters_result, result), FIELD_LIST(STRING, prefixes), FIELD(UINT64, depth));
SERVICE(ros_get_parameters, "GetParameters",
    FIELD_LIST_OF(ros_parameter_value, values), FIELD_LIST(STRING, names));
SERVICE(ros_get_parameter_types, "GetParameterTypes",
    FIELD_LIST(UINT8, types), FIELD_LIST(STRING, names));
SERVICE(ros_describe_parameters, "DescribeParameters",
    FIELD_LIST_OF(ros_parameter_descriptor, descriptors), FIELD_LIST(STRING, names));
/* clang-format on */
