/* faulty_client FAULT ROLE [ARGUMENT]
 *
 * A client with a bug. It prints a line once the fault has set in, and keeps it up until it is
 * killed or the simulation ends. A controller or a writer claims the channel "spare", if free. */
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shm/base/arena.h"
#include "shm/client/client.h"

enum { MOST_AREAS = 8, ROUNDS_BEFORE_SAYING = 40, NAP_US = 200, MOST_CLIENTS = 2000 };

static yoke_options options;
static yoke_client *sim;
static yoke_frame frame;
static double *draft;
static const char *argument;

static void must(int result)
{
    if (result < 0)
        errx(1, "%s", yoke_error());
}

static void say(long number)
{
    printf("%ld\n", number);
    fflush(stdout);
}

static bool goes_on(int result)
{
    return result != YOKE_ERROR_STOPPED && result != YOKE_ERROR_DEAD;
}

/* ---- Noise */

struct area {
    uint64_t *start, *end;
};

/* The system says which they are, so that none is overlooked. */
static size_t find_writable_pages(struct area areas[MOST_AREAS])
{
    FILE *maps = fopen("/proc/self/maps", "r");
    size_t count = 0;
    for (char line[512], mode[5]; maps && count < MOST_AREAS && fgets(line, sizeof line, maps);)
        if (strstr(line, "/dev/shm/yoke.") &&
            sscanf(line, "%p-%p %4s", (void **)&areas[count].start, (void **)&areas[count].end,
                   mode) == 3)
            count += mode[1] == 'w';
    if (maps)
        fclose(maps);
    return count;
}

/* What overruns really leave: any bits, indices of each width, or one value all over. */
static uint64_t noise_word(unsigned round, unsigned short state[3])
{
    uint64_t bits = (uint64_t)jrand48(state) << 32 ^ (uint64_t)jrand48(state);
    const uint64_t kinds[] = {bits,
                              bits & 3,
                              bits & 0x0000000700000007,
                              bits & 0x0003000300030003,
                              round / 8 % 10,
                              round / 8 % 10 * 0x100000001,
                              0,
                              UINT64_MAX};
    return kinds[round % COUNT_OF(kinds)];
}

static void *scribble(void *unused)
{
    struct area areas[MOST_AREAS];
    size_t count = find_writable_pages(areas);
    unsigned short state[3] = {(unsigned short)strtoul(argument, NULL, 10)};
    long bytes = 0;
    for (unsigned round = state[0], said = round + ROUNDS_BEFORE_SAYING;; round++) {
        for (const struct area *area = areas; area < areas + count; area++) {
            for (volatile uint64_t *word = area->start; word < area->end; word++)
                *word = noise_word(round, state);
            bytes += round == said ? (char *)area->end - (char *)area->start : 0;
        }
        if (round == said)
            say(bytes);
        usleep(NAP_US);
    }
    return unused;
}

/* With a seed. It goes on stepping meanwhile, as well as it can. Says how many bytes it spoils. */
static void noise(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, scribble, NULL) != 0)
        errx(1, "no thread");
    while (goes_on(yoke_step(sim, &frame)))
        usleep(NAP_US);
}

static void become_renderer(void)
{
    yoke_renderer *renderer;
    must(yoke_render_open(sim, "rig/camera", &renderer));
}

static void render_noise(void)
{
    become_renderer();
    noise();
}

/* ---- Forks */

/* Every call must be refused, and the parent's pages must be out of reach. */
static _Noreturn void go_on_as_child(bool detaches)
{
    bool refused = yoke_step(sim, &frame) == YOKE_ERROR_INVALID &&
                   yoke_commit(sim) == YOKE_ERROR_INVALID && yoke_stop(sim) == YOKE_ERROR_INVALID;
    struct area areas[MOST_AREAS];
    bool cut_off = find_writable_pages(areas) == 0;
    if (detaches)
        yoke_detach(sim);
    _exit(refused && cut_off ? 0 : 1);
}

static void forks(void)
{
    for (long round = 0; goes_on(yoke_step(sim, &frame)); round++) {
        int status = -1;
        pid_t child = fork();
        if (child == 0)
            go_on_as_child(round % 2);
        if (waitpid(child, &status, 0) != child || status != 0)
            errx(3, "a forked child could use its parent's client");
        if (round == 2)
            say(round);
    }
}

/* Leaves a child behind, whose pid it says, and which ends when its input does. */
static void render_and_fork(void)
{
    become_renderer();
    pid_t child = fork();
    if (child == 0)
        _exit(getchar() == EOF);
    say(child);
}

/* ---- Floods, none of which changes the world */

static int cheap_command(long round)
{
    double values[3];
    return round % 4 == 0   ? yoke_announce(sim, "")
           : round % 4 == 1 ? yoke_get(sim, "gravity", values, 3)
           : round % 4 == 2 ? yoke_claim(sim, "robot", &draft, NULL)
                            : yoke_remove(sim, "nothing");
}

/* The kernel reads all of the text before it finds the mistake. */
static int costly_command(long round)
{
    static char text[200000];
    if (round == 0) {
        char *end = stpcpy(text, "{shape: {sphere: 1}, position: [");
        while (end < text + sizeof text - 16)
            end = stpcpy(end, "1,");
        stpcpy(end, "1]}");
    }
    return round % 2 ? yoke_snapshot(sim, "faulty.snapshot") : yoke_create(sim, "large", text);
}

/* A controller or a follower that never stepped would simply be waited for. */
static void flood(void)
{
    int (*command)(long round) = strcmp(argument, "costly") ? cheap_command : costly_command;
    bool is_awaited = options.role == YOKE_CONTROLLER || options.role == YOKE_FOLLOWER;
    for (long round = 0; goes_on(command(round)); round++) {
        for (int i = 0; is_awaited && i < 20; i++)
            yoke_step(sim, &frame);
        if (round == 4)
            say(round);
    }
}

/* Says how many seats it has got, and takes any that comes free. */
static void seats(void)
{
    static yoke_client *clients[MOST_CLIENTS];
    bool said = false;
    for (long count = 0; count < MOST_CLIENTS && yoke_status(sim)->state != YOKE_DEAD;) {
        if (yoke_attach(NULL, &options, &clients[count]) == YOKE_OK) {
            count++;
        } else if (!said) {
            say(count + 1);
            said = true;
        }
    }
}

static const struct {
    const char *name;
    void (*commit)(void);
} FAULTS[] = {
    {"noise", noise}, {"render_noise", render_noise},       {"forks", forks}, {"flood", flood},
    {"seats", seats}, {"render_and_fork", render_and_fork},
};

int main(int count, char **words)
{
    options = yoke_default_options();
    options.name = "faulty";
    while (count > 2 && strcmp(yoke_role_name(options.role), words[2]) != 0)
        options.role++;
    argument = count > 3 ? words[3] : "1";
    must(yoke_attach(NULL, &options, &sim));
    if (options.role <= YOKE_WRITER)
        yoke_claim(sim, "spare", &draft, NULL);
    options.attach_timeout = 0;
    for (size_t i = 0; count > 1 && i < COUNT_OF(FAULTS); i++)
        if (!strcmp(FAULTS[i].name, words[1]))
            FAULTS[i].commit();
    _exit(0); /* it is faulty: it does not detach */
}
