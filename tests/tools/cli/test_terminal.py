"""What `yoke` draws on a terminal, and what the keys there do."""

import fcntl
import os
import re
import select
import signal
import struct
import sys
import termios

import pytest

from harness import FIXTURES, YOKE, has_ended, wait_until

BALL = {"objects": {"ball": {"shape": {"sphere": 0.1}}}}
ROWS, COLUMNS = 12, 100
CTRL_C = b"\x03"


class Terminal:
    """A pseudo-terminal that controls one `yoke` command."""

    def __init__(self, yoke):
        self.yoke, self.seen = yoke, b""
        self.outside, self.inside = os.openpty()
        fcntl.ioctl(self.inside, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))

    def start(self, *arguments, through=()):
        return self.yoke.spawn(
            *through,
            YOKE,
            *arguments,
            **dict.fromkeys(("stdin", "stdout", "stderr"), self.inside),
            env=self.yoke.environment | {"TERM": "xterm"},
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )

    def type(self, keys):
        os.write(self.outside, keys)

    def expect(self, pattern):
        def look():
            if select.select([self.outside], [], [], 0)[0]:
                self.seen += os.read(self.outside, 65536)
            return re.search(pattern, self.seen.decode(errors="replace"), re.DOTALL)

        return wait_until(look)


@pytest.fixture
def terminal(yoke):
    opened = Terminal(yoke)
    yield opened
    os.close(opened.inside)
    os.close(opened.outside)


def test_the_status_line_has_the_last_row_until_ctrl_c(yoke, terminal):
    run = terminal.start("run", yoke.scene(BALL), "--mode", "realtime")
    terminal.expect(rf"\[{ROWS};1H{yoke.name}  [\d.]+ s  \d+ steps/s  [\d.]+x real time  running")
    terminal.type(CTRL_C)
    terminal.expect(r"\x1b\[r.*steps, [\d.]+ s simulated")
    assert run.wait(timeout=20) == 0
    assert not yoke.segment.exists()


def test_the_command_reads_the_terminal_and_gets_ctrl_c(yoke, terminal):
    script = 'trap "exit 9" INT; read word; echo "got $word"; read word'
    run = terminal.start("run", yoke.scene(BALL), "--", "sh", "-c", script)
    terminal.expect("waiting for sh")
    terminal.type(b"hello\n")
    terminal.expect("got hello")
    terminal.type(CTRL_C)
    assert run.wait(timeout=20) == 9
    assert not yoke.segment.exists()


def test_another_ctrl_c_kills_a_command_that_ignores_the_first(yoke, terminal):
    script = 'trap "" INT; echo deaf; exec sleep 600'
    run = terminal.start("run", yoke.scene(BALL), "--grace", 600, "--", "sh", "-c", script)
    terminal.expect("deaf")
    wait_until(lambda: terminal.type(CTRL_C) or run.poll() is not None)
    assert run.returncode == 137


@pytest.mark.parametrize("ending", ["command", "stop", "SIGTERM", "SIGKILL"])
def test_the_commands_children_end_but_not_the_rest_of_the_job(yoke, terminal, ending):
    neighbour = 'trap "" HUP; sleep 60 & echo "neighbour $!."; exec "$@"'
    script = 'trap "" HUP TERM; sleep 60 & echo "child $!."; read word'
    arguments = "run", yoke.scene(BALL), "--grace", 0.1, "--", "sh", "-c", script
    run = terminal.start(*arguments, through=("sh", "-c", neighbour, "sh"))
    neighbour, child = map(int, terminal.expect(r"neighbour (\d+)\..*child (\d+)\.").groups())
    try:
        if ending == "command":
            terminal.type(b"\n")
        elif ending == "stop":
            yoke("ctl", "stop")
        else:
            run.send_signal(signal.Signals[ending])
        run.wait(timeout=20)
        if ending == "SIGKILL":
            wait_until(lambda: has_ended(child))
        assert has_ended(child)
        assert not has_ended(neighbour)
    finally:
        os.kill(neighbour, signal.SIGKILL)


def test_a_child_without_our_environment_ends_too(yoke, terminal):
    script = 'trap "" HUP; env -i sleep 60 & echo "child $!."; read word'
    run = terminal.start("run", yoke.scene(BALL), "--", "sh", "-c", script)
    child = int(terminal.expect(r"child (\d+)\.")[1])
    terminal.type(b"\n")
    run.wait(timeout=20)
    assert has_ended(child)


def test_ctrl_c_reaches_a_command_that_has_left_the_job(yoke, terminal):
    script = "import os, time; os.setpgid(0, 0); print('apart'); time.sleep(60)"
    command = "--grace", 60, "--", sys.executable, "-c", script
    run = terminal.start("run", yoke.scene(BALL), *command)
    terminal.expect("apart")
    terminal.type(CTRL_C)
    assert run.wait(timeout=20) == 128 + signal.SIGINT


def test_a_watch_redraws_within_the_screen(yoke, terminal):
    yoke.start(FIXTURES / "arm.yaml")
    terminal.start("dump", "--watch", 50)
    page = terminal.expect(r"\x1b\[H(.*?)\x1b\[J\x1b\[H")[1]
    lines = page.replace("\x1b[K", "").splitlines()
    assert len(lines) < ROWS
    assert max(map(len, lines)) < COLUMNS
    assert "more lines" in lines[-1]
