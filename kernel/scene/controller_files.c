/* The drive of a robot that leaves it to a controller of ros2_control. Its model's file names the
 * controllers' parameter files, in which each node has its own `ros__parameters`. */
#include <string.h>

#include "kernel/formats/uri/uri.h"
#include "kernel/scene/readers.h"

struct controller {
    struct loader *loader;
    const struct model *model;
    const char *name;
    const struct entry *parameters;
    struct device_description drive;
};

/* "a.b" may be written as one key, or as a map within a map. */
static const struct entry *find_parameter(const struct entry *map, const char *path)
{
    const struct entry *found = entry_find(map, path);
    for (size_t i = 0; !found && map->value->kind == NODE_MAP && i < map->value->count; i++) {
        const struct entry *inner = &map->value->entries[i];
        size_t length = strlen(inner->key);
        if (!strncmp(path, inner->key, length) && path[length] == '.')
            found = find_parameter(inner, path + length + 1);
    }
    return found;
}

static const char *text_of(const struct controller *controller, const char *path,
                           const char *otherwise)
{
    const struct entry *entry = find_parameter(controller->parameters, path);
    return entry && *entry->value->text ? entry->value->text : otherwise;
}

static bool is_off(const struct controller *controller, const char *path)
{
    bool on = true;
    parse_switch(text_of(controller, path, ""), &on);
    return !on;
}

/* The first of these parameters that is a number. Releases and vendors spell them differently. */
static double number_of(const struct controller *controller, const char *paths, double otherwise)
{
    struct words names = words_split(controller->loader->arena, paths);
    struct loader quiet = {controller->loader->arena, .report = &(struct report){0}};
    for (size_t i = 0; i < names.count; i++) {
        const struct entry *entry = find_parameter(controller->parameters, names.items[i]);
        double number;
        if (entry && read_number(&quiet, entry, &number) == 0)
            return number;
    }
    return otherwise;
}

static void set_numbers(struct controller *controller, const char *key, const double *values,
                        size_t count)
{
    description_set(&controller->drive, key, (struct numbers){values, count},
                    controller->drive.place, controller->loader->arena);
}

static void set_size(struct controller *controller, const char *key, double size)
{
    if (size > 0)
        set_numbers(controller, key, &size, 1);
}

/* Returns how many joints these parameters name, or 0 if the model lacks one of them. */
static size_t set_joints(struct controller *controller, const char *key, const char *paths)
{
    struct loader *loader = controller->loader;
    struct words names = words_split(loader->arena, paths);
    double *axes = NULL;
    size_t count = 0;
    for (size_t i = 0; i < names.count; i++) {
        const struct entry *list = find_parameter(controller->parameters, names.items[i]);
        size_t items = !list ? 0 : list->value->kind == NODE_LIST ? list->value->count : 1;
        for (size_t k = 0; k < items; k++) {
            struct report report = {0};
            size_t axis = model_find_axis(controller->model, list_item(list, k).value->text,
                                          NOWHERE, &report);
            if (axis == NONE) {
                report_warning(loader->report, list->place, "'%s' gives no drive: %s",
                               controller->name, report.error);
                return 0;
            }
            *ARENA_APPEND(loader->arena, axes, count) = (double)axis;
        }
    }
    if (count)
        set_numbers(controller, key, axes, count);
    return count;
}

/* Older releases have a switch for each limit, and newer ones a second name for the least
 * acceleration. Without a least, the limit is the same both ways. */
static void set_limit(struct controller *controller, const char *key, const char *axis,
                      const char *quantity)
{
    struct arena *arena = controller->loader->arena;
    double most = number_of(controller, arena_format(arena, "%s.max_%s", axis, quantity), 0);
    const char *least =
        arena_format(arena, "%s.min_%s %s.%s", axis, quantity, axis,
                     strcmp(quantity, "velocity") ? "max_deceleration" : "min_velocity");
    if (most > 0 && !is_off(controller, arena_format(arena, "%s.has_%s_limits", axis, quantity)))
        set_numbers(controller, key, (double[]){-fabs(number_of(controller, least, most)), most},
                    2);
}

static void add_name(struct controller *controller, const char *key, const char *name)
{
    const char **names = &controller->drive.ros_names;
    if (name && !strpbrk(name, " ="))
        *names =
            arena_format(controller->loader->arena, "%s=%s %s", key, name, *names ? *names : "");
}

/* Launch files nearly always remap a controller's topics, so they get plain names unless the
 * model's own file has a rule for one of their `endings`. */
