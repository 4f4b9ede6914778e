/* The plugins that drive a wheeled base. Their rows have given the joints their modes. */
#include <string.h>

#include "kernel/formats/gazebo/readers.h"
#include "kernel/formats/uri/uri.h"

/* Gazebo has a tag for each end of a limit: for one kind of motion, or else for both. */
static int read_limit(const struct reading *reading, const char *key, const char *motion,
                      const char *quantity)
{
    double limit[2] = {-INFINITY, INFINITY};
    for (size_t i = 0; i < 2; i++) {
        const char *end = i ? "max" : "min";
        struct arena *arena = reading->loader->arena;
        if (reading_numbers(reading, reading->element, arena_format(arena, "%s_%s", end, quantity),
                            &limit[i], 1) < 0 ||
            reading_numbers(reading, reading->element,
                            arena_format(arena, "%s_%s_%s", end, motion, quantity), &limit[i],
                            1) < 0)
            return -1;
    }
    if (isfinite(limit[0]) || isfinite(limit[1]))
        reading_set(reading, key, limit, 2);
    return 0;
}

/* Sets the key to a multiple of the tag's amount, unless that is absent or 0. */
static int read_amount(const struct reading *reading, const char *key, const char *tags,
                       double factor)
{
    const struct xml *tag = child_among(reading->element, tags);
    double amount = 0;
    if (tag && *tag->text && xml_amount(tag, NULL, &amount, reading->report) < 0)
        return -1;
    if (amount * factor > 0)
        reading_set(reading, key, &(double){amount * factor}, 1);
    return 0;
}

static int read_sizes(const struct reading *reading, bool is_car)
{
    if (read_amount(reading, "wheel_radius", "wheel_radius", 1) < 0 ||
        read_amount(reading, "wheel_radius", "wheel_diameter wheelDiameter", 0.5) < 0 ||
        read_amount(reading, "wheel_separation", "wheel_separation wheelSeparation", 1) < 0)
        return -1;
    if ((is_car || !strcmp(reading->device->type, "mecanum")) &&
        read_amount(reading, "wheelbase", "wheelbase wheel_base", 1) < 0)
        return -1;
    double steering_limit = 0.5;
    if (!is_car)
        return 0;
    if (reading_numbers(reading, reading->element, "steering_limit", &steering_limit, 1) < 0)
        return -1;
    reading_set(reading, "steering_limit", &(double){clamp(steering_limit, 0, 1.5)}, 1);
    return read_amount(reading, "kingpin_width", "kingpin_width", 1);
}

/* Gazebo Classic limits the acceleration of each wheel's rim instead. */
static int read_limits(const struct reading *reading, bool is_car)
{
    static const char rim[] = "max_wheel_acceleration wheelAcceleration";
    struct numbers separation = description_get(reading->device, "wheel_separation");
    if (read_limit(reading, "speed_limit", "linear", "velocity") < 0 ||
        read_limit(reading, "turn_rate_limit", "angular", "velocity") < 0 ||
        read_limit(reading, "acceleration_limit", "linear", "acceleration") < 0 ||
        read_amount(reading, "acceleration_limit", rim, 1) < 0)
        return -1;
    if (is_car)
        return 0;
    if (read_limit(reading, "turn_acceleration_limit", "angular", "acceleration") < 0)
        return -1;
    return read_amount(reading, "turn_acceleration_limit", rim,
                       separation.count ? 2 / *separation.values : 0);
}

static int limit_torques(const struct reading *reading)
{
    const struct xml *limit = child_among(reading->element, WHEEL_TORQUE_TAGS);
    double torque = 0;
    if (xml_amount(limit, NULL, &torque, reading->report) < 0)
        return -1;
    for (const struct xml *tag = xml_first(reading->element); tag && torque > 0; tag = tag->next) {
        struct file_drive *drive = schema_lists(WHEEL_TAGS, tag->name)
                                       ? drive_of(reading->holder, tag, tag->text, YOKE_VELOCITY)
                                       : NULL;
        if (drive)
            drive->max_effort = torque;
    }
    return 0;
}

/* The topmost link above the first wheel or link, short of the world. The tree is not in order yet.
 */
static size_t find_base(const struct model *model, const struct device_description *drive)
{
    struct numbers wheels = description_get(drive, "wheels");
    size_t link =
        wheels.count ? model->joints[model->axes[(size_t)*wheels.values].joint].parent : 0;
    for (size_t depth = 0, below = NONE; link != below && depth < model->link_count; depth++) {
        below = link;
        for (const struct joint *j = model->joints; j < model->joints + model->joint_count; j++)
            if (j->child == below && strcmp(model->links[j->parent].name, "world") != 0)
                link = j->parent;
    }
    return link;
}

