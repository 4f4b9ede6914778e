/* A whole aircraft, by its stability derivatives about the device's origin. It is the model of
 * Gazebo's AdvancedLiftDrag.
 *
 * The device has x forward and z up, but the derivatives have the signs of aeronautics, where y
 * points right and z down. Lift, drag and side force are in stability axes, and the moments in body
 * axes. Each is q * area times a coefficient, and a moment also times the span or the chord, where
 * q is the dynamic pressure of the flow in the x-z plane. Past the stall, lift and drag blend into
 * a flat plate's (Beard and McLain, "Small Unmanned Aircraft", section 4.2). */
#include "kernel/devices/air/flow.h"

enum coefficient { LIFT, DRAG, SIDE, ROLL, PITCH, YAW, COEFFICIENTS };

/* For each radian. The rates p, q and r are made dimensionless by span / (2 V), or for q by
 * chord / (2 V). */
struct derivatives {
    double zero, alpha, beta, p, q, r;
    struct numbers joints; /* none, or one for each of the airframe's */
};

struct airframe {
    double area, span, chord, density, stall_angle, stall_sharpness;
    struct derivatives of[COEFFICIENTS];
    double induced;       /* the drag coefficient gains this times the square of the lift's */
    double stalled_pitch; /* takes the place of the pitch's `alpha` past the stall */
    struct numbers joints;
};

static int set_up_airframe(struct device *device, const struct device_setup *setup)
{
    static const char *const names[] = {"lift", "drag", "side", "roll", "pitch", "yaw"};
    const struct airframe *own = device->parameters;
    for (size_t i = 0; i < COEFFICIENTS; i++)
        if (own->of[i].joints.count && own->of[i].joints.count != own->joints.count)
            return report_error(setup->report, device->place,
                                "the %s of '%s' has %zu numbers in 'joints'; expected one for each "
                                "of its %zu joints",
                                names[i], device->name, own->of[i].joints.count, own->joints.count);
    return 0;
}

/* From 1 in attached flow to 0 well past the stall, on either side. */
static double attached_share(const struct airframe *own, double alpha)
{
    return 1 / ((1 + exp(own->stall_sharpness * (alpha - own->stall_angle))) *
                (1 + exp(own->stall_sharpness * (-alpha - own->stall_angle))));
}

/* Broadside on. This is Gazebo's fit to the measurements of Ostowari and Naik. */
static double flat_plate_drag(const struct airframe *own)
{
    double aspect_ratio = own->span * own->span / own->area;
    return 2 / (1 + exp(-0.224 - 0.115 * fmax(aspect_ratio, 1 / aspect_ratio)));
}

/* All but the terms of the rates. */
static void find_steady(const struct device_context *context, double alpha, double beta, double *c)
{
    const struct airframe *own = context->device->parameters;
    for (size_t i = 0; i < COEFFICIENTS; i++)
        c[i] = own->of[i].zero + own->of[i].alpha * alpha;
    double attached = attached_share(own, alpha), plate = (1 - attached) * pow(sin(alpha), 2);
    c[LIFT] = attached * c[LIFT] + copysign(2, alpha) * plate * cos(alpha);
    c[DRAG] = attached * c[DRAG] + plate * flat_plate_drag(own);
    c[PITCH] += (own->stalled_pitch - own->of[PITCH].alpha) *
                (alpha - clamp(alpha, -own->stall_angle, own->stall_angle));
    for (size_t i = 0; i < COEFFICIENTS; i++) {
        const struct derivatives *of = &own->of[i];
        c[i] += of->beta * beta;
        for (size_t k = 0; k < of->joints.count; k++)
            c[i] +=
                of->joints.values[k] * context->motion->positions[(size_t)own->joints.values[k]];
    }
    c[DRAG] += attached * own->induced * c[LIFT] * c[LIFT];
}

