/* What acts along an axis: its drive, damping, armature, spring, dry friction and limits. */
#include "kernel/engine/ode/plugin.h"

/* In m/s or rad/s: two velocities that differ by less are the same. */
#define SAME_VELOCITY 1e-6

/* In m/s or rad/s: a limit gets a row if it is within reach after so great a change of velocity. */
#define GREATEST_CHANGE 500.0

/* A row that gives effort - damping * velocity, cut to the limit. */
static struct row damper(double effort, double damping, double limit)
{
    return (struct row){.target = effort / damping, .compliance = 1 / damping, .limit = limit};
}

static void apply_effort(struct engine *engine, const struct axis_dof *dof, bool slides,
                         double effort)
{
    const struct constraint *c = &engine->constraints[dof->constraint];
    struct body *child = &engine->bodies[c->child], *parent = &engine->bodies[c->parent];
    struct screw wrench = {0};
    *(slides ? &wrench.linear : &wrench.angular) = vec3_scale(dof->dual, effort);
    add_wrench(&child->force, child->now.pose.position, wrench, c->frame.point, 1);
    add_wrench(&parent->force, parent->now.pose.position, wrench, c->frame.point, -1);
}

/* An axis that is beyond a limit must be free to come back. */
static bool is_within_limits(const struct axis *axis, const struct axis_dof *dof)
{
    return dof->position > axis->lower - CONTACT_SLOP && dof->position < axis->upper + CONTACT_SLOP;
}

static bool hangs_from(const struct engine *engine, size_t body, size_t ancestor)
{
    while (body > ancestor)
        body = engine->constraints[engine->bodies[body].constraint].parent;
    return body == ancestor;
}

/* What the axis would move if all beyond it were rigid, and so the most that it can. */
static double most_inertia(const struct engine *engine, const struct constraint *c,
                           const struct axis *axis, struct vec3 direction)
{
    double sum = axis->armature;
    for (size_t i = c->child; engine->bodies[i].model == c->model; i++) {
        const struct body *body = &engine->bodies[i];
        struct vec3 arm = vec3_cross(direction, vec3_sub(body->now.pose.position, c->frame.point));
        struct vec3 own = quat_unrotate(body->now.pose.rotation, direction);
        double moment = vec3_dot(own, tensor_apply(body->inertia, own));
        if (hangs_from(engine, i, c->child))
            sum += axis->slides ? body->mass : moment + body->mass * vec3_dot(arm, arm);
    }
    return sum;
}

/* Whether the step may be too long for the axis's spring; or, with the second, surely is. */
static bool may_be_too_stiff(const struct engine *engine, const struct axis *axis,
                             const struct axis_dof *dof)
{
    struct row row = axis_row(engine, dof, axis->slides, 1, (struct row){0});
    double step = engine->world->step_size;
    return axis->stiffness * step * step >
           0.1 * (1 / row_inverse_mass(engine, &row) + axis->armature);
}

bool is_too_stiff(const struct engine *engine, const struct axis *axis, const struct axis_dof *dof)
{
    if (axis->stiffness == 0 || !may_be_too_stiff(engine, axis, dof))
        return false;
    const struct constraint *joint = &engine->constraints[dof->constraint];
    double step = engine->world->step_size;
    double inertia = most_inertia(engine, joint, axis, vec3_unit(dof->dual));
    return axis->stiffness * step * step > STIFFEST_SPRING * inertia;
}

void apply_springs(struct engine *engine, size_t m, double share)
{
    const struct model *model = &engine->world->models[m];
    const struct axis_dof *dof = engine->objects[m].dofs;
    for (const struct axis *a = model->axes; a < model->axes + model->axis_count; a++, dof++)
        if (a->stiffness != 0 && !model->held)
            apply_effort(engine, dof, a->slides,
                         share * a->stiffness * (a->spring_reference - dof->position));
}

/* An armature a is a damper a / h towards the present velocity, for the step h. A spring of
 * stiffness k is explicit, which keeps its energy. If the step may be too long for that, it gets an
 * armature of k h^2 / 4, with which it is stable and still keeps it (Newmark's average
 * acceleration). If the step surely cannot follow it, a damper k h makes it implicit, and it
 * settles. */
