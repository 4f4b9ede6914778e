/* Reads a mesh file with Assimp, and flattens its scene graph into submeshes. */
#include <assimp/cfileio.h>
#include <assimp/cimport.h>
#include <assimp/config.h>
#include <assimp/material.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <stdlib.h>
#include <string.h>

#include "kernel/formats/common/file.h"
#include "kernel/formats/mesh/importer.h"
#include "shm/base/table.h"

/* A file as Assimp reads it, from memory. */
struct stream {
    struct aiFile functions; /* first, so that a pointer to it is one to the whole */
    const char *path;
    char *bytes;
    size_t size, at;
};

struct import {
    struct aiFileIO functions; /* likewise */
    struct stream main, latest;
    const char *path;
    const struct aiScene *scene;
    bool has_colors;
    uint32_t object;
    size_t triangle_count;
    struct mesh_file *file;
    struct arena *arena;
    struct report *report;
};

/* A hash table that gives equal vertices one index. Assimp's aiProcess_JoinIdenticalVertices is
 * slow, and keeps vertices apart whose normals differ. */
struct welder {
    float *vertices, *texture_points;
    size_t count, mask;
    uint32_t *slots; /* index + 1 */
};

static uint32_t weld(struct welder *welder, struct aiVector3D v, struct aiVector3D uv)
{
    /* Adding zero turns -0 into 0. */
    const float key[5] = {(float)v.x + 0.0F, (float)v.y + 0.0F, (float)v.z + 0.0F,
                          isfinite(uv.x) ? (float)uv.x + 0.0F : 0,
                          isfinite(uv.y) ? (float)uv.y + 0.0F : 0};
    size_t at = table_hash(key, sizeof key) & welder->mask;
    for (; welder->slots[at]; at = (at + 1) & welder->mask) {
        size_t index = welder->slots[at] - 1;
        const float *known = welder->vertices + 3 * index;
        const float *point = welder->texture_points + 2 * index;
        if (known[0] == key[0] && known[1] == key[1] && known[2] == key[2] && point[0] == key[3] &&
            point[1] == key[4])
            return (uint32_t)index;
    }
    memcpy(welder->vertices + 3 * welder->count, key, sizeof(float[3]));
    memcpy(welder->texture_points + 2 * welder->count, key + 3, sizeof(float[2]));
    welder->slots[at] = (uint32_t)++welder->count;
    return welder->slots[at] - 1;
}

static bool mirrors(const struct aiMatrix4x4 *m)
{
    struct vec3 x = {m->a1, m->b1, m->c1}, y = {m->a2, m->b2, m->c2}, z = {m->a3, m->b3, m->c3};
    return vec3_dot(vec3_cross(x, y), z) < 0;
}

/* Adds an image that the file itself holds to its inputs, once, and returns its name there. One
 * that is not compressed, or finds no room, is left for the reader to warn of. */
static const char *add_embedded_image(struct import *import, const char *given)
{
    const struct aiScene *scene = import->scene;
    struct mesh_file *file = import->file;
    size_t index = *given == '*' ? strtoul(given + 1, NULL, 10) : 0;
    while (*given != '*' && index < scene->mNumTextures &&
           strcmp(scene->mTextures[index]->mFilename.data, given) != 0)
        index++;
    if (!*given || index >= scene->mNumTextures)
        return arena_text(import->arena, given);
    const struct aiTexture *image = scene->mTextures[index];
    const char *name =
        arena_format(import->arena, "%c%zu in %s", EMBEDDED_MARK, index, import->path);
    bool wanted = image->mHeight == 0 && file->input_count < MOST_MESH_INPUTS;
    for (size_t i = 0; i < file->input_count; i++)
        wanted &= strcmp(file->inputs[i].path, name) != 0;
    if (wanted)
        *ARENA_APPEND(import->arena, file->inputs, file->input_count) = (struct mesh_input){
            name, arena_copy(import->arena, image->pcData, image->mWidth, 1), image->mWidth};
    return name;
}

static void read_material(struct import *import, const struct aiMaterial *material, bool has_uvs,
                          struct submesh *submesh)
{
    struct aiString name = {0}, image = {0};
    struct aiColor4D diffuse;
    aiGetMaterialString(material, AI_MATKEY_NAME, &name);
    aiGetMaterialString(material, AI_MATKEY_TEXTURE_DIFFUSE(0), &image);
    if (has_uvs)
        submesh->image = add_embedded_image(import, image.data);
    if (!strcmp(name.data, AI_DEFAULT_MATERIAL_NAME) ||
        aiGetMaterialTextureCount(material, aiTextureType_DIFFUSE) ||
        aiGetMaterialColor(material, AI_MATKEY_COLOR_DIFFUSE, &diffuse) != aiReturn_SUCCESS)
        return;
    /* Exporters disagree on whether 1 means opaque or transparent, so alpha is ignored. */
    const float given[4] = {(float)diffuse.r, (float)diffuse.g, (float)diffuse.b, 1};
    for (int i = 0; i < 4; i++)
        submesh->color[i] = fminf(fmaxf(given[i], 0), 1);
}

