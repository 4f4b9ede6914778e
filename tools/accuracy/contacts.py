"""Experiments on what touches what. `size` is a body's extent in metres, and `mass` is in kg."""

import math

import numpy as np

from .classics import near
from .shapes import Shape, bowl, box, cube, cylinder, sphere, table
from .trial import ZERO, Body, Joint, Reading, Surface, Track, Tracks, Trial, Z


def bottom(track: Track) -> float:
    """The height of a body's lowest point at the end."""
    assert track.body.shape
    return float(track.position[-1, 2] - track.body.shape.reach(track.to_body(-Z)[-1]))


def thin_wall(
    size: float = 0.01,
    mass: float = 0.001,
    shape: Shape | None = None,
    mesh: bool = False,
    base: str = "fixed",
) -> Trial:
    """a 1 cm ball meets a 1 mm wall at 20 m/s"""
    width, thickness = 4 * size + 4, 0.001
    wall = Body(table(width, thickness) if mesh else box(width, width, thickness), 1000, base=base)
    shot = Body(shape or sphere(size), mass, (0.013, 0.007, size + 0.207), (0.3, 0.5, 0))
    wall.velocity = ZERO if base == "fixed" else 10 * Z
    shot.velocity = wall.velocity - 20 * Z

    def judge(tracks: Tracks) -> list[Reading]:
        assert shot.shape
        normal = tracks[wall].to_world(Z)[-1]
        height = (tracks[shot].position - tracks[wall].position)[-1] @ normal
        beyond = shot.shape.reach(tracks[shot].to_body(-normal)[-1]) - height
        beyond += 0 if mesh else thickness / 2
        return [Reading("ends past the wall's face by", max(beyond, 0), 0, 0.0005, "mm")]

    return Trial([wall, shot], 0.1 + size / 20, judge, ZERO)


def mesh_table(size: float = 0.024, mass: float = 0.007, shape: Shape | None = None) -> Trial:
    """a coin falls 1 m onto a mesh table 4 cm thick"""
    top = Body(table(4 * size + 4, 0.04), base="fixed")
    shape = shape or cylinder(size, size / 12)
    coin = Body(shape, mass, (0.2, 0.1, 1 + shape.reach(-Z)))

    def judge(tracks: Tracks) -> list[Reading]:
        return [Reading("rests above the table by", bottom(tracks[coin]), 0, 0.0005, "mm")]

    return Trial([top, coin], 1, judge)


def overlap(size: float = 0.2, mass: float = 8, shape: Shape | None = None) -> Trial:
    """a 20 cm cube starts half inside the ground"""
    sunk = Body(shape or cube(size), mass)

    def judge(tracks: Tracks) -> list[Reading]:
        assert sunk.shape
        thrown = tracks[sunk].position[:, 2].max() - sunk.shape.reach(-Z)
        return [Reading("rises above its rest by", thrown, 0, 0.0005, "mm")]

    return Trial([sunk], 0.5 + size / 3, judge, ground=True)


def press(size: float = 0.03, mass: float = 2) -> Trial:
    """100 N presses a 2 kg tool onto a 2 g tile"""
    thickness, frame = size * 4 / 30, Body(base="fixed")
    tile = Body(box(size, size, thickness), mass / 1000, thickness / 2 * Z)
    feed = Joint(frame, -Z, slides=True, effort=50 * mass)
    tool = Body(cube(size * 2 / 3), mass, (thickness + size / 3) * Z, joint=feed)

    def judge(tracks: Tracks) -> list[Reading]:
        return [Reading("the tool sinks", np.abs(tracks[tool].angle).max(), 0, 0.0005, "mm")]

    return Trial([tile, frame, tool], 0.5, judge, ground=True)


def heavy_on_light(size: float = 0.1, mass: float = 1000) -> Trial:
    """a cube stands on one with a thousandth of its mass"""
    light = Body(cube(size), mass / 1000, size / 2 * Z)
    heavy = Body(cube(size), mass, np.array([0.1, 0.05, 1.5]) * size)

    def judge(tracks: Tracks) -> list[Reading]:
        moved = math.dist(tracks[heavy].position[-1], heavy.position)
        return [Reading("it moves in 1 s", moved, 0, 0.0005, "mm")]

    return Trial([light, heavy], 1, judge, ground=True)


def _glide(floor: list[Body], slider: Shape, mass: float) -> Trial:
    size = slider.size[0]
    start = (-size / 2 - 0.1, size / 3, slider.size[2] / 2)
    glider = Body(slider, mass, start, velocity=(1, 0, 0))

    def judge(tracks: Tracks) -> list[Reading]:
        return [near("speed after 2 s", tracks[glider].velocity[-1, 0], 1, "m/s")]

    return Trial([*floor, glider], 2, judge, surface=Surface(0))


def box_seams(size: float = 0.1, mass: float = 1, shape: Shape | None = None) -> Trial:
    """a cube glides at 1 m/s over flush boxes, without friction"""
    side = max(0.5, 5 * size)
    places = [((i - 0.5) * side, 0, -size / 2) for i in range(6)]
    floor = [Body(box(side, side, size), position=place, base="fixed") for place in places]
    return _glide(floor, shape or cube(size), mass)


def mesh_seams(size: float = 0.1, mass: float = 1, shape: Shape | None = None) -> Trial:
    """the same over the edges of a flat mesh"""
    floor = Body(table(4 * size + 6, 0.04, seams=(0.5, 1, 1.5)), base="fixed")
    return _glide([floor], shape or cube(size), mass)


def ball_in_bowl(size: float = 0.2, mass: float = 1, base: str = "free") -> Trial:
    """a ball falls into a mesh bowl that stands loose on the ground"""
    dish = Body(bowl(size), mass, base=base, center=size / 5 * Z)
    ball = Body(sphere(size / 5), mass, 0.7 * size * Z)

    def judge(tracks: Tracks) -> list[Reading]:
        above = bottom(tracks[ball]) - size / 10
        return [Reading("rests above the bowl's floor by", above, 0, max(0.002, size / 50), "mm")]

    return Trial([dish, ball], 0.3 + math.sqrt(size) / 2, judge, ground=True)


def masks(size: float = 0.1, mass: float = 1) -> Trial:
    """a ball falls on two shelves, and its mask matches only the lower"""
    shelf = box(3 * size, 3 * size, size / 5)
    upper = Body(shelf, position=1.2 * size * Z, base="fixed", mask=0b001)
    lower = Body(shelf, position=-size / 10 * Z, base="fixed", mask=0b110)
    ball = Body(sphere(size), mass, 1.9 * size * Z, mask=0b010)

    def judge(tracks: Tracks) -> list[Reading]:
        return [Reading("rests above the lower by", bottom(tracks[ball]), 0, 0.0005, "mm")]

    return Trial([upper, lower, ball], 0.4 + 0.6 * math.sqrt(size), judge)
