/* `yoke check`: has the kernel build a segment that no other process sees, and describes it. */
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "shm/base/install.h"
#include "shm/base/number.h"
#include "tools/cli/children.h"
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
    "It checks the keys of Yoke's own adapters, and disturbs no running simulation.\n",
    (const struct flag[]){
        KERNEL_FLAGS(struct settings),
        {"steps", FLAG_WHOLE, offsetof(struct settings, kernel.steps), "K",
         "take K steps with the initial controls"},
        {"json", FLAG_SWITCH, offsetof(struct settings, json), NULL,
         "print the last frame as `yoke dump --json` does"},
        {0},
    },
};

static void warn_of_missing_adapters(struct cli *cli, const struct kernel_process *kernel)
{
    for (size_t i = 0; i < kernel->adapter_count; i++) {
        const struct scene_adapter *adapter = &kernel->adapters[i];
        if (!install_find_program(&cli->arena, adapter->program))
            report_warning(&cli->report, (struct place){.file = adapter->place}, NO_SUCH_ADAPTER,
                           adapter->program, adapter->program, install_libexec(&cli->arena));
    }
}

/* Yoke's own adapters parse their flags in order, and do nothing else once they come to --help.
 * What another program would do is unknown, so that is never started. */
static bool stops_at_help(const char *program)
{
    static const char *const own[] = {"view", "record",    "optics", "click",
                                      "ros2", "rosbridge", "px4",    "ardupilot"};
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(own); i++)
        found |= !strcmp(own[i], program);
    return found;
}

/* Only an adapter knows its keys, and only yoke-fmi can tell whether the scene fits an FMU. Each
 * prints its own errors. */
static int check_adapter(struct cli *cli, const struct scene_adapter *adapter, int segment)
{
    struct arena *arena = &cli->arena;
    const char *program = install_find_program(arena, adapter->program);
    bool is_fmu = !strcmp(adapter->program, "fmi");
    if (!program || !(is_fmu || (adapter->flags.count && stops_at_help(adapter->program))))
        return 0;
    struct child child = {
        .options = {PROCESS_OWN_GROUP, .parent_death_signal = SIGTERM, .input = PROCESS_DEV_NULL,
                    .output = is_fmu ? STDERR_FILENO : PROCESS_DEV_NULL, .inherited = {segment}}};
    words_add(arena, &child.arguments, program);
    if (is_fmu)
        words_add(arena, &child.arguments, arena_format(arena, "--check=" SEGMENT_PATH, segment));
    child_pass_settings(&child, adapter, arena);
    if (!is_fmu)
        words_add(arena, &child.arguments, "--help");
    int status = child_start(cli, &child, 0) ? process_exit_status(process_wait(child.pid))
                                             : EXIT_RUN_FAILED;
    return status == 0 || status == EXIT_BAD_INPUT ? status : EXIT_RUN_FAILED;
}

static void print_json(const struct kernel_process *kernel, const struct frame_copy *copy,
                       struct arena *arena)
{
    /* The segment says "dead", since the kernel has exited. Show how it left the world instead. */
    yoke_status_info status = *yoke_status(copy->selection->client);
    status.state = *status.fault ? YOKE_FAULTED : YOKE_WAITING;
    struct json json = {.out = stdout};
    json_begin_object(&json, NULL);
    print_state_json(&json, copy, &status);
    json_begin_object(&json, "adapters");
    for (size_t a = 0; a < kernel->adapter_count; a++) {
        const struct scene_adapter *adapter = &kernel->adapters[a];
        json_begin_object(&json, adapter->name);
        json_begin_array(&json, "flags");
        for (size_t i = 0; i < adapter->flags.count; i++)
            json_text(&json, NULL, shown_flag(adapter, i, arena));
        json_end_array(&json);
        json_end_object(&json);
    }
    json_end_object(&json);
    json_end_object(&json);
    json_end_line(&json);
}

static void print_text(const struct kernel_process *kernel, const struct frame_copy *copy,
                       struct arena *arena)
{
    yoke_client *client = copy->selection->client;
    print_inventory(stdout, client, arena);
    for (size_t a = 0; a < kernel->adapter_count; a++) {
        const struct scene_adapter *adapter = &kernel->adapters[a];
        putchar('\n');
        print_line(stdout, "adapter %s", adapter->name);
        for (size_t i = 0; i < adapter->flags.count; i++)
            print_line(stdout, "  %s", shown_flag(adapter, i, arena));
    }
    bool faulted = *yoke_status(client)->fault;
    if (faulted || copy->frame.step > 0)
        printf("\n%s at step %" PRIu64 ", time %s s\n", faulted ? "faulted" : "stable",
               copy->frame.step, NUMBER(copy->frame.time));
}

/* The first that is faulted, or else the first. */
static void choose_copy(yoke_client *client)
{
    size_t copy = 0, count = yoke_copies(client);
    while (copy < count && !*yoke_copy_fault(client, copy))
        copy++;
    if (count)
        yoke_choose_copy(client, copy % count);
}

static int describe(struct cli *cli, const struct kernel_process *kernel, yoke_client *client,
                    bool json)
{
    struct selection all;
    choose_copy(client);
    select_signals(cli, client, (struct words){0}, &all);
    struct frame_copy copy = frame_copy_new(&cli->arena, &all);
    int result = frame_copy_latest(&copy);
    if (result >= 0) {
        warn_of_missing_adapters(cli, kernel);
        if (json)
            print_json(kernel, &copy, &cli->arena);
        else
            print_text(kernel, &copy, &cli->arena);
    }
    arena_free(&all.arena);
    return cli_result(cli, result);
}

static int check(struct cli *cli, const struct settings *settings)
{
    struct kernel_process kernel;
    int kernel_status = kernel_process_check(&kernel, &settings->kernel, &cli->arena, &cli->report);
    if (kernel_status < 0)
        return cli_fail(cli, EXIT_RUN_FAILED, "%s", cli->report.error);
    if (kernel_status == EXIT_BAD_INPUT)
        return kernel_status;
    yoke_client *client;
    int result = yoke_open_file(arena_format(&cli->arena, SEGMENT_PATH, kernel.segment), &client);
    if (result < 0) /* a kernel that failed has said why */
        return kernel_status ? kernel_status : cli_fail(cli, EXIT_RUN_FAILED, "%s", yoke_error());
    int status = 0;
    for (size_t i = 0; status == 0 && i < kernel.adapter_count; i++)
        status = check_adapter(cli, &kernel.adapters[i], kernel.segment);
    if (status == 0)
        status = describe(cli, &kernel, client, settings->json);
    yoke_detach(client);
    return status ? status : kernel_status;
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
    if (cli_choose_file(cli, found.operands, &settings.kernel) != 0)
        return EXIT_BAD_INPUT;
    return check(cli, &settings);
}
