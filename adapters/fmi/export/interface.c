#include "adapters/fmi/export/interface.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "adapters/fmi/signals.h"
#include "shm/base/text.h"

enum { LONGEST_MODEL_NAME = 60 };

/* Lists the scene's own FMUs. Its other adapters would compete with the master for claims and
 * ports, so the exported FMU does not start them. */
static struct words list_fmus(const struct kernel_process *kernel, struct arena *arena,
                              struct report *report)
{
    static const char prefix[] = "fmi/";
    struct words fmus = {0};
    for (size_t i = 0; i < kernel->adapter_count; i++) {
        const struct scene_adapter *adapter = &kernel->adapters[i];
        if (!strncmp(adapter->name, prefix, strlen(prefix)))
            words_add(arena, &fmus, adapter->name + strlen(prefix));
        else
            report_warning(report, (struct place){adapter->place, 0},
                           "the FMU will not start the adapter '%s'", adapter->name);
    }
    return fmus;
}

/* Every control is an input, unless one of the scene's own FMUs sets it. */
static bool is_input(const yoke_client *client, yoke_signal signal, size_t element,
                     struct words fmus)
{
    const yoke_group_info *group = find_group(client, signal, element, &(size_t){0});
    for (size_t i = 0; group && i < fmus.count; i++)
        if (is_group_of_fmu(group, fmus.items[i]))
            return false;
    return group != NULL;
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

static void add_variables(struct fmu_interface *interface, bool inputs, struct words only,
                          struct words fmus, const yoke_frame *frame, struct arena *arena)
{
    const yoke_signal_info *info;
    for (size_t s = 0; (info = yoke_signal_at(interface->client, s)); s++) {
        for (size_t i = 0; is_wanted(only, info->path) && i < info->size; i++) {
            const yoke_element_info *element = yoke_element_at(interface->client, info->signal, i);
            if (inputs == is_input(interface->client, info->signal, i, fmus))
                *ARENA_APPEND(arena, interface->variables, interface->count) =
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

/* FMI requires a model identifier to be a valid C name. */
static const char *name_after_file(const char *file, struct arena *arena)
{
    const char *stem = basename(file);
    char *name = arena_format(arena, "%s%.*s", isalpha((unsigned char)*stem) ? "" : "scene_",
                              LONGEST_MODEL_NAME, stem);
    for (char *at = text_cut_extension(name); *at; at++)
        if (!isalnum((unsigned char)*at))
            *at = '_';
    return name;
}

int find_interface(struct fmu_interface *interface, const struct kernel_settings *scene,
                   struct words only, struct arena *arena, struct report *report)
{
    struct kernel_process kernel;
    yoke_frame frame;
    *interface = (struct fmu_interface){.model_name = name_after_file(scene->file, arena)};
    int status = kernel_process_check(&kernel, scene, arena, report);
    struct words fmus = list_fmus(&kernel, arena, report);
    if (status != 0)
        return status < 0 ? EXIT_RUN_FAILED : status;
    if (yoke_open_file(arena_format(arena, SEGMENT_PATH, kernel.segment), &interface->client) < 0 ||
        yoke_latest(interface->client, &frame) < 0)
        return report_exit(EXIT_RUN_FAILED, report, NOWHERE, "%s", yoke_error());
    if (check_globs(interface->client, only, report) < 0)
        return EXIT_BAD_INPUT;
    add_variables(interface, true, (struct words){0}, fmus, &frame, arena);
    interface->input_count = interface->count;
    add_variables(interface, false, only, fmus, &frame, arena);
    if (interface->count > interface->input_count)
        return 0;
    return report_exit(EXIT_BAD_INPUT, report, (struct place){scene->file, 0},
                       "the FMU would have no outputs; it needs a signal that is not a control");
}
