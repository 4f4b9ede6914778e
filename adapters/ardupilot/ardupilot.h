/* ArduPilot's JSON simulator link: pulse widths come over UDP, and JSON goes back. */
#ifndef YOKE_ARDUPILOT_H
#define YOKE_ARDUPILOT_H

#include "adapters/lib/autopilot/protocol.h"

extern const struct protocol ARDUPILOT_PROTOCOL;

#endif
