"""Many runs, through any concurrent.futures executor."""

import contextlib
import itertools
import os
import sys
import traceback
from collections.abc import Callable, Generator, Iterable, Mapping
from concurrent.futures import BrokenExecutor, Executor, Future, as_completed
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from ._arguments import File
from .launcher import launch

Value = TypeVar("Value")


@dataclass(frozen=True)
class Outcome(Generic[Value]):
    """One run of a sweep: what the task returned, or why it failed."""

    scene: str
    seed: int | None
    parameters: Mapping[str, Any]
    value: Value | None = None
    error: str | None = None  # text, since not every exception survives pickling
    traceback: str | None = None


def _failed(run: Outcome[Value], error: BaseException) -> Outcome[Value]:
    trace = "".join(traceback.format_exception(error))
    return replace(run, error=f"{type(error).__name__}: {error}", traceback=trace)


def _perform(
    task: Callable[..., Value], run: Outcome[Value], options: dict[str, Any]
) -> Outcome[Value]:
    try:
        with launch(run.scene, **options) as simulation:
            if run.seed is not None:
                simulation.reset(run.seed)
            return replace(run, value=task(simulation, **run.parameters))
    except (Exception, SystemExit) as error:
        return _failed(run, error)


def sweep(
    task: Callable[..., Value],
    scenes: File | Iterable[File],
    *,
    seeds: Iterable[int | None] = (None,),
    parameters: Iterable[Mapping[str, Any]] = ({},),
    executor: Executor | None = None,
    progress: bool = True,
    **options: Any,
) -> list[Outcome[Value]]:
    """Calls `task(simulation, **parameters)` for every scene, seed and set of parameters.

    Each run has a simulation of its own, launched with `options` where the executor runs it;
    without an executor they take turns here. The outcomes are in order, with scenes varying
    slowest. A run that fails is reported on standard error and in its outcome, and the rest go on.
    """
    from tqdm import tqdm  # it takes longer to import than a simulation takes to start

    files = [scenes] if isinstance(scenes, str | os.PathLike) else scenes
    runs: list[Outcome[Value]] = [
        Outcome(os.path.abspath(scene), seed, dict(values))
        for scene, seed, values in itertools.product(files, seeds, parameters)
    ]
    finished = (
        _run_in_executor(executor, task, runs, options)
        if executor
        else ((index, _perform(task, run, options)) for index, run in enumerate(runs))
    )
    failures = 0
    with (
        tqdm(total=len(runs), unit="run", disable=not progress) as bar,
        contextlib.closing(finished),
    ):
        for index, outcome in finished:
            runs[index] = outcome
            if outcome.error:
                failures += 1
                case = f"{outcome.scene}, seed {outcome.seed}, {outcome.parameters}"
                bar.write(f"run {index} ({case}) failed: {outcome.error}", file=sys.stderr)
                bar.set_postfix(failed=failures, refresh=False)
            bar.update()
    return runs


def _run_in_executor(
    executor: Executor,
    task: Callable[..., Value],
    runs: list[Outcome[Value]],
    options: dict[str, Any],
) -> Generator[tuple[int, Outcome[Value]], None, None]:
    """A worker that dies, or a value that cannot be sent back, is the executor's own failure."""
    futures: dict[Future[Outcome[Value]], int] = {}
    try:
        for index, run in enumerate(runs):
            try:
                futures[executor.submit(_perform, task, run, options)] = index
            except BrokenExecutor as error:
                yield index, _failed(run, error)
        for future in as_completed(futures):
            index = futures[future]
            try:
                outcome = future.result()
            except Exception as error:
                outcome = _failed(runs[index], error)
            yield index, outcome
    finally:
        for future in futures:
            future.cancel()
