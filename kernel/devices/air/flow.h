/* The air as a device meets it. A type that asks for the wind has `in_wind` set. */
#ifndef YOKE_DEVICES_AIR_FLOW_H
#define YOKE_DEVICES_AIR_FLOW_H

#include "kernel/devices/device.h"

/* Holds the turbulence at an object. It comes after all of that object's devices that apply. */
extern const struct device_type turbulence_device;

/* With its gust and its turbulence. Both the point and the result are in the world's axes. */
struct vec3 wind_at(const struct device_context *context, struct vec3 point);

static inline struct atmosphere air_at(const struct device_context *context, struct vec3 point)
{
    const struct environment *environment = context->environment;
    return atmosphere_at(environment->air, environment->origin.altitude + point.z);
}

struct flow {
    struct pose pose;     /* of the device, in the world */
    struct vec3 velocity; /* of the device through the air, in its own axes */
    double density;
};

struct flow device_flow(const struct device_context *context);

/* Adds a wrench that is in the device's axes and about its origin. */
void device_load_in_flow(const struct device_context *context, const struct flow *flow,
                         struct screw wrench);

#endif
