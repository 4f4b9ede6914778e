"""What should rest does, what should topple or slide does, and what is carried goes along."""

import math

import numpy as np
import pytest
from pytest import approx

from accuracy import classics, contacts, friction
from accuracy.classics import slope
from accuracy.shapes import Shape, bowl, box, cube, cylinder, lathe, sphere, table
from accuracy.trial import Body, G, Joint, Surface, Trial, X, Y, Z
from harness import values

FLOORS = {
    "plane": lambda: [],
    "box": lambda: [Body(box(8, 8, 0.2), position=-0.1 * Z, base="fixed")],
    "cylinder": lambda: [Body(cylinder(8, 0.2), position=-0.1 * Z, base="fixed")],
    "mesh": lambda: [Body(table(8, 0.02, seams=[0.02]), base="fixed")],
}


def prism(sides):
    return lathe([(0, -0.015), (0.05, -0.015), (0.05, 0.015), (0, 0.015)], sides)


def standing(shape, roll=0, **settings):
    height = shape.reach(-np.array([0, math.sin(roll), math.cos(roll)]))
    return Body(shape, 0.3, height * Z, (roll, 0, 0.4), **settings)


def moved(track, since=0):
    """The farthest that its centre, or a point 10 cm from that, gets from where it was."""
    points = [track.position + track.to_world(0.1 * axis) for axis in (0 * X, X, Y)]
    return max(np.linalg.norm(x[since:] - x[since], axis=1).max() for x in points)


@pytest.mark.parametrize("floor", FLOORS)
def test_a_resting_body_neither_jitters_nor_turns(run, floor):
    bodies = [
        standing(x) for x in (cube(0.1), cylinder(0.06, 0.12), prism(3), prism(40), bowl(0.2))
    ]
    bodies += [standing(cylinder(0.06, 0.12), math.pi / 2), standing(sphere(0.1))]
    bodies += [standing(Shape("capsule", (0.05, 0.05, 0.2)), math.pi / 2)]
    bodies += [standing(Shape("ellipsoid", (0.2, 0.1, 0.05)))]
    trials = [Trial([x, *FLOORS[floor]()], 2, None, ground=floor == "plane") for x in bodies]
    found = [moved(tracks[x], since=50) for x, tracks in zip(bodies, run(*trials), strict=True)]
    assert found == approx([0] * len(bodies), abs=1e-4 / 60)


@pytest.mark.parametrize("floor", FLOORS)
def test_friction_does_not_depend_on_the_points_of_contact(run, floor):
    shapes = box(0.1, 0.1, 0.03), cylinder(0.1, 0.03), prism(3), prism(40)
    bodies = [standing(shape, velocity=(1.2, 1.6, 0)) for shape in shapes]
    trials = [
        Trial([x, *FLOORS[floor]()], 0.6, None, ground=floor == "plane", surface=Surface(0.4))
        for x in bodies
    ]
    for body, tracks in zip(bodies, run(*trials), strict=True):
        way = 2**2 / (2 * 0.4 * G)
        assert tracks[body].position[-1, :2] == approx([0.6 * way, 0.8 * way], abs=0.003)


@pytest.mark.parametrize("shape", [box(0.3, 0.02, 0.02), cylinder(0.3, 0.02)], ids=lambda x: x.kind)
def test_an_overhang_falls_only_if_its_centre_is_past_the_edge(run, shape):
    trials = [
        Trial([Body(shape, 1, (x, 0, 0.06)), Body(cube(0.1), base="fixed")], 1, None)
        for x in (0, 0.048, 0.052)
    ]
    found = [moved(next(iter(tracks.values()))) for tracks in run(*trials)]
    assert found[:2] == approx([0, 0], abs=1e-4)
    assert found[2] > 0.05


@pytest.mark.parametrize("shape", [box(0.1, 0.1, 0.3), cylinder(0.1, 0.3)], ids=lambda x: x.kind)
@pytest.mark.parametrize("share", [0.97, 1.03])
def test_a_tall_body_topples_when_its_weight_passes_its_foot(run, shape, share):
    body = Body(shape, 1, 0.15 * Z, (0, 0, 0.3))
    gravity = slope(math.degrees(math.atan(share / 3)), 0.3)
    (tracks,) = run(Trial([body], 1.5, None, gravity, ground=True))
    assert moved(tracks[body]) > 0.1 if share > 1 else moved(tracks[body]) < 1e-4


@pytest.mark.parametrize("share", [0.95, 1.05])
def test_a_ladder_stands_if_both_its_ends_have_friction_enough(run, share):
    """With the same friction μ at floor and wall, it slips below tan(angle) = (1 - μ²) / 2μ."""
    angle, radius = math.atan(share * (1 - 0.4**2) / 0.8), 0.002
    middle = np.array([math.cos(angle), 0, math.sin(angle)]) + radius * (X + Z)
    rail = Shape("capsule", (2 * radius, 2 * radius, 2 + 2 * radius))
    ladder = Body(rail, 10, middle, (0, angle - math.pi / 2, 0))
    wall = Body(box(0.2, 2, 6), position=-0.1 * X, base="fixed")
    (tracks,) = run(Trial([ladder, wall], 1, None, ground=True, surface=Surface(0.4)))
    assert moved(tracks[ladder]) > 0.02 if share < 1 else moved(tracks[ladder]) < 1e-4


