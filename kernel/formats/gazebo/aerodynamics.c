/* LiftDrag and AdvancedLiftDrag, of Gazebo and of PX4's plugins for Gazebo Classic. */
#include <string.h>

#include "kernel/formats/gazebo/flight.h"

#define USUAL_DENSITY 1.2041

/* clang-format off */
static const struct plugin_tag WING_TAGS[] = {
    {"area",        "area",          TAG_DEFAULTS, .usual = 1},
    {"air_density", "density",       TAG_DEFAULTS, .usual = USUAL_DENSITY},
    {"alpha_stall", "stall_angle",   TAG_DEFAULTS, .usual = M_PI / 2},
    {"cla",         "lift.alpha",    TAG_DEFAULTS, .usual = 1},
    {"cla_stall",   "lift.stalled",  TAG_DEFAULTS, .usual = 0},
    {"cda",         "drag.alpha",    TAG_DEFAULTS, .usual = 0.01},
    {"cda_stall",   "drag.stalled",  TAG_DEFAULTS, .usual = 1},
    {"cma",         "pitch.alpha",   TAG_DEFAULTS, .usual = 0},
    {"cma_stall",   "pitch.stalled", TAG_DEFAULTS, .usual = 0},
    {"radial_symmetry", "radial",    .effect = TAG_SWITCHES},
    {0},
};

#define SLOPES(tag, key)                                                                           \
    {tag "b", key ".beta", .effect = TAG_SETS}, RATES(tag, key),                                   \
    {tag "a", key ".alpha", .effect = TAG_SETS}
#define RATES(tag, key)                                                                            \
    {tag "p", key ".p", .effect = TAG_SETS}, {tag "q", key ".q", .effect = TAG_SETS},              \
    {tag "r", key ".r", .effect = TAG_SETS}

static const struct plugin_tag AIRFRAME_TAGS[] = {
    {"area",        "area",          TAG_DEFAULTS, .usual = 1},
    {"air_density", "density",       TAG_DEFAULTS, .usual = USUAL_DENSITY},
    {"alpha_stall", "stall_angle",   TAG_DEFAULTS, .usual = M_PI / 2},
    {"CL0",         "lift.zero",     .effect = TAG_SETS},
    {"CD0",         "drag.zero",     .effect = TAG_SETS},
    {"Cem0",        "pitch.zero",    .effect = TAG_SETS},
    {"Cema_stall",  "pitch.stalled", .effect = TAG_SETS},
    SLOPES("CL", "lift"), RATES("CD", "drag"), SLOPES("CY", "side"),
    SLOPES("Cell", "roll"), SLOPES("Cem", "pitch"), SLOPES("Cen", "yaw"),
    {0},
};
/* clang-format on */

static void set_number(const struct reading *reading, const char *key, double value)
{
    reading_set(reading, key, &value, 1);
}

/* The rotation that takes x and z to these two perpendicular unit vectors. */
static struct quat rotation_to(struct vec3 x, struct vec3 z)
{
    struct quat aim =
        quat_from_rpy((struct vec3){0, atan2(-x.z, hypot(x.x, x.y)), atan2(x.y, x.x)});
    struct vec3 up = quat_unrotate(aim, z);
    return quat_multiply(aim, quat_about(vec3_basis(0), atan2(-up.y, up.z)));
}

/* Gazebo measures the angle of attack from <upward>, so that wins where the two are askew. */
static int read_frame(const struct reading *reading, const char *origin_tag)
{
    double origin[3] = {0}, forward[3] = {1, 0, 0}, upward[3] = {0, 0, 1};
    if (reading_numbers(reading, reading->element, origin_tag, origin, 3) < 0 ||
        reading_numbers(reading, reading->element, "forward", forward, 3) < 0 ||
        reading_numbers(reading, reading->element, "upward", upward, 3) < 0)
        return -1;
    struct numbers radial = description_get(reading->device, "radial");
    struct vec3 x = vec3_unit_or(vec3_load(forward), (struct vec3){0});
    struct vec3 z = radial.count && *radial.values != 0
                        ? vec3_perpendicular(x)
                        : vec3_unit_or(vec3_load(upward), (struct vec3){0});
    if (vec3_norm(vec3_cross(x, z)) < 1e-6)
        return report_error(reading->report, reading->element->place,
                            "<forward> and <upward> span no plane; give two directions at right "
                            "angles, such as 1 0 0 and 0 0 1");
    reading->device->pose =
        (struct pose){vec3_load(origin), rotation_to(vec3_unit(vec3_flatten(x, z)), z)};
    return 0;
}

