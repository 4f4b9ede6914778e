/* Describes an MJCF file to the kernel as a neutral model, from what MuJoCo compiles it to. */
#include <mujoco/mjxmacro.h>
#include <string.h>

#include "kernel/formats/common/tree.h"
#include "kernel/formats/mjcf/reader.h"
#include "kernel/model/kinematics.h"

/* A name that no body or joint of the file has. */
static const char *make_name(const struct describer *describer, const char *stem, const char *end)
{
    const char *name = arena_format(describer->arena, "%s_%s", stem, end);
    while (mj_name2id(describer->compiled, mjOBJ_BODY, name) >= 0 ||
           mj_name2id(describer->compiled, mjOBJ_JOINT, name) >= 0)
        name = arena_format(describer->arena, "%s_", name);
    return name;
}

static struct tensor inertia_of(const mjModel *m, size_t body)
{
    struct tensor t = {0};
    for (size_t i = 0; i < 3; i++) {
        struct vec3 a = quat_rotate(quat_load(m->body_iquat + 4 * body), vec3_basis(i));
        struct vec3 b = vec3_scale(a, m->body_inertia[3 * body + i]);
        t = (struct tensor){t.xx + a.x * b.x, t.yy + a.y * b.y, t.zz + a.z * b.z,
                            t.xy + a.x * b.y, t.xz + a.x * b.z, t.yz + a.y * b.z};
    }
    return t;
}

/* Adds the body's link or, given a name in `hidden`, a massless link between two of its joints. */
static size_t add_link(struct describer *describer, size_t body, size_t joint, const char *hidden)
{
    const mjModel *m = describer->compiled;
    struct mjcf_source *source = describer->source;
    struct mjcf_link *added = &source->links[source->link_count];
    const char *name = name_at(describer, m->name_bodyadr[body]);
    added->body = body ? name : NULL;
    added->link = (struct link){.name = hidden ? hidden : name,
                                .place = describer->model->place,
                                .joint = joint,
                                .hidden = hidden};
    if (!hidden) {
        added->link.mass = m->body_mass[body];
        added->link.center = vec3_load(m->body_ipos + 3 * body);
        added->link.inertia = inertia_of(m, body);
        added->link.mocap = m->body_mocapid[body] >= 0;
        added->link.weightless = m->body_gravcomp[body] == 1;
        describe_geoms(&describer->geoms, body, added);
        describer->links[body] = source->link_count;
    }
    return source->link_count++;
}

static struct axis *add_axis(struct describer *describer, struct joint *joint, size_t index,
                             const char *suffix)
{
    const mjModel *m = describer->compiled;
    struct mjcf_source *source = describer->source;
    size_t dof = (size_t)m->jnt_dofadr[index] + joint->axis_count++;
    source->joints[source->axis_count] = joint->name;
    struct axis *axis = &source->axes[source->axis_count++];
    *axis = axis_default(suffix ? arena_format(describer->arena, "%s:%s", joint->name, suffix)
                                : joint->name,
                         false, (struct vec3){0});
    axis->joint = (size_t)(joint - describer->model->joints);
    axis->damping = m->dof_damping[dof];
    axis->friction = m->dof_frictionloss[dof];
    axis->armature = m->dof_armature[dof];
    axis->stiffness = m->jnt_stiffness[index];
    return axis;
}

static void add_three_axes(struct describer *describer, struct joint *joint, size_t index,
                           bool slides, struct vec3 position)
{
    static const char *const suffixes[][3] = {{"rx", "ry", "rz"}, {"x", "y", "z"}};
    for (size_t i = 0; i < 3; i++) {
        struct axis *axis = add_axis(describer, joint, index, suffixes[slides][i]);
        axis->slides = slides;
        axis->direction = vec3_basis(i);
        axis->position = vec3_dot(position, axis->direction);
    }
}

/* The file places a body with its joint at `ref`, which need not be 0. */
static void add_one_axis(struct describer *describer, struct joint *joint, size_t index)
{
    const mjModel *m = describer->compiled;
    struct axis *axis = add_axis(describer, joint, index, NULL);
    axis->slides = m->jnt_type[index] == mjJNT_SLIDE;
    axis->direction = vec3_load(m->jnt_axis + 3 * index);
    axis->position = m->qpos0[m->jnt_qposadr[index]];
    axis->spring_reference = m->qpos_spring[m->jnt_qposadr[index]];
    if (m->jnt_limited[index]) {
        axis->lower = m->jnt_range[2 * index];
        axis->upper = m->jnt_range[2 * index + 1];
    }
    joint->type = axis->slides ? "prismatic" : m->jnt_limited[index] ? "revolute" : "continuous";
    joint->in_parent = axis_move(axis, -axis->position, joint->in_parent);
}

