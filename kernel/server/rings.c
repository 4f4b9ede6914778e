#include "kernel/server/rings.h"

#include <stdlib.h>
#include <string.h>

#include "shm/layout/lock.h"
#include "shm/layout/optics_layout.h"
#include "shm/layout/sync.h"

#define FOR_EACH_RING(ring, rings)                                                                 \
    for (struct ring * (ring) = (rings)->all; (ring) < (rings)->all + MOST_OPTICS; (ring)++)

struct ring *rings_find(struct rings *rings, const char *key)
{
    FOR_EACH_RING (ring, rings)
        if (ring->key && !strcmp(ring->key, key))
            return ring;
    return NULL;
}

/* The lowest offset at which so many bytes are free. */
static size_t find_gap(struct rings *rings, size_t size)
{
    size_t offset = 0;
    for (size_t tried = SIZE_MAX; offset != tried;) {
        tried = offset;
        FOR_EACH_RING (ring, rings)
            if (ring->key && ring->offset < offset + size && offset < ring->offset + ring->size)
                offset = ring->offset + ring->size;
    }
    return offset;
}

struct ring *rings_add(struct rings *rings, const char *key, size_t size, size_t count,
                       size_t capacity)
{
    size_t index = 0, offset = find_gap(rings, size);
    while (index < count && rings->all[index].key)
        index++;
    if (index == count || offset + size > capacity)
        return NULL;
    rings->all[index] = (struct ring){strdup(key), offset, .size = size};
    return rings->all[index].key ? &rings->all[index] : NULL;
}

static bool has_users(const struct segment *segment, size_t index)
{
    for (size_t i = 0; i < segment->regions[REGION_RECORDS].count; i++) {
        const struct record *record = segment_item(segment, REGION_RECORDS, i);
        for (size_t k = 0; k < MOST_OPTICS && k < LOAD(&record->optics_used); k++)
            if ((union subscription_word){LOAD(&record->optics[k])}.sensor == index + 1)
                return true;
    }
    return lock_is_held(segment->descriptor, LOCK_FIRST_OPTICS + index);
}

void rings_reclaim(struct rings *rings, const struct segment *segment)
{
    FOR_EACH_RING (ring, rings) {
        ring->is_placed = false;
        if (!ring->key || ring->is_of_scene || ring->is_shown ||
            has_users(segment, (size_t)(ring - rings->all)))
            continue;
        segment_erase(segment, REGION_OPTICS, ring->offset, ring->offset + ring->size);
        free(ring->key);
        ring->key = NULL;
    }
}

void rings_show(struct rings *rings)
{
    FOR_EACH_RING (ring, rings)
        ring->is_shown = ring->is_placed;
}

void rings_free(struct rings *rings)
{
    FOR_EACH_RING (ring, rings)
        free(ring->key);
}
