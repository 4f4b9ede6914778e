/* Follows a simulation and writes all that happens in it. */
#ifndef YOKE_RECORD_RECORDER_H
#define YOKE_RECORD_RECORDER_H

#include "shm/base/report.h"
#include "shm/yoke.h"

struct recorder_settings {
    const char *name, *file;
    bool overwrite, no_captures, depth;
    double ros_rate;
};

/* Records until the simulation ends or a signal comes. Returns the exit status. */
int record(const struct recorder_settings *settings, struct report *report);

#endif
