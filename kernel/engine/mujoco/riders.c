/* Models that ride on a link of another: see kernel/model/mounting.h.
 *
 * A weld's rows pass the forces between the two, and give both the same velocity. They would let
 * the poses drift apart a little, so after each step the rider's base is put exactly where its
 * parent link has it. */
#include "kernel/engine/mujoco/plugin.h"

void lay_out_riders(struct engine *engine)
{
    const struct world *world = engine->setup.world;
    for (size_t depth = 1, deepest = 1; depth <= deepest; depth++) {
        for (size_t i = 0; i < world->model_count; i++) {
            const struct model *model = &world->models[i];
            size_t own = model_rides(model) ? world_mounting_depth(world, i) : 0;
            deepest = own > deepest ? own : deepest;
            if (own != depth)
                continue;
            struct body parent = link_body(engine, world_parent_of(world, i), model->mounting.link);
            *ARENA_APPEND(&engine->arena, engine->riders, engine->rider_count) =
                (struct rider){i, depth, parent};
            *ARENA_APPEND(&engine->arena, engine->welds, engine->weld_count) =
                (struct body_weld){{parent, link_body(engine, i, model->order[0])},
                                   model->mounting.pose,
                                   .holds_rider = true};
        }
    }
}

void place_riders(struct engine *engine)
{
    FOR_EACH (rider, engine->riders, engine->rider_count) {
        const struct system *system = rider->parent.system;
        if (rider == engine->riders || rider[-1].depth != rider->depth ||
            rider[-1].parent.system != system)
            move_bodies(system->model, system->data);
        place_base(&engine->objects[rider->model],
                   link_state_at(read_body(system, rider->parent.index),
                                 engine->setup.world->models[rider->model].mounting.pose));
    }
}
