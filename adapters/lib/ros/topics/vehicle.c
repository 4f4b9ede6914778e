/* The four topics that fly the vehicle. */
#include <string.h>

#include "adapters/lib/ros/inputs.h"
#include "shm/base/geodesy.h"
#include "shm/base/number.h"
#include "shm/base/text.h"

#define DEGREE (M_PI / 180)
#define RPM (M_PI / 30)

static const struct axis {
    const char *name;
    bool spins;
    int sense; /* about the body's z axis: clockwise from above is -1; 0 is the joint's own */
} AXES[] = {
    {"front right motor", true, -1}, {"rear left motor", true, -1}, {"front left motor", true, 1},
    {"rear right motor", true, 1},   {"left aileron", false, 0},    {"right aileron", false, 0},
    {"elevator", false, 0},          {"rudder", false, 0},          {"thrust motor", true, 0},
};

enum { AXIS_COUNT = COUNT_OF(AXES), LEAST_AXES = 4 };

struct vehicle {
    struct stream *streams[STREAM_KINDS];
    bool has_origin;
    struct geodetic origin;
    double scales[AXIS_COUNT], lowest[AXIS_COUNT];
};

static int receive_fix(struct ros_node *node, struct ros_topic *topic, const void *message,
                       struct report *report)
{
    struct vehicle *vehicle = topic->context;
    const struct ros_nav_sat_fix *fix = message;
    struct geodetic place = {fix->latitude, fix->longitude, .altitude = fix->altitude};
    if (fix->status.status == ROS_STATUS_NO_FIX || !isfinite(place.latitude) ||
        !isfinite(place.longitude) || !isfinite(place.altitude)) {
        report_keep(report, NOWHERE, "there is no fix, so the vehicle stays where it is");
        return ROS_IGNORED;
    }
    if (fabs(place.latitude) > 90 || fabs(place.longitude) > 360 || fabs(place.altitude) > 1e6)
        return report_error(report, NOWHERE,
                            "the fix is %s, %s at %s m; expected degrees up to 90 and 360, within "
                            "1000 km of sea level",
                            NUMBER(place.latitude), NUMBER(place.longitude),
                            NUMBER(place.altitude));
    if (!vehicle->has_origin)
        vehicle->origin = place;
    double position[3];
    vec3_store(position,
               quat_unrotate(world_to_enu(vehicle->origin), position_of(vehicle->origin, place)));
    if (stream_submit(node, vehicle->streams[POSITION], fix->header.stamp, position, report) < 0)
        return -1;
    vehicle->has_origin = true;
    return 0;
}

static int receive_attitude(struct ros_node *node, struct ros_topic *topic, const void *message,
                            struct report *report)
{
    const struct vehicle *vehicle = topic->context;
    const struct ros_quaternion_stamped *attitude = message;
    double norm = quat_norm(attitude->quaternion), values[4];
    if (!isfinite(norm) || norm < 1e-6)
        return report_error(report, NOWHERE, "the quaternion's length is %s; expected 1",
                            NUMBER(norm));
    quat_store(values, quat_multiply(quat_inverse(world_to_enu(vehicle->origin)),
                                     quat_normalize(attitude->quaternion)));
    return stream_submit(node, vehicle->streams[ATTITUDE], attitude->header.stamp, values, report);
}

/* The topic's yaw is a compass heading, and its roll is the other way round. */
static int receive_gimbal(struct ros_node *node, struct ros_topic *topic, const void *message,
                          struct report *report)
{
    const struct vehicle *vehicle = topic->context;
    const struct ros_vector3_stamped *angles = message;
    double values[] = {-angles->vector.x, angles->vector.y,
                       90 - angles->vector.z - vehicle->origin.heading};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        if (!isfinite(values[i]))
            return report_error(report, NOWHERE, "an angle is not finite; expected degrees");
        values[i] = remainder(values[i], 360) * DEGREE;
    }
    return stream_submit(node, vehicle->streams[GIMBAL], angles->header.stamp, values, report);
}

