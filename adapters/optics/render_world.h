/* The geometry and materials of one generation of the directory. Shapes that cannot move are baked
 * into one static body in world coordinates, which is the fastest to trace. The others are
 * instances, which view.c places for each capture. */
#ifndef YOKE_OPTICS_RENDER_WORLD_H
#define YOKE_OPTICS_RENDER_WORLD_H

#include "adapters/optics/raster.h"
#include "adapters/optics/textures.h"

static const float TO_SUN[3] = {-0.424f, -0.566f, 0.707f}; /* south-west, 45 degrees up */

struct material {
    float color[3];
    struct texture texture;
    uint32_t segment; /* the bytes of a yoke_segment */
};

struct instance {
    uint32_t shape;
    size_t link, object; /* YOKE_NO_LINK for both of the ground */
    struct pose pose;    /* in the link */
    const struct body *body;
    float repeats; /* of a plane's texture, in a metre */
};

struct render_world {
    RTCDevice device;
    int packet_width;
    struct texture_store textures;
    size_t built_in_texels; /* of the store, before the shapes' own */

    bool bakes_nothing; /* set it if the copies disagree about where a static shape is */
    uint64_t builds;    /* counts rebuilds, so that views notice one */
    struct arena arena;
    struct material *materials; /* of each shape */
    yoke_signal *link_poses;
    struct instance *instances, *planes;
    struct body **prototypes; /* the bodies of instances; equal shapes share one */
    size_t link_count, instance_count, plane_count, prototype_count;

    struct body_shape *static_shapes; /* with the poses at which they were baked */
    size_t static_count;
    struct body static_body;
    struct arena static_arena;
    struct raster sunlit; /* the static body as the sun sees it */
};

int render_world_start(struct render_world *world, struct report *report);
void render_world_free(struct render_world *world);

/* Builds it from the client's directory, which it points into until the next call. A texture that
 * cannot be read is a warning. */
void render_world_build(struct render_world *world, const yoke_client *client,
                        struct report *report);

/* The pose of each link. */
void render_world_read_poses(const struct render_world *world, const yoke_frame *frame,
                             struct pose *links);

/* Bakes the static body again if any of its shapes has been moved. */
void render_world_update_static(struct render_world *world, const struct pose *links);

static inline struct pose pose_load(const double *from)
{
    return (struct pose){vec3_load(from), quat_load(from + 3)};
}

static inline void pose_store(double *to, struct pose pose)
{
    vec3_store(to, pose.position);
    quat_store(to + 3, pose.rotation);
}

static inline void matrix_store(float matrix[3][4], struct pose pose)
{
    for (int k = 0; k < 4; k++) {
        struct vec3 column = k < 3
                                 ? quat_rotate(pose.rotation, (struct vec3){k == 0, k == 1, k == 2})
                                 : pose.position;
        matrix[0][k] = (float)column.x;
        matrix[1][k] = (float)column.y;
        matrix[2][k] = (float)column.z;
    }
}

static inline bool pose_equal(struct pose a, struct pose b)
{
    return a.position.x == b.position.x && a.position.y == b.position.y &&
           a.position.z == b.position.z && a.rotation.w == b.rotation.w &&
           a.rotation.x == b.rotation.x && a.rotation.y == b.rotation.y &&
           a.rotation.z == b.rotation.z;
}

#endif
