/* What subscribers and renderers share. */
#ifndef YOKE_CLIENT_OPTICS_H
#define YOKE_CLIENT_OPTICS_H

#include "shm/client/client.h"
#include "shm/layout/optics_layout.h"

#define SUBSCRIPTION_WORDS (sizeof((struct record *)0)->optics / sizeof(uint64_t))

/* One client's end of one sensor's room; the first member of a subscription and of a renderer. */
struct optics_end {
    struct optics_end *next; /* of that client */
    void (*close)(struct optics_end *end);
    yoke_client *client;
    char name[2 * NAME_BYTES];
    struct optics_room *room;
    size_t index, width, height, contents_size;
    bool is_lidar;
    double steps; /* in a period; at least 1, and not always whole */
};

/* Allocates `size` zeroed bytes that start with an end, which optics_end_free or yoke_detach frees
 * after calling its `close`. */
int optics_end_new(yoke_client *client, const char *name, size_t size, struct optics_end **made);
void optics_end_free(struct optics_end *end);

/* Waits until the condition holds, the time-out passes or the kernel ends. */
int optics_await(yoke_client *client, const struct condition *condition, double timeout,
                 const char *awaited, const char *sensor);

/* True if the client of this end is its sensor's renderer. */
bool optics_renders_itself(const struct optics_end *end);

/* The step that stamps capture n, and how many are stamped up to and including a step. */
uint64_t optics_stamp(const struct optics_end *end, uint64_t n);
uint64_t optics_stamped_by(const struct optics_end *end, uint64_t step);

/* How many captures of an epoch are complete with this step. */
static inline uint64_t optics_complete_by(const struct optics_end *end, uint64_t step)
{
    return optics_stamped_by(end, step) - end->is_lidar;
}

/* An epoch and a step in one word, so that they change together. It wraps round. */
static inline uint64_t moment_of(uint64_t epoch, uint64_t step)
{
    return (epoch << 40) + step;
}

static inline bool is_before(uint64_t moment, uint64_t other)
{
    return (int64_t)(moment - other) < 0;
}

static inline struct capture_slot *optics_slot(const struct optics_end *end, uint64_t number)
{
    return &end->room->slots[number % YOKE_CAPTURE_SLOTS];
}

static inline void *optics_contents(const struct optics_end *end, uint64_t number)
{
    return (char *)(end->room + 1) + number % YOKE_CAPTURE_SLOTS * end->contents_size;
}

#endif
