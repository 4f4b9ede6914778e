/* Shares out REGION_OPTICS among the rings of cameras and lidars. The scene's own keep theirs for
 * the whole run. Any other is kept until its sensor has left the world, and no renderer or
 * subscriber is left on it. A zeroed struct has none. */
#ifndef YOKE_SERVER_RINGS_H
#define YOKE_SERVER_RINGS_H

#include "kernel/server/segment.h"

struct ring {
    char *key; /* says which sensor it serves; NULL while this index is free */
    size_t offset, size;
    bool is_of_scene;
    bool is_shown, is_placed; /* by the published directory; by the one that is being made */
};

struct rings {
    struct ring all[MOST_OPTICS];
};

struct ring *rings_find(struct rings *rings, const char *key);

/* Takes one of the first `count` indices, and bytes before `capacity`. NULL if there is no room. */
struct ring *rings_add(struct rings *rings, const char *key, size_t size, size_t count,
                       size_t capacity);

/* Before a placement is made: frees what is no longer in use, and gives its pages back. */
void rings_reclaim(struct rings *rings, const struct segment *segment);

/* The placement that was made last has been published. */
void rings_show(struct rings *rings);

void rings_free(struct rings *rings);

#endif
