/* The names of ROS topics and frames that sensors and plugins give. They change no signal, and are
 * kept in a device's `ros_names` for the ROS adapters, each under the name that it replaces. */
#include <ctype.h>
#include <string.h>

#include "kernel/devices/device.h"
#include "kernel/formats/gazebo/readers.h"

static bool is_ros_name(const char *name)
{
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || (name[length] && strchr("_/-:.", name[length])))
        length++;
    return length && length < 200 && !name[length];
}

void reading_name(const struct reading *reading, const char *key, const char *name)
{
    const char **names = &reading->device->ros_names;
    if (name && is_ros_name(name))
        *names = arena_format(reading->loader->arena, "%s=%s%s%s", key, name, *names ? " " : "",
                              *names ? *names : "");
}

/* The rules are "FROM:=TO". NULL if none is for this topic. */
static const char *remapped_topic(const struct reading *reading, const char *topic)
{
    size_t length = strlen(topic + (*topic == '/'));
    for (const struct xml *rule = xml_first(xml_child(reading->element, "ros")); rule;
         rule = rule->next) {
        const char *end = strstr(rule->text, ":=");
        if (!end || (size_t)(end - rule->text) < length)
            continue;
        /* A rule may spell out the namespace. */
        const char *start = end - length;
        if (!memcmp(start, topic + (*topic == '/'), length) &&
            (start == rule->text || start[-1] == '/'))
            return end + 2;
    }
    return NULL;
}

void reading_topic(const struct reading *reading, const char *key, const char *topic)
{
    const char *space = xml_text(reading->element, "ros/namespace",
                                 xml_text(reading->element, "robotNamespace", ""));
    const char *remapped = *topic ? remapped_topic(reading, topic) : NULL;
    topic = remapped ? remapped : topic;
    const char *node = xml_attribute(reading->element, "name");
    if (*topic == '~')
        topic = arena_format(reading->loader->arena, "%s%s", node ? node : "", topic + 1);
    /* Gazebo's own scope is no part of the name that a bridge gives. */
    const char *scope_end = strncmp(topic, "/model/", 7) ? NULL : strchr(topic + 7, '/');
    topic = scope_end ? scope_end + 1 : topic;
    if (*topic && strcmp(topic, "__default_topic__") != 0)
        reading_name(reading, key,
                     *topic == '/' || !*space
                         ? topic
                         : arena_format(reading->loader->arena, "%s/%s", space, topic));
}

static void name_under(const struct reading *reading, const char *key, const char *folder,
                       const char *rest)
{
    reading_topic(reading, key,
                  *rest == '/' || !*folder
                      ? rest
                      : arena_format(reading->loader->arena, "%s/%s", folder, rest));
}

/* An RGB-D camera's topic is a folder. Any other's is its image, beside which is its camera_info.
 */
static void name_camera_topics(const struct reading *reading, const char *topic)
{
    const char *type = xml_attribute(reading->element, "type"), *slash = strrchr(topic, '/');
    if (strstr(type, "rgbd")) {
        name_under(reading, "image_raw", topic, "image");
        name_under(reading, "depth", topic, "depth_image");
        name_under(reading, "camera_info", topic, "camera_info");
        name_under(reading, "points", topic, "points");
        return;
    }
    if (strstr(type, "depth"))
        name_under(reading, "points", topic, "points");
    reading_topic(reading, strstr(type, "depth") ? "depth" : "image_raw", topic);
    name_under(
        reading, "camera_info",
        arena_format(reading->loader->arena, "%.*s", slash ? (int)(slash - topic) : 0, topic),
        "camera_info");
}

void read_sensor_names(const struct reading *reading)
{
    const char *topic = xml_text(reading->element, "topic", ""), *type = reading->device->type;
    reading_name(reading, "frame",
                 text_among(reading->element, "gz_frame_id ignition_frame_id frame_id", NULL));
    reading_name(reading, "frame", xml_text(reading->block, "optical_frame_id", NULL));
    if (*topic && !strcmp(type, "camera")) {
        name_camera_topics(reading, topic);
    } else if (*topic && !strcmp(type, "lidar")) {
        reading_topic(reading, "scan", topic);
        name_under(reading, "points", topic, "points");
    } else {
        reading_topic(reading, "topic", topic);
    }
    reading_topic(reading, "camera_info", xml_text(reading->block, "camera_info_topic", ""));
}

/* Under ROS 1 a tag names the topic. Under ROS 2 it is ~/out, and mostly remapped. */
void read_plugin_names(const struct reading *reading)
{
    const struct xml *plugin = reading->element;
    const char *type = reading->device->type, *file = xml_attribute(plugin, "filename");
    if (device_type_named(type)->kind != DEVICE_SENSOR)
        return;
    reading_name(reading, "frame", text_among(plugin, "frame_name frameName frameId", NULL));
    if (!strcmp(type, "camera")) {
        const char *camera = text_among(plugin, "camera_name cameraName", reading->device->name);
        name_under(reading, "image_raw", camera, text_among(plugin, "imageTopicName", "image_raw"));
        name_under(reading, "camera_info", camera,
                   text_among(plugin, "cameraInfoTopicName", "camera_info"));
        name_under(reading, "depth", camera,
                   text_among(plugin, "depthImageTopicName", "depth/image_raw"));
        name_under(reading, "points", camera, text_among(plugin, "pointCloudTopicName", "points"));
        return;
    }
    bool is_cloud = strstr(xml_text(plugin, "output_type", "PointCloud"), "PointCloud") &&
                    !strstr(file, "ros_laser") && !strstr(file, "ros_gpu_laser");
    const char *topic = text_among(plugin, "topicName", xml_child(plugin, "ros") ? "~/out" : "");
    reading_topic(reading, strcmp(type, "lidar") ? "topic" : is_cloud ? "points" : "scan", topic);
}
