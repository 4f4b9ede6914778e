/* Places the geoms, and finds the pairs whose bounds meet within the step: moving ones by sweep and
 * prune, and the scenery through a tree. */
#include "kernel/engine/collision/detector.h"

/* Shell's sort with Sedgewick's gaps. It takes no memory, and little time if all is nearly in
 * order. */
#define SORT(type, items, count, is_before)                                                        \
    for (size_t pass = 0; pass < COUNT_OF(sort_gaps); pass++)                                      \
        for (size_t gap = sort_gaps[pass], next = gap; next < (count); next++) {                   \
            type taken = (items)[next];                                                            \
            size_t at = next;                                                                      \
            for (; at >= gap && is_before(taken, (items)[at - gap]); at -= gap)                    \
                (items)[at] = (items)[at - gap];                                                   \
            (items)[at] = taken;                                                                   \
        }

static const size_t sort_gaps[] = {16577, 4193, 1073, 281, 77, 23, 8, 1};

static bool starts_before(struct sweep_entry a, struct sweep_entry b)
{
    return a.key < b.key;
}

static bool is_earlier_pair(struct geom_pair a, struct geom_pair b)
{
    return a.first < b.first || (a.first == b.first && a.second < b.second);
}

static void axes_of(struct quat q, struct vec3 *axes)
{
    double xx = q.x * q.x, yy = q.y * q.y, zz = q.z * q.z, wx = q.w * q.x, wy = q.w * q.y;
    double xy = q.x * q.y, xz = q.x * q.z, yz = q.y * q.z, wz = q.w * q.z;
    axes[0] = (struct vec3){1 - 2 * (yy + zz), 2 * (xy + wz), 2 * (xz - wy)};
    axes[1] = (struct vec3){2 * (xy - wz), 1 - 2 * (xx + zz), 2 * (yz + wx)};
    axes[2] = (struct vec3){2 * (xz + wy), 2 * (yz - wx), 1 - 2 * (xx + yy)};
}

static void predict_motion(const struct detector *detector, struct geom *geom, struct vec3 origin)
{
    const struct prediction *predicted = &detector->predictions[geom->entry];
    const struct convex *convex = &geom->convex;
    double step = detector->world->step_size;
    struct vec3 turn = vec3_scale(predicted->twist.angular, step);
    struct vec3 arm = vec3_sub(convex->center, origin);
    struct vec3 travel = vec3_scale(twist_at(predicted->twist, arm), step);
    if (convex->core == POINT)
        turn = (struct vec3){0};
    else if (convex->core == SEGMENT || convex->core == CYLINDER || convex->core == HALF_SPACE)
        turn = vec3_flatten(turn, convex->axes[2]);
    double swing = convex->core == HALF_SPACE ? 0 : lesser(vec3_norm(turn), 2) * convex->size;
    geom->motion =
        (struct motion){convex->center, travel, turn, predicted->slack, swing + predicted->slack};
}

void place_geom(struct detector *detector, size_t index)
{
    struct geom *geom = &detector->geoms[index];
    struct convex *convex = &geom->convex;
    struct pose link =
        geom->entry == NONE ? POSE_IDENTITY : detector->collider.links[geom->entry].state.pose;
    struct pose pose = pose_compose(link, geom->in_link);
    convex->center = pose.position;
    axes_of(pose.rotation, convex->axes);
    if (index < detector->moving_count)
        predict_motion(detector, geom, link.position);
    double more = convex->radius + geom->motion.spread;
    struct vec3 lengths[3] = {vec3_abs(convex->axes[0]), vec3_abs(convex->axes[1]),
                              vec3_abs(convex->axes[2])};
    struct vec3 way = vec3_scale(geom->motion.travel, 0.5);
    struct vec3 half = vec3_add(to_world(lengths, convex->half), vec3_abs(way));
    half = vec3_add(half, (struct vec3){more, more, more});
    /* A state that has diverged meets nothing; the engine reports it. */
    geom->placed = vec3_square(half) + vec3_square(pose.position) < 1e60;
    detector->bounds[index] =
        geom->placed ? aabb_about(vec3_add(pose.position, way), half) : AABB_EMPTY;
    if (geom->surface && geom->surface->mesh->grid_columns && geom->placed) {
        struct vec3 below = vec3_scale(convex->axes[2], -convex->size);
        struct aabb *box = &detector->bounds[index];
        *box = aabb_join(*box, aabb_about(vec3_add(pose.position, below), half));
    }
}

