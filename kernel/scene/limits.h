/* How much a scene may hold. A YAML alias copies a whole model in a few bytes, so a limit on the
 * size of the file would not do. */
#ifndef YOKE_SCENE_LIMITS_H
#define YOKE_SCENE_LIMITS_H

#include "kernel/scene/keys.h"
#include "kernel/scene/scene.h"

/* Of one adapter or FMU. Each is an argument and two environment variables of its program. */
enum { MOST_SETTINGS = 2000 };

enum counted {
    COUNT_OBJECTS,
    COUNT_LINKS,
    COUNT_SHAPES,
    COUNT_TRIALS, /* of a pattern on a part of a model */
    COUNT_SENSORS,
    COUNT_OPTICS,
    COUNT_READINGS, /* numbers that sensors add to a frame */
    COUNT_CHANNELS,
    COUNT_CONTROLS, /* those of channels too */
    COUNT_ADAPTERS,
    COUNT_FMUS,
    COUNT_PATHS,
    COUNTED_KINDS
};

struct totals {
    size_t of[COUNTED_KINDS];
};

/* An error if a scene cannot hold so many. `name` is of what takes it there. */
int check_limit(struct loader *loader, enum counted kind, size_t count, const char *name,
                struct place place);
int check_totals(struct loader *loader, const struct totals *totals, const char *name,
                 struct place place);

/* Before the object's entry, which may be NULL, is applied to it. */
void count_model(struct totals *totals, const struct model *model, const struct entry *entry);
void count_devices(struct totals *totals, const struct model *model, const struct object *object);
struct totals scene_totals(const struct scene *scene);

#endif
