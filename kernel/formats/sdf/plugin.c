/* <plugin>. None is ever run: a few are understood, and those that may act get a warning. */
#include <string.h>
#include <strings.h>

#include "kernel/formats/sdf/rotor_tags.h"
#include "kernel/formats/sdf/sdf.h"

/* Words in the file names of those that only watch, or that Yoke is anyway. */
static const char *const HARMLESS[] = {
    "physics-system",    "scene-broadcaster", "user-commands", "sensors-system",
    "imu-system",        "contact-system",    "navsat",        "forcetorque",
    "air-pressure",      "air-speed",         "magnetometer",  "altimeter",
    "publisher",         "label-system",      "log-system",    "particle-emitter",
    "libgazebo_ros_p3d", "groundtruth",
};

static bool is_named(const struct xml *plugin, const char *word)
{
    const char *file = xml_attribute(plugin, "filename");
    return file && strstr(file, word);
}

static int read_constants(struct sdf *sdf, const struct xml *plugin,
                          struct device_description *rotor)
{
    struct arena *arena = sdf->loader->arena;
    for (const struct rotor_tag *t = ROTOR_TAGS; t < ROTOR_TAGS + COUNT_OF(ROTOR_TAGS); t++) {
        double value = t->usual;
        if (sdf_amount(sdf, plugin, t->tag, &value) < 0)
            return -1;
        description_set(rotor, t->key, (struct numbers){&value, 1}, plugin->place, arena);
    }
    const char *direction = xml_text(plugin, "turningDirection", "cw");
    double sense = strcmp(direction, "ccw") ? -1 : 1;
    description_set(rotor, "sense", (struct numbers){&sense, 1}, plugin->place, arena);
    if (sense < 0 && strcmp(direction, "cw") != 0)
        return report_error(sdf->report, plugin->place,
                            "this rotor cannot turn; give a <turningDirection> of cw or ccw");
    return 0;
}

static bool can_spin(const struct model *model, const struct joint *joint)
{
    if (joint->axis_count != 1 || model->axes[joint->first_axis].slides ||
        model->axes[joint->first_axis].leader != NONE)
        return false;
    for (size_t i = 0; i < model->device_count; i++)
        if (model->devices[i].axis == joint->first_axis && !strcmp(model->devices[i].type, "rotor"))
            return false;
    return true;
}

static int read_rotor(struct sdf *sdf, struct frame *scope, const struct xml *plugin)
{
    const char *name = xml_text(plugin, "jointName", "");
    struct frame *frame = sdf_look_up(sdf, scope, FRAME_JOINT, name);
    struct model *model = frame ? sdf_model_of(sdf, frame) : NULL;
    const struct joint *joint = model ? &model->joints[frame->index] : NULL;
    if (!joint || !can_spin(model, joint) ||
        strcasecmp(xml_text(plugin, "motorType", "velocity"), "velocity") != 0) {
        loader_warn_once(sdf->loader, plugin->place,
                         "the rotor on '%.255s' is not simulated; it needs a revolute joint of its "
                         "own and a <motorType> of velocity",
                         name);
        return 0;
    }
    struct device_description rotor = {"rotor",           model->axes[joint->first_axis].name,
                                       plugin->place,     joint->child,
                                       joint->first_axis, .pose = POSE_IDENTITY};
    if (read_constants(sdf, plugin, &rotor) < 0)
        return -1;
    if (quat_rotate(joint->in_child.rotation, model->axes[rotor.axis].direction).z < 0.99)
        loader_warn_once(sdf->loader, plugin->place,
                         "the rotor on '%s' pushes along its joint's axis, where Gazebo's pushes "
                         "along its link's z",
                         joint->name);
    double rolling = 0;
    if (sdf_amount(sdf, plugin, "rollingMomentCoefficient", &rolling) < 0)
        return -1;
    if (rolling != 0)
        loader_warn_once(sdf->loader, plugin->place, "<rollingMomentCoefficient> is not simulated");
    *ARENA_APPEND(sdf->loader->arena, model->devices, model->device_count) = rotor;
    return 0;
}

static int read_plugin(struct sdf *sdf, struct frame *scope, const struct xml *plugin)
{
    if (is_named(plugin, "multicopter-motor-model") || is_named(plugin, "gazebo_motor_model"))
        return read_rotor(sdf, scope, plugin);
    for (size_t i = 0; i < COUNT_OF(HARMLESS); i++)
        if (is_named(plugin, HARMLESS[i]))
            return 0;
    const char *file = xml_attribute(plugin, "filename");
    loader_warn_once(sdf->loader, plugin->place, "<plugin> '%.200s' is not simulated",
                     file ? file : "");
    return 0;
}

/* Gazebo Classic's sits in a force sensor on the joint. */
static int read_breaking_force(struct sdf *sdf, struct frame *frame)
{
    const struct xml *plugin = xml_child(frame->element, "sensor/plugin");
    struct model *model = sdf_model_of(sdf, frame);
    if (!model || !is_named(plugin, "BreakableJointPlugin"))
        return 0;
    return sdf_amount(sdf, plugin, "breaking_force_N", &model->joints[frame->index].break_force);
}

int sdf_read_plugins(struct sdf *sdf, struct frame *frame)
{
    if (frame->kind == FRAME_JOINT)
        return read_breaking_force(sdf, frame);
    const struct xml *holders[] = {frame->element, frame->include};
    for (size_t i = 0; frame->prefix && i < COUNT_OF(holders); i++)
        for (const struct xml *child = xml_child(holders[i], "plugin"); child;
             child = xml_next(child))
            if (read_plugin(sdf, frame, child) < 0)
                return -1;
    return 0;
}
