/* A lifting surface, with x forward and z up, and its centre of pressure at the origin. It is the
 * model of Gazebo's LiftDrag, with terms for parasitic and induced drag added.
 *
 * Only the flow in the x-z plane counts. Lift is across it and drag along it, each q * area times a
 * coefficient, where q is that flow's dynamic pressure. The coefficients are linear in the angle of
 * attack, with one slope up to the stall and another beyond. */
#include "kernel/devices/air/flow.h"

/* Of one coefficient: its value at no angle, and its slopes for each radian. */
struct curve {
    double zero, alpha, stalled, joint;
};

struct wing {
    double area, chord, density, incidence, stall_angle;
    struct curve lift, drag, pitch;
    double induced;       /* the drag coefficient gains this times the square of the lift's */
    struct numbers joint; /* the axis of its control surface, if it has one */
    double reversible;    /* it also works when the air comes from behind */
    double radial;        /* it is round, like a rocket: up is wherever the air crosses it to */
    double sweep_power; /* of the cosine of the flow's angle to the x-z plane; scales each curve */
};

static int set_up_wing(struct device *device, const struct device_setup *setup)
{
    const struct wing *wing = device->parameters;
    if (wing->joint.count > 1 ||
        (wing->joint.count == 0 && (wing->lift.joint != 0 || wing->pitch.joint != 0)))
        return report_error(setup->report, device->place,
                            "the control surface of '%s' has %zu joints; give it one 'joint'",
                            device->name, wing->joint.count);
    return 0;
}

static double past_stall(const struct curve *curve, double alpha, double stall_angle)
{
    double attached = clamp(alpha, -stall_angle, stall_angle);
    return curve->alpha * attached + curve->stalled * (alpha - attached);
}

/* Past the stall, lift and moment fall as far as 0 and then stay there. */
static double without_reversal(const struct curve *curve, double alpha, double stall_angle)
{
    double value = past_stall(curve, alpha, stall_angle);
    return value * curve->alpha * alpha < 0 ? 0 : value;
}

static void apply_wing(const struct device_context *context)
{
    const struct wing *wing = context->device->parameters;
    struct flow flow = device_flow(context);
    struct vec3 v = flow.velocity, forward = {1, 0, 0}, up = {0, 0, 1};
    if (wing->radial != 0)
        up = vec3_unit_or((struct vec3){0, -v.y, -v.z}, up);
    double rising = vec3_dot(v, up), speed = sqrt(v.x * v.x + rising * rising);
    if (speed < 1e-9 || (v.x <= 0 && wing->reversible == 0))
        return;
    double alpha = remainder(wing->incidence + atan2(-rising, v.x), M_PI), sweep = 1;
    for (int i = 0; i < (int)wing->sweep_power; i++)
        sweep *= speed / vec3_norm(v);
    double angle = wing->joint.count ? context->motion->positions[(size_t)*wing->joint.values] : 0;

    double lift =
        sweep * without_reversal(&wing->lift, alpha, wing->stall_angle) + wing->lift.joint * angle;
    double drag = sweep * fabs(past_stall(&wing->drag, alpha, wing->stall_angle)) +
                  wing->drag.zero + wing->induced * lift * lift;
    double pitch = sweep * without_reversal(&wing->pitch, alpha, wing->stall_angle) +
                   wing->pitch.zero + wing->pitch.joint * angle;

    /* This is q * area / speed, as the directions below have the length of that speed. */
    double scale = flow.density * wing->density / SEA_LEVEL_DENSITY / 2 * speed * wing->area;
    struct vec3 force = vec3_add(vec3_scale(forward, -lift * rising - drag * v.x),
                                 vec3_scale(up, lift * v.x - drag * rising));
    struct vec3 moment = vec3_scale(vec3_cross(forward, up), pitch * wing->chord * speed);
    device_load_in_flow(context, &flow,
                        (struct screw){vec3_scale(force, scale), vec3_scale(moment, scale)});
}

