"""Drives the built programs as a user would. conftest.py hands out a Harness as `yoke`."""

import contextlib
import json
import os
import signal
import subprocess
import time
import uuid
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("YOKE_BUILD", ROOT / "build"))
YOKE = BUILD / "bin/yoke"
KERNEL = BUILD / "libexec/yoke/yoke-kernel"
FIXTURES = ROOT / "fixtures"
PROGRAMS = BUILD / "tests/programs"
EXAMPLES = BUILD / "examples"
ENGINES = ("mujoco", "ode")
G = 9.81


def wait_until(condition, seconds=20):
    """Returns the condition's first true value, or fails."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.005)
    return value


def process_state(pid):
    """Its letter in ps(1), or None once it has gone."""
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    return None


def is_stopped(pid):
    return process_state(pid) == "T"


def has_ended(pid):
    return process_state(pid) in {"Z", None}


def values(state, path):
    return state["signals"][path]["values"]


class Harness:
    """One test's own segment name, folder and processes."""

    def __init__(self, folder):
        self.folder = folder
        self.name = f"test-{uuid.uuid4().hex[:12]}"
        self.segment = Path(f"/dev/shm/yoke.{self.name}")
        self.environment = {**os.environ, "YOKE_NAME": self.name}
        self.processes = []
        self.engine = None  # set by the `engine` fixture

    def write(self, name, content):
        """Writes text, bytes, or a scene given as a dict (JSON is YAML)."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            content = json.dumps(content, indent=1)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def scene(self, scene):
        return scene if isinstance(scene, Path) else self.write("scene.yaml", scene)

    def spawn(self, *command, **options):
        """Starts a program that close() ends if the test does not."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        defaults = {**pipes, "env": self.environment, "text": True, "cwd": self.folder}
        self.processes.append(subprocess.Popen([str(x) for x in command], **defaults | options))
        return self.processes[-1]

    def execute(self, *command, status=0, timeout=120, **options):
        """Runs a program to its end and checks its exit status, unless that is None."""
        process = self.spawn(*command, **options)
        output, errors = process.communicate(timeout=timeout)
        assert status in (None, process.returncode), f"exit {process.returncode}: {errors}"
        return subprocess.CompletedProcess(command, process.returncode, output, errors)

    def command(self, *arguments):
        """A `yoke` command line, on the test's engine unless it names one."""
        if self.engine and arguments[:1] in (("run",), ("check",)) and "--engine" not in arguments:
            return YOKE, arguments[0], "--engine", self.engine, *arguments[1:]
        return YOKE, *arguments

    def __call__(self, *arguments, **options):
        return self.execute(*self.command(*arguments), **options)

    def check(self, scene, *flags, steps=0):
        return json.loads(
            self("check", self.scene(scene), "--json", "--steps", steps, *flags).stdout
        )

    def dump(self, *flags):
        return json.loads(self("dump", "--json", *flags).stdout)

    def start(self, scene, *flags, **options):
        """Starts `yoke run` and waits until the simulation is up."""
        process = self.spawn(*self.command("run", self.scene(scene), *flags), **options)

        def is_up():
            assert process.poll() is None, process.communicate()[1]
            if not self.segment.exists():  # which is much cheaper to ask than `yoke dump`
                return False
            done = self("dump", "--json", status=None)
            return done.returncode == 0 and json.loads(done.stdout)["state"] != "dead"

        wait_until(is_up)
        return process

    def until(self, condition):
        """Returns the first dumped state for which the condition holds."""
        return wait_until(lambda: condition(state := self.dump()) and state)

    @contextlib.contextmanager
    def stopped(self, pid):
        """Holds one of the test's processes still, as a debugger would."""
        os.kill(pid, signal.SIGSTOP)
        try:
            wait_until(lambda: is_stopped(pid))
            yield
        finally:
            os.kill(pid, signal.SIGCONT)

    def close(self):
        for process in reversed(self.processes):
            if process.poll() is None:
                process.terminate()
                if is_stopped(process.pid):
                    process.send_signal(signal.SIGCONT)
            try:
                process.wait(timeout=10)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
            for pipe in filter(None, (process.stdout, process.stderr)):
                pipe.close()
        self.segment.unlink(missing_ok=True)
