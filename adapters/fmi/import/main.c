/* yoke-fmi: runs one FMU of a scene as a controller. The FMU's own code runs in a child process
 * (worker.c). If that fails, crashes or hangs, this one faults the world, and starts a new
 * worker after a reset. The folder uses the public API, shm/base, libzip and the XML reader. */
#include <errno.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#include "adapters/fmi/import/archive.h"
#include "adapters/fmi/import/worker.h"
#include "shm/base/clock.h"
#include "shm/base/number.h"
#include "shm/base/process.h"
#include "shm/base/text.h"

#define RESET_POLL_NS (20 * MILLISECOND)
#define DEFAULT_TIMEOUT 60.0
#define TICK_SECONDS 0.1
#define AT(member) offsetof(struct settings, member)

static const struct usage USAGE = {
    "yoke fmi --fmu NAME --file FILE [FLAGS]",
    "Runs one FMU of a scene's `fmus`. `yoke run` starts it, and `yoke check` lists its flags.\n"
    "To make an FMU of a scene, see `yoke fmu --help`.\n",
    (const struct flag[]){
        NAME_FLAG(AT(simulation)),
        {"fmu", FLAG_TEXT, AT(fmu), "NAME", "the FMU's name in the scene"},
        {"file", FLAG_TEXT, AT(file), "FILE", "its archive"},
        {"period", FLAG_NUMBER, AT(period), "SECONDS", "of its steps; default: the scene's step"},
        {"parameter", FLAG_LIST, AT(parameters), "X=VALUE", "set before initialisation"},
        {"input", FLAG_LIST, AT(inputs), "X=SIGNAL", "set before each step"},
        {"output", FLAG_LIST, AT(outputs), "X=CONTROL", "in the scene's order; X= only shows it"},
        {"unit", FLAG_LIST, AT(units), "X=UNIT", "in place of the unit that the FMU gives X"},
        {"peer", FLAG_LIST, AT(peers), "X=Y=[UNIT]=FILE", "the input X comes from Y in this FMU"},
        {"timeout", FLAG_NUMBER, AT(timeout), "SECONDS",
         "for each call; default 60, and 0 is none"},
        {"log", FLAG_SWITCH, AT(log), NULL, "print the FMU's debug messages too"},
        {"check", FLAG_TEXT, AT(check), "SEGMENT", "only initialise it, against this copy"},
        {0},
    },
};

static const int ENDINGS[] = {SIGTERM, SIGINT, SIGHUP, SIGQUIT};
static volatile sig_atomic_t signalled, worker_pid;

static void on_signal(int number)
{
    signalled = number;
    if (worker_pid > 0)
        kill(worker_pid, SIGKILL);
}

static void handle_endings(void (*handler)(int))
{
    for (size_t i = 0; i < COUNT_OF(ENDINGS); i++)
        sigaction(ENDINGS[i], &(struct sigaction){.sa_handler = handler}, NULL);
}

/* Shared with the worker. The FMU's code may call exit(), even with 0, so the worker's result
 * cannot travel in its exit status. */
struct outcome {
    struct progress progress;
    int status; /* -1 unless the worker came to its end */
};

/* Times the worker's calls into the FMU, and how long a signal has stopped it. It counts ticks
 * rather than read a clock, so that the time for which the whole run was suspended does not count.
 */
static struct {
    const struct progress *progress;
    _Atomic uint64_t calls, ticks, most_ticks;
    _Atomic bool is_stopped;
} watchdog;

static void on_tick(int number)
{
    (void)number;
    if (watchdog.ticks >= watchdog.most_ticks)
        return; /* it has been killed, and the cause must stay */
    uint64_t calls = watchdog.progress->calls;
    watchdog.is_stopped = worker_pid > 0 && process_is_stopped(worker_pid);
    bool hangs = (calls % 2 || watchdog.is_stopped) && calls == watchdog.calls;
    watchdog.ticks = hangs ? watchdog.ticks + 1 : 0;
    watchdog.calls = calls;
    if (watchdog.ticks >= watchdog.most_ticks && worker_pid > 0)
        kill(worker_pid, SIGKILL);
}

/* Returns its wait status. A time-out of 0 is none. */
static int await_worker(const struct progress *progress, double timeout, bool *timed_out)
{
    struct timeval tick = {.tv_usec = timeout > 0 ? (suseconds_t)(TICK_SECONDS * 1e6) : 0};
    watchdog.progress = progress;
    watchdog.ticks = 0;
    watchdog.most_ticks = (uint64_t)fmax(1, fmin(ceil(timeout / TICK_SECONDS), 1e15));
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_tick}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){tick, tick}, NULL);
    int wait_status = process_wait(worker_pid);
    worker_pid = 0;
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    *timed_out = watchdog.ticks >= watchdog.most_ticks;
    return wait_status;
}

