/* The step and the gravity that MJCF files ask for. A scene has only one of each. */
#include <string.h>

#include "kernel/scene/readers.h"
#include "shm/base/number.h"

struct setting_row {
    const char *what, *key;
    size_t count;
    bool is_asked;
    const double *asked;
    double *value;
    const char **source; /* as in struct scene */
};

static const char *text_of(const double *values, size_t count, struct arena *arena)
{
    if (count == 1)
        return arena_format(arena, "%s s", NUMBER(values[0]));
    return arena_format(arena, "[%s, %s, %s]", NUMBER(values[0]), NUMBER(values[1]),
                        NUMBER(values[2]));
}

static int take_setting(struct loader *loader, const struct object_ref *target, struct place place,
                        struct setting_row row)
{
    const char *file = target->model->place.file;
    if (!row.is_asked || *row.source == target->scene->file)
        return 0;
    if (!*row.source && !target->at_run_time) {
        memcpy(row.value, row.asked, row.count * sizeof(double));
        *row.source = file;
    }
    bool differs = false;
    for (size_t i = 0; i < row.count; i++)
        differs |= row.asked[i] != row.value[i];
    if (!differs)
        return 0;
    const char *asked = text_of(row.asked, row.count, loader->arena);
    const char *held = text_of(row.value, row.count, loader->arena);
    if (!target->at_run_time)
        return report_error(loader->report, place,
                            "'%s' asks for a %s of %s, and '%s' for %s; settle it with '%s' in the "
                            "scene",
                            file, row.what, asked, *row.source, held, row.key);
    report_warning(loader->report, target->model->place,
                   "the file asks for a %s of %s; the running world keeps its %s", row.what, asked,
                   held);
    return 0;
}

int take_native_settings(struct loader *loader, const struct object_ref *target, struct place place)
{
    const struct native *native = target->model->native;
    struct scene *scene = target->scene;
    if (!native || loader->old_defaults)
        return 0;
    double gravity[3], asked[3];
    vec3_store(gravity, scene->world.gravity);
    vec3_store(asked, native->gravity);
    const struct setting_row rows[] = {
        {"step", "clock: {step: SECONDS}", 1, native->sets_step_size, &native->step_size,
         &scene->world.step_size, &scene->step_source},
        {"gravity", "gravity: [x, y, z]", 3, native->sets_gravity, asked, gravity,
         &scene->gravity_source},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (take_setting(loader, target, place, rows[i]) < 0)
            return -1;
    scene->world.gravity = vec3_load(gravity);
    scene->step_is_native |= scene->step_source == target->model->place.file;
    return check_file_step(loader, scene->world.step_size, place);
}

int check_file_step(struct loader *loader, double step_size, struct place place)
{
    if (step_size < SHORTEST_STEP || step_size > LONGEST_STEP)
        return report_error(loader->report, place,
                            "the file asks for a step of %s s; expected 1e-9 to 3600",
                            NUMBER(step_size));
    return 0;
}
