/* Saved states go back into either engine at any time, and engines do not disturb each other. */
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>

#include "kernel/engine/engine.h"
#include "tests/kernel/formats/loading.h"

#define BAR(name, mass, moment)                                                                    \
    "<link name='" name "'><inertial><origin xyz='.05 0 0'/><mass value='" mass "'/><inertia "     \
    "ixx='" moment "' iyy='" moment "' izz='" moment                                               \
    "' ixy='0' ixz='0' iyz='0'/></inertial></link>"
#define HINGE(parent, child)                                                                       \
    JOINT("to_" child, "continuous", parent, child, "<origin xyz='.1 0 0'/><axis xyz='0 1 0'/>")

enum { MOST_MODELS = 64, MOST_LINKS = 8, MOST_NUMBERS = 1 << 14, STEPS = 40, THREADS = 4 };

static const char *const ENGINES[] = {"mujoco", "ode"};
static const struct engine_interface *api;
static struct model models[MOST_MODELS];
static struct world world;

struct instance {
    struct engine *engine;
    struct report report;
    struct exchange exchange;
    struct drive drives[MOST_MODELS];
    struct guide guides[MOST_MODELS];
    double positions[MOST_MODELS][MOST_LINKS], velocities[MOST_MODELS][MOST_LINKS];
    struct link_state links[MOST_MODELS][MOST_LINKS];
};

struct state {
    size_t counts[MOST_MODELS];
    double numbers[MOST_NUMBERS];
};

static struct model *add(struct model model, struct vec3 position)
{
    model.name = arena_format(&arena, "model%zu", world.model_count);
    model.pose.position = position;
    models[world.model_count] = model;
    return &models[world.model_count++];
}

static struct model *add_robot(const char *text, struct vec3 position)
{
    struct model model;
    REQUIRE(model_parse(&loader, text, NOWHERE, &model) == 0);
    model.base = BASE_FIXED;
    return add(model, position);
}

static struct model *add_cube(struct vec3 position)
{
    struct shape shape = {YOKE_BOX, POSE_IDENTITY, {0.1, 0.1, 0.1}, .friction = 0.7};
    return add(model_of_shape(&loader, shape, 1, NOWHERE), position);
}

static void add_mjcf(const char *text, struct vec3 position)
{
    struct model model;
    REQUIRE(api->read_native(&loader, unit_write("model.xml", text), NOWHERE, &model) == 0);
    add(model, position);
}

/* Something of all that an engine keeps from one step to the next. */
static void make_world(const char *engine)
{
    start_afresh();
    const char *path = arena_format(&arena, BUILD "/libexec/yoke/engine-%s.so", engine);
    api = dlsym(dlopen(path, RTLD_NOW), "yoke_engine");
    REQUIRE(api);
    world = (struct world){0.002, {0, 0, -9.81}, true, .models = models};
    world.ground = (struct shape){YOKE_PLANE, POSE_IDENTITY, .friction = 1};

    /* A chain that is too light for its load, and a spring that swings freely. */
    add_robot(ROBOT(LINK("a") BAR("b", ".001", "1e-8") BAR("c", ".001", "1e-8") BAR("d", "5", ".01")
                        HINGE("a", "b") HINGE("b", "c") HINGE("c", "d")),
              (struct vec3){0, 2, 1})
        ->axes->position = 1.4;
    add_robot(ROBOT(LINK("a") BAR("b", "1", ".01") HINGE("a", "b")), (struct vec3){0, 3, 1})
        ->axes->stiffness = 20;

    /* A wall with too many contacts for ODE's own solver, and a cube that is thrown at it. */
    for (int row = 0; row < 4; row++)
        for (int i = 0; i < 7 - row; i++)
            add_cube((struct vec3){0.1 * i + 0.05 * row, 0, 0.05 + 0.1 * row});
    add_cube((struct vec3){0.3, -0.2, 0.3})->twist = (struct screw){{0, 2, 0}, {1, 2, 3}};
    if (!api->read_native)
        return;
    add_mjcf("<mujoco><worldbody><body><freejoint/><geom size='.05'/><body pos='.1 0 0'>"
             "<joint name='j' range='-5 5'/><geom size='.05'/></body></body></worldbody><actuator>"
             "<general joint='j' dyntype='filter' dynprm='.1'/>"
             "<motor joint='j' delay='.02' nsample='12'/></actuator></mujoco>",
             (struct vec3){0.25, 0, 0.46});
}

