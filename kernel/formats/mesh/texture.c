/* Image files, kept as they are for whatever draws them. */
#include <string.h>

#include "kernel/formats/common/file.h"
#include "kernel/formats/mesh/mesh.h"

enum { MOST_TEXTURE_MEBIBYTES = 64, MOST_LOADED_MEBIBYTES = 512 };

const char *texture_extension(const void *bytes, size_t size)
{
    if (size >= 8 && !memcmp(bytes, "\x89PNG\r\n\x1a\n", 8))
        return "png";
    return size >= 3 && !memcmp(bytes, "\xff\xd8\xff", 3) ? "jpg" : NULL;
}

static int read_image(struct loader *loader, const char *path, struct texture *texture,
                      struct arena *scratch)
{
    size_t *total = &loader_cache(loader)->texture_bytes;
    char *bytes;
    if (file_read(path, MOST_TEXTURE_MEBIBYTES, NOWHERE, &bytes, &texture->size, scratch,
                  loader->report) < 0)
        return -1;
    if (!texture_extension(bytes, texture->size))
        return report_error(loader->report, NOWHERE, "'%s' is neither PNG nor JPEG; convert it",
                            path);
    if ((*total + texture->size) >> 20 >= MOST_LOADED_MEBIBYTES)
        return report_error(loader->report, NOWHERE,
                            "there is no room for '%s'; the limit is %d MiB of images in all", path,
                            MOST_LOADED_MEBIBYTES);
    *total += texture->size;
    texture->file = path;
    loader_keep(loader, path, bytes, texture->size);
    texture->bytes = arena_copy(loader->arena, bytes, texture->size, 1);
    return 0;
}

void texture_add_embedded(struct loader *loader, const char *name, const void *bytes, size_t size)
{
    struct loader_cache *cache = loader_cache(loader);
    if (!texture_extension(bytes, size) || size >> 20 >= MOST_TEXTURE_MEBIBYTES ||
        (cache->texture_bytes + size) >> 20 >= MOST_LOADED_MEBIBYTES)
        return;
    struct texture texture = {arena_text(loader->arena, name),
                              arena_copy(loader->arena, bytes, size, 1), .size = size};
    cache->texture_bytes += size;
    table_put(&cache->textures, name, ARENA_COPY(loader->arena, &texture, 1), loader->arena);
}

const struct texture *texture_find(struct loader *loader, const char *name, struct place wanted_at,
                                   enum uri_search leniency)
{
    if (*name == EMBEDDED_MARK) {
        const struct texture *embedded = table_get(&loader_cache(loader)->textures, name);
        if (!embedded)
            report_keep(loader->report, NOWHERE,
                        "image %.300s is too large, or neither PNG nor JPEG; convert it", name + 1);
        return embedded;
    }
    const char *path = uri_find(loader, name, wanted_at, leniency);
    if (!path)
        return NULL;
    struct table *textures = &loader_cache(loader)->textures;
    const char *key = loader_absolute_path(loader, path);
    struct texture *texture = table_get(textures, key);
    if (!texture) {
        struct arena scratch = {0};
        texture = ARENA_NEW(loader->arena, struct texture, 1);
        int status = read_image(loader, path, texture, &scratch);
        arena_free(&scratch);
        if (status < 0)
            return NULL;
        table_put(textures, key, texture, loader->arena);
    }
    return texture;
}

const struct texture *texture_find_or_warn(struct loader *loader, const char *name,
                                           struct place wanted_at)
{
    const struct texture *texture = texture_find(loader, name, wanted_at, URI_LENIENT);
    if (!texture) {
        loader_warn_once(loader, wanted_at, "leaving out a texture: %s", loader->report->error);
        loader->report->error[0] = '\0';
    }
    return texture;
}
