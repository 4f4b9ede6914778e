/* jittery_controller CLAIM PERIOD STEPS RESETS
 *
 * Drives some of an arm's joints from noisy sensors, sleeping at random. Prints a hash of every
 * frame that it saw, for each epoch. If RESETS is 1 it resets the world after the first. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "shm/yoke.h"

static yoke_client *sim;
static unsigned randomness;

static int check(int result)
{
    if (result < 0)
        errx(1, "%s", yoke_error());
    return result;
}

static void dawdle(int one_in, int most_us)
{
    if (rand_r(&randomness) % one_in == 0)
        usleep((useconds_t)(rand_r(&randomness) % most_us));
}

static uint64_t hash_frame(uint64_t hash, const yoke_frame *frame)
{
    const yoke_signal_info *info;
    for (size_t s = 0; (info = yoke_signal_at(sim, s)); s++) {
        for (size_t i = 0; i < info->size; i++) {
            uint64_t bits;
            memcpy(&bits, yoke_values(frame, info->signal) + i, sizeof bits);
            hash = (hash ^ bits ^ frame->step) * 0x100000001b3;
            hash ^= hash >> 29;
        }
    }
    return hash;
}

int main(int count, char **words)
{
    if (count != 5)
        errx(2, "expected CLAIM PERIOD STEPS RESETS");
    yoke_options options = yoke_default_options();
    options.period = strtod(words[2], NULL);
    uint64_t steps = strtoull(words[3], NULL, 10), hash = 0;
    bool resets = words[4][0] == '1';
    yoke_signal spin;
    yoke_frame frame;
    double *torque;
    size_t size;
    randomness = (unsigned)getpid();
    dawdle(1, 20000);
    check(yoke_attach(NULL, &options, &sim));
    check(yoke_find(sim, "arm/sensors/imu/angular_velocity", &spin));
    dawdle(1, 5000);
    check(yoke_claim(sim, words[1], &torque, &size));
    check(yoke_latest(sim, &frame));
    for (;;) {
        dawdle(20, 500);
        for (size_t i = 0; i < size; i++) /* adds to the draft, so that must start afresh too */
            torque[i] += 1e-3 * (1 - yoke_values(&frame, spin)[i % 3]);
        hash = hash_frame(hash, &frame);
        if (frame.step == steps) {
            printf("%s %016llx\n", words[1], (unsigned long long)hash);
            fflush(stdout);
            hash = 0;
        }
        if (frame.step == steps && frame.epoch == 1)
            break;
        if (frame.step == steps && resets)
            check(yoke_reset(sim, NULL, NULL, 0) < 0 ? -1 : yoke_latest(sim, &frame));
        else
            check(yoke_step(sim, &frame));
    }
    yoke_detach(sim);
    return 0;
}
