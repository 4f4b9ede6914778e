"""Many bodies that touch at once."""

import math
import random

import pytest
from pytest import approx

from harness import G, values

SHAPES = [
    {"box": [0.08, 0.06, 0.05]},
    {"sphere": 0.04},
    {"cylinder": {"radius": 0.03, "length": 0.08}},
]


def walls(half, **surface):
    """A closed room about the origin, of walls 2 mm thick."""
    objects = {}
    for i in range(6):
        size, position = [2 * half + 0.01] * 3, [0, 0, 0]
        size[i // 2], position[i // 2] = 0.002, half if i % 2 else -half
        objects[f"wall{i}"] = {"shape": {"box": size}, "base": "fixed", "position": position}
        objects[f"wall{i}"] |= surface
    return objects


def parts(chance, count, **settings):
    """On a grid of 2 by 2, from the origin up."""
    return {
        f"part{i}": {
            "shape": chance.choice(SHAPES),
            "position": [0.12 * (i % 2) - 0.06, 0.12 * (i // 2 % 2) - 0.06, 0.12 * (i // 4)],
            "rpy": [chance.uniform(-3, 3) for _ in range(3)],
        }
        | settings
        for i in range(count)
    }


def wall_of_bricks():
    """Its top row weighs 1,000 times the others, and it has too many contacts for ODE's solver."""
    return {
        f"brick{row}_{i}": {
            "shape": {"box": [0.2] * 3},
            "position": [0.21 * (i + row / 2), 0, 0.1 + 0.2 * row],
            "mass": 1000 if row == 3 else 1,
        }
        for row in range(4)
        for i in range(8 - row)
    }


@pytest.mark.parametrize("step", [0.001, 0.004])
def test_a_wall_with_heavy_bricks_on_top_neither_sinks_nor_creeps_on_a_slope(yoke, engine, step):
    gravity = [G * math.sin(0.1), 0, -G * math.cos(0.1)]
    scene = {
        "ground": True,
        "gravity": gravity,
        "clock": {"step": step},
        "objects": wall_of_bricks(),
    }
    before, after = (yoke.check(scene, steps=round(time / step)) for time in (1, 2))
    assert values(after, "brick3_0/pose")[:3] == approx([0.315, 0, 0.7], abs=5e-4)
    for name in scene["objects"]:
        assert math.dist(*(values(x, f"{name}/pose")[:3] for x in (before, after))) < step / 600


def test_a_restored_wall_goes_on_with_the_same_bits(yoke, engine):
    yoke.start({"ground": True, "objects": wall_of_bricks()}, "--mode", "lockstep")
    yoke("ctl", "step", 20)
    yoke("ctl", "snapshot", "wall.snapshot")
    yoke("ctl", "step", 20)
    first = yoke.dump()["signals"]
    yoke("ctl", "restore", "wall.snapshot")
    yoke("ctl", "step", 20)
    assert yoke.dump()["signals"] == first


def test_a_block_of_64_boxes_of_unequal_mass_stands_at_4_ms(yoke, engine):
    boxes = {
        f"box{i}": {
            "shape": {"box": [0.1] * 3},
            "position": [0.1 * (i % 4), 0.1 * (i // 4 % 4), 0.05 + 0.1 * (i // 16)],
            "mass": 10 ** (i // 16 - 1),
        }
        for i in range(64)
    }
    state = yoke.check({"ground": True, "clock": {"step": 0.004}, "objects": boxes}, steps=40)
    for name, box in boxes.items():
        assert values(state, f"{name}/pose")[:3] == approx(box["position"], abs=5e-4)


def test_a_pile_in_a_bin_comes_to_rest(yoke):
    pile = parts(random.Random(1), 24, mass=0.2, friction=0.6)
    for part in pile.values():
        part["position"][2] += 0.07
    sides = {name: wall for name, wall in walls(0.12).items() if name < "wall4"}
    for wall in sides.values():
        wall["shape"]["box"][2] = 2
    scene = {"ground": True, "objects": sides | pile}
    before, after = (yoke.check(scene, steps=steps) for steps in (2500, 3000))
    moves = sorted(math.dist(*(values(x, f"{n}/pose")[:3] for x in (before, after))) for n in pile)
    assert moves[len(moves) // 2] < 1e-4 / 120  # a ball in a hollow may still roll to and fro
    assert min(values(after, f"{name}/pose")[2] for name in pile) > 0.025 - 2e-5


@pytest.mark.parametrize("seed", range(4))
def test_elastic_bodies_of_unequal_mass_stay_in_their_room_and_gain_no_energy(yoke, engine, seed):
    chance = random.Random(seed)
    bodies = parts(chance, 8, friction=0, restitution=1)
    for body in bodies.values():
        body["mass"] = 10 ** chance.uniform(-2, 0)
        body["twist"] = [*(chance.uniform(-5, 5) for _ in range(3)), 0, 0, 0]
    scene = {"objects": walls(0.2, friction=0) | bodies}

    def energy(state):
        """Without that of their spin, which starts at 0."""
        total = 0
        for name, body in bodies.items():
            position, velocity = (values(state, f"{name}/{x}")[:3] for x in ("pose", "twist"))
            assert max(map(abs, position)) < 0.2
            total += body["mass"] * (math.hypot(*velocity) ** 2 / 2 + G * (position[2] + 0.2))
        return total

    start, end = (energy(yoke.check(scene, steps=x)) for x in (0, 1500))
    assert 0.1 * start < end < start


def test_stacks_that_touch_stand_still_and_pass_on_a_push(yoke, engine):
    """They are solved apart, until the row is pushed together. The ground has no friction, so all
    end with the speed that keeps the momentum."""
    boxes = {
        f"b{x}_{y}_{z}": {"shape": {"box": [0.1] * 3}, "position": [x / 10, y / 10, 0.05 + z / 10]}
        for x in range(5)
        for y in range(4)
        for z in range(3)
    }
    state = yoke.check({"ground": {"friction": 0}, "objects": boxes}, steps=30)
    for name, box in boxes.items():
        assert values(state, f"{name}/pose")[:3] == approx(box["position"], abs=1e-6)
        box["twist"] = [0.02 * name.startswith("b0"), 0, 0, 0, 0, 0]
    state = yoke.check({"ground": {"friction": 0}, "objects": boxes}, steps=5)
    for name in boxes:
        assert values(state, f"{name}/twist")[:3] == approx([0.02 / 5, 0, 0], abs=2e-4)
