#include "tools/cli/children.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shm/base/clock.h"
#include "shm/base/install.h"

#define FIRST_BACK_OFF_NS (100 * MILLISECOND)
#define LONGEST_BACK_OFF_NS (5 * SECOND)
#define HEALTHY_LIFE_NS (10 * SECOND)

enum { LONGEST_LABEL = 60 };

struct adapter_list {
    struct scene_adapter *items;
    size_t count;
};

static struct child *add_child(struct arena *arena, struct children *children, enum child_kind kind,
                               const char *label, const char *simulation)
{
    struct child *child = ARENA_NEW(arena, struct child, 1);
    *child = (struct child){
        .kind = kind,
        .ticket = children->last ? children->last->ticket + 1 : 1,
        .label = arena_format(arena, "%.*s", LONGEST_LABEL, label),
        .options = {PROCESS_OWN_GROUP, .parent_death_signal = SIGTERM, .input = PROCESS_DEV_NULL,
                    .mark = descendants_new_mark()},
        .restart_ns = NEVER,
        .terminate_ns = NEVER,
        .kill_ns = NEVER,
    };
    *(children->last ? &children->last->next : &children->first) = child;
    children->last = child;
    struct words *environment = &child->options.environment;
    words_add(arena, environment, arena_format(arena, "YOKE_NAME=%s", simulation));
    words_add(arena, environment, arena_format(arena, "YOKE_TICKET=%d", child->ticket));
    return child;
}

bool is_adapter(const struct child *child, const char *label)
{
    return child->kind == CHILD_ADAPTER && !strcmp(child->label, label);
}

const char *shown_flag(const struct scene_adapter *adapter, size_t index, struct arena *arena)
{
    const char *flag = adapter->flags.items[index], *equals = strchr(flag, '=');
    const char *name = arena_format(arena, "%.*s", (int)(equals - flag - 2), flag + 2);
    if (!options_is_secret(name, equals + 1))
        return flag;
    return arena_format(arena, "--%s" OPTIONS_FROM_VARIABLE "=" OPTIONS_SECRET_VARIABLE, name,
                        index + 1);
}

void child_pass_settings(struct child *child, const struct scene_adapter *adapter,
                         struct arena *arena)
{
    struct words *environment = &child->options.environment;
    words_add(arena, environment,
              arena_format(arena, OPTIONS_PLACE_VARIABLE "=%s", (size_t)0, adapter->place));
    for (size_t i = 0; i < adapter->flags.count; i++) {
        const char *flag = adapter->flags.items[i], *place = adapter->places.items[i];
        const char *shown = shown_flag(adapter, i, arena);
        words_add(arena, &child->arguments, shown);
        if (shown != flag)
            words_add(
                arena, environment,
                arena_format(arena, OPTIONS_SECRET_VARIABLE "=%s", i + 1, strchr(flag, '=') + 1));
        words_add(arena, environment,
                  arena_format(arena, OPTIONS_SETTING_VARIABLE "=%s", i + 1, flag));
        words_add(arena, environment,
                  arena_format(arena, OPTIONS_PLACE_VARIABLE "=%s", i + 1, place));
    }
    words_add(arena, environment,
              arena_format(arena, OPTIONS_SETTING_VARIABLE, adapter->flags.count + 1));
}

/* Finds or adds an adapter that a flag of `yoke run` asks for. A `flag` for it, unless NULL, goes
 * after the scene's settings and so overrides them. */
static void require_adapter(struct adapter_list *list, const char *name, const char *flag,
                            struct arena *arena)
{
    static const char place[] = "yoke run";
    size_t index = 0;
    while (index < list->count && strcmp(list->items[index].name, name) != 0)
        index++;
    if (index == list->count)
        *ARENA_APPEND(arena, list->items, list->count) =
            (struct scene_adapter){.name = name, .place = place, .program = name};
    if (!flag)
        return;
    words_add(arena, &list->items[index].flags, flag);
    words_add(arena, &list->items[index].places, place);
}

static bool is_allowed(const struct run_settings *settings, const char *adapter)
{
    bool named = settings->only_adapters.count == 0;
    for (size_t i = 0; i < settings->only_adapters.count; i++)
        named |= !fnmatch(settings->only_adapters.items[i], adapter, 0);
    return named && !settings->no_adapters;
}

