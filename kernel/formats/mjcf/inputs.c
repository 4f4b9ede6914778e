/* Works out what an actuator's input sets. MuJoCo keeps only the
 * general form of an actuator, so that is read, and a <general> counts as the shortcut that it
 * equals:
 *
 *     force = gain * input + bias[0] + bias[1] * length + bias[2] * speed
 *
 * where length = gear * position, and the effort on what it drives is gear * force. */
#include <string.h>

#include "kernel/formats/mjcf/reader.h"

struct transmission {
    double gear;
    bool slides;
};

/* A site or a free joint has a gear for each of six axes, and counts by its force if it has one. */
static struct transmission transmission_of(const mjModel *m, int actuator)
{
    const double *gear = m->actuator_gear + 6 * (size_t)m->actuator_outadr[actuator];
    int target = m->actuator_trnid[2 * (size_t)actuator], type = m->actuator_trntype[actuator];
    double first = mju_norm3(gear);
    struct transmission spatial = {first > 0 ? first : mju_norm3(gear + 3), first > 0};
    if (type == mjTRN_SITE)
        return spatial;
    if (type == mjTRN_BODY || type == mjTRN_SO3)
        return (struct transmission){1, type == mjTRN_BODY};
    if (type == mjTRN_TENDON && m->wrap_type[m->tendon_adr[target]] == mjWRAP_JOINT)
        target = m->wrap_objid[m->tendon_adr[target]]; /* a sum of joints has their unit */
    else if (type == mjTRN_TENDON || type == mjTRN_SLIDERCRANK)
        return (struct transmission){gear[0], true};
    if (m->jnt_type[target] == mjJNT_FREE)
        return spatial;
    return (struct transmission){m->jnt_type[target] == mjJNT_BALL ? first : gear[0],
                                 m->jnt_type[target] == mjJNT_SLIDE};
}

/* What an input sets, as a multiple of the actuator's own length, speed or force. */
struct setpoint {
    yoke_control_mode kind;
    double factor;
};

static struct setpoint setpoint_of_formula(const mjModel *m, int actuator)
{
    static const double no_bias[3];
    int dynamics = m->actuator_dyntype[actuator], bias_type = m->actuator_biastype[actuator];
    double gain = m->actuator_gainprm[mjNGAIN * (size_t)actuator];
    const double *bias =
        bias_type == mjBIAS_NONE ? no_bias : m->actuator_biasprm + mjNBIAS * (size_t)actuator;
    bool only_lags =
        dynamics == mjDYN_NONE || dynamics == mjDYN_FILTER || dynamics == mjDYN_FILTEREXACT;
    if (bias_type > mjBIAS_AFFINE || bias[0] != 0 || m->actuator_plugin[actuator] >= 0)
        return (struct setpoint){0};
    if (bias[1] != 0 && (only_lags || dynamics == mjDYN_INTEGRATOR))
        return (struct setpoint){only_lags ? YOKE_POSITION : YOKE_VELOCITY, gain / -bias[1]};
    if (!only_lags)
        return (struct setpoint){0};
    return bias[2] != 0 ? (struct setpoint){YOKE_VELOCITY, gain / -bias[2]}
                        : (struct setpoint){YOKE_EFFORT, gain};
}

/* A muscle's activation, a damper's share, a voltage and a quaternion's part are none of the three.
 */
static struct setpoint setpoint_of(const mjModel *m, int actuator, const char *input)
{
    static const struct {
        const char *input;
        yoke_control_mode kind;
    } named[] = {{"pos", YOKE_POSITION}, {"vel", YOKE_VELOCITY}, {"ff", YOKE_EFFORT},
                 {"rx", YOKE_POSITION},  {"ry", YOKE_POSITION},  {"rz", YOKE_POSITION}};
    if (m->actuator_gaintype[actuator] == mjGAIN_FIXED)
        return setpoint_of_formula(m, actuator);
    for (size_t i = 0; input && i < COUNT_OF(named); i++)
        if (!strcmp(input, named[i].input))
            return (struct setpoint){named[i].kind, 1};
    return (struct setpoint){0};
}

/* Whether the bias is -kp * length - kd * speed. Of a <pid>'s inputs, the position has the gains.
 */
static bool has_gains(const mjModel *m, int actuator, yoke_control_mode input)
{
    const double *bias = m->actuator_biasprm + mjNBIAS * (size_t)actuator;
    int gain = m->actuator_gaintype[actuator];
    return (gain == mjGAIN_FIXED || (gain == mjGAIN_PID && input == YOKE_POSITION)) &&
           m->actuator_biastype[actuator] == mjBIAS_AFFINE && bias[1] <= 0 && bias[2] <= 0;
}

void describe_input(const mjModel *m, int index, const char *input, struct actuator *to)
{
    struct transmission transmission = transmission_of(m, index);
    struct setpoint setpoint = setpoint_of(m, index, input);
    double scale = setpoint.kind == YOKE_EFFORT ? setpoint.factor * transmission.gear
                                                : setpoint.factor / transmission.gear;
    if (setpoint.kind && isnormal(scale)) {
        to->sets = setpoint.kind;
        to->scale = scale;
        to->slides = transmission.slides;
    }
    const double *bias = m->actuator_biasprm + mjNBIAS * (size_t)index;
    bool has_spring = m->actuator_biastype[index] != mjBIAS_MUSCLE &&
                      m->actuator_biastype[index] != mjBIAS_DCMOTOR &&
                      m->actuator_biastype[index] != mjBIAS_NONE && bias[1] != 0;
    if (setpoint.kind && has_gains(m, index, setpoint.kind))
        to->gains = (struct gains){fabs(bias[1]), fabs(bias[2])};
    to->positions = setpoint.kind ? setpoint.kind == YOKE_POSITION : has_spring;
}
