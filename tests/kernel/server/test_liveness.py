"""Clients and kernels that die, hang or scribble."""

import os
import re
import signal
import stat
import subprocess

import pytest
from pytest import approx

from harness import KERNEL, PROGRAMS, YOKE, values, wait_until
from model_files import png
from puppet import BUSY, DEAD, STOPPED, Puppet
from robots import joint, link, scene_of, wheel


def namespace(*flags):
    command = "unshare", "--map-root-user", *flags
    if subprocess.run([*command, "true"], capture_output=True).returncode != 0:
        pytest.skip("this machine allows no namespaces")
    return command


def names(state):
    return [participant["name"] for participant in state["participants"]]


def test_a_successor_takes_over_at_the_step_where_the_controller_was_killed(yoke):
    yoke.start(wheel(yoke))
    first = Puppet(yoke, "robot")
    first("draft", 2)
    first("step", 10)
    first("draft", 99)
    first.kill()
    second = Puppet(yoke, "robot")
    assert (second("latest").step, second("draft").values) == (10, [2])
    second("step", 10)
    assert second["robot/joints/velocity"] == approx([2 * 0.02])


@pytest.mark.parametrize("end", ["kill", "detach"])
def test_controls_that_nobody_waits_for_go_safe_when_their_holder_goes(yoke, end):
    modes = {"a": "effort", "b": "velocity", "c": "position"}
    parts = (link(f"wheel_{x}", 1) + joint(x, "continuous", "base", f"wheel_{x}") for x in modes)
    yoke.start(scene_of(yoke, *parts, controls=modes, scene={"clock": {"wait_for": []}}))
    holder, other = Puppet(yoke, "robot"), Puppet(yoke)
    holder("draft", 1, 2, 3)
    other("commit")
    holder("step")
    holder.kill() if end == "kill" else holder("detach")
    other("wait")
    other("step")
    assert other["robot/control"] == [0, 0, 3]


def test_a_stopped_controller_is_waited_for_and_not_evicted(yoke):
    yoke.start(wheel(yoke))
    controller = Puppet(yoke, "robot")
    with yoke.stopped(controller.process.pid):
        Puppet(yoke, role="writer")("claim", "robot", expect=BUSY)
        assert yoke.dump()["waiting_for"] == ["robot"]
    assert controller("step").step == 1


def test_a_forked_child_does_not_keep_its_dead_parents_claim(yoke):
    yoke.start(wheel(yoke))
    parent = Puppet(yoke, "robot")
    child = parent("fork").child
    try:
        parent.kill()
        yoke.until(lambda state: not state["participants"])
    finally:
        os.kill(child, signal.SIGKILL)


def test_across_pid_namespaces_the_living_stay_and_the_dead_go(yoke):
    apart = namespace("--pid", "--fork", "--kill-child")
    yoke.start(wheel(yoke))
    inside = Puppet(yoke, "robot", prefix=apart, name="inside")
    assert yoke.dump()["participants"][0]["pid"] == 1
    Puppet(yoke, role="writer", name="outside")("claim", "robot", expect=BUSY)
    assert inside("step", 10).step == 10
    inside.kill()
    yoke.until(lambda state: names(state) == ["outside"])


def test_a_thousand_writers_killed_mid_commit_leave_no_mixture(yoke):
    wide = {"labels": [f"x{i}" for i in range(1000)]}
    yoke.start({"clock": {"mode": "realtime", "step": 0.0002}, "channels": {"wide": wide}})
    changes, mixtures = map(int, yoke.execute(PROGRAMS / "killed_writers", 1000).stdout.split())
    assert changes > 500
    assert mixtures == 0


def test_a_client_cannot_write_to_a_frame(yoke):
    yoke.start(wheel(yoke))
    controller = Puppet(yoke, "robot")
    controller.send("write_frame")
    assert controller.process.wait(20) != 0
    assert values(yoke.dump(), "robot/joints/position") == [0]


def test_stray_writes_on_a_clients_own_pages_leave_the_run_going(yoke):
    scene = wheel(yoke, scene={"channels": {"spare": {"labels": ["x"]}}})
    yoke.start(scene | {"clock": {"wait_for": ["robot"]}})
    controller, stray = Puppet(yoke, "robot"), Puppet(yoke, "spare", role="writer")
    controller("draft", 1)
    stray.send("scribble", 3000)
    while stray.is_blocked(0):
        frame = controller("step", 100)
    stray.receive()
    assert controller["robot/joints/velocity"] == approx([frame.time])


