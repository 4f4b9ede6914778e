/* simulation_interfaces: its features, and the state, steps and resets of the whole run. */
#include "adapters/lib/ros/topics/simulation.h"

#include <string.h>

#include "adapters/lib/ros/action.h"
#include "adapters/lib/ros/topics/topics.h"
#include "adapters/lib/ros/worker.h"

/* Each command has a time limit, so a long run is taken in pieces. */
enum { STEPS_AT_ONCE = 1000 };

/* A stopped simulation is a paused one at the start of the epoch that stopping began. Only the
 * worker's thread uses this. Epoch 0 began otherwise. */
static _Thread_local uint64_t stopped_epoch;

static struct ros_outcome get_features(struct simulation_call *call)
{
    enum { SPAWNING, DELETING, CATEGORIES = 8, FROM_STRING, GET_ENTITY, SET_ENTITY };
    enum { RESET = 20, GET_STATE = 24, SET_STATE, PAUSE };
    enum { STEP_SINGLE = 31, STEP_MULTIPLE, STEP_ACTION, SPAWNING_SEVERAL = 50 };
    static const uint16_t features[] = {
        SPAWNING,         DELETING,    CATEGORIES,    FROM_STRING, GET_ENTITY,
        SET_ENTITY,       RESET,       GET_STATE,     SET_STATE,   PAUSE,
        SPAWNING_SEVERAL, STEP_SINGLE, STEP_MULTIPLE, STEP_ACTION};
    static const char *const formats[] = {"urdf", "sdf", "xacro", "mjcf"};
    bool has_mjcf = strstr(yoke_world(call->client)->capabilities, "mjcf");
    ((struct ros_features_response *)call->response)->features = (struct ros_simulator_features){
        {features, COUNT_OF(features) - (call->follows_stamps ? 3 : 0)},
        {formats, COUNT_OF(formats) - !has_mjcf},
        "Yoke " YOKE_VERSION ", with simulation_interfaces 1.5"};
    return SUCCESS;
}

static uint8_t state_of(yoke_client *client)
{
    yoke_frame frame;
    yoke_state state = yoke_status(client)->state;
    if (state == YOKE_RUNNING || state == YOKE_WAITING)
        return SIMULATION_PLAYING;
    bool is_stopped = yoke_latest(client, &frame) >= 0 && frame.step == 0 && stopped_epoch &&
                      frame.epoch == stopped_epoch;
    return is_stopped ? SIMULATION_STOPPED : SIMULATION_PAUSED;
}

static struct ros_outcome get_state(struct simulation_call *call)
{
    ((struct ros_get_state_response *)call->response)->state.state = state_of(call->client);
    return (struct ros_outcome){RESULT_OK,
                                arena_text(&call->arena, yoke_status(call->client)->fault)};
}

static int stop(yoke_client *client)
{
    yoke_frame frame;
    int result = yoke_pause(client);
    if (result >= 0 && (result = yoke_reset(client, NULL, NULL, 0)) >= 0 &&
        (result = yoke_latest(client, &frame)) >= 0)
        stopped_epoch = frame.epoch;
    return result;
}

static struct ros_outcome set_state(struct simulation_call *call)
{
    static int (*const changes[])(yoke_client *) = {stop, yoke_resume, yoke_pause, yoke_stop};
    uint8_t wanted = ((const struct ros_set_state_request *)call->request)->state.state;
    if (wanted >= COUNT_OF(changes))
        return FAILURE(call, RESULT_UNSUPPORTED,
                       "the state is %d; expected stopped, playing, paused or quitting", wanted);
    if (wanted == state_of(call->client))
        return FAILURE(call, SET_STATE_ALREADY, "the simulation is in that state already");
    if (wanted == SIMULATION_PAUSED && state_of(call->client) == SIMULATION_STOPPED)
        return FAILURE(call, SET_STATE_INCORRECT_TRANSITION, "it is stopped; step it or play it");
    stopped_epoch = 0;
    return outcome_of(call, changes[wanted](call->client), RESULT_FAILED);
}

static struct ros_outcome reset(struct simulation_call *call)
{
    enum { TIME_STATE_AND_SPAWNED = 7 };
    uint8_t scope = ((const struct ros_reset_request *)call->request)->scope;
    if (scope && (scope & TIME_STATE_AND_SPAWNED) != TIME_STATE_AND_SPAWNED)
        return FAILURE(call, RESULT_UNSUPPORTED,
                       "the scope is %d, but a reset is always of everything; give 0 or 255",
                       scope);
    bool is_stopped = state_of(call->client) == SIMULATION_STOPPED;
    return outcome_of(call,
                      is_stopped ? stop(call->client) : yoke_reset(call->client, NULL, NULL, 0),
                      RESULT_FAILED);
}

static struct ros_outcome take_steps(struct simulation_call *call)
{
    uint64_t left = ((const struct ros_steps_request *)call->request)->steps;
    if (call->follows_stamps)
        return FAILURE(call, RESULT_UNSUPPORTED, "time follows the stamps; publish a later one");
    if (state_of(call->client) == SIMULATION_PLAYING)
        return FAILURE(call, RESULT_FAILED, "the simulation is playing; pause it first");
    int result = YOKE_OK;
    for (uint64_t steps; left && result == YOKE_OK; left -= steps)
        result = yoke_advance(call->client, steps = left < STEPS_AT_ONCE ? left : STEPS_AT_ONCE);
    return result == YOKE_RESET ? FAILURE(call, RESULT_FAILED, "the simulation was reset meanwhile")
                                : outcome_of(call, result, RESULT_FAILED);
}

