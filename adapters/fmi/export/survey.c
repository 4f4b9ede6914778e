#include "adapters/fmi/export/survey.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shm/base/install.h"
#include "shm/base/tether.h"

enum { LONGEST_MODEL_NAME = 60 };

static void add_flag(struct words *words, const char *flag, const char *value, struct arena *arena)
{
    if (value)
        *ARENA_APPEND(arena, words->items, words->count) =
            arena_format(arena, "--%s=%s", flag, value);
}

static int start_kernel(pid_t *pid, const struct survey_request *request, int tether, int segment,
                        struct arena *arena)
{
    struct words words = {0};
    *ARENA_APPEND(arena, words.items, words.count) = install_kernel(arena);
    add_flag(&words, "name", "export", arena);
    add_flag(&words, "tether", arena_format(arena, "%d", tether), arena);
    add_flag(&words, "check", arena_format(arena, "%d", segment), arena);
    add_flag(&words, "engine", request->engine, arena);
    add_flag(&words, "base", request->base, arena);
    for (size_t i = 0; i < request->paths.count; i++)
        add_flag(&words, "path", request->paths.items[i], arena);
    const char *const ending[] = {"--", request->file, NULL};
    for (size_t i = 0; i < COUNT_OF(ending); i++)
        *ARENA_APPEND(arena, words.items, words.count) = ending[i];
    return posix_spawn(pid, words.items[0], NULL, NULL, (char *const *)words.items, environ);
}

/* Adapters but FMUs would take claims and ports from the master, so they are left out. */
static void hear_of_adapters(int tether, struct words *fmus, struct arena *arena,
                             struct report *report)
{
    static const char prefix[] = "fmi/";
    struct tether_message message;
    for (int result; (result = tether_receive(tether, true, &message)) >= 0;) {
        if (result == 0 || strcmp(message.words[0], "adapter") != 0)
            continue;
        const char *name = arena_text(arena, message.words[1]);
        if (!strncmp(name, prefix, strlen(prefix)))
            *ARENA_APPEND(arena, fmus->items, fmus->count) = name + strlen(prefix);
        else
            report_warning(report, (struct place){message.words[2], 0},
                           "the FMU will not start the adapter '%s'", name);
    }
}

static int load(yoke_client **client, struct words *fmus, const struct survey_request *request,
                struct arena *arena, struct report *report)
{
    int ends[2] = {-1, -1}, segment = memfd_create("yoke-fmu", 0), wait_status = 0;
    pid_t pid = 0;
    int error = segment < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) < 0
                    ? errno
                    : start_kernel(&pid, request, ends[1], segment, arena);
    if (error || !pid) {
        report_keep(report, NOWHERE, "cannot start the kernel: %s", strerror(error));
        return EXIT_RUN_FAILED;
    }
    close(ends[1]);
    hear_of_adapters(ends[0], fmus, arena, report);
    close(ends[0]);
    waitpid(pid, &wait_status, 0);
    int status = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : EXIT_RUN_FAILED;
    if (WIFSIGNALED(wait_status))
        report_keep(report, NOWHERE, "the kernel was killed by signal %d", WTERMSIG(wait_status));
    if (status == 0 &&
        yoke_open_file(arena_format(arena, "/proc/self/fd/%d", segment), client) < 0) {
        report_keep(report, NOWHERE, "%s", yoke_error());
        status = EXIT_RUN_FAILED;
    }
    close(segment);
    return status;
}

/* The claims of an FMU in the scene are "FMU" and "FMU/OWNER". */
static bool is_claimed_inside(const char *group, struct words fmus)
{
    size_t length = strcspn(group, "/");
    for (size_t i = 0; i < fmus.count; i++)
        if (strlen(fmus.items[i]) == length && !strncmp(fmus.items[i], group, length))
            return true;
    return false;
}

static bool is_input(const yoke_client *client, yoke_signal signal, size_t element,
                     struct words fmus)
{
    const yoke_group_info *group;
    for (size_t g = 0; (group = yoke_group_at(client, g)); g++)
        for (size_t i = 0; !memcmp(&group->control, &signal, sizeof signal) && i < group->count;
             i++)
            if (group->elements[i] == element)
                return !is_claimed_inside(group->name, fmus);
    return false;
}

static bool matches(const char *glob, const char *path)
{
    return fnmatch(glob, path, FNM_LEADING_DIR) == 0;
}

static bool is_wanted(struct words only, const char *path)
{
    for (size_t i = 0; i < only.count; i++)
        if (matches(only.items[i], path))
            return true;
    return only.count == 0;
}

static void add_variables(struct survey *survey, bool inputs, struct words only, struct words fmus,
                          const yoke_frame *frame, struct arena *arena)
{
    const yoke_signal_info *info;
    for (size_t s = 0; (info = yoke_signal_at(survey->client, s)); s++) {
        for (size_t i = 0; is_wanted(only, info->path) && i < info->size; i++) {
            const yoke_element_info *element = yoke_element_at(survey->client, info->signal, i);
            if (inputs == is_input(survey->client, info->signal, i, fmus))
                *ARENA_APPEND(arena, survey->variables, survey->count) =
                    (struct exported){arena_format(arena, "%s[%s]", info->path, element->label),
                                      element->unit, yoke_values(frame, info->signal)[i]};
        }
    }
}

static int check_globs(const yoke_client *client, struct words only, struct report *report)
{
    for (size_t i = 0; i < only.count; i++) {
        const yoke_signal_info *info;
        for (size_t s = 0;
             (info = yoke_signal_at(client, s)) && !matches(only.items[i], info->path);)
            s++;
        if (!info)
            return report_error(report, NOWHERE,
                                "--only '%s' matches no signal; `yoke check --json` lists them",
                                only.items[i]);
    }
    return 0;
}

/* FMI wants a name that would do in C. */
static const char *name_after_file(const char *file, struct arena *arena)
{
    const char *stem = basename(file);
    char *name = arena_format(arena, "%s%.*s", isalpha((unsigned char)*stem) ? "" : "scene_",
                              LONGEST_MODEL_NAME, stem);
    char *dot = strrchr(name, '.');
    if (dot)
        *dot = '\0';
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at))
            *at = '_';
    return name;
}

int survey_scene(struct survey *survey, const struct survey_request *request, struct arena *arena,
                 struct report *report)
{
    struct words fmus = {0};
    yoke_frame frame;
    *survey = (struct survey){.model_name = name_after_file(request->file, arena)};
    int status = load(&survey->client, &fmus, request, arena, report);
    if (status != 0)
        return status;
    if (check_globs(survey->client, request->only, report) < 0)
        return EXIT_BAD_INPUT;
    if (yoke_latest(survey->client, &frame) < 0) {
        report_keep(report, NOWHERE, "%s", yoke_error());
        return EXIT_RUN_FAILED;
    }
    add_variables(survey, true, (struct words){0}, fmus, &frame, arena);
    survey->input_count = survey->count;
    add_variables(survey, false, request->only, fmus, &frame, arena);
    if (survey->count > survey->input_count)
        return 0;
    report_keep(report, (struct place){request->file, 0},
                "the FMU would have no outputs; it needs a signal that is not a control");
    return EXIT_BAD_INPUT;
}
