/* `yoke dump --file RECORDING`: its signals as CSV or JSON, or a summary. */
#ifndef YOKE_RECORD_EXPORT_H
#define YOKE_RECORD_EXPORT_H

#include "shm/base/options.h"

/* Takes the arguments of `yoke dump`, and returns the exit status. */
int export_recording(char **words, struct arena *arena, struct report *report);

#endif
