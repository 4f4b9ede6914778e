/* Reads the journal, a ring buffer of bytes. The kernel stores how far it will write before it
 * writes, which tells a reader whether its copy is whole. */
#include "shm/client/client.h"

/* False if the kernel has wrapped round and overwritten the entry. */
static bool copy_out(const yoke_client *client, size_t skipped, void *to, size_t size)
{
    size_t capacity = region_count(client, REGION_JOURNAL),
           start = (client->journal.position + skipped) % capacity;
    size_t first = size < capacity - start ? size : capacity - start;
    memcpy(to, region_item(client, REGION_JOURNAL, start), first);
    memcpy((char *)to + first, region_item(client, REGION_JOURNAL, 0), size - first);
    reading_fence();
    return LOAD(&client->run->journal_reserved) - client->journal.position <= capacity;
}

static int describe(yoke_client *client, const yoke_journal_entry **entry)
{
    const struct journal_head *head = &client->journal.head;
    const char *names = (const char *)client->journal.bytes.bytes + head->command_size;
    size_t count = 0;
    for (size_t i = 0; i < head->files_size; i++)
        count += names[i] == '\0';
    int result = buffer_resize(&client->journal.files, count * sizeof(char *));
    if (result < 0)
        return result;
    const char **files = (void *)client->journal.files.bytes;
    for (size_t i = 0; i < count; names += strlen(names) + 1)
        files[i++] = names;
    yoke_override first = {.path = ""};
    item_read(client->journal.bytes.bytes, head->command_size, &(size_t){0}, &first);
    client->journal.entry = (yoke_journal_entry){
        head->after,        head->author, first.path, client->journal.bytes.bytes,
        head->command_size, count,        files};
    *entry = &client->journal.entry;
    return YOKE_OK;
}

static int lost(yoke_client *client)
{
    client->journal.position = LOAD(&client->run->journal_end);
    return fail(YOKE_ERROR_NOT_FOUND,
                "commands were overwritten in the journal before they were read");
}

int yoke_journal_next(yoke_client *client, const yoke_frame *frame,
                      const yoke_journal_entry **entry)
{
    int result = participant_check(client);
    if (result < 0 || client->journal.position == LOAD(&client->run->journal_end))
        return result;
    if (!copy_out(client, 0, &client->journal.head, sizeof client->journal.head))
        return lost(client);
    if (client->journal.head.after >= frame->number)
        return 0;
    size_t size = client->journal.head.command_size + client->journal.head.files_size;
    if ((result = buffer_resize(&client->journal.bytes, size)) < 0)
        return result;
    if (!copy_out(client, sizeof client->journal.head, client->journal.bytes.bytes, size))
        return lost(client);
    client->journal.position += sizeof client->journal.head + size;
    return (result = describe(client, entry)) < 0 ? result : 1;
}

int yoke_journal_snapshot(yoke_client *client, const yoke_journal_entry **entry)
{
    int result = send_items(client, &(yoke_override){.path = "snapshot"}, NULL, 0);
    if (result < 0 || (result = buffer_resize(&client->journal.bytes, client->answer.size)) < 0)
        return result;
    memcpy(client->journal.bytes.bytes, client->answer.bytes, client->answer.size);
    client->journal.head = (struct journal_head){.after = client->slot->reply.frame,
                                                 .command_size = client->answer.size};
    client->journal.position = client->slot->reply.journal_end;
    return describe(client, entry);
}
