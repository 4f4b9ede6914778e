"""A Python control loop against the same on MuJoCo's own binding and on PyBullet."""

import math
import statistics
import sys
import tempfile
from pathlib import Path

from common import BUILD, YOKE, arm_scene, run, show

ROUNDS = 15
LOOPS = Path(__file__).with_name("python_loops.py")


def time_loop(simulator: str, file: Path) -> tuple[float, list[float]]:
    output = run([sys.executable, LOOPS, simulator, file], PYTHONPATH=str(BUILD / "python"))
    # PyBullet prints lines of its own.
    (line,) = (line for line in output.splitlines() if line[:1].isdigit())
    microseconds, *positions = map(float, line.split())
    return microseconds, positions


def measure() -> list[bool]:
    with tempfile.TemporaryDirectory() as folder:
        scene, model = arm_scene(Path(folder), gripper=False), Path(folder, "arm.mjb")
        run([YOKE, "check", scene], YOKE_MUJOCO_SAVE=str(model))
        files = {"yoke": scene, "mujoco": model, "pybullet": scene.with_suffix(".urdf")}
        rounds = [[time_loop(*case) for case in files.items()] for _ in range(ROUNDS)]
    for (_, ours), (_, mujoco), (_, bullet) in rounds:
        if math.dist(ours, mujoco) > 1e-12 or math.dist(ours, bullet) > 0.02:
            sys.exit(f"the loops ended in different states: {ours}, {mujoco}, {bullet}")
    times = [statistics.median(results[i][0] for results in rounds) for i in range(len(files))]
    return [
        show("Python loop, against MuJoCo's binding", times[0], "us", 1.2, times[1]),
        show("  against PyBullet's shared memory", times[0], "us", 1 / 2.5, times[2]),
    ]