static void place_scenery(struct detector *detector)
{
    size_t count = 0;
    for (size_t i = detector->moving_count; i < detector->geom_count; i++) {
        place_geom(detector, i);
        if (detector->geoms[i].convex.core != HALF_SPACE)
            detector->scenery.items[count++] = (uint32_t)i;
    }
    bvh_build(&detector->scenery, detector->bounds, count);
    detector->scenery_placed = true;
}

/* A quick test that spares placing a geom for the planes' sake, if those are fixed. */
static bool is_clear_of_planes(const struct detector *detector, const struct geom *geom)
{
    const struct prediction *predicted = &detector->predictions[geom->entry];
    const struct pose *link = &detector->collider.links[geom->entry].state.pose;
    struct vec3 center = pose_apply(*link, geom->in_link.position);
    struct vec3 velocity = twist_at(predicted->twist, vec3_sub(center, link->position));
    for (size_t i = 0; i < detector->plane_count; i++) {
        const struct convex *plane = &detector->geoms[detector->planes[i]].convex;
        double height = vec3_dot(vec3_sub(center, plane->center), plane->axes[2]) +
                        lesser(vec3_dot(velocity, plane->axes[2]), 0) * detector->world->step_size;
        if (detector->planes[i] < detector->moving_count ||
            height < geom->convex.size + predicted->slack)
            return false;
    }
    return true;
}

static bool has_changed(const struct detector *detector, uint32_t index)
{
    return index < detector->moving_count &&
           detector->predictions[detector->geoms[index].entry].changed;
}

static void add_pair(struct detector *detector, uint32_t a, uint32_t b)
{
    if ((has_changed(detector, a) || has_changed(detector, b)) &&
        may_meet(detector, &detector->geoms[a], &detector->geoms[b]))
        *REFILL(&detector->arena, detector->pairs, detector->pair_count, detector->pair_room) =
            a < b ? (struct geom_pair){a, b} : (struct geom_pair){b, a};
}

static void pair_with_plane(struct detector *detector, uint32_t index)
{
    const struct geom *plane = &detector->geoms[index];
    struct vec3 up = plane->convex.axes[2];
    size_t count = index < detector->moving_count ? detector->geom_count : detector->moving_count;
    for (uint32_t i = 0; i < count && plane->placed; i++) {
        const struct convex *other = &detector->geoms[i].convex;
        if (!detector->geoms[i].placed)
            continue;
        double height = vec3_dot(vec3_sub(other->center, plane->convex.center), up) - other->size;
        if (index < detector->moving_count || height < margin_along(&plane->convex, other, up))
            add_pair(detector, i, index);
    }
}

static void place_cluster(struct detector *detector, const struct cluster *cluster)
{
    for (uint32_t i = cluster->first; i < cluster->first + cluster->count; i++)
        if (!detector->geoms[i].placed)
            place_geom(detector, i);
}

static double sum_of_sizes(struct vec3 v)
{
    return fabs(v.x) + fabs(v.y) + fabs(v.z);
}

/* By balls about the origins of its links, which need no turning. */
static void bound_cluster(struct detector *detector, struct cluster *cluster)
{
    double step = detector->world->step_size;
    cluster->bounds = AABB_EMPTY;
    cluster->changed = false;
    for (uint32_t i = cluster->first; i < cluster->first + cluster->count; i++) {
        size_t entry = detector->geoms[i].entry;
        const struct prediction *predicted = &detector->predictions[entry];
        struct vec3 origin = detector->collider.links[entry].state.pose.position;
        double radius = predicted->reach * (1 + step * sum_of_sizes(predicted->twist.angular)) +
                        step * sum_of_sizes(predicted->twist.linear) + predicted->slack;
        cluster->changed |= predicted->changed;
        if (radius * radius + vec3_square(origin) < 1e60)
            cluster->bounds = aabb_join(cluster->bounds,
                                        aabb_about(origin, (struct vec3){radius, radius, radius}));
    }
    if (cluster->count == 1) {
        place_cluster(detector, cluster);
        cluster->bounds = detector->bounds[cluster->first];
    }
}

