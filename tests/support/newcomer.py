"""Someone who types a page's examples, in order, into a copy of the checkout."""

import contextlib
import functools
import importlib.metadata
import os
import pty
import re
import select
import shutil
import signal
import socket
import subprocess
import sys
import textwrap
from pathlib import Path

from harness import BUILD, KERNEL, ROOT, wait_until
from manual import blocks

SANITIZE = "address,undefined" if b"__asan_init" in KERNEL.read_bytes() else ""
FLAGS = "-Wall -Wextra -Werror" + (f" -fsanitize={SANITIZE}" if SANITIZE else "")
STRICT_CC = f'cc() {{ command cc {FLAGS} "$@"; }}'
USUAL_PORTS = ("5555", "9090")

# A C fragment is the body of a controller that has its first frame.
AROUND_FRAGMENT = """
#include <err.h>
#include <stdio.h>
#include <string.h>
#include <yoke.h>
%s
int main(void)
{
    yoke_client *sim;
    yoke_frame frame;
    if (yoke_attach(NULL, NULL, &sim) < 0 || yoke_latest(sim, &frame) < 0)
        errx(1, "%%s", yoke_error());
    yoke_client *first = sim;
    {
%s
    }
    if (sim != first)
        yoke_detach(first);
    if (*yoke_error() && yoke_status(sim)->state != YOKE_DEAD)
        errx(1, "%%s", yoke_error());
    yoke_detach(sim);
}
"""

# `make` and `pip` have already run before the tests, so stubs only check their arguments.
STUB = """#!/bin/sh
for word; do
    case $word in -*|*=*) continue ;; esac
    echo '%s' | grep -qwF -- "$word" || { echo "$0: unknown $word" >&2; exit 2; }
done
"""


@functools.cache
def make_targets():
    """The phony targets, as make itself lists them. With --question it builds nothing."""
    command = "make", "--print-data-base", "--question", "all", "--old-file=all"
    listing = subprocess.run(
        command, cwd=ROOT, env={"PATH": os.environ["PATH"]}, capture_output=True
    )
    return re.search(r"^\.PHONY:(.*)", listing.stdout.decode(), re.M)[1]


@functools.cache
def python_packages():
    return " ".join(package.name for package in importlib.metadata.distributions())


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return str(server.getsockname()[1])


def commands(script):
    """Splits a script at the ends of lines, except after a backslash."""
    return [x for x in re.split(r"(?<!\\)\n", script) if x.strip() and not x.startswith("#")]


