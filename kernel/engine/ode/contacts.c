/* Tells the collider how the links move, and turns its points into rows. */
#include "kernel/engine/ode/plugin.h"

/* In metres: how much further the middle of a wheel's tread reaches than its two edges. */
#define CROWN (CONTACT_SLOP / 2)

/* In radians. A tread lies flat up to this tilt, which covers a right angle written as 1.57. */
#define FLAT_TILT 0.005

/* The state of a link whose body has the pose of `now` and this twist. */
static struct link_state link_state_with(const struct engine *engine,
                                         const struct collider_link *link, bool solved)
{
    const struct part *part = &engine->figures[link->model].parts[link->link];
    const struct body *body = &engine->bodies[part->body];
    struct link_state center = {body->now.pose, solved ? body->solved : body->now.twist};
    struct pose pose = solved                     ? link->state.pose
                       : body->link == link->link ? body->state.pose
                                                  : pose_compose(body->state.pose, part->pose);
    return (struct link_state){pose, {velocity_at(&center, pose.position), center.twist.angular}};
}

int find_contacts(struct engine *engine)
{
    struct collider *collider = engine->collider;
    if (engine->scenery_moved)
        collider_reset(collider, engine->world);
    size_t count = engine->scenery_moved ? collider->link_count : collider->moving_count;
    for (struct collider_link *link = collider->links; link < collider->links + count; link++)
        link->state = link_state_with(engine, link, false);
    engine->scenery_moved = engine->widened = false;
    engine->first_contact = NONE;
    return collider_find(collider);
}

int widen_contacts(struct engine *engine)
{
    struct collider *collider = engine->collider;
    for (size_t i = 0; i < collider->moving_count; i++)
        collider->links[i].solved = link_state_with(engine, &collider->links[i], true).twist;
    engine->widened = true;
    return collider_widen(collider);
}

static size_t body_of(const struct engine *engine, const struct contact_point *point, int side)
{
    size_t model = point->models[side];
    return model == NONE ? engine->first_pinion - 1
                         : engine->figures[model].parts[point->links[side]].body;
}

/* These rows do not yield to a load, so they need not push out of an overlap to make up for it.
 * Points that all but touch are alike to them, so that they share a load evenly. */
double contact_target(const struct engine *engine, const struct row *row, double speed)
{
    struct contact_point point = {.gap = row->gap < RESTING_DEPTH ? 0 : row->gap,
                                  .restitution = engine->collider->points[row->source].restitution};
    return least_contact_speed(&point, speed, engine->world);
}

/* `source` is the index of the collider's point. */
static void add_contact(struct engine *engine, struct contact_point point, size_t source)
{
    size_t index = add_row(engine, (struct row){ROW_CONTACT, body_of(engine, &point, 1),
                                                body_of(engine, &point, 0), point.position,
                                                point.normal, .limit = ONE_WAY, .gap = point.gap,
                                                .may_repeat = true, .source = source});
    struct row *row = &engine->rows[index];
    row->friction = (struct friction){
        point.tangent,
        {fmin(point.friction[0], LARGEST_STATE), fmin(point.friction[1], LARGEST_STATE)},
        {point.slip[0], point.slip[1]},
        is_round_friction(&point),
        .contact = index};
    row->drift = contact_drift(engine, row);
    double speed = vec3_dot(row->direction, row_motion(engine, row, false));
    row->target = contact_target(engine, row, speed);
    if (point.restitution == 0 && fabs(row->gap) < rolling_error(engine, row))
        row->target = -row->gap / engine->world->step_size;
    row->dormant = !may_close(engine, fmax(row->gap, 0), speed);
    guess_friction(engine, row);
}

/* Whether a body turns without end on a hinge that lies along this line. */
static bool is_wheel(const struct engine *engine, size_t body, struct vec3 line)
{
    size_t coupling = engine->bodies[body].coupling;
    if (coupling == NONE)
        return false;
    const struct coupling *c = &engine->couplings[coupling];
    size_t last = joint_of(engine, c)->axis_count - 1;
    const struct axis *axle = axes_of(engine, c) + last;
    return axle->upper - axle->lower > 2 * M_PI &&
           fabs(vec3_dot(c->frame.motions[last].angular, line)) > 0.99 * vec3_norm(line);
}