static int read_names(const struct reading *reading)
{
    const struct xml *plugin = reading->element;
    bool publishes_tf = true;
    if (xml_bool(child_among(plugin, "publish_odom_tf publishOdomTF broadcastTF"), NULL,
                 &publishes_tf, reading->report) < 0)
        return -1;
    reading_topic(reading, "cmd_vel",
                  text_among(plugin, "topic command_topic commandTopic", "cmd_vel"));
    reading_topic(reading, "odom",
                  text_among(plugin, "odom_topic odometry_topic odometryTopic", "odom"));
    reading_name(reading, "odom_frame",
                 text_among(plugin, "frame_id odometry_frame odometryFrame", NULL));
    reading_name(reading, "odom_tf", publishes_tf ? NULL : "false");
    return 0;
}

static int add_drive(struct reading *reading)
{
    const struct model *model = reading->part.model;
    const char *base_frame =
        text_among(reading->element, "child_frame_id robot_base_frame robotBaseFrame", "");
    struct model_part base = reading->holder->find(reading->holder, base_frame, false);
    for (size_t i = 0; i < model->device_count; i++) {
        if (!schema_lists("differential skid_steer mecanum ackermann holonomic",
                          model->devices[i].type))
            continue;
        loader_warn_once(reading->loader, reading->element->place,
                         "this drive is not simulated, since its model already has one");
        return 0;
    }
    if (read_names(reading) < 0)
        return -1;
    reading->device->link = base.model == model ? base.link : find_base(model, reading->device);
    if (base.model != model)
        reading_name(reading, "frame", base_frame);
    return add_device(reading, "drive");
}

int read_wheel_drive(struct reading *reading)
{
    const struct xml *plugin = reading->element;
    const char *file = xml_attribute(plugin, "filename");
    bool is_car = strstr(file, "ackermann");
    struct device_description device = {is_car                    ? "ackermann"
                                        : strstr(file, "mecanum") ? "mecanum"
                                                                  : "differential",
                                        NULL, plugin->place, .axis = NONE, .pose = POSE_IDENTITY};
    struct reading own = *reading;
    own.device = &device;
    if (limit_torques(&own) < 0)
        return -1;
    reading_set_joints(&own, "wheels", plugin, WHEEL_TAGS);
    if (is_car)
        reading_set_joints(&own, "steering", plugin, STEERING_TAGS);
    size_t wheels = description_get(&device, "wheels").count;
    if (wheels < (is_car ? 1 : 2) || (is_car && !description_get(&device, "steering").count)) {
        loader_warn_once(own.loader, plugin->place,
                         "this drive is not simulated, since it lacks wheels or steering");
        return 0;
    }
    if (wheels > 2 && !strcmp(device.type, "differential"))
        device.type = "skid_steer";
    return read_sizes(&own, is_car) < 0 || read_limits(&own, is_car) < 0 ? -1 : add_drive(&own);
}

/* Gazebo Classic has no mecanum drive, and such robots have this plugin move the base itself. */
int read_planar_move(struct reading *reading)
{
    struct device_description device = {"holonomic", NULL, reading->element->place, .axis = NONE,
                                        .pose = POSE_IDENTITY};
    struct reading own = *reading;
    own.device = &device;
    if (!own.part.model || !own.part.model->link_count)
        return 0;
    return read_amount(&own, "timeout", "cmdTimeout cmd_timeout", 1) < 0 ? -1 : add_drive(&own);
}

/* A file that is missing only matters to whoever comes to read it. */
static const char *find_controller_files(struct loader *loader,
                                         const struct controller_files *files)
{
    struct report *report = loader->report, quiet = {0};
    const char *paths = "";
    loader->report = &quiet;
    for (size_t i = 0; i < files->names.count; i++) {
        const char *path = uri_find(loader, files->names.items[i], files->place, URI_LENIENT);
        if (path)
            paths = arena_format(loader->arena, "%s%s\n", paths, loader_stored_path(loader, path));
    }
    loader->report = report;
    return paths;
}

/* The plugin that runs ros2_control names the files that configure its controllers. They are YAML,
 * so the scene's reader takes it from here. */
int read_controller_files(struct reading *reading)
{
    struct model *model = reading->part.model;
    struct arena *arena = reading->loader->arena;
    const struct xml *first = xml_child(reading->element, "parameters");
    if (!model || !first || model->controllers)
        return 0;
    struct controller_files *files = ARENA_NEW(arena, struct controller_files, 1);
    files->place = first->place;
    files->space = arena_text(arena, xml_text(reading->element, "ros/namespace", ""));
    for (const struct xml *tag = first; tag; tag = xml_next(tag))
        words_add(arena, &files->names, arena_text(arena, tag->text));
    for (const struct xml *tag = xml_child(reading->element, "ros/remapping"); tag;
         tag = xml_next(tag))
        words_add(arena, &files->remappings, arena_text(arena, tag->text));
    files->paths = find_controller_files(reading->loader, files);
    model->controllers = files;
    return 0;
}
