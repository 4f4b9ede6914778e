/* Says each row in ODE's terms: as a ball joint, an angular motor or a contact joint, which lasts
 * for one solve. */
#include "kernel/engine/ode/plugin.h"

/* A wanted speed that keeps the normal row of a contact joint slack. */
#define SLACK (-1e20)

/* Against friction: see least_give_along. */
#define NORMAL_HARDNESS 1000.0

/* In m/s or rad/s, for each unit of softness. */
#define TIE_BREAKER 1e-6
#define GOLDEN_RATIO 1.618033988749895

/* How far apart the anchors of a pin may be, as a share of the lengths that are rounded in finding
 * them. This balances the error of their distance with that of the rounding. */
#define ANCHOR_DISTANCE 1e-8

size_t add_row(struct engine *engine, struct row row)
{
    if (engine->row_count == engine->row_room) {
        size_t room = engine->row_room;
        (void)ARENA_APPEND(&engine->arena, engine->feedbacks, room);
        (void)ARENA_APPEND(&engine->arena, engine->rows, engine->row_room);
    }
    engine->rows[engine->row_count] = row;
    return engine->row_count++;
}

static double body_mobility(const struct body *body, const struct row *row)
{
    if (!body->pushed)
        return 0;
    if (row_turns(row))
        return 1 / mean_moment(body);
    struct vec3 arm = vec3_sub(row->point, body->now.pose.position);
    return 1 / body->mass + vec3_dot(arm, arm) / mean_moment(body);
}

/* Roughly the acceleration that a unit force in the row would give its two bodies alone. */
double row_mobility(const struct engine *engine, const struct row *row)
{
    return body_mobility(&engine->bodies[row->body], row) +
           body_mobility(&engine->bodies[row->other], row);
}

struct vec3 drift_of(const struct row *row)
{
    const struct coupling *c = row->coupling;
    if (!c)
        return row->drift;
    return row_turns(row) ? c->drift.angular
                          : twist_at(c->drift, vec3_sub(row->point, c->frame.point));
}

/* The relative velocity or spin that the row's target is about: after the last solve, or
 * before the step, when the twists are at the other end of a chord. */
struct vec3 row_motion(const struct engine *engine, const struct row *row, bool solved)
{
    struct screw twist =
        relative_twist(&engine->bodies[row->body], &engine->bodies[row->other], row->point, solved);
    return vec3_add(row_turns(row) ? twist.angular : twist.linear,
                    vec3_scale(drift_of(row), solved ? -1 : 1));
}

/* By how much the last solve falls short of a one-way row's target; 0 for other rows. */
double shortfall(const struct engine *engine, const struct row *row)
{
    return row->limit == ONE_WAY
               ? row->target - vec3_dot(row->direction, row_motion(engine, row, true))
               : 0;
}

/* Whether a gap that opens at this speed is likely to be shut by the end of the step. */
bool may_close(const struct engine *engine, double gap, double speed)
{
    double step = engine->world->step_size;
    return gap + step * speed < CONTACT_SLOP + step * step * vec3_norm(engine->world->gravity);
}

void clear_target(struct row *row)
{
    row->target = 0;
    row->expected = (struct vec3){0};
    if (row->kind == ROW_PIN)
        row->direction = (struct vec3){0};
}

/* A row as ODE must see it: its first body is one that can be pushed. */
struct view {
    const struct body *first, *second;
    struct vec3 point, direction;
    struct vec3 carried; /* the motion of the first for which the row's own target is 0 */
    double target, give, limit;
    double bounds[2], slips[2]; /* of its friction; a bound may be NAN */
};

/* Where a contact's normal or another's friction could carry a load, as under a crate that is
 * pushed along, the normal does. */
static double least_give_along(const struct row *row)
{
    return row->least_give / (row->kind == ROW_CONTACT ? NORMAL_HARDNESS : 1);
}

static struct vec3 expected_yield(const struct row *row)
{
    double less =
        vec3_dot(row->expected, row->direction) * (least_give_along(row) - row->least_give);
    return vec3_add(vec3_scale(row->expected, row->least_give), vec3_scale(row->direction, less));
}

