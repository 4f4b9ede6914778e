/* Decides what can meet what, and makes a geom of each shape that can meet anything. */
#include <string.h>

#include "kernel/engine/collision/detector.h"

/* The hull of fixed scenery with more vertices is not worth its time to load. */
enum { MOST_SCENERY_HULL = 4000 };

/* The frozen links of a static model aside, a link can be pushed if anything above it gives way. */
static bool is_pushed(const struct model *model, size_t top)
{
    if (model->held && model->base == BASE_FIXED)
        return false;
    return model->base == BASE_FREE || top != model->order[0];
}

/* Of one link. Links are numbered through all models. */
struct link_facts {
    size_t body, parent; /* the topmost link that it is fixed to, and that of the body above */
    bool pushed, moves, wanted;
    size_t entry;
};

struct census {
    struct arena scratch;
    size_t *first_links; /* of each model */
    struct link_facts *links;
    size_t geom_count, mesh_count;
    struct geom *geoms;
    struct mesh_forms *meshes;
};

static void survey_links(struct census *census, const struct world *world)
{
    size_t count = 0;
    census->first_links = ARENA_NEW(&census->scratch, size_t, world->model_count);
    for (size_t m = 0; m < world->model_count; count += world->models[m++].link_count)
        census->first_links[m] = count;
    census->links = ARENA_NEW(&census->scratch, struct link_facts, count);
    for (size_t m = 0; m < world->model_count; m++) {
        const struct model *model = &world->models[m];
        size_t first = census->first_links[m];
        for (size_t i = 0; i < model->link_count; i++) {
            size_t link = model->order[i];
            struct link_facts facts = {.body = first + link, .parent = NONE};
            if (model->links[link].joint != NONE) {
                const struct joint *joint = &model->joints[model->links[link].joint];
                if (joint->axis_count)
                    facts.parent = census->links[first + joint->parent].body;
                else
                    facts = census->links[first + joint->parent];
            }
            facts.pushed = is_pushed(model, facts.body - first);
            facts.moves = facts.pushed || model->base == BASE_PRESCRIBED;
            census->links[first + link] = facts;
        }
    }
}

static void list_welds(struct detector *detector, const struct census *census, size_t m)
{
    const struct world *world = detector->world;
    for (size_t i = 0; i < world->models[m].weld_count; i++) {
        const struct weld *weld = &world->models[m].welds[i];
        const struct link_facts *own = &census->links[census->first_links[m] + weld->link];
        for (size_t other = 0; other < world->model_count; other++)
            if (weld->other_model ? !strcmp(weld->other_model, world->models[other].name)
                                  : other == m)
                *ARENA_APPEND(&detector->arena, detector->welds,
                              detector->weld_count) = (struct welded_bodies){
                    own->body, own->parent,
                    census->links[census->first_links[other] + weld->other_link].body, weld->twins};
    }
}

/* A twin stands for its link, so the twin's neighbours are that link's. */
static bool is_welded_to(const struct welded_bodies *weld, const struct geom *a,
                         const struct geom *b)
{
    return weld->other == a->body &&
           (b->body == weld->body ||
            (weld->twins && (b->parent == weld->body || (b->body == weld->parent))));
}

static bool masks_agree(const struct collision_masks *a, const struct collision_masks *b)
{
    struct collision_masks all = {true, UINT32_MAX, UINT32_MAX};
    a = a->given ? a : &all;
    b = b->given ? b : &all;
    return (a->category & b->collide) || (b->category & a->collide);
}

static bool is_joined_to(const struct geom *geom, size_t body)
{
    for (size_t i = 0; i < geom->joined_count; i++)
        if (geom->joined[i] == body)
            return true;
    return false;
}

bool may_meet(const struct detector *detector, const struct geom *a, const struct geom *b)
{
    if (is_joined_to(a, b->body) || is_joined_to(b, a->body))
        return false;
    if (a->model == b->model && !a->self_collide && !b->self_collide)
        return false;
    if ((!a->pushed && (!b->pushed || b->prescribed)) || (!b->pushed && a->prescribed))
        return false;
    if (a->body == b->body || a->parent == b->body || b->parent == a->body)
        return false;
    for (size_t i = 0; i < detector->weld_count; i++)
        if (is_welded_to(&detector->welds[i], a, b) || is_welded_to(&detector->welds[i], b, a))
            return false;
    return masks_agree(&a->shape->masks, &b->shape->masks) &&
           (a->shape->type != YOKE_PLANE || b->shape->type != YOKE_PLANE);
}

static void list_shapes(struct census *census, const struct world *world, bool moving)
{
    for (size_t m = 0; m < world->model_count; m++) {
        const struct model *model = &world->models[m];
        for (size_t l = 0; l < model->link_count; l++) {
            const struct link *link = &model->links[l];
            const struct link_facts *facts = &census->links[census->first_links[m] + l];
            for (size_t i = 0; i < link->collision_count && facts->moves == moving; i++)
                *ARENA_APPEND(&census->scratch, census->geoms, census->geom_count) = (struct geom){
                    .shape = &link->collisions[i],
                    .model = m,
                    .link = l,
                    .index = i,
                    .body = facts->body,
                    .parent = facts->parent,
                    .pushed = facts->pushed,
                    .prescribed = model->base == BASE_PRESCRIBED,
                    .self_collide = !model->native && (model->self_collide || link->self_collide),
                };
        }
    }
}

