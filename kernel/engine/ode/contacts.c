/* Tells the collider how the links move, and turns its points into rows. */
#include "kernel/engine/ode/plugin.h"

/* The state of a link whose body has the pose of `now` and this twist. */
static struct link_state link_state_with(const struct engine *engine,
                                         const struct collider_link *link, bool solved)
{
    const struct body_link *body_link = &engine->objects[link->model].body_links[link->link];
    const struct body *body = &engine->bodies[body_link->body];
    struct link_state center = {body->now.pose, solved ? body->solved : body->now.twist};
    struct pose pose = solved                     ? link->state.pose
                       : body->link == link->link ? body->state.pose
                                                  : pose_compose(body->state.pose, body_link->pose);
    return (struct link_state){pose, {velocity_at(&center, pose.position), center.twist.angular}};
}

int find_contacts(struct engine *engine)
{
    struct collider *collider = engine->collider;
    if (engine->scenery_moved)
        collider_reset(collider, engine->world);
    size_t count = engine->scenery_moved ? collider->link_count : collider->moving_count;
    FOR_EACH (link, collider->links, count)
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
                         : engine->objects[model].body_links[point->links[side]].body;
}

double contact_target(const struct engine *engine, const struct row *row, double speed)
{
    return least_contact_speed(&engine->collider->points[row->source], speed, engine->world);
}

/* `source` is the index of the collider's point. */
static void add_contact(struct engine *engine, struct contact_point point, size_t source)
{
    size_t index = add_row(engine, (struct row){ROW_CONTACT, body_of(engine, &point, 1),
                                                body_of(engine, &point, 0), point.position,
                                                point.normal, .limit = ONE_WAY, .gap = point.gap,
                                                .may_be_redundant = true, .source = source});
    struct row *row = &engine->rows[index];
    row->friction = (struct friction){
        point.tangent,
        {fmin(point.friction[0], LARGEST_STATE), fmin(point.friction[1], LARGEST_STATE)},
        {point.slip[0], point.slip[1]},
        has_isotropic_friction(&point),
        .contact = index};
    row->bias = contact_bias(engine, row);
    double speed = row_speed(engine, row, false);
    row->target = contact_target(engine, row, speed);
    if (point.restitution == 0 && fabs(row->gap) < rolling_error(engine, row))
        row->target = -row->gap / engine->world->step_size;
    row->inactive = !may_close(engine, fmax(row->gap, 0), speed);
    guess_friction(engine, row);
}

/* It stays inactive until a solve has found the normal force. */
static void add_roll(struct engine *engine, size_t contact, struct vec3 direction,
                     struct friction friction)
{
    const struct row *row = &engine->rows[contact];
    friction.contact = contact;
    add_row(engine, (struct row){ROW_ROLLING, row->body, row->other, row->point, direction,
                                 .may_be_redundant = true, .inactive = true, .friction = friction,
                                 .source = row->source});
}

/* A row for each point, then those against rolling and twisting. */
void add_contact_rows(struct engine *engine)
{
    const struct collider *collider = engine->collider;
    engine->first_contact = engine->row_count;
    for (size_t i = 0; i < collider->point_count; i++)
        add_contact(engine, collider->points[i], i);
    for (size_t i = engine->first_contact, end = engine->row_count; i < end; i++) {
        const struct contact_point *point = &collider->points[engine->rows[i].source];
        double rolling = fmin(point->rolling, LARGEST_STATE);
        double torsional = fmin(point->torsional, LARGEST_STATE);
        if (rolling > 0)
            add_roll(engine, i, point->normal,
                     (struct friction){point->tangent, {rolling, rolling}, .isotropic = true});
        if (torsional > 0)
            add_roll(engine, i, point->tangent,
                     (struct friction){point->normal, .coefficients = {torsional, 0}});
    }
}
