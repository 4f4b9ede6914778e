/* Reads MuJoCo's poses and velocities out in Yoke's terms. */
#include "kernel/engine/mujoco/plugin.h"

static inline struct link_state state_of(const mjModel *m, const mjData *d, size_t body)
{
    struct screw twist = screw_of(d->cvel, body);
    struct vec3 origin = vec3_load(d->xpos + 3 * body);
    return (struct link_state){
        .pose = {origin, quat_load(d->xquat + 4 * body)},
        .twist = {twist_at(twist, vec3_sub(origin, center_of(m, d, body))), twist.angular},
    };
}

void move_bodies(const mjModel *m, mjData *d)
{
    mj_kinematics(m, d);
    mj_comPos(m, d);
    mj_comVel(m, d);
}

struct link_state read_body(const struct system *system, size_t body)
{
    return state_of(system->model, system->data, body);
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
    struct vec3 center = center_of(m, d, body);
    return (struct link_state){pose,
                               {twist_at(twist, vec3_sub(pose.position, center)), twist.angular}};
}

static void read_stages(const struct engine *engine, size_t index, const struct model_state *state)
{
    const struct model *model = &engine->setup.world->models[index];
    const struct mapping *mapping = &engine->mappings[index];
    for (size_t i = 0; i < mapping->stage_count; i++) {
        const struct joint *joint = &model->joints[mapping->stages[i]];
        state->links[joint->child] = stage_state(mapping->system->model, mapping->system->data,
                                                 model, joint, mapping, state);
    }
}

static void read_models(struct engine *engine, const struct model_state *states)
{
    const struct world *world = engine->setup.world;
    for (size_t index = 0; index < world->model_count; index++) {
        const struct mapping *mapping = &engine->mappings[index];
        const mjModel *m = mapping->system->model;
        const mjData *d = mapping->system->data;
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
            read_floats(mapping, &world->models[index], state);
        if (mapping->stage_count)
            read_stages(engine, index, state);
    }
}

void read_states(struct engine *engine, const struct model_state *states)
{
    if (!engine->leads) {
        read_models(engine, states);
        return;
    }
    const mjModel *m = engine->neutral->model;
    mjData *d = engine->neutral->data;
    mju_copy(engine->flight_vectors, d->qvel, (int)m->nv);
    for (mjtSize i = 0; i < m->nv; i++)
        if (engine->lead[i] != 0) /* or -0 would become 0 */
            d->qvel[i] += engine->lead[i];
    mj_comVel(m, d);
    read_models(engine, states);
    mju_copy(d->qvel, engine->flight_vectors, (int)m->nv);
    mj_comVel(m, d);
}
