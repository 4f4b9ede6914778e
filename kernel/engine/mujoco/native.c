/* Puts MJCF models into their systems' specs, with whatever the scene changed in their
 * descriptions. */

#include <mujoco/mjxmacro.h>

#include "kernel/engine/mujoco/builder.h"
#include "kernel/model/inertia.h"

static bool same_inertia(const struct link *a, const struct link *b)
{
    return a->mass == b->mass && same_numbers(&a->center, &b->center, 3) &&
           same_numbers(&a->inertia, &b->inertia, 6);
}

static bool same_dynamics(const struct axis *a, const struct axis *b)
{
    return a->lower == b->lower && a->upper == b->upper && a->damping == b->damping &&
           a->friction == b->friction && a->armature == b->armature &&
           a->stiffness == b->stiffness && a->spring_reference == b->spring_reference;
}

bool is_same_native(const struct model *model, const struct model *original)
{
    for (size_t i = 0; i < model->link_count; i++) {
        const struct link *link = &model->links[i];
        if (!same_inertia(link, &original->links[i]))
            return false;
        for (size_t k = 0; k < link->collision_count; k++)
            if (link->collisions[k].friction != original->links[i].collisions[k].friction)
                return false;
    }
    return model->base == BASE_FREE || same_numbers(&model->pose, &original->pose, 7);
}

/* Whether it has what MuJoCo allows only in a world that stands still. */
static bool has_scenery(const struct model *model)
{
    FOR_EACH (link, model->links, model->link_count)
        FOR_EACH (shape, link->collisions, link->collision_count)
            if (shape->type == YOKE_PLANE)
                return true;
    FOR_EACH (joint, model->joints, model->joint_count)
        if (joint->axis_count == MOST_JOINT_AXES)
            return true;
    return false;
}

static int check_changes(const struct builder *builder, const struct model *model,
                         const struct drive *drives)
{
    const struct mjcf_source *source = model->native->source;
    bool rebased = model->base != source->base;
    const char *change = rebased && !model_rides(model) ? "another kind of base" : NULL;
    if (rebased && !change && has_scenery(model))
        return report_error(builder->engine->report, model->place,
                            "'%s' cannot be mounted on '%s', since its file has a floor or loose "
                            "bodies; name the file that has the robot alone",
                            model->name, model->mounting.parent);
    if (model->link_count != source->link_count || model->axis_count != source->axis_count)
        change = "other links or joints";
    for (size_t i = 0; i < model->link_count && !change; i++)
        if (model->links[i].collision_count != source->links[i].link.collision_count)
            change = "other collision shapes";
    for (size_t i = 0; i < model->axis_count && !change; i++) {
        const struct joint *joint = &model->joints[model->axes[i].joint];
        if (joint->ball && model->axes[i].slides && drives[i].damping > 0 &&
            fabs(model->pose.rotation.w) != 1)
            change = "a servo on a free joint while it is rotated";
    }
    if (!change)
        return 0;
    return report_error(builder->engine->report, model->place,
                        "'%s' is an MJCF model, and cannot be given %s; change its file",
                        model->name, change);
}

static int set_inertias(const struct builder *builder, const struct model *model, mjSpec *spec)
{
    const struct mjcf_source *source = model->native->source;
    bool changed = spec != builder->spec && spec->compiler.settotalmass > 0;
    for (size_t i = 0; i < model->link_count; i++)
        changed |=
            !model->links[i].hidden && !same_inertia(&model->links[i], &source->links[i].link);
    if (!changed)
        return 0;
    if (spec->compiler.alignfree || spec->compiler.fusestatic)
        return report_error(builder->engine->report, model->place,
                            "the masses of '%s' cannot be changed, since its file asks for "
                            "alignfree or fusestatic; change them there",
                            model->name);
    spec->compiler.inertiafromgeom = mjINERTIAFROMGEOM_FALSE;
    spec->compiler.settotalmass = -1;
    for (size_t i = 0; i < model->link_count; i++) {
        if (model->links[i].hidden || !source->links[i].body)
            continue;
        mjsBody *body = mjs_findBody(spec, source->links[i].body);
        body->fullinertia[0] = NAN;
        body->ialt.type = mjORIENTATION_QUAT;
        set_inertia(body, &model->links[i]);
    }
    return 0;
}

/* A <pair> has a friction of its own. It takes that of its geoms which the scene has changed, or
 * the larger of two. */
