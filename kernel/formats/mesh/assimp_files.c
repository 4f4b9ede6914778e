#include "kernel/formats/mesh/assimp_files.h"

#include <assimp/cfileio.h>
#include <assimp/cimport.h>
#include <assimp/config.h>
#include <assimp/postprocess.h>
#include <string.h>

#include "kernel/formats/common/file.h"

struct stream {
    struct aiFile functions; /* first, so that a pointer to it is one to the whole */
    const char *path;
    char *bytes;
    size_t size, at;
};

struct source {
    struct aiFileIO functions; /* likewise */
    struct stream main, latest;
    struct mesh_file *file;
    struct arena *arena;
    struct report *report;
};

static size_t read_stream(struct aiFile *file, char *to, size_t size, size_t count)
{
    struct stream *stream = (struct stream *)file;
    size_t left = size ? (stream->size - stream->at) / size : 0;
    count = count < left ? count : left;
    memcpy(to, stream->bytes + stream->at, count * size);
    stream->at += count * size;
    return count;
}

static size_t tell_stream(struct aiFile *file)
{
    return ((struct stream *)file)->at;
}

static size_t measure_stream(struct aiFile *file)
{
    return ((struct stream *)file)->size;
}

static enum aiReturn seek_stream(struct aiFile *file, size_t offset, enum aiOrigin origin)
{
    struct stream *stream = (struct stream *)file;
    size_t at = offset + (origin == aiOrigin_CUR   ? stream->at
                          : origin == aiOrigin_END ? stream->size
                                                   : 0);
    if (at > stream->size)
        return aiReturn_FAILURE;
    stream->at = at;
    return aiReturn_SUCCESS;
}

/* Assimp opens a file several times in a row, so the latest is kept. */
static struct aiFile *open_stream(struct aiFileIO *functions, const char *path, const char *mode)
{
    struct source *source = (struct source *)functions;
    struct stream stream = strcmp(path, source->main.path) ? source->latest : source->main;
    struct report ignored = {0};
    if (mode[0] != 'r')
        return NULL;
    if (strcmp(path, stream.path) != 0) {
        if (source->file->dependencies.count == MOST_DEPENDENCIES ||
            file_read(path, MOST_MESH_MEBIBYTES, NOWHERE, &stream.bytes, &stream.size,
                      source->arena, &ignored) < 0 ||
            mesh_check(path, stream.bytes, stream.size, READ_BY_ASSIMP, source->report) < 0)
            return NULL;
        stream.path = arena_text(source->arena, path);
        source->latest = stream;
        struct words *dependencies = &source->file->dependencies;
        *ARENA_APPEND(source->arena, dependencies->items, dependencies->count) = stream.path;
    }
    return arena_copy(source->arena, &stream, 1, sizeof stream);
}

static void close_stream(struct aiFileIO *functions, struct aiFile *file)
{
    (void)functions, (void)file;
}

const struct aiScene *assimp_import(const char *path, char *bytes, size_t size,
                                    struct mesh_file *file, struct arena *arena,
                                    struct report *report)
{
    struct stream stream = {.functions = {.ReadProc = read_stream,
                                          .TellProc = tell_stream,
                                          .FileSizeProc = measure_stream,
                                          .SeekProc = seek_stream},
                            .path = path,
                            .bytes = bytes,
                            .size = size};
    struct source source = {{open_stream, close_stream, NULL}, stream, stream, file, arena, report};
    struct aiPropertyStore *settings = aiCreatePropertyStore();
    aiSetImportPropertyInteger(settings, AI_CONFIG_IMPORT_COLLADA_IGNORE_UP_DIRECTION, 1);
    aiSetImportPropertyInteger(settings, AI_CONFIG_IMPORT_COLLADA_USE_COLLADA_NAMES, 1);
    aiSetImportPropertyInteger(settings, AI_CONFIG_IMPORT_NO_SKELETON_MESHES, 1);
    const struct aiScene *scene =
        aiImportFileExWithProperties(path, aiProcess_Triangulate, &source.functions, settings);
    aiReleasePropertyStore(settings);
    return scene;
}
