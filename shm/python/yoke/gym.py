"""Gymnasium environments over any scene. Importing this registers them as "yoke/Scene-v0"."""

import operator
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from ._arguments import Array, File, Overrides
from ._environment import LaunchedScene, Mask, Randomize, draw_episode
from ._native import Frame
from .errors import FaultedError, InvalidError

Info = dict[str, Any]


class SceneEnv(LaunchedScene, gymnasium.Env[Array, NDArray[Any]]):
    """A Gymnasium environment that launches a scene in lockstep, at full speed.

    One action lasts for `period` simulated seconds, by default one step. The action is the controls
    of `claims` joined end to end, and is clipped to the controls' limits. By default these are all
    that nobody else has claimed. A control that is an event is active above 0.5.

    The observation is the signals in `observe` joined end to end. By default these are every
    object's joint positions and velocities, its pose and twist unless it is fixed, and its sensors.
    The attribute `observed` lists them.

    `reward(frame, action)` gives the reward, by default 0, and `terminated(frame)` ends the
    episode. `randomize(generator)` returns the overrides of each reset. With
    `render_mode="rgb_array"`, `camera` names the camera to show, by default the first. All other
    options go to `launch`. The attributes `simulation` and `frame` give you the rest of the API.
    """

    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012 (Gymnasium declares it so)

    def __init__(
        self,
        scene: File,
        *,
        period: float = 0,
        claims: Sequence[str] | None = None,
        observe: Sequence[str] | None = None,
        reward: Callable[[Frame, Array], float] | None = None,
        terminated: Callable[[Frame], bool] | None = None,
        randomize: Randomize | None = None,
        camera: str | None = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self._reward, self._terminated, self._randomize = reward, terminated, randomize
        options.update(period=period, claims=claims, observe=observe)
        self.observation_space, self.action_space = self._launch(
            scene, 0, camera=camera, render_mode=render_mode, **options
        )

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        """Starts an episode. `options["overrides"]` is applied on top of `randomize`'s."""
        super().reset(seed=seed)
        given = (options or {}).get("overrides", {})
        self.frame = self.simulation.reset(*draw_episode(self.np_random, self._randomize, given))
        return self._observation(), {"time": self.frame.time}

    def step(self, action: ArrayLike) -> tuple[Array, float, bool, bool, Info]:
        """Applies an action for one period.

        If the physics diverges, the episode is terminated and `info["fault"]` says why. Someone
        else's reset truncates it.
        """
        values = self._write_action(action)
        try:
            self.frame = self.simulation.step()
        except FaultedError as error:
            self.frame = self.simulation.latest()
            info = {"time": self.frame.time, "fault": str(error)}
            return self._observation(), 0.0, True, False, info
        reward = float(self._reward(self.frame, values)) if self._reward else 0.0
        terminated = bool(self._terminated and self._terminated(self.frame))
        # Someone else's reset has cut the episode short.
        return self._observation(), reward, terminated, self.frame.reset, {"time": self.frame.time}

    def render(self) -> Any:
        """Returns the camera's image of the present frame, or None without a `render_mode`."""
        return self._image(self._camera) if self._camera else None

    def close(self) -> None:
        """Ends the simulation."""
        self.simulation.close()


class SceneVectorEnv(LaunchedScene, VectorEnv[Array, NDArray[Any], NDArray[Any]]):
    """A vector environment with `num_envs` copies of the scene in one kernel.

    It behaves like that many of `SceneEnv`, and takes the same options. `reward` and `terminated`
    are called once for all copies: signals and actions have a row for each copy, and both must
    return a value for each. `randomize` is called for each copy that is reset, with that copy's own
    generator.
    """

    def __init__(
        self,
        scene: File,
        num_envs: int = 1,
        *,
        reward: Callable[[Frame, Array], ArrayLike] | None = None,
        terminated: Callable[[Frame], ArrayLike] | None = None,
        randomize: Randomize | None = None,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        self.num_envs = operator.index(num_envs)
        if num_envs < 1:
            raise InvalidError(f"num_envs is {num_envs}; expected 1 or more")
        if max_episode_steps is not None and max_episode_steps < 1:
            raise InvalidError(f"max_episode_steps is {max_episode_steps}; expected 1 or more")
        modes = [mode.value for mode in AutoresetMode]
        if autoreset_mode not in (*AutoresetMode, *modes):
            raise InvalidError(f"autoreset_mode is {autoreset_mode!r}; expected one of {modes}")
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.max_episode_steps = max_episode_steps
        self._reward, self._terminated, self._randomize = reward, terminated, randomize
        self._generators: dict[int, np.random.Generator] = defaultdict(np.random.default_rng)
        self._actions_taken = np.zeros(num_envs, np.int64)
        self._steps = np.zeros(num_envs, np.int64)  # of the physics, in each episode
        self._ended = np.zeros(num_envs, bool)  # and not yet reset
        spaces = self._launch(scene, self.num_envs, **options)
        self.single_observation_space, self.single_action_space = spaces
        self.observation_space, self.action_space = (batch_space(x, self.num_envs) for x in spaces)
        self.metadata["autoreset_mode"] = self.autoreset_mode

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Array, Info]:
        """Starts new episodes. Copy k gets `seed + k`, or `seed[k]` from a list.

        `options["reset_mask"]` chooses the copies. `options["overrides"]` is one dict for all, or a
        list with one for each copy.
        """
        count, options = self.num_envs, options or {}
        chosen = np.array(options.get("reset_mask", np.ones(count, bool)))
        if chosen.dtype != bool or chosen.shape != (count,):
            found = f"{chosen.dtype} of shape {chosen.shape}"
            raise InvalidError(f"reset_mask is {found}; expected bool of shape ({count},)")
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            seed = range(seed, seed + count)
        seeds = [None] * count if seed is None else seed
        overrides = options.get("overrides", {})
        given = [overrides] * count if isinstance(overrides, Mapping) else overrides
        for what, values in ("seeds", seeds), ("overrides", given):
            if len(values) != count:
                raise InvalidError(f"there are {len(values)} {what}; expected {count}, one a copy")
        for copy, own in enumerate(seeds):
            if own is not None and chosen[copy]:
                self._generators[copy] = seeding.np_random(operator.index(own))[0]
        self._begin_episodes(chosen, given)
        return self._observation(), self._info(chosen)

    def _begin_episodes(self, chosen: Mask, given: Sequence[Overrides] = ()) -> None:
        """Copies whose overrides differ only in their numbers are reset by one command."""
        alike = defaultdict(list)
        for copy in np.flatnonzero(chosen).tolist():
            own = given[copy] if given else {}
            seed, overrides = draw_episode(self._generators[copy], self._randomize, own)
            # A text, such as a keyframe's name, cannot be a row of an array.
            form = tuple((path, x if isinstance(x, str) else None) for path, x in overrides.items())
            alike[form].append((copy, seed, overrides))
        for form, episodes in alike.items():
            copies, seeds, each = map(list, zip(*episodes, strict=True))
            rows = {path: text or _rows_of(path, each) for path, text in form}
            is_all = len(copies) == self.num_envs
            self.frame = self.simulation.reset(seeds, rows, copies=None if is_all else copies)
            self._actions_taken[copies] = self._steps[copies] = self._ended[copies] = 0

    def step(self, actions: ArrayLike) -> tuple[Array, Array, Mask, Mask, Info]:
        """Applies a row of actions to each copy, for one period.

        A copy whose physics diverges is terminated, and `info["fault"]` says why.
        """
        restarting = self._ended.copy() if self._ended.any() else None
        if restarting is not None and self.autoreset_mode is AutoresetMode.DISABLED:
            raise InvalidError(
                f"the episode of copy {restarting.argmax()} has ended; without autoreset, "
                "call reset(options={'reset_mask': terminated | truncated})"
            )
        values = self._write_action(actions, restarting)
        self.frame = self.simulation.step()
        self._actions_taken += 1
        # Someone else has reset the whole simulation, or a copy whose time has not gone on.
        before, self._steps = self._steps, self.frame.steps
        truncated = (self._steps <= before) & ~self.frame.faulted | self.frame.reset
        if restarting is not None:
            self._begin_episodes(restarting)
        if self.max_episode_steps:
            truncated |= self._actions_taken >= self.max_episode_steps
        rewards = self._evaluate("reward", self._reward, np.float64, values)
        terminated = self._evaluate("terminated", self._terminated, bool)
        if restarting is not None:
            rewards[restarting] = terminated[restarting] = truncated[restarting] = 0
        faulted = self.frame.faulted
        if faulted.any():
            rewards[faulted], terminated[faulted] = 0, True
        self._ended = terminated | truncated
        final = {}
        if self.autoreset_mode is AutoresetMode.SAME_STEP and self._ended.any():
            final = self._final_info(self._ended)
            self._begin_episodes(self._ended)
        info = self._info(np.ones(self.num_envs, bool)) | final
        return self._observation(), rewards, terminated, truncated, info

    def _evaluate(
        self, name: str, function: Callable[..., ArrayLike] | None, dtype: type, *more: Array
    ) -> NDArray[Any]:
        if not function:
            return np.zeros(self.num_envs, dtype)
        values: NDArray[Any] = np.array(function(self.frame, *more), dtype)
        # A function that was written for one world reads only copy 0, so nothing is broadcast.
        if values.shape not in ((self.num_envs,), (self.num_envs, 1)):
            raise InvalidError(
                f"`{name}` returned the shape {values.shape}; expected ({self.num_envs},), a value "
                "for each copy. Signals have a row for each, so write frame[path][..., 0], or "
                "give make_vec vectorization_mode='sync'"
            )
        return values.reshape(-1)

    def _info(self, chosen: Mask) -> Info:
        """As Gymnasium has it: an array for each key, and under "_key" the copies that have it."""
        info = {"time": self.frame.times * chosen, "_time": chosen.copy()}
        faulted = self.frame.faulted & chosen
        if faulted.any():
            faults = np.full(self.num_envs, None)
            for copy, message in self.simulation.faults().items():
                faults[copy] = message
            info |= {"fault": faults, "_fault": faulted}
        return info

    def _final_info(self, ended: Mask) -> Info:
        observations, last = self._observation(), np.full(self.num_envs, None)
        for copy in np.flatnonzero(ended):
            last[copy] = observations[copy]
        final = {"final_obs": last, "final_info": self._info(ended)}
        return final | {f"_{key}": ended.copy() for key in final}

    def render(self) -> Any:
        """Returns a tuple with each copy's image, or None without a `render_mode`."""
        return tuple(self._image(self._camera)) if self._camera else None

    def close_extras(self, **_: Any) -> None:
        """Ends the simulation. Gymnasium's `close` calls this."""
        self.simulation.close()


def _rows_of(path: str, overrides: Sequence[Overrides]) -> Array:
    rows = [np.asarray(own[path], np.float64).ravel() for own in overrides]
    if len(sizes := {len(row) for row in rows}) > 1:
        raise InvalidError(
            f"{path} has {min(sizes)} values for one copy and {max(sizes)} for another"
        )
    return np.array(rows)


gymnasium.register(
    "yoke/Scene-v0", entry_point="yoke.gym:SceneEnv", vector_entry_point="yoke.gym:SceneVectorEnv"
)
