#include "adapters/optics/raster.h"

#include <float.h>
#include <string.h>

/* Beyond this many facets in a cell, Embree is quicker. */
enum { CROWD = 96 };

/* Of a cell's side. A place that rounding puts into the next cell still finds its facets. */
#define CELL_MARGIN 0.02

struct raster_cell {
    uint32_t first; /* an entry, or 0 */
    uint16_t count, flags;
};

struct raster_entry {
    int32_t outline;
    uint32_t next;
    int32_t most; /* the rank of the outline's, which is then often not fetched */
};

struct vertex {
    struct vec3 at; /* X, Y and W, with X / W and Y / W in cells from the grid's corner */
    struct vec3 image;
    double n;
};

/* Cells from `low` up to and including `high`. */
struct span {
    int32_t low[2], high[2];
    bool is_ahead; /* all of its vertices are in front of the eye */
};

/* A whole number that sorts as the float does. The compiler vectorises a minimum only of those. */
INLINE int32_t rank_of(float value)
{
    union {
        float real;
        int32_t bits;
    } number = {value};
    return number.bits ^ (number.bits >> 31 & INT32_MAX);
}

INLINE struct vertex project(const struct raster_grid *grid, struct vec3 point)
{
    double v[4], scale = 1 / (double)grid->cell_size;
    for (int k = 0; k < 4; k++)
        v[k] = vec3_dot(grid->rows[k], point) + grid->constants[k];
    return (struct vertex){
        {(v[0] - grid->corner[0] * v[2]) * scale, (v[1] - grid->corner[1] * v[2]) * scale, v[2]},
        {v[0], v[1], v[2]},
        v[3]};
}

/* The cells that the convex hull of the vertices may cover. False if there are none. */
INLINE bool find_span(const struct raster_grid *grid, const struct vertex *vertices, int count,
                      struct span *span)
{
    unsigned all_outside = ~0u, any_outside = 0;
    for (int i = 0; i < count; i++) {
        struct vec3 v = vertices[i].at;
        unsigned outside =
            (unsigned)((v.z > 0 ? 0 : 1) | (v.x < 0) << 1 | (v.y < 0) << 2 |
                       (v.x > grid->counts[0] * v.z) << 3 | (v.y > grid->counts[1] * v.z) << 4);
        all_outside &= outside, any_outside |= outside;
    }
    if (all_outside)
        return false;
    span->is_ahead = !(any_outside & 1);
    for (int k = 0; k < 2; k++) {
        float last = (float)(grid->counts[k] - 1), low = last, high = 0;
        for (int i = 0; i < count; i++) {
            float place = (float)((k ? vertices[i].at.y : vertices[i].at.x) / vertices[i].at.z);
            low = smaller(place - (float)CELL_MARGIN, low);
            high = larger(place + (float)CELL_MARGIN, high);
        }
        span->low[k] = span->is_ahead ? (int32_t)larger(low, 0) : 0;
        span->high[k] = (int32_t)(span->is_ahead ? smaller(high, last) : last);
    }
    return true;
}

/* The weights w of the corners v, for which w0 v0 + w1 v1 + w2 v2 = (x, y, 1), by Cramer's rule.
 * False for a triangle that is seen edge on. */
INLINE bool find_outline(const struct raster_grid *grid, const struct vertex v[3],
                         const struct span *span, struct outline *outline)
{
    double scale = 1 / vec3_dot(v[0].image, vec3_cross(v[1].image, v[2].image)), reach[2];
    if (!isfinite(scale))
        return false;
    for (int k = 0; k < 2; k++)
        reach[k] = larger(fabsf(grid->corner[k] + grid->cell_size * (float)span->low[k]),
                          fabsf(grid->corner[k] + grid->cell_size * (float)(span->high[k] + 1)));
    struct vec3 nearness = {0};
    outline->least = INFINITY, outline->most = -INFINITY;
    for (int k = 0; k < 3; k++) {
        struct vec3 w = vec3_scale(vec3_cross(v[(k + 1) % 3].image, v[(k + 2) % 3].image), scale);
        nearness = vec3_add(nearness, vec3_scale(w, v[k].n));
        /* Widened by more than single precision rounds off, so no ray slips between two facets. */
        w.z += 2 * FLT_EPSILON * (fabs(w.x) * reach[0] + fabs(w.y) * reach[1] + fabs(w.z));
        vec3_narrow(outline->weights[k], w);
        float own = (float)(v[k].n / v[k].image.z);
        outline->least = smaller(span->is_ahead ? own : 0, outline->least);
        outline->most = larger(span->is_ahead ? own : INFINITY, outline->most);
    }
    vec3_narrow(outline->nearness, nearness);
    return true;
}

