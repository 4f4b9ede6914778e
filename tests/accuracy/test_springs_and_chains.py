"""Springs and light chains keep their energy, in any mechanism and at every phase."""

import numpy as np
import pytest

from accuracy.classics import rod
from accuracy.mechanisms import energy, keeps_energy, keeps_momentum
from accuracy.shapes import cube
from accuracy.trial import ZERO, Body, G, Joint, Trial, X, Y, Z

PERIOD = 0.013  # which no oscillation here keeps in step with


def sprung(bodies, gravity=ZERO, at_rest=0):
    def judge(tracks):
        springs = sum(
            body.joint.keys.get("stiffness", 0) * track.angle**2 / 2
            for body, track in tracks.items()
            if body.joint
        )
        readings = keeps_energy(energy(tracks, -gravity[2]) + springs - at_rest)
        return readings + (keeps_momentum(tracks) if bodies[0].base == "free" else [])

    return Trial(bodies, 20, judge, gravity, period=PERIOD)


def spring(parent, axis, inertia, frequency, **joint):
    return Joint(parent, axis, keys={"stiffness": inertia * frequency**2}, **joint)


@pytest.mark.parametrize("frequency", [60, 120])
def test_springs_keep_their_energy_in_any_mechanism(check, frequency):
    trials = {}
    for size, mass in (0.3, 1), (0.01, 0.001), (10, 1000):
        moment, small = mass * size**2 / 3, [size**2 / 12] * 3
        hub = Body(None, mass, velocity=size / 10 * X, spin=(1, 2, 3), gyration=small)
        slide = spring(hub, Z, mass / 2, frequency, slides=True, start=size / 10, rate=size * 3)
        trials[f"two free masses, {size} m"] = sprung(
            [hub, Body(None, mass, joint=slide, gyration=small)]
        )
        hub = Body(None, mass, velocity=size / 10 * X, spin=(1, 2, 3), gyration=small)
        flap = rod(size, mass, spring(hub, Y, moment / 8, frequency, start=0.2, rate=5), size / 2)
        trials[f"a free flap, {size} m"] = sprung([hub, flap])
        anchor = Body(base="fixed")
        upper = rod(size, mass, spring(anchor, Y, moment, frequency, start=0.2, rate=-5))
        lower = rod(size, mass, spring(upper, X, moment, frequency, start=-0.2, rate=10), size)
        trials[f"two hinges, {size} m"] = sprung([anchor, upper, lower])
        anchor = Body(base="fixed")
        upper = rod(size, mass, spring(anchor, Y, moment, frequency, start=0.2, rate=10))
        gear = {"mimic": {"joint": "joint1", "multiplier": -1}}
        lower = rod(size, mass, Joint(upper, Y, keys=gear), size)
        trials[f"geared, {size} m"] = sprung([anchor, upper, lower])
    check(trials)


def test_a_small_double_pendulum_keeps_its_energy_in_its_fast_mode(check):
    anchor = Body(base="fixed")
    upper = rod(0.01, 0.001, Joint(anchor, Y, start=0.1))
    lower = rod(0.01, 0.001, Joint(upper, Y, start=-0.31), 0.01)
    check({"72 rad/s": sprung([anchor, upper, lower], -G * Z, -0.001 * G * 0.02)})


def test_a_pendulum_that_swings_close_by_a_shape_keeps_its_energy(check):
    anchor = Body(base="fixed")
    hinge = spring(anchor, Y, 0.01, 50, start=1)
    bob = Body(cube(0.02), 1, joint=hinge, center=-0.1 * Z, gyration=[1e-4] * 3)
    ledge = Body(cube(0.02), position=(0.02425, 0, 0), base="fixed")
    (tracks,) = check({"close": sprung([anchor, bob, ledge], ZERO)})
    assert tracks[bob].angle[-100:].min() < -0.95


def test_a_loaded_spring_at_rest_shows_no_velocity(run):
    anchor = Body(base="fixed")
    hanging = Body(None, 1, joint=spring(anchor, Z, 1, 60, slides=True, start=-G / 60**2))
    stopped = Body(None, 1, X, joint=spring(Body(base="fixed"), Z, 1, 10, slides=True))
    stopped.joint.keys["lower"] = 0
    trials = [Trial([x.joint.parent, x], 0.2, None, period=0.001) for x in (hanging, stopped)]
    for body, tracks in zip((hanging, stopped), run(*trials), strict=True):
        assert np.abs(tracks[body].rate).max() < 1e-6


def chain(count, length, angle, seconds=20):
    """Links of 1 g with 1 kg at their end, and the energy of their swing."""
    links = [Body(base="fixed")]
    for i in range(count):
        links.append(
            rod(length, 0.001, Joint(links[-1], Y, start=angle * (i == 0)), length * (i > 0))
        )
    links[-1].mass, links[-1].center = 1, -length * Z
    at_rest = -G * length * (count + 0.001 * (count - 1) ** 2 / 2)
    return Trial(links, seconds, lambda x: keeps_energy(energy(x, G) - at_rest), period=0.1)


def test_a_light_chain_with_a_heavy_end_keeps_its_energy_in_a_wide_swing(check):
    # At steps of 0.02 ms, no link of these passes 60 rad/s.
    cases = (
        (3, 0.01, 1.5),
        (3, 0.05, 1.5),
        (5, 0.01, 1.2),
        (5, 0.05, 1.5),
        (10, 0.01, 1.2),
        (10, 0.3, 1.2),
    )
    check({str(case): chain(*case) for case in cases})


@pytest.mark.parametrize("step", [pytest.param(0.001, marks=pytest.mark.plain_only), 0.004])
def test_a_light_chain_that_snaps_tight_stays_whole_and_gains_no_energy(run, step):
    cases = (2, 0.01, 1.5), (2, 0.05, 1.5), (5, 0.05, 3), (10, 0.01, 1.5), (10, 0.05, 2.5)
    trials = [chain(*case, seconds=5) for case in cases]
    for case, trial, tracks in zip(cases, trials, run(*trials, step=step), strict=True):
        _, gained = trial.judge(tracks)
        assert gained.value < 0.02 * step / 0.001, case
        reach = np.linalg.norm(tracks[trial.bodies[-1]].position, axis=1).max()
        assert reach < 1.02 * case[0] * case[1], case


@pytest.mark.parametrize("frequency", [300, 400, 480])
def test_a_spring_rings_on_if_its_period_is_13_steps(run, frequency):
    anchor = Body(base="fixed")
    bob = Body(None, 1, joint=spring(anchor, Z, 1, frequency, slides=True, start=0.1))
    (tracks,) = run(Trial([anchor, bob], 2, None, ZERO, period=0.001))
    assert np.abs(tracks[bob].angle[-200:]).max() == pytest.approx(0.1, rel=0.02)
