#include "tools/cli/kernel.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "shm/base/install.h"
#include "shm/base/number.h"
#include "shm/base/tether.h"
#include "shm/base/text.h"

enum { LONGEST_STEM = 100 };

/* Any file may be run, so what a name cannot hold is cut or replaced. */
static const char *name_after_file(struct arena *arena, const char *file)
{
    char *stem = arena_format(arena, "%.*s", LONGEST_STEM, basename(file));
    char *dot = strrchr(stem, '.');
    if (dot && dot > stem)
        *dot = '\0';
    text_make_printable(stem);
    return *stem ? stem : "_";
}

int kernel_choose_file(struct cli *cli, struct words operands, struct kernel_settings *settings)
{
    if (operands.count == 0)
        return cli_fail(cli, EXIT_BAD_INPUT, "no file was given; name a scene or a model");
    if (operands.count > 1)
        return cli_fail(cli, EXIT_BAD_INPUT, "unexpected '%s' after the file; see `%s --help`",
                        operands.items[1], cli->command);
    settings->file = operands.items[0];
    const char *inherited = getenv("YOKE_NAME");
    if (!settings->name)
        settings->name =
            inherited && *inherited ? inherited : name_after_file(&cli->arena, settings->file);
    return 0;
}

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

static struct words make_arguments(struct arena *arena, const struct kernel_settings *settings,
                                   int tether, int check)
{
    struct words words = {0};
    words_add(arena, &words, install_kernel(arena));
    add_flag(arena, &words, "--name", settings->name);
    add_flag(arena, &words, "--engine", settings->engine);
    add_flag(arena, &words, "--mode", settings->mode);
    add_flag(arena, &words, "--base", settings->base);
    add_flag(arena, &words, "--root", settings->root);
    add_flag(arena, &words, "--group", settings->group);
    if (settings->real_time_factor >= 0)
        add_flag(arena, &words, "--rtf",
                 number_format(arena_alloc(arena, NUMBER_BYTES, 1), settings->real_time_factor));
    add_whole(arena, &words, "--steps", settings->steps);
    add_whole(arena, &words, "--cpu", settings->cpu);
    add_whole(arena, &words, "--priority", settings->priority);
    if (settings->lock_memory)
        words_add(arena, &words, "--lock-memory");
    for (size_t i = 0; i < settings->paths.count; i++)
        add_flag(arena, &words, "--path", settings->paths.items[i]);
    add_flag(arena, &words, "--tether", arena_format(arena, "%d", tether));
    add_flag(arena, &words, "--check", check ? arena_format(arena, "%d", check) : NULL);
    add_flag(arena, &words, "--", settings->file);
    return words;
}

int kernel_start(struct cli *cli, const struct kernel_settings *settings, int check_descriptor,
                 struct kernel *kernel)
{
    *kernel = (struct kernel){.tether = -1};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return cli_fail(cli, EXIT_RUN_FAILED, "cannot make a socket: %s", strerror(errno));
    struct launch launch = {
        .arguments = make_arguments(&cli->arena, settings, ends[1], check_descriptor),
        .inherited = {ends[1], check_descriptor},
        .keeps_input = !isatty(STDIN_FILENO), /* the file may be /dev/stdin */
    };
    kernel->pid = child_start(cli, &launch);
    kernel->tether = ends[0];
    close(ends[1]);
    if (kernel->pid > 0)
        return 0;
    kernel_close_tether(kernel);
    return EXIT_RUN_FAILED;
}

void kernel_listen(struct kernel *kernel, struct arena *arena)
{
    struct tether_message message;
    int result = tether_receive(kernel->tether, true, &message);
    if (result < 0)
        kernel_close_tether(kernel);
    if (result <= 0)
        return;
    const char *const *words = message.words;
    if (!strcmp(words[0], "ready")) {
        kernel->ready = true;
    } else if (!strcmp(words[0], "adapter")) {
        *ARENA_APPEND(arena, kernel->adapters, kernel->adapter_count) = (struct adapter){
            .name = arena_text(arena, words[1]),
            .place = arena_text(arena, words[2]),
            .program = arena_format(arena, "%.*s", (int)strcspn(words[1], "/"), words[1])};
    } else if (!strcmp(words[0], "setting") && kernel->adapter_count > 0) {
        struct adapter *adapter = &kernel->adapters[kernel->adapter_count - 1];
        words_add(arena, &adapter->flags, arena_format(arena, "--%s=%s", words[1], words[2]));
        words_add(arena, &adapter->places, arena_text(arena, words[3]));
    }
}

void kernel_want_adapter(struct kernel *kernel, const char *name, const char *key,
                         const char *value, struct arena *arena)
{
    static const char place[] = "yoke run";
    size_t index = 0;
    while (index < kernel->adapter_count && strcmp(kernel->adapters[index].name, name) != 0)
        index++;
    if (index == kernel->adapter_count)
        *ARENA_APPEND(arena, kernel->adapters, kernel->adapter_count) =
            (struct adapter){.name = name, .place = place, .program = name};
    if (!key)
        return;
    /* Of a flag that is given twice, the last counts. */
    words_add(arena, &kernel->adapters[index].flags, arena_format(arena, "--%s=%s", key, value));
    words_add(arena, &kernel->adapters[index].places, place);
}

void kernel_close_tether(struct kernel *kernel)
{
    if (kernel->tether >= 0)
        close(kernel->tether);
    kernel->tether = -1;
}
