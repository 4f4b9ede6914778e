/* Reads MuJoCo's data out in Yoke's terms. Its six-vectors have the angular part first, and are
 * taken about the centre of mass of the whole tree. */
#include "kernel/engine/mujoco/plugin.h"

static struct screw screw_of(const mjtNum *vectors, size_t body)
{
    return (struct screw){vec3_load(vectors + 6 * body + 3), vec3_load(vectors + 6 * body)};
}

static struct vec3 offset_from_center(const mjModel *m, const mjData *d, size_t body)
{
    return vec3_sub(vec3_load(d->xpos + 3 * body),
                    vec3_load(d->subtree_com + 3 * (size_t)m->body_rootid[body]));
}

static inline struct link_state state_of(const mjModel *m, const mjData *d, size_t body)
{
    struct screw twist = screw_of(d->cvel, body);
    return (struct link_state){
        .pose = {vec3_load(d->xpos + 3 * body), quat_load(d->xquat + 4 * body)},
        .twist = {twist_at(twist, offset_from_center(m, d, body)), twist.angular},
    };
}

void read_states(struct engine *engine, const struct model_state *states)
{
    const mjModel *m = engine->model;
    const mjData *d = engine->data;
    const struct world *world = engine->setup.world;
    for (size_t index = 0; index < world->model_count; index++) {
        const struct mapping *mapping = &engine->mappings[index];
        const struct model_state *state = &states[index];
        for (size_t i = 0; i < world->models[index].axis_count; i++) {
            state->positions[i] = d->qpos[m->jnt_qposadr[mapping->joints[i]]];
            state->velocities[i] = d->qvel[m->jnt_dofadr[mapping->joints[i]]];
        }
        for (size_t i = 0; i < world->models[index].link_count; i++)
            state->links[i] = state_of(m, d, mapping->bodies[i]);
    }
}

static void sum_contacts(const mjModel *m, const mjData *d, size_t body, struct probe *probe)
{
    probe->touching = false;
    probe->normal_force = 0;
    for (int i = 0; i < d->ncon; i++) {
        const mjContact *contact = &d->contact[i];
        if (contact->efc_address < 0 || ((size_t)m->geom_bodyid[contact->geom[0]] != body &&
                                         (size_t)m->geom_bodyid[contact->geom[1]] != body))
            continue;
        mjtNum force[6];
        mj_contactForce(m, d, i, force);
        probe->touching = true;
        probe->normal_force += force[0];
    }
}

static void fill_probe(const struct engine *engine, struct probe *probe)
{
    const mjModel *m = engine->model;
    const mjData *d = engine->data;
    size_t body = engine->mappings[probe->model].bodies[probe->link];
    struct vec3 offset = offset_from_center(m, d, body);
    struct screw spatial = screw_of(d->cacc, body), on_link = screw_of(d->cfrc_int, body);
    probe->state = state_of(m, d, body);
    /* MuJoCo's accelerations are spatial ones, in a world that accelerates against gravity. */
    struct vec3 turning = vec3_cross(probe->state.twist.angular, probe->state.twist.linear);
    probe->acceleration = (struct screw){
        vec3_add(vec3_add(twist_at(spatial, offset), turning), vec3_load(m->opt.gravity)),
        spatial.angular};
    probe->wrench = (struct screw){vec3_scale(on_link.linear, -1),
                                   vec3_scale(torque_about(on_link, offset), -1)};
    sum_contacts(m, d, body, probe);
}

/* After a step, all but the joint state still describes the instant before it. The accelerations
 * are taken from the velocities, since MuJoCo's own leave out what it integrates implicitly. */
void fill_probes(struct engine *engine, bool stepped)
{
    const mjModel *m = engine->model;
    mjData *d = engine->data;
    mjtNum *velocities = d->qvel, *accelerations = d->qacc;
    if (stepped) {
        for (mjtSize i = 0; i < m->nv; i++)
            engine->accelerations[i] =
                (d->qvel[i] - engine->velocities_before[i]) / m->opt.timestep;
        d->qvel = engine->velocities_before;
        d->qacc = engine->accelerations;
    }
    mj_rnePostConstraint(m, d);
    d->qvel = velocities;
    d->qacc = accelerations;
    for (size_t i = 0; i < engine->setup.exchange->probe_count; i++)
        fill_probe(engine, &engine->setup.exchange->probes[i]);
}
