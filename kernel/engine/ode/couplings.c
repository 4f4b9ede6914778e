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

static const struct joint *joint_of(const struct engine *engine, const struct coupling *coupling)
{
    const struct model *model = &engine->world->models[coupling->model];
    return coupling->joint == NONE ? &weld_joint : &model->joints[coupling->joint];
}

static void add_coupling(struct engine *engine, struct coupling coupling)
{
    const struct part *parent = &engine->figures[coupling.models[0]].parts[coupling.links[0]];
    const struct part *child = &engine->figures[coupling.models[1]].parts[coupling.links[1]];
    coupling.parent = parent->body;
    coupling.child = child->body;
    coupling.in_parent = pose_compose(parent->pose, coupling.in_parent);
    coupling.in_child = pose_compose(child->pose, coupling.in_child);
    if (parent->body != child->body &&
        (engine->bodies[parent->body].pushed || engine->bodies[child->body].pushed))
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

static struct quat ball_rotation(const struct freedom *ball)
{
    return quat_from_turn((struct vec3){ball[0].position, ball[1].position, ball[2].position});
}

/* Finds the point, the gap, the directions and the axes' gauges. */
static void survey(struct engine *engine, struct coupling *c)
{
    const struct joint *joint = joint_of(engine, c);
    const struct axis *axes = engine->world->models[c->model].axes + joint->first_axis;
    struct freedom *freedoms = engine->figures[c->model].freedoms + joint->first_axis;
    struct pose frame = pose_compose(engine->bodies[c->parent].state.pose, c->in_parent);
    struct pose actual = pose_compose(engine->bodies[c->child].state.pose, c->in_child);
    size_t first_of_ball = joint->ball ? joint->axis_count - 3 : NONE;
    c->slide_count = c->turn_count = 0;
    for (size_t i = 0; i < joint->axis_count; i++) {
        if (i == first_of_ball)
            frame.rotation = quat_multiply(frame.rotation, ball_rotation(freedoms + i));
        *(axes[i].slides ? &c->slides[c->slide_count++] : &c->turns[c->turn_count++]) =
            quat_rotate(frame.rotation, axes[i].direction);
        if (i < first_of_ball)
            frame = axis_move(&axes[i], freedoms[i].position, frame);
    }
    c->point = actual.position;
    c->gap.linear = vec3_sub(actual.position, frame.position);
    c->gap.angular = quat_to_turn(quat_multiply(actual.rotation, quat_inverse(frame.rotation)));
    struct vec3 slide_gauges[3] = {0}, turn_gauges[3] = {0};
    if (c->slide_count)
        complete(c->slides, c->slide_count, slide_gauges);
    complete(c->turns, c->turn_count, turn_gauges);
    for (size_t i = 0, slides = 0, turns = 0; i < joint->axis_count; i++)
        freedoms[i].gauge = axes[i].slides ? slide_gauges[slides++] : turn_gauges[turns++];
}

static struct vec3 centripetal(const struct link_state *state, struct vec3 point)
{
    return acceleration_at((struct screw){0}, state->twist.angular,
                           vec3_sub(point, state->pose.position));
}

/* Bodies move straight within a step, while a joint's path curves. To end on that path they must
 * take its chord, which leans half a step into the curve. Freshly set twists are still on the
 * tangent; leaning a whole step then gives the right forces at once. */
static void find_drift(struct engine *engine, struct coupling *c)
{
    const struct joint *joint = joint_of(engine, c);
    const struct figure *figure = &engine->figures[c->model];
    const struct axis *axes = engine->world->models[c->model].axes + joint->first_axis;
    const struct link_state *parent = &engine->bodies[c->parent].now;
    const struct link_state *child = &engine->bodies[c->child].now;
    struct vec3 spin = parent->twist.angular;
    struct screw curve = {
        .linear = vec3_sub(centripetal(parent, c->point), centripetal(child, c->point))};
    for (size_t i = 0, slides = 0, turns = 0; i < joint->axis_count; i++) {
        struct vec3 motion = vec3_scale(axes[i].slides ? c->slides[slides++] : c->turns[turns++],
                                        figure->freedoms[joint->first_axis + i].velocity);
        struct vec3 swing = vec3_cross(spin, motion);
        if (axes[i].slides)
            curve.linear = vec3_add(curve.linear, vec3_scale(swing, 2));
        else
            curve.angular = vec3_add(curve.angular, swing);
        if (!axes[i].slides && !joint->ball)
            spin = vec3_add(spin, motion);
    }
    double lean = engine->world->step_size * (figure->fresh ? 1 : 0.5);
    c->drift = screw_add((struct screw){0}, curve, lean);
}

void survey_couplings(struct engine *engine)
{
    for (size_t i = 0; i < engine->coupling_count; i++) {
        survey(engine, &engine->couplings[i]);
        find_drift(engine, &engine->couplings[i]);
    }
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

static void lock(struct engine *engine, const struct coupling *c)
{
    double rate = mending_rate(engine);
    struct vec3 velocity = vec3_add(c->drift.linear, mending(c->gap.linear, rate, MENDING_SPEED));
    struct vec3 spin = vec3_add(c->drift.angular, mending(c->gap.angular, rate, MENDING_SPIN));
    struct row row = {ROW_PIN,
                      c->child,
                      c->parent,
                      c->point,
                      velocity,
                      .limit = INFINITY,
                      .may_repeat = c->joint == NONE};
    if (c->slide_count == 0)
        add_row(engine, row);
    row.kind = ROW_PUSH;
    for (size_t i = c->slide_count; i > 0 && i < 3; i++) {
        row.direction = c->slides[i];
        row.target = vec3_dot(row.direction, velocity);
        add_row(engine, row);
    }
    row.kind = ROW_TURN;
    for (size_t i = c->turn_count; i < 3; i++) {
        row.direction = c->turns[i];
        row.target = vec3_dot(row.direction, spin);
        add_row(engine, row);
    }
}

void add_coupling_rows(struct engine *engine)
{
    for (struct coupling *c = engine->couplings; c < engine->couplings + engine->coupling_count;
         c++) {
        c->first_row = engine->row_count;
        lock(engine, c);
        c->row_count = engine->row_count - c->first_row;
    }
}

/* Moves a joint's axes by as much as a small motion of its child says. */
static void shift_axes(struct engine *engine, const struct coupling *c, const double *shifts)
{
    const struct joint *joint = joint_of(engine, c);
    struct freedom *freedoms = engine->figures[c->model].freedoms + joint->first_axis;
    size_t plain = joint->axis_count - (joint->ball ? 3 : 0);
    for (size_t i = 0; i < plain; i++)
        freedoms[i].position += shifts[i];
    if (!joint->ball)
        return;
    struct freedom *ball = freedoms + plain;
    struct vec3 turn =
        quat_to_turn(quat_multiply(ball_rotation(ball), quat_from_turn(vec3_load(shifts + plain))));
    ball[0].position = turn.x, ball[1].position = turn.y, ball[2].position = turn.z;
}

/* One round of Newton's method from the positions at hand, which is why angles never wrap. */
static void measure_positions(struct engine *engine, struct coupling *c)
{
    const struct joint *joint = joint_of(engine, c);
    const struct axis *axes = engine->world->models[c->model].axes + joint->first_axis;
    const struct freedom *freedoms = engine->figures[c->model].freedoms + joint->first_axis;
    double shifts[MOST_JOINT_AXES] = {0};
    survey(engine, c);
    for (size_t i = 0; i < joint->axis_count; i++)
        shifts[i] = vec3_dot(freedoms[i].gauge, axes[i].slides ? c->gap.linear : c->gap.angular);
    shift_axes(engine, c, shifts);
}

static void measure_velocities(struct engine *engine, const struct coupling *c,
                               const struct link_state *parent, const struct link_state *child)
{
    const struct joint *joint = joint_of(engine, c);
    const struct axis *axes = engine->world->models[c->model].axes + joint->first_axis;
    struct freedom *freedoms = engine->figures[c->model].freedoms + joint->first_axis;
    struct screw twist = {vec3_sub(velocity_at(child, c->point), velocity_at(parent, c->point)),
                          vec3_sub(child->twist.angular, parent->twist.angular)};
    twist = screw_add(twist, c->drift, -1);
    for (size_t i = 0; i < joint->axis_count; i++)
        freedoms[i].velocity =
            vec3_dot(freedoms[i].gauge, axes[i].slides ? twist.linear : twist.angular);
}

static void measure_afresh(struct engine *engine, struct coupling *c)
{
    for (int i = 0; i < MEASURING_ROUNDS; i++)
        measure_positions(engine, c);
    c->drift = (struct screw){0};
    measure_velocities(engine, c, &engine->bodies[c->parent].state,
                       &engine->bodies[c->child].state);
}

/* After move_bodies. Velocities are taken as the rows saw them, so that the drives' law is exact.
 */
void advance_axes(struct engine *engine)
{
    for (struct coupling *c = engine->couplings; c < engine->couplings + engine->coupling_count;
         c++) {
        if (c->joint == NONE)
            continue;
        const struct joint *joint = joint_of(engine, c);
        const struct freedom *freedoms = engine->figures[c->model].freedoms + joint->first_axis;
        const struct body *parent = &engine->bodies[c->parent], *child = &engine->bodies[c->child];
        measure_velocities(engine, c, &(struct link_state){parent->now.pose, parent->next.twist},
                           &(struct link_state){child->now.pose, child->next.twist});
        double shifts[MOST_JOINT_AXES] = {0};
        for (size_t i = 0; i < joint->axis_count; i++)
            shifts[i] = freedoms[i].velocity * engine->world->step_size;
        shift_axes(engine, c, shifts);
        /* A loose link has no drives, and its axes must give its very twist, however far it flies.
         */
        if (joint->hidden && joint->axis_count == MOST_JOINT_AXES)
            measure_afresh(engine, c);
        else
            measure_positions(engine, c);
    }
}

/* Of the joints at a body that was put somewhere else. */
void measure_axes(struct engine *engine, size_t body)
{
    for (struct coupling *c = engine->couplings; c < engine->couplings + engine->coupling_count;
         c++) {
        if (c->parent == body || c->child == body)
            measure_afresh(engine, c);
    }
}
