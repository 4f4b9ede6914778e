"""A Gymnasium environment over any scene. Importing this registers it as "yoke/Scene-v0"."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arguments import Array, File, Overrides
from ._native import Frame
from .directory import Sensor
from .errors import FaultedError, InvalidError, NotFoundError
from .launcher import launch
from .optics import Subscription


class SceneEnv(gymnasium.Env[Array, NDArray[Any]]):
    """Launches the scene in lockstep. One step of the environment lasts `period` seconds.

    The action is the drafts of `claims`, end to end; by default all that nobody else has claimed.
    The observation is the signals in `observe`, end to end; by default every object's joint
    positions and velocities, its pose and twist unless it is fixed, and its sensors.
    `randomize` draws the overrides of each reset. Other options go to yoke.launch.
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
        randomize: Callable[[np.random.Generator], Overrides] | None = None,
        camera: str | None = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self._reward, self._terminated, self._randomize = reward, terminated, randomize
        self.render_mode = render_mode
        options.setdefault("mode", "lockstep")
        options.setdefault("real_time_factor", 0)
        with contextlib.ExitStack() as on_error:
            self.simulation = on_error.enter_context(launch(scene, period=period, **options))
            cameras = self._cameras()
            self.metadata = {
                "render_modes": ["rgb_array"] if cameras else [],
                "render_fps": 1 / (period or self.simulation.world().step_size),
            }
            self._camera = self._subscribe(cameras, camera) if render_mode else None
            self._take_controls(self._unclaimed() if claims is None else claims)
            self.observed = list(self._state_signals() if observe is None else observe)
            if not self.observed:
                raise InvalidError(f"{scene}: nothing moves; name signals in `observe`")
            self.frame = self.simulation.latest()
            # Joint limits are soft and sensors noisy, so no bound would always hold.
            shape = self._observation().shape
            self.observation_space = gymnasium.spaces.Box(-np.inf, np.inf, shape, np.float64)
            on_error.pop_all()

    def _unclaimed(self) -> list[str]:
        taken = {name for other in self.simulation.status().participants for name in other.claims}
        return [x.name for x in self.simulation.groups() if x.elements and x.name not in taken]

    def _take_controls(self, claims: Sequence[str]) -> None:
        self._drafts = [self.simulation.claim(name) for name in claims]
        controls = [control for name in claims for control in self.simulation.controls(name)]
        self._lower = np.array([control.lower for control in controls])
        self._upper = np.array([control.upper for control in controls])
        self._events = np.flatnonzero([control.mode == "event" for control in controls])
        self._lower[self._events], self._upper[self._events] = 0, 1
        self.action_space = gymnasium.spaces.Box(self._lower, self._upper, dtype=np.float64)

    def _state_signals(self) -> list[str]:
        signals = self.simulation.signals()
        paths = []
        for item in self.simulation.objects():
            paths += [f"{item.name}/joints/position", f"{item.name}/joints/velocity"]
            paths += [f"{item.name}/pose", f"{item.name}/twist"] * (item.base != "fixed")
        for sensor in self.simulation.sensors():
            paths += [x.path for x in signals[sensor.first_signal :][: sensor.signal_count]]
        filled = {signal.path for signal in signals if signal.size}
        return [path for path in paths if path in filled]

    def _cameras(self) -> dict[str, Sensor]:
        owners, sensors = self.simulation.objects(), self.simulation.sensors()
        return {f"{owners[x.object].name}/{x.name}": x for x in sensors if x.type == "camera"}

    def _subscribe(self, cameras: dict[str, Sensor], camera: str | None) -> Subscription:
        if self.render_mode != "rgb_array":
            raise InvalidError(f"render_mode is {self.render_mode!r}; expected 'rgb_array' or None")
        if not cameras or camera not in (None, *cameras):
            known = ", ".join(cameras) or "none; add a sensor of type camera"
            raise NotFoundError(f"rendering needs one of the scene's cameras: {known}")
        self._camera_name = camera or next(iter(cameras))
        return self.simulation.subscribe(self._camera_name)

    def _observation(self) -> Array:
        return np.concatenate([self.frame[path] for path in self.observed])

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """`options["overrides"]` are applied on top of those from `randomize`."""
        super().reset(seed=seed)
        noise_seed = int(self.np_random.integers(2**63))
        overrides = dict(self._randomize(self.np_random)) if self._randomize else {}
        overrides |= (options or {}).get("overrides", {})
        self.frame = self.simulation.reset(noise_seed, overrides)
        return self._observation(), {"time": self.frame.time}

    def step(self, action: ArrayLike) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        """Physics that diverges terminates the episode, and info["fault"] says why."""
        values = np.asarray(action, np.float64)
        if values.shape != self._lower.shape:
            raise InvalidError(f"the action has shape {values.shape}; expected {self._lower.shape}")
        values = values.clip(self._lower, self._upper)
        values[self._events] = values[self._events].round()
        start = 0
        for draft in self._drafts:
            draft[:] = values[start : start + len(draft)]
            start += len(draft)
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
        """The camera's image, which is black until its delay has passed."""
        if not self._camera:
            return None
        try:
            return np.array(self._camera.at(self.frame).rgb)
        except NotFoundError:
            camera = self._cameras()[self._camera_name]
            if not camera.optics or self.frame.time >= camera.delay:
                raise
            return np.zeros((camera.optics.height, camera.optics.width, 3), np.uint8)

    def close(self) -> None:
        self.simulation.close()


gymnasium.register("yoke/Scene-v0", entry_point="yoke.gym:SceneEnv")
