/* Holds bodies together. Any joint is up to three slides and up to three turns about one point, and
 * rows lock the directions that its axes leave over. ODE's own kinds of joint would not do: they
 * lack the planar one, wrap their angles, and let a fast mechanism drift apart. */
#include <string.h>

#include "kernel/engine/ode/plugin.h"

/* A gap closes by this share in a step, within a rate in 1/s and speeds in m/s and rad/s. */
#define MENDED_SHARE 0.2
#define FASTEST_MENDING 1000.0
#define MENDING_SPEED 2.0
#define MENDING_SPIN 10.0

/* Keeps the gauges finite where two axes of a gimbal line up. */
#define LEAST_VOLUME 1e-6

enum { MEASURING_ROUNDS = 8 };

static const struct joint weld_joint = {0};

const struct joint *joint_of(const struct engine *engine, const struct coupling *c)
{
    return c->joint == NONE ? &weld_joint : &engine->world->models[c->model].joints[c->joint];
}

const struct axis *axes_of(const struct engine *engine, const struct coupling *c)
{
    return engine->world->models[c->model].axes + joint_of(engine, c)->first_axis;
}

struct freedom *freedoms_of(const struct engine *engine, const struct coupling *c)
{
    return engine->figures[c->model].freedoms + joint_of(engine, c)->first_axis;
}

static void add_coupling(struct engine *engine, struct coupling coupling)
{
    const struct part *parent = &engine->figures[coupling.models[0]].parts[coupling.links[0]];
    const struct part *child = &engine->figures[coupling.models[1]].parts[coupling.links[1]];
    coupling.parent = parent->body;
    coupling.child = child->body;
    coupling.in_parent = pose_compose(parent->pose, coupling.in_parent);
    coupling.in_child = pose_compose(child->pose, coupling.in_child);
    struct body *one = &engine->bodies[parent->body], *other = &engine->bodies[child->body];
    if (one == other || !(one->pushed || other->pushed))
        return;
    const struct joint *joint = joint_of(engine, &coupling);
    coupling.loose = joint->hidden && joint->axis_count == MOST_JOINT_AXES;
    if (!coupling.loose)
        one->jointed = other->jointed = true;
    *ARENA_APPEND(&engine->arena, engine->couplings, engine->coupling_count) = coupling;
}

/* A slide may follow a turn only along it, as on a screw. */
static bool turns_about_one_point(const struct axis *axes, size_t count)
{
    size_t slides = 0;
    for (size_t i = 0; i < count; i++) {
        slides += axes[i].slides;
        for (size_t k = 0; k < i && axes[i].slides; k++)
            if (!axes[k].slides &&
                vec3_norm(vec3_cross(axes[k].direction, axes[i].direction)) > 1e-9)
                return false;
    }
    return slides <= 3 && count - slides <= 3;
}

static int add_joint(struct engine *engine, size_t m, size_t index)
{
    const struct model *model = &engine->world->models[m];
    const struct joint *joint = &model->joints[index];
    if (!turns_about_one_point(model->axes + joint->first_axis, joint->axis_count))
        return report_error(engine->report, joint->place,
                            "the engine 'ode' cannot simulate joint '%s', which slides after it "
                            "turns; make it two joints",
                            joint->name);
    engine->bodies[engine->figures[m].parts[joint->child].body].coupling = engine->coupling_count;
    for (size_t i = 0; i < joint->axis_count; i++)
        engine->figures[m].freedoms[joint->first_axis + i].coupling = engine->coupling_count;
    add_coupling(engine, (struct coupling){m,
                                           index,
                                           {m, m},
                                           {joint->parent, joint->child},
                                           .in_parent = joint->in_parent,
                                           .in_child = joint->in_child});
    return 0;
}

static void add_weld(struct engine *engine, size_t m, const struct weld *weld)
{
    for (size_t other = 0; other < engine->world->model_count; other++)
        if (weld->other_model ? !strcmp(weld->other_model, engine->world->models[other].name)
                              : other == m)
            add_coupling(engine, (struct coupling){m,
                                                   NONE,
                                                   {m, other},
                                                   {weld->link, weld->other_link},
                                                   .in_parent = weld->pose,
                                                   .in_child = POSE_IDENTITY,
                                                   .twins = weld->twins});
}

int lay_out_couplings(struct engine *engine)
{
    for (size_t m = 0; m < engine->world->model_count; m++) {
        const struct model *model = &engine->world->models[m];
        for (size_t i = 0; i < model->joint_count && !is_frozen(model); i++)
            if (model->joints[i].axis_count && add_joint(engine, m, i) < 0)
                return -1;
        for (size_t i = 0; i < model->weld_count; i++)
            add_weld(engine, m, &model->welds[i]);
    }
    make_loop_room(engine);
    return 0;
}

