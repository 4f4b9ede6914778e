/* Compiling takes milliseconds, so engines for one world share what it gave. Each has its own copy
 * of the models' small arrays to edit its parameters into. The edits are the same whether or not it
 * was the one that compiled, and so are the bits. */
#include <mujoco/mjxmacro.h>
#include <stdatomic.h>

#include "kernel/engine/mujoco/plugin.h"

struct compilation {
    struct engine built; /* has only what build_systems sets, and is constant */
    _Atomic size_t users;
};

/* Whether an array is of those that can be large, and which nothing edits. */
static bool is_asset(const char *name)
{
    static const char *const kinds[] = {"mesh_", "tex_", "hfield_", "skin_", "bvh_",
                                        "oct_",  "mat_", "key_",    "name",  "paths"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (!strncmp(name, kinds[i], strlen(kinds[i])))
            return true;
    return false;
}

static void *own_array(const char *name, void *array, size_t size, struct arena *arena)
{
    return size == 0 || is_asset(name) ? array : arena_copy(arena, array, size, 1);
}

#undef MJ_M
#define MJ_M(size) m->size
#define BYTES(type, rows, columns) (sizeof(type) * (size_t)m->rows * (size_t)(columns))

/* It lies in the arena, and is not for mj_deleteModel. */
static mjModel *editable_model(const mjModel *compiled, struct arena *arena)
{
    mjModel *m = ARENA_COPY(arena, compiled, 1);
#define X(type, name, rows, columns)                                                               \
    m->name = own_array(#name, m->name, BYTES(type, rows, columns), arena);
    MJMODEL_POINTERS
#undef X
    return m;
}

static void copy_array(void *to, const void *from, size_t size)
{
    if (to != from)
        memcpy(to, from, size);
}

void undo_edits(const struct engine *engine, struct system *system)
{
    const mjModel *compiled = engine->compilation->built.systems[system - engine->systems].model;
    mjModel *m = system->model;
    memcpy(m, compiled, offsetof(mjModel, buffer)); /* its sizes, options and statistics */
#define X(type, name, rows, columns)                                                               \
    copy_array(m->name, compiled->name, BYTES(type, rows, columns));
    MJMODEL_POINTERS
#undef X
}

/* A flex touches stand-ins, which are compiled with the frictions of what they stand for. */
bool compiles_like(const struct world *world, const struct engine *like)
{
    bool has_stand_ins = false;
    FOR_EACH (s, like->systems, like->system_count)
        has_stand_ins |= s->model->nflex && s->outside_geom >= 0;
    for (size_t i = 0; i < world->model_count; i++) {
        const struct model *a = &world->models[i], *b = &like->setup.world->models[i];
        if (!(a->native ? native_compiles_alike(a, b) : has_same_frames(a, b)) ||
            (has_stand_ins && !has_same_frictions(a, b)))
            return false;
    }
    return !has_stand_ins || world->ground.friction == like->setup.world->ground.friction;
}

/* What is compiled also depends on which axes have servos. */
static bool can_share(const struct engine *engine, const struct engine *like)
{
    for (size_t i = 0; i < like->axis_count; i++)
        if ((engine->setup.exchange->drives[i].damping > 0) !=
            (like->setup.exchange->drives[i].damping > 0))
            return false;
    return compiles_like(engine->setup.world, like);
}

static struct system *own_system(const struct engine *engine, const struct system *compiled)
{
    return engine->systems + (compiled - engine->compilation->built.systems);
}

static void copy_built(struct engine *engine)
{
    const struct engine *built = &engine->compilation->built;
    struct arena *arena = &engine->arena;
    engine->system_count = built->system_count;
    engine->stand_in_count = built->stand_in_count;
    engine->has_mocap = built->has_mocap;
    engine->systems = ARENA_COPY(arena, built->systems, built->system_count);
    engine->objects = ARENA_COPY(arena, built->objects, engine->setup.world->model_count);
    engine->stand_ins = ARENA_COPY(arena, built->stand_ins, built->stand_in_count);
    engine->neutral = built->neutral ? engine->systems : NULL;
    FOR_EACH (s, engine->systems, engine->system_count)
        s->model = editable_model(s->model, arena);
    FOR_EACH (object, engine->objects, engine->setup.world->model_count)
        object->system = own_system(engine, object->system);
    FOR_EACH (stand_in, engine->stand_ins, engine->stand_in_count)
        stand_in->system = own_system(engine, stand_in->system);
}

int take_compilation(struct engine *engine)
{
    const struct engine *like = engine->setup.like;
    bool shares = like && can_share(engine, like);
    if (shares) {
        engine->compilation = like->compilation;
    } else {
        struct arena arena = {0};
        engine->compilation = ARENA_NEW(&arena, struct compilation, 1);
        engine->compilation->built =
            (struct engine){.arena = arena, .setup = engine->setup, .report = engine->report};
    }
    engine->compilation->users++;
    if (!shares && build_systems(&engine->compilation->built) < 0)
        return -1;
    copy_built(engine);
    return 0;
}

void leave_compilation(struct compilation *compilation)
{
    if (--compilation->users)
        return;
    FOR_EACH (s, compilation->built.systems, compilation->built.system_count)
        mj_deleteModel(s->model);
    arena_free(&(struct arena){compilation->built.arena.newest});
}
