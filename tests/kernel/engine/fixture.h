/* Drives an engine through the engine interface, as the kernel does. */
#ifndef YOKE_TESTS_ENGINE_FIXTURE_H
#define YOKE_TESTS_ENGINE_FIXTURE_H

#include <dlfcn.h>

#include "kernel/engine/engine.h"
#include "kernel/formats/load.h"
#include "tests/kernel/formats/loading.h"

/* The tests of neutral models suit any engine. */
#ifndef ENGINE
#define ENGINE "mujoco"
#endif

#define G 9.81
#define STEP 0.001

enum { ROOM = 8 };

static const struct engine_interface *api;
static struct engine *engine;
static struct model models[ROOM];
static struct world world;
static struct drive drives[ROOM];
static struct guide guides[ROOM];
static struct probe probe;
static struct exchange exchange;
static double positions[ROOM][ROOM], velocities[ROOM][ROOM];
static struct link_state links[ROOM][ROOM];

__attribute__((destructor)) static inline void stop(void)
{
    if (engine)
        api->destroy(engine);
    engine = NULL;
}

static inline void begin(bool ground)
{
    stop();
    start_afresh();
    api = dlsym(dlopen(BUILD "/libexec/yoke/engine-" ENGINE ".so", RTLD_NOW), "yoke_engine");
    REQUIRE(api);
    world = (struct world){STEP, {0, 0, -G}, ground, .models = models};
    world.ground = (struct shape){YOKE_PLANE, POSE_IDENTITY, .friction = 1};
    memset(drives, 0, sizeof drives);
    memset(guides, 0, sizeof guides);
    probe = (struct probe){0};
    exchange = (struct exchange){drives, guides, .probe_count = 1, .probes = &probe};
}

static inline struct model *add_solid(yoke_shape_type type, struct vec3 size, double height)
{
    struct model *model = &models[world.model_count++];
    struct shape shape = {type, POSE_IDENTITY, size, .friction = 1};
    *model = model_of_shape(&loader, shape, 1, NOWHERE);
    model->name = arena_format(&arena, "solid%zu", world.model_count);
    model->pose.position.z = height;
    return model;
}

static inline struct model *add_cube(double height)
{
    return add_solid(YOKE_BOX, (struct vec3){0.2, 0.2, 0.2}, height);
}

static inline void look(void)
{
    struct model_state states[ROOM];
    for (size_t i = 0; i < ROOM; i++)
        states[i] = (struct model_state){positions[i], velocities[i], links[i]};
    api->read(engine, states);
    api->prepare(engine);
}

static inline void start(void)
{
    stop();
    engine = api->create(&(struct engine_setup){&world, .exchange = &exchange}, &report);
    CHECK_CONTAINS("", report.error);
    REQUIRE(engine && api->reset(engine, &world));
    look();
}

static inline void run(int steps)
{
    for (int i = 0; i < steps; i++) {
        REQUIRE(api->step(engine) == 0);
        look();
    }
}

#endif
