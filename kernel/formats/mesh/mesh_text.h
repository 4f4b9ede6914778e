/* Prepares a mesh file's bytes for a library, which would misread some of what people save, and
 * take long over a file that is past the limit. */
#ifndef YOKE_FORMATS_MESH_MESH_TEXT_H
#define YOKE_FORMATS_MESH_MESH_TEXT_H

#include <stdbool.h>

#include "shm/base/arena.h"
#include "shm/base/report.h"

enum { MOST_MESH_MEBIBYTES = 256, MOST_FILE_TRIANGLES = 5000000 };

/* Changes the bytes, which have a NUL after them, or replaces them by others in the arena. Those of
 * a format other than STL, OBJ, its MTL and COLLADA stay as they are. */
int mesh_text_prepare(const char *path, char **bytes, size_t *size, struct arena *arena,
                      struct report *report);

/* What CAD exporters write as STL for a link that has no solid. */
bool mesh_text_is_blank_stl(const char *bytes, size_t size);

#endif
