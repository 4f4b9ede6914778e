/* Finding a camera's or a lidar's room, and the schedule of its captures. */
#include "shm/client/optics.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "shm/base/number.h"
#include "shm/base/text.h"

/* In steps: keeps a period such as 0.1 / 0.001 from being rounded up to the step after. */
#define SLACK 1e-4

static int find_sensor(yoke_client *client, const char *wanted, const yoke_sensor_info **found)
{
    char name[2 * NAME_BYTES], choices[MESSAGE_BYTES / 2] = "";
    const yoke_sensor_info *sensor;
    for (size_t i = 0; (sensor = yoke_sensor_at(client, i)); i++) {
        if (!sensor->optics || !optics_room(client, sensor))
            continue;
        snprintf(name, sizeof name, "%s/%s", yoke_object_at(client, sensor->object)->name,
                 sensor->name);
        if (strcmp(name, wanted) == 0) {
            *found = sensor;
            return YOKE_OK;
        }
        text_append(choices, sizeof choices, "%s%s", *choices ? ", " : "expected one of: ", name);
    }
    return fail(YOKE_ERROR_NOT_FOUND, "there is no camera or lidar '%s'; %s", wanted,
                *choices ? choices : "the scene has none");
}

int optics_end_new(yoke_client *client, const char *name, size_t size, struct optics_end **made)
{
    const yoke_sensor_info *sensor;
    int result = participant_check(client);
    if (result < 0 || (result = find_sensor(client, name ? name : "", &sensor)) < 0)
        return result;
    struct optics_end *end = calloc(1, size);
    if (!end)
        return fail_system("cannot open the sensor");
    double steps = sensor->optics->period / yoke_world(client)->step_size;
    *end = (struct optics_end){
        .next = client->optics,
        .client = client,
        .room = optics_room(client, sensor),
        .index = optics_index(client, sensor),
        .width = sensor->optics->width,
        .height = sensor->optics->height,
        .contents_size = optics_contents_size(sensor->optics),
        .is_lidar = sensor->optics->elevations != NULL,
        .steps = steps > 1 ? (steps < 1e11 ? steps : 1e11) : 1,
    };
    text_copy(end->name, sizeof end->name, name);
    *made = client->optics = end;
    return YOKE_OK;
}

void optics_end_free(struct optics_end *end)
{
    struct optics_end **link = &end->client->optics;
    while (*link != end)
        link = &(*link)->next;
    *link = end->next;
    if (end->close)
        end->close(end);
    free(end);
}

void optics_leave(yoke_client *client)
{
    for (struct optics_end *end = client->optics, *next; end; end = next) {
        next = end->next;
        optics_end_free(end);
    }
}

uint64_t optics_stamp(const struct optics_end *end, uint64_t n)
{
    return (uint64_t)((double)n * end->steps + (1 - SLACK));
}

uint64_t optics_stamped_by(const struct optics_end *end, uint64_t step)
{
    uint64_t count = (uint64_t)((double)step / end->steps);
    while (optics_stamp(end, count) <= step)
        count++;
    return count;
}

int optics_await(yoke_client *client, const struct condition *condition, double timeout,
                 const char *awaited, const char *sensor)
{
    if (condition->holds(condition->context))
        return YOKE_OK;
    int64_t deadline_ns = clock_after(timeout);
    for (;;) {
        int64_t now = clock_now();
        int gone = check_kernel(client, now);
        if (condition->holds(condition->context))
            return YOKE_OK;
        if (gone)
            return gone;
        if (now >= deadline_ns)
            return fail(YOKE_ERROR_TIMEOUT, "no %s '%s' within %s s", awaited, sensor,
                        NUMBER(timeout));
        int64_t until = clock_earlier(deadline_ns, client->next_probe_ns);
        int result = check_interruption(client, wait_asleep(NULL, condition, until));
        if (result < 0)
            return result;
    }
}
