/* yoke-replay: runs a recording again. */
#include <math.h>

#include "adapters/record/replay/replay.h"
#include "shm/base/output.h"

#define AT(member) offsetof(struct sandbox_settings, member)
static const struct usage USAGE = {
    "yoke replay FILE.mcap [FLAGS]",
    "Runs a recording again, with no controller and no other file, and compares every frame bit\n"
    "for bit. Exits with 1 at the first step and signal that differ.\n",
    (const struct flag[]){
        {"name", FLAG_TEXT, AT(name), "NAME",
         "of the simulation, for other tools; default a new one"},
        {"rtf", FLAG_NUMBER, AT(real_time_factor), "X",
         "simulated seconds per second; default 0, unthrottled, or with --view 1"},
        {"view", FLAG_SWITCH, AT(view), NULL, "serve the browser view"},
        {0},
    },
};

static int replay(char **words, struct sandbox *sandbox, struct report *report)
{
    struct sandbox_settings *settings = &sandbox->settings;
    struct arguments found;
    int status = options_parse(&USAGE, words, settings, &found, &sandbox->arena, report);
    if (status != 0)
        return status == OPTIONS_HELP ? 0 : EXIT_BAD_INPUT;
    if (found.operands.count != 1 || found.rest)
        return report_exit(EXIT_BAD_INPUT, report, NOWHERE, "usage: %s", USAGE.synopsis);
    if (isnan(settings->real_time_factor))
        settings->real_time_factor = settings->view;
    sandbox->place.file = found.operands.items[0];
    struct playback playback;
    if (playback_open(&playback, sandbox->place.file, report) < 0)
        return EXIT_BAD_INPUT;
    output_protect(fileno(playback.reader.in));
    catch_signals();
    if ((status = sandbox_open(sandbox, report)) == 0)
        status = rerun(&playback, sandbox, report);
    playback_close(&playback);
    return status;
}

int main(int count, char **words)
{
    struct sandbox sandbox = {.settings.real_time_factor = NAN};
    struct report report = {.warnings = stderr};
    int status = replay(count ? words + 1 : words, &sandbox, &report);
    sandbox_close(&sandbox);
    if (*report.error)
        log_line("%s", report.error);
    return status;
}
