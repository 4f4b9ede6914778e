"""Running one task for many scenes, seeds and parameters."""

import contextlib
import functools
import itertools
import operator
import os
import reprlib
import sys
import traceback
from collections.abc import Callable, Generator, Iterable, Mapping
from concurrent.futures import BrokenExecutor, Executor, Future, as_completed
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

import numpy as np

from ._arguments import File
from .copies import whole_seed
from .errors import FaultedError, InvalidError
from .launcher import launch

Value = TypeVar("Value")


@dataclass(frozen=True)
class Outcome(Generic[Value]):
    """One run of a sweep. It has the task's `value`, or else an `error` and its `traceback`."""

    scene: str
    seed: int | None
    parameters: Mapping[str, Any]
    value: Value | None = None
    error: str | None = None  # text, since not every exception survives pickling
    traceback: str | None = None


def _failed(run: Outcome[Value], error: BaseException) -> Outcome[Value]:
    trace = "".join(traceback.format_exception(error))
    return replace(run, error=f"{type(error).__name__}: {error}", traceback=trace)


def _run_alone(
    task: Callable[..., Value], run: Outcome[Value], options: dict[str, Any]
) -> list[Outcome[Value]]:
    with launch(run.scene, **options) as simulation:
        if run.seed is not None:
            simulation._run_seeds = whole_seed(run.seed)
            simulation.reset()
        return [replace(run, value=task(simulation, **run.parameters))]


def _column(values: list[Any]) -> Any:
    """Numbers, or lists of equally many, become an array with a row for each copy."""
    with contextlib.suppress(ValueError):
        if (array := np.array(values)).dtype.kind in "biuf":
            return array
    return values


def _run_as_copies(
    task: Callable[..., Any], runs: list[Outcome[Value]], options: dict[str, Any]
) -> list[Outcome[Value]]:
    parameters = {key: _column([run.parameters[key] for run in runs]) for key in runs[0].parameters}
    with launch(runs[0].scene, copies=len(runs), **options) as simulation:
        default = int(simulation.latest().seeds[0])
        simulation._run_seeds = [
            default if run.seed is None else whole_seed(run.seed) for run in runs
        ]
        simulation.reset()
        values = task(simulation, **parameters)
        faults = simulation.faults()
    if isinstance(values, np.ndarray) and values.ndim < 2:
        values = values.tolist()
    if not isinstance(values, list | tuple | np.ndarray) or len(values) != len(runs):
        raise InvalidError(
            f"the task returned {reprlib.repr(values)}; expected a list or an array with a value "
            f"for each of the {len(runs)} copies"
        )
    return [
        _failed(run, FaultedError(faults[copy])) if copy in faults else replace(run, value=value)
        for copy, (run, value) in enumerate(zip(runs, values, strict=True))
    ]


def _perform(
    task: Callable[..., Any], batched: bool, options: dict[str, Any], runs: list[Outcome[Value]]
) -> list[Outcome[Value]]:
    """One job of the executor, with one simulation."""
    try:
        if batched:
            return _run_as_copies(task, runs, options)
        return _run_alone(task, runs[0], options)
    except (Exception, SystemExit) as error:
        return [_failed(run, error) for run in runs]


def _divide(runs: list[Outcome[Value]], size: int) -> list[list[int]]:
    """The indices of each job's runs, which share a scene and the names of their parameters."""
    jobs: list[list[int]] = []
    filling: dict[object, list[int]] = {}
    for index, run in enumerate(runs):
        kind = run.scene, frozenset(run.parameters)
        if kind not in filling or len(filling[kind]) == size:
            filling[kind] = []
            jobs.append(filling[kind])
        filling[kind].append(index)
    return jobs


def sweep(
    task: Callable[..., Value],
    scenes: File | Iterable[File],
    *,
    seeds: Iterable[int | None] = (None,),
    parameters: Iterable[Mapping[str, Any]] = ({},),
    copies: int | None = None,
    executor: Executor | None = None,
    progress: bool = True,
    **options: Any,
) -> list[Outcome[Value]]:
    """Calls `task(simulation, **parameters)` for every scene, seed and set of parameters.

    Each run gets a simulation of its own, which is launched with `options` wherever `executor` runs
    it. That can be any executor of `concurrent.futures`; without one, the runs take turns in this
    process. `progress=False` hides the progress bar.

    The outcomes are in order, with the scenes varying slowest. A run that fails is reported on
    standard error and in its outcome, and the rest go on.

    With `copies`, up to that many runs become the copies of one simulation. The task is then called
    once for all of them. Each parameter has an item for each copy, and the task returns a value for
    each.
    """
    from tqdm import tqdm  # it takes longer to import than a simulation takes to start

    if copies is not None and operator.index(copies) < 1:
        raise InvalidError(f"copies is {copies}; expected 1 or more, or None")
    files = [scenes] if isinstance(scenes, str | os.PathLike) else scenes
    runs: list[Outcome[Value]] = [
        Outcome(os.path.abspath(scene), seed, dict(values))
        for scene, seed, values in itertools.product(files, seeds, parameters)
    ]
    indices = _divide(runs, copies or 1)
    jobs = [[runs[index] for index in job] for job in indices]
    perform = functools.partial(_perform, task, bool(copies), options)
    finished = (
        _run_in_executor(executor, perform, jobs)
        if executor
        else ((number, perform(job)) for number, job in enumerate(jobs))
    )
    failures = 0
    with (
        tqdm(total=len(runs), unit="run", disable=not progress) as bar,
        contextlib.closing(finished),
    ):
        for number, outcomes in finished:
            for index, outcome in zip(indices[number], outcomes, strict=True):
                runs[index] = outcome
                if outcome.error:
                    failures += 1
                    case = f"{outcome.scene}, seed {outcome.seed}, {outcome.parameters}"
                    bar.write(f"run {index} ({case}) failed: {outcome.error}", file=sys.stderr)
                    bar.set_postfix(failed=failures, refresh=False)
            bar.update(len(outcomes))
    return runs


def _run_in_executor(
    executor: Executor,
    perform: Callable[[list[Outcome[Value]]], list[Outcome[Value]]],
    jobs: list[list[Outcome[Value]]],
) -> Generator[tuple[int, list[Outcome[Value]]], None, None]:
    """A worker that dies, or a value that cannot be sent back, is the executor's own failure."""
    futures: dict[Future[list[Outcome[Value]]], int] = {}
    try:
        for number, job in enumerate(jobs):
            try:
                futures[executor.submit(perform, job)] = number
            except BrokenExecutor as error:
                yield number, [_failed(run, error) for run in job]
        for future in as_completed(futures):
            number = futures[future]
            try:
                outcomes = future.result()
            except Exception as error:
                outcomes = [_failed(run, error) for run in jobs[number]]
            yield number, outcomes
    finally:
        for future in futures:
            future.cancel()
