"""The experiments of docs/accuracy.md hold at every size and mass."""

import math

import pytest

from accuracy import classics, contacts, friction, mechanisms
from accuracy.experiments import KINDS
from accuracy.trial import G

EXPERIMENTS = [
    x for kind, experiments in KINDS.items() for x in experiments if kind != "Harder cases"
]
LONG = {*KINDS["Conservation and joints"], classics.stack} - {mechanisms.velocity_limit}


def assert_graceful(fine, coarse):
    """No body gets much more energy in the coarse run, or sinks much further."""
    most_energy = sum(x.kinetic_energy() for x in fine.values()).max()
    slow = sum(body.mass for body in fine if body.moves) * 0.1**2 / 2
    assert sum(x.kinetic_energy() for x in coarse.values()).max() < 2 * most_energy + slow
    for body in filter(lambda x: x.shape, fine):
        allowed = max(body.shape.size) / 2
        if fine[body].velocity[-1, 2] < -1:  # semi-implicit Euler puts what falls g·h·t/2 too low
            allowed += G * 0.004 * fine[body].time[-1] / 2
        assert coarse[body].position[:, 2].min() > fine[body].position[:, 2].min() - allowed


@pytest.mark.parametrize("experiment", EXPERIMENTS, ids=lambda x: x.__name__)
def test_an_experiment_holds_at_1_ms_and_loses_no_body_at_4(run, check, scaled, experiment):
    trials = scaled(experiment, corners=2 if experiment in LONG else 4)
    for fine, coarse in zip(check(trials), run(*trials.values(), step=0.004), strict=True):
        assert_graceful(fine, coarse)


@pytest.mark.parametrize(
    ("experiment", "options"),
    [
        (classics.rolling, {"kind": "cylinder"}),
        (classics.sliding, {"heading": 0}),
        (classics.sliding, {"heading": math.pi / 4}),
        (classics.bounce, {"restitution": 0.5}),
        (classics.bounce, {"restitution": 1}),
        (contacts.ball_in_bowl, {"base": "fixed"}),
        (friction.joint_friction, {"slides": True}),
    ],
    ids=lambda x: getattr(x, "__name__", None) or "-".join(f"{k}={v}" for k, v in x.items()),
)
def test_a_variant_holds(check, scaled, experiment, options):
    check(scaled(experiment, **options))
