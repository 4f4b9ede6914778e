"""Stepping, views, errors and signals."""

import gc
import os
import pickle
import select
import signal
import sys
import threading
from copy import deepcopy
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pytest
import yoke

from harness import FIXTURES, G, process_state, values, wait_until

PENDULUM = FIXTURES / "pendulum.yaml"
ANGLE, SPEED = "pendulum/joints/position", "pendulum/joints/velocity"
INERTIA = 1.001


def test_a_step_applies_the_draft(engine):
    with yoke.launch(PENDULUM, engine=engine) as sim:
        sim.claim("pendulum")[:] = 2
        assert (sim.latest().step, sim.latest()[ANGLE][0]) == (0, pytest.approx(0.5))
        frame = sim.step()
        assert (frame.step, frame.time, frame.intact()) == (1, 0.001, True)
        assert frame[SPEED][0] == pytest.approx(0.001 * (2 - G * np.sin(0.5)) / INERTIA, rel=1e-3)


def test_frames_are_right_after_the_ring_has_come_round(harness):
    harness.start(PENDULUM)
    with yoke.attach(harness.name, period=0.002) as sim:
        torque = sim.claim("pendulum")
        for turn in range(1, 3 * sim.world().history):
            torque[0] = turn % 7
            frame = sim.step()
            assert (frame.step, frame["pendulum/control"][0]) == (2 * turn, turn % 7)
        assert list(frame[ANGLE]) == values(harness.dump(), ANGLE)
        assert sim.recall(frame.number - 1).step == frame.step - 1


def test_what_is_kept_has_the_numbers_of_its_own_step_or_raises():
    control = "pendulum/control"
    with yoke.launch(PENDULUM) as sim:
        torque, frames, copies, arrays, slices = sim.claim("pendulum"), [], [], [], []
        first = sim.latest()
        for step in range(1, 301):
            torque[0] = step / 100
            frames.append(frame := sim.step())
            frame[control].shape = (1, 1)
            assert frame[control].shape == (1,)
            copies.append(frame.copy())
            arrays.append(frame[control])
            slices.append(frame[control][:])
            assert frame.view(control)[0] == step / 100
            if step == 1:
                pose = sim.get_pose(frame, "pendulum/bob")
        for stale in first, frames[0]:
            for read in stale.__getitem__, stale.view, lambda _, x=stale: x.copy():
                with pytest.raises(yoke.NotFoundError, match=r"frame\.copy\(\)"):
                    read(control)
            with pytest.raises(yoke.NotFoundError, match=r"frame\.copy\(\)"):
                sim.get_pose(stale, "pendulum/bob")
        assert (sim.get_pose(copies[0], "pendulum/bob") == pose).all()
        sim.create("ball", {"shape": {"sphere": 1}, "position": [5, 6, 7]})
        with_ball = sim.latest().copy()
        sim.remove("ball")
    expected = [[step / 100] for step in range(1, 301)]
    for kept in arrays, slices, [copy[control] for copy in copies]:
        assert np.array(kept).tolist() == expected
    assert (copies[0].step, copies[0].intact(), *with_ball["ball/pose"][:3]) == (1, True, 5, 6, 7)
    with pytest.raises(yoke.NotFoundError, match="ball/pose"):
        copies[0]["ball/pose"]


def test_an_observer_can_always_read_the_frame_that_it_got_last():
    with yoke.launch(PENDULUM, role="observer") as sim:
        frame = sim.latest()
        sim.advance(300)
        assert (frame.intact(), frame[ANGLE][0]) == (False, 0.5)
        assert sim.latest().step == 300
        with pytest.raises(yoke.NotFoundError, match="overwritten"):
            frame[ANGLE]


