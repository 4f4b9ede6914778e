/* Pause, resume, step and reset as services. */
#include "adapters/lib/ros/worker.h"

struct command_job {
    struct job job;
    int (*simple)(yoke_client *client); /* NULL for a step */
    uint32_t steps;
};

static int reset(yoke_client *client)
{
    return yoke_reset(client, NULL, NULL, 0);
}

static const struct command {
    const char *name;
    int (*simple)(yoke_client *client);
} COMMANDS[] = {{"/sim/pause", yoke_pause},
                {"/sim/resume", yoke_resume},
                {"/sim/step", NULL},
                {"/sim/reset", reset}};

static int execute(yoke_client *client, void *whole)
{
    const struct command_job *job = whole;
    return job->simple ? job->simple(client) : yoke_advance(client, job->steps);
}

static int answer(struct ros_node *node, const struct ros_service *service, const void *request,
                  const struct ros_call *call, struct report *report)
{
    const struct command *command = service->row;
    struct command_job job = {{sizeof job, execute, .call = *call}, .simple = command->simple};
    if (!job.simple && (job.steps = ((const struct ros_step_request *)request)->steps) > 1000000000)
        return report_error(report, NOWHERE,
                            "'steps' is too large; expected a whole number up to 1e9");
    if (job.simple || node->time != TIME_FOLLOW)
        return worker_submit(node, service->context, &job.job, report);
    job_reply(node, &(struct job){.call = *call,
                                  .message = "time follows the stamps; publish a later one"});
    return 0;
}

static void advertise(struct ros_node *node, void *state)
{
    for (const struct command *row = COMMANDS; row < COMMANDS + COUNT_OF(COMMANDS); row++) {
        const struct ros_service_type *type =
            row->simple ? &ros_trigger_service : &ros_step_service;
        ros_add_service(node, (struct ros_service){row->name, type, answer, row, state});
    }
}

const struct ros_module ros_commands_module = {sizeof(struct worker), advertise, worker_poll,
                                               worker_close};
