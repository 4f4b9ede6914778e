/* Liveness: a lock on one byte of the segment, which the OS drops when its holder is gone. The
 * locks belong to open file descriptions, so they mean the same in every PID namespace. */
#ifndef YOKE_LAYOUT_LOCK_H
#define YOKE_LAYOUT_LOCK_H

#include <stdbool.h>
#include <stddef.h>

#include "shm/layout/layout.h"

bool lock_take(int descriptor, size_t byte);
void lock_drop(int descriptor, size_t byte);

/* True if it is held through any description but this one. */
bool lock_is_held(int descriptor, size_t byte);

enum lock_kind { LOCK_NOT, LOCK_SHARED, LOCK_ALONE };

/* Sets this description's lock on `size` bytes of REGION_GEOMETRY; with 0, on all from `offset` on.
 * False if another's is in the way. It never waits, and a shared one needs no right to write. */
bool lock_geometry(int descriptor, enum lock_kind kind, size_t offset, size_t size);

/* The segment's name for shm_open. False if a simulation cannot have this name. */
bool segment_path(char path[NAME_BYTES], const char *name);

#define SEGMENT_NAME_RULE "use 1 to 100 printable bytes without '/'"

bool same_file(int descriptor, int other);

#endif
