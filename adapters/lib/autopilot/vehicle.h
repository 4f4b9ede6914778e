/* The vehicles of one adapter. Each is a controller of its own, so that the status of the run names
 * the very one whose autopilot holds time up. Private to this folder. */
#ifndef YOKE_LIB_AUTOPILOT_VEHICLE_H
#define YOKE_LIB_AUTOPILOT_VEHICLE_H

#include <poll.h>
#include <signal.h>
#include <sys/socket.h>

#include "adapters/lib/autopilot/protocol.h"
#include "shm/base/options.h"
#include "shm/yoke.h"

struct settings {
    const char *name, *host, *command;
    struct words objects, outputs;
    uint64_t port, instance;
    double period;
};

struct sensor {
    bool is_present;
    yoke_signal quantities[2], link_pose;
    struct quat mount;             /* in its link */
    double period_steps;           /* as in shm/base/sampling.h */
    uint64_t delay_steps, samples; /* the second counts those up to the last that was sent */
};

struct vehicle {
    const struct protocol *protocol;
    const char *name;
    unsigned instance;
    yoke_client *client;
    bool has_committed; /* and has not had the frame yet */
    bool is_absent;     /* it has left the world, and no longer holds time */
    bool has_stepped;   /* under an autopilot, since the last reset */

    /* wiring.c */
    double *controls;
    struct wire *wires;
    size_t wire_count;

    /* sensors.c */
    uint64_t generation; /* of the directory in which they were found */
    yoke_signal pose, twist;
    struct quat world_to_ned;
    struct sensor sensors[SENSOR_COUNT];
    struct readings readings;
    double time_offset; /* of the autopilot's clock from the simulation's */

    /* connection.c */
    int listener;   /* of a stream, else -1 */
    int descriptor; /* that messages go through, or -1 */
    bool is_connected;
    unsigned port;
    const char *address;
    struct sockaddr_storage peer; /* of datagrams */
    socklen_t peer_size;
    struct session session;
    uint8_t message[MOST_MESSAGE_BYTES]; /* the last one sent */
    size_t message_size;
    int64_t sent_ns;
    bool was_called_silent;

    /* launch.c */
    pid_t pid, group; /* of the command: 0 once it has ended, and once all it started is killed */
    bool has_ever_connected;
};

struct fleet {
    const struct protocol *protocol;
    struct settings settings;
    struct arena arena;
    struct report report;
    yoke_client *tool; /* an observer, whose commands do not wait for the vehicles' turn */
    struct vehicle *vehicles;
    size_t count;
    struct pollfd *descriptors; /* room for two of each vehicle */
    int64_t yield_again_ns;
    const volatile sig_atomic_t *signalled;
};

#define FOR_EACH_VEHICLE(vehicle, fleet)                                                           \
    for (struct vehicle * (vehicle) = (fleet)->vehicles;                                           \
         (vehicle) < (fleet)->vehicles + (fleet)->count; (vehicle)++)

/* Unless said otherwise, a function that returns int gives 0, or -1 with an error in the report. */

/* ---- wiring.c */

/* Whether the object has rotors, or a file that wires it to an autopilot. */
bool wiring_can_fly(struct fleet *fleet, const char *object);

/* The instance that the object's file names, or NaN. */
double wiring_instance(struct fleet *fleet, const char *object);

/* Gives every vehicle its wires: from its file, or else in order; and then from the settings. */
int wiring_build(struct fleet *fleet);

/* Says which output drives which control, for each vehicle that differs from the one before it. */
void wiring_log(struct fleet *fleet);

/* Sets the vehicle's draft from its autopilot's outputs. */
void wiring_apply(struct vehicle *vehicle);

/* ---- sensors.c */

int sensors_find(struct vehicle *vehicle, struct report *report);

/* Updates the readings. Returns false if the vehicle is not in the frame. */
bool sensors_read(struct vehicle *vehicle, const yoke_frame *frame);

/* ---- connection.c */

int connection_open(struct fleet *fleet, struct vehicle *vehicle, unsigned port);
void connection_close(struct vehicle *vehicle);

/* Takes the autopilot that is waiting at the listener, in place of any other. */
void connection_accept(struct vehicle *vehicle);

/* Reads what has come, without blocking. */
void connection_receive(struct vehicle *vehicle);

/* Sends the readings. */
void connection_send(struct vehicle *vehicle);

/* Forgets the autopilot, and all that it has sent. */
void connection_forget(struct vehicle *vehicle);

/* ---- launch.c. These do nothing unless the settings have a command. */

int launch_start(struct fleet *fleet, struct vehicle *vehicle);
void launch_stop(struct vehicle *vehicle);

/* Says so if the command has ended. */
void launch_check(struct fleet *fleet, struct vehicle *vehicle);

/* ---- lockstep.c */

/* Returns the yoke_result that ended it, or YOKE_OK after a signal. */
int lockstep_run(struct fleet *fleet);

#endif
