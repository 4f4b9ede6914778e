/* For sensors of forces and accelerations. The engine finds those during a step, so they go with
 * the pose that the link had before it, which the probe holds. */
#ifndef YOKE_DEVICES_SENSORS_PROBED_H
#define YOKE_DEVICES_SENSORS_PROBED_H

#include "kernel/devices/device.h"

/* From the link's origin to the sensor, in world axes. */
static inline struct vec3 probed_offset(const struct device_context *context)
{
    return quat_rotate(context->probe->state.pose.rotation, context->device->pose.position);
}

static inline struct vec3 in_sensor_axes(const struct device_context *context, struct vec3 vector)
{
    return quat_unrotate(
        quat_multiply(context->probe->state.pose.rotation, context->device->pose.rotation), vector);
}

/* Of the sensor's own point, in world axes. */
static inline struct vec3 probed_acceleration(const struct device_context *context)
{
    return acceleration_at(context->probe->acceleration, context->probe->state.twist.angular,
                           probed_offset(context));
}

#endif
