#include "kernel/formats/common/sources.h"

#include <string.h>

#include "shm/base/hash.h"

/* Loads that agree on every file and answer. */
struct layer {
    struct sources sources;
    struct table files, answers; /* by path, a source; by question, a text */
};

struct source contents_add(struct contents *contents, const void *bytes, size_t size)
{
    struct source source = {.hash = hash_content(bytes, size), .size = size};
    if (contents)
        *ARENA_APPEND(&contents->arena, contents->items, contents->count) =
            (struct content){source, arena_copy(&contents->arena, bytes, size, 1)};
    return source;
}

static bool agrees(const struct layer *layer, const struct sources *sources)
{
    for (size_t i = 0; i < sources->file_count; i++) {
        const struct source *known = table_get(&layer->files, sources->files[i].path);
        if (known && known->hash != sources->files[i].hash)
            return false;
    }
    for (size_t i = 0; i < sources->lookups.count; i += 2) {
        const char *known = table_get(&layer->answers, sources->lookups.items[i]);
        if (known && strcmp(known, sources->lookups.items[i + 1]) != 0)
            return false;
    }
    return true;
}

static void add_lookup(struct layer *layer, const char *question, const char *answer,
                       struct arena *arena)
{
    if (table_get(&layer->answers, question))
        return;
    table_put(&layer->answers, question, (void *)answer, arena);
    words_add(arena, &layer->sources.lookups, question);
    words_add(arena, &layer->sources.lookups, answer);
}

/* Only the first layer and the last are tried, so that the time is linear. */
void source_tree_add(struct source_tree *tree, const struct sources *sources, size_t edit)
{
    struct arena *arena = tree->arena;
    size_t index = tree->layer_count && !agrees(tree->layers, sources) ? tree->layer_count - 1 : 0;
    if (!tree->layer_count || !agrees(&tree->layers[index], sources)) {
        index = tree->layer_count;
        *ARENA_APPEND(arena, tree->layers, tree->layer_count) = (struct layer){0};
    }
    struct layer *layer = &tree->layers[index];
    for (struct source *file = sources->files; file < sources->files + sources->file_count;
         file++) {
        if (table_get(&layer->files, file->path))
            continue;
        table_put(&layer->files, file->path, file, arena);
        *ARENA_APPEND(arena, layer->sources.files, layer->sources.file_count) = *file;
    }
    for (size_t i = 0; i < sources->lookups.count; i += 2)
        add_lookup(layer, sources->lookups.items[i], sources->lookups.items[i + 1], arena);
    if (index > 0)
        add_lookup(tree->layers, arena_format(arena, EDIT_QUESTION, edit),
                   arena_format(arena, "%zu", index), arena);
}

struct source source_tree_write(struct source_tree *tree, const char *path, const char *first,
                                struct words rest)
{
    size_t size = strlen(first) + 1;
    for (size_t i = 0; i < rest.count; i++)
        size += strlen(rest.items[i]) + 1;
    char *bytes = arena_alloc(tree->arena, size, 1), *end = stpcpy(bytes, first) + 1;
    for (size_t i = 0; i < rest.count; i++)
        end = stpcpy(end, rest.items[i]) + 1;
    struct source source = contents_add(tree->contents, bytes, size);
    source.path = path;
    return source;
}

struct sources source_tree_finish(struct source_tree *tree)
{
    struct sources all = {0};
    for (size_t i = 0; i < tree->layer_count; i++) {
        const struct sources *own = &tree->layers[i].sources;
        for (size_t f = 0; f <= own->file_count; f++) {
            struct source file =
                f < own->file_count
                    ? own->files[f]
                    : source_tree_write(tree, LOOKUPS_FILE, LOOKUPS_VERSION, own->lookups);
            if (i > 0)
                file.path = arena_format(tree->arena, LAYER_FOLDER "%s", i, file.path);
            *ARENA_APPEND(tree->arena, all.files, all.file_count) = file;
        }
    }
    return all;
}
