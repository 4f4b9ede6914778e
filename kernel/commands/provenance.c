/* Finds the folders that a snapshot names, in a project that may have moved since. */
#include "kernel/commands/request.h"
#include "kernel/formats/common/file.h"
#include "kernel/formats/uri/uri.h"

const char *scene_folder(const struct scene *scene, struct arena *arena)
{
    return file_folder(scene->arguments.items[scene->arguments.count - 1], arena);
}

static bool is_there(struct request *request, const char *folder)
{
    struct loader loader = {.root = request->batch->flags.root};
    return file_is_folder(uri_rooted(&loader, folder, &request->arena));
}

/* The path from one absolute folder to another. */
static const char *relative_path(const char *from, const char *to, struct arena *arena)
{
    from = arena_format(arena, "%s/", strcmp(from, "/") ? from : "");
    to = arena_format(arena, "%s/", to);
    size_t shared = 0, ups = 0;
    for (size_t i = 0; from[i] && from[i] == to[i]; i++)
        if (from[i] == '/')
            shared = i + 1;
    for (const char *letter = from + shared; *letter; letter++)
        ups += *letter == '/';
    char *relative = arena_alloc(arena, 3 * ups + strlen(to) + 1, 1), *end = relative;
    while (ups--)
        end = stpcpy(end, "../");
    stpcpy(end, to + shared);
    return relative;
}

const char *follow_folder(struct request *request, const char *folder, const char *scene_was_in)
{
    struct arena *arena = &request->arena;
    const char *scene_is_in = scene_folder(&request->batch->pristine->scene, arena);
    if (!strcmp(scene_was_in, scene_is_in) || is_there(request, folder))
        return folder;
    const char *relative = relative_path(scene_was_in, folder, arena);
    const char *moved =
        file_absolute_path(arena_format(arena, "%s/%s", scene_is_in, relative), arena);
    return is_there(request, moved) ? moved : folder;
}
