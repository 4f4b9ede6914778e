#include <ctype.h>
#include <string.h>

#include "adapters/lib/ros/node.h"
#include "shm/base/text.h"

static const char *spell_for_ros(const char *word, struct arena *arena)
{
    char *spelt = arena_format(arena, "%s%s", isdigit((unsigned char)*word) ? "_" : "", word);
    for (char *at = spelt; *at; at++)
        *at = isalnum((unsigned char)*at) ? *at : (char)'_';
    return spelt;
}

/* The name that `word` has within the namespace `parent`, for the rest of the run. Words that are
 * spelt alike are numbered. A sensor also keeps clear of its object's own topics. */
static const char *name_within(struct ros_node *node, const char *parent, const char *word,
                               bool is_sensor)
{
    static const char *const own_topics[] = {"odom", "joint_states", "joint_commands"};
    const char *key = arena_format(&node->arena, "%d%s/%s", is_sensor, parent, word);
    const char *name = table_get(&node->names.by_word, key);
    if (name)
        return name;
    const char *spelt = spell_for_ros(word, &node->arena);
    bool is_reserved =
        is_sensor &&
        words_contain((struct words){(const char **)own_topics, COUNT_OF(own_topics)}, spelt);
    name = arena_format(&node->lasting, "%s/%s", parent, spelt);
    for (int number = 2; is_reserved || table_get(&node->names.taken, name); is_reserved = false)
        name = arena_format(&node->lasting, "%s/%s_%d", parent, spelt, number++);
    table_put(&node->names.taken, name, node, &node->lasting);
    table_put(&node->names.by_word, key, (void *)name, &node->lasting);
    return name;
}

static const char *namespace_of(struct ros_node *node, const char *object)
{
    return name_within(node, "", object, false);
}

static const char *object_of(const struct ros_node *node, const yoke_sensor_info *device)
{
    return yoke_object_at(node->client, device->object)->name;
}

static bool is_plain(const struct ros_node *node, const char *object)
{
    return node->names.robot && !strcmp(node->names.robot, object);
}

const char *ros_given_name(struct ros_node *node, const yoke_sensor_info *device, const char *key)
{
    size_t length = strlen(key);
    for (const char *at = device ? device->ros_names : ""; *at; at += strspn(at, " ")) {
        size_t size = strcspn(at, " ");
        if (size > length + 1 && !strncmp(at, key, length) && at[length] == '=')
            return arena_format(&node->arena, "%.*s", (int)(size - length - 1), at + length + 1);
        at += size;
    }
    return NULL;
}

/* ---- Topics */

/* A file's name for a topic, in its object's namespace unless it already begins with that. */
static const char *given_topic(struct ros_node *node, const char *object, const char *given)
{
    const char *name = "", *space = is_plain(node, object) ? "" : namespace_of(node, object);
    for (char *rest = arena_text(&node->arena, given), *word; (word = strsep(&rest, "/"));)
        if (*word)
            name = arena_format(&node->arena, "%s/%s", name, spell_for_ros(word, &node->arena));
    size_t length = strlen(space);
    bool has_space = !strncmp(name, space, length) && name[length] == '/';
    return arena_format(&node->arena, "%s%s", has_space ? "" : space, *name ? name : "/_");
}

/* `launched` is relative to the object, or NULL for the same as `by_object` is. */
static const char *choose(struct ros_node *node, const char *object, const char *by_object,
                          const char *launched)
{
    if (launched)
        launched = given_topic(node, object, launched);
    else
        launched = by_object + (is_plain(node, object) ? strlen(namespace_of(node, object)) : 0);
    const char *first = node->names.as_launched ? launched : by_object;
    if (node->names.has_aliases && strcmp(launched, by_object) != 0)
        table_put(&node->names.aliases, first, (void *)(first == launched ? by_object : launched),
                  &node->arena);
    return first;
}

static const char *sensor_namespace(struct ros_node *node, const char *object, const char *sensor)
{
    return name_within(node, namespace_of(node, object), sensor, true);
}

const char *ros_sensor_topic_name(struct ros_node *node, const char *object, const char *sensor)
{
    const char *path = arena_format(&node->arena, "%s/%s", object, sensor);
    return choose(node, object, sensor_namespace(node, object, sensor),
                  ros_given_name(node, table_get(&node->names.sensors, path), "topic"));
}

