/* Describes the actuators of a compiled MJCF file, and the efforts that they allow its joints. */
#include "kernel/formats/mjcf/reader.h"

void describe_actuators(const struct describer *describer)
{
    const mjModel *m = describer->compiled;
    struct native *native = describer->native;
    struct arena scratch = {0};
    mjData *start = ARENA_NEW(&scratch, mjData, 1);
    start->ctrl = ARENA_NEW(&scratch, mjtNum, (size_t)m->nu);
    mj_resetCtrl(m, start);
    native->actuators = ARENA_NEW(describer->arena, struct actuator, (size_t)m->nu);
    double *range = ARENA_NEW(describer->arena, double, 2 * (size_t)m->nactuator);
    describer->source->length_ranges = range;
    for (int index = 0; index < m->nactuator; index++, range += 2) {
        mju_copy(range, m->actuator_lengthrange + 2 * (size_t)m->actuator_outadr[index], 2);
        for (int i = 0; i < m->actuator_ctrlnum[index]; i++) {
            size_t input = native->actuator_count++;
            const char *name = name_at(describer, m->name_actuatoradr[index]);
            const char *part = mj_actuatorInputName(m, index, i);
            if (m->actuator_ctrlnum[index] > 1)
                name = part ? arena_format(describer->arena, "%s:%s", name, part)
                            : arena_format(describer->arena, "%s:%d", name, i);
            bool limited =
                m->actuator_ctrllimited[input] && !(m->opt.disableflags & mjDSBL_CLAMPCTRL);
            double lower = limited ? m->actuator_ctrlrange[2 * input] : -INFINITY;
            double upper = limited ? m->actuator_ctrlrange[2 * input + 1] : INFINITY;
            native->actuators[input] = (struct actuator){
                name, lower, upper, .initial = mju_clip(start->ctrl[input], lower, upper)};
            native->actuators[input].moves = ARENA_NEW(describer->arena, bool, (size_t)m->nv);
            describe_input(m, index, part, &native->actuators[input]);
        }
    }
    arena_free(&scratch);
}

static struct interval scaled(struct interval range, double by)
{
    return by < 0 ? (struct interval){by * range.upper, by * range.lower}
                  : (struct interval){by * range.lower, by * range.upper};
}

static struct interval within(struct interval range, const mjtNum *limits)
{
    return (struct interval){clamp(range.lower, limits[0], limits[1]),
                             clamp(range.upper, limits[0], limits[1])};
}

/* The force that an actuator can give before its gear. */
static struct interval force_range(const mjModel *m, size_t actuator)
{
    struct interval range = {-INFINITY, INFINITY};
    size_t input = (size_t)m->actuator_ctrladr[actuator];
    int dynamics = m->actuator_dyntype[actuator];
    if (m->actuator_gaintype[actuator] == mjGAIN_FIXED && m->actuator_plugin[actuator] < 0 &&
        m->actuator_biastype[actuator] == mjBIAS_NONE &&
        (dynamics == mjDYN_NONE || dynamics == mjDYN_FILTER || dynamics == mjDYN_FILTEREXACT)) {
        const struct interval inputs = {m->actuator_ctrlrange[2 * input],
                                        m->actuator_ctrlrange[2 * input + 1]};
        if (m->actuator_ctrllimited[input] && !(m->opt.disableflags & mjDSBL_CLAMPCTRL))
            range = scaled(inputs, m->actuator_gainprm[mjNGAIN * actuator]);
    }
    return m->actuator_forcelimited[actuator] ? within(range, m->actuator_forcerange + 2 * actuator)
                                              : range;
}

/* Adds what an actuator can give to one joint, through a ratio. */
static void add_drive(const struct describer *describer, size_t actuator, size_t joint,
                      double ratio, struct interval *sums)
{
    const mjModel *m = describer->compiled;
    ratio *= m->actuator_gear[6 * (size_t)m->actuator_outadr[actuator]];
    if (ratio == 0 || m->jnt_type[joint] == mjJNT_FREE || m->jnt_type[joint] == mjJNT_BALL)
        return;
    struct actuator *inputs = &describer->native->actuators[m->actuator_ctrladr[actuator]];
    for (size_t axis = 0; axis < describer->model->axis_count; axis++)
        for (int i = 0; i < m->actuator_ctrlnum[actuator]; i++)
            inputs[i].moves[axis] |= dof_of_axis(describer, axis) == (size_t)m->jnt_dofadr[joint];
    struct interval range = scaled(force_range(m, actuator), ratio);
    sums[joint].lower += fmin(range.lower, 0);
    sums[joint].upper += fmax(range.upper, 0);
}

/* A joint can have what all the actuators on it and on its fixed tendons give together, within its
 * actuatorfrcrange. Other transmissions change with the pose, and so set no limit. */
void describe_efforts(const struct describer *describer)
{
    const mjModel *m = describer->compiled;
    struct interval *sums = ARENA_NEW(describer->arena, struct interval, (size_t)m->njnt);
    for (size_t i = 0; i < (size_t)m->nactuator; i++) {
        int type = m->actuator_trntype[i], target = m->actuator_trnid[2 * i];
        if (type == mjTRN_JOINT || type == mjTRN_JOINTINPARENT)
            add_drive(describer, i, (size_t)target, 1, sums);
        for (int k = 0; type == mjTRN_TENDON && k < m->tendon_num[target]; k++) {
            int wrap = m->tendon_adr[target] + k;
            if (m->wrap_type[wrap] == mjWRAP_JOINT)
                add_drive(describer, i, (size_t)m->wrap_objid[wrap], m->wrap_prm[wrap], sums);
        }
    }
    struct model *model = describer->model;
    struct interval *efforts = ARENA_NEW(describer->arena, struct interval, model->axis_count);
    for (size_t i = 0; i < model->axis_count; i++) {
        size_t joint = (size_t)m->dof_jntid[dof_of_axis(describer, i)];
        bool driven = sums[joint].lower < sums[joint].upper;
        efforts[i] = driven ? sums[joint] : (struct interval){-INFINITY, INFINITY};
        if (m->jnt_actfrclimited[joint])
            efforts[i] = within(efforts[i], m->jnt_actfrcrange + 2 * joint);
        model->axes[i].max_effort = describer->source->axes[i].max_effort =
            interval_reach(efforts[i]);
    }
    describer->native->efforts = efforts;
}
