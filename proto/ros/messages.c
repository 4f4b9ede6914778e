#define ROS_DEFINE_TABLES
#include "proto/ros/messages.h"

#include "proto/ros/control_messages.h"
#include "proto/ros/simulation_messages.h"

/* clang-format off */
#define XYZ FIELD(FLOAT64, x), FIELD(FLOAT64, y), FIELD(FLOAT64, z)
MESSAGE_TABLE(vec3_type, vec3, ("geometry_msgs", "Vector3"), XYZ);
MESSAGE_TABLE(ros_point_type, vec3, ("geometry_msgs", "Point"), XYZ);
MESSAGE_TABLE(quat_type, quat, ("geometry_msgs", "Quaternion"), XYZ, FIELD(FLOAT64, w));

/* ROS has its own names for the two halves of a pose or a screw. */
#define HALF(name, tag, member, table) {name, offsetof(struct tag, member), ROS_MESSAGE, .type = &(table)}
#define HALVES(name, tag, ...) \
    {"geometry_msgs", name, sizeof(struct tag), .fields = (const struct ros_field[]){__VA_ARGS__, {0}}}
const struct ros_type
    pose_type = HALVES("Pose", pose,
        HALF("position", pose, position, ros_point_type), HALF("orientation", pose, rotation, quat_type)),
    ros_transform_type = HALVES("Transform", pose,
        HALF("translation", pose, position, vec3_type), HALF("rotation", pose, rotation, quat_type)),
    ros_twist_type = HALVES("Twist", screw,
        HALF("linear", screw, linear, vec3_type), HALF("angular", screw, angular, vec3_type)),
    ros_wrench_type = HALVES("Wrench", screw,
        HALF("force", screw, linear, vec3_type), HALF("torque", screw, angular, vec3_type));

/* These only pass between clients. */
MESSAGE(ros_bool, ("std_msgs", "Bool"), FIELD(BOOL, data));
MESSAGE(ros_int32, ("std_msgs", "Int32"), FIELD(INT32, data));
MESSAGE(ros_float32, ("std_msgs", "Float32"), FIELD(FLOAT32, data));
MESSAGE(ros_float64, ("std_msgs", "Float64"), FIELD(FLOAT64, data));
MESSAGE(ros_point_stamped, ("geometry_msgs", "PointStamped"), HEADER, FIELD_AS(vec3, ros_point_type, point));
MESSAGE(ros_pose_with_covariance_stamped, ("geometry_msgs", "PoseWithCovarianceStamped"),
    HEADER, FIELD_OF(ros_pose_with_covariance, pose));

static const struct ros_type no_arguments = {
    "std_srvs", "Trigger_Request", 1, .fields = &(const struct ros_field){0}, .folder = "srv"};

const struct ros_service_type
    ros_trigger_service = {"std_srvs", "Trigger", &no_arguments, .response = &ros_trigger_response_type},
    ros_step_service = {"std_srvs", "Trigger", &ros_step_request_type, .response = &ros_trigger_response_type};

const struct ros_type *const ros_types[] = {
    &ros_header_type, &ros_string_type, &ros_bool_type, &ros_int32_type, &ros_float32_type,
    &ros_float64_type, &ros_clock_type, &ros_log_type,
    &vec3_type, &ros_point_type, &quat_type, &pose_type, &ros_transform_type, &ros_twist_type,
    &ros_wrench_type, &ros_vector3_stamped_type, &ros_point_stamped_type,
    &ros_quaternion_stamped_type, &ros_pose_stamped_type, &ros_pose_with_covariance_stamped_type,
    &ros_transform_stamped_type, &ros_twist_stamped_type, &ros_wrench_stamped_type,
    &ros_tf_type, &ros_odometry_type,
    &ros_joint_state_type, &ros_imu_type, &ros_nav_sat_fix_type, &ros_joy_type, &ros_image_type,
    &ros_compressed_image_type, &ros_camera_info_type, &ros_point_cloud_type, &ros_laser_scan_type,
    &ros_fluid_pressure_type, &ros_magnetic_field_type, &ros_range_type,
    &ros_trajectory_type, NULL};
/* clang-format on */

struct ros_point_cloud ros_velodyne_cloud(const void *points, size_t count)
{
    enum { UINT16 = 4, FLOAT32 = 7, STEP = 22 };
    static const struct ros_point_field fields[] = {
        {"x", 0, FLOAT32, 1},          {"y", 4, FLOAT32, 1},    {"z", 8, FLOAT32, 1},
        {"intensity", 12, FLOAT32, 1}, {"ring", 16, UINT16, 1}, {"time", 18, FLOAT32, 1},
    };
    return (struct ros_point_cloud){
        .height = 1,
        .width = (uint32_t)count,
        .fields = {fields, COUNT_OF(fields)},
        .point_step = STEP,
        .row_step = (uint32_t)(count * STEP),
        .data = {points, count * STEP},
        .is_dense = true,
    };
}
