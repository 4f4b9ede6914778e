/* One YAML document as a tree that remembers its lines, with aliases and merge keys resolved. */
#ifndef YOKE_SCENE_DOCUMENT_H
#define YOKE_SCENE_DOCUMENT_H

#include "shm/base/arena.h"
#include "shm/base/report.h"

/* Text pasted from a web page may have these, and to YAML they are letters. */
#define NO_BREAK_SPACE "\xc2\xa0"

enum node_kind { NODE_NULL, NODE_SCALAR, NODE_LIST, NODE_MAP };

/* A key with its value, or an item of a list, whose key is NULL. */
struct entry {
    const char *key;
    struct place place;
    const struct node *value;
};

/* Aliases share a node. The size of the tree with every alias written out is limited, so a walk of
 * it cannot take exponential time. */
struct node {
    enum node_kind kind;
    const char *text; /* as written; "" for a list or a map */
    size_t count;
    struct entry *entries; /* in written order; a map's keys are distinct */
    size_t expanded_size;  /* roughly its bytes with every alias written out */
};

/* Takes the file's bytes, with a NUL after them. The root's key is "scene". */
int document_parse(const char *file, const char *bytes, size_t size, struct entry *root,
                   struct arena *arena, struct report *report);

/* The entry that has this key in the value of `map`; NULL if there is none, or `map` is NULL or no
 * map. */
const struct entry *entry_find(const struct entry *map, const char *key);

#endif