static struct adapter_list choose_adapters(const struct kernel_process *kernel,
                                           const struct run_settings *settings, struct arena *arena)
{
    struct adapter_list list = {0};
    for (size_t a = 0; a < kernel->adapter_count; a++)
        if (is_allowed(settings, kernel->adapters[a].name))
            *ARENA_APPEND(arena, list.items, list.count) = kernel->adapters[a];
    if (settings->record)
        require_adapter(&list, "record", arena_format(arena, "--file=%s", settings->record), arena);
    if (settings->overwrite)
        require_adapter(&list, "record", "--overwrite=true", arena);
    const char *copy = settings->copy ? arena_format(arena, "--copy=%s", settings->copy) : NULL;
    if (copy && settings->record)
        require_adapter(&list, "record", copy, arena);
    if (settings->view)
        require_adapter(&list, "view", copy, arena);
#define REQUIRE_IF_ON(name, help)                                                                  \
    if (settings->name)                                                                            \
        require_adapter(&list, #name, NULL, arena);
    ADAPTER_SWITCHES(REQUIRE_IF_ON)
    return list;
}

static bool has_terminal(void)
{
    int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (terminal >= 0)
        close(terminal);
    return terminal >= 0;
}

static void add_commands(struct arena *arena, struct children *children, char **command,
                         struct words with, const char *simulation)
{
    if (command) {
        struct child *child =
            add_child(arena, children, CHILD_MAIN, basename(command[0]), simulation);
        child->options.input = 0;
        if (has_terminal()) { /* in our group it can read the terminal, and Ctrl-Z reaches it */
            child->options.group = PROCESS_SAME_GROUP;
        }
        for (char **word = command; *word; word++)
            words_add(arena, &child->arguments, *word);
    }
    for (size_t i = 0; i < with.count; i++) {
        struct child *child = add_child(arena, children, command ? CHILD_BACKGROUND : CHILD_MAIN,
                                        with.items[i], simulation);
        words_add(arena, &child->arguments, "/bin/sh");
        words_add(arena, &child->arguments, "-c");
        words_add(arena, &child->arguments, with.items[i]);
    }
}

/* A file in memory that stays open here, and so outlasts the adapter's restarts. */
static void give_memory(struct child *child, struct arena *arena)
{
    int file = memfd_create("yoke-memory", MFD_CLOEXEC);
    if (file <= STDERR_FILENO)
        return;
    child->options.inherited[0] = file;
    words_add(arena, &child->options.environment,
              arena_format(arena, OPTIONS_MEMORY_VARIABLE "=%d", file));
}

static int add_adapter(struct cli *cli, struct children *children,
                       const struct scene_adapter *adapter, const struct kernel_settings *scene)
{
    struct arena *arena = &cli->arena;
    const char *root = scene->root && scene->file[0] == '/' ? scene->root : "";
    const char *program = install_find_program(arena, adapter->program);
    if (!program)
        return report_error(&cli->report, (struct place){.file = adapter->place}, NO_SUCH_ADAPTER,
                            adapter->program, adapter->program, install_libexec(arena));
    struct child *child = add_child(arena, children, CHILD_ADAPTER, adapter->name, scene->name);
    child->place = adapter->place;
    words_add(arena, &child->arguments, program);
    words_add(arena, &child->options.environment,
              arena_format(arena, "YOKE_SCENE=%s%s", root, scene->file));
    child_pass_settings(child, adapter, arena);
    if (is_adapter(child, "optics"))
        give_memory(child, arena);
    return 0;
}

int children_list(struct cli *cli, struct children *children, const struct kernel_process *kernel,
                  const struct run_settings *settings)
{
    struct arena *arena = &cli->arena;
    const struct kernel_settings *scene = &settings->kernel;
    struct adapter_list adapters = choose_adapters(kernel, settings, arena);
    for (size_t i = 0; i < adapters.count; i++)
        if (add_adapter(cli, children, &adapters.items[i], scene) < 0)
            return -1;
    add_commands(arena, children, settings->command, settings->with, scene->name);
    const struct scene_adapter renderer = {"optics", "yoke run", .program = "optics"};
    if (kernel->may_need_renderer && is_allowed(settings, renderer.name) &&
        install_find_program(arena, renderer.program) &&
        add_adapter(cli, children, &renderer, scene) == 0)
        children->last->stands_by = children->last->announced = true;
    return 0;
}

bool child_start(struct cli *cli, struct child *child, int64_t now_ns)
{
    child_signal(child, SIGKILL); /* what is left of its last run may hold its port or its claims */
    const char **arguments =
        ARENA_WIDEN(&cli->arena, child->arguments.items, child->arguments.count, 1);
    pid_t pid = process_spawn(arguments, &child->options);
    if (pid < 0)
        cli_keep(cli, "cannot start %s: %s", arguments[0], strerror(errno));
    child->pid = pid > 0 ? pid : 0;
    child->group = child->options.group == PROCESS_OWN_GROUP ? child->pid : 0;
    child->has_descendants = pid > 0;
    child->started_ns = now_ns;
    child->restart_ns = NEVER;
    return pid > 0;
}

int64_t child_plan_restart(struct child *child, int64_t now_ns)
{
    bool starts_over = child->back_off_ns == 0 || now_ns - child->started_ns >= HEALTHY_LIFE_NS;
    child->back_off_ns = starts_over ? FIRST_BACK_OFF_NS
                                     : clock_earlier(2 * child->back_off_ns, LONGEST_BACK_OFF_NS);
    child->restart_ns = now_ns + child->back_off_ns;
    return child->back_off_ns;
}

static void signal_with_descendants(const struct child *child, int number)
{
    pid_t target = child->group ? -child->group : child->pid;
    if (target)
        kill(target, number);
    if (child->has_descendants)
        descendants_signal(child->options.mark, target, number);
}

void child_signal(const struct child *child, int number)
{
    signal_with_descendants(child, number);
    if (!child->pid || process_is_stopped(child->pid))
        signal_with_descendants(child, SIGCONT);
}

bool child_is_alive(struct child *child)
{
    if (child->group && kill(-child->group, 0) < 0)
        child->group = 0;
    if (child->pid || child->group)
        return true;
    if (child->options.kill_target)
        *child->options.kill_target = 0;
    child->has_descendants =
        child->has_descendants && descendants_signal(child->options.mark, 0, 0);
    return child->has_descendants;
}
