/* Calls Assimp through file callbacks, so that every file that it opens is limited in size, checked
 * and listed. Recordings and FMUs need the list to carry a copy of each. */
#ifndef YOKE_FORMATS_MESH_ASSIMP_FILES_H
#define YOKE_FORMATS_MESH_ASSIMP_FILES_H

#include "kernel/formats/mesh/importer.h"

struct aiScene;

/* Imports the mesh file that has these bytes, and adds the other files that it reads to
 * `file->dependencies`. NULL if Assimp refuses it. Only a bad dependency leaves an error in
 * `report`. */
const struct aiScene *assimp_import(const char *path, char *bytes, size_t size,
                                    struct mesh_file *file, struct arena *arena,
                                    struct report *report);

#endif
