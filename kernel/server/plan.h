/* Where in the segment everything of a situation goes. What was there before stays where it was. */
#ifndef YOKE_SERVER_PLAN_H
#define YOKE_SERVER_PLAN_H

#include "kernel/sim/simulation.h"
#include "shm/base/table.h"
#include "shm/layout/layout.h"

/* For groups that come at run time: so many slots, each for so many controls. */
enum { SPARE_GROUPS = 64, SPARE_GROUP_SIZE = 330 };

/* Of a signal in the frames. */
struct spot {
    size_t offset, size;
    uint32_t handle, birth;
};

/* Values that go from the simulation into a frame; or NaNs, if `from` is NONE. */
struct run {
    size_t from, to, count;
};

/* A control slot. It keeps its name while anyone holds it, even if its group is away. */
struct slot {
    const char *name; /* NULL: free */
    size_t count, offset, first_start;
};

/* Bytes for REGION_GEOMETRY, which only ever grows, so that renderers can keep pointers into it. */
struct parcel {
    const void *bytes;
    size_t size, offset;
};

struct optics_place {
    size_t offset, size, index;
};

/* What the segment has room for; or what a plan uses of it. */
struct extents {
    size_t values, handles, slots, starts, controls, geometry, optics, directory;
};

struct plan {
    struct arena arena;
    uint32_t generation;
    struct extents used;
    struct spot *spots; /* one for each signal */
    struct table spots_by_path;
    size_t run_count, parcel_count;
    struct run *runs;
    struct slot *slots;
    size_t *group_slots;    /* one for each group */
    struct parcel *parcels; /* that are new */
    struct table parcels_by_address, parcels_by_content;
    struct table optics_by_path; /* only in the first plan */
    struct catalog *catalog;
};

struct planner {
    const char *name, *capabilities;
    const struct situation *situation;
    const struct signals *signals;
    struct report *report;

    /* All zero for the first plan, by which the segment is then sized. */
    const struct plan *first, *previous;
    struct extents room;
    const struct table *parcels; /* all that are in the segment, by content */
    const bool *slots_held;

    struct plan *plan; /* being made */
};

/* NULL with an error if it does not fit. */
struct plan *plan_make(struct planner *planner);
void plan_free(struct plan *plan);

/* The room that a segment gets for a run that starts with this plan. */
struct extents plan_room(const struct plan *first, const struct scene *scene);

/* For catalog.c. The offset of these bytes in the geometry; 0 if there are none. */
uint64_t plan_parcel(struct planner *planner, const void *bytes, size_t size);

/* Its key in parcels_by_content. */
const char *parcel_key(const struct parcel *parcel, struct arena *arena);

/* NULL if the segment has no room for that sensor's images. */
const struct optics_place *plan_optics(struct planner *planner, const char *object,
                                       const struct sensor *sensor);

/* catalog.c. Sets plan->catalog, with its generation left 0. */
int catalog_write(struct planner *planner);

#endif
