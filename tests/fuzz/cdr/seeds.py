"""Messages from an independent writer of CDR, in both byte orders."""

import numpy as np
from rosbags.typesys import Stores, get_typestore


def seeds(_yoke):
    store = get_typestore(Stores.ROS2_JAZZY)

    def make(name, *fields):
        return store.types[name.replace("/", "/msg/")](*fields)

    header = make("std_msgs/Header", make("builtin_interfaces/Time", 2, 3), "frame")
    numbers = np.array([1.5, -2])
    fields = [make("sensor_msgs/PointField", name, 0, 7, 1) for name in "xy"]
    messages = (
        make("sensor_msgs/JointState", header, ["a", "", "joint"], numbers, numbers[:0], numbers),
        make("sensor_msgs/Joy", header, numbers.astype("f4"), np.arange(3, dtype="i4")),
        make("sensor_msgs/PointCloud2", header, 1, 1, fields, False, 8, 8, np.ones(8, "u1"), True),
    )
    for little in True, False:
        for message in messages:
            yield bytes(store.serialize_cdr(message, message.__msgtype__, little_endian=little))
        # Zeros are a message of any type, and after a count of one, a list of any.
        yield bytes([0, little, 0, 0]) + bytes(800)
        yield bytes([0, little, 0, 0, little, 0, 0, not little]) + bytes(200)
