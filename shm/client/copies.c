/* Choosing a copy, and the commands that only copies have. */
#include <stdlib.h>

#include "shm/client/client.h"

size_t yoke_copies(const yoke_client *client)
{
    return client->copies;
}

size_t yoke_copy_stride(const yoke_client *client)
{
    return client->row_bytes / sizeof(double);
}

size_t yoke_chosen_copy(const yoke_client *client)
{
    return client->copy;
}

int yoke_choose_copy(yoke_client *client, size_t copy)
{
    int result = copy == YOKE_ALL_COPIES ? YOKE_OK : check_copy(client, copy);
    if (result < 0 || (client->slot && (result = participant_check(client)) < 0))
        return result;
    client->copy = copy;
    if (copy != YOKE_ALL_COPIES)
        client->copy_epoch =
            LOAD((const _Atomic uint64_t *)region_item(client, REGION_COPY_EPOCHS, copy));
    if (client->slot)
        STORE(&client->record->chosen, (uint32_t)(copy + 1));
    return YOKE_OK;
}

const char *yoke_copy_fault(yoke_client *client, size_t copy)
{
    if (copy >= client->copies)
        return "";
    read_copy_fault(client, copy, client->copy_fault);
    return client->copy_fault;
}

int yoke_reset_copies(yoke_client *client, const size_t *copies, size_t count,
                      const uint64_t *seeds, const yoke_override *overrides, size_t override_count)
{
    int result = check_copy(client, 0);
    if (result < 0 || (copies && !count))
        return result;
    if (copies ? count > client->copies : count != client->copies)
        return fail(YOKE_ERROR_INVALID, "%zu copies are to be reset, and there are %zu", count,
                    client->copies);
    if (override_count > LARGEST_ORDER || (override_count && !overrides))
        return fail(YOKE_ERROR_INVALID, "the overrides are NULL, or too many");
    yoke_override *items =
        malloc((override_count + 1) * sizeof *items + 3 * count * sizeof(double));
    if (!items)
        return fail(YOKE_ERROR_SYSTEM, "out of memory");
    double *numbers = (void *)(items + override_count + 1), *halves = numbers + count;
    for (size_t i = 0; i < count; i++) {
        numbers[i] = copies ? (double)copies[i] : 0;
        halves_store(halves + 2 * i, seeds ? seeds[i] : 0);
    }
    items[0] = (yoke_override){"seeds", halves, seeds ? 2 * count : 0};
    for (size_t i = 0; i < override_count; i++)
        items[i + 1] = overrides[i];
    result = send_items(client, &(yoke_override){"reset_copies", numbers, copies ? count : 0},
                        items, override_count + 1);
    free(items);
    return result;
}

int yoke_spread(yoke_client *client, size_t from)
{
    int result = check_copy(client, from);
    return result < 0 ? result
                      : send_items(client, &(yoke_override){"spread", &(double){(double)from}, 1},
                                   NULL, 0);
}
