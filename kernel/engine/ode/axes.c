/* What acts along an axis: its drive, damping, armature, spring, dry friction and limits. */
#include "kernel/engine/ode/plugin.h"

/* In m/s or rad/s: two velocities that differ by less are the same. */
#define SAME_VELOCITY 1e-6

/* Likewise: a limit gets a row if it is within reach after so great a change of velocity. */
#define GREATEST_JOLT 500.0

/* Takes `row` in the axis's own units, and with a `sense` of -1 backwards. */
struct row axis_row(const struct engine *engine, const struct freedom *freedom, bool slides,
                    double sense, struct row row)
{
    const struct coupling *c = &engine->couplings[freedom->coupling];
    double scale = vec3_norm(freedom->gauge);
    row.kind = slides ? ROW_PUSH : ROW_TURN;
    row.body = c->child;
    row.other = c->parent;
    row.point = c->frame.point;
    row.coupling = c;
    row.direction = vec3_scale(freedom->gauge, sense / scale);
    row.target /= scale;
    row.gap /= scale;
    row.give /= scale * scale;
    row.limit = row.limit == ONE_WAY ? ONE_WAY : row.limit * scale;
    return row;
}

size_t add_axis_row(struct engine *engine, const struct freedom *freedom, bool slides, double sense,
                    struct row row)
{
    return add_row(engine, axis_row(engine, freedom, slides, sense, row));
}

/* A row that gives effort - damping * velocity, cut to the limit. */
static struct row damper(double effort, double damping, double limit)
{
    return (struct row){.target = effort / damping, .give = 1 / damping, .limit = limit};
}

static void push(struct engine *engine, const struct freedom *freedom, bool slides, double effort)
{
    const struct coupling *c = &engine->couplings[freedom->coupling];
    struct body *child = &engine->bodies[c->child], *parent = &engine->bodies[c->parent];
    struct screw wrench = {0};
    *(slides ? &wrench.linear : &wrench.angular) = vec3_scale(freedom->gauge, effort);
    add_wrench(&child->force, child->now.pose.position, wrench, c->frame.point, 1);
    add_wrench(&parent->force, parent->now.pose.position, wrench, c->frame.point, -1);
}

/* An axis that is beyond a limit must be free to come back. */
static bool is_within_limits(const struct axis *axis, const struct freedom *freedom)
{
    return freedom->position > axis->lower - CONTACT_SLOP &&
           freedom->position < axis->upper + CONTACT_SLOP;
}

static bool hangs_from(const struct engine *engine, size_t body, size_t ancestor)
{
    while (body > ancestor)
        body = engine->couplings[engine->bodies[body].coupling].parent;
    return body == ancestor;
}

/* What the axis would move if all beyond it were rigid, and so the most that it can. */
static double most_inertia(const struct engine *engine, const struct coupling *c,
                           const struct axis *axis, struct vec3 direction)
{
    double sum = axis->armature;
    for (size_t i = c->child; engine->bodies[i].model == c->model; i++) {
        const struct body *body = &engine->bodies[i];
        struct vec3 lever =
            vec3_cross(direction, vec3_sub(body->now.pose.position, c->frame.point));
        struct vec3 own = quat_unrotate(body->now.pose.rotation, direction);
        double moment = vec3_dot(own, tensor_apply(body->inertia, own));
        if (hangs_from(engine, i, c->child))
            sum += axis->slides ? body->mass : moment + body->mass * vec3_dot(lever, lever);
    }
    return sum;
}

/* Whether the step may be too long for the axis's spring; or, with the second, surely is. */
static bool may_be_too_stiff(const struct engine *engine, const struct axis *axis,
                             const struct freedom *freedom)
{
    struct row row = axis_row(engine, freedom, axis->slides, 1, (struct row){0});
    double step = engine->world->step_size;
    return axis->stiffness * step * step > 0.1 / row_mobility(engine, &row) + axis->armature;
}

bool is_too_stiff(const struct engine *engine, const struct axis *axis,
                  const struct freedom *freedom)
{
    double step = engine->world->step_size;
    return axis->stiffness != 0 && may_be_too_stiff(engine, axis, freedom) &&
           axis->stiffness * step * step > 0.1 * most_inertia(engine,
                                                              &engine->couplings[freedom->coupling],
                                                              axis, vec3_unit(freedom->gauge)) +
                                               axis->armature;
}

void push_springs(struct engine *engine, size_t m, double share)
{
    const struct model *model = &engine->world->models[m];
    const struct freedom *freedom = engine->figures[m].freedoms;
    for (const struct axis *a = model->axes; a < model->axes + model->axis_count; a++, freedom++)
        if (a->stiffness != 0 && !model->held)
            push(engine, freedom, a->slides,
                 share * a->stiffness * (a->spring_reference - freedom->position));
}

