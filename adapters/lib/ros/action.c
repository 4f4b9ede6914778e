#include "adapters/lib/ros/action.h"

#include <stdlib.h>
#include <string.h>

#include "adapters/lib/ros/topics/topics.h"
#include "shm/base/text.h"

/* Goals that have ended, whose results can still be asked for; and who can wait for one. */
enum { KEPT_GOALS = 64, MAX_CALLERS = 16 };

struct actions {
    struct ros_action *first;
    struct ros_goal *goals;
};

static struct actions *actions_of(const struct ros_node *node)
{
    static struct actions none;
    struct actions *actions = ros_module_state(node, &ros_actions_module);
    return actions ? actions : &none;
}

const struct ros_action *ros_actions(const struct ros_node *node)
{
    return actions_of(node)->first;
}

struct ros_goal *ros_goals(const struct ros_node *node)
{
    return actions_of(node)->goals;
}

static const struct ros_action *find_action(const struct ros_node *node, const char *name)
{
    const struct ros_action *action = ros_actions(node);
    while (action && strcmp(action->name, name) != 0)
        action = action->next;
    return action;
}

static bool has_ended(const struct ros_goal *goal)
{
    return goal->status.status >= GOAL_SUCCEEDED;
}

static void drop_goal(struct ros_goal **link)
{
    struct ros_goal *goal = *link;
    *link = goal->next;
    ros_buffer_free(&goal->callers);
    ros_buffer_free(&goal->result);
    free(goal);
}

/* A message of two fields, the second of which is `content`. The caller sets the first. */
static void *wrap(const struct ros_type *type, const void *content, struct arena *arena)
{
    char *message = ros_message_new(type, arena);
    if (content)
        memcpy(message + type->fields[1].offset, content, type->fields[1].type->size);
    return message;
}

static void publish_status(struct ros_node *node, const char *name)
{
    const struct ros_action *action = find_action(node, name);
    if (!action || !action->status)
        return;
    struct arena arena = {0};
    struct ros_goal_status *list = NULL;
    size_t count = 0;
    for (const struct ros_goal *goal = ros_goals(node); goal; goal = goal->next)
        if (!strcmp(goal->action, name))
            *ARENA_APPEND(&arena, list, count) = goal->status;
    ros_publish(node, action->status, &(struct ros_goal_statuses){{list, count}}, NULL);
    arena_free(&arena);
}

void ros_goal_feedback(struct ros_node *node, const struct ros_goal *goal, const void *feedback)
{
    const struct ros_action *action = find_action(node, goal->action);
    if (node->transport->actions) {
        node->transport->actions->feedback(node->backend, (const void *)goal->callers.bytes,
                                           goal->type->feedback, feedback);
    } else if (action && action->feedback) {
        struct arena arena = {0};
        struct ros_uuid *message = wrap(goal->type->feedback_message, feedback, &arena);
        *message = goal->status.goal_info.goal_id;
        ros_publish(node, action->feedback, message, NULL);
        arena_free(&arena);
    }
}

void ros_goal_end(struct ros_node *node, struct ros_goal *goal, enum ros_goal_state state,
                  const void *result)
{
    const struct ros_call *callers = (const void *)goal->callers.bytes;
    const struct ros_type *type = goal->type->get_result.response;
    goal->status.status = (int8_t)state;
    if (node->transport->actions) {
        node->transport->actions->result(node->backend, callers, state, goal->type->result, result);
        return;
    }
    struct arena arena = {0};
    int8_t *response = wrap(type, result, &arena);
    *response = (int8_t)state;
    ros_write_binary(&goal->result, type, response, ROS_2);
    publish_status(node, goal->action);
    for (size_t i = 0; i < goal->callers.size / sizeof *callers; i++)
        node->transport->reply(node->backend, &callers[i], type, response);
    arena_free(&arena);
}

static void forget_old_goals(struct actions *actions)
{
    size_t count = 0;
    for (const struct ros_goal *goal = actions->goals; goal; goal = goal->next)
        count += has_ended(goal);
    for (struct ros_goal **link = &actions->goals; *link && count > KEPT_GOALS;) {
        if (has_ended(*link)) {
            drop_goal(link);
            count--;
        } else {
            link = &(*link)->next;
        }
    }
}

/* `call` is that of the one who is to get its result, or NULL. */
static int start_goal(struct ros_node *node, const struct ros_action *action, struct ros_uuid id,
                      const void *message, const struct ros_call *call, struct report *report)
{
    struct actions *actions = actions_of(node);
    forget_old_goals(actions);
    struct ros_goal **end = &actions->goals;
    while (*end)
        end = &(*end)->next;
    struct ros_goal *goal = *end = allocate(sizeof *goal);
    text_copy(goal->action, sizeof goal->action, action->name);
    goal->type = action->type;
    goal->status = (struct ros_goal_status){{id, ros_time_of(node->now_ns)}, GOAL_EXECUTING};
    if (call)
        ros_buffer_append(&goal->callers, call, sizeof *call);
    if (action->start(node, action, goal, message, report) == 0)
        return 0;
    drop_goal(end);
    ros_warn(node, "%s rejects a goal: %s", action->name, report->error);
    return -1;
}

int ros_goal_send(struct ros_node *node, const struct ros_action *action, const void *message,
                  const struct ros_call *call, struct report *report)
{
    return start_goal(node, action, (struct ros_uuid){0}, message, call, report);
}

void ros_goal_cancel(struct ros_node *node, struct ros_goal *goal)
{
    if (goal->status.status != GOAL_EXECUTING)
        return;
    goal->status.status = GOAL_CANCELING;
    publish_status(node, goal->action);
    if (goal->cancel)
        goal->cancel(node, goal);
}

/* ---- The three services */

