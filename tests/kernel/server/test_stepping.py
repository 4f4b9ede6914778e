"""When time moves, and what each role is given."""

import signal
import time

from pytest import approx

from harness import FIXTURES, PROGRAMS, YOKE, values, wait_until
from puppet import BUSY, FAULTED, INTERRUPTED, INVALID, STOPPED, TIMEOUT, Puppet
from robots import cube, wheel

CHANNELS = {"channels": {"a": {"labels": ["x"]}, "b": {"labels": ["x"], "initial": [7]}}}
REALTIME = {"clock": {"mode": "realtime"}}


def test_two_jittery_controllers_give_the_same_bits_on_every_run_and_after_a_reset(yoke):
    controls = {f"joint{i}": {"mode": "effort", "group": "wrist"} for i in (5, 6, 7)}
    arm = {
        "model": str(FIXTURES / "arm.urdf"),
        "initial": {"joint2": 1.3, "joint4": 0.6},
        "controls": {f"joint{i}": "effort" for i in (1, 2, 3, 4)} | controls,
        "sensors": {"imu": {"type": "imu", "link": "hand", "noise": {"angular_velocity": 0.1}}},
    }
    objects = {"arm": arm, "box": cube(position=[0.6, 0, 0.1])}
    scene, program = (
        yoke.scene({"ground": True, "objects": objects}),
        PROGRAMS / "jittery_controller",
    )
    hashes = set()
    for run in range(20):
        kernel = yoke.spawn(YOKE, "run", scene)
        fast = yoke.spawn(program, "arm", 0.001, 600, run % 2)
        slow = yoke.spawn(program, "arm/wrist", 0.01, 600, 1 - run % 2)
        for controller in (fast, slow):
            output, errors = controller.communicate(timeout=60)
            assert len(output.splitlines()) == 2, errors
            hashes |= set(output.splitlines())
        yoke("ctl", "stop")
        assert kernel.wait(10) == 0
    assert len(hashes) == 2


def test_time_starts_when_everything_in_wait_for_has_committed(yoke):
    yoke.start(CHANNELS)
    assert (yoke.dump()["state"], yoke.dump()["waiting_for"]) == ("waiting", ["a", "b"])
    first = Puppet(yoke, "a")
    first.send("step")
    yoke.until(lambda state: state["waiting_for"] == ["b"])
    second = Puppet(yoke, "b")
    assert first.is_blocked() and yoke.dump()["step"] == 0
    assert second("step").step == first.receive().step == 1


def test_a_channel_hop_takes_one_step(yoke):
    yoke.start(CHANNELS)
    first, second = Puppet(yoke, "a"), Puppet(yoke, "b")
    assert second("draft").values == [7]
    first("draft", 3)
    first("commit")
    assert second["a/control"] == [0]
    second("step")
    assert second["a/control"] == [3]


def test_a_slow_controller_is_waited_for_only_at_multiples_of_its_period(yoke):
    yoke.start(CHANNELS)
    fast, slow = Puppet(yoke, "a"), Puppet(yoke, "b", period=0.01)
    slow.send("step")
    assert fast("step", 10).step == slow.receive().step == 10
    fast.send("step")
    yoke.until(lambda state: (state["step"], state["waiting_for"]) == (10, ["b"]))
    slow("commit")
    assert fast.receive().step == 11


def test_a_period_must_be_a_whole_number_of_steps(yoke):
    yoke.start(CHANNELS)
    assert "whole number" in Puppet(yoke, period=0.0015, expect=INVALID).attached.error


def test_without_a_controller_time_stands_but_a_tool_can_step(yoke):
    yoke.start({"objects": {"box": cube()}})
    tool = Puppet(yoke, role="observer")
    assert yoke.dump()["waiting_for"] == ["any controller"]
    tool("advance", 25)
    assert (yoke.dump()["step"], yoke.dump()["state"]) == (25, "waiting")


def test_pause_holds_a_controller_and_a_tool_steps_it_on(yoke):
    yoke.start(wheel(yoke))
    controller, tool = Puppet(yoke, "robot"), Puppet(yoke, role="observer")
    controller("advance", 1, expect=INVALID)
    tool("pause")
    controller.send("step", 100)
    tool("advance", 5)
    assert controller.is_blocked()
    assert (yoke.dump()["step"], yoke.dump()["state"]) == (5, "paused")
    tool("resume")
    assert controller.receive().step == 100


def test_a_claim_has_one_holder(yoke):
    yoke.start(CHANNELS)
    holder = Puppet(yoke, "a", name="first")
    error = Puppet(yoke)("claim", "a", expect=BUSY).error
    assert error == f"'a' is claimed by first (pid {holder.process.pid})"
    Puppet(yoke, role="observer")("claim", "b", expect=INVALID)


def test_a_writer_is_not_waited_for_and_its_latest_commit_applies(yoke):
    yoke.start(CHANNELS)
    controller, writer = Puppet(yoke, "a"), Puppet(yoke, "b", role="writer")
    for value in (1, 2, 3):
        writer("draft", value)
        writer("commit")
    writer("draft", 4)
    assert controller("step", 50).step == 50
    assert controller["b/control"] == [3]


