/* A whole engine, as small as one can be: everything falls freely, by the exact formula. */
#include <kernel/engine/engine.h>

struct engine {
    struct arena arena;
    const struct world *world;
    double time;
};

static const char *version(void)
{
    return "0.7";
}

static struct engine *create(const struct engine_setup *setup, struct report *report)
{
    const struct world *world = setup->world;
    for (const struct model *m = world->models; m < world->models + world->model_count; m++) {
        if (m->axis_count || model_mass(m) <= 0) {
            report_keep(report, m->place, "the engine 'falling' has no joints");
            return NULL;
        }
    }
    struct arena arena = {0};
    struct engine *engine = ARENA_NEW(&arena, struct engine, 1);
    engine->arena = arena;
    return engine;
}

static void destroy(struct engine *engine)
{
    struct arena arena = engine->arena;
    arena_free(&arena);
}

static bool reset(struct engine *engine, const struct world *world)
{
    engine->world = world;
    engine->time = 0;
    return true;
}

static void read_states(struct engine *engine, const struct model_state *states)
{
    for (size_t i = 0; i < engine->world->model_count; i++) {
        struct model model = engine->world->models[i];
        model.twist.linear = vec3_scale(engine->world->gravity, engine->time);
        model.pose.position =
            vec3_add(model.pose.position, vec3_scale(model.twist.linear, engine->time / 2));
        model_link_states(&model, states[i].links);
    }
}

static void prepare(struct engine *engine)
{
    (void)engine;
}

static int solve(struct engine *engine)
{
    (void)engine;
    return 0;
}

static int step(struct engine *engine)
{
    engine->time += engine->world->step_size;
    return 0;
}

static size_t contacts(struct engine *engine, struct contact *list, size_t room)
{
    (void)engine, (void)list, (void)room;
    return 0;
}

static size_t save(struct engine *engine, size_t model, double *state)
{
    (void)model;
    if (state)
        *state = engine->time;
    return 1;
}

static bool restore(struct engine *engine, size_t model, const double *state, size_t count)
{
    (void)model;
    if (count == 1)
        engine->time = *state;
    return count == 1;
}

const struct engine_interface yoke_engine = {
    .version = ENGINE_INTERFACE_VERSION,
    .capabilities = "exact_restore",
    .library_version = version,
    .create = create,
    .destroy = destroy,
    .reset = reset,
    .read = read_states,
    .prepare = prepare,
    .solve = solve,
    .step = step,
    .contacts = contacts,
    .save = save,
    .restore = restore,
};