static struct ros_goal *find_goal(const struct ros_node *node, const struct ros_action *action,
                                  const struct ros_uuid *id)
{
    struct ros_goal *goal = ros_goals(node);
    while (goal && (strcmp(goal->action, action->name) != 0 ||
                    memcmp(&goal->status.goal_info.goal_id, id, sizeof *id) != 0))
        goal = goal->next;
    return goal;
}

static int send_goal(struct ros_node *node, const struct ros_service *service, const void *request,
                     const struct ros_call *call, struct report *report)
{
    const struct ros_action *action = service->context;
    const struct ros_uuid *id = request;
    const void *message = (const char *)request + service->type->request->fields[1].offset;
    struct ros_goal_response response = {
        !find_goal(node, action, id) && start_goal(node, action, *id, message, NULL, report) == 0,
        ros_time_of(node->now_ns)};
    node->transport->reply(node->backend, call, service->type->response, &response);
    publish_status(node, action->name);
    return 0;
}

/* A goal that is not known has the state GOAL_UNKNOWN. */
static int get_result(struct ros_node *node, const struct ros_service *service, const void *request,
                      const struct ros_call *call, struct report *report)
{
    struct ros_goal *goal = find_goal(node, service->context, request);
    const struct ros_type *type = service->type->response;
    if (goal && !has_ended(goal)) {
        if (goal->callers.size == MAX_CALLERS * sizeof *call)
            return report_error(report, NOWHERE, "%d calls wait for this result already",
                                MAX_CALLERS);
        ros_buffer_append(&goal->callers, call, sizeof *call);
        return 0;
    }
    struct arena arena = {0};
    node->transport->reply(
        node->backend, call, type,
        goal ? ros_read_cdr(goal->result.bytes, goal->result.size, type, SIZE_MAX, &arena)
             : wrap(type, NULL, &arena));
    arena_free(&arena);
    return 0;
}

/* It is for the goal with that id, and all that came up to that stamp; with neither, for all. */
static int cancel_goal(struct ros_node *node, const struct ros_service *service,
                       const void *request, const struct ros_call *call, struct report *report)
{
    enum { CANCELING, REJECTED, UNKNOWN_ID, TERMINATED };
    (void)report;
    const struct ros_action *action = service->context;
    const struct ros_goal_info *wanted = request;
    const struct ros_goal *named = find_goal(node, action, &wanted->goal_id);
    bool has_id = memcmp(&wanted->goal_id, &(struct ros_uuid){0}, sizeof wanted->goal_id) != 0;
    int64_t until_ns = ros_nanoseconds(wanted->stamp);
    until_ns = until_ns ? until_ns : has_id ? -1 : INT64_MAX;
    struct arena arena = {0};
    struct ros_goal_info *list = NULL;
    size_t count = 0;
    for (const struct ros_goal *goal = ros_goals(node); goal; goal = goal->next)
        if (!strcmp(goal->action, action->name) && !has_ended(goal) &&
            (goal == named || ros_nanoseconds(goal->status.goal_info.stamp) <= until_ns))
            *ARENA_APPEND(&arena, list, count) = goal->status.goal_info;
    int code = count ? CANCELING : !has_id ? REJECTED : named ? TERMINATED : UNKNOWN_ID;
    node->transport->reply(node->backend, call, service->type->response,
                           &(struct ros_cancel_response){(int8_t)code, {list, count}});
    for (size_t i = 0; i < count; i++)
        ros_goal_cancel(node, find_goal(node, action, &list[i].goal_id));
    arena_free(&arena);
    return 0;
}

static const char *part_name(struct ros_node *node, const struct ros_action *action,
                             const char *part)
{
    return arena_format(&node->arena, "%s/_action/%s", action->name, part);
}

static bool declare_action(struct ros_node *node, const char *name, struct ros_action action)
{
    action.name = ros_renamed(node, name);
    if (!node->transport->serve || find_action(node, action.name))
        return false;
    struct ros_action **end = &actions_of(node)->first;
    while (*end)
        end = &(*end)->next;
    struct ros_action *added = *end = ARENA_COPY(&node->arena, &action, 1);
    if (node->transport->actions)
        return true;
    const struct ros_service services[] = {
        {part_name(node, added, "send_goal"), &action.type->send_goal, send_goal, NULL, added},
        {part_name(node, added, "get_result"), &action.type->get_result, get_result, NULL, added},
        {part_name(node, added, "cancel_goal"), &ros_cancel_service, cancel_goal, NULL, added}};
    for (size_t i = 0; i < COUNT_OF(services); i++)
        ros_add_service(node, services[i]);
    added->feedback = ros_add_topic(
        node, part_name(node, added, "feedback"),
        (struct ros_topic){action.type->feedback_message, .flags = TOPIC_OF_ACTION}, NULL);
    added->status = ros_add_topic(
        node, part_name(node, added, "status"),
        (struct ros_topic){&ros_goal_statuses_type, .flags = TOPIC_OF_ACTION | TOPIC_LATCHED},
        NULL);
    return true;
}

bool ros_add_action(struct ros_node *node, struct ros_action action)
{
    const char *alias = table_get(&node->names.aliases, action.name);
    bool is_added = declare_action(node, action.name, action);
    if (is_added && alias)
        declare_action(node, alias, action);
    return is_added;
}

static void advertise(struct ros_node *node, void *state)
{
    (void)node;
    ((struct actions *)state)->first = NULL;
}

static void close_actions(struct ros_node *node, void *state)
{
    advertise(node, state);
    for (struct actions *actions = state; actions->goals;)
        drop_goal(&actions->goals);
}

const struct ros_module ros_actions_module = {sizeof(struct actions), advertise, NULL,
                                              close_actions};
