/* Writes the journal, a ring buffer of the commands that changed the world. A large command
 * goes into the store instead. */
#include <string.h>

#include "kernel/server/exchange.h"
#include "shm/base/text.h"

static void put(struct server *server, const void *bytes, size_t size)
{
    size_t capacity = server->segment.regions[REGION_JOURNAL].count,
           start = server->journal_end % capacity;
    size_t first = size < capacity - start ? size : capacity - start;
    memcpy(segment_item(&server->segment, REGION_JOURNAL, start), bytes, first);
    memcpy(segment_item(&server->segment, REGION_JOURNAL, 0), (const char *)bytes + first,
           size - first);
    server->journal_end += size;
}

void journal_write(struct server *server, const struct participant *author, struct stored files)
{
    size_t size = author->arguments_size;
    struct journal_head head = {reference_number(server->newest), {.size = size}, .files = files};
    text_copy(head.author, sizeof head.author, author->hello.name);
    if (size > server->segment.regions[REGION_JOURNAL].count / 4) {
        head.command = store_put(server, author->arguments, size);
        size = 0;
    }
    uint64_t end = server->journal_end + sizeof head + size;
    STORE(&server->run->journal_reserved, end); /* readers check their copies against this */
    writing_fence();
    put(server, &head, sizeof head);
    put(server, author->arguments, size);
    STORE(&server->run->journal_end, end);
}
