/* yoke-record: writes a simulation to an MCAP file, and reads one back for `yoke dump`. */
#include <string.h>

#include "adapters/record/write/write.h"

#define AT(member) offsetof(struct recorder_settings, member)
static const struct usage USAGE = {
    "yoke record FILE.mcap [FLAGS]",
    "Records a running simulation until it ends, or until Ctrl-C. `yoke replay` runs the file\n"
    "again, `yoke dump --file` prints it, and ROS 2 tools open it.\n",
    (const struct flag[]){
        NAME_FLAG(AT(name)),
        COPY_FLAG(AT(copy)),
        {"file", FLAG_TEXT, AT(file), "FILE",
         "another way to give FILE.mcap, for a scene's `adapters`"},
        {"overwrite", FLAG_SWITCH, AT(overwrite), NULL, "replace the file if it exists"},
        {"ros-rate", FLAG_NUMBER, AT(ros_rate), "HZ",
         "record ROS topics this often, in simulated time; default 50; 0 leaves them out"},
        {"no-captures", FLAG_SWITCH, AT(no_captures), NULL, "leave out images and clouds"},
        {"depth", FLAG_SWITCH, AT(depth), NULL, "record depth images too"},
        {"reindex", FLAG_SWITCH, AT(reindex), NULL,
         "record nothing, but rebuild the index of a file that was cut short"},
        {0},
    },
};

static int run(char **words, struct arena *arena, struct report *report)
{
    if (words[0] && !strcmp(words[0], "--dump"))
        return export_recording(words + 1, arena, report);
    struct recorder_settings settings = {.ros_rate = 50, .copy = YOKE_ALL_COPIES};
    struct arguments found;
    int result = options_parse(&USAGE, words, &settings, &found, arena, report);
    if (result != 0)
        return result == OPTIONS_HELP ? 0 : EXIT_BAD_INPUT;
    if (found.operands.count + (settings.file != NULL) != 1 || found.rest)
        return report_exit(EXIT_BAD_INPUT, report, options_place("file", NULL),
                           "the recorder needs one file to write; usage: %s", USAGE.synopsis);
    if (!settings.file)
        settings.file = found.operands.items[0];
    return settings.reindex ? reindex(settings.file, report) : record(&settings, report);
}

int main(int count, char **words)
{
    struct report report = {.warnings = stderr};
    struct arena arena = {0};
    int status = run(count ? words + 1 : words, &arena, &report);
    if (*report.error)
        log_line("%s", report.error);
    arena_free(&arena);
    return status;
}