/* Leaves out lines and points. `uvs` is the source's texture coordinates, or NULL. */
static int read_triangles(struct import *import, const struct aiMesh *source,
                          const struct aiVector3D *uvs, const struct aiMatrix4x4 *transform,
                          struct mesh *mesh)
{
    size_t most_corners = 3 * (size_t)source->mNumFaces, slot_count = 4;
    while (slot_count < 2 * most_corners)
        slot_count *= 2;
    struct welder welder = {.vertices = ARENA_NEW(import->arena, float, 3 * most_corners),
                            .texture_points = ARENA_NEW(import->arena, float, 2 * most_corners),
                            .mask = slot_count - 1,
                            .slots = ARENA_NEW(import->arena, uint32_t, slot_count)};
    uint32_t *triangles = ARENA_NEW(import->arena, uint32_t, most_corners), *next = triangles;
    bool flipped = mirrors(transform);
    for (const struct aiFace *face = source->mFaces; face < source->mFaces + source->mNumFaces;
         face++) {
        if (face->mNumIndices != 3)
            continue;
        for (int corner = 0; corner < 3; corner++) {
            unsigned index = face->mIndices[flipped ? 2 - corner : corner];
            struct aiVector3D point = {NAN, NAN, NAN};
            if (index < source->mNumVertices)
                point = source->mVertices[index];
            aiTransformVecByMatrix4(&point, transform);
            if (!(vec3_norm((struct vec3){point.x, point.y, point.z}) < 1e12))
                return report_error(import->report, NOWHERE,
                                    "'%s' has a vertex that is missing, huge or not a number; "
                                    "export it again",
                                    import->path);
            next[corner] = weld(&welder, point, uvs ? uvs[index] : (struct aiVector3D){0});
        }
        next += 3;
    }
    *mesh = (struct mesh){.file = import->path,
                          .vertex_count = welder.count,
                          .triangle_count = (size_t)(next - triangles) / 3,
                          .vertices = welder.vertices,
                          .triangles = triangles,
                          .texture_points = uvs ? welder.texture_points : NULL};
    return 0;
}

/* Exporters put a mesh's pivot into a node of its own, which has no name or one made up by Assimp.
 * Its part is then called after the nearest node above it that has one. */
static const char *part_name(const struct aiNode *node)
{
    while (node->mParent && (!node->mName.length || strstr(node->mName.data, "$ColladaAutoName$")))
        node = node->mParent;
    return node->mName.data;
}

static int add_submesh(struct import *import, const struct aiNode *node,
                       const struct aiMesh *source, const struct aiMatrix4x4 *transform)
{
    import->triangle_count += source->mNumFaces;
    if (import->triangle_count > MOST_FILE_TRIANGLES ||
        import->file->submesh_count == MOST_SUBMESHES)
        return report_error(import->report, NOWHERE,
                            "'%s' is too detailed; the limits are %d triangles and %d submeshes",
                            import->path, MOST_FILE_TRIANGLES, MOST_SUBMESHES);
    struct submesh submesh = {.object = import->object,
                              .names = {arena_text(import->arena, part_name(node)),
                                        arena_text(import->arena, source->mName.data)},
                              .image = ""};
    const struct aiVector3D *uvs = source->mTextureCoords[0];
    if (read_triangles(import, source, NULL, transform, &submesh.mesh) < 0 ||
        (uvs && read_triangles(import, source, uvs, transform, &submesh.textured) < 0))
        return -1;
    if (import->has_colors && source->mMaterialIndex < import->scene->mNumMaterials)
        read_material(import, import->scene->mMaterials[source->mMaterialIndex], uvs, &submesh);
    if (submesh.mesh.triangle_count)
        *ARENA_APPEND(import->arena, import->file->submeshes, import->file->submesh_count) =
            submesh;
    return 0;
}

/* Assimp puts COLLADA's unit into the root's transform. Nodes that are nested deeply enough to
 * overflow the stack end only the child process. */
static int add_node(struct import *import, const struct aiNode *node, struct aiMatrix4x4 transform)
{
    aiMultiplyMatrix4(&transform, &node->mTransformation);
    import->object++;
    for (unsigned i = 0; i < node->mNumMeshes; i++)
        if (add_submesh(import, node, import->scene->mMeshes[node->mMeshes[i]], &transform) < 0)
            return -1;
    for (unsigned i = 0; i < node->mNumChildren; i++)
        if (add_node(import, node->mChildren[i], transform) < 0)
            return -1;
    return 0;
}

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
    const size_t bases[] = {[aiOrigin_CUR] = stream->at, [aiOrigin_END] = stream->size};
    if (bases[origin] + offset > stream->size)
        return aiReturn_FAILURE;
    stream->at = bases[origin] + offset;
    return aiReturn_SUCCESS;
}

