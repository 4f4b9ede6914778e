/* The ROS messages that Yoke knows: `struct ros_X` is described by `ros_X_type`. */
#ifndef YOKE_PROTO_ROS_MESSAGES_H
#define YOKE_PROTO_ROS_MESSAGES_H

#include "proto/ros/table.h"
#include "shm/base/spatial.h"

/* Geometry is held in the structs of spatial.h, some of which serve for two types. */
extern const struct ros_type vec3_type, quat_type, pose_type, ros_transform_type, ros_twist_type,
    ros_wrench_type;

/* The first member of every message that has one. */
#define HEADER FIELD_OF(ros_header, header)

enum { ROS_STATUS_NO_FIX = -1, ROS_SERVICE_GPS = 1, ROS_COVARIANCE_DIAGONAL_KNOWN = 2 };
enum { ROS_INFRARED = 1 };

/* clang-format off */
MESSAGE(ros_time, ("builtin_interfaces", "Time"),
    FIELD_WITH(FIELD(INT32, sec), .ros1_name = "secs", .ros1_name_suits_either = true),
    FIELD_WITH(FIELD(UINT32, nanosec), .ros1_name = "nsecs", .ros1_name_suits_either = true));

MESSAGE(ros_header, ("std_msgs", "Header"),
    FIELD_WITH(FIELD(UINT32, seq), .ros1_only = true),
    FIELD_OF(ros_time, stamp),
    FIELD(STRING, frame_id));

MESSAGE(ros_string, ("std_msgs", "String"), FIELD(STRING, data));

MESSAGE(ros_clock, ("rosgraph_msgs", "Clock"), FIELD_OF(ros_time, clock));

MESSAGE(ros_log, ("rcl_interfaces", "Log"),
    FIELD_OF(ros_time, stamp),
    FIELD(UINT8, level),
    FIELD(STRING, name),
    FIELD(STRING, msg),
    FIELD(STRING, file),
    FIELD(STRING, function),
    FIELD(UINT32, line));

MESSAGE(ros_vector3_stamped, ("geometry_msgs", "Vector3Stamped"), HEADER, FIELD_OF(vec3, vector));

MESSAGE(ros_quaternion_stamped, ("geometry_msgs", "QuaternionStamped"),
    HEADER,
    FIELD_OF(quat, quaternion));

MESSAGE(ros_wrench_stamped, ("geometry_msgs", "WrenchStamped"),
    HEADER,
    FIELD_AS(screw, ros_wrench_type, wrench));

MESSAGE(ros_twist_stamped, ("geometry_msgs", "TwistStamped"),
    HEADER,
    FIELD_AS(screw, ros_twist_type, twist));

MESSAGE(ros_transform_stamped, ("geometry_msgs", "TransformStamped"),
    HEADER,
    FIELD(STRING, child_frame_id),
    FIELD_AS(pose, ros_transform_type, transform));

MESSAGE(ros_tf, ("tf2_msgs", "TFMessage"), FIELD_LIST_OF(ros_transform_stamped, transforms));

MESSAGE(ros_pose_with_covariance, ("geometry_msgs", "PoseWithCovariance"),
    FIELD_OF(pose, pose),
    FIELD_ARRAY(FLOAT64, covariance, 36));

MESSAGE(ros_twist_with_covariance, ("geometry_msgs", "TwistWithCovariance"),
    FIELD_AS(screw, ros_twist_type, twist),
    FIELD_ARRAY(FLOAT64, covariance, 36));

MESSAGE(ros_odometry, ("nav_msgs", "Odometry"),
    HEADER,
    FIELD(STRING, child_frame_id),
    FIELD_OF(ros_pose_with_covariance, pose),
    FIELD_OF(ros_twist_with_covariance, twist)); /* in the child's axes */

MESSAGE(ros_joint_state, ("sensor_msgs", "JointState"),
    HEADER,
    FIELD_LIST(STRING, name),
    FIELD_LIST(FLOAT64, position),
    FIELD_LIST(FLOAT64, velocity),
    FIELD_LIST(FLOAT64, effort));

