/* The searches of a step: the first with the links' present twists, and later ones for the links
 * that a solve has sent elsewhere. */
#include "kernel/engine/collision/detector.h"

/* Things that are all put in one place touch in the square of their number. */
enum { MOST_POINTS = 20000, MORE_POINTS_PER_GEOM = 32, PAIRS_PER_POINT = 8 };

enum { MOST_CLUSTERED = 16 };

static bool is_heightmap(const struct geom *geom)
{
    return geom->surface && geom->surface->mesh->grid_columns;
}

static void add_to_cluster(struct detector *detector, uint32_t index)
{
    const struct geom *geom = &detector->geoms[index];
    struct cluster *cluster =
        detector->clusters + (detector->sweep_count ? detector->sweep_count - 1 : 0);
    if (!detector->sweep_count || cluster->first + cluster->count != index ||
        cluster->count == MOST_CLUSTERED || geom[-1].model != geom->model || is_heightmap(geom) ||
        is_heightmap(geom - 1)) {
        detector->sweep[detector->sweep_count].index = (uint32_t)detector->sweep_count;
        cluster = &detector->clusters[detector->sweep_count++];
        cluster->first = index;
    }
    cluster->count++;
    cluster->self_collide |= geom->self_collide;
}

static void make_lists(struct detector *detector)
{
    struct arena *arena = &detector->arena;
    size_t fixed = detector->geom_count - detector->moving_count;
    detector->predictions = ARENA_NEW(arena, struct prediction, detector->collider.moving_count);
    detector->bounds = ARENA_NEW(arena, struct aabb, detector->geom_count);
    detector->clusters = ARENA_NEW(arena, struct cluster, detector->moving_count);
    detector->sweep = ARENA_NEW(arena, struct sweep_entry, detector->moving_count);
    detector->scenery.items = ARENA_NEW(arena, uint32_t, fixed);
    detector->scenery.nodes = ARENA_NEW(arena, struct bvh_node, 2 * fixed);
    for (uint32_t i = 0; i < detector->geom_count; i++) {
        const struct geom *geom = &detector->geoms[i];
        bool plane = geom->convex.core == HALF_SPACE;
        if (plane)
            *ARENA_APPEND(arena, detector->planes, detector->plane_count) = i;
        if (i >= detector->moving_count)
            continue;
        if (!plane && geom->meets_solids)
            add_to_cluster(detector, i);
        double *reach = &detector->predictions[geom->entry].reach;
        *reach =
            greater(*reach, vec3_norm(geom->in_link.position) + (plane ? 1 : geom->convex.size));
    }
}

struct collider *collider_new(const struct world *world, struct report *report)
{
    struct arena arena = {0};
    struct detector *detector = ARENA_NEW(&arena, struct detector, 1);
    *detector = (struct detector){.world = world, .report = report, .arena = arena};
    detector->candidates.arena = detector->mesh_scratch.arena = &detector->arena;
    make_geoms(detector);
    make_lists(detector);
    collider_reset(&detector->collider, world);
    find_exclusions(detector);
    return &detector->collider;
}

void collider_free(struct collider *collider)
{
    if (!collider)
        return;
    struct arena arena = ((struct detector *)collider)->arena;
    arena_free(&arena);
}

void collider_reset(struct collider *collider, const struct world *world)
{
    struct detector *detector = (struct detector *)collider;
    double step = world->step_size;
    detector->world = world;
    detector->least_slack =
        greater(step * (USUAL_CHANGE + 3 * step * vec3_norm(world->gravity)), FLUSH);
    detector->scenery_placed = false;
    collider->point_count = 0;
    FOR_EACH (geom, detector->geoms, detector->geom_count)
        geom->shape = geom->model == NONE
                          ? &world->ground
                          : &world->models[geom->model].links[geom->link].collisions[geom->index];
}

static int report_too_many(const struct detector *detector, struct geom_pair pair, size_t most)
{
    return report_error(detector->report, NOWHERE,
                        "too many shapes overlap, '%.100s' among them; the limit is %zu contacts",
                        detector->world->models[detector->geoms[pair.first].model].name, most);
}

