"""Runs the trials of tools/accuracy on the test's engine."""

import sys

import pytest

from harness import BUILD, ROOT

sys.path += [str(BUILD / "python"), str(ROOT / "tools")]

# Sizes in m and masses in kg: the corners of the range in which the physics must be right.
CORNERS = (0.01, 0.001), (10, 1000), (0.01, 1000), (10, 0.001)


@pytest.fixture
def run(engine, tmp_path):
    """Gives the tracks of each trial."""
    from accuracy.on_yoke import run_yoke

    return lambda *trials, step=0.001: run_yoke(trials, engine, tmp_path, step)


@pytest.fixture
def check(run):
    """Runs trials, given by name, and fails with every reading that is out of tolerance."""

    def check(trials, step=0.001):
        found = run(*trials.values(), step=step)
        wrong = [
            f"{name}: {x.quantity} {x.value:.6g}, not {x.exact:.6g} ± {x.tolerance:.3g} (SI)"
            for (name, trial), tracks in zip(trials.items(), found, strict=True)
            for x in trial.judge(tracks)
            if not x.holds
        ]
        assert not wrong, "\n".join(wrong)
        return found

    return check


@pytest.fixture
def scaled():
    """An experiment's trials by name: at its own size and mass, and at the first few corners."""

    def scaled(experiment, corners=4, **options):
        trials = {f"{x} m, {m} kg": experiment(x, m, **options) for x, m in CORNERS[:corners]}
        return {"default": experiment(**options), **trials}

    return scaled
