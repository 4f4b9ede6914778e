"""Many copies of a world in one kernel, against single runs of the same scene."""

import signal
import sys

import numpy as np
import pytest
import yoke
from pytest import approx

from harness import FIXTURES, G, values
from robots import cube

ANGLE, SPEED = "pendulum/joints/position", "pendulum/joints/velocity"
PERIOD = 0.005


def pendulum(**more):
    imu = {"type": "imu", "noise": {"angular_velocity": 0.1}}
    swinging = {"model": str(FIXTURES / "pendulum.urdf"), "initial": {"hinge": 0.5}}
    return {"seed": 7, "objects": {"pendulum": swinging | {"sensors": {"imu": imu}}}} | more


def bits(sim, frame):
    return b"".join(frame[one.path].tobytes() for one in sim.signals())


def drive(sim, draft, torques):
    for torque in torques:
        draft[..., 0] = torque
        frame = sim.step()
    return frame


def test_each_copy_has_the_bits_of_a_single_run_through_resets_of_others(harness, engine):
    scene = harness.scene(pendulum(copies=4))
    torques = np.random.default_rng(0).uniform(-1, 1, (6, 4))
    options = {"period": PERIOD, "engine": engine}
    with yoke.launch(scene, **options) as sim, yoke.launch(scene, copies=0, **options) as single:
        draft, alone = sim.claim("pendulum"), single.claim("pendulum")
        assert (sim.copies, single.copies, draft.shape, alone.shape) == (4, 0, (4, 1), (1,))
        before = drive(sim, draft, torques[:3]).copy()
        assert before.number == 4  # nothing is published within a period
        changes = {ANGLE: [[0.1], [0.2]], "pendulum/mass": [2, 3], "gravity": [0, 0, -5]}
        after = sim.reset([11, 2**64 - 1], changes, copies=[3, 1])
        assert after.steps.tolist() == [15, 0, 15, 0]
        assert after.seeds.tolist() == [7, 2**64 - 1, 9, 11]
        assert (after.step, after.epoch, after.of(0).epoch, after.of(1).epoch) == (15, 0, 0, 1)
        assert bits(sim, after.of(2)) == bits(sim, before.of(2))
        assert draft[:, 0].tolist() == [torques[2, 0], 0, torques[2, 2], 0]
        last = drive(sim, draft, torques[3:])
        assert last.times == approx([0.03, 0.015, 0.03, 0.015])
        for copy, seed, angle, mass in (3, 11, 0.1, 2), (1, 2**64 - 1, 0.2, 3):
            single.reset(seed, changes | {ANGLE: angle, "pendulum/mass": mass})
            assert bits(sim, last.of(copy)) == bits(single, drive(single, alone, torques[3:, copy]))
        for copy in 0, 2:
            single.reset(7 + copy)
            assert bits(sim, last.of(copy)) == bits(single, drive(single, alone, torques[:, copy]))

        spread = sim.spread(1)
        assert draft[:, 0].tolist() == [torques[5, 1]] * 4
        assert spread.steps.tolist() == [15] * 4
        frame = sim.step()
        assert len({bits(sim, frame.of(copy)) for copy in range(4)}) == 1
        assert sim.of(0).get("pendulum/mass") == approx([3])

        frame = sim.reset(copies=np.array([False, False, True, False]))
        assert bits(sim, frame.of(2)) == bits(single, single.reset(9))
        frame = sim.reset(20)
        assert (frame.step, frame.epoch, frame.seeds.tolist()) == (0, 1, [20, 21, 22, 23])
        frame = sim.reset(overrides={ANGLE: [1, 2, 3, 4]})
        assert (frame.epoch, frame[ANGLE].tolist()) == (2, [[1], [2], [3], [4]])


