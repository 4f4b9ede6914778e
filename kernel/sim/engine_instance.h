/* An engine, with the world that it was created for. Creating one takes long, so it is reset and
 * used again for any draft that it fits. */
#ifndef YOKE_SIM_ENGINE_INSTANCE_H
#define YOKE_SIM_ENGINE_INSTANCE_H

#include "kernel/sim/draft.h"

struct engine_instance {
    struct arena arena;
    const struct engine_interface *interface;
    uint64_t topology;
    struct world world;
    struct exchange exchange;
    struct engine *engine;
};

/* Created and reset. Its errors, now and later, go to `report`. NULL if it refuses the world. It
 * may save work by what it has in common with `like`, which may be any engine or NULL. */
struct engine_instance *engine_instance_new(const struct engine_interface *interface,
                                            const struct draft *draft,
                                            const struct engine_instance *like,
                                            struct report *report);
void engine_instance_free(struct engine_instance *engine);

/* Whether the draft has its joints and drives, which a reset cannot change. */
bool engine_instance_fits(const struct engine_instance *engine, const struct draft *draft);

/* Starts it from the draft's models. False, with nothing changed, if it does not fit or is NULL. */
bool engine_instance_reset(struct engine_instance *engine, const struct draft *draft);

#endif
