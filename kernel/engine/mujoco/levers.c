/* The Jacobians of rows that act between two bodies. */
#include "kernel/engine/mujoco/plugin.h"

static inline void add_lever(struct engine *engine, struct levers *levers, struct body body,
                             int freedom, struct vec3 point, double sense)
{
    const struct system *system = body.system;
    struct screw motion = screw_of(system->data->cdof, (size_t)freedom);
    motion.linear =
        twist_at(motion, vec3_sub(point, center_of(system->model, system->data, body.index)));
    size_t number = system->first_freedom + (size_t)freedom;
    double mobility =
        engine->solver.tree_of[number] == NONE ? 0 : 1 / own_inertia(system, (size_t)freedom);
    levers_add(levers, number, motion, sense, mobility);
}

/* Up from each body to the world, or to where the two ways meet. */
struct levers find_levers(struct engine *engine, const struct body *bodies, struct vec3 point)
{
    struct levers levers = {.items = engine->levers};
    int next[2] = {-1, -1};
    for (size_t side = 0; side < 2; side++) {
        if (!bodies[side].system)
            continue;
        next[side] = last_freedom(bodies[side].system->model, bodies[side].index);
        if (next[side] >= 0 && bodies[side].system->native)
            join_solver(engine, bodies[side].system);
    }
    while (bodies[0].system == bodies[1].system ? next[0] != next[1]
                                                : next[0] >= 0 || next[1] >= 0) {
        size_t side = bodies[0].system == bodies[1].system ? next[1] > next[0] : next[1] >= 0;
        add_lever(engine, &levers, bodies[side], next[side], point, side ? 1 : -1);
        next[side] = bodies[side].system->model->dof_parentid[next[side]];
    }
    return levers;
}
