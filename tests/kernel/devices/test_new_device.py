"""A kernel with the thruster that CONTRIBUTING.md adds, in one file and one row."""

import json
import math
import os
import shutil
import subprocess
import sys

import pytest
from mcap.reader import make_reader
from pytest import approx

from harness import BUILD, KERNEL, ROOT, YOKE, values
from manual import blocks
from newcomer import SANITIZE

FORCE = "probe/devices/main/force"
CODE, SCENE = (x.text for x in blocks(ROOT / "CONTRIBUTING.md") if "thruster" in x.text)


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    """The `yoke` of a copy of the build that differs only in its kernel."""
    folder = tmp_path_factory.mktemp("thruster")
    for name in "bin", "libexec":
        shutil.copytree(BUILD / name, folder / name, ignore=shutil.ignore_patterns("*.so*"))
    for library in KERNEL.parent.glob("*.so*"):
        (folder / library.relative_to(BUILD)).symlink_to(library)
    table = (ROOT / "kernel/devices/table.c").read_text()
    (folder / "table.c").write_text(table.replace("X(imu)", "X(imu) X(thruster)"))
    (folder / "thruster.c").write_text(CODE)
    parts = "$(BUILD)/obj/kernel/server/main.o $(KERNEL_PARTS) $(UTIL) $(KERNEL_LIBRARIES)"
    rule = f"new: ; $(COMPILE) {folder}/*.c {parts} -o {folder / KERNEL.relative_to(BUILD)}"
    make = "make", "--eval", rule, "new", f"BUILD={BUILD}", f"SANITIZE={SANITIZE}", "WERROR=1"
    subprocess.run(make, cwd=ROOT, env=os.environ | {"MAKEFLAGS": ""}, check=True)
    return folder / YOKE.relative_to(BUILD)


def run(yoke, command, script, *flags, scene=SCENE):
    """Gives the state that the script's last line dumps. `$0` is the command."""
    flags = yoke.scene(scene), "--mode", "lockstep", "--engine", yoke.engine or "mujoco", *flags
    done = yoke.execute(command, "run", *flags, "--", "sh", "-ec", script, command)
    return json.loads(done.stdout.splitlines()[-1])


def check_burn(state, seconds):
    """At half throttle from rest, F = 5 (1 - exp(-t / 0.2)) acts on 2 kg."""
    rise = 1 - math.exp(-seconds / 0.2)
    assert values(state, FORCE) == approx([5 * rise], rel=1e-9)
    assert values(state, "probe/twist")[0] == approx(2.5 * (seconds - 0.2 * rise), rel=0.01)


BURN = "$0 ctl set 'probe/control[main:throttle]=0.5'; $0 ctl step 300; "


def test_dump_shows_its_control_and_its_force(yoke, engine, command):
    state = run(yoke, command, BURN + "$0 dump --json")
    check_burn(state, 0.3)
    assert state["signals"]["probe/control"]["labels"] == ["main:throttle"]


def test_its_keys_check_a_scene(yoke, command):
    for wrong, cause in (
        ("rise_time: 0", "'rise_time' is 0; expected a number above 0"),
        ("rise_tme: 1", "'rise_time'?"),
    ):
        scene = yoke.scene(SCENE.replace("rise_time: 0.2", wrong))
        assert cause in yoke.execute(command, "check", scene, status=2).stderr


def test_python_drives_it(yoke, command):
    program = f"""
import json, yoke
with yoke.attach() as sim:
    sim.claim("probe")[0] = 0.5
    for _ in range(300):
        frame = sim.step()
    print(json.dumps(frame["{FORCE}"].tolist()))
"""
    yoke.environment["PYTHONPATH"] = str(BUILD / "python")
    force = run(yoke, command, f"{sys.executable} {yoke.write('burn.py', program)}")
    assert force == approx([5 * (1 - math.exp(-0.3 / 0.2))], rel=1e-9)


def test_a_snapshot_holds_its_state_and_a_reset_clears_it(yoke, engine, command):
    whole = run(yoke, command, BURN + "$0 ctl snapshot mid; $0 ctl step 100; $0 dump --json")
    restored = run(yoke, command, "$0 ctl restore mid; $0 ctl step 100; $0 dump --json")
    check_burn(restored, 0.4)
    assert restored["signals"] == whole["signals"]
    check_burn(run(yoke, command, BURN + "$0 ctl reset; " + BURN + "$0 dump --json"), 0.3)


def test_a_recording_has_its_signal_and_replays(yoke, command):
    run(yoke, command, BURN + "$0 dump --json", "--record", "burn.mcap")
    assert "every frame is identical" in yoke.execute(command, "replay", "burn.mcap").stdout
    with (yoke.folder / "burn.mcap").open("rb") as file:
        assert any(FORCE.encode() in x.data for *_, x in make_reader(file).iter_messages())


def test_a_saved_world_has_it_with_its_keys(yoke, command):
    run(yoke, command, "$0 ctl save world.sdf; $0 dump --json")
    check_burn(run(yoke, command, BURN + "$0 dump --json", scene=yoke.folder / "world.sdf"), 0.3)
