/* Decides what can meet what, and makes a geom of each shape that can meet anything. */
#include <pthread.h>
#include <string.h>

#include "kernel/engine/collision/detector.h"
#include "kernel/model/mounting.h"

/* The hull of fixed scenery with more vertices is not worth its time to load. */
enum { MOST_SCENERY_HULL = 4000 };

/* Whether forces move the body whose topmost link is `top`. They move no link of a static model. */
static bool is_dynamic(const struct model *model, size_t top)
{
    if (model->held && model->base == BASE_FIXED)
        return false;
    return model->base == BASE_FREE || top != model->order[0];
}

/* Of one link. Links are numbered through all models. */
struct link_info {
    size_t body, parent; /* the topmost link that it is fixed to, and that of the body above */
    bool dynamic, moves, prescribed, wanted;
    size_t entry;
};

struct geom_builder {
    struct arena scratch;
    size_t *first_links; /* of each model */
    struct link_info *links;
    size_t geom_count;
    struct geom *geoms;
};

static void classify_links(struct geom_builder *builder, const struct world *world)
{
    size_t count = 0;
    builder->first_links = ARENA_NEW(&builder->scratch, size_t, world->model_count);
    for (size_t m = 0; m < world->model_count; count += world->models[m++].link_count)
        builder->first_links[m] = count;
    builder->links = ARENA_NEW(&builder->scratch, struct link_info, count);
    for (size_t m = 0; m < world->model_count; m++) {
        const struct model *model = &world->models[m];
        size_t first = builder->first_links[m];
        for (size_t i = 0; i < model->link_count; i++) {
            size_t link = model->order[i];
            struct link_info info = {.body = first + link, .parent = NONE};
            if (model->links[link].joint != NONE) {
                const struct joint *joint = &model->joints[model->links[link].joint];
                if (joint->axis_count)
                    info.parent = builder->links[first + joint->parent].body;
                else
                    info = builder->links[first + joint->parent];
            }
            info.dynamic = is_dynamic(model, info.body - first);
            info.prescribed = model->base == BASE_PRESCRIBED || model->links[link].mocap ||
                              (info.prescribed && !info.dynamic);
            info.moves = info.dynamic || info.prescribed;
            builder->links[first + link] = info;
        }
    }
}

/* The base of a model that rides on another is part of that one's body, as with a fixed joint. */
static void join_to_parent(struct geom_builder *builder, const struct world *world, size_t m)
{
    const struct model *model = &world->models[m];
    if (!model_rides(model))
        return;
    size_t parent = world_parent_of(world, m), root = builder->first_links[m] + model->order[0];
    join_to_parent(builder, world, parent);
    struct link_info carrier = builder->links[builder->first_links[parent] + model->mounting.link];
    FOR_EACH (info, builder->links + builder->first_links[m], model->link_count) {
        info->prescribed = carrier.prescribed;
        if (info->body == root)
            *info = carrier;
        else if (info->parent == root)
            info->parent = carrier.body;
    }
}

static void list_welds(struct detector *detector, const struct geom_builder *builder, size_t m)
{
    const struct world *world = detector->world;
    for (size_t i = 0; i < world->models[m].weld_count; i++) {
        const struct weld *weld = &world->models[m].welds[i];
        const struct link_info *own = &builder->links[builder->first_links[m] + weld->link];
        for (size_t other = 0; other < world->model_count; other++)
            if (weld->other_model ? !strcmp(weld->other_model, world->models[other].name)
                                  : other == m)
                *ARENA_APPEND(&detector->arena, detector->welds, detector->weld_count) =
                    (struct welded_bodies){
                        own->body, own->parent,
                        builder->links[builder->first_links[other] + weld->other_link].body,
                        weld->twins};
    }
}

/* The hidden copy of a link that closes a loop stands for that link, and so has the same
 * neighbours. */
static bool is_welded_to(const struct welded_bodies *weld, const struct geom *a,
                         const struct geom *b)
{
    return weld->other == a->body &&
           (b->body == weld->body ||
            (weld->is_copy && (b->parent == weld->body || (b->body == weld->parent))));
}

static bool masks_agree(const struct collision_masks *a, const struct collision_masks *b)
{
    struct collision_masks all = {true, UINT32_MAX, UINT32_MAX};
    a = a->given ? a : &all;
    b = b->given ? b : &all;
    return (a->category & b->collide) || (b->category & a->collide);
}

