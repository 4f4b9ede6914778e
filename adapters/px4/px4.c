/* Each HIL_SENSOR sets PX4's clock, and PX4 answers it with a HIL_ACTUATOR_CONTROLS of the same
 * time. It answers only once it has booted, and it boots only while its clock moves. */
#include "adapters/px4/px4.h"

#include "proto/mavlink/stream.h"

/* Outside lockstep, time stands after this many simulated seconds without an answer. */
#define LONGEST_BOOT 60.0
#define LONGEST_SILENCE 2.0

/* PX4 stores a sample in 16 bits over the range of a real part, and wraps around beyond it. */
#define MOST_ACCELERATION (15.99 * 9.80665)
#define MOST_ANGULAR_VELOCITY (1999 * M_PI / 180)

/* The least errors that a fix claims, in metres. They are those of a good receiver. */
#define LEAST_HORIZONTAL_ERROR 0.5
#define LEAST_VERTICAL_ERROR 0.8

enum { OUTPUT_COUNT = 16, SYSTEM_ID = 1, COMPONENT_ID = MAV_COMP_ID_IMU, LOCKSTEP_FLAG = 1 };

/* The bits of HIL_SENSOR's fields_updated. */
enum { IMU_BITS = 0x3F, FIELD_BITS = 0x1C0, PITOT_BITS = 0x400, BAROMETER_BITS = 0x1A00 };

struct px4 {
    struct mavlink_reader reader;
    mavlink_status_t sender;
    mavlink_hil_sensor_t sensor; /* the last one sent */
    enum { BOOTING, IN_LOCKSTEP, FREE_RUNNING } phase;
    double silence; /* simulated seconds since its last answer */
};

/* A PX4 that boots, or was built without lockstep, is fed at real time. Any faster, and on a busy
 * machine it loses samples and declares its sensors failed. */
static int64_t patience_ns(const struct session *session)
{
    const struct px4 *px4 = session->state;
    bool is_booting = px4->phase == BOOTING;
    if (px4->phase == IN_LOCKSTEP || px4->silence > (is_booting ? LONGEST_BOOT : LONGEST_SILENCE))
        return NEVER;
    return (int64_t)(session->period * 1e9);
}

static void take_message(void *context, const mavlink_message_t *message)
{
    struct session *session = context;
    struct px4 *px4 = session->state;
    mavlink_hil_actuator_controls_t answer;
    if (message->msgid != MAVLINK_MSG_ID_HIL_ACTUATOR_CONTROLS)
        return;
    mavlink_msg_hil_actuator_controls_decode(message, &answer);
    for (size_t i = 0; i < OUTPUT_COUNT; i++) {
        if (!isfinite(answer.controls[i])) {
            session->drops++;
            return;
        }
    }
    bool is_armed = answer.mode & MAV_MODE_FLAG_SAFETY_ARMED;
    for (size_t i = 0; i < OUTPUT_COUNT; i++)
        session->outputs[i] = is_armed ? answer.controls[i] : NAN;
    px4->phase = answer.flags & LOCKSTEP_FLAG ? IN_LOCKSTEP : FREE_RUNNING;
    px4->silence = 0;
    session->patience_ns = patience_ns(session);
    /* Answers to the steps that were not waited for may still be on their way. */
    session->has_answered |= px4->phase == IN_LOCKSTEP && answer.time_usec >= px4->sensor.time_usec;
}

static bool receive(struct session *session, const uint8_t *bytes, size_t size, bool is_new_sender)
{
    (void)is_new_sender;
    struct px4 *px4 = session->state;
    size_t drops = mavlink_read(&px4->reader, bytes, size, take_message, session);
    session->drops += drops;
    return true;
}

static float saturate(double value, double most)
{
    return (float)clamp(value, -most, most);
}

/* Whole units, within what the field holds. */
static int64_t whole(double value, double least, double most)
{
    return isnan(value) ? 0 : llround(clamp(value, least, most));
}

