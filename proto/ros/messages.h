/* The ROS messages that Yoke knows: `struct ros_X` is described by `ros_X_type`. */
#ifndef YOKE_PROTO_ROS_MESSAGES_H
#define YOKE_PROTO_ROS_MESSAGES_H

#include "proto/ros/ros.h"
#include "shm/base/spatial.h"

struct ros_time {
    int32_t sec;
    uint32_t nanosec;
};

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

/* The first member of every message that has one. */
struct ros_header {
    uint32_t seq; /* ROS 1 only */
    struct ros_time stamp;
    const char *frame_id;
};

struct ros_clock {
    struct ros_time clock;
};

struct ros_log {
    struct ros_time stamp;
    uint8_t level;
    const char *name, *msg, *file, *function;
    uint32_t line;
};

/* Also geometry_msgs/PointStamped. */
struct ros_vector3_stamped {
    struct ros_header header;
    struct vec3 vector;
};

struct ros_quaternion_stamped {
    struct ros_header header;
    struct quat quaternion;
};

struct ros_pose_stamped {
    struct ros_header header;
    struct pose pose;
};

/* Also geometry_msgs/TwistStamped. */
struct ros_wrench_stamped {
    struct ros_header header;
    struct screw wrench;
};

struct ros_transform_stamped {
    struct ros_header header;
    const char *child_frame_id;
    struct pose transform;
};

struct ros_tf {
    struct ros_array transforms; /* struct ros_transform_stamped */
};

struct ros_pose_with_covariance {
    struct pose pose;
    double covariance[36];
};

struct ros_pose_with_covariance_stamped {
    struct ros_header header;
    struct ros_pose_with_covariance pose;
};

struct ros_twist_with_covariance {
    struct screw twist;
    double covariance[36];
};

struct ros_odometry {
    struct ros_header header;
    const char *child_frame_id;
    struct ros_pose_with_covariance pose;
    struct ros_twist_with_covariance twist; /* in the child's axes */
};

struct ros_joint_state {
    struct ros_header header;
    struct ros_array name;                       /* const char * */
    struct ros_array position, velocity, effort; /* double */
};

struct ros_imu {
    struct ros_header header;
    struct quat orientation;
    double orientation_covariance[9];
    struct vec3 angular_velocity;
    double angular_velocity_covariance[9];
    struct vec3 linear_acceleration;
    double linear_acceleration_covariance[9];
};

enum { ROS_STATUS_NO_FIX = -1, ROS_SERVICE_GPS = 1 };

struct ros_nav_sat_status {
    int8_t status;
    uint16_t service;
};

struct ros_nav_sat_fix {
    struct ros_header header;
    struct ros_nav_sat_status status;
    double latitude, longitude, altitude, position_covariance[9];
    uint8_t position_covariance_type;
};

struct ros_joy {
    struct ros_header header;
    struct ros_array axes;    /* float */
    struct ros_array buttons; /* int32_t */
};

struct ros_image {
    struct ros_header header;
    uint32_t height, width;
    const char *encoding; /* "rgb8", "32FC1" */
    uint8_t is_bigendian;
    uint32_t step;
    struct ros_array data; /* bytes */
};

struct ros_compressed_image {
    struct ros_header header;
    const char *format;
    struct ros_array data; /* bytes */
};

struct ros_region_of_interest {
    uint32_t x_offset, y_offset, height, width;
    bool do_rectify;
};

struct ros_camera_info {
    struct ros_header header;
    uint32_t height, width;
    const char *distortion_model;
    struct ros_array d; /* double */
    double k[9], r[9], p[12];
    uint32_t binning_x, binning_y;
    struct ros_region_of_interest roi;
};

struct ros_point_field {
    const char *name;
    uint32_t offset;
    uint8_t datatype;
    uint32_t count;
};

struct ros_point_cloud {
    struct ros_header header;
    uint32_t height, width;
    struct ros_array fields; /* struct ros_point_field */
    bool is_bigendian;
    uint32_t point_step, row_step;
    struct ros_array data; /* bytes */
    bool is_dense;
};

extern const struct ros_type ros_time_type, ros_header_type, ros_clock_type, ros_log_type,
    ros_vector3_stamped_type, ros_quaternion_stamped_type, ros_pose_stamped_type,
    ros_wrench_stamped_type, ros_tf_type, ros_odometry_type, ros_joint_state_type, ros_imu_type,
    ros_nav_sat_fix_type, ros_joy_type, ros_image_type, ros_compressed_image_type,
    ros_camera_info_type, ros_point_cloud_type;

struct ros_trigger_response {
    bool success;
    const char *message;
};

struct ros_step_request {
    uint32_t steps;
};

/* Both are std_srvs/Trigger. The request of the second may have `steps` if it comes as JSON. */
extern const struct ros_service_type ros_trigger_service, ros_step_service;

/* The types that a topic can have, up to a NULL. */
extern const struct ros_type *const ros_types[];

/* A camera's optical frame (z ahead, x right, y down) in its own (x ahead, z up). */
#define ROS_OPTICAL_ROTATION ((struct quat){0.5, -0.5, 0.5, -0.5})

/* An ideal pinhole with this horizontal field of view; pixel centres are whole numbers. */
struct ros_camera_info ros_pinhole(size_t width, size_t height, double fov);

/* A dense cloud of points in the Velodyne driver's layout, 22 bytes each. */
struct ros_point_cloud ros_velodyne_cloud(const void *points, size_t count);

#endif
