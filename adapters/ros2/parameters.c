/* The node has no parameters. It offers their services all the same, since `ros2 param` and other
 * tools wait for all six on every node. */
#include "adapters/ros2/graph.h"
#include "proto/ros/parameter_messages.h"

static const struct {
    const char *name;
    const struct ros_service_type *type;
} SERVICES[] = {
    {"list_parameters", &ros_list_parameters_service},
    {"get_parameters", &ros_get_parameters_service},
    {"get_parameter_types", &ros_get_parameter_types_service},
    {"describe_parameters", &ros_describe_parameters_service},
    {"set_parameters", &ros_set_parameters_service},
    {"set_parameters_atomically", &ros_set_parameters_atomically_service},
};

/* A question about unknown parameters gets an empty list, as from any node. */
static int answer(struct ros_node *node, const struct ros_service *service, const void *request,
                  const struct ros_call *call, struct report *report)
{
    (void)report;
    static const struct ros_set_parameters_result refusal = {
        false, "this node has no parameters; its settings are in the scene, under adapters: ros2"};
    struct arena arena = {0};
    void *response = ros_message_new(service->type->response, &arena);
    if (service->type == &ros_set_parameters_atomically_service)
        memcpy(response, &refusal, sizeof refusal);
    if (service->type == &ros_set_parameters_service) {
        size_t count = ((const struct ros_array *)request)->count;
        struct ros_set_parameters_result *results =
            ARENA_NEW(&arena, struct ros_set_parameters_result, count);
        for (size_t i = 0; i < count; i++)
            results[i] = refusal;
        *(struct ros_array *)response = (struct ros_array){results, count};
    }
    node->transport->reply(node->backend, call, service->type->response, response);
    arena_free(&arena);
    return 0;
}

static void advertise(struct ros_node *node, void *state)
{
    (void)state;
    const struct graph *graph = node->backend;
    for (size_t i = 0; i < COUNT_OF(SERVICES); i++) {
        const char *name = arena_format(&node->arena, "%s/%s", graph->node_name, SERVICES[i].name);
        ros_add_service(node, (struct ros_service){name, SERVICES[i].type, .call = answer});
    }
}

const struct ros_module parameters_module = {.advertise = advertise};
