/* All that a load took from outside: the files that it read, and the answers to what it looked up,
 * such as where a URI leads or what a xacro file expands to. From these the same load can be made
 * again anywhere, under a root folder that holds the files and LOOKUPS_FILE. */
#ifndef YOKE_FORMATS_COMMON_SOURCES_H
#define YOKE_FORMATS_COMMON_SOURCES_H

#include <stdint.h>

#include "shm/base/table.h"
#include "shm/yoke.h"

/* It holds its version, a question, its answer, the next question and so on, each ending in NUL.
 * Recordings and FMUs carry it, so a question keeps its form. */
#define LOOKUPS_FILE YOKE_OWN_FILES "lookups"
#define LOOKUPS_VERSION "1"

struct sources {
    size_t file_count;
    struct source {
        const char *path; /* absolute, and without the loader's root */
        uint64_t hash;    /* of the bytes; 0 if the kernel has not read them, as with an FMU */
        size_t size;
    } *files;
    struct words lookups; /* questions and answers in turn */
};

/* The bytes of files that have just been read, until their owner has stored them. */
struct contents {
    struct arena arena;
    size_t count;
    struct content {
        struct source source; /* without a path */
        const void *bytes;
    } *items;
};

/* Returns a source without a path. `contents` may be NULL. */
struct source contents_add(struct contents *contents, const void *bytes, size_t size);

/* The files of a root folder under which several loads can all be made again. Start from
 * {.contents, .arena}. */
struct source_tree {
    struct contents *contents;
    struct arena *arena;
    size_t layer_count;
    struct layer *layers;
};

/* Adds a scene's sources, which must come first, or those of the edit with this index. An edit that
 * saw other bytes or answers than an earlier load did gets a root of its own, within the root. */
void source_tree_add(struct source_tree *tree, const struct sources *sources, size_t edit);

/* All its files, among them LOOKUPS_FILE, whose bytes go to the contents. */
struct sources source_tree_finish(struct source_tree *tree);

/* A file of texts that each end in NUL. Its bytes go to the contents. */
struct source source_tree_write(struct source_tree *tree, const char *path, const char *first,
                                struct words rest);

/* The question whose answer is the number of such a root, and that root's path. */
#define EDIT_QUESTION "edit %zu"
#define LAYER_FOLDER YOKE_OWN_FILES "%zu"

#endif