@pytest.mark.parametrize("count", [1, 3])
def test_arrays_have_a_row_for_each_copy_and_views_lie_in_the_segment(harness, count):
    scene = harness.scene({"objects": {"box": cube(position=[0, 0, 9])}})
    with yoke.launch(scene, copies=count, period=0.1) as sim:
        sim.of(count - 1).add_wrench("box", [0, 0, G * sim.get("box/mass")[0], 0, 0, 0], duration=9)
        frame = sim.step()
        view, own, kept = frame.view("box/twist"), frame["box/twist"], frame.copy()
        assert view[:, 2] == approx([-0.1 * G] * (count - 1) + [0], abs=1e-9)
        assert view.shape == own.shape == (count, 6) and np.array_equal(view, own)
        assert np.shares_memory(np.from_dlpack(view), frame.view("box/twist"))
        assert not view.flags.writeable and own.flags.writeable and own.flags.c_contiguous
        assert np.array_equal(sim.get_twist(frame.of(0), "box"), own[0])
        with pytest.raises(yoke.InvalidError, match=r"give frame\.of"):
            sim.get_twist(frame, "box")
        sim.set({"gravity": [0, 0, 0], "box/twist": [1, 0, 0, 0, 0, 0]})
        for _ in range(30):
            last = sim.step()
        assert last["box/pose"][:, 0] == approx([3] * count)
        with pytest.raises(yoke.NotFoundError, match="overwritten"):
            frame["box/twist"]
        assert sim.reset(copies=[0]).steps.tolist() == [0] + [3100] * (count - 1)
    assert np.array_equal(kept["box/twist"], own) and kept.of(0).step == 100


def test_a_fault_stops_only_its_copy_and_bad_commands_change_nothing(harness):
    with yoke.launch(harness.scene(pendulum()), copies=3, period=PERIOD) as sim:
        draft = sim.claim("pendulum")
        draft[0] = 1e200
        stopped = sim.step().copy()
        frame = sim.step()
        assert frame.faulted.tolist() == [True, False, False]
        assert (frame.steps - stopped.steps).tolist() == [0, 5, 5]
        assert list(sim.faults()) == [0] and "pendulum" in sim.faults()[0]
        assert yoke.inspect(sim.world().name, copy=0).status().state == "faulted"
        assert sim.status().state != "faulted" and sim.get("gravity") == approx([0, 0, -G])
        for call, error, text in [
            (lambda: sim.spread(0), yoke.FaultedError, "copy 0 is faulted"),
            (lambda: sim.of(0).get("gravity"), yoke.FaultedError, "pendulum"),
            (lambda: sim.of(3).get("gravity"), yoke.InvalidError, "no copy 3; expected 0 to 2"),
            (lambda: sim.reset(copies=[1, 3]), yoke.InvalidError, "from 0 to 2"),
            (lambda: sim.reset(copies=[1, 1]), yoke.InvalidError, "listed twice"),
            (lambda: sim.reset(copies=[-1]), yoke.InvalidError, "whole numbers from 0"),
            (lambda: sim.reset(copies=[True]), yoke.InvalidError, r"expected \(3,\)"),
            (lambda: sim.reset([1], copies=[0, 1]), yoke.InvalidError, "1 seeds for 2"),
            (lambda: sim.reset(0, {"pendulum/mass": [1, -1]}, [1, 2]), yoke.InvalidError, "copy 2"),
            (lambda: sim.remove("pendulum"), yoke.UnsupportedError, "'remove' does not work"),
            (lambda: sim.watch("pendulum"), yoke.UnsupportedError, "watch: true"),
            (lambda: sim.load(), yoke.UnsupportedError, "'load' does not work"),
        ]:
            with pytest.raises(error, match=text):
                call()
        assert sim.reset(copies=[]).number == frame.number
        draft[2] = np.nan
        with pytest.raises(yoke.InvalidError, match="NaN in copy 2"):
            sim.step()
        sim.reset(copies=[0, 2])
        assert not sim.step().faulted.any() and sim.faults() == {}
    scene = harness.scene(pendulum(adapters={"click": {"addr": f"ipc://{harness.folder}/click"}}))
    with pytest.raises(yoke.InvalidError, match="the adapter 'click' does not work with copies"):
        yoke.launch(scene, copies=2)
    yoke.launch(scene, copies=2, adapters=False).close()


TRAINER = """
import os, yoke
sim = yoke.attach(period=0.005)
sim.claim("pendulum")[:] = [[0.25], [0.5]]
sim.step()
os.kill(os.getpid(), 9)
"""


