/* Merges links into rigid bodies, puts forces on them, and moves them. */
#include "kernel/engine/free_body.h"
#include "kernel/engine/half_kick.h"
#include "kernel/engine/ode/plugin.h"

/* In radians a step; see prepare_bodies. */
#define LONGEST_JOINTED_FLIGHT 0.8

static struct body *add_body(struct engine *engine, size_t model, size_t link)
{
    struct body *body = &engine->bodies[engine->body_count++];
    *body = (struct body){.model = model, .link = link, .dynamic = true, .constraint = NONE};
    body->state.pose = POSE_IDENTITY;
    return body;
}

static void lay_out_object(struct engine *engine, size_t index)
{
    const struct model *model = &engine->world->models[index];
    struct object *object = &engine->objects[index];
    size_t first = engine->body_count, root = model->order[0];
    object->body_links = ARENA_NEW(&engine->arena, struct body_link, model->link_count);
    object->dofs = ARENA_NEW(&engine->arena, struct axis_dof, model->axis_count);
    object->body_links[root] = (struct body_link){.body = first, .pose = POSE_IDENTITY};
    object->bodies = add_body(engine, index, root);
    object->bodies->dynamic = model->base == BASE_FREE;
    for (size_t i = 1; i < model->link_count; i++) {
        const struct joint *joint = &model->joints[model->links[model->order[i]].joint];
        struct body_link *body_link = &object->body_links[joint->child],
                         *parent = &object->body_links[joint->parent];
        if (joint->axis_count) {
            *body_link = (struct body_link){.body = engine->body_count, .pose = POSE_IDENTITY};
            add_body(engine, index, joint->child)->dynamic = !is_frozen(model);
        } else {
            body_link->body = parent->body;
            body_link->pose = pose_compose(pose_compose(parent->pose, joint->in_parent),
                                           pose_inverse(joint->in_child));
        }
    }
    object->body_count = engine->body_count - first;
}

void lay_out_bodies(struct engine *engine)
{
    const struct world *world = engine->world;
    size_t room = 1, drives = 0;
    for (size_t m = 0; m < world->model_count; m++)
        room += 1 + 3 * world->models[m].axis_count;
    engine->body_room = room;
    engine->bodies = ARENA_NEW(&engine->arena, struct body, room);
    engine->islands = ARENA_NEW(&engine->arena, struct island, room);
    engine->objects = ARENA_NEW(&engine->arena, struct object, world->model_count);
    for (size_t m = 0; m < world->model_count; drives += world->models[m++].axis_count) {
        engine->objects[m].first_drive = drives;
        lay_out_object(engine, m);
    }
    add_body(engine, NONE, NONE)->dynamic = false;
    engine->first_pinion = engine->body_count;
}

/* Adds a link's inertia about the body's centre of mass. */
static void accumulate_inertia(struct body *body, const struct link *link, struct pose pose)
{
    struct tensor own = tensor_rotate(link->inertia, pose.rotation), *sum = &body->inertia;
    struct vec3 r = vec3_sub(pose_apply(pose, link->center), body->center);
    sum->xx += own.xx + link->mass * (r.y * r.y + r.z * r.z);
    sum->yy += own.yy + link->mass * (r.x * r.x + r.z * r.z);
    sum->zz += own.zz + link->mass * (r.x * r.x + r.y * r.y);
    sum->xy += own.xy - link->mass * r.x * r.y;
    sum->xz += own.xz - link->mass * r.x * r.z;
    sum->yz += own.yz - link->mass * r.y * r.z;
}

static void add_mass(double *total, struct vec3 *center, double mass, struct vec3 point)
{
    if (mass <= 0)
        return;
    *total += mass;
    *center = vec3_add(*center, vec3_scale(vec3_sub(point, *center), mass / *total));
}

static void sum_masses(struct engine *engine, const struct model *model,
                       const struct body_link *body_links)
{
    for (size_t i = 0; i < model->link_count; i++) {
        const struct link *link = &model->links[i];
        struct body *body = &engine->bodies[body_links[i].body];
        struct vec3 center = pose_apply(body_links[i].pose, link->center);
        if (body->dynamic)
            add_mass(&body->mass, &body->center, link->mass, center);
        if (body->dynamic && !link->weightless)
            add_mass(&body->gravity_mass, &body->gravity_center, link->mass, center);
    }
    for (size_t i = 0; i < model->link_count; i++)
        accumulate_inertia(&engine->bodies[body_links[i].body], &model->links[i],
                           body_links[i].pose);
}

void start_bodies(struct engine *engine)
{
    struct arena scratch = {0};
    for (size_t m = 0; m < engine->world->model_count; m++) {
        struct model model = engine->world->models[m];
        struct object *object = &engine->objects[m];
        struct link_state *states = ARENA_NEW(&scratch, struct link_state, model.link_count);
        if (model.base == BASE_FIXED)
            model.twist = (struct screw){0};
        model.axes = arena_copy(&scratch, model.axes, model.axis_count, sizeof *model.axes);
        for (size_t i = 0; i < model.axis_count && model.held; i++)
            model.axes[i].velocity = 0;
        model_link_states(&model, states);
        FOR_EACH (b, object->bodies, object->body_count)
            *b = (struct body){m,          b->link,       b->dynamic,
                               b->jointed, b->constraint, .state = states[b->link]};
        for (size_t i = 0; i < model.axis_count; i++) {
            object->dofs[i].position = model.axes[i].position;
            object->dofs[i].velocity = model.axes[i].velocity;
        }
        sum_masses(engine, &model, object->body_links);
        object->twists = AS_SET;
        object->cache.count = 0;
        object->oscillates = can_oscillate(&model);
    }
    arena_free(&scratch);
}