/* Enters the next outline in the cells that it touches or, with `flags`, sets those there. */
INLINE void cover(struct raster *raster, const struct span *span, unsigned flags)
{
    const struct raster_grid *grid = &raster->grid;
    const struct outline *outline = &raster->outlines[raster->outline_count];
    /* Each weight at the corner of cell (0, 0) where it is largest, and its rise for each cell. */
    double best[3], rise[3][2];
    for (int k = 0; k < 3; k++) {
        best[k] = outline->weights[k][2];
        for (int axis = 0; axis < 2; axis++) {
            double slope = outline->weights[k][axis];
            rise[k][axis] = slope * grid->cell_size;
            best[k] += slope * grid->corner[axis] +
                       rise[k][axis] * (slope > 0 ? 1 + CELL_MARGIN : -CELL_MARGIN);
        }
    }
    for (int32_t y = span->low[1]; y <= span->high[1]; y++) {
        raster->visits_left -= span->high[0] - span->low[0] + 1;
        for (int32_t x = span->low[0]; x <= span->high[0]; x++) {
            bool misses = false;
            for (int k = 0; k < 3; k++)
                misses |= best[k] + rise[k][1] * y + rise[k][0] * x < 0;
            if (misses)
                continue;
            struct raster_cell *cell = &raster->cells[y * grid->counts[0] + x];
            if (flags || cell->count == CROWD || raster->entry_count == raster->entry_room) {
                cell->flags |= (uint16_t)(flags ? flags : TRACE_STATIC);
                continue;
            }
            raster->entries[raster->entry_count] = (struct raster_entry){
                (int32_t)raster->outline_count, cell->first, rank_of(outline->most)};
            cell->first = (uint32_t)raster->entry_count++;
            cell->count++;
        }
    }
}

INLINE bool add_triangle(struct raster *raster, const struct vertex v[3], unsigned flags)
{
    struct span span;
    if (!find_span(&raster->grid, v, 3, &span) ||
        !find_outline(&raster->grid, v, &span, &raster->outlines[raster->outline_count]))
        return false;
    cover(raster, &span, flags);
    return true;
}

void raster_mark_box(struct raster *raster, struct vec3 center, const struct vec3 half[3],
                     unsigned flags)
{
    if (raster->visits_left < 0) {
        raster->everywhere |= flags;
        return;
    }
    struct vertex corners[8];
    for (int i = 0; i < 8; i++) {
        struct vec3 corner = center;
        for (int k = 0; k < 3; k++) /* a little larger, for rounding */
            corner = vec3_add(corner, vec3_scale(half[k], i >> k & 1 ? 1.01 : -1.01));
        corners[i] = project(&raster->grid, corner);
    }
    struct span span;
    if (!find_span(&raster->grid, corners, 8, &span))
        return;
    if (span.is_ahead) { /* weights of zero cover the whole span */
        raster->outlines[raster->outline_count] = (struct outline){0};
        cover(raster, &span, flags);
        return;
    }
    for (const uint32_t *t = BOX_TRIANGLES; t < BOX_TRIANGLES + COUNT_OF(BOX_TRIANGLES); t += 3)
        add_triangle(raster, (struct vertex[]){corners[t[0]], corners[t[1]], corners[t[2]]}, flags);
}

VECTORISED static void add_facets(struct raster *raster, const struct body *body)
{
    for (uint32_t i = 0; i < body->facet_count && raster->visits_left >= 0; i++) {
        struct vec3 points[3];
        struct vertex vertices[3];
        for (uint32_t k = 0; k < 3; k++) {
            const float *xyz = body->vertices[body->indices[3 * i + k]];
            points[k] = (struct vec3){xyz[0], xyz[1], xyz[2]};
            vertices[k] = project(&raster->grid, points[k]);
        }
        if (!add_triangle(raster, vertices, 0))
            continue;
        struct outline *outline = &raster->outlines[raster->outline_count++];
        outline->facet = i;
        vec3_narrow(outline->face,
                    vec3_cross(vec3_sub(points[1], points[0]), vec3_sub(points[2], points[0])));
    }
}