MESSAGE(ros_imu, ("sensor_msgs", "Imu"),
    HEADER,
    FIELD_OF(quat, orientation),
    FIELD_ARRAY(FLOAT64, orientation_covariance, 9),
    FIELD_OF(vec3, angular_velocity),
    FIELD_ARRAY(FLOAT64, angular_velocity_covariance, 9),
    FIELD_OF(vec3, linear_acceleration),
    FIELD_ARRAY(FLOAT64, linear_acceleration_covariance, 9));

MESSAGE(ros_nav_sat_status, ("sensor_msgs", "NavSatStatus",
    .constants = "int8 STATUS_NO_FIX=-1\nint8 STATUS_FIX=0\nint8 STATUS_SBAS_FIX=1\n"
                 "int8 STATUS_GBAS_FIX=2\nuint16 SERVICE_GPS=1\nuint16 SERVICE_GLONASS=2\n"
                 "uint16 SERVICE_COMPASS=4\nuint16 SERVICE_GALILEO=8\n"),
    FIELD(INT8, status),
    FIELD(UINT16, service));

MESSAGE(ros_nav_sat_fix, ("sensor_msgs", "NavSatFix",
    .constants = "uint8 COVARIANCE_TYPE_UNKNOWN=0\nuint8 COVARIANCE_TYPE_APPROXIMATED=1\n"
                 "uint8 COVARIANCE_TYPE_DIAGONAL_KNOWN=2\nuint8 COVARIANCE_TYPE_KNOWN=3\n"),
    HEADER,
    FIELD_OF(ros_nav_sat_status, status),
    FIELD(FLOAT64, latitude),
    FIELD(FLOAT64, longitude),
    FIELD(FLOAT64, altitude),
    FIELD_ARRAY(FLOAT64, position_covariance, 9),
    FIELD(UINT8, position_covariance_type));

MESSAGE(ros_fluid_pressure, ("sensor_msgs", "FluidPressure"),
    HEADER,
    FIELD(FLOAT64, fluid_pressure),
    FIELD(FLOAT64, variance));

MESSAGE(ros_magnetic_field, ("sensor_msgs", "MagneticField"),
    HEADER,
    FIELD_OF(vec3, magnetic_field),
    FIELD_ARRAY(FLOAT64, magnetic_field_covariance, 9));

MESSAGE(ros_range, ("sensor_msgs", "Range", .constants = "uint8 ULTRASOUND=0\nuint8 INFRARED=1\n"),
    HEADER,
    FIELD(UINT8, radiation_type),
    FIELD(FLOAT32, field_of_view),
    FIELD(FLOAT32, min_range),
    FIELD(FLOAT32, max_range),
    FIELD(FLOAT32, range),
    FIELD_WITH(FIELD(FLOAT32, variance), .ros2_only = true));

MESSAGE(ros_joy, ("sensor_msgs", "Joy"),
    HEADER,
    FIELD_LIST(FLOAT32, axes),
    FIELD_LIST(INT32, buttons));

MESSAGE(ros_image, ("sensor_msgs", "Image"),
    HEADER,
    FIELD(UINT32, height),
    FIELD(UINT32, width),
    FIELD(STRING, encoding),
    FIELD(UINT8, is_bigendian),
    FIELD(UINT32, step),
    FIELD_LIST(UINT8, data));

MESSAGE(ros_compressed_image, ("sensor_msgs", "CompressedImage"),
    HEADER,
    FIELD(STRING, format),
    FIELD_LIST(UINT8, data));

MESSAGE(ros_region_of_interest, ("sensor_msgs", "RegionOfInterest"),
    FIELD(UINT32, x_offset),
    FIELD(UINT32, y_offset),
    FIELD(UINT32, height),
    FIELD(UINT32, width),
    FIELD(BOOL, do_rectify));

