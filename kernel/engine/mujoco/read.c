/* Reads MuJoCo's poses and velocities out in Yoke's terms. */
#include "kernel/engine/mujoco/plugin.h"

void find_all_kinematics(struct engine *engine, bool shown)
{
    place_riders(engine);
    if (engine->stand_in_count)
        place_stand_ins(engine);
    FOR_EACH (s, engine->systems, engine->system_count) {
        if (s->native)
            begin_native_pass(s, shown);
        else
            move_bodies(s->model, s->data);
    }
}

/* The hidden link between two joints of one MJCF body. */
static struct link_state inner_link_state(const mjModel *m, const mjData *d,
                                          const struct model *model, const struct joint *joint,
                                          const struct object *object,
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
    size_t body = object->bodies[joint->child];
    size_t end = object->dofs[joint->first_axis] + joint->axis_count;
    struct screw twist = screw_of(d->cvel, (size_t)m->body_parentid[body]);
    for (size_t dof = (size_t)m->body_dofadr[body]; dof < end; dof++)
        twist = screw_add(twist, screw_of(d->cdof, dof), d->qvel[dof]);
    struct vec3 center = center_of(m, d, body);
    return (struct link_state){pose,
                               {twist_at(twist, vec3_sub(pose.position, center)), twist.angular}};
}

static void read_inner_links(const struct engine *engine, size_t index,
                             const struct model_state *state)
{
    const struct model *model = &engine->setup.world->models[index];
    const struct object *object = &engine->objects[index];
    for (size_t i = 0; i < object->inner_joint_count; i++) {
        const struct joint *joint = &model->joints[object->inner_joints[i]];
        state->links[joint->child] = inner_link_state(object->system->model, object->system->data,
                                                      model, joint, object, state);
    }
}

static void read_models(struct engine *engine, const struct model_state *states)
{
    const struct world *world = engine->setup.world;
    for (size_t index = 0; index < world->model_count; index++) {
        const struct object *object = &engine->objects[index];
        const mjData *d = object->system->data;
        const struct model_state *state = &states[index];
        for (size_t i = 0; i < world->models[index].axis_count; i++) {
            state->positions[i] = d->qpos[object->coordinates[i]];
            state->velocities[i] = d->qvel[object->dofs[i]];
        }
        for (size_t i = 0; i < object->ball_count; i++) {
            size_t axis = object->balls[i];
            vec3_store(state->positions + axis,
                       quat_to_turn(quat_load(d->qpos + object->coordinates[axis])));
        }
        for (size_t i = 0; i < world->models[index].link_count; i++)
            state->links[i] = read_body(object->system, object->bodies[i]);
        if (object->free_joint_count)
            read_free_joints(object, &world->models[index], state);
        if (object->inner_joint_count)
            read_inner_links(engine, index, state);
        if (object->readings)
            read_native(engine, index);
    }
}

void read_states(struct engine *engine, const struct model_state *states)
{
    if (!engine->has_half_kick) {
        read_models(engine, states);
        return;
    }
    const mjModel *m = engine->neutral->model;
    mjData *d = engine->neutral->data;
    mju_copy(engine->scratch, d->qvel, (int)m->nv);
    for (mjtSize i = 0; i < m->nv; i++)
        if (engine->half_kick[i] != 0) /* or -0 would become 0 */
            d->qvel[i] += engine->half_kick[i];
    mj_comVel(m, d);
    read_models(engine, states);
    mju_copy(d->qvel, engine->scratch, (int)m->nv);
    mj_comVel(m, d);
}
