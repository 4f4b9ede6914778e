"""One Python control loop, on Yoke, on MuJoCo's own binding and over PyBullet's shared memory.

usage: python_loops.py yoke|mujoco|pybullet FILE

Prints microseconds a step, then the final positions.
"""

import importlib
import multiprocessing
import random
import sys
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
import yoke

WARM_UP_STEPS, TIMED_STEPS = 3000, 10000
STIFFNESS = np.array([200, 300, 100, 150, 20, 20, 3.0])
DAMPING = np.array([3, 20, 2, 8, 0.5, 0.5, 0.02])
# Each joint chases a triangle wave, as in workload.c.
TARGETS = [np.full(7, 2e-4 * min(i % 4000, -i % 4000)) for i in range(WARM_UP_STEPS + TIMED_STEPS)]


def report(loop: Callable[[list[Any]], Any]) -> None:
    time.sleep(0.3)  # NumPy's BLAS threads spin for a while after its import
    loop(TARGETS[:WARM_UP_STEPS])
    timed = TARGETS[WARM_UP_STEPS:]
    began = time.perf_counter()
    position = loop(timed)
    print(1e6 * (time.perf_counter() - began) / TIMED_STEPS, *map(float, position))


def on_yoke(scene: str) -> None:
    def loop(targets: list[Any]) -> Any:
        frame = sim.latest()
        for target in targets:
            position, velocity = frame["arm/joints/position"], frame["arm/joints/velocity"]
            torque[:] = STIFFNESS * (target - position) - DAMPING * velocity
            frame = sim.step()
        return frame["arm/joints/position"]

    with yoke.launch(scene) as sim:
        torque = sim.claim("arm")
        report(loop)


def on_mujoco(file: str) -> None:
    """The fastest way to use the binding: its arrays are looked up only once."""

    def loop(targets: list[Any]) -> Any:
        position, velocity, torque = data.qpos, data.qvel, data.qfrc_applied
        for target in targets:
            torque[:] = STIFFNESS * (target - position) - DAMPING * velocity
            mujoco.mj_step(model, data)
        return position

    mujoco = importlib.import_module("mujoco")
    model = mujoco.MjModel.from_binary_path(file)
    data = mujoco.MjData(model)
    report(loop)


def serve_pybullet(key: int, client: Connection) -> None:
    """PyBullet serves from its own thread, until the client writes to the pipe or ends."""
    bullet = importlib.import_module("pybullet")
    client.send(bullet.connect(bullet.SHARED_MEMORY_SERVER, key=key) >= 0)
    client.poll(None)
    bullet.disconnect()


def free_key() -> int:
    """An unused System V key. The server takes the next too, and its default may be in use."""
    taken = {int(row.split()[0]) for row in Path("/proc/sysvipc/shm").read_text().splitlines()[1:]}
    keys = random.sample(range(2**24, 2**30), 9)
    return next(key for key in keys if not taken & {key, key + 1})


def on_pybullet(urdf: str) -> None:
    def loop(targets: list[Any]) -> Any:
        for target in targets:
            position, velocity, _, _ = zip(*bullet.getJointStates(arm, joints), strict=True)
            torque = STIFFNESS * (target - position) - DAMPING * velocity
            bullet.setJointMotorControlArray(arm, joints, bullet.TORQUE_CONTROL, forces=torque)
            bullet.stepSimulation()
        return position

    key, (ours, theirs) = free_key(), multiprocessing.Pipe()
    server = multiprocessing.get_context("spawn").Process(target=serve_pybullet, args=(key, theirs))
    server.start()
    with ours:
        theirs.close()
        bullet = importlib.import_module("pybullet")
        if not ours.recv() or bullet.connect(bullet.SHARED_MEMORY, key=key) < 0:
            sys.exit("cannot reach PyBullet's shared-memory server")
        bullet.setGravity(0, 0, -9.81)
        bullet.setTimeStep(0.001)
        arm = bullet.loadURDF(urdf, useFixedBase=True, flags=bullet.URDF_USE_INERTIA_FROM_FILE)
        joints = list(range(len(STIFFNESS)))
        bullet.setJointMotorControlArray(arm, joints, bullet.VELOCITY_CONTROL, forces=0 * DAMPING)
        report(loop)
        bullet.disconnect()
    server.join()


if __name__ == "__main__":
    {"yoke": on_yoke, "mujoco": on_mujoco, "pybullet": on_pybullet}[sys.argv[1]](sys.argv[2])
