/* Finds what touches what. ODE's spaces give pairs in an order that depends on what moved before,
 * so bounds are compared here: those of whole models, then those of their shapes. */
#include "kernel/engine/ode/plugin.h"

/* Shapes rest this deep in each other, in metres, since ODE sees no contact across a gap. */
#define SKIN 1e-5

/* Slower than this, in m/s, nothing bounces. */
#define LEAST_BOUNCE 0.05

/* Things that are all put in one place touch in the square of their number. */
enum { MOST_TOUCHES = 20000, MORE_TOUCHES_PER_BODY = 32 };

static bool overlap(const double *a, const double *b)
{
    return a[0] <= b[1] && b[0] <= a[1] && a[2] <= b[3] && b[2] <= a[3] && a[4] <= b[5] &&
           b[4] <= a[5];
}

static void place_shapes(struct engine *engine, struct figure *figure)
{
    for (int k = 0; k < 6; k++)
        figure->bounds[k] = k % 2 ? -INFINITY : INFINITY;
    for (size_t i = 0; i < figure->shape_count; i++) {
        struct solid_shape *shape = &figure->shapes[i];
        shape->pose = pose_compose(engine->bodies[shape->body].state.pose, shape->in_body);
        place_geom(shape->geom, shape->pose);
        dGeomGetAABB(shape->geom, shape->bounds);
        for (int k = 0; k < 6; k++)
            if (k % 2 ? shape->bounds[k] > figure->bounds[k] : shape->bounds[k] < figure->bounds[k])
                figure->bounds[k] = shape->bounds[k];
    }
}

static bool are_jointed(const struct body *bodies, size_t a, size_t b)
{
    return a == b || bodies[a].parent == b || bodies[b].parent == a;
}

/* Also across a weld, where a twin stands for its link. */
static bool are_neighbours(const struct engine *engine, size_t a, size_t b)
{
    for (size_t i = 0; i < engine->coupling_count; i++) {
        const struct coupling *c = &engine->couplings[i];
        size_t other = c->child == a ? b : c->child == b ? a : NONE;
        if (c->joint == NONE && other != NONE &&
            (c->twins ? are_jointed(engine->bodies, c->parent, other) : c->parent == other))
            return true;
    }
    return are_jointed(engine->bodies, a, b);
}

static bool is_prescribed(const struct engine *engine, const struct solid_shape *shape)
{
    return shape->model != NONE && engine->world->models[shape->model].base == BASE_PRESCRIBED;
}

static bool may_touch(const struct engine *engine, const struct solid_shape *a,
                      const struct solid_shape *b)
{
    bool a_yields = engine->bodies[a->body].pushed, b_yields = engine->bodies[b->body].pushed;
    return (a_yields || b_yields) && (b_yields || !is_prescribed(engine, a)) &&
           (a_yields || !is_prescribed(engine, b)) && !are_neighbours(engine, a->body, b->body);
}

static void collide_shapes(struct engine *engine, const struct solid_shape *a,
                           const struct solid_shape *b)
{
    if (b->concave) {
        const struct solid_shape *mesh = b;
        b = a;
        a = mesh;
    }
    size_t count = a->concave ? collide_triangles(&engine->sifter, a, b, engine->candidates)
                              : find_manifold(a, b, true, engine->candidates);
    size_t most = MOST_TOUCHES + MORE_TOUCHES_PER_BODY * engine->body_count;
    if (engine->touch_count + count > most)
        dError(d_ERR_UNKNOWN,
               "too many shapes overlap, '%.100s' among them; the limit is %zu contacts",
               engine->world->models[b->model == NONE ? a->model : b->model].name, most);
    for (size_t i = 0; i < count; i++) {
        const dContactGeom *point = &engine->candidates[i];
        if (engine->touch_count == engine->touch_room)
            (void)ARENA_APPEND(&engine->arena, engine->touches, engine->touch_room);
        engine->touches[engine->touch_count++] = (struct touch){
            .contact = {{a->model, b->model},
                        {a->link, b->link},
                        vec3_load(point->pos),
                        vec3_unit(vec3_load(point->normal)),
                        .depth = point->depth},
            .bodies = {a->body, b->body},
            .row = NONE,
            .friction = fmin(a->shape->friction, b->shape->friction),
            .restitution = fmax(a->shape->restitution, b->shape->restitution),
        };
    }
}

