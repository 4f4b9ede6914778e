/* Moves a mechanism's twists between the chords and the tangents of its joints' paths.
 *
 * After a solve, the twists lie along the chords (see bias.c), and are half a step older than the
 * poses. Where that matters they are projected onto the tangents after the step, as in RATTLE
 * (Hairer, Lubich and Wanner, "Geometric Numerical Integration", VII.1). They are projected back
 * before the next step, so that its forces are those of a whole step. A projection is an impulse in
 * the joints, which the next solve would make up for, so it does not change the path. The half kick
 * of half_kick.h is added and removed in the same solves. */
#include "kernel/engine/half_kick.h"
#include "kernel/engine/ode/plugin.h"

/* In radians a step. Beyond this, twists go to the tangent: on the chord, the energy is off by
 * about this share. */
#define SLIGHT_BEND 0.004

/* As a multiple of a body's own moment; see needs_tangent. */
#define MOST_ADDED_MOMENT 20.0

static bool is_projected(const struct engine *engine, const struct constraint *c)
{
    return !c->loose &&
           (engine->objects[c->models[0]].projected || engine->objects[c->models[1]].projected);
}

/* Changes the twists of `now` and the axes' last velocities, in the objects that are projected, by
 * the impulses in their joints that add each joint's bias to its relative twist. Those with a half
 * kick also get `share` of a step's weight and springs. */
static void project(struct engine *engine, double share)
{
    engine->row_count = 0;
    engine->body_count = engine->first_pinion;
    FOR_EACH (c, engine->constraints, engine->constraint_count)
        if (is_projected(engine, c))
            add_constraint_rows(engine, c);
    for (size_t m = 0; m < engine->world->model_count; m++)
        if (engine->objects[m].projected)
            add_resisting_rows(engine, m);
    FOR_EACH (row, engine->rows, engine->row_count)
        clear_target(row);
    FOR_EACH (body, engine->bodies, engine->body_count) {
        body->solved = body->force = (struct screw){0};
        if (body->model != NONE && engine->objects[body->model].half_kick)
            body->force = screw_add(body->force, weight_of(engine, body), share);
    }
    for (size_t m = 0; m < engine->world->model_count; m++)
        if (engine->objects[m].half_kick)
            apply_springs(engine, m, share);
    find_islands(engine);
    FOR_EACH (island, engine->islands, engine->island_count) {
        struct solve solve = new_solve(island, FROM_FORCES);
        if (solve.island->rows)
            solve_rows(engine, &solve);
    }
    FOR_EACH (c, engine->constraints, engine->constraint_count)
        for (size_t i = 0; is_projected(engine, c) && i < joint_of(engine, c)->axis_count; i++)
            dofs_of(engine, c)[i].last_velocity += solved_velocity(engine, c, i);
    FOR_EACH (body, engine->bodies, engine->first_pinion)
        if (body->model != NONE && engine->objects[body->model].projected)
            body->now.twist = screw_add(body->now.twist, body->solved, 1);
}

static bool starts_half_kicked(const struct object *object)
{
    return object->twists == HALF_KICKED || (object->twists == AS_SET && object->passive);
}

static bool is_passive(const struct engine *engine, size_t m)
{
    const struct model *model = &engine->world->models[m];
    const struct object *object = &engine->objects[m];
    for (size_t i = 0; i < model->axis_count; i++) {
        const struct axis_dof *dof = &object->dofs[i];
        if (model->held || is_too_stiff(engine, &model->axes[i], dof) ||
            !is_passive_axis(&model->axes[i], &engine->exchange->drives[object->first_drive + i],
                             dof->position, dof->velocity, engine->world->step_size))
            return false;
    }
    return is_undisturbed(engine->world, engine->exchange, engine->collider, m);
}

/* Models that are welded together are all passive, or none is. Returns true if the projection to
 * the chords must be made again: `prepare` made it without knowing the drives. */
bool find_passive_objects(struct engine *engine)
{
    struct object *objects = engine->objects;
    for (size_t m = 0; m < engine->world->model_count; m++)
        objects[m].passive = objects[m].oscillates && is_passive(engine, m);
    for (bool again = true; again;) {
        again = false;
        FOR_EACH (c, engine->constraints, engine->constraint_count) {
            const size_t *models = c->models;
            if (objects[models[0]].passive != objects[models[1]].passive) {
                objects[models[0]].passive = objects[models[1]].passive = false;
                again = true;
            }
        }
    }
    bool differs = false;
    for (size_t m = 0; m < engine->world->model_count; m++)
        differs |= objects[m].half_kick != starts_half_kicked(&objects[m]);
    return differs;
}

