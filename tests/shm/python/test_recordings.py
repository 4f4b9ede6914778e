"""`yoke diff`, `yoke.load` and the pytest fixture, on runs that mechanics predicts."""

import json
import math
import shlex
import sys
import textwrap

import numpy as np
import pytest
import yoke

from harness import EXAMPLES, FIXTURES, ROOT

BALL = {"shape": {"sphere": 0.1}, "mass": 2}


def record(harness, name, steps=100, step=0.001, script=None, objects=None):
    """A ball that falls freely under 10 m/s². `script` maps a step to what is done there."""
    scene = {"gravity": [0, 0, -10], "ground": False, "clock": {"step": step}}
    file = harness.write(f"{name}.yaml", scene | {"objects": objects or {"ball": BALL}})
    with yoke.launch(file, record=harness.folder / name) as sim:
        for done in range(steps):
            (script or {}).get(done, lambda _: None)(sim)
            sim.step()
    return harness.folder / name


def differences(harness, *arguments, status=1):
    return json.loads(harness("diff", *arguments, "--json", status=status).stdout)


def kick(sim):
    sim.set({"ball/twist": np.add(sim.latest()["ball/twist"], [0.5, 0, 0, 0, 0, 0])})


def test_diff_names_the_first_step_and_the_largest_difference(harness):
    plain, again = record(harness, "a"), record(harness, "b")
    kicked = record(harness, "c", script={40: kick})
    assert "agree: compared" in harness("diff", plain, again).stdout
    assert yoke.diff(plain, again) == ""

    found = differences(harness, plain, kicked)
    assert found["first"] | {"time": 0} == {
        "run": 1, "step": 40, "time": 0, "path": "ball/twist", "label": "vx", "values": [0, 0.5]
    }  # fmt: skip
    pose = found["signals"]["ball/pose"]
    assert (pose["label"], pose["unit"], pose["step"], pose["first"]["step"]) == ("x", "m", 100, 41)
    assert pose["largest"] == pytest.approx(0.5 * 0.060)
    assert "first differ at step 40 (0.04 s): ball/twist[vx] is 0 in" in yoke.diff(plain, kicked)

    assert differences(harness, plain, kicked, "--only", "*/pose[z]", status=0)["signals"] == {}
    flags = "--only", "ball/pose", "--only", "ball/twist", "--tolerance", "ball/twist=0.5"
    assert differences(harness, plain, kicked, *flags, "--tolerance", 0.031, status=0)["agree"]
    found = differences(harness, plain, kicked, *flags, "--tolerance", 0.01025)
    assert (found["first"]["path"], found["first"]["step"]) == ("ball/pose", 61)
    assert found["signals"]["ball/twist"]["first"] is None
    assert yoke.diff(plain, kicked, "ball/pose", {"*": 1, "ball/pose[x]": 0.02})
    assert not yoke.diff(plain, kicked, "ball/pose", {"*": 0, "ball/pose[x]": 0.04})

    for arguments, complaint in [
        ((kicked, "--only", "ball/poze"), "did you mean 'ball/pose'"),
        ((kicked, "--tolerance", "bal=1"), "no signal matches 'bal'"),
        ((kicked, "--tolerance", "-1"), "not negative"),
        ((harness.folder / "a.yaml",), "not an MCAP file"),
        (("none.mcap",), "cannot open it"),
        ((), "usage"),
    ]:
        assert complaint in harness("diff", plain, *arguments, status=2).stderr


def test_diff_pairs_steps_by_time_and_run(harness):
    plain, coarse = record(harness, "a"), record(harness, "b", 25, 0.004)
    same_state = {0: lambda sim: sim.reset(), 30: lambda sim: sim.set({"ball/mass": 2})}
    assert yoke.diff(plain, record(harness, "c", script=same_state), tolerance=1e-12) == ""
    flags = "--only", "ball/twist", "--tolerance", 1e-12
    assert differences(harness, plain, coarse, *flags, status=0)["steps"] == 26

    twice = record(harness, "d", 130, script={100: lambda sim: sim.reset()})
    found = differences(harness, plain, twice)
    assert (found["steps"], found["signals"]) == (101, {})
    assert found["extra"] == [{"file": str(twice), "steps": 31, "run": 2, "step": 0, "time": 0}]

    pair = record(harness, "e", objects={"other": BALL | {"position": [5, 0, 0]}, "ball": BALL})
    found = differences(harness, plain, pair)
    assert {x.split("/")[0] for x in found["signals"]} == {"other"}
    assert found["signals"]["other/pose"]["only_in"] == str(pair)
    assert yoke.diff(plain, pair, only="ball") == ""


