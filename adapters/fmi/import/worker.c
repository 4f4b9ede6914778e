#include "adapters/fmi/import/worker.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "shm/base/clock.h"
#include "shm/base/launched.h"
#include "shm/base/number.h"
#include "shm/base/shown_copy.h"

#define FAULT_POLL_NS (20 * MILLISECOND)

struct worker {
    const struct task *task;
    struct report *report;
    yoke_client *client;
    struct connections connections;
    struct instance instance;
    double step_size;
    uint64_t period, began, reached; /* in steps; the FMU's time is never a running sum */
    struct arena saved;              /* the state that the last snapshot was given */
    yoke_frame frame;
    bool is_over;
};

/* What a snapshot holds before the FMU's own bytes. */
struct state_head {
    uint64_t began, reached, ended;
};

/* Yields the result of a call into the FMU's code, which the parent times. */
#define TIMED(worker, call) ((worker)->task->progress->calls++, returned((worker), (call)))

static int returned(const struct worker *worker, int result)
{
    worker->task->progress->calls++;
    return result;
}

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

static int start(struct worker *worker, uint64_t step)
{
    double time = worker->task->progress->time = (double)step * worker->step_size;
    worker->began = worker->reached = step;
    return read_inputs(worker) < 0 ? -1 : TIMED(worker, instance_start(&worker->instance, time));
}

/* It is called while the worker waits, so the FMU is at the end of the period that is committed. */
static int save_state(void *context, const void **bytes, size_t *size)
{
    struct worker *worker = context;
    struct state_head *head;
    arena_free(&worker->saved);
    if (TIMED(worker,
              !(head = instance_save(&worker->instance, sizeof *head, size, &worker->saved)))) {
        log_line("FMU '%s' cannot save its state: %s", worker->instance.name,
                 worker->report->error);
        return -1;
    }
    *head = (struct state_head){worker->began, worker->reached, worker->instance.ended};
    *bytes = head;
    *size += sizeof *head;
    return 0;
}

static int compare_texts(const void *one, const void *other)
{
    return strcmp(*(const char *const *)one, *(const char *const *)other);
}

/* A state has the parameters inside, and most of them cannot be set again afterwards. */
int task_keep_state(const struct task *task, yoke_client *client, yoke_state_saver *save,
                    void *context)
{
    struct arena *arena = task->description->arena;
    struct words given = task->settings->parameters;
    const char **sorted = ARENA_COPY(arena, given.items, given.count);
    qsort(sorted, given.count, sizeof *sorted, compare_texts);
    const char *identity =
        arena_format(arena, "%d %s %a %s", task->description->version, task->description->token,
                     fmax(task->settings->period, yoke_world(client)->step_size),
                     words_join(arena, sorted, given.count));
    return yoke_keep_state(client, task->settings->fmu, identity, save, context);
}

/* A restarted yoke-fmi has lost the FMU's state, and must not silently go on from an earlier one.
 * In lockstep any step after the epoch's first shows that. Realtime does not wait for the first
 * start either, so there the sign is that an earlier instance has left outputs. */
static bool has_missed_the_start(const struct worker *worker, uint64_t first_step)
{
    bool has_outputs = false;
    for (size_t i = 0; i < yoke_size(worker->client, worker->connections.channel); i++)
        has_outputs |= yoke_values(&worker->frame, worker->connections.channel)[i] != 0;
    return worker->frame.step > first_step &&
           (has_outputs || yoke_world(worker->client)->mode == YOKE_LOCKSTEP);
}

/* Goes on from a snapshot's state, or starts afresh in the period in which the epoch began. */
static int begin_epoch(struct worker *worker, bool is_joining)
{
    struct progress *progress = worker->task->progress;
    const void *bytes;
    size_t size;
    uint64_t step;
    int result;
    while ((result = yoke_restored_state(worker->client, &bytes, &size, &step)) == YOKE_RESET)
        if (check(worker, yoke_latest(worker->client, &worker->frame)) < 0)
            return -1;
    if (check(worker, result) < 0)
        return -1;
    progress->epoch = worker->frame.epoch;
    if (is_joining && has_missed_the_start(worker, step)) {
        progress->ready = true;
        progress->time = worker->frame.time;
        return report_error(worker->report, NOWHERE,
                            "it was started in the middle of a run, without its state");
    }
    const struct state_head *head = bytes;
    if (size < sizeof *head)
        return start(worker, step - step % worker->period);
    if (start(worker, head->began) < 0 ||
        TIMED(worker, instance_restore(&worker->instance, head + 1, size - sizeof *head)) < 0)
        return -1;
    worker->reached = head->reached;
    worker->instance.ended = head->ended;
    return 0;
}

static int advance_to(struct worker *worker, uint64_t step)
{
    while (worker->reached + worker->period <= step && !worker->instance.ended) {
        double time = worker->task->progress->time = (double)worker->reached * worker->step_size;
        double span = (double)worker->period * worker->step_size;
        if (TIMED(worker, instance_step(&worker->instance, time, span)) < 0)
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
    if (worker->frame.epoch != worker->task->progress->epoch && begin_epoch(worker, false) < 0)
        return -1;
    if (worker->reached > worker->frame.step) /* a restore has given this period's outputs back */
        return check(worker, yoke_commit(worker->client)) < 0 ? -1 : await_frame(worker);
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

static int join(struct worker *worker)
{
    struct progress *progress = worker->task->progress;
    for (size_t i = 0; i < worker->connections.output_count; i++) {
        struct connection *connection = &worker->connections.outputs[i];
        if (check(worker, yoke_claim(worker->client, connection->claim, &connection->draft, NULL)) <
            0)
            return -1;
    }
    yoke_state_saver *save = worker->task->description->serialises ? save_state : NULL;
    if (check(worker, task_keep_state(worker->task, worker->client, save, worker)) < 0 ||
        check(worker, yoke_latest(worker->client, &worker->frame)) < 0 ||
        begin_epoch(worker, true) < 0)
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
                          : attach_tool(settings->simulation, &options, &worker->client)) < 0)
        return -1;
    if (yoke_copies(worker->client))
        return report_error(worker->report, NOWHERE, UNFIT_FOR_COPIES, "fmi");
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
    if (TIMED(worker, instance_load(&worker->instance)) < 0)
        return report_exit(EXIT_BAD_INPUT, worker->report, options_place("file", NULL),
                           "FMU '%s': %s", task->settings->fmu, worker->report->error);
    if (task->settings->check) {
        worker->is_over = check(worker, yoke_latest(worker->client, &worker->frame)) == 0 &&
                          start(worker, 0) == 0;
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
    arena_free(&worker.saved);
    return worker.is_over ? 0 : status;
}