static const struct row {
    const char *name;
    const struct ros_service_type *type;
    simulation_handler *handle;
} ROWS[] = {
    {"/step_simulation", &ros_steps_service, take_steps}, /* first, for the action */
    {"/get_simulator_features", &ros_features_service, get_features},
    {"/get_simulation_state", &ros_get_state_service, get_state},
    {"/set_simulation_state", &ros_set_state_service, set_state},
    {"/reset_simulation", &ros_reset_service, reset},
    {"/spawn_entity", &ros_spawn_service, entity_spawn},
    {"/spawn_entities", &ros_spawn_all_service, entities_spawn},
    {"/delete_entity", &ros_delete_service, entity_delete},
    {"/get_entities", &ros_entities_service, entities_list},
    {"/get_entities_states", &ros_get_entities_service, entities_get_states},
    {"/get_entity_state", &ros_get_entity_service, entity_get_state},
    {"/set_entity_state", &ros_set_entity_service, entity_set_state},
};

/* The call belongs to whichever thread has the job. */
struct simulation_job {
    struct job job;
    const struct row *row;
    struct simulation_call *call;
    struct ros_outcome outcome;
    /* Of the action, which takes one step in each job. */
    struct ros_goal *goal;
    struct ros_simulate_feedback progress;
};

static int run(yoke_client *client, void *whole)
{
    struct simulation_job *job = whole;
    job->call->client = client;
    yoke_refresh(client);
    job->outcome = job->row->handle(job->call);
    return YOKE_OK;
}

static struct ros_outcome outcome_of_job(const struct simulation_job *job)
{
    return job->job.success ? job->outcome : (struct ros_outcome){RESULT_FAILED, job->job.message};
}

static void free_call(const struct simulation_job *job)
{
    arena_free(&(struct arena){job->call->arena.newest});
}

static void reply(struct ros_node *node, const void *whole)
{
    const struct simulation_job *job = whole;
    const struct ros_type *type = job->row->type->response;
    for (const struct ros_field *field = type->fields; field->name; field++)
        if (field->type == &ros_outcome_type)
            *(struct ros_outcome *)((char *)job->call->response + field->offset) =
                outcome_of_job(job);
    node->transport->reply(node->backend, &job->job.call, type, job->call->response);
    free_call(job);
}

/* The request is copied by way of CDR, which also leaves no string NULL. */
static int submit(struct ros_node *node, struct simulation_job *job, const void *request,
                  struct report *report)
{
    const struct ros_service_type *type = job->row->type;
    struct arena arena = {0};
    struct ros_buffer cdr = {0};
    ros_write_binary(&cdr, type->request, request, ROS_2);
    struct simulation_call *call = job->call = ARENA_NEW(&arena, struct simulation_call, 1);
    call->request = ros_read_cdr(arena_copy(&arena, cdr.bytes, cdr.size, 1), cdr.size,
                                 type->request, SIZE_MAX, &arena);
    call->response = ros_message_new(type->response, &arena);
    call->offset_ns = node->offset_ns;
    call->follows_stamps = node->time == TIME_FOLLOW;
    call->arena = arena;
    ros_buffer_free(&cdr);
    if (worker_submit(node, ros_module_state(node, &ros_simulation_module), &job->job, report) == 0)
        return 0;
    free_call(job);
    return -1;
}

static int answer(struct ros_node *node, const struct ros_service *service, const void *request,
                  const struct ros_call *call, struct report *report)
{
    struct simulation_job job = {{sizeof job, run, reply, .call = *call}, .row = service->row};
    return submit(node, &job, request, report);
}

/* ---- The action SimulateSteps */

static int submit_step(struct ros_node *node, struct simulation_job job, struct report *report)
{
    return submit(node, &job, &(struct ros_steps_request){job.progress.remaining_steps > 0},
                  report);
}

static void go_on(struct ros_node *node, const void *whole)
{
    struct simulation_job job = *(const struct simulation_job *)whole;
    struct ros_simulate_result result = {outcome_of_job(&job)};
    bool is_good = result.result.result == RESULT_OK;
    if (is_good && job.progress.remaining_steps) {
        job.progress.completed_steps++;
        job.progress.remaining_steps--;
        ros_goal_feedback(node, job.goal, &job.progress);
    }
    struct report report;
    if (!is_good || !job.progress.remaining_steps)
        ros_goal_end(node, job.goal, is_good ? GOAL_SUCCEEDED : GOAL_ABORTED, &result);
    else if (job.goal->status.status == GOAL_CANCELING)
        ros_goal_end(node, job.goal, GOAL_CANCELED, &result);
    else if (submit_step(node, job, &report) < 0)
        ros_goal_end(node, job.goal, GOAL_ABORTED,
                     &(struct ros_simulate_result){{RESULT_FAILED, report.error}});
    free_call(&job);
}

static int start_steps(struct ros_node *node, const struct ros_action *action,
                       struct ros_goal *goal, const void *message, struct report *report)
{
    (void)action;
    struct simulation_job job = {{sizeof job, run, .reply = go_on}, ROWS, .goal = goal};
    job.progress.remaining_steps = ((const struct ros_simulate_goal *)message)->steps;
    return submit_step(node, job, report);
}

static void advertise(struct ros_node *node, void *state)
{
    (void)state;
    for (const struct row *row = ROWS; row < ROWS + COUNT_OF(ROWS); row++)
        ros_add_service(node, (struct ros_service){row->name, row->type, answer, .row = row});
    ros_add_action(
        node, (struct ros_action){"/simulate_steps", &ros_simulate_action, .start = start_steps});
}

const struct ros_module ros_simulation_module = {sizeof(struct worker), advertise, worker_poll,
                                                 worker_close};
