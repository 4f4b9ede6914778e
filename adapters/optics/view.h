/* The geometry as one sensor sees it during one capture, and tracing rays through it. */
#ifndef YOKE_OPTICS_VIEW_H
#define YOKE_OPTICS_VIEW_H

#include "adapters/optics/render_world.h"
#include "shm/base/thread_pool.h"

/* An instance moves at an even pace between this many evenly spaced instants of a lidar sweep. */
enum { SWEEP_INSTANTS = 17 };

/* Embree takes no coordinate much larger than this. */
#define FURTHEST 1e15

static inline struct vec3 clamp_to_traceable(struct vec3 position)
{
    return vec3_dot(position, position) < FURTHEST * FURTHEST ? position
                                                              : (struct vec3){0, 0, FURTHEST};
}

/* With no pool, on this thread, which may be one of a pool's. */
static inline void run_on(struct thread_pool *pool, thread_work *work, void *context, size_t count)
{
    if (pool)
        thread_pool_run(pool, work, context, count);
    for (size_t i = 0; !pool && i < count; i++)
        work(context, 0, i);
}

struct placement {
    RTCGeometry geometry;
    bool moves, is_shown;
    float matrices[SWEEP_INSTANTS][3][4];
};

/* Some of the instances, ready for tracing. */
struct instance_group {
    RTCScene scene;
    bool shows_any;
    struct RTCBounds bounds;
};

/* Starts zeroed. */
struct view {
    const struct render_world *world;
    uint64_t build; /* of the render_world */
    struct arena arena;
    size_t parent;                     /* the object that the sensor is on, or YOKE_NO_LINK */
    struct instance_group own, others; /* the parent's instances, and the rest */
    struct placement *instances, *planes;
    struct raster image; /* from view_project */
};

static inline bool view_is_own(const struct view *view, const struct instance *instance)
{
    return instance->object == view->parent && view->parent != YOKE_NO_LINK;
}

/* What the rays of a packet met. Where they met nothing the colour is black, and the lookup is in
 * plain white. */
struct hits {
    struct lookups lookups;
    float normal[3][LANES];  /* of unit length, on the side that the ray came from */
    float facing[LANES];     /* the cosine between that and the way back */
    float color[3][LANES];   /* to multiply the texture by */
    uint32_t segment[LANES]; /* the bytes of a yoke_segment */
};

/* `links` holds the pose of every link for each of 1 or SWEEP_INSTANTS instants. Those shapes of
 * the object `parent` that enclose `eye` at the first are left out. The static body must be baked.
 */
void view_place(struct view *view, const struct render_world *world, const struct pose *links,
                size_t instants, size_t parent, struct vec3 eye);
void view_free(struct view *view);

/* After view_place, for a camera whose image is this grid. */
void view_project(struct view *view, const struct raster_grid *grid);

/* Where a packet's rays lie in that image. */
struct pixels {
    float x[LANES], y[LANES];
    float length[LANES]; /* of a ray, for each metre of depth */
};

/* Takes the origins, unit directions, limits and times (0 to 1) of `rays`; `pixels` may be NULL. A
 * ray that meets nothing gets an infinite distance. Only the parent is passed over before `tnear`:
 * any other object is met there too, since no light gets through it. */
void view_trace(const struct view *view, const struct pixels *pixels, struct RTCRayHit16 *rays,
                float *distance);

/* After view_trace. A ray stands for a cone of `spread` radians. False if none met anything. */
bool view_describe(const struct view *view, const struct RTCRayHit16 *rays, float spread,
                   struct hits *hits);

/* Takes the origins of `rays` whose tfar is infinite, and makes that minus infinity if the sun does
 * not reach them. Planes cast no shadows. */
void view_find_shadows(const struct view *view, struct RTCRay16 *rays);

#endif
