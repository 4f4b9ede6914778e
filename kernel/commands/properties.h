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
    size_t link;         /* NONE: all of the model */
    size_t first, count; /* of the axes or the controls */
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
};

static inline const struct control *controls_of(const struct target *target)
{
    const struct scene *scene = &target->draft->scene;
    return target->model ? scene->objects[target->object].controls
                         : scene->channels[target->object - scene->world.model_count].controls;
}

/* paths.c. Fills in a target that has its request, its draft and its path. The table ends with a
 * NULL name. */
int target_resolve(struct target *target, const struct property *table);

#endif
