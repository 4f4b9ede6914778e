/* Which output of an autopilot drives which joint: from ArduPilotPlugin, from the mavlink_interface
 * of PX4's Gazebo Classic models, and from the motor numbers and servo topics of its newer ones. */
#include <string.h>

#include "kernel/formats/gazebo/readers.h"
#include "shm/base/number.h"

enum { MOST_OUTPUTS = 32 };

#define AT(member) {#member, offsetof(struct wiring, member)}
const struct drive_attribute WIRING_ATTRIBUTES[] = {
    AT(motor),    AT(servo),     AT(output),    AT(low),      AT(high),
    AT(disarmed), AT(pulse_min), AT(pulse_max), AT(instance), {0}};

static const struct schema_rule RULES[] = {
    {NULL, "control", "channel",
     "jointName type useForce multiplier offset servo_min servo_max p_gain d_gain i_gain=0 cmd_max "
     "cmd_min controlVelocitySlowdownSim=1 rotorVelocitySlowdownSim=1",
     "i_max i_min cmd_topic"},
    {NULL, "control_channels", .children = "channel*"},
    {NULL, "channel", NULL,
     "input_index input_offset input_scaling zero_position_armed zero_position_disarmed "
     "joint_control_type joint_name joint_control_pid",
     "name gztopic"},
    {NULL, "joint_control_pid", NULL, "p d i=0 cmdMax cmdMin errMax=0", "iMax iMin"},
};

static const struct schema SCHEMA = {RULES, COUNT_OF(RULES), "xacro:*", .reads_text = true};

static struct wiring *wiring_of(struct loader *loader, struct axis *axis)
{
    static const struct wiring none = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};
    if (!axis->wiring)
        axis->wiring = ARENA_COPY(loader->arena, &none, 1);
    return (struct wiring *)axis->wiring; /* not shared until it is loaded */
}

/* NULL unless the tag names a joint with one axis. */
static struct axis *named_axis(const struct reading *reading, const struct xml *tag)
{
    struct model_part part = reading->holder->find(reading->holder, tag ? tag->text : "", true);
    const struct joint *joint = part.model ? &part.model->joints[part.joint] : NULL;
    return joint && joint->axis_count == 1 ? &part.model->axes[joint->first_axis] : NULL;
}

static int read_output(const struct reading *reading, const struct xml *element,
                       const char *attribute, double *output)
{
    if (xml_amount(element, attribute, output, reading->report) < 0)
        return -1;
    if (*output < MOST_OUTPUTS && *output == floor(*output))
        return 0;
    return report_error(reading->report, element->place,
                        "an autopilot has no output %s; expected a whole number from 0 to %d",
                        NUMBER(*output), MOST_OUTPUTS - 1);
}

/* A file names its autopilot's instance by the port, which is `first` + `stride` * instance. */
static int read_instance(const struct reading *reading, const char *tag, double first,
                         double stride, double *instance)
{
    double port = first;
    if (reading_numbers(reading, reading->element, tag, &port, 1) < 0)
        return -1;
    *instance = (port - first) / stride;
    if (*instance >= 0 && *instance == floor(*instance) && port <= UINT16_MAX)
        return 0;
    *instance = NAN;
    loader_warn_once(reading->loader, xml_child(reading->element, tag)->place,
                     "<%s> is not the port of any instance of the autopilot, and is left out; give "
                     "the adapter the key 'port' instead",
                     tag);
    return 0;
}

/* The names of a PID law's tags. Its integral is not simulated. */
struct law_tags {
    const char *p, *d, *most, *least;
};

static int read_law(const struct reading *reading, const struct xml *law, struct law_tags tags,
                    struct file_drive *drive)
{
    double p = NAN, d = NAN, most = 0, least = 0;
    if (xml_amount(xml_child(law, tags.p), NULL, &p, reading->report) < 0 ||
        xml_amount(xml_child(law, tags.d), NULL, &d, reading->report) < 0 ||
        reading_numbers(reading, law, tags.most, &most, 1) < 0 ||
        reading_numbers(reading, law, tags.least, &least, 1) < 0)
        return -1;
    if (drive->mode != YOKE_EFFORT && p > 0) {
        drive->kp = drive->mode == YOKE_POSITION ? p : NAN;
        drive->kd = drive->mode == YOKE_POSITION ? d : p;
    }
    if (fmax(most, -least) > 0)
        drive->max_effort = fmax(most, -least);
    return 0;
}

