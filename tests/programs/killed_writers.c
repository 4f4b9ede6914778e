/* killed_writers COUNT
 *
 * Forks writer after writer, each of which does nothing but commit drafts whose values are all
 * alike, and kills it at a random moment. Follows the frames meanwhile, and prints how many showed
 * a new commit and how many a mixture of two. */
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shm/yoke.h"

static yoke_client *attach(yoke_role role)
{
    yoke_client *sim;
    yoke_options options = yoke_default_options();
    options.role = role;
    options.timeout = 20;
    if (yoke_attach(NULL, &options, &sim) < 0)
        errx(1, "%s", yoke_error());
    return sim;
}

static _Noreturn void write_until_killed(double first, int ready)
{
    yoke_client *sim = attach(YOKE_WRITER);
    double *draft;
    size_t size;
    if (yoke_claim(sim, "wide", &draft, &size) < 0)
        errx(1, "%s", yoke_error());
    for (long round = 0; round < 100000000; round++) {
        for (size_t i = 0; i < size; i++)
            draft[i] = first + (double)round;
        if (yoke_commit(sim) < 0 || (round == 0 && write(ready, "", 1) != 1))
            break;
    }
    _exit(1);
}

int main(int count, char **words)
{
    yoke_client *sim = attach(YOKE_FOLLOWER);
    yoke_signal wide;
    yoke_frame frame;
    if (count != 2 || yoke_find(sim, "wide/control", &wide) < 0)
        errx(1, "%s", yoke_error());
    unsigned randomness = 1;
    long changes = 0, mixtures = 0;
    double last = 0;
    for (long victim = strtol(words[1], NULL, 10); victim > 0; victim--) {
        int ends[2];
        pid_t child = pipe(ends) < 0 ? -1 : fork();
        if (child == 0)
            write_until_killed(1e9 * (double)victim, ends[1]);
        if (child < 0 || close(ends[1]) < 0 || read(ends[0], &(char){0}, 1) != 1)
            errx(1, "a writer did not start");
        close(ends[0]);
        usleep((useconds_t)(rand_r(&randomness) % 300));
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
        /* The third frame from now was begun after its death. */
        yoke_latest(sim, &frame);
        for (uint64_t until = frame.number + 3;
             yoke_step(sim, &frame) >= 0 && frame.number < until;) {
            const double *values = yoke_values(&frame, wide);
            bool alike = true;
            double first = values[0];
            for (size_t i = 0; i < yoke_size(sim, wide); i++)
                alike &= values[i] == first;
            if (yoke_intact(&frame)) {
                mixtures += !alike;
                changes += first != last;
                last = first;
            }
        }
    }
    printf("%ld %ld\n", changes, mixtures);
    yoke_detach(sim);
    return 0;
}