class Newcomer:
    def __init__(self, yoke):
        self.yoke = yoke
        self.output = ""
        self.ports = {port: free_port() for port in USUAL_PORTS}
        self.copy_checkout()
        self.write_stubs()
        for name in ("DISPLAY", "WAYLAND_DISPLAY", "PYTHONPATH", "MAKEFLAGS"):
            yoke.environment.pop(name, None)
        folders = yoke.folder / "bin", Path(sys.executable).parent, yoke.environment["PATH"]
        yoke.environment |= {"PATH": os.pathsep.join(map(str, folders)), "PWD": str(yoke.folder)}
        first = next(blocks(ROOT / "docs/getting-started.md"))
        self.enter("\n".join(x for x in commands(first.text) if x.startswith("export ")))

    def with_own_ports(self, text):
        return re.sub(rf"(?<=:)({'|'.join(USUAL_PORTS)})\b", lambda x: self.ports[x[0]], text)

    def copy_checkout(self):
        folder = self.yoke.folder
        shutil.copytree(ROOT / "tests/docs/props", folder, dirs_exist_ok=True)
        for name in ("fixtures", "examples"):
            shutil.copytree(ROOT / name, folder / name)
        for file in (*folder.rglob("*.yaml"), *folder.rglob("*.py")):
            file.write_text(self.with_own_ports(file.read_text()))
        (folder / "build").symlink_to(BUILD)
        (folder / "fixtures/motor.fmu").symlink_to(BUILD / "examples/motor.fmu")
        for name in ("robot.urdf", "your_robot.urdf"):
            (folder / name).symlink_to("arm.urdf")

    def write_stubs(self):
        for name, words in {
            "make": make_targets(),
            "pip": f"install . {python_packages()}",
        }.items():
            self.yoke.write(f"bin/{name}", STUB % words).chmod(0o755)

    @property
    def folder(self):
        return Path(self.yoke.environment["PWD"])

    def spawn(self, command, **options):
        script = f"{STRICT_CC}\n{self.with_own_ports(command)}"
        shell = "bash", "-e", "-o", "pipefail", "-c", script
        return self.yoke.spawn(*shell, cwd=self.folder, start_new_session=True, **options)

    def enter(self, command):
        """Runs a command to its end, and keeps its changes to the environment and folder."""
        kept = self.yoke.folder / ".environment"
        process = self.spawn(f"{{ {command}\n}} || exit\nenv -0 >{kept}", stderr=subprocess.STDOUT)
        output = process.communicate(timeout=120)[0]
        assert process.returncode == 0, f"`{command}` exits with {process.returncode}:\n{output}"
        self.output += output
        self.yoke.environment |= dict(x.split("=", 1) for x in kept.read_text().split("\0")[:-1])

    def interrupt(self, command):
        """Runs a command on a terminal, checks that it keeps running, and presses Ctrl-C."""
        ours, theirs = pty.openpty()
        with open(ours, "rb", 0) as screen, open(theirs, "rb", 0):
            terminal = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
            environment = self.yoke.environment | {"TERM": "xterm"}
            process = self.spawn(command, env=environment, **terminal)
            shown = bytearray()

            def has_ended():
                if select.select([screen], [], [], 0)[0]:
                    shown.extend(screen.read(65536))
                return process.poll() is not None

            # A replay has a name of its own, so the address of its view tells that it is up.
            wait_until(lambda: has_ended() or b"http://" in shown or (shown and self.is_up()), 60)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.3)
            assert not has_ended(), f"`{command}` ended by itself:\n{shown.decode()}"
            os.killpg(process.pid, signal.SIGINT)
            wait_until(has_ended, 60)
        assert process.returncode in (0, 130, -signal.SIGINT), f"`{command}`:\n{shown.decode()}"

    def close(self):
        """Signals each command's whole process group, since a shell's children outlive it."""
        for process in self.yoke.processes:
            if process.poll() is None and process.args[0] == "bash":
                os.killpg(process.pid, signal.SIGTERM)

    def is_up(self):
        return self.yoke("dump", status=None).returncode == 0

    @contextlib.contextmanager
    def in_background(self, command):
        process = self.spawn(f"exec {command}")
        wait_until(lambda: process.poll() is not None or self.is_up(), 60)
        yield
        process.terminate()
        output = process.communicate(timeout=60)[1]
        assert process.returncode == 0, f"`{command}` exits with {process.returncode}:\n{output}"

    def follow(self, block):
        if "output" in block.marks:
            for line in block.text.splitlines():
                assert line in self.output, f"this was not printed:\n{line}\nbut:\n{self.output}"
            return
        self.output = ""
        with contextlib.ExitStack() as self.background:
            if scene := block.marks.get("beside"):
                self.background.enter_context(self.in_background(f"yoke run {scene}"))
            if name := block.marks.get("file"):
                (self.folder / name).write_text(self.with_own_ports(block.text))
            else:
                getattr(self, f"follow_{block.language}")(block)

    def follow_sh(self, block):
        endless = block.marks.get("interrupt")
        for command in commands(block.preamble + block.text):
            if job := re.fullmatch(r"(.*) &( +#.*)?", command):
                self.background.enter_context(self.in_background(job[1]))
            elif endless and re.search(endless, command):
                self.interrupt(command)
            else:
                self.enter(command)

    def follow_c(self, block):
        source = block.text
        if "int main(" not in source:
            source = AROUND_FRAGMENT % (block.preamble, source)
        (self.folder / "example.c").write_text(source)
        self.enter("cc example.c $(pkg-config --cflags --libs yoke) -o example")
        self.enter(block.marks.get("run", "./example"))

    def follow_python(self, block):
        (self.folder / "example.py").write_text(self.with_own_ports(block.preamble + block.text))
        self.enter(block.marks.get("run", "python3 example.py"))

    def follow_yaml(self, block):
        text, file = block.preamble + block.text, Path("example.yaml")
        if model := block.marks.get("object"):
            text = f"objects:\n  it:\n    model: {model}\n{textwrap.indent(text, '    ')}"
        if base := block.marks.get("extends"):
            sections = re.split(r"^(?=\w+:)", (self.folder / base).read_text(), flags=re.M)
            replaced = tuple(re.findall(r"^\w+:", text, re.M))
            text = "".join(x for x in sections if not x.startswith(replaced)) + text
            file = Path(base).parent / file
        (self.folder / file).write_text(self.with_own_ports(text))
        self.enter(block.marks.get("run", "yoke run FILE -- true").replace("FILE", str(file)))
