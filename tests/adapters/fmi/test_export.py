"""Scenes as FMUs, with FMPy as the master."""

import contextlib
import shutil
import sys
import tempfile
from pathlib import Path

import fmpy
import numpy
import pytest
from fmpy.fmi1 import FMICallException
from fmpy.validation import validate_fmu

from disk import on_small_disk
from harness import FIXTURES, YOKE, G, wait_until
from puppet import Puppet

TORQUE, ANGLE = "pendulum/control[hinge]", "pendulum/joints/position[hinge]"


def export(yoke, scene, *flags):
    file = yoke.folder / "exported.fmu"
    yoke("fmu", scene, "-o", file, *flags)
    return str(file)


@contextlib.contextmanager
def instance(yoke, file):
    """Yields an initialised instance, and the value references by name."""
    description = fmpy.read_model_description(file)
    folder = tempfile.mkdtemp(" 100% ü", dir=yoke.temporary)  # all escaped in its URI
    slave = fmpy.instantiate_fmu(fmpy.extract(file, folder), description)
    try:
        initialise(slave)
        yield slave, {each.name: each.valueReference for each in description.modelVariables}
    finally:
        slave.freeInstance()


def initialise(slave):
    slave.setupExperiment(startTime=0)
    slave.enterInitializationMode()
    slave.exitInitializationMode()


@pytest.mark.parametrize("fixture", ["arm.yaml", "box.yaml", "pendulum.urdf"])
def test_fmpy_finds_no_fault_and_simulates_it(yoke, fixture):
    file = export(yoke, FIXTURES / fixture)
    assert validate_fmu(file) == []
    assert fmpy.simulate_fmu(file, stop_time=0.05)["time"][-1] == pytest.approx(0.05)


def test_the_trajectory_is_that_of_a_direct_run(yoke):
    scene = FIXTURES / "pendulum.yaml"
    inputs = numpy.array(
        [(0, 2.0), (0.25, 2.0), (0.25, -1.0), (0.5, -1.0)], [("time", float), (TORQUE, float)]
    )
    rows = fmpy.simulate_fmu(export(yoke, scene), stop_time=0.5, output_interval=0.01, input=inputs)
    yoke.start(scene)
    puppet = Puppet(yoke, "pendulum")
    assert len(rows) == 51
    for index, row in enumerate(rows):
        assert [row[ANGLE]] == puppet["pendulum/joints/position"]
        assert [row[f"pendulum/links/bob/pose[{axis}]"] for axis in "xyz"] == puppet[
            "pendulum/links/bob/pose"
        ][:3]
        puppet("draft", 2 if index < 25 else -1)
        puppet("step", 10)


def test_adapters_are_left_out_also_beside_fmus(yoke, motor_scene):
    scene = {"objects": {"box": {"shape": {"box": [1, 1, 1]}}}, "adapters": {"absent": {}}}
    fmpy.simulate_fmu(export(yoke, yoke.scene(scene)), stop_time=0.01)
    both = motor_scene(("channels:", "adapters: {absent: }\nchannels:"))
    assert "the adapter 'absent'" in yoke("fmu", both, "-o", "x.fmu").stderr
    fmpy.simulate_fmu(str(yoke.folder / "x.fmu"), stop_time=0.01)


def test_it_carries_the_scene_with_its_models_and_fmus(yoke, motor_scene):
    file = export(yoke, motor_scene(), "--only", "pendulum/joints/position", "--only", "motor")
    for name in ("motor.yaml", "motor.fmu", "pendulum.urdf"):
        (yoke.folder / name).unlink()
    variables = fmpy.read_model_description(file).modelVariables
    assert [(each.name, each.causality, each.unit) for each in variables] == [
        ("drive/control[voltage]", "input", "V"),
        (ANGLE, "output", "rad"),
        ("motor/control[tau]", "output", None),
        ("motor/control[i]", "output", None),
    ]
    rows = fmpy.simulate_fmu(
        file, stop_time=60, output_interval=1, start_values={"drive/control[voltage]": 4}
    )
    assert rows[ANGLE][-1] == pytest.approx(numpy.arcsin(0.5 * 4 / 0.4 / G))


def test_sixty_steps_of_a_sixtieth_make_a_second(yoke):
    file = export(yoke, yoke.scene({"objects": {"ball": {"shape": {"box": [1, 1, 1]}}}}))
    with instance(yoke, file) as (slave, references):
        time = 0
        for _ in range(60):
            slave.doStep(time, 1 / 60)
            time += 1 / 60
        assert slave.getReal([references["ball/twist[vz]"]]) == pytest.approx([-G])


def test_a_reset_clears_a_fault_and_instances_are_independent(yoke):
    file = export(yoke, FIXTURES / "pendulum.yaml")
    with instance(yoke, file) as (one, references), instance(yoke, file) as (other, _):
        with pytest.raises(FMICallException):
            one.setReal([references[TORQUE]], [float("nan")])
        one.setReal([references[TORQUE]], [1e15])
        with pytest.raises(FMICallException):
            one.doStep(0, 0.1)
        one.reset()
        initialise(one)
        for slave in (one, other):
            slave.doStep(0, 0.1)
        assert one.getReal(list(references.values())) == other.getReal(list(references.values()))
        with pytest.raises(FMICallException):
            one.doStep(0, 0.05)


