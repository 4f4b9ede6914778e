/* What both programs need of the operating system and of the rest of Yoke. */
#ifndef YOKE_RECORD_PROCESS_H
#define YOKE_RECORD_PROCESS_H

#include <sys/types.h>

#include "shm/base/arena.h"

/* From now on SIGINT, SIGTERM and SIGHUP are only counted. */
void process_catch_signals(void);
int process_signal_count(void);

/* Starts a program that gets SIGTERM if this one dies. `output` becomes its standard output. */
pid_t process_start(const char *const *words, int output);

/* The version of one of the installed kernel's engines, or "" if it has none of that name. */
const char *process_engine_version(const char *engine, struct arena *arena);

#endif
