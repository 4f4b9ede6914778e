/* A hash table from text to pointers, in an arena. A zeroed one is empty. */
#ifndef YOKE_BASE_TABLE_H
#define YOKE_BASE_TABLE_H

#include "shm/base/arena.h"

struct table {
    size_t count, capacity;
    struct table_entry *entries;
};

/* NULL if there is none. */
void *table_get(const struct table *table, const char *key);

/* Adds or replaces. The key is copied. */
void table_put(struct table *table, const char *key, void *value, struct arena *arena);

size_t table_hash(const void *bytes, size_t size);

#endif
