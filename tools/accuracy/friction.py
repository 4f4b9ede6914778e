"""Experiments on friction. `size` is a body's extent in metres, and `mass` is in kg."""

import math

import numpy as np

from .classics import near, rod, slope
from .shapes import box, cylinder, sphere
from .trial import Body, G, Joint, Reading, Surface, Track, Tracks, Trial, X, Y, Z

CREEP_SECONDS = 2.5


def creep(track: Track) -> list[Reading]:
    """The mean speed after half a second of settling, which must stay under 0.1 mm a minute."""
    settled = np.searchsorted(track.time, 0.5)
    moved = math.dist(track.position[-1], track.position[settled])
    speed = moved / (track.time[-1] - track.time[settled])
    return [Reading("creep", speed, 0, 1e-4 / 60, "mm/min")]


def grip(size: float = 0.1, mass: float = 0.3) -> Trial:
    """two pads hold a can, with 3.4 times the friction that it needs"""
    can = Body(cylinder(0.4 * size, size), mass)
    pad = box(size / 10, size / 2, size / 2)
    left = Body(pad, position=-size / 4 * X, base="fixed")
    squeeze = Joint(left, -X, slides=True, effort=1.7 * mass * G)
    right = Body(pad, mass / 3, size / 2 * X, joint=squeeze)
    return Trial([can, left, right], CREEP_SECONDS, lambda tracks: creep(tracks[can]))


def held_on_slope(size: float = 0.1, mass: float = 1) -> Trial:
    """a block lies on 25°, where friction holds up to 26.6°"""
    block = Body(box(size, size, size / 2), mass, size / 4 * Z)
    return Trial(
        [block], CREEP_SECONDS, lambda x: creep(x[block]), slope(25, 0.5), True, Surface(0.5)
    )


def joint_friction(size: float = 1, mass: float = 1, slides: bool = False) -> Trial:
    """a hinge's dry friction holds a level rod, with a quarter to spare"""
    anchor, load = Body(base="fixed"), mass * G * (1 if slides else size / 2)
    joint = Joint(anchor, Z if slides else Y, slides, start=math.pi / 2, friction=1.25 * load)
    arm = rod(size, mass, joint)
    return Trial([anchor, arm], CREEP_SECONDS, lambda tracks: creep(tracks[arm]))


def anisotropic(size: float = 0.2, mass: float = 1) -> Trial:
    """friction is 1 along x and 0.1 along y, under a pull of 2 m/s² along each"""
    pad = Body(box(size, size, size / 4), mass, size / 8 * Z)

    def judge(tracks: Tracks) -> list[Reading]:
        return [
            Reading("moves along x in 1 s", tracks[pad].position[-1, 0], 0, 0.0001, "mm"),
            near("speed along y", tracks[pad].velocity[-1, 1], 2 - 0.1 * G, "m/s"),
        ]

    return Trial([pad], 1, judge, (2, 2, -G), True, Surface(1, friction2=0.1))


def slip(size: float = 0.2, mass: float = 1) -> Trial:
    """a pull of 2 N on a pad with a slip of 0.05 m/s for each N"""
    pad = Body(box(size, size, size / 4), mass, size / 8 * Z)

    def judge(tracks: Tracks) -> list[Reading]:
        return [near("steady speed", tracks[pad].velocity[-1, 0], 0.1, "m/s")]

    return Trial([pad], 0.5, judge, (2, 0, -G), True, Surface(slip=0.05 / mass))


def torsional(size: float = 0.1, mass: float = 1) -> Trial:
    """a ball spins on the spot at 10 rad/s, against torsional friction"""
    ball = Body(sphere(size), mass, size / 2 * Z, spin=10 * Z)
    # The torque is this length times the weight, and takes 5 rad/s away in a second.
    surface = Surface(torsional_friction=5 * ball.inertia[2] / (mass * G))

    def judge(tracks: Tracks) -> list[Reading]:
        return [near("spin after 1 s", tracks[ball].spin[-1, 2], 5, "rad/s")]

    return Trial([ball], 1, judge, ground=True, surface=surface)


def rolling_resistance(size: float = 0.1, mass: float = 1) -> Trial:
    """a ball rolls at 0.5 m/s, against rolling friction of 2% of its radius"""
    radius, along = size / 2, np.array([0.8, 0.6, 0])
    ball = Body(sphere(size), mass, radius * Z, velocity=along / 2)
    ball.spin = np.cross(Z, ball.velocity) / radius

    def judge(tracks: Tracks) -> list[Reading]:
        speed = tracks[ball].velocity[-1] @ along
        return [near("speed after 1 s", speed, 0.5 - 0.02 * G * 5 / 7, "m/s")]

    return Trial([ball], 1, judge, ground=True, surface=Surface(rolling_friction=0.02 * radius))
