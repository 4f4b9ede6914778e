/* A client that does what each line of its input says, and answers each with a line of JSON.
 * tests/support/puppet.py drives it. */
#include <linux/futex.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shm/base/arena.h"
#include "shm/client/client.h"
#include "shm/layout/sync.h"
#include "tests/programs/puppet_physics.h"

enum { MOST_WORDS = 64 };

static yoke_client *sim;
static yoke_frame frame;
static double *draft;
static size_t draft_size;
static struct json json;

static double number(const char *word, double otherwise)
{
    return word ? strtod(word, NULL) : otherwise;
}

/* ROLE PERIOD TIMEOUT NAME INTERRUPTIBLE */
static int do_attach(char **words)
{
    yoke_options options = yoke_default_options();
    while (strcmp(yoke_role_name(options.role), words[0]) != 0)
        options.role++;
    options.period = number(words[1], 0);
    options.timeout = number(words[2], -1);
    options.name = words[3];
    options.interruptible = number(words[4], 0) != 0;
    return yoke_attach(NULL, &options, &sim);
}

static int do_detach(char **words)
{
    (void)words;
    yoke_detach(sim);
    sim = NULL;
    return YOKE_OK;
}

static int do_claim(char **words)
{
    return yoke_claim(sim, words[0], &draft, &draft_size);
}

/* Sets as much of the newest draft as it is given, and answers with all of it. */
static int do_draft(char **words)
{
    for (size_t i = 0; words[i] && i < draft_size; i++)
        draft[i] = number(words[i], 0);
    json_numbers(&json, "values", draft, draft_size);
    return YOKE_OK;
}

static int do_step(char **words)
{
    int result = YOKE_OK;
    for (long left = (long)number(words[0], 1); left > 0 && result == YOKE_OK; left--)
        result = yoke_step(sim, &frame);
    return result;
}

static int do_wait(char **words)
{
    return yoke_wait(sim, number(words[0], -1), &frame);
}

static int do_latest(char **words)
{
    return words[0] ? yoke_recall(sim, (uint64_t)number(words[0], 0), &frame)
                    : yoke_latest(sim, &frame);
}

static int do_read(char **words)
{
    yoke_signal signal;
    int result = yoke_find(sim, words[0], &signal);
    if (result == YOKE_OK) {
        json_numbers(&json, "values", yoke_values(&frame, signal), yoke_size(sim, signal));
        json_bool(&json, "intact", yoke_intact(&frame));
    }
    return result;
}

/* SEED or -, then PATH=V,V,... for each override */
static int do_reset(char **words)
{
    static double values[MOST_WORDS][MOST_WORDS];
    yoke_override overrides[MOST_WORDS];
    uint64_t seed = (uint64_t)number(words[0], 0);
    size_t count = 0;
    for (char *rest; (rest = words[count + 1]); count++) {
        overrides[count] = (yoke_override){strsep(&rest, "="), values[count], 0};
        while (rest)
            values[count][overrides[count].count++] = number(strsep(&rest, ","), 0);
    }
    return yoke_reset(sim, strcmp(words[0], "-") != 0 ? &seed : NULL, overrides, count);
}

static int do_physics(char **words)
{
    return call_physics(sim, &frame, &json, words);
}

/* With a path, keeps a handle; without, reads the first value through it. */
static int do_handle(char **words)
{
    static yoke_signal kept;
    if (words[0])
        return yoke_find(sim, words[0], &kept);
    json_number(&json, "value", yoke_values(&frame, kept)[0]);
    json_whole(&json, "size", yoke_size(sim, kept));
    return YOKE_OK;
}

static int do_advance(char **words)
{
    return yoke_advance(sim, (uint64_t)number(words[0], 0));
}

static int do_poll(char **words)
{
    struct pollfd readable = {yoke_descriptor(sim), POLLIN, 0};
    json_bool(&json, "readable", poll(&readable, 1, (int)(1000 * number(words[0], 0))) == 1);
    return readable.fd < 0 ? readable.fd : YOKE_OK;
}

/* The child lives on, without the terminal's pipes, until the test ends it. */
static int do_fork(char **words)
{
    (void)words;
    pid_t child = fork();
    if (child == 0) {
        close(STDOUT_FILENO);
        close(STDERR_FILENO);
        sleep(60);
        _exit(0);
    }
    json_whole(&json, "child", (uint64_t)child);
    return YOKE_OK;
}

