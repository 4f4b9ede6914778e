/* Barometers, magnetometers, pitot tubes and rangefinders as Gazebo's sensors; and all the sensors
 * that are plugins of PX4's, with the errors that those add. */
#include <string.h>

#include "kernel/formats/gazebo/flight.h"

#define GAUSS 1e-4
#define EARTH_FIELD 5e-5 /* tesla, roughly */

/* Some of PX4's errors are for each step. This is the step of its worlds. */
#define PX4_STEP 0.004

#define PX4_PITOT "gazebo_airspeed_plugin"
#define PX4_LASER "gazebo_lidar_plugin"

static bool plugin_is(const struct xml *plugin, const char *file)
{
    const char *given = xml_attribute(plugin, "filename");
    return given && strstr(given, file);
}

/* A lidar stays one if a plugin publishes it as one, or if Yoke saved it as one. */
const char *true_sensor_type(const struct loader *loader, const struct xml *sensor,
                             const char *given)
{
    const struct xml *plugin = xml_child(sensor, "plugin");
    const struct xml *scan = xml_child(child_among(sensor, "lidar ray"), "scan");
    if (loader->old_defaults)
        return given;
    if (plugin_is(plugin, PX4_PITOT))
        return "air_speed";
    bool has_one_ray = !strcmp(xml_text(scan, "horizontal/samples", ""), "1") &&
                       !strcmp(xml_text(scan, "vertical/samples", "1"), "1") &&
                       !xml_child(scan, "vertical/yoke:elevations");
    return has_one_ray && schema_lists("lidar gpu_lidar ray gpu_ray", given) &&
                   (!plugin || plugin_is(plugin, PX4_LASER))
               ? "rangefinder"
               : given;
}

int read_pressure_sensor(struct reading *reading)
{
    const struct xml *noise = xml_child(reading->block, "pressure/noise");
    return read_noise(reading, "pressure", &noise, 1);
}

/* SDF specifies tesla, but Gazebo works in gauss by default, and PX4's models count on that. A
 * noise that would drown the Earth's field can only be meant in gauss. */
int read_magnetometer(struct reading *reading)
{
    const struct xml *axes = reading->block;
    const struct xml *noises[] = {xml_child(axes, "x/noise"), xml_child(axes, "y/noise"),
                                  xml_child(axes, "z/noise")};
    struct device_description *device = reading->device;
    size_t first = device->setting_count;
    if (read_noise(reading, "field", noises, COUNT_OF(noises)) < 0)
        return -1;
    struct numbers noise = description_get(device, "noise.field");
    bool in_gauss = false;
    for (size_t i = 0; i < noise.count; i++)
        in_gauss |= noise.values[i] >= EARTH_FIELD;
    for (size_t i = first, end = device->setting_count; in_gauss && i < end; i++) {
        struct device_setting setting = device->settings[i];
        double tesla[3];
        for (size_t k = 0; k < setting.numbers.count; k++)
            tesla[k] = setting.numbers.values[k] * GAUSS;
        if (strcmp(setting.key, "drift_time.field") != 0)
            reading_set(reading, setting.key, tesla, setting.numbers.count);
    }
    return 0;
}

/* A sonar looks down its z axis, and a lidar along its one ray. */
int read_rangefinder(struct reading *reading)
{
    const struct xml *block = reading->block, *noise = xml_child(block, "noise");
    bool is_sonar = xml_attribute_is(reading->element, "type", "sonar");
    const struct xml *limits = is_sonar ? block : xml_child(block, "range");
    double range[2] = {0, 1}, resolution = 0, yaw = 0, elevation = is_sonar ? -M_PI / 2 : 0;
    if (reading_numbers(reading, limits, "min", &range[0], 1) < 0 ||
        reading_numbers(reading, limits, "max", &range[1], 1) < 0 ||
        reading_numbers(reading, limits, "resolution", &resolution, 1) < 0 ||
        reading_numbers(reading, block, "scan/horizontal/min_angle", &yaw, 1) < 0 ||
        reading_numbers(reading, block, "scan/vertical/min_angle", &elevation, 1) < 0 ||
        read_noise(reading, "range", &noise, 1) < 0)
        return -1;
    if (range[0] < 0 || range[1] <= range[0]) {
        loader_warn_once(reading->loader, reading->element->place,
                         "sensor '%s' has an empty range; leaving it out", reading->device->name);
        return LEFT_OUT;
    }
    reading_set(reading, "range", range, 2);
    if (resolution > 0)
        reading_set(reading, "resolution.range", &resolution, 1);
    struct quat *rotation = &reading->device->pose.rotation;
    *rotation = quat_multiply(*rotation, quat_from_rpy((struct vec3){0, -elevation, yaw}));
    return 0;
}

/* ---- PX4's plugins */

/* They give noise as a density, for each root of a hertz. */
static void sample_densities(const struct reading *reading, const char *key, double factor)
{
    double rate = *description_get(reading->device, "rate").values;
    double deviation = *description_get(reading->device, key).values * factor * sqrt(fabs(rate));
    reading_set(reading, key, &deviation, 1);
}

static void scale_setting(const struct reading *reading, const char *key, double factor)
{
    reading_set(reading, key, &(double){*description_get(reading->device, key).values * factor}, 1);
}

static int read_px4_imu(struct reading *reading)
{
    reading_set(reading, "rate", &(double){1 / PX4_STEP}, 1);
    sample_densities(reading, "noise.acceleration", 1);
    sample_densities(reading, "noise.angular_velocity", 1);
    return 0;
}

