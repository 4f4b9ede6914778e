#include "proto/mcap/index.h"

#include <errno.h>

enum { CHANNEL_IDS = 1 << 16, ENTRY_BYTES = 16 };

static void move_to(struct mcap_reader *reader, uint64_t offset)
{
    fseek(reader->in, (long)offset, SEEK_SET);
    reader->offset = offset;
    reader->unread = (struct span){0};
}

static int unpack(struct mcap_index *index, uint64_t offset, struct report *report)
{
    struct mcap_reader *reader = &index->reader;
    if (index->chunk_offset == offset)
        return 0;
    enum mcap_opcode opcode;
    struct span first;
    index->chunk_offset = 0;
    move_to(reader, offset);
    int result = mcap_next(reader, &opcode, &first, report);
    if (result < 0)
        return -1;
    if (result == 0 || reader->record_offset != offset || !reader->unread.bytes)
        return mcap_damaged(reader, "its index names no chunk", report);
    index->chunk = (struct span){.bytes = first.bytes - MCAP_PREFIX_BYTES,
                                 .size = MCAP_PREFIX_BYTES + first.size + reader->unread.size};
    index->chunk_offset = offset;
    return 0;
}

/* Takes records up to the next of this kind. False if there is none. */
static bool take_record(struct span *from, enum mcap_opcode wanted, struct span *content)
{
    while (from->size) {
        uint64_t opcode = take_whole(from, 1);
        *content = take_span(from, take_whole(from, 8));
        if (opcode == wanted && !content->overrun)
            return true;
    }
    return false;
}

static int read_channels(struct mcap_index *index, uint64_t offset, struct mcap_topic **by_id,
                         struct report *report)
{
    if (unpack(index, offset, report) < 0)
        return -1;
    for (struct span rest = index->chunk, content; take_record(&rest, MCAP_CHANNEL, &content);) {
        uint16_t id = (uint16_t)take_whole(&content, 2);
        take_span(&content, 2); /* its schema */
        struct span name = take_sized(&content);
        if (by_id[id])
            continue;
        by_id[id] = ARENA_COPY(&index->arena, &(struct mcap_topic){.channel = id}, 1);
        table_put(&index->topics,
                  memcpy(arena_alloc(&index->arena, name.size + 1, 1), name.bytes, name.size),
                  by_id[id], &index->arena);
    }
    return 0;
}

/* A chunk is unpacked only if it has messages of an unknown channel. Yoke declares a channel in the
 * file's first chunk, or in that of its first message. */
static int add_extent(struct mcap_index *index, uint64_t chunk, struct span content,
                      struct mcap_topic **by_id, struct report *report)
{
    uint64_t id = take_whole(&content, 2);
    struct span entries = take_sized(&content), last = entries;
    if (!chunk || entries.size < ENTRY_BYTES)
        return 0;
    take_span(&last, entries.size - ENTRY_BYTES);
    struct mcap_extent extent = {chunk, take_whole(&entries, 8), take_whole(&last, 8)};
    if (!by_id[id] && read_channels(index, chunk, by_id, report) < 0)
        return -1;
    if (by_id[id])
        *ARENA_APPEND(&index->arena, by_id[id]->extents, by_id[id]->count) = extent;
    return 0;
}

static int scan(struct mcap_index *index, struct mcap_reader *outer, struct mcap_topic **by_id,
                struct report *report)
{
    uint64_t chunk = 0;
    enum mcap_opcode opcode;
    struct span content;
    int result;
    while ((result = mcap_next_outer(outer, &opcode, &content, report)) > 0) {
        if (opcode == MCAP_CHUNK)
            chunk = outer->record_offset;
        if (opcode != MCAP_MESSAGE_INDEX)
            continue;
        if (add_extent(index, chunk, content, by_id, report) < 0)
            return -1;
        if ((uint64_t)ftell(outer->in) != outer->offset)
            move_to(outer, outer->offset);
    }
    return result;
}

int mcap_index_open(struct mcap_index *index, const char *path, struct report *report)
{
    *index = (struct mcap_index){.reader = {.in = fopen(path, "rbe"), .place.file = path}};
    if (!index->reader.in || fseek(index->reader.in, 0, SEEK_SET) < 0)
        return report_error(report, index->reader.place, "cannot open it: %s", strerror(errno));
    struct mcap_reader outer = index->reader;
    outer.skips_chunks = true;
    int result =
        scan(index, &outer, ARENA_NEW(&index->arena, struct mcap_topic *, CHANNEL_IDS), report);
    mcap_reader_free(&outer);
    return result;
}

void mcap_index_close(struct mcap_index *index)
{
    if (index->reader.in)
        fclose(index->reader.in);
    mcap_reader_free(&index->reader);
    arena_free(&index->arena);
}

const struct mcap_topic *mcap_index_topic(const struct mcap_index *index, const char *name)
{
    const struct mcap_topic *topic = table_get(&index->topics, name);
    return topic && topic->count ? topic : NULL;
}

/* The topic's next message within the unpacked chunk. */
static bool advance(const struct mcap_index *index, const struct mcap_topic *topic,
                    struct mcap_message *message)
{
    struct span rest = index->chunk, content;
    take_span(&rest, message->end);
    while (take_record(&rest, MCAP_MESSAGE, &content)) {
        if (take_whole(&content, 2) != topic->channel)
            continue;
        take_span(&content, 4); /* its sequence number */
        message->time_ns = take_whole(&content, 8);
        take_span(&content, 8); /* when it was published */
        message->bytes = content;
        message->end = index->chunk.size - rest.size;
        return true;
    }
    return false;
}

int mcap_find(struct mcap_index *index, const struct mcap_topic *topic, uint64_t time_ns,
              struct mcap_message *message, struct report *report)
{
    size_t begun = 0; /* how many chunks begin by that time */
    for (size_t high = topic->count; begun < high;) {
        size_t middle = (begun + high) / 2;
        if (topic->extents[middle].first_ns <= time_ns)
            begun = middle + 1;
        else
            high = middle;
    }
    if (begun == 0)
        return 0;
    if (unpack(index, topic->extents[begun - 1].offset, report) < 0)
        return -1;
    int found = 0;
    for (struct mcap_message next = {.extent = begun - 1};
         advance(index, topic, &next) && next.time_ns <= time_ns; found = 1)
        *message = next;
    return found;
}

int mcap_following(struct mcap_index *index, const struct mcap_topic *topic,
                   struct mcap_message *message, struct report *report)
{
    for (; message->extent < topic->count; message->extent++, message->end = 0) {
        if (unpack(index, topic->extents[message->extent].offset, report) < 0)
            return -1;
        if (advance(index, topic, message))
            return 1;
    }
    return 0;
}
