/* An FMU's archive, its model description, or the manifest of an exported one, told apart by how
 * they begin. A description is wired into the segment that seeds.py leaves. No library is loaded.
 */
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "adapters/fmi/export/manifest.h"
#include "adapters/fmi/import/archive.h"
#include "adapters/fmi/import/connections.h"
#include "tests/fuzz/fence.h"
#include "tests/fuzz/target.h"

#define WORDS(...) {(const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__}))}

/* Each is tried alone, since the first that does not fit is an error. */
static const struct settings TRIALS[] = {
    {.parameters = WORDS("resistance=0.4")},
    {.parameters = WORDS("resistence=1")},
    {.parameters = WORDS("n=3", "gains=1 2 3")},
    {.parameters = WORDS("gains=2", "gains[1]=1")},
    {.parameters = WORDS("on=true", "label=text")},
    {.inputs = WORDS("u=drive/control[voltage]", "w=pendulum/joints/velocity[hinge]")},
    {.inputs = WORDS("v=pendulum/twist")},
    {.inputs = WORDS("v[2]=drive/control", "v[6]=pendulum/pose[x]")},
    {.outputs = WORDS("tau=pendulum/control[hinge]", "i=")},
    {.outputs = WORDS("x[2]=", "torque=pendulum/control")},
};

static void must_explain(int result, struct report *report)
{
    if (result < 0 && !*report->error)
        abort();
    *report->error = '\0';
}

static void exchange_values(const struct connection *list, size_t count)
{
    for (size_t i = 0; i < count; i++)
        cell_store(list[i].cell, cell_load(list[i].cell) * list[i].conversion.factor + 1);
}

static void connect_all(const struct description *description)
{
    static yoke_client *client;
    if (!client && yoke_open_file("segment", &client) < 0)
        errx(1, "%s", yoke_error());
    for (size_t i = 0; i < COUNT_OF(TRIALS); i++) {
        struct settings settings = TRIALS[i];
        struct connections connections;
        settings.fmu = "motor";
        settings.check = "segment";
        must_explain(connections_build(&connections, &settings, description, client),
                     description->report);
        exchange_values(connections.inputs, connections.input_count);
        exchange_values(connections.outputs, connections.output_count);
    }
}

static int read_archive(const uint8_t *data, size_t size, struct description *description,
                        struct arena *arena, struct report *report)
{
    const char *file = fence_raise(data, size);
    struct scratch folder = {0};
    must_explain(archive_unpack(file, &folder, arena, report), report);
    scratch_remove(&folder);
    int result = read_fmu_description(file, NOWHERE, description, arena, report);
    fence_lower();
    return result;
}

/* What is read can be written, and reads the same again. */
static int read_manifest(const uint8_t *data, size_t size, struct arena *arena,
                         struct report *report)
{
    struct manifest first, second;
    char *text = memcpy(arena_alloc(arena, size + 1, 1), data, size);
    if (manifest_parse(&first, MANIFEST_FILE, text, arena, report) < 0)
        return -1;
    FILE *out = open_memstream(&text, &size);
    manifest_write(&first, out);
    fclose(out);
    if (manifest_parse(&second, MANIFEST_FILE, text, arena, report) < 0 ||
        second.arguments.count != first.arguments.count)
        abort();
    for (size_t i = 0; i < first.arguments.count; i++)
        if (strcmp(first.arguments.items[i], second.arguments.items[i]) != 0)
            abort();
    free(text);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct report report = {0};
    struct description description = {0};
    if (size && data[0] >= 'a' && data[0] <= 'z') {
        must_explain(read_manifest(data, size, &arena, &report), &report);
    } else {
        int result = size && data[0] == 'P'
                         ? read_archive(data, size, &description, &arena, &report)
                         : description_parse(&description, "modelDescription.xml",
                                             (const char *)data, size, &arena, &report);
        must_explain(result, &report);
        if (result == 0)
            connect_all(&description);
    }
    arena_free(&arena);
    return 0;
}
