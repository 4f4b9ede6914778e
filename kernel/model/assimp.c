/* Turns a mesh file into pieces. No other file includes Assimp. */
#include <assimp/cimport.h>
#include <assimp/config.h>
#include <assimp/material.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <endian.h>
#include <string.h>
#include <strings.h>

#include "kernel/model/file.h"
#include "kernel/model/importer.h"
#include "kernel/model/table.h"

enum { MOST_MESH_MEBIBYTES = 256, MOST_NODE_DEPTH = 256 };

/* Binary STL: a title, a count and the triangles. */
enum { TITLE_BYTES = 80, HEADER_BYTES = 84, TRIANGLE_BYTES = 50 };

struct walk {
    const char *path;
    const struct aiScene *scene;
    bool has_colors;
    uint32_t object;
    size_t triangle_count;
    struct mesh_file *file;
    struct arena *arena;
    struct report *report;
};

/* Gives equal points one index. Assimp's own step for this is slow, and keeps points apart whose
 * normals differ. */
struct welder {
    float *vertices;
    size_t count, mask;
    uint32_t *slots; /* index + 1 */
};

static uint32_t weld(struct welder *welder, struct aiVector3D v)
{
    /* Adding zero turns -0 into 0. */
    const float point[3] = {(float)v.x + 0.0F, (float)v.y + 0.0F, (float)v.z + 0.0F};
    size_t at = hash_bytes(point, sizeof point) & welder->mask;
    for (; welder->slots[at]; at = (at + 1) & welder->mask) {
        const float *known = welder->vertices + 3 * (size_t)(welder->slots[at] - 1);
        if (known[0] == point[0] && known[1] == point[1] && known[2] == point[2])
            return welder->slots[at] - 1;
    }
    memcpy(welder->vertices + 3 * welder->count, point, sizeof point);
    welder->slots[at] = (uint32_t)++welder->count;
    return welder->slots[at] - 1;
}

static bool mirrors(const struct aiMatrix4x4 *m)
{
    struct vec3 x = {m->a1, m->b1, m->c1}, y = {m->a2, m->b2, m->c2}, z = {m->a3, m->b3, m->c3};
    return vec3_dot(vec3_cross(x, y), z) < 0;
}

static void read_color(const struct aiMaterial *material, float color[4])
{
    struct aiString name = {0};
    struct aiColor4D diffuse;
    aiGetMaterialString(material, AI_MATKEY_NAME, &name);
    if (!strcmp(name.data, AI_DEFAULT_MATERIAL_NAME) ||
        aiGetMaterialTextureCount(material, aiTextureType_DIFFUSE) ||
        aiGetMaterialColor(material, AI_MATKEY_COLOR_DIFFUSE, &diffuse) != aiReturn_SUCCESS)
        return;
    /* Exporters disagree on which way transparency counts, so it is left out. */
    const float given[4] = {(float)diffuse.r, (float)diffuse.g, (float)diffuse.b, 1};
    for (int i = 0; i < 4; i++)
        color[i] = fminf(fmaxf(given[i], 0), 1);
}

/* Leaves out lines and points. */
static int read_triangles(struct walk *walk, const struct aiMesh *source,
                          const struct aiMatrix4x4 *transform, struct mesh *mesh)
{
    size_t most_corners = 3 * (size_t)source->mNumFaces, slot_count = 4;
    while (slot_count < 2 * most_corners)
        slot_count *= 2;
    struct welder welder = {.vertices = ARENA_NEW(walk->arena, float, 3 * most_corners),
                            .mask = slot_count - 1,
                            .slots = ARENA_NEW(walk->arena, uint32_t, slot_count)};
    uint32_t *triangles = ARENA_NEW(walk->arena, uint32_t, most_corners), *next = triangles;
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
                return report_error(walk->report, NOWHERE,
                                    "'%s' has a vertex that is missing, huge or not a number; "
                                    "export it again",
                                    walk->path);
            next[corner] = weld(&welder, point);
        }
        next += 3;
    }
    *mesh = (struct mesh){
        walk->path, welder.count, (size_t)(next - triangles) / 3, welder.vertices, triangles, NULL,
        0};
    return 0;
}

static int add_piece(struct walk *walk, const struct aiMesh *source,
                     const struct aiMatrix4x4 *transform)
{
    walk->triangle_count += source->mNumFaces;
    if (walk->triangle_count > MOST_FILE_TRIANGLES || walk->file->piece_count == MOST_PIECES)
        return report_error(walk->report, NOWHERE,
                            "'%s' is too detailed; the limits are %d triangles and %d parts",
                            walk->path, MOST_FILE_TRIANGLES, MOST_PIECES);
    struct piece piece = {.object = walk->object};
    if (read_triangles(walk, source, transform, &piece.mesh) < 0)
        return -1;
    if (walk->has_colors && source->mMaterialIndex < walk->scene->mNumMaterials)
        read_color(walk->scene->mMaterials[source->mMaterialIndex], piece.color);
    if (piece.mesh.triangle_count)
        *ARENA_APPEND(walk->arena, walk->file->pieces, walk->file->piece_count) = piece;
    return 0;
}

