/* Differential, skid-steer, mecanum, Ackermann and holonomic drives. A planar twist is held in a
 * struct vec3: the speeds ahead and to the left, and the turn rate. */
#include "kernel/devices/actuators/wheel_drive.h"

#include "kernel/devices/actuators/motors.h"

enum { HEARTBEAT = 3, CONTROL_COUNT };

struct drive_state {
    double command[CONTROL_COUNT], steps_held; /* the controls, and since when they are the same */
    struct vec3 twist;                         /* that it asks of the wheels, within its limits */
    double curvature;                          /* that a car steers for */
    double x, y, yaw;                          /* of its frame, from where that started */
    double angles[]; /* of the wheels, before the step; or a struct base_servo */
};

static struct drive_state *state_of(const struct device_context *context)
{
    return (struct drive_state *)context->state->numbers;
}

static bool moves_sideways(const struct device *device)
{
    return device->type == &mecanum_device || device->type == &holonomic_device;
}

static double limited(double value, struct numbers limit, double scale)
{
    if (!limit.count)
        return value;
    double most = limit.values[limit.count - 1];
    return clamp(value, scale * (limit.count == 2 ? limit.values[0] : -most), scale * most);
}

/* A car's wheel rolls this many times as fast as the middle of the fixed axle. */
static double car_wheel_ratio(const struct drive_joint *wheel, double curvature)
{
    double ahead = 1 - curvature * wheel->y;
    return wheel->is_steered ? hypot(ahead, curvature * wheel->x) : ahead;
}

static bool is_car(const struct wheel_drive *drive)
{
    return drive->joint_count > drive->wheel_count;
}

static double wheel_speed(const struct wheel_drive *drive, const struct drive_joint *wheel,
                          struct vec3 twist, double curvature)
{
    double rim = is_car(drive) ? twist.x * car_wheel_ratio(wheel, curvature)
                               : vec3_dot(wheel_row(wheel), twist);
    return wheel->sign * rim / wheel->radius;
}

/* With a heartbeat other than 0, a command lapses once the controls have stood for `timeout`. */
static struct vec3 take_command(const struct device_context *context)
{
    const struct wheel_drive *drive = context->device->parameters;
    struct drive_state *state = state_of(context);
    const double *controls = context->controls;
    bool is_held = same_numbers(state->command, controls, CONTROL_COUNT);
    state->steps_held = is_held ? state->steps_held + 1 : 0;
    memcpy(state->command, controls, sizeof state->command);
    if (controls[HEARTBEAT] != 0 && (state->steps_held + 0.5) * context->step_size > drive->timeout)
        return (struct vec3){0};
    const double most = LARGEST_STATE;
    double sideways = moves_sideways(context->device) ? controls[1] : 0;
    return (struct vec3){limited(clamp(controls[0], -most, most), drive->speed_limit, 1),
                         limited(clamp(sideways, -most, most), drive->speed_limit, 1),
                         limited(clamp(controls[2], -most, most), drive->turn_rate_limit, 1)};
}

static void follow_command(const struct device_context *context)
{
    const struct wheel_drive *drive = context->device->parameters;
    struct drive_state *state = state_of(context);
    struct vec3 wanted = take_command(context);
    /* A car that is told to stop keeps its steering. */
    if (is_car(drive) && wanted.x != 0)
        state->curvature =
            clamp(wanted.z / wanted.x, -drive->most_curvature, drive->most_curvature);
    /* If one wheel cannot keep up, all slow down alike, so that the path keeps its shape. */
    double excess = 1, step = context->step_size;
    for (const struct drive_joint *w = drive->joints; w < drive->joints + drive->wheel_count; w++)
        excess = fmax(excess, fabs(wheel_speed(drive, w, wanted, state->curvature)) /
                                  context->model->axes[w->axis].max_velocity);
    struct vec3 change = vec3_sub(vec3_scale(wanted, 1 / excess), state->twist);
    state->twist.x += limited(change.x, drive->acceleration_limit, step);
    state->twist.y += limited(change.y, drive->acceleration_limit, step);
    state->twist.z += limited(change.z, drive->turn_acceleration_limit, step);
}

/* Whether one of its joints has a control of its own that is not 0. */
static bool is_overridden(const struct device_context *context)
{
    const struct wheel_drive *drive = context->device->parameters;
    const double *controls = context->controls - context->device->first_control;
    for (size_t i = 0; i < drive->joint_count; i++) {
        size_t control = context->object->motors[drive->joints[i].axis].control;
        if (control != NONE && controls[control] != 0)
            return true;
    }
    return false;
}