def test_the_copies_survive_their_trainer_and_a_successor_goes_on(harness):
    scene = harness.scene(pendulum(copies=2, clock={"wait_for": ["pendulum"]}))
    harness.start(scene)
    harness.execute(sys.executable, "-c", TRAINER, status=-signal.SIGKILL)
    with yoke.attach(harness.name, period=PERIOD) as sim, yoke.launch(scene, period=PERIOD) as twin:
        assert sim.claim("pendulum").tolist() == [[0.25], [0.5]]
        frame = drive(twin, twin.claim("pendulum"), [[0.25, 0.5]] * 2)
        assert bits(sim, sim.step()) == bits(twin, frame)
        others = [yoke.attach(harness.name) for _ in range(7)]
        with pytest.raises(yoke.BusyError, match="already has 8 controllers"):
            yoke.attach(harness.name)
        with yoke.attach(harness.name, role="observer", copy=1) as observer:
            assert bits(observer, observer.latest()) == bits(twin, frame.of(1))
            sim.reset(copies=[0])
            assert not observer.latest().reset
            sim.reset(copies=[1])
            assert observer.latest().reset
        for other in others:
            other.close()


def test_a_recording_of_one_copy_replays_as_a_single_run(harness):
    scene, file = harness.scene(pendulum(copies=3)), harness.folder / "one.mcap"
    torques = np.random.default_rng(1).uniform(-1, 1, (2, 3))
    with yoke.launch(scene, period=PERIOD, record=file, shown_copy=1) as sim:
        draft = sim.claim("pendulum")
        for command in (
            lambda: sim.reset(copies=[0]),
            lambda: sim.of(2).set({"pendulum/mass": 4}),
            lambda: sim.of(2).add_effort("pendulum/hinge", 2, duration=0.002),
            lambda: sim.add_effort("pendulum/hinge", 1, duration=0.003),
            lambda: sim.reset([5, 6], {ANGLE: [0.1, 0.2]}, [0, 1]),
            lambda: sim.of(1).set({SPEED: 3}),
            lambda: sim.spread(2),
            sim.reset,
            lambda: drive(sim, draft, [[0, 1e200, 0]] * 2),
            lambda: sim.reset(copies=[1]),
        ):
            command()
            drive(sim, draft, torques)
    # The first frame; 10 steps after each command but the fault; and the five changes of copy 1.
    assert "every frame is identical: 96 frames, 6 commands" in harness("replay", file).stdout


def test_a_recorder_expects_images_by_the_clock_of_the_batch(harness):
    eye = {"type": "camera", "width": 8, "height": 8, "rate": 100}
    scene = harness.scene({"objects": {"box": cube(sensors={"eye": eye})}})
    file = harness.folder / "one.mcap"
    with yoke.launch(scene, copies=2, period=0.004, record=file, shown_copy=1) as sim:
        for _ in range(7):  # so the copy ends at 20 ms, when no image is due
            frame = sim.reset(copies=[1]) if sim.step().step == 8 else sim.latest()
        assert (frame.step, frame.steps[1]) == (28, 20)
    assert "every frame is identical: 30 frames" in harness("replay", file).stdout


def test_the_tools_work_on_a_chosen_copy_and_adapters_of_one_robot_refuse(harness):
    harness.start(pendulum(), "--copies", 3)
    harness("ctl", "reset", "--copy", 2, f"{ANGLE}=0.25")
    harness("ctl", "step", 300)
    harness("ctl", "reset", "--copy", 1, "--seed", 99)
    states = [harness.dump(), *(harness.dump("--copy", copy) for copy in (1, 2))]
    assert [(x["copy"], x["copies"], x["step"], x["seed"]) for x in states] == [
        (0, 3, 300, 7),
        (1, 3, 0, 99),
        (2, 3, 300, 9),
    ]
    assert values(states[0], ANGLE) != values(states[2], ANGLE)
    harness("ctl", "spread", "--copy", 2)
    assert harness.dump()["signals"] == states[2]["signals"]
    assert "copy 1 of 3" in harness("dump", "--copy", 1).stdout
    assert "has no copy 3; expected 0 to 2" in harness("dump", "--copy", 3, status=2).stderr
    for adapter, flag in ("click", "--addr=ipc://click"), ("rosbridge", "--listen=127.0.0.1:0"):
        refusal = harness(adapter, flag, status=2).stderr
        assert f"the adapter '{adapter}' does not work with copies" in refusal
    assert harness.check(pendulum(), "--copies", 2, steps=300)["step"] == 300


