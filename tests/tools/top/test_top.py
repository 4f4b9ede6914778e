"""`yoke top` in a real terminal: tmux, with a server of the test's own."""

import os
import re
import select
import shlex
import signal
from pathlib import Path

import pytest

from harness import EXAMPLES, FIXTURES, YOKE, G, wait_until
from puppet import FAULTED, Puppet
from robots import wheel

ARM = FIXTURES / "arm.yaml"
BALL = {"clock": {"step": 0.01}, "objects": {"ball": {"shape": {"sphere": 0.1}}}}


class Terminal:
    def __init__(self, yoke):
        self.yoke = yoke

    def tmux(self, *words):
        # The socket is named from the test's folder, since its whole path may be too long.
        return self.yoke.execute("tmux", "-u", "-S", "tmux", *words, encoding="utf-8").stdout

    def is_served(self):
        return self.yoke.execute("tmux", "-N", "-S", "tmux", "start", status=None).returncode == 0

    def open(self, *words, size=(120, 30), variables="LC_ALL=C.UTF-8"):
        """Runs `yoke WORDS`, then says how it ended and whether the terminal is as before."""
        self.yoke.spawn("tmux", "-D", "-u", "-S", "tmux", "-f", os.devnull)
        wait_until(self.is_served)
        # Python's readline exports COLUMNS and LINES, which curses prefers to the real size.
        script = (
            f"before=$(stty -g); trap : INT; env -u NO_COLOR -u COLUMNS -u LINES {variables} "
            f"{shlex.join(map(str, (YOKE, *words)))}; status=$?; "
            'test "$before" = "$(stty -g)" && echo "tidy exit $status"; '
            "trap '' INT; read word"
        )
        self.tmux("new-session", "-d", "-x", size[0], "-y", size[1], "sh", "-c", script)

    def text(self, *flags):
        return self.tmux("capture-pane", "-p", *flags)

    def expect(self, pattern, absent=None):
        def look():
            text = self.text()
            return not (absent and absent in text) and re.search(pattern, text, re.MULTILINE)

        try:
            return wait_until(look)
        except AssertionError:
            pytest.fail(f"{pattern!r} never showed:\n{self.text()}")

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def resize(self, columns, rows):
        self.tmux("resize-window", "-x", columns, "-y", rows)


@pytest.fixture
def terminal(yoke):
    opened = Terminal(yoke)
    yield opened
    # Before tmux ends: the SIGCONT of a hang-up can leave LeakSanitizer spinning for ever.
    if opened.is_served():
        opened.press("C-c")
        opened.expect("tidy exit")


def start_arm(yoke):
    yoke.start(ARM, "--rtf", 1)
    return yoke.spawn(EXAMPLES / "joint_controller", "arm", 600)


def test_it_shows_and_resets_only_the_chosen_copy(yoke, terminal):
    yoke.start(BALL, "--copies", 3)
    yoke("ctl", "step", 7)
    terminal.open("top", "--copy", 2)
    terminal.expect(r"copy 2 of 3(?s:.*)step 7\b")
    terminal.press("r", "y")
    terminal.expect(r"step 0\b")
    assert yoke.dump()["step"] == 7


def test_a_joint_that_moves_moves_on_screen(yoke, terminal):
    start_arm(yoke)
    terminal.open("top")
    row = r"arm/joints/position +joint1 +(\S+) rad +"
    first = terminal.expect(row)[1]
    wait_until(lambda: terminal.expect(row + ".*▁")[1] != first)
    terminal.expect(row + ".*▇")
    terminal.expect(r"[1-9]\d* steps/s +[\d.]+\S real time")
    terminal.expect(r"joint_controller +controller +arm +1\.0ms( +[\d.]+[µm]?s){4} +0 +0$")
    assert [one["name"] for one in yoke.dump()["participants"] if "top" in one["name"]] == []


