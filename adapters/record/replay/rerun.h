/* Gives a recording's controls and commands to a new simulation, and compares every frame. */
#ifndef YOKE_RECORD_RERUN_H
#define YOKE_RECORD_RERUN_H

#include "adapters/record/replay/stage.h"

/* Prints the verdict if all is the same. Returns the exit status. */
int rerun(struct playback *playback, struct stage *stage, struct report *report);

#endif
