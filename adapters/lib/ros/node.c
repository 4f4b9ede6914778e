#include "adapters/lib/ros/node.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdarg.h>
#include <string.h>

#include "shm/base/text.h"

const char *ros_renamed(struct ros_node *node, const char *name)
{
    const struct words *renames = &node->settings->rename;
    size_t length = strlen(name);
    for (size_t i = 0; i < renames->count; i++) {
        if (!strncmp(renames->items[i], name, length) && renames->items[i][length] == '=') {
            const char *new_name = renames->items[i] + length + 1;
            node->renamed[i] = true;
            return arena_format(&node->arena, "/%s", new_name + (*new_name == '/'));
        }
    }
    return name;
}

static bool is_chosen(const struct ros_settings *settings, const struct ros_topic *topic)
{
    for (size_t i = 0; i < settings->topics.count; i++)
        if (!fnmatch(settings->topics.items[i], topic->name, 0))
            return true;
    return !settings->topics.count && !(topic->flags & TOPIC_OPTIONAL && settings->skip_optional);
}

struct ros_topic *ros_add_topic(struct ros_node *node, const char *name, struct ros_topic topic,
                                void *context)
{
    bool (*declare)(void *, struct ros_topic *) =
        topic.receive ? node->transport->subscribe : node->transport->advertise;
    topic.name = ros_renamed(node, name);
    topic.context = context;
    if (!declare || !is_chosen(node->settings, &topic))
        return NULL;
    if (table_get(&node->topics_by_name, topic.name)) {
        log_line("%s: two topics would be called %s, so the second is left out",
                 node->settings->participant, topic.name);
        return NULL;
    }
    struct ros_topic *added = ARENA_COPY(&node->arena, &topic, 1);
    if (!declare(node->backend, added))
        return NULL;
    table_put(&node->topics_by_name, added->name, added, &node->arena);
    *node->last_topic = added;
    node->last_topic = &added->next;
    return added;
}

void ros_add_service(struct ros_node *node, struct ros_service service)
{
    service.name = ros_renamed(node, service.name);
    if (node->transport->serve)
        node->transport->serve(node->backend, ARENA_COPY(&node->arena, &service, 1));
}

bool ros_is_wanted(const struct ros_node *node, const struct ros_topic *topic)
{
    return !node->transport->wants || node->transport->wants(node->backend, topic, node->new_only);
}

void ros_publish(struct ros_node *node, struct ros_topic *topic, const void *message,
                 const yoke_frame *frame)
{
    struct ros_delivery delivery = {.frame = frame, .new_only = node->new_only};
    topic->was_published = true;
    if (!node->transport->publish(node->backend, topic, message, delivery))
        yoke_count_drops(node->client, 1);
}

void ros_warn(struct ros_node *node, const char *format, ...)
{
    enum { WARN = 30 };
    char text[sizeof node->report.error];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    log_line("%s: %s", node->settings->participant, text);
    struct ros_log log = {ros_time_of(node->now_ns), WARN, .name = "yoke", .msg = text};
    for (struct ros_topic *topic = node->topics; topic; topic = topic->next)
        if (topic->type == &ros_log_type)
            ros_publish(node, topic, &log, NULL);
}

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
    const char *name = table_get(&node->names_by_word, key);
    if (name)
        return name;
    const char *spelt = spell_for_ros(word, &node->arena);
    bool is_reserved =
        is_sensor &&
        words_contain((struct words){(const char **)own_topics, COUNT_OF(own_topics)}, spelt);
    name = arena_format(&node->lasting, "%s/%s", parent, spelt);
    for (int number = 2; is_reserved || table_get(&node->names_taken, name); is_reserved = false)
        name = arena_format(&node->lasting, "%s/%s_%d", parent, spelt, number++);
    table_put(&node->names_taken, name, node, &node->lasting);
    table_put(&node->names_by_word, key, (void *)name, &node->lasting);
    return name;
}

/* Those that ROS can spell come first, so that they are never the ones to be numbered. */
static void name_objects_and_sensors(struct ros_node *node)
{
    const yoke_object_info *object;
    const yoke_sensor_info *sensor;
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = 0; (object = yoke_object_at(node->client, i)); i++)
            if (pass || !strcmp(object->name, spell_for_ros(object->name, &node->arena)))
                name_within(node, "", object->name, false);
    for (size_t i = 0; (sensor = yoke_sensor_at(node->client, i)); i++)
        if (!strcmp(sensor->name, spell_for_ros(sensor->name, &node->arena)))
            ros_sensor_topic_name(node, yoke_object_at(node->client, sensor->object)->name,
                                  sensor->name);
}

const char *ros_sensor_topic_name(struct ros_node *node, const char *object, const char *sensor)
{
    return name_within(node, name_within(node, "", object, false), sensor, true);
}

const char *ros_topic_name(struct ros_node *node, const char *owner, const char *rest)
{
    char *sensor = arena_text(&node->arena, owner);
    const char *object = strsep(&sensor, "/");
    return arena_format(&node->arena, "%s/%s",
                        sensor ? ros_sensor_topic_name(node, object, sensor)
                               : name_within(node, "", object, false),
                        rest);
}

const char *ros_link_frame(struct ros_node *node, size_t link)
{
    const yoke_link_info *info = yoke_link_at(node->client, link);
    return info ? arena_format(&node->arena, "%s/%s",
                               yoke_object_at(node->client, info->object)->name, info->name)
                : WORLD_FRAME;
}