def test_sigterm_ends_a_kernel_that_waits_for_a_hung_controller(yoke):
    kernel = yoke.spawn(KERNEL, "--name", yoke.name, yoke.scene(wheel(yoke)))
    hung, waiting = Puppet(yoke, "robot"), Puppet(yoke)
    waiting.send("step")
    kernel.terminate()
    assert kernel.wait(10) == 0
    assert not yoke.segment.exists()
    waiting.receive(STOPPED)
    hung("step", expect=STOPPED)


def test_a_killed_kernel_leaves_its_last_frame_and_a_free_name(yoke):
    scene = yoke.scene(wheel(yoke))
    kernel = yoke.spawn(KERNEL, "--name", yoke.name, scene)
    controller = Puppet(yoke, "robot")
    controller("step", 7)
    assert "already running" in yoke("run", scene, status=2).stderr
    kernel.kill()
    kernel.wait()
    assert (yoke.dump()["state"], yoke.dump()["step"]) == ("dead", 7)
    yoke.start(scene)
    controller("step", expect=DEAD)
    assert Puppet(yoke, "robot")("step").step == 1


def test_of_many_kernels_that_race_for_a_stale_name_one_wins(yoke):
    yoke.segment.write_bytes(b"left over")
    scene = yoke.scene(wheel(yoke))
    kernels = [yoke.spawn(KERNEL, "--name", yoke.name, scene) for _ in range(8)]
    wait_until(lambda: [kernel.poll() for kernel in kernels].count(2) == 7)
    assert Puppet(yoke, "robot")("step").step == 1


def test_a_small_dev_shm_is_an_error_that_gives_the_size_needed(yoke):
    scene = yoke.scene({"limits": {"participants": 1024}})
    script = 'mount -t tmpfs -o size=32m tmpfs /dev/shm && "$@"; s=$?; ls /dev/shm; exit $s'
    done = yoke.execute(
        *namespace("--mount"), "sh", "-c", script, "-", YOKE, "run", scene, status=2
    )
    yoke.start(scene)
    needed = re.search(r"needs (\d+) MB of /dev/shm, which has 33 MB free", done.stderr)
    assert 0 <= int(needed[1]) - yoke.segment.stat().st_blocks * 512 / 1e6 < 3
    assert done.stdout == ""


def test_a_world_that_outgrows_dev_shm_is_refused_the_change_and_runs_on(yoke):
    yoke.write("hills.png", png(600))
    grow = f"""{YOKE} ctl create hills '{{shape: {{heightmap: hills.png, size: [9, 9, 1]}}}}'
        {YOKE} ctl create box '{{shape: {{box: [1, 1, 1]}}}}' && {YOKE} ctl step 10"""
    script = 'mount -t tmpfs -o size=16m tmpfs /dev/shm && "$@"'
    run = YOKE, "run", yoke.scene({}), "--", "sh", "-c", grow
    done = yoke.execute(*namespace("--mount"), "sh", "-c", script, "-", *run)
    assert re.search(r"meshes and textures need another \d+ MB of /dev/shm", done.stderr)


def test_the_segment_is_private_unless_a_group_is_asked_for(yoke):
    yoke.start({})
    assert stat.S_IMODE(yoke.segment.stat().st_mode) == 0o600
    group = yoke.segment.group()
    yoke("ctl", "stop")
    yoke.start({}, "--group", group)
    assert stat.S_IMODE(yoke.segment.stat().st_mode) == 0o660


def test_one_participant_too_many_is_an_error_and_a_dead_clients_slot_is_used_again(yoke):
    yoke.start({"limits": {"participants": 2}})
    first, _ = Puppet(yoke), Puppet(yoke)
    assert "its 2 participants; raise limits." in Puppet(yoke, expect=BUSY).attached.error
    yoke("ctl", "resume")
    first.kill()
    assert Puppet(yoke)("step").step == 1


def test_an_mjcf_motor_stops_and_a_position_actuator_holds_when_their_holder_dies(yoke):
    model = """<mujoco model="m"><worldbody><body><joint name="j"/><geom size="1"/></body>
        </worldbody><actuator><motor joint="j"/><position joint="j"/>
        <intvelocity joint="j" actrange="-1 1"/><pid joint="j" kp="1"/></actuator></mujoco>"""
    yoke.start(yoke.write("m.xml", model), "--mode", "realtime")
    holder = Puppet(yoke, "m")
    holder("draft", 2, 3, 4, 5, 6)
    holder("step")
    holder.kill()
    yoke.until(lambda state: values(state, "m/control") == [0, 3, 0, 5, 0])
