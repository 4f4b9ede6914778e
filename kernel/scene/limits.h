/* How much a scene may hold. An alias makes a copy of a whole model from a few bytes, so the size
 * of the file bounds nothing. */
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

struct census {
    size_t of[COUNTED_KINDS];
};

/* An error if a scene cannot hold so many. `name` is of what takes it there. */
int check_limit(struct loader *loader, enum counted kind, size_t count, const char *name,
                struct place place);
int check_census(struct loader *loader, const struct census *census, const char *name,
                 struct place place);

/* Before the object's entry, which may be NULL, is applied to it. */
void census_model(struct census *census, const struct model *model, const struct entry *entry);
void census_devices(struct census *census, const struct model *model, const struct object *object);
struct census census_scene(const struct scene *scene);

#endif
