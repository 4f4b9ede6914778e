/* Gives ODE each row as a ball joint, an angular motor or a contact joint, which lasts for one
 * solve. */
#include "kernel/engine/ode/plugin.h"

/* A wanted speed that keeps the normal row of a contact joint slack. */
#define SLACK (-1e20)

/* How much harder a contact's normal is than its friction: see regularization_along. */
#define NORMAL_HARDNESS 1000.0

/* In m/s or rad/s, for each unit of softness. */
#define TIE_BREAKER 1e-6
#define GOLDEN_RATIO 1.618033988749895

/* How far apart the anchors of a ball joint may be, as a share of the lengths that are rounded in
 * finding them. This balances the error of their distance with that of the rounding. */
#define ANCHOR_DISTANCE 1e-8

/* A row as ODE must see it: its first body is a dynamic one. */
struct view {
    const struct body *first, *second;
    struct vec3 point, direction;
    struct vec3 carried; /* the motion of the first for which the row's own target is 0 */
    double target, compliance, limit;
    double bounds[2], slips[2]; /* of its friction; a bound may be NAN */
};

/* Where a contact's normal or another's friction could carry a load, as under a crate that is
 * pushed along, the normal does. */
static double regularization_along(const struct row *row)
{
    return row->regularization / (row->kind == ROW_CONTACT ? NORMAL_HARDNESS : 1);
}

static struct vec3 regularization_offset(const struct row *row)
{
    double less = vec3_dot(row->expected_force, row->direction) *
                  (regularization_along(row) - row->regularization);
    return vec3_add(vec3_scale(row->expected_force, row->regularization),
                    vec3_scale(row->direction, less));
}

static struct view view_of(const struct engine *engine, const struct row *row,
                           const struct solve *solve)
{
    const struct body *body = &engine->bodies[row->body], *other = &engine->bodies[row->other];
    double sign = body->dynamic ? 1 : -1;
    struct view view = {body->dynamic ? body : other, body->dynamic ? other : body,
                        vec3_sub(row->point, solve->island->bodies->now.pose.position),
                        vec3_scale(row->direction, sign),
                        .carried =
                            vec3_scale(vec3_add(bias_of(row), regularization_offset(row)), sign)};
    struct link_state mover = {view.second->now.pose, view.second->solved};
    if (!view.second->dynamic)
        view.carried = vec3_add(view.carried, row_turns(row) ? mover.twist.angular
                                                             : velocity_at(&mover, row->point));
    view.target = row->target + vec3_dot(view.direction, view.carried);
    /* ODE's direct solver gives up at an exact tie, as that of a contact which just touches. */
    if (row->limit == ONE_WAY)
        view.target -=
            TIE_BREAKER * solve->softness *
            (1 + solve->softened * fmod(GOLDEN_RATIO * (double)engine->stepper.row_count, 1));
    view.compliance = (row->compliance + regularization_along(row)) / solve->scale;
    view.limit = fmax(row->limit, 0) * solve->scale;
    for (size_t i = 0; i < 2; i++) {
        double side_compliance = i == 1 ? row->friction.side_compliance : 0;
        view.bounds[i] = row->friction.bounds[i] * solve->scale;
        view.slips[i] =
            (row->regularization + row->friction.slips[i] + side_compliance) / solve->scale;
    }
    return view;
}

static dJointID attach(dJointID joint, struct row *row, const struct view *view)
{
    dJointAttach(joint, view->first->ode_body, view->second->ode_body);
    dJointSetFeedback(joint, row->feedback);
    return joint;
}

/* A ball joint moves its two anchors together by a multiple of their distance in each step; that
 * sets the velocity. It pushes each body at its own anchor, so they are kept close. */
