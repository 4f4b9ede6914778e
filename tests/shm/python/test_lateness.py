"""How late realtime steps begin, as the status tells it."""

import math
import time

import yoke

from harness import FIXTURES, wait_until

PENDULUM = FIXTURES / "pendulum.yaml"


def test_a_kernel_that_was_held_up_says_for_how_long(harness):
    began = time.monotonic()
    harness.start(PENDULUM, "--mode", "realtime")
    with yoke.attach(harness.name, role="observer") as sim:
        wait_until(lambda: sim.status().steps > 0)
        with harness.stopped(sim.status().pid):
            before = sim.status().steps
            time.sleep(0.3)
        status = wait_until(lambda: (now := sim.status()).steps > before + 300 and now)
    assert 0.299 <= status.lateness_max <= time.monotonic() - began
    assert 0 < status.lateness_median <= status.lateness_p99 <= status.lateness_max
    assert status.overruns > 0


def test_lockstep_has_no_lateness():
    with yoke.launch(PENDULUM) as sim:
        sim.claim("pendulum")
        sim.step()
        assert math.isnan(sim.status().lateness_p99)
