/* Calls into an FMU's library, the same for FMI 2.0 and 3.0. */
#ifndef YOKE_FMI_INSTANCE_H
#define YOKE_FMI_INSTANCE_H

#include "adapters/fmi/fmi2.h"
#include "adapters/fmi/import/description.h"

/* The values that are exchanged with the FMU, each a list of batches. */
struct exchange {
    struct batch *structure, *parameters, *inputs, *outputs;
};

/* Start from a zeroed one with the members up to `report` set. */
struct instance {
    const char *name, *folder;
    const struct description *description;
    struct exchange *exchange;
    bool logging;
    struct arena *arena;
    struct report *report; /* errors have no place, and do not name the FMU */

    void *library, *handle;
    const char *resources;
    struct fmi2_callbacks callbacks;
    void (*do_step)(void);
    bool ended; /* it has asked for the simulation to end */
};

int instance_load(struct instance *instance);

/* Makes a fresh instance, in place of any there was, and takes it through initialisation with the
 * parameters and inputs. Afterwards, as after a step, the outputs are those of its new time. */
int instance_start(struct instance *instance, double time);

int instance_step(struct instance *instance, double time, double span);

/* Its state as `size` bytes, after `gap` zeroed ones. NULL with an error. */
void *instance_save(const struct instance *instance, size_t gap, size_t *size, struct arena *arena);

/* Gives a started instance such a state, and fetches its outputs. */
int instance_restore(const struct instance *instance, const void *bytes, size_t size);

/* Terminates and frees it. Do not call this after an error: many FMUs then crash. */
void instance_end(struct instance *instance);

#endif
