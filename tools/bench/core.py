"""The lockstep step against a plain mj_step loop, and the kernel's footprint."""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import (
    ARM,
    BUILD,
    ENVIRONMENT,
    KERNEL,
    NAME,
    PROGRAMS,
    YOKE,
    Command,
    arm_scene,
    run,
    show,
)

ROUNDS = 41
IDLE_SECONDS = 3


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


def measure() -> list[bool]:
    one_core = {min(os.sched_getaffinity(0))}
    handover = statistics.median(float(run([PROGRAMS / "handover"], one_core)) for _ in range(9))
    print(f"(on one core, passing the turn there and back costs {handover:.2f} us by itself)")
    extra = count_allocations(9000) - count_allocations(1000)
    return [
        time_steps("lockstep step, 7-axis arm", False, None, 1.2),
        time_steps("  both processes on one core", False, one_core, 2),
        time_steps("  with its gripper", True, None, 1.2),
        time_start(),
        *measure_waiting_kernel(),
        show("allocations in 8000 steady steps", extra, "", 0),
    ]
