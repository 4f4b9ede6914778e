"""Dryden turbulence, against the statistics of MIL-F-8785C."""

import numpy as np
import yoke
from pytest import approx

from robots import cube

WIND, SPEED = "it/sensors/a/velocity", 20


def scene(harness, step):
    """A mast of 100 ft, in a wind that blows north."""
    mast = cube(base="fixed", position=[0, 0, 30.48], sensors={"a": {"type": "anemometer"}})
    wind = {"velocity": [0, SPEED, 0], "turbulence": 0.5}
    return harness.scene({"clock": {"step": step}, "wind": wind, "objects": {"it": mast}})


def test_its_strength_and_correlation_are_the_standards_from_the_first_step(harness):
    with yoke.launch(scene(harness, 0.5), copies=512) as sim:
        gusts = np.array([sim.step()[WIND] for _ in range(100)]) - (0, SPEED, 0)
    flattening = 0.177 + 0.000823 * 100
    level, length = 0.5 / flattening**0.4, 30.48 / flattening**1.2
    assert gusts.std(axis=(0, 1)) == approx([level, level, 0.5], rel=0.04)
    assert gusts[0].std(axis=0) == approx([level, level, 0.5], rel=0.12)
    for lag in 1, 3, 12:
        x = lag * 0.5 * SPEED / np.array([length, length, 30.48])
        found = (gusts[lag:] * gusts[:-lag]).mean(axis=(0, 1)) / gusts.var(axis=(0, 1))
        assert found == approx((1 - x * (0.5, 0, 0.5)) * np.exp(-x), abs=0.03)


def test_a_copy_a_snapshot_and_a_replay_have_the_bits_of_a_plain_run(harness):
    def follow(sim):
        return np.array([sim.step()[WIND] for _ in range(20)])

    path, recording = scene(harness, 0.01), harness.folder / "run.mcap"
    with yoke.launch(path, record=recording) as sim:
        sim.reset(seed=2, overrides={"wind/turbulence": 2})
        first = follow(sim)
        sim.snapshot(harness.folder / "state")
        second = follow(sim)
        sim.reset()
        assert (follow(sim) != first).all()
        sim.restore(harness.folder / "state")
        assert (follow(sim) == second).all()
    harness("replay", recording)
    with yoke.launch(path, copies=4) as sim:
        sim.reset(overrides={"wind/turbulence": [0, 0.5, 2, 2]})
        copies = follow(sim)
    assert (copies[:, 0] == (0, SPEED, 0)).all() and (copies[:, 3] != first).all()
    assert (copies[:, 2] == first).all()