MESSAGE(ros_camera_info, ("sensor_msgs", "CameraInfo"),
    HEADER,
    FIELD(UINT32, height),
    FIELD(UINT32, width),
    FIELD(STRING, distortion_model),
    FIELD_WITH(FIELD_LIST(FLOAT64, d), .ros1_name = "D"),
    FIELD_WITH(FIELD_ARRAY(FLOAT64, k, 9), .ros1_name = "K"),
    FIELD_WITH(FIELD_ARRAY(FLOAT64, r, 9), .ros1_name = "R"),
    FIELD_WITH(FIELD_ARRAY(FLOAT64, p, 12), .ros1_name = "P"),
    FIELD(UINT32, binning_x),
    FIELD(UINT32, binning_y),
    FIELD_OF(ros_region_of_interest, roi));

MESSAGE(ros_laser_scan, ("sensor_msgs", "LaserScan"),
    HEADER,
    FIELD(FLOAT32, angle_min),
    FIELD(FLOAT32, angle_max),
    FIELD(FLOAT32, angle_increment),
    FIELD(FLOAT32, time_increment),
    FIELD(FLOAT32, scan_time),
    FIELD(FLOAT32, range_min),
    FIELD(FLOAT32, range_max),
    FIELD_LIST(FLOAT32, ranges),
    FIELD_LIST(FLOAT32, intensities));

MESSAGE(ros_point_field, ("sensor_msgs", "PointField",
    .constants = "uint8 INT8=1\nuint8 UINT8=2\nuint8 INT16=3\nuint8 UINT16=4\nuint8 INT32=5\n"
                 "uint8 UINT32=6\nuint8 FLOAT32=7\nuint8 FLOAT64=8\n"),
    FIELD(STRING, name),
    FIELD(UINT32, offset),
    FIELD(UINT8, datatype),
    FIELD(UINT32, count));

MESSAGE(ros_point_cloud, ("sensor_msgs", "PointCloud2"),
    HEADER,
    FIELD(UINT32, height),
    FIELD(UINT32, width),
    FIELD_LIST_OF(ros_point_field, fields),
    FIELD(BOOL, is_bigendian),
    FIELD(UINT32, point_step),
    FIELD(UINT32, row_step),
    FIELD_LIST(UINT8, data),
    FIELD(BOOL, is_dense));

MESSAGE(ros_trigger_response, ("std_srvs", "Trigger_Response", .folder = "srv"),
    FIELD(BOOL, success),
    FIELD(STRING, message));

MESSAGE(ros_step_request, ("std_srvs", "Trigger_Request", .folder = "srv",
    .defaults = &(const uint32_t){1}),
    FIELD_WITH(FIELD(UINT32, steps), .unwritten = true));
/* clang-format on */

/* Whether a message of this type begins with a struct ros_header. */
static inline bool ros_has_header(const struct ros_type *type)
{
    return type == &ros_header_type || type->fields->type == &ros_header_type;
}

/* Of a time that is not negative. */
static inline struct ros_time ros_time_of(int64_t nanoseconds)
{
    return (struct ros_time){(int32_t)(nanoseconds / 1000000000),
                             (uint32_t)(nanoseconds % 1000000000)};
}

static inline int64_t ros_nanoseconds(struct ros_time time)
{
    return time.sec * INT64_C(1000000000) + time.nanosec;
}

/* Both are std_srvs/Trigger. The request of the second may have `steps` if it comes as JSON. */
extern const struct ros_service_type ros_trigger_service, ros_step_service;

/* The types that a topic can have, up to a NULL. */
extern const struct ros_type *const ros_types[];

/* A camera's optical frame (z ahead, x right, y down) in its own (x ahead, z up). */
#define ROS_OPTICAL_ROTATION ((struct quat){0.5, -0.5, 0.5, -0.5})

/* A dense cloud of points in the Velodyne driver's layout, 22 bytes each. */
struct ros_point_cloud ros_velodyne_cloud(const void *points, size_t count);

#endif
