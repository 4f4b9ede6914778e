/* Writes the journal, a ring buffer of the commands that changed the world. A large command
 * goes into the store instead. */
#include <string.h>

#include "kernel/commands/request.h"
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

static void append(struct server *server, const char *author, size_t copy, const void *command,
                   size_t size, struct stored files)
{
    struct journal_head head = {
        reference_number(server->newest), copy, {.size = size}, .files = files};
    text_copy(head.author, sizeof head.author, author);
    if (size > server->segment.regions[REGION_JOURNAL].count / 4) {
        head.command = store_put(server, command, size);
        size = 0;
    }
    uint64_t end = server->journal_end + sizeof head + size;
    STORE(&server->run->journal_reserved, end); /* readers check their copies against this */
    writing_fence();
    put(server, &head, sizeof head);
    put(server, command, size);
    STORE(&server->run->journal_end, end);
}

void journal_write(struct server *server, const struct participant *author, struct stored files)
{
    append(server, author->hello.name, YOKE_ALL_COPIES, author->arguments, author->arguments_size,
           files);
}

/* However a copy was restarted or a run was rewound, a replay gets there by restoring a snapshot.
 */
static void append_snapshot(struct server *server, const char *author, size_t copy)
{
    struct request request = {server->batch, server->batch->instance, .copy = copy};
    request.bytes =
        pack_items(&(yoke_override){.path = "snapshot"}, 1, &request.arena, &request.size);
    if (command_carry_out(&request) == 0) {
        size_t size;
        const void *restore =
            pack_items(request.answer, request.answer_count, &request.arena, &size);
        append(server, author, copy, restore, size,
               server->copy_count ? (struct stored){0} : store_world(server));
    }
    arena_free(&request.arena);
}

void journal_write_state(struct server *server, const char *author)
{
    append_snapshot(server, author, YOKE_ALL_COPIES);
}

static bool is_followed(const struct server *server, size_t copy)
{
    FOR_EACH_PARTICIPANT (participant, server)
        if (participant->hello.role == YOKE_FOLLOWER && chosen_copy(server, participant) == copy)
            return true;
    return false;
}

void journal_write_for_copies(struct server *server, const struct participant *author,
                              const struct request *request)
{
    for (const size_t *copy = request->changed; copy < request->changed + request->changed_count;
         copy++)
        if (is_followed(server, *copy) && request->restarted)
            append_snapshot(server, author->hello.name, *copy);
        else if (is_followed(server, *copy) && !request->unrecorded)
            append(server, author->hello.name, *copy, author->arguments, request->size,
                   (struct stored){0});
}
