#include "tools/cli/supervisor.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shm/base/clock.h"
#include "shm/base/number.h"
#include "shm/base/supervisor_socket.h"
#include "tools/cli/children.h"
#include "tools/cli/progress.h"
#include "tools/cli/signals.h"
#include "tools/cli/watchdog.h"

#define LONGEST_TICK_NS (200 * MILLISECOND)
#define KERNEL_TIMEOUT_NS (5 * SECOND)

enum phase { LOADING, AWAITING_ADAPTERS, SERVING, ENDING };

struct run {
    struct cli *cli;
    const struct run_settings *settings;
    enum phase phase;
    int64_t now_ns, phase_began_ns;
    struct kernel_process kernel;
    int64_t kill_kernel_ns;
    struct children children;
    struct watchdog watchdog;
    yoke_client *client; /* read-only; stays valid after the segment is unlinked */
    struct progress progress;
    bool has_listener, commands_started;
    int interruption; /* the signal, or 0 */
    int64_t interrupted_ns;
    int failure, command_status, kernel_wait_status;
};

static void enter(struct run *run, enum phase phase)
{
    run->phase = phase;
    run->phase_began_ns = run->now_ns;
}

/* Tells the kernel that time need not wait for this child to attach. */
static void stop_waiting_for(const struct run *run, const struct child *child)
{
    char ticket[NUMBER_BYTES];
    if (run->kernel.socket >= 0)
        socket_send_words(run->kernel.socket, "ended", number_format(ticket, child->ticket), NULL);
}

static bool is_following(const struct run *run, const struct child *child)
{
    const yoke_status_info *status = run->client ? yoke_status(run->client) : NULL;
    for (size_t i = 0; status && i < status->participant_count; i++)
        if (status->participants[i]->ticket == child->ticket &&
            status->participants[i]->role == YOKE_FOLLOWER)
            return true;
    return false;
}

static bool is_recorded(const struct run *run)
{
    for (const struct child *child = run->children.first; child; child = child->next)
        if (child->pid && is_adapter(child, "record"))
            return true;
    return false;
}

/* Before it ends, a lockstep kernel waits for a new renderer to make the recording's last images.
 */
static bool is_needed_to_the_end(const struct run *run, const struct child *child)
{
    return run->kernel.pid && is_adapter(child, "optics") && child->announced &&
           !child->stands_by && is_recorded(run) && yoke_world(run->client)->mode == YOKE_LOCKSTEP;
}

/* Whether a child gets --grace seconds to end by itself. Besides the main commands, a follower
 * does, since it may have frames left to work through; so do a recorder and its renderer. */
static bool gets_grace_period(const struct run *run, const struct child *child)
{
    bool records = is_adapter(child, "record") || is_adapter(child, "optics");
    return is_needed_to_the_end(run, child) ||
           (child->pid && (child->kind == CHILD_MAIN || (records && is_recorded(run)) ||
                           is_following(run, child)));
}

/* Stops the kernel first. That tells every client to finish, and lets followers read the frames
 * that are left in the ring. */
static void begin_ending(struct run *run)
{
    if (run->phase == ENDING)
        return;
    enter(run, ENDING);
    if (run->kernel.pid) {
        kill(run->kernel.pid, SIGTERM);
        run->kill_kernel_ns = run->now_ns + KERNEL_TIMEOUT_NS;
    }
    kernel_process_disconnect(&run->kernel);
    for (struct child *child = run->children.first; child; child = child->next) {
        bool restarts = child->restart_ns != NEVER && is_needed_to_the_end(run, child);
        child->restart_ns = restarts ? run->now_ns : NEVER;
        child->terminate_ns = run->now_ns + NOTICE_NS;
        int64_t grace_ns = clock_after(run->settings->grace);
        if (gets_grace_period(run, child) &&
            (child->kind == CHILD_MAIN || grace_ns > child->terminate_ns))
            child->terminate_ns = grace_ns;
    }
}

static void give_up(struct run *run, int status)
{
    run->failure = status;
    begin_ending(run);
}