static void set_pair_frictions(mjSpec *spec, const struct table *changed)
{
    for (mjsElement *next = mjs_firstElement(spec, mjOBJ_PAIR); next;
         next = mjs_nextElement(spec, next)) {
        mjsPair *pair = mjs_asPair(next);
        const mjsGeom *first = table_get(changed, mjs_getString(pair->geomname1));
        const mjsGeom *second = table_get(changed, mjs_getString(pair->geomname2));
        if (first || second)
            pair->friction[0] = pair->friction[1] =
                fmax(first ? first->friction[0] : 0, second ? second->friction[0] : 0);
    }
}

static void find_elements(struct builder *builder, size_t index, mjSpec *spec)
{
    const struct model *model = &builder->world->models[index];
    const struct mjcf_source *source = model->native->source;
    struct spec_elements *elements = &builder->elements[index];
    struct table geoms = elements_by_name(spec, mjOBJ_GEOM, &builder->scratch), changed = {0};
    for (size_t i = 0; i < model->link_count; i++) {
        const struct mjcf_link *link = &source->links[i];
        elements->bodies[i] = mjs_findBody(spec, link->body ? link->body : "world");
        for (size_t k = 0; k < link->link.collision_count; k++) {
            const struct shape *shape = &model->links[i].collisions[k];
            mjsGeom *geom = mjs_asGeom(table_get(&geoms, link->geoms[k]));
            if (geom->friction[0] != shape->friction)
                table_put(&changed, link->geoms[k], geom, &builder->scratch);
            geom->friction[0] = shape->friction;
            *ARENA_APPEND(&builder->scratch, builder->geoms, builder->geom_count) =
                (struct owned_geom){geom, {index, i}};
        }
    }
    set_pair_frictions(spec, &changed);
    elements->cameras = ARENA_NEW(&builder->scratch, mjsElement *, source->camera_count);
    for (size_t i = 0; i < source->camera_count; i++)
        elements->cameras[i] = mjs_findElement(spec, mjOBJ_CAMERA, source->cameras[i]);
    elements->first_sensor = mjs_firstElement(spec, mjOBJ_SENSOR);
    for (mjsElement *next = elements->first_sensor; next; next = mjs_nextElement(spec, next))
        elements->sensor_count++;
    for (size_t i = 0; i < model->axis_count; i++)
        elements->joints[i] = mjs_asJoint(mjs_findElement(spec, mjOBJ_JOINT, source->joints[i]));
    elements->first_actuator = mjs_firstElement(spec, mjOBJ_ACTUATOR);
    for (mjsElement *next = elements->first_actuator; next; next = mjs_nextElement(spec, next))
        memcpy(mjs_asActuator(next)->lengthrange,
               source->length_ranges + 2 * elements->actuator_count++, 2 * sizeof(double));
}

/* Whether the file has a fixed base, and the scene has mounted that on something that moves. */
static bool needs_free_joint(const struct model *model)
{
    return model->base != ((const struct mjcf_source *)model->native->source)->base;
}

/* The body that stands for the world of such a file. It must have some mass if nothing that is
 * fixed to it has. */
static mjsBody *add_free_world(struct builder *builder, const struct model *model)
{
    mjsBody *body = add_body(mjs_findBody(builder->spec, "world"), POSE_IDENTITY);
    mjs_addFreeJoint(body);
    bool has_mass = false;
    for (size_t i = 0; i < model->link_count; i++)
        has_mass |= model->links[i].inertia.xx > 0 && model_body_of(model, i) == model->order[0];
    double mass = 1e-4 * model_mass(model) + 1e-9;
    if (!has_mass)
        set_inertia(body, &(struct link){.mass = mass, .inertia = tensor_of_ball(mass, 0.1)});
    return body;
}

/* Free joints must hang from the world, so the file's world is a frame in the system's. An empty
 * body at that frame stands for it as a link. */
static int attach(struct builder *builder, size_t index, mjSpec *spec)
{
    const struct model *model = &builder->world->models[index];
    mjsBody *world = mjs_findBody(builder->spec, "world");
    mjsBody *root = NULL;
    if (needs_free_joint(model))
        world = root = add_free_world(builder, model);
    mjsFrame *frame = mjs_addFrame(world, NULL);
    if (model->base == BASE_FIXED) {
        vec3_store(frame->pos, model->pose.position);
        quat_store(frame->quat, model->pose.rotation);
        root = add_body(world, model->pose);
    }
    if (root) {
        builder->elements[index].bodies[0] = root;
        set_name(root->element, arena_format(&builder->scratch, "link %zu.0", index));
    }
    delete_keys(spec);
    builder->spec->memory += mjMAX(spec->memory, 0);
    if (mjs_attach(frame->element, spec->element, arena_format(&builder->scratch, "%zu/", index),
                   ""))
        return 0;
    return report_mujoco_message(builder->engine->report, model->place.file,
                                 mjs_getError(builder->spec));
}

