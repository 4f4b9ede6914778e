"""Experiments on spin and joints. `size` is a link's extent in metres, and `mass` is in kg."""

import numpy as np

from .classics import gimbal, near, rod
from .trial import ZERO, Array, Body, G, Joint, Reading, Tracks, Trial, X, Y, Z

SECONDS, PERIOD = 20, 0.1


def energy(tracks: Tracks, gravity: float = 0) -> Array:
    """Kinetic and potential, with heights counted from z = 0."""
    moving = [track for body, track in tracks.items() if body.moves]
    parts = [x.kinetic_energy() + x.body.mass * gravity * x.position[:, 2] for x in moving]
    return np.asarray(np.sum(parts, axis=0))


def keeps_energy(history: Array) -> list[Reading]:
    share = history / history[0]
    return [
        Reading("most energy lost in 20 s", 1 - share.min(), 0, 0.05, "%"),
        Reading("most gained", share.max() - 1, 0, 0.02, "%"),
    ]


def keeps_momentum(tracks: Tracks) -> list[Reading]:
    """For bodies on which nothing acts from outside, and whose centre of mass moves."""
    every = list(tracks.values())
    masses = [x.body.mass for x in every]
    center = np.average([x.position for x in every], axis=0, weights=masses)
    velocity = np.average([x.velocity for x in every], axis=0, weights=masses)
    orbits = [x.body.mass * np.cross(x.position - center, x.velocity - velocity) for x in every]
    angular = np.sum(orbits + [x.own_angular_momentum() for x in every], axis=0)
    off_line = np.linalg.norm(center - center[0] - np.outer(every[0].time, velocity[0]), axis=1)

    def change(history: Array) -> float:
        largest = np.linalg.norm(history - history[0], axis=1).max()
        return float(largest / np.linalg.norm(history[0]))

    return [
        Reading("momentum changes by", change(velocity), 0, 0.02, "%"),
        Reading("angular momentum changes by", change(angular), 0, 0.02, "%"),
        Reading("centre of mass off its line", off_line.max(), 0, 0.001, "mm"),
    ]


def adrift(bodies: list[Body]) -> Trial:
    def judge(tracks: Tracks) -> list[Reading]:
        return keeps_energy(energy(tracks)) + keeps_momentum(tracks)

    return Trial(bodies, SECONDS, judge, ZERO, period=PERIOD)


def tumble(size: float = 0.3, mass: float = 1) -> Trial:
    """a body tumbles at 57 rad/s, with its centre of mass off its origin"""
    center, spin = np.array([0.3, -0.2, 0.1]) * size, (40, 5, 40)
    velocity = size / 10 * X - np.cross(spin, center)
    gyration = np.array([2, 3, 4]) * size**2 / 50
    return adrift([Body(None, mass, ZERO, ZERO, velocity, spin, center=center, gyration=gyration)])


def floating_chain(size: float = 0.3, mass: float = 1) -> Trial:
    """three hinged links tumble in free space"""
    gyration = np.array([1, 1, 0.4]) * size**2 / 12
    links = [Body(None, mass, velocity=size * X, spin=(3, 6, 2), center=-size / 2 * Z)]
    for axis, start, rate in (Y, 0.5, 8), (X, -1, -10):
        links.append(rod(size, mass, Joint(links[-1], axis, start=start, rate=rate), size))
    for link in links:
        link.gyration = gyration
    return adrift(links)


def _swing(size: float, mass: float, starts: list[tuple[float, float]], gravity: float) -> Trial:
    """Rods that hang from one another, each with a starting angle and rate."""
    links = [Body(base="fixed")]
    for i, (start, rate) in enumerate(starts):
        links.append(rod(size, mass, Joint(links[-1], Y, start=start, rate=rate), size * bool(i)))
    at_rest = -mass * gravity * size * len(starts) ** 2 / 2

    def judge(tracks: Tracks) -> list[Reading]:
        return keeps_energy(energy(tracks, gravity) - at_rest)

    return Trial(links, SECONDS, judge, -gravity * Z, period=PERIOD)


def whirl(size: float = 0.5, mass: float = 1) -> Trial:
    """a pendulum whirls at 50 rad/s"""
    return _swing(size, mass, [(0, 50)], G)


def double_pendulum(size: float = 0.5, mass: float = 1) -> Trial:
    """a double pendulum whirls at up to 60 rad/s"""
    # Gravity alone would swing a shorter one faster than that.
    return _swing(size, mass, [(0, 15), (2, 10)], G if size >= 0.1 else 0)


def free_gimbal(size: float = 0.2, mass: float = 1) -> Trial:
    """a disc spins at 50 rad/s in an undamped gimbal, and nods"""
    bodies = gimbal(size, mass, (5, 8, 50), 0)
    return Trial(bodies, SECONDS, lambda x: keeps_energy(energy(x)), ZERO, period=PERIOD)


def velocity_limit(size: float = 0.2, mass: float = 1) -> Trial:
    """a steady torque drives a wheel that is limited to 2 rad/s"""
    anchor, gyration = Body(base="fixed"), size**2 / 8
    axle = Joint(anchor, Z, effort=20 * mass * gyration, max_velocity=2)
    wheel = Body(None, mass, joint=axle, gyration=[gyration] * 3)

    def judge(tracks: Tracks) -> list[Reading]:
        return [near("highest speed in 0.5 s", tracks[wheel].rate.max(), 2, "rad/s", 0.001)]

    return Trial([anchor, wheel], 0.5, judge)
