/* Keeps the tokens of a scene's adapters out of the copies that are made of it. */
#ifndef YOKE_SCENE_SECRETS_H
#define YOKE_SCENE_SECRETS_H

#include "kernel/scene/document.h"

/* The text of the same scene without them, or NULL if it has none. */
const char *scene_without_secrets(const struct entry *root, struct arena *arena);

#endif
