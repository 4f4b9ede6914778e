/* A trie over the bits of a hash: it stays balanced, and never moves or frees a node. */
#include "kernel/scene/dictionary.h"

#include <stdint.h>
#include <string.h>

struct dictionary_node {
    const char *name;
    void *value;
    struct dictionary_node *children[2];
};

/* FNV-1a, whose high bits are its best. */
static uint64_t hash_of(const char *name)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (; *name; name++)
        hash = (hash ^ (unsigned char)*name) * UINT64_C(0x100000001b3);
    return hash;
}

void **dictionary_slot(struct dictionary *dictionary, const char *name, struct arena *arena)
{
    struct dictionary_node **node = &dictionary->root;
    for (uint64_t hash = hash_of(name); *node; hash <<= 1) {
        if (!strcmp((*node)->name, name))
            return &(*node)->value;
        node = &(*node)->children[hash >> 63];
    }
    *node = ARENA_NEW(arena, struct dictionary_node, 1);
    (*node)->name = name;
    return &(*node)->value;
}
