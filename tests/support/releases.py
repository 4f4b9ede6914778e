"""The folders of the releases, and the ways to run the programs in them."""

import ctypes
import json
import sys

import fmpy
import pytest

from caps import SANITIZED
from harness import BUILD, ROOT, YOKE

RELEASES = sorted(ROOT.glob("tests/compatibility/[0-9]*"))
HEADERS = BUILD / "include"


def build(yoke, source, headers):
    flags = "-std=c11", "-D_GNU_SOURCE", "-Wall", "-Werror", f"-I{headers}"
    linking = f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lyoke"
    sanitizers = ["-fsanitize=address,undefined"] * SANITIZED
    yoke.execute("cc", *flags, *sanitizers, source, *linking, "-o", "program")
    return yoke.folder / "program"


def run_python(yoke, program, argument):
    """Returns what the program prints as JSON."""
    yoke.environment |= {"PYTHONPATH": str(BUILD / "python"), "YOKE_BIN": str(YOKE)}
    return json.loads(yoke.execute(sys.executable, program, argument).stdout)


def simulate_fmu(yoke, fmu, inputs, monkeypatch):
    """Returns the outputs at 0, 0.02 and 0.04 s."""
    folder = fmpy.extract(fmu, yoke.folder / "fmu")
    try:
        ctypes.CDLL(f"{folder}/binaries/linux64/{fmu.stem}.so")
    except OSError as error:
        pytest.skip(f"its library is for another kind of machine: {error}")
    monkeypatch.setenv("YOKE_BIN", str(YOKE))
    return fmpy.simulate_fmu(folder, stop_time=0.04, output_interval=0.02, start_values=inputs)