/* Armature is a damper towards the present velocity. A spring of stiffness k is explicit, which
 * keeps its energy. If the step h may be too long for that, it gets an armature of k h^2 / 4, with
 * which it is stable and still keeps it (Newmark's average acceleration). If the step surely cannot
 * follow it, it is implicit, and settles. */
static void add_passive(struct engine *engine, const struct axis *axis,
                        const struct freedom *freedom)
{
    double step = engine->world->step_size, armature = axis->armature, damping = axis->damping;
    if (is_too_stiff(engine, axis, freedom))
        damping += axis->stiffness * step;
    else if (axis->stiffness != 0 && may_be_too_stiff(engine, axis, freedom))
        armature += axis->stiffness * step * step / 4;
    damping += armature / step;
    if (damping > 0)
        add_axis_row(engine, freedom, axis->slides, 1,
                     damper(armature / step * freedom->last_velocity, damping, INFINITY));
    if (axis->friction > 0)
        add_axis_row(engine, freedom, axis->slides, 1,
                     (struct row){.limit = axis->friction,
                                  .may_repeat = true,
                                  .holds = is_within_limits(axis, freedom)});
}

/* The axis may come up to a limit within the step, so it does not overshoot and bounce. */
static void add_limit(struct engine *engine, const struct freedom *freedom, bool slides,
                      double sense, double room)
{
    if (room < engine->world->step_size * (fabs(freedom->last_velocity) + GREATEST_JOLT))
        add_axis_row(
            engine, freedom, slides, sense,
            (struct row){.target = least_opening_speed(fmax(room, 0), engine->world->step_size),
                         .limit = ONE_WAY,
                         .gap = room,
                         .may_repeat = true,
                         .dormant = !may_close(engine, room, sense * freedom->last_velocity)});
}

/* The part of a drive's effort that is not its row's. A row's bounds are the same either way, so
 * one that may apply anything from 0 to the effort works about half of it. */
static double plain_effort(const struct drive *drive, const struct freedom *freedom)
{
    double effort = drive->damping > 0 ? 0 : clamp(drive->effort, -drive->limit, drive->limit);
    return freedom->cap != 0 ? effort / 2 : effort;
}

static struct row motor_row(const struct engine *engine, const struct drive *drive,
                            const struct axis *axis, const struct freedom *freedom)
{
    bool servo = drive->damping > 0;
    struct row row = {.dormant = true};
    if (freedom->cap != 0)
        row = (struct row){.target = freedom->cap,
                           .limit = servo ? drive->limit : fabs(plain_effort(drive, freedom)),
                           .may_repeat = true};
    else if (servo)
        row = damper(drive->effort, drive->damping, drive->limit);
    row.holds = servo && is_within_limits(axis, freedom);
    return axis_row(engine, freedom, axis->slides, 1, row);
}

/* The cap that an axis at this velocity has passed, or 0. */
static double passed_cap(const struct drive *drive, double velocity, double margin)
{
    bool drives_on = drive->damping > 0 || drive->effort * velocity > 0;
    bool passed = drive->max_velocity > 0 && fabs(velocity) > drive->max_velocity + margin;
    return passed && drives_on ? copysign(drive->max_velocity, velocity) : 0;
}

static void add_drive(struct engine *engine, const struct drive *drive, const struct axis *axis,
                      struct freedom *freedom)
{
    if (drive->limit == 0)
        return;
    /* One that was at its cap most likely still is, unless it asks for less. */
    freedom->cap = passed_cap(drive, freedom->last_velocity, -SAME_VELOCITY);
    if (!((drive->effort - drive->damping * freedom->cap) * freedom->cap > 0))
        freedom->cap = 0;
    if (plain_effort(drive, freedom) != 0)
        push(engine, freedom, axis->slides, plain_effort(drive, freedom));
    if (drive->damping > 0 || (drive->max_velocity > 0 && drive->effort != 0))
        freedom->motor = add_row(engine, motor_row(engine, drive, axis, freedom));
}

void add_axis_rows(struct engine *engine)
{
    for (size_t m = 0; m < engine->world->model_count; m++) {
        const struct model *model = &engine->world->models[m];
        struct figure *figure = &engine->figures[m];
        push_springs(engine, m, 1);
        for (size_t i = 0; i < model->axis_count; i++) {
            const struct axis *axis = &model->axes[i];
            struct freedom *freedom = &figure->freedoms[i];
            freedom->motor = NONE;
            freedom->cap = 0;
            freedom->released = false;
            if (model->held && !is_frozen(model))
                add_axis_row(engine, freedom, axis->slides, 1,
                             (struct row){.limit = INFINITY, .locks = true});
            if (model->held)
                continue;
            const struct drive *drive = &engine->exchange->drives[figure->first_drive + i];
            add_passive(engine, axis, freedom);
            add_drive(engine, drive, axis, freedom);
            add_limit(engine, freedom, axis->slides, 1, freedom->position - axis->lower);
            add_limit(engine, freedom, axis->slides, -1, axis->upper - freedom->position);
            if (axis->leader != NONE)
                add_gear(engine, m, i);
        }
    }
}