static void add_topic(struct controller *controller, const char *key, const char *endings)
{
    const struct controller_files *files = controller->model->controllers;
    struct arena *arena = controller->loader->arena;
    const char *topic = key;
    for (size_t i = 0; i < files->remappings.count; i++) {
        const char *rule = files->remappings.items[i], *to = strstr(rule, ":=");
        if (to && words_contain(words_split(arena, endings),
                                basename(arena_format(arena, "%.*s", (int)(to - rule), rule))))
            topic = to + 2;
    }
    add_name(controller, key,
             *topic == '/' || !*files->space ? topic
                                             : arena_format(arena, "%s/%s", files->space, topic));
}

static const char *find_type(struct controller *controller)
{
    size_t wheels = set_joints(controller, "wheels", "left_wheel_names right_wheel_names");
    if (wheels)
        return wheels > 2 ? "skid_steer" : "differential";
    if (set_joints(controller, "wheels",
                   "front_left_wheel_command_joint_name front_right_wheel_command_joint_name "
                   "rear_left_wheel_command_joint_name rear_right_wheel_command_joint_name "
                   "front_left_wheel_name front_right_wheel_name rear_left_wheel_name "
                   "rear_right_wheel_name"))
        return "mecanum";
    if (set_joints(controller, "wheels", "traction_joints_names rear_wheels_names") &&
        set_joints(controller, "steering", "steering_joints_names front_wheels_names"))
        return "ackermann";
    return NULL;
}

static void describe(struct controller *controller)
{
    bool is_car = !strcmp(controller->drive.type, "ackermann");
    set_size(controller, "wheel_radius",
             number_of(controller,
                       "wheel_radius kinematics.wheels_radius traction_wheels_radius "
                       "traction_wheel_radius rear_wheels_radius",
                       0) *
                 number_of(controller, "left_wheel_radius_multiplier wheel_radius_multiplier", 1));
    set_size(controller, "wheel_separation",
             number_of(controller, "wheel_separation", 0) *
                 number_of(controller, "wheel_separation_multiplier", 1));
    set_size(controller, "wheelbase", is_car ? number_of(controller, "wheelbase", 0) : 0);
    double timeout = number_of(controller, "cmd_vel_timeout reference_timeout", 0.5);
    set_size(controller, "timeout", timeout > 0 ? timeout : INFINITY);
    set_limit(controller, "speed_limit", "linear.x", "velocity");
    set_limit(controller, "acceleration_limit", "linear.x", "acceleration");
    set_limit(controller, "turn_rate_limit", "angular.z", "velocity");
    if (!is_car)
        set_limit(controller, "turn_acceleration_limit", "angular.z", "acceleration");
    const char *base = text_of(controller, "base_frame_id", "base_link");
    size_t link = model_find_link(controller->model, base, NOWHERE, &(struct report){0});
    controller->drive.link = link == NONE ? controller->model->order[0] : link;
    add_name(controller, "controller", controller->name);
    add_name(controller, "frame", link == NONE ? base : NULL);
    add_name(controller, "odom_frame", text_of(controller, "odom_frame_id", NULL));
    add_name(controller, "odom_tf", is_off(controller, "enable_odom_tf") ? "false" : NULL);
    add_topic(controller, "cmd_vel", "cmd_vel cmd_vel_unstamped reference reference_unstamped");
    add_topic(controller, "odom", "odom odometry");
}

/* Nodes may lie within maps for their namespaces. Stops at the first that drives wheels. */
static bool find_controller(struct controller *controller, const struct entry *node)
{
    controller->name = node->key;
    if ((controller->parameters = entry_find(node, "ros__parameters"))) {
        controller->drive = (struct device_description){NULL, "drive", node->place, .axis = NONE,
                                                        .pose = POSE_IDENTITY};
        return (controller->drive.type = find_type(controller)) != NULL;
    }
    for (size_t i = 0; node->value->kind == NODE_MAP && i < node->value->count; i++)
        if (find_controller(controller, &node->value->entries[i]))
            return true;
    return false;
}

static int read_file(struct loader *loader, const char *name, struct place place,
                     struct entry *root)
{
    const char *path = uri_find(loader, name, place, URI_LENIENT);
    char *bytes;
    size_t size;
    if (!path || loader_read_file(loader, path, place, &bytes, &size, loader->arena) < 0)
        return -1;
    return document_parse(path, bytes, size, root, loader->arena, loader->report);
}

void describe_controller_drive(struct loader *loader, struct model *model)
{
    const struct controller_files *files = model->controllers;
    struct controller controller = {loader, .model = model};
    for (size_t i = 0; i < files->names.count; i++) {
        struct entry root;
        if (read_file(loader, files->names.items[i], files->place, &root) < 0) {
            report_warning(loader->report, files->place, "no drive can be taken from this file: %s",
                           loader->report->error);
            *loader->report->error = '\0';
        } else if (find_controller(&controller, &root)) {
            describe(&controller);
            model->devices = ARENA_WIDEN(loader->arena, model->devices, model->device_count, 1);
            model->devices[model->device_count++] = controller.drive;
            return;
        }
    }
}
