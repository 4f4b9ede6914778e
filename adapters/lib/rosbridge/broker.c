/* The lists of topics and services. */
#include "adapters/lib/rosbridge/broker.h"

#include <stdlib.h>
#include <string.h>

#include "shm/base/text.h"

bool names_match(const char *full, const char *given)
{
    return !strcmp(full + 1, given + (*given == '/'));
}

struct topic *broker_topic(const struct broker *broker, const char *name)
{
    struct topic *topic = broker->topics;
    while (topic && !names_match(topic->name, name))
        topic = topic->next;
    return topic;
}

struct service *broker_service(const struct broker *broker, const char *name)
{
    struct service *service = broker->services;
    while (service && !names_match(service->name, name))
        service = service->next;
    return service;
}

struct topic *broker_add_topic(struct broker *broker, const char *name, const struct ros_type *type)
{
    struct topic *topic = allocate(sizeof *topic), **end = &broker->topics;
    text_append(topic->name, sizeof topic->name, "/%s", name + (*name == '/'));
    topic->type = type;
    while (*end)
        end = &(*end)->next;
    return *end = topic;
}

void broker_add_service(struct broker *broker, struct service service)
{
    struct service **end = &broker->services;
    while (*end)
        end = &(*end)->next;
    *end = ARENA_COPY(&broker->node->arena, &service, 1);
}

void broker_sweep(struct broker *broker)
{
    for (struct topic **link = &broker->topics, *topic; (topic = *link);) {
        if (topic->local || topic->subscribers || topic->publishers) {
            link = &topic->next;
        } else {
            *link = topic->next;
            free(topic);
        }
    }
}

char *service_type_name(char name[ROS_NAME_BYTES], const struct service *service,
                        enum ros_version version)
{
    snprintf(name, ROS_NAME_BYTES, "%s/%s%s", service->package, version == ROS_2 ? "srv/" : "",
             service->type);
    return name;
}

const cJSON *call_argument(const cJSON *arguments, const char *name, int rank)
{
    return cJSON_IsArray(arguments) ? cJSON_GetArrayItem(arguments, rank)
                                    : cJSON_GetObjectItemCaseSensitive(arguments, name);
}
