"""FMUs in snapshots."""

import math
import os
import signal

import pytest

from harness import YOKE
from puppet import FAULTED, INVALID, RESET, Physics

AWAIT_DRIVE = ("wait_for: []", "wait_for: [drive]")
SLOW = ("resistance: 0.4}", "resistance: 0.4, inductance: 0.02}\n    period: 0.004")


def course(sim):
    return [sim("step", 1) and sim["motor/control"] + sim["pendulum/twist"] for _ in range(12)]


def test_an_fmu_goes_on_with_the_same_bits_from_any_step_and_the_run_replays(yoke, motor_scene):
    run = yoke.start(motor_scene(AWAIT_DRIVE, SLOW), "--record", "run.mcap")
    sim = Physics(yoke, "drive")
    for steps in 0, 8, 9:  # the last is inside a period
        if steps:
            sim("step", steps)
        sim.snapshot("state")
        expected = course(sim)
        sim.restore("state")
        sim.snapshot("again")
        assert course(sim) == expected
        assert (yoke.folder / "again").read_bytes() == (yoke.folder / "state").read_bytes()

    sim("draft", 1e308)
    assert "FMU 'motor' failed" in sim("step", 20, expect=FAULTED).error
    sim.restore("state")
    assert course(sim) == expected, "also in a new process"
    sim("stop")
    assert run.wait(30) == 0
    assert "every frame is identical" in yoke("replay", "run.mcap").stdout

    edited = motor_scene(AWAIT_DRIVE, SLOW, ("0.4", "0.8"))
    done = yoke("run", edited, "--", YOKE, "ctl", "restore", "state", status=2)
    assert "'motor' was another model, or had other parameters" in done.stderr


def test_one_that_cannot_save_its_state_is_restarted_only_when_asked(yoke, motor_scene):
    unable = [('canSerializeFMUstate="true"', "")]
    yoke.start(motor_scene(AWAIT_DRIVE, description=unable))
    sim = Physics(yoke, "drive")
    sim("step", 100)
    assert "will need --restart-fmus" in yoke("ctl", "snapshot", "state").stderr
    assert "'motor' could not save its state" in sim.restore("state", expect=INVALID)
    assert sim("latest").epoch == 0
    speed = sim["pendulum/joints/velocity"][0]
    yoke("ctl", "restore", "state", "--restart-fmus")
    sim("latest", expect=None)
    assert sim("step", 2).step == 102
    settled = (6 - 0.5 * speed) / 0.4
    assert sim["motor/control"][1] == pytest.approx(settled * (1 - math.exp(-0.001 * 0.4 / 0.002)))

    edited = motor_scene(AWAIT_DRIVE, ("0.4", "0.8"))
    assert "the FMU 'motor' has other settings" in sim.load(edited, expect=INVALID)


def test_an_fmu_that_is_suspended_faults_the_run_until_a_reset(yoke, motor_scene):
    yoke.start(motor_scene(AWAIT_DRIVE, ("resistance: 0.4}", "resistance: 0.4}\n    timeout: 1")))
    sim = Physics(yoke, "drive")
    sim("step", 3)
    (pid,) = (x["pid"] for x in yoke.dump()["participants"] if x["name"] == "motor")
    os.kill(pid, signal.SIGSTOP)
    assert "was suspended for its 'timeout' of 1 s" in sim("step", 3, expect=FAULTED).error
    yoke("ctl", "reset")
    yoke.until(lambda state: state["state"] == "waiting" and not state["fault"])


@pytest.mark.parametrize("can_save", [True, False])
def test_a_rewind_takes_an_fmu_back_to_any_step(yoke, motor_scene, can_save):
    unable = [] if can_save else [('canSerializeFMUstate="true"', "")]
    run = yoke.start(motor_scene(AWAIT_DRIVE, SLOW, description=unable), "--record", "run.mcap")
    sim = Physics(yoke, "drive")
    sim("step", 262)
    sim.set_joint_position("pendulum/hinge", 0, 0.2)
    sim("step", 3)
    sim.create("ball", {"shape": {"sphere": 0.1}, "mass": 1})
    sim("step", 2)
    expected = course(sim) + course(sim)
    for step in 270, 268, 273:
        yoke("ctl", "seek", step / 1000)
        assert sim("step", 1, expect=RESET).step == step
        assert course(sim) == expected[step - 267 :][:12]

    sim("draft", 1e308)
    assert "FMU 'motor' failed" in sim("step", 20, expect=FAULTED).error
    yoke("ctl", "seek", 0.269)
    assert sim("step", 1, expect=RESET).step == 269
    assert course(sim) == expected[2:14], "also in a new process"
    sim("stop")
    assert run.wait(30) == 0
    assert "every frame is identical" in yoke("replay", "run.mcap").stdout


def test_an_fmu_is_rewound_in_realtime(yoke, motor_scene):
    yoke.start(motor_scene(SLOW), "--mode", "realtime")
    yoke.until(lambda state: state["time"] > 0.4)
    yoke("ctl", "pause")
    yoke("ctl", "seek", 0.3)
    before = yoke.dump()
    yoke("ctl", "resume")
    after = yoke.until(lambda state: state["time"] > 0.31)
    assert (before["step"], after["epoch"], after["fault"]) == (300, 1, None)