static int receive_actuators(struct ros_node *node, struct ros_topic *topic, const void *message,
                             struct report *report)
{
    const struct vehicle *vehicle = topic->context;
    const struct ros_joy *joy = message;
    const float *axes = joy->axes.items;
    if (joy->axes.count < LEAST_AXES)
        return report_error(report, NOWHERE, "there are %zu axes; expected %d to %d",
                            joy->axes.count, LEAST_AXES, AXIS_COUNT);
    double values[AXIS_COUNT];
    for (size_t i = 0; i < AXIS_COUNT; i++) {
        if (i < joy->axes.count && !(fabsf(axes[i]) <= 1e6F))
            return report_error(report, NOWHERE, "the %s's axis is %s; expected up to 1e6 %s",
                                AXES[i].name, NUMBER(axes[i]), AXES[i].spins ? "rpm" : "degrees");
        values[i] =
            i < joy->axes.count ? fmax(axes[i] * vehicle->scales[i], vehicle->lowest[i]) : NAN;
    }
    return stream_submit(node, vehicle->streams[ACTUATORS], joy->header.stamp, values, report);
}

static const struct input {
    const char *name;
    struct ros_topic topic;
    size_t width;
} INPUTS[] = {
    [POSITION] = {"/sim/gps_position", {&ros_nav_sat_fix_type, .receive = receive_fix}, 3},
    [ATTITUDE] = {"/sim/attitude", {&ros_quaternion_stamped_type, .receive = receive_attitude}, 4},
    [GIMBAL] = {"/sim/gimbal_angle", {&ros_vector3_stamped_type, .receive = receive_gimbal}, 3},
    [ACTUATORS] = {"/sim/actuators", {&ros_joy_type, .receive = receive_actuators}, AXIS_COUNT},
};

/* For consecutive controls, starting at `first`. */
static struct stream *add_input(struct ros_node *node, struct vehicle *vehicle,
                                enum stream_kind kind, int first)
{
    const struct input *input = &INPUTS[kind];
    struct ros_topic *topic = ros_add_topic(node, input->name, input->topic, vehicle);
    struct stream *stream = stream_connect(node, node->vehicle->name, kind, input->width, topic);
    for (size_t i = 0; i < input->width; i++)
        stream->elements[i] = first == NO_ELEMENT ? NO_ELEMENT : first + (int)i;
    return vehicle->streams[kind] = stream;
}

/* -1 if the joint's axis points down in the body, else 1. */
static int axis_sign(struct ros_node *node, const char *name)
{
    const yoke_object_info *object = node->vehicle;
    yoke_frame frame;
    for (size_t i = 0; i < object->joint_count; i++) {
        const yoke_joint_info *joint = yoke_joint_at(node->client, object->first_joint + i);
        if (strcmp(joint->name, name) != 0 || yoke_latest(node->client, &frame) < 0)
            continue;
        yoke_signal body = yoke_link_at(node->client, object->root_link)->pose;
        yoke_signal rotor = yoke_link_at(node->client, joint->child_link)->pose;
        struct pose mount = pose_compose(pose_at(yoke_values(&frame, rotor)), pose_at(joint->pose));
        struct vec3 axis = quat_rotate(mount.rotation, vec3_load(joint->direction));
        return quat_unrotate(pose_at(yoke_values(&frame, body)).rotation, axis).z < -0.5 ? -1 : 1;
    }
    return 1;
}

/* False if the control is not of a kind that the axis can drive. */
static bool connect_axis(struct ros_node *node, struct vehicle *vehicle, size_t index,
                         yoke_signal control, int element)
{
    const struct axis *axis = &AXES[index];
    const yoke_element_info *info = yoke_element_at(node->client, control, (size_t)element);
    if (!info || (axis->spins ? info->mode != YOKE_ROTOR && info->mode != YOKE_VELOCITY
                              : info->mode != YOKE_POSITION))
        return false;
    vehicle->streams[ACTUATORS]->elements[index] = element;
    vehicle->scales[index] = axis->spins ? RPM : DEGREE;
    vehicle->lowest[index] = info->mode == YOKE_ROTOR ? 0 : -INFINITY;
    if (info->mode == YOKE_VELOCITY && axis->sense)
        vehicle->scales[index] *= axis->sense * axis_sign(node, info->label);
    return true;
}