/* Returns an exit status; unless that is 0, the progress says what failed. */
static int run_worker(const struct task *task, struct outcome *outcome)
{
    char *failure = outcome->progress.failure;
    size_t size = sizeof outcome->progress.failure;

    outcome->status = -1;
    outcome->progress.calls = 0;
    pid_t pid = process_fork(&(struct process_options){.parent_death_signal = SIGKILL});
    if (pid == 0) {
        int status = worker_run(task);
        text_copy(failure, size, task->description->report->error);
        outcome->status = status;
        fflush(NULL);
        _exit(0);
    }
    if (pid < 0) {
        snprintf(failure, size, "cannot start its process: %s", strerror(errno));
        return EXIT_RUN_FAILED;
    }
    worker_pid = pid;
    if (signalled)
        kill(pid, SIGKILL);
    bool timed_out;
    int wait_status = await_worker(&outcome->progress, task->settings->timeout, &timed_out);
    failure[size - 1] = '\0';
    if (signalled || outcome->status >= 0)
        return signalled ? 0 : outcome->status;
    if (timed_out)
        snprintf(failure, size, "%s its 'timeout' of %s s",
                 watchdog.is_stopped ? "its process was suspended for"
                                     : "it did not return from a call within",
                 NUMBER(task->settings->timeout));
    else
        snprintf(failure, size, "it %s", PROCESS_ENDING(wait_status));
    return EXIT_RUN_FAILED;
}

/* Faults the world, and stands in for the FMU's state meanwhile. Realtime is paused too, so that
 * after the reset it waits for the new worker. Returns true after a reset or a restore, and false
 * if the simulation ends first. */
static bool hold_until_reset(struct task *task)
{
    const struct progress *progress = task->progress;
    const char *name = task->settings->fmu;
    yoke_options options = yoke_default_options();
    options.name = arena_format(task->description->arena, "%s (failed)", name);
    options.role = YOKE_OBSERVER;
    options.attach_timeout = 0;
    yoke_client *client;
    yoke_frame frame;
    int result = yoke_attach(task->settings->simulation, &options, &client);
    task->resume = result == YOKE_OK && yoke_world(client)->mode == YOKE_REALTIME &&
                   yoke_status(client)->state != YOKE_PAUSED && yoke_pause(client) == YOKE_OK;
    const char *fault = arena_format(task->description->arena,
                                     "FMU '%s' failed at %s s: %s; a reset brings it back", name,
                                     NUMBER(progress->time), progress->failure);
    if (result == YOKE_OK) {
        task_keep_state(task, client, NULL, NULL);
        yoke_announce(client, "");
    }
    bool is_reset =
        result == YOKE_OK && yoke_latest(client, &frame) >= 0 && frame.epoch != progress->epoch;
    if (result != YOKE_OK || is_reset || yoke_fault(client, fault) != YOKE_OK)
        log_line("%s", fault); /* else the kernel has */
    while (result == YOKE_OK && !is_reset && !signalled &&
           yoke_status(client)->state != YOKE_DEAD) {
        clock_sleep_until(clock_now() + RESET_POLL_NS);
        is_reset = yoke_latest(client, &frame) >= 0 && frame.epoch != progress->epoch;
    }
    if (is_reset)
        task->progress->epoch = frame.epoch;
    yoke_detach(client);
    return is_reset;
}

static int supervise_worker(struct task *task, struct report *report)
{
    struct outcome *outcome =
        mmap(NULL, sizeof *outcome, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (outcome == MAP_FAILED)
        return report_exit(EXIT_RUN_FAILED, report, NOWHERE, "cannot map memory: %s",
                           strerror(errno));
    const struct progress *progress = task->progress = &outcome->progress;
    int status;
    do
        status = run_worker(task, outcome);
    while (status != 0 && progress->ready && hold_until_reset(task));
    if (status == EXIT_BAD_INPUT && !progress->ready)
        report_keep(report, NOWHERE, "%s", progress->failure);
    else if (status != 0 && !progress->ready)
        report_keep(report, options_place("fmu", NULL), "FMU '%s' failed to start: %s",
                    task->settings->fmu, progress->failure);
    munmap(outcome, sizeof *outcome);
    return status;
}

static int run(char **words, struct description *description, struct arena *arena,
               struct report *report)
{
    struct settings settings = {.timeout = DEFAULT_TIMEOUT};
    struct arguments found;
    int result = options_parse(&USAGE, words, &settings, &found, arena, report);
    if (result != 0)
        return result == OPTIONS_HELP ? 0 : EXIT_BAD_INPUT;
    if (!settings.fmu || !settings.file || !settings.outputs.count || found.operands.count ||
        found.rest)
        return report_exit(
            EXIT_BAD_INPUT, report, options_place("fmu", NULL),
            "yoke fmi needs --fmu, --file and --output; list the FMU under the scene's "
            "'fmus', and `yoke run` gives them");
    struct place place = options_place("file", NULL);
    if (read_fmu_description(settings.file, place, description, arena, report) < 0)
        return EXIT_BAD_INPUT;
    handle_endings(on_signal);
    signal(SIGCHLD, SIG_DFL);
    struct scratch folder;
    if (archive_unpack(settings.file, &folder, arena, report) < 0)
        return report_exit(EXIT_BAD_INPUT, report, place, "%s", report->error);
    struct task task = {&settings, description, .folder = folder.path};
    int status = supervise_worker(&task, report);
    scratch_remove(&folder);
    return status;
}

int main(int count, char **words)
{
    struct arena arena = {0};
    struct report report = {.warnings = stderr};
    struct description description = {0};
    int status = run(words + (count > 0), &description, &arena, &report);
    if (report.error[0])
        log_line("%s", report.error);
    arena_free(&arena);
    if (signalled) { /* status 0 would tell `yoke run` not to restart it */
        handle_endings(SIG_DFL);
        raise(signalled);
    }
    return status;
}
