/* The Jacobians of rows that act between two bodies. */
#include "kernel/engine/mujoco/plugin.h"

/* In metres. No point counts as nearer to an axis than this, where a row's weight is chosen. */
#define LEAST_LEVER 1e-3

static inline void add_lever(struct engine *engine, struct levers *levers, struct body body,
                             int freedom, struct vec3 point, double sense)
{
    const struct system *system = body.system;
    struct screw motion = screw_of(system->data->cdof, (size_t)freedom);
    motion.linear =
        twist_at(motion, vec3_sub(point, center_of(system->model, system->data, body.index)));
    struct lever *lever = &levers->items[levers->count++];
    size_t number = system->first_freedom + (size_t)freedom;
    double mobility =
        engine->solver.tree_of[number] == NONE ? 0 : 1 / own_inertia(system, (size_t)freedom);
    *lever = (struct lever){number,
                            {vec3_scale(motion.linear, sense), vec3_scale(motion.angular, sense)},
                            sense,
                            mobility};
    double turn = vec3_dot(motion.angular, motion.angular) * mobility;
    levers->shift_ease += vec3_dot(motion.linear, motion.linear) * mobility * (1.0 / 3) +
                          LEAST_LEVER * LEAST_LEVER * turn;
    levers->turn_ease += turn;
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

void add_lever_row(struct solver *solver, const struct levers *levers, bool turns,
                   struct vec3 direction, const struct row *row)
{
    size_t start = solver->entry_count;
    for (const struct lever *lever = levers->items; lever < levers->items + levers->count; lever++)
        solver_add_entry(solver, lever->freedom,
                         vec3_dot(turns ? lever->motion.angular : lever->motion.linear, direction));
    solver_add_row(solver, start, row);
}
