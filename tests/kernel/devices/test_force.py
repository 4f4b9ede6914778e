"""The device `force`, against Newton's and Euler's laws."""

import math

import pytest
from pytest import approx

from puppet import physics


@pytest.mark.usefixtures("engine")
def test_it_pushes_at_its_place_in_the_worlds_axes_or_its_own(yoke):
    def ball(y, **keys):
        jet = {"type": "force", "position": [0, 0, 0.5], **keys}
        turned = {"rpy": [0, 0, math.pi / 2], "position": [0, y, 0]}
        return {"shape": {"sphere": 1}, "mass": 2, "devices": {"jet": jet}, **turned}

    objects = {"world": ball(0), "own": ball(5, **{"in": "link"})}
    sim = physics(yoke, {"gravity": [0, 0, 0], "objects": {f"{k}_": v for k, v in objects.items()}})
    for name in objects:
        sim.set(f"{name}_/control", [4, 0, 0, 0, 0, 1])
    sim("step", 1)
    speed, spin = 4 / 2 * 0.001, 0.001 / (0.4 * 2)
    assert sim["world_/twist"] == approx([speed, 0, 0, 0, 2 * spin, spin], abs=1e-8)
    assert sim["own_/twist"] == approx([0, speed, 0, -2 * spin, 0, spin], abs=1e-8)
