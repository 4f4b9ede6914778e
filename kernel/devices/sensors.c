#include "kernel/devices/sensors.h"

#include "kernel/devices/dynamics.h"

static struct pose pose_now(const struct sensor *sensor, const struct reading *reading)
{
    return pose_compose(reading->state->links[sensor->link].pose, sensor->pose);
}

/* Forces and accelerations are those of the last step, and go with the pose from before it. */
static struct vec3 probed_offset(const struct sensor *sensor, const struct probe *probe)
{
    return quat_rotate(probe->state.pose.rotation, sensor->pose.position);
}

static struct vec3 in_probed_axes(const struct sensor *sensor, const struct probe *probe,
                                  struct vec3 vector)
{
    return quat_unrotate(quat_multiply(probe->state.pose.rotation, sensor->pose.rotation), vector);
}

static struct vec3 acceleration_of(const struct sensor *sensor, const struct probe *probe)
{
    return acceleration_at(probe->acceleration, probe->state.twist.angular,
                           probed_offset(sensor, probe));
}

static void read_imu(const struct sensor *sensor, const struct reading *reading, double *values)
{
    struct quat rotation = pose_now(sensor, reading).rotation;
    struct vec3 felt = vec3_sub(acceleration_of(sensor, reading->probe), reading->gravity);
    vec3_store(values, in_probed_axes(sensor, reading->probe, felt));
    vec3_store(values + 3,
               quat_unrotate(rotation, reading->state->links[sensor->link].twist.angular));
    vec3_store(values + 6, quat_to_rpy(rotation));
}

static void read_force_torque(const struct sensor *sensor, const struct reading *reading,
                              double *values)
{
    const struct probe *probe = reading->probe;
    struct vec3 torque = torque_about(probe->wrench, probed_offset(sensor, probe));
    vec3_store(values, in_probed_axes(sensor, probe, probe->wrench.linear));
    vec3_store(values + 3, in_probed_axes(sensor, probe, torque));
}

static void read_motion(const struct sensor *sensor, const struct reading *reading, double *values)
{
    const struct link_state *link = &reading->state->links[sensor->link];
    struct pose pose = pose_now(sensor, reading);
    vec3_store(values, pose.position);
    vec3_store(values + 3, quat_to_rpy(pose.rotation));
    vec3_store(values + 6,
               twist_at(link->twist, quat_rotate(link->pose.rotation, sensor->pose.position)));
    vec3_store(values + 9, link->twist.angular);
    vec3_store(values + 12, acceleration_of(sensor, reading->probe));
    vec3_store(values + 15, reading->probe->acceleration.angular);
}

static void read_contact(const struct sensor *sensor, const struct reading *reading, double *values)
{
    (void)sensor;
    values[0] = reading->probe->touching;
    values[1] = reading->probe->normal_force;
}

static void read_joint(const struct sensor *sensor, const struct reading *reading, double *values)
{
    values[0] = reading->state->positions[sensor->axis];
    values[1] = reading->state->velocities[sensor->axis];
    values[2] = reading->efforts[sensor->axis];
}

static void read_dynamics(const struct sensor *sensor, const struct reading *reading,
                          double *values)
{
    (void)sensor;
    size_t count = dynamics_shown_freedoms(reading->model);
    dynamics_set(reading->dynamics, reading->model, reading->state);
    dynamics_mass_matrix(reading->dynamics, values);
    dynamics_bias(reading->dynamics, reading->gravity, true, values + count * count);
    dynamics_bias(reading->dynamics, reading->gravity, false, values + count * count + count);
}

static void read_jacobian(const struct sensor *sensor, const struct reading *reading,
                          double *values)
{
    dynamics_set(reading->dynamics, reading->model, reading->state);
    dynamics_jacobian(reading->dynamics, sensor->link, pose_now(sensor, reading).position, values);
}

static void read_gps(const struct sensor *sensor, const struct reading *reading, double *values)
{
    struct geodetic fix = geodetic_of(*reading->origin, pose_now(sensor, reading).position);
    vec3_store(values, (struct vec3){fix.latitude, fix.longitude, fix.altitude});
}