/* Assimp puts COLLADA's unit into the root's transform. */
static int add_node(struct walk *walk, const struct aiNode *node, struct aiMatrix4x4 transform,
                    int depth)
{
    if (depth > MOST_NODE_DEPTH)
        return report_error(walk->report, NOWHERE, "'%s' nests nodes too deeply; the limit is %d",
                            walk->path, MOST_NODE_DEPTH);
    aiMultiplyMatrix4(&transform, &node->mTransformation);
    walk->object++;
    for (unsigned i = 0; i < node->mNumMeshes; i++)
        if (add_piece(walk, walk->scene->mMeshes[node->mMeshes[i]], &transform) < 0)
            return -1;
    for (unsigned i = 0; i < node->mNumChildren; i++)
        if (add_node(walk, node->mChildren[i], transform, depth + 1) < 0)
            return -1;
    return 0;
}

/* Assimp knows binary STL only by its exact size, and the text form only in lower case. Returns the
 * size to use. Text cannot pass for binary: its count would call for gigabytes. */
static size_t tidy_stl(char *bytes, size_t size)
{
    uint32_t count = 0;
    if (size >= HEADER_BYTES)
        memcpy(&count, bytes + TITLE_BYTES, sizeof count);
    uint64_t binary_size = HEADER_BYTES + (uint64_t)le32toh(count) * TRIANGLE_BYTES;
    if (binary_size <= size)
        return (size_t)binary_size;
    if (!strncmp(bytes, "\xef\xbb\xbf", 3))
        memset(bytes, ' ', 3);
    for (size_t i = 0; i < size; i++)
        if (bytes[i] >= 'A' && bytes[i] <= 'Z')
            bytes[i] = (char)(bytes[i] - 'A' + 'a');
    return size;
}

/* What CAD exporters write for a link that has no solid. */
static bool is_blank_stl(const char *bytes, size_t size)
{
    return size == TITLE_BYTES ||
           (size == HEADER_BYTES && !memcmp(bytes + TITLE_BYTES, "\0\0\0", 4));
}

static const struct aiScene *import(const char *path, const char *type, char *bytes, size_t size)
{
    struct aiPropertyStore *settings = aiCreatePropertyStore();
    aiSetImportPropertyInteger(settings, AI_CONFIG_IMPORT_COLLADA_IGNORE_UP_DIRECTION, 1);
    aiSetImportPropertyInteger(settings, AI_CONFIG_IMPORT_NO_SKELETON_MESHES, 1);
    const unsigned steps = aiProcess_Triangulate;
    const struct aiScene *scene;
    if (!strcasecmp(type, "stl"))
        scene = aiImportFileFromMemoryWithProperties(bytes, (unsigned)tidy_stl(bytes, size), steps,
                                                     "stl", settings);
    else if (!strcasecmp(type, "obj") && !strncmp(bytes, "\xef\xbb\xbf", 3))
        scene = aiImportFileFromMemoryWithProperties(bytes + 3, (unsigned)size - 3, steps, "obj",
                                                     settings);
    else /* by name, so that it finds the materials beside it */
        scene = aiImportFileExWithProperties(path, steps, NULL, settings);
    aiReleasePropertyStore(settings);
    return scene;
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
    const char *dot = strrchr(path, '.'), *type = dot ? dot + 1 : "";
    bool is_stl = !strcasecmp(type, "stl");
    if (is_stl && is_blank_stl(bytes, size))
        return 0;
    const struct aiScene *scene = import(path, type, bytes, size);
    if (!scene && is_stl) /* Assimp's message would name its buffer and not the file */
        return report_error(report, NOWHERE, "'%s' is cut short or is not STL; export it again",
                            path);
    if (!scene)
        return report_error(report, NOWHERE,
                            "cannot read '%s' (%.300s); expected STL, OBJ or COLLADA", path,
                            aiGetErrorString());

    struct walk walk = {.path = path,
                        .scene = scene,
                        .has_colors = !is_stl,
                        .file = file,
                        .arena = arena,
                        .report = report};
    struct aiMatrix4x4 identity;
    aiIdentityMatrix4(&identity);
    int status = scene->mRootNode ? add_node(&walk, scene->mRootNode, identity, 0) : 0;
    aiReleaseImport(scene);
    if (status == 0 && file->piece_count == 0)
        return report_error(report, NOWHERE, "'%s' holds no triangles; export it again", path);
    return status;
}
