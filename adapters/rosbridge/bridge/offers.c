/* Naming and offering topics, for the world as it is now. */
#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "adapters/rosbridge/bridge/inputs.h"
#include "shm/base/text.h"

static const char *renamed(struct bridge *bridge, const char *name)
{
    const struct words *renames = &bridge->settings->rename;
    size_t length = strlen(name);
    for (size_t i = 0; i < renames->count; i++) {
        if (!strncmp(renames->items[i], name, length) && renames->items[i][length] == '=') {
            bridge->renamed[i] = true;
            return renames->items[i] + length + 1;
        }
    }
    return name;
}

static bool is_chosen(const struct settings *settings, const char *name, bool on_request)
{
    for (size_t i = 0; i < settings->topics.count; i++)
        if (!fnmatch(settings->topics.items[i], name, 0))
            return true;
    return !settings->topics.count && !(on_request && settings->connect);
}

struct topic *bridge_offer(struct bridge *bridge, const char *name, const struct offer *offer,
                           void *context)
{
    name = renamed(bridge, name);
    if (!is_chosen(bridge->settings, name, offer->on_request))
        return NULL;
    struct topic *topic = hub_topic(&bridge->hub, name);
    if (topic && topic->offer.type) {
        log_line("rosbridge: two topics would be called %s, so the second is left out", name);
        return NULL;
    }
    if (!topic)
        topic = hub_add_topic(&bridge->hub, name, offer->type);
    topic->type = offer->type;
    topic->offer = *offer;
    topic->context = context;
    return topic;
}

void bridge_offer_service(struct bridge *bridge, const char *name, struct service service)
{
    name = renamed(bridge, name);
    text_append(service.name, sizeof service.name, "/%s", name + (*name == '/'));
    hub_add_service(&bridge->hub, &service);
}

const char *bridge_topic_name(struct bridge *bridge, const char *object, const char *rest)
{
    const char *given = arena_format(&bridge->offered, "/%s/%s", object, rest);
    char *name = arena_alloc(&bridge->offered, strlen(given) + 1, 2), *to = name;
    for (const char *from = given; *from; from++) {
        if (isdigit((unsigned char)*from) && from[-1] == '/')
            *to++ = '_';
        *to++ = isalnum((unsigned char)*from) || *from == '/' ? *from : (char)'_';
    }
    return name;
}

const char *bridge_link_frame(struct bridge *bridge, size_t link)
{
    const yoke_link_info *info = yoke_link_at(bridge->client, link);
    return arena_format(&bridge->offered, "%s/%s",
                        yoke_object_at(bridge->client, info->object)->name, info->name);
}

const char *bridge_sensor_frame(struct bridge *bridge, const yoke_sensor_info *sensor)
{
    return arena_format(&bridge->offered, "%s/sensors/%s",
                        yoke_object_at(bridge->client, sensor->object)->name, sensor->name);
}

const char *bridge_optical_frame(struct bridge *bridge, const yoke_sensor_info *sensor)
{
    return arena_format(&bridge->offered, "%s/optical", bridge_sensor_frame(bridge, sensor));
}

const yoke_signal_info *bridge_signal(struct bridge *bridge, const char *object, const char *rest)
{
    const char *path = arena_format(&bridge->offered, "%s/%s", object, rest);
    const yoke_signal_info *info;
    for (size_t i = 0; (info = yoke_signal_at(bridge->client, i)); i++)
        if (!strcmp(info->path, path))
            break;
    return info;
}

int bridge_gimbal(struct bridge *bridge, const yoke_sensor_info *sensor)
{
    if (!sensor->optics || !sensor->optics->gimbal)
        return -1;
    const char *object = yoke_object_at(bridge->client, sensor->object)->name;
    const yoke_signal_info *control = bridge_signal(bridge, object, "control");
    const char *label = arena_format(&bridge->offered, "%s:roll", sensor->name);
    int roll = control ? yoke_index(bridge->client, control->signal, label) : -1;
    return roll < 0 ? -1 : roll;
}

const yoke_sensor_info *bridge_vehicle_sensor(const struct bridge *bridge, const char *type)
{
    const yoke_sensor_info *sensor;
    for (size_t i = 0; (sensor = yoke_sensor_at(bridge->client, i)); i++)
        if (yoke_object_at(bridge->client, sensor->object) == bridge->vehicle &&
            !strcmp(sensor->type, type))
            break;
    return sensor;
}

/* Unless one is named, it is the only object with a prescribed base. */
static int find_vehicle(struct bridge *bridge, struct report *report)
{
    const char *name = bridge->settings->vehicle;
    struct hint hint = {.wrong = name ? name : ""};
    const yoke_object_info *object, *found = NULL;
    size_t count = 0;
    for (size_t i = 0; (object = yoke_object_at(bridge->client, i)); i++) {
        hint_offer(&hint, object->name);
        if (name ? !strcmp(object->name, name) : !strcmp(object->base, "prescribed")) {
            found = object;
            count++;
        }
    }
    bridge->vehicle = count == 1 ? found : NULL;
    if (name && !found)
        return report_error(report, options_place("vehicle", NULL), "there is no object '%s'; %s",
                            name, hint_text(&hint));
    return 0;
}

int bridge_make_offers(struct bridge *bridge, struct report *report)
{
    hub_withdraw(&bridge->hub);
    hands_withdraw(bridge);
    arena_free(&bridge->offered);
    yoke_refresh(bridge->client);
    bridge->generation = yoke_world(bridge->client)->generation;
    int result = find_vehicle(bridge, report);
    for (size_t i = 0; bridge->parts[i]; i++)
        if (bridge->parts[i]->offer(bridge, bridge->states[i], report) < 0)
            result = -1;
    FOR_EACH_PEER (peer, &bridge->hub)
        if (peer->is_server)
            uplink_update(peer);
    hub_sweep(&bridge->hub);
    return result;
}