def test_a_stopped_controller_is_named_and_a_step_that_it_holds_up_fails(yoke, terminal):
    controller = start_arm(yoke)
    terminal.open("top")
    terminal.expect(r"step [1-9]")
    with yoke.stopped(controller.pid):
        terminal.expect(rf"time stands for joint_controller \(pid {controller.pid}\)$")
        terminal.expect("▸ joint_controller")
        terminal.press("s", "s")
        terminal.expect("step failed: no answer")
    terminal.press("Space")
    terminal.expect("running", absent="time stands")


def test_in_realtime_a_stopped_controller_is_named_for_its_misses(yoke, terminal):
    yoke.start(ARM, "--mode", "realtime")
    controller = Puppet(yoke, "arm")
    controller("step")
    terminal.open("top")
    terminal.expect(rf"puppet \(pid {controller.process.pid}\) missed \d+ period")


def test_a_fault_is_named_and_a_reset_clears_it(yoke, terminal):
    yoke.start(wheel(yoke, 0.001))
    controller = Puppet(yoke, "robot")
    controller("step", 10)
    controller("draft", 1e15)
    controller("step", expect=FAULTED)
    terminal.open("top")
    terminal.expect(r"(?s)faulted.*step 10 .*'robot' diverged at joint 'hinge'")
    terminal.press("s")
    terminal.expect("step failed: .*diverged")
    terminal.press("r", "y")
    terminal.expect("step 0 ", absent="diverged")


def test_it_ends_with_its_terminal(yoke, terminal):
    yoke.start(BALL)
    terminal.open("top", variables="ASAN_OPTIONS=detect_leaks=0")
    terminal.expect("ball/pose")
    shell = terminal.tmux("display-message", "-p", "#{pane_pid}").strip()
    top = os.pidfd_open(int(Path(f"/proc/{shell}/task/{shell}/children").read_text()))
    terminal.tmux("kill-server")
    assert select.select([top], [], [], 20)[0]
    os.close(top)
    wait_until(lambda: not terminal.is_served())


def test_pause_pauses_and_a_second_one_resumes(yoke, terminal):
    yoke.start(BALL, "--mode", "realtime")
    terminal.open("top")
    terminal.expect("running")
    terminal.press("Space")
    step = yoke.until(lambda state: state["state"] == "paused")["step"]
    terminal.expect(rf"paused.*\n.*step {step} +0 steps/s")
    assert yoke.dump()["step"] == step
    terminal.press("Space")
    yoke.until(lambda state: state["step"] > step)


def test_each_key_takes_one_step_and_a_reset_asks_first(yoke, terminal):
    yoke.start(BALL)
    terminal.open("top", "--filter", "ball/twist vz")
    terminal.expect("time 0.000 s")
    terminal.press("r", "n", "s", "s", "s")
    terminal.expect(rf"time 0.030 s +step 3 (.|\n)*vz +{-G * 0.03:.4f} m/s")
    assert yoke.dump()["epoch"] == 0
    terminal.press("r")
    terminal.expect(r"reset the world\?")
    terminal.press("y")
    terminal.expect(r"time 0.000 s(.|\n)*vz +0.0000 m/s +▁$")
    assert yoke.dump()["epoch"] == 1


def test_keys_work_while_a_stopped_kernel_holds_a_command_up(yoke, terminal):
    yoke.start(BALL)
    terminal.open("top")
    terminal.expect("ball/pose")
    with yoke.stopped(yoke.dump()["pid"]):
        terminal.press("Space")
        terminal.expect("pause (is held up|failed)")
        terminal.press("Space", "q")
        terminal.expect("tidy exit 0")


def test_the_filter_narrows_and_the_list_scrolls(yoke, terminal):
    yoke.start(ARM)
    total = sum(len(one["values"]) for one in yoke.dump()["signals"].values())
    terminal.open("top")
    terminal.expect(rf"Signals 1-\d+ of {total} ")
    terminal.press("Down", "j")
    terminal.expect("Signals 3-")
    terminal.press("End")
    terminal.expect(rf"-{total} of {total} ")
    terminal.press("/", "BOX/pose qq")
    terminal.expect("none match")
    terminal.press("BSpace", "Enter")
    terminal.expect(r"1-4 of 4 .*\n +box/pose +qw +1.0000")
    terminal.press("Escape")
    terminal.expect(rf"Signals 1-\d+ of {total} ")


