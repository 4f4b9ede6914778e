#include "adapters/record/replay/replay.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shm/base/hash.h"
#include "shm/base/install.h"
#include "shm/base/kernel_process.h"
#include "shm/base/number.h"
#include "shm/base/process.h"

#define PATH_FLAG "--path="

/* Attachments are not compressed, so their bytes are bounded by the recording's own. */
enum { MOST_ENTRIES = 1 << 16, DEEPEST = 128, LARGEST_SCENE_FILE = 1 << 20 };

int sandbox_count_path(struct sandbox *sandbox, struct span path, struct report *report)
{
    size_t length = path.size < PATH_MAX ? path.size : PATH_MAX;
    if (path_set_add(&sandbox->files, (const char *)path.bytes, length) <= MOST_ENTRIES)
        return 0;
    return report_exit(EXIT_BAD_INPUT, report, sandbox->place,
                       "it holds more than %d files and folders", MOST_ENTRIES);
}

int sandbox_open(struct sandbox *sandbox, struct report *report)
{
    if (scratch_make(&sandbox->folder, "yoke-replay", &sandbox->arena) < 0)
        return report_exit(EXIT_RUN_FAILED, report, (struct place){scratch_parent(), 0},
                           "cannot create a folder in it: %s", strerror(errno));
    return 0;
}

/* No link is ever made under the root, so counting is enough to tell where ".." leads. */
static bool stays_inside(const char *path)
{
    int depth = 0;
    if (path[0] != '/')
        return false;
    for (size_t length; *(path += strspn(path, "/")); path += length) {
        length = strcspn(path, "/");
        bool only_dots = strspn(path, ".") == length;
        depth += only_dots && length == 2 ? -1 : only_dots && length == 1 ? 0 : 1;
        if (depth < 0 || depth > DEEPEST)
            return false;
    }
    return true;
}

/* Gives the place of a recorded path under the root, and makes the folders before its last '/'. */
static int make_folders(struct sandbox *sandbox, struct span path, char rooted[PATH_MAX],
                        struct report *report)
{
    size_t top = strlen(sandbox->folder.path);
    int shown = path.size < PATH_MAX ? (int)path.size : PATH_MAX;
    snprintf(rooted, PATH_MAX, "%s%.*s", sandbox->folder.path, shown, (const char *)path.bytes);
    if (strlen(rooted) != top + path.size || !stays_inside(rooted + top))
        return report_exit(EXIT_BAD_INPUT, report, sandbox->place,
                           "it names the file '%.*s'; expected an absolute path that stays below /",
                           shown, (const char *)path.bytes);
    if (sandbox_count_path(sandbox, path, report) != 0)
        return EXIT_BAD_INPUT;
    for (char *slash = rooted + top; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(rooted, 0700);
    }
    return 0;
}

static void note_scene(struct sandbox *sandbox, struct span content)
{
    struct arena *arena = &sandbox->scene_arena;
    arena_free(arena);
    sandbox->scene = (struct words){0};
    sandbox->scene_hash = hash_content(content.bytes, content.size);
    size_t size = content.size < LARGEST_SCENE_FILE ? content.size : LARGEST_SCENE_FILE;
    const char *texts = memcpy(arena_alloc(arena, size + 1, 1), content.bytes, size);
    for (const char *at = texts + strlen(texts) + 1; at < texts + size; at += strlen(at) + 1)
        words_add(arena, &sandbox->scene, at);
}

