/* A client's own state in snapshots. kernel/server/keepers.c is the other side. */
#include <stdlib.h>

#include "shm/base/hash.h"
#include "shm/client/client.h"

int yoke_keep_state(yoke_client *client, const char *name, const char *identity,
                    yoke_state_saver *save, void *context)
{
    if (!name || !identity || strlen(name) >= NAME_BYTES)
        return fail(YOKE_ERROR_INVALID, "a state needs an identity, and a name of under %d bytes",
                    NAME_BYTES);
    double halves[2];
    halves_store(halves, hash_text(HASH_START, identity));
    int result = send_items(client, &(yoke_override){.path = "keep_state"},
                            &(yoke_override){name, halves, 2}, 1);
    if (result >= 0)
        client->keeper = (struct keeper){
            true, save, context, {halves[0], halves[1]}, client->keeper.requests_served};
    return result;
}

int keeper_put_state(yoke_client *client, uint64_t request)
{
    struct keeper *keeper = &client->keeper;
    const void *bytes = NULL;
    size_t size = 0;
    /* One that is too large for a snapshot counts as one that cannot be saved. */
    bool saved = keeper->save && keeper->save(keeper->context, &bytes, &size) == 0 &&
                 size < LARGEST_ORDER - NAME_BYTES;
    size_t count = saved ? STATE_HEAD_NUMBERS + round_up(size, sizeof(double)) / sizeof(double) : 0;
    double *numbers = calloc(STATE_HEAD_NUMBERS + count, sizeof *numbers);
    if (!numbers)
        return fail_system("the state for a snapshot");
    memcpy(numbers, keeper->identity, sizeof keeper->identity);
    numbers[STATE_HEAD_NUMBERS - 1] = (double)size;
    if (saved && size)
        memcpy(numbers + STATE_HEAD_NUMBERS, bytes, size);
    int result = send_items(client, &(yoke_override){"put_state", &(double){(double)request}, 1},
                            &(yoke_override){"", numbers, count}, 1);
    free(numbers);
    keeper->requests_served = result < 0 ? keeper->requests_served : request;
    return result;
}

int yoke_restored_state(yoke_client *client, const void **bytes, size_t *size, uint64_t *step)
{
    const struct buffer *answer = &client->answer;
    yoke_override item;
    size_t at = 0;
    *bytes = NULL, *size = 0, *step = 0;
    int result =
        send_items(client, &(yoke_override){.path = "get_state"}, &(yoke_override){.path = ""}, 1);
    if (result != YOKE_OK || !item_read(answer->bytes, answer->size, &at, &item))
        return result;
    *step = (uint64_t)item.values[0] << 32 | (uint64_t)item.values[1];
    if (!item_read(answer->bytes, answer->size, &at, &item))
        return YOKE_OK;
    double stored = item.values[STATE_HEAD_NUMBERS - 1];
    if (!(stored >= 0 && stored <= (double)((item.count - STATE_HEAD_NUMBERS) * sizeof(double))))
        return fail(YOKE_ERROR_FORMAT, "the snapshot's %s is damaged", item.path);
    *bytes = item.values + STATE_HEAD_NUMBERS;
    *size = (size_t)stored;
    return YOKE_OK;
}
