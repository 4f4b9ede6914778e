"""The exceptions. There is one for each way in which a call can fail."""

import logging

log = logging.getLogger("yoke")


class Error(Exception):
    """The base of all of Yoke's exceptions. Its text says what went wrong."""


class InvalidError(Error, ValueError):
    """An argument, a value or a scene was refused. Nothing was applied."""


class NotFoundError(Error, LookupError):
    """There is no such simulation, signal, label, claim, frame or capture, or it is overwritten."""


class BusyError(Error):
    """Another client holds the claim, another thread is using this client, or there is no room."""


class TimedOutError(Error, TimeoutError):
    """The time-out has passed. A commit is still pending, and the next step only waits for it."""


class CommandInterruptedError(Error, InterruptedError):
    """A handler of a Unix signal ran during a command, which may or may not have been applied."""


class FaultedError(Error):
    """The physics diverged, or an FMU failed. Time stands until a reset."""


class StoppedError(Error):
    """The simulation ended in good order."""


class DeadError(Error):
    """The kernel was killed or crashed."""


class FormatError(Error):
    """The shared memory was written by a version of Yoke that this package cannot read."""


class PlatformError(Error, OSError):
    """A call of the operating system failed."""


class UnsupportedError(Error):
    """The engine or this run cannot do what was asked."""


class ResetError(Error):
    """Someone else's reset came first, so the command or commit was dropped."""


class LaunchError(Error):
    """The `yoke` command is missing, or a launched run's recorder or one of its commands failed."""


BY_RESULT: dict[int, type[Error]] = {
    -1: InvalidError,
    -2: NotFoundError,
    -3: BusyError,
    -4: TimedOutError,
    -5: CommandInterruptedError,
    -6: FaultedError,
    -7: StoppedError,
    -8: DeadError,
    -9: FormatError,
    -10: PlatformError,
    -11: UnsupportedError,
}
