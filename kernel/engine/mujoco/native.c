/* Puts MJCF models into their systems' specs, with those of the scene's changes that must be
 * compiled. native_edits.c has the others. */

#include <mujoco/mjxmacro.h>

#include "kernel/engine/mujoco/builder.h"
#include "kernel/model/inertia.h"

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

/* Masses that are only scaled stay the file's here, for edit_native to change. */
static int set_inertias(const struct builder *builder, const struct model *model, mjSpec *spec)
{
    const struct mjcf_source *source = model->native->source;
    bool scaled = has_scaled_masses(model);
    if (scaled && (spec == builder->spec || spec->compiler.settotalmass <= 0))
        return 0;
    if (spec->compiler.alignfree || spec->compiler.fusestatic)
        return report_error(builder->engine->report, model->place,
                            "the inertias of '%s' can only be scaled, since its file asks for "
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
        set_inertia(body, scaled ? &source->links[i].link : &model->links[i]);
    }
    return 0;
}

static void find_elements(struct builder *builder, size_t index, mjSpec *spec)
{
    const struct model *model = &builder->world->models[index];
    const struct mjcf_source *source = model->native->source;
    struct spec_elements *elements = &builder->elements[index];
    struct table geoms = elements_by_name(spec, mjOBJ_GEOM, &builder->scratch);
    for (size_t i = 0; i < model->link_count; i++) {
        const struct mjcf_link *link = &source->links[i];
        elements->bodies[i] = mjs_findBody(spec, link->body ? link->body : "world");
        for (size_t k = 0; k < link->link.collision_count; k++) {
            mjsGeom *geom = mjs_asGeom(table_get(&geoms, link->geoms[k]));
            *ARENA_APPEND(&builder->scratch, builder->geoms, builder->geom_count) =
                (struct owned_geom){geom, {index, i}};
        }
    }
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
    const struct spec_elements *elements = &builder->elements[index];
    struct object *object = &engine->objects[index];
    object->actuator_count = elements->actuator_count;
    object->first_actuator =
        elements->first_actuator ? (size_t)mjs_getId(elements->first_actuator) : 0;
    map_readings(builder, index);
    engine->has_mocap |= model->native->mocap_count && engine->setup.exchange->guides;
    FOR_EACH (joint, model->joints, model->joint_count)
        if (model->links[joint->child].hidden)
            *ARENA_APPEND(&engine->arena, object->inner_joints, object->inner_joint_count) =
                (size_t)(joint - model->joints);
}
