/* yoke-fmu: exports a scene as an FMU (interface.c, describe.c, pack.c), and later runs that scene
 * when the FMU's library asks for it (serve.c). The folder uses the public API, shm/base, libzip
 * and the XML writer. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "adapters/fmi/export/pack.h"
#include "adapters/fmi/export/serve.h"
#include "shm/base/clock.h"
#include "shm/base/install.h"

struct settings {
    struct kernel_settings scene;
    struct words only;
    const char *output, *serve, *guid;
    bool overwrite, attach;
};

#define AT(member) offsetof(struct settings, member)

static const struct usage USAGE = {
    "yoke fmu SCENE -o FILE.fmu [FLAGS]",
    "Makes an FMI 2.0 co-simulation FMU of a scene or a model, with its files. The controls are\n"
    "its inputs and the signals its outputs. It runs wherever Yoke is installed.\n",
    (const struct flag[]){
        {"output", FLAG_TEXT, AT(output), "FILE", "the FMU to write; also -o"},
        {"o", FLAG_TEXT, AT(output), "FILE", NULL},
        {"overwrite", FLAG_SWITCH, AT(overwrite), NULL, "replace a file that Yoke did not write"},
        {"only", FLAG_LIST, AT(only), "GLOB", "only these signals become outputs; repeatable"},
        {"engine", FLAG_TEXT, AT(scene.engine), "ENGINE", "use this engine instead of the scene's"},
        {"base", FLAG_TEXT, AT(scene.base), "BASE",
         "how a model file's base is held: fixed, free or prescribed"},
        {"controls", FLAG_TEXT, AT(scene.controls), "MODE",
         "how a model file's joints are driven, as for `yoke run`"},
        {"arg", FLAG_LIST, AT(scene.arguments), "NAME=VALUE",
         "an argument of a xacro file; repeatable"},
        {"keyframe", FLAG_TEXT, AT(scene.keyframe), "NAME", "start an MJCF file at this keyframe"},
        {"path", FLAG_LIST, AT(scene.paths), "DIR",
         "look here for package:// and model:// URIs; repeatable"},
        /* An exported FMU's library passes the first two (protocol.h), and exec_run() the third. */
        {"serve", FLAG_TEXT, AT(serve), "DIR", NULL},
        {"guid", FLAG_TEXT, AT(guid), "GUID", NULL},
        {"attach", FLAG_SWITCH, AT(attach), NULL, NULL},
        {0},
    },
};

static void add_words(struct words *words, const char *const *items, size_t count,
                      struct arena *arena)
{
    for (size_t i = 0; i < count; i++)
        words_add(arena, words, items[i]);
}

/* Executes `yoke run` with this program as its command, so that the scene's own FMUs are supervised
 * and the run ends when the master disconnects. Returns only on failure. */
static int exec_run(const char *resources, const struct manifest *manifest, struct arena *arena,
                    struct report *report)
{
    const char *name = arena_format(arena, "fmu-%d-%" PRIx64, getpid(), (uint64_t)clock_now());
    const char *root = arena_format(arena, "%s/" FILES_FOLDER, resources);
    const char *const before[] = {install_command(arena), "run", "--root", root};
    const char *const after[] = {"--name",
                                 name,
                                 "--quiet",
                                 "--mode=lockstep",
                                 "--rtf=0",
                                 "--",
                                 install_find_program(arena, "fmu"),
                                 "--attach",
                                 "--serve",
                                 resources,
                                 NULL};
    struct words words = {0};
    add_words(&words, before, COUNT_OF(before), arena);
    add_words(&words, manifest->arguments.items, manifest->arguments.count, arena);
    add_words(&words, after, COUNT_OF(after), arena);
    execv(before[0], (char *const *)words.items);
    return report_exit(EXIT_RUN_FAILED, report, NOWHERE, "cannot start %s: %s", before[0],
                       strerror(errno));
}

static int serve(const struct settings *settings, struct arena *arena, struct report *report)
{
    struct manifest manifest;
    if (manifest_read(&manifest, settings->serve, arena, report) < 0)
        return EXIT_BAD_INPUT;
    if (settings->guid && strcmp(settings->guid, manifest.guid.items[0]) != 0)
        return report_exit(EXIT_BAD_INPUT, report, (struct place){settings->serve, 0},
                           "these resources are of another FMU than '%.80s'; import the FMU again",
                           settings->guid);
    if (!settings->attach)
        return exec_run(settings->serve, &manifest, arena, report);
    serve_master(&manifest, arena);
    return 0;
}

static int export(const struct settings *settings, struct arena *arena, struct report *report)
{
    struct fmu_interface interface;
    int status = find_interface(&interface, &settings->scene, settings->only, arena, report);
    if (status == 0)
        status = pack_fmu(settings->output, settings->overwrite, &interface, arena, report);
    if (status == 0)
        log_line("%s: %zu in, %zu out", settings->output, interface.input_count,
                 interface.count - interface.input_count);
    yoke_detach(interface.client);
    return status;
}

static int run(char **words, struct arena *arena, struct report *report)
{
    struct settings settings = {.scene = KERNEL_DEFAULTS};
    settings.scene.name = "export";
    struct arguments found;
    int result = options_parse(&USAGE, words, &settings, &found, arena, report);
    if (result != 0)
        return result == OPTIONS_HELP ? 0 : EXIT_BAD_INPUT;
    if (settings.serve)
        return serve(&settings, arena, report);
    for (char **word = found.rest; word && *word; word++)
        words_add(arena, &found.operands, *word);
    if (found.operands.count != 1 || !settings.output || !*settings.output)
        return report_exit(EXIT_BAD_INPUT, report, NOWHERE,
                           "yoke fmu takes one scene and a file to write; usage: %s",
                           USAGE.synopsis);
    settings.scene.file = found.operands.items[0];
    return export(&settings, arena, report);
}

int main(int count, char **words)
{
    struct arena arena = {0};
    struct report report = {.warnings = stderr};
    int status = run(words + (count > 0), &arena, &report);
    if (report.error[0])
        log_line("%s", report.error);
    arena_free(&arena);
    return status;
}
