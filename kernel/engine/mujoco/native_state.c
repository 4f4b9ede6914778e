/* What an MJCF model exchanges with the kernel besides its joints: the inputs of its actuators, the
 * poses of its mocap bodies, its keyframes, and its readings, whose order mjcf.h gives. */
#include "kernel/engine/mujoco/plugin.h"

static int mocap_of(const struct object *object, const struct model *model, size_t index)
{
    return object->system->model->body_mocapid[object->bodies[model->native->mocap_links[index]]];
}

bool place_mocap(mjData *d, int mocap, struct pose pose)
{
    mjtNum *position = d->mocap_pos + 3 * (size_t)mocap,
           *rotation = d->mocap_quat + 4 * (size_t)mocap;
    bool moves =
        !same_numbers(position, &pose.position, 3) || !same_numbers(rotation, &pose.rotation, 4);
    vec3_store(position, pose.position);
    quat_store(rotation, pose.rotation);
    return moves;
}

static bool is_at_keyframe(const struct model *model)
{
    const struct keyframe *key = model->keyframe;
    bool same = model->base == BASE_FIXED ? same_numbers(&model->pose, &POSE_IDENTITY, 7)
                                          : same_numbers(&model->pose, &key->base.pose, 7) &&
                                                same_numbers(&model->twist, &key->base.twist, 6);
    for (size_t i = 0; i < model->axis_count; i++)
        same &= model->axes[i].position == key->positions[i] &&
                model->axes[i].velocity == key->velocities[i];
    return same;
}

/* Rotations have been rounded on their way through the neutral model, so a keyframe that is still
 * as the file has it gets the file's own numbers. */
static void start_at_keyframe(const struct system *system, const struct model *model)
{
    const struct mjcf_source *source = model->native->source;
    const struct mjcf_key *key = &source->keys[model->keyframe - model->native->keyframes];
    const mjModel *m = system->model;
    if (key->plastic_count == m->nplastic)
        mju_copy(system->data->plastic, key->plastic, (int)m->nplastic);
    if (key->qpos_count == m->nq && is_at_keyframe(model)) {
        mju_copy(system->data->qpos, key->qpos, (int)m->nq);
        mju_copy(system->data->qvel, key->qvel, (int)m->nv);
    }
}

/* A sensor with an interval keeps when it last sampled, and would sample at every step until that
 * had caught up. */
static void set_time(const struct object *object, double time)
{
    const mjModel *m = object->system->model;
    object->system->data->time = time;
    for (size_t i = object->first_sensor; i < object->first_sensor + object->sensor_count; i++)
        if (m->sensor_interval[2 * i] > 0)
            object->system->data->history[m->sensor_historyadr[i]] +=
                time - fmod(time, m->sensor_interval[2 * i]);
}

/* The histories of an object are those of its actuators and then those of its sensors. */
struct history {
    mjtNum *numbers;
    size_t size;
    int samples;
};

static struct history history_of(const struct object *object, size_t index)
{
    const mjModel *m = object->system->model;
    bool of_sensor = index >= object->actuator_count;
    size_t i = of_sensor ? object->first_sensor + index - object->actuator_count
                         : object->first_actuator + index;
    int samples = (of_sensor ? m->sensor_history : m->actuator_history)[2 * i];
    if (samples == 0)
        return (struct history){0};
    return (struct history){
        object->system->data->history +
            (of_sensor ? m->sensor_historyadr : m->actuator_historyadr)[i],
        history_size(samples, (of_sensor ? m->sensor_dim : m->actuator_ctrlnum)[i]), samples};
}

static void load_histories(const struct object *object, const double *next)
{
    for (size_t i = 0; i < object->actuator_count + object->sensor_count; i++) {
        struct history history = history_of(object, i);
        if (history.size && next[HISTORY_CURSOR] >= 1 && next[HISTORY_CURSOR] <= history.samples) {
            mju_copy(history.numbers, next, (int)history.size);
            history.numbers[HISTORY_CURSOR]--;
        }
        next += history.size;
    }
}

static void store_histories(const struct object *object, double *next, const double *end)
{
    for (size_t i = 0; next < end; i++) {
        struct history history = history_of(object, i);
        if (history.size) {
            mju_copy(next, history.numbers, (int)history.size);
            next[HISTORY_CURSOR]++;
        }
        next += history.size;
    }
}

void start_native(const struct object *object, const struct model *model)
{
    mjData *d = object->system->data;
    for (size_t i = 0; i < model->native->mocap_count; i++)
        place_mocap(d, mocap_of(object, model, i),
                    model_mocap_pose(model, model->native->mocap_links[i]));
    if (model->inner_state) {
        const struct mjcf_source *source = model->native->source;
        set_time(object, model->inner_state[READING_TIME]);
        mju_copy(d->act + object->first_activation, model->inner_state + FIRST_ACTIVATION,
                 (int)source->activation_count);
        load_histories(object, model->inner_state + FIRST_ACTIVATION + source->activation_count);
    }
    if (model->keyframe)
        start_at_keyframe(object->system, model);
}

