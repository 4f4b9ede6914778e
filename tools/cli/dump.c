/* `yoke dump`: prints frames. It only reads the segment, so the kernel does not notice. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "shm/base/clock.h"
#include "shm/base/install.h"
#include "shm/base/launched.h"
#include "shm/base/shown_copy.h"
#include "tools/cli/print.h"
#include "tools/cli/terminal.h"

#define END_PROBE_NS (100 * MILLISECOND)
#define NO_WATCH (-1.0)
#define NO_COUNT UINT64_MAX

struct settings {
    const char *name, *file;
    bool json, csv, layout;
    struct words only;
    double watch;
    uint64_t count, history, copy;
};

#define AT(member) offsetof(struct settings, member)
static const struct usage USAGE = {
    "yoke dump [FLAGS]",
    "Prints the state of a simulation, also after its kernel has died. It only reads.\n",
    (const struct flag[]){
        NAME_FLAG(AT(name)),
        COPY_FLAG(AT(copy)),
        {"file", FLAG_TEXT, AT(file), "FILE", "read a copy of a segment, or a recording, instead"},
        {"json", FLAG_SWITCH, AT(json), NULL, "print one line of JSON for each frame"},
        {"csv", FLAG_SWITCH, AT(csv), NULL, "print CSV: a header, then one row for each frame"},
        {"only", FLAG_LIST, AT(only), "GLOB", "print only the signals that match; repeatable"},
        {"watch", FLAG_NUMBER, AT(watch), "HZ", "print this often, until the simulation ends"},
        {"count", FLAG_WHOLE, AT(count), "N", "with --watch: end after N frames"},
        {"history", FLAG_WHOLE, AT(history), "N", "begin with the N newest frames, oldest first"},
        {"layout", FLAG_SWITCH, AT(layout), NULL,
         "print the offsets of regions and signals in shared memory"},
        {0},
    },
};

struct dump {
    struct cli *cli;
    struct settings settings;
    struct selection selection;
    bool redraws;
    uint64_t printed;
    char *header; /* of the CSV so far */
    uint64_t header_generation;
    int status;
};

static const char *find_conflict(const struct settings *settings)
{
    bool watches = settings->watch != NO_WATCH;
    if (settings->json && settings->csv)
        return "--json and --csv exclude each other; give one";
    if (settings->name && settings->file)
        return "--name and --file exclude each other; give one";
    if (settings->layout && (settings->csv || watches || settings->history != 1))
        return "--layout prints no frames; leave out --csv, --watch and --history";
    if (settings->count != NO_COUNT && !watches)
        return "--count ends a watch; add --watch HZ, or use --history N for past frames";
    if (settings->watch == 0)
        return "--watch is 0; expected a rate above 0";
    if (settings->count == 0 || settings->history == 0)
        return "--count and --history cannot be 0; expected 1 or more";
    return NULL;
}

static void draw(const struct dump *dump, const struct frame_copy *copy,
                 const yoke_status_info *status, struct arena *scratch)
{
    char *text = NULL;
    size_t size;
    FILE *page = open_memstream(&text, &size);
    if (!page)
        return;
    print_state(page, copy, status, scratch);
    if (fclose(page) == 0)
        terminal_draw_page(text, dump->printed == 0);
    free(text);
}

/* Prints the header at first, and again whenever the columns have changed. */
static void update_csv_header(struct dump *dump)
{
    if (dump->header && dump->header_generation == dump->selection.generation)
        return;
    char *header = NULL;
    size_t size;
    FILE *line = open_memstream(&header, &size);
    print_csv_header(line ? line : stdout, &dump->selection);
    if (line && fclose(line) == 0 && (!dump->header || strcmp(header, dump->header) != 0))
        fputs(header, stdout);
    free(dump->header);
    dump->header = header;
    dump->header_generation = dump->selection.generation;
}

/* Returns whether to go on. */
static bool emit(struct dump *dump, const struct frame_copy *copy, const yoke_status_info *status)
{
    struct arena scratch = {0};
    if (dump->settings.json) {
        struct json json = {.out = stdout};
        json_begin_object(&json, NULL);
        print_state_json(&json, copy, status);
        json_end_object(&json);
        json_end_line(&json);
    } else if (dump->settings.csv) {
        update_csv_header(dump);
        print_csv_row(stdout, copy);
    } else if (dump->redraws) {
        draw(dump, copy, status, &scratch);
    } else {
        fputs(dump->printed ? "\n" : "", stdout);
        print_state(stdout, copy, status, &scratch);
    }
    bool written = cli_flush(dump->cli, &dump->status);
    arena_free(&scratch);
    return written && ++dump->printed < dump->settings.count;
}

/* Prints the newest frames that are still there, with no gap. The status is read first, so that a
 * simulation that is shown as ended is shown with its last frame. Returns whether to go on. */
static bool emit_newest(struct dump *dump, struct frame_copy *copies, size_t wanted)
{
    const yoke_status_info *status = yoke_status(dump->selection.client);
    if ((dump->status = cli_result(dump->cli, frame_copy_latest(&copies[0]))) != 0)
        return false;
    size_t count = 1;
    while (count < wanted && frame_copy_recall(&copies[count], copies[0].frame.number - count))
        count++;
    while (count > 0)
        if (!emit(dump, &copies[--count], status))
            return false;
    return status->state != YOKE_DEAD;
}