/* MAVLink has gauss, hectopascals and degrees Celsius. */
static void update_sensor(mavlink_hil_sensor_t *sensor, const struct readings *readings)
{
    struct vec3 force = readings->specific_force, spin = readings->angular_velocity;
    struct vec3 gauss = vec3_scale(readings->magnetic_field, 1e4);
    sensor->time_usec = (uint64_t)llround(readings->time * 1e6);
    sensor->fields_updated = IMU_BITS; /* without which PX4 would not answer */
    sensor->xacc = saturate(force.x, MOST_ACCELERATION);
    sensor->yacc = saturate(force.y, MOST_ACCELERATION);
    sensor->zacc = saturate(force.z, MOST_ACCELERATION);
    sensor->xgyro = saturate(spin.x, MOST_ANGULAR_VELOCITY);
    sensor->ygyro = saturate(spin.y, MOST_ANGULAR_VELOCITY);
    sensor->zgyro = saturate(spin.z, MOST_ANGULAR_VELOCITY);
    if (readings->is_new[SENSOR_MAGNETOMETER] && !isnan(gauss.x)) {
        sensor->fields_updated |= FIELD_BITS;
        sensor->xmag = (float)gauss.x, sensor->ymag = (float)gauss.y, sensor->zmag = (float)gauss.z;
    }
    if (readings->is_new[SENSOR_BAROMETER] && readings->pressure > 0) {
        /* The temperature and the altitude at which the standard troposphere has this pressure. */
        double kelvin = 288.15 * pow(readings->pressure / 101325, 0.190263);
        sensor->fields_updated |= BAROMETER_BITS;
        sensor->abs_pressure = (float)(readings->pressure / 100);
        sensor->temperature = (float)(kelvin - 273.15);
        sensor->pressure_alt = (float)((288.15 - kelvin) / 0.0065);
    }
    if (readings->is_new[SENSOR_AIRSPEED] && !isnan(readings->pitot_pressure)) {
        sensor->fields_updated |= PITOT_BITS;
        sensor->diff_pressure = (float)(readings->pitot_pressure / 100);
    }
}

static mavlink_hil_gps_t gps_of(const struct readings *readings, uint64_t time_usec)
{
    mavlink_hil_gps_t gps = {time_usec,         .eph = UINT16_MAX, .epv = UINT16_MAX,
                             .vel = UINT16_MAX, .cog = UINT16_MAX, .fix_type = GPS_FIX_TYPE_NO_FIX};
    if (isnan(readings->latitude))
        return gps;
    struct vec3 cm = vec3_scale(readings->gps_velocity, 100);
    double speed = hypot(cm.x, cm.y), course = atan2(cm.y, cm.x) * 18000 / M_PI;
    gps.fix_type = GPS_FIX_TYPE_3D_FIX;
    gps.satellites_visible = 12;
    gps.lat = (int32_t)whole(readings->latitude * 1e7, INT32_MIN, INT32_MAX);
    gps.lon = (int32_t)whole(readings->longitude * 1e7, INT32_MIN, INT32_MAX);
    gps.alt = (int32_t)whole(readings->altitude * 1e3, INT32_MIN, INT32_MAX);
    gps.eph =
        (uint16_t)whole(100 * readings->horizontal_error, 100 * LEAST_HORIZONTAL_ERROR, 65534);
    gps.epv = (uint16_t)whole(100 * readings->vertical_error, 100 * LEAST_VERTICAL_ERROR, 65534);
    gps.vn = (int16_t)whole(cm.x, INT16_MIN, INT16_MAX);
    gps.ve = (int16_t)whole(cm.y, INT16_MIN, INT16_MAX);
    gps.vd = (int16_t)whole(cm.z, INT16_MIN, INT16_MAX);
    gps.vel = (uint16_t)whole(speed, 0, 65534);
    if (gps.vel > 0)
        gps.cog = (uint16_t)((whole(course, -18000, 18000) + 36000) % 36000);
    return gps;
}

