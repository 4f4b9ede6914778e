/* How a file says that its joints are driven: <ros2_control>, <transmission>, and Gazebo's joint
 * controllers. */
#include <string.h>

#include "kernel/formats/gazebo/readers.h"
#include "shm/base/number.h"

static const struct file_drive NO_DRIVE = {
    YOKE_NOT_A_CONTROL, -INFINITY, INFINITY, INFINITY, INFINITY, NAN, NAN, NAN, NAN, NAN};

static const struct schema_rule RULES[] = {
    /* A transmission only says how motors give the joint's values, which Yoke works with. */
    {NULL, "ros2_control", "type", "joint*", "hardware transmission sensor is_async *_rate"},
    {"ros2_control", "joint", "mimic", .children = "command_interface* state_interface* param*"},
    {NULL, "command_interface", NULL, "param*", "data_type size"},
    {NULL, "state_interface", NULL, "param*", "data_type size"},
    {NULL, "transmission", "type", "joint* actuator*", "type mechanicalReduction"},
    {"transmission", "joint", NULL, "hardwareInterface*", "role mechanicalReduction offset"},
    {"transmission", "actuator", NULL, "hardwareInterface*", "role mechanicalReduction"},
};

static const struct schema SCHEMA = {RULES, COUNT_OF(RULES), "xacro:*", .reads_text = true};

static const struct {
    const char *interface, *old_interface; /* in ros2_control, and in ROS 1's ros_control */
    yoke_control_mode mode;
} INTERFACES[] = {
    {"position", "PositionJointInterface", YOKE_POSITION},
    {"velocity", "VelocityJointInterface", YOKE_VELOCITY},
    {"effort", "EffortJointInterface", YOKE_EFFORT},
};

static yoke_control_mode mode_of(const char *interface)
{
    for (size_t i = 0; interface && i < COUNT_OF(INTERFACES); i++)
        if (!strcmp(interface, INTERFACES[i].interface) ||
            strstr(interface, INTERFACES[i].old_interface))
            return INTERFACES[i].mode;
    return YOKE_NOT_A_CONTROL;
}

static struct file_drive *drive_of_axis(struct loader *loader, struct axis *axis,
                                        yoke_control_mode mode)
{
    if (!axis->drive)
        axis->drive = ARENA_COPY(loader->arena, &NO_DRIVE, 1);
    struct file_drive *drive = (struct file_drive *)axis->drive; /* not shared until it is loaded */
    drive->mode = drive->mode ? drive->mode : mode;
    return drive;
}

/* NULL unless the joint has exactly one. */
static struct axis *axis_of(const struct tag_holder *holder, const char *name)
{
    struct model_part part = holder->find(holder, name ? name : "", true);
    const struct joint *joint = part.model ? &part.model->joints[part.joint] : NULL;
    return joint && joint->axis_count == 1 ? &part.model->axes[joint->first_axis] : NULL;
}

struct file_drive *drive_of(const struct tag_holder *holder, const struct xml *element,
                            const char *joint, yoke_control_mode mode)
{
    struct axis *axis = axis_of(holder, joint);
    if (axis)
        return drive_of_axis(holder->loader, axis, mode);
    loader_warn_once(holder->loader, element->place,
                     "this <%s> drives nothing, since it names no joint with one axis",
                     element->name);
    return NULL;
}

/* ---- ROS's tags */

static const struct xml *find_param(const struct xml *parent, const char *name)
{
    const struct xml *param = xml_child(parent, "param");
    while (param && !xml_attribute_is(param, "name", name))
        param = xml_next(param);
    return param;
}

/* ros2_control takes any text for a parameter, so one that is no number is no error. */
static double number_param(struct loader *loader, const struct xml *parent, const char *name,
                           double otherwise)
{
    const struct xml *param = find_param(parent, name);
    double value = otherwise;
    if (!param || (xml_limit(param, NULL, &value, &(struct report){0}) == 0 &&
                   (isfinite(value) || isinf(otherwise))))
        return value;
    loader_warn_once(loader, param->place, "the parameter '%s' is no number; leaving it out", name);
    return otherwise;
}

static void read_command(struct loader *loader, const struct xml *interface,
                         struct file_drive *drive)
{
    yoke_control_mode mode = mode_of(xml_attribute(interface, "name"));
    if (!mode) {
        loader_warn_once(loader, interface->place,
                         "a <command_interface> other than position, velocity and effort is not "
                         "simulated");
        return;
    }
    double least = number_param(loader, interface, "min", -INFINITY);
    double most = number_param(loader, interface, "max", INFINITY);
    drive->mode = drive->mode ? drive->mode : mode;
    if (mode == drive->mode)
        drive->value = number_param(loader, interface, "initial_value", NAN);
    /* Yoke's limits of speed and effort are the same both ways. */
    double size = fmax(isinf(least) ? 0 : -least, isinf(most) ? 0 : most);
    if (mode == YOKE_POSITION && least <= most)
        drive->lower = least, drive->upper = most;
    else if (mode != YOKE_POSITION && size > 0)
        *(mode == YOKE_VELOCITY ? &drive->max_velocity : &drive->max_effort) = size;
}