static void sleep_while_alive(yoke_client *client, int64_t deadline_ns)
{
    do
        clock_sleep_until(clock_earlier(deadline_ns, clock_now() + END_PROBE_NS));
    while (clock_now() < deadline_ns && yoke_status(client)->state != YOKE_DEAD);
}

/* Waking late does not lower the rate; but prints that were missed are not made up for. */
static int64_t next_print_ns(int64_t last_ns, double rate)
{
    int64_t now = clock_now(), period_ns = (int64_t)(rate > 1e-9 ? 1e9 / rate : 1e18);
    return last_ns + period_ns > now ? last_ns + period_ns : now;
}

static void print_frames(struct dump *dump)
{
    struct arena *arena = &dump->cli->arena;
    size_t kept = yoke_world(dump->selection.client)->history, wanted = dump->settings.history;
    if (wanted > kept && wanted > 1) {
        log_line("%s: warning: the segment keeps only %zu frames", dump->cli->command, kept);
        wanted = kept ? kept : 1;
    }
    struct frame_copy *copies = ARENA_NEW(arena, struct frame_copy, wanted);
    for (size_t i = 0; i < wanted; i++)
        copies[i] = frame_copy_new(arena, &dump->selection);
    for (int64_t next_ns = clock_now();; wanted = 1) {
        if (!emit_newest(dump, copies, wanted) || dump->settings.watch == NO_WATCH)
            return;
        next_ns = next_print_ns(next_ns, dump->settings.watch);
        sleep_while_alive(dump->selection.client, next_ns);
    }
}

static void dump_client(struct dump *dump, yoke_client *client)
{
    const struct settings *settings = &dump->settings;
    if ((dump->status = select_signals(dump->cli, client, settings->only, &dump->selection)) != 0)
        return;
    yoke_client *observer =
        settings->file ? NULL : attach_if_launched(yoke_world(client)->name, "dump", -1);
    dump->redraws = settings->watch != NO_WATCH && terminal_can_draw(STDOUT_FILENO);
    if (dump->redraws) /* a page at a time, so that it does not flicker */
        setvbuf(stdout, NULL, _IOFBF, 0);
    if (!settings->layout)
        print_frames(dump);
    else if (settings->json)
        print_layout_json(stdout, &dump->selection);
    else
        print_layout(stdout, &dump->selection, &dump->cli->arena);
    yoke_detach(observer);
}

static bool is_recording(const char *path)
{
    static const char magic[] = "\x89MCAP";
    char start[sizeof magic] = "";
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return false;
    bool whole = pread(file, start, strlen(magic), 0) > 0;
    close(file);
    return whole && !strcmp(start, magic);
}

/* Only the recorder can read its files. Returns only if it cannot be started. */
static int exec_recorder(struct cli *cli, char **words)
{
    struct words line = {0};
    const char *program = install_find_program(&cli->arena, "record");
    if (!program)
        return cli_fail(cli, EXIT_RUN_FAILED,
                        "this is a recording, and there is no yoke-record in %s or on PATH",
                        install_libexec(&cli->arena));
    words_add(&cli->arena, &line, program);
    words_add(&cli->arena, &line, "--dump");
    do
        words_add(&cli->arena, &line, *words);
    while (*words++);
    execv(program, (char **)line.items);
    return cli_fail(cli, EXIT_RUN_FAILED, "cannot start %s: %s", program, strerror(errno));
}

int command_dump(struct cli *cli, char **words)
{
    struct dump dump = {
        cli,
        .settings = {.watch = NO_WATCH, .count = NO_COUNT, .history = 1, .copy = YOKE_ALL_COPIES}};
    const struct settings *settings = &dump.settings;
    if (!cli_parse(cli, &USAGE, words, &dump.settings, NULL, &dump.status))
        return dump.status;
    const char *conflict = find_conflict(settings);
    if (conflict)
        return cli_fail(cli, EXIT_BAD_INPUT, "%s", conflict);
    if (settings->file && is_recording(settings->file)) {
        if (settings->layout || settings->watch != NO_WATCH || settings->history != 1)
            return cli_fail(
                cli, EXIT_BAD_INPUT,
                "a recording is printed whole; leave out --history, --watch and --layout");
        if (settings->copy != YOKE_ALL_COPIES)
            return cli_fail(cli, EXIT_BAD_INPUT, "a recording holds one copy; leave out --copy");
        return exec_recorder(cli, words);
    }
    yoke_client *client;
    int result = settings->file ? yoke_open_file(settings->file, &client)
                                : yoke_open(settings->name, &client);
    if (result < 0)
        return cli_result(cli, result);
    if ((dump.status = cli_result(cli, show_copy(client, settings->copy))) == 0)
        dump_client(&dump, client);
    free(dump.header);
    arena_free(&dump.selection.arena);
    yoke_detach(client);
    return dump.status;
}
