"""The rover under a ROS 2 node: how soon its first scan comes, and how fast it then runs."""

import shlex
import statistics
import subprocess
import time

from common import ENVIRONMENT, ROOT, YOKE, run, show
from ros2 import ENDS, NETWORK

ROVER = ROOT / "fixtures/rover.yaml"
ROUNDS, SCANS, PERIOD = 5, 600, 0.1


def seconds_to_first_scan() -> float:
    """The node starts together with the simulation, so its own start and discovery count too."""
    start = time.monotonic()
    command = [str(x) for x in (YOKE, "run", "--quiet", "--ros2", ROVER)]
    with subprocess.Popen(command, env=ENVIRONMENT | NETWORK) as simulation:
        try:
            run([ENDS, "scans", "1"], None, **NETWORK)
            return time.monotonic() - start
        finally:
            simulation.terminate()


def milliseconds_for_a_second() -> float:
    """Time waits for the answer to each scan, so none is skipped."""
    turns = f"--lockstep /cmd_vel --answers /scan --period {PERIOD}"
    flags = ["--mode", "lockstep", "--with", f"{shlex.quote(str(YOKE))} ros2 {turns}"]
    node = [str(ENDS), "scans", str(SCANS + 1)]
    seconds = run([YOKE, "run", "--quiet", ROVER, *flags, "--", *node], None, **NETWORK)
    return 1000 * float(seconds) / (SCANS * PERIOD)


def measure() -> list[bool]:
    first = statistics.median(seconds_to_first_scan() for _ in range(ROUNDS))
    pace = statistics.median(milliseconds_for_a_second() for _ in range(ROUNDS))
    return [
        show("from yoke run to the first /scan", first, "s", 2),
        show("a simulated second, with every scan", pace, "ms", 1000 / 50),
    ]
