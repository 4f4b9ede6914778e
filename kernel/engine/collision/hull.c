/* The convex hull of a mesh, from Qhull. Facets that are in one plane, as far as single precision
 * can tell, become one face. */
#include <libqhull_r/qhull_ra.h>

#include "kernel/engine/collision/convex.h"

/* As a share of the largest coordinate. */
#define COPLANAR 4e-7

/* Up to this many vertices, looking at all is quicker than climbing. */
enum { FEW_VERTICES = 12 };

struct pairing {
    uint32_t vertex, item;
};

struct projected {
    double x, y;
    uint32_t point;
};

/* Until the end, vertices go by their index in `points`. */
struct builder {
    struct arena scratch;
    size_t point_count;
    struct vec3 *points;
    double tolerance;
    size_t face_count, corner_count, edge_count, membership_count, member_count;
    struct hull_face *faces;
    uint32_t *corners;
    struct pairing *edges, *memberships; /* a vertex with a neighbour, and with a face */
    struct projected *members, *outline; /* of the face in the making */
    size_t *last_face;                   /* that each point was a member of, plus 1 */
};

static int compare_projected(const void *left, const void *right)
{
    const struct projected *a = left, *b = right;
    if (a->x != b->x)
        return a->x < b->x ? -1 : 1;
    if (a->y != b->y)
        return a->y < b->y ? -1 : 1;
    return a->point < b->point ? -1 : 1;
}

static bool turns_left(struct projected a, struct projected b, struct projected c)
{
    return (b.x - a.x) * (c.y - a.y) > (b.y - a.y) * (c.x - a.x);
}

static void add_member(struct builder *builder, uint32_t point)
{
    if (builder->last_face[point] != builder->face_count + 1)
        builder->members[builder->member_count++].point = point;
    builder->last_face[point] = builder->face_count + 1;
}

/* Makes a face of the members. Its outline is found by Andrew's monotone chain. */
static void add_face(struct builder *builder, struct vec3 normal)
{
    struct projected *members = builder->members, *outline = builder->outline;
    struct vec3 u = vec3_perpendicular(normal), v = vec3_cross(normal, u);
    size_t count = builder->member_count, length = 0;
    for (size_t i = 0; i < count; i++) {
        struct vec3 point = builder->points[members[i].point];
        members[i].x = vec3_dot(point, u), members[i].y = vec3_dot(point, v);
        *ARENA_APPEND(&builder->scratch, builder->memberships, builder->membership_count) =
            (struct pairing){members[i].point, (uint32_t)builder->face_count};
    }
    qsort(members, count, sizeof *members, compare_projected);
    for (size_t i = 0, fixed = 1; i + 1 < 2 * count; i++) {
        struct projected next = members[i < count ? i : 2 * count - 2 - i];
        if (i == count)
            fixed = length;
        while (length > fixed && !turns_left(outline[length - 2], outline[length - 1], next))
            length--;
        outline[length++] = next;
    }
    length -= length > 1;
    *ARENA_APPEND(&builder->scratch, builder->faces, builder->face_count) =
        (struct hull_face){normal, {(uint32_t)builder->corner_count, (uint32_t)length}};
    for (size_t i = 0; i < length; i++)
        *ARENA_APPEND(&builder->scratch, builder->corners, builder->corner_count) =
            outline[i].point;
    builder->member_count = 0;
}

static void add_edge(struct builder *builder, uint32_t from, uint32_t to)
{
    *ARENA_APPEND(&builder->scratch, builder->edges, builder->edge_count) =
        (struct pairing){from, to};
}

static struct vec3 furthest_from(const struct builder *builder, struct vec3 origin,
                                 struct vec3 ignored, struct vec3 also_ignored)
{
    struct vec3 best = {0};
    for (size_t i = 0; i < builder->point_count; i++) {
        struct vec3 way = vec3_sub(builder->points[i], origin);
        way = vec3_flatten(vec3_flatten(way, ignored), also_ignored);
        if (vec3_square(way) > vec3_square(best))
            best = way;
    }
    return best;
}

