/* The wind: its mean with shear, a discrete gust, and Dryden turbulence.
 *
 * The turbulence is that of MIL-F-8785C. It is a frozen field, which each object samples along its
 * own path through the air. With x the distance flown in units of the scale length L, the
 * autocorrelation is exp(-x) along the mean wind and (1 - x / 2) exp(-x) across it and upwards. */
#include "kernel/devices/air/flow.h"

#include "kernel/devices/filters/filters.h"

#define FOOT 0.3048

/* After this many scale lengths, nothing is left of a state. */
#define FORGOTTEN 50.0

/* The state of the turbulence device. */
struct turbulence {
    double started;
    double along, across[2], upward[2]; /* of the three filters, each scaled to a variance of 1 */
    struct vec3 velocity;               /* east, north and up, for an intensity of 1 m/s */
};

static struct vec3 mean_wind(const struct air *air, double height)
{
    double factor = air->shear > 0 ? pow(fmax(height, 0) / air->height, air->shear) : 1;
    return (struct vec3){air->wind.x * factor, air->wind.y * factor, air->wind.z};
}

/* A gust rises and falls as 1 - cos. One that is still blowing when the next starts is cut off. */
static double gust_share(const struct air *air, double time)
{
    double since = time - air->gust_start;
    if (air->gust_period > 0)
        since = fmod(since, air->gust_period);
    bool blows = since > 0 && since < air->gust_duration;
    return blows ? (1 - cos(2 * M_PI * since / air->gust_duration)) / 2 : 0;
}

struct vec3 wind_at(const struct device_context *context, struct vec3 point)
{
    const struct environment *environment = context->environment;
    const struct air *air = environment->air;
    struct vec3 wind = mean_wind(air, point.z);
    if (vec3_square(air->gust) > 0)
        wind = vec3_along(wind, air->gust,
                          gust_share(air, (double)*environment->step * context->step_size));
    if (air->turbulence > 0)
        wind = vec3_along(wind, ((const struct turbulence *)context->turbulence->numbers)->velocity,
                          air->turbulence);
    return environment->origin.heading != 0 ? quat_unrotate(environment->to_enu, wind) : wind;
}

struct flow device_flow(const struct device_context *context)
{
    struct pose pose = device_pose(context);
    const struct link_state *link = &context->motion->links[context->device->link];
    struct vec3 velocity = twist_at(link->twist, vec3_sub(pose.position, link->pose.position));
    velocity = vec3_sub(velocity, wind_at(context, pose.position));
    return (struct flow){pose, quat_unrotate(pose.rotation, velocity),
                         air_at(context, pose.position).density};
}

void device_load_in_flow(const struct device_context *context, const struct flow *flow,
                         struct screw wrench)
{
    size_t link = context->device->link;
    struct vec3 lever = vec3_sub(flow->pose.position, context->motion->links[link].pose.position);
    wrench = screw_rotate(flow->pose.rotation, wrench);
    wrench.angular = vec3_add(wrench.angular, vec3_cross(lever, wrench.linear));
    device_load(context, link, wrench);
}

/* ---- Turbulence. Both filters are solved exactly over a distance d, so the step size has no
 * bearing on the statistics. `noise` has numbers from the standard normal distribution. */

/* a' = -a + white noise */
static double first_order(double *a, double d, const double *noise)
{
    return *a = exp(-d) * *a + sqrt(-expm1(-2 * d)) * noise[0];
}

/* (1 + sqrt(3) s) / (1 + s)^2, as that same a and b' = a - b. At rest their covariance P has aa = 1
 * and ab = bb = 1/2. The transition F leaves P - F P F^T for the noise to make up. */
static double second_order(double state[2], double d, const double *noise)
{
    double decay = exp(-d), lost = -expm1(-2 * d), kept = decay * decay;
    double shared = lost > 0 ? (lost / 2 - kept * d) / sqrt(lost) : 0;
    double own = sqrt(fmax(lost / 2 - kept * d * (1 + d) - shared * shared, 0));
    state[1] = decay * (state[1] + d * state[0]) + shared * noise[0] + own * noise[1];
    first_order(&state[0], d, noise);
    return (sqrt(3) * state[0] + (1 - sqrt(3)) * state[1]) / M_SQRT2;
}

struct eddies {
    double level_length, upward_length;
    double level_intensity; /* as a multiple of the upward one */
};

/* The ground flattens the eddies below 1000 ft. From there they grow to 1750 ft at 2000 ft. */
static struct eddies eddies_at(double height)
{
    double feet = clamp(height / FOOT, 10, 2000);
    if (feet > 1000)
        return (struct eddies){(250 + 0.75 * feet) * FOOT, (250 + 0.75 * feet) * FOOT, 1};
    double intensity = pow(0.177 + 0.000823 * feet, -0.4);
    return (struct eddies){feet * FOOT * intensity * intensity * intensity, feet * FOOT, intensity};
}

static void stir(const struct device_context *context)
{
    const struct environment *environment = context->environment;
    const struct air *air = environment->air;
    if (!context->advance || air->turbulence == 0)
        return;
    struct turbulence *own = (struct turbulence *)context->state->numbers;
    const struct link_state *body = &context->motion->links[model_main_link(context->model)];
    struct vec3 wind = mean_wind(air, body->pose.position.z);
    struct vec3 flown = vec3_sub(quat_rotate(environment->to_enu, body->twist.linear), wind);

    /* The eddies' own speed keeps them changing around what drifts with the wind. */
    double metres =
        sqrt(vec3_square(flown) + air->turbulence * air->turbulence) * context->step_size;
    metres = own->started != 0 ? metres : INFINITY; /* so that it starts at full strength */
    struct eddies eddies = eddies_at(body->pose.position.z);
    double level = fmin(metres / eddies.level_length, FORGOTTEN), noise[5];
    uint64_t stream = noise_stream(context->model->name);
    for (size_t i = 0; i < COUNT_OF(noise); i++)
        noise[i] = noise_at(stream + i, *environment->seed, *environment->step, 1);
    double along = eddies.level_intensity * first_order(&own->along, level, noise);
    double across = eddies.level_intensity * second_order(own->across, level, noise + 1);
    double upward =
        second_order(own->upward, fmin(metres / eddies.upward_length, FORGOTTEN), noise + 3);
    struct vec3 way =
        vec3_unit_or((struct vec3){air->wind.x, air->wind.y, 0}, (struct vec3){1, 0, 0});
    own->velocity =
        (struct vec3){along * way.x - across * way.y, along * way.y + across * way.x, upward};
    own->started = 1;
}

const struct device_type turbulence_device = {
    "turbulence", DEVICE_IMPLIED, .state_size = sizeof(struct turbulence) / sizeof(double),
    .apply = stir};
