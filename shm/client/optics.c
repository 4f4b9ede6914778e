/* Finds a camera's or a lidar's ring, and computes the schedule of its captures. */
#include "shm/client/optics.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* In steps: keeps a period such as 0.1 / 0.001 from being rounded up to the step after. */
#define SLACK 1e-4

static int find_sensor(yoke_client *client, const char *wanted, const yoke_sensor_info **found)
{
    char name[2 * NAME_BYTES], choices[MESSAGE_BYTES / 2] = "";
    const yoke_sensor_info *sensor;
    for (size_t i = 0; (sensor = yoke_sensor_at(client, i)); i++) {
        if (!sensor->optics)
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

int endpoint_new(yoke_client *client, const char *name, size_t size, struct endpoint **made)
{
    const yoke_sensor_info *sensor;
    int result = participant_check(client);
    if (result < 0 || (result = find_sensor(client, name ? name : "", &sensor)) < 0)
        return result;
    struct endpoint *end = calloc(1, size);
    if (!end)
        return fail_system("cannot open the sensor");
    const struct sensor_entry *entry =
        table_entry(client, TABLE_SENSORS, (size_t)(sensor - client->directory->sensors));
    double steps = sensor->optics->period / yoke_world(client)->step_size;
    *end = (struct endpoint){
        .next = client->optics,
        .client = client,
        .ring = region_item(client, REGION_OPTICS, entry->ring_offset),
        .index = entry->ring_index,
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

void endpoint_free(struct endpoint *end)
{
    struct endpoint **link = &end->client->optics;
    while (*link != end)
        link = &(*link)->next;
    *link = end->next;
    if (end->close)
        end->close(end);
    free(end);
}

uint64_t optics_stamp(const struct endpoint *end, uint64_t n)
{
    return (uint64_t)((double)n * end->steps + (1 - SLACK));
}

uint64_t optics_stamped_by(const struct endpoint *end, uint64_t step)
{
    uint64_t count = (uint64_t)((double)step / end->steps);
    while (optics_stamp(end, count) <= step)
        count++;
    return count;
}
