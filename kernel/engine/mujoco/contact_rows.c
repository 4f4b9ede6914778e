/* Gives the solver the contacts of the neutral system, and those between objects. */
#include "kernel/engine/mujoco/flight.h"

/* Bodies whose spins differ by less than this, in rad/s and as a share, turn together. */
#define SAME_SPIN 0.1
#define SAME_SPIN_SHARE 0.05

/* A point that slips by less than this share of its bodies' speed rolls. */
#define ROLLING_SLIP 0.2

/* It covers surfaces whose radius of curvature is up to twice this many times the lever. */
#define ROLLING_ERROR 4.0

/* A link that turns about an upright axis, sunk in the floor, cannot be pushed out of it. A normal
 * row would only make up a load, and friction with it. */
static bool can_part(const struct levers *levers, struct vec3 normal)
{
    double ease = 0;
    for (const struct lever *lever = levers->items; lever < levers->items + levers->count;
         lever++) {
        double along = vec3_dot(lever->motion.linear, normal);
        ease += along * along * lever->mobility;
    }
    return ease > 1e-8 * levers->shift_ease;
}

/* The spatial acceleration with which each body's path bends within a step, whatever the solve
 * gives: joints move at even speed, and a lone rigid body flies free. */
void find_curvatures(struct engine *engine)
{
    for (const struct system *s = engine->systems; s < engine->systems + engine->system_count;
         s++) {
        struct screw *sums = engine->curvatures + s->first_freedom;
        for (size_t i = 0; i < (size_t)s->model->nv; i++) {
            int parent = s->model->dof_parentid[i];
            sums[i] = screw_add(parent < 0 ? (struct screw){0} : sums[parent],
                                screw_of(s->data->cdof_dot, i), s->data->qvel[i]);
            if (!s->native)
                sums[i] =
                    screw_add(sums[i], screw_of(s->data->cdof, i), engine->spin_accelerations[i]);
        }
    }
}

/* How the second body's point moves against the first's as the step starts. */
struct slippage {
    struct screw twist, curvature;
    double speed;  /* of both bodies' middles, in sum */
    bool together; /* they move as one */
};

static struct slippage find_slippage(const struct engine *engine, const struct body *bodies,
                                     struct vec3 point)
{
    struct slippage sum = {0};
    double spin = 0;
    for (size_t side = 0; side < 2; side++) {
        const struct system *s = bodies[side].system;
        int last = s ? last_freedom(s->model, bodies[side].index) : -1;
        if (last < 0)
            continue;
        struct vec3 arm = vec3_sub(point, center_of(s->model, s->data, bodies[side].index));
        struct screw twist = screw_of(s->data->cvel, bodies[side].index);
        struct screw curvature = engine->curvatures[s->first_freedom + (size_t)last];
        sum.speed += vec3_norm(twist.linear);
        twist.linear = twist_at(twist, arm);
        curvature.linear =
            vec3_add(twist_at(curvature, arm), vec3_cross(twist.angular, twist.linear));
        sum.twist = screw_add(sum.twist, twist, side ? 1 : -1);
        sum.curvature = screw_add(sum.curvature, curvature, side ? 1 : -1);
        spin = vec3_norm(twist.angular);
    }
    sum.together = vec3_norm(sum.twist.angular) < SAME_SPIN + SAME_SPIN_SHARE * spin &&
                   vec3_norm(sum.twist.linear) <
                       LIKELY_STUCK + step_of(engine) * vec3_norm(sum.curvature.linear);
    return sum;
}

/* Where a lone body rolls unevenly, as an egg does, its lever from the centre of mass changes
 * within the step, and it must roll with the mean. How its height changes depends on how the
 * surfaces curve, which is not known: so it ends up to `*error` off the surface either way, and the
 * next step closes that gap whatever its sign. Without both, it would lose energy. */
static struct vec3 rolling_bend(const struct engine *engine, const struct body *bodies,
                                const struct contact_point *point, struct vec3 spin, double *error)
{
    struct vec3 levers = {0}, roll = vec3_scale(vec3_cross(spin, point->normal), step_of(engine));
    double longest = 0;
    for (size_t side = 0; side < 2; side++) {
        const struct system *s = bodies[side].system;
        int last = s ? last_freedom(s->model, bodies[side].index) : -1;
        if (last < 0)
            continue;
        if (s->native || !flight_of(engine, (size_t)last)->rigid)
            return (struct vec3){0};
        struct vec3 lever =
            vec3_sub(point->position, center_of(s->model, s->data, bodies[side].index));
        levers = vec3_add(levers, vec3_scale(lever, side ? 1 : -1));
        longest = fmax(longest, vec3_dot(lever, lever));
    }
    *error = fmin(ROLLING_ERROR * vec3_dot(roll, roll) * sqrt(longest), CONTACT_SLOP);
    return vec3_scale(roll, -vec3_dot(roll, levers) / (2 * step_of(engine)));
}

