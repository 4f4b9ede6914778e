/* Every type of device that a scene or a model file can name. */
#include "kernel/devices/device.h"

/* The row X(name) stands for a `const struct device_type name_device` in a file of its own. */
#define DEVICE_TYPES(X)                                                                            \
    X(imu)                                                                                         \
    X(force_torque)                                                                                \
    X(motion)                                                                                      \
    X(contact)                                                                                     \
    X(joint)                                                                                       \
    X(dynamics)                                                                                    \
    X(jacobian)                                                                                    \
    X(gps)                                                                                         \
    X(barometer)                                                                                   \
    X(magnetometer)                                                                                \
    X(airspeed)                                                                                    \
    X(anemometer)                                                                                  \
    X(rangefinder)                                                                                 \
    X(camera)                                                                                      \
    X(lidar)                                                                                       \
    X(force)                                                                                       \
    X(differential)                                                                                \
    X(skid_steer)                                                                                  \
    X(mecanum)                                                                                     \
    X(ackermann)                                                                                   \
    X(holonomic)                                                                                   \
    X(rotor)                                                                                       \
    X(propeller)                                                                                   \
    X(wing)                                                                                        \
    X(airframe)                                                                                    \
    X(drag)                                                                                        \
    X(control_filter)

#define DECLARE(name) extern const struct device_type name##_device;
#define ROW(name) &name##_device,

DEVICE_TYPES(DECLARE)

const struct device_type *const device_types[] = {DEVICE_TYPES(ROW) NULL};
