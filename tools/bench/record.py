"""What recording every frame costs the unthrottled lockstep loop, in time and in memory."""

import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from common import ENVIRONMENT, KERNEL, NAME, PROGRAMS, YOKE, arm_scene, peak_memory, run, show

ROUNDS = 9
SHORT_RUN, LONG_RUN = 20_000, 400_000


def time_steps(scene: Path, file: Path) -> bool:
    def once(*flags: str | Path) -> float:
        file.unlink(missing_ok=True)
        output = run([YOKE, "run", "--quiet", scene, *flags, "--", PROGRAMS / "controller"])
        return float(output.split()[0])

    pairs = [(once(), once("--record", file)) for _ in range(ROUNDS)]
    plain, recorded = map(statistics.median, zip(*pairs, strict=True))
    run([YOKE, "replay", file])
    return show("step, every frame recorded", recorded, "us", 3, plain)


def measure_memory(scene: Path, file: Path) -> bool:
    def peak_after(steps: int) -> float:
        run([YOKE, "ctl", "step", str(steps)])
        return peak_memory(recorder.pid) / 1e6

    with (
        subprocess.Popen([KERNEL, "--name", NAME, scene]) as kernel,
        subprocess.Popen([YOKE, "record", file], env=ENVIRONMENT) as recorder,
    ):
        try:
            while recorder.poll() is None and not file.exists():
                time.sleep(0.01)
            short, long = peak_after(SHORT_RUN), peak_after(LONG_RUN - SHORT_RUN)
        finally:
            kernel.terminate()
    return show("recorder's memory, run 20x as long", long, "MB", 1.1, short)


def measure() -> list[bool]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        scene = arm_scene(folder, gripper=False)
        return [
            time_steps(scene, folder / "timed.mcap"),
            measure_memory(scene, folder / "long.mcap"),
        ]