/* Finds the normal of a plane through three points that are far apart, and tells if it has all. */
static bool is_flat(const struct builder *builder, struct vec3 *normal)
{
    struct vec3 none = {0}, origin = builder->points[0];
    struct vec3 u =
        vec3_unit_or(furthest_from(builder, origin, none, none), (struct vec3){1, 0, 0});
    struct vec3 side = furthest_from(builder, origin, u, none);
    struct vec3 v =
        vec3_norm(side) > builder->tolerance ? vec3_unit_or(side, none) : vec3_perpendicular(u);
    *normal = vec3_cross(u, v);
    return vec3_norm(furthest_from(builder, origin, u, v)) <= builder->tolerance;
}

static void add_both_sides(struct builder *builder, struct vec3 normal)
{
    for (int side = 0; side < 2; side++) {
        for (uint32_t i = 0; i < builder->point_count; i++)
            add_member(builder, i);
        add_face(builder, side ? vec3_negate(normal) : normal);
    }
    const uint32_t *ring = builder->corners;
    for (size_t i = 0, count = builder->faces[0].corners.count; i < count; i++) {
        add_edge(builder, ring[i], ring[(i + 1) % count]);
        add_edge(builder, ring[(i + 1) % count], ring[i]);
    }
    for (size_t i = builder->faces[1].corners.first; i < builder->corner_count; i++)
        add_edge(builder, ring[i], ring[0]); /* in case rounding made the outlines differ */
}

struct facet_entry {
    facetT *facet;
    double area;
    size_t first_edge, edge_count;
    bool taken;
};

static int compare_areas(const void *left, const void *right)
{
    const struct facet_entry *a = left, *b = right;
    if (a->area != b->area)
        return a->area > b->area ? -1 : 1;
    return a->first_edge < b->first_edge ? -1 : 1;
}

static struct facet_entry read_facet(struct builder *builder, qhT *qh, facetT *facet)
{
    setT *ring = qh_facet3vertex(qh, facet);
    size_t count = (size_t)qh_setsize(qh, ring);
    struct facet_entry entry = {facet, 0, builder->edge_count, count, false};
    struct vec3 area = {0};
    for (size_t i = 0; i < count; i++) {
        const vertexT *one = ring->e[i].p, *next = ring->e[(i + 1) % count].p;
        uint32_t from = (uint32_t)qh_pointid(qh, one->point);
        uint32_t to = (uint32_t)qh_pointid(qh, next->point);
        add_edge(builder, from, to);
        area = vec3_add(area, vec3_cross(builder->points[from], builder->points[to]));
    }
    qh_settempfree(qh, &ring);
    entry.area = vec3_norm(area);
    return entry;
}

static bool is_in_plane(const struct builder *builder, const struct facet_entry *entry,
                        const facetT *plane)
{
    struct vec3 normal = vec3_load(plane->normal);
    for (size_t i = 0; i < entry->edge_count; i++) {
        struct vec3 point = builder->points[builder->edges[entry->first_edge + i].vertex];
        if (fabs(vec3_dot(normal, point) + plane->offset) > builder->tolerance)
            return false;
    }
    return vec3_dot(normal, vec3_load(entry->facet->normal)) > 0;
}

/* The largest facets go first, since their planes are the most exact. */
static void merge_facets(struct builder *builder, qhT *qh)
{
    struct facet_entry *entries =
        ARENA_NEW(&builder->scratch, struct facet_entry, (size_t)qh->num_facets);
    size_t count = 0, *queue = ARENA_NEW(&builder->scratch, size_t, (size_t)qh->num_facets);
    size_t *by_id = ARENA_NEW(&builder->scratch, size_t, qh->facet_id);
    for (facetT *facet = qh->facet_list; facet && facet->next; facet = facet->next)
        entries[count++] = read_facet(builder, qh, facet);
    qsort(entries, count, sizeof *entries, compare_areas);
    for (size_t i = 0; i < count; i++)
        by_id[entries[i].facet->id] = i;
    for (size_t seed = 0; seed < count; seed++) {
        if (entries[seed].taken)
            continue;
        entries[queue[0] = seed].taken = true;
        for (size_t next = 0, queued = 1; next < queued; next++) {
            const struct facet_entry *entry = &entries[queue[next]];
            for (size_t i = 0; i < entry->edge_count; i++)
                add_member(builder, builder->edges[entry->first_edge + i].vertex);
            for (const setelemT *beside = entry->facet->neighbors->e; beside->p; beside++) {
                size_t other = by_id[((const facetT *)beside->p)->id];
                if (!entries[other].taken &&
                    is_in_plane(builder, &entries[other], entries[seed].facet))
                    entries[queue[queued++] = other].taken = true;
            }
        }
        add_face(builder, vec3_load(entries[seed].facet->normal));
    }
}

