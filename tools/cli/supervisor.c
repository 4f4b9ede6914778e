#include "tools/cli/supervisor.h"

#include <errno.h>
#include <fnmatch.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shm/base/clock.h"
#include "shm/base/number.h"
#include "shm/base/tether.h"
#include "tools/cli/crew.h"
#include "tools/cli/progress.h"
#include "tools/cli/signals.h"
#include "tools/cli/warden.h"

#define LONGEST_TICK_NS (200 * MILLISECOND)
#define KERNEL_PATIENCE_NS (5 * SECOND)

enum phase { LOADING, AWAITING_ADAPTERS, SERVING, ENDING };

struct run {
    struct cli *cli;
    const struct run_settings *settings;
    enum phase phase;
    int64_t now_ns, phase_began_ns;
    struct kernel kernel;
    int64_t kill_kernel_ns;
    struct crew crew;
    struct warden warden; /* its targets are the kernel, and then the members by ticket */
    yoke_client *client;  /* read-only; it outlives the segment's name */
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

static void excuse(const struct run *run, const struct member *member)
{
    char ticket[NUMBER_BYTES];
    if (run->kernel.tether >= 0)
        tether_send(run->kernel.tether, "ended", number_format(ticket, member->ticket), NULL);
}

static bool is_adapter(const struct member *member, const char *label)
{
    return member->duty == DUTY_ADAPTER && !strcmp(member->label, label);
}

/* A recording needs the images of its last frames, which may take long to render. */
static bool has_grace(const struct run *run, const struct member *member)
{
    bool is_recorded = false;
    for (const struct member *other = run->crew.first; other; other = other->next)
        is_recorded |= other->pid && is_adapter(other, "record");
    bool records = is_adapter(member, "record") || is_adapter(member, "optics");
    return member->pid && (member->duty == DUTY_LEAD || (is_recorded && records));
}

/* The kernel goes first: that tells every client to finish, and lets a follower drain the ring. */
static void begin_ending(struct run *run)
{
    if (run->phase == ENDING)
        return;
    enter(run, ENDING);
    if (run->kernel.pid) {
        kill(run->kernel.pid, SIGTERM);
        run->kill_kernel_ns = run->now_ns + KERNEL_PATIENCE_NS;
    }
    kernel_close_tether(&run->kernel);
    for (struct member *member = run->crew.first; member; member = member->next) {
        member->restart_ns = NEVER;
        member->terminate_ns = run->now_ns + NOTICE_NS;
        int64_t grace_ns = clock_after(run->settings->grace);
        if (has_grace(run, member) &&
            (member->duty == DUTY_LEAD || grace_ns > member->terminate_ns))
            member->terminate_ns = grace_ns;
    }
}

static void give_up(struct run *run, int status)
{
    run->failure = status;
    begin_ending(run);
}

static void choose_adapters(struct run *run)
{
    const struct run_settings *settings = run->settings;
    if (settings->no_adapters) {
        run->kernel.adapters = NULL;
        run->kernel.adapter_count = 0;
    }
    size_t kept = 0;
    for (size_t a = 0; a < run->kernel.adapter_count; a++) {
        bool wanted = settings->only_adapters.count == 0;
        for (size_t i = 0; i < settings->only_adapters.count; i++)
            wanted |= !fnmatch(settings->only_adapters.items[i], run->kernel.adapters[a].name, 0);
        if (wanted)
            run->kernel.adapters[kept++] = run->kernel.adapters[a];
    }
    run->kernel.adapter_count = kept;
    if (settings->record)
        kernel_want_adapter(&run->kernel, "record", "file", settings->record, &run->cli->arena);
    if (settings->overwrite)
        kernel_want_adapter(&run->kernel, "record", "overwrite", "true", &run->cli->arena);
    if (settings->view)
        kernel_want_adapter(&run->kernel, "view", NULL, NULL, &run->cli->arena);
}

static int start_warden(struct run *run)
{
    size_t members = run->crew.last ? (size_t)run->crew.last->ticket : 0;
    struct job job = {0};
    for (const struct member *member = run->crew.first; member; member = member->next)
        if (member->launch.shares_job)
            job = member->job;
    if (warden_start(&run->warden, 1 + members, job, run->settings->grace) < 0)
        return cli_fail(run->cli, EXIT_RUN_FAILED, "cannot start a process: %s", strerror(errno));
    run->warden.targets[0] = run->kernel.pid;
    for (struct member *member = run->crew.first; member; member = member->next)
        member->launch.target = &run->warden.targets[member->ticket];
    return 0;
}

static void start_adapters(struct run *run)
{
    const struct run_settings *settings = run->settings;
    choose_adapters(run);
    if (crew_add_adapters(run->cli, &run->crew, &run->kernel, &settings->kernel) < 0) {
        give_up(run, EXIT_BAD_INPUT);
        return;
    }
    if (cli_result(run->cli, yoke_open(settings->kernel.name, &run->client)) != 0) {
        give_up(run, EXIT_RUN_FAILED);
        return;
    }
    crew_add_commands(run->cli, &run->crew, settings->command, settings->with,
                      settings->kernel.name);
    if (start_warden(run) != 0) {
        give_up(run, EXIT_RUN_FAILED);
        return;
    }
    for (struct member *member = run->crew.first; member; member = member->next)
        tether_send(run->kernel.tether, "expect", member->label,
                    member->duty == DUTY_ADAPTER ? "adapter" : "command", NULL);
    run->progress = progress_begin(run->client, settings->quiet, clock_now());
    tether_send(run->kernel.tether, "go", NULL);
    enter(run, AWAITING_ADAPTERS);
    for (struct member *member = run->crew.first; member; member = member->next)
        if (member->duty == DUTY_ADAPTER && run->phase != ENDING &&
            !member_start(run->cli, member, run->now_ns))
            give_up(run, EXIT_BAD_INPUT);
}

static bool adapters_are_ready(struct run *run)
{
    const yoke_status_info *status = yoke_status(run->client);
    bool all = true;
    for (struct member *member = run->crew.first; member; member = member->next) {
        for (size_t i = 0; i < status->participant_count; i++) {
            const yoke_participant_info *participant = status->participants[i];
            if (participant->ticket == member->ticket && participant->address) {
                member->announced = true;
                run->has_listener |= participant->address[0] != '\0';
            }
        }
        all &= member->duty != DUTY_ADAPTER || member->announced;
    }
    return all;
}

static void start_commands(struct run *run)
{
    enter(run, SERVING);
    run->commands_started = true;
    for (struct member *member = run->crew.first; member; member = member->next) {
        if (member->duty == DUTY_ADAPTER || run->phase == ENDING)
            continue;
        if (!member_start(run->cli, member, run->now_ns))
            give_up(run, EXIT_BAD_INPUT);
        else if (run->has_listener) /* it may be that adapter's client, and never attach */
            excuse(run, member);
    }
}

static void adapter_ended(struct run *run, struct member *member, int wait_status)
{
    /* Started again, a recorder could only refuse its own file or replace it. */
    if (wait_status != 0 && member->announced && !run->failure && is_adapter(member, "record")) {
        report_keep(&run->cli->report, (struct place){.file = member->place},
                    "the recorder %s, so the recording is cut short", child_fate(wait_status).text);
        give_up(run, EXIT_RUN_FAILED);
        return;
    }
    if (run->phase == ENDING || yoke_status(run->client)->state == YOKE_DEAD)
        return;
    if (wait_status == 0) { /* it has done its work */
        member->announced = true;
    } else if (!member->announced) {
        report_keep(&run->cli->report, (struct place){.file = member->place},
                    "adapter '%s' %s before it was ready", member->label,
                    child_fate(wait_status).text);
        bool bad_input = child_exit_status(wait_status) == EXIT_BAD_INPUT;
        give_up(run, bad_input ? EXIT_BAD_INPUT : EXIT_RUN_FAILED);
    } else {
        double delay = (double)member_plan_restart(member, run->now_ns) / 1e9;
        log_line("%s: adapter '%s' %s; restarting it in %s s", run->cli->command, member->label,
                 child_fate(wait_status).text, NUMBER(delay));
    }
}

static void command_ended(struct run *run, const struct member *member, int wait_status)
{
    /* An exit status that becomes ours speaks for itself. */
    bool is_news =
        member->duty == DUTY_COMPANION || !run->settings->command || WIFSIGNALED(wait_status);
    if (wait_status != 0 && is_news && run->phase != ENDING)
        log_line("%s: '%s' %s", run->cli->command, member->label, child_fate(wait_status).text);
    if (member->duty != DUTY_LEAD)
        return;
    if (run->command_status == 0)
        run->command_status = child_exit_status(wait_status);
    for (struct member *other = run->crew.first; other; other = other->next)
        if (other->duty == DUTY_LEAD && other->pid)
            return;
    begin_ending(run);
}

static void kernel_ended(struct run *run, int wait_status)
{
    /* One that is still loading has no handler yet for the signal that we sent. */
    bool as_asked = run->phase == ENDING && wait_status == W_EXITCODE(0, SIGTERM);
    run->kernel_wait_status = as_asked ? 0 : wait_status;
    run->kernel.pid = 0;
    if (run->warden.targets)
        run->warden.targets[0] = 0;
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
        for (struct member *member = run->crew.first; member; member = member->next) {
            if (member->pid != pid)
                continue;
            member->pid = 0;
            if (member->duty == DUTY_ADAPTER)
                adapter_ended(run, member, wait_status);
            else
                command_ended(run, member, wait_status);
            excuse(run, member);
        }
    }
}