/* Every file that Assimp opens is limited in size, checked and listed: recordings and FMUs carry a
 * copy of each. It opens a file several times in a row, so the latest is kept. */
static struct aiFile *open_stream(struct aiFileIO *functions, const char *path, const char *mode)
{
    struct import *import = (struct import *)functions;
    struct stream stream = strcmp(path, import->path) ? import->latest : import->main;
    struct report ignored = {0};
    if (mode[0] != 'r')
        return NULL;
    if (strcmp(path, stream.path) != 0) {
        if (import->file->input_count == MOST_MESH_INPUTS ||
            file_read(path, MOST_MESH_MEBIBYTES, NOWHERE, &stream.bytes, &stream.size,
                      import->arena, &ignored) < 0 ||
            mesh_check(path, stream.bytes, stream.size, READ_BY_ASSIMP, import->report) < 0)
            return NULL;
        stream.path = arena_text(import->arena, path);
        import->latest = stream;
        *ARENA_APPEND(import->arena, import->file->inputs, import->file->input_count) =
            (struct mesh_input){stream.path, stream.bytes, stream.size};
    }
    return ARENA_COPY(import->arena, &stream, 1);
}

static void close_stream(struct aiFileIO *functions, struct aiFile *file)
{
    (void)functions, (void)file;
}

/* NULL if Assimp refuses the file. Only a bad dependency leaves an error in the report. */
static const struct aiScene *import_scene(struct import *import, char *bytes, size_t size)
{
    struct aiFile functions = {.ReadProc = read_stream,
                               .TellProc = tell_stream,
                               .FileSizeProc = measure_stream,
                               .SeekProc = seek_stream};
    import->functions = (struct aiFileIO){open_stream, close_stream, NULL};
    import->main = import->latest = (struct stream){functions, import->path, bytes, size, 0};
    struct aiPropertyStore *settings = aiCreatePropertyStore();
    aiSetImportPropertyInteger(settings, AI_CONFIG_IMPORT_COLLADA_IGNORE_UP_DIRECTION, 1);
    aiSetImportPropertyInteger(settings, AI_CONFIG_IMPORT_COLLADA_USE_COLLADA_NAMES, 1);
    aiSetImportPropertyInteger(settings, AI_CONFIG_IMPORT_NO_SKELETON_MESHES, 1);
    const struct aiScene *scene = aiImportFileExWithProperties(import->path, aiProcess_Triangulate,
                                                               &import->functions, settings);
    aiReleasePropertyStore(settings);
    return scene;
}

/* CAD exporters write an STL header without triangles for a link that has no solid. */
static bool is_blank_stl(const char *bytes, size_t size)
{
    return size == 80 || (size == 84 && !memcmp(bytes + 80, "\0\0\0", 4));
}

static int explain_refusal(const char *path, struct report *report)
{
    if (strstr(aiGetErrorString(), "bad_alloc"))
        return report_error(report, NOWHERE, "'%s' needs too much memory to read; simplify it",
                            path);
    return report_error(report, NOWHERE, "cannot read '%s' (%.300s); %s", path, aiGetErrorString(),
                        file_has_extension(path, "stl")
                            ? "it is cut short, has bytes after its last triangle, or is not STL"
                            : "expected STL, OBJ or COLLADA");
}

int assimp_read(const char *path, struct mesh_file *file, struct arena *arena,
                struct report *report)
{
    static const char pointer[] = "version https://git-lfs";
    char *bytes;
    size_t size;
    if (file_read(path, MOST_MESH_MEBIBYTES, NOWHERE, &bytes, &size, arena, report) < 0)
        return -1;
    if (size == 0)
        return report_error(report, NOWHERE, "'%s' is empty; export it again", path);
    if (!strncmp(bytes, pointer, strlen(pointer)))
        return report_error(report, NOWHERE, "'%s' is a Git LFS pointer; run git lfs pull", path);
    *ARENA_APPEND(arena, file->inputs, file->input_count) = (struct mesh_input){path, bytes, size};
    bool is_stl = file_has_extension(path, "stl");
    if (is_stl && is_blank_stl(bytes, size))
        return 0;
    if (mesh_check(path, bytes, size, READ_BY_ASSIMP, report) < 0)
        return -1;
    struct import import = {
        .path = path, .has_colors = !is_stl, .file = file, .arena = arena, .report = report};
    const struct aiScene *scene = import.scene = import_scene(&import, bytes, size);
    if (!scene)
        return *report->error ? -1 : explain_refusal(path, report);

    struct aiMatrix4x4 identity;
    aiIdentityMatrix4(&identity);
    int status = *report->error ? -1 : 0;
    if (status == 0 && scene->mRootNode)
        status = add_node(&import, scene->mRootNode, identity);
    aiReleaseImport(scene);
    if (status == 0 && file->submesh_count == 0)
        return report_error(report, NOWHERE, "'%s' holds no triangles; export it again", path);
    return status;
}