static void add_passive(struct engine *engine, const struct axis *axis, const struct axis_dof *dof)
{
    double step = engine->world->step_size, armature = axis->armature, damping = axis->damping;
    if (is_too_stiff(engine, axis, dof))
        damping += axis->stiffness * step;
    else if (axis->stiffness != 0 && may_be_too_stiff(engine, axis, dof))
        armature += axis->stiffness * step * step / 4;
    damping += armature / step;
    if (damping > 0)
        add_axis_row(engine, dof, axis->slides, 1,
                     damper(armature / step * dof->last_velocity, damping, INFINITY));
    if (axis->friction > 0)
        add_axis_row(engine, dof, axis->slides, 1,
                     (struct row){.limit = axis->friction,
                                  .may_be_redundant = true,
                                  .holds = is_within_limits(axis, dof)});
    else if (axis->stiffness != 0 && is_within_limits(axis, dof))
        add_axis_row(engine, dof, axis->slides, 1, (struct row){.inactive = true, .holds = true});
}

/* The axis may come up to a limit within the step, so it does not overshoot and bounce. */
static void add_limit(struct engine *engine, const struct axis_dof *dof, bool slides, double sign,
                      double room)
{
    if (room < engine->world->step_size * (fabs(dof->last_velocity) + GREATEST_CHANGE))
        add_axis_row(
            engine, dof, slides, sign,
            (struct row){.target = least_opening_speed(fmax(room, 0), engine->world->step_size),
                         .limit = ONE_WAY,
                         .gap = room,
                         .may_be_redundant = true,
                         .inactive = !may_close(engine, room, sign * dof->last_velocity)});
}

/* The part of a drive's effort that is not its row's. A row's bounds are the same either way, so
 * one that may apply anything from 0 to the effort works about half of it. */
static double explicit_effort(const struct drive *drive, const struct axis_dof *dof)
{
    double effort = drive->damping > 0 ? 0 : clamp(drive->effort, -drive->limit, drive->limit);
    return dof->cap != 0 ? effort / 2 : effort;
}

static struct row motor_row(const struct engine *engine, const struct drive *drive,
                            const struct axis *axis, const struct axis_dof *dof)
{
    bool servo = drive->damping > 0;
    struct row row = {.inactive = true};
    if (dof->cap != 0)
        row = (struct row){.target = dof->cap,
                           .limit = servo ? drive->limit : fabs(explicit_effort(drive, dof)),
                           .may_be_redundant = true};
    else if (servo)
        row = damper(drive->effort, drive->damping, drive->limit);
    row.holds = servo && is_within_limits(axis, dof);
    return axis_row(engine, dof, axis->slides, 1, row);
}

/* The cap that an axis at this velocity has passed, or 0. */
static double passed_cap(const struct drive *drive, double velocity, double margin)
{
    bool drives_on = drive->damping > 0 || drive->effort * velocity > 0;
    bool passed = drive->max_velocity > 0 && fabs(velocity) > drive->max_velocity + margin;
    return passed && drives_on ? copysign(drive->max_velocity, velocity) : 0;
}

static void add_drive(struct engine *engine, const struct drive *drive, const struct axis *axis,
                      struct axis_dof *dof)
{
    if (drive->limit == 0)
        return;
    /* One that was at its cap most likely still is, unless it asks for less. */
    dof->cap = passed_cap(drive, dof->last_velocity, -SAME_VELOCITY);
    if (!((drive->effort - drive->damping * dof->cap) * dof->cap > 0))
        dof->cap = 0;
    if (explicit_effort(drive, dof) != 0)
        apply_effort(engine, dof, axis->slides, explicit_effort(drive, dof));
    if (drive->damping > 0 || (drive->max_velocity > 0 && drive->effort != 0))
        dof->motor = add_row(engine, motor_row(engine, drive, axis, dof));
}

void add_axis_rows(struct engine *engine)
{
    for (size_t m = 0; m < engine->world->model_count; m++) {
        const struct model *model = &engine->world->models[m];
        struct object *object = &engine->objects[m];
        apply_springs(engine, m, 1);
        for (size_t i = 0; i < model->axis_count; i++) {
            const struct axis *axis = &model->axes[i];
            struct axis_dof *dof = &object->dofs[i];
            dof->motor = NONE;
            dof->cap = 0;
            dof->released = false;
            if (model->held && !is_frozen(model))
                add_axis_row(engine, dof, axis->slides, 1,
                             (struct row){.limit = INFINITY, .locks = true});
            if (model->held)
                continue;
            const struct drive *drive = &engine->exchange->drives[object->first_drive + i];
            add_passive(engine, axis, dof);
            add_drive(engine, drive, axis, dof);
            add_limit(engine, dof, axis->slides, 1, dof->position - axis->lower);
            add_limit(engine, dof, axis->slides, -1, axis->upper - dof->position);
            if (axis->leader != NONE)
                add_mimic_rows(engine, m, i);
        }
    }
}

