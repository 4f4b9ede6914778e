/* Edits what the scene or a command has changed in an MJCF model into the model that its file
 * compiles to: masses, frictions, joints and gains. */
#include "kernel/engine/mujoco/plugin.h"

/* Scaling an inertia again and again rounds it by far less than this share. */
#define SAME_INERTIA 1e-11

static bool same_inertia(const struct link *a, const struct link *b)
{
    return a->mass == b->mass && same_numbers(&a->center, &b->center, 3) &&
           same_numbers(&a->inertia, &b->inertia, 6);
}

static bool is_scaled(const struct link *link, const struct link *original)
{
    if (!(link->mass > 0 && original->mass > 0 &&
          same_numbers(&link->center, &original->center, 3)))
        return same_inertia(link, original);
    struct tensor a = link->inertia, b = original->inertia;
    double ratio = link->mass / original->mass;
    double error = fabs(a.xx - ratio * b.xx) + fabs(a.yy - ratio * b.yy) +
                   fabs(a.zz - ratio * b.zz) + fabs(a.xy - ratio * b.xy) +
                   fabs(a.xz - ratio * b.xz) + fabs(a.yz - ratio * b.yz);
    return error <= SAME_INERTIA * (a.xx + a.yy + a.zz);
}

/* A model that the scene has given a free joint has a body whose mass follows from the others. */
bool has_scaled_masses(const struct model *model)
{
    const struct mjcf_source *source = model->native->source;
    for (size_t i = 0; i < model->link_count; i++)
        if (!model->links[i].hidden && !(model->base == source->base ? is_scaled : same_inertia)(
                                           &model->links[i], &source->links[i].link))
            return false;
    return true;
}

static bool same_inertias(const struct model *a, const struct model *b)
{
    for (size_t i = 0; i < a->link_count; i++)
        if (!same_inertia(&a->links[i], &b->links[i]))
            return false;
    return true;
}

bool native_compiles_alike(const struct model *a, const struct model *b)
{
    return (same_inertias(a, b) || (has_scaled_masses(a) && has_scaled_masses(b))) &&
           (a->base == BASE_FREE || same_numbers(&a->pose, &b->pose, 7));
}

bool has_same_frictions(const struct model *a, const struct model *b)
{
    for (size_t i = 0; i < a->link_count; i++)
        for (size_t k = 0; k < a->links[i].collision_count; k++)
            if (a->links[i].collisions[k].friction != b->links[i].collisions[k].friction)
                return false;
    return true;
}

static bool has_same_edits(const struct model *a, const struct model *b)
{
    return same_inertias(a, b) && has_same_frictions(a, b) && model_has_same_gains(a, b);
}

static void edit_masses(const struct object *object, const struct model *model)
{
    const struct mjcf_source *source = model->native->source;
    mjModel *m = object->system->model;
    for (size_t i = 0; i < model->link_count; i++) {
        double mass = model->links[i].mass, compiled = source->links[i].link.mass;
        if (mass == compiled || model->links[i].hidden || !source->links[i].body)
            continue;
        mjtNum *moments = m->body_inertia + 3 * object->bodies[i];
        mju_scl3(moments, moments, mass / compiled);
        m->body_mass[object->bodies[i]] = mass;
        object->system->stale = true;
    }
}

/* A <pair> has a friction of its own. It takes that of its geoms which have been changed, or the
 * larger of two. */
static void edit_frictions(const struct object *object, const struct model *model)
{
    mjModel *m = object->system->model;
    struct arena scratch = {0};
    bool *changed = ARENA_NEW(&scratch, bool, (size_t)m->ngeom);
    for (size_t i = 0; i < model->link_count; i++) {
        for (size_t k = 0; k < model->links[i].collision_count; k++) {
            size_t geom = (size_t)object->geoms[i][k];
            changed[geom] = m->geom_friction[3 * geom] != model->links[i].collisions[k].friction;
            m->geom_friction[3 * geom] = model->links[i].collisions[k].friction;
        }
    }
    for (size_t i = 0; i < (size_t)m->npair; i++) {
        size_t first = (size_t)m->pair_geom1[i], second = (size_t)m->pair_geom2[i];
        if (changed[first] || changed[second])
            mju_fill(m->pair_friction + 5 * i,
                     fmax(changed[first] ? m->geom_friction[3 * first] : 0,
                          changed[second] ? m->geom_friction[3 * second] : 0),
                     2);
    }
    arena_free(&scratch);
}

