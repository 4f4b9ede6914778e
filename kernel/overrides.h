/* The changes to the initial world that a reset may bring; shm/yoke.h lists their paths. */
#ifndef YOKE_OVERRIDES_H
#define YOKE_OVERRIDES_H

#include "kernel/model/model.h"

/* Returns a changed copy in the arena, `world` itself for no overrides, or NULL with an error. */
const struct world *overrides_apply(const struct world *world, const yoke_override *overrides,
                                    size_t count, struct arena *arena, struct report *report);

#endif