static void describe_joint(struct describer *describer, struct joint *joint, size_t index)
{
    const mjModel *m = describer->compiled;
    joint->name = name_at(describer, m->name_jntadr[index]);
    joint->ball = m->jnt_type[index] == mjJNT_FREE || m->jnt_type[index] == mjJNT_BALL;
    if (m->jnt_type[index] == mjJNT_FREE) {
        const mjtNum *start = m->qpos0 + m->jnt_qposadr[index];
        joint->type = "floating";
        joint->in_parent = POSE_IDENTITY;
        add_three_axes(describer, joint, index, true, vec3_load(start));
        add_three_axes(describer, joint, index, false, quat_to_turn(quat_load(start + 3)));
        return;
    }
    joint->in_child.position = vec3_load(m->jnt_pos + 3 * index);
    joint->in_parent = pose_compose(joint->in_parent, joint->in_child);
    joint->type = "ball";
    if (joint->ball)
        add_three_axes(describer, joint, index, false, (struct vec3){0});
    else
        add_one_axis(describer, joint, index);
}

static void add_body(struct describer *describer, size_t body)
{
    const mjModel *m = describer->compiled;
    struct model *model = describer->model;
    size_t parent = describer->links[m->body_parentid[body]];
    struct pose pose = {vec3_load(m->body_pos + 3 * body), quat_load(m->body_quat + 4 * body)};
    for (int i = 0; i == 0 || i < m->body_jntnum[body]; i++) {
        struct joint *joint = &model->joints[model->joint_count];
        *joint = (struct joint){.type = "fixed",
                                .place = model->place,
                                .parent = parent,
                                .in_parent = i ? POSE_IDENTITY : pose,
                                .in_child = POSE_IDENTITY,
                                .first_axis = describer->source->axis_count};
        if (m->body_jntnum[body])
            describe_joint(describer, joint, (size_t)m->body_jntadr[body] + (size_t)i);
        else
            joint->name = make_name(describer, m->names + m->name_bodyadr[body], "fixed");
        bool last = i + 1 >= m->body_jntnum[body];
        parent = joint->child = add_link(describer, body, model->joint_count++,
                                         last ? NULL : make_name(describer, joint->name, "link"));
    }
}

static bool is_one_free_tree(const mjModel *m)
{
    return m->nbody > 1 && m->body_rootid[m->nbody - 1] == 1 && m->body_jntnum[1] == 1 &&
           m->jnt_type[0] == mjJNT_FREE && m->body_geomnum[0] == 0;
}

/* The source keeps the links and axes as the file has them, and the model gets copies. Comparing
 * the two shows the engine what a scene has changed. */
static void describe_tree(struct describer *describer)
{
    const mjModel *m = describer->compiled;
    struct arena *arena = describer->arena;
    struct mjcf_source *source = describer->source;
    struct model *model = describer->model;
    size_t root = is_one_free_tree(m), most = (size_t)(m->nbody + m->njnt);
    source->links = ARENA_NEW(arena, struct mjcf_link, most);
    source->axes = ARENA_NEW(arena, struct axis, (size_t)m->nv);
    source->joints = ARENA_NEW(arena, const char *, (size_t)m->nv);
    model->joints = ARENA_NEW(arena, struct joint, most);
    model->base = source->base = root ? BASE_FREE : BASE_FIXED;
    model->pose =
        root ? (struct pose){vec3_load(m->qpos0), quat_load(m->qpos0 + 3)} : POSE_IDENTITY;
    add_link(describer, root, NONE, NULL);
    for (size_t body = root + 1; body < (size_t)m->nbody; body++)
        add_body(describer, body);
    model->axis_count = source->axis_count;
    model->axes = source->axes;
    model->link_count = source->link_count;
    model->links = ARENA_NEW(arena, struct link, model->link_count);
    size_t *order = ARENA_NEW(arena, size_t, model->link_count);
    for (size_t i = 0; i < model->link_count; i++) {
        model->links[i] = source->links[i].link;
        order[i] = i;
    }
    model->order = order;
    *model = model_copy(model, arena);
}

/* A loose body, with nothing jointed to it, is a prop. The main link is that of the one tree that
 * moves, where props do not count beside anything else, if that tree is free. */
static size_t find_main_link(const struct describer *describer)
{
    const mjModel *m = describer->compiled;
    size_t counts[2] = {0}, dofs[2] = {0};
    for (mjtSize i = 0; i < m->ntree; i++) {
        size_t dof = (size_t)m->tree_dofadr[i];
        bool is_prop = m->jnt_type[m->dof_jntid[dof]] == mjJNT_FREE && m->tree_dofnum[i] == 6;
        counts[is_prop]++;
        dofs[is_prop] = dof;
    }
    size_t kind = counts[0] == 0;
    bool found = counts[kind] == 1 && m->jnt_type[m->dof_jntid[dofs[kind]]] == mjJNT_FREE;
    return found ? describer->links[m->dof_bodyid[dofs[kind]]] : 0;
}