static void start_adapters(struct run *run)
{
    const struct run_settings *settings = run->settings;
    if (children_list(run->cli, &run->children, &run->kernel, settings) < 0) {
        give_up(run, EXIT_BAD_INPUT);
        return;
    }
    if (cli_result(run->cli, yoke_open(settings->kernel.name, &run->client)) != 0) {
        give_up(run, EXIT_RUN_FAILED);
        return;
    }
    if (watchdog_start(&run->watchdog, run->kernel.pid, &run->children, settings->grace) < 0) {
        cli_keep(run->cli, "cannot start a process: %s", strerror(errno));
        give_up(run, EXIT_RUN_FAILED);
        return;
    }
    for (struct child *child = run->children.first; child; child = child->next)
        socket_send_words(run->kernel.socket, "expect", child->label,
                          child->stands_by               ? "standby"
                          : is_adapter(child, "optics")  ? "renderer"
                          : is_adapter(child, "record")  ? "recorder"
                          : child->kind == CHILD_ADAPTER ? "adapter"
                                                         : "command",
                          NULL);
    run->progress = progress_begin(run->client, settings->quiet, clock_now());
    socket_send_words(run->kernel.socket, "go", NULL);
    enter(run, AWAITING_ADAPTERS);
    for (struct child *child = run->children.first; child; child = child->next)
        if (child->kind == CHILD_ADAPTER && !child->stands_by && run->phase != ENDING &&
            !child_start(run->cli, child, run->now_ns))
            give_up(run, EXIT_BAD_INPUT);
}

static bool adapters_are_ready(struct run *run)
{
    const yoke_status_info *status = yoke_status(run->client);
    bool all = true;
    for (struct child *child = run->children.first; child; child = child->next) {
        for (size_t i = 0; i < status->participant_count; i++) {
            const yoke_participant_info *participant = status->participants[i];
            if (participant->ticket == child->ticket && participant->address) {
                child->announced = true;
                run->has_listener |= participant->address[0] && !is_adapter(child, "view");
            }
        }
        all &= child->kind != CHILD_ADAPTER || child->announced;
    }
    return all;
}

static void start_commands(struct run *run)
{
    enter(run, SERVING);
    run->commands_started = true;
    for (struct child *child = run->children.first; child; child = child->next) {
        if (child->kind == CHILD_ADAPTER || run->phase == ENDING)
            continue;
        if (!child_start(run->cli, child, run->now_ns))
            give_up(run, EXIT_BAD_INPUT);
        else if (run->has_listener) /* it may be that adapter's client, and never attach */
            stop_waiting_for(run, child);
    }
}

static void adapter_ended(struct run *run, struct child *child, int wait_status)
{
    /* A short run can be over before its recorder has been seen to announce itself. */
    bool was_recording = child->announced || (run->phase == ENDING && !run->interruption);
    /* A recorder is not restarted: it could only refuse its own file or overwrite it. */
    if (wait_status != 0 && was_recording && !run->failure && is_adapter(child, "record")) {
        report_keep(&run->cli->report, (struct place){.file = child->place},
                    "the recorder %s, so the recording is cut short or has gaps",
                    PROCESS_ENDING(wait_status));
        give_up(run, EXIT_RUN_FAILED);
        return;
    }
    if ((run->phase == ENDING || yoke_status(run->client)->state == YOKE_DEAD) &&
        !is_needed_to_the_end(run, child))
        return;
    if (wait_status == 0) { /* it has done its work */
        child->announced = true;
    } else if (!child->announced) {
        report_keep(&run->cli->report, (struct place){.file = child->place},
                    "adapter '%s' %s before it was ready", child->label,
                    PROCESS_ENDING(wait_status));
        bool bad_input = process_exit_status(wait_status) == EXIT_BAD_INPUT;
        give_up(run, bad_input ? EXIT_BAD_INPUT : EXIT_RUN_FAILED);
    } else {
        double delay = (double)child_plan_restart(child, run->now_ns) / 1e9;
        log_line("%s: adapter '%s' %s; restarting it in %s s", run->cli->command, child->label,
                 PROCESS_ENDING(wait_status), NUMBER(delay));
    }
}

