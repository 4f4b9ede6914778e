/* What `yoke record` and `yoke replay` need of the system and of the installed kernel. */
#ifndef YOKE_RECORD_SYSTEM_H
#define YOKE_RECORD_SYSTEM_H

#include "shm/base/arena.h"

/* From now on SIGINT, SIGTERM and SIGHUP are only counted. */
void catch_signals(void);
int signals_caught(void);

/* A signal that comes just before a wait begins does not end it. From now on each is followed by
 * a SIGALRM, which does, and is not counted. */
void echo_signals(void);

/* The version of one of the installed kernel's engines, or "" if it has none of that name. */
const char *installed_engine_version(const char *engine, struct arena *arena);

#endif
