/* Reads, saves and sets the state. */
#include "kernel/engine/ode/plugin.h"

enum { BODY_NUMBERS = sizeof(struct link_state) / sizeof(double) };

void read_states(struct engine *engine, const struct model_state *states)
{
    for (size_t m = 0; m < engine->world->model_count; m++) {
        const struct model *model = &engine->world->models[m];
        const struct object *object = &engine->objects[m];
        for (size_t i = 0; i < model->axis_count; i++) {
            states[m].positions[i] = object->dofs[i].position;
            states[m].velocities[i] = object->dofs[i].velocity;
        }
        for (size_t i = 0; i < model->link_count; i++) {
            const struct body *body = &engine->bodies[object->body_links[i].body];
            states[m].links[i] = body->link == i
                                     ? body->state
                                     : state_within(body->state, object->body_links[i].pose);
        }
    }
}

/* Each body's pose and twist, each axis's position and velocity, and `twists`. Any cached contacts
 * come after these. */
static size_t fixed_numbers(const struct engine *engine, size_t model)
{
    return BODY_NUMBERS * engine->objects[model].body_count +
           2 * engine->world->models[model].axis_count + 1;
}

size_t save_model(struct engine *engine, size_t model, double *state)
{
    const struct object *object = &engine->objects[model];
    if (state) {
        for (size_t i = 0; i < object->body_count; i++, state += BODY_NUMBERS)
            memcpy(state, &object->bodies[i].state, sizeof(struct link_state));
        for (size_t i = 0; i < engine->world->models[model].axis_count; i++) {
            *state++ = object->dofs[i].position;
            *state++ = object->dofs[i].velocity;
        }
        *state++ = object->twists;
    }
    return fixed_numbers(engine, model) + save_cache(&object->cache, state);
}

bool is_valid_state(const struct engine *engine, size_t model, const double *state, size_t count)
{
    size_t fixed = fixed_numbers(engine, model);
    if (count < fixed || (count - fixed) % CACHED_NUMBERS)
        return false;
    for (size_t i = 0; i < count; i++)
        if (!(fabs(state[i]) < (i < fixed ? LARGEST_STATE : 1e30)))
            return false;
    for (size_t i = 0; i < engine->objects[model].body_count; i++)
        if (fabs(quat_norm(quat_load(state + BODY_NUMBERS * i + 3)) - 1) > 1e-6)
            return false;
    return true;
}

void restore_model(struct engine *engine, size_t model, const double *state, size_t count)
{
    struct object *object = &engine->objects[model];
    bool fixed_base = engine->world->models[model].base == BASE_FIXED;
    size_t fixed = fixed_numbers(engine, model);
    restore_cache(&object->cache, &engine->arena, state + fixed, count - fixed);
    for (size_t i = 0; i < object->body_count; i++, state += BODY_NUMBERS) {
        struct body *body = &object->bodies[i];
        engine->scenery_moved |=
            fixed_base && !body->dynamic && !same_numbers(state, &body->state.pose, 7);
        memcpy(&body->state, state, sizeof body->state);
    }
    for (size_t i = 0; i < engine->world->models[model].axis_count; i++) {
        object->dofs[i].position = *state++;
        object->dofs[i].velocity = *state++;
    }
    object->twists = *state == ON_CHORD || *state == ON_TANGENT || *state == HALF_KICKED
                         ? (enum twists) * state
                         : AS_SET;
    if (fixed_base)
        object->bodies->state.twist = (struct screw){0};
}

static void place_body(struct engine *engine, size_t index, struct link_state state)
{
    struct body *body = &engine->bodies[index];
    if (!body->dynamic && engine->world->models[body->model].base == BASE_FIXED)
        state.twist = (struct screw){0};
    body->state = state;
    FOR_EACH (c, engine->constraints, engine->constraint_count)
        if (c->parent == index || c->child == index)
            measure_axes(engine, c);
}

void place_link(struct engine *engine, size_t model, size_t link, struct link_state state)
{
    const struct body_link *body_link = &engine->objects[model].body_links[link];
    state = state_within(state, pose_inverse(body_link->pose));
    place_body(engine, body_link->body, state);
    FOR_EACH (c, engine->constraints, engine->constraint_count)
        if (c->parent_is_copy && c->child == body_link->body && engine->bodies[c->parent].dynamic)
            place_body(engine, c->parent,
                       state_within(state, pose_compose(c->in_child, pose_inverse(c->in_parent))));
    engine->objects[model].twists = AS_SET;
    engine->scenery_moved = true;
}