/* Keeps the geoms that can meet another. Those that cannot move need only try those that can. */
static void keep_those_that_meet(struct detector *detector, struct census *census, size_t moving)
{
    detector->geoms = ARENA_NEW(&detector->arena, struct geom, census->geom_count);
    for (size_t i = 0; i < census->geom_count; i++) {
        struct geom geom = census->geoms[i];
        bool meets = false;
        for (size_t k = 0; k < (i < moving ? census->geom_count : moving); k++) {
            if (!may_meet(detector, &geom, &census->geoms[k]))
                continue;
            meets = true;
            if ((geom.meets_solids = census->geoms[k].shape->type != YOKE_PLANE))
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

static void list_links(struct detector *detector, struct census *census)
{
    const struct world *world = detector->world;
    struct collider *collider = &detector->collider;
    struct geom *end = detector->geoms + detector->geom_count;
    for (struct geom *geom = detector->geoms; geom < end && geom->model != NONE; geom++) {
        struct link_facts *links = census->links + census->first_links[geom->model];
        links[geom->link].wanted = links[friction_link(world, geom)].wanted = true;
    }
    for (int moving = 1; moving >= 0; moving--) {
        collider->moving_count = collider->link_count;
        for (size_t m = 0; m < world->model_count; m++)
            for (size_t l = 0; l < world->models[m].link_count; l++) {
                struct link_facts *facts = &census->links[census->first_links[m] + l];
                if (!facts->wanted || facts->moves != moving)
                    continue;
                facts->entry = collider->link_count;
                *ARENA_APPEND(&detector->arena, collider->links, collider->link_count) =
                    (struct collider_link){m, l, .state.pose = POSE_IDENTITY};
            }
    }
    for (struct geom *geom = detector->geoms; geom < end; geom++) {
        geom->entry = geom->friction_entry = NONE;
        if (geom->model == NONE)
            continue;
        const struct link_facts *links = census->links + census->first_links[geom->model];
        geom->entry = links[geom->link].entry;
        geom->friction_entry = links[friction_link(world, geom)].entry;
    }
}

static struct mesh_forms *forms_of(struct census *census, const struct mesh *mesh)
{
    for (size_t i = census->mesh_count; i-- > 0;)
        if (census->meshes[i].mesh == mesh)
            return &census->meshes[i];
    struct mesh_forms *forms = ARENA_APPEND(&census->scratch, census->meshes, census->mesh_count);
    *forms = mesh_forms_start(mesh);
    return forms;
}

static void shape_mesh(struct geom *geom, struct mesh_forms *forms, struct arena *arena)
{
    struct convex *convex = &geom->convex;
    /* Against a plane the hull is exact. */
    bool concave = (geom->shape->concave || forms->mesh->grid_columns) && geom->meets_solids;
    bool hulled = !concave || (!forms->mesh->grid_columns &&
                               (geom->pushed || forms->mesh->vertex_count <= MOST_SCENERY_HULL));
    convex->hull = hulled ? mesh_hull(forms, arena) : NULL;
    if (concave && !(hulled && mesh_is_convex(forms, arena)))
        geom->surface = mesh_surface(forms, arena);
    if (geom->surface && !geom->surface->tree.node_count) { /* only points and lines */
        geom->surface = NULL;
        convex->hull = mesh_hull(forms, arena);
    }
    convex->core = convex->hull ? HULL : BOX;
    convex->half = forms->half;
    convex->size = forms->size;
    geom->in_link.position = pose_apply(geom->in_link, forms->middle);
    if (convex->hull) {
        geom->inner_center = convex->hull->centroid;
        geom->inner_radius = geom->surface ? 0 : convex->hull->inner_radius;
    }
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
    struct census census = {0};
    survey_links(&census, world);
    for (size_t m = 0; m < world->model_count; m++)
        list_welds(detector, &census, m);
    list_shapes(&census, world, true);
    size_t moving = census.geom_count;
    list_shapes(&census, world, false);
    if (world->has_ground) /* Its body has a number that no link has, nor a missing parent. */
        *ARENA_APPEND(&census.scratch, census.geoms, census.geom_count) = (struct geom){
            .shape = &world->ground, .model = NONE, .link = NONE, .body = NONE - 1, .parent = NONE};
    keep_those_that_meet(detector, &census, moving);
    list_links(detector, &census);
    for (size_t i = 0; i < detector->geom_count; i++) {
        struct geom *geom = &detector->geoms[i];
        geom->in_link = geom->shape->pose;
        if (geom->shape->type == YOKE_MESH)
            shape_mesh(geom, forms_of(&census, geom->shape->mesh), &detector->arena);
        else
            shape_primitive(geom);
        geom->convex.motion = &geom->motion;
        if (geom->model != NONE)
            geom->axle = find_axle(&world->models[geom->model], geom->link, geom->shape);
    }
    arena_free(&census.scratch);
}
