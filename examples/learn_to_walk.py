"""Teaches the ant to walk along x, with nothing but NumPy and a Gymnasium vector environment.

    python examples/learn_to_walk.py [ROUNDS]

The policy is linear, and is trained by augmented random search (Mania, Guy and Recht, 2018). In
each round every copy tries its own random change to the weights for one episode, half of them the
opposite of the other half, and the weights move towards the changes that did better.
"""

import sys
import time
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import yoke
from numpy.typing import NDArray

Array = NDArray[np.float64]
Environment = gymnasium.vector.VectorEnv[Array, Array, Any]

ANT = Path(__file__).resolve().parents[1] / "fixtures/ant.xml"
COPIES, PERIOD, EPISODE = 32, 0.05, 3.0  # the times in seconds
STRIDE_RATE = 1.5  # Hz
EXPLORATION, LEARNING_RATE = 0.4, 0.7


def progress(frame: yoke.Frame, action: Array) -> Array:
    """Metres gained along x in this period, less a charge for straying sideways."""
    return PERIOD * (frame["ant/twist"][:, 0] - 0.5 * abs(frame["ant/pose"][:, 1]))


def features(pose: Array, now: Array) -> Array:
    """What the policy sees: a clock to keep the stride by, the way off course, and the attitude."""
    phase = 2 * np.pi * STRIDE_RATE * now
    sideways, turn = pose[:, 1], 2 * pose[:, 4:]
    return np.column_stack([np.sin(phase), np.cos(phase), np.ones_like(now), sideways, turn])


def run_episode(envs: Environment, weights: Array, seconds: float) -> tuple[Array, Array]:
    """Copy k follows weights[k]. Returns each copy's total reward and last pose."""
    pose, info = envs.reset()
    total = np.zeros(COPIES)
    for _ in range(round(seconds / PERIOD)):
        action = np.einsum("kaf,kf->ka", weights, features(pose, info["time"]))
        pose, reward, _, _, info = envs.step(action)
        total += reward
    return total, pose


def main(rounds: int = 20) -> None:
    envs = gymnasium.make_vec(
        "yoke.gym:yoke/Scene-v0",
        num_envs=COPIES,
        vectorization_mode="vector_entry_point",
        scene=ANT,
        period=PERIOD,
        observe=["ant/pose"],
        reward=progress,
    )
    random, weights, start = np.random.default_rng(0), np.zeros((8, 7)), time.monotonic()
    for number in range(1, rounds + 1):
        changes = random.normal(size=(COPIES // 2, *weights.shape))
        tried = weights + EXPLORATION * np.concatenate([changes, -changes])
        totals, _ = run_episode(envs, tried, EPISODE)
        gains = np.subtract(*np.split(totals, 2)) / totals.std()
        weights += LEARNING_RATE * np.tensordot(gains, changes, 1) / len(changes)
        print(f"round {number:2}, {time.monotonic() - start:4.1f} s: reward {totals.mean():5.2f}")
    _, pose = run_episode(envs, np.tile(weights, (COPIES, 1, 1)), 5)
    print(f"in 5 s it walks {pose[0, 0]:.2f} m, and ends {abs(pose[0, 1]):.2f} m to the side")
    envs.close()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
