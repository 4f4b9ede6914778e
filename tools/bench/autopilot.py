"""PX4's lockstep with a stand-in that computes nothing, on a hovering quadrotor and on 30."""

import contextlib
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from common import ENVIRONMENT, PROGRAMS, ROOT, YOKE, Command, run, show

ROUNDS, STEPS, SWARM, STEP_US = 9, 10_000, 30, 4000
EXCHANGE = PROGRAMS / "autopilot_exchange"


@contextlib.contextmanager
def first_line_of(command: Command) -> Iterator[str]:
    """The command runs on meanwhile. Its log, of stand-ins that leave, is shown if it fails."""
    pipe = subprocess.PIPE
    with subprocess.Popen(command, env=ENVIRONMENT, stdout=pipe, stderr=pipe, text=True) as process:
        try:
            assert process.stdout
            line = process.stdout.readline()
            assert line, process.communicate()[1]
            yield line
        finally:
            process.terminate()


def hovering(folder: Path, count: int, *flags: str) -> contextlib.AbstractContextManager[str]:
    """Yields the run's first dump. Without an autopilot, the rotors keep the stand-in's speed."""
    drone = {"model": str(ROOT / "fixtures/drone.sdf")}
    rotors = {"*": {"mode": "rotor", "value": 572}}
    objects = {
        f"drone{i}": {**drone, "controls": rotors, "position": [3 * (i % 6), 3 * (i // 6), 100]}
        for i in range(count)
    }
    scene = {"clock": {"step": STEP_US / 1e6}, "ground": True, "objects": objects}
    (folder / "swarm.yaml").write_text(json.dumps(scene | {"adapters": {"px4": {"port": 0}}}))
    dump_and_stay: Command = ["sh", "-c", '"$0" dump --json && exec sleep 3600', YOKE]
    return first_line_of(
        [YOKE, "run", "--quiet", folder / "swarm.yaml", *flags, "--", *dump_and_stay]
    )


def time_lockstep(folder: Path, count: int) -> float:
    """Microseconds for one vehicle's step."""
    with hovering(folder, count) as dump:
        addresses = filter(None, (x["address"] for x in json.loads(dump)["participants"]))
        ports = [x.rpartition(":")[2] for x in addresses]
        return float(run([EXCHANGE, "answer", str(STEPS // count), *ports])) / count


def time_physics(folder: Path) -> float:
    """The same world's step in a kernel that waits for nobody, less the cost of asking for it."""

    def seconds(steps: int) -> float:
        began = time.perf_counter()
        run([YOKE, "ctl", "step", str(steps)])
        return time.perf_counter() - began

    with hovering(folder, 1, "--no-adapters"):
        return 1e6 * (seconds(STEPS + 1) - seconds(1)) / STEPS


def measure() -> list[bool]:
    with tempfile.TemporaryDirectory() as name, first_line_of([EXCHANGE, "echo"]) as port:
        folder = Path(name)
        rounds = [
            (
                time_lockstep(folder, 1),
                float(run([EXCHANGE, "answer", str(STEPS), port.strip()])),
                time_physics(folder),
                time_lockstep(folder, SWARM),
            )
            for _ in range(ROUNDS)
        ]
    one, echo, physics, each = (statistics.median(x) for x in zip(*rounds, strict=True))
    return [
        show(
            f"an exchange; echo {echo:.1f} + physics {physics:.1f}", one, "us", 1.2, echo + physics
        ),
        show(f"a 4 ms step: {STEP_US / one:.0f} times real time", one, "us", STEP_US / 200),
        show(f"each of {SWARM} vehicles; one alone", each, "us", 1.15, one),
    ]
