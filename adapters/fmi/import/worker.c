#include "adapters/fmi/import/worker.h"

#include <math.h>

#include "shm/base/clock.h"
#include "shm/base/number.h"

#define FAULT_POLL_NS (20 * MILLISECOND)

struct worker {
    const struct task *task;
    struct report *report;
    yoke_client *client;
    struct connections connections;
    struct instance instance;
    double step_size;
    uint64_t period, reached; /* in steps; the FMU's time is never a running sum */
    yoke_frame frame;
    bool is_over;
};

/* Returns -1 for an error, and also for the end of the simulation, which sets `is_over`. */
static int check(struct worker *worker, int result)
{
    worker->is_over = result == YOKE_ERROR_STOPPED || result == YOKE_ERROR_DEAD;
    return result < 0 ? report_error(worker->report, NOWHERE, "%s", yoke_error()) : 0;
}

/* The signals of an object that has been removed read as NaN. */
static bool read_input(const struct connection *connection, const yoke_frame *frame)
{
    double value = convert(connection->conversion,
                           yoke_values(frame, connection->signal)[connection->element]);
    return !isnan(value) && cell_store(connection->cell, value);
}

/* In realtime the frame may be overwritten while it is read; then the newest is read instead. */
static int read_inputs(struct worker *worker)
{
    const struct connections *connections = &worker->connections;
    for (yoke_frame frame = worker->frame;;) {
        size_t i = 0;
        while (i < connections->input_count && read_input(&connections->inputs[i], &frame))
            i++;
        if (!yoke_intact(&frame)) {
            if (check(worker, yoke_latest(worker->client, &frame)) < 0)
                return -1;
            continue;
        }
        if (i == connections->input_count)
            return 0;
        const struct connection *connection = &connections->inputs[i];
        return report_error(worker->report, NOWHERE,
                            "the signal for its input '%s' is gone, or does not fit the type %s",
                            connection->variable, connection->cell.batch->type->name);
    }
}

static int write_outputs(const struct worker *worker)
{
    const struct connections *connections = &worker->connections;
    for (const struct connection *connection = connections->outputs;
         connection < connections->outputs + connections->output_count; connection++) {
        double value = convert(connection->conversion, cell_load(connection->cell));
        if (!isfinite(value))
            return report_error(worker->report, NOWHERE, "its output '%s' is %s",
                                connection->variable, NUMBER(value));
        connection->draft[connection->index] = value;
    }
    return 0;
}

static int start(struct worker *worker)
{
    worker->reached = 0;
    worker->task->progress->epoch = worker->frame.epoch;
    worker->task->progress->time = 0;
    return read_inputs(worker) < 0 ? -1 : instance_start(&worker->instance);
}

static int advance_to(struct worker *worker, uint64_t step)
{
    while (worker->reached + worker->period <= step && !worker->instance.ended) {
        double time = worker->task->progress->time = (double)worker->reached * worker->step_size;
        if (instance_step(&worker->instance, time, (double)worker->period * worker->step_size) < 0)
            return -1;
        worker->reached += worker->period;
    }
    return 0;
}

/* A faulted world may yet be reset. */
static int await_frame(struct worker *worker)
{
    int result;
    while ((result = yoke_wait(worker->client, -1, &worker->frame)) == YOKE_ERROR_FAULTED)
        clock_sleep_until(clock_now() + FAULT_POLL_NS);
    return check(worker, result);
}

/* Commits the current outputs before it steps the FMU, so that the FMU and the physics compute the
 * coming period in parallel. Only in realtime can there be earlier periods to catch up on. */
