"""Resetting some of the copies, and giving commands to one."""

import operator
import re
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arguments import Overrides, pairs
from ._native import Connection
from .errors import InvalidError

ALL_COPIES = int(np.iinfo(np.uintp).max)

# The properties in which one number can stand for every control or axis.
ONE_FOR_ALL_ELEMENTS = re.compile(r"/control/\w+$|/sensors/")


def copy_number(copy: int) -> int:
    if not 0 <= operator.index(copy) < ALL_COPIES:
        raise InvalidError(f"there is no copy {copy}; they count from 0")
    return operator.index(copy)


def chosen_copies(copies: ArrayLike, count: int) -> NDArray[np.uintp]:
    """From numbers or from a mask. The kernel checks the upper bound."""
    given = np.asarray(copies)
    if given.dtype == np.bool_:
        if given.shape != (count,):
            raise InvalidError(f"the mask has the shape {given.shape}; expected ({count},)")
        return given.nonzero()[0].view(np.uintp)
    if given.ndim > 1 or (given.size and (given.dtype.kind not in "iu" or given.min() < 0)):
        raise InvalidError(
            f"`copies` is {given.dtype} of shape {given.shape}; expected a mask, or a list of "
            "whole numbers from 0"
        )
    return given.astype(np.uintp).reshape(-1)


def whole_seed(seed: Any) -> int:
    if seed is None or not 0 <= operator.index(seed) < 2**64:
        raise InvalidError(f"the seed is {seed}; expected a whole number from 0 to 2**64 - 1")
    return operator.index(seed)


def seeds_of(seed: Any, chosen: NDArray[np.uintp]) -> bytes | None:
    if seed is None:
        return None
    if np.ndim(seed) == 0:
        return (np.uint64(whole_seed(seed)) + chosen.astype(np.uint64)).tobytes()
    if len(seed) != len(chosen):
        raise InvalidError(f"there are {len(seed)} seeds for {len(chosen)} copies")
    if isinstance(seed, np.ndarray) and seed.ndim == 1 and seed.dtype.kind in "iu":
        whole_seed(seed.min(initial=0))
        return seed.astype(np.uint64).tobytes()
    return np.array([whole_seed(one) for one in seed], np.uint64).tobytes()


def differs(path: str, values: ArrayLike, count: int, size_of: Callable[[str], int]) -> bool:
    """Whether an override has a row for each of `count` copies, rather than one for all."""
    shape = np.shape(values)
    if len(shape) > 1 and shape[0] != count:
        raise InvalidError(f"'{path}' has {shape[0]} rows for {count} copies")
    if shape != (count,) or count == 1:
        return len(shape) > 1
    if size_of(path) == count and ONE_FOR_ALL_ELEMENTS.search(path):
        raise InvalidError(
            f"the {count} values of '{path}' could be for its elements or for the copies; give an "
            f"array of shape ({count}, {count}) or ({count}, 1), with a row for each copy"
        )
    return size_of(path) == 1 or bool(ONE_FOR_ALL_ELEMENTS.search(path))


def rows_of(
    overrides: Overrides, count: int, size_of: Callable[[str], int]
) -> tuple[tuple[str, bytes], ...]:
    return tuple(
        (path, data if differs(given, values, count, size_of) else data * count)
        for (given, values), (path, data) in zip(overrides.items(), pairs(overrides), strict=True)
    )


class CopyConnection:
    """Gives each call to one copy, and then goes back to what the client had chosen."""

    def __init__(self, connection: Connection, copy: int, chosen: int) -> None:
        self.connection, self.copy, self.chosen = connection, copy, chosen

    def call(self, name: str, arguments: tuple[object, ...], /) -> Any:
        self.connection.call("choose_copy", (self.copy,))
        try:
            return self.connection.call(name, arguments)
        finally:
            self.connection.call("choose_copy", (self.chosen,))
