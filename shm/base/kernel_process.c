#include "shm/base/kernel_process.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "shm/base/install.h"
#include "shm/base/number.h"
#include "shm/base/supervisor_socket.h"

static void add_flag(struct arena *arena, struct words *words, const char *flag, const char *value)
{
    if (!value)
        return;
    words_add(arena, words, flag);
    words_add(arena, words, value);
}

static void add_whole(struct arena *arena, struct words *words, const char *flag, uint64_t value)
{
    if (value != UINT64_MAX)
        add_flag(arena, words, flag, arena_format(arena, "%" PRIu64, value));
}

static const char **make_arguments(struct arena *arena, const struct kernel_settings *settings,
                                   int socket, int check)
{
    struct words words = {0};
    words_add(arena, &words, install_kernel(arena));
    add_flag(arena, &words, "--name", settings->name);
    add_flag(arena, &words, "--engine", settings->engine);
    add_flag(arena, &words, "--mode", settings->mode);
    add_flag(arena, &words, "--base", settings->base);
    add_flag(arena, &words, "--controls", settings->controls);
    add_flag(arena, &words, "--keyframe", settings->keyframe);
    add_flag(arena, &words, "--autopilot", settings->autopilot);
    add_flag(arena, &words, "--copies", settings->copies);
    add_flag(arena, &words, "--root", settings->root);
    add_flag(arena, &words, "--group", settings->group);
    if (settings->real_time_factor >= 0)
        add_flag(arena, &words, "--rtf",
                 number_format(arena_alloc(arena, NUMBER_BYTES, 1), settings->real_time_factor));
    add_whole(arena, &words, "--steps", settings->steps);
    add_whole(arena, &words, "--cpu", settings->cpu);
    add_whole(arena, &words, "--priority", settings->priority);
    if (settings->robot)
        words_add(arena, &words, "--robot");
    if (settings->lock_memory)
        words_add(arena, &words, "--lock-memory");
    if (settings->recorded)
        words_add(arena, &words, "--recorded");
    if (settings->old_defaults)
        words_add(arena, &words, OLD_DEFAULTS_FLAG);
    for (size_t i = 0; i < settings->paths.count; i++)
        add_flag(arena, &words, "--path", settings->paths.items[i]);
    for (size_t i = 0; i < settings->arguments.count; i++)
        add_flag(arena, &words, "--arg", settings->arguments.items[i]);
    add_flag(arena, &words, "--supervisor-socket", arena_format(arena, "%d", socket));
    add_flag(arena, &words, "--check", check ? arena_format(arena, "%d", check) : NULL);
    add_flag(arena, &words, "--", settings->file);
    words_add(arena, &words, NULL);
    return words.items;
}

static int start(struct kernel_process *kernel, const struct kernel_settings *settings, int segment,
                 struct arena *arena, struct report *report)
{
    *kernel = (struct kernel_process){.socket = -1, .segment = segment};
    int ends[2];
    if (segment < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return report_error(report, NOWHERE, "cannot start the kernel: %s", strerror(errno));
    const char **arguments = make_arguments(arena, settings, ends[1], segment);
    struct process_options options = {
        .group = PROCESS_OWN_GROUP,
        .parent_death_signal = SIGTERM,
        .input = isatty(STDIN_FILENO) ? PROCESS_DEV_NULL : 0, /* the file may be /dev/stdin */
        .inherited = {ends[1], segment},
    };
    signal(SIGCHLD, SIG_DFL); /* if it was inherited as ignored, exit statuses would be lost */
    kernel->socket = ends[0];
    if ((kernel->pid = process_spawn(arguments, &options)) < 0) {
        report_keep(report, NOWHERE, "cannot start %s: %s", arguments[0], strerror(errno));
        kernel_process_disconnect(kernel);
    }
    close(ends[1]);
    return kernel->pid < 0 ? -1 : 0;
}

int kernel_process_start(struct kernel_process *kernel, const struct kernel_settings *settings,
                         struct arena *arena, struct report *report)
{
    return start(kernel, settings, 0, arena, report);
}

int kernel_process_check(struct kernel_process *kernel, const struct kernel_settings *settings,
                         struct arena *arena, struct report *report)
{
    int segment = 0;
    while (segment == 0) /* 0 would mean none, and is free if standard input was closed */
        segment = memfd_create("yoke-check", MFD_CLOEXEC);
    if (start(kernel, settings, segment, arena, report) < 0)
        return -1;
    while (kernel->socket >= 0)
        kernel_process_listen(kernel, arena);
    int wait_status = process_wait(kernel->pid);
    if (!WIFEXITED(wait_status))
        return report_error(report, NOWHERE, "the kernel %s", PROCESS_ENDING(wait_status));
    return WEXITSTATUS(wait_status);
}

void kernel_process_listen(struct kernel_process *kernel, struct arena *arena)
{
    struct word_message message;
    int result = socket_receive_words(kernel->socket, true, &message);
    if (result < 0)
        kernel_process_disconnect(kernel);
    if (result <= 0)
        return;
    const char *const *words = message.words;
    if (!strcmp(words[0], "ready")) {
        kernel->ready = true;
        kernel->may_need_renderer = *words[1];
    } else if (!strcmp(words[0], "render")) {
        kernel->needs_renderer = true;
    } else if (!strcmp(words[0], "adapter")) {
        *ARENA_APPEND(arena, kernel->adapters, kernel->adapter_count) = (struct scene_adapter){
            .name = arena_text(arena, words[1]),
            .place = arena_text(arena, words[2]),
            .program = arena_format(arena, "%.*s", (int)strcspn(words[1], "/"), words[1])};
    } else if (!strcmp(words[0], "setting") && kernel->adapter_count > 0) {
        struct scene_adapter *adapter = &kernel->adapters[kernel->adapter_count - 1];
        words_add(arena, &adapter->flags, arena_format(arena, "--%s=%s", words[1], words[2]));
        words_add(arena, &adapter->places, arena_text(arena, words[3]));
    }
}

void kernel_process_disconnect(struct kernel_process *kernel)
{
    if (kernel->socket >= 0)
        close(kernel->socket);
    kernel->socket = -1;
}
