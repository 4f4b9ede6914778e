/* The kernel's side of the segment: making it, owning its name, and removing it. */
#ifndef YOKE_SERVER_SEGMENT_H
#define YOKE_SERVER_SEGMENT_H

#include "kernel/server/placement.h"

/* Frame slots beyond the one that each controller may pin. */
enum { RING_SPARE = 64 };

struct segment_request {
    const char *name;
    const char *group; /* of the users who may attach besides the owner, or NULL */
    int descriptor;    /* a file to build it in, which then has no name; or -1 */
};

struct segment {
    int descriptor;
    char path[NAME_BYTES]; /* "" unless the name is ours to remove */
    unsigned char *base;
    size_t size;
    struct region regions[REGION_COUNT]; /* the kernel's own copy */
};

/* Writes only the header, not yet marked ready. On an error no segment is left. */
int segment_create(struct segment *segment, const struct segment_request *request,
                   const struct scene *scene, const struct extents *capacity,
                   struct report *report);

/* Writes through the descriptor, so that bulk data stays out of the kernel's resident memory. */
void segment_write(const struct segment *segment, enum region_id id, size_t offset,
                   const void *bytes, size_t size);

/* Unlinks the name. Clients keep what they have mapped. */
void segment_remove(struct segment *segment);

static inline void *segment_item(const struct segment *segment, enum region_id id, size_t index)
{
    return segment->base + segment->regions[id].offset + index * segment->regions[id].stride;
}

#endif
