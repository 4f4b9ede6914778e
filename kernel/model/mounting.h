/* Models that are mounted on a link of another, as a gripper is on an arm.
 *
 * A mounted model stays a model of its own. If its parent link is the root of a fixed base, it has
 * a fixed base too, which is put in the right place. Otherwise it rides: to an engine it has a free
 * base, which a weld holds to the parent link. To users that base has no degrees of freedom. */
#ifndef YOKE_MODEL_MOUNTING_H
#define YOKE_MODEL_MOUNTING_H

#include "kernel/model/kinematics.h"

static inline bool model_rides(const struct model *model)
{
    return model->mounting.parent && model->base == BASE_FREE;
}

/* Whether its generalised coordinates begin with those of its base. */
static inline bool model_has_base_dofs(const struct model *model)
{
    return model->base != BASE_FIXED && !model->mounting.parent;
}

/* The model that this one is mounted on, or NONE. */
size_t world_parent_of(const struct world *world, size_t model);

/* The model that bears this one and is not mounted itself; or this one, if it is not mounted. */
size_t world_vehicle_of(const struct world *world, size_t model);

/* How many mountings lie between it and a model that has none. */
size_t world_mounting_depth(const struct world *world, size_t model);

/* The link of `carrier` that bears `model`, directly or through other models; or NONE. */
size_t world_carrying_link(const struct world *world, size_t model, size_t carrier);

/* Whether `model` is `carrier` or is borne by it. Then `carrier` cannot be mounted on `model`. */
static inline bool world_is_or_bears(const struct world *world, size_t carrier, size_t model)
{
    return carrier == model || world_carrying_link(world, model, carrier) != NONE;
}

/* Sets the starting pose and twist of every mounted model from its parent's. */
void world_place_mounted(struct world *world);

#endif
