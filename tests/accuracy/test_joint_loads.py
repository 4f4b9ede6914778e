"""Limits, gears, springs and dampers hold under great loads and on light links."""

import math

import numpy as np
import pytest
from pytest import approx

from accuracy.classics import rod
from accuracy.mechanisms import energy
from accuracy.shapes import cube
from accuracy.trial import ZERO, Body, G, Joint, Trial, X, Y, Z

INERTIAS = 1e-6, 1, 1000


def rotor(inertia, seconds=0.3, period=0.001, **joint):
    anchor = Body(base="fixed")
    return Trial(
        [anchor, Body(None, inertia, joint=Joint(anchor, Z, **joint))],
        seconds,
        None,
        ZERO,
        period=period,
    )


def last(tracks):
    return list(tracks.values())[-1]


@pytest.mark.parametrize("slides", [False, True])
def test_a_limit_stops_a_joint_dead_and_does_not_give(run, slides):
    keys = {"lower": -0.5, "upper": 0.5}
    trials = [rotor(x, slides=slides, effort=1000 * x, keys=keys) for x in INERTIAS]
    trials += [rotor(x, slides=slides, rate=47, keys=keys) for x in INERTIAS]
    trials += [rotor(1e-4, slides=slides, effort=10, keys=keys)]
    for tracks in run(*trials):
        assert last(tracks).angle.max() < 0.5 + 5e-4
        assert last(tracks).angle[100:] == approx(0.5, abs=5e-4)


def test_a_joint_leaves_its_limit_freely(run):
    for tracks in run(*(rotor(x, start=0.5, effort=-x, keys={"upper": 0.5}) for x in INERTIAS)):
        assert last(tracks).rate[-1] == approx(-0.3, rel=0.001)


def test_a_servo_does_not_push_a_finger_through_a_table(run):
    frame = Body(base="fixed")
    control = {"mode": "position", "value": 0.2, "kp": 1e5}
    feed = Joint(frame, -Z, slides=True, control=control, keys={"max_effort": 200})
    finger = Body(cube(0.01), 0.01, 0.055 * Z, joint=feed)
    (tracks,) = run(Trial([frame, finger], 0.3, None, ground=True, period=0.001))
    assert tracks[finger].angle.max() == approx(0.05, abs=5e-4)
    assert tracks[finger].effort[-1] == approx(200)


def geared(inertia, ratio, effort, keys):
    """The effort acts on the leader, and `keys` are the follower's."""
    trial = rotor(inertia, effort=effort)
    mimic = {"mimic": {"joint": "joint1", "multiplier": ratio}}
    trial.bodies.append(Body(None, inertia, X, joint=Joint(trial.bodies[0], Z, keys=mimic | keys)))
    return trial


@pytest.mark.parametrize("ratio", [-1, 0.01, 50])
def test_a_mimic_joint_is_a_rigid_gear(run, ratio):
    free = [geared(x, ratio, x, {}) for x in INERTIAS]
    stops = {"lower": -0.1 * abs(ratio), "upper": 0.1 * abs(ratio)}
    blocked = [geared(x, ratio, 1000 * x * (1 + ratio**2), stops) for x in INERTIAS]
    found = run(*free, *blocked)
    for tracks in found[:3]:
        assert last(tracks).rate[-1] == approx(ratio * 0.3 / (1 + ratio**2), rel=0.001)
    for tracks in found[3:]:
        _, leader, follower = tracks.values()
        assert [leader.angle[-1], follower.angle[-1] / ratio] == approx([0.1, 0.1], abs=0.001)


@pytest.mark.parametrize("frequency", [5, 30])
def test_an_undamped_spring_keeps_its_energy_and_frequency(run, frequency):
    trials = [rotor(x, 5, 0.02, start=0.1, keys={"stiffness": x * frequency**2}) for x in INERTIAS]
    for tracks in run(*trials):
        track = last(tracks)
        assert track.angle == approx(0.1 * np.cos(frequency * track.time), abs=0.0025)
        share = (track.angle**2 + (track.rate / frequency) ** 2) / 0.1**2
        assert 0.95 < share.min() <= share.max() < 1.02