static void drive_joints(const struct device_context *context)
{
    const struct wheel_drive *drive = context->device->parameters;
    struct drive_state *state = state_of(context);
    bool overridden = is_overridden(context);
    if (context->advance) {
        for (size_t i = 0; i < drive->wheel_count; i++)
            state->angles[i] = context->motion->positions[drive->joints[i].axis];
        follow_command(context);
        if (overridden)
            state->twist = (struct vec3){0}, state->curvature = 0;
    }
    if (context->device->type == &holonomic_device)
        base_servo_apply(context, (struct base_servo *)state->angles, state->twist);
    for (size_t i = 0; !overridden && i < drive->joint_count; i++) {
        const struct drive_joint *joint = &drive->joints[i];
        double k = state->curvature;
        motor_set_target(context, joint->axis,
                         i < drive->wheel_count
                             ? wheel_speed(drive, joint, state->twist, k)
                             : joint->sign * atan2(k * joint->x, 1 - k * joint->y));
    }
}

/* ---- Odometry */

/* As the steering joints stand now, on average. */
static double steered_curvature(const struct wheel_drive *drive, const double *positions)
{
    double sum = 0;
    for (size_t i = drive->wheel_count; i < drive->joint_count; i++) {
        const struct drive_joint *joint = &drive->joints[i];
        double angle = joint->sign * positions[joint->axis];
        sum += sin(angle) / (joint->x * cos(angle) + joint->y * sin(angle));
    }
    return sum / (double)(drive->joint_count - drive->wheel_count);
}

/* The planar motion that fits the wheels best, if each turns by its axis's `turns` less its own
 * `before`, which may be NULL. */
static struct vec3 motion_of_wheels(const struct device_context *context, const double *turns,
                                    const double *before)
{
    const struct wheel_drive *drive = context->device->parameters;
    double k = is_car(drive) ? steered_curvature(drive, context->motion->positions) : 0;
    double weight = 0;
    struct vec3 sum = {0};
    for (size_t i = 0; i < drive->wheel_count; i++) {
        const struct drive_joint *wheel = &drive->joints[i];
        double rolled =
            (turns[wheel->axis] - (before ? before[i] : 0)) * wheel->sign * wheel->radius;
        double ratio = is_car(drive) ? car_wheel_ratio(wheel, k) : 1;
        sum = vec3_along(sum, wheel_row(wheel), ratio * rolled);
        weight += ratio * ratio;
    }
    if (!is_car(drive))
        return tensor_apply(drive->inverse, sum);
    return (struct vec3){sum.x / weight, 0, k * sum.x / weight};
}

/* The outputs are those of the link: its pose from where it started, and its twist in its axes. */
static void read_odometry(const struct device_context *context, double *outputs)
{
    const struct wheel_drive *drive = context->device->parameters;
    struct drive_state *state = state_of(context);
    struct vec3 rates = drive->wheel_count
                            ? motion_of_wheels(context, context->motion->velocities, NULL)
                            : base_servo_twist(context);
    if (context->advance) {
        struct vec3 moved =
            drive->wheel_count
                ? motion_of_wheels(context, context->motion->positions, state->angles)
                : vec3_scale(rates, context->step_size);
        double yaw = state->yaw + moved.z / 2; /* an arc's chord has the heading of its middle */
        state->x += moved.x * cos(yaw) - moved.y * sin(yaw);
        state->y += moved.x * sin(yaw) + moved.y * cos(yaw);
        state->yaw += moved.z;
    }
    struct pose travel = {{state->x, state->y, 0}, quat_about(vec3_basis(2), state->yaw)};
    struct pose pose = pose_compose(pose_compose(drive->frame, travel), pose_inverse(drive->frame));
    struct screw twist =
        screw_rotate(drive->frame.rotation, (struct screw){{rates.x, rates.y, 0}, {0, 0, rates.z}});
    vec3_store(outputs, pose.position);
    quat_store(outputs + 3, pose.rotation);
    vec3_store(outputs + 7, twist_at(twist, vec3_negate(drive->frame.position)));
    vec3_store(outputs + 10, twist.angular);
}

/* ---- The types */

static const struct control *control_of_axis(const struct device *device, size_t axis)
{
    static const struct control wheel = {.mode = YOKE_VELOCITY}, steering = {.mode = YOKE_POSITION};
    const struct wheel_drive *drive = device->parameters;
    for (size_t i = 0; i < drive->joint_count; i++)
        if (drive->joints[i].axis == axis)
            return i < drive->wheel_count ? &wheel : &steering;
    return NULL;
}

/* The heartbeat has the mode of a velocity so that it too goes to 0 when its controller leaves. */
static const struct control CONTROLS[] = {
    {"vx", YOKE_VELOCITY, "m/s", -INFINITY, .upper = INFINITY},
    {"vy", YOKE_VELOCITY, "m/s", 0, .upper = 0},
    {"wz", YOKE_VELOCITY, "rad/s", -INFINITY, .upper = INFINITY},
    [HEARTBEAT] = {"heartbeat", YOKE_VELOCITY, "", -INFINITY, .upper = INFINITY},
    {0},
};

