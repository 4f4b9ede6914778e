/* Places the instances for one capture. */
#include "adapters/optics/view.h"

#include <string.h>

void view_free(struct view *view)
{
    if (view->world) {
        rtcReleaseScene(view->own.scene);
        rtcReleaseScene(view->others.scene);
    }
    raster_free(&view->image);
    arena_free(&view->arena);
    *view = (struct view){0};
}

static struct instance_group group_new(RTCDevice device)
{
    RTCScene scene = rtcNewScene(device);
    rtcSetSceneFlags(scene, RTC_SCENE_FLAG_ROBUST);
    return (struct instance_group){.scene = scene};
}

static struct instance_group *group_of(struct view *view, const struct instance *instance)
{
    return view_is_own(view, instance) ? &view->own : &view->others;
}

static void group_commit(struct instance_group *group)
{
    group->bounds =
        (struct RTCBounds){INFINITY, INFINITY, INFINITY, 0, -INFINITY, -INFINITY, -INFINITY, 0};
    if (!group->shows_any)
        return;
    rtcCommitScene(group->scene);
    rtcGetSceneBounds(group->scene, &group->bounds);
}

static void rebuild(struct view *view, const struct render_world *world, size_t parent)
{
    view_free(view);
    *view = (struct view){.world = world,
                          .build = world->builds,
                          .parent = parent,
                          .own = group_new(world->device),
                          .others = group_new(world->device)};
    view->instances = ARENA_NEW(&view->arena, struct placement, world->instance_count);
    view->planes = ARENA_NEW(&view->arena, struct placement, world->plane_count);
    for (size_t i = 0; i < world->instance_count; i++) {
        RTCGeometry geometry = rtcNewGeometry(world->device, RTC_GEOMETRY_TYPE_INSTANCE);
        rtcSetGeometryInstancedScene(geometry, world->instances[i].body->scene);
        rtcAttachGeometryByID(group_of(view, &world->instances[i])->scene, geometry, (unsigned)i);
        rtcReleaseGeometry(geometry);
        view->instances[i].geometry = geometry;
    }
}

static struct pose pose_of(const struct instance *instance, const struct pose *links)
{
    return instance->link == YOKE_NO_LINK ? instance->pose
                                          : pose_compose(links[instance->link], instance->pose);
}

static bool is_traceable(struct pose pose)
{
    return vec3_norm(pose.position) + quat_norm(pose.rotation) < FURTHEST;
}

/* Whether a point, in the body's frame, is inside it: rays in eight directions then hit back
 * faces. */
