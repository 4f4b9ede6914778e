/* What an autopilot's adapter consists of: a protocol, which turns readings into bytes and bytes
 * into outputs. This folder does the rest: vehicles, sockets, processes and time. */
#ifndef YOKE_LIB_AUTOPILOT_PROTOCOL_H
#define YOKE_LIB_AUTOPILOT_PROTOCOL_H

#include <stddef.h>

#include "shm/base/clock.h"
#include "shm/base/spatial.h"

enum { MOST_OUTPUTS = 32, MOST_RANGEFINDERS = 6, MOST_MESSAGE_BYTES = 1024 };

enum sensor_kind {
    SENSOR_IMU,
    SENSOR_MAGNETOMETER,
    SENSOR_BAROMETER,
    SENSOR_AIRSPEED,
    SENSOR_GPS,
    SENSOR_RANGEFINDER, /* the first of several */
    SENSOR_COUNT = SENSOR_RANGEFINDER + MOST_RANGEFINDERS
};

/* A vehicle at one instant, in an autopilot's axes: the body is forward-right-down, and the world
 * north-east-down. Units are SI. A sensor that the vehicle lacks, or has lost, reads NaN. */
struct readings {
    double time;                    /* never goes back for one autopilot, even at a reset */
    struct vec3 position, velocity; /* true, as is the attitude */
    struct quat attitude;
    bool is_new[SENSOR_COUNT];                    /* it has a sample that was not sent before */
    struct vec3 specific_force, angular_velocity; /* these keep their last values if it is lost */
    struct vec3 magnetic_field;
    double pressure, pitot_pressure;
    double latitude, longitude, altitude; /* degrees and metres */
    struct vec3 gps_velocity;
    double horizontal_error, vertical_error; /* standard deviations of the fix */
    struct range {
        double distance, least, most; /* the distance is infinite outside these */
        struct quat rotation;         /* in the body; it measures along its x axis */
    } ranges[MOST_RANGEFINDERS];
};

/* The conversation with one autopilot process. */
struct session {
    void *state;                  /* the protocol's own; it starts as zeros */
    double period;                /* simulated seconds between exchanges */
    double outputs[MOST_OUTPUTS]; /* in the protocol's own unit; NaN for one that is off */
    bool has_answered;            /* the next step can be taken */
    int64_t patience_ns;          /* without an answer, it is taken after this long; or NEVER */
    /* These are for the caller to act on, and to clear. */
    uint64_t drops;
    bool has_restarted, wants_repeat;
};

/* How one output drives one control. */
struct wire {
    size_t output, element;      /* the second counts within the vehicle's claim */
    bool is_motor;               /* else it is a servo, which rests in the middle of its range */
    double low, high;            /* the control at the two ends of the output's range */
    double off;                  /* and while the output is off */
    double pulse_min, pulse_max; /* that range in microseconds, for a protocol of pulse widths */
};

struct protocol {
    const char *name, *title; /* "px4" and "PX4" */
    const char *description;  /* for --help */
    bool is_stream;           /* TCP, where Yoke speaks first; else UDP, where it answers */
    unsigned first_port, port_stride;
    double period;         /* the default is the most whole steps that fit in this */
    double longest_period; /* beyond which the autopilot flies badly */
    size_t output_count, state_size;
    bool needs[SENSOR_COUNT];

    /* Takes a datagram, or the next bytes of a stream. Returns whether they were accepted: a
     * datagram from a new sender then makes that sender the autopilot. */
    bool (*receive)(struct session *session, const uint8_t *bytes, size_t size, bool is_new_sender);

    /* Writes what follows a step, and returns its size. */
    size_t (*compose)(struct session *session, const struct readings *readings,
                      uint8_t message[MOST_MESSAGE_BYTES]);

    /* Where an output is in its range: 0 stands for the wire's `low`, and 1 for its `high`. */
    double (*fraction)(const struct wire *wire, double output);
};

/* The whole program. Returns its exit status. */
int autopilot_main(const struct protocol *protocol, char **argv);

#endif