static void look(struct instance *it)
{
    struct model_state states[MOST_MODELS];
    for (size_t i = 0; i < world.model_count; i++)
        states[i] = (struct model_state){it->positions[i], it->velocities[i], it->links[i]};
    api->read(it->engine, states);
    api->prepare(it->engine);
}

/* This and the next two also run on threads, where a test cannot be ended. */
static struct instance *create(void)
{
    static const double inputs[] = {0.1, -0.2};
    struct instance *it = calloc(1, sizeof *it);
    it->exchange = (struct exchange){.drives = it->drives, .guides = it->guides};
    for (size_t i = 0; i < world.model_count; i++)
        it->guides[i].actuators = inputs;
    if (models->held)
        it->drives[0] = (struct drive){1e12, INFINITY, .effort = 0};
    it->engine =
        api->create(&(struct engine_setup){&world, .exchange = &it->exchange}, &it->report);
    if (it->engine && api->reset(it->engine, &world))
        look(it);
    return it;
}

static void run(struct instance *it, int steps)
{
    for (int i = 0; i < steps && !*it->report.error && api->step(it->engine) == 0; i++)
        look(it);
}

static void *destroy(void *instance)
{
    api->destroy(((struct instance *)instance)->engine);
    free(instance);
    return NULL;
}

static struct state *save(struct instance *it)
{
    struct state *state = ARENA_NEW(&arena, struct state, 1);
    CHECK_CONTAINS("", it->report.error);
    for (size_t i = 0, at = 0; i < world.model_count; at += state->counts[i++]) {
        REQUIRE(at + api->save(it->engine, i, NULL) <= MOST_NUMBERS);
        state->counts[i] = api->save(it->engine, i, state->numbers + at);
    }
    return state;
}

static void restore(struct instance *it, const struct state *state)
{
    for (size_t i = 0, at = 0; i < world.model_count; at += state->counts[i++])
        REQUIRE(api->restore(it->engine, i, state->numbers + at, state->counts[i]));
    look(it);
}

static bool same_bits(const void *a, const void *b, size_t size)
{
    return memcmp(a, b, size) == 0;
}

static void check_continues(struct instance *it, const struct state *from, const struct state *to)
{
    restore(it, from);
    run(it, STEPS);
    CHECK(same_bits(save(it), to, sizeof *to));
}

static void check_rewinds(void)
{
    struct instance *it = create(), *other = create();
    const struct state *first = save(it);
    run(it, STEPS);
    const struct state *second = save(it);
    const void *seen = arena_copy(&arena, it->links, 1, sizeof it->links);
    run(it, STEPS);
    const struct state *third = save(it);
    CHECK(!same_bits(second, third, sizeof *third));

    check_continues(it, first, second); /* after `prepare` */
    REQUIRE(api->step(it->engine) == 0);
    check_continues(it, second, third); /* after `step` */
    REQUIRE(api->solve(it->engine) == 0);
    restore(it, second);
    CHECK(same_bits(it->links, seen, sizeof it->links));
    check_continues(other, second, third);
    destroy(it);
    destroy(other);
}

TEST(a_restored_run_has_the_bits_that_followed_the_save_with_no_reset)
{
    for (size_t e = 0; e < COUNT_OF(ENGINES); e++) {
        make_world(ENGINES[e]);
        check_rewinds();
    }
}

