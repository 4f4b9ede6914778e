"""The 7-axis arm, stepped in lockstep from another process: in Yoke, PyBullet and Gazebo. Each
peer's client is in the same language as Yoke's, and the target is only to be the quicker."""

import math
import statistics
import sys
import tempfile
from pathlib import Path

import peers_gazebo as gazebo
from python import time_loop

from common import PROGRAMS, YOKE, arm_scene, run, show

ROUNDS, WARM_UP, STEPS = 5, 1000, 5000
ENGINES = ("dartsim", "bullet-featherstone")

Result = tuple[float, list[float]]  # microseconds a step, and the final positions


def parse(output: str) -> Result:
    microseconds, *positions = map(float, output.split())
    return microseconds, positions


def medians(rounds: list[list[Result]], tolerance: float) -> list[float]:
    for (_, ours), *others in rounds:
        for _, theirs in others:
            if math.dist(ours, theirs) > tolerance:
                sys.exit(f"the loops ended in different states: {ours}, {theirs}")
    return [statistics.median(time for time, _ in side) for side in zip(*rounds, strict=True)]


def against_pybullet(scene: Path) -> list[bool]:
    urdf = scene.with_suffix(".urdf")
    rounds = [[time_loop("yoke", scene), time_loop("pybullet", urdf)] for _ in range(ROUNDS)]
    ours, theirs = medians(rounds, 0.02)
    return [show("Python, against PyBullet", ours, "us", 1, theirs)]


def against_gazebo(scene: Path) -> list[bool]:
    def on_yoke() -> Result:
        controller = [PROGRAMS / "controller", f"--warm-up={WARM_UP}", f"--steps={STEPS}"]
        return parse(run([YOKE, "run", "--quiet", scene, "--", *map(str, controller)]))

    def on_gazebo(engine: str, free: bool) -> Result:
        return parse(gazebo.step(prefix, scene.with_suffix(".urdf"), engine, WARM_UP, STEPS, free))

    try:
        prefix = gazebo.prepare()
    except gazebo.UnavailableError as reason:
        print(f"(Gazebo's rows are skipped: {reason})")
        return []
    engine = min(ENGINES, key=lambda name: on_gazebo(name, free=True)[0])
    print(f"(Gazebo runs on {engine}, the quicker of {' and '.join(ENGINES)})")
    rounds = [
        [on_yoke(), on_gazebo(engine, free=False), on_gazebo(engine, free=True)]
        for _ in range(ROUNDS)
    ]
    ours, lockstep, free = medians(rounds, 1e-4)
    return [
        show("C, against Gazebo over gz-transport", ours, "us", 1, lockstep),
        show("  against Gazebo running free", ours, "us", 1, free),
    ]


def measure() -> list[bool]:
    with tempfile.TemporaryDirectory() as folder:
        scene = arm_scene(Path(folder), gripper=False)
        return against_pybullet(scene) + against_gazebo(scene)