def test_the_failure_of_an_inner_fmu_reaches_the_master(yoke, probes, monkeypatch):
    monkeypatch.setenv("PATH", yoke.environment["PATH"])
    fmu = {"file": probes[2], "parameters": {"failure": "exit"}, "outputs": {"x": []}}
    file = export(yoke, yoke.scene({"fmus": {"probe": fmu}}))
    with instance(yoke, file) as (slave, _), pytest.raises(FMICallException):
        slave.doStep(0, 1)


def test_yoke_runs_its_own_export(yoke):
    file = export(yoke, FIXTURES / "pendulum.yaml")
    direct = yoke.check(FIXTURES / "pendulum.yaml", steps=100)["signals"][
        "pendulum/joints/position"
    ]
    yoke.start(
        {
            "channels": {"c": {"labels": ["v"]}},
            "fmus": {"inner": {"file": file, "outputs": {ANGLE: []}}},
        }
    )
    puppet = Puppet(yoke, "c")
    puppet("step", 101)
    assert puppet["inner/control"] == direct["values"]


def test_the_simulation_ends_with_a_master_that_is_killed(yoke):
    script = "import fmpy, sys; fmpy.simulate_fmu(sys.argv[1], stop_time=1e7, output_interval=1e6)"
    master = yoke.spawn(sys.executable, "-c", script, export(yoke, FIXTURES / "pendulum.yaml"))
    children = Path(f"/proc/{master.pid}/task/{master.pid}/children")
    segment = wait_until(
        lambda: [
            path
            for pid in children.read_text().split()
            for path in Path("/dev/shm").glob(f"yoke.fmu-{pid}-*")
        ]
    )[0]
    master.kill()
    wait_until(lambda: not segment.exists())


def test_yoke_is_found_on_path_or_its_absence_is_explained(yoke, monkeypatch, capfd):
    folder = fmpy.extract(export(yoke, FIXTURES / "box.yaml"), yoke.temporary)
    (yoke.temporary / "resources/program.txt").write_text("/nowhere/yoke")
    monkeypatch.setenv("PATH", str(YOKE.parent))
    fmpy.simulate_fmu(folder, stop_time=0.01)
    monkeypatch.setenv("PATH", "/nowhere")
    with pytest.raises(Exception, match="instantiate"):
        fmpy.simulate_fmu(folder, stop_time=0.01)
    assert "this FMU needs Yoke" in capfd.readouterr().out


def test_bad_input_writes_nothing(yoke):
    scene = Path(shutil.copy(FIXTURES / "box.yaml", yoke.folder))
    for arguments, words in (
        ([scene], "a file to write"),
        ([scene, "-o", scene], "part of the scene"),
        ([scene, "-o", "missing/x.fmu"], "cannot write"),
        ([scene, "-o", "x.fmu", "--only", "nothing"], "matches no signal"),
        ([yoke.write("bad.yaml", "objcts: {}"), "-o", "x.fmu"], "did you mean 'objects'?"),
    ):
        assert words in yoke("fmu", *arguments, status=2).stderr
    assert not list(yoke.folder.glob("*.fmu*"))
    assert scene.read_text() == (FIXTURES / "box.yaml").read_text()


def test_a_full_disk_leaves_an_earlier_fmu_whole(yoke):
    earlier = yoke.write("disk/arm.fmu", b"earlier")
    command = YOKE, "fmu", FIXTURES / "arm.yaml", "-o", "arm.fmu", "--overwrite"
    done = yoke.execute(*on_small_disk(earlier.parent, 8), *command, status=1)
    assert "arm.fmu: cannot write it" in done.stderr
    assert "No space left on device" in done.stderr
    assert (list(earlier.parent.iterdir()), earlier.read_bytes()) == ([earlier], b"earlier")


@pytest.mark.parametrize(("version", "speed"), [(1, -0.002 * G), (2, -0.002 * 3)])
def test_an_fmu_of_0_1_0_keeps_the_step_and_gravity_of_its_export(yoke, version, speed):
    ball = '<worldbody><body><freejoint/><geom size="0.1"/></body></worldbody>'
    yoke.write("a.xml", f'<mujoco><option timestep="0.002" gravity="0 0 -3"/>{ball}</mujoco>')
    file = export(yoke, yoke.scene({"objects": {"a": {"model": "a.xml"}}}))
    folder = fmpy.extract(file, yoke.folder / "fmu")
    manifest = Path(folder, "resources/manifest.txt")
    manifest.write_text(manifest.read_text().replace("format 2", f"format {version}"))
    rows = fmpy.simulate_fmu(folder, stop_time=0.002, output_interval=0.001 * version)
    assert rows["a/twist[vz]"] == pytest.approx(numpy.linspace(0, speed, 4 - version))