static int do_write_frame(char **words)
{
    (void)words;
    *(volatile double *)yoke_values(&frame, yoke_signal_at(sim, 0)->signal) = 1;
    return YOKE_OK;
}

/* Commits, and then spoils the commit as a stray write would; the kernel must be kept from looking
 * meanwhile. */
static int do_commit_nan(char **words)
{
    (void)words;
    int result = yoke_commit(sim);
    struct control_copy *copy =
        (void *)((char *)draft + control_copy_offset(draft_size, sim->commits % 2));
    copy->values[0] = __builtin_nan("");
    return result;
}

static void fill_with_noise(void *start, size_t size, unsigned *state, unsigned range)
{
    for (uint64_t *word = start; word < (uint64_t *)start + size / sizeof *word; word++)
        *word =
            range ? (unsigned)rand_r(state) % range : (uint64_t)rand_r(state) * 0x9e3779b97f4a7c15;
}

/* Stray writes all over its own pages, of large numbers and of plausible ones. The only commands
 * that they spell are those that leave the run going. */
static int do_scribble(char **words)
{
    unsigned state = 1;
    for (long round = 0; round < (long)number(words[0], 0); round++) {
        unsigned range = round % 2 ? 4 : 0;
        fill_with_noise(sim->record, offsetof(struct record, command), &state, range);
        fill_with_noise(sim->record->arguments, 4096, &state, range);
        fill_with_noise(draft, control_copy_offset(draft_size, 2), &state, range);
        fill_with_noise(sim->doorbell, sizeof *sim->doorbell, &state, range);
        static const uint32_t operations[] = {OPERATION_CLAIM,       OPERATION_ANNOUNCE,
                                              OPERATION_PHYSICS,     OPERATION_SEND_CHUNK,
                                              OPERATION_FETCH_CHUNK, 99};
        uint32_t operation = operations[round / 2 % 6];
        sim->record->command = (struct command){
            operation, command_checksum(operation, LOAD(&sim->record->command_count)),
            (uint64_t)rand_r(&state) % 3, 0, 1ul << rand_r(&state) % 40};
        syscall(SYS_futex, &sim->doorbell->futex, FUTEX_WAKE, 1, NULL, NULL, 0);
        usleep(100);
    }
    return YOKE_OK;
}

static const struct {
    const char *name;
    int (*with_words)(char **words);
    int (*plain)(yoke_client *client);
} actions[] = {
    {"physics", do_physics, NULL},
    {"handle", do_handle, NULL},
    {"attach", do_attach, NULL},
    {"detach", do_detach, NULL},
    {"claim", do_claim, NULL},
    {"draft", do_draft, NULL},
    {"step", do_step, NULL},
    {"wait", do_wait, NULL},
    {"latest", do_latest, NULL},
    {"read", do_read, NULL},
    {"reset", do_reset, NULL},
    {"advance", do_advance, NULL},
    {"poll", do_poll, NULL},
    {"fork", do_fork, NULL},
    {"commit_nan", do_commit_nan, NULL},
    {"write_frame", do_write_frame, NULL},
    {"scribble", do_scribble, NULL},
    {"commit", NULL, yoke_commit},
    {"pause", NULL, yoke_pause},
    {"resume", NULL, yoke_resume},
    {"stop", NULL, yoke_stop},
};

static void obey(char *line)
{
    char *words[MOST_WORDS] = {0};
    for (size_t i = 0; i < MOST_WORDS - 1 && line; i++)
        words[i] = strsep(&line, "\t");
    size_t i = 0;
    while (strcmp(actions[i].name, words[0]) != 0)
        if (++i == COUNT_OF(actions))
            abort();
    json_begin_object(&json, NULL);
    int result = actions[i].plain ? actions[i].plain(sim) : actions[i].with_words(words + 1);
    json_number(&json, "result", result);
    json_text(&json, "error", result < 0 ? yoke_error() : "");
    json_whole(&json, "step", frame.step);
    json_number(&json, "time", frame.time);
    json_whole(&json, "number", frame.number);
    json_whole(&json, "epoch", frame.epoch);
    json_end_object(&json);
    json_end_line(&json);
    fflush(stdout);
}

static void on_signal(int signal_number)
{
    (void)signal_number;
}

int main(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
    json.out = stdout;
    static char line[1 << 20];
    while (fgets(line, sizeof line, stdin)) {
        line[strcspn(line, "\n")] = '\0';
        obey(line);
    }
    yoke_detach(sim);
    return 0;
}