/* ---- ArduPilotPlugin */

/* The joint's target is multiplier * (offset + u), where u goes from 0 to 1 as the pulse goes from
 * servo_min to servo_max. `channel` is the one to take if the element names none. */
static int read_control(const struct reading *reading, const struct xml *control, double channel,
                        double instance)
{
    const char *type = xml_text(control, "type", "VELOCITY");
    yoke_control_mode mode = schema_lists("POSITION COMMAND", type) ? YOKE_POSITION
                             : !strcmp(type, "VELOCITY")            ? YOKE_VELOCITY
                             : !strcmp(type, "EFFORT")              ? YOKE_EFFORT
                                                                    : YOKE_NOT_A_CONTROL;
    if (!mode) {
        loader_warn_once(reading->loader, control->place,
                         "a <control> of type '%.40s' is not simulated", type);
        return 0;
    }
    double multiplier = 1, offset = 0, least = 1000, most = 2000;
    bool by_force = strcmp(type, "COMMAND") != 0; /* which only passes the target on */
    schema_check(reading->loader, &SCHEMA, control);
    if (read_output(reading, control, "channel", &channel) < 0 ||
        reading_numbers(reading, control, "multiplier", &multiplier, 1) < 0 ||
        reading_numbers(reading, control, "offset", &offset, 1) < 0 ||
        reading_numbers(reading, control, "servo_min", &least, 1) < 0 ||
        reading_numbers(reading, control, "servo_max", &most, 1) < 0 ||
        (by_force && reading_switch(reading, control, "useForce", &by_force) < 0))
        return -1;
    if (least == most)
        return report_error(reading->report, control->place,
                            "<servo_min> and <servo_max> are the same; expected a range of pulse "
                            "widths, such as 1000 and 2000");
    const struct xml *joint = xml_child(control, "jointName");
    struct file_drive *drive = drive_of(reading->holder, control, joint ? joint->text : "", mode);
    if (!drive)
        return 0;
    drive->mode = mode; /* ArduPilot's models also offer each joint to apply-joint-force-system */
    struct wiring *wiring = wiring_of(reading->loader, named_axis(reading, joint));
    wiring->output = channel, wiring->instance = instance;
    wiring->low = multiplier * offset, wiring->high = multiplier * (offset + 1);
    wiring->pulse_min = least, wiring->pulse_max = most;
    static const struct law_tags tags = {"p_gain", "d_gain", "cmd_max", "cmd_min"};
    return by_force ? read_law(reading, control, tags, drive) : 0;
}

/* The IMU whose name, after any scopes, is the one given; else the first; or NULL. */
static const struct device_description *find_imu(const struct model *model, const char *name)
{
    const struct device_description *found = NULL;
    const char *last = strrchr(name, ':') ? strrchr(name, ':') + 1 : name;
    for (size_t i = model->device_count; i-- > 0;) {
        const struct device_description *device = &model->devices[i];
        const char *own = strrchr(device->name, ':');
        if (strcmp(device->type, "imu") != 0)
            continue;
        if (!strcmp(own ? own + 1 : device->name, last))
            return device;
        found = device;
    }
    return found;
}

/* The plugin's airframe is forward-right-down, and is given in the link of its IMU. It becomes the
 * site `autopilot`, which like every body in Yoke is forward-left-up. */
static int read_airframe(const struct reading *reading, struct model *model)
{
    const struct quat flip = {0, 1, 0, 0};
    const struct xml *given = xml_child(reading->element, "modelXYZToAirplaneXForwardZDown");
    const struct device_description *imu =
        find_imu(model, xml_text(reading->element, "imuName", "imu_sensor"));
    struct site site = {
        AUTOPILOT_SITE, imu ? imu->link : model_main_link(model), {.rotation = flip}};
    if (given && gazebo_read_pose(reading->loader, given, &site.pose) < 0)
        return -1;
    site.pose.rotation = quat_multiply(site.pose.rotation, quat_inverse(flip));
    if (model_find_site(model, AUTOPILOT_SITE, NOWHERE, &(struct report){0}).link != NONE)
        return 0;
    model->sites = ARENA_WIDEN(reading->loader->arena, model->sites, model->site_count, 1);
    model->sites[model->site_count++] = site;
    return 0;
}