/* Which of its models remembers a point: the second, unless that cannot move. */
static size_t keeper_of(const struct engine *engine, const struct contact_point *point)
{
    struct body second = body_of(engine, point->models[1], point->links[1]);
    return second.system && last_freedom(second.system->model, second.index) >= 0;
}

/* What is carried along a curve, on a turntable or in a gripper, would creep outwards if it took
 * its carrier's velocity. It takes the chord, which leans half a step into the curve. */
static void add_contact(struct engine *engine, const struct contact_point *point)
{
    struct body bodies[2] = {body_of(engine, point->models[0], point->links[0]),
                             body_of(engine, point->models[1], point->links[1])};
    struct levers levers = find_levers(engine, bodies, point->position);
    if (!can_part(&levers, point->normal))
        return;
    struct slippage slippage = find_slippage(engine, bodies, point->position);
    double step = step_of(engine), speed = vec3_dot(slippage.twist.linear, point->normal);
    struct screw bend =
        screw_add((struct screw){0}, slippage.curvature, slippage.together ? step / 2 : 0);
    double error = 0, sunk = -point->gap;
    if (!slippage.together && vec3_norm(slippage.twist.linear) < ROLLING_SLIP * slippage.speed)
        bend.linear = rolling_bend(engine, bodies, point, slippage.twist.angular, &error);
    size_t side = keeper_of(engine, point);
    struct contact_start start = {
        point,
        &levers,
        recall_contact(&engine->mappings[point->models[side]].memories, point->links[side],
                       point->position, step * slippage.speed),
        speed,
        least_contact_speed(point, speed, engine->world),
        .push_out = sunk > 0 && sunk < error ? sunk / step : 0,
        .offset = bend,
        .rests = slippage.together || vec3_norm(slippage.twist.linear) < LIKELY_STUCK,
        .together = slippage.together};
    add_contact_point(&engine->solver, &start, step);
}

void add_contact_rows(struct engine *engine)
{
    const struct collider *collider = engine->collider;
    engine->reaction_count = collider->point_count;
    engine->reactions = pool_reserve(&engine->reaction_pool, &engine->arena, collider->point_count,
                                     sizeof *engine->reactions);
    for (size_t i = 0; i < collider->point_count; i++) {
        size_t first = engine->solver.row_count;
        add_contact(engine, &collider->points[i]);
        engine->reactions[i] =
            (struct reaction){first, .row_count = engine->solver.row_count - first};
    }
}

void collect_reactions(struct engine *engine)
{
    for (size_t i = 0; i < engine->reaction_count; i++) {
        const struct contact_point *point = &engine->collider->points[i];
        if (read_reaction(&engine->solver, point, &engine->reactions[i], step_of(engine)))
            for (size_t side = 0; side < 2; side++)
                note_push(body_of(engine, point->models[side], point->links[side]));
    }
}

/* Enough for ordinary use, so that a step seldom has to allocate. */
void reserve_memories(struct engine *engine)
{
    const struct world *world = engine->setup.world;
    for (size_t i = 0; i < world->model_count; i++)
        if (world->models[i].base == BASE_FREE || world->models[i].axis_count)
            pool_grow(&engine->mappings[i].memories.pool, &engine->arena,
                      4 + world->models[i].axis_count, sizeof(struct memory));
    pool_grow(&engine->reaction_pool, &engine->arena, 128, sizeof *engine->reactions);
}

void forget_contacts(struct engine *engine)
{
    for (size_t i = 0; i < engine->setup.world->model_count; i++)
        engine->mappings[i].memories.count = 0;
}

void remember_contacts(struct engine *engine)
{
    forget_contacts(engine);
    for (size_t i = 0; i < engine->reaction_count; i++) {
        const struct contact_point *point = &engine->collider->points[i];
        size_t side = keeper_of(engine, point);
        remember_contact(&engine->mappings[point->models[side]].memories, &engine->arena,
                         point->links[side], point, &engine->reactions[i], step_of(engine));
    }
}