@pytest.mark.parametrize("damping", [0, 0.001])
def test_a_spring_too_stiff_for_the_step_is_stable_and_carries_its_load(run, damping):
    keys = {"stiffness": 100, "damping": damping}
    (tracks,) = run(rotor(1e-6, effort=1, start=0.011, keys=keys))
    assert np.abs(last(tracks).angle - 0.01).max() < 0.00102
    if damping:
        assert last(tracks).angle[-1] == approx(0.01, rel=0.001)


@pytest.mark.parametrize("friction", [0, 0.25])
def test_heavy_damping_on_a_light_link_gives_the_terminal_speed(run, friction):
    trials = [
        rotor(x, effort=1, friction=friction, keys={"damping": 10}) for x in (1e-8, 1e-5, 0.01)
    ]
    for tracks in run(*trials):
        assert last(tracks).rate[50:] == approx((1 - friction) / 10, rel=0.001)


def test_a_heavily_damped_light_link_stops_at_its_limit_and_pushes_with_its_whole_effort(run):
    frame = Body(base="fixed", keys={"friction": 0})  # or the pusher could bear some of the weight
    feed = Joint(frame, X, slides=True, effort=20, keys={"damping": 100, "upper": 0.1})
    pusher = Body(cube(0.05), 0.001, 0.05 * Z, joint=feed)
    crate = Body(cube(0.2), 1, (0.125, 0, 0.1))
    (tracks,) = run(Trial([frame, pusher, crate], 1.2, None, ground=True))
    assert tracks[crate].velocity[20, 0] == approx((20 - G) / 100, rel=0.01)
    assert tracks[pusher].angle[-1] == approx(0.1, abs=1e-4)


def test_a_light_chain_with_a_heavy_end_swings_without_stretching(run):
    links = [Body(base="fixed")]
    for i in range(5):
        links.append(rod(0.2, 0.01, Joint(links[-1], Y, start=0.3 * (i == 0)), 0.2 * (i > 0)))
    links[-1].mass, links[-1].center = 10, -0.2 * Z
    (tracks,) = run(Trial(links, 3, None))
    assert np.linalg.norm(tracks[links[-1]].position, axis=1) == approx(1, abs=0.001)
    spare = energy(tracks, G) + G * (10 + 0.01 * (0.1 + 0.3 + 0.5 + 0.7))
    assert 0.95 < spare.min() / spare[0] <= spare.max() / spare[0] < 1.02


def test_a_reaction_wheel_at_600_rad_s_turns_a_satellite_the_other_way(run):
    satellite = Body(None, 10, gyration=(0.02, 0.03, 0.04))
    motor = Joint(satellite, Z, effort=0.6)
    wheel = Body(None, 0.5, joint=motor, gyration=(0.001, 0.001, 0.002))
    (tracks,) = run(Trial([satellite, wheel], 1, None, ZERO))
    assert tracks[wheel].spin[-1] == approx(600 * Z, abs=0.6)
    assert tracks[satellite].spin[-1] == approx(-1.5 * Z, abs=0.002)


def test_a_fast_flywheel_makes_its_carrier_nutate_and_no_more(run):
    carrier = Body(None, 1, spin=0.5 * X, gyration=(0.01, 0.01, 0.01))
    wheel = Body(None, 0.5, joint=Joint(carrier, Z, rate=500), gyration=(0.001, 0.001, 0.002))
    (tracks,) = run(Trial([carrier, wheel], 5, None, ZERO))
    assert np.linalg.norm(tracks[carrier].spin, axis=1) == approx(0.5, rel=0.05)
    assert tracks[wheel].rate == approx(500, rel=0.001)


def test_a_bead_on_a_turning_rod_flies_out_exponentially(run):
    trial = rotor(1e6, 1, rate=3)
    trial.bodies.append(Body(None, 1, joint=Joint(trial.bodies[1], X, slides=True, start=0.1)))
    (tracks,) = run(trial)
    assert last(tracks).angle[-1] == approx(0.1 * math.cosh(3), rel=0.005)