static int run_period(struct worker *worker)
{
    if (worker->frame.epoch != worker->task->progress->epoch && start(worker) < 0)
        return -1;
    if (advance_to(worker, worker->frame.step) < 0)
        return -1;
    if (worker->instance.ended) {
        log_line("FMU '%s' ends the simulation at %s s", worker->instance.name,
                 NUMBER(worker->frame.time));
        worker->is_over = true;
        yoke_stop(worker->client);
        return -1;
    }
    if (read_inputs(worker) < 0 || write_outputs(worker) < 0 ||
        check(worker, yoke_commit(worker->client)) < 0 ||
        advance_to(worker, worker->frame.step + worker->period) < 0)
        return -1;
    return await_frame(worker);
}

/* A restarted yoke-fmi has lost the FMU's state, and must not silently go on from the initial one.
 * In lockstep any step above 0 shows that. Realtime does not wait for the first start either, so
 * there the sign is that an earlier instance has left outputs. */
static bool has_missed_the_start(const struct worker *worker)
{
    bool has_outputs = false;
    for (size_t i = 0; i < yoke_size(worker->client, worker->connections.channel); i++)
        has_outputs |= yoke_values(&worker->frame, worker->connections.channel)[i] != 0;
    return worker->frame.step > 0 &&
           (has_outputs || yoke_world(worker->client)->mode == YOKE_LOCKSTEP);
}

static int join(struct worker *worker)
{
    struct progress *progress = worker->task->progress;
    for (size_t i = 0; i < worker->connections.output_count; i++) {
        struct connection *connection = &worker->connections.outputs[i];
        if (check(worker, yoke_claim(worker->client, connection->claim, &connection->draft, NULL)) <
            0)
            return -1;
    }
    if (check(worker, yoke_latest(worker->client, &worker->frame)) < 0)
        return -1;
    if (has_missed_the_start(worker)) {
        *progress = (struct progress){true, worker->frame.epoch, worker->frame.time, ""};
        return report_error(worker->report, NOWHERE,
                            "it was started in the middle of a run, without its state");
    }
    if (start(worker) < 0)
        return -1;
    progress->ready = true;
    if (check(worker, yoke_announce(worker->client, "")) < 0)
        return -1;
    return worker->task->resume ? check(worker, yoke_resume(worker->client)) : 0;
}

static int open_simulation(struct worker *worker)
{
    const struct settings *settings = worker->task->settings;
    yoke_options options = yoke_default_options();
    options.name = settings->fmu;
    options.period = settings->period;
    if (check(worker, settings->check
                          ? yoke_open_file(settings->check, &worker->client)
                          : yoke_attach(settings->simulation, &options, &worker->client)) < 0)
        return -1;
    worker->step_size = yoke_world(worker->client)->step_size;
    worker->period =
        (uint64_t)fmax(1, fmin(round(settings->period / worker->step_size), UINT32_MAX));
    return 0;
}

static int work(struct worker *worker)
{
    const struct task *task = worker->task;
    if (open_simulation(worker) < 0)
        return EXIT_RUN_FAILED;
    if (connections_build(&worker->connections, task->settings, task->description, worker->client) <
        0)
        return EXIT_BAD_INPUT;
    if (instance_load(&worker->instance) < 0)
        return report_exit(EXIT_BAD_INPUT, worker->report, options_place("file", NULL),
                           "FMU '%s': %s", task->settings->fmu, worker->report->error);
    if (task->settings->check) {
        worker->is_over =
            check(worker, yoke_latest(worker->client, &worker->frame)) == 0 && start(worker) == 0;
    } else if (join(worker) == 0) {
        while (run_period(worker) == 0)
            continue;
    }
    return EXIT_RUN_FAILED;
}

int worker_run(const struct task *task)
{
    const struct description *description = task->description;
    struct worker worker = {.task = task, .report = description->report};
    worker.instance =
        (struct instance){task->settings->fmu,          task->folder,        description,
                          &worker.connections.exchange, task->settings->log, description->arena,
                          .report = description->report};
    int status = work(&worker);
    if (worker.is_over)
        instance_end(&worker.instance);
    yoke_detach(worker.client);
    return worker.is_over ? 0 : status;
}
