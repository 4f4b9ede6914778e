/* Reads the journal, a ring buffer of bytes. The kernel stores how far it will write before it
 * writes, which tells a reader whether its copy is whole. Files, listings of them and large
 * commands lie past the mapped part of the segment, and their hashes tell the same. */
#include "shm/client/client.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "shm/base/hash.h"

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

static bool read_checked(int file, struct stored place, void *to)
{
    return TEMP_FAILURE_RETRY(pread(file, to, place.size, (off_t)place.offset)) ==
               (ssize_t)place.size &&
           hash_content(to, place.size) == place.hash;
}

/* Adds a NUL. Nothing at all, which has a hash of 0, reads as empty. */
static int read_stored(const yoke_client *client, struct stored place, struct buffer *to)
{
    int result = place.size > UINT32_MAX ? YOKE_ERROR_NOT_FOUND : buffer_resize(to, place.size + 1);
    if (result >= 0 && place.hash && !read_checked(client->descriptor, place, to->bytes))
        result = YOKE_ERROR_NOT_FOUND;
    if (result == YOKE_ERROR_NOT_FOUND)
        return fail(result, "the kernel could not keep what it had read; /dev/shm may be full");
    if (result >= 0)
        to->bytes[to->size = place.size] = '\0';
    return result;
}

/* Fills in the entry's files from a listing. */
static int list_files(yoke_client *client, struct stored place)
{
    struct buffer *listing = &client->journal.listing;
    int result = read_stored(client, place, listing);
    size_t most = place.size / (sizeof place + 1);
    if (result < 0 || (result = buffer_resize(&client->journal.files,
                                              most * (sizeof(yoke_file) + sizeof(char *)) + 1)) < 0)
        return result;
    yoke_journal_entry *entry = &client->journal.entry;
    yoke_file *files = (void *)client->journal.files.bytes;
    const char **names = (void *)(files + most);
    entry->files = names;
    entry->stored = files;
    for (size_t at = 0; at + sizeof place < listing->size;) {
        const char *path = (const char *)listing->bytes + at + sizeof place;
        memcpy(&place, listing->bytes + at, sizeof place);
        files[entry->stored_count++] = (yoke_file){path, place.hash, place.size, place.offset};
        if (strncmp(path, YOKE_OWN_FILES, strlen(YOKE_OWN_FILES)) != 0)
            names[entry->file_count++] = path;
        at += sizeof place + strlen(path) + 1;
    }
    return YOKE_OK;
}

/* Of the head and the command that the client has just taken. */
static int describe(yoke_client *client, const yoke_journal_entry **entry)
{
    const struct journal_head *head = &client->journal.head;
    const struct buffer *command = &client->journal.bytes;
    yoke_override first = {.path = ""};
    item_read(command->bytes, command->size, &(size_t){0}, &first);
    client->journal.entry = (yoke_journal_entry){head->after, head->author, first.path,
                                                 command->bytes, .size = command->size};
    *entry = &client->journal.entry;
    return list_files(client, head->files);
}

static int lost(yoke_client *client)
{
    client->journal.position = LOAD(&client->run->journal_end);
    return fail(YOKE_ERROR_NOT_FOUND,
                "commands were overwritten in the journal before they were read");
}

static int give_checkpoint(yoke_client *client, const yoke_journal_entry **entry)
{
    struct buffer spare = client->journal.bytes;
    client->journal.bytes = client->checkpoint.bytes;
    client->journal.head = client->checkpoint.head;
    client->checkpoint.bytes = (struct buffer){spare.bytes, 0, spare.capacity};
    int result = describe(client, entry);
    client->journal.entry.verb = YOKE_CHECKPOINT;
    return result < 0 ? result : 1;
}

int yoke_journal_next(yoke_client *client, const yoke_frame *frame,
                      const yoke_journal_entry **entry)
{
    struct journal_head *head = &client->journal.head;
    int result = participant_check(client);
    size_t size;
    for (;; client->journal.position += sizeof *head + size) {
        if (result >= 0 && client->checkpoint.bytes.size &&
            client->checkpoint.position == client->journal.position)
            return client->checkpoint.head.after < frame->number ? give_checkpoint(client, entry)
                                                                 : 0;
        if (result < 0 || client->journal.position == LOAD(&client->run->journal_end))
            return result;
        if (!copy_out(client, 0, head, sizeof *head))
            return lost(client);
        if (head->after >= frame->number)
            return 0;
        size = head->command.hash ? 0 : head->command.size;
        if (head->copy == client->copy)
            break;
    }
    if ((result = read_stored(client, head->command, &client->journal.bytes)) >= 0 &&
        !copy_out(client, sizeof *head, client->journal.bytes.bytes, size))
        return lost(client);
    client->journal.position += sizeof *head + size;
    return result < 0 || (result = describe(client, entry)) < 0 ? result : 1;
}

int yoke_journal_snapshot(yoke_client *client, const yoke_journal_entry **entry)
{
    int result = send_items(client, &(yoke_override){.path = "snapshot"}, NULL, 0);
    if (result < 0 || (result = buffer_resize(&client->journal.bytes, client->answer.size)) < 0)
        return result;
    memcpy(client->journal.bytes.bytes, client->answer.bytes, client->answer.size);
    client->journal.head =
        (struct journal_head){.after = client->slot->reply.frame, .files = client->slot->files};
    client->journal.position = client->slot->reply.journal_end;
    client->checkpoint.bytes.size = 0;
    return describe(client, entry);
}

int yoke_journal_checkpoint(yoke_client *client)
{
    int result = send_items(client, &(yoke_override){.path = "snapshot"}, NULL, 0);
    if (result < 0 || (result = buffer_resize(&client->checkpoint.bytes, client->answer.size)) < 0)
        return result;
    memcpy(client->checkpoint.bytes.bytes, client->answer.bytes, client->answer.size);
    client->checkpoint.head =
        (struct journal_head){.after = client->slot->reply.frame, .files = client->slot->files};
    client->checkpoint.position = client->slot->reply.journal_end;
    return YOKE_OK;
}

int yoke_journal_scene(yoke_client *client, const yoke_journal_entry **entry)
{
    client->journal.head = (struct journal_head){.files = client->run->scene_files};
    client->journal.bytes.size = 0;
    return describe(client, entry);
}

/* If the kernel had no room for a copy, the file on disk may still be the same. */
int yoke_journal_read_file(const yoke_client *client, const yoke_file *file, void *to)
{
    struct stored place = {file->offset, file->size, file->hash};
    if (read_checked(client->descriptor, place, to))
        return YOKE_OK;
    int original = open(file->path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    place.offset = 0;
    bool is_same = original >= 0 && read_checked(original, place, to);
    if (original >= 0)
        close(original);
    return is_same ? YOKE_OK
                   : fail(YOKE_ERROR_NOT_FOUND,
                          "'%s' has changed since the kernel read it, and /dev/shm had no room for "
                          "a copy; enlarge that (in Docker, with --shm-size)",
                          file->path);
}