/* What lies under a topic that the file names, as image_raw/compressed does, moves with it. */
const char *ros_with_slash(const char *name, struct arena *arena)
{
    return arena_format(arena, "/%s", name + (*name == '/'));
}

const char *ros_topic_name(struct ros_node *node, const char *owner, const char *rest)
{
    struct arena *arena = &node->arena;
    char *sensor = arena_text(arena, owner);
    const char *object = strsep(&sensor, "/"), *under = rest + strcspn(rest, "/");
    const char *space =
        sensor ? sensor_namespace(node, object, sensor) : namespace_of(node, object);
    const char *given = ros_given_name(node, table_get(&node->names.sensors, owner),
                                       arena_format(arena, "%.*s", (int)(under - rest), rest));
    return choose(node, object, arena_format(arena, "%s/%s", space, rest),
                  given ? arena_format(arena, "%s%s", given, under) : NULL);
}

const char *ros_robot_topic_name(struct ros_node *node, const yoke_sensor_info *device,
                                 const char *rest)
{
    const char *object = object_of(node, device), *given = ros_given_name(node, device, rest);
    const char *space =
        device->optics ? sensor_namespace(node, object, device->name) : namespace_of(node, object);
    return choose(node, object, arena_format(&node->arena, "%s/%s", space, rest),
                  given ? given : rest);
}

/* ---- Frames */

static const char *frame_of(struct ros_node *node, const char *object, const char *name)
{
    name += strspn(name, "/");
    if (node->names.as_launched && is_plain(node, object))
        return name;
    size_t length = strlen(object);
    bool has_prefix =
        node->names.as_launched && !strncmp(name, object, length) && name[length] == '/';
    return has_prefix ? name : arena_format(&node->arena, "%s/%s", object, name);
}

static const char *given_frame(struct ros_node *node, const yoke_sensor_info *device,
                               const char *key)
{
    const char *given = node->names.as_launched ? ros_given_name(node, device, key) : NULL;
    return given ? frame_of(node, object_of(node, device), given) : NULL;
}

const char *ros_link_frame(struct ros_node *node, size_t link)
{
    const yoke_link_info *info = yoke_link_at(node->client, link);
    return info ? frame_of(node, yoke_object_at(node->client, info->object)->name, info->name)
                : WORLD_FRAME;
}

/* The frame that a file gives a camera is that of its images. */
const char *ros_sensor_frame(struct ros_node *node, const yoke_sensor_info *sensor)
{
    const char *given = strcmp(sensor->type, "camera") ? given_frame(node, sensor, "frame") : NULL;
    return given ? given
                 : frame_of(node, object_of(node, sensor),
                            arena_format(&node->arena, "sensors/%s", sensor->name));
}

const char *ros_optical_frame(struct ros_node *node, const yoke_sensor_info *sensor)
{
    const char *given = given_frame(node, sensor, "frame");
    return given ? given : arena_format(&node->arena, "%s/optical", ros_sensor_frame(node, sensor));
}

const yoke_sensor_info *ros_drive_of(const struct ros_node *node, const yoke_object_info *object)
{
    const yoke_sensor_info *device;
    for (size_t i = 0; (device = yoke_device_at(node->client, i)); i++)
        if (yoke_object_at(node->client, device->object) == object && device->signal_count &&
            !strcmp(basename(yoke_signal_at(node->client, device->first_signal)->path), "odometry"))
            return device;
    return NULL;
}

bool ros_is_managed(const struct ros_node *node, const yoke_object_info *object)
{
    return table_get(&node->names.managed, object->name) != NULL;
}

bool ros_base_is_managed(struct ros_node *node, const yoke_object_info *object)
{
    if (!ros_is_managed(node, object))
        return false;
    const yoke_sensor_info *drive = ros_drive_of(node, object);
    return !drive || ros_given_name(node, drive, "controller");
}

const char *ros_odom_frame(struct ros_node *node, const yoke_object_info *object)
{
    const yoke_sensor_info *drive = ros_drive_of(node, object);
    const char *given = drive ? given_frame(node, drive, "odom_frame") : NULL;
    bool roams = node->names.as_launched && !strcmp(object->base, "free") &&
                 node->names.is_robot[yoke_link_at(node->client, object->root_link)->object];
    return given ? given : drive || roams ? frame_of(node, object->name, "odom") : WORLD_FRAME;
}

