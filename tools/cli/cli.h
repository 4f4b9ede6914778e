/* tools/cli is the `yoke` command. It uses the public API and shm/base, and runs the kernel and the
 * adapters as separate programs.
 *
 * Each command takes the arguments after its name and returns an exit status. main() prints any
 * error that it left in the report. */
#ifndef YOKE_CLI_H
#define YOKE_CLI_H

#include "shm/base/kernel_process.h"
#include "shm/base/options.h"

struct cli {
    const char *command;
    struct arena arena;
    struct report report;
};

int command_run(struct cli *cli, char **words);
int command_check(struct cli *cli, char **words);
int command_schema(struct cli *cli, char **words);
int command_dump(struct cli *cli, char **words);
int command_ls(struct cli *cli, char **words);
int command_ctl(struct cli *cli, char **words);
int command_version(struct cli *cli, char **words);

/* Stores an error, with the command's name before it, and evaluates to `status`. */
#define cli_fail(cli, status, ...) (cli_keep((cli), __VA_ARGS__), (status))
void cli_keep(struct cli *cli, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Returns the exit status for a yoke_result, and stores its error if it is one. */
int cli_result(struct cli *cli, int result);

/* Parses flags. Returns false, with the exit status in *status, after --help or an error. With
 * `found` NULL, operands are an error. */
bool cli_parse(struct cli *cli, const struct usage *usage, char **words, void *values,
               struct arguments *found, int *status);

/* Adds what follows "--" to the operands, for a command that takes no program to run. */
void cli_rest_as_operands(struct cli *cli, struct arguments *found);

/* Flushes standard output, and returns false if that failed. That sets *status, unless the cause is
 * only a closed pipe. */
bool cli_flush(struct cli *cli, int *status);

/* The flags of every command that loads a scene, for a `type` whose member `kernel` they set. */
// clang-format off
#define KERNEL_FLAGS(type)                                                                         \
    {"name", FLAG_TEXT, offsetof(type, kernel.name), "NAME",                                       \
     "the simulation's name; default $YOKE_NAME, or the file's stem"},                             \
    {"engine", FLAG_TEXT, offsetof(type, kernel.engine), "ENGINE",                                 \
     "use this engine instead of the scene's; `yoke version` lists them"},                         \
    {"base", FLAG_TEXT, offsetof(type, kernel.base), "BASE",                                       \
     "how a model file's base is held: fixed, free (which adds ground) or prescribed"},            \
    {"controls", FLAG_TEXT, offsetof(type, kernel.controls), "MODE",                               \
     "how its joints are driven: model (its own drives), effort, velocity, position or passive"},  \
    {"robot", FLAG_SWITCH, offsetof(type, kernel.robot), NULL,                                     \
     "run a model file as Gazebo would: its own drives, a free base, ground and realtime"},        \
    {"arg", FLAG_LIST, offsetof(type, kernel.arguments), "NAME=VALUE",                             \
     "an argument of a xacro file; repeatable"},                                                   \
    {"keyframe", FLAG_TEXT, offsetof(type, kernel.keyframe), "NAME",                               \
     "start an MJCF file at this keyframe, with the keyframe's controls"},                         \
    {"autopilot", FLAG_TEXT, offsetof(type, kernel.autopilot), "NAME",                             \
     "equip the vehicles for px4 or ardupilot; --px4 and --ardupilot imply it"},                   \
    {"copies", FLAG_TEXT, offsetof(type, kernel.copies), "N",                                      \
     "run this many independent copies of the world; 0 is a single run"},                          \
    {"path", FLAG_LIST, offsetof(type, kernel.paths), "DIR",                                       \
     "look here for package:// and model:// URIs; repeatable"},                                    \
    {"root", FLAG_TEXT, offsetof(type, kernel.root), "DIR",                                        \
     "read every file from below this folder, as if it were /"}
// clang-format on

/* Takes the one operand as the file, and chooses the simulation's name. Returns an exit status. */
int cli_choose_file(struct cli *cli, struct words operands, struct kernel_settings *settings);

#endif
