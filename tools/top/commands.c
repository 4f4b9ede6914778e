#include "tools/top/commands.h"

#include <stdio.h>
#include <string.h>

#include "shm/base/clock.h"
#include "shm/base/text.h"
#include "shm/base/thread.h"

#define TIMEOUT_SECONDS 3
#define SLOW_NS (300 * MILLISECOND)
#define MESSAGE_NS (8 * SECOND)

static int step(yoke_client *client)
{
    int result = yoke_pause(client);
    return result < 0 ? result : yoke_advance(client, 1);
}

static int reset(yoke_client *client)
{
    return yoke_reset(client, NULL, NULL, 0);
}

static const struct {
    const char *name;
    int (*send)(yoke_client *client);
} COMMANDS[] = {
    [COMMAND_PAUSE] = {"pause", yoke_pause},
    [COMMAND_STEP] = {"step", step},
    [COMMAND_RESET] = {"reset", reset},
    [COMMAND_RESUME] = {"resume", yoke_resume},
};

static void *run_command(void *context)
{
    struct active_command *active = context;
    yoke_options options = yoke_default_options();
    options.role = YOKE_OBSERVER;
    options.timeout = TIMEOUT_SECONDS;
    options.attach_timeout = 0;
    options.spare_seat = true;
    yoke_client *client;
    int result = yoke_attach(active->simulation, &options, &client);
    if (result >= 0 && (result = yoke_choose_copy(client, active->copy)) >= 0)
        result = COMMANDS[active->command].send(client);
    text_copy(active->error, sizeof active->error, result < 0 ? yoke_error() : "");
    yoke_detach(client);
    atomic_store(&active->done, true);
    return NULL;
}

static void show_result(struct command_queue *commands)
{
    commands->message[0] = '\0';
    if (!commands->active.error[0])
        return;
    text_append(commands->message, sizeof commands->message, "%s failed: %s",
                COMMANDS[commands->active.command].name, commands->active.error);
    commands->message_until_ns = clock_now() + MESSAGE_NS;
    /* Drop the keys that were pressed meanwhile, which would take effect much too late. */
    commands->count = 0;
}

static void start_next(struct command_queue *commands, const struct sampler *sampler)
{
    struct active_command *active = &commands->active;
    active->command = commands->queue[0];
    memmove(commands->queue, commands->queue + 1, --commands->count * sizeof *commands->queue);
    if (active->command == COMMAND_PAUSE && sampler->status->state == YOKE_PAUSED)
        active->command = COMMAND_RESUME;
    text_copy(active->simulation, sizeof active->simulation, yoke_world(sampler->client)->name);
    active->copy = yoke_chosen_copy(sampler->client);
    atomic_store(&active->done, false);
    commands->message[0] = '\0';
    commands->started_ns = clock_now();

    /* The handlers of curses must run in the thread that draws. */
    commands->busy = thread_start(&commands->thread, run_command, active) == 0;
    if (!commands->busy) {
        text_copy(active->error, sizeof active->error, strerror(errno));
        show_result(commands);
    }
}

void commands_add(struct command_queue *commands, enum command command)
{
    if (commands->count < COUNT_OF(commands->queue))
        commands->queue[commands->count++] = command;
}

void commands_update(struct command_queue *commands, const struct sampler *sampler)
{
    if (commands->busy && atomic_load(&commands->active.done)) {
        /* The next command starts on a later call, which has a status from after this one. */
        pthread_join(commands->thread, NULL);
        commands->busy = false;
        show_result(commands);
    } else if (commands->busy) {
        if (clock_now() - commands->started_ns > SLOW_NS)
            snprintf(commands->message, sizeof commands->message, "%s is held up",
                     COMMANDS[commands->active.command].name);
    } else if (commands->count) {
        start_next(commands, sampler);
    } else if (clock_now() > commands->message_until_ns) {
        commands->message[0] = '\0';
    }
}
