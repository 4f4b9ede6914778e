"""One closed loop over many copies of a model, on Yoke and on each peer. copies.py runs this as
`copies_loops.py SIMULATOR` and writes it a line for each request:

    start MODEL COPIES VARIANT   answers with the first copies' joint positions after four actions
    run ACTIONS                  answers with the seconds that so many actions took
"""

import contextlib
import itertools
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Loop = Iterator[Array]  # each item takes one action in every copy, and is their joint positions

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"
CORES = len(os.sched_getaffinity(0))


@dataclass
class Task:
    """Each motor follows a wave of its own, with feedback from its joint."""

    name: str
    copies: int

    def __post_init__(self) -> None:
        self.file = FIXTURES / f"{self.name}.xml"
        # The driven joints begin at `first` in MuJoCo's qpos and qvel.
        self.steps, self.period, self.motors, self.first = {
            "ant": (5, 0.05, 8, (7, 6)),
            "cartpole": (1, 0.02, 1, (0, 0)),
        }[self.name]
        phases = np.random.default_rng(0).uniform(0, 2 * np.pi, (self.copies, self.motors))
        self.waves = [0.6 * np.sin(phases + 2 * np.pi * i / 16) for i in range(16)]

    def driven(self, qpos: Array, qvel: Array) -> tuple[Array, Array]:
        position, velocity = self.first
        return qpos[:, position:][:, : self.motors], qvel[:, velocity:][:, : self.motors]


def control(wave: Array, position: Array, velocity: Array) -> Array:
    return wave - 0.3 * position - 0.03 * velocity


def on_yoke(task: Task, variant: str) -> Loop:
    import yoke

    with yoke.launch(task.file, copies=task.copies, period=task.period) as simulation:
        draft, frame = simulation.claim(task.name), simulation.latest()
        paths = f"{task.name}/joints/position", f"{task.name}/joints/velocity"
        driven = np.s_[:, task.first[1] : task.first[1] + task.motors]
        for wave in itertools.cycle(task.waves):
            position, velocity = frame.view(paths[0])[driven], frame.view(paths[1])[driven]
            yield position
            draft[:] = control(wave, position, velocity)
            frame = simulation.step()


def on_rollout(task: Task, variant: str) -> Loop:
    """With a pool that lasts, arrays that are used again, and no checks."""
    import mujoco  # type: ignore[import-untyped]
    from mujoco import rollout

    model, threads = mujoco.MjModel.from_xml_path(str(task.file)), CORES * (variant == "threads")
    models, data = [model] * task.copies, [mujoco.MjData(model) for _ in range(threads or 1)]
    kind = mujoco.mjtState.mjSTATE_FULLPHYSICS
    state = np.empty((task.copies, mujoco.mj_stateSize(model, kind)))
    mujoco.mj_getState(model, data[0], state[0], kind)
    state[:] = state[0]
    controls = np.empty((task.copies, task.steps, model.nu))
    states = np.empty((task.copies, task.steps, state.shape[1]))
    position, velocity = task.driven(state[:, 1:], state[:, 1 + model.nq :])  # after the time
    with rollout.Rollout(nthread=threads) as pool:
        for wave in itertools.cycle(task.waves):
            yield position
            controls[:] = control(wave, position, velocity)[:, None]
            pool.rollout(
                models, data, state, controls, skip_checks=True, nstep=task.steps, state=states
            )
            state[:] = states[:, -1]


def on_mjbatch(task: Task, variant: str) -> Loop:
    import mujoco
    from mjbatch import Batch  # type: ignore[import-not-found]

    model = mujoco.MjModel.from_xml_path(str(task.file))
    batch = Batch(model, task.copies, num_threads=CORES if variant == "threads" else 1)
    position, velocity = task.driven(batch.bind("qpos"), batch.bind("qvel"))
    controls = batch.bind("ctrl")
    for wave in itertools.cycle(task.waves):
        yield position
        controls[:] = control(wave, position, velocity)
        batch.step(nstep=task.steps)


def on_envpool(task: Task, variant: str) -> Loop:
    """Its own tasks with the fixtures as their files, without noise, extra work or an end. The
    asynchronous variant steps one half of the copies while Python serves the other."""
    import envpool  # type: ignore[import-not-found]

    kind = {"ant": "Ant-v4", "cartpole": "InvertedPendulum-v4"}[task.name]
    options = {"exclude_current_positions_from_observation": False} if task.name == "ant" else {}
    parts = 2 if variant == "asynchronous" else 1
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "mujoco").mkdir()
        Path(folder, "mujoco/assets_gym").symlink_to(FIXTURES)
        pool = envpool.make_gymnasium(
            kind,
            base_path=folder,
            xml_file=task.file.name,
            num_envs=task.copies,
            batch_size=task.copies // parts,
            num_threads=CORES,
            frame_skip=task.steps,
            post_constraint=False,
            reset_noise_scale=0.0,
            healthy_z_min=-1e9,
            healthy_z_max=1e9,
            max_episode_steps=10**9,
            **options,
        )
    pool.async_reset()
    for wave in itertools.cycle(task.waves):
        for part in range(parts):
            state, *_, info = pool.recv()
            half = (state.shape[1] + 1) // 2
            position, velocity = task.driven(state[:, :half], state[:, half:])
            if part == 0:
                yield position
            pool.send(control(wave[info["env_id"]], position, velocity), info["env_id"])


def main() -> None:
    with contextlib.ExitStack() as running:
        for request, *words in map(str.split, sys.stdin):
            if request == "start":
                running.close()
                loop = globals()[f"on_{sys.argv[1]}"](Task(words[0], int(words[1])), words[2])
                running.callback(loop.close)
                *_, positions = itertools.islice(loop, 5)
                print(*positions[:4].ravel(), flush=True)
            else:
                start = time.perf_counter()
                for _ in range(int(words[0])):
                    next(loop)
                print(time.perf_counter() - start, flush=True)


if __name__ == "__main__":
    main()
