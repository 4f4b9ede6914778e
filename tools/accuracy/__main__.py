"""Runs every experiment on every simulator, and rewrites the results in docs/accuracy.md.

With the argument `flight` or `mechanics`, it rewrites only that part.
"""

import math
import sys
import tempfile
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path

import yoke
from tqdm import tqdm

from . import flight
from .experiments import KINDS
from .on_mujoco import run_mujoco
from .on_pybullet import run_pybullet
from .on_yoke import run_yoke
from .trial import InexpressibleError, Reading, Tracks, Trial

PAGE = Path(__file__).resolve().parents[2] / "docs/accuracy.md"
MARK = "<!-- `make accuracy` writes the rest of this page. -->\n"
FLIGHT = "\n### Flight\n"
STEP = 0.001
SCALES = {"mm": 1e3, "mm/min": 6e4, "%": 100, "°": 180 / math.pi}
SIMULATORS: dict[str, Callable[[Trial, Path, float], Tracks]] = {
    "Yoke `mujoco`": lambda trial, folder, step: run_yoke([trial], "mujoco", folder, step)[0],
    "Yoke `ode`": lambda trial, folder, step: run_yoke([trial], "ode", folder, step)[0],
    "MuJoCo": run_mujoco,
    "PyBullet": run_pybullet,
}
NOT_RUN, DIVERGED = "n/a", "**diverges**"
Cell = Reading | str


def measure(trial: Trial, simulator: str) -> list[Reading] | str:
    try:
        with tempfile.TemporaryDirectory() as folder:
            return trial.judge(SIMULATORS[simulator](trial, Path(folder), STEP))
    except InexpressibleError:
        return NOT_RUN
    except (FloatingPointError, yoke.FaultedError):
        return DIVERGED


def figure(number: float, reading: Reading) -> str:
    """In the reading's unit, to about a hundredth of its tolerance, or five digits if fewer."""
    scale = SCALES.get(reading.unit, 1)
    decimals = 2 - math.floor(math.log10(reading.tolerance * scale) + 0.5)
    return f"{float(f'{round(number * scale, decimals) + 0.0:.5g}'):g}"


def show(cell: Cell) -> str:
    if isinstance(cell, str):
        return cell
    return figure(cell.value, cell) if cell.holds else f"**{figure(cell.value, cell)}**"


def describe(reading: Reading) -> list[str]:
    """The cells that say what was measured, and what it should be."""
    exact = f"{figure(reading.exact, reading)} ± {figure(reading.tolerance, reading)}"
    return [", ".join(filter(None, (reading.quantity, reading.unit))), exact]


def line(title: str, cells: list[Cell]) -> str:
    any_one = next(cell for cell in cells if isinstance(cell, Reading))
    errors = [cell.error if isinstance(cell, Reading) else math.inf for cell in cells]
    to_beat = max(errors[:2]) - any_one.tolerance / 100
    nearer = [name for name, x in list(zip(SIMULATORS, errors, strict=True))[2:] if x < to_beat]
    return f"| {' | '.join([title, *describe(any_one), *map(show, cells), ', '.join(nearer)])} |\n"


def score(results: Sequence[list[Reading] | str]) -> str:
    held = [isinstance(result, list) and all(x.holds for x in result) for result in results]
    return f"{sum(held)} of {len(results) - results.count(NOT_RUN)}"


def heading(*titles: str) -> str:
    return f"\n| {' | '.join(titles)} |\n{'|---' * len(titles)}|\n"


def mechanics_tables() -> str:
    tables, every = "", []
    for kind, experiments in KINDS.items():
        tables += f"\n### {kind}\n"
        tables += heading("experiment", "quantity", "exact", *SIMULATORS, "nearer than Yoke")
        for experiment in tqdm(experiments, kind, disable=None):
            results = [measure(experiment(), simulator) for simulator in SIMULATORS]
            every.append(results)
            for i in range(max(len(x) for x in results if isinstance(x, list))):
                cells = [x if isinstance(x, str) else x[i] for x in results]
                tables += line("" if i else str(experiment.__doc__), cells)
    scores = " | ".join(map(score, zip(*every, strict=True)))
    summary = heading("", *SIMULATORS) + f"| experiments within tolerance | {scores} |\n"
    peers = f"\nThe peers are MuJoCo {version('mujoco')} and PyBullet {version('pybullet')}.\n"
    return summary + peers + tables


def flight_table() -> str:
    engines = "mujoco", "ode"
    table = f"\nJSBSim is version {version('jsbsim')}.\n"
    table += heading("experiment", "quantity", "reference", *(f"Yoke `{x}`" for x in engines))
    for experiment in tqdm(flight.EXPERIMENTS, "Flight", disable=None):
        results = []
        for engine in engines:
            with tempfile.TemporaryDirectory() as folder:
                results.append(experiment(engine, Path(folder)))
        for i, cells in enumerate(zip(*results, strict=True)):
            title = "" if i else str(experiment.__doc__)
            table += f"| {' | '.join([title, *describe(cells[0]), *map(show, cells)])} |\n"
    return table


def main() -> None:
    parts = sys.argv[1:] or ["mechanics", "flight"]
    if not set(parts) <= {"mechanics", "flight"}:
        sys.exit("usage: make accuracy [PARTS='mechanics flight']")
    method, _, results = PAGE.read_text().partition(MARK)
    on_ground, _, in_air = results.partition(FLIGHT)
    results = mechanics_tables() if "mechanics" in parts else on_ground
    results += FLIGHT + (flight_table() if "flight" in parts else in_air)
    PAGE.write_text(method + MARK + results)
    sys.stdout.write(results)


main()
