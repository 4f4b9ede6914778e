/* The protocol's "fragment": JSON text in pieces. Those that go out are made one at a time. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "adapters/lib/rosbridge/broker.h"
#include "shm/base/text.h"

static bool continues_character(unsigned char byte)
{
    return (byte & 0xc0) == 0x80;
}

/* Each piece must be valid UTF-8 by itself, so it ends early, or holds one character whole. */
static size_t piece_end(const struct splitter *splitter, size_t start)
{
    const unsigned char *text = packet_bytes(splitter->packet);
    size_t whole = packet_size(splitter->packet), end = start + splitter->size;
    if (end >= whole)
        return whole;
    while (end > start + 1 && continues_character(text[end]))
        end--;
    while (end < whole && continues_character(text[end]))
        end++;
    return end;
}

void splitter_begin(struct splitter *splitter, struct packet *packet, size_t size)
{
    *splitter = (struct splitter){.packet = packet, .size = size};
    for (size_t at = 0; at < packet_size(packet); at = piece_end(splitter, at))
        splitter->total++;
}

struct packet *splitter_next(struct splitter *splitter)
{
    struct pool *pool = splitter->packet->pool;
    size_t end = piece_end(splitter, splitter->offset);
    pool->scratch.size = 0;
    ros_buffer_append(&pool->scratch, packet_bytes(splitter->packet) + splitter->offset,
                      end - splitter->offset);
    char id[32];
    snprintf(id, sizeof id, "\"%" PRIu64 "\"", splitter->packet->order);
    struct packet *fragment = packet_begin(pool, "fragment", id);
    json_text(&fragment->buffer.json, "data", ros_buffer_text(&pool->scratch));
    json_whole(&fragment->buffer.json, "num", splitter->number++);
    json_whole(&fragment->buffer.json, "total", splitter->total);
    splitter->offset = end;
    if (splitter->number == splitter->total) {
        packet_release(splitter->packet);
        splitter->packet = NULL;
    }
    return packet_end(fragment);
}

void assembly_clear(struct assembly *assembly)
{
    for (size_t i = 0; i < assembly->total; i++)
        free(assembly->pieces[i]);
    free(assembly->pieces);
    *assembly = (struct assembly){0};
}

size_t assembly_weight(const struct assembly *assembly)
{
    enum { PIECE_OVERHEAD = 32 }; /* malloc's */
    return assembly->bytes + assembly->total * sizeof(char *) + assembly->count * PIECE_OVERHEAD;
}

int assembly_add(struct assembly *assembly, const char *id, size_t number, size_t total,
                 const char *data, struct ros_buffer *out, struct report *report)
{
    enum { MAX_PIECES = 1 << 16 };
    if (number >= total || total > MAX_PIECES)
        return report_error(report, NOWHERE,
                            "this is fragment %zu of %zu; expected 'num' below 'total', and that "
                            "at most %d",
                            number, total, MAX_PIECES);
    if (total != assembly->total || strcmp(id, assembly->id) != 0 || assembly->pieces[number]) {
        assembly_clear(assembly);
        text_copy(assembly->id, sizeof assembly->id, id);
        assembly->pieces = allocate(total * sizeof(char *));
        assembly->total = total;
    }
    size_t size = strlen(data);
    if ((assembly->bytes += size) > MAX_MESSAGE_BYTES) {
        assembly_clear(assembly);
        return report_error(report, NOWHERE, "the fragments are too large; the limit is %d bytes",
                            MAX_MESSAGE_BYTES);
    }
    assembly->pieces[number] = memcpy(allocate(size + 1), data, size + 1);
    if (++assembly->count < total)
        return 0;
    for (size_t i = 0; i < total; i++)
        ros_buffer_append(out, assembly->pieces[i], strlen(assembly->pieces[i]));
    assembly_clear(assembly);
    return 1;
}
