"""Leaves a copy of a real segment for the target to patch, and gives a patch for each area."""

import shutil
import struct

from harness import FIXTURES
from puppet import Physics
from robots import cube, wheel

AREAS = 32  # the target takes the number modulo its own count


def seeds(yoke):
    sensors = {
        "imu": {"type": "imu"},
        "model": {"type": "dynamics"},
        "eye": {"type": "camera", "width": 4, "height": 3},
        "scan": {"type": "lidar", "elevations": [0, 0.1], "columns": 4},
    }
    scene = wheel(yoke, watch=True, sensors=sensors, hinge={"lower": -1})
    yoke.write(
        "wedge.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
    )
    texture = str(FIXTURES / "uav/blue.png")
    scene["objects"]["wedge"] = {"shape": {"mesh": "wedge.obj"}, "texture": texture}
    scene["channels"] = {"grid": {"labels": ["a:x", "a:y", "b:x", "b:y"]}}
    yoke.start(
        scene | {"limits": {"participants": 4, "values": 64, "geometry": 1}}, "--no-adapters"
    )
    sim = Physics(yoke, "robot", "grid")
    sim.create("late", cube(position=[5, 0, 0]))
    sim("step", 3)
    shutil.copy(yoke.segment, yoke.folder / "segment")
    yield b""
    for area in range(AREAS):
        yield b"".join(struct.pack("<BBHi", area, how, 7 * how, 129) for how in range(area % 3 + 1))
