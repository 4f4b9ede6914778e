"""FMUs at work in a scene."""

import json
import math
import os
import signal
import sys

import pytest

from harness import BUILD, FIXTURES, YOKE, G, values, wait_until
from puppet import FAULTED, STOPPED, Puppet

AWAIT_DRIVE = ("wait_for: []", "wait_for: [drive]")

# In a process of its own, since PythonFMU's library takes over the interpreter that loads it.
FMPY = """
import fmpy, json, os, sys
file, settings = sys.argv[1], json.loads(sys.argv[2])
rows = fmpy.simulate_fmu(file, validate=False, **settings)
print(json.dumps({name: rows[name].tolist() for name in rows.dtype.names}), flush=True)
os._exit(0)
"""


def probe_scene(file, step=0.01, **fmu):
    return {
        "clock": {"step": step},
        "channels": {"bus": {"labels": ["a", "b"], "initial": [1.5, -2]}},
        "fmus": {"probe": {"file": file, "outputs": {"x": []}} | fmu},
    }


def drive(yoke, scene, claim="bus"):
    run = yoke.start(scene)
    return run, Puppet(yoke, claim)


def trace(puppet, path, steps):
    """Item k is what was applied from step k to the next."""
    return [puppet("step", 1) and puppet[path] for _ in range(steps)]


def fmpy(yoke, file, **settings):
    return json.loads(yoke.execute(sys.executable, "-c", FMPY, file, json.dumps(settings)).stdout)


def test_the_fixture_finds_the_fmu_of_a_build_in_another_folder(yoke):
    for name in "motor.yaml", "pendulum.urdf":
        yoke.write(f"fixtures/{name}", (FIXTURES / name).read_text())
    scene = yoke.folder / "fixtures/motor.yaml"
    assert "--path" in yoke("run", scene, "--steps", 10, status=2).stderr
    yoke("run", scene, "--steps", 10, "--path", BUILD)


def test_the_motor_holds_the_pendulum_where_the_torques_balance(yoke, motor_scene):
    _, puppet = drive(yoke, motor_scene(AWAIT_DRIVE), "drive")
    puppet("step", 60000)
    state, torque = yoke.dump(), 0.5 * 6 / 0.4
    assert values(state, "pendulum/joints/position") == pytest.approx([math.asin(torque / G)])
    assert values(state, "motor/control") == pytest.approx([torque, 6 / 0.4])
    assert state["signals"]["motor/control"]["labels"] == ["tau", "i"]
    assert sorted(p["name"] for p in state["participants"]) == ["motor", "puppet"]


def test_an_fmi_2_fmu_gives_what_fmpy_gets(yoke, probes):
    parameters, names = {"x0": 10, "decay": 0.7}, ["x", "steps", "positive"]
    inputs = {"u": "bus/control[a]", "gear": "bus/control[b]"}
    outputs = {name: [] for name in names}
    _, puppet = drive(
        yoke, probe_scene(probes[2], 0.125, parameters=parameters, inputs=inputs, outputs=outputs)
    )
    rows = fmpy(
        yoke,
        probes[2],
        stop_time=5,
        output_interval=0.125,
        start_values=parameters | {"u": 1.5, "gear": -2},
    )
    expected = [list(row) for row in zip(*(rows[name] for name in names), strict=True)]
    assert trace(puppet, "probe/control", 41) == expected
    assert expected[0][0] == 10, "a parameter is set before initialisation"


def test_an_fmi_3_fmu_with_arrays_gives_what_fmpy_gets(yoke, probes):
    outputs = {"x[2]": [], "x[1]": [], "countdown": []}
    _, puppet = drive(
        yoke,
        probe_scene(
            probes[3],
            0.125,
            parameters={"gains": [2, 0.3]},
            inputs={"u": "bus/control"},
            outputs=outputs,
        ),
    )
    rows = fmpy(
        yoke,
        probes[3],
        stop_time=2,
        output_interval=0.125,
        start_values={"gains": "2 0.3", "u": "1.5 -2"},
    )
    expected = [[x[1], x[0], n] for x, n in zip(rows["x"], rows["countdown"], strict=True)]
    assert trace(puppet, "probe/control", 17) == expected


def test_elements_of_an_input_array_with_no_wire_keep_their_start(yoke, probes):
    scene = probe_scene(
        probes[3], 0.5, inputs={"u[2]": "bus/control[b]"}, outputs={"x[1]": [], "x[2]": []}
    )
    _, puppet = drive(yoke, scene)
    assert trace(puppet, "probe/control", 3)[-1] == [3, -2]


