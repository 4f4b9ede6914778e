/* A world that stands still completes no capture. So to show a sensor's view of it, yoke-optics is
 * run once more, to draw the newest frame. A zeroed struct has no drawing under way. */
#ifndef YOKE_VIEWER_STILL_H
#define YOKE_VIEWER_STILL_H

#include <sys/types.h>

#include "adapters/viewer/server/view.h"

struct still {
    pid_t pid;
    int file; /* that it writes to */
};

void still_begin(struct still *still, const struct ros_node *node, const char *sensor);

/* True, once, if the drawing has ended well. The capture's arrays are then in the arena. */
bool still_take(struct still *still, const yoke_optics_info *optics, yoke_capture *capture,
                struct arena *arena);

void still_cancel(struct still *still);

/* Gives a capture these points, colours or depths, whichever the sensor has.
 * They are copied to the arena. False if they do not fit the sensor. */
bool capture_fill(yoke_capture *capture, const yoke_optics_info *optics, const void *bytes,
                  size_t size, struct arena *arena);

#endif
