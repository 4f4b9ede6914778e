/* Starts `yoke run` under a name of its own, and attaches to it as a controller. */
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shm/base/install.h"
#include "shm/base/process.h"
#include "tools/new/project.h"

/* Attaches as soon as the model has loaded. Returns an exit status, which is that of the run if it
 * ends first. */
static int attach(struct project *project, struct trial *trial, const char *name)
{
    yoke_options options = yoke_default_options();
    options.attach_timeout = 0.05;
    int result, ending;
    while ((result = yoke_attach(name, &options, &trial->sim)) == YOKE_ERROR_NOT_FOUND) {
        if (waitpid(trial->pid, &ending, WNOHANG) == trial->pid)
            return process_exit_status(ending) == EXIT_BAD_INPUT ? EXIT_BAD_INPUT : EXIT_RUN_FAILED;
    }
    if (result >= 0 && yoke_latest(trial->sim, &trial->frame) >= 0)
        return 0;
    report_keep(&project->report, NOWHERE, "%s", yoke_error());
    trial_end(trial);
    return EXIT_RUN_FAILED;
}

/* A model's warnings are kept back, since some are only true of the way that it is tried here. The
 * user gets those of the finished scene when they run it. */
static int start(struct project *project, struct trial *trial, struct words arguments, int input)
{
    struct arena *arena = &project->arena;
    unsigned tag = 0; /* since processes in different containers can have the same id */
    (void)!getrandom(&tag, sizeof tag, 0);
    const char *name = arena_format(arena, "new-%d-%08x", getpid(), tag);
    const char *flags[] = {install_command(arena), "run",           "--name",  name,
                           "--mode=lockstep",      "--no-adapters", "--quiet", "--rtf=0"};
    const char **words = ARENA_NEW(arena, const char *, COUNT_OF(flags) + arguments.count + 1);
    memcpy(words, flags, sizeof flags);
    memcpy(words + COUNT_OF(flags), arguments.items, arguments.count * sizeof *words);
    int log = memfd_create("log", MFD_CLOEXEC), status;
    struct process_options options = {
        .parent_death_signal = SIGTERM, .input = input, .errors = log};
    *trial = (struct trial){.pid = log < 0 ? -1 : process_spawn(words, &options)};
    if (trial->pid < 0)
        status = report_exit(EXIT_RUN_FAILED, &project->report, NOWHERE, "cannot start %s: %s",
                             words[0], strerror(errno));
    else
        status = attach(project, trial, name);
    char messages[4096];
    ssize_t size;
    for (off_t at = 0; status != 0 && (size = pread(log, messages, sizeof messages, at)) > 0;
         at += size)
        fwrite(messages, 1, (size_t)size, stderr);
    if (log >= 0)
        close(log);
    return status;
}

int trial_of_model(struct project *project, struct trial *trial)
{
    struct arena *arena = &project->arena;
    struct words words = {0};
    words_add(arena, &words, "--robot");
    if (project->base)
        words_add(arena, &words, arena_format(arena, "--base=%s", project->base));
    if (project->keyframe)
        words_add(arena, &words, arena_format(arena, "--keyframe=%s", project->keyframe));
    for (size_t i = 0; i < project->paths.count; i++)
        words_add(arena, &words, arena_format(arena, "--path=%s", project->paths.items[i]));
    for (size_t i = 0; i < project->arguments.count; i++)
        words_add(arena, &words, arena_format(arena, "--arg=%s", project->arguments.items[i]));
    words_add(arena, &words, project->model);
    return start(project, trial, words, PROCESS_DEV_NULL);
}

int trial_of_scene(struct project *project, struct trial *trial)
{
    const char *text = project_text(project, "scene.yaml", NULL);
    if (!text)
        return EXIT_RUN_FAILED;
    int scene = memfd_create("scene.yaml", MFD_CLOEXEC), status;
    if (scene < 0 || pwrite(scene, text, strlen(text), 0) < 0)
        status = report_exit(EXIT_RUN_FAILED, &project->report, NOWHERE,
                             "cannot try the scene out: %s", strerror(errno));
    else
        status = start(project, trial, (struct words){(const char *[]){"/dev/stdin"}, 1}, scene);
    if (status != 0 && !project->report.error[0])
        report_keep(&project->report, (struct place){.file = project->model},
                    "a scene with this as its robot does not load; name a URDF, xacro, SDF or "
                    "MJCF model, and not a scene or a world");
    if (scene >= 0)
        close(scene);
    return status;
}

void trial_end(struct trial *trial)
{
    if (!trial->sim || yoke_stop(trial->sim) < 0)
        kill(trial->pid, SIGTERM);
    yoke_detach(trial->sim);
    process_wait(trial->pid);
}

void trial_step(struct trial *trial, double seconds)
{
    double until = trial->frame.time + seconds;
    do
        trial->failed = yoke_step(trial->sim, &trial->frame) < 0;
    while (!trial->failed && trial->frame.time < until);
}

double *trial_claim(struct trial *trial, const char *name, const yoke_group_info **group)
{
    double *controls;
    for (size_t i = 0; (*group = yoke_group_at(trial->sim, i)); i++)
        if (!strcmp((*group)->name, name))
            return yoke_claim(trial->sim, name, &controls, NULL) < 0 ? NULL : controls;
    return NULL;
}

const yoke_element_info *trial_control(const struct trial *trial, const yoke_group_info *group,
                                       size_t index)
{
    return yoke_element_at(trial->sim, group->control, group->elements[index]);
}

const double *trial_pose(const struct trial *trial)
{
    yoke_signal pose = {0};
    char path[256];
    snprintf(path, sizeof path, "%s/pose", yoke_object_at(trial->sim, 0)->name);
    yoke_find(trial->sim, path, &pose);
    return yoke_values(&trial->frame, pose);
}