static int search(struct detector *detector)
{
    size_t most = MOST_POINTS + MORE_POINTS_PER_GEOM * detector->moving_count;
    detector->candidates.count = detector->manifold_count = 0;
    if (!find_pairs(detector, PAIRS_PER_POINT * most))
        return report_too_many(detector, detector->pairs[detector->pair_count - 1], most);
    for (size_t i = 0; i < detector->pair_count; i++) {
        struct geom_pair pair = detector->pairs[i];
        add_manifolds(detector, &detector->geoms[pair.first], &detector->geoms[pair.second]);
        if (detector->candidates.count > most)
            return report_too_many(detector, pair, most);
    }
    if (detector->manifold_count > 1)
        smooth_seams(detector);
    FOR_EACH (manifold, detector->manifolds, detector->manifold_count)
        share_load(&detector->candidates, manifold);
    return 0;
}

/* Puts a manifold's points after the others, without counting them yet. */
static struct contact_point *write_points(struct detector *detector,
                                          const struct manifold *manifold)
{
    size_t count = detector->collider.point_count;
    if (count + manifold->count > detector->point_room) {
        detector->point_room = 2 * (count + manifold->count) + 32;
        detector->collider.points = detector->points =
            ARENA_WIDEN(&detector->arena, detector->points, count, detector->point_room - count);
    }
    mix_surfaces(detector, manifold, detector->points + count);
    return detector->points + count;
}

static void predict(const struct detector *detector, struct prediction *predicted,
                    struct screw twist)
{
    predicted->twist = twist;
    predicted->slack =
        detector->least_slack + USUAL_SHARE * detector->world->step_size * vec3_norm(twist.linear);
    predicted->changed = true;
}

int collider_find(struct collider *collider)
{
    struct detector *detector = (struct detector *)collider;
    collider->point_count = 0;
    for (size_t i = 0; i < collider->moving_count; i++)
        predict(detector, &detector->predictions[i], collider->links[i].state.twist);
    if (search(detector) < 0)
        return -1;
    FOR_EACH (manifold, detector->manifolds, detector->manifold_count) {
        write_points(detector, manifold);
        collider->point_count += manifold->count;
    }
    return 0;
}

static struct vec3 solved_velocity(const struct collider *collider, const struct geom *geom,
                                   struct vec3 point)
{
    if (geom->entry >= collider->moving_count)
        return (struct vec3){0};
    const struct collider_link *link = &collider->links[geom->entry];
    return twist_at(link->solved, vec3_sub(point, link->state.pose.position));
}

static bool is_known(const struct collider *collider, const struct contact_point *point)
{
    FOR_EACH (known, collider->points, collider->point_count)
        if (known->models[0] == point->models[0] && known->models[1] == point->models[1] &&
            known->links[0] == point->links[0] && known->links[1] == point->links[1] &&
            vec3_dot(known->normal, point->normal) > 1 - 1e-9 && known->gap < point->gap + FLUSH &&
            vec3_norm(vec3_sub(known->position, point->position)) < 2 * FLUSH)
            return true;
    return false;
}

/* Adds a manifold's new points if the solved twists would take one of them into an overlap. */
static void add_if_violated(struct detector *detector, const struct manifold *manifold)
{
    struct collider *collider = &detector->collider;
    struct contact_point *points = write_points(detector, manifold);
    bool violated = false;
    for (size_t i = 0; i < manifold->count && !violated; i++) {
        struct vec3 velocity =
            vec3_sub(solved_velocity(collider, manifold->geoms[1], points[i].position),
                     solved_velocity(collider, manifold->geoms[0], points[i].position));
        double opening = vec3_dot(points[i].normal, velocity) * detector->world->step_size;
        violated = greater(points[i].gap, 0) + opening < -FLUSH && !is_known(collider, &points[i]);
    }
    for (size_t i = 0; i < manifold->count && violated; i++)
        if (!is_known(collider, &points[i]))
            detector->points[collider->point_count++] = points[i];
}

int collider_widen(struct collider *collider)
{
    struct detector *detector = (struct detector *)collider;
    bool any = false;
    for (size_t i = 0; i < collider->moving_count; i++) {
        struct prediction *predicted = &detector->predictions[i];
        struct screw change = screw_add(collider->links[i].solved, predicted->twist, -1);
        double speed = vec3_norm(change.linear) + vec3_norm(change.angular) * predicted->reach;
        predicted->changed = false;
        if (speed * detector->world->step_size > predicted->slack)
            predict(detector, predicted, collider->links[i].solved);
        any |= predicted->changed;
    }
    if (!any)
        return 0;
    if (search(detector) < 0)
        return -1;
    size_t known = collider->point_count;
    FOR_EACH (manifold, detector->manifolds, detector->manifold_count)
        add_if_violated(detector, manifold);
    return collider->point_count > known;
}
