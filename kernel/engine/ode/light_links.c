/* The method of light_links.h in body coordinates, and a bound on the energy of a chain that snaps
 * tight. */
#include "kernel/engine/light_links.h"
#include "kernel/engine/ode/plugin.h"

/* In radians: a step does not follow a chain in which a link with added inertia turns further than
 * the first, or a joint ends further open than the second. */
#define LONGEST_TURN 0.07
#define WIDEST_DEVIATION 5e-4

/* A loop keeps its links from vibrating, and at a dead point a light one may hold all of its
 * energy, which added inertia would change. */
static bool is_open_chain(struct island *island)
{
    for (const struct constraint *c = island->constraints; c; c = c->next)
        if (closes_loop(c))
            return false;
    return island->constraints;
}

/* Returns true if the island should be solved again. */
bool add_inertia(struct engine *engine, struct island *island)
{
    struct body *bodies = engine->bodies;
    double step = engine->world->step_size;
    if (!is_open_chain(island))
        return false;
    for (struct body *body = island->bodies; body; body = body->next_body)
        body->stiffness = 0;
    for (const struct row *row = island->rows; row; row = row->next) {
        for (int side = 0; side < 2 && row->locks && !row_turns(row); side++) {
            struct body *body = &bodies[side ? row->body : row->other];
            body->stiffness +=
                fabs(vec3_dot(row->force, vec3_sub(row->point, body->now.pose.position)));
        }
    }
    bool again = false;
    for (struct body *body = island->bodies; has_links(body); body = body->next_body) {
        double moment = step * step * body->stiffness, own = mean_moment(body);
        if (own + body->added_moment < BODY_TUNING.least * moment && moment < LARGEST_STATE) {
            body->added_moment = BODY_TUNING.raised * moment - own;
            again = true;
        }
    }
    return again;
}

/* The mean spin of the links, weighted by their added inertia. */
struct vec3 chain_spin(const struct island *island)
{
    struct vec3 sum = {0};
    double total = 0;
    for (const struct body *body = island->bodies; body; body = body->next_body) {
        sum = vec3_add(sum, vec3_scale(body->now.twist.angular, body->added_moment));
        total += body->added_moment;
    }
    return vec3_scale(sum, total > 0 ? 1 / total : 0);
}

static bool snaps(const struct engine *engine, struct island *island)
{
    bool raised = false, fast = false, opened = false;
    for (const struct body *body = island->bodies; has_links(body); body = body->next_body) {
        raised |= body->added_moment > 0;
        fast |= vec3_norm(body->solved.angular) * engine->world->step_size > LONGEST_TURN;
    }
    for (const struct constraint *c = island->constraints; c; c = c->next)
        opened |= angle_of(engine, c, c->deviation) > WIDEST_DEVIATION;
    return (raised && fast) || opened;
}

static double kinetic_energy(const struct body *body, struct screw twist)
{
    struct vec3 spin = quat_unrotate(body->now.pose.rotation, twist.angular);
    return (body->mass * vec3_dot(twist.linear, twist.linear) +
            vec3_dot(spin, tensor_apply(body->inertia, spin))) /
           2;
}

/* The work of all forces in the step. That of a joint counts only if it ties the island to a
 * prescribed body. */
static double work_on(const struct engine *engine, struct island *island)
{
    const struct body *bodies = engine->bodies;
    double power = 0;
    for (const struct body *body = island->bodies; has_links(body); body = body->next_body) {
        struct screw sum = screw_add(body->now.twist, body->solved, 1);
        power +=
            vec3_dot(body->force.linear, sum.linear) + vec3_dot(body->force.angular, sum.angular);
    }
    for (const struct row *row = island->rows; row; row = row->next) {
        for (int side = 0; side < 2 && !row->inactive; side++) {
            const struct body *body = &bodies[side ? row->body : row->other];
            struct link_state sum = {body->now.pose, screw_add(body->now.twist, body->solved, 1)};
            double share = vec3_dot(row->force, row_turns(row) ? sum.twist.angular
                                                               : velocity_at(&sum, row->point));
            if (body->dynamic != row->locks)
                power += side == body->dynamic ? share : -share;
        }
    }
    return power * engine->world->step_size / 2;
}

/* Where a chain snaps tight faster than a step can follow, its joints could feed it energy without
 * end. Its motion is then slowed to the energy that it had and was given. */
void cap_energy(struct engine *engine, struct island *island)
{
    island->snaps = is_open_chain(island) && snaps(engine, island);
    if (!island->snaps)
        return;
    double due = work_on(engine, island), energy = 0;
    for (const struct body *body = island->bodies; has_links(body); body = body->next_body) {
        due += kinetic_energy(body, body->now.twist);
        energy += kinetic_energy(body, body->solved);
    }
    if (!(energy > due && energy > 0))
        return;
    double scale = sqrt(fmax(due, 0) / energy);
    for (struct body *body = island->bodies; has_links(body); body = body->next_body)
        body->next.twist = screw_add((struct screw){0}, body->next.twist, scale);
    for (const struct constraint *c = island->constraints; c; c = c->next)
        for (size_t k = 0; k < joint_of(engine, c)->axis_count; k++)
            dofs_of(engine, c)[k].next_velocity *= scale;
}
