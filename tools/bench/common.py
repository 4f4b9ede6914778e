"""Paths, scenes and output that the benchmarks share."""

import json
import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("YOKE_BUILD", ROOT / "build"))
YOKE = BUILD / "bin/yoke"
KERNEL = BUILD / "libexec/yoke/yoke-kernel"
PROGRAMS = BUILD / "bench"
ARM = ROOT / "fixtures/arm.yaml"
NAME = f"bench-{os.getpid()}"
ENVIRONMENT = {**os.environ, "YOKE_NAME": NAME}

Command = Sequence[str | Path]


def run(command: Command, cores: set[int] | None = None, **variables: str) -> str:
    return subprocess.run(
        command,
        env=ENVIRONMENT | variables,
        preexec_fn=(lambda: os.sched_setaffinity(0, cores)) if cores else None,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
        timeout=300,
    ).stdout


def peak_memory(pid: int) -> int:
    """The process's peak resident memory, in bytes."""
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0])


def show(case: str, figure: float, unit: str, target: float, baseline: float | None = None) -> bool:
    """Prints a row, and returns whether figure / baseline (or else figure) is within target."""
    compared = figure / baseline if baseline else figure
    against = f"{baseline:8.2f} {unit:<3}{compared:6.2f}x" if baseline else " " * 19
    bound = f"{target:g}{'x' if baseline else ' ' + unit}"
    verdict = "met" if compared <= target else "MISSED"
    print(f"{case:<38}{figure:8.2f} {unit:<3}{against}  {bound:>7}  {verdict}", flush=True)
    return compared <= target


def arm_scene(folder: Path, gripper: bool) -> Path:
    """The fixture's arm by itself, with every axis under effort control."""
    urdf = (ROOT / "fixtures/arm.urdf").read_text()
    if not gripper:
        urdf = urdf[: urdf.index("<!-- The gripper")] + "</robot>"
    (folder / "arm.urdf").write_text(urdf)
    scene = {"clock": {"wait_for": ["arm"]}, "objects": {"arm": {"model": "arm.urdf"}}}
    (folder / "arm.yaml").write_text(json.dumps(scene))
    return folder / "arm.yaml"


def arms_scene(folder: Path, count: int) -> Path:
    """`count` arms on a grid, too far apart to touch."""
    arm_scene(folder, gripper=False)
    objects = {
        f"arm{i}": {"model": "arm.urdf", "position": [3 * (i % 10), 3 * (i // 10), 0]}
        for i in range(count)
    }
    scene = {"clock": {"wait_for": list(objects)}, "objects": objects}
    (folder / "arms.yaml").write_text(json.dumps(scene))
    return folder / "arms.yaml"