static bool encloses(const struct body *body, int width, struct vec3 point)
{
    struct vec3 off = vec3_sub(point, body->center);
    if (fabs(off.x) > 2 * body->half.x + 1e-3 || fabs(off.y) > 2 * body->half.y + 1e-3 ||
        fabs(off.z) > 2 * body->half.z + 1e-3)
        return false;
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

static void set_quaternions(RTCGeometry geometry, const struct pose *poses, unsigned count)
{
    for (unsigned k = 0; k < count; k++) {
        struct RTCQuaternionDecomposition placed;
        struct quat q = poses[k].rotation;
        struct vec3 at = poses[k].position;
        rtcInitQuaternionDecomposition(&placed);
        rtcQuaternionDecompositionSetQuaternion(&placed, (float)q.w, (float)q.x, (float)q.y,
                                                (float)q.z);
        rtcQuaternionDecompositionSetTranslation(&placed, (float)at.x, (float)at.y, (float)at.z);
        rtcSetGeometryTransformQuaternion(geometry, k, &placed);
    }
}

/* Embree blends two matrices in a straight line, which shrinks what turns between them by an eighth
 * of the angle squared. So what turns fast, such as a propeller, gets further matrices in between.
 * Quaternions are exact, but Embree takes about 10 ms to bound each such shape, so they are only
 * for one so large that it would still shrink by more than `most_shrinking`. */
static void follow_turning(const struct render_world *world, const struct instance *instance,
                           RTCGeometry geometry, const struct pose *links, unsigned count)
{
    const double slow_turn = 0.02;       /* radians, which shrink it by less than 0.01% */
    const double most_shrinking = 0.005; /* metres */
    struct pose poses[SWEEP_INSTANTS] = {pose_of(instance, links)};
    struct vec3 turns[SWEEP_INSTANTS] = {0};
    double most = 0;
    for (unsigned k = 1; k < count; k++) {
        poses[k] = pose_of(instance, links + k * world->link_count);
        struct quat *q = &poses[k].rotation;
        struct quat turn = quat_multiply(*q, quat_inverse(poses[k - 1].rotation));
        if (turn.w < 0) /* the same rotation, the short way round */
            *q = (struct quat){-q->w, -q->x, -q->y, -q->z};
        turns[k - 1] = quat_to_turn(turn);
        most = fmax(most, vec3_norm(turns[k - 1]));
    }
    if (most <= slow_turn)
        return;
    unsigned room = (RTC_MAX_TIME_STEP_COUNT - 1) / (count - 1);
    unsigned parts = (unsigned)fmin(ceil(most / slow_turn), room), last = (count - 1) * parts;
    double reach = vec3_norm(instance->body->center) + vec3_norm(instance->body->half);
    if (reach * (1 - cos(most / parts / 2)) > most_shrinking) {
        set_quaternions(geometry, poses, count);
        return;
    }
    rtcSetGeometryTimeStepCount(geometry, last + 1);
    for (unsigned i = 0; i <= last; i++) {
        unsigned k = i / parts;
        double share = (double)(i % parts) / parts;
        struct vec3 way = vec3_sub(poses[k + (i < last)].position, poses[k].position);
        struct pose pose = {
            vec3_add(poses[k].position, vec3_scale(way, share)),
            quat_multiply(quat_from_turn(vec3_scale(turns[k], share)), poses[k].rotation)};
        float matrix[3][4];
        matrix_store(matrix, pose);
        rtcSetGeometryTransform(geometry, i, RTC_FORMAT_FLOAT3X4_ROW_MAJOR, matrix);
    }
}

static bool place(const struct render_world *world, const struct instance *instance,
                  struct placement *placed, const struct pose *links, size_t instants)
{
    placed->moves = false;
    for (size_t k = 1; k < instants && instance->link != YOKE_NO_LINK; k++)
        placed->moves |=
            !pose_equal(links[k * world->link_count + instance->link], links[instance->link]);
    unsigned count = placed->moves ? (unsigned)instants : 1;
    rtcSetGeometryTimeStepCount(placed->geometry, count);
    for (unsigned k = 0; k < count; k++) {
        struct pose pose = pose_of(instance, links + k * world->link_count);
        bool traceable = is_traceable(pose);
        matrix_store(placed->matrices[k], traceable ? pose : POSE_IDENTITY);
        rtcSetGeometryTransform(placed->geometry, k, RTC_FORMAT_FLOAT3X4_ROW_MAJOR,
                                placed->matrices[k]);
        if (!traceable)
            return false;
    }
    if (placed->moves)
        follow_turning(world, instance, placed->geometry, links, count);
    return true;
}

void view_place(struct view *view, const struct render_world *world, const struct pose *links,
                size_t instants, size_t parent, struct vec3 eye)
{
    if (view->build != world->builds || view->parent != parent)
        rebuild(view, world, parent);
    view->own.shows_any = view->others.shows_any = false;
    for (size_t i = 0; i < world->instance_count; i++) {
        const struct instance *instance = &world->instances[i];
        struct placement *placed = &view->instances[i];
        bool shown = place(world, instance, placed, links, instants) &&
                     !(view_is_own(view, instance) &&
                       encloses(instance->body, world->packet_width,
                                pose_apply(pose_inverse(pose_of(instance, links)), eye)));
        placed->is_shown = shown;
        (shown ? rtcEnableGeometry : rtcDisableGeometry)(placed->geometry);
        rtcCommitGeometry(placed->geometry);
        group_of(view, instance)->shows_any |= shown;
    }
    for (size_t i = 0; i < world->plane_count; i++)
        matrix_store(view->planes[i].matrices[0], pose_of(&world->planes[i], links));
    group_commit(&view->own);
    group_commit(&view->others);
}

void view_project(struct view *view, const struct raster_grid *grid)
{
    /* With more shapes than this in a cell on average, projecting them costs more than it saves. */
    size_t most = 8 * (size_t)grid->counts[0] * (size_t)grid->counts[1];
    const struct render_world *world = view->world;
    raster_begin(&view->image, grid, &world->static_body, most);
    if (world->instance_count > most) {
        view->image.everywhere |= TRACE_OTHERS | TRACE_OWN;
        return;
    }
    for (size_t i = 0; i < world->instance_count; i++) {
        if (!view->instances[i].is_shown)
            continue;
        const struct body *body = world->instances[i].body;
        float (*m)[4] = view->instances[i].matrices[0];
        double middle[3], size[3];
        vec3_store(middle, body->center), vec3_store(size, body->half);
        struct vec3 center = {m[0][3], m[1][3], m[2][3]}, half[3];
        for (int k = 0; k < 3; k++) {
            struct vec3 axis = {m[0][k], m[1][k], m[2][k]};
            center = vec3_add(center, vec3_scale(axis, middle[k]));
            half[k] = vec3_scale(axis, size[k] + 1e-4);
        }
        raster_mark_box(&view->image, center, half,
                        view_is_own(view, &world->instances[i]) ? TRACE_OWN : TRACE_OTHERS);
    }
}