int read_ardupilot_plugin(struct reading *reading)
{
    double instance, count = 0;
    if (read_instance(reading, "fdm_port_in", 9002, 10, &instance) < 0)
        return -1;
    for (const struct xml *each = xml_child(reading->element, "control"); each;
         each = xml_next(each))
        if (read_control(reading, each, count++, instance) < 0)
            return -1;
    return reading->part.model ? read_airframe(reading, reading->part.model) : 0;
}

/* ---- PX4's models */

static struct axis *numbered_motor(struct model *model, double number)
{
    for (size_t i = 0; model && i < model->axis_count; i++)
        if (model->axes[i].wiring && model->axes[i].wiring->motor == number)
            return &model->axes[i];
    return NULL;
}

/* While PX4 is armed, the target is (output + input_offset) * input_scaling + zero_position_armed.
 * A channel that names no joint is that of the motor with its number, if there is one. */
static int read_channel(const struct reading *reading, const struct xml *channel, double instance)
{
    double index = 0, offset = 0, scaling = 1, armed = 0, disarmed = 0;
    if (read_output(reading, xml_child(channel, "input_index"), NULL, &index) < 0 ||
        reading_numbers(reading, channel, "input_offset", &offset, 1) < 0 ||
        reading_numbers(reading, channel, "input_scaling", &scaling, 1) < 0 ||
        reading_numbers(reading, channel, "zero_position_armed", &armed, 1) < 0 ||
        reading_numbers(reading, channel, "zero_position_disarmed", &disarmed, 1) < 0)
        return -1;
    bool is_motor = !strcmp(xml_text(channel, "joint_control_type", "velocity"), "velocity");
    const struct xml *joint = xml_child(channel, "joint_name");
    struct axis *axis =
        joint ? named_axis(reading, joint) : numbered_motor(reading->part.model, index);
    if (joint && (!axis || axis != numbered_motor(reading->part.model, index))) {
        static const struct law_tags tags = {"p", "d", "cmdMax", "cmdMin"};
        struct file_drive *drive = drive_of(reading->holder, channel, joint->text,
                                            is_motor ? YOKE_VELOCITY : YOKE_POSITION);
        if (drive && read_law(reading, xml_child(channel, "joint_control_pid"), tags, drive) < 0)
            return -1;
    }
    if (!axis)
        return 0;
    struct wiring *wiring = wiring_of(reading->loader, axis);
    wiring->output = index, wiring->instance = instance, wiring->disarmed = disarmed;
    wiring->low = ((is_motor ? 0 : -1) + offset) * scaling + armed;
    wiring->high = (1 + offset) * scaling + armed;
    return 0;
}

int read_mavlink_interface(struct reading *reading)
{
    const struct xml *channels = xml_child(reading->element, "control_channels");
    double instance;
    if (read_instance(reading, "mavlink_tcp_port", 4560, 1, &instance) < 0)
        return -1;
    if (channels)
        schema_check(reading->loader, &SCHEMA, channels);
    for (const struct xml *each = xml_child(channels, "channel"); each; each = xml_next(each))
        if (read_channel(reading, each, instance) < 0)
            return -1;
    return 0;
}

void read_actuator_number(const struct reading *reading)
{
    const struct xml *plugin = reading->element;
    const struct xml *motor = child_among(plugin, "actuator_number motorNumber");
    struct axis *rotor = motor ? named_axis(reading, xml_child(plugin, "jointName")) : NULL;
    uint64_t number;
    if (rotor && !rotor->wiring && number_parse_whole(motor->text, &number))
        wiring_of(reading->loader, rotor)->motor = (double)number;
    const char *topic = xml_text(plugin, "sub_topic", "");
    if (strncmp(topic, "servo_", 6) != 0 || !number_parse_whole(topic + 6, &number))
        return;
    for (const struct xml *name = xml_child(plugin, "joint_name"); name; name = xml_next(name))
        if (named_axis(reading, name))
            wiring_of(reading->loader, named_axis(reading, name))->servo = (double)number;
}

int gazebo_read_saved_wiring(struct loader *loader, const struct xml *element, struct axis *axis)
{
    for (const struct drive_attribute *each = WIRING_ATTRIBUTES; element && each->name; each++) {
        double *value = (double *)((char *)wiring_of(loader, axis) + each->offset);
        if (xml_numbers(element, each->name, value, 1, loader->report) < 0)
            return -1;
    }
    return 0;
}
