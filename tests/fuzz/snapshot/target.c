/* An input is a snapshot file, or else the order in one, so that no checksum stands in the way.
 * It is restored into scene.yaml on each engine, which then runs. */
#include "tests/fuzz/target.h"

#include <err.h>
#include <sys/mman.h>
#include <unistd.h>

#include "shm/client/client.h"
#include "tests/fuzz/running.h"

static const char *const ENGINES[] = {"mujoco", "ode"};
static struct batch simulations[COUNT_OF(ENGINES)];

static void start(void)
{
    use_engines_of_this_build();
    for (size_t i = 0; i < COUNT_OF(ENGINES); i++) {
        struct report report = {0};
        struct scene_flags flags = {.engine = ENGINES[i], .real_time_factor = NAN};
        if (batch_create(&simulations[i], "scene.yaml", &flags, 1, &report) < 0)
            errx(1, "%s", report.error);
    }
}

/* False if it is refused, which must change nothing. */
static bool restore(struct batch *simulation, const void *order, size_t size)
{
    struct request request = {0};
    struct arena arena = {0};
    size_t bytes = simulation->signals.value_count * sizeof(double);
    const void *before = arena_copy(&arena, simulation->instance->state->numbers, bytes, 1);
    uint64_t changes = simulation->changes;
    bool restored = give_packed(simulation, order, size, &request);
    if (!restored && (!request.report.error[0] || simulation->changes != changes ||
                      memcmp(before, simulation->instance->state->numbers, bytes) != 0))
        abort();
    arena_free(&request.arena);
    arena_free(&arena);
    return restored;
}

static void restore_everywhere(const void *order, size_t size)
{
    yoke_override verb;
    if (!item_read(order, size, &(size_t){0}, &verb) || strcmp(verb.path, "restore") != 0)
        return;
    for (struct batch *one = simulations; one < simulations + COUNT_OF(ENGINES); one++) {
        if (restore(one, order, size)) {
            take_steps(one, 2);
            insist_on_soundness(one);
        }
    }
}

static void restore_file(const uint8_t *data, size_t size)
{
    char path[64];
    struct buffer order = {0};
    int file = memfd_create("snapshot", 0);
    if (file < 0 || write(file, data, size) != (ssize_t)size)
        err(1, "memfd");
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    if (snapshot_read(path, &order) == YOKE_OK)
        restore_everywhere(order.bytes, order.size);
    free(order.bytes);
    close(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!simulations[0].live)
        start();
    if (size && data[0] == 'Y')
        restore_file(data, size);
    else
        restore_everywhere(data, size);
    return 0;
}
