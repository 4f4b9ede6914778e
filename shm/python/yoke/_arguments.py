"""Checks what users pass, and puts it in the form that the extension takes."""

import os
from collections.abc import Mapping
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import InvalidError

Array = NDArray[np.float64]
File = str | os.PathLike[str]
Overrides = Mapping[str, ArrayLike]

# Each in the order of its enumeration in C.
Role = Literal["controller", "writer", "follower", "observer"]
Mode = Literal["lockstep", "realtime"]
State = Literal["running", "waiting", "paused", "faulted", "dead", "suspended"]
ShapeType = Literal["box", "sphere", "cylinder", "capsule", "ellipsoid", "plane", "mesh"]
Reference = Literal["world", "parent", "link", "center"]
Side = Literal["parent", "child"]
Method = Literal["welded", "solved", "alone"]


def choice(what: str, word: str, words: Any) -> int:
    known = get_args(words)
    if word not in known:
        raise InvalidError(f"the {what} is {word!r}; expected one of {', '.join(known)}")
    return known.index(word)


def doubles(what: str, values: ArrayLike | None, count: int | None = None) -> bytes:
    """libyoke reads a fixed number of values, so only this check of `count` keeps it in bounds."""
    if values is None:
        raise InvalidError(f"{what} is None; expected numbers")
    array = np.asarray(values, np.float64)
    if count is not None and array.size != count:
        raise InvalidError(f"{what} has {array.size} values; expected {count}")
    return array.tobytes()


def pairs(overrides: Overrides) -> tuple[tuple[str, bytes], ...]:
    """The name of a keyframe goes into its path."""
    return tuple(
        (f"{path}[{values}]", doubles(path, 1))
        if isinstance(values, str) and path.endswith("/keyframe")
        else (path, doubles(path, values))
        for path, values in overrides.items()
    )


def seconds(timeout: float | None) -> float:
    if timeout is None:
        return -1
    if not timeout >= 0:
        raise InvalidError(f"the time-out is {timeout}; expected seconds, or None for no limit")
    return timeout
