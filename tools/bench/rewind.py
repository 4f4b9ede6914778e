"""What the history costs the unthrottled lockstep loop, and how long a seek takes."""

import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from common import ENVIRONMENT, KERNEL, NAME, PROGRAMS, ROOT, YOKE, arm_scene, run, show

ROUNDS = 15
HOUR_STEPS = 3_600_000


def time_steps(folder: Path) -> bool:
    def once(scene: Path) -> float:
        output = run([YOKE, "run", "--quiet", scene, "--", PROGRAMS / "controller"])
        return float(output.split()[0])

    usual, without = arm_scene(folder, gripper=False), folder / "without.yaml"
    without.write_text(json.dumps(json.loads(usual.read_text()) | {"limits": {"history": 0}}))
    pairs = [(once(usual), once(without)) for _ in range(ROUNDS)]
    kept, plain = map(statistics.median, zip(*pairs, strict=True))
    return show("step, with a history; without", kept, "us", 1.03, plain)


def milliseconds(*command: str | Path) -> float:
    began = time.monotonic()
    subprocess.run(command, env=ENVIRONMENT, capture_output=True, check=True, timeout=300)
    return 1e3 * (time.monotonic() - began)


def time_seeks(file: Path) -> list[bool]:
    # These lie just before a checkpoint, and at other distances from one.
    times = [str(x) for x in (3599.999, 1.999, 1800.001, 901.5, 2701.999, 3000.7)]
    with (
        subprocess.Popen([KERNEL, "--name", NAME, ROOT / "fixtures/pendulum.yaml"]) as kernel,
        subprocess.Popen([YOKE, "record", file], env=ENVIRONMENT) as recorder,
    ):
        try:
            while recorder.poll() is None and not file.exists():
                time.sleep(0.01)
            run([YOKE, "ctl", "step", str(HOUR_STEPS)])
            live = max(milliseconds(YOKE, "ctl", "seek", x) for x in times)
        finally:
            kernel.terminate()
    replayed = max(
        milliseconds(YOKE, "replay", file, "--from", x, "--live", "--", "true") for x in times
    )
    return [
        show("slowest seek in a live hour", live, "ms", 1000),
        show("slowest start in an hour's recording", replayed, "ms", 1000),
    ]


def measure() -> list[bool]:
    with tempfile.TemporaryDirectory() as name:
        return [time_steps(Path(name)), *time_seeks(Path(name) / "hour.mcap")]
