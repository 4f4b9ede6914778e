/* Where a scene's files come from, and what it takes to load it again. */
#include <stdlib.h>
#include <string.h>

#include "kernel/formats/common/file.h"
#include "kernel/formats/uri/uri.h"
#include "kernel/scene/readers.h"
#include "shm/base/text.h"

#define PATH_FLAG "--path="

enum { LONGEST_VECTOR = 100 };

struct loader scene_loader(const struct scene_flags *flags, struct words paths, const char *engine,
                           struct arena *arena, struct report *report)
{
    struct loader loader = {arena, report, .read_native = flags->read_native, .engine = engine};
    loader.contents = flags->contents;
    loader.old_defaults = flags->old_defaults;
    const char *root = flags->root ? file_real_path(flags->root, arena) : "/";
    loader.root = strcmp(root, "/") != 0 ? root : NULL;
    for (size_t i = 0; i < paths.count; i++)
        words_add(arena, &loader.paths, with_root(&loader, paths.items[i]));
    return loader;
}

static struct words scene_search_folders(const struct scene *scene, struct arena *arena)
{
    struct words folders = {0};
    for (size_t i = 0; i < scene->arguments.count; i++)
        if (!strncmp(scene->arguments.items[i], PATH_FLAG, strlen(PATH_FLAG)))
            words_add(arena, &folders, scene->arguments.items[i] + strlen(PATH_FLAG));
    return folders;
}

struct loader edit_loader(const struct scene_edit *edit)
{
    struct scene_flags flags = *edit->flags;
    struct words folders = scene_search_folders(edit->scene, edit->arena);
    struct loader loader =
        scene_loader(&flags, folders, edit->scene->engine, edit->arena, edit->report);
    const char *layer =
        loader.root ? loader_recall(&loader, arena_format(edit->arena, EDIT_QUESTION, edit->index))
                    : NULL;
    if (layer) {
        flags.root = arena_format(edit->arena, "%s" LAYER_FOLDER, loader.root,
                                  (size_t)strtoul(layer, NULL, 10));
        loader = scene_loader(&flags, folders, edit->scene->engine, edit->arena, edit->report);
    }
    loader.runs_no_code = edit->is_repeat;
    loader.given_expansion = edit->expansion;
    return loader;
}

static int add_argument(struct loader *loader, const char *name, const char *value,
                        struct place place)
{
    if (!*name || name[strcspn(name, "= \t\n")])
        return report_error(loader->report, place,
                            "'%s' cannot name an argument of xacro; expected one word", name);
    words_add(loader->arena, &loader->arguments, arena_format(loader->arena, "%s=%s", name, value));
    return 0;
}

int take_argument_flags(struct loader *loader, struct words flags)
{
    for (size_t i = 0; i < flags.count; i++) {
        char *name = arena_text(loader->arena, flags.items[i]), *value = text_cut_value(name);
        if (!value)
            return report_error(loader->report, NOWHERE, "--arg is '%s'; expected NAME=VALUE",
                                name);
        if (add_argument(loader, name, value, NOWHERE) < 0)
            return -1;
    }
    return 0;
}

/* A list becomes its items with spaces between, which is how xacro takes a vector. */
int read_arguments(struct loader *loader, const struct entry *map)
{
    if (expect_map(loader, map) < 0)
        return -1;
    for (size_t i = 0; i < map->value->count; i++) {
        const struct entry *entry = &map->value->entries[i];
        const struct node *node = entry->value;
        const char *value = node->kind == NODE_NULL ? "" : node->text;
        bool is_plain = node->kind != NODE_MAP && node->count <= LONGEST_VECTOR;
        for (size_t k = 0; is_plain && k < node->count; k++) {
            is_plain = node->entries[k].value->kind == NODE_SCALAR;
            value = arena_format(loader->arena, "%s%s%s", value, k ? " " : "",
                                 node->entries[k].value->text);
        }
        if (!is_plain)
            return wrong_value(loader, entry, "a text, a number or a short list of them");
        if (add_argument(loader, entry->key, value, entry->place) < 0)
            return -1;
    }
    return 0;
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
    if (!loader->root || !file_is_under(path, loader->root))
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
    words_add(arena, &words, arena_format(arena, "--engine=%s", scene->engine));
    if (scene->copies || flags->copy_count) /* it is loaded again as a single run */
        words_add(arena, &words, "--copies=0");
    if (flags->robot)
        words_add(arena, &words, "--robot");
    if (flags->autopilot)
        words_add(arena, &words, arena_format(arena, "--autopilot=%s", flags->autopilot));
    if (flags->old_defaults)
        words_add(arena, &words, "--old-defaults");
    const struct node *bare = bare_flags(flags, arena).value;
    for (size_t i = 0; i < bare->count; i++)
        words_add(
            arena, &words,
            arena_format(arena, "--%s=%s", bare->entries[i].key, bare->entries[i].value->text));
    for (size_t i = 0; i < flags->arguments.count; i++)
        words_add(arena, &words, arena_format(arena, "--arg=%s", flags->arguments.items[i]));
    for (size_t i = 0; i < folders.count; i++)
        words_add(arena, &words, arena_format(arena, PATH_FLAG "%s", folders.items[i]));
    words_add(arena, &words, unrooted(loader, file_absolute_path(scene->file, arena)));
    scene->arguments = words;
    scene->sources = loader->sources;
    scene->files = without_root(loader, loader->files);
}
