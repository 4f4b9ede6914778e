/* Pause, resume, step and reset as services. */
#include "adapters/rosbridge/bridge/worker.h"
#include "shm/base/text.h"

enum action { PAUSE, RESUME, STEP, RESET };

static const struct command {
    const char *name;
    enum action action;
} COMMANDS[] = {
    {"/sim/pause", PAUSE}, {"/sim/resume", RESUME}, {"/sim/step", STEP}, {"/sim/reset", RESET}};

struct order {
    struct job job;
    enum action action;
    uint64_t steps;
};

static int carry_out(yoke_client *client, void *whole)
{
    const struct order *order = whole;
    switch (order->action) {
    case PAUSE:
        return yoke_pause(client);
    case RESUME:
        return yoke_resume(client);
    case STEP:
        return yoke_advance(client, order->steps);
    default:
        return yoke_reset(client, NULL, NULL, 0);
    }
}

static int answer(struct bridge *bridge, const struct service *service, const struct call *call,
                  const cJSON *arguments, struct report *report)
{
    struct order order = {{sizeof order, carry_out, .call = *call},
                          .action = ((const struct command *)service->row)->action};
    const cJSON *given = order.action == STEP ? call_argument(arguments, "steps", 0) : NULL;
    double steps = given ? cJSON_GetNumberValue(given) : 1;
    if (cJSON_GetArraySize(arguments) > (given != NULL) ||
        !(steps >= 0 && steps <= 1e9 && steps == floor(steps)))
        return report_error(report, NOWHERE, "the arguments are wrong; %s takes %s", service->name,
                            order.action == STEP ? "'steps', a whole number up to 1e9" : "none");
    if (order.action == STEP && bridge->time == TIME_FOLLOW) {
        text_copy(order.job.message, sizeof order.job.message,
                  "time follows the stamps; publish a later one");
        job_reply(bridge, &order.job);
        return 0;
    }
    order.steps = (uint64_t)steps;
    return worker_give(bridge, service->context, &order.job, report);
}

static int offer_commands(struct bridge *bridge, void *state, struct report *report)
{
    (void)report;
    struct service service = {
        .package = "std_srvs", .type = "Trigger", .answer = answer, .context = state};
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++) {
        service.row = &COMMANDS[i];
        bridge_offer_service(bridge, COMMANDS[i].name, service);
    }
    return 0;
}

const struct part commands_part = {sizeof(struct worker), offer_commands, worker_tend,
                                   worker_close};
