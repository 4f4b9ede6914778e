"""Reading recordings, and comparing them."""

import difflib
import json
import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from typing import IO

import numpy as np

from ._arguments import Array, File
from .errors import InvalidError, NotFoundError, log
from .launcher import find_command

Patterns = str | Iterable[str]
Tolerance = float | Mapping[str, float]

_CLOCK = 3  # a row starts with its epoch, step and time


def _yoke_diff(
    files: Iterable[File], only: Patterns, flags: Iterable[str], output: IO[bytes]
) -> bool:
    """Runs `yoke diff`, and returns whether it found no difference."""
    names = [f"./{x}" if os.fspath(x).startswith("-") else x for x in files]
    patterns = [f"--only={x}" for x in ([only] if isinstance(only, str) else only)]
    command = [find_command(), "diff", *names, *patterns, *flags]
    done = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, errors="replace")
    if done.returncode not in (0, 1):
        raise InvalidError(done.stderr.strip() or f"`yoke diff` ended with {done.returncode}")
    for line in done.stderr.splitlines():
        log.warning("%s", line)
    return done.returncode == 0


class Recording(Mapping[str, Array]):
    """A recording's signals by their paths, each as an array with a row for every step.

    `recording["box/pose"]` has a column for each element, and `recording["box/pose[z]"]` is that
    one column. A value is NaN at the steps at which the world lacked its signal.
    """

    time: Array
    """The simulated time of each row. It goes back at a reset or a rewind."""

    step: np.ndarray[tuple[int], np.dtype[np.int64]]
    """The step of each row."""

    epoch: np.ndarray[tuple[int], np.dtype[np.int64]]
    """The epoch of each row, which rises with each reset, restore and rewind."""

    def __init__(self, table: IO[bytes], file: File) -> None:
        """Takes what adapters/record/diff/table.c writes. Only the arrays asked for use memory."""
        content = np.memmap(table, np.uint8, "r")
        end = int.from_bytes(content[-8:].tobytes(), "little")
        about = json.loads(content[end:-8].tobytes())
        if about["lost"]:
            log.warning("%s: the recorder fell behind, and lost %d frames", file, about["lost"])
        self._columns: list[list[str]] = about["columns"]  # each a path, a label and a unit
        self._signals: dict[str, list[int]] = {}
        for index, (path, _, _) in enumerate(self._columns):
            self._signals.setdefault(path, []).append(index)
        self._blocks: list[Array] = []
        rest = np.asarray(content[:end]).view(np.float64)
        for rows, columns in about["blocks"]:
            block, rest = np.split(rest, [rows * (_CLOCK + columns)])
            self._blocks.append(block.reshape(rows, -1))
        epoch, step, self.time = np.concatenate([x[:, :_CLOCK] for x in self._blocks]).T.copy()
        self.epoch, self.step = epoch.astype(np.int64), step.astype(np.int64)

    def _find(self, path: str) -> list[int]:
        if path in self._signals:
            return self._signals[path]
        near = difflib.get_close_matches(path, self._signals, 1)
        hint = f"did you mean '{near[0]}'?" if near else "list(recording) has their paths"
        raise _NoSignalError(f"the recording has no signal '{path}'; {hint}")

    def __getitem__(self, path: str) -> Array:
        if path not in self._signals and path.endswith("]") and "[" in path:
            signal, _, label = path[:-1].rpartition("[")
            if label not in (labels := self.labels(signal)):
                raise _NoSignalError(f"'{signal}' has no '{label}'; it has {', '.join(labels)}")
            return self._gather([self._find(signal)[labels.index(label)]])[:, 0]
        return self._gather(self._find(path))

    def _gather(self, indices: list[int]) -> Array:
        values = np.full((len(self.time), len(indices)), np.nan)
        row = 0
        for block in self._blocks:
            known = [_CLOCK + x for x in indices if _CLOCK + x < block.shape[1]]  # these come first
            values[row : row + len(block), : len(known)] = block[:, known]
            row += len(block)
        return values

    def __iter__(self) -> Iterator[str]:
        return iter(self._signals)

    def __len__(self) -> int:
        return len(self._signals)

    def __repr__(self) -> str:
        return f"<yoke.Recording: {len(self)} signals, {len(self.time)} steps>"

    def labels(self, path: str) -> list[str]:
        """Lists the label of each of a signal's columns."""
        return [self._columns[x][1] for x in self._find(path)]

    def units(self, path: str) -> list[str]:
        """Lists the unit of each of a signal's columns."""
        return [self._columns[x][2] for x in self._find(path)]


class _NoSignalError(NotFoundError, KeyError):
    """`in` and `get` need a KeyError, whose own text would be put in quotes."""

    __str__ = Exception.__str__


def load(file: File, only: Patterns = ()) -> Recording:
    """Reads a recording's signals: all, or those that match one of the patterns in `only`."""
    with tempfile.TemporaryFile() as table:
        _yoke_diff([file], only, ["--table"], table)
        return Recording(table, file)


def diff(first: File, second: File, only: Patterns = (), tolerance: Tolerance = 0) -> str:
    """Returns how two recordings differ, as `yoke diff` prints it, or "" if they agree.

    `only` limits the comparison to the signals that match these patterns. `tolerance` is the
    absolute difference to allow: one number, or a dict with a number for each pattern.
    """
    sizes = tolerance.items() if isinstance(tolerance, Mapping) else [("", tolerance)]
    flags = [f"--tolerance={pattern and pattern + '='}{size}" for pattern, size in sizes]
    with tempfile.TemporaryFile() as output:
        agree = _yoke_diff([first, second], only, flags, output)
        output.seek(0)
        return "" if agree else output.read().decode()
