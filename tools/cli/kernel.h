/* Starting the kernel, and hearing from it what else the scene asks for. */
#ifndef YOKE_CLI_KERNEL_H
#define YOKE_CLI_KERNEL_H

#include <stdint.h>

#include "tools/cli/child.h"

/* What is NULL, negative or UINT64_MAX is left to the scene. */
struct kernel_settings {
    const char *file, *name, *engine, *mode, *base, *group, *root;
    double real_time_factor;
    uint64_t steps, cpu, priority;
    bool lock_memory;
    struct words paths;
};

#define KERNEL_DEFAULTS                                                                            \
    ((struct kernel_settings){                                                                     \
        .real_time_factor = -1, .steps = UINT64_MAX, .cpu = UINT64_MAX, .priority = UINT64_MAX})

/* The flags of every command that loads a scene, for a `type` whose member `kernel` they set. */
// clang-format off
#define KERNEL_FLAGS(type)                                                                         \
    {"name", FLAG_TEXT, offsetof(type, kernel.name), "NAME",                                       \
     "the simulation's name; default $YOKE_NAME, or the file's stem"},                                \
    {"engine", FLAG_TEXT, offsetof(type, kernel.engine), "ENGINE",                                 \
     "instead of the scene's; `yoke version` lists them"},                                         \
    {"base", FLAG_TEXT, offsetof(type, kernel.base), "BASE",                                       \
     "of a bare model: fixed, free (which adds ground) or prescribed"},                            \
    {"path", FLAG_LIST, offsetof(type, kernel.paths), "DIR",                                       \
     "look here for package:// and model:// URIs; repeatable"},                                    \
    {"root", FLAG_TEXT, offsetof(type, kernel.root), "DIR",                                        \
     "read every file from below this folder, as if it were /"}
// clang-format on

struct adapter {
    const char *name, *place;
    const char *program;        /* the name, or "fmi" of "fmi/motor" */
    struct words flags, places; /* "--key=value", and where the scene says so */
};

/* Takes the adapter's program twice, and install_libexec(). */
#define NO_SUCH_ADAPTER "there is no adapter '%s'; expected a program yoke-%s in %s or on PATH"

struct kernel {
    pid_t pid;
    int tether; /* -1 once either end is closed */
    bool ready;
    struct adapter *adapters;
    size_t adapter_count;
};

/* Takes the one operand as the file, and settles the name. Returns an exit status. */
int kernel_choose_file(struct cli *cli, struct words operands, struct kernel_settings *settings);

/* With a `check_descriptor` other than 0, the segment is built there. Returns an exit status. */
int kernel_start(struct cli *cli, const struct kernel_settings *settings, int check_descriptor,
                 struct kernel *kernel);

/* Blocks for one message on the tether, and takes it in. */
void kernel_listen(struct kernel *kernel, struct arena *arena);

/* Adds an adapter that a flag asks for, or replaces the scene's setting of that `key`, which may be
 * NULL. */
void kernel_want_adapter(struct kernel *kernel, const char *name, const char *key,
                         const char *value, struct arena *arena);

void kernel_close_tether(struct kernel *kernel);

#endif