static void collide_figures(struct engine *engine, const struct figure *one,
                            const struct figure *other)
{
    if (!overlap(one->bounds, other->bounds))
        return;
    for (size_t i = 0; i < one->shape_count; i++) {
        const struct solid_shape *a = &one->shapes[i];
        if (!overlap(a->bounds, other->bounds))
            continue;
        for (size_t k = one == other ? i + 1 : 0; k < other->shape_count; k++)
            if (overlap(a->bounds, other->shapes[k].bounds) &&
                may_touch(engine, a, &other->shapes[k]))
                collide_shapes(engine, a, &other->shapes[k]);
    }
}

static bool is_scenery(const struct engine *engine, size_t figure)
{
    return figure == engine->world->model_count || is_frozen(&engine->world->models[figure]) ||
           (engine->world->models[figure].base == BASE_FIXED &&
            engine->figures[figure].body_count == 1);
}

void make_lineup(struct engine *engine)
{
    size_t *next = engine->lineup = ARENA_NEW(&engine->arena, size_t, engine->figure_count);
    for (size_t i = 0; i < engine->figure_count; i++)
        if (is_scenery(engine, i))
            *next++ = i;
    engine->scenery_count = (size_t)(next - engine->lineup);
    for (size_t i = 0; i < engine->figure_count; i++)
        if (!is_scenery(engine, i))
            *next++ = i;
}

/* No two are level, so that the order does not depend on what it was before. */
static bool comes_before(const struct figure *figures, size_t a, size_t b)
{
    double one = figures[a].bounds[0], other = figures[b].bounds[0];
    return one < other || (one == other && a < b);
}

/* By insertion, since a step leaves them nearly in order. */
static void sort_along_x(const struct figure *figures, size_t *order, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        size_t taken = order[i], at = i;
        for (; at > 0 && comes_before(figures, taken, order[at - 1]); at--)
            order[at] = order[at - 1];
        order[at] = taken;
    }
}

void find_touches(struct engine *engine)
{
    struct figure *figures = engine->figures;
    size_t *lineup = engine->lineup, first = engine->scenery_count, end = engine->figure_count;
    engine->touch_count = 0;
    for (size_t i = engine->scenery_moved ? 0 : first; i < end; i++)
        place_shapes(engine, &figures[lineup[i]]);
    engine->scenery_moved = false;
    sort_along_x(figures, lineup + first, end - first);
    for (size_t i = first; i < end; i++) {
        const struct figure *own = &figures[lineup[i]];
        for (size_t k = 0; k < first; k++)
            collide_figures(engine, &figures[lineup[k]], own);
        if (engine->world->models[lineup[i]].self_collide)
            collide_figures(engine, own, own);
        for (size_t k = i + 1; k < end && figures[lineup[k]].bounds[0] <= own->bounds[1]; k++) {
            const struct figure *other = &figures[lineup[k]];
            collide_figures(engine, own < other ? own : other, own < other ? other : own);
        }
    }
}

void add_contact_rows(struct engine *engine)
{
    for (size_t i = 0; i < engine->touch_count; i++) {
        struct touch *touch = &engine->touches[i];
        const struct contact *contact = &touch->contact;
        struct row row = {
            ROW_CONTACT,     touch->bodies[1], touch->bodies[0],   contact->position,
            contact->normal, .limit = ONE_WAY, .may_repeat = true, .friction = touch->friction};
        double depth = contact->depth < 0 ? contact->depth : fmax(contact->depth - SKIN, 0);
        double approach = vec3_dot(row.direction,
                                   vec3_sub(velocity_at(&engine->bodies[row.other].now, row.point),
                                            velocity_at(&engine->bodies[row.body].now, row.point)));
        row.target = backing_speed(engine, depth);
        if (touch->restitution > 0 && approach > LEAST_BOUNCE)
            row.target = fmax(row.target, touch->restitution * approach);
        guess_friction(engine, &row);
        touch->row = add_row(engine, row);
    }
}