/* The rows that resist a sudden change of a model's velocities, for a shift of its twists. They
 * depend on the state alone, so that a shift back meets the same ones. */
void add_resisting_rows(struct engine *engine, size_t m)
{
    const struct model *model = &engine->world->models[m];
    const struct figure *figure = &engine->figures[m];
    for (size_t i = 0; i < model->axis_count && !is_frozen(model); i++) {
        const struct axis *axis = &model->axes[i];
        const struct freedom *freedom = &figure->freedoms[i];
        const struct drive *drive = &engine->exchange->drives[figure->first_drive + i];
        double speed = fabs(freedom->velocity);
        double room = fmin(freedom->position - axis->lower, axis->upper - freedom->position);
        double damping = axis->damping + axis->armature / engine->world->step_size;
        if (model->held || (speed < SAME_VELOCITY && (room < CONTACT_SLOP || axis->friction > 0)) ||
            fabs(speed - axis->max_velocity) < SAME_VELOCITY)
            add_axis_row(engine, freedom, axis->slides, 1,
                         (struct row){.limit = INFINITY, .may_repeat = true});
        if (damping > 0)
            add_axis_row(engine, freedom, axis->slides, 1, damper(0, damping, INFINITY));
        if (drive->damping > 0 && drive->limit > 0)
            add_axis_row(engine, freedom, axis->slides, 1, damper(0, drive->damping, drive->limit));
        if (axis->leader != NONE && !model->held)
            add_gear(engine, m, i);
    }
}

static double motor_effort(const struct engine *engine, const struct freedom *freedom)
{
    return freedom->motor == NONE ? 0
                                  : vec3_dot(engine->rows[freedom->motor].force, freedom->gauge) /
                                        vec3_dot(freedom->gauge, freedom->gauge);
}

/* Returns true if it changed the drive's row. */
static bool cap_velocity(struct engine *engine, const struct drive *drive, const struct axis *axis,
                         struct freedom *freedom)
{
    double cap = freedom->cap, before = plain_effort(drive, freedom);
    if (cap == 0) {
        freedom->cap = passed_cap(drive, freedom->next_velocity, SAME_VELOCITY);
    } else if (drive->damping > 0 && !freedom->released) {
        /* A servo is let go if holding that velocity takes more than it asks for. */
        double asked = drive->effort - drive->damping * freedom->next_velocity;
        double applied = clamp(motor_effort(engine, freedom), -drive->limit, drive->limit);
        freedom->released = (applied - clamp(asked, -drive->limit, drive->limit)) * cap >
                            SAME_VELOCITY * drive->damping * fabs(cap);
        freedom->cap = freedom->released ? 0 : cap;
    }
    if (freedom->cap == cap)
        return false;
    push(engine, freedom, axis->slides, plain_effort(drive, freedom) - before);
    struct row *row = &engine->rows[freedom->motor];
    size_t next = row->next;
    *row = motor_row(engine, drive, axis, freedom);
    row->next = next;
    return true;
}

/* After advance_coupling. Returns true if the island should be solved again. */
bool cap_velocities(struct engine *engine, size_t island)
{
    bool changed = false;
    for (size_t i = engine->bodies[island].first_coupling; i != NONE;
         i = engine->couplings[i].next) {
        const struct coupling *c = &engine->couplings[i];
        const struct joint *joint = joint_of(engine, c);
        const struct drive *drives =
            engine->exchange->drives + engine->figures[c->model].first_drive + joint->first_axis;
        struct freedom *freedoms = freedoms_of(engine, c);
        for (size_t k = 0; k < joint->axis_count; k++)
            if (freedoms[k].motor != NONE)
                changed |= cap_velocity(engine, drives + k, axes_of(engine, c) + k, freedoms + k);
    }
    return changed;
}

void read_motors(struct engine *engine)
{
    for (size_t m = 0; m < engine->world->model_count; m++) {
        const struct model *model = &engine->world->models[m];
        const struct figure *figure = &engine->figures[m];
        for (size_t i = 0; i < model->axis_count; i++) {
            const struct freedom *freedom = &figure->freedoms[i];
            struct drive *drive = &engine->exchange->drives[figure->first_drive + i];
            double effort = plain_effort(drive, freedom) + motor_effort(engine, freedom);
            drive->applied = model->held ? 0 : clamp(effort, -drive->limit, drive->limit);
        }
    }
}
