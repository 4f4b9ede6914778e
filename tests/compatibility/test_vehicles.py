"""What releases have stored since 0.2.0: devices, air, mountings, kept states and rewound runs.

Values that a release computed are only compared with what is read back from its own files. All
others follow from the scene, so a release with other physics still passes.
"""

import json
import math

import pytest
from mcap.reader import make_reader
from releases import HEADERS, RELEASES, build, run_python, simulate_fmu

from harness import YOKE, values

SINCE = [folder for folder in RELEASES if (folder / "vehicles.yaml").exists()]
pytestmark = pytest.mark.parametrize("release", SINCE, ids=lambda folder: folder.name)

# At the limit of 0.5 m/s and at 1 rad/s, for wheels of radius 0.1 m that are 0.4 m apart.
WHEELS = [(0.5 - 0.2) / 0.1, (0.5 + 0.2) / 0.1]
CURVE = {"rover/control[drive:vx]": 2, "rover/control[drive:wz]": 1}
COS, SIN = math.cos(math.radians(30)), math.sin(math.radians(30))  # of the world's heading


def last_frame(release):
    return json.loads((release / "vehicles.json").read_text())


def assert_has_the_scenes_devices(state, release):
    for path, signal in last_frame(release)["signals"].items():
        if "/sensors/" in path or "/devices/" in path:
            now = state["signals"][path]
            assert (now["labels"], now["units"]) == (signal["labels"], signal["units"]), path
    assert values(state, "mast/sensors/barometer/pressure") == [100020]  # biased and rounded
    assert math.hypot(*values(state, "mast/sensors/compass/field")) == pytest.approx(20**0.5 * 1e-5)
    wind = [-4 * COS, 4 * SIN, 0]
    assert values(state, "mast/sensors/vane/velocity") == pytest.approx(wind, abs=0.1)
    assert values(state, "glider/sensors/laser/range") == pytest.approx([10], abs=0.1)
    # The wing bears most of the weight, where the glider would fall at 10 m/s².
    assert values(state, "glider/twist")[2] > -5 * state["time"] - 0.1
    # The tool rides on the arm, which stands at the 0.5 rad of its keyframe.
    tool = [0.5 * math.cos(0.5), 3 + 0.5 * math.sin(0.5), 1.1]
    assert values(state, "tool/pose")[:3] == pytest.approx(tool, abs=1e-3)


@pytest.mark.parametrize("file", ["vehicles.yaml", "vehicles.sdf"])
def test_the_scene_and_the_saved_world_keep_their_devices(yoke, release, file):
    assert_has_the_scenes_devices(yoke.check(release / file, steps=30), release)


def test_the_snapshot_restores_the_devices(yoke, release):
    script = '$0 ctl restore "$1" >&2; $0 dump --json; $0 ctl step 10 >&2; $0 dump --json'
    command = "sh", "-ec", script, YOKE, release / "vehicles.snapshot"
    done = yoke("run", release / "vehicles.yaml", "--", *command)
    restored, later = map(json.loads, done.stdout.splitlines())
    stored = last_frame(release)
    odometry, pitot = "rover/devices/drive/odometry", "glider/sensors/pitot/speed"
    for path in odometry, pitot, "rover/control", "glider/pose", "mast/sensors/compass/field":
        assert values(restored, path) == pytest.approx(values(stored, path), abs=1e-9), path
    assert_has_the_scenes_devices(later, release)
    assert values(later, "rover/joints/velocity") == pytest.approx(WHEELS, rel=1e-3)
    assert values(later, odometry)[0] == pytest.approx(0.5 * 0.08, rel=0.05)
    assert values(later, pitot) == values(stored, pitot)  # the run had made it stuck


def test_a_controller_in_c_rewinds_and_gets_its_kept_state_back(yoke, release):
    program = build(yoke, release / "vehicles.c", release / "include")
    done = yoke("run", release / "vehicles.yaml", "--", program)
    seen = {"position": 0.02, "end": 0.03, "left": WHEELS[0], "right": WHEELS[1], "copies": 0}
    assert json.loads(done.stdout) == pytest.approx(seen, rel=1e-3)
    program = build(yoke, release / "vehicles.c", HEADERS)
    command = program, "resume", release / "driver.snapshot"
    done = yoke("run", release / "vehicles.yaml", "--", *command)
    assert done.stdout == "in the curve at step 30\n"


def test_a_program_in_python_runs_copies_and_loads_a_recording(yoke, release):
    seen = run_python(yoke, release / "copies.py", release)
    assert seen == {"x": [0.125, 0.5, 0.75], "steps": [128, 256, 256], "furthest": 2080 / 1024}


def test_the_rewound_recording_holds_both_attempts_and_its_files(yoke, release):
    recording = release / "vehicles.mcap"
    frames = list(map(json.loads, yoke("dump", "--file", recording, "--json").stdout.splitlines()))
    steps = {(frame["epoch"], frame["step"]) for frame in frames}
    assert steps == {(0, step) for step in range(16)} | {(1, step) for step in range(10, 31)}
    assert {key: frames[-1][key] for key in last_frame(release)} == last_frame(release)
    done = yoke("replay", recording, "--from", 0, "--live", "--", YOKE, "dump", "--json")
    assert json.loads(done.stdout)["signals"].keys() >= frames[0]["signals"].keys()


def test_a_replay_goes_on_from_a_checkpoint_and_through_a_seek(yoke, release):
    recording = release / "coasting.mcap"
    with recording.open("rb") as stream:
        assert len(list(make_reader(stream).iter_messages("/yoke/checkpoints"))) == 1
    position = 2090 / 1024  # the seek to step 2,048 counts as the 2,081st step
    done = yoke("replay", recording, "--from", position, "--live", "--", YOKE, "dump", "--json")
    state = json.loads(done.stdout)
    assert (state["step"], state["objects"]["ball"]["mass"]) == (2057, 3)
    assert values(state, "ball/pose")[0] == pytest.approx(2057 / 1024)


def test_the_exported_fmu_drives_the_rover(yoke, release, monkeypatch):
    rows = simulate_fmu(yoke, release / "vehicles.fmu", CURVE, monkeypatch)
    speeds = [rows[f"rover/joints/velocity[{side}_axle]"][-1] for side in ("left", "right")]
    assert speeds == pytest.approx(WHEELS, rel=1e-3)
