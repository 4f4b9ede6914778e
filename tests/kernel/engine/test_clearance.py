"""MuJoCo's search for contacts is left out while nothing is near. That must change no bit."""

import random

import pytest

from harness import ROOT, values

SHAPES = [
    {"box": [0.3, 0.1, 0.05]},
    {"sphere": 0.08},
    {"cylinder": {"radius": 0.05, "length": 0.3}},
]


def thrown(chance, x):
    """Towards the middle, from a height."""
    return {
        "shape": chance.choice(SHAPES),
        "mass": 1,
        "position": [x, chance.uniform(-0.05, 0.05), chance.uniform(1, 1.1)],
        "rpy": [chance.uniform(-3, 3) for _ in range(3)],
        "twist": [-4 * x, 0, 0, *(chance.uniform(-5, 5) for _ in range(3))],
    }


@pytest.mark.parametrize("seed", range(6))
def test_bodies_meet_each_other_a_post_and_the_ground_as_if_every_step_were_searched(yoke, seed):
    chance = random.Random(seed)
    objects = {"left": thrown(chance, -0.7), "right": thrown(chance, 0.7)}
    if seed % 2:
        objects["post"] = {"shape": {"box": [0.1, 1, 4]}, "base": "fixed"}
    quick = yoke.check({"ground": True, "objects": objects}, steps=800)
    objects["left"]["self_collide"] = True  # it has one link, but now MuJoCo must be asked
    searched = yoke.check({"ground": True, "objects": objects}, steps=800)
    assert quick["signals"] == searched["signals"]
    assert values(quick, "left/pose")[2] > 0
    assert values(quick, "left/twist")[0] != 2.8


WEDGE = "v -1 -1 0\nv 1 -1 0\nv 1 1 0.4\nv -1 1 0.4\nf 1 2 3\nf 1 3 4\n"
SLOPE = """<sdf version="1.9"><model name="slope"><static>true</static><link name="l">
<collision name="c"><pose>0 0 0.2 0.3 -0.2 0</pose>
<geometry><plane><normal>0 0 1</normal></plane></geometry></collision></link></model></sdf>"""
HILL = ROOT / "tests/compatibility/0.1.0/parts/hill.png"
FLOORS = {
    "heightmap": {"shape": {"heightmap": str(HILL), "size": [0.6, 0.6, 0.1]}},
    "concave mesh": {"shape": {"mesh": "wedge.obj"}, "base": "fixed"},
    "plane of a model": {"model": "slope.sdf"},
    "prescribed base": {"shape": {"box": [0.6, 0.6, 0.1]}, "base": "prescribed"},
}


@pytest.mark.parametrize("floor", FLOORS)
def test_a_box_bounces_on_each_kind_of_floor_as_if_every_step_were_searched(yoke, floor):
    yoke.write("wedge.obj", WEDGE)
    yoke.write("slope.sdf", SLOPE)
    box = {"shape": SHAPES[0], "mass": 1, "position": [0, 0, 1.2], "rpy": [0.3, 0.2, 0.1]}
    scene = {"objects": {"floor": FLOORS[floor], "box": box | {"restitution": 0.8}}}
    quick = yoke.check(scene, steps=700)
    scene["objects"]["box"]["self_collide"] = True
    assert quick["signals"] == yoke.check(scene, steps=700)["signals"]
    assert values(quick, "box/pose")[2] > -0.5  # a free fall ends at -1.2
