/* Holds bodies together. Any joint is up to three slides and up to three turns about one point, and
 * rows lock the directions that its axes leave over. ODE's own kinds of joint would not do: they
 * lack the planar one, wrap their angles, and let a fast mechanism drift apart. */
#include "kernel/engine/ode/plugin.h"
#include "kernel/model/mounting.h"

/* Baumgarte stabilization: a joint's gap closes by this share in a step, within a rate in 1/s and
 * speeds in m/s and rad/s. */
#define CORRECTED_SHARE 0.2
#define FASTEST_CORRECTION 1000.0
#define CORRECTION_SPEED 2.0
#define CORRECTION_SPIN 10.0

/* Keeps the dual basis finite where two axes of a gimbal line up. */
#define LEAST_VOLUME 1e-6

enum { MEASURING_ROUNDS = 8 };

static void add_constraint(struct engine *engine, struct constraint constraint)
{
    const struct body_link *parent =
        &engine->objects[constraint.models[0]].body_links[constraint.links[0]];
    const struct body_link *child =
        &engine->objects[constraint.models[1]].body_links[constraint.links[1]];
    constraint.parent = parent->body;
    constraint.child = child->body;
    constraint.in_parent = pose_compose(parent->pose, constraint.in_parent);
    constraint.in_child = pose_compose(child->pose, constraint.in_child);
    struct body *one = &engine->bodies[parent->body], *other = &engine->bodies[child->body];
    if (one == other || !(one->dynamic || other->dynamic))
        return;
    const struct joint *joint = joint_of(engine, &constraint);
    constraint.loose = joint->hidden && joint->axis_count == MOST_JOINT_AXES;
    if (!constraint.loose)
        one->jointed = other->jointed = true;
    *ARENA_APPEND(&engine->arena, engine->constraints, engine->constraint_count) = constraint;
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
    engine->bodies[engine->objects[m].body_links[joint->child].body].constraint =
        engine->constraint_count;
    for (size_t i = 0; i < joint->axis_count; i++)
        engine->objects[m].dofs[joint->first_axis + i].constraint = engine->constraint_count;
    add_constraint(engine, (struct constraint){m,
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
            add_constraint(engine, (struct constraint){m,
                                                       NONE,
                                                       {m, other},
                                                       {weld->link, weld->other_link},
                                                       .in_parent = weld->pose,
                                                       .in_child = POSE_IDENTITY,
                                                       .parent_is_copy = weld->twins});
}

int lay_out_constraints(struct engine *engine)
{
    for (size_t m = 0; m < engine->world->model_count; m++) {
        const struct model *model = &engine->world->models[m];
        for (size_t i = 0; i < model->joint_count && !is_frozen(model); i++)
            if (model->joints[i].axis_count && add_joint(engine, m, i) < 0)
                return -1;
        for (size_t i = 0; i < model->weld_count; i++)
            add_weld(engine, m, &model->welds[i]);
        if (model_rides(model))
            add_constraint(engine, (struct constraint){m,
                                                       NONE,
                                                       {world_parent_of(engine->world, m), m},
                                                       {model->mounting.link, model->order[0]},
                                                       .in_parent = model->mounting.pose,
                                                       .in_child = POSE_IDENTITY});
    }
    make_loop_room(engine);
    return 0;
}

/* Fills up three directions with ones across those given, and finds their dual basis. */
static void complete_basis(struct vec3 *basis, size_t count, struct vec3 *duals)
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
        duals[i] = count == 1
                       ? basis[0]
                       : vec3_scale(vec3_cross(basis[(i + 1) % 3], basis[(i + 2) % 3]), 1 / volume);
}

/* For the poses of the two bodies' frames, and the positions of the axes. */
static void find_joint_frame(const struct engine *engine, const struct constraint *c,
                             struct pose parent, struct pose child, const double *positions,
                             struct joint_frame *found)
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
    for (size_t i = 0; i < 3 && c->joint == NONE; i++)
        found->slides[i] = found->turns[i] = quat_rotate(actual.rotation, vec3_basis(i));
    struct vec3 slide_duals[3] = {0}, turn_duals[3] = {0};
    if (found->slide_count)
        complete_basis(found->slides, found->slide_count, slide_duals);
    if (c->joint != NONE)
        complete_basis(found->turns, found->turn_count, turn_duals);
    for (size_t i = 0, slides = 0, turns = 0; i < joint->axis_count; i++)
        found->duals[i] = axes[i].slides ? slide_duals[slides++] : turn_duals[turns++];
}

