/* Makes one axis follow another. That ties up to four bodies together, and a row of ODE's has two.
 * So each of the two axes rolls a tiny pinion between its parent and its child, and one more row
 * is the shaft between the pinions. They spin so fast that their mounts' turning does not count. */
#include "kernel/engine/ode/plugin.h"

/* A pinion turns one radian for this much of the follower's motion. */
#define GEARING 1e-5

/* Its share of the child's mass, and so the error in the axis's inertia. */
#define PINION_SHARE 1e-8

/* Below this multiplier the follower just stands still. */
#define LEAST_MULTIPLIER 1e-9

/* A line along which the child moves against the parent at `lever` times the axis's velocity. */
struct rack {
    const struct freedom *freedom;
    struct vec3 point, direction;
    double lever;
};

static struct rack rack_of(const struct engine *engine, size_t model, size_t axis)
{
    const struct freedom *freedom = &engine->figures[model].freedoms[axis];
    const struct coupling *c = &engine->couplings[freedom->coupling];
    if (engine->world->models[model].axes[axis].slides)
        return (struct rack){freedom, c->frame.point, vec3_unit(freedom->gauge),
                             1 / vec3_norm(freedom->gauge)};
    const struct body *child = &engine->bodies[c->child];
    double lever = sqrt(mean_moment(child) / child->mass);
    struct vec3 direction = vec3_across(freedom->gauge);
    struct vec3 arm = vec3_scale(vec3_cross(direction, freedom->gauge), lever);
    return (struct rack){freedom, vec3_add(c->frame.point, arm), direction, lever};
}

/* Against its mount, it spins about `shaft` at -multiplier * velocity / GEARING. */
static size_t add_pinion(struct engine *engine, struct rack rack, struct vec3 shaft,
                         double multiplier)
{
    const struct coupling *c = &engine->couplings[rack.freedom->coupling];
    const struct body *child = &engine->bodies[c->child];
    double radius = GEARING * rack.lever / multiplier;
    double mass = PINION_SHARE * child->mass, moment = mass * radius * radius;
    double speed = vec3_dot(rack.direction, velocity_at(&child->now, rack.point));
    struct screw twist = {vec3_scale(rack.direction, speed),
                          vec3_scale(shaft, -multiplier * rack.freedom->last_velocity / GEARING)};
    size_t pinion = engine->body_count++;
    engine->bodies[pinion] = (struct body){NONE,
                                           NONE,
                                           true,
                                           .mass = mass,
                                           .inertia = {moment, moment, moment, 0, 0, 0},
                                           .now = {{rack.point, QUAT_IDENTITY}, twist}};
    struct row row = {ROW_PUSH,       c->child,          pinion,        rack.point,
                      rack.direction, .limit = INFINITY, .coupling = c, .locks = true};
    add_row(engine, row);
    row.body = c->parent;
    row.point = vec3_add(rack.point, vec3_scale(vec3_cross(rack.direction, shaft), radius));
    row.coupling = NULL;
    add_row(engine, row);
    return pinion;
}

void add_gear(struct engine *engine, size_t model, size_t index)
{
    const struct axis *axis = &engine->world->models[model].axes[index];
    struct rack follower = rack_of(engine, model, index);
    struct rack leader = rack_of(engine, model, axis->leader);
    double lag =
        axis->multiplier * leader.freedom->position + axis->offset - follower.freedom->position;
    struct row row = {.target = mending_rate(engine) * lag, .limit = INFINITY, .locks = true};
    if (fabs(axis->multiplier) < LEAST_MULTIPLIER) {
        add_axis_row(engine, follower.freedom, axis->slides, 1, row);
        return;
    }
    struct vec3 shaft = vec3_cross(follower.direction, leader.direction);
    row.kind = ROW_TURN;
    row.direction = vec3_norm(shaft) > 1e-8 ? vec3_unit(shaft) : vec3_across(leader.direction);
    row.body = add_pinion(engine, follower, row.direction, 1);
    row.other = add_pinion(engine, leader, row.direction, axis->multiplier);
    row.target /= -GEARING;
    row.gear = (struct gear){{follower.freedom, leader.freedom},
                             {axis->slides, engine->world->models[model].axes[axis->leader].slides},
                             {-1 / GEARING, axis->multiplier / GEARING}};
    add_row(engine, row);
}

/* A turn's rack lies across it, so a slide across it would move the rack too. */
static bool has_rack(const struct model *model, const struct axis *axis)
{
    const struct joint *joint = &model->joints[axis->joint];
    for (size_t i = 0; i < joint->axis_count && !axis->slides; i++) {
        const struct axis *other = &model->axes[joint->first_axis + i];
        if (other->slides && vec3_norm(vec3_cross(other->direction, axis->direction)) > 1e-9)
            return false;
    }
    return true;
}

int check_gears(const struct model *model, struct report *report)
{
    for (size_t i = 0; i < model->axis_count; i++) {
        const struct axis *axis = &model->axes[i];
        if (axis->leader != NONE &&
            !(has_rack(model, axis) && has_rack(model, &model->axes[axis->leader])))
            return report_error(report, model->joints[axis->joint].place,
                                "the engine 'ode' cannot make '%s' mimic '%s', since one is the "
                                "turn of a planar joint; give that turn a joint of its own",
                                axis->name, model->axes[axis->leader].name);
    }
    return 0;
}
