/* Lets MuJoCo's sensors and flexes notice the ground and the other objects, which are not in their
 * system.
 *
 * For rangefinders and flexes, the system gets a stand-in for each link outside it: a mocap body
 * with its shapes, which collide with nothing but flexes. For sensors of forces, the collider's
 * contacts are shown to MuJoCo as contacts with one more geom of its world, and welds as loads. */
#include <limits.h>

#include "kernel/engine/mujoco/builder.h"

/* The most numbers that MuJoCo takes for one contact: two edges of a pyramid for each of five
 * directions of friction. */
enum { CONTACT_DIMENSION = 6, CONTACT_ROWS = 2 * (CONTACT_DIMENSION - 1) };

static mjsGeom *make_intangible(mjsGeom *geom)
{
    geom->contype = geom->conaffinity = 0;
    geom->density = 0;
    return geom;
}

/* MuJoCo collides a mesh as its hull, which would be far from a heightmap. */
static void add_stand_in_geom(struct builder *builder, mjsBody *body, const struct shape *shape,
                              bool has_flex)
{
    mjsGeom *geom = make_intangible(add_geom(builder, body, shape));
    geom->group = STAND_IN_GROUP;
    geom->friction[0] = shape->friction;
    if (has_flex && !(shape->type == YOKE_MESH && shape->mesh->grid_columns))
        geom->contype = geom->conaffinity = INT_MAX;
}

static void add_stand_ins(struct builder *builder, size_t index, bool has_flex)
{
    const struct model *model = &builder->world->models[index];
    for (size_t i = 0; i < model->link_count; i++) {
        if (model->links[i].collision_count == 0)
            continue;
        mjsBody *body = add_body(mjs_findBody(builder->spec, "world"), POSE_IDENTITY);
        body->mocap = true;
        FOR_EACH (shape, model->links[i].collisions, model->links[i].collision_count)
            add_stand_in_geom(builder, body, shape, has_flex);
        *ARENA_APPEND(&builder->scratch, builder->stand_ins, builder->stand_in_count) =
            (struct owned_body){body, {index, i}};
    }
}

void add_surroundings(struct builder *builder)
{
    const struct world *world = builder->world;
    const struct system *system = builder->system;
    bool casts_rays = false, senses_forces = false, has_flex = false;
    FOR_EACH (index, system->models, system->model_count) {
        const struct mjcf_source *source = world->models[*index].native->source;
        casts_rays |= source->casts_rays;
        senses_forces |= source->senses_forces;
        has_flex |= source->has_flex;
        if (source->has_tactile)
            report_warning(builder->engine->report, world->models[*index].place,
                           "a <tactile> sensor feels only the geoms of its own file");
        if (source->has_flex && builder->engine->neutral)
            report_warning(
                builder->engine->report, world->models[*index].place,
                "a flex gives way to objects that are not MJCF, but does not push them back");
    }
    bool needs_shapes = casts_rays || has_flex;
    if (!needs_shapes && !senses_forces)
        return;
    mjsBody *root = mjs_findBody(builder->spec, "world");
    builder->spec->compiler.discardvisual = false;
    delete_keys(builder->spec);
    builder->outside = make_intangible(mjs_addGeom(root, NULL));
    builder->outside->type = mjGEOM_SPHERE;
    builder->outside->size[0] = 1;
    builder->outside->rgba[3] = 0; /* so that rays miss it */
    if (needs_shapes && world->has_ground)
        add_stand_in_geom(builder, root, &world->ground, has_flex);
    for (size_t i = 0, next = 0; needs_shapes && i < world->model_count; i++) {
        if (next < system->model_count && system->models[next] == i)
            next++;
        else
            add_stand_ins(builder, i, has_flex);
    }
}

void map_surroundings(struct builder *builder)
{
    struct engine *engine = builder->engine;
    struct system *system = builder->system;
    system->outside_geom = builder->outside ? mjs_getId(builder->outside->element) : -1;
    FOR_EACH (added, builder->stand_ins, builder->stand_in_count)
        *ARENA_APPEND(&engine->arena, engine->stand_ins, engine->stand_in_count) =
            (struct stand_in){system, system->model->body_mocapid[mjs_getId(added->body->element)],
                              added->owner};
}