static void read_control_joint(const struct tag_holder *holder, const struct xml *joint)
{
    struct loader *loader = holder->loader;
    const char *name = xml_attribute(joint, "name");
    struct file_drive *drive = drive_of(holder, joint, name, YOKE_NOT_A_CONTROL);
    if (!drive)
        return;
    for (const struct xml *child = joint->first_child; child; child = child->next) {
        yoke_control_mode mode = mode_of(xml_attribute(child, "name"));
        if (xml_is(child, "command_interface"))
            read_command(loader, child, drive);
        else if (xml_is(child, "state_interface") && mode == YOKE_POSITION)
            drive->position = number_param(loader, child, "initial_value", NAN);
        else if (xml_is(child, "state_interface") && mode == YOKE_VELOCITY)
            drive->velocity = number_param(loader, child, "initial_value", NAN);
    }
    if (find_param(joint, "mimic") && axis_of(holder, name)->leader == NONE)
        loader_warn_once(loader, joint->place,
                         "the parameter 'mimic' is not simulated; give the joint itself a <mimic>");
}

static bool has_sensor(const struct model *model, const char *name)
{
    for (size_t i = 0; model && name && i < model->device_count; i++)
        if (!strcmp(model->devices[i].name, name))
            return true;
    return false;
}

static bool has_state(const struct xml *sensor, const char *prefix)
{
    for (const struct xml *each = xml_child(sensor, "state_interface"); each; each = xml_next(each))
        if (xml_attribute(each, "name") &&
            !strncmp(xml_attribute(each, "name"), prefix, strlen(prefix)))
            return true;
    return false;
}

/* The link that the block's last joint moves. An arm has its force sensor there, at the wrist. */
static struct model_part last_link(const struct tag_holder *holder, const struct xml *block)
{
    struct model_part last = {0};
    for (const struct xml *joint = xml_child(block, "joint"); joint; joint = xml_next(joint)) {
        const char *name = xml_attribute(joint, "name");
        if (axis_of(holder, name) && xml_child(joint, "command_interface"))
            last = holder->find(holder, name, true);
    }
    return last;
}

/* The link that `frame_id` names, or else the one with the sensor's own name. Failing both, it is
 * where such a sensor usually is: on the link `imu_link`, or at the wrist. */
static struct model_part sensor_link(const struct tag_holder *holder, const struct xml *block,
                                     const struct xml *sensor, bool is_imu)
{
    const struct xml *frame = find_param(sensor, "frame_id");
    struct model_part part =
        holder->find(holder, frame ? frame->text : xml_attribute(sensor, "name"), false);
    if (part.model || frame)
        return part;
    return is_imu ? holder->find(holder, "imu_link", false) : last_link(holder, block);
}

/* It stands for the Gazebo sensor of its name, if there is one. A sensor of a link's pose needs no
 * device, since every frame has that. A force sensor measures at its link's joint. */
static int read_control_sensor(const struct tag_holder *holder, const struct xml *block,
                               const struct xml *element)
{
    const char *name = xml_attribute(element, "name");
    if (has_sensor(holder->part.model, name) || has_state(element, "position."))
        return 0;
    bool is_imu = has_state(element, "orientation.") || has_state(element, "angular_velocity.") ||
                  has_state(element, "linear_acceleration.");
    bool is_force = has_state(element, "force.") || has_state(element, "torque.");
    struct model_part part = name && (is_imu || is_force)
                                 ? sensor_link(holder, block, element, is_imu)
                                 : (struct model_part){0};
    struct device_description device = {is_imu ? "imu" : "force_torque",
                                        NULL,
                                        element->place,
                                        part.link,
                                        NONE,
                                        .pose = POSE_IDENTITY};
    if (part.model && (is_imu || part.model->links[part.link].joint != NONE))
        return add_device(&(struct reading){holder, holder->loader, holder->loader->report, element,
                                            .part = part, &device},
                          name);
    loader_warn_once(
        holder->loader, element->place,
        "<sensor> in <ros2_control> is not simulated, since neither a Gazebo sensor of "
        "its name nor a frame_id places it; a scene can add one");
    return 0;
}

int gazebo_read_ros2_control(const struct tag_holder *holder, const struct xml *element)
{
    schema_check(holder->loader, &SCHEMA, element);
    for (const struct xml *child = element->first_child; child; child = child->next) {
        if (xml_is(child, "joint"))
            read_control_joint(holder, child);
        if (xml_is(child, "sensor") && read_control_sensor(holder, element, child) < 0)
            return -1;
    }
    return 0;
}