static bool is_same_surface(const struct collider *collider, size_t one, size_t other)
{
    if (one >= collider->point_count || other >= collider->point_count)
        return false;
    const struct contact_point *a = &collider->points[one], *b = &collider->points[other];
    return a->models[0] == b->models[0] && a->models[1] == b->models[1] &&
           a->links[0] == b->links[0] && a->links[1] == b->links[1] &&
           vec3_dot(a->normal, b->normal) > 1 - 1e-9;
}

/* Whether a point and the next are the two edges of a tread that lies flat. */
static bool starts_tread(const struct engine *engine, size_t index)
{
    const struct collider *collider = engine->collider;
    if (!is_same_surface(collider, index, index + 1) ||
        is_same_surface(collider, index, index + 2) || is_same_surface(collider, index, index - 1))
        return false;
    const struct row *edges = &engine->rows[engine->first_contact + index];
    struct vec3 line = vec3_sub(edges[1].point, edges[0].point);
    return fmin(edges[0].gap, edges[1].gap) <= CONTACT_SLOP &&
           fabs(edges[0].gap - edges[1].gap) < FLAT_TILT * vec3_norm(line) &&
           fmax(edges[0].target, edges[1].target) <= 0 &&
           (is_wheel(engine, edges->body, line) || is_wheel(engine, edges->other, line));
}

/* In a bend, a rigid tread on two points would roll on one edge and skid on the other, which
 * changes a vehicle's track by a wheel's width. A real one rolls about its middle, so a row there
 * carries it unless it tips. */
static void crown_tread(struct engine *engine, size_t index)
{
    const struct contact_point *edges = &engine->collider->points[index];
    struct contact_point middle = edges[0];
    middle.position = vec3_scale(vec3_add(edges[0].position, edges[1].position), 0.5);
    middle.gap = fmin(edges[0].gap, edges[1].gap);
    for (size_t i = 0; i < 2; i++) {
        struct row *edge = &engine->rows[engine->first_contact + index + i];
        edge->target = -(edge->gap - fmin(middle.gap, 0) + CROWN) / engine->world->step_size;
        edge->dormant = true;
        /* Each edge that touches has a share of the slip. */
        middle.slip[i] /= fmax(edges[0].gap, edges[1].gap) <= CONTACT_SLOP ? 2 : 1;
    }
    add_contact(engine, middle, index);
}

/* It stays dormant until a solve has found the normal force. */
static void add_roll(struct engine *engine, size_t contact, struct vec3 direction,
                     struct friction friction)
{
    const struct row *row = &engine->rows[contact];
    friction.contact = contact;
    add_row(engine,
            (struct row){ROW_ROLL, row->body, row->other, row->point, direction, .may_repeat = true,
                         .dormant = true, .friction = friction, .source = row->source});
}

/* A row for each point, then one for each tread, then those against rolling and twisting. */
void add_contact_rows(struct engine *engine)
{
    const struct collider *collider = engine->collider;
    engine->first_contact = engine->row_count;
    for (size_t i = 0; i < collider->point_count; i++)
        add_contact(engine, collider->points[i], i);
    for (size_t i = 0; i < collider->point_count && engine->coupling_count; i++)
        if (starts_tread(engine, i))
            crown_tread(engine, i);
    for (size_t i = engine->first_contact, end = engine->row_count; i < end; i++) {
        const struct contact_point *point = &collider->points[engine->rows[i].source];
        double rolling = fmin(point->rolling, LARGEST_STATE);
        double torsional = fmin(point->torsional, LARGEST_STATE);
        if (rolling > 0)
            add_roll(engine, i, point->normal,
                     (struct friction){point->tangent, {rolling, rolling}, .round = true});
        if (torsional > 0)
            add_roll(engine, i, point->tangent,
                     (struct friction){point->normal, .coefficients = {torsional, 0}});
    }
}

/* After a solve: hands the force on the middle of each tread to its two edges. */
void share_tread_forces(struct engine *engine)
{
    for (size_t i = engine->first_contact + engine->collider->point_count;
         i < engine->row_count && engine->rows[i].kind == ROW_CONTACT; i++) {
        struct row *middle = &engine->rows[i],
                   *edges = &engine->rows[engine->first_contact + middle->source];
        for (size_t k = 0; k < 2; k++)
            edges[k].force = vec3_add(edges[k].force, vec3_scale(middle->force, 0.5));
        middle->force = (struct vec3){0};
    }
}
