"""yoke.launch."""

import gc
import os
import shutil
import signal
import sys
from pathlib import Path

import pytest
import yoke

from disk import on_small_disk
from harness import EXAMPLES, FIXTURES, has_ended, wait_until

PENDULUM = FIXTURES / "pendulum.yaml"


def test_a_bad_scene_is_reported_in_the_kernels_words(harness):
    scene = harness.write("bad.yaml", "ground: true\ngravty: [0, 0, 0]\n")
    with pytest.raises(yoke.InvalidError, match=r"bad\.yaml:2: .*gravty.*gravity"):
        yoke.launch(scene)


def test_a_client_that_cannot_attach_takes_its_simulation_along(harness):
    with pytest.raises(yoke.InvalidError, match="period"):
        yoke.launch(PENDULUM, name=harness.name, period=0.0015)
    assert not harness.segment.exists()


def test_time_stands_for_the_client_even_if_the_scene_waits_for_nobody(harness):
    text = (FIXTURES / "motor.yaml").read_text().replace("../build", str(EXAMPLES.parent))
    shutil.copy(FIXTURES / "pendulum.urdf", harness.folder)
    with yoke.launch(harness.scene(text), name=harness.name) as sim:
        sim.reset(3)
        harness.until(lambda state: state["state"] == "waiting" and len(state["waiting_for"]) == 1)
        assert sim.latest().step == 0
        assert sim.step().step == 1


def test_two_simulations_of_one_scene_are_apart_and_end_when_collected():
    first, second = yoke.launch(PENDULUM), yoke.launch(PENDULUM)
    names = {first.world().name, second.world().name}
    assert len(names) == 2
    del first, second
    gc.collect()
    assert not names & set(yoke.simulations())


def test_nothing_is_left_when_python_is_killed_even_if_its_fork_lives(harness):
    script = f"""
import os, sys, yoke
sim = yoke.launch({str(PENDULUM)!r}, name={harness.name!r})
pid = sim.status().pid
if os.fork() == 0:
    print(pid, flush=True)
sys.stdin.read()
"""
    child = harness.spawn(sys.executable, "-c", script)
    kernel = int(child.stdout.readline())
    supervisor = int(Path(f"/proc/{kernel}/stat").read_text().split()[3])
    child.kill()
    wait_until(lambda: has_ended(kernel) and has_ended(supervisor))
    assert not harness.segment.exists()
    child.stdin.close()


def test_a_killed_kernel_is_an_error_and_leaves_no_segment():
    with yoke.launch(PENDULUM) as sim:
        name = sim.world().name
        os.kill(sim.status().pid, signal.SIGKILL)
        with pytest.raises(yoke.DeadError):
            sim.step()
    assert name not in yoke.simulations()


def test_a_command_that_fails_is_raised_instead_of_being_waited_for():
    with (
        pytest.raises(yoke.LaunchError, match=r"no gains\n.*exited with status 3"),
        yoke.launch(PENDULUM, commands=["echo no gains >&2; exit 3"]) as sim,
    ):
        sim.step()  # which waits for the claim that the command was to take


def test_a_recording_that_is_not_whole_is_raised(harness):
    script = f"""
import yoke
with yoke.launch({str(FIXTURES / "arm.yaml")!r}, record="run.mcap") as sim:
    sim.claim("arm")
    for _ in range(300):
        sim.step()
"""
    (disk := harness.folder / "disk").mkdir()
    done = harness.execute(*on_small_disk(disk, 32), sys.executable, "-c", script, status=1)
    assert "No space left on device" in done.stderr.partition("LaunchError")[2]


def test_a_recording_that_fails_at_the_end_fails_a_program_that_never_closes(harness):
    script = f"""
import os, yoke
sim = yoke.launch({str(FIXTURES / "arm.yaml")!r}, record="run.mcap")
os.kill(next(x.pid for x in sim.status().participants if x.name == "record"), 9)
print("at the last line")
"""
    done = harness.execute(sys.executable, "-c", script, status=1)
    assert done.stdout == "at the last line\n" and "cut short" in done.stderr


def test_a_wrong_yoke_bin_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("YOKE_BIN", str(tmp_path / "absent"))
    with pytest.raises(yoke.LaunchError, match=r"YOKE_BIN is .*absent"):
        yoke.launch(PENDULUM)


def test_xacro_takes_arguments_at_the_start_and_for_a_new_object(tmp_path):
    model = tmp_path / "pole.urdf.xacro"
    model.write_text(
        """<robot name="p"><link name="a"/><link name="b"/><joint name="j" type="fixed">
        <parent link="a"/><child link="b"/>
        <xacro:if value="$(arg tall)"><origin xyz="$(arg top)"/></xacro:if></joint></robot>"""
    )
    with yoke.launch(model, args={"tall": True, "top": (0, 0, 2)}) as sim:
        sim.create("late", {"model": str(model), "args": {"tall": True, "top": [0, 0, 3]}})
        frame = sim.step()
        assert (frame["pole/links/b/pose"][2], frame["late/links/b/pose"][2]) == (2, 3)


def test_a_first_step_that_does_not_come_names_what_time_waits_for(harness, caplog):
    with yoke.launch(PENDULUM, timeout=4) as sim, pytest.raises(TimeoutError):
        sim.step()
    assert caplog.messages == ["time has not started: it is waiting for pendulum"]
