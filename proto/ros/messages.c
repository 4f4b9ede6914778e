#include "proto/ros/messages.h"

#include "proto/ros/table.h"

#define HEADER {.name = "header", OF(ros_header_type)}

/* clang-format off */
const struct ros_type ros_time_type = {TYPE(builtin_interfaces, Time, struct ros_time), FIELDS(
    {AT(ros_time, sec), IS(INT32), .ros1_name = "secs"},
    {AT(ros_time, nanosec), IS(UINT32), .ros1_name = "nsecs"})};

const struct ros_type ros_header_type = {TYPE(std_msgs, Header, struct ros_header), FIELDS(
    {AT(ros_header, seq), IS(UINT32), .ros1_only = true},
    {AT(ros_header, stamp), OF(ros_time_type)},
    {AT(ros_header, frame_id), IS(STRING)})};

#define PLAIN(called, held, what) {TYPE(std_msgs, called, held), FIELDS({.name = "data", IS(what)})}
static const struct ros_type std_string = PLAIN(String, const char *, STRING),
                             std_bool = PLAIN(Bool, bool, BOOL),
                             std_int32 = PLAIN(Int32, int32_t, INT32),
                             std_float32 = PLAIN(Float32, float, FLOAT32),
                             std_float64 = PLAIN(Float64, double, FLOAT64);

const struct ros_type ros_clock_type = {TYPE(rosgraph_msgs, Clock, struct ros_clock), FIELDS(
    {AT(ros_clock, clock), OF(ros_time_type)})};

const struct ros_type ros_log_type = {TYPE(rcl_interfaces, Log, struct ros_log), FIELDS(
    {AT(ros_log, stamp), OF(ros_time_type)},
    {AT(ros_log, level), IS(UINT8)},
    {AT(ros_log, name), IS(STRING)},
    {AT(ros_log, msg), IS(STRING)},
    {AT(ros_log, file), IS(STRING)},
    {AT(ros_log, function), IS(STRING)},
    {AT(ros_log, line), IS(UINT32)})};

#define XYZ(tag) {AT(tag, x), IS(FLOAT64)}, {AT(tag, y), IS(FLOAT64)}, {AT(tag, z), IS(FLOAT64)}
static const struct ros_type vector3 = {TYPE(geometry_msgs, Vector3, struct vec3), FIELDS(XYZ(vec3))};
static const struct ros_type point = {TYPE(geometry_msgs, Point, struct vec3), FIELDS(XYZ(vec3))};

static const struct ros_type quaternion = {TYPE(geometry_msgs, Quaternion, struct quat), FIELDS(
    XYZ(quat),
    {AT(quat, w), IS(FLOAT64)})};

static const struct ros_type pose = {TYPE(geometry_msgs, Pose, struct pose), FIELDS(
    {AT(pose, position), OF(point)},
    {AS("orientation", pose, rotation), OF(quaternion)})};

static const struct ros_type transform = {TYPE(geometry_msgs, Transform, struct pose), FIELDS(
    {AS("translation", pose, position), OF(vector3)},
    {AT(pose, rotation), OF(quaternion)})};

static const struct ros_type twist = {TYPE(geometry_msgs, Twist, struct screw), FIELDS(
    {AT(screw, linear), OF(vector3)},
    {AT(screw, angular), OF(vector3)})};

static const struct ros_type wrench = {TYPE(geometry_msgs, Wrench, struct screw), FIELDS(
    {AS("force", screw, linear), OF(vector3)},
    {AS("torque", screw, angular), OF(vector3)})};

static const struct ros_type pose_with_covariance = {
    TYPE(geometry_msgs, PoseWithCovariance, struct ros_pose_with_covariance), FIELDS(
    {AT(ros_pose_with_covariance, pose), OF(pose)},
    {AT(ros_pose_with_covariance, covariance), IS(FLOAT64), .length = 36})};

