/* Starts over. Compiling takes milliseconds, so changed parameters are edited into the compiled
 * model; only a changed distribution of mass, to which its collision trees are tied, is refused. */
#include <string.h>

#include "kernel/engine/mujoco/plugin.h"

static bool same_place(struct vec3 a, struct vec3 b)
{
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

static bool is_scaled_copy(const struct link *link, const struct link *original)
{
    if (original->mass == 0 || link->mass == 0)
        return link->mass == original->mass;
    double factor = link->mass / original->mass;
    struct tensor a = link->inertia, b = original->inertia;
    double gap = fabs(a.xx - factor * b.xx) + fabs(a.yy - factor * b.yy) +
                 fabs(a.zz - factor * b.zz) + fabs(a.xy - factor * b.xy) +
                 fabs(a.xz - factor * b.xz) + fabs(a.yz - factor * b.yz);
    return same_place(link->center, original->center) && gap <= 1e-12 * (a.xx + a.yy + a.zz);
}

bool can_edit_into(const struct engine *engine, const struct world *world)
{
    for (size_t m = 0; m < world->model_count; m++)
        for (size_t i = 0; i < world->models[m].link_count; i++)
            if (!is_scaled_copy(&world->models[m].links[i],
                                &engine->setup.world->models[m].links[i]))
                return false;
    return true;
}

static mjModel *edit(struct engine *engine)
{
    if (!engine->pristine)
        engine->pristine = mj_copyModel(NULL, engine->model);
    engine->edited = true;
    return engine->model;
}

static void edit_friction(struct engine *engine, size_t geom, const struct shape *shape,
                          const struct shape *original)
{
    if (shape->friction != original->friction)
        edit(engine)->geom_friction[3 * geom] = shape->friction;
}

static void edit_link(struct engine *engine, size_t body, const struct link *link,
                      const struct link *original)
{
    if (link->mass != original->mass) {
        mjtNum *inertia = edit(engine)->body_inertia + 3 * body;
        mju_scl3(inertia, inertia, link->mass / original->mass);
        engine->model->body_mass[body] = link->mass;
    }
    for (size_t i = 0; i < link->collision_count; i++)
        edit_friction(engine, (size_t)engine->model->body_geomadr[body] + i, &link->collisions[i],
                      &original->collisions[i]);
}

static void edit_model(struct engine *engine, size_t index, const struct model *model)
{
    const struct model *original = &engine->setup.world->models[index];
    const size_t *bodies = engine->mappings[index].bodies;
    for (size_t i = 0; i < model->link_count; i++)
        edit_link(engine, bodies[i], &model->links[i], &original->links[i]);
    struct quat a = model->pose.rotation, b = original->pose.rotation;
    bool moved = !same_place(model->pose.position, original->pose.position) || a.w != b.w ||
                 a.x != b.x || a.y != b.y || a.z != b.z;
    if (model->base == BASE_FIXED && moved) {
        vec3_store(edit(engine)->body_pos + 3 * bodies[model->order[0]], model->pose.position);
        quat_store(engine->model->body_quat + 4 * bodies[model->order[0]], a);
    }
}

static void place_model(struct engine *engine, const struct mapping *mapping,
                        const struct model *model)
{
    const mjModel *m = engine->model;
    mjData *d = engine->data;
    for (size_t i = 0; i < model->axis_count; i++) {
        d->qpos[m->jnt_qposadr[mapping->joints[i]]] = model->axes[i].position;
        d->qvel[m->jnt_dofadr[mapping->joints[i]]] = model->axes[i].velocity;
    }
    if (model->base != BASE_FREE)
        return;
    int joint = m->body_jntadr[mapping->bodies[model->order[0]]];
    mjtNum *velocity = d->qvel + m->jnt_dofadr[joint];
    memcpy(d->qpos + m->jnt_qposadr[joint], &model->pose, sizeof model->pose);
    vec3_store(velocity, model->twist.linear);
    vec3_store(velocity + 3, quat_unrotate(model->pose.rotation, model->twist.angular));
}

void start_from(struct engine *engine, const struct world *world)
{
    if (engine->edited)
        mj_copyModel(engine->model, engine->pristine);
    engine->edited = false;
    if (world->has_ground)
        edit_friction(engine, 0, &world->ground, &engine->setup.world->ground);
    for (size_t i = 0; i < world->model_count; i++)
        edit_model(engine, i, &world->models[i]);
    mj_resetData(engine->model, engine->data);
    if (engine->edited) {
        mj_setConst(engine->model, engine->data); /* uses the data as scratch */
        mj_resetData(engine->model, engine->data);
    }
    for (size_t i = 0; i < world->model_count; i++)
        place_model(engine, &engine->mappings[i], &world->models[i]);
}
