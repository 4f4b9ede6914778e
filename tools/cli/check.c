/* `yoke check`: has the kernel build a segment that no other process sees, and describes it. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shm/base/install.h"
#include "shm/base/number.h"
#include "tools/cli/crew.h"
#include "tools/cli/print.h"
#include "tools/cli/table.h"

struct settings {
    struct kernel_settings kernel;
    bool json;
};

static const struct usage USAGE = {
    "yoke check FILE [FLAGS]",
    "Loads a scene or a model, lists what it holds and every warning, and exits.\n"
    "It initialises each of the scene's FMUs once, which runs their code with your rights.\n"
    "It starts no other adapter, and disturbs no running simulation.\n",
    (const struct flag[]){
        KERNEL_FLAGS(struct settings),
        {"steps", FLAG_WHOLE, offsetof(struct settings, kernel.steps), "K",
         "take K steps with the initial controls"},
        {"json", FLAG_SWITCH, offsetof(struct settings, json), NULL,
         "print the last frame as `yoke dump --json` does"},
        {0},
    },
};

static void warn_of_missing_adapters(struct cli *cli, const struct kernel *kernel)
{
    for (size_t i = 0; i < kernel->adapter_count; i++) {
        const struct adapter *adapter = &kernel->adapters[i];
        if (!install_find_program(&cli->arena, adapter->program))
            report_warning(&cli->report, (struct place){.file = adapter->place}, NO_SUCH_ADAPTER,
                           adapter->program, adapter->program, install_libexec(&cli->arena));
    }
}

/* Only yoke-fmi can tell whether the scene fits an FMU. It says itself what is wrong. */
static int check_fmus(struct cli *cli, const struct kernel *kernel, int segment)
{
    struct arena *arena = &cli->arena;
    const char *program = install_find_program(arena, "fmi");
    for (size_t i = 0; program && i < kernel->adapter_count; i++) {
        if (strcmp(kernel->adapters[i].program, "fmi") != 0)
            continue;
        struct launch launch = {.inherited = {segment}, .output = STDERR_FILENO};
        words_add(arena, &launch.arguments, program);
        words_add(arena, &launch.arguments,
                  arena_format(arena, "--check=/proc/self/fd/%d", segment));
        crew_pass_settings(arena, &kernel->adapters[i], &launch);
        pid_t pid = child_start(cli, &launch);
        int status = pid < 0 ? EXIT_RUN_FAILED : child_exit_status(child_wait(pid));
        if (status != 0)
            return status == EXIT_BAD_INPUT ? status : EXIT_RUN_FAILED;
    }
    return 0;
}

static void print_json(const struct kernel *kernel, const struct snapshot *snapshot)
{
    /* The kernel has gone, as it was told to; what matters is how it left the world. */
    yoke_status_info status = *yoke_status(snapshot->selection->client);
    status.state = *status.fault ? YOKE_FAULTED : YOKE_WAITING;
    struct json json = {.out = stdout};
    json_begin_object(&json, NULL);
    print_state_json(&json, snapshot, &status);
    json_begin_object(&json, "adapters");
    for (size_t a = 0; a < kernel->adapter_count; a++) {
        const struct adapter *adapter = &kernel->adapters[a];
        json_begin_object(&json, adapter->name);
        json_texts(&json, "flags", adapter->flags.items, adapter->flags.count);
        json_end_object(&json);
    }
    json_end_object(&json);
    json_end_object(&json);
    json_end_line(&json);
}

static void print_text(const struct kernel *kernel, const struct snapshot *snapshot,
                       struct arena *arena)
{
    yoke_client *client = snapshot->selection->client;
    print_inventory(stdout, client, arena);
    for (size_t a = 0; a < kernel->adapter_count; a++) {
        const struct adapter *adapter = &kernel->adapters[a];
        putchar('\n');
        print_line(stdout, "adapter %s", adapter->name);
        for (size_t i = 0; i < adapter->flags.count; i++)
            print_line(stdout, "  %s", adapter->flags.items[i]);
    }
    bool faulted = *yoke_status(client)->fault;
    if (faulted || snapshot->frame.step > 0)
        printf("\n%s at step %" PRIu64 ", time %s s\n", faulted ? "faulted" : "stable",
               snapshot->frame.step, NUMBER(snapshot->frame.time));
}

static int describe(struct cli *cli, const struct kernel *kernel, yoke_client *client, bool json)
{
    struct selection all;
    select_signals(cli, client, (struct words){0}, &all);
    struct snapshot snapshot = snapshot_new(&cli->arena, &all);
    int result = snapshot_take(&snapshot);
    if (result >= 0) {
        warn_of_missing_adapters(cli, kernel);
        if (json)
            print_json(kernel, &snapshot);
        else
            print_text(kernel, &snapshot, &cli->arena);
    }
    arena_free(&all.arena);
    return cli_result(cli, result);
}

static int check(struct cli *cli, const struct settings *settings, int segment)
{
    struct kernel kernel;
    if (kernel_start(cli, &settings->kernel, segment, &kernel) != 0)
        return EXIT_RUN_FAILED;
    while (kernel.tether >= 0)
        kernel_listen(&kernel, &cli->arena);
    int wait_status = child_wait(kernel.pid);
    if (!WIFEXITED(wait_status))
        return cli_fail(cli, EXIT_RUN_FAILED, "the kernel %s", child_fate(wait_status).text);
    int verdict = WEXITSTATUS(wait_status);
    if (verdict == EXIT_BAD_INPUT)
        return verdict;
    yoke_client *client;
    int result = yoke_open_file(arena_format(&cli->arena, "/proc/self/fd/%d", segment), &client);
    if (result < 0) /* a kernel that failed has said why */
        return verdict ? verdict : cli_fail(cli, EXIT_RUN_FAILED, "%s", yoke_error());
    int status = check_fmus(cli, &kernel, segment);
    if (status == 0)
        status = describe(cli, &kernel, client, settings->json);
    yoke_detach(client);
    return status ? status : verdict;
}

int command_check(struct cli *cli, char **words)
{
    struct settings settings = {.kernel = KERNEL_DEFAULTS};
    settings.kernel.steps = 0;
    struct arguments found;
    int status;
    if (!cli_parse(cli, &USAGE, words, &settings, &found, &status))
        return status;
    cli_rest_as_operands(cli, &found);
    if (kernel_choose_file(cli, found.operands, &settings.kernel) != 0)
        return EXIT_BAD_INPUT;
    int segment = memfd_create("yoke-check", MFD_CLOEXEC);
    if (segment < 0)
        return cli_fail(cli, EXIT_RUN_FAILED, "cannot make a segment: %s", strerror(errno));
    status = check(cli, &settings, segment);
    close(segment);
    return status;
}