static const struct ros_type twist_with_covariance = {
    TYPE(geometry_msgs, TwistWithCovariance, struct ros_twist_with_covariance), FIELDS(
    {AT(ros_twist_with_covariance, twist), OF(twist)},
    {AT(ros_twist_with_covariance, covariance), IS(FLOAT64), .length = 36})};

#define STAMPED(called, tag, member, label, table) \
    {TYPE(geometry_msgs, called, struct tag), FIELDS(HEADER, {AS(label, tag, member), OF(table)})}
const struct ros_type
    ros_vector3_stamped_type = STAMPED(Vector3Stamped, ros_vector3_stamped, vector, "vector", vector3),
    ros_quaternion_stamped_type =
        STAMPED(QuaternionStamped, ros_quaternion_stamped, quaternion, "quaternion", quaternion),
    ros_pose_stamped_type = STAMPED(PoseStamped, ros_pose_stamped, pose, "pose", pose),
    ros_wrench_stamped_type = STAMPED(WrenchStamped, ros_wrench_stamped, wrench, "wrench", wrench);
static const struct ros_type
    point_stamped = STAMPED(PointStamped, ros_vector3_stamped, vector, "point", point),
    twist_stamped = STAMPED(TwistStamped, ros_wrench_stamped, wrench, "twist", twist),
    pose_with_covariance_stamped = STAMPED(PoseWithCovarianceStamped,
        ros_pose_with_covariance_stamped, pose, "pose", pose_with_covariance);

static const struct ros_type transform_stamped = {
    TYPE(geometry_msgs, TransformStamped, struct ros_transform_stamped), FIELDS(
    HEADER,
    {AT(ros_transform_stamped, child_frame_id), IS(STRING)},
    {AT(ros_transform_stamped, transform), OF(transform)})};

const struct ros_type ros_tf_type = {TYPE(tf2_msgs, TFMessage, struct ros_tf), FIELDS(
    {AT(ros_tf, transforms), OF(transform_stamped), MANY})};

const struct ros_type ros_odometry_type = {TYPE(nav_msgs, Odometry, struct ros_odometry), FIELDS(
    HEADER,
    {AT(ros_odometry, child_frame_id), IS(STRING)},
    {AT(ros_odometry, pose), OF(pose_with_covariance)},
    {AT(ros_odometry, twist), OF(twist_with_covariance)})};

const struct ros_type ros_joint_state_type = {
    TYPE(sensor_msgs, JointState, struct ros_joint_state), FIELDS(
    HEADER,
    {AT(ros_joint_state, name), IS(STRING), MANY},
    {AT(ros_joint_state, position), IS(FLOAT64), MANY},
    {AT(ros_joint_state, velocity), IS(FLOAT64), MANY},
    {AT(ros_joint_state, effort), IS(FLOAT64), MANY})};

const struct ros_type ros_imu_type = {TYPE(sensor_msgs, Imu, struct ros_imu), FIELDS(
    HEADER,
    {AT(ros_imu, orientation), OF(quaternion)},
    {AT(ros_imu, orientation_covariance), IS(FLOAT64), .length = 9},
    {AT(ros_imu, angular_velocity), OF(vector3)},
    {AT(ros_imu, angular_velocity_covariance), IS(FLOAT64), .length = 9},
    {AT(ros_imu, linear_acceleration), OF(vector3)},
    {AT(ros_imu, linear_acceleration_covariance), IS(FLOAT64), .length = 9})};

static const struct ros_type nav_sat_status = {
    TYPE(sensor_msgs, NavSatStatus, struct ros_nav_sat_status), FIELDS(
    {AT(ros_nav_sat_status, status), IS(INT8)},
    {AT(ros_nav_sat_status, service), IS(UINT16)}),
    .constants = "int8 STATUS_NO_FIX=-1\nint8 STATUS_FIX=0\nint8 STATUS_SBAS_FIX=1\n"
                 "int8 STATUS_GBAS_FIX=2\nuint16 SERVICE_GPS=1\nuint16 SERVICE_GLONASS=2\n"
                 "uint16 SERVICE_COMPASS=4\nuint16 SERVICE_GALILEO=8\n"};

