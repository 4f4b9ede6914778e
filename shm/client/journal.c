/* Reading the journal: a ring of bytes whose writer says beforehand how far it will write. */
#include <stdlib.h>

#include "shm/client/client.h"
#include "shm/layout/sync.h"

struct journal {
    yoke_journal_entry entry;
    struct journal_head head;
    struct buffer bytes, files;
};

void journal_free(struct journal *journal)
{
    if (!journal)
        return;
    free(journal->bytes.bytes);
    free(journal->files.bytes);
    free(journal);
}

static int prepare(yoke_client *client)
{
    int result = participant_check(client);
    if (result == YOKE_OK && !client->journal &&
        !(client->journal = calloc(1, sizeof *client->journal)))
        return fail(YOKE_ERROR_SYSTEM, "out of memory");
    return result;
}

/* False if the kernel has come round and written over the entry. */
static bool copy_out(const yoke_client *client, size_t skipped, void *to, size_t size)
{
    size_t room = region_count(client, REGION_JOURNAL),
           start = (client->journal_position + skipped) % room;
    size_t first = size < room - start ? size : room - start;
    memcpy(to, region_item(client, REGION_JOURNAL, start), first);
    memcpy((char *)to + first, region_item(client, REGION_JOURNAL, 0), size - first);
    reading_fence();
    return LOAD(&client->run->journal_reserved) - client->journal_position <= room;
}

static int describe(struct journal *journal, const yoke_journal_entry **entry)
{
    const struct journal_head *head = &journal->head;
    const char *names = (const char *)journal->bytes.bytes + head->command_size;
    size_t count = 0;
    for (size_t i = 0; i < head->files_size; i++)
        count += names[i] == '\0';
    int result = buffer_resize(&journal->files, count * sizeof(char *));
    if (result < 0)
        return result;
    const char **files = (void *)journal->files.bytes;
    for (size_t i = 0; i < count; names += strlen(names) + 1)
        files[i++] = names;
    yoke_override first = {.path = ""};
    item_read(journal->bytes.bytes, head->command_size, &(size_t){0}, &first);
    journal->entry =
        (yoke_journal_entry){head->after,        head->author, first.path, journal->bytes.bytes,
                             head->command_size, count,        files};
    *entry = &journal->entry;
    return YOKE_OK;
}

static int lost(yoke_client *client)
{
    client->journal_position = LOAD(&client->run->journal_end);
    return fail(YOKE_ERROR_NOT_FOUND,
                "commands were overwritten in the journal before they were read");
}

int yoke_journal_next(yoke_client *client, const yoke_frame *frame,
                      const yoke_journal_entry **entry)
{
    int result = prepare(client);
    if (result < 0 || client->journal_position == LOAD(&client->run->journal_end))
        return result;
    struct journal *journal = client->journal;
    if (!copy_out(client, 0, &journal->head, sizeof journal->head))
        return lost(client);
    if (journal->head.after >= frame->number)
        return 0;
    size_t size = journal->head.command_size + journal->head.files_size;
    if ((result = buffer_resize(&journal->bytes, size)) < 0)
        return result;
    if (!copy_out(client, sizeof journal->head, journal->bytes.bytes, size))
        return lost(client);
    client->journal_position += sizeof journal->head + size;
    return (result = describe(journal, entry)) < 0 ? result : 1;
}

int yoke_journal_apply(yoke_client *client, const void *bytes, size_t size)
{
    return give_packed_order(client, bytes, size);
}

int yoke_journal_snapshot(yoke_client *client, const yoke_journal_entry **entry)
{
    int result = prepare(client);
    if (result < 0 ||
        (result = give_order(client, &(yoke_override){.path = "snapshot"}, NULL, 0)) < 0 ||
        (result = buffer_resize(&client->journal->bytes, client->answer.size)) < 0)
        return result;
    memcpy(client->journal->bytes.bytes, client->answer.bytes, client->answer.size);
    client->journal->head = (struct journal_head){.after = client->slot->reply.frame,
                                                  .command_size = client->answer.size};
    client->journal_position = client->slot->reply.journal_end;
    return describe(client->journal, entry);
}
