/* Finds a vehicle's flight sensors, and reads them in an autopilot's axes. */
#include <string.h>

#include "adapters/lib/autopilot/vehicle.h"
#include "shm/base/geodesy.h"
#include "shm/base/sampling.h"

/* Half a turn about x takes forward-left-up to forward-right-down, and half a turn about north-east
 * takes east-north-up to north-east-down. Each is its own inverse. */
static const struct quat FLU_TO_FRD = {0, 1, 0, 0}, ENU_TO_NED = {0, M_SQRT1_2, M_SQRT1_2, 0};

static const struct {
    const char *type, *quantities[2];
} KINDS[] = {
    [SENSOR_IMU] = {"imu", {"acceleration", "angular_velocity"}},
    [SENSOR_MAGNETOMETER] = {"magnetometer", {"field"}},
    [SENSOR_BAROMETER] = {"barometer", {"pressure"}},
    [SENSOR_AIRSPEED] = {"airspeed", {"pressure"}},
    [SENSOR_GPS] = {"gps", {"fix", "velocity"}},
    [SENSOR_RANGEFINDER] = {"rangefinder", {"range"}},
};

/* False unless the sensor has all the quantities of that kind. */
static bool take_sensor(yoke_client *client, const yoke_sensor_info *info, size_t kind,
                        struct sensor *sensor)
{
    double step_size = yoke_world(client)->step_size;
    struct sensor found = {true, .link_pose = yoke_link_at(client, info->link)->pose,
                           quat_load(info->pose + 3), sampling_steps(info->period, step_size),
                           (uint64_t)llround(info->delay / step_size)};
    for (size_t q = 0; q < COUNT_OF(found.quantities) && KINDS[kind].quantities[q]; q++) {
        size_t i = info->first_signal, end = i + info->signal_count;
        while (i < end &&
               strcmp(basename(yoke_signal_at(client, i)->path), KINDS[kind].quantities[q]) != 0)
            i++;
        if (i == end)
            return false;
        found.quantities[q] = yoke_signal_at(client, i)->signal;
    }
    *sensor = found;
    return true;
}

/* The number of joints between a link and `main`, or SIZE_MAX if it does not hang from that. */
static size_t depth_below(const yoke_client *client, size_t link, size_t main)
{
    size_t depth = 0;
    for (; link != main && link != YOKE_NO_LINK; depth++)
        link = yoke_link_at(client, link)->parent;
    return link == main ? depth : SIZE_MAX;
}

/* Of each kind it takes the first of those that are fewest joints from the link `main`, so that the
 * IMU of a gimbal is passed over. It takes all rangefinders, in order. */
static void take_sensors(struct vehicle *vehicle, size_t object, size_t main)
{
    struct sensor *sensors = vehicle->sensors;
    size_t depths[SENSOR_RANGEFINDER] = {0};
    size_t next_rangefinder = SENSOR_RANGEFINDER;
    const yoke_sensor_info *info;
    memset(vehicle->sensors, 0, sizeof vehicle->sensors);
    for (size_t i = 0; (info = yoke_sensor_at(vehicle->client, i)); i++) {
        size_t kind = 0;
        while (kind < COUNT_OF(KINDS) && strcmp(KINDS[kind].type, info->type) != 0)
            kind++;
        if (info->object != object || kind == COUNT_OF(KINDS))
            continue;
        size_t depth = depth_below(vehicle->client, info->link, main);
        if (kind == SENSOR_RANGEFINDER) {
            if (next_rangefinder < SENSOR_COUNT)
                take_sensor(vehicle->client, info, kind, &sensors[next_rangefinder++]);
        } else if (!sensors[kind].is_present || depth < depths[kind]) {
            if (take_sensor(vehicle->client, info, kind, &sensors[kind]))
                depths[kind] = depth;
        }
    }
}

/* What does not change from frame to frame; and NaN for all that does, until it is read. */
static void describe_sensors(struct vehicle *vehicle)
{
    struct readings *readings = &vehicle->readings;
    const struct sensor *gps = &vehicle->sensors[SENSOR_GPS];
    readings->pressure = readings->pitot_pressure = NAN;
    if (gps->is_present) {
        readings->horizontal_error =
            sqrt(yoke_element_at(vehicle->client, gps->quantities[0], 0)->variance);
        readings->vertical_error =
            sqrt(yoke_element_at(vehicle->client, gps->quantities[0], 2)->variance);
    }
    for (size_t i = 0; i < MOST_RANGEFINDERS; i++) {
        const struct sensor *sensor = &vehicle->sensors[SENSOR_RANGEFINDER + i];
        const yoke_element_info *range =
            sensor->is_present ? yoke_element_at(vehicle->client, sensor->quantities[0], 0) : NULL;
        readings->ranges[i] =
            (struct range){NAN, range ? range->lower : 0, range ? range->upper : 0, QUAT_IDENTITY};
    }
}

