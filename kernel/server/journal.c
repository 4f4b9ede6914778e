/* Writes the journal, a ring buffer of the commands that changed the world. An entry that is larger
 * than the ring is skipped, and readers report it as lost. */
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

void journal_write(struct server *server, const struct participant *author, struct words files)
{
    struct journal_head head = {.after = reference_number(server->newest),
                                .command_size = author->arguments_size};
    text_copy(head.author, sizeof head.author, author->hello.name);
    for (size_t i = 0; i < files.count; i++)
        head.files_size += strlen(files.items[i]) + 1;
    uint64_t size = sizeof head + head.command_size + head.files_size,
             end = server->journal_end + size;
    STORE(&server->run->journal_reserved, end); /* readers check their copies against this */
    writing_fence();
    if (size <= server->segment.regions[REGION_JOURNAL].count) {
        put(server, &head, sizeof head);
        put(server, author->arguments, author->arguments_size);
        for (size_t i = 0; i < files.count; i++)
            put(server, files.items[i], strlen(files.items[i]) + 1);
    }
    server->journal_end = end;
    STORE(&server->run->journal_end, end);
}
