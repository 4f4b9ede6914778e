"""How late realtime steps begin at 1 kHz, against a loop that only calls clock_nanosleep."""

import os
import statistics
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import NAME, PROGRAMS, YOKE, Command, arm_scene, run, show

ROUNDS, ROUND_STEPS, MINUTE_STEPS = 7, 3000, 60000
PRIORITY = "50"
TICKS = PROGRAMS / "realtime_ticks"


def run_ticks(prefix: Command, steps: int, *words: str) -> list[float]:
    """The median and 99th percentile of lateness, and the drift, in microseconds."""
    return [float(word) for word in run([*prefix, TICKS, "--steps", str(steps), *words]).split()]


def time_alternately(yoke: Command, bare: Command) -> tuple[list[float], list[float]]:
    """For Yoke and for the bare loop: the medians, over the rounds, of what run_ticks gives."""
    rounds = [
        (run_ticks(yoke, ROUND_STEPS), run_ticks(bare, ROUND_STEPS, "bare")) for _ in range(ROUNDS)
    ]
    ours, theirs = (
        [statistics.median(figure) for figure in zip(*side, strict=True)]
        for side in zip(*rounds, strict=True)
    )
    print(f"(the median lateness is {ours[0]:.1f} us against {theirs[0]:.1f} us)")
    return ours, theirs


def time_side_by_side(yoke: Command) -> tuple[float, float, float]:
    """Runs both in the same minute, since a virtual machine's stalls vary tenfold over time."""
    with ThreadPoolExecutor() as threads:
        bare = threads.submit(run_ticks, [], MINUTE_STEPS, "bare")
        _, p99, drift = run_ticks(yoke, MINUTE_STEPS)
        return p99, bare.result()[1], drift


def measure_with_options(yoke: Command) -> list[bool]:
    cpu = str(max(os.sched_getaffinity(0)))
    options = ["--cpu", cpu, "--priority", PRIORITY, "--lock-memory"]
    trial = subprocess.run([*yoke, *options, "--steps", "1"], capture_output=True, text=True)
    if trial.returncode != 0:
        print(f"(the row with SCHED_FIFO is skipped: {trial.stderr.strip()})")
        return []
    ours, theirs = time_alternately(
        [*yoke, *options, "--"], ["taskset", "--cpu-list", cpu, "chrt", "--fifo", PRIORITY]
    )
    return [show("  pinned, SCHED_FIFO, locked", ours[1], "us", 1.2, theirs[1])]


def measure() -> list[bool]:
    with tempfile.TemporaryDirectory() as folder:
        scene = arm_scene(Path(folder), gripper=False)
        yoke: Command = [YOKE, "run", "--quiet", "--name", NAME, "--mode", "realtime", scene]
        ours, theirs = time_alternately([*yoke, "--"], [])
        p99, bare_p99, drift = time_side_by_side([*yoke, "--"])
        return [
            show("p99 lateness at 1 kHz", ours[1], "us", 1.2, theirs[1]),
            show("  over one minute, side by side", p99, "us", 1.2, bare_p99),
            show("  drift in that minute", abs(drift), "us", 100),
            *measure_with_options(yoke),
        ]
