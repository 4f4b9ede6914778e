/* Gives orders to a simulation in the same process, with no segment between. */
#ifndef YOKE_FUZZ_RUNNING_H
#define YOKE_FUZZ_RUNNING_H

#include <stdio.h>
#include <stdlib.h>

#include "kernel/commands/request.h"
#include "kernel/devices/filters/filters.h"
#include "shm/base/install.h"

/* The ODE engine gives up a world in which ODE aborted mid-step, since that cannot be destroyed. */
const char *__lsan_default_suppressions(void); /* NOLINT: the sanitizer's name */
const char *__lsan_default_suppressions(void)  /* NOLINT */
{
    return "leak:libode.so";
}

/* For a program that is three folders below the build's. */
static inline void use_engines_of_this_build(void)
{
    struct arena arena = {0};
    setenv("YOKE_ENGINE_PATH",
           arena_format(&arena, "%s/../../../libexec/yoke", install_libexec(&arena)), true);
    arena_free(&arena);
}

static inline const char *no_control_holder(void *context, const char *owner, size_t element)
{
    (void)context, (void)owner, (void)element;
    return NULL;
}

static inline const char *no_period_holder(void *context)
{
    (void)context;
    return NULL;
}

/* The outcome stays in `request` until its next use. Free its arena at the end. */
static inline bool give_packed(struct batch *simulation, const void *bytes, size_t size,
                               struct request *request)
{
    struct arena before = request->arena;
    *request =
        (struct request){simulation, simulation->instance,
                         .requester = {no_control_holder, no_period_holder, NULL}, .size = size};
    request->bytes = arena_copy(&request->arena, bytes, size, 1);
    arena_free(&before);
    return command_carry_out(request) == 0;
}

static inline bool give(struct batch *simulation, const yoke_override *items, size_t count,
                        struct request *request)
{
    size_t size;
    const void *bytes = pack_items(items, count, &request->arena, &size);
    return give_packed(simulation, bytes, size, request);
}

static inline void take_steps(struct batch *simulation, size_t count)
{
    for (size_t i = 0; i < count && !simulation->instance->faulted; i++) {
        instance_prepare(simulation->instance);
        step_and_handle_events(simulation, simulation->instance);
    }
}

/* A rangefinder reads infinity out of range, and a sensor that is lost reads NaN. */
static inline bool may_lack_a_reading(const struct batch *simulation, size_t signal)
{
    const struct scene *scene = &simulation->live->scene;
    for (size_t m = 0; m < scene->world.model_count; m++)
        for (size_t d = 0; d < scene->objects[m].device_count; d++) {
            const struct device *device = &scene->objects[m].devices[d];
            bool may = filters_of(device)->lost != 0 || !strcmp(device->type->name, "rangefinder");
            for (size_t k = 0; may && device->outputs[k].name; k++)
                if (simulation->signals.objects[m].devices[d] + k == signal)
                    return true;
        }
    return false;
}

/* Ends the program unless a simulation that runs shows finite values and can go back to a snapshot
 * of itself. */
static inline void insist_on_soundness(struct batch *simulation)
{
    struct request request = {0};
    if (simulation->instance->faulted)
        return;
    for (size_t s = 0; s < simulation->signals.signal_count; s++) {
        for (size_t i = 0; i < simulation->signals.signals[s].size; i++) {
            if (!isfinite(instance_values(simulation->instance, s)[i]) &&
                !may_lack_a_reading(simulation, s)) {
                fprintf(stderr, "%s is not finite\n", simulation->signals.signals[s].path);
                abort();
            }
        }
    }
    if (!give(simulation, &(yoke_override){.path = "snapshot"}, 1, &request) ||
        !give(simulation, request.answer, request.answer_count, &request)) {
        fprintf(stderr, "its own snapshot is refused: %s\n", request.report.error);
        abort();
    }
    arena_free(&request.arena);
}

#endif
