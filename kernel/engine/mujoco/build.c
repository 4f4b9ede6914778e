/* Turns the neutral world into compiled MuJoCo models. Nothing in the result depends on the
 * starting state, so that two engines made at different moments of a run give the same bits. */
#include "kernel/engine/mujoco/builder.h"
#include <stdlib.h>

/* MuJoCo's working memory: for the neutral system, and where it has contacts to keep. */
enum { BASE_MEMORY = 1 << 20, MEMORY_PER_LINK = 4 << 10 };
enum { CONTACT_MEMORY = 32 << 20, CONTACT_MEMORY_PER_LINK = 256 << 10 };

static void name_element(struct builder *builder, mjsElement *element, const char *kind,
                         size_t model, size_t index)
{
    set_name(element, arena_format(&builder->scratch, "%s %zu.%zu", kind, model, index));
}

static mjsJoint *add_joint(struct builder *builder, mjsBody *body, struct pose frame,
                           const struct axis *axis)
{
    mjsJoint *joint = mjs_addJoint(body, NULL);
    joint->type = axis->slides ? mjJNT_SLIDE : mjJNT_HINGE;
    vec3_store(joint->pos, frame.position);
    vec3_store(joint->axis, quat_rotate(frame.rotation, axis->direction));
    joint->limited = mjLIMITED_FALSE;
    joint->armature = axis->armature; /* see take_damping */
    joint->armature += builder->baseline ? 0 : builder->world->step_size * axis->damping;
    joint->stiffness[0] = axis->stiffness;
    joint->springref = axis->spring_reference;
    return joint;
}

/* Whether a joint is there only to keep a link that has broken loose in the tree. */
static bool holds_nothing(const struct model *model, const struct joint *joint,
                          const struct drive *drives)
{
    bool loose = joint->hidden && joint->ball && joint->axis_count == 6;
    for (size_t i = 0; i < 6 && loose; i++) {
        const struct axis *axis = &model->axes[joint->first_axis + i];
        loose = axis->slides == (i < 3) && vec3_dot(axis->direction, vec3_basis(i % 3)) == 1 &&
                drives[joint->first_axis + i].damping == 0;
    }
    return loose;
}

/* In the coordinates of a parent that spins, a link that moves freely would drift, or diverge. */
static mjsBody *add_loose_child(struct builder *builder, size_t index, const struct joint *joint)
{
    mjsBody *body = add_body(mjs_findBody(builder->spec, "world"), POSE_IDENTITY);
    mjsJoint *free_joint = mjs_addFreeJoint(body);
    for (size_t i = 0; i < joint->axis_count; i++)
        builder->elements[index].joints[joint->first_axis + i] = free_joint;
    return add_body(body, pose_inverse(joint->in_child));
}

/* Returns the child. MuJoCo's ball turns about its body's axes, so it gets a body of its own. */
static mjsBody *add_child(struct builder *builder, size_t index, const struct joint *joint)
{
    const struct spec_elements *elements = &builder->elements[index];
    struct pose frame = joint->ball ? POSE_IDENTITY : joint->in_child;
    mjsBody *body = add_body(elements->bodies[joint->parent],
                             pose_compose(joint->in_parent, pose_inverse(frame)));
    size_t end = joint->first_axis + joint->axis_count, last = end - (joint->ball ? 3 : 1);
    for (size_t i = joint->first_axis; i < end; i++) {
        if (i > last) {
            elements->joints[i] = elements->joints[last];
            continue;
        }
        elements->joints[i] =
            add_joint(builder, body, frame, &builder->world->models[index].axes[i]);
        name_element(builder, elements->joints[i]->element, "axis", index, i);
    }
    if (!joint->ball)
        return body;
    elements->joints[last]->type = mjJNT_BALL;
    return add_body(body, pose_inverse(joint->in_child));
}