void place_stand_ins(struct engine *engine)
{
    FOR_EACH (s, engine->systems, engine->system_count)
        move_bodies(s->model, s->data);
    FOR_EACH (stand_in, engine->stand_ins, engine->stand_in_count) {
        struct body body = link_body(engine, stand_in->owner.model, stand_in->owner.link);
        place_mocap(stand_in->system->data, stand_in->mocap,
                    pose_of(body.system->data, body.index));
    }
}

static int geom_of(const struct engine *engine, const struct system *system,
                   const struct contact_point *point, size_t side)
{
    const struct object *object =
        point->models[side] == NONE ? NULL : &engine->objects[point->models[side]];
    return object && object->system == system
               ? object->geoms[point->links[side]][point->shapes[side]]
               : system->outside_geom;
}

/* `forces` gets the numbers from which mj_contactForce finds this wrench. */
static void show_point(const mjModel *m, const struct contact_point *point, struct screw wrench,
                       mjContact *contact, mjtNum *forces)
{
    mjtNum local[CONTACT_DIMENSION];
    contact->dist = point->gap;
    contact->dim = CONTACT_DIMENSION;
    vec3_store(contact->pos, point->position);
    vec3_store(contact->frame, point->normal);
    vec3_store(contact->frame + 3, point->tangent);
    vec3_store(contact->frame + 6, vec3_cross(point->normal, point->tangent));
    mju_fill(contact->friction, 1, CONTACT_DIMENSION - 1);
    for (size_t i = 0; i < CONTACT_DIMENSION; i++)
        local[i] = vec3_dot(vec3_load(contact->frame + 3 * (i % 3)),
                            i < 3 ? wrench.linear : wrench.angular);
    mju_copy(forces, local, CONTACT_DIMENSION);
    for (size_t i = 0; mj_isPyramidal(m) && i < CONTACT_ROWS; i++)
        forces[i] = local[0] / CONTACT_ROWS + local[1 + i / 2] * (i % 2 ? -0.5 : 0.5);
}

static void load_welds(const struct engine *engine, const struct system *system, double sign)
{
    FOR_EACH (weld, engine->welds, engine->weld_count)
        for (size_t side = 0; side < 2; side++)
            if (weld->bodies[side].system == system)
                load_body(weld->bodies[side],
                          screw_add((struct screw){0}, weld->wrench, side ? sign : -sign),
                          pose_of(weld->bodies[1].system->data, weld->bodies[1].index).position);
}

struct own_contacts show_surroundings(struct engine *engine, const struct system *system)
{
    mjData *d = system->data;
    struct own_contacts own = {d->contact, d->ncon, d->efc_force};
    size_t count = engine->reaction_count, rows = (size_t)d->nefc;
    d->contact = pool_reserve(&engine->shown_contacts, &engine->arena, (size_t)d->ncon + count + 1,
                              sizeof(mjContact));
    d->efc_force = pool_reserve(&engine->shown_forces, &engine->arena,
                                rows + CONTACT_ROWS * count + 1, sizeof(mjtNum));
    memcpy(d->contact, own.contacts, (size_t)own.count * sizeof(mjContact));
    if (rows)
        mju_copy(d->efc_force, own.forces, d->nefc);
    for (size_t i = 0; i < count; i++) {
        const struct contact_point *point = &engine->collider->points[i];
        int first = geom_of(engine, system, point, 0), second = geom_of(engine, system, point, 1);
        if (first == second || !is_touching(point, engine->reactions[i].wrench))
            continue;
        mjContact *contact = &d->contact[d->ncon++];
        *contact = (mjContact){.geom1 = first,
                               .geom2 = second,
                               .geom = {first, second},
                               .flex = {-1, -1},
                               .elem = {-1, -1},
                               .vert = {-1, -1},
                               .efc_address = (int)rows};
        show_point(system->model, point, engine->reactions[i].wrench, contact, d->efc_force + rows);
        rows += CONTACT_ROWS;
    }
    load_welds(engine, system, 1);
    return own;
}

void hide_surroundings(const struct engine *engine, const struct system *system,
                       struct own_contacts own)
{
    system->data->contact = own.contacts;
    system->data->ncon = own.count;
    system->data->efc_force = own.forces;
    load_welds(engine, system, -1);
}
