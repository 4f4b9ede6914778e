/* Drives the rover of vehicles.yaml straight, rewinds, drives a curve instead, and prints what it
 * sees. `store` also leaves a snapshot and a saved world in the working folder. `resume FILE` goes
 * on from that snapshot instead, and prints the state that the program kept in it. */
#include <err.h>
#include <stdio.h>
#include <string.h>
#include <yoke.h>

static int must(int result)
{
    if (result < 0)
        errx(1, "%s", yoke_error());
    return result;
}

static int save_note(void *note, const void **bytes, size_t *size)
{
    *bytes = note;
    *size = strlen(note);
    return 0;
}

static void resume(yoke_client *sim, const char *snapshot)
{
    const void *bytes;
    size_t size;
    uint64_t step;
    must(yoke_keep_state(sim, "driver", "1", save_note, "at the start"));
    must(yoke_restore(sim, snapshot));
    must(yoke_restored_state(sim, &bytes, &size, &step));
    printf("%.*s at step %d\n", (int)size, bytes ? (const char *)bytes : "", (int)step);
}

static void run_to(yoke_client *sim, uint64_t step, yoke_frame *frame)
{
    do
        must(yoke_step(sim, frame));
    while (frame->step < step);
}

static void drive(yoke_client *sim, double *command)
{
    yoke_frame frame;
    yoke_signal speeds;
    double one = 1;
    command[0] = 2; /* beyond its limit */
    run_to(sim, 15, &frame);
    must(yoke_rewind(sim, 0.01));
    const yoke_timeline_info *timeline = yoke_timeline(sim);
    printf("{\"position\": %g, \"end\": %g, ", timeline->position, timeline->end);
    must(yoke_latest(sim, &frame));
    must(yoke_set(sim, &(yoke_override){"glider/sensors/pitot/stuck", &one, 1}, 1));
    run_to(sim, 11, &frame);
    command[2] = 1;
    run_to(sim, 30, &frame);
    must(yoke_find(sim, "rover/joints/velocity", &speeds));
    const double *wheels = yoke_values(&frame, speeds);
    printf("\"left\": %.9g, \"right\": %.9g, \"copies\": %zu}\n", wheels[0], wheels[1],
           yoke_copies(sim));
}

int main(int count, char **words)
{
    yoke_options options = yoke_default_options();
    yoke_client *sim;
    double *command;

    options.name = "driver";
    must(yoke_attach(NULL, &options, &sim));
    must(yoke_claim(sim, "rover/drive", &command, NULL));
    if (count == 3 && !strcmp(words[1], "resume"))
        resume(sim, words[2]);
    else
        drive(sim, command);
    if (count == 2 && !strcmp(words[1], "store")) {
        must(yoke_snapshot(sim, "vehicles.snapshot"));
        must(yoke_save(sim, "vehicles.sdf"));
        must(yoke_keep_state(sim, "driver", "1", save_note, "in the curve"));
        must(yoke_snapshot(sim, "driver.snapshot"));
    }
    yoke_detach(sim);
    return 0;
}