static void describe_sites(const struct describer *describer)
{
    const mjModel *m = describer->compiled;
    struct site *sites = NULL;
    size_t count = 0;
    for (size_t i = 0; i < (size_t)m->nsite; i++) {
        if (!m->names[m->name_siteadr[i]])
            continue;
        if (!has_link(describer, (size_t)m->site_bodyid[i]))
            loader_warn_once(
                describer->geoms.loader, describer->model->place,
                "a <site> of <worldbody> has no signals, since the file has a free base");
        else
            *ARENA_APPEND(describer->arena, sites, count) =
                (struct site){name_at(describer, m->name_siteadr[i]),
                              describer->links[m->site_bodyid[i]], site_pose(m, i)};
    }
    model_set_sites(describer->model, sites, count, describer->arena);
}

static void describe_mocap_bodies(const struct describer *describer)
{
    const mjModel *m = describer->compiled;
    size_t *links = ARENA_NEW(describer->arena, size_t, (size_t)m->nmocap);
    for (mjtSize body = 0; body < m->nbody; body++)
        if (m->body_mocapid[body] >= 0)
            links[m->body_mocapid[body]] = describer->links[body];
    describer->native->mocap_links = links;
    describer->native->mocap_count = (size_t)m->nmocap;
}

static void add_inner_part(const struct describer *describer, const char *kind, int name,
                           size_t count)
{
    struct native *native = describer->native;
    if (count == 0)
        return;
    *ARENA_APPEND(describer->arena, native->inner_parts,
                  native->inner_part_count) = (struct inner_part){
        name < 0 ? kind : arena_format(describer->arena, "%s/%s", kind, name_at(describer, name)),
        native->inner_state_size, count};
    native->inner_state_size += count;
}

static void describe_inner_state(const struct describer *describer)
{
    const mjModel *m = describer->compiled;
    describer->source->activation_count = (size_t)m->na;
    add_inner_part(describer, "time", -1, 1);
    for (size_t i = 0; i < (size_t)m->nactuator; i++)
        add_inner_part(describer, "activation", m->name_actuatoradr[i],
                       (size_t)m->actuator_actnum[i]);
    for (size_t i = 0; i < (size_t)m->nactuator; i++)
        add_inner_part(describer, "actuator_history", m->name_actuatoradr[i],
                       history_size(m->actuator_history[2 * i], m->actuator_ctrlnum[i]));
    for (size_t i = 0; i < (size_t)m->nsensor; i++)
        add_inner_part(describer, "sensor_history", m->name_sensoradr[i],
                       history_size(m->sensor_history[2 * i], m->sensor_dim[i]));
}

/* mjsAuthored has a bit for each option that a file sets, in the order of MJOPTION_FIELDS. */
#define X(type, name, count) OPTION_##name,
#define XVEC X
enum { MJOPTION_FIELDS };
#undef XVEC
#undef X

void describe_model(struct loader *loader, const mjModel *m, const mjsAuthored *authored,
                    struct mjcf_source *source, struct model *model)
{
    struct arena *arena = loader->arena;
    struct describer describer = {
        .arena = arena,
        .compiled = m,
        .source = source,
        .model = model,
        .geoms = {loader, m, source->path,
                  ARENA_NEW(arena, const struct mesh *, (size_t)(m->nmesh + m->nhfield)),
                  .textures = ARENA_NEW(arena, const struct texture *, (size_t)m->ntex)},
        .links = ARENA_NEW(arena, size_t, (size_t)m->nbody),
    };
    struct native *native = describer.native = ARENA_NEW(arena, struct native, 1);
    *native = (struct native){.engine = "mujoco", .source = source, .step_size = m->opt.timestep};
    if (!(m->opt.disableflags & mjDSBL_GRAVITY))
        native->gravity = vec3_load(m->opt.gravity);
    native->sets_step_size = authored->option >> OPTION_timestep & 1;
    native->sets_gravity =
        authored->option >> OPTION_gravity & 1 || m->opt.disableflags & mjDSBL_GRAVITY;
    model->name = name_at(&describer, 0);
    describe_inner_state(&describer);
    model->native = native;
    model->file_frame = POSE_IDENTITY;
    model->self_collide = true;
    source->has_flex = m->nflex > 0;
    describe_tree(&describer);
    native->main_link = find_main_link(&describer);
    describe_sites(&describer);
    describe_mocap_bodies(&describer);
    describe_actuators(&describer);
    describe_efforts(&describer);
    describe_sensors(&describer);
    describe_keyframes(&describer);
}
