/* Finds things by name in logarithmic time, so that a huge scene cannot make its reader crawl. */
#ifndef YOKE_SCENE_DICTIONARY_H
#define YOKE_SCENE_DICTIONARY_H

#include "shm/util/arena.h"

/* A zeroed one is empty. */
struct dictionary {
    struct dictionary_node *root;
};

/* Where the name's value is kept, which holds NULL for a new name. The name is not copied. */
void **dictionary_slot(struct dictionary *dictionary, const char *name, struct arena *arena);

#endif
