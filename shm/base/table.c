#include "shm/base/table.h"

#include <stdint.h>
#include <string.h>

#include "shm/base/hash.h"

struct table_entry {
    const char *key;
    void *value;
};

/* FNV's high bits are the better mixed, so they are folded into the low ones that pick a slot. */
size_t table_hash(const void *bytes, size_t size)
{
    uint64_t hash = hash_bytes(HASH_START, bytes, size);
    return (size_t)(hash ^ hash >> 32);
}

/* The key's entry, or the free one where it would go. */
static struct table_entry *probe(const struct table *table, const char *key)
{
    size_t mask = table->capacity - 1, at = table_hash(key, strlen(key)) & mask;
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
