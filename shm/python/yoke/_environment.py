"""What the single and the vector environment share: a launched scene, seen as flat arrays."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arguments import Array, File, Overrides
from .directory import Sensor
from .errors import InvalidError, NotFoundError
from .launcher import launch
from .optics import Subscription

Mask = NDArray[np.bool_]
Randomize = Callable[[np.random.Generator], Overrides]


def draw_episode(
    generator: np.random.Generator, randomize: Randomize | None, given: Overrides
) -> tuple[int, Overrides]:
    """The seed of an episode's noise, and its overrides."""
    seed = int(generator.integers(2**63))
    return seed, {**randomize(generator), **given} if randomize else given


class LaunchedScene:
    """With copies, actions, observations and images have a first axis for the copy."""

    metadata: dict[str, Any]
    render_mode: str | None

    def _launch(
        self,
        scene: File,
        copies: int,
        /,
        *,
        period: float = 0,
        claims: Sequence[str] | None = None,
        observe: Sequence[str] | None = None,
        camera: str | None = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> tuple[gymnasium.Space[Any], gymnasium.Space[Any]]:
        """Returns the spaces of one copy's observation and action."""
        if "copies" in options:
            raise InvalidError("`copies` is no option here; give gymnasium.make_vec `num_envs`")
        self.render_mode = render_mode
        self._rows = (copies,) if copies else ()
        options = {"mode": "lockstep", "real_time_factor": 0, **options}
        with contextlib.ExitStack() as on_error:
            self.simulation = on_error.enter_context(
                launch(scene, period=period, copies=copies, **options)
            )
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
            size = self._observation().shape[-1]
            on_error.pop_all()
        # Joint limits are soft and sensors noisy, so no bound would always hold for observations.
        return (
            gymnasium.spaces.Box(-np.inf, np.inf, (size,), np.float64),
            gymnasium.spaces.Box(self._lower, self._upper, dtype=np.float64),
        )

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
        return {
            f"{owners[x.object].name}/{x.name}": x
            for x in sensors
            if x.type == "camera" and x.optics and not x.optics.depth_only
        }

    def _subscribe(self, cameras: dict[str, Sensor], camera: str | None) -> Subscription:
        if self.render_mode != "rgb_array":
            raise InvalidError(f"render_mode is {self.render_mode!r}; expected 'rgb_array' or None")
        if not cameras or camera not in (None, *cameras):
            known = ", ".join(cameras) or "none; add a camera that is not `depth_only`"
            raise NotFoundError(f"rendering needs one of the scene's cameras: {known}")
        self._camera_name = camera or next(iter(cameras))
        return self.simulation.subscribe(self._camera_name)

    def _observation(self) -> Array:
        return np.concatenate([self.frame[path] for path in self.observed], axis=-1)

    def _write_action(self, action: ArrayLike, ignored: Mask | None = None) -> Array:
        """Fills the drafts, but for the `ignored` copies. Returns the action within its limits."""
        given = np.asarray(action, np.float64)
        shape = (*self._rows, len(self._lower))
        if given.shape != shape:
            raise InvalidError(f"the action has shape {given.shape}; expected {shape}")
        values: Array = np.minimum(np.maximum(given, self._lower), self._upper)
        if self._events.size:
            values[..., self._events] = values[..., self._events].round()
        start, wanted = 0, True if ignored is None else ~ignored[:, None]
        for draft in self._drafts:
            end = start + draft.shape[-1]
            np.copyto(draft, values[..., start:end], where=wanted)
            start = end
        return values

    def _image(self, subscription: Subscription) -> NDArray[np.uint8]:
        """The camera's image, which is black until its delay has passed."""
        try:
            return np.array(subscription.at(self.frame).rgb)
        except NotFoundError:
            camera = self._cameras()[self._camera_name]
            if not camera.optics or self.frame.time >= camera.delay:
                raise
            return np.zeros((*self._rows, camera.optics.height, camera.optics.width, 3), np.uint8)
