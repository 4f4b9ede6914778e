/* What a running kernel needs to know of a scene's `fmus`. */
#ifndef YOKE_SCENE_FMUS_H
#define YOKE_SCENE_FMUS_H

#include "kernel/scene/scene.h"

/* An FMU's process outlasts a load, so it is an error if `next` gives it other settings. */
int scene_check_same_fmus(const struct scene *running, const struct scene *next,
                          struct report *report);

#endif
