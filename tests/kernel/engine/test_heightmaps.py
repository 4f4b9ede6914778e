"""Heightmaps collide where they are drawn, on every engine."""

import math

import pytest

from harness import values
from model_files import png

RAMP = "<heightmap><uri>h.png</uri><size>8 4 1</size></heightmap>"
BOX = "<box><size>0.2 0.2 0.2</size></box>"


def solid(name, pose, geometry, static=0):
    shape = f'<collision name="c"><geometry>{geometry}</geometry></collision>'
    link = f'<link name="a"><inertial auto="true"/>{shape}</link>'
    return f'<model name="{name}"><static>{static}</static><pose>{pose}</pose>{link}</model>'


def test_boxes_rest_on_a_turned_ramp_and_fall_beside_it(yoke, engine):
    """Turned by a right angle about (10, 20), the ramp rises by 1 m from y = 16 to 24."""
    yoke.write("h.png", png(33))
    slope = math.atan(1 / 8)
    places = {"low": (8.2, 16.3), "middle": (10.1, 20), "high": (11.8, 23.7), "beside": (12.2, 20)}
    heights = {name: (y - 16) / 8 + 0.1 / math.cos(slope) for name, (_, y) in places.items()}
    models = solid("ramp", f"10 20 0 0 0 {math.pi / 2}", RAMP, static=1) + "".join(
        solid(name, f"{x} {y} {heights[name]} {slope} 0 0", BOX) for name, (x, y) in places.items()
    )
    world = yoke.write("w.sdf", f'<sdf version="1.11"><world name="w">{models}</world></sdf>')
    state = yoke.check(world, steps=300)
    heights["beside"] -= 9.81 * 0.3**2 / 2
    for name, height in heights.items():
        assert values(state, f"{name}/pose")[2] == pytest.approx(height, abs=0.005), name