def test_time_comes_from_whole_ticks(yoke, probes):
    _, puppet = drive(yoke, probe_scene(probes[2], 1 / 60, outputs={"clock": []}))
    assert trace(puppet, "probe/control", 62)[1:] == [[k * (1 / 60)] for k in range(61)]


def test_outputs_are_held_for_a_period(yoke, probes):
    _, puppet = drive(yoke, probe_scene(probes[2], period=0.03, outputs={"steps": []}))
    assert trace(puppet, "probe/control", 9) == [[k // 3] for k in range(9)]


def test_one_fmu_feeds_another_and_shares_a_channel_with_a_controller(yoke, probes):
    scene = probe_scene(probes[2], 1, parameters={"x0": 4}, outputs={"x": "bus/control[b]"})
    scene["fmus"]["sum"] = {
        "file": probes[2],
        "inputs": {"u": "probe/control[x]"},
        "outputs": {"x": []},
    }
    _, puppet = drive(yoke, scene)
    puppet("draft", 7)
    assert trace(puppet, "sum/control", 4) == [[0], [0], [4], [8]]
    assert puppet["bus/control"] == [7, 4]


def test_runs_and_resets_give_the_same_bits(yoke, motor_scene):
    once = [
        (
            'modelIdentifier="motor"',
            'modelIdentifier="motor" canBeInstantiatedOnlyOncePerProcess="true"',
        )
    ]
    results = []
    for description in ((), once):
        run, puppet = drive(yoke, motor_scene(AWAIT_DRIVE, description=description), "drive")
        for _ in range(3):
            puppet("step", 500)
            results.append(puppet["pendulum/joints/position"] + puppet["motor/control"])
            puppet("reset", "-")
        puppet("stop")
        assert run.wait(30) == 0
    assert results == [results[0]] * 6
    assert not any(yoke.temporary.iterdir())


def test_a_reset_makes_a_fresh_instance(yoke, probes):
    _, puppet = drive(yoke, probe_scene(probes[2], outputs={"steps": []}))
    before = trace(puppet, "probe/control", 5)
    puppet("reset", "-")
    assert trace(puppet, "probe/control", 5) == before


def test_units_of_one_dimension_are_converted(yoke, motor_scene):
    scene = motor_scene(AWAIT_DRIVE, ("[6], units: [V]", "[6000], units: [mV]"))
    assert "multiplied by 0.001" in yoke("check", scene).stderr
    _, puppet = drive(yoke, scene, "drive")
    puppet("step", 2)
    assert puppet["motor/control"][1] == pytest.approx(15 * (1 - math.exp(-0.001 * 0.4 / 0.002)))


def test_a_speed_in_hertz_and_a_difference_of_temperature_are_converted(yoke, motor_scene):
    """The motor takes 10 K as 18 degF, and 2 pi rad/s as 1 Hz; its torque lifts a link in lbf."""
    description = [
        ('<Real unit="V"', '<Real unit="degF" relativeQuantity="true"'),
        ('<Real unit="rad/s"', '<Real unit="1/min"'),
        ('<Real unit="N.m"', '<Real unit="lbf"'),
    ]
    changes = [
        AWAIT_DRIVE,
        (
            "[voltage], initial: [6], units: [V]",
            f"[dT, w], initial: [10, {2 * math.pi}], units: [K, rad/s]",
        ),
        ("[voltage]", "[dT]"),
        ("pendulum/joints/velocity[hinge]", "drive/control[w]"),
        ("pendulum/control[hinge]", "box/control[jet:fx]"),
        (
            "objects:",
            "objects:\n  box: {shape: {sphere: 1}, mass: 2, devices: {jet: {type: force}}}",
        ),
        ("[0, 0, 1.5]", "[0, 9, 1.5]"),
    ]
    refusal = yoke("check", motor_scene(*changes, description=description), status=2).stderr
    assert "'w' is in 1/min and 'drive/control[w]' in rad/s" in refusal
    changes.append(("    inputs:", "    units: {w: Hz}\n    inputs:"))
    _, puppet = drive(yoke, motor_scene(*changes, description=description), "drive")
    puppet("step", 200)
    pounds, before = 0.5 * (18 - 0.5 * 1) / 0.4, puppet["box/twist"][0]
    puppet("step", 100)
    assert puppet["box/twist"][0] - before == pytest.approx(pounds * 0.45359237 * 9.80665 / 2 * 0.1)


def is_held(state):
    names = [participant["name"] for participant in state["participants"]]
    return any(name.endswith(" (failed)") for name in names) and state["state"] == "faulted"


@pytest.mark.parametrize(
    ("version", "parameters", "words"),
    [
        (2, {"failure": "crash"}, "killed by signal 6"),
        (2, {"failure": "exit"}, "exited with status 0"),
        (2, {"failure": "nan"}, "its output 'x' is nan"),
        (2, {"failure": "hang"}, "within its 'timeout' of 2 s"),
        (3, {}, "fmi3DoStep returned Error"),
    ],
)
def test_a_failure_holds_the_world_and_names_the_fmu(yoke, probes, version, parameters, words):
    outputs = {"x" if version == 2 else "x[1]": []}
    scene = probe_scene(probes[version], 1, parameters=parameters | {"fail_at": 5}, outputs=outputs)
    scene["clock"]["wait_for"] = []
    epochs = 2
    if "timeout" in words:
        scene["fmus"]["probe"]["timeout"], epochs = 2, 1
    run = yoke.start(scene)
    for epoch in range(epochs):
        state = yoke.until(
            lambda state, epoch=epoch: (
                state["epoch"] == epoch and state["step"] > 0 and is_held(state)
            )
        )
        assert state["step"] in (5, 6)
        assert words in state["fault"]
        yoke("ctl", "stop" if epoch + 1 == epochs else "reset")
    errors = run.communicate(timeout=30)[1]
    assert errors.count("FMU 'probe' failed at 5 s: ") == epochs
    assert words in errors
    assert not any(yoke.temporary.iterdir())


@pytest.mark.parametrize("mode", ["lockstep", "realtime"])
@pytest.mark.parametrize("victim", ["worker", "parent"])
def test_a_killed_fmu_comes_back_only_with_a_reset(yoke, motor_scene, mode, victim):
    yoke.start(motor_scene(), "--mode", mode, "--rtf", 1)
    state = yoke.until(lambda state: values(state, "motor/control")[0] > 0)
    pid = state["participants"][0]["pid"]
    if victim == "parent":
        with open(f"/proc/{pid}/stat") as status:
            pid = int(status.read().split()[3])
    os.kill(pid, signal.SIGKILL)
    yoke.until(is_held)
    yoke("ctl", "reset")
    yoke.until(lambda state: state["epoch"] == 1 and values(state, "motor/control")[0] > 0)


def test_a_controller_gets_the_fault_of_a_dead_fmu_and_its_reset_recovers(yoke, motor_scene):
    _, puppet = drive(yoke, motor_scene(AWAIT_DRIVE), "drive")
    before = trace(puppet, "motor/control", 5)
    (pid,) = (p["pid"] for p in yoke.dump()["participants"] if p["name"] == "motor")
    os.kill(pid, signal.SIGKILL)
    assert "FMU 'motor' failed at" in puppet("step", 10, expect=FAULTED).error
    puppet("reset", "-")
    assert trace(puppet, "motor/control", 5) == before


def test_an_fmu_outlasts_a_fault_of_the_physics(yoke, motor_scene):
    _, puppet = drive(yoke, motor_scene(AWAIT_DRIVE), "drive")
    before = trace(puppet, "motor/control", 5)
    puppet("draft", 1e20)
    puppet("step", 100, expect=FAULTED)
    puppet("reset", "-")
    assert trace(puppet, "motor/control", 5) == before


def test_an_fmu_can_end_the_simulation(yoke, probes):
    run, puppet = drive(
        yoke, probe_scene(probes[3], 1, parameters={"end_at": 3}, outputs={"x[1]": []})
    )
    puppet("step", 10, expect=STOPPED)
    assert "FMU 'probe' ends the simulation at 4 s" in run.communicate(timeout=30)[1]
    assert run.returncode == 0


@pytest.mark.parametrize("command", ["check", "run"])
def test_a_crash_during_initialisation_ends_the_run(yoke, probes, command):
    scene = yoke.scene(probe_scene(probes[2], parameters={"failure": "at_start"}))
    assert "FMU 'probe' failed to start: it was killed" in yoke(command, scene, status=1).stderr


def test_nothing_unpacked_is_left_when_the_supervisor_is_killed(yoke, motor_scene):
    run = yoke.spawn(YOKE, "run", motor_scene(), "--rtf", 1)
    wait_until(lambda: any(yoke.temporary.iterdir()))
    run.kill()
    wait_until(lambda: not any(yoke.temporary.iterdir()))
