/* Fills in the files of templates/.
 *
 * In a template, a line "@if WORD" keeps the lines after it only if that word holds for the
 * project, up to the next "@if" or "@end". @NAME@ stands for a value. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "shm/base/install.h"
#include "shm/base/json.h"
#include "shm/base/number.h"
#include "shm/base/text.h"
#include "tools/new/project.h"

#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./-"

const char *project_prefix(struct project *project)
{
    const char *command = install_command(&project->arena);
    return arena_format(&project->arena, "%.*s", (int)(strlen(command) - strlen("/bin/yoke")),
                        command);
}

const char *project_template(struct project *project, const char *name)
{
    return arena_format(&project->arena, "%s/share/yoke/templates/%s.in", project_prefix(project),
                        name);
}

const char *shell_word(struct arena *arena, const char *word)
{
    if (*word && !word[strspn(word, PLAIN_CHARACTERS)])
        return word;
    const char *quoted = "'";
    for (; *word; word++)
        quoted = arena_format(arena, *word == '\'' ? "%s'\\%c'" : "%s%c", quoted, *word);
    return arena_format(arena, "%s'", quoted);
}

/* A string in JSON is one in YAML, Python and C too. */
static void write_string(FILE *out, const char *text)
{
    json_text(&(struct json){.out = out}, NULL, text);
}

static void write_word(FILE *out, const char *text)
{
    if (*text && *text != '-' && !text[strspn(text, PLAIN_CHARACTERS)])
        fputs(text, out);
    else
        write_string(out, text);
}

/* A path is relative if it shares a folder other than the root with the scene, so that the two can
 * move together. */
static void write_path(FILE *out, const char *path, const char *folder, struct arena *arena)
{
    size_t shared = 0;
    const char *from = arena_format(arena, "%s/", folder ? folder : ""), *up = "";
    const char *to = arena_format(arena, "%s/", path);
    for (size_t i = 0; from[i] && from[i] == to[i]; i++)
        shared = from[i] == '/' ? i : shared;
    for (const char *rest = from + shared + 1; *rest; rest++)
        up = *rest == '/' ? arena_format(arena, "%s../", up) : up;
    const char *relative = arena_format(arena, "%s%s", up, path[shared] ? path + shared + 1 : ".");
    write_word(out, shared ? relative : path);
}

static void write_model(FILE *out, struct project *project, const char *folder)
{
    fputs("model: ", out);
    write_path(out, project->model, folder, &project->arena);
    if (project->arguments.count)
        fputs("\n    args:", out);
    for (size_t i = 0; i < project->arguments.count; i++) {
        char *name = arena_text(&project->arena, project->arguments.items[i]);
        const char *value = text_cut_value(name);
        fprintf(out, "\n      %s: ", name);
        write_word(out, value ? value : "");
    }
    if (project->keyframe) {
        fputs("\n    keyframe: ", out);
        write_word(out, project->keyframe);
    }
    if (project->base)
        fprintf(out, "\n    base: %s", project->base);
    if (project->height > 1e-4)
        fprintf(out, "\n    position: [0, 0, %s]", NUMBER(ceil(project->height * 1e4) / 1e4));
}

static void write_controls(FILE *out, const struct project *project)
{
    for (size_t i = 0; i < project->servos.count + project->actuators.count; i++) {
        bool is_servo = i < project->servos.count;
        fputs("\n      ", out);
        write_word(out, is_servo ? project->servos.items[i]
                                 : project->actuators.items[i - project->servos.count]);
        fputs(is_servo ? ": position" : ": actuator", out);
    }
}

static void write_goals(FILE *out, const struct project *project)
{
    for (size_t i = 0; i < project->goal_count; i++) {
        fputs(project->c ? "\n    {" : "\n    ", out);
        write_string(out, project->goals[i].joint);
        fprintf(out, project->c ? ", %s}," : ": %s,", NUMBER(project->goals[i].position));
    }
}