/* NONE after a warning. */
static size_t find_surface(const struct reading *reading, const struct xml *tag, const char *name)
{
    struct model_part part = reading->holder->find(reading->holder, name, true);
    if (part.model == reading->part.model && part.model->joints[part.joint].axis_count == 1)
        return part.model->joints[part.joint].first_axis;
    loader_warn_once(reading->loader, tag->place,
                     "the control surface on '%.255s' is not simulated; the model has no such "
                     "joint with one axis",
                     name);
    return NONE;
}

static int read_wing(struct reading *reading, double sweep_power)
{
    const struct xml *plugin = reading->element;
    const char *joint = xml_text(plugin, "control_joint_name", "");
    double incidence = 0, lift = 4, pitch = 0;
    bool reversible = false;
    if (reading_switch(reading, plugin, "reversible", &reversible) < 0 ||
        reading_numbers(reading, plugin, "a0", &incidence, 1) < 0 ||
        reading_numbers(reading, plugin, "control_joint_rad_to_cl", &lift, 1) < 0 ||
        reading_numbers(reading, plugin, "cm_delta", &pitch, 1) < 0)
        return -1;
    /* Angles of attack repeat after half a turn, so any <a0> fits the key's range. */
    set_number(reading, "incidence", remainder(incidence, M_PI));
    set_number(reading, "reversible", reversible);
    set_number(reading, "sweep_power", sweep_power);
    size_t axis = *joint ? find_surface(reading, plugin, joint) : NONE;
    if (axis != NONE) {
        set_number(reading, "joint", (double)axis);
        set_number(reading, "lift.joint", lift);
        set_number(reading, "pitch.joint", pitch);
    }
    return read_frame(reading, "cp");
}

static int read_gazebo_wing(struct reading *reading)
{
    return read_wing(reading, 2);
}

static int read_classic_wing(struct reading *reading)
{
    return read_wing(reading, 1);
}

/* Their derivatives are for each degree. As in Gazebo, only the first `most` count. */
static int read_surfaces(const struct reading *reading, double most)
{
    static const char *const terms[][2] = {
        {"CL_ctrl", "lift.joints"},   {"CD_ctrl", "drag.joints"},   {"CY_ctrl", "side.joints"},
        {"Cell_ctrl", "roll.joints"}, {"Cem_ctrl", "pitch.joints"}, {"Cen_ctrl", "yaw.joints"}};
    static const struct schema_rule rule = {
        NULL, "control_surface", NULL,
        "name direction CL_ctrl CD_ctrl CY_ctrl Cell_ctrl Cem_ctrl Cen_ctrl", "index"};
    double *axes = NULL, *lists[COUNT_OF(terms)] = {0};
    size_t count = 0, counts[COUNT_OF(terms)] = {0};
    const struct xml *surface = xml_child(reading->element, "control_surface");
    for (size_t seen = 0; surface && (double)seen < most; surface = xml_next(surface), seen++) {
        schema_check(reading->loader, &(struct schema){&rule, 1, .reads_text = true}, surface);
        size_t axis = find_surface(reading, surface, xml_text(surface, "name", ""));
        if (axis == NONE)
            continue;
        *ARENA_APPEND(reading->loader->arena, axes, count) = (double)axis;
        for (size_t i = 0; i < COUNT_OF(terms); i++) {
            double direction = 1, slope = 0;
            if (reading_numbers(reading, surface, "direction", &direction, 1) < 0 ||
                reading_numbers(reading, surface, terms[i][0], &slope, 1) < 0)
                return -1;
            *ARENA_APPEND(reading->loader->arena, lists[i], counts[i]) =
                direction * slope * 180 / M_PI;
        }
    }
    if (surface)
        loader_warn_once(reading->loader, surface->place,
                         "this <control_surface> is not simulated; raise <num_ctrl_surfaces>");
    if (count)
        reading_set(reading, "joints", axes, count);
    for (size_t i = 0; count && i < COUNT_OF(terms); i++)
        reading_set(reading, terms[i][1], lists[i], count);
    return 0;
}

