"""How the CPU time and peak memory of loading grow: at a usual size, and at 10 and 100 times that.
GROWTH="objects links" picks cases, and GROWTH_ENGINE another engine."""

import json
import math
import os
import resource
import statistics
import struct
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from common import ENVIRONMENT, ROOT, YOKE, Command, show

ROUNDS = 3
MAX_GROWTH = 15  # for ten times the input; caches and sorting make linear work cost more than 10
ENGINE = os.environ.get("GROWTH_ENGINE", "mujoco")
BOX = {"shape": {"box": [0.1, 0.1, 0.1]}}
INERTIAL = (
    "<inertial><mass value='1'/><inertia ixx='1' iyy='1' izz='1' ixy='0' ixz='0' iyz='0'/>"
    "</inertial><collision><geometry><sphere radius='0.01'/></geometry></collision>"
)


def write(file: Path, text: str) -> Path:
    file.write_text(text)
    return file


def scene(folder: Path, **keys: Any) -> Path:
    return write(folder / "scene.yaml", json.dumps(keys))


def grid_position(index: int) -> list[int]:
    return [index % 100, index // 100, 1]


def objects(folder: Path, count: int) -> Path:
    return scene(
        folder, objects={f"o{i}": BOX | {"position": grid_position(i)} for i in range(count)}
    )


def arms(folder: Path, count: int) -> Path:
    arm = {"model": str(ROOT / "fixtures/arm.urdf"), "controls": {"joint1": "effort"}}
    return scene(
        folder, objects={f"o{i}": arm | {"position": grid_position(2 * i)} for i in range(count)}
    )


def sensors(folder: Path, count: int) -> Path:
    box = BOX | {"sensors": {f"s{i}": {"type": "imu"} for i in range(count // 10)}}
    return scene(folder, objects={f"o{i}": box | {"position": grid_position(i)} for i in range(10)})


def channels(folder: Path, count: int) -> Path:
    return scene(folder, channels={f"c{i}": {"labels": ["u", "v"]} for i in range(count)})


def labels(folder: Path, count: int) -> Path:
    return scene(folder, channels={"c": {"labels": [f"u{i}" for i in range(count)]}})


def links(folder: Path, count: int) -> Path:
    """Limbs of ten links on a fixed base."""
    parts = [
        f"<link name='l{i}'>{INERTIAL}</link><joint name='j{i}' type='continuous'>"
        f"<parent link='{f'l{i - 1}' if i % 10 else 'base'}'/><child link='l{i}'/>"
        f"<origin xyz='{0 if i % 10 else i} 0 0.1'/></joint>\n"
        for i in range(count)
    ]
    return write(folder / "r.urdf", f"<robot name='r'><link name='base'/>{''.join(parts)}</robot>")


def overrides(folder: Path, count: int) -> Path:
    """The scene overrides every joint and link, and gives each joint its own control group."""
    robot = {
        "model": links(folder, count).name,
        "joints": {f"j{i}": {"damping": 0.1} for i in range(count)},
        "links": {f"l{i}": {"mass": 2} for i in range(count)},
        "initial": {f"j{i}": 0.1 for i in range(count)},
        "controls": {f"j{i}": {"mode": "effort", "group": f"g{i}"} for i in range(count)},
    }
    return scene(folder, objects={"robot": robot})


def sdf_world(folder: Path, models: int, shapes: int) -> Path:
    link = "".join(
        f"<collision name='c{i}'><pose>0 0 {i} 0 0 0</pose>"
        "<geometry><box><size>0.1 0.1 0.1</size></box></geometry></collision>\n"
        for i in range(shapes)
    )
    parts = "".join(
        f"<model name='m{i}'><static>true</static><pose>{i % 100} {i // 100} 0 0 0 0</pose>"
        f"<link name='l'>{link}</link></model>"
        for i in range(models)
    )
    return write(folder / "w.sdf", f"<sdf version='1.9'><world name='w'>{parts}</world></sdf>")


def triangles(folder: Path, count: int) -> Path:
    """A ball, as binary STL."""
    side = math.isqrt(count // 2)

    def corner(row: int, column: int) -> tuple[float, float, float]:
        down, around = math.pi * (row + 0.5) / (side + 1), math.tau * (column % side) / side
        return math.sin(down) * math.cos(around), math.sin(down) * math.sin(around), math.cos(down)

    faces = [
        struct.pack("<12x9f2x", *corner(r, c), *corner(r + 1, c + k), *corner(r + 1 - k, c + 1))
        for r in range(side)
        for c in range(side)
        for k in (0, 1)
    ]
    (folder / "ball.stl").write_bytes(struct.pack("<80xI", len(faces)) + b"".join(faces))
    return scene(folder, objects={"ball": {"shape": {"mesh": "ball.stl"}}})


CASES: dict[str, tuple[int, Callable[[Path, int], Path]]] = {
    "objects": (20, objects),
    "arms": (2, arms),
    "sensors": (50, sensors),
    "channels": (20, channels),
    "labels": (100, labels),
    "overrides": (30, overrides),
    "links": (30, links),
    "models": (50, lambda folder, count: sdf_world(folder, count, 1)),
    "shapes": (100, lambda folder, count: sdf_world(folder, 10, count // 10)),
    "triangles": (5000, triangles),
}


def cost(command: Command, folder: Path) -> tuple[float, float]:
    """CPU ms and peak MB. GNU time measures the peak, since a child inherits Python's."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    timed: Command = ["time", "--format=%M", f"--output={folder}/peak", *command]
    subprocess.run(timed, env=ENVIRONMENT, stdout=subprocess.DEVNULL, check=True, timeout=600)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return 1000 * seconds, int((folder / "peak").read_text()) / 1024


def costs(file: Path) -> list[float]:
    """The median time and memory of `yoke check`, then those of `yoke run`."""
    check: Command = [YOKE, "check", "--engine", ENGINE, file]
    run: Command = [YOKE, "run", "--engine", ENGINE, "--quiet", "--steps", "0", file]
    rounds = [cost(check, file.parent) + cost(run, file.parent) for _ in range(ROUNDS)]
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


def measure_case(name: str) -> list[bool]:
    usual, make = CASES[name]
    rows = []
    for count in (usual, 10 * usual, 100 * usual):
        with tempfile.TemporaryDirectory() as folder:
            rows.append(costs(make(Path(folder), count)))
        figures = "check {:6.0f} ms {:4.0f} MB, run {:6.0f} ms {:4.0f} MB".format(*rows[-1])
        print(f"{count:>8} {name:<10}{figures}", flush=True)
    met = []
    for what, unit, columns in (("time", "ms", (0, 2)), ("memory", "MB", (1, 3))):
        pairs = [(rows[step + 1][i], rows[step][i]) for step in (0, 1) for i in columns]
        larger, smaller = max(pairs, key=lambda pair: pair[0] / pair[1])
        met.append(show(f"{what}, 10x the {name}, at worst", larger, unit, MAX_GROWTH, smaller))
    return met


def measure() -> list[bool]:
    names = os.environ.get("GROWTH", "").split() or CASES
    return [met for name in names for met in measure_case(name)]
