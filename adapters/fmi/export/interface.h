/* Loads a scene as `yoke check` does, and picks the variables of its FMU. */
#ifndef YOKE_FMI_INTERFACE_H
#define YOKE_FMI_INTERFACE_H

#include "shm/base/kernel_process.h"
#include "shm/yoke.h"

struct exported {
    const char *name, *unit;
    double start;
};

struct fmu_interface {
    yoke_client *client; /* the caller detaches it */
    const char *model_name;
    struct exported *variables; /* the inputs, then the outputs */
    size_t input_count, count;
};

/* The signals that match a glob in `only` become outputs; all do if it is empty. Returns an exit
 * status. The kernel prints its own errors. */
int find_interface(struct fmu_interface *interface, const struct kernel_settings *scene,
                   struct words only, struct arena *arena, struct report *report);

#endif
