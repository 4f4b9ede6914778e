/* Finds a camera's or a lidar's ring, and computes the schedule of its captures. */
#include "shm/client/optics.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

static void take_schedule(struct endpoint *end, const struct sensor_entry *entry, double step_size,
                          uint64_t generation)
{
    double delay = entry->delay / step_size;
    end->steps = sampling_steps(entry->period, step_size);
    end->delay = delay > 0 && delay < 1e15 ? (uint64_t)(delay + 0.5) : 0;
    end->generation = generation;
}

/* This reads the segment itself, so that the client's own copy of the directory stays as it is. */
void optics_follow_directory(struct endpoint *end)
{
    uint64_t generation = LOAD(&end->client->run->generation);
    if (generation == end->generation)
        return;
    const struct catalog *shared = region_item(end->client, REGION_DIRECTORY, generation % 2);
    size_t offset = shared->tables[TABLE_SENSORS].offset,
           count = shared->tables[TABLE_SENSORS].count;
    if (offset % sizeof(double) || offset + count * sizeof(struct sensor_entry) >
                                       end->client->regions[REGION_DIRECTORY].stride)
        return;
    const struct sensor_entry *entries = (const void *)((const char *)shared + offset);
    struct sensor_entry found = {0};
    for (size_t i = 0; i < count && !found.width; i++)
        if (entries[i].width && entries[i].ring_index == end->index)
            found = entries[i];
    double step_size = shared->step_size;
    if (found.width && seqlock_held(&shared->generation, generation))
        take_schedule(end, &found, step_size, generation);
}

/* Touching a page that /dev/shm has no room for raises SIGBUS, so a ring gets all of its own first.
 * A camera on demand has none for images until it has a subscriber. */
static int reserve_ring(const yoke_client *client, const struct sensor_entry *entry,
                        const yoke_optics_info *optics, bool subscribes)
{
    const char *ring = region_item(client, REGION_OPTICS, entry->ring_offset);
    size_t size =
        subscribes || !optics->on_demand ? capture_ring_size(optics) : sizeof(struct capture_ring);
    if (TEMP_FAILURE_RETRY(
            fallocate(client->descriptor, 0, ring - (const char *)client->base, (off_t)size)) < 0 &&
        errno == ENOSPC)
        return fail(
            YOKE_ERROR_SYSTEM,
            "the images need another %zu MB of /dev/shm; enlarge it (in Docker, with --shm-size)",
            size / 1000000 + 1);
    return YOKE_OK;
}

int endpoint_new(yoke_client *client, const char *name, size_t size, bool subscribes,
                 struct endpoint **made)
{
    const yoke_sensor_info *sensor;
    int result = participant_check(client);
    if (result < 0 || (result = directory_update(client)) < 0 ||
        (result = find_sensor(client, name ? name : "", &sensor)) < 0)
        return result;
    const struct sensor_entry *entry =
        table_entry(client, TABLE_SENSORS, (size_t)(sensor - client->directory->sensors));
    if ((result = reserve_ring(client, entry, sensor->optics, subscribes)) < 0)
        return result;
    struct endpoint *end = calloc(1, size);
    if (!end)
        return fail_system("cannot open the sensor");
    *end = (struct endpoint){
        .next = client->optics,
        .client = client,
        .ring = region_item(client, REGION_OPTICS, entry->ring_offset),
        .index = entry->ring_index,
        .width = sensor->optics->width,
        .height = sensor->optics->height,
        .contents_size = optics_contents_size(sensor->optics),
        .is_lidar = sensor->optics->elevations != NULL,
        .slots = sensor->optics->slots,
        .copies = sensor->optics->copies,
        .depth_only = sensor->optics->depth_only,
        .segmentation = sensor->optics->segmentation,
        .awaits_renderer = entry->awaits_renderer,
    };
    take_schedule(end, entry, yoke_world(client)->step_size, yoke_world(client)->generation);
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

yoke_segment yoke_segment_of(const yoke_client *client, size_t link)
{
    const yoke_link_info *info = yoke_link_at(client, link);
    if (!info)
        return (yoke_segment){YOKE_SEGMENT_GROUND, 0};
    const yoke_object_info *object = yoke_object_at(client, info->object);
    size_t rank = link - object->first_link;
    return (yoke_segment){(uint16_t)object->id, rank < UINT16_MAX ? (uint16_t)rank : UINT16_MAX};
}

size_t yoke_segment_link(const yoke_client *client, yoke_segment segment)
{
    const yoke_object_info *object;
    for (size_t i = 0; (object = yoke_object_at(client, i)); i++)
        if (object->id == segment.object && segment.link < object->link_count)
            return object->first_link + segment.link;
    return YOKE_NO_LINK;
}