/* Before a step, and after prepare_constraint. It does not change the state. */
void project_to_chords(struct engine *engine)
{
    bool any = false;
    FOR_EACH (object, engine->objects, engine->world->model_count)
        any |= object->projected = object->half_kick = starts_half_kicked(object);
    FOR_EACH (c, engine->constraints, engine->constraint_count) {
        c->bias = (struct screw){0};
        if (c->loose || engine->objects[c->model].twists == ON_CHORD)
            continue;
        c->bias = screw_add(c->bias, estimate_bias(engine, c), -1);
        if (bend_of(engine, c, c->bias) > 0)
            any = engine->objects[c->models[0]].projected =
                engine->objects[c->models[1]].projected = true;
    }
    if (any)
        project(engine, -0.5);
}

/* The first step from twists that were set ends on the tangent if the path bends at all, so that it
 * shows the whole of the accelerations. */
static bool needs_tangent(const struct engine *engine, struct island *island)
{
    bool bends = false;
    for (const struct constraint *c = island->constraints; c && !bends; c = c->next) {
        bool set = engine->objects[c->model].twists == AS_SET;
        bends = engine->objects[c->model].passive ||
                bend_of(engine, c, c->bias) > (set ? 0 : SLIGHT_BEND);
    }
    /* A projection knows no contacts, so it would show a foot that stands as one that moves. */
    for (const struct row *row = island->rows; row && bends; row = row->next)
        bends = row->kind != ROW_CONTACT || vec3_norm(row->force) == 0;
    /* Nor would the projection back know of added inertia, much of which would make it unstable. */
    for (const struct body *body = island->bodies; body && bends; body = body->next_body)
        bends = body->added_moment < MOST_ADDED_MOMENT * mean_moment(body);
    return bends && !island->snaps;
}

/* After a solve: decides which objects end the step on the tangent. */
void choose_tangents(struct engine *engine)
{
    FOR_EACH (object, engine->objects, engine->world->model_count)
        object->projected = false;
    FOR_EACH (island, engine->islands, engine->island_count)
        if (needs_tangent(engine, island))
            for (const struct body *body = island->bodies; has_links(body); body = body->next_body)
                engine->objects[body->model].projected = true;
}

/* The bias that leaves a joint with just the twist that its axes' velocities give. */
static struct screw bias_to_tangent(const struct engine *engine, const struct constraint *c)
{
    const struct joint_frame *frame = &c->frame;
    struct screw wanted = {0};
    for (size_t i = 0; i < joint_of(engine, c)->axis_count; i++)
        wanted = screw_add(wanted, frame->motions[i], dofs_of(engine, c)[i].velocity);
    return screw_add(
        wanted,
        relative_twist(&engine->bodies[c->child], &engine->bodies[c->parent], frame->point, false),
        -1);
}

/* After the bodies and the axes have moved. */
void project_to_tangents(struct engine *engine)
{
    bool any = false;
    FOR_EACH (object, engine->objects, engine->world->model_count) {
        object->half_kick = object->projected && object->passive;
        object->twists = object->half_kick   ? HALF_KICKED
                         : object->projected ? ON_TANGENT
                                             : ON_CHORD;
        any |= object->projected;
    }
    if (!any)
        return;
    prepare_bodies(engine);
    FOR_EACH (c, engine->constraints, engine->constraint_count) {
        if (is_projected(engine, c) || engine->objects[c->model].projected) {
            prepare_constraint(engine, c);
            c->bias = bias_to_tangent(engine, c);
        }
    }
    find_redundant_rows(engine);
    project(engine, 0.5);
    FOR_EACH (c, engine->constraints, engine->constraint_count)
        for (size_t i = 0; is_projected(engine, c) && i < joint_of(engine, c)->axis_count; i++)
            dofs_of(engine, c)[i].velocity = dofs_of(engine, c)[i].last_velocity;
    FOR_EACH (body, engine->bodies, engine->first_pinion)
        if (body->dynamic && engine->objects[body->model].projected)
            move_body(body, body->now);
}
