"""A lidar scan against mj_multiRay, an image against bare Embree, and the UAV in real time."""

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
    objects: dict[str, object] = {
        "mast": {"shape": {"sphere": 0.05}, "base": "fixed", "sensors": sensors}
    }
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


def figures(scene: Path, mode: str, *command: Path) -> list[float]:
    cores = set(sorted(os.sched_getaffinity(0))[:2])
    printed = run([YOKE, "run", "--quiet", "--mode", mode, scene, "--", *command], cores)
    return [float(word) for word in printed.split()]


def measure() -> list[bool]:
    with tempfile.TemporaryDirectory() as name:
        box_scene, uav, model = boxes(Path(name)), town(Path(name)), Path(name) / "boxes.mjb"
        run([YOKE, "check", box_scene], YOKE_MUJOCO_SAVE=str(model))
        scan, multi_ray, two, one, hits, their_hits = figures(
            box_scene, "lockstep", PROGRAMS / "optics_trace", model
        )
        if abs(hits - their_hits) > 0.001 * hits:
            sys.exit(f"the scan has {hits:g} points, and mj_multiRay's has {their_hits:g}")
        met = [show("VLP-16 scan of 200 boxes", scan, "ms", 1 / 8, multi_ray)]
        met.append(show("  on two cores against one", two, "ms", TWO_CORES, one))
        for what, scene in ("200 boxes", box_scene), ("the town", uav):
            image, bare, two, one = figures(scene, "lockstep", PROGRAMS / "optics_trace")
            met.append(show(f"640x480 image of {what}, JPEG", image, "ms", 5, bare))
            met.append(show("  rendered on two cores against one", two, "ms", TWO_CORES, one))
        images, clouds, second = figures(uav, "realtime", PROGRAMS / "optics_flight")
    return [
        *met,
        show("UAV: 30 Hz images left out", 100 * images, "%", 0),
        show("UAV: 10 Hz clouds left out", 100 * clouds, "%", 0),
        show("UAV: one simulated second", second, "s", 1.01),
    ]