def test_crossed_logs_and_a_pyramid_of_balls_stand(run):
    logs = [
        Body(cylinder(0.04, 0.4), 0.5, 0.1 * side * (X if i % 2 else Y) + (0.02 + 0.04 * i) * Z)
        for i in range(3)
        for side in (-1, 1)
    ]
    for i, log in enumerate(logs):
        log.rpy = (math.pi / 2, 0, 0) if i // 2 % 2 else (0, math.pi / 2, 0)
    feet = [
        0.06 * np.array([math.cos(x), math.sin(x), 0]) + 0.05 * Z
        for x in np.arange(3) * math.tau / 3
    ]
    balls = [Body(sphere(0.1), 1, place) for place in (*feet, 0.13 * Z)]
    for tracks in run(Trial(logs, 1, None, ground=True), Trial(balls, 1, None, ground=True)):
        assert max(map(moved, tracks.values())) < 5e-4


def test_a_belt_carries_a_box_once_friction_has_brought_it_up_to_speed(run):
    frame, slab = Body(base="fixed"), box(4, 1, 0.1)
    drive = Joint(frame, X, slides=True, rate=1, control={"mode": "velocity", "value": 1})
    belts = [Body(slab, base="prescribed", velocity=X)], [frame, Body(slab, 1000, joint=drive)]
    trials = [
        Trial([Body(cube(0.1), 1, 0.1 * Z), *x], 0.6, None, surface=Surface(0.5)) for x in belts
    ]
    for tracks in run(*trials):
        parcel = next(iter(tracks.values()))
        assert parcel.velocity[-1] == approx(X, abs=0.001)
        assert parcel.position[-1, 0] == approx(0.6 - 1 / (2 * 0.5 * G), abs=0.002)


def test_a_box_does_not_creep_outwards_on_a_turntable(run):
    frame = Body(base="fixed")
    drive = Joint(frame, Z, rate=3, control={"mode": "velocity", "value": 3})
    disc = Body(cylinder(1, 0.1), 50, joint=drive)
    rider = Body(cube(0.05), 0.1, (0.3, 0, 0.075), velocity=0.9 * Y, spin=3 * Z)
    (tracks,) = run(Trial([frame, disc, rider], 3, None))
    place = tracks[disc].to_body(tracks[rider].position)
    assert math.dist(place[25], place[-1]) < 1e-4


def test_a_grip_on_a_prescribed_base_lifts_what_it_holds(run):
    trial = friction.grip()
    can, palm, _ = trial.bodies
    palm.base, palm.velocity, can.velocity, trial.seconds = "prescribed", 0.5 * Z, 0.5 * Z, 1
    (tracks,) = run(trial)
    assert tracks[can].position[-1] - tracks[palm].position[-1] == approx(0.025 * X, abs=0.001)


@pytest.mark.parametrize(
    "experiment",
    [classics.rolling, classics.stack, contacts.mesh_seams, contacts.thin_wall, friction.grip],
    ids=lambda x: x.__name__,
)
def test_the_physics_is_the_same_100_km_from_the_origin(run, experiment):
    trial, far = experiment(), np.array([1e5, -1e5, 0])
    for body in trial.bodies:
        body.keys["position"] = far + body.position
    (tracks,) = run(trial)
    for track in tracks.values():
        track.position -= far
    assert [x for x in trial.judge(tracks) if not x.holds] == []


@pytest.mark.parametrize("mass", [0.001, 1000])
def test_contact_sensors_in_a_stack_read_the_weights(yoke, engine, mass):
    sensors = {"skin": {"type": "contact"}, "imu": {"type": "imu"}}
    shapes = (
        {"box": [0.2, 0.2, 0.1]},
        {"cylinder": {"radius": 0.05, "length": 0.1}},
        {"sphere": 0.05},
    )
    objects = {
        f"level{i}": {
            "shape": shape,
            "mass": mass,
            "position": [0, 0, 0.05 + 0.1 * i],
            "sensors": sensors,
        }
        for i, shape in enumerate(shapes)
    }
    objects["hovering"] = objects["level2"] | {"position": [1, 0, 0.0502 + G * 0.2**2 / 2 + 0.001]}
    state = yoke.check({"ground": True, "objects": objects}, steps=200)
    forces = [values(state, f"{x}/sensors/skin/force")[0] / (mass * G) for x in objects]
    assert forces == approx([3 + 2, 2 + 1, 1, 0], abs=0.005)
    assert values(state, "level2/sensors/imu/acceleration") == approx([0, 0, G], abs=0.005)


def test_a_box_that_just_fits_between_two_walls_falls_freely(run):
    walls = [Body(box(0.2, 0.2, 2), position=side * 0.15 * X, base="fixed") for side in (-1, 1)]
    fitting = Body(cube(0.1))
    (tracks,) = run(Trial([*walls, fitting], 0.4, None))
    assert tracks[fitting].velocity[-1] == approx(-0.4 * G * Z, abs=0.01)


def test_a_chain_of_mesh_rings_carries_a_weight(run):
    ring = lathe([(0.02, -0.002), (0.024, -0.002), (0.024, 0.002), (0.02, 0.002)], 12)
    turns = [(math.pi / 2, 0, i % 2 * math.pi / 2) for i in range(4)]
    rings = [Body(ring, 0.02, -0.039 * i * Z, turn) for i, turn in enumerate(turns)]
    rings[0].base, rings[-1].mass = "fixed", 2
    (tracks,) = run(Trial(rings, 0.5, None))
    assert tracks[rings[-1]].position[-1] == approx(-3 * 0.04 * Z, abs=0.002)
