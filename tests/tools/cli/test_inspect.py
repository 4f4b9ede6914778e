"""`yoke dump`, `ls` and `ctl`, against a ball that falls freely."""

import csv
import json
import os
import shutil
import signal
import struct
from pathlib import Path

import pytest

from harness import YOKE, G, values

BALL = {"objects": {"ball": {"shape": {"sphere": 0.1}, "mass": 3}}}


@pytest.fixture
def run(yoke):
    process = yoke.start(BALL)
    yoke("ctl", "step", 100)
    yoke.until(lambda state: not state["participants"])
    return process


def lines_of_json(text):
    return [json.loads(line) for line in text.splitlines()]


def listed(yoke):
    return [x for x in json.loads(yoke("ls", "--json").stdout) if x["name"] == yoke.name]


def test_the_table_has_labels_units_and_values(yoke, run):
    lines = [" ".join(line.split()) for line in yoke("dump").stdout.splitlines()]
    assert lines[0].startswith(f"{yoke.name} (mujoco, lockstep) time 0.1 s step 100 waiting")
    assert "vx [m/s] vy [m/s] vz [m/s] wx [rad/s] wy [rad/s] wz [rad/s]" in lines
    assert "ball/twist 0.0000 0.0000 -0.9810 0.0000 0.0000 0.0000" in lines


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("a:x a:y b:x b:y", "c/control [V] x y a 1.0000 2.0000 b 3.0000 4.0000"),
        ("a:x a:y b:x b:z", "c/control a:x 1.0000 V a:y 2.0000 V b:x 3.0000 V b:z 4.0000 V"),
    ],
)
def test_labels_that_fill_a_grid_are_printed_as_a_matrix(yoke, labels, expected):
    channel = {"labels": labels.split(), "initial": [1, 2, 3, 4], "units": ["V"] * 4}
    yoke.start({"channels": {"c": channel}})
    assert " ".join(yoke("dump").stdout.split()).endswith(expected)


def test_csv_and_json_hold_the_same_doubles(yoke, run):
    expected = {"step": 100, "time": 0.1}
    for path, found in yoke.dump()["signals"].items():
        pairs = zip(found["labels"], found["values"], strict=True)
        expected |= {f"{path}[{label}]": value for label, value in pairs}
    [row] = csv.DictReader(yoke("dump", "--csv").stdout.splitlines())
    assert {heading: float(text) for heading, text in row.items()} == expected


def test_odd_labels_survive_csv(yoke):
    yoke.start({"channels": {"c": {"labels": ['a,"b"'], "initial": [4]}}})
    [row] = csv.DictReader(yoke("dump", "--csv").stdout.splitlines())
    assert row['c/control[a,"b"]'] == "4"


def test_only_takes_globs_and_folders_and_corrects_a_slip(yoke, run):
    chosen = yoke.dump("--only", "*/twist", "--only", "ball/links")["signals"]
    assert set(chosen) == {"ball/twist", "ball/links/base/twist", "ball/links/base/pose"}
    assert all(chosen[path] == yoke.dump()["signals"][path] for path in chosen)
    assert "did you mean 'ball/pose'?" in yoke("dump", "--only", "bal/pose", status=2).stderr


def test_history_is_the_newest_frames_oldest_first(yoke, run):
    frames = lines_of_json(yoke("dump", "--json", "--history", 4).stdout)
    assert [frame["step"] for frame in frames] == [97, 98, 99, 100]
    for frame in frames:
        assert values(frame, "ball/twist")[2] == pytest.approx(-G * frame["time"])


def test_history_ends_where_the_frames_do(yoke):
    yoke.start(BALL)
    yoke("ctl", "step", 2)
    done = yoke("dump", "--json", "--history", 10**15)
    assert [frame["step"] for frame in lines_of_json(done.stdout)] == [0, 1, 2]
    assert "keeps only" in done.stderr


def test_watched_frames_are_whole_while_the_kernel_races(yoke):
    yoke.start(BALL | {"gravity": [0, 0, -1e-3]})
    yoke.spawn(YOKE, "ctl", "step", 10**8)
    yoke.until(lambda state: state["step"] > 0)
    frames = lines_of_json(yoke("dump", "--json", "--watch", 1e6, "--count", 3000).stdout)
    assert len(frames) == 3000
    for frame in frames:
        assert values(frame, "ball/twist")[2] == pytest.approx(-1e-3 * frame["time"], abs=1e-7)


def test_a_slow_watch_ends_with_the_simulation_and_shows_its_last_frame(yoke, run):
    watch = yoke.spawn(YOKE, "dump", "--json", "--watch", 0.001)
    assert json.loads(watch.stdout.readline())["participants"] == []
    yoke("ctl", "step")
    yoke("ctl", "stop")
    assert watch.wait(timeout=20) == 0
    last = json.loads(watch.stdout.read())
    assert (last["step"], last["state"]) == (101, "dead")


