/* Mutations for libFuzzer that keep XML well-formed, as few of its own do. */
#ifndef YOKE_FUZZ_XML_MUTATOR_H
#define YOKE_FUZZ_XML_MUTATOR_H

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "shm/base/arena.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room) __attribute__((weak));
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *donor,
                                 size_t donor_size, uint8_t *out, size_t room, unsigned seed);

struct stretch {
    size_t at, length;
};

/* The first element that starts at or after some place; an empty stretch if there is none. */
static struct stretch some_element(const uint8_t *data, size_t size, unsigned *seed)
{
    size_t at = (size_t)rand_r(seed) % (size + 1);
    while (at + 1 < size && (data[at] != '<' || !isalpha(data[at + 1])))
        at++;
    int depth = 0;
    for (size_t end = at; end + 1 < size; end++) {
        if (data[end] == '<')
            depth += data[end + 1] == '/' ? -1 : 1;
        depth -= data[end] == '/' && data[end + 1] == '>';
        if (depth == 0 && data[end + 1] == '>')
            return (struct stretch){at, end + 2 - at};
    }
    return (struct stretch){at, 0};
}

/* Likewise a number, or a name of one letter. */
static struct stretch some_value(const uint8_t *data, size_t size, unsigned *seed)
{
    for (size_t at = 1 + (size_t)rand_r(seed) % (size + 1); at + 1 < size; at++) {
        size_t end = at + 1;
        while (end < size && data[end] && strchr("0123456789.e-", data[end]))
            end++;
        if (strchr(">\" ", data[at - 1]) && !strchr("<>\" ", data[at]) && end < size &&
            strchr("<\" ", data[end]))
            return (struct stretch){at, end - at};
    }
    return (struct stretch){0};
}

static size_t splice(uint8_t *data, size_t size, size_t room, struct stretch old, const void *new,
                     size_t length)
{
    if (size - old.length + length > room)
        return size;
    memmove(data + old.at + length, data + old.at + old.length, size - old.at - old.length);
    memcpy(data + old.at, new, length);
    return size - old.length + length;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    static const char *const numbers[] = {"0", "1", "-1", "1e-9", "1e-300", "1e9", "9e15", "-9e15"};
    static const char *const names[] = {"a", "b", "c", "j", "k", "m", "n", "world", "m::a"};
    int way = rand_r(&seed) % 4;
    if (way == 0)
        return LLVMFuzzerMutate(data, size, room);
    if (way == 1)
        return splice(data, size, room, some_element(data, size, &seed), "", 0);
    struct stretch value = some_value(data, size, &seed);
    size_t pick = (size_t)rand_r(&seed);
    const char *new = value.length &&isalpha(data[value.at]) ? names[pick % COUNT_OF(names)]
                                                             : numbers[pick % COUNT_OF(numbers)];
    return splice(data, size, room, value, new, value.length ? strlen(new) : 0);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *donor,
                                 size_t donor_size, uint8_t *out, size_t room, unsigned seed)
{
    struct stretch given = some_element(donor, donor_size, &seed);
    size = size < room ? size : room;
    struct stretch place = some_element(memcpy(out, data, size), size, &seed);
    place.length *= (size_t)rand_r(&seed) % 2;
    return splice(out, size, room, place, donor + given.at, given.length);
}

#endif
