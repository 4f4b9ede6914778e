"""The experiments of docs/accuracy.md hold at every size and mass."""

import math

import numpy as np
import pytest

from accuracy import classics, contacts, friction
from accuracy.experiments import KINDS

EXPERIMENTS = [experiment for kind in KINDS.values() for experiment in kind]
each_experiment = pytest.mark.parametrize("experiment", EXPERIMENTS, ids=lambda x: x.__name__)


@each_experiment
def test_an_experiment_agrees_with_its_closed_form(check, scaled, experiment):
    check(scaled(experiment, corners=2 if experiment().seconds > 10 else 4))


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
def test_so_does_a_variant(check, scaled, experiment, options):
    check(scaled(experiment, **options))


@each_experiment
def test_at_4_ms_no_body_is_lost_and_nothing_blows_up(run, scaled, experiment):
    """No body gets much more energy than at 1 ms, or ends much further below what carries it."""
    trials = list(scaled(experiment, corners=2).values())
    conserves = trials[0].seconds > 10
    coarse = run(*trials, step=0.004)
    if conserves:
        for trial, tracks in zip(trials, coarse, strict=True):
            _, gained, *_ = trial.judge(tracks)
            assert gained.value < 0.5
        return
    for fine, tracks in zip(run(*trials), coarse, strict=True):
        most_energy = sum(x.kinetic_energy() for x in fine.values()).max()
        slow = sum(body.mass for body in fine if body.moves) * 0.1**2 / 2
        assert sum(x.kinetic_energy() for x in tracks.values()).max() < 2 * most_energy + slow
        if len(fine) > 1 or trials[0].ground:
            for body in filter(lambda x: x.shape, fine):
                lowest = fine[body].position[:, 2].min()
                assert np.all(tracks[body].position[:, 2] > lowest - max(body.shape.size) / 2)
