/* What subscribers and renderers share. */
#ifndef YOKE_CLIENT_OPTICS_H
#define YOKE_CLIENT_OPTICS_H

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
    size_t index, width, height, contents_size;
    bool is_lidar;
    double steps; /* steps in a period; at least 1, and not always whole */
};

/* Allocates `size` zeroed bytes that start with an endpoint. Freeing it calls its `close` first. */
int endpoint_new(yoke_client *client, const char *name, size_t size, struct endpoint **made);
void endpoint_free(struct endpoint *end);

/* True if the endpoint's client is also this sensor's renderer. */
bool optics_renders_itself(const struct endpoint *end);

/* The step that stamps capture n, and how many are stamped up to and including a step. */
uint64_t optics_stamp(const struct endpoint *end, uint64_t n);
uint64_t optics_stamped_by(const struct endpoint *end, uint64_t step);

/* How many captures of an epoch are complete at this step. A lidar's sweep takes a period. */
static inline uint64_t optics_complete_by(const struct endpoint *end, uint64_t step)
{
    return optics_stamped_by(end, step) - end->is_lidar;
}

/* A timestamp is an epoch and a step in one word, so that they change together. It may wrap. */
static inline uint64_t timestamp_of(uint64_t epoch, uint64_t step)
{
    return (epoch << 40) + step;
}

static inline bool is_before(uint64_t timestamp, uint64_t other)
{
    return (int64_t)(timestamp - other) < 0;
}

static inline struct capture_slot *optics_slot(const struct endpoint *end, uint64_t number)
{
    return &end->ring->slots[number % YOKE_CAPTURE_SLOTS];
}

static inline void *optics_contents(const struct endpoint *end, uint64_t number)
{
    return (char *)(end->ring + 1) + number % YOKE_CAPTURE_SLOTS * end->contents_size;
}

#endif
