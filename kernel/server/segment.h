/* The kernel's side of the segment: making it, owning its name, and removing it. */
#ifndef YOKE_SERVER_SEGMENT_H
#define YOKE_SERVER_SEGMENT_H

#include "kernel/server/plan.h"

/* Frames that the ring holds beside those that it keeps for controllers. */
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

/* It holds nothing yet but its header, which is not ready. On an error no segment is left. */
int segment_create(struct segment *segment, const struct segment_request *request,
                   const struct scene *scene, const struct extents *room, struct report *report);

/* For bulk that the kernel never reads, and so need not have in its own memory. */
void segment_write(const struct segment *segment, enum region_id id, size_t offset,
                   const void *bytes, size_t size);

/* Clients keep what they have mapped. */
void segment_remove(struct segment *segment);

static inline void *segment_item(const struct segment *segment, enum region_id id, size_t index)
{
    return segment->base + segment->regions[id].offset + index * segment->regions[id].stride;
}

#endif