/* A servo's force is gain * input - kp * length - kd * speed. The gain keeps its ratio to kp, or in
 * a servo of velocity to kd, so that an input means what it did. A <pid> has no such gain. */
static void edit_gains(const struct object *object, const struct model *model)
{
    mjModel *m = object->system->model;
    for (size_t i = object->first_actuator, input = 0;
         i < object->first_actuator + object->actuator_count;
         input += (size_t)m->actuator_ctrlnum[i++]) {
        if (m->actuator_ctrlnum[i] == 0)
            continue;
        struct gains had = model->native->actuators[input].gains, wanted = model->gains[input];
        mjtNum *gain = m->actuator_gainprm + mjNGAIN * i, *bias = m->actuator_biasprm + mjNBIAS * i;
        if (wanted.kp == had.kp && wanted.kd == had.kd)
            continue;
        if (m->actuator_gaintype[i] == mjGAIN_FIXED)
            *gain = had.kp > 0 ? *gain / had.kp * wanted.kp : *gain / had.kd * wanted.kd;
        bias[1] = -wanted.kp;
        bias[2] = -wanted.kd;
    }
}

static bool same_dynamics(const struct axis *a, const struct axis *b)
{
    return a->lower == b->lower && a->upper == b->upper && a->damping == b->damping &&
           a->friction == b->friction && a->armature == b->armature &&
           a->stiffness == b->stiffness && a->spring_reference == b->spring_reference;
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

static void edit_object(const struct object *object, const struct model *model)
{
    const struct mjcf_source *source = model->native->source;
    if (has_scaled_masses(model))
        edit_masses(object, model);
    edit_frictions(object, model);
    if (model->gains)
        edit_gains(object, model);
    for (size_t i = 0; i < model->axis_count; i++) {
        if (model->axes[i].max_effort != source->axes[i].max_effort)
            limit_effort(object->system->model, model->axes[i].max_effort, object->dofs[i]);
        if (!same_dynamics(&model->axes[i], &source->axes[i])) {
            edit_axis(object->system->model, &model->axes[i], object->dofs[i]);
            object->system->stale = true;
        }
    }
}

/* Damping d is implicit, so that any amount is stable: -d (v + h a) is the force -d v together with
 * an armature h d. MuJoCo would add that only after the constraints, and a light joint would then
 * obey its servo sluggishly. The neutral system has the armature from the start. */
static void take_damping(struct axis_dof *dof, double step)
{
    mjModel *m = dof->system->model;
    dof->damping = m->dof_damping[dof->index];
    m->dof_armature[dof->index] += step * dof->damping;
    m->dof_damping[dof->index] = 0;
    dof->system->stale |= dof->damping > 0;
}

void edit_natives(struct engine *engine, const struct world *world)
{
    bool as_created = true;
    for (size_t i = 0; i < world->model_count; i++)
        as_created &= !world->models[i].native ||
                      has_same_edits(&world->models[i], &engine->setup.world->models[i]);
    if (as_created && engine->edited_as_created)
        return;
    engine->edited_as_created = as_created;
    FOR_EACH (s, engine->systems, engine->system_count) {
        if (!s->native)
            continue;
        undo_edits(engine, s);
        FOR_EACH (index, s->models, s->model_count) {
            edit_object(&engine->objects[*index], &world->models[*index]);
            s->stale |= model_rides(&world->models[*index]); /* see hold_riders */
        }
        lay_out_stages(s, &engine->arena);
    }
    for (size_t i = 0; i < engine->axis_count; i++)
        if (engine->axis_dofs[i].system->native && engine->setup.exchange->drives[i].damping > 0)
            take_damping(&engine->axis_dofs[i], step_of(engine));
}