static void command_ended(struct run *run, const struct child *child, int wait_status)
{
    /* The main command's exit status becomes ours, so it needs no message. */
    bool is_worth_logging =
        child->kind == CHILD_BACKGROUND || !run->settings->command || WIFSIGNALED(wait_status);
    if (wait_status != 0 && is_worth_logging && run->phase != ENDING)
        log_line("%s: '%s' %s", run->cli->command, child->label, PROCESS_ENDING(wait_status));
    bool is_with = child->kind == CHILD_BACKGROUND || !run->settings->command;
    if (wait_status != 0 && is_with && run->settings->fail_fast && run->phase != ENDING &&
        yoke_status(run->client)->state != YOKE_DEAD)
        give_up(run, EXIT_RUN_FAILED);
    if (child->kind != CHILD_MAIN)
        return;
    if (run->command_status == 0)
        run->command_status = process_exit_status(wait_status);
    for (struct child *other = run->children.first; other; other = other->next)
        if (other->kind == CHILD_MAIN && other->pid)
            return;
    begin_ending(run);
}

static void kernel_ended(struct run *run, int wait_status)
{
    /* A kernel that is still loading has no handler yet, and so dies of our SIGTERM. */
    bool as_asked = run->phase == ENDING && wait_status == W_EXITCODE(0, SIGTERM);
    run->kernel_wait_status = as_asked ? 0 : wait_status;
    run->kernel.pid = 0;
    for (struct child *child = run->children.first; child; child = child->next)
        child->restart_ns = NEVER;
    if (run->watchdog.targets)
        run->watchdog.targets[0] = 0;
    if (run->client)
        progress_end(&run->progress, run->now_ns);
    begin_ending(run);
}

static void reap(struct run *run)
{
    int wait_status;
    for (pid_t pid; (pid = waitpid(-1, &wait_status, WNOHANG)) > 0;) {
        if (pid == run->kernel.pid)
            kernel_ended(run, wait_status);
        for (struct child *child = run->children.first; child; child = child->next) {
            if (child->pid != pid)
                continue;
            child->pid = 0;
            if (child->kind == CHILD_ADAPTER)
                adapter_ended(run, child, wait_status);
            else
                command_ended(run, child, wait_status);
            stop_waiting_for(run, child);
        }
    }
}

/* The first signal is passed on to the commands, and a later one kills every child. Two in quick
 * succession count as one, since tools such as timeout(1) signal both a process and its group. */
static void interrupt(struct run *run, const struct signalfd_siginfo *signal)
{
    if (run->interruption) {
        if (run->now_ns - run->interrupted_ns > NOTICE_NS)
            for (struct child *child = run->children.first; child; child = child->next)
                child->kill_ns = run->now_ns;
        return;
    }
    run->interrupted_ns = run->now_ns;
    run->interruption = (int)signal->ssi_signo;
    for (struct child *child = run->children.first; child; child = child->next) {
        bool got_it_from_terminal = signal->ssi_code == SI_KERNEL && signal->ssi_signo != SIGHUP &&
                                    child->options.group == PROCESS_SAME_GROUP &&
                                    (!child->pid || getpgid(child->pid) == getpgrp());
        if (child->kind != CHILD_ADAPTER && !got_it_from_terminal)
            child_signal(child, run->interruption);
    }
    begin_ending(run);
}

static void take_signals(struct run *run, int signals)
{
    for (struct signalfd_siginfo signal; read(signals, &signal, sizeof signal) > 0;) {
        if (signal.ssi_signo == SIGTSTP) {
            footer_remove(&run->progress.footer);
            signals_suspend();
        } else if (signal.ssi_signo != SIGCHLD) {
            interrupt(run, &signal);
        }
    }
}

static void enforce_deadlines(struct run *run, struct child *child)
{
    if (child->stands_by && run->kernel.needs_renderer && run->phase != ENDING) {
        child->stands_by = false;
        child->restart_ns = run->now_ns;
    }
    if (run->now_ns >= child->restart_ns && !child_start(run->cli, child, run->now_ns))
        give_up(run, EXIT_RUN_FAILED);
    if (!child_is_alive(child))
        return;
    if (run->now_ns >= child->kill_ns) {
        if (!child->killed)
            log_line("%s: '%s' does not end; killing it", run->cli->command, child->label);
        child_signal(child, SIGKILL); /* each time, since one that it forks may be missed */
        child->killed = true;
    } else if (run->now_ns >= child->terminate_ns) {
        if (gets_grace_period(run, child))
            log_line("%s: '%s' has outlived the simulation by %s s (--grace); terminating it",
                     run->cli->command, child->label, NUMBER(run->settings->grace));
        child_signal(child, SIGTERM);
        child->terminate_ns = NEVER;
        child->kill_ns = clock_after(run->settings->grace + (double)NOTICE_NS / 1e9);
    }
}

