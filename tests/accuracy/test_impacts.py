"""Bodies bounce, miss, slide and roll at speed as mechanics says."""

import math

import numpy as np
import pytest
from pytest import approx

from accuracy.harder import ELASTIC, glancing_blow, newtons_cradle
from accuracy.mechanisms import energy
from accuracy.shapes import Shape, box, cube, cylinder, lathe, sphere, table
from accuracy.trial import ZERO, Body, G, Joint, Surface, Trial, X, Y, Z

ON_ITS_SIDE = (math.pi / 2, 0, 0)


@pytest.mark.parametrize("step", [0.00025, 0.001, 0.004])
def test_an_elastic_ball_keeps_its_height_over_many_bounces(run, step):
    balls = [Body(sphere(0.1), 1, (0.05 + height) * Z) for height in (0.1, 0.37, 1)]
    trials = [Trial([ball], 5, None, ground=True, surface=ELASTIC) for ball in balls]
    for tracks in run(*trials, step=step):
        heights = energy(tracks, G) / G - 0.05
        # Semi-implicit Euler shifts a flight by half a step's travel.
        assert heights == approx(
            heights[0], abs=0.02 * heights[0] + step * math.sqrt(2 * G * heights[0])
        )


def test_a_bouncing_ball_comes_to_rest_when_the_series_of_its_flights_ends(run):
    ball = Body(sphere(0.1), 1, 0.55 * Z)
    end = math.sqrt(2 * 0.5 / G) * (1 + 0.7) / (1 - 0.7)
    (tracks,) = run(Trial([ball], end + 0.1, None, ground=True, surface=Surface(restitution=0.7)))
    assert tracks[ball].position[-3:, 2] == approx(0.05, abs=5e-5)
    assert tracks[ball].velocity[-3:, 2] == approx(0, abs=1e-4)


def test_a_flat_face_bounces_as_a_point_does(run):
    shapes = cube(0.1), cylinder(0.1, 0.1), lathe([(0, -0.05), (0.05, -0.05), (0, 0.05)], 5)
    bodies = [Body(shape, 1, 0.157 * Z, velocity=-2 * Z) for shape in shapes]
    trials = [Trial([x], 0.1, None, ZERO, True, Surface(restitution=0.5)) for x in bodies]
    for body, tracks in zip(bodies, run(*trials), strict=True):
        assert [*tracks[body].velocity[-1], *tracks[body].spin[-1]] == approx(
            [0, 0, 1, 0, 0, 0], abs=0.01
        )


@pytest.mark.parametrize("speed", [1, 5])
def test_a_glancing_blow_sends_a_ball_along_the_line_of_centres(check, speed):
    """At 20 m/s it is a harder case of docs/accuracy.md, which Yoke loses."""
    check({f"{mass} kg": glancing_blow(speed, mass) for mass in (1, 1000, 0.001)})


def test_newtons_cradle_passes_the_speed_to_its_last_ball(check):
    check({f"gaps of {gap} m": newtons_cradle(gap) for gap in (0, 0.0001, 0.01)})


@pytest.mark.parametrize(
    "obstacle", [cube(0.1), sphere(0.1), table(0.1, 0.01)], ids=lambda x: x.kind
)
def test_a_fast_body_that_misses_by_a_millimetre_flies_on(run, obstacle):
    trials = []
    for shape in sphere(0.02), cube(0.02):
        for height in 0.2, 0.207, 0.213:
            shot = Body(shape, 0.01, (0.061, 0, height), velocity=-20 * Z)
            trials.append(Trial([Body(obstacle, base="fixed"), shot], 0.04, None, ZERO))
    for tracks in run(*trials):
        assert list(tracks.values())[1].velocity[-1] == approx(-20 * Z, abs=0.01)


def test_the_tip_of_a_whirling_bar_does_not_pass_a_thin_post(run):
    hub = Body(base="fixed")
    bar = Body(box(0.7, 0.004, 0.02), 0.2, joint=Joint(hub, Z, rate=60))
    post = Body(cylinder(0.004, 0.1), position=0.33 * Y, base="fixed")
    (tracks,) = run(Trial([hub, bar, post], 0.1, None, ZERO))
    assert tracks[bar].angle[-1] == approx(math.acos(0.004 / 0.33), abs=0.002)


