/* A recording, through `yoke dump --file` and `yoke replay`. To spare each input a kernel, the
 * replay is given a copy of the segment of a world at rest, which seeds.py leaves. */
#include <stdlib.h>

#include "adapters/lib/recording/recording.h"
#include "adapters/record/replay/replay.h"
#include "adapters/record/write/write.h"
#include "shm/base/process.h"
#include "tests/fuzz/fence.h"
#include "tests/fuzz/target.h"

int signals_caught(void)
{
    return 0;
}

const char *installed_engine_version(const char *engine, struct arena *arena)
{
    return arena_text(arena, strcmp(engine, "mujoco") ? "" : "1");
}

/* No word from a recording may make `yoke run` run a command. */
WRAP(pid_t, process_spawn, const char *const *words, const struct process_options *options)
{
    (void)options;
    for (; *words; words++)
        if (!strcmp(*words, "--") || !strncmp(*words, "--with", strlen("--with")))
            abort();
    return 0;
}

WRAP(int, yoke_attach, const char *name, const yoke_options *options, yoke_client **client)
{
    (void)name, (void)options;
    if (yoke_open_file("segment", client) < 0)
        abort();
    return YOKE_OK;
}

WRAP(int, yoke_claim, yoke_client *client, const char *name, double **controls, size_t *count)
{
    static double draft[1];
    (void)client, (void)name, (void)count;
    *controls = draft;
    return YOKE_OK;
}

WRAP(int, yoke_step, yoke_client *client, yoke_frame *frame)
{
    (void)client;
    frame->number++;
    frame->step++;
    return YOKE_OK;
}

WRAP(int, yoke_journal_apply, yoke_client *client, const void *bytes, size_t size)
{
    (void)client;
    return fwrite(bytes, 1, size, stdout) % 8 ? YOKE_ERROR_INVALID : YOKE_OK;
}

WRAP(int, yoke_play, yoke_client *client, const yoke_timeline_info *timeline)
{
    (void)client, (void)timeline;
    return YOKE_OK;
}

static void replay(const char *file)
{
    struct report report = {.warnings = stdout};
    struct sandbox sandbox = {.settings = {.name = "fuzz", .from = 0.002}, .place.file = file};
    struct playback playback;
    if (playback_open(&playback, file, &report) < 0)
        abort();
    if ((sandbox_open(&sandbox, &report) != 0 || play(&playback, &sandbox, &report) != 0) &&
        !*report.error)
        abort();
    playback_close(&playback);
    sandbox_close(&sandbox);
}

static void export(const char *file, const char *form, const char *only)
{
    struct report report = {.warnings = stdout};
    struct arena arena = {0};
    const char *words[] = {"--file", file, form, only, NULL};
    if (export_recording((char **)words, &arena, &report) != 0 && !*report.error)
        abort();
    arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static FILE *sink;
    if (!sink)
        sink = freopen("/dev/null", "w", stdout);
    const char *file = fence_raise(data, size);
    replay(file);
    export(file, "--csv", NULL);
    export(file, "--json", "--only=*/control");
    export(file, NULL, NULL);
    fence_lower();
    return 0;
}
