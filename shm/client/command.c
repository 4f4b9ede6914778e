/* Sends commands: writes one into the client's record, and waits for the reply in its slot. */
#include <stdlib.h>
#include <string.h>

#include "shm/client/client.h"

int buffer_resize(struct buffer *buffer, size_t size)
{
    if (size > buffer->capacity || !buffer->bytes) {
        unsigned char *bytes = realloc(buffer->bytes, size + 1);
        if (!bytes)
            return fail(YOKE_ERROR_SYSTEM, "out of memory");
        *buffer = (struct buffer){bytes, size, size};
    }
    buffer->size = size;
    return YOKE_OK;
}

static size_t chunk_size(const yoke_client *client, size_t left)
{
    size_t capacity = record_half(client->regions[REGION_RECORDS].stride);
    return left < capacity ? left : capacity;
}

static void post(yoke_client *client, struct command command, const void *arguments)
{
    struct record *record = client->record;
    command.checksum = command_checksum(command.operation, client->commands + 1);
    seqlock_begin(&record->command_count);
    record->command = command;
    if (command.size)
        memcpy(record->arguments, arguments, command.size);
    seqlock_end(&record->command_count, ++client->commands);
    send_mail(client);
}

static bool is_replied(void *context)
{
    const yoke_client *client = context;
    return LOAD(&client->slot->replied) == client->commands;
}

static int call(yoke_client *client, enum operation operation, uint64_t number,
                const void *arguments, size_t size)
{
    int result = participant_check(client);
    if (result < 0)
        return result;
    post(client, (struct command){operation, 0, number, client->epoch, size}, arguments);
    if ((result = wait_for_kernel(client, is_replied, client->options.timeout)) < 0) {
        post(client, (struct command){.operation = OPERATION_NOTHING}, NULL);
        return result;
    }
    result = client->slot->reply.result;
    return result < 0 ? fail(result, "%.*s", MESSAGE_BYTES, client->slot->message) : result;
}

static int fetch_answer(yoke_client *client, size_t size)
{
    int result = buffer_resize(&client->answer, size);
    for (size_t done = 0, chunk; result >= 0 && done < size; done += chunk) {
        chunk = chunk_size(client, size - done);
        if (done == 0 || (result = call(client, OPERATION_FETCH_CHUNK, done, NULL, 0)) >= 0)
            memcpy(client->answer.bytes + done,
                   client->record->arguments + chunk_size(client, SIZE_MAX), chunk);
    }
    return result;
}

/* Every physics command goes out through this, since a journal entry is such a command's bytes. */
int yoke_journal_apply(yoke_client *client, const void *bytes, size_t size)
{
    if (size > LARGEST_ORDER)
        return fail(YOKE_ERROR_INVALID, "a command can have at most %d MB", LARGEST_ORDER >> 20);
    int result = participant_check(client);
    for (size_t done = 0, chunk; result == YOKE_OK; done += chunk) {
        chunk = chunk_size(client, size - done);
        bool last = done + chunk == size;
        result = call(client, last ? OPERATION_PHYSICS : OPERATION_SEND_CHUNK, done,
                      (const char *)bytes + done, chunk);
        if (last)
            break;
    }
    if (result < 0)
        return result;
    const struct reply *reply = &client->slot->reply;
    if (reply->began_epoch && client->options.role != YOKE_FOLLOWER) {
        enter_epoch(client, reply->epoch);
        client->active = client->options.role == YOKE_CONTROLLER;
        client->pending = false;
    }
    restart_draft_rows(client);
    int fetched = fetch_answer(client, reply->value);
    return fetched < 0 ? fetched : result;
}

