"""What `yoke dump --watch 100` costs an unthrottled lockstep run that keeps two cores busy."""

import os
import shlex
import statistics
import sys
import tempfile
from pathlib import Path

from common import PROGRAMS, YOKE, arm_scene, run, show

ROUNDS, STEPS, RATE = 15, 100_000, 100


def time_step(scene: Path, form: str | None) -> float:
    """Dump's own CPU time counts, since it must share the run's two cores."""
    log = scene.with_name("dump.txt")
    watch = f"exec {shlex.quote(str(YOKE))} dump --watch {RATE} {form} >{shlex.quote(str(log))}"
    watcher = [] if form is None else ["--with", watch]
    output = run(
        [
            YOKE,
            "run",
            "--quiet",
            scene,
            *watcher,
            "--",
            PROGRAMS / "controller",
            f"--steps={STEPS}",
        ],
        set(sorted(os.sched_getaffinity(0))[:2]),
    )
    microseconds = float(output.split()[0])
    if form is not None:
        prints, due = log.read_text().count("lockstep"), RATE * STEPS * microseconds / 1e6
        if prints < 0.9 * due:
            sys.exit(f"dump printed {prints} frames where {due:.0f} were due")
    return microseconds


def measure() -> list[bool]:
    with tempfile.TemporaryDirectory() as folder:
        scene = arm_scene(Path(folder), gripper=False)
        rounds = [[time_step(scene, form) for form in (None, "", "--json")] for _ in range(ROUNDS)]
    alone, tables, lines = (statistics.median(times) for times in zip(*rounds, strict=True))
    return [
        show("arm beside dump --watch 100", tables, "us", 1.05, alone),
        show("  with --json", lines, "us", 1.05, alone),
    ]
