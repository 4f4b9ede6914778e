/* The 64-bit FNV-1a hash. It is quick, but offers no defence against deliberate collisions. */
#ifndef YOKE_BASE_HASH_H
#define YOKE_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define HASH_START UINT64_C(0xcbf29ce484222325)

static inline uint64_t hash_bytes(uint64_t sum, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        sum = (sum ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001b3);
    return sum;
}

/* With its NUL, so that it matters where one text ends and the next begins. */
static inline uint64_t hash_text(uint64_t sum, const char *text)
{
    return hash_bytes(sum, text, strlen(text) + 1);
}

/* For large contents: it takes eight bytes at a time, and folds the high bits of each product down.
 * Never 0. */
static inline uint64_t hash_content(const void *bytes, size_t size)
{
    uint64_t sum = HASH_START ^ size, word;
    size_t done = 0;
    for (; done + sizeof word <= size; done += sizeof word) {
        memcpy(&word, (const char *)bytes + done, sizeof word);
        sum = (sum ^ word) * UINT64_C(0x9e3779b97f4a7c15);
        sum = (sum ^ sum >> 32) * UINT64_C(0xd6e8feb86659fd93);
        sum ^= sum >> 32;
    }
    sum = done < size ? hash_bytes(sum, (const char *)bytes + done, size - done) : sum;
    return sum ? sum : 1;
}

#endif
