/* Reads a <plugin> by its row in plugin_table.c. One that has no row gets a warning. */
#include "kernel/formats/gazebo/plugins.h"

#include <string.h>

#include "kernel/formats/gazebo/flight.h"
#include "shm/base/text.h"

enum { MOST_KEY_NUMBERS = 5 };

/* The names of topics, frames and nodes, which any plugin may have. */
static const char NAMES[] = "ros *[Tt]opic* *[Ff]rame* *[Nn]amespace serviceName alwaysOn "
                            "always_on xacro:* action element_id";

static const struct plugin_type *type_among(const struct plugin_type *table, const char *file)
{
    for (const struct plugin_type *type = table; type->files; type++) {
        for (const char *word = type->files; *word; word += strspn(word, " ")) {
            size_t length = strcspn(word, " ");
            if (memmem(file, strlen(file), word, length))
                return type;
            word += length;
        }
    }
    return NULL;
}

/* What 0.1.0 recorded or exported had no air. */
static const struct plugin_type *type_of(const struct loader *loader, const char *file)
{
    const struct plugin_type *type = NULL;
    if (!loader->old_defaults && !(type = type_among(AERODYNAMIC_PLUGINS, file)))
        type = type_among(FLIGHT_SENSOR_PLUGINS, file);
    return type ? type : type_among(PLUGIN_TYPES, file);
}

static void check_children(const struct reading *reading, const struct plugin_type *type)
{
    char children[1024] = "";
    const char *once[] = {type->children, type->link, type->joint};
    for (size_t i = 0; i < COUNT_OF(once); i++)
        text_append(children, sizeof children, "%s ", once[i] ? once[i] : "");
    for (const struct plugin_tag *tag = type->tags; tag && tag->names; tag++)
        text_append(children, sizeof children, "%s ", tag->names);
    char passed[1024] = "";
    const char *others[] = {type->passed, type->efforts, type->speeds, type->positions};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        text_append(passed, sizeof passed, "%s ", others[i] ? others[i] : "");
    struct schema_rule rule = {NULL, "plugin", "filename", children, passed};
    schema_check(reading->loader, &(struct schema){&rule, 1, NAMES, .reads_text = true},
                 reading->element);
}

/* Independent noises add in their squares. */
static int add_noise(const struct reading *reading, const struct xml *given, const char *key)
{
    struct numbers own = description_get(reading->device, key);
    double added[3];
    size_t count = xml_numbers(given, NULL, added, 3, &(struct report){0}) == 0 ? 3 : 1;
    if (count == 1 && xml_amount(given, NULL, added, reading->report) < 0)
        return -1;
    double sum[3];
    for (size_t i = 0; i < 3; i++)
        sum[i] = hypot(added[i % count], own.count ? own.values[i % own.count] : 0);
    reading_set(reading, key, sum, count > own.count ? count : own.count);
    return 0;
}

static int read_tag(const struct reading *reading, const struct plugin_tag *tag)
{
    const struct xml *given = child_among(reading->element, tag->names);
    given = given && *given->text ? given : NULL;
    if (given && !strcmp(given->text, "0.0.")) /* a slip in PX4's VTOLs, which Gazebo passes over */
        given = NULL;
    if (!given && tag->effect != TAG_DEFAULTS)
        return 0;
    if (tag->effect == TAG_ADDS_NOISE)
        return add_noise(reading, given, tag->key);
    double value = tag->usual, values[MOST_KEY_NUMBERS];
    bool on = false;
    if ((tag->effect == TAG_SWITCHES ? xml_bool(given, NULL, &on, reading->report)
                                     : xml_numbers(given, NULL, &value, 1, reading->report)) < 0)
        return -1;
    struct numbers own = description_get(reading->device, tag->key);
    for (size_t i = 0; i < own.count; i++)
        values[i] = own.values[i];
    bool zero_is_absent = tag->effect >= TAG_CORRECTS && tag->effect <= TAG_RAISES;
    if ((zero_is_absent && value == 0) ||
        (own.count && tag->effect == TAG_LOWERS && value > values[tag->index]) ||
        (own.count && tag->effect == TAG_RAISES && value < values[tag->index]))
        return 0;
    values[tag->index] = tag->effect == TAG_SWITCHES ? on : value;
    reading_set(reading, tag->key, values, own.count ? own.count : 1);
    return 0;
}

