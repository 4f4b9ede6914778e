/* `yoke new`: checks its arguments, writes the project's files, and says how to run them. */
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shm/base/options.h"
#include "shm/base/process.h"
#include "tools/new/project.h"

#define AT(member) offsetof(struct project, member)

static const struct usage USAGE = {
    "yoke new DIR [MODEL_FILE] [FLAGS]",
    "Writes a scene, a controller and a test for a robot into the folder DIR. The model is a "
    "URDF,\n"
    "xacro, SDF or MJCF file, and stays where it is. Without one, the folder gets a small arm.\n"
    "An arm moves its joints, a legged robot stands, a wheeled one drives to a point, and a\n"
    "multirotor takes off. No file is ever overwritten.\n",
    (const struct flag[]){
        {"python", FLAG_SWITCH, AT(python), NULL, "write them in Python, which is the default"},
        {"c", FLAG_SWITCH, AT(c), NULL, "write them in C, with a Makefile"},
        {"base", FLAG_TEXT, AT(base), "fixed|free",
         "of a URDF or SDF model; by default a URDF is free if it has legs, wheels or rotors"},
        {"arg", FLAG_LIST, AT(arguments), "NAME=VALUE", "an argument of a xacro file; repeatable"},
        {"keyframe", FLAG_TEXT, AT(keyframe), "NAME",
         "of an MJCF file: start at this one; default home, stand or standing, if it has one"},
        {"path", FLAG_LIST, AT(paths), "DIR",
         "look here for package:// and model:// URIs; repeatable"},
        {0},
    },
};

#define OWN_MODEL "arm.urdf"
#define refuse(project, ...) report_exit(EXIT_BAD_INPUT, &(project)->report, NOWHERE, __VA_ARGS__)

static struct words file_names(struct project *project)
{
    struct words names = words_split(
        &project->arena, project->c ? "scene.yaml goal.h controller.c test_controller.c Makefile"
                                    : "scene.yaml controller.py test_controller.py");
    if (!project->model)
        words_add(&project->arena, &names, OWN_MODEL);
    return names;
}

static const char *in_folder(struct project *project, const char *name)
{
    return arena_format(&project->arena, "%s/%s", project->folder, name);
}

static int make_absolute(struct project *project, const char **path)
{
    char resolved[PATH_MAX];
    if (!realpath(*path, resolved))
        return refuse(project, "%s: %s", *path, strerror(errno));
    *path = arena_text(&project->arena, resolved);
    return 0;
}

static int check_arguments(struct project *project, struct words operands)
{
    struct stat info;
    if (operands.count == 0 || !*operands.items[0])
        return refuse(project, "no folder was given; write `yoke new DIR [MODEL_FILE]`");
    if (operands.count > 2)
        return refuse(project, "unexpected '%s' after the model; %s", operands.items[2],
                      strchr(operands.items[2], '=') ? "give a xacro argument as --arg NAME=VALUE"
                                                     : "see `yoke new --help`");
    if (project->python && project->c)
        return refuse(project, "--python and --c exclude each other; give one");
    if (project->base && strcmp(project->base, "fixed") != 0 && strcmp(project->base, "free") != 0)
        return refuse(project, "--base is '%s'; expected fixed or free", project->base);
    project->folder = operands.items[0];
    project->model = operands.count > 1 ? operands.items[1] : NULL;
    if (stat(project->folder, &info) == 0 && !S_ISDIR(info.st_mode))
        return refuse(project, "%s is a file; name the new folder first, and then the model",
                      project->folder);
    struct words names = file_names(project);
    for (size_t i = 0; i < names.count; i++)
        if (lstat(in_folder(project, names.items[i]), &info) == 0)
            return refuse(project, "%s exists already, so nothing was written; name another folder",
                          in_folder(project, names.items[i]));
    int status = project->model ? make_absolute(project, &project->model) : 0;
    for (size_t i = 0; i < project->paths.count && status == 0; i++)
        status = make_absolute(project, &project->paths.items[i]);
    return status;
}

static int cannot_write(struct project *project, const char *path)
{
    return report_exit(EXIT_RUN_FAILED, &project->report, NOWHERE, "cannot write %s: %s", path,
                       strerror(errno));
}

/* Both add what they make to `made`, so that a failure can take it away again. */
static int make_folders(struct project *project, struct words *made)
{
    const char *path = in_folder(project, "");
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        const char *folder = arena_format(&project->arena, "%.*s", (int)(slash - path), path);
        if (mkdir(folder, 0777) == 0)
            words_add(&project->arena, made, folder);
        else if (errno != EEXIST)
            return cannot_write(project, folder);
    }
    return 0;
}

