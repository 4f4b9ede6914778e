#include "kernel/model/table.h"

#include <stdint.h>
#include <string.h>

struct table_entry {
    const char *key;
    void *value;
};

/* FNV-1a, with the well-mixed high half folded into the low. */
size_t hash_bytes(const void *bytes, size_t size)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001b3);
    return (size_t)(hash ^ hash >> 32);
}

/* The key's entry, or the free one where it would go. */
static struct table_entry *probe(const struct table *table, const char *key)
{
    size_t mask = table->capacity - 1, at = hash_bytes(key, strlen(key)) & mask;
    while (table->entries[at].key && strcmp(table->entries[at].key, key) != 0)
        at = (at + 1) & mask;
    return &table->entries[at];
}

void *table_get(const struct table *table, const char *key)
{
    return table->count ? probe(table, key)->value : NULL;
}

void table_put(struct table *table, const char *key, void *value, struct arena *arena)
{
    if (2 * table->count >= table->capacity) {
        struct table old = *table;
        table->capacity = old.capacity ? 2 * old.capacity : 16;
        table->entries = ARENA_NEW(arena, struct table_entry, table->capacity);
        for (size_t i = 0; i < old.capacity; i++)
            if (old.entries[i].key)
                *probe(table, old.entries[i].key) = old.entries[i];
    }
    struct table_entry *entry = probe(table, key);
    if (!entry->key) {
        entry->key = arena_text(arena, key);
        table->count++;
    }
    entry->value = value;
}
