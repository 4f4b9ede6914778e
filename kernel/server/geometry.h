/* The meshes and textures in the segment. Equal contents are stored once. The room of what has left
 * the world is used again, but only once no reader holds it: see struct blob_head. */
#ifndef YOKE_SERVER_GEOMETRY_H
#define YOKE_SERVER_GEOMETRY_H

#include "kernel/server/segment.h"

/* One array of a mesh, or one texture. */
struct blob {
    struct blob *next;
    size_t offset, size; /* of its bytes in REGION_GEOMETRY; its head lies before them */
    uint64_t hash;
    const void *unwritten; /* its bytes, until they are in the segment */
    bool in_world;         /* the published directory names it */
    bool in_scene;         /* a reset brings it back, and must not fail for want of room */
};

/* A zeroed one is empty. */
struct geometry {
    struct blob *first;  /* in order of offset */
    struct blob *cursor; /* new ones go after this, or anywhere if it is NULL */
    void *by_content;    /* a tree for tsearch */
};

/* The blob with these contents, which is added if need be. It may end beyond the region. */
struct blob *geometry_place(struct geometry *geometry, const void *bytes, size_t size);

/* The bytes of the region that it takes to hold them all. */
size_t geometry_extent(const struct geometry *geometry);

/* Writes the new blobs, for a directory of this generation. Fails if /dev/shm is full. */
int geometry_write(struct geometry *geometry, const struct segment *segment, uint64_t generation,
                   struct report *report);

/* Notes the blobs that a newly published directory names. `is_scene`: nothing was added to that
 * world or removed from it since it was loaded. */
void geometry_show(struct geometry *geometry, struct blob *const *blobs, size_t count,
                   bool is_scene);

/* Frees every blob that is not in the world, not in the scene, and not held by a reader. */
void geometry_reclaim(struct geometry *geometry, const struct segment *segment);

void geometry_free(struct geometry *geometry);

#endif
