/* Completes the neutral system to a model that MuJoCo can run alone, as the baseline of benchmarks:
 * with geoms, limits and mimic joints, and the settings that come nearest to Yoke's laws. Meshes
 * collide as their hulls, no model collides with itself, and there are no servos or welds. */
#include <limits.h>

#include "kernel/engine/mujoco/builder.h"

/* As stiff as the step allows. An impedance of 0.99 leaves 1% of the load to bend the spring. */
static void stiffen(const struct builder *builder, mjtNum *solref, mjtNum *solimp, double impedance)
{
    solref[0] = fmax(0.005, 2.5 * builder->world->step_size);
    solimp[0] = impedance;
    solimp[1] = 1 - (1 - impedance) / 10;
}

static void add_shape(struct builder *builder, mjsBody *body, const struct shape *shape,
                      size_t model)
{
    mjsGeom *geom = add_geom(builder, body, shape);
    geom->friction[0] = shape->friction;
    stiffen(builder, geom->solref, geom->solimp, 0.95);
    *ARENA_APPEND(&builder->scratch, builder->geoms, builder->geom_count) =
        (struct owned_geom){geom, {.model = model}};
}

static void complete_joint(struct builder *builder, mjsJoint **joints, const struct axis *axes,
                           size_t index)
{
    const struct axis *axis = &axes[index];
    mjsJoint *joint = joints[index];
    if (!isinf(axis->lower) || !isinf(axis->upper)) {
        joint->limited = mjLIMITED_TRUE;
        joint->range[0] = fmax(axis->lower, -MUJOCO_INFINITY);
        joint->range[1] = fmin(fmax(axis->upper, axis->lower + 1e-9), MUJOCO_INFINITY);
    }
    joint->damping[0] = axis->damping;
    joint->frictionloss = axis->friction;
    stiffen(builder, joint->solref_limit, joint->solimp_limit, 0.99);
    stiffen(builder, joint->solref_friction, joint->solimp_friction, 0.999);
    if (axis->leader == NONE)
        return;
    mjsEquality *equality = mjs_addEquality(builder->spec, NULL);
    equality->type = mjEQ_JOINT;
    equality->objtype = mjOBJ_JOINT;
    mjs_setString(equality->name1, name_of(joint->element));
    mjs_setString(equality->name2, name_of(joints[axis->leader]->element));
    memset(equality->data, 0, sizeof equality->data);
    equality->data[0] = axis->offset;
    equality->data[1] = axis->multiplier;
    stiffen(builder, equality->solref, equality->solimp, 0.999);
}

void add_baseline_elements(struct builder *builder)
{
    const struct world *world = builder->world;
    mjOption *option = &builder->spec->option;
    vec3_store(option->gravity, world->gravity);
    option->integrator = mjINT_IMPLICITFAST;
    option->fricmix = mjFRICMIX_MIN;
    option->cone = mjCONE_ELLIPTIC;
    option->impratio = 10;
    if (world->has_ground)
        add_shape(builder, mjs_findBody(builder->spec, "world"), &world->ground, NONE);
    for (size_t k = 0; k < builder->system->model_count; k++) {
        size_t index = builder->system->models[k];
        const struct model *model = &world->models[index];
        const struct spec_elements *elements = &builder->elements[index];
        for (size_t link = 0; link < model->link_count; link++)
            for (size_t i = 0; i < model->links[link].collision_count; i++)
                add_shape(builder, elements->bodies[link], &model->links[link].collisions[i],
                          index);
        for (size_t i = 0; i < model->axis_count; i++)
            complete_joint(builder, elements->joints, model->axes, i);
        if (model->base == BASE_FIXED) {
            vec3_store(elements->bodies[model->order[0]]->pos, model->pose.position);
            quat_store(elements->bodies[model->order[0]]->quat, model->pose.rotation);
        }
    }
}

/* Two geoms collide if one's type has a bit of the other's affinity. A model's code is its number
 * and then the complement of that, so that no code has all the bits of another. A geom that can
 * move has the code as its type, and every geom has the other bits as its affinity. */
static void set_masks(const struct builder *builder, mjModel *m)
{
    for (mjtSize i = 0; i < m->nbody; i++)
        m->body_contype[i] = m->body_conaffinity[i] = 0;
    for (size_t i = 0; i < builder->geom_count; i++) {
        unsigned number = (unsigned)(builder->geoms[i].owner.model + 1) & USHRT_MAX;
        unsigned code = number | (~number << 16);
        int geom = mjs_getId(builder->geoms[i].geom->element), body = m->geom_bodyid[geom];
        m->body_contype[body] = m->geom_contype[geom] = m->body_treeid[body] >= 0 ? (int)code : 0;
        m->body_conaffinity[body] = m->geom_conaffinity[geom] = (int)~code;
    }
}

void finish_baseline_model(struct builder *builder, mjModel *m)
{
    set_masks(builder, m);
    for (mjtSize i = 0; i < m->njnt; i++)
        if (m->jnt_type[i] == mjJNT_FREE)
            mju_copy(m->qpos0 + m->jnt_qposadr[i], builder->system->data->qpos + m->jnt_qposadr[i],
                     7);
}
