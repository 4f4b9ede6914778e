/* The plugins of Gazebo, Gazebo Classic and gazebo_ros that Yoke understands. */
#include <string.h>

#include "kernel/formats/gazebo/plugins.h"
#include "kernel/formats/gazebo/readers.h"

/* clang-format off */
const struct plugin_tag ROTOR_TAGS[] = {
    {"motorConstant",            "thrust",       TAG_DEFAULTS, .usual = 8.54858e-6},
    {"momentConstant",           "torque_ratio", TAG_DEFAULTS, .usual = 0.016},
    {"rotorDragCoefficient",     "drag",         TAG_DEFAULTS, .usual = 1e-4},
    {"timeConstantUp",           "rise_time",    TAG_DEFAULTS, .usual = 1.0 / 80},
    {"timeConstantDown",         "fall_time",    TAG_DEFAULTS, .usual = 1.0 / 40},
    {"maxRotVelocity",           "max_speed",    TAG_DEFAULTS, .usual = 838},
    {"rotorVelocitySlowdownSim", "slowdown",     TAG_DEFAULTS, .usual = 10},
    {"reversible",               "reversible",   .effect = TAG_SWITCHES},
    {0},
};

#define RATE {"updateRate updateRateHZ update_rate", "rate", .effect = TAG_LOWERS}
#define NOISE(quantity) {"gaussianNoise gaussian_noise", "noise." quantity, .effect = TAG_ADDS_NOISE}

static const struct plugin_tag IMU_TAGS[] = {
    RATE, NOISE("acceleration"), NOISE("angular_velocity"),
    {"initialOrientationAsReference initial_orientation_as_reference", "reference",
     .effect = TAG_SWITCHES},
    {0},
};

static const struct plugin_tag HECTOR_IMU_TAGS[] = {
    RATE, NOISE("acceleration"), NOISE("angular_velocity"),
    {"accelGaussianNoise", "noise.acceleration",     .effect = TAG_ADDS_NOISE},
    {"rateGaussianNoise",  "noise.angular_velocity", .effect = TAG_ADDS_NOISE},
    {0},
};

static const struct plugin_tag GPS_TAGS[] = {RATE, NOISE("fix"), {0}};

static const struct plugin_tag FORCE_TORQUE_TAGS[] = {RATE, NOISE("force"), NOISE("torque"), {0}};

static const struct plugin_tag CAMERA_TAGS[] = {
    RATE,
    {"focalLength focal_length",      "fx",          .effect = TAG_CORRECTS},
    {"Cx cx",                         "cx",          .effect = TAG_CORRECTS},
    {"Cy cy",                         "cy",          .effect = TAG_CORRECTS},
    {"distortionK1 distortion_k1",    "distortion",  TAG_CORRECTS, .index = 0},
    {"distortionK2 distortion_k2",    "distortion",  TAG_CORRECTS, .index = 1},
    {"distortionT1 distortion_t1",    "distortion",  TAG_CORRECTS, .index = 2},
    {"distortionT2 distortion_t2",    "distortion",  TAG_CORRECTS, .index = 3},
    {"distortionK3 distortion_k3",    "distortion",  TAG_CORRECTS, .index = 4},
    {"pointCloudCutoff min_depth",    "depth_range", TAG_RAISES,   .index = 0},
    {"pointCloudCutoffMax max_depth", "depth_range", TAG_LOWERS,   .index = 1},
    {0},
};

static const struct plugin_tag LIDAR_TAGS[] = {
    RATE, NOISE("range"),
    {"min_range", "range", TAG_RAISES, .index = 0},
    {"max_range", "range", TAG_LOWERS, .index = 1},
    {0},
};
/* clang-format on */

static bool can_spin(const struct model *model, const struct joint *joint)
{
    if (joint->axis_count != 1 || model->axes[joint->first_axis].slides ||
        model->axes[joint->first_axis].leader != NONE)
        return false;
    for (size_t i = 0; i < model->device_count; i++)
        if (model->devices[i].axis == joint->first_axis && !strcmp(model->devices[i].type, "rotor"))
            return false;
    return true;
}

/* PX4's plugin for Gazebo Classic loses its thrust with airspeed. It is also the only one whose
 * rolling moment follows the sense of the turn, as Yoke's does. */
