/* A short cut for rays that all pass through one point: a camera's, or the sun's, whose point is
 * infinitely far. Such a ray is a place (x, y) in an image. The facets are projected into that
 * image and listed in the cells of a grid, so that a packet tests only those of its own cells, with
 * three edge functions each (Olano and Greer's rasterisation in homogeneous coordinates, which
 * needs no clipping). A cell with a round or a moving shape, or with many facets, leaves its rays
 * to Embree. */
#ifndef YOKE_OPTICS_RASTER_H
#define YOKE_OPTICS_RASTER_H

#include "adapters/optics/body.h"

/* The Embree scenes in which a packet must still be traced. */
enum { TRACE_STATIC = 1, TRACE_OTHERS = 2, TRACE_OWN = 4, TRACE_ALL = 7 };

/* Each row gives one of X, Y, W and N from a point of the world, as a dot product plus a constant.
 * The point is seen at (X / W, Y / W) if W is positive, and hides those with a smaller nearness
 * N / W. A camera has N = 1 and its depth as W; the sun has W = 1 and the height towards it as N.
 */
struct raster_grid {
    struct vec3 rows[4];
    double constants[4];
    float corner[2], cell_size; /* in the image */
    int32_t counts[2];          /* of cells, along x and y */
};

/* A facet in the image. The first two members are functions a x + b y + c. */
struct outline {
    float weights[3][3]; /* of its corners, up to a common factor; none is negative inside it */
    float nearness[3], least, most;
    float face[3]; /* its normal in the world */
    uint32_t facet;
};

static inline float linear_at(const float function[3], float x, float y)
{
    return function[0] * x + function[1] * y + function[2];
}

/* Starts zeroed. */
struct raster {
    struct raster_grid grid;
    unsigned everywhere; /* TRACE_ flags */
    struct arena arena;
    struct raster_cell *cells;
    struct raster_entry *entries;
    struct outline *outlines;
    size_t cell_room, entry_room, outline_room, entry_count, outline_count;
    int64_t visits_left; /* bounds the work on many large facets */
};

/* Begins again, with the static body if it has at most `most_shapes` facets and quadrics. */
void raster_begin(struct raster *raster, const struct raster_grid *grid, const struct body *body,
                  size_t most_shapes);
void raster_free(struct raster *raster);

/* Sets TRACE_ flags wherever this box may be seen. `half` leads from its centre to three faces. */
void raster_mark_box(struct raster *raster, struct vec3 center, const struct vec3 half[3],
                     unsigned flags);

struct raster_query {
    float x[LANES], y[LANES];
    float nearness[LANES], limit[LANES]; /* a facet counts if it lies between these */
    int32_t outline[LANES];              /* the nearest, which sets `nearness`; or -1 */
};

/* Returns TRACE_ flags. */
unsigned raster_find(const struct raster *raster, struct raster_query *query);

#endif
