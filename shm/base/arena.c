#include "shm/base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Under AddressSanitizer every allocation is a block of its own, so that overruns are seen. */
#ifndef __has_feature
#define __has_feature(name) 0 /* NOLINT(bugprone-reserved-identifier): only clang has it */
#endif
#if defined __SANITIZE_ADDRESS__ || __has_feature(address_sanitizer)
enum { FIRST_BLOCK_BYTES = 0, BLOCK_BYTES = 0 };
#else
enum { FIRST_BLOCK_BYTES = 2048, BLOCK_BYTES = 64 * 1024 };
#endif

struct arena_block {
    struct arena_block *older;
    size_t used, capacity;
    struct arena child; /* of a block that arena_child made */
    alignas(max_align_t) unsigned char bytes[];
};

_Noreturn void out_of_memory(void)
{
    fputs("yoke: out of memory\n", stderr);
    abort();
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        out_of_memory();
    struct arena_block *block = arena->newest;
    if (!block || block->used + bytes > block->capacity) {
        /* Blocks start small, since there may be thousands of arenas that hold next to nothing. */
        size_t usual = block ? 2 * block->capacity : FIRST_BLOCK_BYTES;
        usual = usual > BLOCK_BYTES ? BLOCK_BYTES : usual;
        size_t capacity = bytes > usual ? bytes : usual;
        block = calloc(1, sizeof *block + capacity);
        if (!block)
            out_of_memory();
        block->older = arena->newest;
        block->capacity = capacity;
        arena->newest = block;
    }
    void *memory = block->bytes + block->used;
    block->used += (bytes + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    return memory;
}

void *arena_copy(struct arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = arena_alloc(arena, count, size);
    return count ? memcpy(copy, items, count * size) : copy;
}

void *arena_widen(struct arena *arena, const void *items, size_t count, size_t size, size_t at,
                  size_t gap)
{
    char *wider = arena_alloc(arena, count + gap, size);
    if (at > 0)
        memcpy(wider, items, at * size);
    if (count > at)
        memcpy(wider + (at + gap) * size, (const char *)items + at * size, (count - at) * size);
    return wider;
}

char *arena_text(struct arena *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text) + 1, 1);
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    char usual[256];
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(usual, sizeof usual, format, arguments) + 1;
    va_end(arguments);
    if (size <= sizeof usual)
        return arena_copy(arena, usual, size, 1);
    char *text = arena_alloc(arena, size, 1);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void *arena_grow(struct arena *arena, void *items, size_t count, size_t size)
{
    /* The capacity is the next power of two, so it need not be stored. */
    if (count & (count - 1))
        return items;
    void *larger = arena_alloc(arena, count ? 2 * count : 1, size);
    return count ? memcpy(larger, items, count * size) : larger;
}

struct arena *arena_child(struct arena *parent)
{
    struct arena_block *block = calloc(1, sizeof *block);
    if (!block)
        out_of_memory();
    struct arena_block **link = parent->newest ? &parent->newest->older : &parent->newest;
    block->older = *link;
    *link = block;
    return &block->child;
}

void arena_free(struct arena *arena)
{
    while (arena->newest) {
        struct arena_block *block = arena->newest;
        arena->newest = block->older;
        arena_free(&block->child);
        free(block);
    }
}

size_t arena_size(const struct arena *arena)
{
    size_t size = 0;
    for (const struct arena_block *block = arena->newest; block; block = block->older)
        size += sizeof *block + block->capacity + arena_size(&block->child);
    return size;
}

void words_add(struct arena *arena, struct words *words, const char *word)
{
    *ARENA_APPEND(arena, words->items, words->count) = word;
}

bool words_contain(struct words words, const char *word)
{
    for (size_t i = 0; i < words.count; i++)
        if (!strcmp(words.items[i], word))
            return true;
    return false;
}

struct words words_split(struct arena *arena, const char *text)
{
    struct words words = {0};
    char *rest = arena_text(arena, text);
    for (const char *word; (word = strsep(&rest, " \t\r\n"));)
        if (*word)
            words_add(arena, &words, word);
    return words;
}

const char *words_join(struct arena *arena, const char *const *words, size_t count)
{
    size_t size = 1;
    for (size_t i = 0; i < count; i++)
        size += strlen(words[i]) + 2;
    char *text = arena_alloc(arena, size, 1), *end = text;
    for (size_t i = 0; i < count; i++)
        end = stpcpy(stpcpy(end, i ? ", " : ""), words[i]);
    return text;
}
