/* The rosapi services, by which clients find out what there is. They describe the broker, not the
 * simulation, so they are no part of the ROS mapping. There are no parameters or actions. */
#ifndef YOKE_ROSBRIDGE_ROSAPI_H
#define YOKE_ROSBRIDGE_ROSAPI_H

#include "adapters/lib/web/bridge.h"

extern const struct ros_module rosapi_module;

#endif