static int read_rotor_in_air(const struct reading *reading, double sense)
{
    bool is_px4 = strstr(xml_attribute(reading->element, "filename"), "libgazebo_motor_model");
    double rolling = 1e-6, airspeed = is_px4 ? 25 : 0;
    if (reading_numbers(reading, reading->element, "rollingMomentCoefficient", &rolling, 1) < 0 ||
        reading_numbers(reading, reading->element, "maxRelativeAirspeed", &airspeed, 1) < 0)
        return -1;
    reading_set(reading, "rolling_moment", &(double){is_px4 ? rolling : sense * rolling}, 1);
    reading_set(reading, "max_airspeed", &airspeed, 1);
    return 0;
}

static int read_rotor(struct reading *reading)
{
    static const char *const directions[] = {"cw", "ccw", NULL};
    const struct xml *plugin = reading->element;
    const struct model *model = reading->part.model;
    const struct joint *joint = &model->joints[reading->part.joint];
    const char *kind = xml_text(plugin, "motorType", "velocity");
    if (!strcasecmp(kind, "position") || !strcasecmp(kind, "force")) { /* a servo, and no rotor */
        drive_of(reading->holder, plugin, xml_text(plugin, "jointName", ""),
                 strcasecmp(kind, "force") ? YOKE_POSITION : YOKE_EFFORT);
        return LEFT_OUT;
    }
    if (!can_spin(model, joint) || strcasecmp(kind, "velocity") != 0) {
        loader_warn_once(reading->loader, plugin->place,
                         "the rotor on '%s' is not simulated; it needs a revolute joint of its "
                         "own and a <motorType> of velocity",
                         joint->name);
        return LEFT_OUT;
    }
    const struct axis *axis = &model->axes[joint->first_axis];
    int anticlockwise = reading_choice(reading, "turningDirection", directions);
    if (anticlockwise < 0)
        return -1;
    reading->device->name = axis->name;
    reading->device->axis = joint->first_axis;
    reading->device->pose = POSE_IDENTITY;
    reading_set(reading, "sense", &(double){anticlockwise ? 1 : -1}, 1);
    if (quat_rotate(joint->in_child.rotation, axis->direction).z < 0.99)
        loader_warn_once(reading->loader, plugin->place,
                         "the rotor on '%s' pushes along its joint's axis, where Gazebo's pushes "
                         "along its link's z",
                         joint->name);
    return reading->loader->old_defaults ? 0 : read_rotor_in_air(reading, anticlockwise ? 1 : -1);
}

static int read_breaking_force(struct reading *reading)
{
    double *force = &reading->part.model->joints[reading->part.joint].break_force;
    return xml_amount(xml_child(reading->element, "breaking_force_N"), NULL, force,
                      reading->report);
}

#define NO_OFFSETS "xyzOffset=0 rpyOffset=0 xyzOffsets=0 rpyOffsets=0"
#define PID "p_gain d_gain i_gain=0 cmd_max cmd_min cmd_offset=0 "
#define ACTUATOR_MESSAGE "i_max i_min err_max use_actuator_msg actuator_number actuatorNumber"
#define WHEEL_KEYS                                                                                 \
    "wheel_radius wheel_diameter* wheelDiameter wheel_separation* wheelSeparation wheelbase "      \
    "wheel_base "                                                                                  \
    "kingpin_width steering_limit max_wheel_acceleration wheelAcceleration max_wheel_torque "      \
    "wheelTorque torque "                                                                          \
    "steering_only=false|0 use_actuator_msg=false|0"
/* Odometry is always the wheels' own, at the ROS adapter's rate. Steering is by a tuned servo. */
#define WHEEL_EXTRAS                                                                               \
    "m[ai][xn]_*velocity m[ai][xn]_*acceleration *_frequency *[Rr]ate publish* broadcastTF "       \
    "covariance_* "                                                                                \
    "odometry[_S]*ource num_wheel_pairs legacyMode rosDebugLevel steer_*"

