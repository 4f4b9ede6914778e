/* Where a scene's files come from, and what it takes to load it again. */
#include <string.h>

#include "kernel/formats/common/file.h"
#include "kernel/formats/uri/uri.h"
#include "kernel/scene/readers.h"

#define PATH_FLAG "--path="

struct loader scene_loader(const struct scene_flags *flags, struct words paths, const char *engine,
                           struct arena *arena, struct report *report)
{
    struct loader loader = {arena, report, .read_native = flags->read_native, .engine = engine};
    const char *root = flags->root ? file_real_path(flags->root, arena) : "/";
    loader.root = strcmp(root, "/") != 0 ? root : NULL;
    for (size_t i = 0; i < paths.count; i++)
        words_add(arena, &loader.paths, with_root(&loader, paths.items[i]));
    return loader;
}

const char *with_root(const struct loader *loader, const char *path)
{
    if (!loader->root)
        return path;
    /* Links of this machine say nothing about a tree that was made on another. */
    const char *absolute = *path == '/' ? path : file_absolute_path(path, loader->arena);
    return uri_rooted(loader, absolute, loader->arena);
}

static const char *unrooted(const struct loader *loader, const char *path)
{
    if (!loader->root || !uri_is_under(path, loader->root))
        return path;
    path += strlen(loader->root);
    return *path ? path : "/";
}

struct words without_root(const struct loader *loader, struct words paths)
{
    struct words plain = {0};
    for (size_t i = 0; i < paths.count; i++)
        words_add(loader->arena, &plain, unrooted(loader, paths.items[i]));
    return plain;
}

void record_sources(struct loader *loader, const struct scene_flags *flags, struct scene *scene)
{
    struct arena *arena = loader->arena;
    struct words folders = without_root(loader, loader_search_folders(loader)), words = {0};
    for (size_t i = 0; i < loader->linked_folders.count; i++)
        words_add(arena, &folders, unrooted(loader, loader->linked_folders.items[i]));
    words_add(arena, &words, arena_format(arena, "--engine=%s", scene->engine));
    const struct node *bare = bare_flags(flags, arena).value;
    for (size_t i = 0; i < bare->count; i++)
        words_add(
            arena, &words,
            arena_format(arena, "--%s=%s", bare->entries[i].key, bare->entries[i].value->text));
    for (size_t i = 0; i < folders.count; i++)
        words_add(arena, &words, arena_format(arena, PATH_FLAG "%s", folders.items[i]));
    words_add(arena, &words, unrooted(loader, file_absolute_path(scene->file, arena)));
    scene->arguments = words;
    scene->files = without_root(loader, loader->files);
}

struct words scene_search_folders(const struct scene *scene, struct arena *arena)
{
    struct words folders = {0};
    for (size_t i = 0; i < scene->arguments.count; i++)
        if (!strncmp(scene->arguments.items[i], PATH_FLAG, strlen(PATH_FLAG)))
            words_add(arena, &folders, scene->arguments.items[i] + strlen(PATH_FLAG));
    return folders;
}