/* The first is passed on to the commands; a later one ends all patience. Two in quick succession
 * are one, since tools such as timeout(1) signal both a process and its group. */
static void interrupt(struct run *run, const struct signalfd_siginfo *signal)
{
    if (run->interruption) {
        if (run->now_ns - run->interrupted_ns > NOTICE_NS)
            for (struct member *member = run->crew.first; member; member = member->next)
                member->kill_ns = run->now_ns;
        return;
    }
    run->interrupted_ns = run->now_ns;
    run->interruption = (int)signal->ssi_signo;
    for (struct member *member = run->crew.first; member; member = member->next) {
        bool got_it_from_terminal = signal->ssi_code == SI_KERNEL && signal->ssi_signo != SIGHUP &&
                                    member->launch.shares_job &&
                                    (!member->pid || getpgid(member->pid) == getpgrp());
        if (member->duty != DUTY_ADAPTER && !got_it_from_terminal)
            member_signal(member, run->interruption);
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

static void keep_deadlines(struct run *run, struct member *member)
{
    if (run->now_ns >= member->restart_ns && !member_start(run->cli, member, run->now_ns))
        give_up(run, EXIT_RUN_FAILED);
    if (!member_lingers(member))
        return;
    if (run->now_ns >= member->kill_ns) {
        if (!member->killed)
            log_line("%s: '%s' does not end; killing it", run->cli->command, member->label);
        member_signal(member, SIGKILL); /* each time, since one that it forks may be missed */
        member->killed = true;
    } else if (run->now_ns >= member->terminate_ns) {
        if (member->duty == DUTY_LEAD && member->pid)
            log_line("%s: '%s' has outlived the simulation by %s s (--grace); terminating it",
                     run->cli->command, member->label, NUMBER(run->settings->grace));
        member_signal(member, SIGTERM);
        member->terminate_ns = NEVER;
        member->kill_ns = clock_after(run->settings->grace + (double)NOTICE_NS / 1e9);
    }
}

/* It may be stopped at any time, also just after it was told to end. */
static void urge_kernel(const struct run *run)
{
    if (run->now_ns >= run->kill_kernel_ns)
        kill(run->kernel.pid, SIGKILL);
    else if (child_is_stopped(run->kernel.pid))
        kill(run->kernel.pid, SIGCONT);
}

/* Announcements and steps make no sound, so they are looked for: often while a phase is young,
 * which keeps the start quick and a short run's rate right, and ever more seldom after. */
static bool wait_for_news(struct run *run, int signals)
{
    int64_t tick_ns = MILLISECOND + (run->now_ns - run->phase_began_ns) / 16;
    struct timespec timeout = clock_timespec(clock_earlier(tick_ns, LONGEST_TICK_NS));
    struct pollfd sources[] = {{run->kernel.tether, POLLIN, 0}, {signals, POLLIN, 0}};
    ppoll(sources, COUNT_OF(sources), run->phase == LOADING ? NULL : &timeout, NULL);
    run->now_ns = clock_now();
    return sources[0].revents != 0;
}

static void watch_over(struct run *run, int signals)
{
    for (bool anyone_left = true; anyone_left;) {
        if (wait_for_news(run, signals))
            kernel_listen(&run->kernel, &run->cli->arena);
        take_signals(run, signals);
        reap(run);
        if (run->phase == LOADING && run->kernel.ready)
            start_adapters(run);
        if (run->phase == AWAITING_ADAPTERS && adapters_are_ready(run))
            start_commands(run);
        if (run->client && run->kernel.pid)
            progress_update(&run->progress, run->now_ns);
        if (run->kernel.pid && run->phase == ENDING)
            urge_kernel(run);
        anyone_left = run->kernel.pid != 0;
        for (struct member *member = run->crew.first; member; member = member->next) {
            keep_deadlines(run, member);
            anyone_left |= member_lingers(member);
        }
    }
}

static int conclude(struct run *run)
{
    const struct run_settings *settings = run->settings;
    if (run->failure)
        return run->failure;
    if (run->client)
        progress_summarise(&run->progress);
    if (WIFSIGNALED(run->kernel_wait_status)) {
        struct fate fate = child_fate(run->kernel_wait_status);
        if (!run->client)
            return cli_fail(run->cli, EXIT_RUN_FAILED, "the kernel %s while loading", fate.text);
        return cli_fail(run->cli, run->command_status ? run->command_status : EXIT_RUN_FAILED,
                        "the kernel %s; its segment is kept for `yoke dump --name %s`", fate.text,
                        settings->kernel.name);
    }
    bool has_commands = settings->command || settings->with.count;
    if (has_commands && run->commands_started)
        return run->command_status;
    if (!has_commands || run->kernel_wait_status != 0)
        return child_exit_status(run->kernel_wait_status);
    if (run->interruption)
        return child_exit_status(W_EXITCODE(0, run->interruption));
    return cli_fail(run->cli, EXIT_RUN_FAILED, "the simulation ended before the command started");
}

int supervise(struct cli *cli, const struct run_settings *settings)
{
    struct run run = {.cli = cli, .settings = settings, .kill_kernel_ns = NEVER};
    int signals = signals_open();
    if (signals < 0)
        return cli_fail(cli, EXIT_RUN_FAILED, "cannot take signals: %s", strerror(errno));
    /* Orphans come to us, so that a member's process group empties even where init is lazy. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    int status = kernel_start(cli, &settings->kernel, 0, &run.kernel);
    if (status == 0) {
        watch_over(&run, signals);
        status = conclude(&run);
    }
    warden_finish(&run.warden);
    yoke_detach(run.client);
    close(signals);
    return status;
}
