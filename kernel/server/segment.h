/* The kernel's side of the segment: making it, owning its name, and removing it. */
#ifndef YOKE_SERVER_SEGMENT_H
#define YOKE_SERVER_SEGMENT_H

#include "kernel/simulation.h"
#include "shm/layout.h"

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
    struct group_entry *groups;          /* likewise */
};

/* Everything that is constant once the header is ready. */
struct directory {
    struct header header;
    struct table {
        void *items; /* NULL: zeroes */
        size_t count;
    } tables[REGION_COUNT];
};

/* directory.c. Fills the tables that describe the scene, and the header's text. */
void directory_describe(struct directory *directory, const struct simulation *simulation,
                        const char *name, struct arena *arena);

/* All is in place afterwards but the header's `ready`. On an error no segment is left. */
int segment_create(struct segment *segment, const struct segment_request *request,
                   const struct simulation *simulation, struct arena *arena, struct report *report);

/* Clients keep what they have mapped. */
void segment_remove(struct segment *segment);

static inline void *segment_item(const struct segment *segment, enum region_id id, size_t index)
{
    return segment->base + segment->regions[id].offset + index * segment->regions[id].stride;
}

#endif
