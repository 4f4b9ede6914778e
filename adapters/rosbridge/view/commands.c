/* Sliders and contacts. They have a worker of their own, since they wait for a stopped controller
 * and pause must not wait behind them. */
#include <string.h>

#include "adapters/rosbridge/bridge/worker.h"
#include "adapters/rosbridge/view/view.h"
#include "shm/base/text.h"

enum { MAX_CONTACTS = 256 };

struct move {
    struct job job;
    char name[2 * NAME_BYTES];
    double value;
};

struct search {
    struct job job;
    size_t count;
    yoke_contact contacts[MAX_CONTACTS];
};

_Static_assert(sizeof(struct search) <= MAX_JOB_BYTES, "a job must fit the worker's room");

static int set_control(yoke_client *client, void *whole)
{
    const struct move *move = whole;
    return yoke_set(client, &(yoke_override){move->name, &move->value, 1}, 1);
}

static int set_joint(yoke_client *client, void *whole)
{
    const struct move *move = whole;
    return yoke_set_joint_position(client, move->name, 0, move->value);
}

static int answer_move(struct bridge *bridge, const struct service *service,
                       const struct call *call, const cJSON *arguments, struct report *report)
{
    const char *control = cJSON_GetStringValue(view_argument(arguments, "control"));
    const char *name = control ? control : cJSON_GetStringValue(view_argument(arguments, "joint"));
    struct move move = {{sizeof move, control ? set_control : set_joint, .call = *call},
                        .value = cJSON_GetNumberValue(view_argument(arguments, "value"))};
    if (!name || strlen(name) >= sizeof move.name || !isfinite(move.value) ||
        (control && !strstr(control, "/control[")))
        return report_error(report, NOWHERE,
                            "the arguments are wrong; expected a finite value, and a control "
                            "OBJECT/control[LABEL] or a joint OBJECT/JOINT");
    text_copy(move.name, sizeof move.name, name);
    return worker_give(bridge, service->context, &move.job, report);
}

static int find_contacts(yoke_client *client, void *whole)
{
    struct search *search = whole;
    int count = yoke_contacts(client, search->contacts, MAX_CONTACTS);
    search->count = count < 0 ? 0 : (size_t)count;
    return count;
}

static void tell_contacts(struct json *json, const void *whole)
{
    const struct search *search = whole;
    json_whole(json, "count", search->count);
    json_begin_array(json, "contacts");
    for (size_t i = 0; i < search->count && i < MAX_CONTACTS; i++) {
        json_begin_object(json, NULL);
        json_numbers(json, "position", search->contacts[i].position, 3);
        json_numbers(json, "force", search->contacts[i].force, 3);
        json_end_object(json);
    }
    json_end_array(json);
}

static int answer_contacts(struct bridge *bridge, const struct service *service,
                           const struct call *call, const cJSON *arguments, struct report *report)
{
    (void)arguments;
    struct search search = {.job = {sizeof search, find_contacts, tell_contacts, .call = *call}};
    return worker_give(bridge, service->context, &search.job, report);
}

static int take_step(yoke_client *client, void *whole)
{
    (void)whole;
    return yoke_advance(client, 1);
}

/* A step may wait for a controller. On this worker, Resume and Reset do not wait behind it. */
static int answer_step(struct bridge *bridge, const struct service *service,
                       const struct call *call, const cJSON *arguments, struct report *report)
{
    (void)arguments;
    struct job job = {sizeof job, take_step, .call = *call};
    return worker_give(bridge, service->context, &job, report);
}

static int offer_commands(struct bridge *bridge, void *state, struct report *report)
{
    (void)report;
    view_offer(bridge, "/view/move", answer_move, state);
    view_offer(bridge, "/view/step", answer_step, state);
    view_offer(bridge, "/view/contacts", answer_contacts, state);
    return 0;
}

const struct part view_commands_part = {sizeof(struct worker), offer_commands, worker_tend,
                                        worker_close};