/* The first row that fits counts. */
const struct plugin_type PLUGIN_TYPES[] = {
    {"multicopter-motor-model gazebo_motor_model GenericMotorModel", "rotor", .joint = "jointName",
     ROTOR_TAGS, .read = read_rotor,
     "turningDirection motorType rollingMomentCoefficient maxRelativeAirspeed",
     "linkName motorNumber actuator_number controlMethod"},
    {"BreakableJointPlugin", "force_torque", .read = read_breaking_force, "breaking_force_N"},

    {"gazebo_ros_imu_sensor", "imu", .tags = IMU_TAGS, .children = NO_OFFSETS, "bodyName"},
    {"hector_gazebo_ros_imu", "imu", "bodyName", .tags = HECTOR_IMU_TAGS, .children = NO_OFFSETS},
    {"gazebo_ros_imu", "imu", "bodyName", .tags = IMU_TAGS, .children = NO_OFFSETS},
    {"hector_gazebo_ros_gps", "gps", "bodyName", .tags = GPS_TAGS},
    {"gazebo_ros_gps_sensor", "gps", .tags = GPS_TAGS},
    {"gazebo_ros_ft_sensor", "force_torque", .joint = "jointName joint_name", FORCE_TORQUE_TAGS},
    {"gazebo_ros_bumper", "contact", .tags = (const struct plugin_tag[]){RATE, {0}}},
    {"gazebo_ros_camera gazebo_ros_multicamera gazebo_ros_depth_camera gazebo_ros_openni_kinect",
     "camera", .tags = CAMERA_TAGS,
     .children = "hackBaseline=0 hack_baseline=0 CxPrime=0 triggered=false|0",
     "cameraName camera_name baseline autoDistortion useDepth16UC1Format"},
    {"gazebo_ros_laser gazebo_ros_gpu_laser gazebo_ros_block_laser gazebo_ros_ray_sensor "
     "gazebo_ros_range gazebo_ros_velodyne",
     "lidar", .tags = LIDAR_TAGS, .children = "min_intensity=0",
     "output_type radiation radiation_type fov organize_cloud"},

    {"joint-controller-system", .speeds = "joint_name", .read = read_speed_controller,
     "use_force_commands initial_velocity disable_braking=false|0 d_gain=0 " PID, ACTUATOR_MESSAGE},
    {"joint-position-controller-system", .positions = "joint_name",
     .read = read_position_controller, "use_velocity_commands initial_position joint_index=0 " PID,
     ACTUATOR_MESSAGE},
    {"joint-trajectory-controller-system gazebo_ros_joint_pose_trajectory",
     .positions = "joint_name", .read = read_trajectory_controller, "initial_position*",
     "use_header_start_time update_rate updateRate"},
    {"apply-joint-force-system", .efforts = "joint_name"},
    {"gazebo_gimbal_controller_plugin", .positions = "joint_yaw joint_roll joint_pitch",
     .passed = "*", "is not simulated; under 'controls: model' its joints are position servos"},

    {"diff-drive-system diff_drive skid_steer_drive mecanum-drive-system ackermann-steering-system",
     .speeds = WHEEL_TAGS, STEERING_TAGS, read_wheel_drive, WHEEL_KEYS, WHEEL_EXTRAS},
    {"planar_move", .read = read_planar_move, "cmdTimeout cmd_timeout", WHEEL_EXTRAS},
    {"ros2_control", .read = read_controller_files, .passed = "*"},

    /* The adapters stand for these two. What is passed says how Gazebo reaches the autopilot. */
    {"ArduPilotPlugin", .read = read_ardupilot_plugin, "fdm_port_in imuName",
     "control fdm_addr listen_addr fdm_port_out connectionTimeoutMaxCount lock_step no_time_sync "
     "have_32_channels gazeboXYZToNED modelXYZToAirplaneXForwardZDown"},
    {"gazebo_mavlink_interface", .read = read_mavlink_interface,
     "mavlink_tcp_port send_vision_estimation=false|0 send_odometry=false|0",
     "control_channels *_addr *_udp_port serial* baudRate hil_* enable_lockstep use_tcp "
     "vehicle_is_tailsitter protocol_version"},

    /* These only watch, or do what Yoke does anyway. Drives come from <ros2_control> itself. */
    {"physics-system scene-broadcaster user-commands sensors-system imu-system contact-system "
     "navsat forcetorque air-pressure air-speed magnetometer altimeter label-system log-system "
     "particle-emitter pose-publisher odometry-publisher joint-state-publisher "
     "joint_state_publisher gazebo_ros_p3d gazebo_ros_state groundtruth ros_control",
     .passed = "*"},
    {0},
};
