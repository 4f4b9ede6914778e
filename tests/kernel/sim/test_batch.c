/* Instances of one world share nothing that changes, and all of a state is in its flat copy. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "kernel/devices/forces/pushes.h"
#include "kernel/sim/batch.h"
#include "tests/support/unit.h"

static const char *const ENGINES[] = {"mujoco", "ode"};

enum { COPIES = 3, STEPS = 150 };

/* A quadrotor with lagging rotors and a noisy IMU, which starts on the ground. */
static void start(struct batch *batch, const char *engine, size_t count)
{
    char *model = realpath("fixtures/quad.urdf", NULL), text[1024];
    snprintf(text, sizeof text,
             "ground: true\nobjects:\n  quad: {model: '%s', base: free, position: [0, 0, 0.1],\n"
             "    rotors: {'rotor_*': {thrust: 8.5e-6, torque_ratio: 0.016, slowdown: 10}},\n"
             "    sensors: {imu: {type: imu, noise: {acceleration: 0.1}}}}\n"
             "  box: {shape: {box: [0.1, 0.1, 0.1]}, position: [2, 0, 0.06]}",
             model);
    free(model);
    setenv("YOKE_ENGINE_PATH", BUILD "/libexec/yoke", true);
    struct report report = {0};
    struct scene_flags flags = {.engine = engine, .real_time_factor = NAN};
    if (batch_create(batch, unit_write("scene.yaml", text), &flags, count, &report) < 0)
        unit_abort(report.error, __FILE__, __LINE__);
}

static void *run(void *instance)
{
    for (int i = 0; i < STEPS; i++) {
        instance_prepare(instance);
        instance_step(instance);
    }
    return NULL;
}

/* Gives it rotor speeds, a seed and a push that outlasts one run, all of its own. */
static void vary(struct instance *instance, size_t number)
{
    struct device_state *pushes = &instance->owners[1].devices[PUSHES_DEVICE];
    for (size_t i = 0; i < instance->owners[0].control_count; i++)
        instance->owners[0].controls[i] = 600 + 100 * (double)number + (double)i;
    instance->state->seed = number;
    device_state_resize(pushes, PUSH_NUMBERS, &instance->arena);
    *pushes_in(pushes) = (struct push){0, -1, YOKE_IN_WORLD, .wrench.linear.x = 20 + (double)number,
                                       .steps_left = 1.5 * STEPS};
}

static bool are_alike(const struct instance *a, const struct instance *b)
{
    return !a->faulted && !b->faulted && memcmp(a->state, b->state, a->state_bytes) == 0;
}

TEST(instances_on_threads_have_the_bits_of_single_runs)
{
    for (size_t e = 0; e < COUNT_OF(ENGINES); e++) {
        struct batch many, one;
        pthread_t threads[COPIES];
        start(&many, ENGINES[e], COPIES);
        for (size_t i = 0; i < COPIES; i++) {
            vary(&many.instances[i], i);
            REQUIRE(pthread_create(&threads[i], NULL, run, &many.instances[i]) == 0);
        }
        for (size_t i = 0; i < COPIES; i++) {
            pthread_join(threads[i], NULL);
            start(&one, ENGINES[e], 1);
            vary(one.instances, i);
            run(one.instances);
            CHECK(are_alike(&many.instances[i], one.instances));
            batch_destroy(&one);
        }
        CHECK(!are_alike(&many.instances[0], &many.instances[1]));
        batch_destroy(&many);
    }
}

TEST(a_saved_state_goes_on_with_the_same_bits_in_any_instance)
{
    for (size_t e = 0; e < COUNT_OF(ENGINES); e++) {
        struct batch batch;
        struct saved_state saved = {0};
        start(&batch, ENGINES[e], 2);
        struct instance *first = batch.instances, *second = first + 1;
        vary(first, 1);
        run(first);
        instance_save(first, &saved);
        run(first);
        vary(second, 2);
        for (int round = 0; round < 2; round++) {
            run(second);
            instance_load(second, &saved);
            CHECK(second->state->step == STEPS);
            run(second);
            CHECK(are_alike(first, second));
        }
        arena_free(&saved.arena);
        batch_destroy(&batch);
    }
}

TEST(a_reset_is_a_fresh_start_even_after_a_fault)
{
    for (size_t e = 0; e < COUNT_OF(ENGINES); e++) {
        struct batch batch, fresh;
        start(&batch, ENGINES[e], 2);
        start(&fresh, ENGINES[e], 1);
        vary(&batch.instances[0], 1);
        batch.instances[1].owners[0].controls[0] = 1e100;
        run(&batch.instances[0]);
        CHECK(instance_step(&batch.instances[1]).kind == EVENT_FAULT);
        REQUIRE(batch_reset(&batch, &(struct report){0}) == 0);
        run(fresh.instances);
        for (size_t i = 0; i < batch.count; i++) {
            run(&batch.instances[i]);
            CHECK(are_alike(&batch.instances[i], fresh.instances));
        }
        batch_destroy(&batch);
        batch_destroy(&fresh);
    }
}