static int make_file(struct project *project, const char *name, const char *folder,
                     struct words *made)
{
    const char *text = project_text(project, name, folder), *path = in_folder(project, name);
    if (!text)
        return EXIT_RUN_FAILED;
    FILE *file = fopen(path, "wxe");
    if (!file)
        return cannot_write(project, path);
    words_add(&project->arena, made, path);
    bool failed = fputs(text, file) < 0;
    return fclose(file) != 0 || failed ? cannot_write(project, path) : 0;
}

static int write_files(struct project *project, struct words names)
{
    struct words made = {0};
    const char *folder = project->folder;
    int status = make_folders(project, &made);
    if (status == 0)
        status = make_absolute(project, &folder);
    if (words_contain(names, OWN_MODEL))
        project->model = arena_format(&project->arena, "%s/" OWN_MODEL, folder);
    for (size_t i = 0; i < names.count && status == 0; i++)
        status = make_file(project, names.items[i], folder, &made);
    while (status != 0 && made.count > 0)
        remove(made.items[--made.count]);
    return status;
}

static void describe_task(struct project *project)
{
    if (project->kind == ROBOT_WHEELS)
        puts("The robot has wheels, and the controller drives it to a point.");
    else if (project->kind == ROBOT_ROTORS)
        puts("The robot has rotors, and the controller takes off and hovers.");
    else if (!project->is_free)
        puts("The robot's base is fixed, and the controller moves its joints to a goal.");
    else
        puts("The robot's base is free, and the controller holds its joints where they start.");
    if (project->kind == ROBOT_JOINTS && project->is_free && !project->stands)
        puts("That does not keep it upright, so your controller will have to balance it.");
    if (project->lacks_drive)
        puts("Yoke has no drive for wheels like its own. To stand it on them, give --base free.");
    if (project->stuck.count)
        printf("These joints get no goal, because they missed it in a trial run: %s.\n"
               "Such a joint is blocked, or needs a higher `kp` or `max_effort` in the scene.\n",
               words_join(&project->arena, project->stuck.items, project->stuck.count));
}

static bool succeeds(const char *script)
{
    const struct process_options quiet = {.output = PROCESS_DEV_NULL, .errors = PROCESS_DEV_NULL};
    pid_t pid = process_spawn((const char *[]){"/bin/sh", "-c", script, NULL}, &quiet);
    return pid > 0 && process_wait(pid) == 0;
}

/* A build folder, or a prefix that the system does not know, needs some variables first. */
static void print_variables(struct project *project)
{
    static const char *const PACKAGES[] = {"python", "lib/python3/dist-packages"};
    struct arena *arena = &project->arena;
    const char *prefix = project_prefix(project);
    if (!succeeds("command -v yoke"))
        printf("  export PATH=%s/bin:$PATH\n", shell_word(arena, prefix));
    for (size_t i = 0; i < COUNT_OF(PACKAGES) && !project->c; i++)
        if (access(arena_format(arena, "%s/%s/yoke", prefix, PACKAGES[i]), F_OK) == 0 &&
            !succeeds("python3 -c 'from yoke import attach'"))
            printf("  export PYTHONPATH=%s/%s\n", shell_word(arena, prefix), PACKAGES[i]);
}

static void print_next_steps(struct project *project, struct words names)
{
    const char *controller = project->c ? "./controller" : "python3 controller.py";
    printf("Wrote %s into %s.\n", words_join(&project->arena, names.items, names.count),
           project->folder);
    describe_task(project);
    puts("\nTo run it, test it, and then record a run and watch that in a browser:\n");
    print_variables(project);
    printf("  cd %s\n%s", shell_word(&project->arena, project->folder),
           project->c ? "  make\n" : "");
    printf("  yoke run scene.yaml -- %s\n", controller);
    printf("  %s\n", project->c ? "make test" : "python3 test_controller.py");
    printf("  yoke run scene.yaml --record run.mcap --overwrite -- %s\n", controller);
    puts("  yoke replay run.mcap --view");
}

static int run(struct project *project, char **words)
{
    struct arguments found;
    int result = options_parse(&USAGE, words, project, &found, &project->arena, &project->report);
    if (result != 0)
        return result < 0 ? EXIT_BAD_INPUT : 0;
    for (; found.rest && *found.rest; found.rest++)
        words_add(&project->arena, &found.operands, *found.rest);
    int status = check_arguments(project, found.operands);
    if (status != 0)
        return status;
    struct words names = file_names(project);
    if (!project->model)
        project->model = project_template(project, OWN_MODEL);
    if ((status = survey_model(project)) != 0 || (status = choose_task(project)) != 0 ||
        (status = write_files(project, names)) != 0)
        return status;
    print_next_steps(project, names);
    return 0;
}

int main(int argc, char **argv)
{
    (void)argc;
    struct project project = {0};
    signal(SIGCHLD, SIG_DFL); /* if it was inherited as ignored, exit statuses would be lost */
    int status = run(&project, argv + 1);
    if (project.report.error[0])
        log_line("yoke new: %s", project.report.error);
    arena_free(&project.arena);
    return status;
}
