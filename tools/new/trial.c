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

static int start(struct project *project, struct trial *trial, struct words arguments,
                 struct process_options options)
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
    options.parent_death_signal = SIGTERM;
    *trial = (struct trial){.pid = process_spawn(words, &options)};
    if (trial->pid < 0)
        return report_exit(EXIT_RUN_FAILED, &project->report, NOWHERE, "cannot start %s: %s",
                           words[0], strerror(errno));
    return attach(project, trial, name);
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
    return start(project, trial, words, (struct process_options){.input = PROCESS_DEV_NULL});
}

/* The model's warnings have been printed once already, so messages are shown only on a failure. */
int trial_of_scene(struct project *project, struct trial *trial)
{
    const char *text = project_text(project, "scene.yaml", NULL);
    if (!text)
        return EXIT_RUN_FAILED;
    int scene = memfd_create("scene.yaml", MFD_CLOEXEC), log = memfd_create("log", MFD_CLOEXEC);
    int status;
    if (scene < 0 || log < 0 || pwrite(scene, text, strlen(text), 0) < 0)
        status = report_exit(EXIT_RUN_FAILED, &project->report, NOWHERE,
                             "cannot try the scene out: %s", strerror(errno));
    else
        status = start(project, trial, (struct words){(const char *[]){"/dev/stdin"}, 1},
                       (struct process_options){.input = scene, .errors = log});
    if (status != 0 && !project->report.error[0]) {
        char messages[1 << 16] = "";
        ssize_t size = pread(log, messages, sizeof messages - 1, 0);
        messages[size > 0 ? size - 1 : 0] = '\0';
        const char *last = strrchr(messages, '\n');
        report_keep(&project->report, (struct place){.file = project->model},
                    "cannot be the model of an object in a scene: %s", last ? last + 1 : messages);
    }
    close(scene);
    close(log);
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
