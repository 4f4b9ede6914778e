/* Reads the input as the CDR of every type that a ROS 2 peer can send. Whatever is accepted must be
 * written and read back unchanged. */
#include "tests/fuzz/target.h"

#include <stdlib.h>
#include <string.h>

#include "proto/ros/control_messages.h"
#include "proto/ros/parameter_messages.h"
#include "proto/ros/simulation_messages.h"

static const struct ros_service_type *const SERVICES[] = {
    &ros_trigger_service,         &ros_list_parameters_service, &ros_set_parameters_service,
    &ros_follow_action.send_goal, &ros_spawn_all_service,       &ros_entities_service,
};

static void read_as(const struct ros_type *type, const uint8_t *data, size_t size)
{
    enum { BUDGET = 1 << 20 };
    struct arena arena = {0};
    struct ros_buffer first = {0}, second = {0};
    const void *message = ros_read_cdr(data, size, type, BUDGET, &arena);
    if (message) {
        ros_write_binary(&first, type, message, ROS_2);
        if (!(message = ros_read_cdr(first.bytes, first.size, type, BUDGET, &arena)))
            abort();
        ros_write_binary(&second, type, message, ROS_2);
        if (first.size != second.size || memcmp(first.bytes, second.bytes, first.size) != 0)
            abort();
    }
    ros_buffer_free(&first);
    ros_buffer_free(&second);
    arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (const struct ros_type *const *type = ros_types; *type; type++)
        read_as(*type, data, size);
    for (size_t i = 0; i < COUNT_OF(SERVICES); i++)
        read_as(SERVICES[i]->request, data, size);
    return 0;
}