/* Fills up three directions with ones across those given, and finds their dual basis. */
static void complete(struct vec3 *basis, size_t count, struct vec3 *gauges)
{
    if (count == 0)
        basis[0] = (struct vec3){1, 0, 0};
    if (count < 2)
        basis[1] = vec3_across(basis[0]);
    if (count < 3) {
        struct vec3 third = vec3_cross(basis[0], basis[1]);
        basis[2] = vec3_norm(third) > LEAST_VOLUME ? vec3_unit(third) : vec3_across(basis[0]);
    }
    double volume = vec3_dot(basis[0], vec3_cross(basis[1], basis[2]));
    volume = copysign(fmax(fabs(volume), LEAST_VOLUME), volume);
    for (size_t i = 0; i < count; i++)
        gauges[i] =
            count == 1 ? basis[0]
                       : vec3_scale(vec3_cross(basis[(i + 1) % 3], basis[(i + 2) % 3]), 1 / volume);
}

/* For the poses of the two bodies' frames, and the positions of the axes. */
static void survey(const struct engine *engine, const struct coupling *c, struct pose parent,
                   struct pose child, const double *positions, struct joint_frame *found)
{
    const struct joint *joint = joint_of(engine, c);
    const struct axis *axes = axes_of(engine, c);
    struct pose frame = pose_compose(parent, c->in_parent),
                actual = pose_compose(child, c->in_child);
    size_t first_of_ball = joint->ball ? joint->axis_count - 3 : NONE;
    found->slide_count = found->turn_count = 0;
    for (size_t i = 0; i < joint->axis_count; i++) {
        if (i == first_of_ball)
            frame.rotation =
                quat_multiply(frame.rotation, quat_from_turn(vec3_load(positions + i)));
        struct vec3 direction = quat_rotate(frame.rotation, axes[i].direction);
        if (axes[i].slides)
            found->motions[i] =
                (struct screw){.linear = found->slides[found->slide_count++] = direction};
        else
            found->motions[i] =
                (struct screw){.angular = found->turns[found->turn_count++] = direction};
        if (i < first_of_ball)
            frame = axis_move(&axes[i], positions[i], frame);
    }
    found->point = actual.position;
    found->gap.linear = vec3_sub(actual.position, frame.position);
    found->gap.angular = quat_to_turn(quat_multiply(actual.rotation, quat_inverse(frame.rotation)));
    for (int i = 0; i < 3 && c->joint == NONE; i++)
        found->slides[i] = found->turns[i] =
            quat_rotate(actual.rotation, (struct vec3){i == 0, i == 1, i == 2});
    struct vec3 slide_gauges[3] = {0}, turn_gauges[3] = {0};
    if (found->slide_count)
        complete(found->slides, found->slide_count, slide_gauges);
    if (c->joint != NONE)
        complete(found->turns, found->turn_count, turn_gauges);
    for (size_t i = 0, slides = 0, turns = 0; i < joint->axis_count; i++)
        found->gauges[i] = axes[i].slides ? slide_gauges[slides++] : turn_gauges[turns++];
}

static void get_positions(const struct engine *engine, const struct coupling *c, double *positions)
{
    for (size_t i = 0; i < joint_of(engine, c)->axis_count; i++)
        positions[i] = freedoms_of(engine, c)[i].position;
}

double mending_rate(const struct engine *engine)
{
    return fmin(MENDED_SHARE / engine->world->step_size, FASTEST_MENDING);
}

static struct vec3 mending(struct vec3 gap, double rate, double fastest)
{
    double size = vec3_norm(gap);
    return vec3_scale(gap, size * rate > fastest ? -fastest / size : -rate);
}

/* Readies it for a step from the present state. */
void survey_coupling(struct engine *engine, struct coupling *c)
{
    double positions[MOST_JOINT_AXES] = {0}, rate = mending_rate(engine);
    get_positions(engine, c, positions);
    survey(engine, c, engine->bodies[c->parent].state.pose, engine->bodies[c->child].state.pose,
           positions, &c->frame);
    c->mending = (struct screw){mending(c->frame.gap.linear, rate, MENDING_SPEED),
                                mending(c->frame.gap.angular, rate, MENDING_SPIN)};
    struct freedom *freedoms = freedoms_of(engine, c);
    for (size_t i = 0; i < joint_of(engine, c)->axis_count; i++) {
        freedoms[i].gauge = c->frame.gauges[i];
        freedoms[i].last_velocity = freedoms[i].velocity;
    }
}

static void lock(struct engine *engine, const struct coupling *c, enum row_kind kind,
                 struct vec3 direction, bool repeats)
{
    struct vec3 mending = kind == ROW_TURN ? c->mending.angular : c->mending.linear;
    struct row row = {kind,
                      c->child,
                      c->parent,
                      c->frame.point,
                      direction,
                      vec3_dot(direction, mending),
                      .limit = INFINITY,
                      .coupling = c,
                      .may_repeat = c->joint == NONE,
                      .locks = true};
    if (repeats)
        row.give = engine->world->step_size * row_mobility(engine, &row);
    add_row(engine, row);
}

