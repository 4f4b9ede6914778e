#include "kernel/server/geometry.h"

#include <search.h>
#include <stdlib.h>

#include "shm/base/hash.h"
#include "shm/layout/lock.h"

static int compare_contents(const void *one, const void *other)
{
    const struct blob *a = one, *b = other;
    if (a->size != b->size)
        return a->size < b->size ? -1 : 1;
    return (a->hash > b->hash) - (a->hash < b->hash);
}

static size_t start_of(const struct blob *blob)
{
    return blob->offset - sizeof(struct blob_head);
}

/* Where the next blob's head may start. For NULL, that is the start of the region. */
static size_t end_of(const struct blob *blob)
{
    return blob ? start_of(blob) + blob_span(blob->size) : 0;
}

static struct blob **link_after(struct geometry *geometry, struct blob *blob)
{
    return blob ? &blob->next : &geometry->first;
}

/* The first gap that fits. The cursor only moves on, so placing a whole scene takes linear time. */
struct blob *geometry_place(struct geometry *geometry, const void *bytes, size_t size)
{
    struct blob wanted = {.size = size, .hash = hash_bytes(HASH_START, bytes, size), bytes};
    struct blob **known = tfind(&wanted, &geometry->by_content, compare_contents);
    if (known)
        return *known;
    struct blob *before = geometry->cursor;
    while ((wanted.next = *link_after(geometry, before)) &&
           start_of(wanted.next) - end_of(before) < blob_span(size))
        before = wanted.next;
    wanted.offset = end_of(before) + sizeof(struct blob_head);
    struct blob *blob = malloc(sizeof *blob);
    if (!blob)
        out_of_memory();
    *blob = wanted;
    if (!tsearch(blob, &geometry->by_content, compare_contents))
        out_of_memory();
    return geometry->cursor = *link_after(geometry, before) = blob;
}

size_t geometry_extent(const struct geometry *geometry)
{
    const struct blob *last = geometry->first;
    while (last && last->next)
        last = last->next;
    return end_of(last);
}

int geometry_write(struct geometry *geometry, const struct segment *segment, uint64_t generation,
                   struct report *report)
{
    for (struct blob *blob = geometry->first; blob; blob = blob->next) {
        if (!blob->unwritten)
            continue;
        struct blob_head head = {blob_mark(blob->offset), generation};
        if (segment_write(segment, REGION_GEOMETRY, blob->offset, blob->unwritten, blob->size,
                          report) < 0 ||
            segment_write(segment, REGION_GEOMETRY, start_of(blob), &head, sizeof head, report) < 0)
            return -1;
        blob->unwritten = NULL;
    }
    return 0;
}

void geometry_show(struct geometry *geometry, struct blob *const *blobs, size_t count,
                   bool is_scene)
{
    for (struct blob *blob = geometry->first; blob; blob = blob->next) {
        blob->in_world = false;
        blob->in_scene &= !is_scene;
    }
    for (size_t i = 0; i < count; i++) {
        blobs[i]->in_world = true;
        blobs[i]->in_scene |= is_scene;
    }
}

/* Erases the gaps on both sides too, so that pages which it shared with them go back as well. No
 * reader can hold a blob that was never written. */
static bool erase(const struct segment *segment, const struct blob *before, const struct blob *blob)
{
    size_t start = start_of(blob), span = blob_span(blob->size), from = end_of(before);
    if (!blob->unwritten && !lock_geometry(segment->descriptor, LOCK_ALONE, start, span))
        return false;
    segment_erase(segment, REGION_GEOMETRY, from, blob->next ? start_of(blob->next) : SIZE_MAX);
    lock_geometry(segment->descriptor, LOCK_NOT, start, span);
    return true;
}

void geometry_reclaim(struct geometry *geometry, const struct segment *segment)
{
    geometry->cursor = NULL;
    for (struct blob *before = NULL, *blob; (blob = *link_after(geometry, before));) {
        if (blob->in_world || blob->in_scene || !erase(segment, before, blob)) {
            before = blob;
            continue;
        }
        *link_after(geometry, before) = blob->next;
        tdelete(blob, &geometry->by_content, compare_contents);
        free(blob);
    }
}

void geometry_free(struct geometry *geometry)
{
    tdestroy(geometry->by_content, free);
    *geometry = (struct geometry){0};
}
