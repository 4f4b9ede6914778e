"""The FMUs that the tests run, and ways to spoil them."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from harness import BUILD, FIXTURES

MOTOR = BUILD / "examples/motor.fmu"


@pytest.fixture(scope="session")
def probes(tmp_path_factory):
    """By FMI version. Their libraries and model descriptions are PythonFMU's work."""
    folder = tmp_path_factory.mktemp("probes")
    for version, tool in ((2, "pythonfmu"), (3, "pythonfmu3")):
        script = Path(__file__).parent / f"models/probe{version}.py"
        command = [sys.executable, "-B", "-m", tool, "build", "-f", script, "-d", folder]
        subprocess.run(command, check=True, timeout=120)
    return {version: str(folder / f"Probe{version}.fmu") for version in (2, 3)}


@pytest.fixture
def yoke(yoke):
    """With this Python on PATH, and a TMPDIR of its own."""
    yoke.temporary = yoke.folder / "unpacked"
    yoke.temporary.mkdir()
    yoke.environment["TMPDIR"] = str(yoke.temporary)
    yoke.environment["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    return yoke


@pytest.fixture
def motor_scene(yoke):
    """Writes fixtures/motor.yaml with some of its text replaced, and some of the FMU's."""

    def write(*changes, description=(), extra=None):
        with zipfile.ZipFile(MOTOR) as source:
            files = {name: source.read(name) for name in source.namelist()}
        for old, new in description:
            assert old.encode() in files["modelDescription.xml"]
            files["modelDescription.xml"] = files["modelDescription.xml"].replace(
                old.encode(), new.encode()
            )
        with zipfile.ZipFile(yoke.folder / "motor.fmu", "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in (files | (extra or {})).items():
                if content is not None:
                    archive.writestr(name, content)
        yoke.write("pendulum.urdf", (FIXTURES / "pendulum.urdf").read_text())
        text = (FIXTURES / "motor.yaml").read_text()
        for old, new in ("paths: [../build]", ""), ("package://examples/", ""), *changes:
            assert old in text
            text = text.replace(old, new)
        return yoke.write("motor.yaml", text)

    return write