const char *ros_drive_frame(struct ros_node *node, const yoke_sensor_info *drive)
{
    const char *given = given_frame(node, drive, "frame");
    return given ? given : ros_link_frame(node, drive->link);
}

/* A lidar's file may name the frame of a bracket for its scans, and mount it elsewhere on that. */
static void place_frame_at_lidar(struct ros_node *node, const yoke_sensor_info *lidar)
{
    const yoke_object_info *object = yoke_object_at(node->client, lidar->object);
    bool is_bracket = false;
    for (size_t i = 0; i < object->joint_count; i++) {
        const yoke_joint_info *joint = yoke_joint_at(node->client, object->first_joint + i);
        if (joint->parent_link == lidar->link)
            return;
        is_bracket |= joint->child_link == lidar->link && !joint->axis_count;
    }
    if (is_bracket && !object->urdf &&
        !strcmp(ros_sensor_frame(node, lidar), ros_link_frame(node, lidar->link)))
        node->names.frames[lidar->link] = pose_at(lidar->pose);
}

/* To ROS, as in URDF, a link's frame is that of its joint. In SDF and MJCF the two may differ. A
 * link that is called "world" stands for the world's own frame. */
static void place_frames(struct ros_node *node)
{
    size_t count = 0;
    while (yoke_link_at(node->client, count))
        count++;
    struct pose *frames = node->names.frames = ARENA_NEW(&node->arena, struct pose, count);
    for (size_t i = 0; i < count; i++)
        frames[i] = POSE_IDENTITY;
    if (!node->names.as_launched)
        return;
    const yoke_joint_info *joint;
    for (size_t i = 0; (joint = yoke_joint_at(node->client, i)); i++)
        if (yoke_link_at(node->client, joint->child_link)->parent == joint->parent_link)
            frames[joint->child_link] = pose_at(joint->pose);
    yoke_frame frame;
    for (size_t i = 0; i < count; i++) {
        const yoke_link_info *link = yoke_link_at(node->client, i);
        if (!strcmp(link->name, WORLD_FRAME) &&
            is_plain(node, yoke_object_at(node->client, link->object)->name) &&
            yoke_latest(node->client, &frame) >= 0)
            frames[i] = pose_inverse(pose_at(yoke_values(&frame, link->pose)));
    }
    const yoke_sensor_info *sensor;
    for (size_t i = 0; (sensor = yoke_sensor_at(node->client, i)); i++)
        if (!strcmp(sensor->type, "lidar"))
            place_frame_at_lidar(node, sensor);
}

/* ---- Which objects are robots */

/* 2 for what is plainly a robot; 1 for what is one only if nothing else is, such as a door. */
static int rank_as_robot(struct ros_node *node, const yoke_object_info *object, bool has_sensors)
{
    if (object->parent != YOKE_NO_LINK)
        return 0;
    const yoke_signal_info *control = ros_signal(node, object->name, "control");
    bool has_axes = ros_signal(node, object->name, "joints/position") != NULL;
    bool is_driven = false;
    for (size_t i = 0; control && i < control->size; i++)
        is_driven |= yoke_element_at(node->client, control->signal, i)->mode != YOKE_EFFORT;
    if ((has_axes && is_driven) || (control && ros_drive_of(node, object)) ||
        object == node->vehicle ||
        (has_sensors && (has_axes || strcmp(object->base, "fixed") != 0)))
        return 2;
    return has_axes || has_sensors;
}

/* Sets `is_robot`, and returns each object's rank. */
static const int *find_robots(struct ros_node *node, size_t count)
{
    int *ranks = ARENA_NEW(&node->arena, int, count), best = 1;
    const yoke_sensor_info *sensor;
    for (size_t i = 0; (sensor = yoke_sensor_at(node->client, i)); i++)
        ranks[sensor->object] = 1;
    for (size_t i = 0; i < count; i++)
        if ((ranks[i] = rank_as_robot(node, yoke_object_at(node->client, i), ranks[i])) > best)
            best = ranks[i];
    node->names.is_robot = ARENA_NEW(&node->arena, bool, count);
    for (size_t i = 0; i < count; i++)
        node->names.is_robot[i] = ranks[i] == best;
    return ranks;
}

/* Whether the object was the only robot when it was added. This is worked out from the directory,
 * so that an adapter which starts later, or again, comes to the same names. */