def test_clients_get_their_own_periods_and_the_clock_can_pace_copies(harness):
    harness.start(pendulum(copies=2))
    with (
        yoke.attach(harness.name, period=0.003, role="follower", copy=1) as follower,
        yoke.attach(harness.name, period=0.004, role="observer") as observer,
        yoke.attach(harness.name, period=PERIOD, timeout=30) as sim,
    ):
        assert [follower.wait().step, observer.wait().step, sim.step().step] == [0, 0, 5]
        assert [follower.wait().step, observer.wait().step] == [3, 5]
        sim.reset(copies=[1])
        assert sim.step().number == 7  # steps 0, 3 and 5, the reset, and steps 6, 9 and 10
        frames = [(frame.step, frame.reset) for frame in (follower.wait(), follower.wait())]
        assert frames == [(1, True), (4, False)]
    with yoke.launch(harness.scene(pendulum()), copies=2, mode="realtime", period=PERIOD) as sim:
        sim.claim("pendulum")[:] = [[1], [2]]
        assert sim.step()["pendulum/control"].tolist() == [[1], [2]]
        assert sim.reset(copies=[0]).of(0).epoch == 1


def test_a_client_of_one_copy_drives_only_that_one(harness):
    harness.start(pendulum(copies=3))
    with yoke.attach(harness.name, copy=2, timeout=30) as sim:
        torque = sim.claim("pendulum")
        torque[0] = 3
        assert torque.shape == (1,) and sim.step()["pendulum/control"] == [3]
        with yoke.inspect(harness.name) as everything:
            assert everything.latest()["pendulum/control"].tolist() == [[0], [0], [3]]


def test_plain_numbers_are_never_taken_for_the_wrong_axis_of_a_gain(harness):
    arm = {
        "model": str(FIXTURES / "arm.urdf"),
        "controls": {"joint1": "position", "joint2": "position"},
    }
    with yoke.launch(harness.scene({"objects": {"arm": arm}}), copies=3) as sim:
        sim.reset(overrides={"arm/control/kd": [1, 2, 3]})
        assert sim.of(1).get("arm/control/kd") == approx([2, 2])
        with pytest.raises(yoke.InvalidError, match="for its elements or for the copies"):
            sim.reset(overrides={"arm/control/kd": [1, 2]}, copies=[0, 1])
        with pytest.raises(yoke.InvalidError, match="several rows"):
            sim.set({"arm/control/kd": [[5], [6]]})


@pytest.mark.parametrize("copies", [None, 2])
def test_a_reset_in_a_sweep_keeps_the_seed_of_its_run(harness, copies):
    def task(sim):
        frame = sim.reset(overrides={"pendulum/mass": 2}, copies=[0] if copies else None)
        return frame.seeds if copies else frame.seed

    scene = harness.scene(pendulum())
    outcomes = yoke.sweep(task, scene, seeds=[10, 20, 30], copies=copies, progress=False)
    assert [outcome.value for outcome in outcomes] == [10, 20, 30]


def test_a_goal_that_one_copy_cannot_reach_moves_none(harness):
    scene = harness.scene({"objects": {"arm": {"model": str(FIXTURES / "arm.urdf")}}})
    with yoke.launch(scene, copies=2) as sim:
        sim.of(1).set({"arm/pose": [9, 0, 0, 1, 0, 0, 0]})
        goal = [0.4, 0, 0.3, np.nan, 0, 0, 0]
        with pytest.raises(yoke.InvalidError, match="copy 1: the joints of 'arm' cannot"):
            sim.set_pose("arm/tool", goal, method="solved")
        assert not sim.latest()["arm/joints/position"].any()
        sim.of(1).set({"arm/pose": [0.1, 0, 0, 1, 0, 0, 0]})
        sim.set_pose("arm/tool", goal, method="solved")
        assert sim.latest()["arm/links/tool/pose"][:, :3] == approx(
            np.array([goal[:3]] * 2), abs=1e-6
        )
