/* `yoke run`: its flags. */
#include "tools/cli/supervisor.h"

#define AT(member) offsetof(struct run_settings, member)
#define AS_FLAG(name, help) {#name, FLAG_SWITCH, AT(name), NULL, help},
static const struct usage USAGE = {
    "yoke run FILE [FLAGS] [-- COMMAND...]",
    "Starts a simulation and its adapters. FILE is a scene, or a model file in URDF, SDF or MJCF.\n"
    "If you give a COMMAND, it runs once the adapters are ready. The simulation then ends when\n"
    "the command does, and `yoke run` exits with the command's status.\n",
    (const struct flag[]){
        KERNEL_FLAGS(struct run_settings),
        {"mode", FLAG_TEXT, AT(kernel.mode), "MODE",
         "how time moves, instead of the scene's choice: lockstep or realtime"},
        {"rtf", FLAG_NUMBER, AT(kernel.real_time_factor), "X",
         "the real-time factor, in simulated seconds per second; 0 is unthrottled"},
        {"steps", FLAG_WHOLE, AT(kernel.steps), "K", "end after K steps"},
        {"with", FLAG_LIST, AT(with), "'COMMAND'", "also run this shell command; repeatable"},
        {"fail-fast", FLAG_SWITCH, AT(fail_fast), NULL,
         "end with status 1 when a --with command fails"},
        {"record", FLAG_TEXT, AT(record), "FILE", "record the run in this MCAP file"},
        {"overwrite", FLAG_SWITCH, AT(overwrite), NULL,
         "with --record: replace the file if it exists"},
        {"view", FLAG_SWITCH, AT(view), NULL, "show the simulation in the browser"},
        {"copy", FLAG_TEXT, AT(copy), "K", "with --record or --view: which of the copies, from 0"},
        /* clang-format off */
        ADAPTER_SWITCHES(AS_FLAG)
        /* clang-format on */
        {"no-adapters", FLAG_SWITCH, AT(no_adapters), NULL,
         "start none of the scene's adapters and FMUs"},
        {"only-adapters", FLAG_LIST, AT(only_adapters), "GLOB",
         "start only the adapters that match, such as 'fmi/*'; repeatable"},
        {"grace", FLAG_NUMBER, AT(grace), "SECONDS",
         "how long a command may go on after the simulation has ended; default 5"},
        {"group", FLAG_TEXT, AT(kernel.group), "GROUP",
         "let the members of this Unix group attach too"},
        {"cpu", FLAG_WHOLE, AT(kernel.cpu), "N", "pin the kernel to this CPU"},
        {"priority", FLAG_WHOLE, AT(kernel.priority), "N",
         "run the kernel under SCHED_FIFO, at 1 to 99"},
        {"lock-memory", FLAG_SWITCH, AT(kernel.lock_memory), NULL,
         "keep the kernel's memory and the segment in RAM"},
        {"quiet", FLAG_SWITCH, AT(quiet), NULL, "print only errors and warnings"},
        {"old-defaults", FLAG_SWITCH, AT(kernel.old_defaults), NULL, NULL},
        {0},
    },
};

int command_run(struct cli *cli, char **words)
{
    struct run_settings settings = {.kernel = KERNEL_DEFAULTS, .grace = 5};
    struct arguments found;
    int status;
    if (!cli_parse(cli, &USAGE, words, &settings, &found, &status))
        return status;
    if (cli_choose_file(cli, found.operands, &settings.kernel) != 0)
        return EXIT_BAD_INPUT;
    if (found.rest && !found.rest[0])
        return cli_fail(cli, EXIT_BAD_INPUT, "nothing follows '--'; name a command to run");
    if (settings.overwrite && !settings.record)
        return cli_fail(cli, EXIT_BAD_INPUT, "--overwrite replaces a recording; add --record FILE");
    if (settings.copy && !settings.record && !settings.view)
        return cli_fail(
            cli, EXIT_BAD_INPUT,
            "--copy picks the one for --record or --view; for how many there are, give --copies");
    if (settings.px4 && settings.ardupilot)
        return cli_fail(cli, EXIT_BAD_INPUT,
                        "--px4 and --ardupilot would fly the same vehicles; in a scene, give each "
                        "adapter its 'objects'");
    if (settings.px4 || settings.ardupilot)
        settings.kernel.autopilot = settings.px4 ? "px4" : "ardupilot";
    settings.command = found.rest;
    settings.kernel.robot |= settings.ros2;
    settings.kernel.recorded = settings.record != NULL;
    return supervise(cli, &settings);
}
