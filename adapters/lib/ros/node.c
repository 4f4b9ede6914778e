#include "adapters/lib/ros/node.h"

#include <fnmatch.h>
#include <stdarg.h>
#include <string.h>

#include "shm/base/text.h"

void *ros_module_state(const struct ros_node *node, const struct ros_module *module)
{
    for (size_t i = 0; node->modules[i]; i++)
        if (node->modules[i] == module)
            return node->states[i];
    return NULL;
}

const char *ros_renamed(struct ros_node *node, const char *name)
{
    const struct words *renames = &node->settings->rename;
    size_t length = strlen(name);
    for (size_t i = 0; i < renames->count; i++) {
        if (!strncmp(renames->items[i], name, length) && renames->items[i][length] == '=') {
            const char *new_name = renames->items[i] + length + 1;
            node->renamed[i] = true;
            return ros_with_slash(new_name, &node->arena);
        }
    }
    return name;
}

static bool is_chosen(const struct ros_settings *settings, const struct ros_topic *topic)
{
    if (topic->flags & TOPIC_OF_ACTION)
        return true;
    for (size_t i = 0; i < settings->topics.count; i++)
        if (!fnmatch(settings->topics.items[i], topic->name, 0))
            return true;
    return !settings->topics.count && !(topic->flags & TOPIC_OPTIONAL && settings->skip_optional);
}

static struct ros_topic *declare_topic(struct ros_node *node, const char *name,
                                       struct ros_topic topic)
{
    bool (*declare)(void *, struct ros_topic *) =
        topic.receive ? node->transport->subscribe : node->transport->advertise;
    topic.name = ros_renamed(node, name);
    if (!declare || !is_chosen(node->settings, &topic))
        return NULL;
    const struct ros_topic *namesake = table_get(&node->topics_by_name, topic.name);
    if (namesake) {
        if (namesake->context != topic.context)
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

struct ros_topic *ros_add_topic(struct ros_node *node, const char *name, struct ros_topic topic,
                                void *context)
{
    topic.context = context;
    struct ros_topic *first = declare_topic(node, name, topic);
    const char *alias = table_get(&node->names.aliases, name);
    if (!alias || table_get(&node->topics_by_name, alias))
        return first;
    topic.flags |= TOPIC_OPTIONAL;
    topic.produce = first ? NULL : topic.produce;
    struct ros_topic *second = declare_topic(node, alias, topic);
    if (first)
        first->alias = second;
    return first ? first : second;
}

void ros_add_service(struct ros_node *node, struct ros_service service)
{
    service.name = ros_renamed(node, service.name);
    if (node->transport->serve)
        node->transport->serve(node->backend, ARENA_COPY(&node->arena, &service, 1));
}

static bool reaches_anyone(const struct ros_node *node, const struct ros_topic *topic)
{
    return !node->transport->wants || node->transport->wants(node->backend, topic, node->new_only);
}

bool ros_is_wanted(const struct ros_node *node, const struct ros_topic *topic)
{
    return reaches_anyone(node, topic) || (topic->alias && reaches_anyone(node, topic->alias));
}

bool ros_deliver(struct ros_node *node, struct ros_topic *topic, const void *message,
                 struct ros_delivery delivery)
{
    bool sent = node->transport->publish(node->backend, topic, message, delivery);
    return sent && (!topic->alias ||
                    node->transport->publish(node->backend, topic->alias, message, delivery));
}

void ros_publish(struct ros_node *node, struct ros_topic *topic, const void *message,
                 const yoke_frame *frame)
{
    struct ros_delivery delivery = {.frame = frame, .new_only = node->new_only};
    topic->was_published = true;
    if (!ros_deliver(node, topic, message, delivery))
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
    ros_names_update(node);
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

/* A robot that stands still because of a wrong name gives no other sign of it. */
static void warn_of_stray_command(struct ros_node *node, const char *name, const char *type_name)
{
    enum { MOST_WARNINGS = 64 };
    static const char *const types[] = {"Twist", "TwistStamped", "JointTrajectory"};
    bool is_command =
        words_contain((struct words){(const char **)types, COUNT_OF(types)}, basename(type_name)) ||
        strstr(name, "command") || strstr(name, "cmd") || !strncmp(name, "/sim/", 5);
    if (!is_command || node->strays.count == MOST_WARNINGS || table_get(&node->strays, name))
        return;
    table_put(&node->strays, name, node, &node->lasting);
    /* The nearest may differ by a whole namespace, and is then the one of the same type. */
    struct hint hint = {.wrong = name};
    const char *of_type = NULL;
    for (const struct ros_topic *topic = node->topics; topic; topic = topic->next) {
        if (!topic->receive)
            continue;
        hint_offer(&hint, topic->name);
        bool fits = !strcmp(topic->type->name, basename(type_name)) ||
                    (topic->other_type && !strcmp(topic->other_type->name, basename(type_name)));
        of_type = fits && !of_type ? topic->name : of_type;
    }
    const char *advice = hint_text(&hint);
    if (of_type && strncmp(advice, "did you", 7) != 0)
        ros_warn(node, "%.200s is published, but nothing listens to it; did you mean '%s'?", name,
                 of_type);
    else
        ros_warn(node, "%.200s is published, but nothing listens to it; %s", name,
                 hint.offered ? advice : "no object takes commands");
}

void ros_node_open(struct ros_node *node)
{
    node->stray_publisher = warn_of_stray_command;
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
