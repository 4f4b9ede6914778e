/* Finds the other parts of Yoke from where the running program lies, so the tree can be moved. */
#ifndef YOKE_BASE_INSTALL_H
#define YOKE_BASE_INSTALL_H

#include "shm/base/arena.h"

/* PREFIX/libexec/yoke, for a program in that folder or in PREFIX/bin. */
const char *install_libexec(struct arena *arena);

/* PREFIX/bin/yoke and the kernel of the same installation. */
const char *install_command(struct arena *arena);
const char *install_kernel(struct arena *arena);

/* The program yoke-NAME, from libexec or else from PATH; NULL if there is none. */
const char *install_find_program(struct arena *arena, const char *name);

#endif
