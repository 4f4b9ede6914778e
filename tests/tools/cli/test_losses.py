"""A run that has lost something fails, nothing hangs unexplained, and nothing outlives it."""

import json
import os
import signal
import sys

import pytest
from mcap.reader import make_reader

from harness import BUILD, FIXTURES, YOKE, has_ended, wait_until
from robots import cube


def pid_of(yoke, name):
    state = yoke.until(lambda state: name in [x["name"] for x in state["participants"]])
    return next(x["pid"] for x in state["participants"] if x["name"] == name)


def test_a_recorder_that_is_told_to_end_early_fails_the_run(yoke):
    run = yoke.start(FIXTURES / "pendulum.yaml", "--record", "run.mcap")
    wait_until((yoke.folder / "run.mcap").exists)
    yoke("ctl", "step", 100)
    os.kill(pid_of(yoke, "record"), signal.SIGTERM)
    assert "a signal ended the recorder before the run" in run.communicate(timeout=60)[1]
    assert run.returncode == 1
    assert "101 frames" in yoke("dump", "--file", "run.mcap").stdout


def test_lockstep_waits_for_a_killed_renderer_and_the_captures_keep_their_bits(yoke):
    sensors = {
        "eye": {"type": "camera", "width": 8, "height": 6, "rate": 100},
        "lidar": {"type": "lidar", "columns": 32, "rate": 5},
    }
    rig = cube(sensors=sensors)
    wall = {"shape": {"box": [1, 9, 9]}, "position": [4, 0, 0]}
    scene = {"gravity": [0, 0, 0], "clock": {"wait_for": []}, "objects": {"rig": rig, "wall": wall}}

    def captures(file, kills):
        run = yoke.start(scene, "--record", file)
        wait_until((yoke.folder / file).exists)
        yoke("ctl", "set", "rig/twist=1,0,0,0,0,2", "wall/twist=0,0,0,0,0,1")
        for steps in 135, 165:
            yoke("ctl", "step", steps)
            if kills:
                os.kill(pid_of(yoke, "optics"), signal.SIGKILL)
        yoke("ctl", "step", 200)
        yoke("ctl", "stop")
        assert run.communicate(timeout=60)[1].count("restarting it") == 2 * kills
        assert run.returncode == 0
        found = {"Image": [], "PointCloud2": []}
        with (yoke.folder / file).open("rb") as stream:
            for schema, _, message in make_reader(stream).iter_messages():
                for kind, messages in found.items():
                    messages += [message.data] * schema.name.endswith(kind)
        return found

    disturbed = captures("disturbed.mcap", kills=True)
    assert (len(disturbed["Image"]), len(disturbed["PointCloud2"])) == (51, 2)
    assert disturbed == captures("calm.mcap", kills=False)


@pytest.mark.parametrize("ending", ["stop", "signal"])
def test_a_renderer_that_is_killed_just_before_the_end_is_replaced_for_the_last_images(
    yoke, ending
):
    rig = cube(sensors={"eye": {"type": "camera", "width": 8, "height": 6, "rate": 100}})
    run = yoke.start({"clock": {"wait_for": []}, "objects": {"rig": rig}}, "--record", "run.mcap")
    wait_until((yoke.folder / "run.mcap").exists)
    yoke("ctl", "step", 10)
    os.kill(renderer := pid_of(yoke, "optics"), signal.SIGSTOP)
    yoke("ctl", "step", 30)
    os.kill(renderer, signal.SIGKILL)
    if ending == "stop":
        yoke("ctl", "stop")
    else:
        run.terminate()
    assert "lost" not in run.communicate(timeout=60)[1]
    assert run.returncode == 0
    with (yoke.folder / "run.mcap").open("rb") as stream:
        names = [schema.name for schema, _, _ in make_reader(stream).iter_messages()]
    assert sum(name.endswith("Image") for name in names) == 5


def test_a_follower_beside_the_command_gets_time_for_the_last_frames(yoke):
    script = """
import time, yoke
sim, steps = yoke.attach(role="follower"), []
try:
    while True:
        steps.append(sim.wait().step)
except yoke.StoppedError:
    time.sleep(0.7)  # longer than a process that follows nothing is given
    print(steps)
"""
    yoke.environment["PYTHONPATH"] = str(BUILD / "python")
    logger = f"{sys.executable} {yoke.write('logger.py', script)}"
    run = yoke.start(FIXTURES / "pendulum.yaml", "--with", logger, "--", "cat")
    pid_of(yoke, "logger")
    yoke("ctl", "step", 3)
    assert run.communicate("", timeout=60)[0] == "[0, 1, 2, 3]\n"


def test_a_suspended_kernel_is_called_so(yoke):
    yoke.start(FIXTURES / "pendulum.yaml")
    kernel = yoke.dump()["pid"]
    with yoke.stopped(kernel):
        (listed,) = json.loads(yoke("ls", "--name", yoke.name, "--json").stdout)
        assert listed["state"] == "suspended"
        for tool in ["ctl", "pause"], ["record", "run.mcap"], ["optics"]:
            assert f"`kill -CONT {kernel}`" in yoke(*tool, status=1, timeout=9).stderr
    assert yoke.dump()["state"] == "waiting"
    yoke("ctl", "step")


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_child_that_leaves_its_session_and_environment_ends_with_the_run(yoke, ending):
    daemon = "setsid --fork env -i sh -c 'echo $$; exec sleep 60'"
    script = f"{daemon}; read -r _"
    run = yoke.spawn(YOKE, "run", FIXTURES / "box.yaml", "--with", daemon, "--", "sh", "-c", script)
    daemons = [int(run.stdout.readline()) for _ in range(2)]
    run.send_signal(ending)
    wait_until(lambda: all(map(has_ended, daemons)))


def test_degrees_without_a_unit_get_one_warning_each(yoke):
    arm = {"model": str(FIXTURES / "arm.urdf"), "joints": {"*": {"lower": -90, "upper": 90}}}
    run = yoke.start({"objects": {"arm": arm, "box": cube()}})
    assert yoke("ctl", "pose", "box", 0, 0, 9, "90deg", 0, 90).stderr.count("a full turn") == 1
    run.terminate()
    assert run.communicate()[1].count("a full turn") == 2