/* The pictures are another process's work; the frame says where to look from. */
static void read_viewpoint(const struct sensor *sensor, const struct reading *reading,
                           double *values)
{
    struct pose pose = pose_now(sensor, reading);
    if (sensor->optics.gimbal)
        pose.rotation = quat_from_rpy(vec3_load(reading->controls + sensor->gimbal));
    vec3_store(values, pose.position);
    quat_store(values + 3, pose.rotation);
}

const struct sensor_type sensor_types[] = {
    {"imu",
     MOUNT_LINK_FRAME,
     true,
     read_imu,
     {{"acceleration", ELEMENTS_XYZ, "m/s^2", NULL},
      {"angular_velocity", ELEMENTS_XYZ, "rad/s", NULL},
      {"rpy", ELEMENTS_RPY, "rad", NULL}}},
    {"force_torque",
     MOUNT_JOINT_FRAME,
     true,
     read_force_torque,
     {{"force", ELEMENTS_XYZ, "N", NULL}, {"torque", ELEMENTS_XYZ, "Nm", NULL}}},
    {"motion",
     MOUNT_LINK_FRAME,
     true,
     read_motion,
     {{"position", ELEMENTS_XYZ, "m", NULL},
      {"rpy", ELEMENTS_RPY, "rad", NULL},
      {"velocity", ELEMENTS_XYZ, "m/s", NULL},
      {"angular_velocity", ELEMENTS_XYZ, "rad/s", NULL},
      {"acceleration", ELEMENTS_XYZ, "m/s^2", NULL},
      {"angular_acceleration", ELEMENTS_XYZ, "rad/s^2", NULL}}},
    {"contact",
     MOUNT_LINK,
     true,
     read_contact,
     {{"touching", ELEMENTS_FLAG, "", NULL}, {"force", ELEMENTS_ONE, "N", NULL}}},
    {"joint",
     MOUNT_AXIS,
     false,
     read_joint,
     {{"position", ELEMENTS_ONE, "rad", "m"},
      {"velocity", ELEMENTS_ONE, "rad/s", "m/s"},
      {"effort", ELEMENTS_ONE, "Nm", "N"}}},
    {"dynamics",
     MOUNT_NONE,
     false,
     read_dynamics,
     {{"mass_matrix", ELEMENTS_MASS_MATRIX, NULL, NULL},
      {"bias", ELEMENTS_PER_FREEDOM, "Nm", "N"},
      {"gravity", ELEMENTS_PER_FREEDOM, "Nm", "N"}}},
    {"jacobian",
     MOUNT_LINK_FRAME,
     false,
     read_jacobian,
     {{"jacobian", ELEMENTS_JACOBIAN, NULL, NULL}}},
    {"gps", MOUNT_LINK_FRAME, false, read_gps, {{"fix", ELEMENTS_FIX, NULL, NULL}}},
    {"camera", MOUNT_LINK_FRAME, false, read_viewpoint, {{"pose", ELEMENTS_POSE, NULL, NULL}}},
    {"lidar", MOUNT_LINK_FRAME, false, read_viewpoint, {{"pose", ELEMENTS_POSE, NULL, NULL}}},
    {0},
};

size_t quantity_size(const struct quantity *quantity, const struct model *model)
{
    size_t freedoms = dynamics_shown_freedoms(model);
    const size_t sizes[] = {
        [ELEMENTS_FLAG] = 1,
        [ELEMENTS_ONE] = 1,
        [ELEMENTS_XYZ] = 3,
        [ELEMENTS_RPY] = 3,
        [ELEMENTS_POSE] = 7,
        [ELEMENTS_FIX] = 3,
        [ELEMENTS_PER_FREEDOM] = freedoms,
        [ELEMENTS_MASS_MATRIX] = freedoms * freedoms,
        [ELEMENTS_JACOBIAN] = 6 * freedoms,
    };
    return sizes[quantity->elements];
}
