/* What subscribers and renderers share. */
#ifndef YOKE_CLIENT_OPTICS_H
#define YOKE_CLIENT_OPTICS_H

#include "shm/base/sampling.h"
#include "shm/client/client.h"
#include "shm/layout/optics_layout.h"

#define SUBSCRIPTION_WORDS (sizeof((struct record *)0)->optics / sizeof(uint64_t))

/* One client's connection to one sensor's ring. A subscription or a renderer starts with it. */
struct endpoint {
    struct endpoint *next; /* of that client */
    void (*close)(struct endpoint *end);
    yoke_client *client;
    char name[2 * NAME_BYTES];
    struct capture_ring *ring;
    size_t index, width, height, contents_size, slots, copies;
    bool is_lidar, segmentation, depth_only, awaits_renderer;
    uint64_t generation; /* of the directory that gave these two: */
    double steps;        /* in a period, as from sampling_steps */
    uint64_t delay;      /* in steps */
};

/* Allocates `size` zeroed bytes that start with an endpoint. Freeing it calls its `close` first. */
int endpoint_new(yoke_client *client, const char *name, size_t size, bool subscribes,
                 struct endpoint **made);
void endpoint_free(struct endpoint *end);

/* True if the endpoint's client is also this sensor's renderer. */
bool optics_renders_itself(const struct endpoint *end);

/* Takes the sensor's period and delay from the newest directory. A reset may have changed them. */
void optics_follow_directory(struct endpoint *end);

/* One more than the stamp of the last capture that is complete at this step, or 0 if none of its
 * epoch is. A lidar's sweep takes a period. */
static inline uint64_t optics_complete_by(const struct endpoint *end, uint64_t step, uint64_t delay)
{
    uint64_t count = step < delay ? 0 : sampling_count(end->steps, step - delay) - end->is_lidar;
    return count ? sampling_step(end->steps, count - 1) + 1 : 0;
}

/* A timestamp is an epoch and a step in one word, so that they change together. It may wrap. */
static inline uint64_t timestamp_of(uint64_t epoch, uint64_t step)
{
    return (epoch << 40) + step;
}

/* With copies, the batch's. */
static inline uint64_t batch_epoch(const yoke_frame *frame)
{
    const yoke_client *client = frame->client;
    return client->copies ? tail_of_row(frame->slot, client->row_bytes)->epoch : frame->epoch;
}

/* Whether a copy's reset at this step is followed by another image. */
static inline bool optics_redraws_at(const struct endpoint *end, uint64_t step)
{
    return end->copies && !end->is_lidar && !end->delay && sampling_is_due(end->steps, step);
}

static inline bool is_before(uint64_t timestamp, uint64_t other)
{
    return (int64_t)(timestamp - other) < 0;
}

static inline struct capture_slot *optics_slot(const struct endpoint *end, uint64_t number)
{
    return &end->ring->slots[number % end->slots];
}

/* Where the contents of a capture lie, from this copy's on. */
static inline yoke_canvas optics_contents(const struct endpoint *end, uint64_t number, size_t copy)
{
    yoke_capture_part *parts =
        (void *)((char *)(end->ring + 1) + number % end->slots * end->contents_size);
    void *contents = parts + end->copies;
    size_t first = copy * end->width * end->height;
    size_t pixels = row_count(end->copies) * end->width * end->height;
    yoke_canvas canvas = {.parts = end->copies ? parts + copy : NULL};
    if (end->is_lidar) {
        canvas.points = (yoke_point *)contents + first;
        return canvas;
    }
    yoke_segment *segments = (yoke_segment *)((float *)contents + pixels);
    uint8_t *rgb = (uint8_t *)(segments + (end->segmentation ? pixels : 0));
    canvas.depth = (float *)contents + first;
    canvas.segments = end->segmentation ? segments + first : NULL;
    canvas.rgb = end->depth_only ? NULL : rgb + 3 * first;
    return canvas;
}

#endif
