/* What physics_files.c offers besides the public calls. */
#ifndef YOKE_CLIENT_PHYSICS_FILES_H
#define YOKE_CLIENT_PHYSICS_FILES_H

#include "shm/client/client.h"

/* Reads the command "restore" that a snapshot file holds. Returns a yoke_result. */
int snapshot_read(const char *path, struct buffer *command);

#endif