static void get_positions(const struct engine *engine, const struct constraint *c,
                          double *positions)
{
    for (size_t i = 0; i < joint_of(engine, c)->axis_count; i++)
        positions[i] = dofs_of(engine, c)[i].position;
}

double correction_rate(const struct engine *engine)
{
    return fmin(CORRECTED_SHARE / engine->world->step_size, FASTEST_CORRECTION);
}

static struct vec3 correction(struct vec3 gap, double rate, double fastest)
{
    double size = vec3_norm(gap);
    return vec3_scale(gap, size * rate > fastest ? -fastest / size : -rate);
}

/* Readies it for a step from the present state. */
void prepare_constraint(struct engine *engine, struct constraint *c)
{
    double positions[MOST_JOINT_AXES] = {0}, rate = correction_rate(engine);
    get_positions(engine, c, positions);
    find_joint_frame(engine, c, engine->bodies[c->parent].state.pose,
                     engine->bodies[c->child].state.pose, positions, &c->frame);
    c->correction = (struct screw){correction(c->frame.gap.linear, rate, CORRECTION_SPEED),
                                   correction(c->frame.gap.angular, rate, CORRECTION_SPIN)};
    struct axis_dof *dofs = dofs_of(engine, c);
    for (size_t i = 0; i < joint_of(engine, c)->axis_count; i++) {
        dofs[i].dual = c->frame.duals[i];
        dofs[i].last_velocity = dofs[i].velocity;
    }
}

static void lock(struct engine *engine, const struct constraint *c, enum row_kind kind,
                 struct vec3 direction, bool redundant)
{
    struct vec3 correction = kind == ROW_ANGULAR ? c->correction.angular : c->correction.linear;
    struct row row = {kind,
                      c->child,
                      c->parent,
                      c->frame.point,
                      direction,
                      vec3_dot(direction, correction),
                      .limit = INFINITY,
                      .constraint = c,
                      .may_be_redundant = c->joint == NONE,
                      .locks = true};
    if (redundant)
        row.compliance = engine->world->step_size * row_inverse_mass(engine, &row);
    add_row(engine, row);
}

void add_constraint_rows(struct engine *engine, struct constraint *c)
{
    const struct joint_frame *frame = &c->frame;
    bool pinned = frame->slide_count == 0 && c->joint != NONE;
    c->first_row = engine->row_count;
    if (pinned)
        lock(engine, c, ROW_POINT, c->correction.linear, false);
    for (size_t i = frame->slide_count; i < 3 && !pinned; i++)
        lock(engine, c, ROW_LINEAR, frame->slides[i], c->redundant[i]);
    for (size_t i = frame->turn_count; i < 3; i++)
        lock(engine, c, ROW_ANGULAR, frame->turns[i], c->redundant[3 + i]);
    c->row_count = engine->row_count - c->first_row;
}

static double along_axis(const struct axis *axis, struct vec3 dual, struct screw motion)
{
    return vec3_dot(dual, axis->slides ? motion.linear : motion.angular);
}

/* The velocity of one of the joint's axes as the rows saw it, so that the drives' law is exact. */
double solved_velocity(const struct engine *engine, const struct constraint *c, size_t axis)
{
    struct screw twist =
        relative_twist(&engine->bodies[c->child], &engine->bodies[c->parent], c->frame.point, true);
    return along_axis(axes_of(engine, c) + axis, c->frame.duals[axis],
                      screw_add(twist, c->bias, -1));
}

