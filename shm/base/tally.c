#include "shm/base/tally.h"

#include <search.h>
#include <stdbool.h>

#include "shm/base/hash.h"

static int compare_sums(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(uint64_t));
}

size_t tally_add(struct tally *tally, const char *path, size_t length)
{
    uint64_t sum = HASH_START;
    for (size_t i = 0; i < length; i++) {
        sum = hash_bytes(sum, path + i, 1);
        bool ends_name = path[i] != '/' && (i + 1 == length || path[i + 1] == '/');
        if (ends_name && !tfind(&sum, &tally->tree, compare_sums)) {
            tsearch(arena_copy(&tally->arena, &sum, 1, sizeof sum), &tally->tree, compare_sums);
            tally->count++;
        }
    }
    return tally->count;
}

static void leave_to_arena(void *sum)
{
    (void)sum;
}

void tally_free(struct tally *tally)
{
    tdestroy(tally->tree, leave_to_arena);
    arena_free(&tally->arena);
    *tally = (struct tally){0};
}
