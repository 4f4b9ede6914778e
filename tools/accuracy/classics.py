"""The textbook's experiments. `size` is a body's extent in metres, and `mass` is in kg."""

import math

import numpy as np

from .shapes import cube, cylinder, sphere
from .trial import Array, Body, G, Joint, Reading, Surface, Tracks, Trial, X, Y, Z


def slope(degrees: float, heading: float = 0) -> Array:
    """The gravity under which level ground is a slope that falls towards `heading`."""
    tilt = math.radians(degrees)
    downhill = math.cos(heading) * X + math.sin(heading) * Y
    return np.asarray(G * (math.sin(tilt) * downhill - math.cos(tilt) * Z))


def near(quantity: str, value: float, exact: float, unit: str, share: float = 0.01) -> Reading:
    return Reading(quantity, value, exact, share * abs(exact), unit)


def projectile(size: float = 0.1, mass: float = 1) -> Trial:
    """a ball thrown at 5 m/s"""
    ball = Body(sphere(size), mass, velocity=(3, 0, 4))

    def judge(tracks: Tracks) -> list[Reading]:
        miss = math.dist(tracks[ball].position[-1], (3, 0, 4 - G / 2))
        return [Reading("off its parabola after 1 s", miss, 0, 0.005, "mm")]

    return Trial([ball], 1, judge)


def rolling(size: float = 0.1, mass: float = 1, kind: str = "sphere") -> Trial:
    """a ball rolls down 20°"""
    shape = sphere(size) if kind == "sphere" else cylinder(size, size / 2)
    roller = Body(shape, mass, size / 2 * Z, (math.pi / 2, 0, 0))
    exact = slope(20)[0] / (1 + shape.gyration()[2] / (size / 2) ** 2)

    def judge(tracks: Tracks) -> list[Reading]:
        return [near("speed after 1 s", tracks[roller].velocity[-1, 0], exact, "m/s")]

    return Trial([roller], 1, judge, slope(20), ground=True)


def sliding(size: float = 0.1, mass: float = 1, heading: float = 0.5) -> Trial:
    """a cube slides down 30° at friction 0.3, askew to the axes"""
    block, gravity = Body(cube(size), mass, size / 2 * Z), slope(30, heading)
    exact = math.hypot(*gravity[:2]) + 0.3 * gravity[2]

    def judge(tracks: Tracks) -> list[Reading]:
        x, y, _ = tracks[block].velocity[-1]
        return [
            near("speed after 1 s", math.hypot(x, y), exact, "m/s"),
            Reading("off the fall line", math.atan2(y, x) - heading, 0, math.radians(0.5), "°"),
        ]

    return Trial([block], 1, judge, gravity, ground=True, surface=Surface(0.3))


def bounce(size: float = 0.1, mass: float = 1, restitution: float = 0.8) -> Trial:
    """a ball falls 1 m, at restitution 0.8"""
    ball = Body(sphere(size), mass, (1 + size / 2) * Z)

    def judge(tracks: Tracks) -> list[Reading]:
        track = tracks[ball]
        height = track.position[-1, 2] - size / 2 + track.velocity[-1, 2] ** 2 / (2 * G)
        return [Reading("height of the rebound", height, restitution**2, 0.01, "m")]

    return Trial([ball], 0.6, judge, ground=True, surface=Surface(restitution=restitution))


def rod(size: float, mass: float, joint: Joint, below: float = 0) -> Body:
    """A thin rod that hangs by one end from a joint, which is `below` its parent's origin."""
    gyration = np.array([1, 1, 0.01]) * size**2 / 12
    return Body(None, mass, -below * Z, joint=joint, center=-size / 2 * Z, gyration=gyration)


def pendulum(size: float = 1, mass: float = 1) -> Trial:
    """a rod swings from 90°"""
    anchor = Body(base="fixed")
    swinging = rod(size, mass, Joint(anchor, Y, start=math.pi / 2))
    # The period of small swings, over the arithmetic-geometric mean of 1 and cos(amplitude / 2).
    a, b = 1.0, math.cos(math.pi / 4)
    for _ in range(5):
        a, b = (a + b) / 2, math.sqrt(a * b)
    exact = math.tau * math.sqrt(2 * size / (3 * G)) / a

    def judge(tracks: Tracks) -> list[Reading]:
        angle, time = tracks[swinging].angle, tracks[swinging].time
        i = np.flatnonzero((angle[:-1] > 0) & (angle[1:] <= 0))
        downswings = time[i] + time[1] * angle[i] / (angle[i] - angle[i + 1])
        return [near("period", downswings[1] - downswings[0], exact, "s", 0.001)]

    return Trial([anchor, swinging], 1.4 * exact, judge, period=0.004)


def gimbal(size: float, mass: float, rates: tuple[float, float, float], arm: float) -> list[Body]:
    """A disc in two light rings, with hinges about z, y and x. Its centre is `arm` along x."""
    bodies = [Body(base="fixed")]
    for axis, rate in zip((Z, Y, X), rates, strict=True):
        joint = Joint(bodies[-1], axis, rate=rate)
        bodies.append(Body(None, mass / 10, joint=joint, gyration=[size**2 / 8] * 3))
    disc = bodies[-1]
    disc.mass, disc.center, disc.gyration = mass, arm * X, np.array([2, 1, 1]) * size**2 / 16
    return bodies


def precession(size: float = 0.1, mass: float = 1) -> Trial:
    """a gyroscope with a level axle, at 50 rad/s"""
    arm = size / 10
    exact = G * arm / (size**2 / 8 * 50)  # the weight's torque over the angular momentum
    bodies = gimbal(size, mass, (exact, 0, 50), arm)

    def judge(tracks: Tracks) -> list[Reading]:
        return [near("rate of precession", tracks[bodies[1]].angle[-1] / 2, exact, "rad/s")]

    return Trial(bodies, 2, judge)


def stack(size: float = 0.1, mass: float = 1) -> Trial:
    """ten cubes in a stack, each a little off the last"""
    places = [(0.03 * (i % 2), 0.02 * (i % 3), i + 0.5) for i in range(10)]
    cubes = [Body(cube(size), mass, size * np.array(place)) for place in places]

    def judge(tracks: Tracks) -> list[Reading]:
        moved = math.dist(tracks[cubes[-1]].position[-1], cubes[-1].position)
        return [Reading("the top moves in 1 s", moved, 0, 0.0005, "mm")]

    return Trial(cubes, 1, judge, ground=True)
