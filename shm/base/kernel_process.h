/* Runs the kernel as a child process, and learns from it which adapters the scene asks for. */
#ifndef YOKE_BASE_KERNEL_PROCESS_H
#define YOKE_BASE_KERNEL_PROCESS_H

#include <stdint.h>

#include "shm/base/process.h"
#include "shm/base/report.h"

/* What is NULL, negative or UINT64_MAX is left to the scene. */
struct kernel_settings {
    const char *file, *name, *engine, *mode, *base, *controls, *keyframe, *copies, *group, *root;
    const char *autopilot;
    double real_time_factor;
    uint64_t steps, cpu, priority;
    bool robot, lock_memory, recorded, old_defaults;
    struct words paths, arguments;
};

#define KERNEL_DEFAULTS                                                                            \
    ((struct kernel_settings){                                                                     \
        .real_time_factor = -1, .steps = UINT64_MAX, .cpu = UINT64_MAX, .priority = UINT64_MAX})

/* For `yoke run`, to run a scene that 0.1.0 stored in an FMU or a recording as it ran then. */
#define OLD_DEFAULTS_FLAG "--old-defaults"

struct scene_adapter {
    const char *name, *place;
    const char *program;        /* the name, or "fmi" of "fmi/motor" */
    struct words flags, places; /* "--key=value", and where the scene says so */
};

struct kernel_process {
    pid_t pid;
    int socket;                             /* -1 once either end is closed */
    bool ready;                             /* the segment can be attached to */
    int segment;                            /* after kernel_process_check */
    bool may_need_renderer, needs_renderer; /* though the scene has none among its adapters */
    struct scene_adapter *adapters;
    size_t adapter_count;
};

/* Returns 0, or -1 with an error. The kernel prints its own errors. */
int kernel_process_start(struct kernel_process *kernel, const struct kernel_settings *settings,
                         struct arena *arena, struct report *report);

/* Blocks for one message from the kernel, and notes what it says. */
void kernel_process_listen(struct kernel_process *kernel, struct arena *arena);

/* Closing the socket tells the kernel to stop. */
void kernel_process_disconnect(struct kernel_process *kernel);

/* Has a kernel build the scene in a private segment, and waits for it to exit. Returns its exit
 * status, or -1 with an error. `segment` stays open, for yoke_open_file(SEGMENT_PATH). */
int kernel_process_check(struct kernel_process *kernel, const struct kernel_settings *settings,
                         struct arena *arena, struct report *report);
#define SEGMENT_PATH "/proc/self/fd/%d"

#endif
