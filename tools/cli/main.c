/* The `yoke` command: finds the command that was asked for, built in or a program of its own. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "shm/base/install.h"
#include "shm/base/text.h"
#include "tools/cli/cli.h"

static int command_help(struct cli *cli, char **words);

static const struct command {
    const char *name;
    int (*run)(struct cli *cli, char **words); /* NULL: it is the program yoke-NAME */
    const char *summary;
} COMMANDS[] = {
    {"new", NULL, "write a scene, a controller and a test for your robot"},
    {"run", command_run, "start a simulation, its adapters and your controllers"},
    {"check", command_check, "load a scene or a model and list what it holds"},
    {"schema", command_schema, "print the JSON Schema of scenes, for an editor"},
    {"dump", command_dump, "print the state of a simulation"},
    {"ls", command_ls, "list the simulations on this machine"},
    {"ctl", command_ctl, "pause, step or reset a simulation, and read or change its physics"},
    {"top", NULL, "watch a simulation in the terminal, and see who holds time up"},
    {"view", NULL, "watch a simulation in the browser, in 3D"},
    {"snap", NULL, "save a picture of a simulation"},
    {"record", NULL, "write a simulation to an MCAP file"},
    {"replay", NULL, "run a recording again and compare every frame"},
    {"diff", NULL, "compare two recordings"},
    {"fmu", NULL, "make an FMU of a scene or a model"},
    {"click", NULL, "serve a simulation to controllers that speak Click"},
    {"ros2", NULL, "make a simulation a ROS 2 node"},
    {"rosbridge", NULL, "offer ROS topics and services over WebSockets"},
    {"px4", NULL, "let PX4 fly a simulation's vehicles"},
    {"ardupilot", NULL, "let ArduPilot fly a simulation's vehicles"},
    {"version", command_version, "print the versions of Yoke and its engines"},
    {"help", command_help, "show this text, or the flags of one command"},
};

static void print_overview(FILE *out)
{
    fputs("usage: yoke COMMAND [ARGUMENTS]\n\n"
          "Yoke simulates robots in one process and shares their state with any other.\n\n",
          out);
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
        fprintf(out, "  %-10s %s\n", COMMANDS[i].name, COMMANDS[i].summary);
    fputs("\nAny other COMMAND runs the program yoke-COMMAND, such as an adapter.\n"
          "`yoke COMMAND --help` lists a command's flags.\n",
          out);
}

/* words[0] is the command's name. */
static int dispatch(struct cli *cli, char **words)
{
    const char *name = words[0];
    if (!strcmp(name, "--help") || !strcmp(name, "-h"))
        name = "help";
    else if (!strcmp(name, "--version"))
        name = "version";
    struct hint hint = {.wrong = name};
    bool listed = false;
    for (size_t i = 0; i < COUNT_OF(COMMANDS) && !listed; i++) {
        listed = !strcmp(name, COMMANDS[i].name);
        if (listed && COMMANDS[i].run) {
            cli->command = arena_format(&cli->arena, "yoke %s", name);
            signal(SIGPIPE, SIG_IGN);
            return COMMANDS[i].run(cli, words + 1);
        }
        hint_offer(&hint, COMMANDS[i].name);
    }
    const char *program = install_find_program(&cli->arena, name);
    if (!program && listed)
        return cli_fail(cli, EXIT_BAD_INPUT,
                        "the program yoke-%s is neither in %s nor on PATH; `make` builds it", name,
                        install_libexec(&cli->arena));
    if (!program)
        return cli_fail(cli, EXIT_BAD_INPUT, "unknown command '%s'; %s", name, hint_text(&hint));
    words[0] = arena_text(&cli->arena, program);
    execv(program, words);
    return cli_fail(cli, EXIT_RUN_FAILED, "cannot start %s: %s", program, strerror(errno));
}

static int command_help(struct cli *cli, char **words)
{
    if (words[0] && words[0][0] != '-')
        return dispatch(cli, (char *[]){words[0], "--help", NULL});
    print_overview(stdout);
    return 0;
}

/* Fills closed standard descriptors, so that no segment or socket gets their numbers. They are
 * opened read-only, so that writing to them still fails. */
static void occupy_standard_descriptors(void)
{
    int descriptor;
    do
        descriptor = open("/dev/null", O_RDONLY);
    while (descriptor >= 0 && descriptor <= STDERR_FILENO);
    if (descriptor >= 0)
        close(descriptor);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_BAD_INPUT;
    }
    occupy_standard_descriptors();
    struct cli cli = {.command = "yoke", .report.warnings = stderr};
    int status = dispatch(&cli, argv + 1);
    cli_flush(&cli, &status);
    if (cli.report.error[0])
        log_line("%s", cli.report.error);
    arena_free(&cli.arena);
    return status;
}