/* The airframe is the link or site `autopilot` if there is one, and else the root link. */
static bool find_airframe(struct vehicle *vehicle)
{
    static const char *const frames[] = {"/links/autopilot", ""};
    struct arena scratch = {0};
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(frames) && !found; i++) {
        const char *pose = arena_format(&scratch, "%s%s/pose", vehicle->name, frames[i]);
        const char *twist = arena_format(&scratch, "%s%s/twist", vehicle->name, frames[i]);
        found = yoke_find(vehicle->client, pose, &vehicle->pose) >= 0 &&
                yoke_find(vehicle->client, twist, &vehicle->twist) >= 0;
    }
    arena_free(&scratch);
    return found;
}

int sensors_find(struct vehicle *vehicle, struct report *report)
{
    yoke_client *client = vehicle->client;
    yoke_refresh(client);
    bool is_in_world = find_airframe(vehicle);
    vehicle->generation = yoke_world(client)->generation;
    vehicle->world_to_ned = quat_multiply(
        ENU_TO_NED, world_to_enu((struct geodetic){.heading = yoke_world(client)->heading}));
    size_t index = 0;
    const yoke_object_info *object;
    while ((object = yoke_object_at(client, index)) && strcmp(object->name, vehicle->name) != 0)
        index++;
    if (!is_in_world || !object)
        return report_error(report, NOWHERE, "'%s' has left the world", vehicle->name);
    take_sensors(vehicle, index, object->root_link);
    describe_sensors(vehicle);
    for (size_t kind = 0; kind < COUNT_OF(KINDS); kind++)
        if (vehicle->protocol->needs[kind] && !vehicle->sensors[kind].is_present)
            return report_error(report, options_place("objects", vehicle->name),
                                "'%s' has no %s%s, which %s needs; give it one, or start the "
                                "simulation with --autopilot %s, which adds what is missing",
                                vehicle->name, KINDS[kind].type,
                                kind == SENSOR_GPS ? " with 'velocity: true'" : "",
                                vehicle->protocol->title, vehicle->protocol->name);
    return 0;
}

static bool has_new_sample(struct sensor *sensor, uint64_t step)
{
    uint64_t before = sensor->samples;
    sensor->samples = sampling_count(sensor->period_steps,
                                     step > sensor->delay_steps ? step - sensor->delay_steps : 0);
    return sensor->samples != before;
}

/* `world_to_body` turns the world's axes into forward-right-down. */
static void read_sensor(struct readings *readings, size_t kind, const struct sensor *sensor,
                        const yoke_frame *frame, struct quat world_to_body)
{
    const double *values = yoke_values(frame, sensor->quantities[0]);
    struct quat link = quat_load(yoke_values(frame, sensor->link_pose) + 3);
    struct quat to_body = quat_multiply(world_to_body, quat_multiply(link, sensor->mount));
    switch (kind) {
    case SENSOR_IMU:
        if (isnan(values[0]))
            break;
        readings->specific_force = quat_rotate(to_body, vec3_load(values));
        readings->angular_velocity =
            quat_rotate(to_body, vec3_load(yoke_values(frame, sensor->quantities[1])));
        break;
    case SENSOR_MAGNETOMETER:
        readings->magnetic_field = quat_rotate(to_body, vec3_load(values));
        break;
    case SENSOR_BAROMETER:
        readings->pressure = values[0];
        break;
    case SENSOR_AIRSPEED:
        readings->pitot_pressure = values[0];
        break;
    case SENSOR_GPS:
        readings->latitude = values[0], readings->longitude = values[1];
        readings->altitude = values[2];
        readings->gps_velocity =
            quat_rotate(ENU_TO_NED, vec3_load(yoke_values(frame, sensor->quantities[1])));
        break;
    default:
        readings->ranges[kind - SENSOR_RANGEFINDER].distance = values[0];
        readings->ranges[kind - SENSOR_RANGEFINDER].rotation =
            quat_multiply(to_body, quat_inverse(FLU_TO_FRD));
    }
}

bool sensors_read(struct vehicle *vehicle, const yoke_frame *frame)
{
    if (frame->generation > vehicle->generation)
        vehicle->is_absent = sensors_find(vehicle, &(struct report){0}) < 0;
    const double *pose = yoke_values(frame, vehicle->pose);
    if (vehicle->is_absent || isnan(pose[0]))
        return false;
    struct readings *readings = &vehicle->readings;
    struct quat body_to_world = quat_multiply(quat_load(pose + 3), FLU_TO_FRD);
    /* Neither autopilot can follow a clock that goes back, so after a reset theirs goes on. */
    if (frame->time + vehicle->time_offset <= readings->time)
        vehicle->time_offset = readings->time + vehicle->session.period - frame->time;
    readings->time = frame->time + vehicle->time_offset;
    readings->position = quat_rotate(vehicle->world_to_ned, vec3_load(pose));
    readings->velocity =
        quat_rotate(vehicle->world_to_ned, vec3_load(yoke_values(frame, vehicle->twist)));
    readings->attitude = quat_multiply(vehicle->world_to_ned, body_to_world);
    for (size_t kind = 0; kind < SENSOR_COUNT; kind++) {
        struct sensor *sensor = &vehicle->sensors[kind];
        readings->is_new[kind] = sensor->is_present && has_new_sample(sensor, frame->step);
        if (readings->is_new[kind])
            read_sensor(readings, kind, sensor, frame, quat_inverse(body_to_world));
    }
    return true;
}
