#include "adapters/fmi/import/worker.h"

#include <math.h>

#include "shm/base/clock.h"
#include "shm/base/number.h"

#define FAULT_POLL_NS (20 * MILLISECOND)

struct worker {
    const struct task *task;
    struct report *report;
    yoke_client *client;
    struct wiring wiring;
    struct instance instance;
    double step_size;
    uint64_t period, reached; /* in steps; the FMU's time is never a running sum */
    yoke_frame frame;
    bool is_over;
};

/* The end of the simulation is no failure, but it too stops what the caller was doing. */
static int check(struct worker *worker, int result)
{
    worker->is_over = result == YOKE_ERROR_STOPPED || result == YOKE_ERROR_DEAD;
    return result < 0 ? report_error(worker->report, NOWHERE, "%s", yoke_error()) : 0;
}

/* The signals of an object that has been removed read as NaN. */
static bool read_input(const struct wire *wire, const yoke_frame *frame)
{
    double value = convert(wire->conversion, yoke_values(frame, wire->signal)[wire->element]);
    return !isnan(value) && cell_store(wire->cell, value);
}

/* In realtime the frame may be overwritten while it is read, and the newest then stands in. */
static int read_inputs(struct worker *worker)
{
    const struct wiring *wiring = &worker->wiring;
    for (yoke_frame frame = worker->frame;;) {
        size_t i = 0;
        while (i < wiring->input_count && read_input(&wiring->inputs[i], &frame))
            i++;
        if (!yoke_intact(&frame)) {
            if (check(worker, yoke_latest(worker->client, &frame)) < 0)
                return -1;
            continue;
        }
        if (i == wiring->input_count)
            return 0;
        const struct wire *wire = &wiring->inputs[i];
        return report_error(worker->report, NOWHERE,
                            "the signal for its input '%s' is gone, or does not fit the type %s",
                            wire->variable, wire->cell.batch->type->name);
    }
}

static int write_outputs(const struct worker *worker)
{
    const struct wiring *wiring = &worker->wiring;
    for (const struct wire *wire = wiring->outputs; wire < wiring->outputs + wiring->output_count;
         wire++) {
        double value = convert(wire->conversion, cell_load(wire->cell));
        if (!isfinite(value))
            return report_error(worker->report, NOWHERE, "its output '%s' is %s", wire->variable,
                                NUMBER(value));
        wire->draft[wire->member] = value;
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

/* The outputs of this instant are committed first, so that the FMU and the physics go through the
 * coming period side by side. Only in realtime can there be periods to catch up on. */
static int take_turn(struct worker *worker)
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

/* A fresh instance in the middle of a run would carry on as if nothing had been lost. Realtime does
 * not wait for the first one, so there it takes the outputs of an earlier one to tell. */
static bool has_missed_the_start(const struct worker *worker)
{
    bool has_outputs = false;
    for (size_t i = 0; i < yoke_size(worker->client, worker->wiring.channel); i++)
        has_outputs |= yoke_values(&worker->frame, worker->wiring.channel)[i] != 0;
    return worker->frame.step > 0 &&
           (has_outputs || yoke_world(worker->client)->mode == YOKE_LOCKSTEP);
}

static int join(struct worker *worker)
{
    struct progress *progress = worker->task->progress;
    for (size_t i = 0; i < worker->wiring.output_count; i++) {
        struct wire *wire = &worker->wiring.outputs[i];
        if (check(worker, yoke_claim(worker->client, wire->claim, &wire->draft, NULL)) < 0)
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
    if (wiring_connect(&worker->wiring, task->settings, task->description, worker->client) < 0)
        return EXIT_BAD_INPUT;
    if (instance_load(&worker->instance) < 0) {
        report_keep(worker->report, options_place("file", NULL), "FMU '%s': %s",
                    task->settings->fmu, worker->report->error);
        return EXIT_BAD_INPUT;
    }
    if (task->settings->check) {
        worker->is_over =
            check(worker, yoke_latest(worker->client, &worker->frame)) == 0 && start(worker) == 0;
    } else if (join(worker) == 0) {
        while (take_turn(worker) == 0)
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
                          &worker.wiring.exchange,      task->settings->log, description->arena,
                          .report = description->report};
    int status = work(&worker);
    if (worker.is_over)
        instance_end(&worker.instance);
    yoke_detach(worker.client);
    return worker.is_over ? 0 : status;
}
