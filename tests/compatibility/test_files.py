"""What a release has stored opens whole, also where an engine or processor gives other bits."""

import csv
import io
import json
import math
import os
import re
import shutil
import struct
import zipfile
from pathlib import Path

import pytest
from releases import simulate_fmu

from harness import BUILD, values

STATE = "/pose", "/twist", "/joints/position", "/joints/velocity"


def last_frame(release):
    return json.loads((release / "last_frame.json").read_text())


def assert_is_the_end_of_the_run(state):
    """After 0.04 s of 4 Nm on the wheel, and half of that of 4 N on the ball."""
    assert values(state, "robot/joints/velocity")[0] == pytest.approx(4 / 2 * 0.04, rel=1e-3)
    assert values(state, "ball/twist")[:3] == pytest.approx([1 + 4 / 2 * 0.02, 0, 2 - 10 * 0.04])
    assert values(state, "crate/twist")[2] == pytest.approx(-10 * 0.02)
    assert "crate/links/lid/pose" in state["signals"]
    assert "pill/pose" not in state["signals"]


def assert_same_motion(state, stored, tolerance):
    moving = [path for path in stored["signals"] if path.endswith(STATE)]
    moving = [path for path in moving if "/sensors/" not in path]
    assert len(moving) > 40
    for path in moving:
        assert values(state, path) == pytest.approx(values(stored, path), abs=tolerance), path


def test_the_scene_has_every_signal_that_it_had(yoke, engine, release):
    state = yoke.check(release / "scene.yaml", steps=10)
    for path, signal in last_frame(release)["signals"].items():
        if not path.startswith("crate/"):
            now = state["signals"][path]
            assert (now["labels"], now["units"]) == (signal["labels"], signal["units"]), path
    assert values(state, "ball/twist")[:3] == pytest.approx([1, 0, 2 - 10 * 0.02])
    assert values(state, "post/pose") == pytest.approx([0, 3, 1, 0.5**0.5, 0, 0, 0.5**0.5])
    assert values(state, "news/control") == [0, 6]
    assert state["objects"]["robot"]["mass"] == pytest.approx(7.8)


def test_a_scene_with_a_world_and_an_fmu_loads(yoke, release):
    state = yoke.check(release / "fmus.yaml", "--path", BUILD)
    assert state["signals"]["motor/control"]["labels"] == ["tau", "i"]
    assert "crate" in state["objects"]


def test_the_saved_world_is_as_it_was_left(yoke, engine, release):
    done = yoke("check", release / "world.sdf", "--json")
    assert done.stderr == ""
    assert_is_the_end_of_the_run(state := json.loads(done.stdout))
    assert state["objects"]["egg"]["mass"] == pytest.approx(3)
    for path in "robot/links/lever/pose", "robot/joints/position", "crate/links/lid/pose":
        assert values(state, path) == pytest.approx(values(last_frame(release), path), abs=1e-9)


def from_another_engine_version(snapshot):
    order, count = re.subn(rb"mujoco \d", b"mujoco 0", snapshot[32:], count=1)
    assert count == 1
    checksum = 0xCBF29CE484222325
    for byte in order:
        checksum = (checksum ^ byte) * 0x100000001B3 % 2**64
    return snapshot[:24] + struct.pack("<Q", checksum) + order


@pytest.mark.parametrize("change", [bytes, from_another_engine_version])
def test_the_snapshot_restores_the_state(yoke, engine, release, change):
    snapshot = yoke.write("world.snapshot", change((release / "world.snapshot").read_bytes()))
    yoke.start(release / "scene.yaml", "--no-adapters")
    yoke("ctl", "restore", snapshot)
    assert_is_the_end_of_the_run(state := yoke.dump())
    assert_same_motion(state, last_frame(release), 1e-9)
    assert (state["step"], state["seed"], state["objects"]["egg"]["mass"]) == (20, 7, 3)
    yoke("ctl", "step", 10)  # the push on the ball goes on
    assert values(yoke.dump(), "ball/twist")[:3] == pytest.approx([1.08, 0, 2 - 10 * 0.06])


