/* shm/base holds the small utilities that every other folder may use: memory, errors, flags,
 * numbers, vectors, text and processes. It uses only the C library and the public headers.
 *
 * An arena hands out memory piece by piece and frees it all at once. Running out of memory aborts,
 * so libyoke does not use one. A zeroed struct arena is empty. */
#ifndef YOKE_BASE_ARENA_H
#define YOKE_BASE_ARENA_H

#include <stdbool.h>
#include <stddef.h>

struct arena {
    struct arena_block *newest;
};

/* Zeroed and aligned for any type; never NULL, even for a count of 0. */
void *arena_alloc(struct arena *arena, size_t count, size_t size);
void *arena_copy(struct arena *arena, const void *items, size_t count, size_t size);
char *arena_text(struct arena *arena, const char *text);
char *arena_format(struct arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void arena_free(struct arena *arena);

/* The bytes of memory that it holds, with its children. */
size_t arena_size(const struct arena *arena);

/* An empty arena that is freed with its parent, and stays where it is if that one is moved. */
struct arena *arena_child(struct arena *parent);

/* Says so, and aborts. */
_Noreturn void out_of_memory(void);

/* Returns `items` or a larger copy, with room for one more after `count`. */
void *arena_grow(struct arena *arena, void *items, size_t count, size_t size);

/* A copy of `count` items, with `gap` zeroed ones before the one at `at`. */
void *arena_widen(struct arena *arena, const void *items, size_t count, size_t size, size_t at,
                  size_t gap);

#define ARENA_NEW(arena, type, count) ((type *)arena_alloc((arena), (count), sizeof(type)))
#define ARENA_COPY(arena, items, count) arena_copy((arena), (items), (count), sizeof *(items))

/* A copy with room for `more` at its end. */
#define ARENA_WIDEN(arena, items, count, more)                                                     \
    arena_widen((arena), (items), (count), sizeof *(items), (count), (more))

/* Adds a zeroed element and yields its address. The array must have been built by this macro alone,
 * and earlier elements may move. */
#define ARENA_APPEND(arena, items, count)                                                          \
    ((items) = arena_grow((arena), (items), (count), sizeof *(items)), &(items)[(count)++])

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* A list of strings. */
struct words {
    const char **items;
    size_t count;
};

void words_add(struct arena *arena, struct words *words, const char *word);
bool words_contain(struct words words, const char *word);

/* Splits at white space. */
struct words words_split(struct arena *arena, const char *text);

/* "a, b, c". */
const char *words_join(struct arena *arena, const char *const *words, size_t count);

#endif