static int read_row(struct reading *reading, const struct plugin_type *type)
{
    const struct {
        const char *tags;
        yoke_control_mode mode;
    } drives[] = {{type->efforts, YOKE_EFFORT},
                  {type->speeds, YOKE_VELOCITY},
                  {type->positions, YOKE_POSITION}};
    check_children(reading, type);
    for (const struct xml *child = xml_first(reading->element); child; child = child->next)
        for (size_t i = 0; i < COUNT_OF(drives); i++)
            if (drives[i].tags && schema_lists(drives[i].tags, child->name))
                drive_of(reading->holder, child, child->text, drives[i].mode);
    for (const struct plugin_tag *tag = type->tags; tag && tag->names; tag++)
        if (read_tag(reading, tag) < 0)
            return -1;
    if (type->device && reading->device)
        read_plugin_names(reading);
    return type->read ? type->read(reading) : 0;
}

/* Gazebo's plugins are all named after their class. A model's second wing is then wing_2. */
static const char *device_name(const struct reading *reading, const char *given)
{
    const struct model *model = reading->part.model;
    const char *type = reading->device->type;
    if (given && *given && !strstr(given, "::"))
        return given;
    size_t number = 1;
    for (size_t i = 0; i < model->device_count; i++)
        number += !strcmp(model->devices[i].type, type);
    return number > 1 ? arena_format(reading->loader->arena, "%s_%zu", type, number) : type;
}

/* A device on an axis has that axis's name, and any other the plugin's. */
static int read_device(struct reading reading, const struct plugin_type *type)
{
    const struct xml *plugin = reading.element;
    const struct xml *mount = child_among(plugin, type->joint ? type->joint : type->link);
    const char *name = xml_attribute(plugin, "name");
    if (mount || !type->root_by_default)
        reading.part = reading.holder->find(reading.holder, mount ? mount->text : "", type->joint);
    else if (reading.part.model && reading.part.link == NONE)
        reading.part.link = model_main_link(reading.part.model);
    struct model *model = reading.part.model;
    if (!model) {
        loader_warn_once(reading.loader, plugin->place,
                         "the %s on '%.255s' is not simulated; the model has no such %s",
                         type->device, mount ? mount->text : "", type->joint ? "joint" : "link");
        return 0;
    }
    struct device_description device = {type->device,      NULL, plugin->place,
                                        reading.part.link, NONE, .pose = POSE_IDENTITY};
    if (type->joint)
        device.pose.position = model->joints[reading.part.joint].in_child.position;
    reading.device = &device;
    int status = read_row(&reading, type);
    if (status != 0)
        return status == LEFT_OUT ? 0 : -1;
    /* A macro often gives each joint a plugin of the same name, and all of them are the model's. */
    struct tag_holder owner = *reading.holder;
    owner.name =
        type->joint ? model->joints[reading.part.joint].name : model->links[reading.part.link].name;
    reading.holder = &owner;
    return add_device(&reading, device.name ? device.name : device_name(&reading, name));
}

/* `reading.device` is the sensor that holds the plugin, or NULL. */
static int read_plugin(struct reading reading)
{
    const char *given = xml_attribute(reading.element, "filename"), *file = given ? given : "";
    const struct plugin_type *type = type_of(reading.loader, file);
    reading.block = reading.element;
    if (!type || type->lacking)
        loader_warn_once(reading.loader, reading.element->place, "<plugin> '%.200s' %s", file,
                         type ? type->lacking : "is not simulated");
    if (!type)
        return 0;
    read_actuator_number(&reading);
    bool in_its_sensor =
        type->device && reading.device && !strcmp(type->device, reading.device->type);
    if (!type->device || (in_its_sensor && !type->joint))
        return read_row(&reading, type) < 0 ? -1 : 0;
    if (type->link || type->joint)
        return read_device(reading, type);
    loader_warn_once(reading.loader, reading.element->place,
                     "<plugin> '%.200s' can read nothing here; put it in a <sensor> for a %s", file,
                     type->device);
    return 0;
}

int read_sensor_plugins(const struct reading *sensor)
{
    struct reading reading = *sensor;
    for (reading.element = xml_child(sensor->element, "plugin"); reading.element;
         reading.element = xml_next(reading.element))
        if (read_plugin(reading) < 0)
            return -1;
    return 0;
}

int gazebo_read_plugin(const struct tag_holder *holder, const struct xml *element)
{
    return read_plugin((struct reading){holder, holder->loader, holder->loader->report, element,
                                        .part = holder->part});
}