static void apply_airframe(const struct device_context *context)
{
    const struct airframe *own = context->device->parameters;
    struct flow flow = device_flow(context);
    struct vec3 v = flow.velocity;
    double speed = sqrt(v.x * v.x + v.z * v.z), c[COEFFICIENTS];
    if (speed < 1e-9)
        return;
    find_steady(context, atan2(-v.z, v.x), atan2(-v.y, speed), c);

    struct vec3 spin = quat_unrotate(flow.pose.rotation,
                                     context->motion->links[context->device->link].twist.angular);
    double p = spin.x * own->span, q = -spin.y * own->chord, r = -spin.z * own->span;
    double scale = flow.density * own->density / SEA_LEVEL_DENSITY / 2 * speed * speed * own->area;
    for (size_t i = 0; i < COEFFICIENTS; i++)
        c[i] =
            scale * (c[i] + (own->of[i].p * p + own->of[i].q * q + own->of[i].r * r) / (2 * speed));
    struct vec3 force = {(-c[LIFT] * v.z - c[DRAG] * v.x) / speed, -c[SIDE],
                         (c[LIFT] * v.x - c[DRAG] * v.z) / speed};
    struct vec3 moment = {c[ROLL] * own->span, -c[PITCH] * own->chord, -c[YAW] * own->span};
    device_load_in_flow(context, &flow, (struct screw){force, moment});
}

#define AT(member) #member, offsetof(struct airframe, member)
/* clang-format off */
#define TERM(name, index, term, form, text)                                                        \
    {name, offsetof(struct airframe, of[index].term), form, ANY_NUMBER, .optional = true,          \
     .quantity = #term, .help = (text)}

#define TERMS(name, index)                                                                         \
    TERM(name, index, zero, KEY_NUMBER, "The coefficient with all else at 0."),                    \
    TERM(name, index, alpha, KEY_NUMBER, "Its slope for each radian of the angle of attack."),     \
    TERM(name, index, beta, KEY_NUMBER, "Its slope for each radian of sideslip."),                 \
    TERM(name, index, p, KEY_NUMBER, "Its slope by the roll rate times span / 2V."),               \
    TERM(name, index, q, KEY_NUMBER, "Its slope by the pitch rate times chord / 2V."),             \
    TERM(name, index, r, KEY_NUMBER, "Its slope by the yaw rate times span / 2V."),                \
    TERM(name, index, joints, KEY_LIST, "Its slope for each radian of each of the `joints`.")
/* clang-format on */

static const struct device_key KEYS[] = {
    {AT(area), KEY_NUMBER, POSITIVE, .help = "The reference area, in m²."},
    {AT(span), KEY_NUMBER, POSITIVE, .help = "The wing span, in metres."},
    {AT(chord), KEY_NUMBER, POSITIVE, .help = "The mean chord, in metres."},
    {AT(density), KEY_NUMBER, NOT_NEGATIVE,
     .help =
         "The density of the air in kg/m³ that it meets at sea level in the standard atmosphere."},
    {AT(stall_angle), KEY_NUMBER, 0, 2 * M_PI, "an angle from 0 to a quarter turn, such as 15 deg",
     .unit = "rad",
     .help = "The angle of attack around which lift and drag blend into those of a flat plate."},
    {AT(stall_sharpness), KEY_NUMBER, POSITIVE,
     .help = "The steepness of that logistic blend, for each radian."},
    {AT(joints), JOINT_NAMES, .optional = true, .help = "The hinges of its control surfaces."},
    TERMS("lift", LIFT),
    TERMS("drag", DRAG),
    {"drag", offsetof(struct airframe, induced), KEY_NUMBER, NOT_NEGATIVE, .quantity = "induced",
     .help = "The drag coefficient gains this times the square of the lift coefficient."},
    TERMS("side", SIDE),
    TERMS("roll", ROLL),
    TERMS("pitch", PITCH),
    {"pitch", offsetof(struct airframe, stalled_pitch), KEY_NUMBER, ANY_NUMBER,
     .quantity = "stalled", .help = "The slope that replaces `pitch.alpha` past the stall."},
    TERMS("yaw", YAW),
    {0},
};

static const struct airframe DEFAULTS = {.area = 1,
                                         .span = 1,
                                         .chord = 1,
                                         .density = SEA_LEVEL_DENSITY,
                                         .stall_angle = M_PI / 12,
                                         .stall_sharpness = 50};

const struct device_type airframe_device = {
    "airframe",
    DEVICE_OTHER,
    MOUNT_LINK_FRAME,
    KEYS,
    &DEFAULTS,
    sizeof DEFAULTS,
    .in_wind = true,
    .setup = set_up_airframe,
    .apply = apply_airframe,
    .help = "A whole aircraft, described by its stability derivatives."};
