"""Starting a simulation from Python."""

import collections
import contextlib
import os
import shlex
import shutil
import socket
import subprocess
import threading
import uuid
import weakref
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal

from ._arguments import File, Mode, Role
from ._native import fail_at_exit
from .errors import InvalidError, LaunchError, log
from .simulation import Simulation, connect

# The command that `yoke run` is given. It starts once the adapters are ready, and sends its ticket
# to Python, which attaches with it, so that lockstep waits for Python. It exits, and so ends the
# run, when the socket on its standard input closes, which happens however Python ends.
_PLACEHOLDER = ("/bin/sh", "-c", 'echo "$YOKE_TICKET" >&0; read -r _; exit 0')
_RUN_FAILED, _BAD_INPUT = 1, 2


def _own_command() -> Path:
    here = Path(__file__).resolve().parent
    if here.match("lib*/python3*/*-packages/yoke"):  # as pip and make install it
        return here.parents[3] / "bin/yoke"
    if here.parent.name == "python" and (built := here.parents[1] / "bin/yoke").exists():
        return built
    return here.parent / "bin/yoke"  # as `pip install --target` leaves it


def find_command() -> str:
    """The `yoke` command: $YOKE_BIN, the one that came with this package, or the one in PATH."""
    if chosen := os.environ.get("YOKE_BIN"):
        if found := shutil.which(chosen):
            return found
        raise LaunchError(f"YOKE_BIN is '{chosen}', which is no program; name the `yoke` command")
    for candidate in str(_own_command()), "yoke":
        if found := shutil.which(candidate):
            return found
    raise LaunchError(
        "cannot find the `yoke` command, with this package or in PATH; install Yoke again, or set "
        "YOKE_BIN to the command's path"
    )


class _Run:
    """One `yoke run`."""

    def __init__(self, arguments: list[str], own_segment: Path | None) -> None:
        command = [find_command(), "run", "--quiet", "--fail-fast", *arguments, "--", *_PLACEHOLDER]
        self.own_segment = own_segment
        self.early_lines: list[str] | None = []
        self.last_lines: collections.deque[str] = collections.deque(maxlen=20)
        self.lock = threading.Lock()
        self.socket, theirs = socket.socketpair()
        self.socket.setblocking(True)
        _sockets.add(self.socket)
        with theirs:
            theirs.setblocking(True)
            # In a session of its own, Ctrl-C at a prompt interrupts a call but not the run.
            self.process = subprocess.Popen(
                command,
                stdin=theirs.fileno(),
                stderr=subprocess.PIPE,
                errors="replace",
                start_new_session=True,
            )
        self.listener = threading.Thread(target=self._listen, name="yoke messages", daemon=True)
        self.listener.start()

    def _listen(self) -> None:
        assert self.process.stderr
        with self.process.stderr as lines:
            for line in lines:
                with self.lock:
                    self.last_lines.append(line.rstrip())
                    if self.early_lines is None:
                        log.warning("%s", line.rstrip())
                    else:
                        self.early_lines.append(line.rstrip())

    def await_ticket(self) -> int:
        """What `yoke run` printed while starting becomes warnings, or the exception's text."""
        if ticket := self.socket.recv(32):
            with self.lock:
                for line in self.early_lines or ():
                    log.warning("%s", line)
                self.early_lines = None
            return int(ticket)
        status = self.process.wait()
        self.listener.join()
        output = "\n".join(self.early_lines or ()) or f"`yoke run` ended with status {status}"
        raise (InvalidError if status == _BAD_INPUT else LaunchError)(output)

    def end(self, cause_is_known: bool = False) -> None:
        """Waits until all is over. The first call raises if the run failed."""
        if self.socket.fileno() < 0:
            return  # it has ended already, or this is a forked child's copy
        if self.early_lines is not None:
            cause_is_known = True
            self.process.terminate()  # it may still be loading
        with self.socket, contextlib.suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)
        self.process.wait()
        if self.listener is not threading.current_thread():
            self.listener.join(1)  # a command's own children may keep the pipe open
        if self.own_segment:  # left if the kernel crashed, and no later run has this name
            self.own_segment.unlink(missing_ok=True)
        if self.process.returncode in (_RUN_FAILED, _BAD_INPUT) and not cause_is_known:
            with self.lock:
                raise LaunchError("\n".join(["the run failed:", *self.last_lines]))

    def end_unclosed(self) -> None:
        """For a client that was never closed. Nobody can catch this failure, so Python fails."""
        try:
            self.end()
        except LaunchError:
            fail_at_exit()
            raise


