/* Reads mesh files in a child process. Assimp crashes, loops or takes all memory on some damaged
 * files. In a child, that becomes an error message, and the kernel keeps none of its memory. */
#ifndef YOKE_FORMATS_MESH_IMPORTER_H
#define YOKE_FORMATS_MESH_IMPORTER_H

#include "kernel/formats/mesh/mesh.h"

enum { MOST_SUBMESHES = 65536, MOST_MESH_INPUTS = 257 };

/* The triangles of one object that have one material, in metres, in the file's frame. */
struct submesh {
    struct mesh mesh;
    struct mesh textured; /* the same with texture coordinates, so split at seams; or empty */
    uint32_t object;
    const char *names[2]; /* of its node and of its geometry */
    const char *image;    /* as the file names it, or "" */
    float color[4];       /* alpha is 0 if the file gives none */
};

struct mesh_file {
    size_t submesh_count;
    struct submesh *submeshes; /* those of one object follow each other */
    size_t input_count;        /* only in the child */
    struct mesh_input {
        const char *path, *bytes;
        size_t size;
    } *inputs; /* the file itself, and any others that were read, such as its materials; and
                  embedded images */
};

/* No submesh is empty, and only a blank STL file has none. Errors have no place. The loader
 * keeps the files that were read. */
int importer_read(struct loader *loader, const char *path, struct mesh_file *file);

/* Ends the process, if there is one. A later read starts another. */
void importer_stop(struct loader *loader);

/* What the child runs for each file. */
int assimp_read(const char *path, struct mesh_file *file, struct arena *arena,
                struct report *report);

#endif