static bool excludes(const struct geom *geom, size_t body)
{
    for (size_t i = 0; i < geom->excluded_count; i++)
        if (geom->excluded[i] == body)
            return true;
    return false;
}

bool may_meet(const struct detector *detector, const struct geom *a, const struct geom *b)
{
    if (excludes(a, b->body) || excludes(b, a->body))
        return false;
    if (a->model == b->model && !a->self_collide && !b->self_collide)
        return false;
    if ((!a->dynamic && (!b->dynamic || b->prescribed)) || (!b->dynamic && a->prescribed))
        return false;
    if (a->body == b->body || a->parent == b->body || b->parent == a->body)
        return false;
    FOR_EACH (weld, detector->welds, detector->weld_count)
        if (is_welded_to(weld, a, b) || is_welded_to(weld, b, a))
            return false;
    return masks_agree(&a->shape->masks, &b->shape->masks) &&
           (a->shape->type != YOKE_PLANE || b->shape->type != YOKE_PLANE);
}

static void list_shapes(struct geom_builder *builder, const struct world *world, bool moving)
{
    for (size_t m = 0; m < world->model_count; m++) {
        const struct model *model = &world->models[m];
        for (size_t l = 0; l < model->link_count; l++) {
            const struct link *link = &model->links[l];
            const struct link_info *info = &builder->links[builder->first_links[m] + l];
            for (size_t i = 0; i < link->collision_count && info->moves == moving; i++)
                *ARENA_APPEND(&builder->scratch, builder->geoms,
                              builder->geom_count) = (struct geom){
                    .shape = &link->collisions[i],
                    .model = m,
                    .link = l,
                    .index = i,
                    .body = info->body,
                    .parent = info->parent,
                    .dynamic = info->dynamic,
                    .prescribed = info->prescribed,
                    .self_collide = !model->native && (model->self_collide || link->self_collide),
                };
        }
    }
}

/* Keeps the geoms that can meet another. Those that cannot move need only try those that can. */
static void keep_those_that_meet(struct detector *detector, struct geom_builder *builder,
                                 size_t moving)
{
    detector->geoms = ARENA_NEW(&detector->arena, struct geom, builder->geom_count);
    for (size_t i = 0; i < builder->geom_count; i++) {
        struct geom geom = builder->geoms[i];
        bool meets = false;
        for (size_t k = 0; k < (i < moving ? builder->geom_count : moving); k++) {
            if (!may_meet(detector, &geom, &builder->geoms[k]))
                continue;
            meets = true;
            if ((geom.meets_solids = builder->geoms[k].shape->type != YOKE_PLANE))
                break;
        }
        if (meets)
            detector->geoms[detector->geom_count++] = geom;
        detector->moving_count += meets && i < moving;
    }
}

static size_t friction_link(const struct world *world, const struct geom *geom)
{
    const struct traction *traction = &geom->shape->traction;
    bool given = traction->in_link && traction->link < world->models[geom->model].link_count;
    return given ? traction->link : geom->link;
}

static void list_links(struct detector *detector, struct geom_builder *builder)
{
    const struct world *world = detector->world;
    struct collider *collider = &detector->collider;
    struct geom *end = detector->geoms + detector->geom_count;
    for (struct geom *geom = detector->geoms; geom < end && geom->model != NONE; geom++) {
        struct link_info *links = builder->links + builder->first_links[geom->model];
        links[geom->link].wanted = links[friction_link(world, geom)].wanted = true;
    }
    for (int moving = 1; moving >= 0; moving--) {
        collider->moving_count = collider->link_count;
        for (size_t m = 0; m < world->model_count; m++)
            for (size_t l = 0; l < world->models[m].link_count; l++) {
                struct link_info *info = &builder->links[builder->first_links[m] + l];
                if (!info->wanted || info->moves != moving)
                    continue;
                info->entry = collider->link_count;
                *ARENA_APPEND(&detector->arena, collider->links, collider->link_count) =
                    (struct collider_link){m, l, .state.pose = POSE_IDENTITY};
            }
    }
    for (struct geom *geom = detector->geoms; geom < end; geom++) {
        geom->entry = geom->friction_entry = NONE;
        if (geom->model == NONE)
            continue;
        const struct link_info *links = builder->links + builder->first_links[geom->model];
        geom->entry = links[geom->link].entry;
        geom->friction_entry = links[friction_link(world, geom)].entry;
    }
}

/* Engines on several threads may come to one mesh's memo at once. */
static pthread_mutex_t memo_lock = PTHREAD_MUTEX_INITIALIZER;

