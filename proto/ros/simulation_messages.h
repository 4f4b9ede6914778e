/* simulation_interfaces, version 1: 1.5.1 of Jazzy, which has the messages of Kilted's 1.6.1. */
#ifndef YOKE_PROTO_ROS_SIMULATION_MESSAGES_H
#define YOKE_PROTO_ROS_SIMULATION_MESSAGES_H

#include "proto/ros/action_messages.h"

/* The codes of a Result. Those above 100 have a meaning for each service. */
enum ros_outcome_code {
    RESULT_UNSUPPORTED,
    RESULT_OK,
    RESULT_NOT_FOUND,
    RESULT_INCORRECT_STATE,
    RESULT_FAILED,
    SET_STATE_ALREADY = 101,
    SET_STATE_INCORRECT_TRANSITION = 103,
    SET_ENTITY_INVALID_POSE = 101,
    SPAWN_NAME_NOT_UNIQUE = 101,
    SPAWN_NAME_INVALID,
    SPAWN_UNSUPPORTED_FORMAT,
    SPAWN_NO_RESOURCE,
    SPAWN_NAMESPACE_INVALID,
    SPAWN_PARSE_ERROR,
    SPAWN_INVALID_POSE = 109,
    SPAWN_SOME_FAILED = 150,
};

enum { SIMULATION_STOPPED, SIMULATION_PLAYING, SIMULATION_PAUSED, SIMULATION_QUITTING };
enum { CATEGORY_ROBOT = 1, CATEGORY_DYNAMIC = 4, CATEGORY_STATIC = 5 };
enum { BOUNDS_EMPTY = 0, BOUNDS_SPHERE = 3 };

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names */
#define SIMULATION "simulation_interfaces"
#define OUTCOME FIELD_OF(ros_outcome, result)

