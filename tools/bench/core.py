"""The kernel's footprint: start-up time, memory, idle CPU time and allocations."""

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
    arms_scene,
    peak_memory,
    run,
    show,
)

ROUNDS = 41
IDLE_SECONDS = 3


def time_start() -> bool:
    def once() -> float:
        began = time.monotonic()
        run([YOKE, "run", "--quiet", ARM, "--", PROGRAMS / "controller", *one_step])
        return 1e3 * (time.monotonic() - began)

    one_step = ["--warm-up=0", "--steps=1", "arm"]

    return show(
        "start, one step and exit", statistics.median(once() for _ in range(ROUNDS)), "ms", 150
    )


def measure_waiting_kernel() -> list[bool]:
    with subprocess.Popen([KERNEL, "--name", NAME, ARM]) as kernel:
        try:
            run([BUILD / "examples/pick_and_place"])
            process = Path(f"/proc/{kernel.pid}")
            before_ns = int((process / "schedstat").read_text().split()[0])
            time.sleep(IDLE_SECONDS)
            busy_ns = int((process / "schedstat").read_text().split()[0]) - before_ns
            peak = peak_memory(kernel.pid)
        finally:
            kernel.terminate()
    return [
        show("kernel, peak resident memory", peak / 1e6, "MB", 50),
        show("kernel, CPU while waiting", busy_ns / 1e7 / IDLE_SECONDS, "%", 1),
    ]


def is_up() -> bool:
    return subprocess.run([YOKE, "dump"], env=ENVIRONMENT, capture_output=True).returncode == 0


def count_allocations(steps: int) -> int:
    """Heap allocations of the kernel and its controller together, from start to exit."""
    environment = ENVIRONMENT | {"LD_PRELOAD": str(PROGRAMS / "count_allocations.so")}
    command: Command = [KERNEL, "--name", NAME, "--steps", str(steps), ARM]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as kernel:
        # Each attempt to attach allocates, so start the controller only once the kernel is up.
        while kernel.poll() is None and not is_up():
            time.sleep(0.01)
        client = subprocess.run(
            [BUILD / "examples/joint_controller"], env=environment, capture_output=True, text=True
        )
        output = kernel.communicate(timeout=60)[1] + client.stderr
    counts = re.findall(r"allocations (\d+)", output)
    if len(counts) < 2:
        sys.exit(f"the kernel and its controller did not both count their allocations: {output}")
    return sum(map(int, counts))


def memory_with(folder: Path, arms: int) -> float:
    """The kernel's peak memory in kB, after enough steps to have used every frame slot."""
    with subprocess.Popen([KERNEL, "--name", NAME, arms_scene(folder, arms)]) as kernel:
        try:
            run([PROGRAMS / "controller", "--warm-up=0", "--steps=200"])
            return peak_memory(kernel.pid) / 1e3
        finally:
            kernel.terminate()


def measure_memory_per_arm() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        one, ten, hundred = (memory_with(Path(folder), arms) for arms in (1, 10, 100))
    return show(
        "memory for each of 100 arms; of 10", (hundred - ten) / 90, "kB", 1.15, (ten - one) / 9
    )


def measure() -> list[bool]:
    extra = count_allocations(9000) - count_allocations(1000)
    return [
        time_start(),
        *measure_waiting_kernel(),
        measure_memory_per_arm(),
        show("allocations in 8000 steady steps", extra, "", 0),
    ]
