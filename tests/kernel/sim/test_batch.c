/* Each copy in a batch has the bits of a batch of one that was treated alike. */
#include <stdlib.h>
#include <string.h>

#include "kernel/commands/properties.h"
#include "kernel/devices/forces/pushes.h"
#include "tests/support/unit.h"

enum { COPIES = 8, PERIOD = 7, PERIODS = 6 };

/* A quadrotor with lagging rotors and an IMU with every kind of error, and an arm with a servo. */
#define NEUTRAL                                                                                    \
    "ground: true\nseed: 40\nobjects:\n"                                                           \
    "  robot: {model: FIXTURES/quad.urdf, base: free, position: [0, 0, 0.07],\n"                   \
    "    rotors: {'rotor_*': {thrust: 8.5e-6, torque_ratio: 0.016, slowdown: 10}},\n"              \
    "    sensors: {imu: {type: imu, noise: {acceleration: 0.1}, drift: {acceleration: 0.1},\n"     \
    "                    bias_spread: {acceleration: 0.1}, rate: 250, delay: 0.003}}}\n"           \
    "  arm: {model: FIXTURES/pendulum.urdf, position: [0, 4, 3],\n"                                \
    "    controls: {hinge: {mode: position, lag: 0.01, delay: 0.002}}}\n"                          \
    "  box: {shape: {box: [0.1, 0.1, 0.1]}, position: [2, 0, 0.05], twist: [1, 0, 0, 0, 0, 0]}\n"

/* It stands on its own floor. */
#define HOPPER(option, more)                                                                       \
    "<mujoco><option timestep='0.002' " option "/><worldbody><geom type='plane' size='1 1 1'/>"    \
    "<body name='torso' pos='0 0 0.3'><freejoint/><geom type='box' size='.1 .1 .05'/>"             \
    "<site name='top'/><body name='leg'><joint name='hinge' axis='0 1 0' damping='0.1'/>"          \
    "<geom type='capsule' size='.05' fromto='0 0 0 .1 .05 -.25'/></body></body></worldbody>"       \
    "<actuator><position name='hinge' joint='hinge' kp='20' kv='1' timeconst='0.01'/></actuator>"  \
    "<keyframe><key name='high' qpos='0 0 0.5 1 0 0 0 0.2' ctrl='0.2'/></keyframe>" more           \
    "</mujoco>"

static const struct world_case {
    const char *engine, *scene, *robot;
} CASES[] = {
    {"mujoco", .scene = NEUTRAL},
    {"ode", .scene = NEUTRAL},
    {"mujoco", "objects: {robot: {model: robot.xml, controls: model}}",
     HOPPER("integrator='RK4'", "")},
    {"mujoco",
     "objects:\n  robot: {model: robot.xml, controls: model}\n"
     "  box: {shape: {sphere: 0.05}, position: [0, 0, 0.4]}",
     HOPPER("", "<sensor><accelerometer name='imu' site='top'/><subtreecom body='leg'/></sensor>")},
};

static int create(struct batch *batch, const struct world_case *one, size_t count,
                  struct report *report)
{
    char *fixtures = realpath("fixtures", NULL), text[2048], *end = text;
    const char *rest = one->scene;
    for (const char *mark; (mark = strstr(rest, "FIXTURES")); rest = mark + strlen("FIXTURES"))
        end += sprintf(end, "%.*s%s", (int)(mark - rest), rest, fixtures);
    stpcpy(end, rest);
    free(fixtures);
    if (one->robot)
        unit_write("robot.xml", one->robot);
    setenv("YOKE_ENGINE_PATH", BUILD "/libexec/yoke", true);
    struct scene_flags flags = {.engine = one->engine, .real_time_factor = NAN};
    return batch_create(batch, unit_write("scene.yaml", text), &flags, count, report);
}

static void start(struct batch *batch, const struct world_case *one, size_t count,
                  const char *threads)
{
    struct report report = {0};
    setenv("YOKE_THREADS", threads, true);
    if (create(batch, one, count, &report) < 0)
        unit_abort(report.error, __FILE__, __LINE__);
}

/* Controls that depend on a copy's number. A batch of one plays the copy `first`. */
struct controller {
    size_t first;
    double scale;
    uint64_t steps_shown[COPIES];
};

static void control(void *context, size_t copy, const struct owner *owners)
{
    const struct controller *controller = context;
    double number = (double)(controller->first + copy);
    for (size_t i = 0; i < owners[0].control_count; i++)
        owners[0].controls[i] = controller->scale * (owners[0].control_count > 1 ? 600 : 0.1) *
                                (1 + number / 5 + (double)i / 100);
    if (owners[0].control_count > 1)
        owners[1].controls[0] = number / 10;
}

