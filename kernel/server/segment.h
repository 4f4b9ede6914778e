/* The kernel's side of the segment: making it, owning its name, and removing it. */
#ifndef YOKE_SERVER_SEGMENT_H
#define YOKE_SERVER_SEGMENT_H

#include "kernel/scene/scene.h"
#include "shm/layout/layout.h"

/* Frame slots beyond the one that each controller may pin. */
enum { RING_SPARE = 64, RING_SPARE_OF_COPIES = 16 };

/* Sizes of the segment's regions: their capacity, or how much of it a placement uses. */
struct extents {
    size_t values, handles, slots, initial_controls, controls, geometry, optics, directory;
    size_t idle_optics; /* the part of `optics` that is for cameras on demand */
};

struct segment_request {
    const char *name;
    const char *group; /* of the users who may attach besides the owner, or NULL */
    int descriptor;    /* a file to build it in, which then has no name; or -1 */
    bool locked;       /* its pages are to stay in RAM */
    bool recorded;     /* a recorder will follow, though the scene may name none */
};

/* Its file is sparse. Frames, directories and geometry have addresses for all that the scene's
 * limits allow, but get pages only as the world grows. */
struct segment {
    int descriptor;
    char path[NAME_BYTES]; /* "" unless the name is ours to remove */
    unsigned char *base;
    size_t size;
    struct region regions[REGION_COUNT]; /* the kernel's own copy */
    size_t copies, row_bytes, ring_spare;
    bool locked;
    size_t ready_values, ready_directory; /* how much of a frame and a directory has pages */
};

/* Writes only the header, not yet marked ready. On an error no segment is left. */
int segment_create(struct segment *segment, const struct segment_request *request,
                   const struct scene *scene, const struct extents *used,
                   const struct extents *capacity, struct report *report);

/* Gives pages to as much of every frame and directory as is `used`. Fails if /dev/shm is full. */
int segment_grow(struct segment *segment, const struct extents *used, struct report *report);

/* Writes through the descriptor, so that bulk data stays out of the kernel's resident memory, and a
 * full /dev/shm is an error. */
int segment_write(const struct segment *segment, enum region_id id, size_t offset,
                  const void *bytes, size_t size, struct report *report);

/* Zeroes a region's bytes from `from` to `to` or its end, and gives their pages back. */
void segment_erase(const struct segment *segment, enum region_id id, size_t from, size_t to);

/* Unlinks the name. Clients keep what they have mapped. */
void segment_remove(struct segment *segment);

static inline void *segment_item(const struct segment *segment, enum region_id id, size_t index)
{
    return segment->base + segment->regions[id].offset + index * segment->regions[id].stride;
}

#endif