static int connect_named_axis(struct ros_node *node, struct vehicle *vehicle, size_t index,
                              yoke_signal control, struct report *report)
{
    const char *name = node->settings->actuators.items[index], *label;
    struct place place = options_place("actuators", name);
    struct hint hint = {.wrong = name};
    if (!strcmp(name, "null"))
        return 0;
    for (size_t i = 0; (label = yoke_label(node->client, control, i)); i++) {
        hint_offer(&hint, label);
        if (strcmp(label, name) != 0)
            continue;
        if (connect_axis(node, vehicle, index, control, (int)i))
            return 0;
        return report_error(report, place, "'%s' cannot be the %s; expected a %s control", name,
                            AXES[index].name,
                            AXES[index].spins ? "rotor or a velocity" : "position");
    }
    return report_error(report, place, "'%s' has no control '%s'; %s", node->vehicle->name, name,
                        hint_text(&hint));
}

/* Motors and surfaces are counted apart, since PX4's models list the thrust motor fifth. */
static void connect_in_order(struct ros_node *node, struct vehicle *vehicle,
                             const yoke_signal_info *control)
{
    size_t next_motor = 0, next_surface = 0;
    for (size_t i = 0; i < AXIS_COUNT; i++) {
        size_t *next = AXES[i].spins ? &next_motor : &next_surface;
        for (bool connected = false; !connected && *next < control->size; ++*next)
            connected = connect_axis(node, vehicle, i, control->signal, (int)*next);
    }
}

static int add_actuators(struct ros_node *node, struct vehicle *vehicle,
                         const yoke_signal_info *control, struct report *report)
{
    size_t named = node->settings->actuators.count;
    if (named > AXIS_COUNT)
        return report_error(report, options_place("actuators", NULL),
                            "there are %zu actuators; expected at most %d", named, AXIS_COUNT);
    add_input(node, vehicle, ACTUATORS, NO_ELEMENT);
    if (!named)
        connect_in_order(node, vehicle, control);
    for (size_t i = 0; i < named; i++)
        if (connect_named_axis(node, vehicle, i, control->signal, report) < 0)
            return -1;
    return 0;
}

/* Lockstep would wait for a claim in wait_for until the first message, so that one is made now. */
static void claim_if_required(struct ros_node *node, struct object_controls *controls)
{
    const yoke_group_info *group;
    for (size_t i = 0; (group = yoke_group_at(node->client, i)); i++)
        controls->permanent |=
            group->required && !strcmp(group->name, controls->object) && node->lockstep;
    if (controls->permanent && node->time != TIME_FOLLOW)
        controls_claim(node, controls, controls->travel, &(struct report){0});
}

static void advertise(struct ros_node *node, void *state)
{
    struct vehicle *vehicle = state;
    struct report *report = &node->report;
    const yoke_world_info *world = yoke_world(node->client);
    if (world->has_origin) {
        vehicle->has_origin = true;
        vehicle->origin =
            (struct geodetic){world->origin[0], world->origin[1], world->origin[2], world->heading};
    }
    const yoke_signal_info *control =
        node->vehicle ? ros_signal(node, node->vehicle->name, "control") : NULL;
    if (!control && node->settings->actuators.count && (node->vehicle || !node->settings->vehicle))
        report_keep(report, options_place("actuators", NULL),
                    "there are actuators but no vehicle with controls; name one as 'vehicle'");
    if (!control)
        return;
    int travel = yoke_index(node->client, control->signal, "travel");
    if (travel >= 0 && !strcmp(node->vehicle->base, "prescribed")) {
        add_input(node, vehicle, POSITION, travel - 7); /* x y z qw qx qy qz travel */
        struct object_controls *controls = add_input(node, vehicle, ATTITUDE, travel - 4)->controls;
        controls->travel = travel;
        claim_if_required(node, controls);
    }
    const yoke_sensor_info *camera = ros_vehicle_sensor(node, "camera");
    int roll = camera ? ros_gimbal(node, camera) : -1;
    if (roll >= 0)
        add_input(node, vehicle, GIMBAL, roll);
    add_actuators(node, vehicle, control, report);
}

const struct ros_module ros_vehicle_module = {sizeof(struct vehicle), .advertise = advertise};