static void shift_positions(const struct joint *joint, double *positions, const double *shifts)
{
    size_t scalars = joint->axis_count - (joint->ball ? 3 : 0);
    for (size_t i = 0; i < scalars; i++)
        positions[i] += shifts[i];
    if (joint->ball)
        vec3_store(positions + scalars,
                   quat_to_turn(quat_multiply(quat_from_turn(vec3_load(positions + scalars)),
                                              quat_from_turn(vec3_load(shifts + scalars)))));
}

/* Fits the axes' positions to the bodies' poses, by one step of Newton's method. That starts from
 * the positions at hand, which is why angles never wrap. */
static void fit_positions(const struct engine *engine, const struct constraint *c,
                          struct pose parent, struct pose child, double *positions,
                          struct joint_frame *frame)
{
    const struct joint *joint = joint_of(engine, c);
    double shifts[MOST_JOINT_AXES] = {0};
    find_joint_frame(engine, c, parent, child, positions, frame);
    for (size_t i = 0; i < joint->axis_count; i++)
        shifts[i] = along_axis(axes_of(engine, c) + i, frame->duals[i], frame->gap);
    shift_positions(joint, positions, shifts);
}

static struct pose next_pose(const struct body *body)
{
    struct pose at_center = body->next.pose;
    return (struct pose){pose_apply(at_center, vec3_scale(body->center, -1)), at_center.rotation};
}

/* From its bodies' `solved` and `next`, finds its axes' next states and its deviation. */
void advance_constraint(struct engine *engine, struct constraint *c)
{
    const struct joint *joint = joint_of(engine, c);
    struct axis_dof *dofs = dofs_of(engine, c);
    double step = engine->world->step_size;
    double positions[MOST_JOINT_AXES] = {0}, shifts[MOST_JOINT_AXES] = {0};
    for (size_t i = 0; i < joint->axis_count; i++) {
        dofs[i].next_velocity = solved_velocity(engine, c, i);
        shifts[i] = step * dofs[i].next_velocity;
    }
    get_positions(engine, c, positions);
    shift_positions(joint, positions, shifts);
    struct joint_frame end;
    fit_positions(engine, c, next_pose(&engine->bodies[c->parent]),
                  next_pose(&engine->bodies[c->child]), positions, &end);
    for (size_t i = 0; i < joint->axis_count; i++)
        dofs[i].next_position = positions[i];
    c->deviation = screw_add(end.gap, screw_add(c->frame.gap, c->correction, step), -1);
}

/* Sets its axes from the bodies' states alone, however far those have moved. */
void measure_axes(struct engine *engine, struct constraint *c)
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
    struct axis_dof *dofs = dofs_of(engine, c);
    for (size_t i = 0; i < joint_of(engine, c)->axis_count; i++) {
        dofs[i].position = positions[i];
        dofs[i].velocity = along_axis(axes_of(engine, c) + i, frame.duals[i], twist);
    }
}

/* The square of a body's size, as seen from a point in its frame. */
static double reach_squared(const struct body *body, struct vec3 point)
{
    struct vec3 arm = vec3_sub(point, body->center);
    return body->dynamic ? vec3_dot(arm, arm) + mean_moment(body) / body->mass : 0;
}

/* A small motion of a joint as an angle, with lengths in units of its bodies' size. */
double angle_of(const struct engine *engine, const struct constraint *c, struct screw motion)
{
    double reach = fmax(reach_squared(&engine->bodies[c->parent], c->in_parent.position),
                        reach_squared(&engine->bodies[c->child], c->in_child.position));
    return sqrt(vec3_dot(motion.angular, motion.angular) +
                vec3_dot(motion.linear, motion.linear) / reach);
}