TEST(so_do_mjcf_objects_that_share_a_system_with_a_flex)
{
    make_world("mujoco");
    add_mjcf(
        "<mujoco><worldbody><flexcomp name='rope' type='grid' count='2 1 1' dim='1' "
        "spacing='.1 .1 .1' radius='.01'><edge equality='true'/></flexcomp></worldbody></mujoco>",
        (struct vec3){0.3, 0, 0.53});
    check_rewinds();
}

TEST(the_links_of_a_static_model_collide_where_a_restore_puts_them)
{
    for (size_t e = 0; e < COUNT_OF(ENGINES); e++) {
        make_world(ENGINES[e]);
        world.model_count = 0;
        struct model *lift = add_robot(ROBOT(LINK("a") BAR("b", "1", ".01") HINGE("a", "b")),
                                       (struct vec3){0, 0, 1});
        lift->links[1].collisions =
            &(struct shape){YOKE_BOX, POSE_IDENTITY, {1, 1, 0.1}, .friction = 1};
        lift->links[1].collision_count = 1;
        lift->held = true;
        add_cube((struct vec3){0.4, 0, 1.1});
        struct instance *it = create();
        const struct state *first = save(it);
        run(it, STEPS);
        const struct state *second = save(it);
        CHECK_NEAR(it->links[1]->pose.position.z, 1.1, 1e-4);
        run(it, STEPS);
        check_continues(it, second, save(it));
        destroy(it);
        lift->axes->position = 1;
        it = create();
        check_continues(it, first, second);
        destroy(it);
    }
}

TEST(a_restore_takes_an_engine_out_of_a_failure)
{
    for (size_t e = 0; e < COUNT_OF(ENGINES); e++) {
        make_world(ENGINES[e]);
        struct instance *it = create();
        run(it, 3);
        const struct state *first = save(it);
        run(it, STEPS);
        const struct state *second = save(it);
        it->drives[0] = (struct drive){0, INFINITY, .effort = 1e300};
        CHECK(api->step(it->engine) < 0);
        it->drives[0] = (struct drive){0};
        it->report.error[0] = '\0';
        check_continues(it, first, second);
        destroy(it);
    }
}

TEST(restoring_allocates_nothing)
{
    for (size_t e = 0; e < COUNT_OF(ENGINES); e++) {
        make_world(ENGINES[e]);
        struct instance *it = create();
        const struct state *states[2] = {save(it)};
        run(it, STEPS);
        states[1] = save(it);
        size_t used = mallinfo2().uordblks;
        for (int i = 0; i < 200; i++)
            restore(it, states[i % 2]);
        CHECK(mallinfo2().uordblks == used);
        destroy(it);
    }
}

static void *create_and_run(void *unused)
{
    (void)unused;
    struct instance *it = create();
    run(it, STEPS);
    return it;
}

static void *run_on(void *instance)
{
    run(instance, STEPS);
    return instance;
}

static void on_new_threads(void *(*work)(void *), void **instances)
{
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        REQUIRE(pthread_create(&threads[i], NULL, work, instances[i]) == 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], &instances[i]);
}

TEST(engines_on_several_threads_have_the_bits_of_one_alone_and_fail_alone)
{
    for (size_t e = 0; e < COUNT_OF(ENGINES); e++) {
        make_world(ENGINES[e]);
        void *instances[THREADS] = {0};
        on_new_threads(create_and_run, instances);
        struct instance *wild = instances[0];
        wild->drives[0] = (struct drive){0, INFINITY, .effort = 1e300};
        on_new_threads(run_on, instances);
        CHECK_CONTAINS(wild->report.error, "diverged");
        struct instance *alone = run_on(create_and_run(NULL));
        for (size_t i = 1; i < THREADS; i++)
            CHECK(same_bits(save(instances[i]), save(alone), sizeof(struct state)));
        on_new_threads(destroy, instances);
        destroy(alone);
    }
}
