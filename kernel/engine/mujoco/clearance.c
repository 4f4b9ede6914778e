/* Tells cheaply that nothing is near anything else, as for an arm in free space or a drone in
 * flight. MuJoCo's own search, a sixth of such a step, would then find no contact: it drops every
 * pair whose bounding spheres are apart, and the boxes here enclose those spheres. */
#include "kernel/engine/mujoco/plugin.h"

/* In metres; far more than rounding can move a bound. */
#define SLACK 1e-4

/* The shapes of one model. */
struct clump {
    struct box bounds;
    bool pushed; /* by contacts, in some part */
    size_t geom_count;
    size_t *geoms;
};

struct clearance {
    size_t plane_count, clump_count;
    size_t *planes;
    struct clump **clumps; /* by their least x, as last seen */
};

struct clearance *clearance_new(struct engine *engine)
{
    const struct world *world = engine->setup.world;
    const mjModel *m = engine->model;
    for (size_t i = 0; i < world->model_count; i++)
        if (world->models[i].native || world->models[i].self_collide)
            return NULL;
    struct arena *arena = &engine->arena;
    struct clearance *clearance = ARENA_NEW(arena, struct clearance, 1);
    struct clump *clumps = ARENA_NEW(arena, struct clump, world->model_count);
    clearance->clumps = ARENA_NEW(arena, struct clump *, world->model_count);
    for (size_t geom = 0; geom < (size_t)m->ngeom; geom++) {
        if (m->geom_type[geom] == mjGEOM_PLANE) {
            *ARENA_APPEND(arena, clearance->planes, clearance->plane_count) = geom;
        } else if (m->geom_contype[geom] || m->geom_conaffinity[geom]) {
            struct clump *clump = &clumps[engine->owners[geom].model];
            if (clump->geom_count == 0)
                clearance->clumps[clearance->clump_count++] = clump;
            *ARENA_APPEND(arena, clump->geoms, clump->geom_count) = geom;
            clump->pushed |= m->geom_contype[geom] != 0;
        }
    }
    return clearance;
}

static bool is_above(const mjModel *m, const mjData *d, const struct clump *clump, size_t plane)
{
    const mjtNum *frame = d->geom_xmat + 9 * plane;
    struct vec3 normal = {frame[2], frame[5], frame[8]};
    double level = vec3_dot(normal, vec3_load(d->geom_xpos + 3 * plane)) + SLACK;
    for (const size_t *geom = clump->geoms; geom < clump->geoms + clump->geom_count; geom++)
        if (m->geom_contype[*geom] &&
            vec3_dot(normal, vec3_load(d->geom_xpos + 3 * *geom)) - m->geom_rbound[*geom] < level)
            return false;
    return true;
}

static void enclose(const mjModel *m, const mjData *d, struct clump *clump)
{
    struct box box = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    for (const size_t *geom = clump->geoms; geom < clump->geoms + clump->geom_count; geom++) {
        const mjtNum *center = d->geom_xpos + 3 * *geom;
        double radius = m->geom_rbound[*geom] + SLACK;
#pragma GCC unroll 3
        for (size_t i = 0; i < 3; i++) {
            box.low[i] = mjMIN(box.low[i], center[i] - radius);
            box.high[i] = mjMAX(box.high[i], center[i] + radius);
        }
    }
    clump->bounds = box;
}

/* The order hardly changes in a step, so sorting by insertion is one pass. */
static bool are_apart(const mjModel *m, const mjData *d, struct clump **clumps, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct clump *clump = clumps[i];
        enclose(m, d, clump);
        size_t at = i;
        for (; at > 0 && clumps[at - 1]->bounds.low[0] > clump->bounds.low[0]; at--)
            clumps[at] = clumps[at - 1];
        clumps[at] = clump;
    }
    for (size_t i = 0; i < count; i++) {
        const struct clump *clump = clumps[i];
        for (size_t j = i + 1; j < count && clumps[j]->bounds.low[0] <= clump->bounds.high[0]; j++)
            if ((clump->pushed || clumps[j]->pushed) && overlap(&clump->bounds, &clumps[j]->bounds))
                return false;
    }
    return true;
}

bool all_is_clear(struct clearance *clearance, const mjModel *m, const mjData *d)
{
    for (size_t i = 0; i < clearance->clump_count; i++)
        for (size_t plane = 0; plane < clearance->plane_count; plane++)
            if (!is_above(m, d, clearance->clumps[i], clearance->planes[plane]))
                return false;
    return clearance->clump_count < 2 || are_apart(m, d, clearance->clumps, clearance->clump_count);
}