static void add_ball_joint(const struct engine *engine, struct row *row, const struct view *view)
{
    const struct stepper *stepper = &engine->stepper;
    dJointID joint = attach(dJointCreateBall(stepper->world, stepper->joints), row, view);
    struct vec3 travel =
        vec3_scale(vec3_add(view->direction, view->carried), engine->world->step_size);
    double length = vec3_norm(view->point) + sqrt(mean_moment(view->first) / view->first->mass);
    double gain = fmax(1, vec3_norm(travel) / (ANCHOR_DISTANCE * length));
    struct vec3 apart = vec3_scale(travel, 1 / gain);
    struct vec3 goal = vec3_add(view->point, apart);
    if (view->second->dynamic) /* the second anchor alone is given in its body's frame */
        goal =
            quat_unrotate(view->second->now.pose.rotation,
                          vec3_add(vec3_sub(row->point, view->second->now.pose.position), apart));
    dJointSetBallAnchor(joint, view->point.x, view->point.y, view->point.z);
    dJointSetBallAnchor2(joint, goal.x, goal.y, goal.z);
    dJointSetBallParam(joint, dParamERP, gain);
    dJointSetBallParam(joint, dParamCFM, view->compliance);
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
                      double compliance)
{
    dJointSetAMotorAxis(joint, axis, 0, about.x, about.y, about.z);
    dJointSetAMotorParam(joint, dParamVel + axis * dParamGroup, target);
    dJointSetAMotorParam(joint, dParamFMax + axis * dParamGroup, limit);
    dJointSetAMotorParam(joint, dParamCFM + axis * dParamGroup, compliance);
}

static void add_angular_row(const struct engine *engine, struct row *row, const struct view *view)
{
    dJointID joint = add_motor(engine, row, view, 1);
    set_motor(joint, 0, view->direction, view->target, view->limit, view->compliance);
    if (row->limit != ONE_WAY)
        return;
    /* Only a stop pushes one way. One radian past it, its ERP is the travel in a step. */
    dJointSetAMotorAngle(joint, 0, -1);
    dJointSetAMotorParam(joint, dParamLoStop, 0);
    dJointSetAMotorParam(joint, dParamStopERP, view->target * engine->world->step_size);
    dJointSetAMotorParam(joint, dParamStopCFM, view->compliance);
}

static void add_rolling_rows(const struct engine *engine, struct row *row, const struct view *view)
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
static void add_contact_joint(const struct engine *engine, struct row *row, const struct view *view,
                              bool has_friction)
{
    dContact contact = {.surface.mode = dContactMotionN | dContactSoftCFM | dContactFDir1 |
                                        dContactMotion1 | dContactSlip1 | dContactMu2};
    dSurfaceParameters *surface = &contact.surface;
    vec3_store(contact.geom.pos, view->point);
    if (row->limit == ONE_WAY) {
        vec3_store(contact.geom.normal, view->direction);
        surface->motionN = view->target;
        surface->soft_cfm = view->compliance;
    } else {
        vec3_store(contact.geom.normal, vec3_across(view->direction));
        vec3_store(contact.fdir1, view->direction);
        surface->motionN = SLACK;
        surface->mu = view->limit;
        surface->motion1 = view->target;
        surface->slip1 = view->compliance;
    }
    if (has_friction)
        set_friction(&contact, row, view);
    attach(dJointCreateContact(engine->stepper.world, engine->stepper.joints, &contact), row, view);
}

void add_ode_joint(struct engine *engine, struct row *row, const struct solve *solve)
{
    if (row->may_be_redundant)
        row->regularization =
            solve->softness * engine->world->step_size * row_inverse_mass(engine, row);
    row->feedback = &engine->feedbacks[engine->stepper.row_count++];
    if (row->limit == 0) /* ODE leaves out a motor that may apply nothing */
        *row->feedback = (dJointFeedback){0};
    struct view view = view_of(engine, row, solve);
    if (row->kind == ROW_LINEAR || row->kind == ROW_CONTACT)
        add_contact_joint(engine, row, &view,
                          row->kind == ROW_CONTACT && solve->start == FROM_STATE);
    else
        (row->kind == ROW_POINT     ? add_ball_joint
         : row->kind == ROW_ANGULAR ? add_angular_row
                                    : add_rolling_rows)(engine, row, &view);
}

void read_row(const struct engine *engine, struct row *row, const struct solve *solve)
{
    const dReal *force = row_turns(row) ? row->feedback->t1 : row->feedback->f1;
    struct vec3 before = solve->start == FROM_SOLVED ? row->force : (struct vec3){0};
    double factor = (engine->bodies[row->body].dynamic ? 1 : -1) / solve->scale;
    row->force = vec3_add(before, vec3_scale(vec3_load(force), factor));
}
