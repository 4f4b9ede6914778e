"""Images from cameras, and point clouds from lidars."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ._arguments import seconds
from ._native import Connection, Frame
from .directory import Numbers, view
from .errors import InvalidError, NotFoundError

POINT = np.dtype(
    [("x", "f4"), ("y", "f4"), ("z", "f4"), ("intensity", "f4"), ("ring", "u2"), ("time", "f4")]
)
"""The NumPy type of a lidar's point: the fields `x`, `y`, `z`, `intensity`, `ring` and `time` of
yoke_point.
"""

PART = np.dtype([("epoch", "u8"), ("step", "u8"), ("point_count", "u8"), ("pose", "f8", 7)])

# A capture's arrays, each from its bytes and the count of any copies, the height and the width.
ARRAYS: dict[str, Callable[[Any, tuple[int, ...]], Any]] = {
    "rgb": lambda window, size: view(window, np.uint8, *size, 3),
    "depth": lambda window, size: view(window, np.float32, *size),
    "segments": lambda window, size: view(window, np.uint16, *size, 2),
    "points": lambda window, size: view(window, POINT, *size[:-2], -1),
}


@dataclass(frozen=True, eq=False)
class Capture:
    """One image of a camera, or one sweep of a lidar. Its fields are those of yoke_capture.

    Each array is copied out of shared memory when you first read it, and is then yours to keep.
    That first read raises `NotFoundError` if later captures have overwritten this one, which
    `intact()` tells you. An array that the sensor does not have is None.

    With copies, each array has a row for each copy, and `parts` has their `epoch`, `step`, `pose`
    and `point_count`. A row of points is filled up with points at NaN.
    """

    number: int
    epoch: int
    step: int
    time: float
    pose: Numbers
    width: int
    height: int
    parts: NDArray[np.void] | None = field(repr=False)
    intact: Callable[[], bool] = field(repr=False)
    _views: dict[str, Any] = field(repr=False)

    @cached_property
    def rgb(self) -> NDArray[np.uint8] | None:
        """The colour image, of shape (height, width, 3)."""
        return self._copy_of("rgb")

    @cached_property
    def depth(self) -> NDArray[np.float32] | None:
        """The depth along the camera's axis in metres, of shape (height, width)."""
        return self._copy_of("depth")

    @cached_property
    def segments(self) -> NDArray[np.uint16] | None:
        """What each pixel shows, of shape (height, width, 2); see `Simulation.segment_names`."""
        return self._copy_of("segments")

    @cached_property
    def points(self) -> NDArray[np.void] | None:
        """The lidar's points, as an array of the type `POINT`."""
        return self._copy_of("points")

    def view(self, name: str) -> NDArray[Any] | None:
        """Returns "rgb", "depth", "segments" or "points" in shared memory, without a copy.

        A later capture overwrites it. Call `intact()` after reading to learn whether one has.
        """
        if name not in self._views:
            raise InvalidError(f"a capture has no '{name}'; expected one of: {', '.join(ARRAYS)}")
        array: NDArray[Any] | None = self._views[name]
        if array is not None and not self.intact():
            raise NotFoundError(
                f"the capture of step {self.step} has been overwritten by a later one; to read it "
                f"afterwards, keep capture.copy() or capture.{name}"
            )
        return array

    def copy(self) -> Self:
        """Returns a capture that has its own copy of every array, so that you can keep it."""
        arrays = {name: getattr(self, name) for name in ARRAYS}
        copy = replace(self, intact=lambda: True, _views=arrays)
        vars(copy).update(arrays)
        return copy

    def _copy_of(self, name: str) -> NDArray[Any] | None:
        if (array := self.view(name)) is None:
            return None
        array = array.copy()
        array.flags.writeable = False
        self.view(name)  # raises if it was overwritten meanwhile
        return array


class Subscription:
    """A subscription to a camera or a lidar, from `Simulation.subscribe`.

    A sensor is rendered only while someone has one. It ends with `close`, or with its client.
    """

    def __init__(self, connection: Connection, sensor: str, every: bool) -> None:
        self._connection = connection
        self._handle: object = connection.subscribe(sensor, every)

    def latest(self) -> Capture:
        """Returns the newest capture, however old it is, without waiting."""
        return self._capture(True, None, None)

    def next(self, timeout: float | None = None) -> Capture:
        """Waits for a capture that you have not had: the newest, or with `every` the oldest."""
        return self._capture(False, None, timeout)

    def at(self, frame: Frame, timeout: float | None = None) -> Capture:
        """Waits for the last capture that is complete with this frame.

        In lockstep, this gives the same bits on every run. See yoke_capture_for.
        """
        return self._capture(False, frame, timeout)

    def fileno(self) -> int:
        """Returns a descriptor for an event loop. It is readable when `next(0)` may return."""
        return int(self._connection.call("capture_descriptor", (self._open_handle(),)))

    def close(self) -> None:
        """Ends the subscription. Closing it twice is harmless."""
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
        size: tuple[int, ...] = found["height"], found["width"]
        if found["parts"] is not None:
            found["parts"] = view(found["parts"], PART, -1).copy()
            size = len(found["parts"]), *size
        views = {name: shape(found.pop(name), size) for name, shape in ARRAYS.items()}
        return Capture(**found, intact=intact, _views=views)