static int set_up_drive(struct device *device, const struct device_setup *setup)
{
    const struct wheel_drive *drive = device->parameters;
    for (const struct device_key *key = device->type->keys; key->name; key++) {
        const struct numbers *limit = (const void *)((const char *)drive + key->offset);
        if (key->form == KEY_LIST && limit->count &&
            (limit->count > 2 || limit->values[limit->count - 1] < 0 ||
             (limit->count == 2 && limit->values[0] > 0)))
            return report_error(
                setup->report, device->place,
                "the drive's '%s' does not include 0; write one size for both ways, "
                "or [least, most] such as [-0.2, 0.5]",
                key->name);
    }
    struct control *controls = ARENA_COPY(setup->arena, CONTROLS, COUNT_OF(CONTROLS));
    for (size_t i = 0; i < HEARTBEAT; i++) {
        struct numbers limit = i < 2 ? drive->speed_limit : drive->turn_rate_limit;
        if (i != 1 || moves_sideways(device))
            controls[i].lower = limited(-INFINITY, limit, 1),
            controls[i].upper = limited(INFINITY, limit, 1);
    }
    device->controls = controls;
    device->state_size = sizeof(struct drive_state) / sizeof(double) + drive->wheel_axes.count;
    if (device->type != &holonomic_device)
        return wheel_drive_measure(device, setup);
    device->state_size += sizeof(struct base_servo) / sizeof(double);
    base_servo_measure(device, setup);
    return 0;
}

#define AT(member) #member, offsetof(struct wheel_drive, member)
#define LENGTH KEY_NUMBER, 1e-6, 1e6, "metres above 0", .optional = true, .usual = "measured"
#define LIMIT KEY_LIST, -INFINITY, INFINITY, "a number or .inf", .optional = true
/* clang-format off */
#define WHEEL_KEYS                                                                                 \
    {"wheels", offsetof(struct wheel_drive, wheel_axes), JOINT_NAMES,                              \
     .help = "The joints of the driven wheels, by name or pattern."},                              \
    {AT(wheel_radius), LENGTH, .help = "The radius of the wheels, in metres."},                    \
    {AT(wheel_separation), LENGTH, .help = "The metres between the left and the right wheels."}

#define TURN_KEY                                                                                   \
    {AT(turn_acceleration_limit), LIMIT,                                                           \
     .help = "In rad/s², as one size for both ways or as `[least, most]`."}

#define WHEELBASE_KEY {AT(wheelbase), LENGTH, .help = "The metres between front and rear axle."}

#define COMMON_KEYS                                                                                \
    {AT(timeout), KEY_NUMBER, DBL_MIN, INFINITY, .expected = "seconds above 0, or .inf for none",  \
     .help = "The simulated seconds after which a command with a heartbeat lapses."},              \
    {AT(speed_limit), LIMIT, .help = "In m/s, as one size for both ways or as `[least, most]`."},  \
    {AT(turn_rate_limit), LIMIT, .unit = "rad/s",                                                  \
     .help = "In rad/s, as one size for both ways or as `[least, most]`."},                        \
    {AT(acceleration_limit), LIMIT,                                                                \
     .help = "In m/s², as one size for both ways or as `[least, most]`."}

#define DRIVE_TYPE(name, text, ...)                                                                \
    {name, DEVICE_OTHER, MOUNT_LINK, (const struct device_key[]){COMMON_KEYS, __VA_ARGS__, {0}},   \
     &DEFAULTS, sizeof DEFAULTS, text,                                                             \
     .outputs = {{"odometry", ELEMENTS_POSE, NULL, NULL},                                          \
                 {"velocity", ELEMENTS_XYZ, .unit = "m/s"},                                        \
                 {"angular_velocity", ELEMENTS_XYZ, .unit = "rad/s"}},                             \
     .controls = CONTROLS, .group = "drive", .setup = set_up_drive,                                \
     .axis_control = control_of_axis, .apply = drive_joints, .read = read_odometry}

static const struct wheel_drive DEFAULTS = {.steering_limit = 1.2, .timeout = 0.5};

/* The first two differ only in name: wheels that must skid take a larger `wheel_separation`. */
const struct device_type
    differential_device = DRIVE_TYPE("differential", "A base with a driven wheel on each side.",
        WHEEL_KEYS, TURN_KEY),
    skid_steer_device = DRIVE_TYPE("skid_steer", "A base with several driven wheels on each side.",
        WHEEL_KEYS, TURN_KEY),
    mecanum_device = DRIVE_TYPE("mecanum", "A base with slanted rollers on a wheel at each corner.",
        WHEEL_KEYS, TURN_KEY, WHEELBASE_KEY),
    holonomic_device = DRIVE_TYPE("holonomic", "Moves any free base by a force, without wheels.",
        TURN_KEY),
    ackermann_device = DRIVE_TYPE("ackermann", "A car, which steers its wheels.", WHEEL_KEYS,
        {"steering", offsetof(struct wheel_drive, steering_axes), JOINT_NAMES,
         .help = "The joints that steer, by name or pattern."},
        WHEELBASE_KEY,
        {AT(kingpin_width), LENGTH, .help = "The metres between the steering axes."},
        {AT(steering_limit), KEY_NUMBER, 0, 1.5, "radians from 0 to 1.5", .unit = "rad",
         .help = "The greatest angle of a wheel midway between the steered ones."});
/* clang-format on */
