/* ArduPilot sends a packet of pulse widths, and waits for the state that follows from it. It makes
 * its own compass, barometer and GPS from that state. */
#include "adapters/ardupilot/ardupilot.h"

#include <string.h>

/* A packet has a u16 magic number, a u16 rate, a u32 count and u16 pulse widths; little-endian. */
enum { MAGIC_OF_16 = 18458, MAGIC_OF_32 = 29569, COUNT_AT = 4, HEADER_BYTES = 8 };

#define SEA_LEVEL_DENSITY 1.225

struct ardupilot {
    bool has_started, has_replied; /* the second is to the packet with this count: */
    uint32_t count;
};

static uint32_t u16_at(const uint8_t *bytes)
{
    return bytes[0] | (uint32_t)bytes[1] << 8;
}

/* The count rises with each reply that ArduPilot has taken. So the same count asks for the reply
 * again, and a lower one comes from a new process. That has a new port too. */
static bool receive(struct session *session, const uint8_t *bytes, size_t size, bool is_new_sender)
{
    struct ardupilot *own = session->state;
    uint32_t magic = size >= HEADER_BYTES ? u16_at(bytes) : 0;
    size_t channels = magic == MAGIC_OF_16 ? 16 : magic == MAGIC_OF_32 ? 32 : 0;
    uint32_t count = channels ? u16_at(bytes + COUNT_AT) | u16_at(bytes + COUNT_AT + 2) << 16 : 0;
    bool is_replaced = own->has_started && is_new_sender && count > own->count;
    if (!channels || size != HEADER_BYTES + 2 * channels || is_replaced) {
        session->drops++;
        return false;
    }
    if (own->has_started && !is_new_sender && count == own->count) {
        session->wants_repeat = own->has_replied;
        return true;
    }
    session->has_restarted |= own->has_started && count <= own->count && count != own->count + 1;
    *own = (struct ardupilot){.has_started = true, .count = count};
    for (size_t i = 0; i < MOST_OUTPUTS; i++) {
        uint32_t pulse = i < channels ? u16_at(bytes + HEADER_BYTES + 2 * i) : 0;
        session->outputs[i] = pulse ? (double)pulse : NAN;
    }
    session->wants_repeat = false;
    return session->has_answered = true;
}

/* With eight decimals, in at most 21 bytes. printf would take as long as the physics does. */
static char *put_number(char *at, double value)
{
    char digits[20];
    size_t count = 0;
    uint64_t rest = (uint64_t)llround(fmin(fabs(value), 1e10) * 1e8);
    if (value < 0 && rest > 0)
        *at++ = '-';
    for (; rest > 0 || count < 9; rest /= 10)
        digits[count++] = (char)('0' + rest % 10);
    while (count > 0) {
        if (count == 8)
            *at++ = '.';
        *at++ = digits[--count];
    }
    return at;
}

/* `before` is the text up to the first number. */
static char *put(char *at, const char *before, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        at = put_number(stpcpy(at, i ? "," : before), values[i]);
    return at;
}

static char *put_vector(char *at, const char *before, struct vec3 vector)
{
    return put(at, before, (double[]){vector.x, vector.y, vector.z}, 3);
}

/* ArduPilot finds each key as a substring, and its value at a fixed distance: so no spaces. */
static size_t compose(struct session *session, const struct readings *readings,
                      uint8_t bytes[MOST_MESSAGE_BYTES])
{
    struct quat q = readings->attitude;
    char *at = put((char *)bytes, "\n{\"timestamp\":", &readings->time, 1);
    at = put_vector(at, ",\"imu\":{\"gyro\":[", readings->angular_velocity);
    at = put_vector(at, "],\"accel_body\":[", readings->specific_force);
    at = put_vector(at, "]},\"position\":[", readings->position);
    at = put_vector(at, "],\"velocity\":[", readings->velocity);
    at = stpcpy(put(at, "],\"quaternion\":[", (double[]){q.w, q.x, q.y, q.z}, 4), "]");
    if (!isnan(readings->pitot_pressure)) { /* it wants the equivalent airspeed */
        double speed = sqrt(2 * fmax(readings->pitot_pressure, 0) / SEA_LEVEL_DENSITY);
        at = put(at, ",\"airspeed\":", &speed, 1);
    }
    for (size_t i = 0; i < MOST_RANGEFINDERS; i++) {
        const struct range *range = &readings->ranges[i];
        char key[] = ",\"rng_1\":";
        *strchr(key, '1') = (char)('1' + i);
        /* JSON has no infinity, and ArduPilot takes what is beyond its limits as no reading. */
        double distance = clamp(range->distance, 0, range->most + 1);
        if (!isnan(range->distance))
            at = put(at, key, &distance, 1);
    }
    ((struct ardupilot *)session->state)->has_replied = true;
    return (size_t)(stpcpy(at, "}\n") - (char *)bytes);
}

static double fraction(const struct wire *wire, double pulse)
{
    return clamp((pulse - wire->pulse_min) / (wire->pulse_max - wire->pulse_min), 0, 1);
}

const struct protocol ARDUPILOT_PROTOCOL = {
    "ardupilot",
    "ArduPilot",
    "Lets ArduPilot fly a simulation's vehicles in lockstep, with its model JSON.\n"
    "Instance N sends to UDP port 9002 + 10 N.\n",
    .first_port = 9002,
    .port_stride = 10,
    .period = 0.001,
    .longest_period = 0.0025,
    .output_count = MOST_OUTPUTS,
    .state_size = sizeof(struct ardupilot),
    .needs = {[SENSOR_IMU] = true},
    .receive = receive,
    .compose = compose,
    .fraction = fraction,
};
