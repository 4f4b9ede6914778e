"""Measures Yoke against its targets. Each timed case takes turns with its baseline."""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(sys.argv[1]).resolve()
YOKE = BUILD / "bin/yoke"
KERNEL = BUILD / "libexec/yoke/yoke-kernel"
PROGRAMS = BUILD / "bench"
ARM = ROOT / "fixtures/arm.yaml"
NAME = f"bench-{os.getpid()}"
ENVIRONMENT = {**os.environ, "YOKE_NAME": NAME}
ROUNDS = 41
IDLE_SECONDS = 3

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


def show(case: str, figure: float, unit: str, target: float, baseline: float | None = None) -> bool:
    """The target bounds the ratio to the baseline, or without one the figure itself."""
    judged = figure / baseline if baseline else figure
    against = f"{baseline:8.2f} {unit:<3}{judged:6.2f}x" if baseline else " " * 19
    bound = f"{target:g}{'x' if baseline else ' ' + unit}"
    verdict = "met" if judged <= target else "MISSED"
    print(f"{case:<38}{figure:8.2f} {unit:<3}{against}  {bound:>7}  {verdict}", flush=True)
    return judged <= target


def arm_scene(folder: Path, gripper: bool) -> Path:
    """The fixture's arm by itself, with every axis under effort control."""
    urdf = (ROOT / "fixtures/arm.urdf").read_text()
    if not gripper:
        urdf = urdf[: urdf.index("<!-- The gripper")] + "</robot>"
    (folder / "arm.urdf").write_text(urdf)
    scene = {"clock": {"wait_for": ["arm"]}, "objects": {"arm": {"model": "arm.urdf"}}}
    (folder / "arm.yaml").write_text(json.dumps(scene))
    return folder / "arm.yaml"


def time_steps(case: str, gripper: bool, cores: set[int] | None, target: float) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        scene, model = arm_scene(Path(folder), gripper), f"{folder}/arm.mjb"
        run([YOKE, "check", scene], YOKE_MUJOCO_SAVE=model)
        ours, theirs = [], []
        for _ in range(ROUNDS):
            alone = run([PROGRAMS / "mujoco_alone", model], cores).split()
            yoke = run(
                [YOKE, "run", "--quiet", scene, "--", PROGRAMS / "controller"], cores
            ).split()
            if yoke[1:] != alone[1:]:
                sys.exit(f"{case}: the two sides ended in different states")
            ours.append(float(yoke[0]))
            theirs.append(float(alone[0]))
    return show(case, statistics.median(ours), "us", target, statistics.median(theirs))


def time_start() -> bool:
    def once() -> float:
        began = time.clock_gettime(time.CLOCK_MONOTONIC)
        stepped = run([YOKE, "run", "--quiet", ARM, "--", PROGRAMS / "controller", "once"])
        return 1e3 * (float(stepped) - began)

    return show("start to first step", statistics.median(once() for _ in range(ROUNDS)), "ms", 150)


def measure_waiting_kernel() -> list[bool]:
    with subprocess.Popen([KERNEL, "--name", NAME, ARM]) as kernel:
        try:
            run([BUILD / "examples/pick_and_place"])
            process = Path(f"/proc/{kernel.pid}")
            before_ns = int((process / "schedstat").read_text().split()[0])
            time.sleep(IDLE_SECONDS)
            busy_ns = int((process / "schedstat").read_text().split()[0]) - before_ns
            peak_kb = re.findall(r"VmHWM:\s*(\d+)", (process / "status").read_text())[0]
        finally:
            kernel.terminate()
    return [
        show("kernel, peak resident memory", int(peak_kb) * 1024 / 1e6, "MB", 50),
        show("kernel, CPU while waiting", busy_ns / 1e7 / IDLE_SECONDS, "%", 1),
    ]


def is_up() -> bool:
    return subprocess.run([YOKE, "dump"], env=ENVIRONMENT, capture_output=True).returncode == 0


def count_allocations(steps: int) -> int:
    """Those of the kernel and its controller together, from start to exit."""
    environment = ENVIRONMENT | {"LD_PRELOAD": str(PROGRAMS / "count_allocations.so")}
    command: Command = [KERNEL, "--name", NAME, "--steps", str(steps), ARM]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as kernel:
        # Each attempt to attach allocates, so the controller must need only one.
        while kernel.poll() is None and not is_up():
            time.sleep(0.01)
        client = subprocess.run(
            [BUILD / "examples/joint_controller"], env=environment, capture_output=True, text=True
        )
        said = kernel.communicate(timeout=60)[1] + client.stderr
    return sum(map(int, re.findall(r"allocations (\d+)", said)))


def main() -> None:
    one_core = {min(os.sched_getaffinity(0))}
    print(f"{f'medians of {ROUNDS}':<38}{'Yoke':>8}{'MuJoCo':>12}{'ratio':>11}{'target':>9}")
    extra = count_allocations(9000) - count_allocations(1000)
    met = [
        time_steps("lockstep step, 7-axis arm", False, None, 1.2),
        time_steps("  both processes on one core", False, one_core, 2),
        time_steps("  with its gripper", True, None, 1.2),
        time_start(),
        *measure_waiting_kernel(),
        show("allocations in 8000 steady steps", extra, "", 0),
    ]
    print(f"{sum(met)} of {len(met)} targets met")
    handover = statistics.median(float(run([PROGRAMS / "handover"], one_core)) for _ in range(9))
    print(f"On one core, passing the turn there and back costs {handover:.2f} us by itself.")


if __name__ == "__main__":
    main()
