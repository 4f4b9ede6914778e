/* The services of simulation_interfaces. Each is a function of a client, a request and a response,
 * and runs on a worker's thread, so that they are carried out in order while the topics flow on. */
#ifndef YOKE_LIB_ROS_SIMULATION_H
#define YOKE_LIB_ROS_SIMULATION_H

#include "adapters/lib/ros/node.h"
#include "proto/ros/simulation_messages.h"

struct simulation_call {
    struct arena arena; /* holds all of this */
    yoke_client *client;
    const void *request;
    void *response;
    int64_t offset_ns;   /* of stamps from simulated time */
    bool follows_stamps; /* so it is not for a caller to take steps */
};

/* Returns the response's `result`. */
typedef struct ros_outcome simulation_handler(struct simulation_call *call);

#define SUCCESS ((struct ros_outcome){.result = RESULT_OK})
#define FAILURE(call, code, ...)                                                                   \
    ((struct ros_outcome){(code), arena_format(&(call)->arena, __VA_ARGS__)})

/* For a yoke_result; `code` stands for any error. */
static inline struct ros_outcome outcome_of(struct simulation_call *call, int result, uint8_t code)
{
    return result < 0 ? FAILURE(call, code, "%s", yoke_error()) : SUCCESS;
}

/* entities.c */

/* A frame of reference, in the world. */
struct motion {
    struct pose pose;
    struct screw twist;
};

const yoke_object_info *entity_find(const yoke_client *client, const char *name);

/* Turns a pose in the named frame into one in the world. `invalid` is the code for a bad pose. */
struct ros_outcome entity_place(struct simulation_call *call, const char *frame_id,
                                struct pose *pose, struct motion *frame, uint8_t invalid);

simulation_handler entities_list, entities_get_states, entity_get_state, entity_set_state,
    entity_delete;

/* spawning.c */
simulation_handler entity_spawn, entities_spawn;

#endif
