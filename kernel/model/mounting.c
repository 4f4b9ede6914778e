#include "kernel/model/mounting.h"

#include <string.h>

size_t world_parent_of(const struct world *world, size_t model)
{
    const char *name = world->models[model].mounting.parent;
    return name ? world_find_model(world, name, strlen(name), NULL) : NONE;
}

size_t world_vehicle_of(const struct world *world, size_t model)
{
    size_t parent = world_parent_of(world, model);
    return parent == NONE ? model : world_vehicle_of(world, parent);
}

size_t world_mounting_depth(const struct world *world, size_t model)
{
    size_t depth = 0;
    while ((model = world_parent_of(world, model)) != NONE)
        depth++;
    return depth;
}

size_t world_carrying_link(const struct world *world, size_t model, size_t carrier)
{
    for (size_t parent; (parent = world_parent_of(world, model)) != NONE; model = parent)
        if (parent == carrier)
            return world->models[model].mounting.link;
    return NONE;
}

static void place_with_parents(struct world *world, size_t index)
{
    size_t parent = world_parent_of(world, index);
    if (parent == NONE)
        return;
    place_with_parents(world, parent);
    struct arena scratch = {0};
    struct model *model = &world->models[index];
    struct link_state *links =
        ARENA_NEW(&scratch, struct link_state, world->models[parent].link_count);
    model_link_states(&world->models[parent], links);
    struct link_state root = link_state_at(links[model->mounting.link], model->mounting.pose);
    model->pose = root.pose;
    model->twist = root.twist;
    arena_free(&scratch);
}

void world_place_mounted(struct world *world)
{
    for (size_t i = 0; i < world->model_count; i++)
        place_with_parents(world, i);
}
