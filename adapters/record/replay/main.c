/* yoke-replay: runs a recording again. */
#include <math.h>

#include "adapters/record/process.h"
#include "adapters/record/replay/rerun.h"

#define AT(member) offsetof(struct stage_settings, member)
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

static int replay(char **words, struct stage *stage, struct report *report)
{
    struct stage_settings *settings = &stage->settings;
    struct arguments found;
    int status = options_parse(&USAGE, words, settings, &found, &stage->arena, report);
    if (status != 0)
        return status == OPTIONS_HELP ? 0 : EXIT_BAD_INPUT;
    if (found.operands.count != 1 || found.rest) {
        report_keep(report, NOWHERE, "usage: %s", USAGE.synopsis);
        return EXIT_BAD_INPUT;
    }
    if (isnan(settings->real_time_factor))
        settings->real_time_factor = settings->view;
    stage->place.file = found.operands.items[0];
    struct playback playback;
    if (playback_open(&playback, stage->place.file, report) < 0)
        return EXIT_BAD_INPUT;
    process_catch_signals();
    if ((status = stage_open(stage, report)) == 0)
        status = rerun(&playback, stage, report);
    playback_close(&playback);
    return status;
}

int main(int count, char **words)
{
    struct stage stage = {.settings.real_time_factor = NAN};
    struct report report = {.warnings = stderr};
    int status = replay(count ? words + 1 : words, &stage, &report);
    stage_close(&stage);
    if (*report.error)
        log_line("%s", report.error);
    return status;
}
