/* Makes one axis follow another. That ties up to four bodies together, and a row of ODE's has two.
 * So it is built as a gear train: each of the two axes rolls a tiny pinion between its parent and
 * its child, and one more row is the shaft between the pinions. They spin so fast that the turning
 * of the bodies that carry them does not count. */
#include "kernel/engine/ode/plugin.h"

/* A pinion turns one radian for this much of the follower's motion. */
#define GEARING 1e-5

/* Its share of the child's mass, and so the error in the axis's inertia. */
#define PINION_SHARE 1e-8

/* Below this multiplier the follower just stands still. */
#define LEAST_MULTIPLIER 1e-9

/* The line on which a pinion rolls. Along it the child moves against the parent at `arm` times the
 * axis's velocity. */
struct pitch_line {
    const struct axis_dof *dof;
    struct vec3 point, direction;
    double arm;
};

static struct pitch_line pitch_line_of(const struct engine *engine, size_t model, size_t axis)
{
    const struct axis_dof *dof = &engine->objects[model].dofs[axis];
    const struct constraint *c = &engine->constraints[dof->constraint];
    if (engine->world->models[model].axes[axis].slides)
        return (struct pitch_line){dof, c->frame.point, vec3_unit(dof->dual),
                                   1 / vec3_norm(dof->dual)};
    const struct body *child = &engine->bodies[c->child];
    double arm = sqrt(mean_moment(child) / child->mass);
    struct vec3 direction = vec3_across(dof->dual);
    struct vec3 offset = vec3_scale(vec3_cross(direction, dof->dual), arm);
    return (struct pitch_line){dof, vec3_add(c->frame.point, offset), direction, arm};
}

/* It spins about `shaft` at -multiplier * velocity / GEARING. */
static size_t add_pinion(struct engine *engine, struct pitch_line line, struct vec3 shaft,
                         double multiplier)
{
    const struct constraint *c = &engine->constraints[line.dof->constraint];
    const struct body *child = &engine->bodies[c->child];
    double radius = GEARING * line.arm / multiplier;
    double mass = PINION_SHARE * child->mass, moment = mass * radius * radius;
    double speed = vec3_dot(line.direction, velocity_at(&child->now, line.point));
    struct screw twist = {vec3_scale(line.direction, speed),
                          vec3_scale(shaft, -multiplier * line.dof->last_velocity / GEARING)};
    size_t pinion = engine->body_count++;
    engine->bodies[pinion] = (struct body){NONE,
                                           NONE,
                                           true,
                                           .mass = mass,
                                           .inertia = {moment, moment, moment, 0, 0, 0},
                                           .now = {{line.point, QUAT_IDENTITY}, twist}};
    struct row row = {ROW_LINEAR,     c->child,          pinion,          line.point,
                      line.direction, .limit = INFINITY, .constraint = c, .locks = true};
    add_row(engine, row);
    row.body = c->parent;
    row.point = vec3_add(line.point, vec3_scale(vec3_cross(line.direction, shaft), radius));
    row.constraint = NULL;
    add_row(engine, row);
    return pinion;
}

void add_mimic_rows(struct engine *engine, size_t model, size_t index)
{
    const struct axis *axis = &engine->world->models[model].axes[index];
    struct pitch_line follower = pitch_line_of(engine, model, index);
    struct pitch_line leader = pitch_line_of(engine, model, axis->leader);
    double lag = axis->multiplier * leader.dof->position + axis->offset - follower.dof->position;
    struct row row = {.target = correction_rate(engine) * lag, .limit = INFINITY, .locks = true};
    if (fabs(axis->multiplier) < LEAST_MULTIPLIER) {
        add_axis_row(engine, follower.dof, axis->slides, 1, row);
        return;
    }
    struct vec3 shaft = vec3_cross(follower.direction, leader.direction);
    row.kind = ROW_ANGULAR;
    row.direction = vec3_norm(shaft) > 1e-8 ? vec3_unit(shaft) : vec3_across(leader.direction);
    row.body = add_pinion(engine, follower, row.direction, 1);
    row.other = add_pinion(engine, leader, row.direction, axis->multiplier);
    row.target /= -GEARING;
    row.gear = (struct gear){{follower.dof, leader.dof},
                             {axis->slides, engine->world->models[model].axes[axis->leader].slides},
                             {-1 / GEARING, axis->multiplier / GEARING}};
    add_row(engine, row);
}

/* The pitch line of an axis that turns lies across it, so a slide across it would turn the pinion
 * too. */
static bool has_pitch_line(const struct model *model, const struct axis *axis)
{
    const struct joint *joint = &model->joints[axis->joint];
    for (size_t i = 0; i < joint->axis_count && !axis->slides; i++) {
        const struct axis *other = &model->axes[joint->first_axis + i];
        if (other->slides && vec3_norm(vec3_cross(other->direction, axis->direction)) > 1e-9)
            return false;
    }
    return true;
}

int check_mimic_joints(const struct model *model, struct report *report)
{
    FOR_EACH (axis, model->axes, model->axis_count)
        if (axis->leader != NONE &&
            !(has_pitch_line(model, axis) && has_pitch_line(model, &model->axes[axis->leader])))
            return report_error(report, model->joints[axis->joint].place,
                                "the engine 'ode' cannot make '%s' mimic '%s', since one is the "
                                "turn of a planar joint; give that turn a joint of its own",
                                axis->name, model->axes[axis->leader].name);
    return 0;
}
