#include "shm/base/tally.h"

#include <inttypes.h>
#include <stdio.h>

#include "shm/base/hash.h"

/* The table holds a hash of each path and folder, since their text could take quadratic room. */
size_t tally_add(struct tally *tally, const char *path, size_t length)
{
    uint64_t sum = HASH_START;
    for (size_t i = 0; i < length; i++) {
        sum = hash_bytes(sum, path + i, 1);
        if (path[i] == '/' || (i + 1 < length && path[i + 1] != '/'))
            continue;
        char key[17];
        snprintf(key, sizeof key, "%" PRIx64, sum);
        table_put(&tally->seen, key, tally, &tally->arena);
    }
    return tally->seen.count;
}

void tally_free(struct tally *tally)
{
    arena_free(&tally->arena);
    *tally = (struct tally){0};
}
