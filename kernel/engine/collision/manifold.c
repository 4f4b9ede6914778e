/* The contact points of two convex shapes along a given axis: the corners of the region in which
 * their features overlap, seen along that axis. Each point has its own gap, so a face that is a
 * little tilted has all its corners before they land. */
#include "kernel/engine/collision/convex.h"

/* A point this far outside a face, in metres, still counts as over it. On a face that is tilted
 * against the axis, that would falsify its gap, so there only rounding is allowed for. */
#define OVERHANG 1e-6
#define TILTED_OVERHANG 1e-9

/* Segments lie along each other up to this sine of their angle. */
#define PARALLEL 0.1

enum { MOST_NEAR_VERTICES = 128 };

struct clipping {
    const struct convex *shapes[2]; /* the second has moved by `shift` */
    struct vec3 normal, shift;
    double margin, least;
    struct candidates *candidates;
};

/* A flat feature as seen along the normal. Each side of a polygon keeps the points p with
 * dot(p, inwards) >= level. */
struct region {
    const struct feature *feature;
    int owner;
    struct vec3 slope; /* dot(point on it - p, slope) is the way from p to it along the normal */
    double overhang;
    size_t count;
    struct vec3 inwards[MOST_FEATURE_POINTS];
    double levels[MOST_FEATURE_POINTS];
};

struct candidate *candidates_add(struct candidates *candidates)
{
    if (candidates->count == candidates->room) {
        size_t more = candidates->room + 64;
        candidates->items =
            ARENA_WIDEN(candidates->arena, candidates->items, candidates->room, more);
        candidates->room += more;
    }
    return &candidates->items[candidates->count++];
}

/* `on_first` and `gap` are as they would be after the shift. */
static void add_point(struct clipping *clipping, struct vec3 on_first, struct vec3 normal,
                      double gap)
{
    struct vec3 on_second = vec3_sub(vec3_along(on_first, normal, gap), clipping->shift);
    gap -= vec3_dot(normal, clipping->shift);
    clipping->least = lesser(gap, clipping->least);
    if (!(gap < clipping->margin))
        return;
    struct vec3 travel = vec3_sub(travel_at(clipping->shapes[1]->motion, on_second),
                                  travel_at(clipping->shapes[0]->motion, on_first));
    *candidates_add(clipping->candidates) = (struct candidate){
        {on_first, on_second}, normal, gap, gap + lesser(vec3_dot(normal, travel), 0)};
}

static void make_region(const struct feature *feature, int owner, struct vec3 normal,
                        struct region *region)
{
    region->feature = feature;
    region->owner = owner;
    region->slope = vec3_scale(feature->normal, 1 / vec3_dot(feature->normal, normal));
    region->overhang = vec3_square(region->slope) < 1 + 1e-6 ? OVERHANG : TILTED_OVERHANG;
    region->count = feature->disc > 0 ? 0 : feature->count;
    struct vec3 outwards = owner ? vec3_negate(normal) : normal;
    for (size_t i = 0, before = region->count - 1; i < region->count; before = i++) {
        struct vec3 edge = vec3_sub(feature->points[i], feature->points[before]);
        struct vec3 inwards = region->inwards[i] = vec3_cross(outwards, edge);
        region->levels[i] =
            vec3_dot(inwards, feature->points[i]) - region->overhang * vec3_norm(inwards);
    }
}

static double way_to(const struct region *region, struct vec3 point)
{
    return vec3_dot(vec3_sub(region->feature->points[0], point), region->slope);
}

/* For a point of the other shape. */
static void add_over(struct clipping *clipping, const struct region *region, struct vec3 point)
{
    double way = way_to(region, point);
    if (region->owner)
        add_point(clipping, point, clipping->normal, way);
    else
        add_point(clipping, vec3_along(point, clipping->normal, way), clipping->normal, -way);
}

static struct vec3 from_disc_center(const struct region *region, struct vec3 normal,
                                    struct vec3 point)
{
    return vec3_sub(vec3_along(point, normal, way_to(region, point)), region->feature->center);
}

