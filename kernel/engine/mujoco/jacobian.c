/* The Jacobians of rows that act between two bodies. */
#include "kernel/engine/mujoco/plugin.h"

static inline void add_column(struct engine *engine, struct jacobian *jacobian, struct body body,
                              int dof, struct vec3 point, double sign)
{
    const struct system *system = body.system;
    struct screw motion = screw_of(system->data->cdof, (size_t)dof);
    motion.linear =
        twist_at(motion, vec3_sub(point, center_of(system->model, system->data, body.index)));
    size_t number = system->first_dof + (size_t)dof;
    double inverse_mass =
        engine->solver.tree_of[number] == NONE ? 0 : 1 / mass_diagonal(system, (size_t)dof);
    jacobian_add(jacobian, number, motion, sign, inverse_mass);
}

/* Up from each body to the world, or to where the two ways meet. */
struct jacobian find_jacobian(struct engine *engine, const struct body *bodies, struct vec3 point)
{
    struct jacobian jacobian = {.items = engine->columns};
    int next[2] = {-1, -1};
    for (size_t side = 0; side < 2; side++) {
        if (!bodies[side].system)
            continue;
        next[side] = last_dof(bodies[side].system->model, bodies[side].index);
        if (next[side] >= 0 && bodies[side].system->native)
            join_solver(engine, bodies[side].system);
    }
    while (bodies[0].system == bodies[1].system ? next[0] != next[1]
                                                : next[0] >= 0 || next[1] >= 0) {
        size_t side = bodies[0].system == bodies[1].system ? next[1] > next[0] : next[1] >= 0;
        add_column(engine, &jacobian, bodies[side], next[side], point, side ? 1 : -1);
        next[side] = bodies[side].system->model->dof_parentid[next[side]];
    }
    return jacobian;
}
