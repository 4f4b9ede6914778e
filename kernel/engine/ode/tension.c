/* A light link that carries a great force vibrates across it, as a string does. A force f at a
 * lever r from its centre of mass gives it a stiffness of up to f r against turning, and a step h
 * follows that only if its moment of inertia is over h^2 f r / 4. A link with too little is lent
 * more for the solve (Andrews, Teichmann and Kry, "Geometric Stiffness for Real-time Constrained
 * Multibody Dynamics", 2017). Beside the inertia of what pulls on it, that is slight. */
#include "kernel/engine/ode/plugin.h"

/* Of h^2 f r: the least moment that a link may have, and what it is then given. */
#define LEAST_MOMENT 0.3
#define LENT_MOMENT 0.5

/* A loop keeps its links from vibrating, and at a dead point a light one may hold all of its
 * energy, which lending would change. */
static bool is_open_chain(const struct engine *engine, size_t island)
{
    size_t first = engine->bodies[island].first_coupling;
    for (size_t i = first; i != NONE; i = engine->couplings[i].next)
        if (closes_loop(&engine->couplings[i]))
            return false;
    return first != NONE;
}

/* Returns true if the island should be solved again. */
bool lend_inertia(struct engine *engine, size_t island)
{
    struct body *bodies = engine->bodies;
    double step = engine->world->step_size;
    if (!is_open_chain(engine, island))
        return false;
    for (size_t i = island; i != NONE; i = bodies[i].next_body)
        bodies[i].stiffness = 0;
    for (size_t i = bodies[island].first_row; i != NONE; i = engine->rows[i].next) {
        const struct row *row = &engine->rows[i];
        for (int side = 0; side < 2 && row->locks && !row_turns(row); side++) {
            struct body *body = &bodies[side ? row->body : row->other];
            body->stiffness +=
                fabs(vec3_dot(row->force, vec3_sub(row->point, body->now.pose.position)));
        }
    }
    bool again = false;
    for (size_t i = island; i < engine->first_pinion; i = bodies[i].next_body) {
        double moment = step * step * bodies[i].stiffness, own = mean_moment(&bodies[i]);
        if (own + bodies[i].lent_moment < LEAST_MOMENT * moment && moment < LARGEST_STATE) {
            bodies[i].lent_moment = LENT_MOMENT * moment - own;
            again = true;
        }
    }
    return again;
}