static bool is_over(const struct region *region, struct vec3 normal, struct vec3 point)
{
    for (size_t i = 0; i < region->count; i++)
        if (vec3_dot(region->inwards[i], point) < region->levels[i])
            return false;
    double disc = region->feature->disc;
    return disc == 0 ||
           vec3_norm(from_disc_center(region, normal, point)) <= disc + region->overhang;
}

/* Narrows `range`, in shares of the way from p to q, to what is over the region. */
static bool clip_edge(const struct region *region, struct vec3 normal, struct vec3 p, struct vec3 q,
                      double *range)
{
    for (size_t i = 0; i < region->count; i++) {
        double from = vec3_dot(region->inwards[i], p) - region->levels[i];
        double to = vec3_dot(region->inwards[i], q) - region->levels[i];
        if (from < 0 && to < 0)
            return false;
        if (from < 0)
            range[0] = greater(range[0], from / (from - to));
        else if (to < 0)
            range[1] = lesser(range[1], from / (from - to));
    }
    if (region->feature->disc > 0) {
        double radius = region->feature->disc + region->overhang;
        struct vec3 from = from_disc_center(region, normal, p);
        struct vec3 edge = vec3_sub(from_disc_center(region, normal, q), from);
        double square = greater(vec3_square(edge), 1e-100);
        double middle = -vec3_dot(from, edge) / square;
        double room = radius * radius - vec3_square(vec3_along(from, edge, middle));
        if (room < 0)
            return false;
        range[0] = greater(range[0], middle - sqrt(room / square));
        range[1] = lesser(range[1], middle + sqrt(room / square));
    }
    return range[0] <= range[1];
}

/* Adds the part of a feature's outline that is over a region. Returns whether all of it is. */
static bool add_outline(struct clipping *clipping, const struct region *region,
                        const struct feature *feature)
{
    size_t count = feature->count, edges = count == 2 ? 1 : count;
    bool whole = true;
    for (size_t i = 0; i < edges; i++) {
        struct vec3 p = feature->points[i], q = feature->points[i + 1 < count ? i + 1 : 0];
        double range[2] = {0, 1};
        bool over = clip_edge(region, clipping->normal, p, q, range);
        whole = whole && over && range[0] == 0 && range[1] == 1;
        if (over)
            add_over(clipping, region, vec3_along(p, vec3_sub(q, p), range[0]));
        if (over && (range[1] < 1 || count == 2))
            add_over(clipping, region, vec3_along(p, vec3_sub(q, p), range[1]));
    }
    return whole;
}

/* A hull may have many small faces where it is nearly flat, so its other near vertices count too.
 * They are visited outwards from the nearest. */
static void add_near_vertices(struct clipping *clipping, const struct region *region)
{
    const struct convex *shape = clipping->shapes[!region->owner];
    if (shape->core != HULL)
        return;
    const struct hull *hull = shape->hull;
    struct vec3 towards = region->owner ? clipping->normal : vec3_negate(clipping->normal);
    struct vec3 d = to_local(shape->axes, towards);
    struct vec3 origin = vec3_along(shape->center, towards, shape->radius);
    uint32_t queue[MOST_NEAR_VERTICES] = {hull_furthest(hull, d)};
    double band = clipping->shapes[0]->motion->spread + clipping->shapes[1]->motion->spread;
    double lowest = vec3_dot(hull->vertices[queue[0]].position, d) - band;
    for (size_t next = 0, count = 1; next < count; next++) {
        const struct hull_vertex *vertex = &hull->vertices[queue[next]];
        struct vec3 point = vec3_add(origin, to_world(shape->axes, vertex->position));
        if (is_over(region, clipping->normal, point))
            add_over(clipping, region, point);
        for (uint32_t i = 0; i < vertex->neighbours.count && count < MOST_NEAR_VERTICES; i++) {
            uint32_t other = hull->indices[vertex->neighbours.first + i];
            if (vec3_dot(hull->vertices[other].position, d) < lowest)
                continue;
            size_t seen = count;
            while (seen > 0 && queue[seen - 1] != other)
                seen--;
            if (seen == 0)
                queue[count++] = other;
        }
    }
}

/* For two segments side by side: both ends of the stretch that they share. Where the surfaces curve
 * about an axis, each end has its own normal. */
