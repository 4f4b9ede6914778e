/* Loads a scene as `yoke check` does, and picks the variables of its FMU. */
#ifndef YOKE_FMI_SURVEY_H
#define YOKE_FMI_SURVEY_H

#include "shm/base/options.h"
#include "shm/yoke.h"

struct survey_request {
    const char *file, *engine, *base;
    struct words paths;
    struct words only; /* globs of the signals that become outputs; none: all */
};

struct exported {
    const char *name, *unit;
    double start;
};

struct survey {
    yoke_client *client; /* the caller detaches it */
    const char *model_name;
    struct exported *variables; /* the inputs, then the outputs */
    size_t input_count, count;
};

/* Returns an exit status. The kernel prints its own errors. */
int survey_scene(struct survey *survey, const struct survey_request *request, struct arena *arena,
                 struct report *report);

#endif
