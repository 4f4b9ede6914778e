/* The simulation's objects in Click's terms: what each reports, and what a client controls. */
#ifndef YOKE_CLICK_MAPPING_H
#define YOKE_CLICK_MAPPING_H

#include "adapters/click/wire.h"
#include "shm/base/options.h"
#include "shm/yoke.h"

struct control {
    char *name;
    yoke_control_mode mode;
    value_type type;
    double scale; /* a client's value for a control of 1 */
    const char *group;
    size_t index_in_group;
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

struct mapped_object {
    char *name;
    yoke_signal pose, joints[JOINT_SIGNALS];
    char **axes;
    yoke_signal *wrenches; /* of each axis's joint; NULL unless joint forces are reported */
    struct control *controls, *events; /* only those that the adapter claims */
    struct sensor *sensors;
    size_t axis_count, control_count, event_count, sensor_count;
};

struct mapping {
    struct mapped_object *objects; /* sorted by name */
    size_t count;
};

/* What the settings ask for. */
struct mapping_options {
    struct words groups; /* that clients control, whenever they are in the world */
    bool joint_forces;
};

/* Lists the control groups that --objects names, directly or by their object. */
int mapping_choose_groups(yoke_client *sim, struct words wanted, struct words *groups,
                          struct arena *arena, struct report *report);

/* Asks the kernel for the wrenches of all joints. Returns a yoke_result. */
int mapping_watch_joints(yoke_client *sim, struct arena *arena);

struct mapping mapping_read(yoke_client *sim, struct mapping_options options, struct arena *arena);

/* Returns a yoke_result. */
int mapping_claim(struct mapping *mapping, yoke_client *sim);

/* NULL if there is none of that name. */
const struct mapped_object *mapping_find(const struct mapping *mapping, const char *name);

#endif