static int read_airframe(struct reading *reading, const char *origin_tag)
{
    const struct xml *plugin = reading->element;
    double aspect_ratio = 0, efficiency = 0, chord = 0, surfaces = INFINITY;
    if (reading_numbers(reading, plugin, "AR", &aspect_ratio, 1) < 0 ||
        reading_numbers(reading, plugin, "eff", &efficiency, 1) < 0 ||
        reading_numbers(reading, plugin, "mac", &chord, 1) < 0 ||
        reading_numbers(reading, plugin, "num_ctrl_surfaces", &surfaces, 1) < 0)
        return -1;
    if (aspect_ratio <= 0 || efficiency <= 0)
        return report_error(reading->report, plugin->place,
                            "this aircraft needs an <%s> above 0, such as %s",
                            aspect_ratio <= 0 ? "AR" : "eff", aspect_ratio <= 0 ? "6.5" : "0.9");
    double area = *description_get(reading->device, "area").values,
           span = sqrt(area * aspect_ratio);
    set_number(reading, "span", span);
    set_number(reading, "chord", chord != 0 ? chord : area / span);
    set_number(reading, "drag.induced", 1 / (M_PI * aspect_ratio * efficiency));
    set_number(reading, "stall_sharpness", 15);
    return read_surfaces(reading, surfaces) < 0 ? -1 : read_frame(reading, origin_tag);
}

static int read_gazebo_airframe(struct reading *reading)
{
    return read_airframe(reading, "cp");
}

static int read_classic_airframe(struct reading *reading)
{
    return read_airframe(reading, "ref_pt");
}

#define WING "a0 cp forward upward reversible control_joint_name* control_joint_rad_to_cl cm_delta"
#define AIRFRAME "forward upward AR eff mac num_ctrl_surfaces "

/* PX4's aircraft have these, but the plugin's equations use none of them. */
#define UNUSED "a0 cda CLa_stall CDa_stall radial_symmetry control_joint_* control_surface "

/* The wind's plugins belong to a world, and sdf/air.c reads them. */
const struct plugin_type AERODYNAMIC_PLUGINS[] = {
    {"advanced-lift-drag-system", "airframe", "link_name", .tags = AIRFRAME_TAGS,
     .read = read_gazebo_airframe, AIRFRAME "cp", UNUSED "ref_pt"},
    {"AdvancedLiftDragPlugin", "airframe", "link_name", .tags = AIRFRAME_TAGS,
     .read = read_classic_airframe, AIRFRAME "ref_pt", UNUSED "cp"},
    {"lift-drag-system", "wing", "link_name", .tags = WING_TAGS, .read = read_gazebo_wing, WING},
    {"LiftDragPlugin", "wing", "link_name", .tags = WING_TAGS, .read = read_classic_wing, WING},
    {WIND_EFFECTS_PLUGIN, .children = "force_approximation_scaling_factor"},
    {PX4_WIND_PLUGIN,
     .children = "windVelocityMean windDirectionMean windGustVelocityMean windGustDirectionMean "
                 "windGustStart windGustDuration windVelocityVariance=0 windDirectionVariance=0 "
                 "windGustVelocityVariance=0 windGustDirectionVariance=0 windVelocityMax "
                 "windGustVelocityMax",
     "publishRate"},

    /* These only publish, draw, or stop a motor when asked, which a property does here. */
    {"multirotor_base_plugin ForceVisual MotorFailurePlugin motor_failure", .passed = "*"},
    {0},
};