static void show(void *context, size_t copy, const struct state *state)
{
    ((struct controller *)context)->steps_shown[copy] = state->step;
}

static size_t run(struct batch *batch, size_t first)
{
    struct controller controller = {first, .scale = 1};
    size_t faulted = 0;
    for (int i = 0; i < PERIODS; i++)
        faulted = batch_run(batch, PERIOD, &(struct copy_hooks){control, show, &controller});
    for (size_t i = 0; i < batch->count; i++)
        CHECK(controller.steps_shown[i] == batch_state(batch, i)->step);
    return faulted;
}

static bool are_alike(struct batch *batch, size_t copy, const struct batch *single)
{
    return !batch_fault(batch, copy) && !batch_fault(single, 0) &&
           memcmp(batch_state(batch, copy), single->instance->state,
                  single->instance->state_bytes) == 0;
}

/* With one override, unless its path is NULL. */
static int reset(struct batch *batch, size_t copy, uint64_t seed, yoke_override change,
                 struct report *report)
{
    struct request request = {.batch = batch};
    struct draft *next = batch_fresh_draft(batch);
    next->scene.seed = seed;
    if (properties_set(&request, next, &change, change.path != NULL, true) < 0)
        unit_abort(request.report.error, __FILE__, __LINE__);
    for (size_t i = 0; i < next->scene.world.model_count; i++)
        draft_start_object(next, i);
    arena_free(&request.arena);
    return batch_start_copy(batch, copy, next, NULL, report);
}

static void push(struct instance *instance, double force)
{
    struct device_state *pushes = &instance->owners[0].devices[PUSHES_DEVICE];
    device_state_resize(pushes, PUSH_NUMBERS, &instance->arena);
    double link = (double)model_main_link(instance->scene->world.models);
    *pushes_in(pushes) = (struct push){link, -1, YOKE_IN_WORLD, .wrench.linear.x = force,
                                       .steps_left = 2.5 * PERIOD};
}

TEST(copies_have_the_bits_of_single_runs_on_any_number_of_threads)
{
    for (const struct world_case *one = CASES; one < CASES + COUNT_OF(CASES); one++) {
        struct batch serial, parallel, single;
        start(&serial, one, COPIES, "1");
        start(&parallel, one, COPIES, "3");
        start(&single, one, 1, "");
        push(batch_open(&serial, 2), 5);
        push(batch_open(&parallel, 2), 5);
        CHECK(run(&serial, 0) == 0 && run(&parallel, 0) == 0);
        for (size_t i = 0; i < COPIES; i++) {
            batch_reset_copy(&single, 0, single.pristine->scene.seed + i);
            if (i == 2)
                push(single.instance, 5);
            run(&single, i);
            CHECK(are_alike(&serial, i, &single) && are_alike(&parallel, i, &single));
            CHECK(!are_alike(&parallel, (i + 1) % COPIES, &single));
        }
        batch_destroy(&serial);
        batch_destroy(&parallel);
        batch_destroy(&single);
    }
}

#define VALUES(...)                                                                                \
    (const double[]){__VA_ARGS__}, sizeof((const double[]){__VA_ARGS__}) / sizeof(double)

static const yoke_override NEUTRAL_CHANGES[COPIES] = {
    {"robot/mass", VALUES(2.5)},
    {"box/friction", VALUES(0.01)},
    {"robot/pose", VALUES(0, 1, 2, 0.8, 0.6, 0, 0)},
    {"robot/sensors/imu/delay", VALUES(0.01)},
    {"arm/joints/damping", VALUES(300)},
    {"arm/pose", VALUES(0, 5, 3, 1, 0, 0, 0)},
    {"robot/control/lag", VALUES(0.05)},
    {"arm/control/kp", VALUES(30)},
};

static const yoke_override NATIVE_CHANGES[COPIES] = {
    {"robot/links/leg/mass", VALUES(7)},
    {"robot/friction", VALUES(0.01)},
    {"robot/keyframe[high]", VALUES(0)},
    {"robot/control/kd", VALUES(3)},
    {"gravity", VALUES(0, 1, -5)},
    {"robot/joints/damping[hinge]", VALUES(3)},
    {"robot/joints/position[hinge]", VALUES(0.1)},
    {"robot/links/leg/center", VALUES(0, 0, 0.1)},
};

