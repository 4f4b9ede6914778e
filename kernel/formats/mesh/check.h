/* Refuses the mesh files that a library would turn into a wrong mesh without complaint, and those
 * that it would take long to find too large. It changes nothing: the library gets the file as it
 * is. */
#ifndef YOKE_FORMATS_MESH_CHECK_H
#define YOKE_FORMATS_MESH_CHECK_H

#include "shm/base/report.h"

enum { MOST_MESH_MEBIBYTES = 256, MOST_FILE_TRIANGLES = 5000000 };

enum mesh_reader { READ_BY_ASSIMP, READ_BY_MUJOCO };

/* `bytes` has a NUL after it. Formats other than STL, OBJ, its MTL and COLLADA always pass. */
int mesh_check(const char *path, const char *bytes, size_t size, enum mesh_reader reader,
               struct report *report);

#endif
