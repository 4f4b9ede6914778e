/* The simulation's objects in Click's terms: what each reports, and what a client controls. */
#ifndef YOKE_CLICK_CAST_H
#define YOKE_CLICK_CAST_H

#include "adapters/click/wire.h"
#include "shm/util/options.h"
#include "shm/yoke.h"

struct control {
    char *name;
    yoke_control_mode mode;
    value_type type;
    const char *group;
    size_t rank;   /* in that group's draft */
    double *draft; /* NULL until claimed */
};

struct quantity {
    value_type type;
    yoke_signal signal;
};

struct sensor {
    char *name;
    struct quantity *quantities;
    size_t quantity_count;
};

enum { JOINT_POSITION, JOINT_VELOCITY, JOINT_EFFORT, JOINT_SIGNALS };

struct actor {
    char *name;
    yoke_signal pose, joints[JOINT_SIGNALS];
    char **axes;
    struct control *controls, *events; /* only those that the adapter claims */
    struct sensor *sensors;
    size_t axis_count, control_count, event_count, sensor_count;
};

struct cast {
    struct actor *actors; /* by name */
    size_t count;
};

/* `wanted` names the objects and control groups that clients control; if it is empty, all. */
int cast_read(struct cast *cast, yoke_client *sim, struct words wanted, struct arena *arena,
              struct report *report);

/* Returns a yoke_result. After a time-out it can be called again. */
int cast_claim(struct cast *cast, yoke_client *sim);

/* NULL if there is none of that name. */
const struct actor *cast_find(const struct cast *cast, const char *name);

#endif