/* PX4 uses a rangefinder by the side to which it looks, so name the one within 25 degrees. */
static uint8_t orientation_of(struct quat rotation)
{
    static const uint8_t sides[3][2] = {
        {MAV_SENSOR_ROTATION_YAW_180, MAV_SENSOR_ROTATION_NONE},
        {MAV_SENSOR_ROTATION_YAW_270, MAV_SENSOR_ROTATION_YAW_90},
        {MAV_SENSOR_ROTATION_PITCH_90, MAV_SENSOR_ROTATION_PITCH_270},
    };
    struct vec3 beam = quat_rotate(rotation, vec3_basis(0));
    for (int axis = 0; axis < 3; axis++)
        if (fabs(vec3_at(beam, axis)) > 0.9)
            return sides[axis][vec3_at(beam, axis) > 0];
    return MAV_SENSOR_ROTATION_CUSTOM;
}

/* A signal quality of 1 says that the distance is not valid. */
static mavlink_distance_sensor_t distance_of(const struct range *range, size_t id, double time)
{
    struct quat q = range->rotation;
    return (mavlink_distance_sensor_t){
        .time_boot_ms = (uint32_t)llround(time * 1e3),
        .min_distance = (uint16_t)whole(100 * range->least, 0, UINT16_MAX),
        .max_distance = (uint16_t)whole(100 * range->most, 0, UINT16_MAX),
        .current_distance =
            (uint16_t)whole(100 * clamp(range->distance, range->least, range->most), 0, UINT16_MAX),
        .type = MAV_DISTANCE_SENSOR_LASER,
        .id = (uint8_t)id,
        .orientation = orientation_of(q),
        .quaternion = {(float)q.w, (float)q.x, (float)q.y, (float)q.z},
        .signal_quality = isfinite(range->distance) ? 100 : 1,
    };
}

/* HIL_SENSOR comes last, so that PX4 has the rest by the time that its clock moves. */
static size_t compose(struct session *session, const struct readings *readings,
                      uint8_t bytes[MOST_MESSAGE_BYTES])
{
    struct px4 *px4 = session->state;
    mavlink_message_t message;
    size_t size = 0;
    update_sensor(&px4->sensor, readings);
    if (readings->is_new[SENSOR_GPS]) {
        mavlink_hil_gps_t gps = gps_of(readings, px4->sensor.time_usec);
        mavlink_msg_hil_gps_encode_status(SYSTEM_ID, COMPONENT_ID, &px4->sender, &message, &gps);
        size += mavlink_msg_to_send_buffer(bytes + size, &message);
    }
    for (size_t i = 0; i < MOST_RANGEFINDERS; i++) {
        if (!readings->is_new[SENSOR_RANGEFINDER + i] || isnan(readings->ranges[i].distance))
            continue;
        mavlink_distance_sensor_t distance = distance_of(&readings->ranges[i], i, readings->time);
        mavlink_msg_distance_sensor_encode_status(SYSTEM_ID, COMPONENT_ID, &px4->sender, &message,
                                                  &distance);
        size += mavlink_msg_to_send_buffer(bytes + size, &message);
    }
    mavlink_msg_hil_sensor_encode_status(SYSTEM_ID, COMPONENT_ID, &px4->sender, &message,
                                         &px4->sensor);
    px4->silence += session->period;
    session->patience_ns = patience_ns(session);
    return size + mavlink_msg_to_send_buffer(bytes + size, &message);
}

/* A motor's output goes from 0 to 1, or below 0 if it can reverse. A servo's goes from -1 to 1. */
static double fraction(const struct wire *wire, double output)
{
    return wire->is_motor ? clamp(output, -1, 1) : (clamp(output, -1, 1) + 1) / 2;
}

const struct protocol PX4_PROTOCOL = {
    "px4",
    "PX4",
    "Lets PX4 fly a simulation's vehicles in lockstep. Instance N connects to TCP port 4560 + N.\n",
    .is_stream = true,
    .first_port = 4560,
    .port_stride = 1,
    .period = 0.004,
    .longest_period = 0.004,
    .output_count = OUTPUT_COUNT,
    .state_size = sizeof(struct px4),
    .needs = {[SENSOR_IMU] = true},
    .receive = receive,
    .compose = compose,
    .fraction = fraction,
};
