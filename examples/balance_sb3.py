"""Trains Stable-Baselines3's PPO to balance the cart-pole, on copies in one kernel.

    pip install stable-baselines3
    python examples/balance_sb3.py

Stable-Baselines3 has an interface of its own for vector environments. The class Copies gives that
to any of Yoke's, so copy it into your own programs.
"""

# mypy: disable-error-code="import-not-found, misc"

from pathlib import Path
from typing import Any

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecEnv, VecMonitor
from yoke.gym import SceneVectorEnv

CARTPOLE = Path(__file__).resolve().parents[1] / "fixtures/cartpole.xml"
POSITION = "cartpole/joints/position"


class Copies(VecEnv):
    """Takes the arguments of SceneVectorEnv."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self.envs = envs = SceneVectorEnv(*arguments, autoreset_mode="SameStep", **options)
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self) -> Any:
        observations, _ = self.envs.reset(seed=self._seeds)
        self._reset_seeds()
        return observations

    def step_async(self, actions: Any) -> None:
        self.actions = actions

    def step_wait(self) -> Any:
        observations, rewards, terminated, truncated, info = self.envs.step(self.actions)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for copy in np.flatnonzero(terminated | truncated):
            infos[copy]["terminal_observation"] = info["final_obs"][copy]
            infos[copy]["TimeLimit.truncated"] = not terminated[copy]
        return observations, rewards, terminated | truncated, infos

    def close(self) -> None:
        self.envs.close()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self.envs, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise NotImplementedError("the copies share one object, `envs`")

    def env_method(self, method_name: str, *arguments: Any, **options: Any) -> list[Any]:
        raise NotImplementedError("the copies share one object, `envs`")

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]


def main() -> None:
    torch.set_num_threads(1)  # its idle threads spin, on the cores that the physics needs
    copies = Copies(
        CARTPOLE,
        num_envs=64,
        reward=lambda frame, action: np.ones(len(action)),
        terminated=lambda frame: (abs(frame[POSITION]) > [1.5, 0.3]).any(axis=1),
        randomize=lambda random: {POSITION: random.uniform(-0.1, 0.1, 2)},
        max_episode_steps=500,
    )
    envs = VecMonitor(copies)
    model = PPO("MlpPolicy", envs, n_steps=32, batch_size=256, learning_rate=1e-3, seed=0)
    before, _ = evaluate_policy(model, envs, n_eval_episodes=64)
    model.learn(60_000)
    after, _ = evaluate_policy(model, envs, n_eval_episodes=64)
    print(f"of 500 steps, the pole stood for {before:.0f} at first, and now for {after:.0f}")
    envs.close()


if __name__ == "__main__":
    main()