static int read_px4_magnetometer(struct reading *reading)
{
    sample_densities(reading, "noise.field", GAUSS);
    scale_setting(reading, "drift.field", GAUSS);
    return 0;
}

static int read_px4_barometer(struct reading *reading)
{
    reading_set(reading, "noise.pressure", &(double){1}, 1);
    return 0;
}

static int read_px4_pitot(struct reading *reading)
{
    scale_setting(reading, "noise.pressure", 100); /* from hPa */
    return 0;
}

/* Its bias loses a sixtieth at each step, and its fix is 120 ms old. */
static int read_px4_gps(struct reading *reading)
{
    const struct {
        const char *level_tag, *upward_tag, *key;
        double level, upward, factor;
    } errors[] = {
        {"gpsXYNoiseDensity", "gpsZNoiseDensity", "noise.fix", 2e-4, 4e-4, sqrt(PX4_STEP)},
        {"gpsVXYNoiseDensity", "gpsVZNoiseDensity", "noise.velocity", 0.2, 0.4, sqrt(PX4_STEP)},
        {"gpsXYRandomWalk", "gpsZRandomWalk", "drift.fix", 2, 4, PX4_STEP},
    };
    bool noisy = false;
    if (reading_switch(reading, reading->element, "gpsNoise", &noisy) < 0)
        return -1;
    for (size_t i = 0; noisy && i < COUNT_OF(errors); i++) {
        double level = errors[i].level, upward = errors[i].upward, factor = errors[i].factor;
        if (reading_numbers(reading, reading->element, errors[i].level_tag, &level, 1) < 0 ||
            reading_numbers(reading, reading->element, errors[i].upward_tag, &upward, 1) < 0)
            return -1;
        reading_set(reading, errors[i].key,
                    (double[]){level * factor, level * factor, upward * factor}, 3);
    }
    reading_set(reading, "drift_time.fix", &(double){60 * PX4_STEP}, 1);
    reading_set(reading, "delay", &(double){0.12}, 1);
    reading_set(reading, "velocity", &(double){1}, 1);
    return 0;
}

/* clang-format off */
static const struct plugin_tag IMU_TAGS[] = {
    {"gyroscopeNoiseDensity",            "noise.angular_velocity",       TAG_DEFAULTS, .usual = 8.726646e-4},
    {"gyroscopeRandomWalk",              "drift.angular_velocity",       TAG_DEFAULTS, .usual = 0},
    {"gyroscopeBiasCorrelationTime",     "drift_time.angular_velocity",  TAG_DEFAULTS, .usual = 1000},
    {"gyroscopeTurnOnBiasSigma",         "bias_spread.angular_velocity", TAG_DEFAULTS, .usual = 0},
    {"accelerometerNoiseDensity",        "noise.acceleration",           TAG_DEFAULTS, .usual = 6.37e-3},
    {"accelerometerRandomWalk",          "drift.acceleration",           TAG_DEFAULTS, .usual = 0},
    {"accelerometerBiasCorrelationTime", "drift_time.acceleration",      TAG_DEFAULTS, .usual = 300},
    {"accelerometerTurnOnBiasSigma",     "bias_spread.acceleration",     TAG_DEFAULTS, .usual = 0},
    {0},
};

static const struct plugin_tag MAGNETOMETER_TAGS[] = {
    {"pubRate",             "rate",             TAG_DEFAULTS, .usual = 100},
    {"noiseDensity",        "noise.field",      TAG_DEFAULTS, .usual = 4e-4},
    {"randomWalk",          "drift.field",      TAG_DEFAULTS, .usual = 6.4e-6},
    {"biasCorrelationTime", "drift_time.field", TAG_DEFAULTS, .usual = 600},
    {0},
};

static const struct plugin_tag LASER_TAGS[] = {
    {"min_distance", "range", TAG_RAISES, .index = 0},
    {"max_distance", "range", TAG_LOWERS, .index = 1},
    {0},
};

#define ONE_TAG(tag, key, value)                                                                   \
    (const struct plugin_tag[]){{tag, key, TAG_DEFAULTS, .usual = (value)}, {0}}
/* clang-format on */

/* RotorS has plugins of nearly the same names. Only its IMU's takes the same tags. */
const struct plugin_type FLIGHT_SENSOR_PLUGINS[] = {
    {"gazebo_imu_plugin", "imu", "linkName", .tags = IMU_TAGS, .read = read_px4_imu},
    {"libgazebo_magnetometer_plugin", "magnetometer", "linkName", .tags = MAGNETOMETER_TAGS,
     .read = read_px4_magnetometer, .root_by_default = true},
    {"libgazebo_barometer_plugin", "barometer", "linkName", .tags = ONE_TAG("pubRate", "rate", 50),
     .read = read_px4_barometer, "baroDriftPaPerSec=0", .root_by_default = true},
    {"libgazebo_gps_plugin", "gps", "linkName", .tags = ONE_TAG("update_rate", "rate", 5),
     .read = read_px4_gps,
     "gpsNoise gpsXYNoiseDensity gpsZNoiseDensity gpsVXYNoiseDensity gpsVZNoiseDensity "
     "gpsXYRandomWalk gpsZRandomWalk",
     .root_by_default = true},
    {PX4_PITOT " AirSpeedPlugin", "airspeed", "linkName link_name",
     .tags = ONE_TAG("DiffPressureStdev", "noise.pressure", 0.01), .read = read_px4_pitot},
    {PX4_LASER " gazebo_sonar_plugin", "rangefinder", .tags = LASER_TAGS},
    {0},
};