const struct ros_type ros_nav_sat_fix_type = {
    TYPE(sensor_msgs, NavSatFix, struct ros_nav_sat_fix), FIELDS(
    HEADER,
    {AT(ros_nav_sat_fix, status), OF(nav_sat_status)},
    {AT(ros_nav_sat_fix, latitude), IS(FLOAT64)},
    {AT(ros_nav_sat_fix, longitude), IS(FLOAT64)},
    {AT(ros_nav_sat_fix, altitude), IS(FLOAT64)},
    {AT(ros_nav_sat_fix, position_covariance), IS(FLOAT64), .length = 9},
    {AT(ros_nav_sat_fix, position_covariance_type), IS(UINT8)}),
    .constants = "uint8 COVARIANCE_TYPE_UNKNOWN=0\nuint8 COVARIANCE_TYPE_APPROXIMATED=1\n"
                 "uint8 COVARIANCE_TYPE_DIAGONAL_KNOWN=2\nuint8 COVARIANCE_TYPE_KNOWN=3\n"};

const struct ros_type ros_joy_type = {TYPE(sensor_msgs, Joy, struct ros_joy), FIELDS(
    HEADER,
    {AT(ros_joy, axes), IS(FLOAT32), MANY},
    {AT(ros_joy, buttons), IS(INT32), MANY})};

const struct ros_type ros_image_type = {TYPE(sensor_msgs, Image, struct ros_image), FIELDS(
    HEADER,
    {AT(ros_image, height), IS(UINT32)},
    {AT(ros_image, width), IS(UINT32)},
    {AT(ros_image, encoding), IS(STRING)},
    {AT(ros_image, is_bigendian), IS(UINT8)},
    {AT(ros_image, step), IS(UINT32)},
    {AT(ros_image, data), IS(UINT8), MANY})};

const struct ros_type ros_compressed_image_type = {
    TYPE(sensor_msgs, CompressedImage, struct ros_compressed_image), FIELDS(
    HEADER,
    {AT(ros_compressed_image, format), IS(STRING)},
    {AT(ros_compressed_image, data), IS(UINT8), MANY})};

static const struct ros_type region_of_interest = {
    TYPE(sensor_msgs, RegionOfInterest, struct ros_region_of_interest), FIELDS(
    {AT(ros_region_of_interest, x_offset), IS(UINT32)},
    {AT(ros_region_of_interest, y_offset), IS(UINT32)},
    {AT(ros_region_of_interest, height), IS(UINT32)},
    {AT(ros_region_of_interest, width), IS(UINT32)},
    {AT(ros_region_of_interest, do_rectify), IS(BOOL)})};

const struct ros_type ros_camera_info_type = {
    TYPE(sensor_msgs, CameraInfo, struct ros_camera_info), FIELDS(
    HEADER,
    {AT(ros_camera_info, height), IS(UINT32)},
    {AT(ros_camera_info, width), IS(UINT32)},
    {AT(ros_camera_info, distortion_model), IS(STRING)},
    {AT(ros_camera_info, d), IS(FLOAT64), MANY, .ros1_name = "D"},
    {AT(ros_camera_info, k), IS(FLOAT64), .length = 9, .ros1_name = "K"},
    {AT(ros_camera_info, r), IS(FLOAT64), .length = 9, .ros1_name = "R"},
    {AT(ros_camera_info, p), IS(FLOAT64), .length = 12, .ros1_name = "P"},
    {AT(ros_camera_info, binning_x), IS(UINT32)},
    {AT(ros_camera_info, binning_y), IS(UINT32)},
    {AT(ros_camera_info, roi), OF(region_of_interest)})};