static void add_links(struct builder *builder, size_t index, const struct drive *drives)
{
    const struct model *model = &builder->world->models[index];
    mjsBody **bodies = builder->elements[index].bodies;
    for (const size_t *next = model->order; next < model->order + model->link_count; next++) {
        const struct link *link = &model->links[*next];
        if (link->joint == NONE)
            bodies[*next] = add_body(mjs_findBody(builder->spec, "world"), POSE_IDENTITY);
        else if (holds_nothing(model, &model->joints[link->joint], drives))
            bodies[*next] = add_loose_child(builder, index, &model->joints[link->joint]);
        else
            bodies[*next] = add_child(builder, index, &model->joints[link->joint]);
        mjsBody *body = bodies[*next];
        name_element(builder, body->element, "link", index, *next);
        set_inertia(body, link);
        body->gravcomp = link->weightless;
    }
    mjsBody *root = bodies[model->order[0]];
    if (model->base != BASE_FIXED)
        mjs_addFreeJoint(root);
    if (model->base == BASE_PRESCRIBED && root->mass == 0)
        set_inertia(root, &(struct link){.mass = 1e-9, .inertia = {1e-12, 1e-12, 1e-12}});
}

static void map_model(struct builder *builder, size_t index)
{
    struct arena *arena = &builder->engine->arena;
    const mjModel *m = builder->system->model;
    const struct model *model = &builder->world->models[index];
    const struct spec_elements *elements = &builder->elements[index];
    struct object *object = &builder->engine->objects[index];
    object->system = builder->system;
    object->bodies = ARENA_NEW(arena, size_t, model->link_count);
    object->dofs = ARENA_NEW(arena, size_t, model->axis_count);
    object->coordinates = ARENA_NEW(arena, size_t, model->axis_count);
    for (size_t i = 0; i < model->link_count; i++)
        object->bodies[i] = (size_t)mjs_getId(elements->bodies[i]->element);
    object->base =
        model->base == BASE_FIXED ? NONE : (size_t)m->body_jntadr[object->bodies[model->order[0]]];
    for (size_t i = 0, within = 0; i < model->axis_count; i++) {
        int joint = mjs_getId(elements->joints[i]->element);
        within = i > 0 && elements->joints[i] == elements->joints[i - 1] ? within + 1 : 0;
        object->dofs[i] = (size_t)m->jnt_dofadr[joint] + within;
        object->coordinates[i] = (size_t)m->jnt_qposadr[joint] + within;
    }
    for (size_t i = 1; i < model->link_count; i++) {
        size_t number = model->links[model->order[i]].joint;
        const struct joint *joint = &model->joints[number];
        if (!joint->ball)
            continue;
        *ARENA_APPEND(arena, object->balls, object->ball_count) =
            joint->first_axis + joint->axis_count - 3;
        if (elements->joints[joint->first_axis]->type == mjJNT_FREE)
            *ARENA_APPEND(arena, object->free_joints, object->free_joint_count) = number;
    }
    if (model->native)
        map_native(builder, index);
}

static void map_system(struct builder *builder)
{
    struct system *system = builder->system;
    for (size_t i = 0; i < system->model_count; i++)
        map_model(builder, system->models[i]);
    system->owners = ARENA_NEW(&builder->engine->arena, struct owner, (size_t)system->model->ngeom);
    for (mjtSize i = 0; i < system->model->ngeom; i++)
        system->owners[i] = (struct owner){NONE, NONE};
    for (size_t i = 0; i < builder->geom_count; i++)
        system->owners[mjs_getId(builder->geoms[i].geom->element)] = builder->geoms[i].owner;
    if (system->native)
        mark_objects(system);
    map_surroundings(builder);
}