def test_a_closed_pipe_ends_a_watch_quietly(yoke, run):
    watch = yoke.spawn(YOKE, "dump", "--watch", 100)
    watch.stdout.readline()
    watch.stdout.close()
    assert (watch.wait(timeout=20), watch.stderr.read()) == (0, "")


@pytest.mark.parametrize("words", ["dump --watch 100", "dump --layout", "ls", "help"])
def test_a_full_disk_is_an_error(yoke, run, words):
    with Path("/dev/full").open("w") as full:
        assert "No space left" in yoke(*words.split(), stdout=full, status=1).stderr


def test_the_layout_fits_the_segment(yoke, run):
    layout = yoke.dump("--layout")
    end = 0
    for region in sorted(layout["regions"].values(), key=lambda x: (x["offset"], x["count"])):
        assert region["offset"] >= end
        end = region["offset"] + region["count"] * region["stride"]
    assert end <= yoke.segment.stat().st_size
    assert layout["signals"]["ball/pose"]["size"] == 7
    assert "sensor slots" in yoke("dump", "--layout").stdout


def test_a_copy_reads_as_the_original_did_and_a_cut_one_is_refused(yoke, run):
    copy = shutil.copy(yoke.segment, yoke.folder / "copy")
    state = yoke.dump("--file", copy)
    assert (state["state"], state["signals"]) == ("dead", yoke.dump()["signals"])
    os.truncate(copy, 5000)
    assert "5000 bytes" in yoke("dump", "--file", copy, status=2).stderr


def test_a_copy_in_which_two_signals_share_a_handle_is_refused(yoke, run):
    """The offsets are those of shm/layout/layout.h and shm/layout/catalog.h."""
    copy = bytearray(yoke.segment.read_bytes())
    start, count, stride = struct.unpack_from("<3Q", copy, 40 + 2 * 24)  # REGION_DIRECTORY
    for catalog in range(start, start + count * stride, stride):
        table, signals = struct.unpack_from("<2I", copy, catalog + 88 + 3 * 8)  # TABLE_SIGNALS
        if signals:
            first = catalog + table + 16
            copy[first + 24 : first + 28] = copy[first : first + 4]
    done = yoke("dump", "--file", yoke.write("copy", bytes(copy)), status=2)
    assert "directory is damaged" in done.stderr


def test_a_killed_kernel_leaves_its_last_frame_until_the_next_run(yoke, run):
    before = yoke.dump()
    os.kill(before["pid"], signal.SIGKILL)
    assert run.wait(timeout=20) == 1
    assert f"kept for `yoke dump --name {yoke.name}`" in run.stderr.read()
    assert yoke.dump()["signals"] == before["signals"]
    assert listed(yoke)[0]["state"] == "dead"
    assert "is dead" in yoke("ctl", "stop", status=1).stderr
    yoke("run", yoke.scene(BALL), "--", "true")
    assert not yoke.segment.exists()


def test_ls_lists_a_simulation_until_it_stops(yoke, run):
    [found] = listed(yoke)
    assert (found["state"], found["mode"], found["time"]) == ("waiting", "lockstep", 0.1)
    _heading, row = yoke("ls", "--name", yoke.name).stdout.splitlines()
    assert row.split() == [yoke.name, "waiting", "mujoco", "lockstep", "0.1", "0", found["file"]]
    yoke("ctl", "stop")
    assert listed(yoke) == []
    assert run.wait(timeout=20) == 0


def test_ls_warns_of_a_file_that_is_no_segment(yoke):
    yoke.segment.write_bytes(b"x" * 5000)
    done = yoke("ls", "--json", "--name", yoke.name)
    assert json.loads(done.stdout) == []
    assert "not a Yoke segment" in done.stderr


def test_pause_holds_realtime_and_step_moves_it(yoke):
    yoke.start(BALL, "--mode", "realtime")
    yoke("ctl", "pause")
    paused = yoke.dump()
    yoke("ctl", "step", 3)
    state = yoke.dump()
    assert (state["state"], state["step"]) == ("paused", paused["step"] + 3)
    yoke("ctl", "resume")
    yoke.until(lambda later: later["step"] > state["step"])


def test_reset_takes_a_seed_and_overrides_or_does_nothing(yoke, run):
    assert "bal" in yoke("ctl", "reset", "bal/mass=1", status=2).stderr
    assert yoke.dump()["step"] == 100
    yoke("ctl", "reset", "--seed", 2**64 - 1, "ball/pose=1,-2,3,1,0,0,0", "ball/mass=2")
    state = yoke.dump()
    assert (state["step"], state["epoch"], state["seed"]) == (0, 1, 2**64 - 1)
    assert values(state, "ball/pose") == [1, -2, 3, 1, 0, 0, 0]