/* A stopped kernel cannot act on our SIGTERM, and it may be stopped at any time. */
static void enforce_kernel_deadline(const struct run *run)
{
    if (run->now_ns >= run->kill_kernel_ns)
        kill(run->kernel.pid, SIGKILL);
    else if (process_is_stopped(run->kernel.pid))
        kill(run->kernel.pid, SIGCONT);
}

/* Returns true if the kernel's socket can be read. Announcements and steps wake no descriptor, so
 * they are polled: often early in a phase, which keeps the start quick and a short run's step rate
 * accurate, and less often later. */
static bool wait_for_event(struct run *run, int signals)
{
    int64_t tick_ns = MILLISECOND + (run->now_ns - run->phase_began_ns) / 16;
    struct timespec timeout = clock_timespec(clock_earlier(tick_ns, LONGEST_TICK_NS));
    struct pollfd sources[] = {{run->kernel.socket, POLLIN, 0}, {signals, POLLIN, 0}};
    ppoll(sources, COUNT_OF(sources), run->phase == LOADING ? NULL : &timeout, NULL);
    run->now_ns = clock_now();
    return sources[0].revents != 0;
}

static void run_event_loop(struct run *run, int signals)
{
    for (bool anyone_left = true; anyone_left;) {
        if (wait_for_event(run, signals))
            kernel_process_listen(&run->kernel, &run->cli->arena);
        take_signals(run, signals);
        reap(run);
        if (run->phase == LOADING && run->kernel.ready)
            start_adapters(run);
        if (run->phase == AWAITING_ADAPTERS && adapters_are_ready(run))
            start_commands(run);
        if (run->client && run->kernel.pid)
            progress_update(&run->progress, run->now_ns);
        if (run->kernel.pid && run->phase == ENDING)
            enforce_kernel_deadline(run);
        anyone_left = run->kernel.pid != 0;
        for (struct child *child = run->children.first; child; child = child->next) {
            enforce_deadlines(run, child);
            anyone_left |= child_is_alive(child);
        }
    }
}

static int final_status(struct run *run)
{
    const struct run_settings *settings = run->settings;
    if (run->failure)
        return run->failure;
    if (run->client)
        progress_summarise(&run->progress);
    if (WIFSIGNALED(run->kernel_wait_status)) {
        const char *ending = PROCESS_ENDING(run->kernel_wait_status);
        if (!run->client)
            return cli_fail(run->cli, EXIT_RUN_FAILED, "the kernel %s while loading", ending);
        return cli_fail(run->cli, run->command_status ? run->command_status : EXIT_RUN_FAILED,
                        "the kernel %s; its segment is kept for `yoke dump --name %s`", ending,
                        settings->kernel.name);
    }
    bool has_commands = settings->command || settings->with.count;
    if (has_commands && run->commands_started)
        return run->command_status;
    if (!has_commands || run->kernel_wait_status != 0)
        return process_exit_status(run->kernel_wait_status);
    if (run->interruption)
        return process_exit_status(W_EXITCODE(0, run->interruption));
    return cli_fail(run->cli, EXIT_RUN_FAILED, "the simulation ended before the command started");
}

int supervise(struct cli *cli, const struct run_settings *settings)
{
    struct run run = {.cli = cli, .settings = settings, .kill_kernel_ns = NEVER};
    int signals = signals_open();
    if (signals < 0)
        return cli_fail(cli, EXIT_RUN_FAILED, "cannot take signals: %s", strerror(errno));
    /* Adopt and reap orphans, so that a child's process group empties even if init reaps none. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    int status;
    if (kernel_process_start(&run.kernel, &settings->kernel, &cli->arena, &cli->report) < 0) {
        status = cli_fail(cli, EXIT_RUN_FAILED, "%s", cli->report.error);
    } else {
        run_event_loop(&run, signals);
        status = final_status(&run);
    }
    watchdog_finish(&run.watchdog);
    yoke_detach(run.client);
    close(signals);
    return status;
}
