/* Placing the props. */
#include "adapters/optics/view.h"

#include <string.h>

void view_free(struct view *view)
{
    if (view->stage) {
        rtcReleaseScene(view->own.scene);
        rtcReleaseScene(view->others.scene);
    }
    arena_free(&view->arena);
    *view = (struct view){0};
}

static struct prop_group group_new(RTCDevice device)
{
    RTCScene scene = rtcNewScene(device);
    rtcSetSceneFlags(scene, RTC_SCENE_FLAG_ROBUST);
    return (struct prop_group){.scene = scene};
}

static struct prop_group *group_of(struct view *view, const struct prop *prop)
{
    return view_is_own(view, prop) ? &view->own : &view->others;
}

static void group_commit(struct prop_group *group)
{
    rtcCommitScene(group->scene);
    rtcGetSceneBounds(group->scene, &group->bounds);
}

static void rebuild(struct view *view, const struct stage *stage, size_t carrier)
{
    view_free(view);
    *view = (struct view){.stage = stage,
                          .build = stage->builds,
                          .carrier = carrier,
                          .own = group_new(stage->device),
                          .others = group_new(stage->device)};
    view->props = ARENA_NEW(&view->arena, struct placed, stage->prop_count);
    view->planes = ARENA_NEW(&view->arena, struct placed, stage->plane_count);
    for (size_t i = 0; i < stage->prop_count; i++) {
        RTCGeometry instance = rtcNewGeometry(stage->device, RTC_GEOMETRY_TYPE_INSTANCE);
        rtcSetGeometryInstancedScene(instance, stage->props[i].body->scene);
        rtcAttachGeometryByID(group_of(view, &stage->props[i])->scene, instance, (unsigned)i);
        rtcReleaseGeometry(instance);
        view->props[i].instance = instance;
    }
}

static struct pose pose_of(const struct prop *prop, const struct pose *links)
{
    return prop->link == YOKE_NO_LINK ? prop->pose : pose_compose(links[prop->link], prop->pose);
}

static void store_matrix(float matrix[3][4], struct pose pose)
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

static bool is_traceable(struct pose pose)
{
    return vec3_norm(pose.position) + quat_norm(pose.rotation) < FURTHEST;
}

/* Whether rays from the point, in the body's frame, meet it from behind in every direction. */
static bool encloses(const struct body *body, int width, struct vec3 point)
{
    struct RTCRayHit16 rays = {0};
    _Alignas(64) int valid[LANES];
    FOR_LANES (i) {
        valid[i] = i < 8 ? -1 : 0;
        rays.ray.org_x[i] = (float)point.x;
        rays.ray.org_y[i] = (float)point.y;
        rays.ray.org_z[i] = (float)point.z;
        rays.ray.dir_x[i] = i & 1 ? 0.48f : -0.48f;
        rays.ray.dir_y[i] = i & 2 ? 0.6f : -0.6f;
        rays.ray.dir_z[i] = i & 4 ? 0.64f : -0.64f;
        rays.ray.tfar[i] = INFINITY;
        rays.ray.mask[i] = UINT32_MAX;
        rays.hit.geomID[i] = RTC_INVALID_GEOMETRY_ID;
    }
    packet_intersect(body->scene, width, valid, &rays);
    int behind = 0;
    FOR_LANES (i)
        behind += rays.hit.Ng_x[i] * rays.ray.dir_x[i] + rays.hit.Ng_y[i] * rays.ray.dir_y[i] +
                      rays.hit.Ng_z[i] * rays.ray.dir_z[i] >
                  0;
    return behind >= 6; /* a mesh may have a hole or two */
}

static bool place(const struct stage *stage, const struct prop *prop, struct placed *placed,
                  const struct pose *links, size_t instants)
{
    placed->moves = false;
    for (size_t k = 1; k < instants && prop->link != YOKE_NO_LINK; k++)
        placed->moves |= !pose_equal(links[k * stage->link_count + prop->link], links[prop->link]);
    unsigned count = placed->moves ? (unsigned)instants : 1;
    rtcSetGeometryTimeStepCount(placed->instance, count);
    for (unsigned k = 0; k < count; k++) {
        struct pose pose = pose_of(prop, links + k * stage->link_count);
        bool traceable = is_traceable(pose);
        store_matrix(placed->matrices[k], traceable ? pose : POSE_IDENTITY);
        rtcSetGeometryTransform(placed->instance, k, RTC_FORMAT_FLOAT3X4_ROW_MAJOR,
                                placed->matrices[k]);
        if (!traceable)
            return false;
    }
    return true;
}

void view_place(struct view *view, struct stage *stage, const struct pose *links, size_t instants,
                size_t carrier, struct vec3 eye)
{
    if (view->build != stage->builds || view->carrier != carrier)
        rebuild(view, stage, carrier);
    stage_settle(stage, links);
    view->own.shows_any = view->others.shows_any = false;
    for (size_t i = 0; i < stage->prop_count; i++) {
        const struct prop *prop = &stage->props[i];
        struct placed *placed = &view->props[i];
        bool shown = place(stage, prop, placed, links, instants) &&
                     !(view_is_own(view, prop) &&
                       encloses(prop->body, stage->packet_width,
                                pose_apply(pose_inverse(pose_of(prop, links)), eye)));
        (shown ? rtcEnableGeometry : rtcDisableGeometry)(placed->instance);
        rtcCommitGeometry(placed->instance);
        group_of(view, prop)->shows_any |= shown;
    }
    for (size_t i = 0; i < stage->plane_count; i++)
        store_matrix(view->planes[i].matrices[0], pose_of(&stage->planes[i], links));
    group_commit(&view->own);
    group_commit(&view->others);
}
