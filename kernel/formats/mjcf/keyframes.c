/* Describes the keyframes of a compiled MJCF file, in the terms of its neutral model. */
#include "kernel/formats/mjcf/reader.h"

static struct pose pose_at(const mjtNum *position, const mjtNum *rotation)
{
    mjtNum unit[4];
    mju_copy4(unit, rotation);
    mju_normalize4(unit);
    return (struct pose){vec3_load(position), quat_load(unit)};
}

/* One position for each degree of freedom: a quaternion becomes a rotation vector. */
static const double *positions_of(const mjModel *m, const mjtNum *qpos, struct arena *arena)
{
    double *positions = ARENA_NEW(arena, double, (size_t)m->nv);
    for (mjtSize joint = 0; joint < m->njnt; joint++) {
        int type = m->jnt_type[joint], plain = type == mjJNT_FREE ? 3 : type != mjJNT_BALL;
        const mjtNum *from = qpos + m->jnt_qposadr[joint];
        double *to = positions + m->jnt_dofadr[joint];
        mju_copy(to, from, plain);
        if (plain != 1)
            vec3_store(to + plain, quat_to_turn(pose_at(from, from + plain).rotation));
    }
    return positions;
}

static struct keyframe keyframe_of(const struct describer *describer, size_t key)
{
    const mjModel *m = describer->compiled;
    const struct native *native = describer->native;
    struct arena *arena = describer->arena;
    struct mjcf_key *raw = &describer->source->keys[key];
    *raw = (struct mjcf_key){
        ARENA_COPY(arena, m->key_qpos + key * (size_t)m->nq, (size_t)m->nq),
        ARENA_COPY(arena, m->key_qvel + key * (size_t)m->nv, (size_t)m->nv),
        ARENA_COPY(arena, m->key_plastic + key * (size_t)m->nplastic, (size_t)m->nplastic), m->nq,
        m->nplastic};
    double *inner = ARENA_NEW(arena, double, native->inner_state_size);
    inner[READING_TIME] = m->key_time[key];
    mju_copy(inner + FIRST_ACTIVATION, m->key_act + key * (size_t)m->na, (int)m->na);
    struct pose *poses = ARENA_NEW(arena, struct pose, native->mocap_count);
    for (size_t i = 0, at = key * native->mocap_count; i < native->mocap_count; i++, at++)
        poses[i] = pose_at(m->key_mpos + 3 * at, m->key_mquat + 4 * at);
    struct keyframe keyframe = {
        .name = m->names[m->name_keyadr[key]] ? name_at(describer, m->name_keyadr[key])
                                              : arena_format(arena, "key%zu", key),
        .positions = positions_of(m, raw->qpos, arena) + dof_of_axis(describer, 0),
        .velocities = raw->qvel + dof_of_axis(describer, 0),
        .inputs = ARENA_COPY(arena, m->key_ctrl + key * (size_t)m->nu, (size_t)m->nu),
        .inner_state = inner,
        .mocap_poses = poses};
    if (describer->model->base == BASE_FREE) {
        struct pose pose = pose_at(raw->qpos, raw->qpos + 3);
        keyframe.base = (struct link_state){
            pose, {vec3_load(raw->qvel), quat_rotate(pose.rotation, vec3_load(raw->qvel + 3))}};
    }
    return keyframe;
}

void describe_keyframes(const struct describer *describer)
{
    struct native *native = describer->native;
    native->keyframe_count = (size_t)describer->compiled->nkey;
    describer->source->keys = ARENA_NEW(describer->arena, struct mjcf_key, native->keyframe_count);
    struct keyframe *keyframes =
        ARENA_NEW(describer->arena, struct keyframe, native->keyframe_count);
    for (size_t i = 0; i < native->keyframe_count; i++)
        keyframes[i] = keyframe_of(describer, i);
    native->keyframes = keyframes;
}
