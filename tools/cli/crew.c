#include "tools/cli/crew.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "shm/base/clock.h"
#include "shm/base/install.h"

#define FIRST_BACK_OFF_NS (100 * MILLISECOND)
#define LONGEST_BACK_OFF_NS (5 * SECOND)
#define HEALTHY_LIFE_NS (10 * SECOND)

enum { LONGEST_LABEL = 60 };

static struct member *add_member(struct arena *arena, struct crew *crew, enum duty duty,
                                 const char *label, const char *simulation)
{
    struct member *member = ARENA_NEW(arena, struct member, 1);
    *member = (struct member){
        .duty = duty,
        .ticket = crew->last ? crew->last->ticket + 1 : 1,
        .label = arena_format(arena, "%.*s", LONGEST_LABEL, label),
        .restart_ns = NEVER,
        .terminate_ns = NEVER,
        .kill_ns = NEVER,
    };
    *(crew->last ? &crew->last->next : &crew->first) = member;
    crew->last = member;
    struct words *environment = &member->launch.environment;
    words_add(arena, environment, arena_format(arena, "YOKE_NAME=%s", simulation));
    words_add(arena, environment, arena_format(arena, "YOKE_TICKET=%d", member->ticket));
    return member;
}

void crew_pass_settings(struct arena *arena, const struct adapter *adapter, struct launch *launch)
{
    struct words *environment = &launch->environment;
    words_add(arena, environment,
              arena_format(arena, OPTIONS_PLACE_VARIABLE "=%s", (size_t)0, adapter->place));
    for (size_t i = 0; i < adapter->flags.count; i++) {
        const char *flag = adapter->flags.items[i], *place = adapter->places.items[i];
        words_add(arena, &launch->arguments, flag);
        words_add(arena, environment,
                  arena_format(arena, OPTIONS_SETTING_VARIABLE "=%s", i + 1, flag));
        words_add(arena, environment,
                  arena_format(arena, OPTIONS_PLACE_VARIABLE "=%s", i + 1, place));
    }
    words_add(arena, environment,
              arena_format(arena, OPTIONS_SETTING_VARIABLE, adapter->flags.count + 1));
}

int crew_add_adapters(struct cli *cli, struct crew *crew, const struct kernel *kernel,
                      const struct kernel_settings *settings)
{
    struct arena *arena = &cli->arena;
    const char *root = settings->root && settings->file[0] == '/' ? settings->root : "";
    for (size_t i = 0; i < kernel->adapter_count; i++) {
        const struct adapter *adapter = &kernel->adapters[i];
        const char *program = install_find_program(arena, adapter->program);
        if (!program)
            return report_error(&cli->report, (struct place){.file = adapter->place},
                                NO_SUCH_ADAPTER, adapter->program, adapter->program,
                                install_libexec(arena));
        struct member *member =
            add_member(arena, crew, DUTY_ADAPTER, adapter->name, settings->name);
        member->place = adapter->place;
        words_add(arena, &member->launch.arguments, program);
        words_add(arena, &member->launch.environment,
                  arena_format(arena, "YOKE_SCENE=%s%s", root, settings->file));
        crew_pass_settings(arena, adapter, &member->launch);
    }
    return 0;
}

static bool has_terminal(void)
{
    int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (terminal >= 0)
        close(terminal);
    return terminal >= 0;
}

void crew_add_commands(struct cli *cli, struct crew *crew, char **command, struct words with,
                       const char *simulation)
{
    struct arena *arena = &cli->arena;
    if (command) {
        struct member *member =
            add_member(arena, crew, DUTY_LEAD, basename(command[0]), simulation);
        member->launch.keeps_input = true;
        member->launch.shares_job = has_terminal(); /* so that it can read it, and be suspended */
        if (member->launch.shares_job) {
            member->job = job_begin(arena);
            words_add(arena, &member->launch.environment, member->job.mark);
        }
        for (char **word = command; *word; word++)
            words_add(arena, &member->launch.arguments, *word);
    }
    for (size_t i = 0; i < with.count; i++) {
        struct member *member = add_member(arena, crew, command ? DUTY_COMPANION : DUTY_LEAD,
                                           with.items[i], simulation);
        words_add(arena, &member->launch.arguments, "/bin/sh");
        words_add(arena, &member->launch.arguments, "-c");
        words_add(arena, &member->launch.arguments, with.items[i]);
    }
}

bool member_start(struct cli *cli, struct member *member, int64_t now_ns)
{
    member_signal(member, SIGKILL); /* what its last life left may hold its port or its claims */
    pid_t pid = child_start(cli, &member->launch);
    member->pid = pid > 0 ? pid : 0;
    member->group = member->launch.shares_job ? 0 : member->pid;
    member->started_ns = now_ns;
    member->restart_ns = NEVER;
    return pid > 0;
}

int64_t member_plan_restart(struct member *member, int64_t now_ns)
{
    bool afresh = member->back_off_ns == 0 || now_ns - member->started_ns >= HEALTHY_LIFE_NS;
    member->back_off_ns =
        afresh ? FIRST_BACK_OFF_NS : clock_earlier(2 * member->back_off_ns, LONGEST_BACK_OFF_NS);
    member->restart_ns = now_ns + member->back_off_ns;
    return member->back_off_ns;
}

static void signal_with_offspring(const struct member *member, int number)
{
    pid_t target = member->group ? -member->group : member->pid;
    if (target)
        kill(target, number);
    job_signal(&member->job, member->pid, number);
}

void member_signal(const struct member *member, int number)
{
    signal_with_offspring(member, number);
    if (!member->pid || child_is_stopped(member->pid))
        signal_with_offspring(member, SIGCONT);
}

bool member_lingers(struct member *member)
{
    if (member->group && kill(-member->group, 0) < 0)
        member->group = 0;
    if (member->pid || member->group)
        return true;
    if (member->launch.target)
        *member->launch.target = 0;
    return member->started_ns && job_signal(&member->job, 0, 0);
}
