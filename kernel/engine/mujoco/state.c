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

void move_bodies(struct engine *engine)
{
    mj_kinematics(engine->model, engine->data);
    mj_comPos(engine->model, engine->data);
    mj_comVel(engine->model, engine->data);
}

struct link_state read_body(const struct engine *engine, size_t body)
{
    return state_of(engine->model, engine->data, body);
}

/* The link between two joints of one body. */
static struct link_state stage_state(const mjModel *m, const mjData *d, const struct model *model,
                                     const struct joint *joint, const struct mapping *mapping,
                                     const struct model_state *state)
{
    const struct axis *axis = &model->axes[joint->first_axis];
    const double *position = state->positions + joint->first_axis;
    struct pose motion = POSE_IDENTITY;
    if (axis->slides)
        motion.position = vec3_scale(axis->direction, *position);
    else
        motion.rotation = joint->ball ? quat_from_turn(vec3_load(position))
                                      : quat_about(axis->direction, *position);
    struct pose frame = pose_compose(state->links[joint->parent].pose, joint->in_parent);
    struct pose pose = pose_compose(pose_compose(frame, motion), pose_inverse(joint->in_child));
    size_t body = mapping->bodies[joint->child];
    size_t end = mapping->freedoms[joint->first_axis] + joint->axis_count;
    struct screw twist = screw_of(d->cvel, (size_t)m->body_parentid[body]);
    for (size_t freedom = (size_t)m->body_dofadr[body]; freedom < end; freedom++)
        twist = screw_add(twist, screw_of(d->cdof, freedom), d->qvel[freedom]);
    struct vec3 center = vec3_load(d->subtree_com + 3 * (size_t)m->body_rootid[body]);
    return (struct link_state){pose,
                               {twist_at(twist, vec3_sub(pose.position, center)), twist.angular}};
}

static void read_stages(const struct engine *engine, size_t index, const struct model_state *state)
{
    const struct model *model = &engine->setup.world->models[index];
    const struct mapping *mapping = &engine->mappings[index];
    for (size_t i = 0; i < mapping->stage_count; i++) {
        const struct joint *joint = &model->joints[mapping->stages[i]];
        state->links[joint->child] =
            stage_state(engine->model, engine->data, model, joint, mapping, state);
    }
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
            state->positions[i] = d->qpos[mapping->coordinates[i]];
            state->velocities[i] = d->qvel[mapping->freedoms[i]];
        }
        for (size_t i = 0; i < mapping->ball_count; i++) {
            size_t axis = mapping->balls[i];
            vec3_store(state->positions + axis,
                       quat_to_turn(quat_load(d->qpos + mapping->coordinates[axis])));
        }
        for (size_t i = 0; i < world->models[index].link_count; i++)
            state->links[i] = state_of(m, d, mapping->bodies[i]);
        if (mapping->float_count)
            read_floats(engine, index, state);
        if (mapping->stage_count)
            read_stages(engine, index, state);
    }
}

/* A flex has no geom, and counts as the ground. */
static struct owner owner_of(const struct engine *engine, int geom)
{
    return geom < 0 ? (struct owner){.model = NONE, .link = NONE} : engine->owners[geom];
}

/* On the second geom, in world axes and about the contact's position. */
static struct screw contact_wrench(const struct engine *engine, int index)
{
    const mjtNum *frame = engine->data->contact[index].frame;
    mjtNum local[6], force[3], torque[3];
    mj_contactForce(engine->model, engine->data, index, local);
    mju_mulMatTVec3(force, frame, local);
    mju_mulMatTVec3(torque, frame, local + 3);
    return (struct screw){vec3_load(force), vec3_load(torque)};
}

size_t list_contacts(struct engine *engine, struct contact *contacts, size_t room)
{
    size_t count = 0;
    for (int i = 0; i < engine->data->ncon && !engine->failed; i++) {
        const mjContact *contact = &engine->data->contact[i];
        if (contact->efc_address < 0 || count++ >= room)
            continue;
        struct owner first = owner_of(engine, contact->geom[0]);
        struct owner second = owner_of(engine, contact->geom[1]);
        contacts[count - 1] = (struct contact){
            .models = {first.model, second.model},
            .links = {first.link, second.link},
            .position = vec3_load(contact->pos),
            .normal = vec3_load(contact->frame),
            .depth = -contact->dist,
            .force = contact_wrench(engine, i).linear,
        };
    }
    return count;
}

static void sum_contacts(const struct engine *engine, struct probe *probe)
{
    probe->touching = false;
    probe->normal_force = 0;
    probe->contacts = (struct screw){0};
    for (int i = 0; i < engine->data->ncon; i++) {
        const mjContact *contact = &engine->data->contact[i];
        for (int side = 0; side < 2 && contact->efc_address >= 0; side++) {
            struct owner owner = owner_of(engine, contact->geom[side]);
            if (owner.model != probe->model || owner.link != probe->link)
                continue;
            struct screw wrench = contact_wrench(engine, i);
            wrench.angular =
                torque_about(wrench, vec3_sub(probe->state.pose.position, vec3_load(contact->pos)));
            probe->contacts = screw_add(probe->contacts, wrench, side ? 1 : -1);
            probe->normal_force += vec3_dot(wrench.linear, vec3_load(contact->frame));
            probe->touching = true;
        }
    }
}

/* MuJoCo's inner forces take no account of what holds a weightless link up. The next apply_forces
 * takes this away again. */
static void add_lift(struct engine *engine)
{
    const mjModel *m = engine->model;
    for (mjtSize body = 0; body < m->nbody; body++)
        mju_addToScl3(engine->data->xfrc_applied + 6 * body, m->opt.gravity,
                      -m->body_gravcomp[body] * m->body_mass[body]);
    engine->loaded = true;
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
    sum_contacts(engine, probe);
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
    if (m->flg_gravcomp)
        add_lift(engine);
    mj_rnePostConstraint(m, d);
    d->qvel = velocities;
    d->qacc = accelerations;
    for (size_t i = 0; i < engine->setup.exchange->probe_count; i++)
        fill_probe(engine, &engine->setup.exchange->probes[i]);
}