static struct view view_of(const struct engine *engine, const struct row *row,
                           const struct solve *solver)
{
    const struct body *body = &engine->bodies[row->body], *other = &engine->bodies[row->other];
    double sense = body->pushed ? 1 : -1;
    struct view view = {body->pushed ? body : other, body->pushed ? other : body,
                        vec3_sub(row->point, engine->bodies[solver->island].now.pose.position),
                        vec3_scale(row->direction, sense),
                        .carried = vec3_scale(vec3_add(drift_of(row), expected_yield(row)), sense)};
    struct link_state mover = {view.second->now.pose, view.second->solved};
    if (!view.second->pushed)
        view.carried = vec3_add(view.carried, row_turns(row) ? mover.twist.angular
                                                             : velocity_at(&mover, row->point));
    view.target = row->target + vec3_dot(view.direction, view.carried);
    /* ODE's direct solver gives up at an exact tie, as that of a contact which just touches. */
    if (row->limit == ONE_WAY)
        view.target -=
            TIE_BREAKER * solver->softness *
            (1 + solver->softened * fmod(GOLDEN_RATIO * (double)engine->stepper.row_count, 1));
    view.give = (row->give + least_give_along(row)) / solver->scale;
    view.limit = fmax(row->limit, 0) * solver->scale;
    for (size_t i = 0; i < 2; i++) {
        double side_give = i == 1 ? row->friction.side_give : 0;
        view.bounds[i] = row->friction.bounds[i] * solver->scale;
        view.slips[i] = (row->least_give + row->friction.slips[i] + side_give) / solver->scale;
    }
    return view;
}

static dJointID attach(dJointID joint, struct row *row, const struct view *view)
{
    dJointAttach(joint, view->first->stand_in, view->second->stand_in);
    dJointSetFeedback(joint, row->feedback);
    return joint;
}

/* A ball joint moves its two anchors together by a multiple of their distance in each step; that
 * sets the velocity. It pushes each body at its own anchor, so they are kept close. */
static void pin(const struct engine *engine, struct row *row, const struct view *view)
{
    const struct stepper *stepper = &engine->stepper;
    dJointID joint = attach(dJointCreateBall(stepper->world, stepper->joints), row, view);
    struct vec3 travel =
        vec3_scale(vec3_add(view->direction, view->carried), engine->world->step_size);
    double length = vec3_norm(view->point) + sqrt(mean_moment(view->first) / view->first->mass);
    double gain = fmax(1, vec3_norm(travel) / (ANCHOR_DISTANCE * length));
    struct vec3 apart = vec3_scale(travel, 1 / gain);
    struct vec3 goal = vec3_add(view->point, apart);
    if (view->second->pushed) /* the second anchor alone is given in its body's frame */
        goal =
            quat_unrotate(view->second->now.pose.rotation,
                          vec3_add(vec3_sub(row->point, view->second->now.pose.position), apart));
    dJointSetBallAnchor(joint, view->point.x, view->point.y, view->point.z);
    dJointSetBallAnchor2(joint, goal.x, goal.y, goal.z);
    dJointSetBallParam(joint, dParamERP, gain);
    dJointSetBallParam(joint, dParamCFM, view->give);
}

static dJointID add_motor(const struct engine *engine, struct row *row, const struct view *view,
                          int axis_count)
{
    const struct stepper *stepper = &engine->stepper;
    dJointID joint = attach(dJointCreateAMotor(stepper->world, stepper->joints), row, view);
    dJointSetAMotorNumAxes(joint, axis_count);
    return joint;
}

static void set_motor(dJointID joint, int axis, struct vec3 about, double target, double limit,
                      double give)
{
    dJointSetAMotorAxis(joint, axis, 0, about.x, about.y, about.z);
    dJointSetAMotorParam(joint, dParamVel + axis * dParamGroup, target);
    dJointSetAMotorParam(joint, dParamFMax + axis * dParamGroup, limit);
    dJointSetAMotorParam(joint, dParamCFM + axis * dParamGroup, give);
}