static bool run_qhull(struct builder *builder, char *command)
{
    char messages[256];
    FILE *silence = fmemopen(messages, sizeof messages, "w");
    qhT *qh = ARENA_NEW(&builder->scratch, qhT, 1);
    double *coordinates = ARENA_NEW(&builder->scratch, double, 3 * builder->point_count);
    for (size_t i = 0; i < builder->point_count; i++)
        vec3_store(coordinates + 3 * i, builder->points[i]);
    qh_zero(qh, silence);
    bool made = qh_new_qhull(qh, 3, (int)builder->point_count, coordinates, False, command, NULL,
                             silence) == 0;
    if (made)
        merge_facets(builder, qh);
    int blocks, bytes;
    qh_freeqhull(qh, False);
    qh_memfreeshort(qh, &blocks, &bytes);
    if (silence)
        fclose(silence);
    return made;
}

/* Keeps the points that have edges, and lists each one's neighbours and faces. */
static void pack(struct builder *builder, struct hull *hull, struct arena *arena)
{
    struct hull_vertex *all =
        ARENA_NEW(&builder->scratch, struct hull_vertex, builder->point_count);
    uint32_t *numbers = ARENA_NEW(&builder->scratch, uint32_t, builder->point_count);
    for (size_t i = 0; i < builder->edge_count; i++)
        all[builder->edges[i].vertex].neighbours.count++;
    for (size_t i = 0; i < builder->membership_count; i++)
        all[builder->memberships[i].vertex].faces.count++;
    uint32_t used = (uint32_t)builder->corner_count;
    for (size_t i = 0; i < builder->point_count; i++) {
        struct hull_vertex vertex = all[i];
        numbers[i] = vertex.neighbours.count ? (uint32_t)hull->vertex_count++ : UINT32_MAX;
        if (numbers[i] == UINT32_MAX)
            continue;
        all[numbers[i]] = (struct hull_vertex){
            builder->points[i], {used, 0}, {used + vertex.neighbours.count, 0}};
        used += vertex.neighbours.count + vertex.faces.count;
    }
    hull->vertices = ARENA_COPY(arena, all, hull->vertex_count);
    hull->face_count = builder->face_count;
    hull->faces = ARENA_COPY(arena, builder->faces, builder->face_count);
    hull->indices = ARENA_NEW(arena, uint32_t, used);
    for (size_t i = 0; i < builder->corner_count; i++)
        hull->indices[i] = numbers[builder->corners[i]];
    for (size_t i = 0; i < builder->edge_count; i++) {
        struct index_range *range = &hull->vertices[numbers[builder->edges[i].vertex]].neighbours;
        hull->indices[range->first + range->count++] = numbers[builder->edges[i].item];
    }
    for (size_t i = 0; i < builder->membership_count; i++) {
        uint32_t number = numbers[builder->memberships[i].vertex];
        if (number == UINT32_MAX)
            continue;
        struct index_range *range = &hull->vertices[number].faces;
        hull->indices[range->first + range->count++] = builder->memberships[i].item;
    }
}

static struct vec3 corner_of(const struct hull *hull, const struct hull_face *face, size_t index)
{
    return hull->vertices[hull->indices[face->corners.first + index]].position;
}

