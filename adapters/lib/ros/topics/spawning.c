/* simulation_interfaces: spawning entities from models. */
#include <string.h>

#include "adapters/lib/ros/topics/simulation.h"
#include "shm/base/json.h"
#include "shm/base/text.h"

#define ENTRY_PLACE                                                                                \
    "(text):1: " /* how the kernel begins an error in the entry that create() writes */

/* That of the robot or the model in a text, or else of a URI's file or folder. */
static char *own_name(struct simulation_call *call, const struct ros_resource *resource)
{
    if (*resource->uri) {
        char *name = arena_text(&call->arena, resource->uri);
        for (char *slash;
             (slash = strrchr(name, '/')) && (!slash[1] || !strcmp(slash, "/model.sdf"));)
            *slash = '\0';
        return text_cut_extension(basename(name));
    }
    const char *element = strstr(resource->resource_string, "<robot");
    element = element ? element : strstr(resource->resource_string, "<model");
    const char *name = element ? strstr(element, "name=") : NULL;
    name = name && name[strlen("name=")] ? name + strlen("name='") : "";
    return arena_format(&call->arena, "%.*s", (int)strcspn(name, "\"'"), name);
}

static const char *space_of(const struct ros_spawn_order *order)
{
    return order->entity_namespace + (*order->entity_namespace == '/');
}

/* An object's topics are under its own name, so a namespace has to become that. */
static struct ros_outcome choose_name(struct simulation_call *call,
                                      const struct ros_spawn_order *order, const char **chosen)
{
    const char *space = space_of(order);
    const char *name = *space         ? space
                       : *order->name ? order->name
                                      : own_name(call, &order->entity_resource);
    if (*space && (strchr(space, '/') ||
                   (*order->name && strcmp(order->name, space) != 0 && !order->allow_renaming)))
        return FAILURE(
            call, SPAWN_NAMESPACE_INVALID,
            "an entity's namespace is its name; give one word for both, or allow renaming");
    if (!*name && !order->allow_renaming)
        return FAILURE(call, SPAWN_NAME_INVALID,
                       "no name was found in the model; give a name, or allow renaming");
    if (strpbrk(name, "/[]*? "))
        return FAILURE(call, SPAWN_NAME_INVALID,
                       "'%.80s' cannot name an entity; use letters, digits and '_'", name);
    *chosen = *name ? name : (name = "entity");
    for (int number = 2; order->allow_renaming && !*space && entity_find(call->client, *chosen);
         number++)
        *chosen = arena_format(&call->arena, "%s_%d", name, number);
    if (entity_find(call->client, *chosen))
        return FAILURE(call, SPAWN_NAME_NOT_UNIQUE, "there is already an entity '%s'", *chosen);
    return SUCCESS;
}

/* The object's entry, as in a scene. JSON is YAML. */
static int create(yoke_client *client, const char *name, const char *model, struct pose pose,
                  bool has_namespace)
{
    struct ros_buffer text = {0};
    struct json *json = ros_buffer_json(&text);
    json_begin_object(json, NULL);
    json_text(json, "model", model);
    json_bool(json, "robot", true);
    json_bool(json, "ros_namespace", has_namespace);
    json_numbers(json, "position", (const double *)&pose.position, 3);
    json_numbers(json, "orientation", (const double *)&pose.rotation, 4);
    json_end_object(json);
    ros_buffer_flush(&text);
    int result = yoke_create(client, name, ros_buffer_text(&text));
    ros_buffer_free(&text);
    return result;
}

static struct ros_spawn_result spawn(struct simulation_call *call,
                                     const struct ros_spawn_order *order)
{
    const struct ros_resource *resource = &order->entity_resource;
    const char *model = *resource->uri ? resource->uri : resource->resource_string, *name = "";
    struct pose pose = order->initial_pose.pose;
    struct ros_outcome outcome = SUCCESS;
    if (!*model)
        outcome =
            FAILURE(call, SPAWN_NO_RESOURCE, "there is no model; give a uri or a resource_string");
    else if (!*resource->uri && !strchr(model, '<'))
        outcome = FAILURE(call, SPAWN_UNSUPPORTED_FORMAT,
                          "the resource_string is not XML; expected URDF or SDF");
    if (outcome.result == RESULT_OK)
        outcome = choose_name(call, order, &name);
    if (outcome.result == RESULT_OK)
        outcome = entity_place(call, order->initial_pose.header.frame_id, &pose,
                               &(struct motion){0}, SPAWN_INVALID_POSE);
    if (outcome.result == RESULT_OK) {
        int result = create(call->client, name, model, pose, *space_of(order));
        outcome = outcome_of(call, result,
                             result == YOKE_ERROR_INVALID ? SPAWN_PARSE_ERROR : RESULT_FAILED);
        /* The caller never saw the entry, so a place in it would only confuse. */
        if (*resource->uri && result < 0 &&
            !strncmp(outcome.error_message, ENTRY_PLACE, strlen(ENTRY_PLACE)))
            outcome.error_message += strlen(ENTRY_PLACE);
    }
    yoke_refresh(call->client);
    return (struct ros_spawn_result){outcome, outcome.result == RESULT_OK ? name : ""};
}

struct ros_outcome entity_spawn(struct simulation_call *call)
{
    const struct ros_spawn_request *request = call->request;
    struct ros_spawn_order order = {request->name,
                                    request->allow_renaming,
                                    {request->uri, request->resource_string},
                                    request->entity_namespace,
                                    request->initial_pose};
    struct ros_spawn_result spawned = spawn(call, &order);
    ((struct ros_spawn_response *)call->response)->entity_name = spawned.entity_name;
    return spawned.result;
}

struct ros_outcome entities_spawn(struct simulation_call *call)
{
    struct ros_array orders = ((const struct ros_spawn_all_request *)call->request)->spawn_requests;
    struct ros_spawn_result *results =
        ARENA_NEW(&call->arena, struct ros_spawn_result, orders.count);
    size_t failed = 0;
    for (size_t i = 0; i < orders.count; i++) {
        results[i] = spawn(call, (const struct ros_spawn_order *)orders.items + i);
        failed += results[i].result.result != RESULT_OK;
    }
    ((struct ros_spawn_all_response *)call->response)->results =
        (struct ros_array){results, orders.count};
    return failed ? FAILURE(call, SPAWN_SOME_FAILED, "%zu of %zu have failed", failed, orders.count)
                  : SUCCESS;
}