static void pair_clusters(struct detector *detector, const struct cluster *one,
                          const struct cluster *other)
{
    const struct aabb *bounds = detector->bounds;
    bool related = detector->geoms[one->first].model == detector->geoms[other->first].model;
    if (!(one->changed || other->changed) ||
        (related && !one->self_collide && !other->self_collide))
        return;
    place_cluster(detector, one);
    place_cluster(detector, other);
    for (uint32_t i = one->first; i < one->first + one->count; i++)
        for (uint32_t k = one == other ? i + 1 : other->first; k < other->first + other->count; k++)
            if (aabb_overlap(&bounds[i], &bounds[k]))
                add_pair(detector, i, k);
}

static void pair_with_scenery(struct detector *detector, const struct cluster *cluster)
{
    size_t model = detector->geoms[cluster->first].model;
    struct bvh_walk walk;
    walk_start(&walk, &detector->scenery);
    for (const struct bvh_node *node; (node = walk_next(&walk));) {
        if (!aabb_overlap(&node->box, &cluster->bounds))
            continue;
        walk_into(&walk, node);
        for (uint32_t i = 0; i < node->count; i++) {
            uint32_t other = detector->scenery.items[node->first + i];
            const struct geom *geom = &detector->geoms[other];
            if (!aabb_overlap(&detector->bounds[other], &cluster->bounds) ||
                (geom->model == model && !geom->self_collide && !cluster->self_collide))
                continue;
            place_cluster(detector, cluster);
            for (uint32_t k = cluster->first; k < cluster->first + cluster->count; k++)
                if (aabb_overlap(&detector->bounds[other], &detector->bounds[k]))
                    add_pair(detector, k, other);
        }
    }
}

/* Along the axis on which the clusters are spread furthest. */
static void sweep_and_prune(struct detector *detector, size_t most)
{
    struct sweep_entry *sweep = detector->sweep;
    struct cluster *clusters = detector->clusters;
    size_t count = detector->sweep_count;
    struct aabb all = AABB_EMPTY;
    for (size_t i = 0; i < count; i++) {
        bound_cluster(detector, &clusters[i]);
        all = aabb_join(all, clusters[i].bounds);
    }
    struct vec3 half = aabb_half(&all);
    int axis = half.x >= half.y ? (half.x >= half.z ? 0 : 2) : (half.y >= half.z ? 1 : 2);
    for (size_t i = 0; i < count; i++)
        sweep[i].key = vec3_at(clusters[sweep[i].index].bounds.low, axis);
    SORT(struct sweep_entry, sweep, count, starts_before)
    for (size_t i = 0; i < count && detector->pair_count <= most; i++) {
        const struct cluster *cluster = &clusters[sweep[i].index];
        double end = vec3_at(cluster->bounds.high, axis);
        for (size_t k = i + 1; k < count && sweep[k].key <= end; k++)
            if (aabb_overlap(&cluster->bounds, &clusters[sweep[k].index].bounds))
                pair_clusters(detector, cluster, &clusters[sweep[k].index]);
        if (cluster->self_collide)
            pair_clusters(detector, cluster, cluster);
        if (cluster->changed)
            pair_with_scenery(detector, cluster);
    }
}

bool find_pairs(struct detector *detector, size_t most)
{
    if (!detector->scenery_placed)
        place_scenery(detector);
    detector->pair_count = 0;
    bool any = false;
    for (uint32_t i = 0; i < detector->moving_count; i++) {
        struct geom *geom = &detector->geoms[i];
        if (!has_changed(detector, i))
            continue;
        geom->placed = false;
        if (!is_clear_of_planes(detector, geom))
            place_geom(detector, i);
        any |= geom->placed || geom->meets_solids;
    }
    if (!any)
        return true;
    for (size_t i = 0; i < detector->plane_count; i++)
        pair_with_plane(detector, detector->planes[i]);
    sweep_and_prune(detector, most);
    if (detector->pair_count > most)
        return false;
    SORT(struct geom_pair, detector->pairs, detector->pair_count, is_earlier_pair)
    return true;
}