def test_kept_images_are_of_their_own_step_or_raise(harness):
    wall = {"shape": {"box": [1, 9, 9]}, "position": [2.5, 0, 0]}
    eye = {"type": "camera", "width": 4, "height": 3, "rate": 100}
    post = {"shape": {"sphere": 0.01}, "base": "fixed", "sensors": {"eye": eye}}
    scene = harness.scene({"gravity": [0, 0, 0], "objects": {"wall": wall, "post": post}})
    with yoke.launch(scene, period=0.01) as sim:
        sim.set({"wall/twist": [1, 0, 0, 0, 0, 0]})
        camera, images, copies, video = sim.subscribe("post/eye"), [], [], []
        for _ in range(12):
            images.append(camera.at(frame := sim.step()))
            video.append(camera.at(frame).depth)
            copies.append(camera.at(frame).copy())
            assert (images[-1].view("depth") == video[-1]).all()
        for read in lambda x: x.rgb, lambda x: x.view("rgb"), lambda x: x.copy():
            with pytest.raises(yoke.NotFoundError, match=r"capture\.copy\(\)"):
                read(images[0])
    for kept in video, [copy.depth for copy in copies]:
        assert [x[1, 1] for x in kept] == pytest.approx(2 + 0.01 * np.arange(1, 13), abs=1e-5)


def test_frames_cannot_be_written():
    with yoke.launch(PENDULUM) as sim:
        angle = sim.latest()[ANGLE]
        with pytest.raises(ValueError, match="read-only"):
            angle[0] = 1
        with pytest.raises(ValueError, match="WRITEABLE"):
            angle.flags.writeable = True


def test_the_segment_stays_mapped_until_the_last_view_goes():
    def is_mapped():
        gc.collect()
        return name in Path("/proc/self/maps").read_text()

    with yoke.launch(PENDULUM) as sim:
        name, frame = sim.world().name, sim.latest()
        angle = frame.view(ANGLE)[:1]
    with pytest.raises(yoke.InvalidError, match="closed"):
        frame[ANGLE]
    with pytest.raises(yoke.InvalidError, match="closed"):
        sim.step()
    assert is_mapped() and angle[0] == 0.5 and frame.intact()
    del angle
    gc.collect()
    assert frame.intact()
    del frame
    assert not is_mapped()


def test_a_draft_written_after_closing_harms_nobody(harness):
    harness.start(PENDULUM)
    with yoke.attach(harness.name) as first:
        stale = first.claim("pendulum")
        stale[0] = 1
    with yoke.attach(harness.name) as second:
        draft = second.claim("pendulum")
        draft[0] = 2
        assert stale[0] == 1
        stale[0] = 99
        assert second.step()["pendulum/control"][0] == 2


def test_errors_carry_the_librarys_words():
    with yoke.launch(PENDULUM) as sim:
        torque = sim.claim("pendulum")
        with pytest.raises(
            yoke.NotFoundError, match=r"no signal 'pendulum/joints/positon'.*position"
        ):
            sim.latest()["pendulum/joints/positon"]
        with pytest.raises(TypeError):
            sim.latest()[3]
        torque[0] = np.nan
        with pytest.raises(yoke.InvalidError, match="'hinge' of 'pendulum' is NaN"):
            sim.step()
        torque[0] = 0
        assert sim.step().step == 1
        with yoke.attach(sim.world().name) as other, pytest.raises(yoke.BusyError):
            other.claim("pendulum")
        sim.stop()
        with pytest.raises(yoke.StoppedError):
            sim.step()
    with pytest.raises(yoke.NotFoundError, match="no simulation is named"):
        yoke.attach(f"absent-{os.getpid()}", attach_timeout=0.01)


def test_attach_without_a_limit_waits_for_the_kernel(harness):
    starter = threading.Timer(0.05, harness.start, [PENDULUM])
    starter.start()
    with yoke.attach(harness.name, attach_timeout=None) as sim:
        assert sim.world().name == harness.name
    starter.join()


def test_a_step_that_timed_out_is_taken_up_again(harness):
    harness.start(PENDULUM)
    with yoke.attach(harness.name) as sim:
        sim.claim("pendulum")[0] = 1
        harness("ctl", "pause")
        sim.commit()
        with pytest.raises(TimeoutError, match=r"0\.15 s"):
            sim.wait(0.15)
        harness("ctl", "resume")
        assert sim.step().step == 1


def test_someone_elses_reset_is_told_once(harness):
    harness.start(PENDULUM)
    with yoke.attach(harness.name) as sim:
        torque = sim.claim("pendulum")
        torque[0] = 1
        sim.step()
        harness("ctl", "reset")
        frame = sim.step()
        assert (frame.reset, frame.step, frame.epoch, torque[0]) == (True, 0, 1, 0)
        assert not sim.step().reset
        harness("ctl", "reset")
        with pytest.raises(yoke.ResetError):
            sim.set({"gravity": [0, 0, 0]})


