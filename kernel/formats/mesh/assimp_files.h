/* The files that Assimp opens, served from memory: so each is bounded, listed and tidied first. */
#ifndef YOKE_FORMATS_MESH_ASSIMP_FILES_H
#define YOKE_FORMATS_MESH_ASSIMP_FILES_H

#include "kernel/formats/mesh/importer.h"

struct aiScene;

/* Imports the mesh file whose prepared bytes these are. Whatever else it reads is added
 * to the file's companions. NULL if Assimp refuses. */
const struct aiScene *assimp_import(const char *path, char *bytes, size_t size,
                                    struct mesh_file *file, struct arena *arena);

#endif