/* The rows see a body's free motion only to first order, which is too little for a rotor that
 * nutates far within a step. Such a body keeps its twist through the step instead, and ODE adds its
 * gyroscopic torque implicitly, which is stable and damps the nutation. */
void prepare_bodies(struct engine *engine)
{
    FOR_EACH (body, engine->bodies, engine->first_pinion) {
        body->now = state_within(body->state, (struct pose){body->center, QUAT_IDENTITY});
        body->added_moment = 0;
        body->keeps_twist =
            body->jointed &&
            vec3_norm(body->now.twist.angular) * engine->world->step_size > LONGEST_JOINTED_FLIGHT;
    }
}

/* The angular acceleration of its free motion, by Euler's equations. */
struct vec3 free_spin_rate(const struct body *body)
{
    if (!body->dynamic || body->keeps_twist)
        return (struct vec3){0};
    struct quat rotation = body->now.pose.rotation;
    struct vec3 spin = quat_unrotate(rotation, body->now.twist.angular);
    struct vec3 torque = vec3_cross(tensor_apply(body->inertia, spin), spin);
    return quat_rotate(rotation, tensor_apply(tensor_inverse(body->inertia), torque));
}

struct link_state integrate_twist(struct pose pose, struct screw twist, double time)
{
    struct quat turn = quat_from_turn(vec3_scale(twist.angular, time));
    return (struct link_state){{vec3_add(pose.position, vec3_scale(twist.linear, time)),
                                quat_normalize(quat_multiply(turn, pose.rotation))},
                               twist};
}

struct screw weight_of(const struct engine *engine, const struct body *body)
{
    struct vec3 weight = vec3_scale(engine->world->gravity, body->gravity_mass);
    struct vec3 arm = vec3_sub(body->gravity_center, body->center);
    return (struct screw){weight, vec3_cross(quat_rotate(body->state.pose.rotation, arm), weight)};
}

/* Readies the bodies for a solve: weight and loads on the dynamic ones, and the next state of the
 * others. */
void load_bodies(struct engine *engine)
{
    const struct world *world = engine->world;
    const struct exchange *exchange = engine->exchange;
    engine->body_count = engine->first_pinion;
    FOR_EACH (body, engine->bodies, engine->body_count) {
        body->force = weight_of(engine, body);
        body->added_moment = 0;
        body->next = body->now;
        body->solved = body->now.twist;
    }
    for (size_t m = 0; m < world->model_count; m++) {
        struct body *root = engine->objects[m].bodies;
        const struct guide *guide = &exchange->guides[m];
        if (world->models[m].base == BASE_PRESCRIBED && !guide->jumps)
            root->next = integrate_twist(root->now.pose, guide->twist, world->step_size);
        root->solved = root->next.twist;
    }
    FOR_EACH (load, exchange->loads, exchange->load_count) {
        const struct body_link *body_link = &engine->objects[load->model].body_links[load->link];
        struct body *body = &engine->bodies[body_link->body];
        add_wrench(&body->force, body->now.pose.position, load->wrench,
                   pose_apply(body->state.pose, body_link->pose.position), 1);
    }
}

void integrate_island(struct engine *engine, struct island *island)
{
    double step = engine->world->step_size;
    for (struct body *body = island->bodies; has_links(body); body = body->next_body) {
        struct link_state start = {body->now.pose, body->solved};
        body->next = body->keeps_twist ? integrate_twist(start.pose, start.twist, step)
                                       : integrate_free_body(start, body->inertia, step);
    }
}

void move_body(struct body *body, struct link_state at_center)
{
    struct pose back = {vec3_scale(body->center, -1), QUAT_IDENTITY};
    body->state = body->dynamic ? state_within(at_center, back) : at_center;
}

/* The other bodies go along, and keep only their motion against the base. */
static void jump(struct object *object, struct pose pose)
{
    struct link_state base = object->bodies->state;
    struct pose shift = pose_compose(pose, pose_inverse(base.pose));
    for (size_t i = 1; i < object->body_count; i++) {
        struct link_state *state = &object->bodies[i].state;
        struct screw carried = {velocity_at(&base, state->pose.position), base.twist.angular};
        state->twist = screw_rotate(shift.rotation, screw_add(state->twist, carried, -1));
        state->pose = pose_compose(shift, state->pose);
    }
    object->bodies->state = (struct link_state){.pose = pose};
}

void make_jumps(struct engine *engine)
{
    for (size_t m = 0; m < engine->world->model_count; m++)
        if (engine->world->models[m].base == BASE_PRESCRIBED && engine->exchange->guides[m].jumps)
            jump(&engine->objects[m], engine->exchange->guides[m].pose);
}