/* By tetrahedra from the mean of the vertices. */
static void measure(struct hull *hull, double tolerance)
{
    struct vec3 mean = {0}, moment = {0};
    for (size_t i = 0; i < hull->vertex_count; i++)
        mean = vec3_along(mean, hull->vertices[i].position, 1 / (double)hull->vertex_count);
    FOR_EACH (face, hull->faces, hull->face_count) {
        for (size_t i = 2; i < face->corners.count; i++) {
            struct vec3 p = vec3_sub(corner_of(hull, face, 0), mean);
            struct vec3 q = vec3_sub(corner_of(hull, face, i - 1), mean);
            struct vec3 r = vec3_sub(corner_of(hull, face, i), mean);
            double volume = fabs(vec3_dot(p, vec3_cross(q, r))) / 6;
            hull->volume += volume;
            moment = vec3_along(moment, vec3_add(p, vec3_add(q, r)), volume / 4);
        }
    }
    hull->centroid = vec3_along(mean, moment, 1 / (hull->volume + pow(tolerance, 3) + 1e-300));
    hull->inner_radius = INFINITY;
    FOR_EACH (face, hull->faces, hull->face_count) {
        double way = vec3_dot(face->normal, vec3_sub(corner_of(hull, face, 0), hull->centroid));
        hull->inner_radius = clamp(way, 0, hull->inner_radius);
    }
}

static uint32_t furthest_of_all(const struct hull *hull, struct vec3 direction)
{
    uint32_t best = 0;
    double most = -INFINITY;
    for (uint32_t i = 0; i < hull->vertex_count; i++) {
        double height = vec3_dot(hull->vertices[i].position, direction);
        if (height > most)
            most = height, best = i;
    }
    return best;
}

const struct hull *hull_new(const struct mesh *mesh, struct vec3 middle, struct arena *arena)
{
    struct builder builder = {.point_count = mesh->vertex_count ? mesh->vertex_count : 1};
    builder.points = ARENA_NEW(&builder.scratch, struct vec3, builder.point_count);
    builder.members = ARENA_NEW(&builder.scratch, struct projected, builder.point_count);
    builder.outline = ARENA_NEW(&builder.scratch, struct projected, 2 * builder.point_count);
    builder.last_face = ARENA_NEW(&builder.scratch, size_t, builder.point_count);
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        struct vec3 point = mesh_vertex(mesh, i), far = vec3_abs(point);
        if (!isfinite(vec3_square(point)))
            continue;
        builder.points[i] = vec3_sub(point, middle);
        builder.tolerance =
            greater(builder.tolerance, COPLANAR * greater(far.x, greater(far.y, far.z)));
    }
    struct vec3 normal;
    if (is_flat(&builder, &normal) ||
        !(run_qhull(&builder, (char[]){"qhull"}) || run_qhull(&builder, (char[]){"qhull QJ"})))
        add_both_sides(&builder, normal);
    struct hull *hull = ARENA_NEW(arena, struct hull, 1);
    pack(&builder, hull, arena);
    measure(hull, builder.tolerance);
    size_t cell = 0;
    for (int x = -1; x <= 1; x++)
        for (int y = -1; y <= 1; y++)
            for (int z = -1; z <= 1; z++)
                hull->starts[cell++] = furthest_of_all(hull, (struct vec3){x, y, z});
    arena_free(&builder.scratch);
    return hull;
}

static int third_of(double value, double threshold)
{
    return 1 + (value > threshold) - (value < -threshold);
}

/* On a convex surface, a vertex with no higher neighbour is the highest. */
uint32_t hull_furthest(const struct hull *hull, struct vec3 direction)
{
    if (hull->vertex_count <= FEW_VERTICES)
        return furthest_of_all(hull, direction);
    struct vec3 lean = vec3_abs(direction);
    double threshold = 0.4 * greater(lean.x, greater(lean.y, lean.z));
    uint32_t best =
        hull->starts[9 * third_of(direction.x, threshold) + 3 * third_of(direction.y, threshold) +
                     third_of(direction.z, threshold)];
    double most = vec3_dot(hull->vertices[best].position, direction);
    for (uint32_t from = UINT32_MAX; from != best;) {
        struct index_range around = hull->vertices[from = best].neighbours;
        for (uint32_t i = 0; i < around.count; i++) {
            uint32_t other = hull->indices[around.first + i];
            double height = vec3_dot(hull->vertices[other].position, direction);
            if (height > most)
                most = height, best = other;
        }
    }
    return best;
}