static void add_shared_stretch(struct clipping *clipping, const struct feature *features)
{
    struct vec3 start = vec3_sub(features[0].points[0], features[0].offset);
    struct vec3 p = vec3_sub(features[1].points[0], features[1].offset);
    struct vec3 line = vec3_sub(features[0].points[1], features[0].points[0]);
    struct vec3 edge = vec3_sub(features[1].points[1], features[1].points[0]);
    double length = vec3_norm(line), radii = features[0].radius + features[1].radius;
    line = vec3_scale(line, 1 / length);
    double from = vec3_dot(vec3_sub(p, start), line), run = vec3_dot(edge, line);
    double ends[2] = {greater(lesser(from, from + run), 0),
                      lesser(greater(from, from + run), length)};
    if (!(vec3_norm(vec3_cross(line, edge)) < PARALLEL * fabs(run)) || ends[0] > ends[1] ||
        fabs(vec3_dot(line, clipping->normal)) > PARALLEL)
        return;
    for (size_t i = 0; i < 2; i++) {
        struct vec3 on_axis = vec3_along(start, line, ends[i]), normal = clipping->normal;
        struct vec3 between = vec3_sub(vec3_along(p, edge, (ends[i] - from) / run), on_axis);
        if (radii > 0 && vec3_dot(between, normal) > radii / 2 && vec3_square(clipping->shift) == 0)
            normal = vec3_unit_or(between, normal);
        else if (vec3_norm(vec3_flatten(between, normal)) > OVERHANG + PARALLEL * radii)
            continue;
        add_point(clipping, vec3_along(on_axis, normal, features[0].radius), normal,
                  vec3_dot(between, normal) - radii);
    }
}

static bool is_flat(const struct feature *feature)
{
    return feature->count == 0 || feature->count > 2;
}

static void clip_features(struct clipping *clipping)
{
    struct vec3 normal = clipping->normal;
    struct feature features[2];
    find_feature(clipping->shapes[0], normal, &features[0]);
    find_feature(clipping->shapes[1], vec3_negate(normal), &features[1]);
    if (features[0].count == 2 && features[1].count == 2)
        add_shared_stretch(clipping, features);
    if (!is_flat(&features[0]) && !is_flat(&features[1]))
        return;

    /* One feature's outline is cut to the other, and then the other's corners are added. The
     * outline of a disc is only near its rim, so that is rather the one to cut to. */
    int base = !is_flat(&features[0]) || !features[1].count ||
               (features[0].count && features[1].disc > features[0].disc);
    struct region region;
    make_region(&features[base], base, normal, &region);
    bool whole = add_outline(clipping, &region, &features[!base]);
    add_near_vertices(clipping, &region);
    if (whole || !is_flat(&features[!base]))
        return;
    make_region(&features[!base], !base, normal, &region);
    for (size_t i = 0; i < features[base].count; i++)
        if (is_over(&region, normal, features[base].points[i]))
            add_over(clipping, &region, features[base].points[i]);
    add_near_vertices(clipping, &region);
}

double add_facing_points(const struct convex *a, const struct convex *b, struct vec3 normal,
                         struct vec3 shift, struct candidates *candidates)
{
    struct clipping clipping = {{a, b},   normal,    shift, margin_along(a, b, normal),
                                INFINITY, candidates};
    struct convex moved;
    if (vec3_square(shift) > 0) {
        moved = *b;
        moved.center = vec3_add(moved.center, shift);
        clipping.shapes[1] = &moved;
    }
    clip_features(&clipping);
    return clipping.least;
}

void add_manifold(const struct convex *a, const struct convex *b,
                  const struct separation *separation, struct candidates *candidates)
{
    struct vec3 normal = separation->normal, shift = separation->shift;
    double least = add_facing_points(a, b, normal, shift, candidates);
    if (least < separation->gap + CONTACT_SLOP / 10)
        return;
    struct clipping clipping = {{a, b}, normal,    shift, margin_along(a, b, normal),
                                least,  candidates};
    add_point(&clipping, separation->points[0], normal, separation->gap + vec3_dot(normal, shift));
}
