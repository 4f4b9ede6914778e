/* The properties that shm/yoke_physics.h lists, and the paths that name them. */
#ifndef YOKE_COMMANDS_PROPERTIES_H
#define YOKE_COMMANDS_PROPERTIES_H

#include "kernel/commands/request.h"
#include "shm/base/text.h"

enum scope { OF_WORLD = 1, OF_OBJECT = 2, OF_LINK = 4, OF_AXES = 8, OF_CONTROLS = 16 };

/* What a path names. */
struct target {
    struct request *request;
    struct draft *draft;
    const char *path;
    size_t object; /* or a channel, as an index of owners */
    struct model *model;
    size_t link;           /* NONE: all of the model */
    size_t first, count;   /* of the axes or the controls */
    size_t device;         /* for a key of a filter, */
    struct device_key key; /* of which `first` and `count` pick axes */
    const char *label;     /* of a property that takes a name, or NULL */
    bool at_reset;
    const struct property *property;
};

struct property {
    const char *name;
    enum scope scopes;
    size_t size;   /* 0: one for each axis or control */
    double least;  /* of any value */
    size_t offset; /* in the struct of its scope, for get_plain and set_plain */
    int (*get)(const struct target *target, double *values);
    int (*set)(const struct target *target, const double *values);
    bool is_state; /* snapshots hold it in their own way, so that it was set is not noted */
    bool takes_one_for_all;
};

static inline const struct control *controls_of(const struct target *target)
{
    const struct scene *scene = &target->draft->scene;
    return target->model ? scene->objects[target->object].controls
                         : scene->channels[target->object - scene->world.model_count].controls;
}

/* properties.c */
int properties_set(struct request *request, struct draft *next, const yoke_override *changes,
                   size_t count, bool at_reset);

/* The overrides of a reset, for a fresh draft. */
int properties_set_at_reset(struct request *request, struct draft *next,
                            const yoke_override *overrides, size_t count);

/* False unless the path has values that could be set again. */
bool property_get_settable(struct request *request, struct draft *draft, const char *path,
                           struct numbers *values);

/* changes.c. Both note that a property was set. `owner` is NULL for one of the world. */
void changes_note(struct draft *draft, struct owner *owner, const char *path);
void changes_note_target(const struct target *target);

/* filter_properties.c. `rest` is "sensors/NAME/..." or "devices/NAME/...", and is cut up. */
extern const struct property RESPONSE_PROPERTIES[];
int resolve_filter_key(struct target *target, char *rest, const char *label);

/* air_properties.c. The first is false, and changes nothing, unless the path is one of the air's.
 */
bool resolve_air_key(struct target *target);
void offer_air_keys(struct hint *hint);

/* base_properties.c */
int get_base(const struct target *target, double *values);
int set_base_pose(const struct target *target, const double *values);
int set_base_twist(const struct target *target, const double *values);
int get_keyframe(const struct target *target, double *values);
int set_keyframe(const struct target *target, const double *values);

/* gain_properties.c */
int get_gain(const struct target *target, double *values);
int set_gain(const struct target *target, const double *values);

/* mode_property.c */
int get_mode(const struct target *target, double *values);
int set_mode(const struct target *target, const double *values);

/* wiring_properties.c */
int get_wiring(const struct target *target, double *values);
int set_wiring(const struct target *target, const double *values);

/* paths.c. Fills in a target that has its request, its draft and its path. The table ends with a
 * NULL name. */
int target_resolve(struct target *target, const struct property *table);

#endif
