"""Images and lidar sweeps against bare Embree packets, and the UAV in real time."""

import json
import math
import os
import random
import sys
import tempfile
from pathlib import Path

from common import PROGRAMS, ROOT, YOKE, run, show

TWO_CORES = 0.65  # target share of the time on one core: half, plus waking the second thread


def boxes(folder: Path) -> Path:
    """200 boxes on the ground, round a camera and a VLP-16 on a mast."""
    rng = random.Random(1)
    sensors = {
        "camera": {"type": "camera", "fov": 1.57, "position": [0, 0, 1.5]},
        "lidar": {"type": "lidar", "preset": "vlp16", "position": [0, 0, 1.5]},
    }
    mast = {"shape": {"sphere": 0.05}, "color": [0, 0, 0, 0], "base": "fixed", "sensors": sensors}
    objects: dict[str, object] = {"mast": mast}
    for i in range(200):
        size, distance = [rng.uniform(1, 4) for _ in range(3)], rng.uniform(8, 50)
        objects[f"box{i}"] = {
            "shape": {"box": size},
            "base": "fixed",
            "position": [distance * math.cos(i), distance * math.sin(i), size[2] / 2],
            "rpy": [0, 0, rng.uniform(0, math.pi)],
            "texture": str(ROOT / "fixtures/uav/brick.png"),
        }
    (folder / "boxes.yaml").write_text(json.dumps({"ground": True, "objects": objects}))
    return folder / "boxes.yaml"


def town(folder: Path) -> Path:
    """The UAV fixture without its adapters, which would listen on a port."""
    text = (ROOT / "fixtures/uav.yaml").read_text().split("adapters:")[0]
    (folder / "uav").symlink_to(ROOT / "fixtures/uav")
    (folder / "uav.yaml").write_text(text)
    return folder / "uav.yaml"


def workcells(folder: Path) -> Path:
    """256 copies of the arm beside a table and some parts, seen from above by a depth camera."""
    camera = {"type": "camera", "width": 64, "height": 64, "depth_only": True}
    mast = {"shape": {"sphere": 0.05}, "color": [0, 0, 0, 0], "base": "fixed"}
    objects: dict[str, object] = {
        "arm": {"model": str(ROOT / "fixtures/arm.urdf")},
        "table": {"shape": {"box": [0.6, 1, 0.3]}, "base": "fixed", "position": [0.6, 0, 0.15]},
        "mast": mast
        | {"position": [1.5, 0, 1.3], "rpy": [0, 0.6, math.pi], "sensors": {"camera": camera}},
    }
    for i in range(3):
        objects[f"part{i}"] = {"shape": {"box": [0.1] * 3}, "position": [0.6, 0.3 * i - 0.3, 0.35]}
    scene = {"copies": 256, "ground": True, "objects": objects}
    (folder / "workcells.yaml").write_text(json.dumps(scene))
    return folder / "workcells.yaml"


def figures(scene: Path, mode: str, *command: Path | str) -> list[float]:
    cores = set(sorted(os.sched_getaffinity(0))[:2])
    printed = run([YOKE, "run", "--quiet", "--mode", mode, scene, "--", *command], cores)
    return [float(word) for word in printed.split()]


def capture(case: str, scene: Path, sensor: str, target: float) -> list[bool]:
    ours, bare, scenery, hits, their_hits, *cores = figures(
        scene, "lockstep", PROGRAMS / "optics_trace", sensor
    )
    if abs(hits - their_hits) > 0.001 * hits:
        sys.exit(f"{case}: {hits:g} of Yoke's rays hit, and {their_hits:g} of the baseline's")
    met = [show(case, ours, "ms", target, bare)]
    if cores:
        print(f"  (packets at the static scenery alone: {scenery:.2f} ms, {ours / scenery:.2f}x)")
        met.append(show("  on two cores against one", cores[0], "ms", TWO_CORES, cores[1]))
    return met


def measure() -> list[bool]:
    with tempfile.TemporaryDirectory() as name:
        box_scene, uav = boxes(Path(name)), town(Path(name))
        met = [
            *capture("640x480 image of 200 boxes, JPEG", box_scene, "camera", 1.8),
            *capture("640x480 image of the town, JPEG", uav, "camera", 1.8),
            *capture("64x64 depth of each of 256 copies", workcells(Path(name)), "camera", 1.5),
            *capture("VLP-16 sweep of 200 boxes", box_scene, "lidar", 1.3),
            *capture("VLP-16 sweep of the town", uav, "velodyne", 1.3),
        ]
        images, clouds, second = figures(uav, "realtime", PROGRAMS / "optics_flight")
    return [
        *met,
        show("UAV: 30 Hz images left out", 100 * images, "%", 0),
        show("UAV: 10 Hz clouds left out", 100 * clouds, "%", 0),
        show("UAV: one simulated second", second, "s", 1.01),
    ]
