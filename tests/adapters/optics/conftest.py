"""A subscriber in another process, whose captures come back as arrays."""

import numpy as np
import pytest

from harness import PROGRAMS
from puppet import OK, Puppet

POINT = np.dtype([("xyz", "<3f4"), ("intensity", "<f4"), ("ring", "<u2"), ("time", "<f4")])


class Subscriber(Puppet):
    def __init__(self, yoke, *sensors, role="controller", period=0, every=False):
        self.folder = yoke.folder / f"subscriber{len(yoke.processes)}"
        self.folder.mkdir()
        self.process = yoke.spawn(PROGRAMS / "optics_client", cwd=self.folder)
        self("join", role, period)
        for sensor in sensors:
            self("subscribe", sensor, int(every))

    def take(self, index=0, how="for", timeout=25, expect=OK):
        capture = self("take", index, how, timeout, expect=expect)
        if capture.result != OK:
            return capture
        capture.bytes = (self.folder / "capture.bin").read_bytes()
        if capture.is_cloud:
            capture.points = np.frombuffer(capture.bytes, POINT)
        else:
            shape, count = (capture.height, capture.width), capture.height * capture.width
            capture.depth = np.frombuffer(capture.bytes, "<f4", count).reshape(shape)
            capture.rgb = np.frombuffer(capture.bytes, "u1", offset=4 * count).reshape(*shape, 3)
        return capture


@pytest.fixture
def subscriber(yoke):
    return lambda *sensors, **options: Subscriber(yoke, *sensors, **options)


@pytest.fixture
def rig(yoke):
    """Starts a lockstep world without gravity, with these sensors inside a box called `rig`."""

    def start(sensors, objects=None, mount=None, **scene):
        body = {"shape": {"box": [1, 1, 1]}, "base": "prescribed", "sensors": sensors}
        objects = {"rig": body | (mount or {})} | (objects or {})
        defaults = {"clock": {"wait_for": []}, "gravity": [0, 0, 0], "objects": objects}
        process = yoke.start(defaults | scene)
        yoke.until(lambda state: any(p["address"] == "" for p in state["participants"]))
        return process

    return start