def test_a_follower_gets_every_frame_and_only_then_does_time_go_on(yoke):
    yoke.start(wheel(yoke))
    follower, controller = Puppet(yoke, role="follower", name="tape"), Puppet(yoke, "robot")
    controller.send("step", 300)
    assert 30 < yoke.until(lambda state: state["waiting_for"] == ["tape"])["step"] < 64
    for step in range(301):
        assert follower("step").step == step
        assert follower["robot/control"] == [0]
    assert controller.receive().step == 300


def test_a_follower_with_a_period_gets_the_due_frames(yoke):
    yoke.start(wheel(yoke))
    follower, controller = Puppet(yoke, role="follower", period=0.25), Puppet(yoke, "robot")
    controller.send("step", 1000)
    assert [follower("step").step for _ in range(5)] == [0, 250, 500, 750, 1000]


def test_an_observer_is_never_waited_for_and_learns_that_its_frame_is_gone(yoke):
    yoke.start(wheel(yoke))
    observer, controller = Puppet(yoke, role="observer"), Puppet(yoke, "robot")
    controller("step", 1000)
    assert not observer("read", "robot/pose").intact
    assert observer("step").step == 1000
    observer("wait", 0.01, expect=TIMEOUT)


def test_a_controllers_frame_stays_whole_while_the_ring_laps_it(yoke):
    yoke.start(wheel(yoke, mode={"mode": "effort", "value": 1}, scene=REALTIME), "--rtf", 10)
    controller = Puppet(yoke, "robot")
    frame = controller("step")
    state = yoke.until(lambda state: state["step"] > frame.step + 1000)
    assert controller["robot/joints/velocity"] == approx([frame.time])
    assert next(p for p in state["participants"] if p["name"] == "puppet")["misses"] > 900


def test_in_realtime_a_step_returns_a_frame_computed_with_its_commit(yoke):
    yoke.start(wheel(yoke, scene=REALTIME))
    controller = Puppet(yoke, "robot", period=0.005)
    for torque in range(1, 30):
        controller("draft", torque)
        assert controller("step").step % 5 == 0
        assert controller["robot/joints/effort"] == [torque]


def test_paced_time_never_runs_ahead_of_the_clock(yoke):
    for mode in ("lockstep", "realtime"):
        began = time.monotonic()
        yoke.start(wheel(yoke), "--mode", mode, "--rtf", 2)
        frame = Puppet(yoke, "robot", period=0.1)("step", 6)
        assert 0.6 <= frame.time <= 2 * (time.monotonic() - began)
        yoke("ctl", "stop")


def test_after_a_time_out_or_a_signal_the_same_commit_is_waited_for(yoke):
    yoke.start(CHANNELS)
    timed, other = Puppet(yoke, "a", timeout=0.5), Puppet(yoke, "b", interruptible=1)
    timed("step", expect=TIMEOUT)
    assert other("step").step == timed("step").step == 1
    other.send("step")
    wait_until(lambda: other.process.send_signal(signal.SIGUSR1) or not other.is_blocked())
    other.receive(INTERRUPTED)
    assert timed("step").step == other("step").step == 2


def test_the_descriptor_becomes_readable_with_each_frame_and_at_the_end(yoke):
    yoke.start(CHANNELS)
    polled, other = Puppet(yoke, "a"), Puppet(yoke, "b")
    for step in range(1, 4):
        polled("commit")
        assert not polled("poll", 0.05).readable
        other("step")
        assert polled("poll", 20).readable
        assert polled("wait", 0).step == step
    other("stop")
    assert polled("poll", 20).readable
    polled("wait", 0, expect=STOPPED)


def test_a_huge_torque_faults_on_the_last_good_frame_until_a_reset(yoke):
    kernel = yoke.start(wheel(yoke, 0.001))
    controller = Puppet(yoke, "robot")
    controller("step", 10)
    controller("draft", 1e15)
    assert "'robot' diverged at joint 'hinge'" in controller("step", expect=FAULTED).error
    controller("step", expect=FAULTED)
    state = yoke.dump()
    assert (state["state"], state["step"], values(state, "robot/control")) == ("faulted", 10, [0])
    Puppet(yoke, role="observer")("advance", 1, expect=FAULTED)
    controller("reset", "-")
    assert controller("step", 3).step == 3
    controller("draft", -1e300)
    controller("step", expect=FAULTED)
    controller("stop")
    assert kernel.wait(10) == 1


def test_a_control_that_is_not_finite_is_refused_by_the_library(yoke):
    yoke.start(wheel(yoke))
    controller = Puppet(yoke, "robot")
    controller("draft", "nan")
    assert "'hinge' of 'robot' is NaN" in controller("step", expect=INVALID).error
    controller("draft", 1)
    assert controller("step").step == 1


def test_a_control_that_is_not_finite_is_refused_by_the_kernel_too(yoke):
    yoke.start(CHANNELS)
    controller, writer = Puppet(yoke, "a"), Puppet(yoke, "b", role="writer", name="stray")
    writer("commit")
    controller("step")
    kernel = yoke.dump()["pid"]
    with yoke.stopped(kernel):
        writer("commit_nan")
    controller("step")
    assert controller["b/control"] == [7]
    assert next(p for p in yoke.dump()["participants"] if p["name"] == "stray")["refused"] == 1


def test_a_follower_cannot_ask_for_steps_that_would_wait_for_itself(yoke):
    yoke.start({})
    follower = Puppet(yoke, role="follower")
    follower("advance", 20)
    assert "fewer steps" in follower("advance", 100, expect=INVALID).error
