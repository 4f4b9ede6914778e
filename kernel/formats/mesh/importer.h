/* Reads mesh files in a child process. Assimp crashes, loops or takes all memory on some damaged
 * files; this way that is an error message, and what it allocates never weighs on the kernel. */
#ifndef YOKE_FORMATS_MESH_IMPORTER_H
#define YOKE_FORMATS_MESH_IMPORTER_H

#include "kernel/formats/common/loader.h"
#include "kernel/formats/mesh/check.h"

enum { MOST_PIECES = 65536, MOST_COMPANIONS = 256 };

/* The triangles of one object that have one material, in metres, in the file's frame. */
struct piece {
    struct mesh mesh;
    struct mesh mapped; /* the same with texture points, so parted at the seams; or empty */
    uint32_t object;
    const char *names[2]; /* of its node and of its geometry */
    const char *image;    /* as the file names it, or "" */
    float color[4];       /* alpha is 0 if the file gives none */
};

struct mesh_file {
    size_t piece_count;
    struct piece *pieces;    /* those of one object follow each other */
    struct words companions; /* the other files that were read, such as an OBJ file's materials */
};

/* No piece is empty, and only a blank STL file has none. Errors have no place. */
int importer_read(struct loader *loader, const char *path, struct mesh_file *file);

/* Ends the process, if there is one. A later read starts another. */
void importer_stop(struct loader *loader);

/* The work itself, in the calling process. */
int assimp_read(const char *path, struct mesh_file *file, struct arena *arena,
                struct report *report);

#endif
