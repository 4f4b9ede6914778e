/* Says each row in ODE's terms: as a ball joint, an angular motor or a contact joint, which lasts
 * for one solve. */
#include "kernel/engine/ode/plugin.h"

/* A wanted speed that keeps the normal row of a contact joint slack. */
#define SLACK (-1e20)

/* The share of a contact's or a limit's depth that a step may undo, and within what time in seconds
 * and speed. That speed stays in the bodies afterwards, so it must be small. */
#define BACKING_SHARE 0.2
#define BACKING_TIME 0.03
#define FASTEST_BACKING 0.5

double backing_speed(const struct engine *engine, double depth)
{
    double step = engine->world->step_size;
    if (depth <= 0)
        return depth / step;
    return fmin(depth / fmax(BACKING_TIME, step / BACKING_SHARE), FASTEST_BACKING);
}

size_t add_row(struct engine *engine, struct row row)
{
    if (engine->row_count == engine->row_room)
        (void)ARENA_APPEND(&engine->arena, engine->rows, engine->row_room);
    engine->rows[engine->row_count] = row;
    return engine->row_count++;
}

static double body_mobility(const struct body *body, const struct row *row)
{
    if (!body->pushed)
        return 0;
    if (row->kind == ROW_TURN)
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

/* A row as ODE must see it: its first body is one that can be pushed, and if the second is not,
 * its motion is part of the target. */
struct view {
    const struct body *first, *second;
    double sense; /* -1 if they were swapped */
    struct vec3 direction, carried;
    double target, give, least_give;
};

static struct view view_of(const struct engine *engine, const struct row *row, double softness)
{
    const struct body *body = &engine->bodies[row->body], *other = &engine->bodies[row->other];
    struct view view = {body, other, .sense = 1};
    if (!body->pushed)
        view = (struct view){other, body, .sense = -1};
    struct link_state mover = {view.second->now.pose, view.second->next.twist};
    if (!view.second->pushed)
        view.carried =
            row->kind == ROW_TURN ? mover.twist.angular : velocity_at(&mover, row->point);
    view.direction = vec3_scale(row->direction, view.sense);
    view.target = row->target + vec3_dot(view.direction, view.carried);
    if (row->may_repeat)
        view.least_give = softness * engine->world->step_size * row_mobility(engine, row);
    view.give = row->give + view.least_give;
    return view;
}

static dJointID attach(dJointID joint, struct row *row, const struct view *view)
{
    dJointAttach(joint, view->first->stand_in, view->second->stand_in);
    dJointSetFeedback(joint, &row->feedback);
    return joint;
}

/* A ball joint closes the gap between its two anchors in one step; that sets the velocity. */
static void pin(const struct engine *engine, struct row *row, const struct view *view)
{
    const struct stepper *stepper = &engine->stepper;
    dJointID joint = attach(dJointCreateBall(stepper->world, stepper->joints), row, view);
    struct vec3 travel =
        vec3_scale(vec3_add(view->direction, view->carried), engine->world->step_size);
    struct vec3 goal = vec3_add(row->point, travel);
    if (view->second->pushed) /* the second anchor alone is given in its body's frame */
        goal = pose_apply(pose_inverse(view->second->now.pose), goal);
    dJointSetBallAnchor(joint, row->point.x, row->point.y, row->point.z);
    dJointSetBallAnchor2(joint, goal.x, goal.y, goal.z);
    dJointSetBallParam(joint, dParamERP, 1);
    dJointSetBallParam(joint, dParamCFM, view->give);
}

static void turn(const struct engine *engine, struct row *row, const struct view *view)
{
    const struct stepper *stepper = &engine->stepper;
    dJointID joint = attach(dJointCreateAMotor(stepper->world, stepper->joints), row, view);
    dJointSetAMotorNumAxes(joint, 1);
    dJointSetAMotorAxis(joint, 0, 0, view->direction.x, view->direction.y, view->direction.z);
    if (row->limit != ONE_WAY) {
        dJointSetAMotorParam(joint, dParamVel, view->target);
        dJointSetAMotorParam(joint, dParamFMax, row->limit);
        dJointSetAMotorParam(joint, dParamCFM, view->give);
        return;
    }
    /* Only a stop pushes one way. One radian past it, its ERP is the travel in a step. */
    dJointSetAMotorAngle(joint, 0, -1);
    dJointSetAMotorParam(joint, dParamLoStop, 0);
    dJointSetAMotorParam(joint, dParamStopERP, view->target * engine->world->step_size);
    dJointSetAMotorParam(joint, dParamStopCFM, view->give);
}

static void set_friction(dContact *contact, const struct row *row, const struct view *view)
{
    dSurfaceParameters *surface = &contact->surface;
    bool known = !isnan(row->grip);
    surface->mode |= dContactMotion2 | dContactSlip2 | (known ? 0 : dContactApprox1);
    surface->mu = known ? row->grip : row->friction;
    vec3_store(contact->fdir1, row->tangent);
    surface->motion1 = vec3_dot(view->carried, row->tangent);
    surface->motion2 = vec3_dot(view->carried, vec3_cross(view->direction, row->tangent));
    surface->slip1 = view->least_give;
    surface->slip2 = view->least_give + row->side_give;
}

/* ODE's linear motor cannot be told where to push. A contact joint can, and its first row of
 * friction pushes both ways. */
static void push(const struct engine *engine, struct row *row, const struct view *view)
{
    dContact contact = {.surface.mode = dContactMotionN | dContactSoftCFM | dContactFDir1 |
                                        dContactMotion1 | dContactSlip1};
    dSurfaceParameters *surface = &contact.surface;
    vec3_store(contact.geom.pos, row->point);
    if (row->limit == ONE_WAY) {
        vec3_store(contact.geom.normal, view->direction);
        surface->motionN = view->target;
        surface->soft_cfm = view->give;
    } else {
        vec3_store(contact.geom.normal, vec3_across(view->direction));
        vec3_store(contact.fdir1, view->direction);
        surface->mode |= dContactMu2;
        surface->motionN = SLACK;
        surface->mu = row->limit;
        surface->motion1 = view->target;
        surface->slip1 = view->give;
    }
    if (row->kind == ROW_CONTACT)
        set_friction(&contact, row, view);
    attach(dJointCreateContact(engine->stepper.world, engine->stepper.joints, &contact), row, view);
}

/* `softness` is the least give of a row that may repeat others, as a share of its mobility. */
void hand_over_row(struct engine *engine, struct row *row, double softness)
{
    struct view view = view_of(engine, row, softness);
    (row->kind == ROW_PIN ? pin : row->kind == ROW_TURN ? turn : push)(engine, row, &view);
}

void read_row(const struct engine *engine, struct row *row)
{
    const dReal *force = row->kind == ROW_TURN ? row->feedback.t1 : row->feedback.f1;
    row->force = vec3_scale(vec3_load(force), engine->bodies[row->body].pushed ? 1 : -1);
}
