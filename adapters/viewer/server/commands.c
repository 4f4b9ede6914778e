/* Sliders, contacts and Step. They can block on a stopped controller, so they have a worker of
 * their own, and Pause, Resume and Reset do not queue behind them. */
#include <string.h>

#include "adapters/lib/ros/worker.h"
#include "adapters/viewer/server/view.h"
#include "shm/base/text.h"

enum { MAX_CONTACTS = 256 };

struct move {
    struct job job;
    char name[2 * NAME_BYTES];
    double value;
    bool is_control;
};

struct search {
    struct job job;
    size_t count;
    yoke_contact contacts[MAX_CONTACTS];
};

_Static_assert(sizeof(struct search) <= MAX_JOB_BYTES, "a job must fit the worker's buffer");

static int submit(const struct invocation *in, struct job *job)
{
    job->call = in->call.opaque;
    return worker_submit(in->node, in->service->context, job, in->report) < 0 ? -1 : REPLY_LATER;
}

static int apply_move(yoke_client *client, void *whole)
{
    const struct move *move = whole;
    return move->is_control ? yoke_set(client, &(yoke_override){move->name, &move->value, 1}, 1)
                            : yoke_set_joint_position(client, move->name, 0, move->value);
}

static int answer_move(const struct invocation *in)
{
    const char *control = cJSON_GetStringValue(view_argument(in, "control"));
    const char *name = control ? control : cJSON_GetStringValue(view_argument(in, "joint"));
    struct move move = {{sizeof move, .run = apply_move},
                        .is_control = control != NULL,
                        .value = cJSON_GetNumberValue(view_argument(in, "value"))};
    if (!name || strlen(name) >= sizeof move.name || !isfinite(move.value) ||
        (control && !strstr(control, "/control[")))
        return report_error(in->report, NOWHERE,
                            "the arguments are wrong; expected a finite value, and a control "
                            "OBJECT/control[LABEL] or a joint OBJECT/JOINT");
    text_copy(move.name, sizeof move.name, name);
    return submit(in, &move.job);
}

static int find_contacts(yoke_client *client, void *whole)
{
    struct search *search = whole;
    int count = yoke_contacts(client, search->contacts, MAX_CONTACTS);
    search->count = count < 0 ? 0 : (size_t)count;
    return count;
}

static void reply_contacts(struct ros_node *node, const void *whole)
{
    const struct search *search = whole;
    union call call = {.opaque = search->job.call};
    struct packet *packet = reply_begin(node->backend, &call);
    struct json *json = &packet->buffer.json;
    json_bool(json, "success", search->job.success);
    json_text(json, "message", search->job.message);
    json_whole(json, "count", search->count);
    json_begin_array(json, "contacts");
    for (size_t i = 0; i < search->count && i < MAX_CONTACTS; i++) {
        json_begin_object(json, NULL);
        json_numbers(json, "position", search->contacts[i].position, 3);
        json_numbers(json, "force", search->contacts[i].force, 3);
        json_end_object(json);
    }
    json_end_array(json);
    reply_send(node->backend, &call, packet);
}

static int answer_contacts(const struct invocation *in)
{
    struct search search = {.job = {sizeof search, .run = find_contacts, .reply = reply_contacts}};
    return submit(in, &search.job);
}

static int take_step(yoke_client *client, void *whole)
{
    (void)whole;
    return yoke_advance(client, 1);
}

static int answer_step(const struct invocation *in)
{
    struct job job = {sizeof job, .run = take_step};
    return submit(in, &job);
}

static void advertise(struct ros_node *node, void *state)
{
    view_serve(node, "/view/move", answer_move, state);
    view_serve(node, "/view/step", answer_step, state);
    view_serve(node, "/view/contacts", answer_contacts, state);
}

const struct ros_module view_commands_module = {sizeof(struct worker), advertise, worker_poll,
                                                worker_close};