def test_other_threads_run_during_a_wait_but_cannot_pull_the_client_away(harness):
    harness.start(PENDULUM)
    with yoke.attach(harness.name) as sim, yoke.attach(harness.name, role="follower") as follower:
        sim.claim("pendulum")
        follower.wait()
        seen = []
        thread = threading.Thread(target=lambda: seen.append(follower.wait(60).step))
        thread.start()

        def is_refused():
            try:
                follower.status()
            except yoke.BusyError:
                return True

        wait_until(is_refused)
        sim.step()
        thread.join()
        assert seen == [1]


def test_the_descriptor_joins_an_event_loop():
    with yoke.launch(PENDULUM) as sim:
        sim.claim("pendulum")
        sim.commit()
        assert select.select([sim], [], [], 60)[0]
        assert sim.wait(0).step == 1


@pytest.mark.parametrize("call", ["sim.step()", "sim.advance(10**12)"])
def test_ctrl_c_interrupts_a_wait(harness, call):
    harness.start(PENDULUM, "--rtf", "0.01")
    script = f"""
import signal, yoke
signal.signal(signal.SIGINT, signal.default_int_handler)
sim = yoke.attach(role="observer")
sim.latest()
try:
    print(flush=True)
    {call}
except KeyboardInterrupt:
    print(sim.world().name)
"""
    child = harness.spawn(sys.executable, "-c", script)
    child.stdout.readline()
    wait_until(lambda: process_state(child.pid) == "S")
    child.send_signal(signal.SIGINT)
    assert child.communicate(timeout=60)[0].strip() == harness.name


def test_a_signal_that_ends_no_sleep_still_interrupts_a_command(harness):
    """One that comes to another thread leaves just what one does that finds the client awake."""
    harness.start(PENDULUM)
    script = """
import signal, sys, threading, yoke
signal.signal(signal.SIGINT, signal.default_int_handler)
sim = yoke.attach(role="observer")
threading.Thread(target=lambda: (input(), signal.raise_signal(signal.SIGINT))).start()
try:
    sim.advance(10**12)
except KeyboardInterrupt:
    print(sim.world().name)
"""
    child = harness.spawn(sys.executable, "-c", script)
    harness.until(lambda state: state["step"] > 0)
    assert child.communicate("\n", timeout=60)[0].strip() == harness.name


def test_a_forked_child_neither_crashes_nor_disturbs_its_parent(harness):
    script = f"""
import os, sys, yoke
with yoke.launch({str(PENDULUM)!r}) as sim:
    torque = sim.claim("pendulum")
    torque[0] = 1
    if os.fork() == 0:
        torque[0] = 5
        try:
            sim.step()
        except yoke.InvalidError:
            sys.exit(7)
    print(os.waitstatus_to_exitcode(os.wait()[1]), sim.step()["pendulum/control"][0])
"""
    assert harness.execute(sys.executable, "-c", script).stdout == "7 1.0\n"


def test_the_directory_agrees_with_the_scene():
    with yoke.launch(FIXTURES / "arm.yaml", participant="reader") as sim:
        sim.claim("arm")
        world, links = sim.world(), sim.links()
        assert (world.mode, world.step_size, world.origin) == ("lockstep", 0.001, None)
        assert world.files[0].endswith("arm.yaml")
        box = next(item for item in sim.objects() if item.name == "box")
        assert (box.mass, box.base, links[box.root_link].parent) == (0.2, "free", None)
        assert list(sim.latest()[links[box.root_link].pose][:3]) == [0.5, 0.15, 0.02]
        shape = next(shape for shape in sim.shapes() if shape.link == box.root_link)
        assert (shape.type, shape.size) == ("box", (0.04, 0.04, 0.04))
        assert astuple(sim.controls("arm")[6])[:5] == ("joint7", "Nm", -15, 15, "effort")
        assert sim.labels("box/pose") == ["x", "y", "z", "qw", "qx", "qy", "qz"]
        assert {sensor.name for sensor in sim.sensors()} == {"model", "tool", "wrist"}
        assert sim.joints()[0].name == "joint1" and sim.regions()[0].writer == "kernel"
        (me,) = sim.status().participants
        assert (me.name, me.role, me.claims, me.pid) == (
            "reader",
            "controller",
            ("arm",),
            os.getpid(),
        )
        assert world.name in yoke.simulations()
        with yoke.inspect(world.name) as unseen:
            assert unseen.latest().step == 0


