/* A propeller as wind tunnels measure it. With the diameter D, n turns a second and the inflow V,
 * its advance ratio is J = V / (n D). Its thrust is CT rho n^2 D^4 and its power CP rho n^3 D^5,
 * where rho is the air's density, and a table gives CT and CP against J. */
#include "kernel/devices/actuators/spinner.h"
#include "kernel/devices/air/flow.h"

struct propeller {
    struct spinner spinner;
    double diameter;
    struct numbers advance_ratio, thrust_coefficient, power_coefficient;
};

static int set_up_propeller(struct device *device, const struct device_setup *setup)
{
    const struct propeller *own = device->parameters;
    struct numbers ratios = own->advance_ratio;
    bool rising = ratios.count >= 2;
    for (size_t i = 1; i < ratios.count; i++)
        rising &= ratios.values[i] > ratios.values[i - 1];
    if (own->diameter == 0 || !rising)
        return report_error(setup->report, device->place, "the propeller '%s' needs %s",
                            device->name,
                            rising ? "a 'diameter' in metres"
                                   : "an 'advance_ratio' of two or more rising numbers, such as "
                                     "[0, 0.4, 0.8]");
    if (own->thrust_coefficient.count != ratios.count ||
        own->power_coefficient.count != ratios.count)
        return report_error(setup->report, device->place,
                            "the propeller '%s' has %zu advance ratios; give as many numbers in "
                            "'thrust_coefficient' and in 'power_coefficient'",
                            device->name, ratios.count);
    return spinner_set_up(device, setup);
}

/* The table's first row holds for all lower ratios. Its last slope goes on for higher ones, where
 * the propeller windmills and brakes. */
static struct blade_load propeller_law(const struct device_context *context, double speed,
                                       double inflow)
{
    const struct propeller *own = context->device->parameters;
    const double *ratios = own->advance_ratio.values;
    double turns = speed / (2 * M_PI);
    if (fabs(turns) < 1e-9)
        return (struct blade_load){0};
    double ratio = fmax(inflow / (turns * own->diameter), ratios[0]);
    size_t i = 0;
    while (i + 2 < own->advance_ratio.count && ratio > ratios[i + 1])
        i++;
    double share = (ratio - ratios[i]) / (ratios[i + 1] - ratios[i]);
    const double *ct = own->thrust_coefficient.values + i, *cp = own->power_coefficient.values + i;
    struct vec3 hub = context->motion->links[context->device->link].pose.position;
    double scale = air_at(context, hub).density * turns * fabs(turns) * pow(own->diameter, 4);
    return (struct blade_load){scale * (ct[0] + share * (ct[1] - ct[0])),
                               scale * (cp[0] + share * (cp[1] - cp[0])) * own->diameter /
                                   (2 * M_PI)};
}

static void apply_propeller(const struct device_context *context)
{
    spinner_apply(context, propeller_law);
}

#define AT(member) #member, offsetof(struct propeller, member)

static const struct device_key KEYS[] = {
    {AT(diameter), KEY_NUMBER, POSITIVE, .help = "The diameter D in metres, which it needs.",
     .usual = "none"},
    {AT(advance_ratio), KEY_LIST, ANY_NUMBER,
     .help = "Two or more rising values of V / (n D), at the airspeed V and n turns a second."},
    {AT(thrust_coefficient), KEY_LIST, ANY_NUMBER,
     .help = "For each advance ratio, the thrust divided by density times n² D⁴."},
    {AT(power_coefficient), KEY_LIST, ANY_NUMBER,
     .help = "For each advance ratio, the power divided by density times n³ D⁵."},
    SPINNER_KEYS,
    {0},
};

static const struct propeller DEFAULTS = {.spinner = SPINNER_DEFAULTS};

const struct device_type propeller_device = {
    "propeller",
    DEVICE_OTHER,
    MOUNT_AXIS,
    KEYS,
    &DEFAULTS,
    sizeof DEFAULTS,
    .drives_axis = true,
    .in_wind = true,
    .state_size = 1,
    .setup = set_up_propeller,
    .apply = apply_propeller,
    .help = "A propeller whose thrust and power follow a table of coefficients."};
