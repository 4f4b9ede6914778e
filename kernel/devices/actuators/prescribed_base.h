/* A base that goes where its controls say, whatever pushes it. */
#ifndef YOKE_DEVICES_ACTUATORS_PRESCRIBED_BASE_H
#define YOKE_DEVICES_ACTUATORS_PRESCRIBED_BASE_H

#include "kernel/devices/device.h"

/* The goal's pose, and the seconds in which to get there. */
enum { BASE_CONTROLS = 8 };

/* Its state: the move that is under way. */
struct base_move {
    double controls[BASE_CONTROLS]; /* that started it */
    double steps_left;
};

extern const struct device_type prescribed_base_device;

#endif