/* MuJoCo's message names a link as name_element did. */
static int report_refusal(struct builder *builder)
{
    const struct world *world = builder->world;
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

static int check_dofs(const struct world *world, struct report *report)
{
    size_t count = 0;
    FOR_EACH (m, world->models, world->model_count)
        if ((count += m->axis_count + (m->base == BASE_FIXED ? 0 : 6)) > MOST_DOFS)
            return report_error(report, m->place,
                                "with '%s' there are too many degrees of freedom; the limit is %d "
                                "on MuJoCo, and none on ODE",
                                m->name, MOST_DOFS);
    return 0;
}

/* MuJoCo refuses a free body whose mass or inertia is under mjMINVAL. */
bool takes_body(const struct world *world)
{
    const struct model *model = &world->models[world->model_count - 1];
    FOR_EACH (link, model->links, model->link_count) {
        struct vec3 moments = principal_moments(link->inertia);
        double least = fmin(fmin(link->mass, moments.x), fmin(moments.y, moments.z));
        if (link->mass > 0 && !(least > 2 * mjMINVAL))
            return false;
    }
    return (model->base == BASE_FIXED || model_mass(model) > 0) &&
           check_dofs(world, &(struct report){0}) == 0;
}

static int add_models(struct builder *builder)
{
    const struct world *world = builder->world;
    const struct system *system = builder->system;
    const struct drive *drives = builder->engine->setup.exchange->drives;
    bool has_contacts = system->native || builder->baseline;
    builder->spec->memory = has_contacts ? CONTACT_MEMORY : BASE_MEMORY;
    for (size_t i = 0, next = 0; next < system->model_count;
         drives += world->models[i++].axis_count) {
        const struct model *model = &world->models[i];
        if (i != system->models[next])
            continue;
        next++;
        builder->elements[i].bodies = ARENA_NEW(&builder->scratch, mjsBody *, model->link_count);
        builder->elements[i].joints = ARENA_NEW(&builder->scratch, mjsJoint *, model->axis_count);
        if (!model->native)
            add_links(builder, i, drives);
        else if (add_native(builder, i, drives) < 0)
            return -1;
        if (!builder->alone)
            builder->spec->memory += (mjtSize)model->link_count *
                                     (has_contacts ? CONTACT_MEMORY_PER_LINK : MEMORY_PER_LINK);
    }
    return 0;
}

static mjModel *compile(struct builder *builder)
{
    builder->spec->compiler.degree = false;
    builder->spec->compiler.inertiafromgeom = mjINERTIAFROMGEOM_FALSE;
    builder->spec->option.timestep = builder->world->step_size;
    if (add_models(builder) < 0)
        return NULL;
    if (builder->baseline)
        add_baseline_elements(builder);
    else if (builder->first_native)
        take_native_options(builder);
    mjModel *model = mj_compile(builder->spec, &builder->vfs.mujoco);
    if (!model)
        report_refusal(builder);
    return model;
}

/* With a path, it only writes the baseline model. */
static int build_system(struct engine *engine, struct system *system, const char *path)
{
    struct builder builder = {engine, engine->setup.world, system, path, .spec = mj_makeSpec()};
    builder.elements =
        ARENA_NEW(&builder.scratch, struct spec_elements, builder.world->model_count);
    mjcf_vfs_open(&builder.vfs);
    mjModel *model = compile(&builder);
    if (model && path) {
        finish_baseline_model(&builder, model);
        mj_saveModel(model, path, NULL, 0);
        mj_deleteModel(model);
    } else if (model) {
        system->model = model;
        map_system(&builder);
    }
    mj_deleteSpec(builder.spec);
    for (size_t i = 0; i < system->model_count; i++)
        mj_deleteSpec(builder.elements[system->models[i]].spec);
    mjcf_vfs_close(&builder.vfs);
    arena_free(&builder.scratch);
    return model ? 0 : -1;
}

int save_baseline_model(struct engine *engine, const char *path)
{
    if (engine->neutral)
        return build_system(engine, engine->neutral, path);
    if (engine->system_count)
        mj_saveModel(engine->systems->model, path, NULL, 0);
    return 0;
}

/* Only MuJoCo can make a flex collide, so with one in the world all MJCF objects share a system. */
static void assign_systems(struct engine *engine)
{
    const struct world *world = engine->setup.world;
    engine->systems = ARENA_NEW(&engine->arena, struct system, world->model_count);
    bool shared = false;
    FOR_EACH (m, world->models, world->model_count) {
        if (m->native)
            shared |= ((const struct mjcf_source *)m->native->source)->has_flex;
        else
            engine->neutral = engine->systems;
    }
    engine->system_count = engine->neutral != NULL;
    size_t first_native = engine->system_count;
    for (size_t i = 0; i < world->model_count; i++) {
        struct system *system = engine->systems;
        if (world->models[i].native) {
            engine->system_count += !shared || engine->system_count == first_native;
            system += engine->system_count - 1;
            system->native = true;
        }
        *ARENA_APPEND(&engine->arena, system->models, system->model_count) = i;
    }
}

int build_systems(struct engine *engine)
{
    if (check_dofs(engine->setup.world, engine->report) < 0)
        return -1;
    assign_systems(engine);
    engine->objects = ARENA_NEW(&engine->arena, struct object, engine->setup.world->model_count);
    FOR_EACH (system, engine->systems, engine->system_count)
        if (build_system(engine, system, NULL) < 0)
            return -1;
    return 0;
}