const char *ros_sensor_frame(struct ros_node *node, const yoke_sensor_info *sensor)
{
    return arena_format(&node->arena, "%s/sensors/%s",
                        yoke_object_at(node->client, sensor->object)->name, sensor->name);
}

const char *ros_optical_frame(struct ros_node *node, const yoke_sensor_info *sensor)
{
    return arena_format(&node->arena, "%s/optical", ros_sensor_frame(node, sensor));
}

const yoke_signal_info *ros_signal(struct ros_node *node, const char *object, const char *rest)
{
    return table_get(&node->signals_by_path, arena_format(&node->arena, "%s/%s", object, rest));
}

int ros_gimbal(struct ros_node *node, const yoke_sensor_info *sensor)
{
    if (!sensor->optics || !sensor->optics->gimbal)
        return -1;
    const char *object = yoke_object_at(node->client, sensor->object)->name;
    const yoke_signal_info *control = ros_signal(node, object, "control");
    const char *label = arena_format(&node->arena, "%s:roll", sensor->name);
    int roll = control ? yoke_index(node->client, control->signal, label) : -1;
    return roll < 0 ? -1 : roll;
}

const yoke_sensor_info *ros_vehicle_sensor(const struct ros_node *node, const char *type)
{
    const yoke_sensor_info *sensor;
    for (size_t i = 0; (sensor = yoke_sensor_at(node->client, i)); i++)
        if (yoke_object_at(node->client, sensor->object) == node->vehicle &&
            !strcmp(sensor->type, type))
            break;
    return sensor;
}

/* Unless one is named, the vehicle is the only object with a prescribed base. */
static void find_vehicle(struct ros_node *node)
{
    const char *name = node->settings->vehicle;
    struct hint hint = {.wrong = name ? name : ""};
    const yoke_object_info *object, *found = NULL;
    size_t count = 0;
    for (size_t i = 0; (object = yoke_object_at(node->client, i)); i++) {
        hint_offer(&hint, object->name);
        if (name ? !strcmp(object->name, name) : !strcmp(object->base, "prescribed")) {
            found = object;
            count++;
        }
    }
    node->vehicle = count == 1 && !node->transport->is_recording ? found : NULL;
    if (name && !found)
        report_keep(&node->report, options_place("vehicle", NULL), "there is no object '%s'; %s",
                    name, hint_text(&hint));
}

static void withdraw(struct ros_node *node)
{
    if (node->transport->withdraw)
        node->transport->withdraw(node->backend);
    arena_free(&node->arena);
    node->topics = NULL;
    node->last_topic = &node->topics;
    node->topics_by_name = node->signals_by_path = (struct table){0};
}

int ros_node_advertise(struct ros_node *node)
{
    withdraw(node);
    yoke_refresh(node->client);
    node->generation = yoke_world(node->client)->generation;
    *node->report.error = '\0';
    const yoke_signal_info *info;
    for (size_t i = 0; (info = yoke_signal_at(node->client, i)); i++)
        table_put(&node->signals_by_path, info->path, (void *)info, &node->arena);
    find_vehicle(node);
    name_objects_and_sensors(node);
    for (size_t i = 0; node->modules[i]; i++)
        if (node->modules[i]->advertise)
            node->modules[i]->advertise(node, node->states[i]);
    /* Last, since subscribing to a sensor may refresh the directory and change its indices. */
    for (struct ros_topic *topic = node->topics; topic; topic = topic->next)
        if (topic->has_peers && topic->peers_changed && !topic->receive)
            topic->peers_changed(node, topic);
    if (node->transport->sweep)
        node->transport->sweep(node->backend);
    return *node->report.error ? -1 : 0;
}

bool ros_node_note_frame(struct ros_node *node, const yoke_frame *frame)
{
    if (frame->generation != node->generation && ros_node_advertise(node) < 0)
        ros_warn(node, "%s", node->report.error);
    node->faulted &= frame->epoch == node->epoch;
    node->epoch = frame->epoch;
    node->now_ns = ros_stamp_ns(node, frame->epoch, frame->time);
    return frame->generation == node->generation;
}

void ros_node_publish_frame(struct ros_node *node, const yoke_frame *frame)
{
    node->next_check_ns = clock_now() + CHECK_PERIOD_NS;
    if (frame->number <= node->published || !ros_node_note_frame(node, frame))
        return;
    node->published = frame->number;
    for (struct ros_topic *topic = node->topics; topic; topic = topic->next)
        if (topic->produce && ros_is_wanted(node, topic))
            topic->produce(node, topic, frame);
}

void ros_node_open(struct ros_node *node)
{
    node->renamed = ARENA_NEW(&node->lasting, bool, node->settings->rename.count);
    for (size_t count = 0; node->modules[count];) {
        void *state = arena_alloc(&node->lasting, 1, node->modules[count]->size);
        *ARENA_APPEND(&node->lasting, node->states, count) = state;
    }
}

void ros_node_poll(struct ros_node *node)
{
    for (size_t i = 0; node->modules[i]; i++)
        if (node->modules[i]->poll)
            node->modules[i]->poll(node, node->states[i]);
}

void ros_node_close(struct ros_node *node)
{
    withdraw(node);
    for (size_t i = 0; node->modules[i]; i++)
        if (node->modules[i]->close)
            node->modules[i]->close(node, node->states[i]);
    arena_free(&node->lasting);
}
