/* Goals, feedback and results, as the protocol's own operations. */
#include <string.h>

#include "adapters/lib/rosbridge/broker.h"
#include "shm/base/text.h"

static struct packet *begin_about(struct broker *broker, const char *op, const union call *call)
{
    struct packet *packet = packet_begin(&broker->pool, op, call->id);
    json_text(&packet->buffer.json, "action", call->service);
    return packet;
}

/* A peer that does not read loses feedback, and never a result. */
static void send_feedback(void *backend, const struct ros_call *opaque, const struct ros_type *type,
                          const void *feedback)
{
    enum { MAX_UNREAD = 256 };
    const union call *call = &(union call){.opaque = *opaque};
    const struct peer *peer = broker_caller(backend, call);
    if (!call->wants_feedback || !peer || peer->replies.count >= MAX_UNREAD)
        return;
    struct packet *packet = begin_about(backend, "action_feedback", call);
    ros_write_json(&packet->buffer, "values", type, feedback, peer->broker->version);
    reply_packet(backend, call, packet_end(packet));
}

static void send_result(void *backend, const struct ros_call *opaque, enum ros_goal_state state,
                        const struct ros_type *type, const void *result)
{
    const union call *call = &(union call){.opaque = *opaque};
    struct packet *packet = begin_about(backend, "action_result", call);
    ros_write_json(&packet->buffer, "values", type, result, ((struct broker *)backend)->version);
    json_whole(&packet->buffer.json, "status", state);
    json_bool(&packet->buffer.json, "result", true);
    reply_packet(backend, call, packet_end(packet));
}

const struct ros_action_transport rosbridge_actions = {send_feedback, send_result};

/* A rosbridge_server has accepted the goal already, and takes only a result with values. */
void goal_refuse(struct broker *broker, const union call *call, const char *reason)
{
    static const struct ros_field no_fields;
    if (broker_caller(broker, call)->is_server) {
        send_result(broker, &call->opaque, GOAL_ABORTED, &(struct ros_type){.fields = &no_fields},
                    "");
        return;
    }
    struct packet *packet = begin_about(broker, "action_result", call);
    json_text(&packet->buffer.json, "values", reason);
    json_whole(&packet->buffer.json, "status", GOAL_UNKNOWN);
    json_bool(&packet->buffer.json, "result", false);
    reply_packet(broker, call, packet_end(packet));
}

static const struct ros_action *broker_action(const struct broker *broker, const char *name)
{
    const struct ros_action *action = ros_actions(broker->node);
    while (action && !names_match(action->name, name))
        action = action->next;
    return action;
}

char *action_type_name(char name[ROS_NAME_BYTES], const struct ros_action *action)
{
    snprintf(name, ROS_NAME_BYTES, "%s/action/%s", action->type->package, action->type->name);
    return name;
}

/* A header without a stamp gets 0, which to an action means "when it comes". */
int goal_send(struct broker *broker, const union call *call, const cJSON *arguments,
              struct report *report)
{
    const struct ros_action *action = broker_action(broker, call->service);
    if (!action) {
        struct hint hint = {.wrong = call->service};
        for (action = ros_actions(broker->node); action; action = action->next)
            hint_offer(&hint, action->name);
        return report_error(report, NOWHERE, "there is no action '%.80s'; %s", call->service,
                            hint_text(&hint));
    }
    struct arena arena = {0};
    const void *goal =
        ros_read_arguments(arguments, action->type->goal,
                           (struct ros_defaults){.version = broker->version}, &arena, report);
    int result = goal ? ros_goal_send(broker->node, action, goal, &call->opaque, report) : -1;
    arena_free(&arena);
    return result;
}

bool goal_cancel(struct broker *broker, const union call *call)
{
    for (struct ros_goal *goal = ros_goals(broker->node); goal; goal = goal->next) {
        const union call *sent = (const void *)goal->callers.bytes;
        if (sent->peer == call->peer && !strcmp(sent->id, call->id) &&
            names_match(goal->action, call->service) && goal->status.status == GOAL_EXECUTING) {
            ros_goal_cancel(broker->node, goal);
            return true;
        }
    }
    return false;
}
