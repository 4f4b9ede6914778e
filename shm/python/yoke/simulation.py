"""Attaching to a simulation, stepping it, and asking what is in it."""

import itertools
import math
import operator
import os
import sys
import time
import weakref
from collections.abc import Callable, Mapping
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from . import _native, directory
from ._arguments import Array, File, Overrides, Role, choice, pairs, seconds
from ._native import Connection, Frame
from .copies import (
    ALL_COPIES,
    CopyConnection,
    chosen_copies,
    copy_number,
    differs,
    rows_of,
    seeds_of,
    whole_seed,
)
from .errors import BusyError, DeadError, InvalidError, NotFoundError
from .optics import Subscription
from .physics import Physics

Record = TypeVar("Record")


class Simulation(Physics):
    """A connection to one simulation, from `attach`, `launch` or `inspect`.

    It also has all the methods of `Physics`. Only one thread may use it at a time. Use it in a
    `with` statement, or call `close` when you are done.
    """

    step: Callable[[], Frame]
    """Commits all claimed controls, and returns the first frame of this client's period that was
    computed with them. After someone else's reset, it returns a frame whose `reset` is true.
    """

    copies: int
    """The number of copies of the world, or 0 in a single run."""

    def __init__(self, connection: Connection, copy: int | None = None) -> None:
        super().__init__(connection)
        self._connection = connection
        self.copies = connection.call("copies", ())
        self._chosen = ALL_COPIES if copy is None else copy_number(copy)
        self._run_seeds: ArrayLike | None = None  # that a sweep gave it: one, or one for each copy
        self._sizes: dict[str, int] = {}  # of properties
        connection.call("choose_copy", (self._chosen,))
        self._end: Callable[[], object] | None = None  # ends the run that launch started
        self.step = connection.step  # no Python code runs in a step
        _open_simulations.add(self)

    def close(self) -> None:
        """Gives up all claims and detaches. If this client launched the simulation, it ends it.

        Raises `LaunchError` if the launched run failed, in which case its recording may be
        incomplete.
        """
        try:
            if self._end:
                self._end()
        finally:
            self._connection.detach(False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def claim(self, name: str) -> Array:
        """Takes the sole right to write the controls of an object, a control group or a channel.

        Returns an array in shared memory whose values the next `step` commits. Write
        into it with `array[:] = x`. With copies, it has a row for each copy. Raises `BusyError` if
        another client holds the claim.
        """
        draft = np.frombuffer(self._connection.call("claim", (name,)))
        has_rows = self.copies and self._chosen == ALL_COPIES
        return draft.reshape(self.copies, draft.size // self.copies) if has_rows else draft

    def latest(self) -> Frame:
        """Returns the newest frame without taking a step, even after the kernel has gone."""
        return self._connection.latest()

    def recall(self, number: int) -> Frame:
        """Returns an earlier frame by its `number`, unless it has been overwritten."""
        return self._connection.recall(number)

    def commit(self) -> None:
        """Commits all claimed controls without waiting. It is the first half of `step`."""
        self._command("commit")

    def wait(self, timeout: float | None = None) -> Frame:
        """Waits for a frame, for up to `timeout` seconds. It is the second half of `step`.

        A controller gets the frame that answers its commit, a follower gets its next frame, and
        other roles get the newest one that they have not had.
        """
        return self._connection.wait(seconds(timeout))

    def fileno(self) -> int:
        """Returns a descriptor for an event loop. It is readable when `wait(0)` may return."""
        return int(self._connection.call("descriptor", ()))

    def reset(
        self,
        seed: ArrayLike | None = None,
        overrides: Overrides | None = None,
        copies: ArrayLike | None = None,
    ) -> Frame:
        """Starts again from the scene as it is written, and returns frame 0.

        `seed` is a new seed for the sensors' noise. `overrides` changes properties until the next
        reset, as in `{"box/mass": 2}`; the paths are listed with yoke_set.

        With copies, `copies` picks the ones to reset, by their numbers or by a mask, and leaves the
        rest as they are. Copy k gets `seed` plus k, unless you give a seed for each. An override
        has one value for all copies, or a row for each.
        """
        overrides = overrides or {}
        if not isinstance(overrides, Mapping):
            raise InvalidError(
                "`overrides` is no dict; give each path one value, or a row for each"
            )
        if seed is None and self._run_seeds is not None:
            picked = ... if copies is None else chosen_copies(copies, self.copies)
            seed = np.asarray(self._run_seeds, np.uint64)[picked].tolist()
        if copies is None and not self._resets_apart(seed, overrides):
            packed = None if seed is None else np.uint64(whole_seed(seed)).tobytes()
            self._command("reset", packed, pairs(overrides))
            return self.latest()
        if not self.copies:
            raise InvalidError("this simulation has no copies; launch it with copies=N")
        chosen = chosen_copies(np.arange(self.copies) if copies is None else copies, self.copies)
        numbers = None if copies is None else chosen.tobytes()
        rows = rows_of(overrides, len(chosen), self._size_of) if overrides else ()
        self._command("reset_copies", numbers, len(chosen), seeds_of(seed, chosen), rows)
        return self.latest()

    def _resets_apart(self, seed: ArrayLike | None, overrides: Overrides) -> bool:
        return (self.copies > 0 and self._chosen == ALL_COPIES) and (
            (seed is not None and np.ndim(seed) > 0)
            or any(differs(*item, self.copies, self._size_of) for item in overrides.items())
        )

    def _size_of(self, path: str) -> int:
        if path not in self._sizes:
            self._sizes[path] = self.get(path).size
        return self._sizes[path]

    def set(self, changes: Overrides) -> None:
        for path, values in changes.items():
            if self.copies and np.ndim(values) > 1 and len(np.asarray(values)) > 1:
                raise InvalidError(f"'{path}' has several rows; use sim.of(k).set, or a reset")
        super().set(changes)

    def spread(self, copy: int) -> Frame:
        """Gives every copy the state, step, seed, overrides and last controls of this one."""
        self._command("spread", copy_number(copy))
        return self.latest()

    def of(self, copy: int) -> Physics:
        """Returns an object whose physics methods read and change only this copy."""
        return Physics(CopyConnection(self._connection, copy_number(copy), self._chosen))

    def faults(self) -> dict[int, str]:
        """Returns the message of each copy that is faulted now, by the copy's number."""
        text = bytearray(512)
        return {
            copy: text[:size].decode(errors="replace")
            for copy in range(self.copies)
            if (size := self._call("copy_fault", (copy, text)))
        }

    def pause(self) -> None:
        """Stops time for all clients, until any of them resumes."""
        self._command("pause")

    def resume(self) -> None:
        """Lets time go on after a pause."""
        self._command("resume")

    def advance(self, steps: int) -> None:
        """Takes this many steps, even when paused. A client that lockstep waits for cannot."""
        self._command("advance", operator.index(steps))

    def rewind(self, seconds: float) -> Frame:
        """Goes back in time, or forward if `seconds` is negative, and returns the frame there."""
        self._command("rewind", float(seconds))
        return self.latest()

    def seek(self, time: float) -> Frame:
        """Goes to the frame that has this time, exactly as it was, and returns it."""
        self._command("seek", float(time))
        return self.latest()

    def seek_position(self, position: float) -> Frame:
        """Like `seek`, for a position on the timeline, which does not start again at a reset."""
        self._command("seek_position", float(position))
        return self.latest()

    def timeline(self) -> directory.Timeline:
        """Says how far you can rewind, and lists the resets, commands and faults on the way."""
        return self._table(directory.Timeline)[0]

    def stop(self) -> None:
        """Ends the simulation. Every client's next wait raises `StoppedError`."""
        self._command("stop")

    def announce(self, address: str = "") -> None:
        """Tells `yoke run` that this adapter is ready, and the tools where it listens."""
        self._command("announce", address)

    def count_drops(self, count: int) -> None:
        """Reports that this client has left out `count` more messages, for the tools to show."""
        self._command("count_drops", operator.index(count))

    def subscribe(self, sensor: str, *, every: bool = False) -> Subscription:
        """Subscribes to a camera or a lidar, such as "uav/camera".

        With `every`, lockstep waits rather than overwrite a capture that you have not taken yet.
        """
        return Subscription(self._connection, sensor, every)

    def _table(self, kind: type[Record], path: str | None = None) -> list[Record]:
        table = kind.__name__.upper()
        rows = (self._connection.describe(table, index, path) for index in itertools.count())
        found: list[Any] = list(itertools.takewhile(bool, rows))
        return [directory.make_record(kind, row) for row in found]

    def world(self) -> directory.World:
        """Describes the simulation as a whole: its name, engine, step size and files."""
        return self._table(directory.World)[0]

    def status(self) -> directory.Status:
        """Says what the simulation is doing, who is attached, and whom time waits for."""
        return self._table(directory.Status)[0]

    def objects(self) -> list[directory.Object]:
        """Lists the objects in the world."""
        return self._table(directory.Object)

    def links(self) -> list[directory.Link]:
        """Lists the links of all objects."""
        return self._table(directory.Link)

    def segment_names(self) -> dict[tuple[int, int], str]:
        """Maps the two numbers of a pixel in `Capture.segments` to "OBJECT/LINK" or "ground"."""
        links = self.links()
        return {(0xFFFF, 0): "ground"} | {
            (one.id, number): f"{one.name}/{links[one.first_link + number].name}"
            for one in self.objects()
            for number in range(one.link_count)
        }

    def joints(self) -> list[directory.Joint]:
        """Lists the joints of all objects."""
        return self._table(directory.Joint)

    def sensors(self) -> list[directory.Sensor]:
        """Lists the sensors of all objects."""
        return self._table(directory.Sensor)

    def devices(self) -> list[directory.Device]:
        """Lists the devices that are not sensors, such as rotors."""
        return self._table(directory.Device)

    def signals(self) -> list[directory.Signal]:
        """Lists the signals that a frame holds."""
        return self._table(directory.Signal)

    def groups(self) -> list[directory.Group]:
        """Lists all that can be claimed: objects, control groups and channels."""
        return self._table(directory.Group)

    def shapes(self) -> list[directory.Shape]:
        """Lists the visual and collision shapes, with their meshes and textures."""
        return self._table(directory.Shape)

    def regions(self) -> list[directory.Region]:
        """Lists the regions of the shared-memory segment, as `yoke dump --layout` does."""
        return self._table(directory.Region)

    def elements(self, path: str) -> list[directory.Element]:
        """Lists the label, unit and limits of each element of a signal."""
        return self._table(directory.Element, path)

    def labels(self, path: str) -> list[str]:
        """Lists the label of each element of a signal, such as the names of the joints."""
        return [element.label for element in self.elements(path)]

    def controls(self, name: str) -> list[directory.Element]:
        """Lists the label, unit, limits and mode of each control of a claim, in order."""
        groups = {group.name: group for group in self.groups()}
        if name not in groups:
            known = ", ".join(groups) or "none"
            raise NotFoundError(f"there are no controls named '{name}'; there are: {known}")
        elements = self.elements(groups[name].control)
        return [elements[index] for index in groups[name].elements]


_open_simulations: weakref.WeakSet[Simulation] = weakref.WeakSet()


def _detach_in_child() -> None:
    for simulation in _open_simulations:
        simulation._connection.detach(True)


os.register_at_fork(after_in_child=_detach_in_child)


def connect(
    name: str | None,
    participant: str | None,
    role: Role,
    period: float,
    timeout: float | None,
    ticket: int = 0,
    copy: int | None = None,
) -> Simulation:
    script = os.path.basename(sys.argv[0]).removesuffix(".py") if sys.argv else ""
    participant = participant or (script if script.isidentifier() else "python")
    code = choice("role", role, Role)
    return Simulation(
        _native.attach(name, participant, code, period, seconds(timeout), ticket), copy
    )


def attach(
    name: str | None = None,
    *,
    period: float = 0,
    role: Role = "controller",
    participant: str | None = None,
    timeout: float | None = None,
    attach_timeout: float | None = 10,
    copy: int | None = None,
) -> Simulation:
    """Joins the simulation `name`, or else the one in $YOKE_NAME, or else the only one running.

    `period` is the simulated time between this client's frames, in whole steps; 0 is every step.
    `role` says whether lockstep waits for it; see yoke_role. `participant` is the name that the
    tools show for it, by default that of the script.

    `timeout` limits each step and command, and `attach_timeout` limits the wait for the simulation
    to appear. Both are in seconds of the wall clock, and None is no limit. With `copy`, the frames
    and commands are those of that one copy.
    """
    deadline = math.inf if attach_timeout is None else time.monotonic() + seconds(attach_timeout)
    while True:
        try:
            return connect(name, participant, role, period, timeout, copy=copy)
        except (NotFoundError, DeadError, BusyError) as error:
            is_full = isinstance(error, BusyError) and "limits.participants" in str(error)
            if is_full or time.monotonic() >= deadline:
                raise
        time.sleep(0.005)


def inspect(
    name: str | None = None, *, file: File | None = None, copy: int | None = None
) -> Simulation:
    """Opens a simulation read-only, without its kernel knowing. The kernel may be dead.

    With `file`, it opens a copy of a segment instead. The result can read frames and list what is
    in the world, but cannot step or give commands.
    """
    return Simulation(_native.inspect(name, None if file is None else os.fspath(file)), copy)