static void write_mixer(FILE *out, const struct project *project)
{
    for (size_t i = 0; i < project->mixer_rows; i++) {
        const double *row = project->mixer[i];
        fprintf(out,
                project->c ? "\n    {%.4g, %.4g, %.4g, %.4g}," : "\n    [%.4g, %.4g, %.4g, %.4g],",
                row[0], row[1], row[2], row[3]);
    }
}

static void write_drive(FILE *out, const struct project *project)
{
    const struct words lists[] = {project->wheels, project->steering};
    const char *without_steering = project->wheels.count > 2 ? "skid_steer" : "differential";
    fprintf(out, "type: %s", project->steering.count ? "ackermann" : without_steering);
    for (size_t k = 0; k < COUNT_OF(lists) && lists[k].count; k++) {
        fprintf(out, "\n      %s: [", k ? "steering" : "wheels");
        for (size_t i = 0; i < lists[k].count; i++) {
            write_word(out, lists[k].items[i]);
            fputs(i + 1 < lists[k].count ? ", " : "]", out);
        }
    }
}

static void write_value(FILE *out, const char *name, struct project *project, const char *folder)
{
    if (!strcmp(name, "PATHS")) {
        for (size_t i = 0; i < project->paths.count; i++) {
            fputs(i ? ", " : "", out);
            write_path(out, project->paths.items[i], folder, &project->arena);
        }
    } else if (!strcmp(name, "MODEL")) {
        write_model(out, project, folder);
    } else if (!strcmp(name, "CONTROLS")) {
        write_controls(out, project);
    } else if (!strcmp(name, "GOALS")) {
        write_goals(out, project);
    } else if (!strcmp(name, "MIXER")) {
        write_mixer(out, project);
    } else if (!strcmp(name, "CLAIM")) {
        write_string(out, project->claim);
    } else if (!strcmp(name, "DRIVE")) {
        write_drive(out, project);
    } else if (!strcmp(name, "PREFIX")) {
        fputs(project_prefix(project), out);
    }
}

static bool holds(const struct project *project, const char *word)
{
    bool joints = project->kind == ROBOT_JOINTS, rotors = project->kind == ROBOT_ROTORS;
    const struct {
        const char *word;
        bool holds;
    } rows[] = {
        {"joints", joints},
        {"wheels", project->kind == ROBOT_WHEELS},
        {"rotors", rotors},
        {"vehicle", !joints},
        {"stands", project->stands},
        {"ground", project->has_ground},
        {"paths", project->paths.count > 0},
        {"servos", joints && !project->is_mjcf},
        {"mjcf_servos", joints && project->is_mjcf},
        {"own_drives", !joints && !project->is_mjcf},
        {"added_drive", project->wheels.count > 0},
        {"speeds", rotors && project->sets_speeds},
        {"thrusts", rotors && !project->sets_speeds},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (!strcmp(rows[i].word, word))
            return rows[i].holds;
    return false;
}

const char *project_text(struct project *project, const char *name, const char *folder)
{
    const char *template = project_template(project, name);
    FILE *in = fopen(template, "re");
    if (!in) {
        report_keep(&project->report, (struct place){.file = template}, "%s", strerror(errno));
        return NULL;
    }
    char *text = NULL, line[256];
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        out_of_memory();
    for (bool keeps = true; fgets(line, sizeof line, in);) {
        char word[32], *rest = line;
        if (sscanf(line, "@if %31s", word) == 1 || !strcmp(line, "@end\n")) {
            keeps = line[1] == 'e' || holds(project, word);
            continue;
        }
        for (bool is_name = false; keeps && rest; is_name = !is_name) {
            const char *piece = strsep(&rest, "@");
            if (is_name)
                write_value(out, piece, project, folder);
            else
                fputs(piece, out);
        }
    }
    fclose(in);
    fclose(out);
    const char *copy = arena_text(&project->arena, text);
    free(text);
    return copy;
}
