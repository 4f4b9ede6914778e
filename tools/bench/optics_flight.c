/* Flies the UAV fixture across its town, and prints the share of images and of clouds that did not
 * come, and the seconds that a simulated one took. */
#include <err.h>
#include <stdio.h>

#include "shm/base/clock.h"
#include "shm/yoke.h"

#define WARM_UP 1.0
#define SECONDS 5.0

int main(void)
{
    static const char *const names[] = {"uav/camera", "uav/velodyne"};
    static const double rates[] = {30, 10};
    static const double flight[] = {-400, -400, 400, 400, 0, 0, 0, 0, 600,
                                    50,   20,   18,  1,   0, 0, 0, 6};
    yoke_options options = yoke_default_options();
    options.role = YOKE_WRITER;
    yoke_client *client;
    yoke_subscription *subscriptions[2];
    double *controls;
    size_t count;
    if (yoke_attach(NULL, &options, &client) < 0 ||
        yoke_claim(client, "uav", &controls, &count) < 0)
        errx(1, "%s", yoke_error());
    for (size_t i = 0; i < count && i < sizeof flight / sizeof *flight; i++)
        controls[i] = flight[i];
    yoke_commit(client);
    for (int i = 0; i < 2; i++)
        if (yoke_subscribe(client, names[i], YOKE_NEWEST, &subscriptions[i]) < 0)
            errx(1, "%s", yoke_error());
    yoke_capture captures[2][2];
    yoke_frame frames[2];
    for (int end = 0; end < 2; end++) {
        clock_sleep_until(clock_after(end ? SECONDS : WARM_UP));
        if (yoke_latest(client, &frames[end]) < 0 ||
            yoke_capture_latest(subscriptions[0], &captures[0][end]) < 0 ||
            yoke_capture_latest(subscriptions[1], &captures[1][end]) < 0)
            errx(1, "%s", yoke_error());
    }
    for (int i = 0; i < 2; i++) {
        double due = (double)(long)((captures[i][1].time - captures[i][0].time) * rates[i] + 0.5);
        printf("%f ", 1 - (double)(captures[i][1].number - captures[i][0].number) / due);
    }
    printf("%f\n", SECONDS / (frames[1].time - frames[0].time));
    yoke_detach(client);
}