static void turn(const struct engine *engine, struct row *row, const struct view *view)
{
    dJointID joint = add_motor(engine, row, view, 1);
    set_motor(joint, 0, view->direction, view->target, view->limit, view->give);
    if (row->limit != ONE_WAY)
        return;
    /* Only a stop pushes one way. One radian past it, its ERP is the travel in a step. */
    dJointSetAMotorAngle(joint, 0, -1);
    dJointSetAMotorParam(joint, dParamLoStop, 0);
    dJointSetAMotorParam(joint, dParamStopERP, view->target * engine->world->step_size);
    dJointSetAMotorParam(joint, dParamStopCFM, view->give);
}

static void roll(const struct engine *engine, struct row *row, const struct view *view)
{
    const struct friction *friction = &row->friction;
    dJointID joint = add_motor(engine, row, view, 2);
    for (int i = 0; i < 2; i++) {
        struct vec3 about = i ? vec3_cross(row->direction, friction->tangent) : friction->tangent;
        set_motor(joint, i, about, vec3_dot(view->carried, about), view->bounds[i], view->slips[i]);
    }
}

static void set_friction(dContact *contact, const struct row *row, const struct view *view)
{
    const struct friction *friction = &row->friction;
    dSurfaceParameters *surface = &contact->surface;
    bool unknown[2] = {isnan(view->bounds[0]), isnan(view->bounds[1])};
    surface->mode |= dContactMotion2 | dContactSlip2 | (unknown[0] ? dContactApprox1_1 : 0) |
                     (unknown[1] ? dContactApprox1_2 : 0);
    surface->mu = unknown[0] ? friction->coefficients[0] : view->bounds[0];
    surface->mu2 = unknown[1] ? friction->coefficients[1] : view->bounds[1];
    vec3_store(contact->fdir1, friction->tangent);
    surface->motion1 = vec3_dot(view->carried, friction->tangent);
    surface->motion2 = vec3_dot(view->carried, vec3_cross(view->direction, friction->tangent));
    surface->slip1 = view->slips[0];
    surface->slip2 = view->slips[1];
}

/* ODE's linear motor cannot be told where to push. A contact joint can, and its first row of
 * friction pushes both ways. */
static void push(const struct engine *engine, struct row *row, const struct view *view, bool rubs)
{
    dContact contact = {.surface.mode = dContactMotionN | dContactSoftCFM | dContactFDir1 |
                                        dContactMotion1 | dContactSlip1 | dContactMu2};
    dSurfaceParameters *surface = &contact.surface;
    vec3_store(contact.geom.pos, view->point);
    if (row->limit == ONE_WAY) {
        vec3_store(contact.geom.normal, view->direction);
        surface->motionN = view->target;
        surface->soft_cfm = view->give;
    } else {
        vec3_store(contact.geom.normal, vec3_across(view->direction));
        vec3_store(contact.fdir1, view->direction);
        surface->motionN = SLACK;
        surface->mu = view->limit;
        surface->motion1 = view->target;
        surface->slip1 = view->give;
    }
    if (rubs)
        set_friction(&contact, row, view);
    attach(dJointCreateContact(engine->stepper.world, engine->stepper.joints, &contact), row, view);
}

void hand_over_row(struct engine *engine, struct row *row, const struct solve *solver)
{
    if (row->may_repeat)
        row->least_give = solver->softness * engine->world->step_size * row_mobility(engine, row);
    row->feedback = &engine->feedbacks[engine->stepper.row_count++];
    if (row->limit == 0) /* ODE leaves out a motor that may apply nothing */
        *row->feedback = (dJointFeedback){0};
    struct view view = view_of(engine, row, solver);
    if (row->kind == ROW_PUSH || row->kind == ROW_CONTACT)
        push(engine, row, &view, row->kind == ROW_CONTACT && solver->start == FROM_STATE);
    else
        (row->kind == ROW_PIN ? pin : row->kind == ROW_TURN ? turn : roll)(engine, row, &view);
}

void read_row(const struct engine *engine, struct row *row, const struct solve *solver)
{
    const dReal *force = row_turns(row) ? row->feedback->t1 : row->feedback->f1;
    struct vec3 before = solver->start == FROM_SOLVED ? row->force : (struct vec3){0};
    double factor = (engine->bodies[row->body].pushed ? 1 : -1) / solver->scale;
    row->force = vec3_add(before, vec3_scale(vec3_load(force), factor));
}