def test_it_follows_objects_a_killed_kernel_and_its_successor(yoke, terminal):
    run = yoke.start(BALL)
    terminal.open("top", "--filter", "twist vx")
    terminal.expect("ball/twist")
    yoke("ctl", "create", "new", "{shape: {sphere: 0.1}, twist: [7, 0, 0, 0, 0, 0]}")
    yoke("ctl", "remove", "ball")
    terminal.expect("new/twist +vx +7.0000", absent="ball/")
    os.kill(yoke.dump()["pid"], signal.SIGKILL)
    terminal.expect(r"dead(.|\n)*new/twist +vx +7.0000")
    run.wait(timeout=20)
    run = yoke.start(ARM)
    terminal.expect("box/twist", absent="dead")
    yoke("ctl", "stop")
    terminal.expect("dead")
    run.wait(timeout=20)
    yoke.start(BALL)
    terminal.expect("ball/twist", absent="dead")
    terminal.press("s")
    terminal.expect("step 1 ")


def test_names_stay_text(yoke, terminal):
    yoke.start(BALL)
    name = "a\x1b]2;title\x07\x1b[2J\u202e%s腕"
    Puppet(yoke, role="observer", name=name)
    model = (
        '<robot name="r"><link name="a"/><link name="[2J&#8238;%s腕"/>'
        '<joint name="j" type="fixed"><parent link="a"/><child link="[2J&#8238;%s腕"/></joint>'
        "</robot>"
    )
    yoke("ctl", "create", "odd", model)
    terminal.open("top", "--filter", "2J")
    terminal.expect(re.escape("a?]2;title??[2J?%s腕") + " +observer")
    terminal.expect(re.escape("odd/links/[2J?%s腕/pose"))
    assert "title" not in terminal.tmux("display-message", "-p", "#{pane_title}")


@pytest.mark.parametrize("variables", ["LC_ALL=C TERM=vt100", "LC_ALL=C NO_COLOR=1"])
def test_it_needs_neither_utf8_nor_colour(yoke, terminal, variables):
    controller = start_arm(yoke)
    terminal.open("top", variables=variables)
    terminal.expect(r"joint1 +\S+ rad .*#")
    with yoke.stopped(controller.pid):
        terminal.expect("> joint_controller")
        assert terminal.text().isascii()
        assert not re.search(r"\x1b\[(\d+;)*3[0-8]m", terminal.text("-e"))


def test_it_fits_every_size(yoke, terminal):
    yoke.start(ARM)
    Puppet(yoke, "arm")
    terminal.open("top", size=(80, 24))
    terminal.expect(r"participant +role +claims +period +compute +p99 +wait +p99 +misses +drops$")
    for columns, rows in [(40, 10), (14, 4), (200, 60)]:
        terminal.resize(1, 1)
        terminal.resize(columns, rows)
        terminal.expect(rf"waiting.*\n(.*\n){{{rows - 2}}} q quit")
    terminal.press("C-c")
    terminal.expect("tidy exit 0")


def test_a_run_that_launched_it_does_not_wait_for_it(yoke, terminal):
    controller = f"{shlex.quote(str(EXAMPLES / 'joint_controller'))} arm 600"
    terminal.open("run", ARM, "--quiet", "--rtf", 1, "--with", controller, "--", YOKE, "top")
    terminal.expect(r"step [1-9]")
    terminal.press("q")
    terminal.expect("tidy exit 0")


@pytest.mark.parametrize("kind", ["dumb", "unheard-of"])
def test_a_terminal_that_cannot_draw_is_refused(yoke, terminal, kind):
    yoke.start(BALL)
    terminal.open("top", variables=f"TERM={kind}")
    terminal.expect(rf"terminal of type '{kind}'.*\ntidy exit 2")


def test_bad_input_gets_status_2(yoke):
    assert "no simulation is named" in yoke("top", status=2).stderr
    assert "only flags" in yoke("top", "arm", status=2).stderr
    yoke.start(BALL)
    assert "needs a terminal" in yoke("top", status=2).stderr
