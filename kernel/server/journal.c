/* Writes the journal. An entry that is larger than the ring is passed over, and readers find it
 * lost. */
#include <string.h>

#include "kernel/server/server.h"
#include "shm/base/text.h"

static void put(struct server *server, const void *bytes, size_t size)
{
    size_t room = server->segment.regions[REGION_JOURNAL].count, start = server->journal_end % room;
    size_t first = size < room - start ? size : room - start;
    memcpy(segment_item(&server->segment, REGION_JOURNAL, start), bytes, first);
    memcpy(segment_item(&server->segment, REGION_JOURNAL, 0), (const char *)bytes + first,
           size - first);
    server->journal_end += size;
}

void journal_write(struct server *server, const struct participant *author, struct words files)
{
    struct journal_head head = {.after = reference_number(server->newest),
                                .command_size = author->inbox_size};
    text_copy(head.author, sizeof head.author, author->hello.name);
    for (size_t i = 0; i < files.count; i++)
        head.files_size += strlen(files.items[i]) + 1;
    uint64_t size = sizeof head + head.command_size + head.files_size,
             end = server->journal_end + size;
    STORE(&server->board->journal_reserved, end);
    writing_fence();
    if (size <= server->segment.regions[REGION_JOURNAL].count) {
        put(server, &head, sizeof head);
        put(server, author->inbox, author->inbox_size);
        for (size_t i = 0; i < files.count; i++)
            put(server, files.items[i], strlen(files.items[i]) + 1);
    }
    server->journal_end = end;
    STORE(&server->board->journal_end, end);
}