void add_coupling_rows(struct engine *engine, struct coupling *c)
{
    const struct joint_frame *frame = &c->frame;
    bool pinned = frame->slide_count == 0 && c->joint != NONE;
    c->first_row = engine->row_count;
    if (pinned)
        lock(engine, c, ROW_PIN, c->mending.linear, false);
    for (size_t i = frame->slide_count; i < 3 && !pinned; i++)
        lock(engine, c, ROW_PUSH, frame->slides[i], c->repeats[i]);
    for (size_t i = frame->turn_count; i < 3; i++)
        lock(engine, c, ROW_TURN, frame->turns[i], c->repeats[3 + i]);
    c->row_count = engine->row_count - c->first_row;
}

static double along_axis(const struct axis *axis, struct vec3 gauge, struct screw motion)
{
    return vec3_dot(gauge, axis->slides ? motion.linear : motion.angular);
}

/* The velocity of one of the joint's axes as the rows saw it, so that the drives' law is exact. */
double solved_velocity(const struct engine *engine, const struct coupling *c, size_t axis)
{
    struct screw twist =
        relative_twist(&engine->bodies[c->child], &engine->bodies[c->parent], c->frame.point, true);
    return along_axis(axes_of(engine, c) + axis, c->frame.gauges[axis],
                      screw_add(twist, c->drift, -1));
}

static void shift_positions(const struct joint *joint, double *positions, const double *shifts)
{
    size_t plain = joint->axis_count - (joint->ball ? 3 : 0);
    for (size_t i = 0; i < plain; i++)
        positions[i] += shifts[i];
    if (joint->ball)
        vec3_store(positions + plain,
                   quat_to_turn(quat_multiply(quat_from_turn(vec3_load(positions + plain)),
                                              quat_from_turn(vec3_load(shifts + plain)))));
}

/* One round of Newton's method from the positions at hand, which is why angles never wrap. */
static void fit_positions(const struct engine *engine, const struct coupling *c, struct pose parent,
                          struct pose child, double *positions, struct joint_frame *frame)
{
    const struct joint *joint = joint_of(engine, c);
    double shifts[MOST_JOINT_AXES] = {0};
    survey(engine, c, parent, child, positions, frame);
    for (size_t i = 0; i < joint->axis_count; i++)
        shifts[i] = along_axis(axes_of(engine, c) + i, frame->gauges[i], frame->gap);
    shift_positions(joint, positions, shifts);
}

static struct pose next_pose(const struct body *body)
{
    struct pose at_center = body->next.pose;
    return (struct pose){pose_apply(at_center, vec3_scale(body->center, -1)), at_center.rotation};
}

/* From its bodies' `solved` and `next`, finds its axes' next states and its miss. */
void advance_coupling(struct engine *engine, struct coupling *c)
{
    const struct joint *joint = joint_of(engine, c);
    struct freedom *freedoms = freedoms_of(engine, c);
    double step = engine->world->step_size;
    double positions[MOST_JOINT_AXES] = {0}, shifts[MOST_JOINT_AXES] = {0};
    for (size_t i = 0; i < joint->axis_count; i++) {
        freedoms[i].next_velocity = solved_velocity(engine, c, i);
        shifts[i] = step * freedoms[i].next_velocity;
    }
    get_positions(engine, c, positions);
    shift_positions(joint, positions, shifts);
    struct joint_frame end;
    fit_positions(engine, c, next_pose(&engine->bodies[c->parent]),
                  next_pose(&engine->bodies[c->child]), positions, &end);
    for (size_t i = 0; i < joint->axis_count; i++)
        freedoms[i].next_position = positions[i];
    c->miss = screw_add(end.gap, screw_add(c->frame.gap, c->mending, step), -1);
}

/* Sets its axes from the bodies' states alone, however far those have moved. */
void measure_afresh(struct engine *engine, struct coupling *c)
{
    const struct link_state *parent = &engine->bodies[c->parent].state;
    const struct link_state *child = &engine->bodies[c->child].state;
    double positions[MOST_JOINT_AXES] = {0};
    struct joint_frame frame;
    get_positions(engine, c, positions);
    for (int i = 0; i < MEASURING_ROUNDS; i++)
        fit_positions(engine, c, parent->pose, child->pose, positions, &frame);
    struct screw twist = {
        vec3_sub(velocity_at(child, frame.point), velocity_at(parent, frame.point)),
        vec3_sub(child->twist.angular, parent->twist.angular)};
    struct freedom *freedoms = freedoms_of(engine, c);
    for (size_t i = 0; i < joint_of(engine, c)->axis_count; i++) {
        freedoms[i].position = positions[i];
        freedoms[i].velocity = along_axis(axes_of(engine, c) + i, frame.gauges[i], twist);
    }
}
