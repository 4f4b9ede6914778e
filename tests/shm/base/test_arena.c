#include <stdalign.h>
#include <stdint.h>
#include <string.h>

#include "shm/base/arena.h"
#include "tests/support/unit.h"

TEST(allocations_of_any_size_are_zeroed_aligned_and_apart)
{
    struct arena arena = {0};
    for (size_t size = 0; size < 300000; size = 2 * size + 1) {
        for (int again = 0; again < 3; again++) {
            unsigned char *bytes = arena_alloc(&arena, size, 1), any = 0;
            REQUIRE(bytes && (uintptr_t)bytes % alignof(max_align_t) == 0);
            for (size_t i = 0; i < size; i++)
                any |= bytes[i];
            CHECK(!any);
            memset(bytes, 0xff, size);
        }
    }
    arena_free(&arena);
    CHECK(!arena.newest);
}

TEST(appending_keeps_the_earlier_elements)
{
    struct arena arena = {0};
    size_t *items = NULL, count = 0, sum = 0;
    for (size_t i = 1; i <= 10000; i++)
        *ARENA_APPEND(&arena, items, count) += i;
    for (size_t i = 0; i < count; i++)
        sum += items[i];
    CHECK(sum == 10000 * 10001 / 2);
    arena_free(&arena);
}

TEST(formatted_text_has_no_length_limit)
{
    struct arena arena = {0};
    CHECK(strlen(arena_format(&arena, "%100000d", 1)) == 100000);
    arena_free(&arena);
}