int sandbox_unpack(struct sandbox *sandbox, struct span path, struct span content,
                   struct report *report)
{
    char rooted[PATH_MAX];
    if (path.size == 0 || path.bytes[0] != '/') /* another tool's attachment */
        return 0;
    if (span_is(path, YOKE_SCENE_FILE))
        note_scene(sandbox, content);
    int status = make_folders(sandbox, path, rooted, report);
    if (status != 0)
        return status;
    unlink(rooted);
    FILE *file = fopen(rooted, "wbxe");
    bool written = file && fwrite(content.bytes, 1, content.size, file) == content.size;
    if ((file && fclose(file) != 0) || !written)
        return report_exit(EXIT_RUN_FAILED, report, sandbox->place, "cannot unpack %s: %s", rooted,
                           strerror(errno));
    return 0;
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* A recording may come from anyone, and `yoke run` has flags that run commands. */
static int check_arguments(struct sandbox *sandbox, struct words arguments, struct report *report)
{
    int status = 0;
    if (arguments.count == 0)
        return report_exit(EXIT_BAD_INPUT, report, sandbox->place, "its metadata names no scene");
    for (size_t i = 0; i < arguments.count && status == 0; i++) {
        const char *word = arguments.items[i], *path = NULL;
        if (i + 1 < arguments.count && starts_with(word, "--arg="))
            continue; /* it only picks a stored expansion */
        if (i + 1 == arguments.count)
            path = word;
        else if (starts_with(word, PATH_FLAG))
            path = arena_format(&sandbox->arena, "%s/", word + strlen(PATH_FLAG));
        else if (starts_with(word, "--keyframe=") || !strcmp(word, "--copies=0") ||
                 !strcmp(word, "--robot") || !strcmp(word, OLD_DEFAULTS_FLAG))
            continue;
        else if (strchr(word, '/') ||
                 !(starts_with(word, "--engine=") || starts_with(word, "--base=") ||
                   starts_with(word, "--autopilot=") || starts_with(word, "--controls=")))
            return report_exit(EXIT_BAD_INPUT, report, sandbox->place,
                               "it has the argument '%s'; expected --engine, --base, --controls, "
                               "--keyframe, --autopilot or --path",
                               word);
        if (path)
            status = make_folders(sandbox, (struct span){(const void *)path, strlen(path), false},
                                  (char[PATH_MAX]){0}, report);
    }
    return status;
}

static bool is_running(const char *name)
{
    yoke_client *other;
    bool running = yoke_open(name, &other) == YOKE_OK && yoke_status(other)->state != YOKE_DEAD;
    yoke_detach(other);
    return running;
}

static int attach(struct sandbox *sandbox, const char *name, struct report *report)
{
    yoke_options options = yoke_default_options();
    options.name = "replay";
    options.attach_timeout = 0.05;
    options.interruptible = true;
    while (!signals_caught()) {
        int result = yoke_attach(name, &options, &sandbox->client);
        if (result == YOKE_OK)
            return 0;
        if (waitpid(sandbox->supervisor, NULL, WNOHANG) != 0) {
            sandbox->supervisor = 0;
            return report_exit(EXIT_BAD_INPUT, report, sandbox->place,
                               "its scene does not start here");
        }
        if (result != YOKE_ERROR_NOT_FOUND && result != YOKE_ERROR_TIMEOUT &&
            result != YOKE_ERROR_DEAD && result != YOKE_ERROR_INTERRUPTED)
            return report_exit(EXIT_RUN_FAILED, report, sandbox->place, "%s", yoke_error());
    }
    return report_exit(EXIT_RUN_FAILED, report, sandbox->place, "interrupted");
}

static void end_process(pid_t *pid)
{
    if (*pid > 0) {
        kill(*pid, SIGTERM);
        process_wait(*pid);
    }
    *pid = 0;
}

static void stop(struct sandbox *sandbox)
{
    end_process(&sandbox->supervisor);
    yoke_detach(sandbox->client);
    sandbox->client = NULL;
}

/* It reads the images, the clouds and the ghost from the files, and outlasts any one simulation. */
static int start_viewer(struct sandbox *sandbox, struct report *report)
{
    struct arena *arena = &sandbox->arena;
    const struct sandbox_settings *settings = &sandbox->settings;
    struct words words = {0};
    words_add(arena, &words, install_command(arena));
    words_add(arena, &words, "view");
    words_add(arena, &words, arena_format(arena, "--name=%s", sandbox->name));
    if (!settings->live)
        words_add(arena, &words, arena_format(arena, "--recording=%s", sandbox->place.file));
    if (settings->ghost)
        words_add(arena, &words, arena_format(arena, "--ghost=%s", settings->ghost));
    words_add(arena, &words, NULL);
    struct process_options options = {.parent_death_signal = SIGTERM};
    if ((sandbox->viewer = process_spawn(words.items, &options)) < 0)
        return report_exit(EXIT_RUN_FAILED, report, NOWHERE, "cannot start %s: %s", words.items[0],
                           strerror(errno));
    return 0;
}

int sandbox_start(struct sandbox *sandbox, const struct metadata *metadata, struct report *report)
{
    struct arena *arena = &sandbox->arena;
    const struct sandbox_settings *settings = &sandbox->settings;
    struct words arguments =
        sandbox->client && sandbox->scene.count ? sandbox->scene : metadata->arguments;
    stop(sandbox);
    sandbox->loaded_hash = sandbox->scene_hash;
    const char *name = sandbox->name =
        settings->name ? settings->name : strrchr(sandbox->folder.path, '/') + strlen("/yoke-");
    int status = check_arguments(sandbox, arguments, report);
    if (status != 0)
        return status;
    if (is_running(name))
        return report_exit(EXIT_BAD_INPUT, report, NOWHERE,
                           "yoke replay: '%s' is running already; give another --name", name);
    const char *fixed[] = {
        install_command(arena),
        "run",
        "--no-adapters",
        "--mode=lockstep",
        arena_format(arena, "--root=%s", sandbox->folder.path),
        arena_format(arena, "--name=%s", name),
        arena_format(arena, "--rtf=%s", NUMBER(settings->real_time_factor)),
        "--quiet",
    };
    const char **words = ARENA_NEW(arena, const char *, COUNT_OF(fixed) + arguments.count + 2);
    memcpy(words, fixed, sizeof fixed);
    memcpy(words + COUNT_OF(fixed), arguments.items, arguments.count * sizeof *words);
    if (!strcmp(metadata->format, FIRST_RECORDING_FORMAT))
        words[COUNT_OF(fixed) + arguments.count] = OLD_DEFAULTS_FLAG;
    struct process_options options = {.parent_death_signal = SIGTERM};
    if ((sandbox->supervisor = process_spawn(words, &options)) < 0)
        return report_exit(EXIT_RUN_FAILED, report, NOWHERE, "cannot start %s: %s", words[0],
                           strerror(errno));
    status = attach(sandbox, name, report);
    return status == 0 && settings->view && !sandbox->viewer ? start_viewer(sandbox, report)
                                                             : status;
}

/* The command "load" takes no flags, so a scene that has its own needs a new simulation. */
bool sandbox_load_scene(struct sandbox *sandbox)
{
    struct words scene = sandbox->scene;
    if (sandbox->loaded_hash == sandbox->scene_hash)
        return true;
    for (size_t i = 0; i + 1 < scene.count; i++)
        if (!starts_with(scene.items[i], "--engine=") && !starts_with(scene.items[i], PATH_FLAG))
            return false;
    if (!scene.count || yoke_load(sandbox->client, scene.items[scene.count - 1]) != YOKE_OK)
        return false;
    sandbox->loaded_hash = sandbox->scene_hash;
    return true;
}

void sandbox_close(struct sandbox *sandbox)
{
    end_process(&sandbox->viewer);
    stop(sandbox);
    arena_free(&sandbox->scene_arena);
    scratch_remove(&sandbox->folder);
    path_set_free(&sandbox->files);
    arena_free(&sandbox->arena);
}
