/* PX4's simulator link: MAVLink's HIL messages over TCP. */
#ifndef YOKE_PX4_H
#define YOKE_PX4_H

#include "adapters/lib/autopilot/protocol.h"

extern const struct protocol PX4_PROTOCOL;

#endif