#define AT(member) #member, offsetof(struct wing, member)
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names */
#define TERM(curve, term)                                                                          \
    #curve, offsetof(struct wing, curve.term), KEY_NUMBER, .quantity = #term, .least =
/* NOLINTEND(bugprone-macro-parentheses) */

static const struct device_key KEYS[] = {
    {AT(area), KEY_NUMBER, NOT_NEGATIVE, .help = "The area, in m²."},
    {AT(chord), KEY_NUMBER, POSITIVE,
     .help = "The chord in metres, which scales the pitching moment."},
    {AT(density), KEY_NUMBER, NOT_NEGATIVE,
     .help =
         "The density of the air in kg/m³ that it meets at sea level in the standard atmosphere."},
    {AT(incidence), KEY_NUMBER, -M_PI / 2, M_PI / 2,
     "an angle of at most a quarter turn either way, such as 5 deg", .unit = "rad",
     .help = "Is added to the angle of attack, and also stands for camber."},
    {AT(stall_angle), KEY_NUMBER, 0, 2 * M_PI, "an angle from 0 to a quarter turn, such as 15 deg",
     .unit = "rad", .help = "The angle of attack at which it stalls, on either side."},
    {TERM(lift, alpha) ANY_NUMBER,
     .help = "The lift coefficient's slope for each radian of attack, up to the stall."},
    {TERM(lift, stalled) ANY_NUMBER, .help = "Its slope past the stall."},
    {TERM(lift, joint) ANY_NUMBER,
     .help = "What the lift coefficient gains for each radian of the `joint`."},
    {TERM(drag, zero) NOT_NEGATIVE, .help = "The drag coefficient at no lift."},
    {TERM(drag, alpha) ANY_NUMBER, .help = "Its slope for each radian of attack, up to the stall."},
    {TERM(drag, stalled) ANY_NUMBER, .help = "Its slope past the stall."},
    {"drag", offsetof(struct wing, induced), KEY_NUMBER, NOT_NEGATIVE, .quantity = "induced",
     .help = "The drag coefficient gains this times the square of the lift coefficient."},
    {TERM(pitch, zero) ANY_NUMBER,
     .help = "The coefficient of the pitching moment at no angle, positive nose up."},
    {TERM(pitch, alpha) ANY_NUMBER,
     .help = "Its slope for each radian of attack, before the stall."},
    {TERM(pitch, stalled) ANY_NUMBER, .help = "Its slope past the stall."},
    {TERM(pitch, joint) ANY_NUMBER, .help = "What it gains for each radian of the `joint`."},
    {AT(joint), JOINT_NAMES, .optional = true, .help = "The hinge of its control surface."},
    {AT(reversible), .form = KEY_FLAG,
     .help = "Whether it also works when the air comes from behind."},
    {AT(radial), .form = KEY_FLAG,
     .help = "It is round like a rocket's body, and lifts towards wherever the air crosses it."},
    {AT(sweep_power), KEY_WHOLE, 0, 2, .expected = "0, 1 or 2",
     .help =
         "Multiplies the slopes by this power of the cosine of the flow's angle to the x-z plane."},
    {0},
};

/* Stalled, its lift is gone and its drag is a flat plate's when it is broadside on. */
static const struct wing DEFAULTS = {.area = 1,
                                     .chord = 1,
                                     .density = SEA_LEVEL_DENSITY,
                                     .stall_angle = M_PI / 12,
                                     .lift = {.alpha = 5, .stalled = -1},
                                     .drag = {.stalled = 1},
                                     .reversible = 1};

const struct device_type wing_device = {
    "wing",
    DEVICE_OTHER,
    MOUNT_LINK_FRAME,
    KEYS,
    &DEFAULTS,
    sizeof DEFAULTS,
    .in_wind = true,
    .setup = set_up_wing,
    .apply = apply_wing,
    .help = "One lifting surface, with x forward and z up at its centre of pressure."};
