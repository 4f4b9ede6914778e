/* Asking the kernel for something, through the participant's record. */
#include <string.h>

#include "shm/client.h"
#include "shm/sync.h"
#include "shm/util/text.h"

static size_t name_size(const yoke_override *argument)
{
    return round_up(strlen(argument->path) + 1, sizeof(double));
}

static int measure(const yoke_client *client, const yoke_override *arguments, size_t count,
                   uint64_t *size)
{
    size_t room = client->regions[REGION_RECORDS].stride - sizeof(struct record);
    for (size_t i = 0; i < count; i++) {
        if (!arguments || !arguments[i].path || (arguments[i].count && !arguments[i].values))
            return fail(YOKE_ERROR_INVALID, "argument %zu has a NULL path or values", i);
        *size += sizeof(struct argument) + arguments[i].count * sizeof(double) +
                 name_size(&arguments[i]);
        if (arguments[i].count > room || *size > room)
            return fail(YOKE_ERROR_INVALID, "the command needs more than its %zu bytes of room",
                        room);
    }
    return YOKE_OK;
}

static void post(yoke_client *client, struct command command, const yoke_override *arguments,
                 size_t count)
{
    struct record *record = client->record;
    seqlock_begin(&record->command_count);
    record->command = command;
    unsigned char *next = record->arguments;
    for (const yoke_override *argument = arguments; count--; argument++) {
        struct argument head = {(uint32_t)argument->count, (uint32_t)name_size(argument)};
        next = mempcpy(next, &head, sizeof head);
        if (argument->count)
            next = mempcpy(next, argument->values, argument->count * sizeof(double));
        strncpy((char *)next, argument->path, head.name_size);
        next += head.name_size;
    }
    seqlock_end(&record->command_count, ++client->commands);
    send_mail(client);
}

static bool is_replied(void *context)
{
    const yoke_client *client = context;
    return LOAD(&client->seat->replied) == client->commands;
}

static int call(yoke_client *client, struct command command, const yoke_override *arguments,
                size_t count)
{
    int result = participant_check(client);
    if (result < 0 || (result = measure(client, arguments, count, &command.size)) < 0)
        return result;
    command.epoch = client->epoch;
    post(client, command, arguments, count);
    double timeout = client->options.timeout;
    if ((result = await(client, is_replied, timeout)) < 0) {
        post(client, (struct command){.operation = OPERATION_NOTHING}, NULL, 0);
        return result;
    }
    result = client->seat->result;
    return result < 0 ? fail(result, "%.*s", MESSAGE_BYTES, client->seat->message) : result;
}

static int find_group(const yoke_client *client, const char *name)
{
    const yoke_group_info *group;
    for (size_t i = 0; (group = yoke_group_at(client, i)); i++)
        if (!strcmp(group->name, name))
            return (int)i;
    struct hint hint = {.wrong = name};
    for (size_t i = 0; (group = yoke_group_at(client, i)); i++)
        hint_offer(&hint, group->name);
    return fail(YOKE_ERROR_NOT_FOUND, "there are no controls named '%s' to claim; %s", name,
                hint_text(&hint));
}

static int add_claim(yoke_client *client, size_t index)
{
    int result =
        call(client, (struct command){.operation = OPERATION_CLAIM, .number = index}, NULL, 0);
    if (result < 0)
        return result;
    const struct group_entry *entry = region_item(client, REGION_GROUPS, index);
    struct claim claim = {
        .group = yoke_group_at(client, index),
        .count = entry->count,
        .generation = client->seat->reply_value,
        .draft = region_item(client, REGION_CONTROLS, entry->slot_offset),
        .start = region_item(client, REGION_STARTS, entry->first_member),
    };
    client->engaged = client->options.role == YOKE_CONTROLLER;
    if ((result = segment_make_writable(claim.draft, control_copy_offset(claim.count, 2))) < 0)
        return result;
    memcpy(claim.draft, claim.start, claim.count * sizeof(double));
    client->claims[client->claim_count++] = claim;
    return YOKE_OK;
}

int yoke_claim(yoke_client *client, const char *name, double **controls, size_t *count)
{
    int index = find_group(client, name);
    if (index < 0)
        return index;
    size_t i = 0;
    while (i < client->claim_count &&
           client->claims[i].group != yoke_group_at(client, (size_t)index))
        i++;
    int result = i < client->claim_count ? YOKE_OK : add_claim(client, (size_t)index);
    if (result < 0)
        return result;
    *controls = client->claims[i].draft;
    if (count)
        *count = client->claims[i].count;
    return YOKE_OK;
}

int yoke_reset(yoke_client *client, const uint64_t *seed, const yoke_override *overrides,
               size_t count)
{
    struct command reset = {
        .operation = OPERATION_RESET, .flag = seed != NULL, .number = seed ? *seed : 0};
    int result = call(client, reset, overrides, count);
    if (result < 0)
        return result;
    if (client->options.role != YOKE_FOLLOWER)
        enter_epoch(client, client->seat->reply_value);
    client->engaged = client->options.role == YOKE_CONTROLLER;
    client->pending = false;
    return result;
}

int yoke_announce(yoke_client *client, const char *address)
{
    return call(client, (struct command){.operation = OPERATION_ANNOUNCE},
                &(yoke_override){.path = address}, 1);
}

int yoke_pause(yoke_client *client)
{
    return call(client, (struct command){.operation = OPERATION_PAUSE}, NULL, 0);
}

int yoke_resume(yoke_client *client)
{
    return call(client, (struct command){.operation = OPERATION_RESUME}, NULL, 0);
}

int yoke_advance(yoke_client *client, uint64_t steps)
{
    return call(client, (struct command){.operation = OPERATION_ADVANCE, .number = steps}, NULL, 0);
}

int yoke_stop(yoke_client *client)
{
    return call(client, (struct command){.operation = OPERATION_STOP}, NULL, 0);
}
