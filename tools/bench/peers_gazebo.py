"""The arm in Gazebo. Gazebo finds its peers by multicast, so it is run in a private network
namespace. Run as a script, this file is that namespace's first process."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from common import BUILD, PROGRAMS, ROOT, Command, run

SYSTEM, CONTROLLER = PROGRAMS / "gazebo_system.so", PROGRAMS / "gazebo_controller"
ISOLATE = ("unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child")
IP = shutil.which("ip") or "/usr/sbin/ip"
HOW_TO_INSTALL = (
    "install g++ and iproute2, run `micromamba create -p DIR -c conda-forge gz-sim=10`, "
    "and then `make bench GAZEBO=DIR`"
)

# Only the physics and the arm's system are loaded: nothing is broadcast, drawn or fetched.
WORLD = """<sdf version="1.9"><world name="bench">
  <physics type="ignored">
    <max_step_size>0.001</max_step_size><real_time_factor>0</real_time_factor>
  </physics>
  <gravity>0 0 -9.81</gravity>
  <plugin filename="gz-sim-physics-system" name="gz::sim::systems::Physics">
    <include_entity_names>false</include_entity_names>
  </plugin>
  <model name="arm">
    <include merge="true"><uri>{urdf}</uri></include>
    <joint name="mount" type="fixed"><parent>world</parent><child>base</child></joint>
    <plugin filename="{system}" name="Lockstep">{settings}</plugin>
  </model>
</world></sdf>"""


class UnavailableError(Exception):
    pass


def prepare() -> Path:
    """Finds Gazebo's prefix, and builds the system and the controller against it."""
    named = os.environ.get("GAZEBO")
    program = shutil.which("gz", path=f"{named}/bin" if named else None)
    if not program:
        where = f"in {named}/bin" if named else "on PATH"
        raise UnavailableError(f"there is no gz {where}; to have one: {HOW_TO_INSTALL}")
    trial = subprocess.run([*ISOLATE, IP, "link"], capture_output=True, text=True)
    if trial.returncode != 0:
        raise UnavailableError(f"it cannot have a network namespace: {trial.stderr.strip()}")
    prefix, build = Path(program).resolve().parents[1], os.path.relpath(BUILD, ROOT)
    programs = [os.path.relpath(path, ROOT) for path in (SYSTEM, CONTROLLER)]
    run(["make", "-C", ROOT, f"BUILD={build}", f"GAZEBO={prefix}", *programs], MAKEFLAGS="")
    return prefix


def step(prefix: Path, urdf: Path, engine: str, warm_up: int, steps: int, free: bool) -> str:
    """Returns the controller's output. With `free`, the controller runs in Gazebo's server."""
    settings = f"<warm_up>{warm_up}</warm_up><steps>{steps}</steps>" if free else ""
    world = urdf.with_name("world.sdf")
    world.write_text(WORLD.format(urdf=urdf, system=SYSTEM, settings=settings))
    server = ["gz", "sim", "-s", "-r", "-v", "1", "--iterations", str(warm_up + steps + 1)]
    server += ["--physics-engine", f"gz-physics-{engine}-plugin", str(world)]
    controller = [str(CONTROLLER), f"--warm-up={warm_up}", f"--steps={steps}"]
    job = {
        "commands": [server] if free else [server, controller],
        "environment": {
            "PATH": f"{prefix}/bin:{os.defpath}",
            "HOME": str(urdf.parent),
            "GZ_IP": "127.0.0.1",
        },
    }
    return run([*ISOLATE, sys.executable, __file__, json.dumps(job)])


def run_isolated(commands: list[Command], environment: dict[str, str]) -> None:
    """Returns when any command ends. The end of the PID namespace then kills the others."""
    if run([IP, "-brief", "link", "show", "up"]):
        sys.exit("Gazebo is run only in a new network namespace, where no interface is up")
    run([IP, "link", "set", "lo", "up"])
    children = [subprocess.Popen(x, env=environment, stdin=subprocess.PIPE) for x in commands]
    os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT)
    if (statuses := [child.poll() for child in children])[0] != 0:
        sys.exit(f"Gazebo and its controller stopped short, with the statuses {statuses}")


if __name__ == "__main__":
    run_isolated(**json.loads(sys.argv[1]))
