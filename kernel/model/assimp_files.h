/* The files that Assimp opens, served from memory: so each is bounded, listed and tidied first. */
#ifndef YOKE_MODEL_ASSIMP_FILES_H
#define YOKE_MODEL_ASSIMP_FILES_H

#include "kernel/model/importer.h"

enum { MOST_MESH_MEBIBYTES = 256 };

struct aiScene;

/* Imports the mesh file whose bytes these are, and may change them. Whatever else it reads is added
 * to the file's companions. NULL if Assimp refuses. */
const struct aiScene *assimp_import(const char *path, char *bytes, size_t size,
                                    struct mesh_file *file, struct arena *arena);

bool assimp_is_stl(const char *path);

/* What CAD exporters write for a link that has no solid. */
bool assimp_is_blank_stl(const char *bytes, size_t size);

#endif
