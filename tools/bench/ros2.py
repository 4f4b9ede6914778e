"""An image, and a lockstep round trip with a physics step, against bare Fast DDS."""

import json
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from common import ENVIRONMENT, PROGRAMS, YOKE, arm_scene, run, show

ENDS = PROGRAMS / "ros2_ends"
ROUNDS = 5
NETWORK = {"ROS_DOMAIN_ID": "29", "ROS_LOCALHOST_ONLY": "1"}


def medians(one_round: Callable[[], tuple[float, float]]) -> tuple[float, float]:
    ours, bare = zip(*(one_round() for _ in range(ROUNDS)), strict=True)
    return statistics.median(ours), statistics.median(bare)


def images() -> tuple[float, float]:
    ours, bare = (float(run([ENDS, "images", x], None, **NETWORK)) for x in ("yoke", "bare"))
    return ours, bare


def round_trips(scene: Path) -> tuple[float, float]:
    ours, size = run([YOKE, "run", "--quiet", scene, "--", ENDS, "node"], None, **NETWORK).split()
    with subprocess.Popen([ENDS, "echo", size], env=ENVIRONMENT | NETWORK) as echo:
        try:
            return float(ours), float(run([ENDS, "node"], None, **NETWORK).split()[0])
        finally:
            echo.terminate()


def lockstep_scene(folder: Path) -> Path:
    path = arm_scene(folder, gripper=False)
    adapter = {
        "lockstep": "/joint_commands",
        "answers": "/joint_states",
        "period": 0.001,
    }
    path.write_text(json.dumps(json.loads(path.read_text()) | {"adapters": {"ros2": adapter}}))
    return path


def measure() -> list[bool]:
    ours, bare = medians(images)
    met = [show("640x480 image; bare Fast DDS", ours, "µs", 1.2, bare)]
    with tempfile.TemporaryDirectory() as folder:
        scene = lockstep_scene(Path(folder))
        ours, bare = medians(lambda: round_trips(scene))
    return [*met, show("lockstep round trip; Fast DDS echo", ours, "µs", 1.3, bare)]
