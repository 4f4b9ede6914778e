/* What acts along an axis: its drive, damping, armature, spring, dry friction and limits. */
#include "kernel/engine/ode/plugin.h"

/* A limit gets a row within this distance, in m or rad, beyond two steps' travel. */
#define LIMIT_MARGIN 0.02

static double cut(double value, double limit)
{
    return value > limit ? limit : value < -limit ? -limit : value;
}

/* Takes `row` in the axis's own units, and with a `sense` of -1 backwards. */
size_t add_axis_row(struct engine *engine, const struct freedom *freedom, bool slides, double sense,
                    struct row row)
{
    const struct coupling *c = &engine->couplings[freedom->coupling];
    double scale = vec3_norm(freedom->gauge);
    row.kind = slides ? ROW_PUSH : ROW_TURN;
    row.body = c->child;
    row.other = c->parent;
    row.point = c->point;
    row.direction = vec3_scale(freedom->gauge, sense / scale);
    row.target =
        row.target / scale + vec3_dot(row.direction, slides ? c->drift.linear : c->drift.angular);
    row.give /= scale * scale;
    row.limit = row.limit == ONE_WAY ? ONE_WAY : row.limit * scale;
    return add_row(engine, row);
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
    add_wrench(&child->force, child->now.pose.position, wrench, c->point, 1);
    add_wrench(&parent->force, parent->now.pose.position, wrench, c->point, -1);
}

/* Armature is a damper towards the present velocity. A spring keeps its energy if it is explicit,
 * so it is made implicit only where the step could not follow it. */
static void add_passive(struct engine *engine, const struct axis *axis,
                        const struct freedom *freedom)
{
    double step = engine->world->step_size;
    double damping = axis->damping + axis->armature / step;
    if (axis->stiffness != 0) {
        const struct coupling *c = &engine->couplings[freedom->coupling];
        struct row row = {axis->slides ? ROW_PUSH : ROW_TURN, c->child, c->parent,
                          .point = c->point};
        push(engine, freedom, axis->slides,
             axis->stiffness * (axis->spring_reference - freedom->position));
        if (axis->stiffness * step * step > 0.1 / row_mobility(engine, &row) + axis->armature)
            damping += axis->stiffness * step;
    }
    if (damping > 0)
        add_axis_row(engine, freedom, axis->slides, 1,
                     damper(axis->armature / step * freedom->velocity, damping, INFINITY));
    if (axis->friction > 0)
        add_axis_row(engine, freedom, axis->slides, 1,
                     (struct row){.limit = axis->friction, .may_repeat = true});
}

/* The axis may come up to a limit within the step, so it does not overshoot and bounce. */
static void add_limit(struct engine *engine, const struct freedom *freedom, bool slides,
                      double sense, double room)
{
    double step = engine->world->step_size;
    if (room < LIMIT_MARGIN + 2 * step * fabs(freedom->velocity))
        add_axis_row(engine, freedom, slides, sense,
                     (struct row){.target = backing_speed(engine, -room),
                                  .limit = ONE_WAY,
                                  .may_repeat = true});
}

static void add_drive(struct engine *engine, struct drive *drive, struct freedom *freedom,
                      bool slides)
{
    drive->applied = cut(drive->effort, drive->limit);
    if (drive->damping > 0 && drive->limit > 0)
        freedom->servo = add_axis_row(engine, freedom, slides, 1,
                                      damper(drive->effort, drive->damping, drive->limit));
    else if (drive->applied != 0)
        push(engine, freedom, slides, drive->applied);
}

void add_axis_rows(struct engine *engine)
{
    for (size_t m = 0; m < engine->world->model_count; m++) {
        const struct model *model = &engine->world->models[m];
        struct figure *figure = &engine->figures[m];
        for (size_t i = 0; i < model->axis_count; i++) {
            const struct axis *axis = &model->axes[i];
            struct freedom *freedom = &figure->freedoms[i];
            struct drive *drive = &engine->exchange->drives[figure->first_drive + i];
            freedom->servo = NONE;
            drive->applied = 0;
            if (model->held && !is_frozen(model))
                add_axis_row(engine, freedom, axis->slides, 1, (struct row){.limit = INFINITY});
            if (model->held)
                continue;
            add_passive(engine, axis, freedom);
            add_drive(engine, drive, freedom, axis->slides);
            add_limit(engine, freedom, axis->slides, 1, freedom->position - axis->lower);
            add_limit(engine, freedom, axis->slides, -1, axis->upper - freedom->position);
            if (axis->leader != NONE)
                add_gear(engine, m, i);
        }
    }
}

void read_servos(struct engine *engine)
{
    for (size_t m = 0; m < engine->world->model_count; m++) {
        const struct figure *figure = &engine->figures[m];
        for (size_t i = 0; i < engine->world->models[m].axis_count; i++) {
            const struct freedom *freedom = &figure->freedoms[i];
            struct drive *drive = &engine->exchange->drives[figure->first_drive + i];
            if (freedom->servo != NONE)
                drive->applied = cut(vec3_dot(engine->rows[freedom->servo].force, freedom->gauge) /
                                         vec3_dot(freedom->gauge, freedom->gauge),
                                     drive->limit);
        }
    }
}
