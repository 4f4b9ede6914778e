"""Images and clouds, as read-only views of the segment."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ._arguments import seconds
from ._native import Connection, Frame
from .directory import Numbers, view
from .errors import InvalidError

POINT = np.dtype(
    [("x", "f4"), ("y", "f4"), ("z", "f4"), ("intensity", "f4"), ("ring", "u2"), ("time", "f4")]
)


@dataclass(frozen=True, eq=False)
class Capture:
    """A camera's `rgb` and `depth`, or a lidar's `points`. Ask `intact()` after reading."""

    number: int
    epoch: int
    step: int
    time: float
    pose: Numbers
    width: int
    height: int
    rgb: NDArray[np.uint8] | None = field(repr=False)
    depth: NDArray[np.float32] | None = field(repr=False)
    points: NDArray[np.void] | None = field(repr=False)
    intact: Callable[[], bool] = field(repr=False)


class Subscription:
    """A sensor is rendered for as long as someone has one. It ends with close or its client."""

    def __init__(self, connection: Connection, sensor: str, every: bool) -> None:
        self._connection = connection
        self._handle: object = connection.subscribe(sensor, every)

    def latest(self) -> Capture:
        """The newest capture, however old. Never waits."""
        return self._capture(True, None, None)

    def next(self, timeout: float | None = None) -> Capture:
        """Waits for one that you have not had: the newest, or with `every` the oldest."""
        return self._capture(False, None, timeout)

    def at(self, frame: Frame, timeout: float | None = None) -> Capture:
        """Waits for the last one that is complete with this frame: the same bits on every run."""
        return self._capture(False, frame, timeout)

    def fileno(self) -> int:
        """For an event loop: readable when `next(0)` may have a capture."""
        return int(self._connection.call("capture_descriptor", (self._open_handle(),)))

    def close(self) -> None:
        try:
            self._connection.call("unsubscribe", (self._open_handle(),))
        except InvalidError:
            return  # it has ended already, by itself or with its client
        self._handle = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open_handle(self) -> object:
        if self._handle is None:
            raise InvalidError("this subscription is closed")
        return self._handle

    def _capture(self, newest: bool, frame: Frame | None, timeout: float | None) -> Capture:
        found, intact = self._connection.capture(
            self._open_handle(), newest, frame, seconds(timeout)
        )
        size = found["height"], found["width"]
        found["rgb"] = view(found["rgb"], np.uint8, *size, 3)
        found["depth"] = view(found["depth"], np.float32, *size)
        found["points"] = view(found["points"], POINT, -1)
        return Capture(**found, intact=intact)