static bool came_alone(const struct ros_node *node, const int *ranks, size_t index)
{
    uint32_t generation = yoke_object_at(node->client, index)->generation;
    const yoke_object_info *other;
    for (size_t i = 0; ranks[index] && (other = yoke_object_at(node->client, i)); i++)
        if (i != index && other->generation <= generation && ranks[i] >= ranks[index])
            return false;
    return ranks[index] > 0;
}

/* An object that has had a namespace keeps it when the robots before it leave. */
static bool keeps_namespace(const struct ros_node *node, const yoke_object_info *object)
{
    const uint32_t *generation = table_get(&node->names.namespaced, object->name);
    return object->ros_namespace || (generation && *generation == object->generation);
}

static void note_namespace(struct ros_node *node, const yoke_object_info *object)
{
    uint32_t *generation = table_get(&node->names.namespaced, object->name);
    if (!generation) {
        generation = ARENA_NEW(&node->lasting, uint32_t, 1);
        table_put(&node->names.namespaced, object->name, generation, &node->lasting);
    }
    *generation = object->generation;
}

/* A robot gets the plain names if it is alone when it appears, and keeps them while it stays. So
 * does one that comes back under its name, unless another has taken them meanwhile. */
static void give_plain_names(struct ros_node *node, const int *ranks)
{
    const yoke_object_info *object, *oldest = NULL;
    for (size_t i = 0; (object = yoke_object_at(node->client, i)); i++) {
        if (is_plain(node, object->name) && !object->ros_namespace)
            return;
        if (is_plain(node, object->name))
            node->names.robot = NULL;
        if ((!oldest || object->generation < oldest->generation) &&
            !keeps_namespace(node, object) && came_alone(node, ranks, i))
            oldest = object;
    }
    if (oldest)
        node->names.robot = arena_text(&node->lasting, oldest->name);
}

static void choose_robot(struct ros_node *node)
{
    struct ros_names *names = &node->names;
    const char *wanted = node->settings->robot;
    size_t count = 0;
    while (yoke_object_at(node->client, count))
        count++;
    const int *ranks = find_robots(node, count);
    if (wanted)
        names->robot = wanted;
    else
        give_plain_names(node, ranks);
    struct hint hint = {.wrong = wanted ? wanted : ""};
    bool is_missing = wanted && !names->is_decided && strcmp(wanted, "none") != 0;
    for (size_t i = 0; i < count; i++) {
        const yoke_object_info *object = yoke_object_at(node->client, i);
        if (is_plain(node, object->name))
            names->is_robot[i] = true, is_missing = false;
        else if (ranks[i])
            note_namespace(node, object);
        if (is_missing)
            hint_offer(&hint, object->name);
    }
    if (is_missing)
        report_keep(&node->report, options_place("robot", NULL), "there is no object '%s'; %s",
                    wanted, hint_text(&hint));
}

/* Without a setting, frames stay as they always were unless the scene has a drive. */
static void choose_style(struct ros_node *node)
{
    const char *style = node->transport->is_recording ? "objects" : node->settings->names;
    node->names.has_aliases = !style;
    node->names.as_launched = style && !strcmp(style, "ros");
    const yoke_object_info *object;
    for (size_t i = 0; !style && (object = yoke_object_at(node->client, i)); i++)
        node->names.as_launched |= !object->generation && ros_drive_of(node, object);
}

void ros_names_update(struct ros_node *node)
{
    struct ros_names *names = &node->names;
    names->aliases = names->sensors = (struct table){0};
    if (!names->is_decided)
        choose_style(node);
    choose_robot(node);
    names->is_decided = true;
    /* Those that ROS can spell come first, so that they are never the ones to be numbered. */
    const yoke_object_info *object;
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = 0; (object = yoke_object_at(node->client, i)); i++)
            if (pass || !strcmp(object->name, spell_for_ros(object->name, &node->arena)))
                namespace_of(node, object->name);
    const yoke_sensor_info *sensor;
    for (size_t i = 0; (sensor = yoke_sensor_at(node->client, i)); i++) {
        if (!strcmp(sensor->name, spell_for_ros(sensor->name, &node->arena)))
            sensor_namespace(node, object_of(node, sensor), sensor->name);
        if (*sensor->ros_names)
            table_put(&names->sensors,
                      arena_format(&node->arena, "%s/%s", object_of(node, sensor), sensor->name),
                      (void *)sensor, &node->arena);
    }
    place_frames(node);
}
