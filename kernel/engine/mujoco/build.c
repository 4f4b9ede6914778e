/* Turns the neutral world into a compiled MuJoCo model. */
#include <stdlib.h>
#include <string.h>

#include "kernel/engine/mujoco/plugin.h"

/* MuJoCo takes no infinities. */
#define ENDLESS 1e30

enum { BASE_MEMORY = 32 << 20, MEMORY_PER_LINK = 256 << 10 };

struct builder {
    struct engine *engine;
    mjSpec *spec;
    struct arena scratch;
    const struct mesh **meshes; /* added so far */
    size_t mesh_count;
    const struct drive *drive; /* of the current model's first axis */
    const struct model *model;
    size_t index; /* of that model */
    mjsBody **bodies;
};

static const char *part_name(struct builder *builder, const char *kind, size_t model, size_t part)
{
    return arena_format(&builder->scratch, "%s %zu.%zu", kind, model, part);
}

/* As stiff as the step allows. An impedance of 0.99 leaves 1% of the load to bend the spring. */
static void stiffen(const struct builder *builder, mjtNum *solref, mjtNum *solimp, double impedance)
{
    solref[0] = fmax(0.005, 2.5 * builder->spec->option.timestep);
    solimp[0] = impedance;
    solimp[1] = 1 - (1 - impedance) / 10;
}

static const char *add_mesh(struct builder *builder, const struct mesh *mesh)
{
    size_t index = 0;
    while (index < builder->mesh_count && builder->meshes[index] != mesh)
        index++;
    const char *name = arena_format(&builder->scratch, "%s (%zu)", mesh->file, index);
    if (index == builder->mesh_count) {
        *ARENA_APPEND(&builder->scratch, builder->meshes, builder->mesh_count) = mesh;
        mjsMesh *added = mjs_addMesh(builder->spec, NULL);
        mjs_setName(added->element, name);
        added->inertia = mjMESH_INERTIA_SHELL; /* unused, but the one kind that never fails */
        /* Only the hull collides, so the vertices are enough. */
        mjs_setFloat(added->uservert, mesh->vertices, (int)(3 * mesh->vertex_count));
    }
    return name;
}

static mjsGeom *add_geom(struct builder *builder, mjsBody *body, const struct shape *shape)
{
    static const mjtGeom types[] = {
        [YOKE_BOX] = mjGEOM_BOX,         [YOKE_SPHERE] = mjGEOM_SPHERE,
        [YOKE_CAPSULE] = mjGEOM_CAPSULE, [YOKE_CYLINDER] = mjGEOM_CYLINDER,
        [YOKE_PLANE] = mjGEOM_PLANE,     [YOKE_ELLIPSOID] = mjGEOM_ELLIPSOID,
        [YOKE_MESH] = mjGEOM_MESH,
    };
    mjsGeom *geom = mjs_addGeom(body, NULL);
    geom->type = types[shape->type];
    vec3_store(geom->pos, shape->pose.position);
    quat_store(geom->quat, shape->pose.rotation);
    struct vec3 half = vec3_scale(shape->size, 0.5);
    if (shape->type == YOKE_MESH)
        mjs_setString(geom->meshname, add_mesh(builder, shape->mesh));
    else if (shape->type == YOKE_PLANE)
        vec3_store(geom->size, (struct vec3){0, 0, 1});
    else if (shape->type == YOKE_CYLINDER)
        vec3_store(geom->size, (struct vec3){half.x, half.z, 0});
    else if (shape->type == YOKE_CAPSULE)
        vec3_store(geom->size, (struct vec3){half.x, fmax(half.z - half.x, 1e-9), 0});
    else
        vec3_store(geom->size, half);
    geom->friction[0] = shape->friction;
    geom->contype = geom->conaffinity = ~0;
    stiffen(builder, geom->solref, geom->solimp, 0.95);
    return geom;
}

/* A servo is MuJoCo's dry friction about a moving target (see aim_servos), which takes the place of
 * the joint's own: that moves to a tendon. And the solver does not see implicit damping, so a light
 * joint with much of it would obey sluggishly: the same damping is had from armature and a force.
 */
static void make_servo(struct builder *builder, mjsJoint *joint, const char *name, double limit)
{
    if (joint->frictionloss > 0) {
        mjsTendon *tendon = mjs_addTendon(builder->spec, NULL);
        mjs_wrapJoint(tendon, name, 1);
        tendon->frictionloss = joint->frictionloss;
        stiffen(builder, tendon->solref_friction, tendon->solimp_friction, 0.999);
    }
    joint->frictionloss = fmin(limit, ENDLESS);
    joint->armature += builder->spec->option.timestep * joint->damping[0];
    joint->damping[0] = 0;
}

