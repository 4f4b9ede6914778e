"""Experiments at the edge of what steps of 1 ms and points of contact can do."""

import math

import numpy as np

from .classics import near
from .mechanisms import adrift
from .shapes import Shape, cube, cylinder, sphere
from .trial import ZERO, Body, G, Joint, Reading, Surface, Tracks, Trial, Vector, X, Z

ELASTIC = Surface(0, restitution=1)


def glancing_blow(speed: float = 20, mass: float = 1) -> Trial:
    """a 6 cm ball strikes another at 20 m/s, one radius off centre"""
    cue = Body(sphere(0.06), 1, (-0.1234, 0.03, 0), velocity=speed * X)
    struck = Body(sphere(0.06), mass)
    line = np.array([math.sqrt(3) / 2, -0.5, 0])  # of their centres as they touch
    exact = 2 / (1 + mass) * speed * line[0] * line

    def judge(tracks: Tracks) -> list[Reading]:
        error = math.dist(tracks[struck].velocity[-1], exact) / math.hypot(*exact)
        return [Reading("the other's velocity is off by", error, 0, 0.02, "%")]

    return Trial([cue, struck], 0.2, judge, ZERO, surface=ELASTIC)


def newtons_cradle(gap: float = 0) -> Trial:
    """a ball at 1 m/s strikes a row of four that touch"""
    row = [Body(sphere(0.03), 0.1, i * (0.03 + gap) * X) for i in range(4)]
    first = Body(sphere(0.03), 0.1, -0.0505 * X, velocity=X)

    def judge(tracks: Tracks) -> list[Reading]:
        *others, last = (track.velocity[-1, 0] for track in tracks.values())
        return [
            near("speed of the last", last, 1, "m/s", 0.02),
            Reading("of the fastest other", max(map(abs, others)), 0, 0.02, "m/s"),
        ]

    return Trial([first, *row], 0.1, judge, ZERO, surface=ELASTIC)


def slender_tumble(shape: Shape | None = None, spin: Vector = (55, 0, 20)) -> Trial:
    """a rod of 1 m by 1 cm tumbles at 59 rad/s"""
    return adrift([Body(shape or cylinder(0.01, 1), velocity=X, spin=spin)])


def spinning_disc() -> Trial:
    """a disc spins flat on the ground at 20 rad/s, pressing evenly"""
    disc = Body(cylinder(0.2, 0.02), 1, 0.01 * Z, spin=20 * Z)
    slowing = 0.3 * G * (2 / 3 * 0.1) / disc.inertia[2]  # friction acts at 2/3 of the radius

    def judge(tracks: Tracks) -> list[Reading]:
        return [near("spin after 0.2 s", tracks[disc].spin[-1, 2], 20 - 0.2 * slowing, "rad/s")]

    return Trial([disc], 0.2, judge, ground=True, surface=Surface(0.3))


def pushed_crate() -> Trial:
    """a 1 kg ram pushes a 1 kg crate with 6 N, at friction 0.5"""
    frame, crate = Body(base="fixed"), Body(cube(0.2), 1, (0.125, 0, 0.1))
    ram = Body(cube(0.05), 1, 0.05 * Z, joint=Joint(frame, X, slides=True, effort=6))

    def judge(tracks: Tracks) -> list[Reading]:
        return [near("speed after 1 s", tracks[crate].velocity[-1, 0], (6 - 0.5 * G) / 2, "m/s")]

    return Trial([frame, ram, crate], 1, judge, ground=True, surface=Surface(0.5))