def test_load_gives_a_row_for_each_step_through_creates_and_resets(harness):
    script = {
        20: lambda sim: sim.create("late", BALL | {"position": [5, 0, 0]}),
        40: kick,
        60: lambda sim: sim.remove("late"),
        80: lambda sim: sim.reset(),
    }
    file = record(harness, "a", script=script)
    run = yoke.load(file)
    assert run.step.tolist() == [*range(81), *range(21)]
    assert np.flatnonzero(run.epoch != run.epoch[0])[0] == 81
    assert run.time == pytest.approx(run.step * 0.001)
    assert run["ball/twist[vz]"] == pytest.approx(-10 * run.time)
    assert np.flatnonzero(run["ball/twist"][:, 0]).tolist() == [*range(40, 81)]
    assert np.flatnonzero(np.isfinite(run["late/pose"]).all(1)).tolist() == [*range(20, 60)]
    assert run["late/twist[vz]"][59] == pytest.approx(-10 * 0.039)
    assert (run.labels("ball/twist")[3], run.units("ball/twist")[3]) == ("wx", "rad/s")
    assert "ball/pose" in run
    assert "ball/poze" not in run
    with pytest.raises(yoke.NotFoundError, match=r"did you mean 'ball/pose'\?$"):
        run["ball/poze"]
    assert list(yoke.load(file, only="late/pose")) == ["late/pose"]
    with pytest.raises(yoke.InvalidError, match="not an MCAP file"):
        yoke.load(harness.folder / "a.yaml")


def test_a_recording_of_the_first_release_loads(harness):
    file = next((ROOT / "tests/compatibility/0.1.0").rglob("*.mcap"))
    last = json.loads(harness("dump", "--file", file, "--json").stdout.splitlines()[-1])
    run = yoke.load(file)
    for path, signal in last["signals"].items():
        expected = [math.nan if x is None else x for x in signal["values"]]
        np.testing.assert_array_equal(run[path][-1], expected)


def test_the_fixture_keeps_what_failed_and_says_how_to_see_it(harness):
    tests = f"""
        import os

        def test_swing(rig):
            sim = rig.launch("{FIXTURES}/pendulum.yaml")
            sim.claim("pendulum")[:] = float(os.environ["TORQUE"])
            for _ in range(20):
                sim.step()
            rig.assert_matches("kept/swing.mcap", tolerance=1e-9)

        def test_program(rig):
            controller = "{EXAMPLES}/joint_controller || true"
            rig.run("{FIXTURES}/arm.yaml", "--steps", 30, "--with", controller)
            assert rig.load().step[-1] == 30 * float(os.environ["TORQUE"])
    """
    harness.write("test_it.py", textwrap.dedent(tests))

    def run_pytest(torque, *flags, status):
        harness.environment |= {"TORQUE": str(torque), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        command = sys.executable, "-m", "pytest", "-p", "yoke.testing", "-q", *flags
        return harness.execute(*command, status=status).stdout

    run_pytest(1, "--yoke-update", status=0)
    assert not (harness.folder / "yoke-failures").exists()
    output = run_pytest(2, status=1)
    assert "step 1 (0.001 s): pendulum/control[hinge] is 1 in kept/swing.mcap, and 2 in" in output
    commands = [shlex.split(x) for x in output.splitlines() if x.startswith("    yoke replay")]
    assert [x[3:] for x in commands] == [["--view", "--ghost", "kept/swing.mcap"], ["--view"]]
    for command in commands:
        assert "identical" in harness(*command[1:3]).stdout