/* Names one in which they differ, or returns NULL. The scene gives the step and gravity. */
static const char *differing_option(const mjOption *a, const mjOption *b)
{
    mjOption other = *b;
    other.timestep = a->timestep;
    mju_copy3(other.gravity, a->gravity);
#define X(type, name, count)                                                                       \
    if (a->name != other.name)                                                                     \
        return #name;
#define XVEC(type, name, count)                                                                    \
    if (!same_numbers(a->name, other.name, count))                                                 \
        return #name;
    MJOPTION_FIELDS
#undef X
#undef XVEC
    return NULL;
}

int add_native(struct builder *builder, size_t index, const struct drive *drives)
{
    const struct model *model = &builder->world->models[index];
    if (check_changes(builder, model, drives) < 0)
        return -1;
    mjcf_vfs_add(&builder->vfs, model->native->source);
    mjSpec *spec = mjcf_parse(&builder->vfs, model->native->source, builder->engine->report);
    if (!spec)
        return -1;
    builder->alone = builder->system->model_count == 1 && !needs_free_joint(model) &&
                     (model->base == BASE_FREE || same_numbers(&model->pose, &POSE_IDENTITY, 7));
    if (builder->alone) {
        mj_deleteSpec(builder->spec);
        builder->spec = spec;
    } else {
        builder->elements[index].spec = spec;
    }
    if (!builder->first_native) {
        builder->first_native = model;
        builder->options = spec->option;
    }
    const char *option = differing_option(&builder->options, &spec->option);
    if (option)
        return report_error(builder->engine->report, model->place,
                            "this file and %s differ in the option '%s'; while a scene has a flex, "
                            "all of its MJCF files must have the same options",
                            builder->first_native->place.file, option);
    if (set_inertias(builder, model, spec) < 0)
        return -1;
    find_elements(builder, index, spec);
    return builder->alone ? 0 : attach(builder, index, spec);
}

/* Whether nothing but MuJoCo ever acts on the system. */
static bool is_only_object(const struct builder *builder)
{
    const struct world *world = builder->world;
    bool alone = world->model_count == 1 && !world->has_ground;
    for (size_t i = 0; alone && i < world->models->axis_count; i++)
        alone = builder->engine->setup.exchange->drives[i].damping == 0;
    return alone;
}

void take_native_options(struct builder *builder)
{
    mjOption *option = &builder->spec->option;
    builder->spec->compiler.LRopt.mode = mjLRMODE_NONE;
    *option = builder->options;
    option->timestep = builder->world->step_size;
    option->disableflags |= mjDSBL_AUTORESET;
    option->disableflags &= ~(mjDSBL_GRAVITY | mjDSBL_SENSOR);
    if (builder->world->has_ground || builder->world->model_count > builder->system->model_count)
        add_surroundings(builder);
    if (is_only_object(builder))
        return;
    option->enableflags &= ~mjENBL_SLEEP; /* no other object could wake a body */
    if (option->integrator == mjINT_DISCRETE) {
        report_warning(builder->engine->report, builder->first_native->place,
                       "the integrator 'discrete' cannot be used with servos, ground or other "
                       "objects; using implicitfast");
        option->integrator = mjINT_IMPLICITFAST;
    }
}

/* The geoms of different objects meet in the collider, also where they share a system. MuJoCo needs
 * a geom's group only to draw it, so in a shared system the group names its object. The filter
 * serves every model in the process, so these groups are far above any that a file has. */
enum { FIRST_OBJECT_GROUP = 1 << 30 };

void mark_objects(struct system *system)
{
    for (mjtSize i = 0; i < system->model->ngeom && system->model_count > 1; i++)
        if (system->model->geom_group[i] != STAND_IN_GROUP)
            system->model->geom_group[i] = FIRST_OBJECT_GROUP + (int)system->owners[i].model;
}

/* A filter replaces MuJoCo's own test of the bit masks, so it makes that too. */
int filter_native_contact(const mjModel *m, mjData *d, int first, int second)
{
    (void)d;
    int group = m->geom_group[first];
    return group == STAND_IN_GROUP || m->geom_group[second] == STAND_IN_GROUP ||
           (group >= FIRST_OBJECT_GROUP && group != m->geom_group[second]) ||
           !(m->geom_contype[first] & m->geom_conaffinity[second] ||
             m->geom_contype[second] & m->geom_conaffinity[first]);
}

