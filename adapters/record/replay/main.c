/* yoke-replay: runs a recording again. */
#include <errno.h>
#include <math.h>
#include <signal.h>
#include <sys/wait.h>

#include "adapters/record/replay/replay.h"
#include "shm/base/clock.h"
#include "shm/base/number.h"
#include "shm/base/output.h"
#include "shm/base/process.h"

#define AT(member) offsetof(struct sandbox_settings, member)
static const struct usage USAGE = {
    "yoke replay FILE.mcap [FLAGS] [-- COMMAND]",
    "Runs a recording again, with no controller and no other file, and compares every frame bit\n"
    "for bit. Exits with 1 at the first step and signal that differ.\n",
    (const struct flag[]){
        {"name", FLAG_TEXT, AT(name), "NAME",
         "the name by which other tools find the replay; default a new one"},
        {"rtf", FLAG_NUMBER, AT(real_time_factor), "X",
         "simulated seconds per second; default 0, unthrottled, or with --view 1"},
        {"from", FLAG_NUMBER, AT(from), "TIME", "start at this many seconds of the recording"},
        {"live", FLAG_SWITCH, AT(live), NULL,
         "stop replaying at --from, and let COMMAND or any controller take over"},
        {"stay", FLAG_SWITCH, AT(stay), NULL, "start paused, and stay open at the end"},
        {"view", FLAG_SWITCH, AT(view), NULL, "show the replay in the browser; implies --stay"},
        {"ghost", FLAG_TEXT, AT(ghost), "FILE", "with --view: show a second recording beside it"},
        {0},
    },
};

static bool has_ended(pid_t *pid, int *status)
{
    bool ended = *pid > 0 && waitpid(*pid, status, WNOHANG) != 0;
    *pid = ended ? 0 : *pid;
    return ended;
}

/* Leaves the simulation to others, until it is stopped or the command, if any, has ended. */
static int hand_over(struct sandbox *sandbox, char **command, struct report *report)
{
    yoke_frame frame = {0};
    yoke_latest(sandbox->client, &frame);
    yoke_detach(sandbox->client);
    sandbox->client = NULL;
    log_line("yoke replay: '%s' is live from %s s", sandbox->name, NUMBER(frame.time));
    const char *name = arena_format(&sandbox->arena, "YOKE_NAME=%s", sandbox->name);
    struct process_options options = {.parent_death_signal = SIGTERM, .environment = {&name, 1}};
    pid_t child = command ? process_spawn((const char *const *)command, &options) : 0;
    if (child < 0)
        return report_exit(EXIT_BAD_INPUT, report, NOWHERE, "cannot start %s: %s", command[0],
                           strerror(errno));
    int status = 0;
    while (!signals_caught() && !has_ended(child ? &child : &sandbox->supervisor, &status))
        clock_sleep_until(clock_now() + 10 * MILLISECOND);
    if (child) {
        kill(child, SIGTERM);
        process_wait(child);
    }
    return process_exit_status(status);
}

/* Returns what is wrong with the flags, or NULL. */
static const char *settle(struct sandbox_settings *settings, char **command)
{
    if (settings->live && isnan(settings->from))
        return "--live needs --from TIME, the moment at which to hand over";
    if (settings->live && settings->stay)
        return "--live ends the replay, so it cannot --stay";
    if (command && (!settings->live || !*command))
        return "a replay runs no controller; to start one, give --from TIME --live -- COMMAND";
    if (settings->ghost && !settings->view)
        return "--ghost needs --view; `yoke diff` compares two recordings without one";
    settings->from = isnan(settings->from) ? 0 : settings->from;
    settings->stay |= settings->view && !settings->live;
    if (isnan(settings->real_time_factor))
        settings->real_time_factor = settings->view;
    return NULL;
}

static int replay(char **words, struct sandbox *sandbox, struct report *report)
{
    struct sandbox_settings *settings = &sandbox->settings;
    struct arguments found;
    int status = options_parse(&USAGE, words, settings, &found, &sandbox->arena, report);
    if (status != 0)
        return status == OPTIONS_HELP ? 0 : EXIT_BAD_INPUT;
    if (found.operands.count != 1)
        return report_exit(EXIT_BAD_INPUT, report, NOWHERE, "usage: %s", USAGE.synopsis);
    const char *wrong = settle(settings, found.rest);
    if (wrong)
        return report_exit(EXIT_BAD_INPUT, report, NOWHERE, "yoke replay: %s", wrong);
    sandbox->place.file = found.operands.items[0];
    struct playback playback;
    if (settings->ghost && playback_open(&playback, settings->ghost, report) < 0)
        return EXIT_BAD_INPUT;
    if (settings->ghost)
        playback_close(&playback);
    if (playback_open(&playback, sandbox->place.file, report) < 0)
        return EXIT_BAD_INPUT;
    output_protect(fileno(playback.reader.in));
    catch_signals();
    echo_signals();
    if ((status = sandbox_open(sandbox, report)) == 0)
        status = play(&playback, sandbox, report);
    playback_close(&playback);
    return status == 0 && settings->live ? hand_over(sandbox, found.rest, report) : status;
}

int main(int count, char **words)
{
    struct sandbox sandbox = {.settings = {.real_time_factor = NAN, .from = NAN}};
    struct report report = {.warnings = stderr};
    int status = replay(count ? words + 1 : words, &sandbox, &report);
    sandbox_close(&sandbox);
    if (*report.error)
        log_line("%s", report.error);
    return status;
}
