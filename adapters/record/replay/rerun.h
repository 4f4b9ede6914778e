/* Gives a recording's controls and commands to a new simulation, and compares every frame. */
#ifndef YOKE_RECORD_RERUN_H
#define YOKE_RECORD_RERUN_H

#include "adapters/record/replay/sandbox.h"

/* Prints a summary if all frames are the same. Returns the exit status. */
int rerun(struct playback *playback, struct sandbox *sandbox, struct report *report);

#endif
