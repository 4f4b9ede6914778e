/* Remembers each contact for one step, as the solver's first guess. From that a pile at rest takes
 * one step of Newton's method, and from nothing it can take hundreds. A contact is kept with one of
 * its two models, as part of that one's state, and is known by its link and its place. */
#include "kernel/engine/mujoco/plugin.h"

/* In metres: how far a point may be from where it was, beyond its bodies' travel. */
#define LONGEST_WANDER 1e-3

/* In metres. A point that is further apart is not worth remembering. */
#define WIDEST_GAP 1e-4

enum { MEMORY_NUMBERS = sizeof(struct memory) / sizeof(double) };

/* The second, unless that cannot move. */
static size_t keeper_of(const struct engine *engine, const struct contact_point *point)
{
    struct body second = body_of(engine, point->models[1], point->links[1]);
    return second.system && last_freedom(second.system->model, second.index) >= 0;
}

const struct memory *recall_contact(const struct engine *engine, const struct contact_point *point,
                                    double travel)
{
    size_t side = keeper_of(engine, point);
    const struct mapping *mapping = &engine->mappings[point->models[side]];
    const struct memory *memories = mapping->memory_pool.items, *nearest = NULL;
    double least = (LONGEST_WANDER + travel) * (LONGEST_WANDER + travel);
    for (size_t i = 0; i < mapping->memory_count; i++) {
        struct vec3 way = vec3_sub(memories[i].position, point->position);
        if (memories[i].link == (double)point->links[side] && vec3_dot(way, way) < least) {
            least = vec3_dot(way, way);
            nearest = &memories[i];
        }
    }
    return nearest;
}

/* Enough for ordinary use, so that a step seldom has to allocate. */
void reserve_memories(struct engine *engine)
{
    const struct world *world = engine->setup.world;
    for (size_t i = 0; i < world->model_count; i++)
        if (world->models[i].base == BASE_FREE || world->models[i].axis_count)
            pool_grow(&engine->mappings[i].memory_pool, &engine->arena,
                      4 + world->models[i].axis_count, sizeof(struct memory));
    pool_grow(&engine->reaction_pool, &engine->arena, 128, sizeof *engine->reactions);
}

void forget_contacts(struct engine *engine)
{
    for (size_t i = 0; i < engine->setup.world->model_count; i++)
        engine->mappings[i].memory_count = 0;
}

static struct memory *reserve(struct engine *engine, struct mapping *mapping, size_t count)
{
    mapping->memory_count = count;
    return pool_reserve(&mapping->memory_pool, &engine->arena, count, sizeof(struct memory));
}

void remember_contacts(struct engine *engine)
{
    forget_contacts(engine);
    for (size_t i = 0; i < engine->reaction_count; i++) {
        const struct contact_point *point = &engine->collider->points[i];
        const struct reaction *reaction = &engine->reactions[i];
        double push = vec3_dot(reaction->wrench.linear, point->normal);
        if (!reaction->row_count || (push <= 0 && point->gap > WIDEST_GAP))
            continue;
        size_t side = keeper_of(engine, point);
        struct mapping *mapping = &engine->mappings[point->models[side]];
        struct screw impulse = screw_add((struct screw){0}, reaction->wrench, step_of(engine));
        size_t at = mapping->memory_count;
        reserve(engine, mapping, at + 1)[at] =
            (struct memory){(double)point->links[side], point->position, impulse, reaction->trial};
    }
}

size_t save_memories(const struct mapping *mapping, double *state)
{
    if (state && mapping->memory_count)
        memcpy(state, mapping->memory_pool.items, mapping->memory_count * sizeof(struct memory));
    return mapping->memory_count * MEMORY_NUMBERS;
}

bool restore_memories(struct engine *engine, size_t model, const double *state, size_t count)
{
    if (count % MEMORY_NUMBERS)
        return false;
    struct memory *memories = reserve(engine, &engine->mappings[model], count / MEMORY_NUMBERS);
    if (count)
        memcpy(memories, state, count * sizeof *state);
    return true;
}