_sockets: weakref.WeakSet[socket.socket] = weakref.WeakSet()


def _close_sockets() -> None:
    for inherited in _sockets:
        inherited.close()


os.register_at_fork(after_in_child=_close_sockets)


def _xacro_text(value: object) -> str:
    """As a scene's `args` would give it."""
    if isinstance(value, Iterable) and not isinstance(value, str):
        return " ".join(map(_xacro_text, value))
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def launch(
    scene: File,
    *,
    period: float = 0,
    role: Role = "controller",
    participant: str | None = None,
    timeout: float | None = None,
    name: str | None = None,
    copies: int | None = None,
    engine: str | None = None,
    mode: Mode | None = None,
    real_time_factor: float | None = None,
    steps: int | None = None,
    base: Literal["fixed", "free", "prescribed"] | None = None,
    controls: Literal["model", "effort", "velocity", "position", "passive"] | None = None,
    robot: bool = False,
    args: Mapping[str, object] | None = None,
    keyframe: str | None = None,
    paths: Iterable[File] = (),
    record: File | None = None,
    overwrite: bool = False,
    view: bool = False,
    shown_copy: int | None = None,
    adapters: bool = True,
    commands: Iterable[str | Sequence[File]] = (),
) -> Simulation:
    """Starts a scene or a model with its adapters, and attaches to it.

    Lockstep time stands until your first step. The simulation ends when the result is closed or
    garbage-collected, or when Python ends in any way. A bad scene raises `InvalidError`.

    `period`, `role`, `participant` and `timeout` are as for `attach`. The other options are the
    flags of `yoke run` that have the same names, except that `real_time_factor` is --rtf, `paths`
    is --path, `shown_copy` is --copy, and `adapters=False` is --no-adapters. `args` has the
    arguments of a xacro file. Without a `name`, the simulation gets a new one of its own.

    `commands` are programs to run beside the simulation, each as a shell line or a list of words.
    If one of them or the recorder fails, the run ends, and the next step or `close` raises
    `LaunchError`.
    """
    if isinstance(paths, str) or isinstance(commands, str):
        raise InvalidError("`paths` and `commands` are lists; put a single one in brackets")
    chosen = name or f"python-{os.getpid()}-{uuid.uuid4().hex[:12]}"
    flags = [
        *(("name", chosen), ("engine", engine), ("mode", mode), ("rtf", real_time_factor)),
        *(("steps", steps), ("base", base), ("record", record and os.fspath(record))),
        *(("arg", f"{key}={_xacro_text(value)}") for key, value in (args or {}).items()),
        *(("controls", controls), ("keyframe", keyframe), ("copies", copies), ("copy", shown_copy)),
        *(("path", os.fspath(path)) for path in paths),
        *(("with", x if isinstance(x, str) else shlex.join(map(str, x))) for x in commands),
    ]
    arguments = [f"--{flag}={value}" for flag, value in flags if value is not None]
    arguments += ["--overwrite"] * overwrite + ["--view"] * view + ["--robot"] * robot
    arguments += ["--no-adapters"] * (not adapters)
    file = os.fspath(scene)
    arguments.append(f"./{file}" if file.startswith("-") else file)
    run = _Run(arguments, None if name else Path(f"/dev/shm/yoke.{chosen}"))
    try:
        simulation = connect(chosen, participant, role, period, timeout, run.await_ticket())
    except BaseException:
        run.end()
        raise
    simulation._connection.on_end(run.end)
    simulation._end = run.end
    weakref.finalize(simulation, run.end_unclosed)
    return simulation
