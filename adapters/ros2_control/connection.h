/* What the C files of this package share. It is built outside Yoke's tree too, so it includes only
 * the installed header. */
#ifndef YOKE_ROS2_CONTROL_CONNECTION_H
#define YOKE_ROS2_CONTROL_CONNECTION_H

#include "hardware.h"

#pragma GCC visibility push(hidden)

enum { PATH_BYTES = 1024, JOINT_INTERFACES = 3 };

/* A joint's interfaces, in the order in which their commands win. */
extern const struct joint_interface {
    const char *name;
    yoke_control_mode mode;
} JOINT_INTERFACE[JOINT_INTERFACES];

struct state {
    enum { STATE_ELEMENT, STATE_QUATERNION_OF_RPY, STATE_RELATIVE_POSE } kind;
    yoke_signal signal;
    size_t element;   /* of the signal, or of what is computed from it: w x y z, or a pose */
    yoke_signal base; /* the pose that a relative one is seen from */
};

struct joint {
    char mode_path[PATH_BYTES]; /* the property that switches its motor */
    yoke_signal control, positions;
    size_t element, axis; /* in those two */
    double *draft;
    double commands[JOINT_INTERFACES];
    double next_mode;
};

struct connection {
    yoke_client *client;
    yoke_frame frame;
    size_t users;
    bool is_writer;   /* the manager and a realtime simulation each keep their own pace */
    bool has_written; /* since the last step */
    bool is_pending;  /* a commit has no frame yet */
    struct state *states;
    struct joint *joints;
    yoke_override *switches; /* room for one for each joint */
    size_t state_count, joint_count;
};

extern struct connection connection;

/* Keeps the reason, and returns `result`. */
int refuse(int result, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The same with libyoke's reason, if `result` is an error. */
int checked(int result);

/* The mode that a control's value has for its joint, and whether that can be changed. */
yoke_control_mode mode_of(const yoke_element_info *control);
bool is_switchable(const yoke_element_info *control);

#pragma GCC visibility pop

#endif
