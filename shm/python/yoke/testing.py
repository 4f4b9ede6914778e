"""A pytest plugin with the fixture `rig`.

pip registers the plugin. If you installed Yoke in another way, give pytest `-p yoke.testing`.
"""

import contextlib
import os
import re
import shlex
import shutil
import subprocess
import uuid
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from . import launcher, recordings
from ._arguments import File
from .errors import InvalidError
from .simulation import Simulation

_FAILED = pytest.StashKey[bool]()
_PROPERTY = "yoke"  # of a report, which takes it through pytest-xdist and into a JUnit file


@dataclass
class _Launch:
    recording: Path
    simulation: Simulation | None = None  # None once `run` has run it to its end
    reference: Path | None = None  # that it was found to differ from


class Rig:
    """What the fixture `rig` gives a test. It launches simulations, and records each of them."""

    def __init__(self, folder: Path, updates: bool) -> None:
        self._folder, self._updates = folder, updates
        self._launches: list[_Launch] = []

    def launch(self, scene: File, **options: Any) -> Simulation:
        """Like `yoke.launch`, but in lockstep at full speed unless the options say otherwise."""
        if "record" in options:
            raise InvalidError("the rig records every run by itself; leave out `record`")
        if options.setdefault("mode", "lockstep") == "lockstep":
            options.setdefault("real_time_factor", 0)
        launch = self._begin()
        launch.simulation = launcher.launch(scene, record=launch.recording, **options)
        return launch.simulation

    def run(self, *arguments: object, timeout: float | None = None) -> None:
        """Runs `yoke run` with these arguments to its end, and fails if that fails."""
        __tracebackhide__ = True
        name = f"test-{uuid.uuid4().hex[:12]}"
        flags = (
            f"--name={name}",
            "--mode=lockstep",
            "--rtf=0",
            f"--record={self._begin().recording}",
        )
        command = [launcher.find_command(), "run", *flags, *map(str, arguments)]
        with subprocess.Popen(command, stdin=subprocess.DEVNULL) as process:
            try:
                status = process.wait(timeout)
            finally:
                process.terminate()  # which, unlike a kill, lets it close the recording
        if status != 0:
            raise AssertionError(f"`yoke run` ended with status {status}")

    def _begin(self) -> _Launch:
        self._launches.append(_Launch(self._folder / f"run-{len(self._launches) + 1}.mcap"))
        return self._launches[-1]

    def _end_last(self) -> _Launch:
        if not self._launches:
            raise InvalidError("nothing has been recorded; call rig.launch or rig.run first")
        if simulation := self._launches[-1].simulation:
            simulation.close()
        return self._launches[-1]

    def load(self, only: recordings.Patterns = ()) -> recordings.Recording:
        """Ends the run that was launched last, and returns its signals over time."""
        return recordings.load(self._end_last().recording, only)

    def assert_matches(
        self, reference: File, only: recordings.Patterns = (), tolerance: recordings.Tolerance = 0
    ) -> None:
        """Ends the run that was launched last, and fails unless it agrees with the reference.

        Under `pytest --yoke-update`, a reference that is missing or differs is written instead.
        """
        __tracebackhide__ = True
        launch, reference = self._end_last(), Path(reference)
        if reference.exists():
            complaint = recordings.diff(reference, launch.recording, only, tolerance)
        else:
            complaint = f"There is no {reference} yet.\n"
        if complaint and self._updates:
            reference.parent.mkdir(parents=True, exist_ok=True)
            draft = shutil.copyfile(launch.recording, f"{reference}.{os.getpid()}")
            os.replace(draft, reference)
        elif complaint:
            launch.reference = reference.absolute() if reference.exists() else None
            complaint = complaint.replace(str(launch.recording), "this run")
            raise AssertionError(f"{complaint}\nIf this run is right, give pytest --yoke-update.")

    def _close(self) -> None:
        with contextlib.ExitStack() as each:  # one that raises does not keep the others open
            for launch in self._launches:
                if launch.simulation:
                    each.callback(launch.simulation.close)

    def _keep(self, stem: Path) -> Iterator[str]:
        """Moves the recordings to where they last, and yields a command that shows each."""
        for number, launch in enumerate(self._launches, 1):
            if launch.recording.exists():
                kept = f"{stem}.mcap" if number == 1 else f"{stem}.{number}.mcap"
                stem.parent.mkdir(parents=True, exist_ok=True)
                shutil.move(launch.recording, kept)
                ghost = ["--ghost", os.path.relpath(launch.reference)] if launch.reference else []
                yield shlex.join(["yoke", "replay", os.path.relpath(kept), "--view", *ghost])


@pytest.fixture
def rig(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Rig]:
    """Launches Yoke simulations and records them. A failed test's recordings are kept."""
    config, folder = request.config, tmp_path_factory.mktemp("yoke")
    own = Rig(folder, config.getoption("yoke_update"))
    yield own
    failed = True
    try:
        own._close()
        failed = request.node.stash.get(_FAILED, False)
    finally:
        name = re.sub(r"[^\w=-]+", "_", request.node.nodeid.replace(".py::", "-"))[-200:]
        kept = config.invocation_params.dir / config.getoption("yoke_keep") / name.strip("_")
        for command in own._keep(kept) if failed else ():
            request.node.user_properties.append((_PROPERTY, command))
        shutil.rmtree(folder)


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("yoke")
    group.addoption(
        "--yoke-update", action="store_true", help="write the references of rig.assert_matches"
    )
    group.addoption(
        "--yoke-keep",
        default="yoke-failures",
        metavar="DIR",
        help="where the recordings of failed tests are kept; default yoke-failures",
    )


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    if (yield).get_result().failed:
        item.stash[_FAILED] = True


def pytest_terminal_summary(terminalreporter: Any) -> None:
    lines = [
        f"{report.nodeid}:\n    {command}"
        for reports in terminalreporter.stats.values()
        for report in reports
        if getattr(report, "when", None) == "teardown"
        for key, command in report.user_properties
        if key == _PROPERTY
    ]
    if lines:
        terminalreporter.section("to watch the failed runs")
        terminalreporter.line("\n".join(lines))
