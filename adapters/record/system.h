/* What `yoke record` and `yoke replay` need of the system and of the installed kernel. */
#ifndef YOKE_RECORD_SYSTEM_H
#define YOKE_RECORD_SYSTEM_H

#include "shm/base/arena.h"

/* From now on SIGINT, SIGTERM and SIGHUP are only counted. */
void catch_signals(void);
int signals_caught(void);

/* The version of one of the installed kernel's engines, or "" if it has none of that name. */
const char *installed_engine_version(const char *engine, struct arena *arena);

#endif
