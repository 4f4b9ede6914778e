/* All that can be seen in one generation of the directory. What cannot move is baked into one body
 * in world coordinates, which is the fastest to trace; the rest are props, placed for each capture.
 */
#ifndef YOKE_OPTICS_STAGE_H
#define YOKE_OPTICS_STAGE_H

#include "adapters/optics/atlas.h"
#include "adapters/optics/body.h"

struct material {
    float color[3];
    struct texture texture;
};

struct prop {
    uint32_t shape;
    size_t link, object; /* YOKE_NO_LINK for both of the ground */
    struct pose pose;    /* in the link */
    const struct body *body;
    float repeats; /* of a plane's texture, in a metre */
};

struct stage {
    RTCDevice device;
    int packet_width;
    struct atlas atlas;
    size_t own_texels; /* of the atlas, before those of the shapes */

    uint64_t builds; /* tells views that all below has changed */
    struct arena arena;
    struct material *materials; /* of each shape */
    yoke_signal *link_poses;
    struct prop *props, *planes;
    struct body **forms; /* the bodies of props, which those alike share */
    size_t link_count, prop_count, plane_count, form_count;

    struct member *fixtures; /* what is baked, with its poses then */
    size_t fixture_count;
    struct body scenery;
    struct arena scenery_arena;
};

int stage_start(struct stage *stage, struct report *report);
void stage_free(struct stage *stage);

/* Builds it from the client's directory, which it points into until the next call. A texture that
 * cannot be read is a warning. */
void stage_build(struct stage *stage, const yoke_client *client, struct report *report);

/* The pose of each link. */
void stage_read_poses(const struct stage *stage, const yoke_frame *frame, struct pose *links);

/* Bakes the scenery, unless it is where it was. */
void stage_settle(struct stage *stage, const struct pose *links);

static inline struct pose pose_load(const double *from)
{
    return (struct pose){vec3_load(from), quat_load(from + 3)};
}

static inline void pose_store(double *to, struct pose pose)
{
    vec3_store(to, pose.position);
    quat_store(to + 3, pose.rotation);
}

static inline bool pose_equal(struct pose a, struct pose b)
{
    return a.position.x == b.position.x && a.position.y == b.position.y &&
           a.position.z == b.position.z && a.rotation.w == b.rotation.w &&
           a.rotation.x == b.rotation.x && a.rotation.y == b.rotation.y &&
           a.rotation.z == b.rotation.z;
}

#endif
