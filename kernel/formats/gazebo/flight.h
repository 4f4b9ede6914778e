/* The readers of what aircraft have: wings, and the sensors of Gazebo and of PX4's plugins. Private
 * to this folder. */
#ifndef YOKE_FORMATS_GAZEBO_FLIGHT_H
#define YOKE_FORMATS_GAZEBO_FLIGHT_H

#include "kernel/formats/gazebo/plugins.h"
#include "kernel/formats/gazebo/readers.h"

/* aerodynamics.c and flight_sensors.c. Further rows, as in PLUGIN_TYPES. */
extern const struct plugin_type AERODYNAMIC_PLUGINS[], FLIGHT_SENSOR_PLUGINS[];

/* flight_sensors.c. The type of a <sensor>. That is the one that it gives, except that files have
 * to disguise a pitot tube as a GPS, and a "rangefinder" as a lidar with one ray. */
const char *true_sensor_type(const struct loader *loader, const struct xml *sensor,
                             const char *given);

int read_pressure_sensor(struct reading *reading);
int read_magnetometer(struct reading *reading);
int read_rangefinder(struct reading *reading);

#endif
