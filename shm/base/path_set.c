#include "shm/base/path_set.h"

#include <inttypes.h>
#include <stdio.h>

#include "shm/base/hash.h"

/* The table holds a hash of each path and folder, since their text could take quadratic room. */
size_t path_set_add(struct path_set *set, const char *path, size_t length)
{
    uint64_t sum = HASH_START;
    for (size_t i = 0; i < length; i++) {
        sum = hash_bytes(sum, path + i, 1);
        if (path[i] == '/' || (i + 1 < length && path[i + 1] != '/'))
            continue;
        char key[17];
        snprintf(key, sizeof key, "%" PRIx64, sum);
        table_put(&set->seen, key, set, &set->arena);
    }
    return set->seen.count;
}

void path_set_free(struct path_set *set)
{
    arena_free(&set->arena);
    *set = (struct path_set){0};
}
