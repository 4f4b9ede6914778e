/* Gives the solver the contacts of the neutral system, and those between objects. */
#include "kernel/engine/mujoco/mechanism.h"

/* Bodies whose spins differ by less than this, in rad/s and as a share, turn together. */
#define SAME_SPIN 0.1
#define SAME_SPIN_SHARE 0.05

/* A point that slips by less than this share of its bodies' speed rolls. */
#define ROLLING_SLIP 0.2

/* A link that turns about an upright axis, sunk in the floor, cannot be pushed out of it. A normal
 * row would only make up a load, and friction with it. */
static bool can_separate(const struct jacobian *jacobian, struct vec3 normal)
{
    double inverse_mass = 0;
    FOR_EACH (column, jacobian->items, jacobian->count) {
        double along = vec3_dot(column->motion.linear, normal);
        inverse_mass += along * along * column->inverse_mass;
    }
    return inverse_mass > 1e-8 * jacobian->linear_inverse_mass;
}

/* The spatial acceleration dJ/dt v of each body, with which its path bends within a step whatever
 * the solve gives. A lone rigid body also has the acceleration of its own spin. */
void find_bias_accelerations(struct engine *engine)
{
    FOR_EACH (s, engine->systems, engine->system_count) {
        struct screw *sums = engine->bias_accelerations + s->first_dof;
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
struct relative_motion {
    struct screw twist, acceleration;
    double speed;  /* of both bodies' middles, in sum */
    bool together; /* they move as one */
};

static struct relative_motion find_relative_motion(const struct engine *engine,
                                                   const struct body *bodies, struct vec3 point)
{
    struct relative_motion sum = {0};
    double spin = 0;
    for (size_t side = 0; side < 2; side++) {
        const struct system *s = bodies[side].system;
        int last = s ? last_dof(s->model, bodies[side].index) : -1;
        if (last < 0)
            continue;
        struct vec3 arm = vec3_sub(point, center_of(s->model, s->data, bodies[side].index));
        struct screw twist = screw_of(s->data->cvel, bodies[side].index);
        struct screw acceleration = engine->bias_accelerations[s->first_dof + (size_t)last];
        sum.speed += vec3_norm(twist.linear);
        twist.linear = twist_at(twist, arm);
        acceleration.linear =
            vec3_add(twist_at(acceleration, arm), vec3_cross(twist.angular, twist.linear));
        sum.twist = screw_add(sum.twist, twist, side ? 1 : -1);
        sum.acceleration = screw_add(sum.acceleration, acceleration, side ? 1 : -1);
        spin = vec3_norm(twist.angular);
    }
    sum.together = vec3_norm(sum.twist.angular) < SAME_SPIN + SAME_SPIN_SHARE * spin &&
                   vec3_norm(sum.twist.linear) <
                       LIKELY_STUCK + step_of(engine) * vec3_norm(sum.acceleration.linear);
    return sum;
}

/* Where a lone body rolls unevenly, as an egg does, the arm from its centre of mass to the contact
 * changes within the step, and it must roll with the mean. Returns the velocity that this adds, and
 * sets `error` to most_rolling_gap. Without both, the body would lose energy. */
static struct vec3 rolling_bias(const struct engine *engine, const struct body *bodies,
                                const struct contact_point *point, struct vec3 spin, double *error)
{
    struct vec3 arms = {0}, roll = vec3_scale(vec3_cross(spin, point->normal), step_of(engine));
    double longest = 0;
    for (size_t side = 0; side < 2; side++) {
        const struct system *s = bodies[side].system;
        int last = s ? last_dof(s->model, bodies[side].index) : -1;
        if (last < 0)
            continue;
        if (s->native || !mechanism_of(engine, (size_t)last)->rigid)
            return (struct vec3){0};
        struct vec3 arm =
            vec3_sub(point->position, center_of(s->model, s->data, bodies[side].index));
        arms = vec3_add(arms, vec3_scale(arm, side ? 1 : -1));
        longest = fmax(longest, vec3_dot(arm, arm));
    }
    *error = most_rolling_gap(roll, sqrt(longest));
    return vec3_scale(roll, -vec3_dot(roll, arms) / (2 * step_of(engine)));
}

/* Which of its two models caches a point: the second, unless that cannot move. */
static size_t caching_side(const struct engine *engine, const struct contact_point *point)
{
    struct body second = body_of(engine, point->models[1], point->links[1]);
    return second.system && last_dof(second.system->model, second.index) >= 0;
}

/* What is carried along a curve, on a turntable or in a gripper, would creep outwards if it took
 * its carrier's velocity. So the rows get a bias of half a step of the relative acceleration, and
 * it moves along the chord of that curve. */
static void add_contact(struct engine *engine, const struct contact_point *point)
{
    struct body bodies[2] = {body_of(engine, point->models[0], point->links[0]),
                             body_of(engine, point->models[1], point->links[1])};
    struct jacobian jacobian = find_jacobian(engine, bodies, point->position);
    if (!can_separate(&jacobian, point->normal))
        return;
    struct relative_motion relative = find_relative_motion(engine, bodies, point->position);
    double step = step_of(engine), speed = vec3_dot(relative.twist.linear, point->normal);
    struct screw bias =
        screw_add((struct screw){0}, relative.acceleration, relative.together ? step / 2 : 0);
    double error = 0, sunk = -point->gap;
    if (!relative.together && vec3_norm(relative.twist.linear) < ROLLING_SLIP * relative.speed)
        bias.linear = rolling_bias(engine, bodies, point, relative.twist.angular, &error);
    size_t side = caching_side(engine, point);
    struct contact_start start = {
        point,
        &jacobian,
        find_cached_contact(&engine->objects[point->models[side]].cache, point->links[side], point,
                            step * relative.speed),
        speed,
        least_contact_speed(point, speed, engine->world),
        .push_out = sunk > 0 && sunk < error ? sunk / step : 0,
        .offset = bias,
        .rests = relative.together || vec3_norm(relative.twist.linear) < LIKELY_STUCK,
        .together = relative.together};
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
void reserve_caches(struct engine *engine)
{
    const struct world *world = engine->setup.world;
    for (size_t i = 0; i < world->model_count; i++)
        if (world->models[i].base == BASE_FREE || world->models[i].axis_count)
            pool_grow(&engine->objects[i].cache.pool, &engine->arena,
                      4 + world->models[i].axis_count, sizeof(struct cached_contact));
    pool_grow(&engine->reaction_pool, &engine->arena, 128, sizeof *engine->reactions);
}

void clear_caches(struct engine *engine)
{
    FOR_EACH (object, engine->objects, engine->setup.world->model_count)
        object->cache.count = 0;
}

void cache_contacts(struct engine *engine)
{
    clear_caches(engine);
    for (size_t i = 0; i < engine->reaction_count; i++) {
        const struct contact_point *point = &engine->collider->points[i];
        size_t side = caching_side(engine, point);
        cache_contact(&engine->objects[point->models[side]].cache, &engine->arena,
                      point->links[side], point, &engine->reactions[i], step_of(engine));
    }
}
