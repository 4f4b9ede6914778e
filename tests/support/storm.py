"""What the tests of tests/stress share. With YOKE_STORM set, they take their long forms."""

import contextlib
import os
import signal
import sys
from pathlib import Path
from typing import NamedTuple

from harness import BUILD, PROGRAMS, wait_until
from robots import cube, two_links

sys.path.insert(0, str(BUILD / "python"))
import yoke as binding

LONG = "YOKE_STORM" in os.environ
STEP = 2**-10
CONTROLLERS = [("controller", 0, "robot"), ("controller", 10 * STEP, "robot/elbow")]
OTHERS = [("writer", 0, "wide"), ("follower", 0), ("observer", 0)]
WALL_DISTANCE = 1


def scene(yoke, camera=False):
    """With a step that is a power of two, the drifter's x equals the time exactly. It is a wall
    that fills the camera's view, so that every depth in an image tells the image's time too."""
    controls = {"a": "effort", "b": {"mode": "effort", "group": "elbow"}}
    whole = two_links(yoke, controls=controls) | {
        "gravity": [0, 0, 0],
        "clock": {"step": STEP, "wait_for": ["robot", "robot/elbow"]},
        "channels": {"wide": {"labels": [f"x{i}" for i in range(200)]}, "spare": {"labels": ["x"]}},
    }
    wall = {"shape": {"box": [0.2, 40, 40]}, "position": [0, 30, 0], "twist": [1, 0, 0, 0, 0, 0]}
    whole["objects"]["drifter"] = cube(**wall)
    if camera:
        lens = {"type": "camera", "width": 32, "height": 24, "fov": 0.05, "rate": 32}
        place = {"base": "fixed", "position": [-0.1 - WALL_DISTANCE, 30, 0]}
        whole["objects"]["rig"] = cube(sensors={"camera": lens}, **place)
    return whole


def spawn_client(yoke, role):
    return yoke.spawn(PROGRAMS / "storm_client", *role, stdin=None, stdout=None)


def kill_process(yoke, process):
    """Kills a process that yoke.spawn started, and checks that it had not ended by itself."""
    process.kill()
    assert process.wait() == -signal.SIGKILL, process.stderr.read()
    for pipe in filter(None, (process.stdin, process.stdout, process.stderr)):
        pipe.close()
    yoke.processes.remove(process)


def descriptors(pid):
    return len(os.listdir(f"/proc/{pid}/fd"))


def inspect(yoke):
    """A read-only client of the live simulation, which is cheaper to ask than `yoke dump`."""

    def live():
        with contextlib.suppress(binding.Error):
            sim = binding.inspect(yoke.name)
            return sim.status().state != "dead" and [sim]

    return wait_until(live, 60)[0]


def claims(sim):
    return {claim for each in sim.status().participants for claim in each.claims}


def await_steps(sim, steps):
    goal = sim.status().steps + steps
    wait_until(lambda: sim.status().steps >= goal, 120)


class Process(NamedTuple):
    pid: int
    name: str
    parent: int
    session: int


def live_process(pid):
    """Its Process, or None once it has ended, even if it is not yet reaped."""
    with contextlib.suppress(OSError):
        name, _, rest = Path(f"/proc/{pid}/stat").read_text().partition("(")[2].rpartition(")")
        state, parent, _, session = rest.split()[:4]
        if state not in "ZX":
            return Process(int(pid), name, int(parent), int(session))
    return None


def session_processes(leader):
    """The session of a process started with start_new_session: its descendants, even orphans."""
    everyone = (live_process(name) for name in os.listdir("/proc") if name.isdigit())
    return [each for each in everyone if each and each.session == leader.pid]


def send(pid, number):
    """Sends a signal to a process that may just have ended."""
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, number)