static void fit_mesh(struct geom *geom, struct mesh_cache *cache, struct arena *arena)
{
    struct convex *convex = &geom->convex;
    /* Against a plane the hull is exact. */
    bool concave = (geom->shape->concave || cache->mesh->grid_columns) && geom->meets_solids;
    bool hulled = !concave || (!cache->mesh->grid_columns &&
                               (geom->dynamic || cache->mesh->vertex_count <= MOST_SCENERY_HULL));
    convex->hull = hulled ? mesh_hull(cache, arena) : NULL;
    if (concave && !(hulled && mesh_is_convex(cache, arena)))
        geom->surface = mesh_surface(cache, arena);
    if (geom->surface && !geom->surface->tree.node_count) { /* only points and lines */
        geom->surface = NULL;
        convex->hull = mesh_hull(cache, arena);
    }
    convex->core = convex->hull ? HULL : BOX;
    convex->half = cache->half;
    convex->size = cache->size;
    geom->in_link.position = pose_apply(geom->in_link, cache->middle);
    if (convex->hull) {
        geom->inner_center = convex->hull->centroid;
        geom->inner_radius = geom->surface ? 0 : convex->hull->inner_radius;
    }
}

static void shape_mesh(struct geom *geom, struct arena *arena)
{
    const struct mesh *mesh = geom->shape->mesh;
    struct mesh_memo *memo = mesh->memo ? mesh->memo : &(struct mesh_memo){.arena = arena};
    pthread_mutex_lock(&memo_lock);
    if (!memo->cache) {
        struct mesh_cache cache = mesh_cache_new(mesh);
        memo->cache = ARENA_COPY(memo->arena, &cache, 1);
    }
    fit_mesh(geom, memo->cache, memo->arena);
    pthread_mutex_unlock(&memo_lock);
}

static void shape_primitive(struct geom *geom)
{
    struct convex *convex = &geom->convex;
    struct vec3 half = convex->half = vec3_scale(geom->shape->size, 0.5);
    switch (geom->shape->type) {
    case YOKE_SPHERE:
        *convex = (struct convex){POINT, .radius = half.x, .size = half.x};
        break;
    case YOKE_CAPSULE:
        *convex =
            (struct convex){half.z > half.x ? SEGMENT : POINT, .radius = half.x,
                            .half.z = greater(half.z - half.x, 0), .size = greater(half.x, half.z)};
        break;
    case YOKE_CYLINDER:
        convex->core = CYLINDER;
        convex->half.y = half.x;
        convex->size = hypot(half.x, half.z);
        break;
    case YOKE_ELLIPSOID:
        convex->core = ELLIPSOID;
        convex->size = greater(half.x, greater(half.y, half.z));
        break;
    case YOKE_PLANE:
        *convex = (struct convex){HALF_SPACE, .size = INFINITY};
        break;
    default:
        convex->core = BOX;
        convex->size = vec3_norm(half);
    }
    half = convex->half;
    geom->inner_radius = lesser(half.x, lesser(half.y, half.z)) + convex->radius;
}

void make_geoms(struct detector *detector)
{
    const struct world *world = detector->world;
    struct geom_builder builder = {0};
    classify_links(&builder, world);
    for (size_t m = 0; m < world->model_count; m++)
        join_to_parent(&builder, world, m);
    for (size_t m = 0; m < world->model_count; m++)
        list_welds(detector, &builder, m);
    list_shapes(&builder, world, true);
    size_t moving = builder.geom_count;
    list_shapes(&builder, world, false);
    if (world->has_ground) /* Its body has a number that no link has, nor a missing parent. */
        *ARENA_APPEND(&builder.scratch, builder.geoms, builder.geom_count) = (struct geom){
            .shape = &world->ground, .model = NONE, .link = NONE, .body = NONE - 1, .parent = NONE};
    keep_those_that_meet(detector, &builder, moving);
    list_links(detector, &builder);
    FOR_EACH (geom, detector->geoms, detector->geom_count) {
        geom->in_link = geom->shape->pose;
        if (geom->shape->type == YOKE_MESH)
            shape_mesh(geom, &detector->arena);
        else
            shape_primitive(geom);
        geom->convex.motion = &geom->motion;
        if (geom->model != NONE)
            geom->axle = find_axle(&world->models[geom->model], geom->link, geom->shape);
    }
    arena_free(&builder.scratch);
}