TEST(each_copy_can_have_its_own_overrides_and_lose_them_again)
{
    for (const struct world_case *one = CASES; one < CASES + COUNT_OF(CASES); one++) {
        const yoke_override *changes = one->robot ? NATIVE_CHANGES : NEUTRAL_CHANGES;
        struct batch many, single;
        struct report report = {0};
        start(&many, one, COPIES, "2");
        start(&single, one, 1, "");
        for (size_t round = 0; round < 2; round++) {
            for (size_t i = 0; i < COPIES; i++)
                REQUIRE(reset(&many, i, 9 + i, changes[(i + round) % COPIES], &report) == 0);
            run(&many, 0);
        }
        for (size_t i = 0; i < COPIES; i++) {
            REQUIRE(reset(&single, 0, 9 + i, changes[(i + 1) % COPIES], &report) == 0);
            run(&single, i);
            CHECK(are_alike(&many, i, &single));
            batch_reset_copy(&single, 0, 9 + i);
            run(&single, i);
            CHECK(!are_alike(&many, i, &single));
        }
        for (size_t i = 0; i < COPIES; i++)
            batch_reset_copy(&many, i, 9 + i);
        run(&many, 0);
        for (size_t i = 0; i < COPIES; i++) {
            batch_reset_copy(&single, 0, 9 + i);
            run(&single, i);
            CHECK(are_alike(&many, i, &single));
        }
        batch_destroy(&many);
        batch_destroy(&single);
    }
}

TEST(a_fault_stops_only_its_copy_until_that_is_reset)
{
    for (const struct world_case *one = CASES; one < CASES + COUNT_OF(CASES); one++) {
        struct batch many, single;
        start(&many, one, 3, "1");
        start(&single, one, 1, "");
        push(batch_open(&many, 1), 1e100);
        REQUIRE(run(&many, 0) == 1);
        CHECK_CONTAINS(batch_fault(&many, 1), "after step 0");
        CHECK(batch_state(&many, 1)->step == 0 && batch_open(&many, 1)->faulted);
        batch_reset_copy(&single, 0, batch_state(&many, 2)->seed);
        run(&single, 2);
        CHECK(are_alike(&many, 2, &single));
        batch_reset_copy(&many, 1, 5);
        batch_reset_copy(&single, 0, 5);
        CHECK(are_alike(&many, 1, &single));
        CHECK(run(&many, 0) == 0 && run(&single, 1) == 0 && are_alike(&many, 1, &single));
        CHECK(batch_state(&many, 0)->step == 2 * batch_state(&many, 1)->step);
        batch_destroy(&many);
        batch_destroy(&single);
    }
}

TEST(one_copy_can_be_given_to_all_with_its_overrides)
{
    for (const struct world_case *one = CASES; one < CASES + COUNT_OF(CASES); one++) {
        struct batch many, single;
        struct report report = {0};
        start(&many, one, 3, "2");
        start(&single, one, 1, "");
        const yoke_override changes[] = {{"robot/mass", VALUES(2.5)}, {0}};
        for (const yoke_override *change = changes; change < changes + 2; change++) {
            REQUIRE(reset(&many, 1, 3, *change, &report) == 0);
            run(&many, 0);
            batch_spread(&many, 1);
            run(&many, 0);
            for (size_t i = 0; i < many.count; i++) {
                REQUIRE(reset(&single, 0, 3, *change, &report) == 0);
                run(&single, 1);
                run(&single, i);
                CHECK(are_alike(&many, i, &single));
            }
        }
        batch_destroy(&many);
        batch_destroy(&single);
    }
}

TEST(what_cannot_work_with_copies_is_refused_by_name)
{
    struct batch batch;
    struct report report = {0};
    const struct world_case brittle = {
        "ode", .scene = "objects: {arm: {model: FIXTURES/pendulum.urdf,\n"
                        "                joints: {hinge: {break_force: 5}}}}"};
    CHECK(create(&batch, &brittle, 2, &report) < 0);
    CHECK_CONTAINS(report.error, "joint 'arm/hinge' can break, which does not work with copies");
    setenv("YOKE_THREADS", "0", true);
    CHECK(create(&batch, &CASES[1], 2, &report) < 0);
    CHECK_CONTAINS(report.error, "YOKE_THREADS is '0'");

    start(&batch, &CASES[1], 2, "1");
    struct draft *next = batch_fresh_draft(&batch);
    next->scene.objects[2].watched = true;
    CHECK(batch_start_copy(&batch, 0, next, NULL, &report) < 0);
    CHECK_CONTAINS(report.error, "'box' cannot be watched in only some copies");
    CHECK(run(&batch, 0) == 0);
    batch_destroy(&batch);
}