static void add_joint(struct builder *builder, mjsBody *body, struct pose frame, size_t index)
{
    const struct axis *axis = &builder->model->axes[index];
    const char *name = part_name(builder, "axis", builder->index, index);
    mjsJoint *joint = mjs_addJoint(body, NULL);
    mjs_setName(joint->element, name);
    joint->type = axis->slides ? mjJNT_SLIDE : mjJNT_HINGE;
    vec3_store(joint->pos, frame.position);
    vec3_store(joint->axis, quat_rotate(frame.rotation, axis->direction));
    joint->limited = isinf(axis->lower) && isinf(axis->upper) ? mjLIMITED_FALSE : mjLIMITED_TRUE;
    joint->range[0] = fmax(axis->lower, -ENDLESS);
    joint->range[1] = fmin(fmax(axis->upper, axis->lower + 1e-9), ENDLESS);
    joint->damping[0] = axis->damping;
    joint->frictionloss = axis->friction;
    joint->armature = axis->armature;
    joint->stiffness[0] = axis->stiffness;
    joint->springref = axis->spring_reference;
    stiffen(builder, joint->solref_limit, joint->solimp_limit, 0.99);
    stiffen(builder, joint->solref_friction, joint->solimp_friction, 0.999);
    if (builder->drive[index].damping > 0)
        make_servo(builder, joint, name, builder->drive[index].limit);
}

static void add_follower(struct builder *builder, size_t index)
{
    const struct axis *axis = &builder->model->axes[index];
    mjsEquality *equality = mjs_addEquality(builder->spec, NULL);
    equality->type = mjEQ_JOINT;
    equality->objtype = mjOBJ_JOINT;
    mjs_setString(equality->name1, part_name(builder, "axis", builder->index, index));
    mjs_setString(equality->name2, part_name(builder, "axis", builder->index, axis->leader));
    memset(equality->data, 0, sizeof equality->data);
    equality->data[0] = axis->offset;
    equality->data[1] = axis->multiplier;
    stiffen(builder, equality->solref, equality->solimp, 0.999);
}

static void set_inertia(mjsBody *body, const struct link *link)
{
    struct tensor t = link->inertia;
    body->explicitinertial = true;
    body->mass = link->mass;
    vec3_store(body->ipos, link->center);
    if (t.xy == 0 && t.xz == 0 && t.yz == 0)
        vec3_store(body->inertia, (struct vec3){t.xx, t.yy, t.zz});
    else
        memcpy(body->fullinertia, &t, sizeof t);
}

static void add_body(struct builder *builder, size_t index)
{
    const struct model *model = builder->model;
    const struct link *link = &model->links[index];
    const struct joint *joint = link->joint == NONE ? NULL : &model->joints[link->joint];
    mjsBody *parent = joint ? builder->bodies[joint->parent] : mjs_findBody(builder->spec, "world");
    mjsBody *body = builder->bodies[index] = mjs_addBody(parent, NULL);
    mjs_setName(body->element, part_name(builder, "link", builder->index, index));
    struct pose pose =
        joint ? pose_compose(joint->in_parent, pose_inverse(joint->in_child)) : model->pose;
    vec3_store(body->pos, pose.position);
    quat_store(body->quat, pose.rotation);
    set_inertia(body, link);
    if (!joint && model->base == BASE_FREE)
        mjs_addFreeJoint(body);
    for (size_t i = 0; joint && i < joint->axis_count; i++)
        add_joint(builder, body, joint->in_child, joint->first_axis + i);
    for (size_t i = 0; i < link->collision_count; i++) {
        mjsGeom *geom = add_geom(builder, body, &link->collisions[i]);
        /* Two geoms collide if one's type has a bit of the other's affinity: with these, whenever
         * their models differ. */
        if (!model->self_collide) {
            geom->contype = (int)(builder->index + 1);
            geom->conaffinity = ~geom->contype;
        }
    }
}