/* `asks` is the request's fields in brackets, and the rest are the response's. */
#define SIMULATION_SERVICE(tag, name, asks, ...) \
    MESSAGE(tag##_request, (SIMULATION, name "_Request", .folder = "srv"), UNWRAP asks); \
    SIMULATION_RESPONSE(tag, name, __VA_ARGS__)

#define SIMULATION_QUERY(tag, name, ...) \
    DESCRIPTION(struct ros_type, tag##_request_type, SIMULATION, name "_Request", 1, \
        &(const struct ros_field){0}, .folder = "srv"); \
    SIMULATION_RESPONSE(tag, name, __VA_ARGS__)

#define SIMULATION_RESPONSE(tag, name, ...) \
    MESSAGE(tag##_response, (SIMULATION, name "_Response", .folder = "srv"), __VA_ARGS__); \
    SERVICE(tag, SIMULATION, name)

MESSAGE_TABLE(ros_accel_type, screw, ("geometry_msgs", "Accel"),
    FIELD_OF(vec3, linear),
    FIELD_OF(vec3, angular));

MESSAGE(ros_pose_stamped, ("geometry_msgs", "PoseStamped"), HEADER, FIELD_OF(pose, pose));

MESSAGE(ros_outcome, (SIMULATION, "Result"), FIELD(UINT8, result), FIELD(STRING, error_message));

MESSAGE(ros_simulator_features, (SIMULATION, "SimulatorFeatures"),
    FIELD_LIST(UINT16, features),
    FIELD_LIST(STRING, spawn_formats),
    FIELD(STRING, custom_info));

MESSAGE(ros_simulation_state, (SIMULATION, "SimulationState"), FIELD(UINT8, state));

MESSAGE(ros_entity_state, (SIMULATION, "EntityState"),
    HEADER,
    FIELD_OF(pose, pose),
    FIELD_AS(screw, ros_twist_type, twist),
    FIELD_AS(screw, ros_accel_type, acceleration));

MESSAGE(ros_entity_category, (SIMULATION, "EntityCategory"), FIELD(UINT8, category));

MESSAGE(ros_tags_filter, (SIMULATION, "TagsFilter"),
    FIELD_LIST(STRING, tags),
    FIELD(UINT8, filter_mode));

MESSAGE(ros_bounds, (SIMULATION, "Bounds"), FIELD(UINT8, type), FIELD_LIST_OF(vec3, points));

MESSAGE(ros_entity_filters, (SIMULATION, "EntityFilters"),
    FIELD(STRING, filter),
    FIELD_LIST_OF(ros_entity_category, categories),
    FIELD_OF(ros_tags_filter, tags),
    FIELD_OF(ros_bounds, bounds));

MESSAGE(ros_resource, (SIMULATION, "Resource"), FIELD(STRING, uri), FIELD(STRING, resource_string));

MESSAGE(ros_spawn_order, (SIMULATION, "SpawnEntity"),
    FIELD(STRING, name),
    FIELD(BOOL, allow_renaming),
    FIELD_OF(ros_resource, entity_resource),
    FIELD(STRING, entity_namespace),
    FIELD_OF(ros_pose_stamped, initial_pose));

MESSAGE(ros_spawn_result, (SIMULATION, "SpawnResult"), OUTCOME, FIELD(STRING, entity_name));

SIMULATION_QUERY(ros_features, "GetSimulatorFeatures", FIELD_OF(ros_simulator_features, features));

SIMULATION_QUERY(ros_get_state, "GetSimulationState", FIELD_OF(ros_simulation_state, state), OUTCOME);

SIMULATION_SERVICE(ros_set_state, "SetSimulationState", (FIELD_OF(ros_simulation_state, state)), OUTCOME);

SIMULATION_SERVICE(ros_reset, "ResetSimulation", (FIELD(UINT8, scope)), OUTCOME);

MESSAGE(ros_steps_request,
    (SIMULATION, "StepSimulation_Request", .defaults = &(const uint64_t){1}, .folder = "srv"),
    FIELD(UINT64, steps));
SIMULATION_RESPONSE(ros_steps, "StepSimulation", OUTCOME);

SIMULATION_SERVICE(ros_spawn, "SpawnEntity",
    (FIELD(STRING, name), FIELD(BOOL, allow_renaming), FIELD(STRING, uri),
     FIELD(STRING, resource_string), FIELD(STRING, entity_namespace),
     FIELD_OF(ros_pose_stamped, initial_pose)),
    OUTCOME, FIELD(STRING, entity_name));

SIMULATION_SERVICE(ros_spawn_all, "SpawnEntities", (FIELD_LIST_OF(ros_spawn_order, spawn_requests)),
    OUTCOME, FIELD_LIST_OF(ros_spawn_result, results));

SIMULATION_SERVICE(ros_delete, "DeleteEntity", (FIELD(STRING, entity)), OUTCOME);

SIMULATION_SERVICE(ros_entities, "GetEntities", (FIELD_OF(ros_entity_filters, filters)),
    OUTCOME, FIELD_LIST(STRING, entities));

SIMULATION_SERVICE(ros_get_entities, "GetEntitiesStates", (FIELD_OF(ros_entity_filters, filters)),
    OUTCOME, FIELD_LIST(STRING, entities), FIELD_LIST_OF(ros_entity_state, states));

SIMULATION_SERVICE(ros_get_entity, "GetEntityState", (FIELD(STRING, entity)),
    OUTCOME, FIELD_OF(ros_entity_state, state));

SIMULATION_SERVICE(ros_set_entity, "SetEntityState",
    (FIELD(STRING, entity), FIELD_OF(ros_entity_state, state)), OUTCOME);

MESSAGE(ros_simulate_goal, OF_ACTION(SIMULATION, "SimulateSteps_Goal"), FIELD(UINT64, steps));

MESSAGE(ros_simulate_result, OF_ACTION(SIMULATION, "SimulateSteps_Result"), OUTCOME);

MESSAGE(ros_simulate_feedback, OF_ACTION(SIMULATION, "SimulateSteps_Feedback"),
    FIELD(UINT64, completed_steps),
    FIELD(UINT64, remaining_steps));

ACTION(ros_simulate, SIMULATION, "SimulateSteps");
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

#endif