@pytest.mark.parametrize("friction", [0.2, 1])
def test_a_fast_slide_neither_lifts_a_plate_nor_changes_its_friction(run, friction):
    plates = [Body(box(0.2, 0.2, 0.02), 1, 0.01 * Z, velocity=x * X) for x in (3, 20)]
    trials = [
        Trial([x], 0.2, None, ground=True, surface=Surface(friction), period=0.001) for x in plates
    ]
    for plate, tracks in zip(plates, run(*trials), strict=True):
        assert tracks[plate].position[:, 2] == approx(0.01, abs=1e-4)
        assert np.diff(tracks[plate].velocity[5:, 0]) / 0.001 == approx(-friction * G, rel=0.02)


def test_a_ball_that_lands_fast_and_flat_does_not_bounce_and_ends_up_rolling(run):
    """Its angular momentum about the point of contact stays, which leaves 5/7 of its speed."""
    ball = Body(sphere(0.2), 5, 0.15 * Z, velocity=8 * X)
    (tracks,) = run(Trial([ball], 0.6, None, ground=True, surface=Surface(0.5), period=0.002))
    assert tracks[ball].velocity[:, 2].max() < 0.01
    assert tracks[ball].velocity[-1, 0] == approx(8 * 5 / 7, rel=0.005)


@pytest.mark.parametrize(
    "floor", [None, box(60, 60, 0.2), table(60, 0.2)], ids=["plane", "box", "mesh"]
)
def test_a_wheel_rolls_straight_and_level_at_any_speed(run, floor):
    trials, along = [], np.array([math.cos(0.3), math.sin(0.3), 0])
    under = floor and Body(floor, position=-0.1 * Z * (floor.kind == "box"), base="fixed")
    for shape in cylinder(0.2, 0.05), Shape("capsule", (0.2, 0.2, 0.4)), sphere(0.2):
        for speed in 0.5, 20:
            wheel = Body(shape, 2, 0.1 * Z, (math.pi / 2, 0, 0.3), speed * along)
            wheel.spin = np.cross(Z, wheel.velocity) / 0.1
            others = [Body(**vars(under))] if under else []
            trials.append(Trial([wheel, *others], 1, None, ground=not floor))
    for trial, tracks in zip(trials, run(*trials), strict=True):
        wheel = trial.bodies[0]
        assert tracks[wheel].position[:, 2] == approx(0.1, abs=1e-4)
        assert tracks[wheel].velocity[-1] == approx(wheel.velocity, abs=0.002 * wheel.velocity[0])


def test_what_rocks_or_rolls_unevenly_keeps_its_energy(run):
    """An egg, and a ball and a roller with their centres of mass off their middles."""
    bodies = [
        Body(Shape("ellipsoid", (0.2, 0.1, 0.1)), 1, 0.05 * Z, ZERO, 0.15 * X, 3 * Y),
        Body(sphere(0.1), 1, 0.05 * Z, ZERO, 0.2 * X, 4 * Y, center=-0.02 * Z),
        Body(cylinder(0.1, 0.1), 1, 0.05 * Z, ON_ITS_SIDE, 0.8 * X, 16 * Y, center=-0.01 * Y),
    ]
    for body, tracks in zip(
        bodies, run(*(Trial([x], 3, None, ground=True) for x in bodies)), strict=True
    ):
        spare = energy(tracks, G) - G * tracks[body].position[0, 2]
        assert 0.95 < spare.min() / spare[0] <= spare.max() / spare[0] < 1.02, body.shape.kind


def test_friction_takes_its_share_of_the_impulse_of_a_bounce(run):
    ball = Body(sphere(0.1), 1, 0.1234 * Z, velocity=(3, 0, -3))
    (tracks,) = run(Trial([ball], 0.1, None, ZERO, True, Surface(0.1, restitution=0.8)))
    assert tracks[ball].velocity[-1] == approx([3 - 0.1 * 1.8 * 3, 0, 0.8 * 3], abs=0.01)
