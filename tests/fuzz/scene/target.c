/* An input is a scene, and then any texts that add to it while it runs, each as: form feed,
 * "VERB OWNER NAME", newline, text. */
#include "tests/fuzz/target.h"

#include <err.h>

#include "tests/fuzz/running.h"

#define FILE_NAME "fuzzed.yaml"

enum { MOST_LINKS_TO_RUN = 40, MOST_EDITS = 8, ONE_RUN_IN = 16 };

static const struct scene_flags FLAGS = {.real_time_factor = NAN};

static bool is_worth_running(void)
{
    struct arena arena = {0};
    struct report report = {0};
    struct scene scene;
    size_t links = 0;
    bool loads = scene_load(&scene, FILE_NAME, &FLAGS, &arena, &report) == 0;
    if (!loads && !report.error[0])
        abort();
    for (size_t i = 0; loads && i < scene.world.model_count; i++)
        links += scene.world.models[i].link_count;
    arena_free(&arena);
    /* Only a simulation has an engine to read MJCF. */
    return loads ? links <= MOST_LINKS_TO_RUN : strstr(report.error, "capability mjcf") != NULL;
}

/* Starting an engine takes fifty times as long as reading, so only some inputs get that far. */
static bool has_its_turn(const uint8_t *data, size_t size)
{
    size_t sum = 0;
    for (size_t i = 0; i < size; i++)
        sum += data[i];
    return sum % ONE_RUN_IN == 0;
}

static void edit(struct batch *simulation, char *text)
{
    static const char *const verbs[] = {"create",    "remove",    "add_link",
                                        "add_shape", "add_joint", "break_joint"};
    char *name = strsep(&text, "\n");
    const char *verb = strsep(&name, " "), *owner = strsep(&name, " ");
    yoke_override items[] = {
        {.path = verb}, {.path = owner}, {.path = name}, {.path = text}, {.path = "."}};
    struct request request = {0};
    for (size_t i = 0; name && text && i < COUNT_OF(verbs); i++)
        if (!strcmp(verbs[i], verb))
            give(simulation, items, COUNT_OF(items), &request);
    arena_free(&request.arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *feed = memchr(data, '\f', size);
    size_t scene_size = feed ? (size_t)(feed - data) : size;
    remove(FILE_NAME); /* ext4 flushes a file that is truncated and written again */
    FILE *file = fopen(FILE_NAME, "wb");
    if (!file || fwrite(data, 1, scene_size, file) != scene_size || fclose(file) != 0)
        err(1, FILE_NAME);
    struct batch simulation;
    use_engines_of_this_build();
    if (!is_worth_running() || !has_its_turn(data, size) ||
        batch_create(&simulation, FILE_NAME, &FLAGS, 1, &(struct report){0}) < 0)
        return 0;
    char *edits = feed ? strndup((const char *)feed + 1, size - scene_size - 1) : NULL,
         *rest = edits;
    for (size_t i = 0; rest && i < MOST_EDITS; i++)
        edit(&simulation, strsep(&rest, "\f"));
    free(edits);
    take_steps(&simulation, 2);
    insist_on_soundness(&simulation);
    batch_destroy(&simulation);
    return 0;
}