/* The oldest files name the interface in the <actuator>, or none, which then means effort. */
void gazebo_read_transmission(const struct tag_holder *holder, const struct xml *element)
{
    schema_check(holder->loader, &SCHEMA, element);
    const char *shared = xml_text(element, "actuator/hardwareInterface", "effort");
    for (const struct xml *joint = xml_child(element, "joint"); joint; joint = xml_next(joint)) {
        yoke_control_mode mode = mode_of(xml_text(joint, "hardwareInterface", shared));
        if (!mode)
            loader_warn_once(holder->loader, joint->place,
                             "a <hardwareInterface> other than for position, velocity and effort "
                             "is not simulated");
        drive_of(holder, joint, xml_attribute(joint, "name"), mode);
    }
}

/* ---- Gazebo's joint controllers, whose rows have given the joints their modes */

/* `by_force`: the plugin runs a PID law, whose output is an effort. Otherwise it moves the joint
 * exactly, as a tuned servo all but does. */
static int read_controller(const struct reading *reading, yoke_control_mode mode,
                           const char *initial, bool by_force)
{
    const struct xml *plugin = reading->element;
    double value = NAN, p = NAN, d = NAN, most = 0, least = 0;
    if (reading_numbers(reading, plugin, initial, &value, 1) < 0 ||
        xml_amount(xml_child(plugin, "p_gain"), NULL, &p, reading->report) < 0 ||
        xml_amount(xml_child(plugin, "d_gain"), NULL, &d, reading->report) < 0 ||
        reading_numbers(reading, plugin, "cmd_max", &most, 1) < 0 ||
        reading_numbers(reading, plugin, "cmd_min", &least, 1) < 0)
        return -1;
    for (const struct xml *name = xml_child(plugin, "joint_name"); name; name = xml_next(name)) {
        struct axis *axis = axis_of(reading->holder, name->text);
        struct file_drive *drive = axis ? drive_of_axis(reading->loader, axis, mode) : NULL;
        if (!drive || drive->mode != mode)
            continue;
        drive->value = value;
        if (by_force) {
            drive->kp = mode == YOKE_POSITION ? p : NAN;
            drive->kd = mode == YOKE_POSITION ? d : p;
        }
        if (fmax(most, -least) > 0 && (by_force || mode == YOKE_POSITION))
            *(by_force ? &drive->max_effort : &drive->max_velocity) = fmax(most, -least);
    }
    return 0;
}

int read_speed_controller(struct reading *reading)
{
    bool by_force = false;
    if (reading_switch(reading, reading->element, "use_force_commands", &by_force) < 0)
        return -1;
    return read_controller(reading, YOKE_VELOCITY, "initial_velocity", by_force);
}

int read_position_controller(struct reading *reading)
{
    bool by_speed = false;
    if (reading_switch(reading, reading->element, "use_velocity_commands", &by_speed) < 0)
        return -1;
    return read_controller(reading, YOKE_POSITION, "initial_position", !by_speed);
}

/* The nth <initial_position> goes with the nth <joint_name>. With no name, it drives all joints. */
int read_trajectory_controller(struct reading *reading)
{
    const struct xml *name = xml_child(reading->element, "joint_name");
    const struct xml *initial = xml_child(reading->element, "initial_position");
    struct model *model = reading->part.model;
    for (size_t i = 0; !name && model && i < model->axis_count; i++)
        if (model->joints[model->axes[i].joint].axis_count == 1)
            drive_of_axis(reading->loader, &model->axes[i], YOKE_POSITION);
    for (; name && initial; name = xml_next(name), initial = xml_next(initial)) {
        struct axis *axis = axis_of(reading->holder, name->text);
        if (axis && xml_numbers(initial, NULL,
                                &drive_of_axis(reading->loader, axis, YOKE_POSITION)->position, 1,
                                reading->report) < 0)
            return -1;
    }
    return 0;
}

/* ---- <yoke:drive>, in which a saved world keeps a drive. Its <state> has the starting values. */

const struct drive_attribute DRIVE_ATTRIBUTES[] = {
#define AT(member) {#member, offsetof(struct file_drive, member)}
    AT(lower), AT(upper), AT(max_velocity), AT(max_effort), AT(value), AT(kp), AT(kd), {0}};

int gazebo_read_saved_drive(struct loader *loader, const struct xml *element, struct axis *axis)
{
    if (!element)
        return 0;
    struct file_drive *drive = drive_of_axis(loader, axis, mode_of(xml_attribute(element, "mode")));
    for (const struct drive_attribute *each = DRIVE_ATTRIBUTES; each->name; each++) {
        double *value = (double *)((char *)drive + each->offset);
        if ((strncmp(each->name, "max_", 4)
                 ? xml_numbers(element, each->name, value, 1, loader->report)
                 : xml_amount(element, each->name, value, loader->report)) < 0)
            return -1;
    }
    return 0;
}
