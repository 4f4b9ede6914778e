"""Many bodies that touch at once."""

import math
import random

import pytest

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
