/* Turns the collider's points into rows, and their impulses into wrenches. */
#include <float.h>

#include "kernel/engine/mujoco/flight.h"

/* Slower than this, in m/s or rad/s, friction is first guessed to stick; else to be 0. */
#define LIKELY_STUCK 5e-3

/* In metres. A contact that would end the step nearer than this is first guessed to push. */
#define LIKELY_TOUCHING 1e-5

/* Bodies whose spins differ by less than this, in rad/s and as a share, turn together. */
#define SAME_SPIN 0.1
#define SAME_SPIN_SHARE 0.05

/* A point that slips by less than this share of its bodies' speed rolls. */
#define ROLLING_SLIP 0.2

/* It covers surfaces whose radius of curvature is up to twice this many times the lever. */
#define ROLLING_ERROR 4.0

enum { MOST_ROWS = 6 };

/* What a row of a contact is for. */
struct role {
    bool turns, round;
    struct vec3 direction;
    double friction, slip;
};

/* The normal's comes first. Returns how many there are. */
static size_t find_roles(const struct contact_point *point, struct role *roles)
{
    struct vec3 across[2] = {point->tangent, vec3_cross(point->normal, point->tangent)};
    size_t count = 0;
    roles[count++] = (struct role){.direction = point->normal};
    for (size_t i = 0; i < 2; i++)
        if (point->friction[i] > 0)
            roles[count++] = (struct role){false, i == 0 && is_round_friction(point), across[i],
                                           point->friction[i], point->slip[i]};
    if (point->torsional > 0)
        roles[count++] = (struct role){true, false, point->normal, point->torsional, 0};
    for (size_t i = 0; i < 2 && point->rolling > 0; i++)
        roles[count++] = (struct role){true, i == 0, across[i], point->rolling, 0};
    return count;
}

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

static double part_of(struct screw screw, const struct role *role)
{
    return vec3_dot(role->turns ? screw.angular : screw.linear, role->direction);
}

static void add_friction(struct engine *engine, const struct levers *levers,
                         const struct role *role, struct row *row, const struct memory *memory)
{
    const struct row *normal = &engine->solver.rows[row->normal];
    double ease = role->turns ? levers->turn_ease : levers->shift_ease;
    bool known = memory && normal->multiplier > 0 && ease > 0;
    row->mass = ease > 0 ? 1 / ease : 0;
    row->rigid = role->slip == 0;
    row->weight = HARDNESS * row->mass;
    if (!row->rigid)
        row->weight /= 1 + row->weight * role->slip / step_of(engine);
    row->friction = role->friction;
    row->round = role->round;
    row->guessed = known || (row->sticks && normal->guess > 0);
    row->guess = known ? part_of(memory->trial, role) / row->weight : 0;
    row->multiplier = known ? part_of(memory->impulse, role) : 0;
    row->upper = known ? row->friction * normal->multiplier : row->guessed ? INFINITY : 0;
    row->lower = -row->upper;
    add_lever_row(&engine->solver, levers, role->turns, role->direction, row);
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
    const struct memory *memory = recall_contact(engine, point, step * slippage.speed);
    struct row row = {.target = least_contact_speed(point, speed, engine->world),
                      .weight = STOP_HARDNESS / levers.shift_ease,
                      .upper = INFINITY,
                      .free_speed = vec3_dot(bend.linear, point->normal),
                      .rigid = true,
                      .recovers = true,
                      .gap = point->gap,
                      .point = point,
                      .mass = 1 / levers.shift_ease,
                      .multiplier =
                          memory ? fmax(vec3_dot(memory->impulse.linear, point->normal), 0) : 0};
    if (sunk > 0 && sunk < error)
        row.free_speed -= sunk / step;
    double ending = point->gap + step * speed;
    if (memory && (row.multiplier > 0 || ending > -LIKELY_TOUCHING)) {
        row.guessed = true;
        row.guess = row.multiplier / row.weight;
    } else if (ending < LIKELY_TOUCHING) {
        row.guessed = true;
        row.guess = DBL_EPSILON;
    }
    size_t normal = engine->solver.row_count;
    add_lever_row(&engine->solver, &levers, false, point->normal, &row);
    struct role roles[MOST_ROWS];
    size_t count = find_roles(point, roles);
    bool rests = slippage.together || vec3_norm(slippage.twist.linear) < LIKELY_STUCK;
    row.target = row.gap = 0;
    row.recovers = false;
    row.point = NULL;
    row.normal = normal;
    for (const struct role *role = roles + 1; role < roles + count; role++) {
        row.free_speed = part_of(bend, role);
        row.sticks = rests && (!role->turns || slippage.together);
        add_friction(engine, &levers, role, &row, memory);
    }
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

static void add_part(struct screw *screw, const struct role *role, double size)
{
    struct vec3 *sum = role->turns ? &screw->angular : &screw->linear;
    *sum = vec3_add(*sum, vec3_scale(role->direction, size));
}

void collect_reactions(struct engine *engine)
{
    const struct row *rows = engine->solver.rows;
    double rate = 1 / step_of(engine);
    for (size_t i = 0; i < engine->reaction_count; i++) {
        const struct contact_point *point = &engine->collider->points[i];
        struct reaction *reaction = &engine->reactions[i];
        reaction->wrench = reaction->trial = (struct screw){0};
        if (!reaction->row_count || !(rows[reaction->first_row].impulse > 0))
            continue;
        struct role roles[MOST_ROWS];
        for (size_t k = find_roles(point, roles); k-- > 0;) {
            const struct row *row = &rows[reaction->first_row + k];
            add_part(&reaction->wrench, &roles[k], rate * row->impulse);
            if (k > 0)
                add_part(&reaction->trial, &roles[k], row->weight * row->guess);
        }
        for (size_t side = 0; side < 2; side++)
            note_push(body_of(engine, point->models[side], point->links[side]));
    }
}