def test_images_and_clouds_are_views_that_outlive_the_client(harness):
    sensors = {
        "eye": {"type": "camera", "width": 32, "height": 24, "rate": 100},
        "lidar": {"type": "lidar", "preset": "vlp16", "rate": 10},
    }
    wall = {
        "shape": {"box": [2, 50, 50]},
        "base": "fixed",
        "position": [4, 0, 0],
        "color": [1, 0, 0],
    }
    post = {"shape": {"sphere": 0.01}, "base": "fixed", "sensors": sensors}
    with yoke.launch(harness.scene({"objects": {"wall": wall, "post": post}}), period=0.1) as sim:
        camera, lidar = sim.subscribe("post/eye"), sim.subscribe("post/lidar")
        frame = sim.step()
        image, cloud = camera.at(frame, 60), lidar.at(frame, 60)
        assert camera.latest().number == image.number
        lidar.close()
        with pytest.raises(yoke.InvalidError, match="closed"):
            lidar.next()
    camera.close()
    assert (image.step, image.rgb.shape, image.points) == (100, (24, 32, 3), None)
    assert image.intact() and not image.rgb.flags.writeable
    assert np.allclose(image.depth, 3, atol=1e-4) and (image.rgb[..., 0] > image.rgb[..., 1]).all()
    assert np.allclose(cloud.points["x"], 3, atol=1e-3) and set(cloud.points["ring"]) == set(
        range(16)
    )


def test_a_writer_steers_a_world_that_does_not_wait_for_it():
    with yoke.launch(PENDULUM, mode="realtime", role="writer") as sim:
        sim.claim("pendulum")[0] = 3
        assert sim.step()["pendulum/control"][0] == 3


def test_an_observer_moves_a_paused_world_and_reports_as_an_adapter(harness):
    harness.start(PENDULUM)
    with yoke.attach(harness.name, role="observer") as sim:
        sim.pause()
        sim.advance(5)
        assert (sim.latest().step, sim.status().state) == (5, "paused")
        sim.resume()
        sim.announce("here")
        sim.count_drops(2)
        wait_until(
            lambda: [(x.address, x.drops) for x in sim.status().participants] == [("here", 2)]
        )


def test_stepping_keeps_no_memory():
    def blocks_after_stepping():
        for _ in range(2000):
            sim.step()[ANGLE]
            sim.get_pose(sim.latest(), "pendulum")
            sim.world()
        gc.collect()
        return sys.getallocatedblocks()

    with yoke.launch(PENDULUM, timeout=60) as sim:
        sim.claim("pendulum")
        first = blocks_after_stepping()
        assert blocks_after_stepping() - first < 200


def test_frames_can_be_pickled_and_outlive_what_is_removed():
    with yoke.launch(PENDULUM) as sim:
        sim.claim("pendulum")
        frame = sim.step()
        angle, deep = frame[ANGLE], deepcopy(frame)
        assert sim.get_pose(deep, "pendulum") == pytest.approx(frame["pendulum/pose"])
        packed = pickle.dumps(frame.copy())
        sim.remove("pendulum")
        sim.step()
        with pytest.raises(yoke.NotFoundError, match="has changed since this frame"):
            frame[SPEED]
    for kept in deep, pickle.loads(packed):
        assert (kept.step, kept.time, kept[ANGLE]) == (1, 0.001, angle)
    with yoke.launch(PENDULUM, copies=2) as sim:
        sim.claim("pendulum")
        packed = pickle.dumps(sim.step())
    assert list(pickle.loads(packed).steps) == [1, 1]
    assert pickle.loads(packed).of(1)[ANGLE] == pytest.approx(angle)


def test_a_time_out_says_whom_time_waits_for(harness):
    harness.start(PENDULUM)
    with (
        yoke.attach(harness.name, timeout=1) as sim,
        pytest.raises(yoke.Error, match="within 1 s; time waits for pendulum"),
    ):
        sim.step()
