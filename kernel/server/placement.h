/* A placement says where in the segment each signal, control group, mesh and camera of a world
 * lies. Each change of the world's structure makes a new one, in which what stays does not move. */
#ifndef YOKE_SERVER_PLACEMENT_H
#define YOKE_SERVER_PLACEMENT_H

#include "kernel/server/geometry.h"
#include "kernel/server/rings.h"
#include "kernel/sim/batch.h"
#include "shm/base/table.h"
#include "shm/layout/layout.h"

/* Control slots for groups that are added at run time, and the most controls in each. */
enum { SPARE_GROUPS = 64, SPARE_GROUP_SIZE = 330 };

/* Where a signal lies in a frame. See struct signal_entry for the last two members. */
struct signal_place {
    size_t offset, size;
    uint32_t handle, added_in;
};

/* A range to copy from the simulation's values into a frame; NaNs if `from` is NONE. */
struct copy_span {
    size_t from, to, count;
};

/* It keeps its name while a client claims it, even if its group has left the world. */
struct control_slot {
    const char *name; /* NULL: free */
    size_t count, offset, first_initial;
};

struct placement {
    struct arena arena;
    uint32_t generation;
    struct extents used;
    struct signal_place *signal_places; /* one for each signal */
    struct table signals_by_path;       /* only in the first placement */
    size_t span_count, blob_count;
    struct copy_span *spans;
    struct control_slot *slots;
    size_t *group_slots; /* one for each group */
    struct blob **blobs; /* all that it names */
    struct table blobs_by_address;
    bool adds_optics; /* it has a camera or a lidar that the previous one lacks */
    struct catalog *catalog;
};

struct placement_builder {
    const char *name, *capabilities;
    const struct draft *draft;
    const struct signals *signals;
    struct report *report;
    struct geometry *geometry; /* gets the blobs that are new */
    struct rings *rings;       /* likewise */

    /* All zero for the first placement, by which the segment is then sized. */
    const struct placement *first, *previous;
    struct extents capacity;
    const bool *slots_held;
    bool has_renderer; /* that will open any new ring */

    struct placement *placement; /* being made */
};

/* NULL with an error if it does not fit. */
struct placement *placement_make(struct placement_builder *builder);
void placement_free(struct placement *placement);

/* The capacity for a run that starts with this placement: its sizes plus the scene's limits. */
struct extents placement_capacity(const struct placement *first, const struct scene *scene);

/* bulk.c. The offset of these bytes in REGION_GEOMETRY; 0 if there are none. */
uint64_t place_blob(struct placement_builder *builder, const void *bytes, size_t size);

/* NULL if the segment has no room for that sensor's images. */
const struct ring *place_optics(struct placement_builder *builder, const char *object,
                                const struct device *sensor);

/* catalog.c. Sets placement->catalog, with its generation left 0. */
int catalog_write(struct placement_builder *builder);

#endif