void raster_free(struct raster *raster)
{
    arena_free(&raster->arena);
    *raster = (struct raster){0};
}

void raster_begin(struct raster *raster, const struct raster_grid *grid, const struct body *body,
                  size_t most_shapes)
{
    bool fits = body->facet_count + body->quadric_count <= most_shapes;
    size_t cells = (size_t)grid->counts[0] * (size_t)grid->counts[1];
    size_t outlines = (fits ? body->facet_count : 0) + 1;
    if (cells > raster->cell_room || outlines > raster->outline_room) {
        raster_free(raster);
        raster->cell_room = cells, raster->outline_room = outlines;
        raster->entry_room = fits ? 8 * (cells + outlines) : 1;
        raster->cells = ARENA_NEW(&raster->arena, struct raster_cell, cells);
        raster->entries = ARENA_NEW(&raster->arena, struct raster_entry, raster->entry_room);
        raster->outlines = ARENA_NEW(&raster->arena, struct outline, outlines);
    }
    memset(raster->cells, 0, cells * sizeof *raster->cells);
    raster->grid = *grid;
    raster->entry_count = 1;
    raster->outline_count = 0;
    raster->visits_left = (int64_t)(128 * cells + 8 * outlines);
    if (fits)
        add_facets(raster, body);
    raster->everywhere = !fits || raster->visits_left < 0 ? TRACE_STATIC : 0;
    for (size_t i = 0; i < body->quadric_count && !raster->everywhere; i++) {
        const struct quadric *round = &body->quadrics[i];
        raster_mark_box(raster, round->center,
                        (struct vec3[]){vec3_scale(round->axes[0], round->half.x),
                                        vec3_scale(round->axes[1], round->half.y),
                                        vec3_scale(round->axes[2], round->half.z)},
                        TRACE_STATIC);
    }
}

INLINE void test_outline(const struct outline *restrict outline, int32_t index,
                         struct raster_query *restrict query)
{
    FOR_LANES (i) {
        float x = query->x[i], y = query->y[i];
        float inside = smaller(
            linear_at(outline->weights[0], x, y),
            smaller(linear_at(outline->weights[1], x, y), linear_at(outline->weights[2], x, y)));
        /* The clamp is for a facet seen nearly edge on, whose plane is steep in the image. */
        float nearness =
            smaller(larger(linear_at(outline->nearness, x, y), outline->least), outline->most);
        int32_t hit =
            -((inside >= 0) & (nearness > query->nearness[i]) & (nearness <= query->limit[i]));
        query->nearness[i] = pick(hit, nearness, query->nearness[i]);
        query->outline[i] = pick_whole(hit, index, query->outline[i]);
    }
}

VECTORISED unsigned raster_find(const struct raster *raster, struct raster_query *restrict query)
{
    const struct raster_grid *grid = &raster->grid;
    float scale = 1 / grid->cell_size,
          last[2] = {(float)(grid->counts[0] - 1), (float)(grid->counts[1] - 1)};
    int32_t cells[LANES];
    int32_t floor = INT32_MAX; /* no lane is changed by a facet that is nowhere nearer */
    uint32_t left = 0;
    FOR_LANES (i) {
        float x = smaller(larger((query->x[i] - grid->corner[0]) * scale, 0), last[0]);
        float y = smaller(larger((query->y[i] - grid->corner[1]) * scale, 0), last[1]);
        cells[i] = (int32_t)y * grid->counts[0] + (int32_t)x;
        query->outline[i] = -1;
        int32_t takes_part = -(query->nearness[i] < query->limit[i]);
        int32_t rank = pick_whole(takes_part, rank_of(query->nearness[i]), INT32_MAX);
        floor = rank < floor ? rank : floor;
        left |= lane_bit(i) & (uint32_t)takes_part;
    }
    unsigned flags = raster->everywhere;
    while (left) {
        int32_t index = cells[__builtin_ctz(left)];
        struct raster_cell cell = raster->cells[index];
        left &= ~lanes_equal(cells, index);
        flags |= cell.flags;
        for (uint32_t at = cell.first; at && !(flags & TRACE_STATIC);) {
            struct raster_entry entry = raster->entries[at];
            if (entry.most > floor)
                test_outline(&raster->outlines[entry.outline], entry.outline, query);
            at = entry.next;
        }
    }
    return flags;
}
