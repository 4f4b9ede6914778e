/* Pause, step and reset. Each is sent from a thread, so that the screen keeps updating while a
 * stopped controller or kernel blocks it. Start from a zeroed queue. */
#ifndef YOKE_TOP_COMMANDS_H
#define YOKE_TOP_COMMANDS_H

#include <pthread.h>
#include <stdatomic.h>

#include "tools/top/sampler.h"

enum command { COMMAND_PAUSE, COMMAND_STEP, COMMAND_RESET, COMMAND_RESUME };

struct command_queue {
    enum command queue[32];
    size_t count;
    char message[400]; /* about a command that is slow or has failed, or "" */
    int64_t message_until_ns, started_ns;
    bool busy;
    pthread_t thread;
    struct active_command { /* the thread's, until it sets `done` */
        enum command command;
        size_t copy;
        char simulation[256], error[320];
        atomic_bool done;
    } active;
};

/* COMMAND_PAUSE toggles: it resumes the simulation if that is paused when it is sent. */
void commands_add(struct command_queue *commands, enum command command);

/* Collects a command that has finished, or starts the next. Never blocks. */
void commands_update(struct command_queue *commands, const struct sampler *sampler);

#endif