static const struct ros_type point_field = {
    TYPE(sensor_msgs, PointField, struct ros_point_field), FIELDS(
    {AT(ros_point_field, name), IS(STRING)},
    {AT(ros_point_field, offset), IS(UINT32)},
    {AT(ros_point_field, datatype), IS(UINT8)},
    {AT(ros_point_field, count), IS(UINT32)}),
    .constants = "uint8 INT8=1\nuint8 UINT8=2\nuint8 INT16=3\nuint8 UINT16=4\nuint8 INT32=5\n"
                 "uint8 UINT32=6\nuint8 FLOAT32=7\nuint8 FLOAT64=8\n"};

const struct ros_type ros_point_cloud_type = {
    TYPE(sensor_msgs, PointCloud2, struct ros_point_cloud), FIELDS(
    HEADER,
    {AT(ros_point_cloud, height), IS(UINT32)},
    {AT(ros_point_cloud, width), IS(UINT32)},
    {AT(ros_point_cloud, fields), OF(point_field), MANY},
    {AT(ros_point_cloud, is_bigendian), IS(BOOL)},
    {AT(ros_point_cloud, point_step), IS(UINT32)},
    {AT(ros_point_cloud, row_step), IS(UINT32)},
    {AT(ros_point_cloud, data), IS(UINT8), MANY},
    {AT(ros_point_cloud, is_dense), IS(BOOL)})};

static const struct ros_type no_arguments = {
    TYPE(std_srvs, Trigger_Request, char), .fields = &(const struct ros_field){0}};

static const struct ros_type step_request = {
    TYPE(std_srvs, Trigger_Request, struct ros_step_request), FIELDS(
    {AT(ros_step_request, steps), IS(UINT32), .json_only = true}),
    .defaults = &(const struct ros_step_request){.steps = 1}};

static const struct ros_type trigger_response = {
    TYPE(std_srvs, Trigger_Response, struct ros_trigger_response), FIELDS(
    {AT(ros_trigger_response, success), IS(BOOL)},
    {AT(ros_trigger_response, message), IS(STRING)})};

const struct ros_service_type
    ros_trigger_service = {"std_srvs", "Trigger", &no_arguments, &trigger_response},
    ros_step_service = {"std_srvs", "Trigger", &step_request, &trigger_response};

const struct ros_type *const ros_types[] = {
    &ros_header_type, &std_string, &std_bool, &std_int32, &std_float32, &std_float64,
    &ros_clock_type, &ros_log_type,
    &vector3, &point, &quaternion, &pose, &transform, &twist, &wrench,
    &ros_vector3_stamped_type, &point_stamped, &ros_quaternion_stamped_type, &ros_pose_stamped_type,
    &pose_with_covariance_stamped, &transform_stamped, &twist_stamped, &ros_wrench_stamped_type,
    &ros_tf_type, &ros_odometry_type,
    &ros_joint_state_type, &ros_imu_type, &ros_nav_sat_fix_type, &ros_joy_type, &ros_image_type,
    &ros_compressed_image_type, &ros_camera_info_type, &ros_point_cloud_type,
    NULL};
/* clang-format on */

struct ros_camera_info ros_pinhole(size_t width, size_t height, double fov)
{
    static const double no_distortion[5];
    double focal = (double)width / 2 / tan(fov / 2);
    double center_x = ((double)width - 1) / 2, center_y = ((double)height - 1) / 2;
    return (struct ros_camera_info){
        .height = (uint32_t)height,
        .width = (uint32_t)width,
        .distortion_model = "plumb_bob",
        .d = {no_distortion, COUNT_OF(no_distortion)},
        .k = {focal, 0, center_x, 0, focal, center_y, 0, 0, 1},
        .r = {1, 0, 0, 0, 1, 0, 0, 0, 1},
        .p = {focal, 0, center_x, 0, 0, focal, center_y, 0, 0, 0, 1, 0},
    };
}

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
