"""One exception for each way in which a call of libyoke can fail."""

import logging

log = logging.getLogger("yoke")


class Error(Exception):
    """The base of all that Yoke raises. Its text is the C library's, or the kernel's."""


class InvalidError(Error, ValueError):
    """A bad argument, value or scene. Nothing was applied."""


class NotFoundError(Error, LookupError):
    """No such simulation, signal, label or claim; or no such frame or capture, or no longer."""


class BusyError(Error):
    """Another holds it, or there is no room."""


class TimedOutError(Error, TimeoutError):
    """The time-out passed first. A commit stands, and the next step only waits for it."""


class CommandInterruptedError(Error, InterruptedError):
    """A signal handler ran and raised nothing. The command may or may not have been applied."""


class FaultedError(Error):
    """The physics diverged, or an FMU failed. The world stands until a reset."""


class StoppedError(Error):
    """The simulation ended in good order."""


class DeadError(Error):
    """The kernel was killed or crashed."""


class FormatError(Error):
    """Not a segment that this version can read."""


class PlatformError(Error, OSError):
    """The operating system refused."""


class UnsupportedError(Error):
    """The engine lacks a capability."""


class ResetError(Error):
    """Someone else's reset came first, so the command or commit was dropped."""


class LaunchError(Error):
    """The `yoke` command is missing, or a launched run failed: its recorder, say, or a command."""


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