/* The rows that resist a sudden change of a model's velocities, for projection.c. They depend on
 * the state alone, so that the projection back meets the same ones. */
void add_resisting_rows(struct engine *engine, size_t m)
{
    const struct model *model = &engine->world->models[m];
    const struct object *object = &engine->objects[m];
    for (size_t i = 0; i < model->axis_count && !is_frozen(model); i++) {
        const struct axis *axis = &model->axes[i];
        const struct axis_dof *dof = &object->dofs[i];
        const struct drive *drive = &engine->exchange->drives[object->first_drive + i];
        double speed = fabs(dof->velocity);
        double room = fmin(dof->position - axis->lower, axis->upper - dof->position);
        double damping = axis->damping + axis->armature / engine->world->step_size;
        if (model->held || (speed < SAME_VELOCITY && (room < CONTACT_SLOP || axis->friction > 0)) ||
            fabs(speed - axis->max_velocity) < SAME_VELOCITY)
            add_axis_row(engine, dof, axis->slides, 1,
                         (struct row){.limit = INFINITY, .may_be_redundant = true});
        if (damping > 0)
            add_axis_row(engine, dof, axis->slides, 1, damper(0, damping, INFINITY));
        if (drive->damping > 0 && drive->limit > 0)
            add_axis_row(engine, dof, axis->slides, 1, damper(0, drive->damping, drive->limit));
        if (axis->leader != NONE && !model->held)
            add_mimic_rows(engine, m, i);
    }
}

static double motor_effort(const struct engine *engine, const struct axis_dof *dof)
{
    return dof->motor == NONE ? 0
                              : vec3_dot(engine->rows[dof->motor].force, dof->dual) /
                                    vec3_dot(dof->dual, dof->dual);
}

/* Returns true if it changed the drive's row. */
static bool cap_velocity(struct engine *engine, const struct drive *drive, const struct axis *axis,
                         struct axis_dof *dof)
{
    double cap = dof->cap, before = explicit_effort(drive, dof);
    if (cap == 0) {
        dof->cap = passed_cap(drive, dof->next_velocity, SAME_VELOCITY);
    } else if (drive->damping > 0 && !dof->released) {
        /* A servo is let go if holding that velocity takes more than it asks for. */
        double asked = drive->effort - drive->damping * dof->next_velocity;
        double applied = clamp(motor_effort(engine, dof), -drive->limit, drive->limit);
        dof->released = (applied - clamp(asked, -drive->limit, drive->limit)) * cap >
                        SAME_VELOCITY * drive->damping * fabs(cap);
        dof->cap = dof->released ? 0 : cap;
    }
    if (dof->cap == cap)
        return false;
    apply_effort(engine, dof, axis->slides, explicit_effort(drive, dof) - before);
    struct row *row = &engine->rows[dof->motor];
    struct row *next = row->next;
    *row = motor_row(engine, drive, axis, dof);
    row->next = next;
    return true;
}

/* After advance_constraint. Returns true if the island should be solved again. */
bool cap_velocities(struct engine *engine, struct island *island)
{
    bool changed = false;
    for (const struct constraint *c = island->constraints; c; c = c->next) {
        const struct joint *joint = joint_of(engine, c);
        const struct drive *drives =
            engine->exchange->drives + engine->objects[c->model].first_drive + joint->first_axis;
        struct axis_dof *dofs = dofs_of(engine, c);
        for (size_t k = 0; k < joint->axis_count; k++)
            if (dofs[k].motor != NONE)
                changed |= cap_velocity(engine, drives + k, axes_of(engine, c) + k, dofs + k);
    }
    return changed;
}

void read_motors(struct engine *engine)
{
    for (size_t m = 0; m < engine->world->model_count; m++) {
        const struct model *model = &engine->world->models[m];
        const struct object *object = &engine->objects[m];
        for (size_t i = 0; i < model->axis_count; i++) {
            const struct axis_dof *dof = &object->dofs[i];
            struct drive *drive = &engine->exchange->drives[object->first_drive + i];
            double effort = explicit_effort(drive, dof) + motor_effort(engine, dof);
            drive->applied = model->held ? 0 : clamp(effort, -drive->limit, drive->limit);
        }
    }
}