int send_items(yoke_client *client, const yoke_override *first, const yoke_override *rest,
               size_t count)
{
    size_t size = item_size(first);
    for (size_t i = 0; i < count && size <= LARGEST_ORDER; i++) {
        if (!rest || !rest[i].path || (rest[i].count && !rest[i].values))
            return fail(YOKE_ERROR_INVALID, "%s: a name, a text or its values are NULL",
                        first->path);
        size += rest[i].count > LARGEST_ORDER ? LARGEST_ORDER : item_size(&rest[i]);
    }
    if (size > LARGEST_ORDER)
        return yoke_journal_apply(client, NULL, size); /* which refuses it */
    int result = buffer_resize(&client->request, size);
    if (result < 0)
        return result;
    unsigned char *next = item_write(client->request.bytes, first);
    for (size_t i = 0; i < count; i++)
        next = item_write(next, &rest[i]);
    return yoke_journal_apply(client, client->request.bytes, size);
}

static int add_claim(yoke_client *client, const char *name, const struct group_entry *entry)
{
    uint64_t slot_and_count = (uint64_t)entry->slot << 32 | entry->count;
    int result = call(client, OPERATION_CLAIM, slot_and_count, name, strlen(name));
    if (result < 0)
        return result;
    struct claim claim = {
        .slot = entry->slot,
        .width = entry->count,
        .count = entry->count * row_count(client->copies),
        .generation = client->slot->reply.value,
        .draft = region_item(client, REGION_CONTROLS, entry->slot_offset),
        .initial = region_item(client, REGION_INITIAL_CONTROLS, entry->first_initial),
    };
    client->active = client->options.role == YOKE_CONTROLLER;
    if ((result = segment_make_writable(claim.draft, control_copy_offset(claim.count, 2))) < 0)
        return result;
    restart_draft_rows(client);
    memcpy(claim.draft, claim.initial, claim.count * sizeof(double));
    client->claims[client->claim_count++] = claim;
    return YOKE_OK;
}

int yoke_claim(yoke_client *client, const char *name, double **controls, size_t *count)
{
    int result = directory_update(client);
    if (result < 0)
        return result;
    struct hint hint = {.wrong = name};
    int index = find_by_name(client->directory->groups, sizeof(yoke_group_info),
                             table_count(client, TABLE_GROUPS), &hint);
    if (index < 0)
        return fail(YOKE_ERROR_NOT_FOUND, "there are no controls named '%s' to claim; %s", name,
                    hint_text(&hint));
    const struct group_entry *entry = table_entry(client, TABLE_GROUPS, (size_t)index);
    size_t i = 0;
    while (i < client->claim_count && client->claims[i].slot != entry->slot)
        i++;
    if (i == client->claim_count && (result = add_claim(client, name, entry)) < 0)
        return result;
    size_t row = client->copy == YOKE_ALL_COPIES ? 0 : client->copy;
    *controls = client->claims[i].draft + row * client->claims[i].width;
    if (count)
        *count = client->claims[i].width;
    return YOKE_OK;
}

int yoke_claim_time(yoke_client *client)
{
    int result = call(client, OPERATION_CLAIM_TIME, 0, NULL, 0);
    client->active |= result == YOKE_OK;
    return result;
}

int yoke_reset(yoke_client *client, const uint64_t *seed, const yoke_override *overrides,
               size_t count)
{
    double halves[2];
    halves_store(halves, seed ? *seed : 0);
    return send_items(client, &(yoke_override){"reset", halves, seed ? 2 : 0}, overrides, count);
}

int yoke_announce(yoke_client *client, const char *address)
{
    if (!address)
        return fail(YOKE_ERROR_INVALID, "a name is NULL");
    return call(client, OPERATION_ANNOUNCE, 0, address, strnlen(address, MESSAGE_BYTES));
}

int yoke_fault(yoke_client *client, const char *message)
{
    return send_items(client, &(yoke_override){.path = "fault"}, &(yoke_override){.path = message},
                      1);
}

int yoke_pause(yoke_client *client)
{
    return call(client, OPERATION_PAUSE, 0, NULL, 0);
}

int yoke_resume(yoke_client *client)
{
    return call(client, OPERATION_RESUME, 0, NULL, 0);
}

int yoke_advance(yoke_client *client, uint64_t steps)
{
    return call(client, OPERATION_ADVANCE, steps, NULL, 0);
}

int yoke_stop(yoke_client *client)
{
    return call(client, OPERATION_STOP, 0, NULL, 0);
}