/* A plain mj_step would find the kinematics only after its caller has moved these. */
void move_mocap_bodies(struct engine *engine)
{
    const struct guide *guides = engine->setup.exchange->guides;
    bool any_moved = false;
    for (size_t index = 0; index < engine->setup.world->model_count; index++) {
        const struct model *model = &engine->setup.world->models[index];
        const struct object *object = &engine->objects[index];
        for (size_t i = 0; guides[index].mocap_poses && i < model->native->mocap_count; i++)
            any_moved |= place_mocap(object->system->data, mocap_of(object, model, i),
                                     guides[index].mocap_poses[i]);
    }
    if (any_moved) {
        find_all_kinematics(engine, false);
        finish_native_passes(engine);
        engine->searched = false;
    }
}

static bool is_off(const mjModel *m, size_t actuator)
{
    int group = m->actuator_group[actuator];
    return group >= 0 && group <= 30 && m->opt.disableactuator >> group & 1;
}

/* MuJoCo switches actuators off by groups, which are otherwise only for drawing. So those that are
 * off move to group 0, and the others to none. A plugin ignores that, but obeys the range. */
static void switch_off(mjModel *m, size_t actuator)
{
    for (int i = 0; i < m->nactuator; i++)
        m->actuator_group[i] = (size_t)i == actuator || is_off(m, (size_t)i) ? 0 : -1;
    m->opt.disableactuator = 1;
    m->actuator_forcelimited[actuator] = true;
    mju_zero(m->actuator_forcerange + 2 * actuator, 2);
}

/* A muscle that nothing drives is only relaxed, and still resists being stretched. */
static void feed_actuators(const struct object *object, const struct native *native,
                           const double *inputs)
{
    mjModel *m = object->system->model;
    mjtNum *controls = object->system->data->ctrl + m->actuator_ctrladr[object->first_actuator];
    for (size_t i = object->first_actuator, at = 0;
         i < object->first_actuator + object->actuator_count; i++) {
        bool driven = m->actuator_ctrlnum[i] == 0;
        for (int k = 0; k < m->actuator_ctrlnum[i]; k++, at++) {
            driven |= !isnan(inputs[at]);
            controls[at] = isnan(inputs[at]) ? native->actuators[at].initial : inputs[at];
        }
        if (!driven && m->actuator_biastype[i] != mjBIAS_MUSCLE && !is_off(m, i))
            switch_off(m, i);
    }
}

void feed_native(struct engine *engine, size_t index)
{
    const struct model *model = &engine->setup.world->models[index];
    const struct object *object = &engine->objects[index];
    const struct guide *guides = engine->setup.exchange->guides;
    if (object->actuator_count && guides && guides[index].actuators)
        feed_actuators(object, model->native, guides[index].actuators);
    for (size_t i = 0; i < object->free_joint_count; i++) {
        mjtNum *force = object->system->data->qfrc_applied +
                        object->dofs[model->joints[object->free_joints[i]].first_axis];
        vec3_store(force, quat_rotate(model->pose.rotation, vec3_load(force)));
    }
}

void add_actuator_efforts(const struct engine *engine, size_t index)
{
    const struct model *model = &engine->setup.world->models[index];
    const struct object *object = &engine->objects[index];
    const mjtNum *efforts = object->system->data->qfrc_actuator;
    struct drive *drives = engine->setup.exchange->drives + object->first_drive;
    for (size_t i = 0; i < model->axis_count; i++) {
        const struct axis *axis = &model->axes[i];
        const struct joint *joint = &model->joints[axis->joint];
        if (joint->ball &&
            axis->slides) /* a free joint's axes are the file's, and MuJoCo's the world's */
            drives[i].applied += vec3_dot(vec3_load(efforts + object->dofs[joint->first_axis]),
                                          quat_rotate(model->pose.rotation, axis->direction));
        else
            drives[i].applied += efforts[object->dofs[i]];
    }
}

/* The sensors of forces and accelerations still have what the last step or solve found. */
void read_native(const struct engine *engine, size_t index)
{
    const struct native *native = engine->setup.world->models[index].native;
    const struct mjcf_source *source = native->source;
    const struct object *object = &engine->objects[index];
    const mjData *d = object->system->data;
    double *next = object->readings + native->inner_state_size;
    object->readings[READING_TIME] = d->time;
    mju_copy(object->readings + FIRST_ACTIVATION, d->act + object->first_activation,
             (int)source->activation_count);
    store_histories(object, object->readings + FIRST_ACTIVATION + source->activation_count, next);
    mju_copy(next, d->sensordata + object->first_sensor_value, (int)source->sensor_value_count);
    next += source->sensor_value_count;
    for (size_t i = 0; i < source->camera_count; i++, next += POSE_NUMBERS) {
        mju_copy3(next, d->cam_xpos + 3 * object->cameras[i]);
        mju_mat2Quat(next + 3, d->cam_xmat + 9 * object->cameras[i]);
        quat_store(next + 3, camera_rotation(quat_load(next + 3)));
    }
    if (engine->setup.exchange->guides)
        engine->setup.exchange->guides[index].readings = object->readings;
}
