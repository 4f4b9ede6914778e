/* storm_client ROLE PERIOD [CLAIM]
 *
 * Plays its role on the storm's scene until it is killed or the simulation ends. A controller is a
 * function of its frame alone. Whoever sees a frame or an image that is not one instant exits with
 * status 3. */
#include <err.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "shm/yoke.h"

static yoke_client *sim;
static yoke_signal position, velocity, wide, drift;

static void control(const yoke_frame *frame, double *draft, size_t count, size_t first)
{
    for (size_t i = 0; i < count; i++)
        draft[i] = sin(frame->time * (double)(first + i + 1)) -
                   3 * yoke_values(frame, position)[first + i] -
                   yoke_values(frame, velocity)[first + i];
}

static void check(const yoke_frame *frame)
{
    const double *values = yoke_values(frame, wide);
    bool whole = yoke_values(frame, drift)[0] == frame->time;
    for (size_t i = 1; i < yoke_size(sim, wide); i++)
        whole &= values[i] == values[0];
    if (!whole && yoke_intact(frame))
        errx(3, "frame %llu is torn", (unsigned long long)frame->number);
}

/* The wall starts a metre away, and recedes at a metre a second. */
static void check_image(yoke_subscription *camera)
{
    yoke_capture image;
    if (yoke_capture_next(camera, 0, &image) < 0)
        return;
    bool whole = true;
    for (size_t i = 0; i < image.width * image.height; i++)
        whole &= fabs(image.depth[i] - 1 - image.time) < 0.005;
    if (!whole && yoke_capture_intact(&image))
        errx(3, "image %llu is torn", (unsigned long long)image.number);
}

int main(int count, char **words)
{
    yoke_options options = yoke_default_options();
    while (count > 2 && strcmp(yoke_role_name(options.role), words[1]) != 0)
        options.role++;
    options.period = count > 2 ? strtod(words[2], NULL) : 0;
    yoke_frame frame;
    double *draft = NULL;
    size_t size = 0;
    if (yoke_attach(NULL, &options, &sim) < 0 ||
        yoke_find(sim, "robot/joints/position", &position) < 0 ||
        yoke_find(sim, "robot/joints/velocity", &velocity) < 0 ||
        yoke_find(sim, "wide/control", &wide) < 0 || yoke_find(sim, "drifter/pose", &drift) < 0 ||
        (count > 3 && yoke_claim(sim, words[3], &draft, &size) < 0) || yoke_latest(sim, &frame) < 0)
        errx(1, "%s", yoke_error());
    yoke_subscription *camera = NULL; /* where the scene has one */
    if (options.role == YOKE_OBSERVER)
        yoke_subscribe(sim, "rig/camera", YOKE_NEWEST, &camera);
    int result;
    do {
        if (camera)
            check_image(camera);
        check(&frame);
        if (options.role == YOKE_CONTROLLER)
            control(&frame, draft, size, count > 3 && strchr(words[3], '/') ? 1 : 0);
        for (size_t i = 0; options.role == YOKE_WRITER && i < size; i++)
            draft[i] = (double)frame.number;
        while ((result = yoke_step(sim, &frame)) == YOKE_ERROR_FAULTED)
            usleep(10000); /* an FMU has been killed, and a reset will follow */
    } while (result >= 0);
    warnx("%s", yoke_error());
    yoke_detach(sim);
    return result != YOKE_ERROR_STOPPED;
}