def test_a_snapshot_finds_the_file_that_an_object_was_made_from(yoke, engine, release):
    yoke.start(release / "scene.yaml", "--no-adapters")
    yoke("ctl", "restore", release / "twin.snapshot")
    robot, twin = (yoke.dump()["objects"][name] for name in ("robot", "twin"))
    assert twin["links"] == robot["links"][: len(twin["links"])] != []


def test_the_recording_exports_every_bit(yoke, release):
    done = yoke("dump", "--file", release / "run.mcap", "--json")
    frames = [json.loads(line) for line in done.stdout.splitlines()]
    assert (done.stderr, {frame["step"] for frame in frames}) == ("", set(range(21)))
    assert {key: frames[-1][key] for key in last_frame(release)} == last_frame(release)
    assert_is_the_end_of_the_run(frames[-1])
    table = yoke("dump", "--file", release / "run.mcap", "--csv", "--only", "ball/twist").stdout
    rows = list(csv.DictReader(io.StringIO(table)))
    assert len(rows) == len(frames)
    for row in rows:
        assert float(row["ball/twist[vz]"]) == pytest.approx(2 - 10 * float(row["time"]))


def test_the_recording_replays_as_far_as_the_bits_allow(yoke, release):
    done = yoke("replay", release / "run.mcap", status=None)
    if done.returncode == 0:
        assert re.fullmatch(r"every frame is identical: \d+ frames, 6 commands\n", done.stdout)
    else:
        difference = re.search(r"differs: recorded (\S+), replayed (\S+)", done.stderr)
        assert difference, done.stderr
        assert math.isclose(*map(float, difference.groups()), rel_tol=1e-6, abs_tol=1e-6)


def test_the_exported_fmu_runs_on_this_yoke(yoke, release, monkeypatch):
    rows = simulate_fmu(yoke, release / "scene.fmu", {"robot/control[axle]": 4}, monkeypatch)
    assert rows["robot/joints/velocity[axle]"] == pytest.approx([0, 0.04, 0.08], rel=1e-3)


def test_files_of_a_later_format_are_refused_as_such(yoke, release):
    def later(name, old, new):
        content, count = re.subn(old, new, (release / name).read_bytes(), count=1)
        assert count == 1
        return yoke.write(name, content)

    def refusal(*command):
        return yoke(*command, status=2).stderr

    assert "version" in refusal("check", later("scene.yaml", b"version: 1", b"version: 99"))
    assert "no version that is known" in refusal("check", later("world.sdf", b'"1.11"', b'"2.0"'))
    recording = later("run.mcap", rb"format\x01\0\0\0\d", b"format\1\0\0\0009")
    assert "it has format '9'" in refusal("dump", "--file", recording)
    assert "it has format '9'" in refusal("replay", recording)
    with zipfile.ZipFile(release / "scene.fmu") as archive:
        manifest = re.sub(rb"^format \d+", b"format 99", archive.read("resources/manifest.txt"))
    resources = yoke.write("resources/manifest.txt", manifest).parent
    assert "'format 99', and this Yoke reads" in refusal("fmu", "--serve", resources)
    yoke.start(release / "scene.yaml", "--no-adapters")
    snapshot = later("world.snapshot", b"YOKESNAP.", b"YOKESNAP\x63")
    assert "version 99" in refusal("ctl", "restore", snapshot)
    with yoke.segment.open("rb") as segment:
        head = segment.read(4096)
    copy = yoke.write("segment", head[:8] + struct.pack("<I", 99) + head[12:])
    os.truncate(copy, yoke.segment.stat().st_size)
    assert "the segment has layout 99" in refusal("dump", "--file", copy)


def test_a_snapshot_that_holds_controls_by_position_says_so(yoke):
    release = Path(__file__).with_name("0.1.0")  # later snapshots hold them by name
    run = yoke.start(release / "scene.yaml", "--no-adapters")
    yoke("ctl", "restore", release / "world.snapshot")
    run.terminate()
    assert "those of 'robot' must be in the order that they then had" in run.communicate()[1]


def test_a_mesh_that_was_saved_as_concave_gets_no_warning(yoke):
    folder = shutil.copytree(Path(__file__).with_name("0.1.0"), yoke.folder / "old")
    text = (folder / "world.sdf").read_text()
    world = yoke.write("old/world.sdf", text.replace("<mesh>", '<mesh yoke:concave="true">'))
    assert world.read_text() != text
    assert yoke("check", world).stderr == ""