/* Links next to each other never collide, but MuJoCo lifts that rule beside a fixed base. */
static void exclude_base_from_neighbours(struct builder *builder)
{
    const struct model *model = builder->model;
    size_t *moving_joints = ARENA_NEW(&builder->scratch, size_t, model->link_count);
    for (size_t i = 1; i < model->link_count; i++) {
        const struct joint *joint = &model->joints[model->links[model->order[i]].joint];
        moving_joints[joint->child] = moving_joints[joint->parent] + (joint->axis_count > 0);
    }
    for (size_t a = 0; a < model->link_count; a++) {
        for (size_t b = 0; b < model->link_count && moving_joints[a] == 0; b++) {
            if (moving_joints[b] != 1)
                continue;
            mjsExclude *pair = mjs_addExclude(builder->spec);
            mjs_setString(pair->bodyname1, part_name(builder, "link", builder->index, a));
            mjs_setString(pair->bodyname2, part_name(builder, "link", builder->index, b));
        }
    }
}

static void add_model(struct builder *builder, size_t index)
{
    const struct model *model = builder->model = &builder->engine->setup.world->models[index];
    builder->index = index;
    builder->bodies = ARENA_NEW(&builder->scratch, mjsBody *, model->link_count);
    for (size_t i = 0; i < model->link_count; i++)
        add_body(builder, model->order[i]);
    for (size_t i = 0; i < model->axis_count; i++)
        if (model->axes[i].leader != NONE)
            add_follower(builder, i);
    if (model->self_collide && model->base == BASE_FIXED)
        exclude_base_from_neighbours(builder);
    builder->drive += model->axis_count;
    builder->spec->memory += (mjtSize)model->link_count * MEMORY_PER_LINK;
}

static void set_options(mjSpec *spec, const struct world *world)
{
    spec->memory = BASE_MEMORY;
    spec->compiler.degree = false;
    spec->compiler.inertiafromgeom = mjINERTIAFROMGEOM_FALSE;
    spec->option.timestep = world->step_size;
    vec3_store(spec->option.gravity, world->gravity);
    spec->option.integrator = mjINT_IMPLICITFAST;
    spec->option.fricmix = mjFRICMIX_MIN;
    /* Friction is the same in every direction, and what is gripped does not creep. */
    spec->option.cone = mjCONE_ELLIPTIC;
    spec->option.impratio = 10;
    spec->option.disableflags |= mjDSBL_AUTORESET;
}

static size_t *find_parts(struct builder *builder, mjtObj type, const char *kind, size_t model,
                          size_t count)
{
    size_t *ids = ARENA_NEW(&builder->engine->arena, size_t, count);
    for (size_t i = 0; i < count; i++)
        ids[i] = (size_t)mj_name2id(builder->engine->model, (int)type,
                                    part_name(builder, kind, model, i));
    return ids;
}

static void map_parts(struct builder *builder)
{
    struct engine *engine = builder->engine;
    const struct world *world = engine->setup.world;
    engine->mappings = ARENA_NEW(&engine->arena, struct mapping, world->model_count);
    for (size_t i = 0; i < world->model_count; i++)
        engine->mappings[i] = (struct mapping){
            .bodies = find_parts(builder, mjOBJ_BODY, "link", i, world->models[i].link_count),
            .joints = find_parts(builder, mjOBJ_JOINT, "axis", i, world->models[i].axis_count),
        };
}

/* MuJoCo's message names a link as part_name did. */
static int explain(struct builder *builder)
{
    const struct world *world = builder->engine->setup.world;
    const char *message = mjs_getError(builder->spec), *named = strstr(message, "'link ");
    char *end = "";
    size_t model = named ? strtoul(named + strlen("'link "), &end, 10) : NONE;
    size_t index = *end == '.' ? strtoul(end + 1, NULL, 10) : NONE;
    if (model >= world->model_count || index >= world->models[model].link_count)
        return report_error(builder->engine->report, NOWHERE, "MuJoCo refuses the scene: %s",
                            message);
    const struct link *link = &world->models[model].links[index];
    return report_error(builder->engine->report, link->place,
                        "MuJoCo refuses link '%s' of '%s': %.*s", link->name,
                        world->models[model].name, (int)strcspn(message, "\n"), message);
}

int build_model(struct engine *engine)
{
    const struct world *world = engine->setup.world;
    struct builder builder = {
        .engine = engine, .spec = mj_makeSpec(), .drive = engine->setup.exchange->drives};
    set_options(builder.spec, world);
    if (world->has_ground)
        add_geom(&builder, mjs_findBody(builder.spec, "world"), &world->ground);
    for (size_t i = 0; i < world->model_count; i++)
        add_model(&builder, i);
    engine->model = mj_compile(builder.spec, NULL);
    int result = engine->model ? 0 : explain(&builder);
    if (engine->model)
        map_parts(&builder);
    mj_deleteSpec(builder.spec);
    arena_free(&builder.scratch);
    return result;
}
