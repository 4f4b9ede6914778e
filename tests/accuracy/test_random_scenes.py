"""Seeded random scenes keep the conservation laws, lose no body, and agree between the engines."""

import math

import numpy as np
import pytest
from pytest import approx

from accuracy.contacts import bottom
from accuracy.mechanisms import adrift, energy, keeps_energy, keeps_momentum
from accuracy.on_yoke import run_yoke
from accuracy.shapes import Shape, box, cylinder, lathe, sphere
from accuracy.trial import ZERO, Body, G, Joint, Reading, Surface, Trial, Z
from harness import ENGINES


def seeded(make, count):
    return {f"seed {seed}": make(np.random.default_rng(seed)) for seed in range(count)}


def between(random, low, high):
    """Evenly spread over the orders of magnitude."""
    return math.exp(random.uniform(math.log(low), math.log(high)))


def direction(random):
    vector = random.normal(size=3)
    return vector / np.linalg.norm(vector)


def solid(random, size, mass, **settings):
    """It fits into a ball of radius `size`."""
    x, y, z = size * random.uniform(0.4, 1, 3)
    cone = lathe([(0, -z / 2), (x / 2, -z / 2), (x / 5, z / 2), (0, z / 2)], 5)
    shapes = sphere(x), box(x, y, z), cylinder(x, z), Shape("capsule", (x / 3, x / 3, z)), cone
    shape = [*shapes, Shape("ellipsoid", (x, y, z))][random.integers(6)]
    return Body(shape, mass * between(random, 0.1, 10), rpy=random.uniform(-3, 3, 3), **settings)


def floating_tree(random):
    size, mass = between(random, 0.01, 10), between(random, 0.01, 100)
    bodies = [Body(velocity=size * direction(random), spin=5 * direction(random))]
    for _ in range(random.integers(1, 4)):
        parent = bodies[random.integers(len(bodies))]
        joint = Joint(parent, direction(random), start=random.uniform(-3, 3))
        joint.rate = random.uniform(-8, 8)
        bodies.append(
            Body(None, 1, size * direction(random), random.uniform(-3, 3, 3), joint=joint)
        )
    for body in bodies:
        body.mass, body.center = mass * between(random, 0.3, 3), size / 2 * direction(random)
        body.gyration = box(*size * random.uniform(0.5, 1.5, 3)).gyration()
    trial = adrift(bodies)
    trial.seconds = 5
    return trial


def test_floating_mechanisms_keep_energy_and_momentum(check):
    check(seeded(floating_tree, 6))


def crash(random):
    """Four bodies fly at one point in free space."""
    size, mass, bodies = between(random, 0.02, 1), between(random, 0.01, 100), []
    for corner in np.array([(1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)]):
        velocity = size * (3 * direction(random) - 8 * corner + (5, 0, 0))
        bodies.append(solid(random, size, mass, position=size * corner, velocity=velocity))
        bodies[-1].spin = 10 * direction(random)

    def judge(tracks):
        _, gained = keeps_energy(energy(tracks))
        return [gained, *keeps_momentum(tracks)]

    # Newton's restitution and Coulomb's friction together can add energy (Kane, 1984).
    surface = Surface(random.uniform(0, 1.5))
    if random.random() < 0.3:
        surface = Surface(0, restitution=random.uniform(0, 0.9))
    return Trial(bodies, 0.5, judge, ZERO, surface=surface)


def test_collisions_keep_momentum_and_add_no_energy(check):
    histories = [energy(tracks) for tracks in check(seeded(crash, 16))]
    assert sum(x[-1] < 0.95 * x[0] for x in histories) >= 12  # they do collide


def heap(random):
    """Five bodies are thrown into a closed mesh drum, whose walls are 2 mm thick."""
    size, mass = between(random, 0.02, 0.5), between(random, 0.01, 100)
    radius, height, wall = 2 * size, 11 * size, 0.002
    outside = (0, -wall), (radius + wall, -wall), (radius + wall, height + wall), (0, height + wall)
    inside = (0, height), (radius, height), (radius, 0), (0, 0)
    drum = Body(lathe([*outside, *inside], 6), base="fixed")
    bodies = [solid(random, size, mass, position=(2 * i + 1.2) * size * Z) for i in range(5)]
    for body in bodies:
        body.velocity, body.spin = random.uniform(0, 20) * direction(random), 20 * direction(random)

    def judge(tracks):
        places = np.vstack([tracks[body].position for body in bodies])
        beside = np.hypot(places[:, 0], places[:, 1]).max() - radius / math.cos(math.pi / 6)
        out = max(beside, -places[:, 2].min(), places[:, 2].max() - height, 0)
        sunk = -min(0, *(bottom(tracks[body]) for body in bodies))
        return [
            Reading("a centre leaves the drum by", out, 0, 0, "mm"),
            Reading("a body ends in its floor by", sunk, 0, 0.0005, "mm"),
            keeps_energy(energy(tracks, G))[1],
        ]

    return Trial([drum, *bodies], 1, judge, surface=Surface(random.uniform(0, 1)))


@pytest.mark.parametrize("step", [0.001, 0.004])
def test_no_body_leaves_a_closed_drum(run, check, step):
    trials = seeded(heap, 6)
    if step == 0.001:
        check(trials)
        return
    for trial, tracks in zip(trials.values(), run(*trials.values(), step=step), strict=True):
        out, _, gained = trial.judge(tracks)
        assert out.holds
        assert gained.value < 0.5


def skid(random):
    """A ball or a flat box is thrown along the ground with a spin. Neither motion is chaotic."""
    size = between(random, 0.05, 2)
    shape = sphere(size) if random.random() < 0.5 else box(size, 0.7 * size, size / 5)
    body = Body(shape, between(random, 0.001, 1000), (shape.size[2] / 2 + 0.02) * Z)
    body.velocity = 2 * direction(random) * (1, 1, 0)
    body.spin = direction(random) / size * (1 if shape.kind == "sphere" else Z)
    return Trial([body], 1, None, ground=True, surface=Surface(random.uniform(0.1, 0.8)))


def brief_tree(random):
    trial = floating_tree(random)
    trial.seconds = 0.3
    return trial


@pytest.mark.parametrize("make", [skid, brief_tree])
def test_the_engines_agree(tmp_path, make):
    """Within 2% of the way that a body has gone."""
    trials = seeded(make, 12)
    runs = [run_yoke(list(trials.values()), engine, tmp_path, 0.001) for engine in ENGINES]
    for seed, first, second in zip(trials, *runs, strict=True):
        for body, track in first.items():
            way = np.linalg.norm(np.diff(track.position, axis=0), axis=1).sum()
            assert second[body].position[-1] == approx(track.position[-1], abs=way / 50), seed