static void edit_axis(mjModel *m, const struct axis *axis, size_t dof)
{
    size_t joint = (size_t)m->dof_jntid[dof];
    m->dof_damping[dof] = axis->damping;
    m->dof_frictionloss[dof] = axis->friction;
    m->dof_armature[dof] = axis->armature;
    m->jnt_stiffness[joint] = axis->stiffness;
    if (m->jnt_type[joint] == mjJNT_FREE || m->jnt_type[joint] == mjJNT_BALL)
        return;
    m->qpos_spring[m->jnt_qposadr[joint]] = axis->spring_reference;
    m->jnt_limited[joint] = !isinf(axis->lower) || !isinf(axis->upper);
    m->jnt_range[2 * joint] = fmax(axis->lower, -MUJOCO_INFINITY);
    m->jnt_range[2 * joint + 1] = fmin(axis->upper, MUJOCO_INFINITY);
}

/* The file's own limit on its actuators holds as well. */
static void limit_effort(mjModel *m, double max_effort, size_t dof)
{
    size_t joint = (size_t)m->dof_jntid[dof];
    mjtNum *range = m->jnt_actfrcrange + 2 * joint;
    if (m->jnt_type[joint] == mjJNT_FREE || m->jnt_type[joint] == mjJNT_BALL || isinf(max_effort))
        return;
    for (size_t i = 0; i < 2; i++)
        range[i] = m->jnt_actfrclimited[joint] ? clamp(range[i], -max_effort, max_effort)
                   : i                         ? max_effort
                                               : -max_effort;
    m->jnt_actfrclimited[joint] = true;
}

/* Finds where MuJoCo has the numbers of a model's readings, and the geoms that its sensors feel. */
static void map_readings(struct builder *builder, size_t index)
{
    struct arena *arena = &builder->engine->arena;
    const mjModel *m = builder->system->model;
    const struct model *model = &builder->world->models[index];
    const struct mjcf_source *source = model->native->source;
    const struct spec_elements *elements = &builder->elements[index];
    struct object *object = &builder->engine->objects[index];
    for (size_t i = 0; i < object->first_actuator; i++)
        object->first_activation += (size_t)m->actuator_actnum[i];
    if ((object->sensor_count = elements->sensor_count)) {
        object->first_sensor = (size_t)mjs_getId(elements->first_sensor);
        object->first_sensor_value = (size_t)m->sensor_adr[object->first_sensor];
    }
    object->cameras = ARENA_NEW(arena, size_t, source->camera_count);
    for (size_t i = 0; i < source->camera_count; i++)
        object->cameras[i] = (size_t)mjs_getId(elements->cameras[i]);
    object->readings = ARENA_NEW(arena, double,
                                 model->native->inner_state_size + source->sensor_value_count +
                                     POSE_NUMBERS * source->camera_count);
    object->geoms = ARENA_NEW(arena, int *, model->link_count);
    size_t *counts = ARENA_NEW(&builder->scratch, size_t, model->link_count);
    FOR_EACH (added, builder->geoms, builder->geom_count)
        if (added->owner.model == index)
            *ARENA_APPEND(arena, object->geoms[added->owner.link], counts[added->owner.link]) =
                mjs_getId(added->geom->element);
}

void map_native(struct builder *builder, size_t index)
{
    struct engine *engine = builder->engine;
    const struct model *model = &builder->world->models[index];
    const struct mjcf_source *source = model->native->source;
    const struct spec_elements *elements = &builder->elements[index];
    struct object *object = &engine->objects[index];
    object->actuator_count = elements->actuator_count;
    object->first_actuator =
        elements->first_actuator ? (size_t)mjs_getId(elements->first_actuator) : 0;
    map_readings(builder, index);
    engine->has_mocap |= model->native->mocap_count && engine->setup.exchange->guides;
    for (size_t i = 0; i < model->axis_count; i++) {
        if (model->axes[i].max_effort != source->axes[i].max_effort)
            limit_effort(builder->system->model, model->axes[i].max_effort, object->dofs[i]);
        if (!same_dynamics(&model->axes[i], &source->axes[i])) {
            edit_axis(builder->system->model, &model->axes[i], object->dofs[i]);
            builder->system->stale = true;
        }
    }
    FOR_EACH (joint, model->joints, model->joint_count)
        if (model->links[joint->child].hidden)
            *ARENA_APPEND(&engine->arena, object->inner_joints, object->inner_joint_count) =
                (size_t)(joint - model->joints);
}
