"""`yoke run`: what it launches, and that every way out leaves nothing behind."""

import os
import re
import signal
from pathlib import Path

import pytest

from harness import PROGRAMS, YOKE, has_ended, is_stopped, wait_until

BALL = {"objects": {"ball": {"shape": {"sphere": 0.1}}}}
SAY_PID_AND_SLEEP = "echo pid $$; exec sleep 600"


@pytest.fixture(autouse=True)
def programs_on_path(yoke):
    (yoke.folder / "yoke-mock").symlink_to(PROGRAMS / "mock_adapter")
    yoke.environment["PATH"] = f"{yoke.folder}:{YOKE.parent}:{os.environ['PATH']}"


def with_mock(**settings):
    return BALL | {"adapters": {"mock": settings}}


def read_until(stream, pattern):
    for line in stream:
        if found := re.search(pattern, line):
            return found
    raise AssertionError(f"the output ended without {pattern}")


def read_pid(run):
    return int(read_until(run.stdout, r"^pid (\d+)")[1])


def mock_pid(yoke, other_than=None):
    def announced(state):
        mocks = [x for x in state["participants"] if x["address"] is not None]
        return [x["pid"] for x in mocks if x["pid"] != other_than]

    return announced(yoke.until(announced))[0]


@pytest.mark.parametrize(("script", "status"), [("true", 0), ("exit 7", 7), ("kill -9 $$", 137)])
def test_it_exits_with_the_status_of_its_command(yoke, script, status):
    yoke("run", yoke.scene(BALL), "--", "sh", "-c", script, status=status)
    assert not yoke.segment.exists()


def test_the_command_gets_the_name_and_the_input(yoke):
    del yoke.environment["YOKE_NAME"]
    scene = yoke.write(f"{yoke.name}.yaml", BALL)
    run = yoke.spawn(YOKE, "run", scene, "--quiet", "--", "sh", "-c", "echo $YOKE_NAME; cat")
    assert run.communicate("typed", timeout=20) == (f"{yoke.name}\ntyped", "")


def test_steps_end_the_run_and_the_summary_counts_them(yoke):
    done = yoke("run", yoke.scene(BALL), "--mode", "realtime", "--rtf", 2, "--steps", 200)
    assert re.fullmatch(rf"{yoke.name}: 200 steps, 0.2 s simulated, \d+ steps/s, .*\n", done.stderr)
    assert not yoke.segment.exists()


def test_the_summary_counts_across_resets(yoke):
    script = "yoke ctl step 30; yoke ctl reset; yoke ctl step 12"
    assert ": 42 steps" in yoke("run", yoke.scene(BALL), "--", "sh", "-c", script).stderr


def test_a_long_wait_is_logged_with_who_is_waited_for(yoke):
    run = yoke.start(BALL, "--", "sleep", 600)
    assert run.stderr.readline() == f"{yoke.name}: waiting for sleep at time 0 s\n"


def test_a_launched_dump_is_not_waited_for(yoke):
    yoke.start(BALL, "--with", "sleep 600", "--", "yoke", "dump", "--watch", 1)
    yoke.until(lambda state: state["waiting_for"] == ["sleep 600"])


def test_with_alone_lasts_until_all_have_ended(yoke):
    flags = ["--with", "exit 3", "--with", "yoke ctl step 5 && echo done"]
    assert yoke("run", yoke.scene(BALL), *flags, status=3).stdout == "done\n"


def test_a_stopped_janitor_does_not_hold_up_the_end(yoke):
    run = yoke.start(BALL, "--", "sh", "-c", SAY_PID_AND_SLEEP)
    read_pid(run)
    children = Path(f"/proc/{run.pid}/task/{run.pid}/children").read_text().split()

    def janitors():
        return [x for x in children if Path(f"/proc/{x}/comm").read_text() == "yoke-janitor\n"]

    janitor = int(wait_until(janitors)[0])
    os.kill(janitor, signal.SIGSTOP)
    wait_until(lambda: is_stopped(janitor))
    run.terminate()
    assert run.wait(timeout=20) == 128 + signal.SIGTERM


def test_companions_and_their_children_end_with_the_command(yoke):
    run = yoke.start(BALL, "--with", "sleep 600 & echo pid $!; wait", "--", "head", "-n1")
    grandchild = read_pid(run)
    run.communicate("\n", timeout=20)
    assert run.returncode == 0
    assert has_ended(grandchild)


@pytest.mark.parametrize(
    ("scene", "flags", "status", "message"),
    [
        ("objects: 3\n", [], 2, "scene.yaml:1: "),
        (BALL, ["--mode", "fast"], 2, "fast"),
        (BALL, ["--", "./absent"], 2, "cannot start ./absent: No such file"),
        ("adapters:\n  absent: {}\n", [], 2, "scene.yaml:2: there is no adapter 'absent'"),
        ("adapters:\n  mock:\n    gaet: x\n", [], 2, "scene.yaml:3: unknown key 'gaet'"),
        (with_mock(fail=5), [], 1, "adapter 'mock' exited with status 5 before it was ready"),
    ],
)
def test_a_failed_start_says_why_and_leaves_nothing(yoke, scene, flags, status, message):
    flags = flags or ["--", "touch", "ran"]
    assert message in yoke("run", yoke.scene(scene), *flags, status=status).stderr
    assert not yoke.segment.exists()
    assert not (yoke.folder / "ran").exists()


def test_a_name_in_use_is_refused_and_its_owner_unharmed(yoke):
    yoke.start(BALL)
    assert yoke.name in yoke("run", yoke.scene(BALL), status=2).stderr
    yoke("ctl", "step")


def test_an_adapter_gets_its_settings_and_sees_an_orderly_end(yoke):
    scene = yoke.scene(with_mock(note=["a b", "$c"]))
    assert yoke("run", scene, "--", "true").stdout.splitlines() == [
        f"mock: scene {scene}",
        "mock: note a b",
        "mock: note $c",
        f"mock: simulation '{yoke.name}' has stopped",
    ]


def test_no_adapters_starts_none_of_the_scenes(yoke):
    assert yoke("run", yoke.scene(with_mock()), "--no-adapters", "--", "true").stdout == ""


def test_a_root_stands_for_the_top_folder(yoke):
    yoke.write("tree/models/one.urdf", '<robot name="r"><link name="only"/></robot>')
    yoke.write("tree/scene.yaml", {"objects": {"it": {"model": "/models/one.urdf"}}})
    yoke.start(Path("/scene.yaml"), "--root", "tree")
    assert yoke.dump()["objects"]["it"]["links"] == ["only"]


def test_the_command_starts_only_once_the_adapters_have_announced(yoke):
    run = yoke.start(with_mock(gate="open"), "--", "test", "-e", "open")
    yoke.until(lambda state: state["participants"])
    yoke.write("open", "")
    assert run.wait(timeout=20) == 0


def test_the_realtime_clock_starts_once_the_adapters_have_announced(yoke):
    yoke.start(with_mock(gate="open"), "--mode", "realtime", "--", "sleep", 600)
    assert yoke.until(lambda state: state["waiting_for"] == ["mock"])["step"] == 0
    yoke.write("open", "")
    yoke.until(lambda state: state["step"] > 0)


def test_even_the_shortest_realtime_run_is_recorded(yoke):
    yoke("run", yoke.scene(BALL), "--mode", "realtime", "--steps", 1, "--record", "run.mcap")
    rows = yoke("dump", "--file", "run.mcap", "--csv").stdout.splitlines()
    assert len(rows) == 3  # the heading, and frames 0 and 1


@pytest.mark.parametrize(("address", "awaited"), [("", ["sh"]), ("somewhere", ["any controller"])])
def test_a_command_is_waited_for_unless_an_adapter_listens(yoke, address, awaited):
    read_pid(yoke.start(with_mock(address=address), "--", "sh", "-c", SAY_PID_AND_SLEEP))
    yoke.until(lambda state: state["waiting_for"] == awaited)


def test_an_adapter_that_dies_is_restarted_ever_later(yoke):
    run = yoke.start(with_mock(), "--quiet", "--", "sh", "-c", SAY_PID_AND_SLEEP)
    read_pid(run)
    pid = None
    for delay in (0.1, 0.2, 0.4):
        pid = mock_pid(yoke, other_than=pid)
        os.kill(pid, signal.SIGKILL)
        assert run.stderr.readline().endswith(f"(Killed); restarting it in {delay} s\n")
    mock_pid(yoke, other_than=pid)


def test_a_recorder_that_dies_fails_the_run_and_is_not_restarted(yoke):
    run = yoke.start(
        BALL, "--record", "run.mcap", "--grace", 0, "--", "sh", "-c", SAY_PID_AND_SLEEP
    )
    read_pid(run)
    os.kill(mock_pid(yoke), signal.SIGKILL)
    errors = run.communicate(timeout=20)[1]
    assert run.returncode == 1
    assert "the recording is cut short" in errors
    assert "restarting" not in errors


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_ends_every_process_and_the_segment(yoke, number):
    flags = ["--with", SAY_PID_AND_SLEEP, "--", "sh", "-c", SAY_PID_AND_SLEEP]
    run = yoke.start(with_mock(), *flags)
    pids = [read_pid(run), read_pid(run), mock_pid(yoke), yoke.dump()["pid"]]
    run.send_signal(number)
    if number == signal.SIGKILL:
        wait_until(lambda: all(map(has_ended, pids)))
    else:
        assert run.wait(timeout=20) == 128 + number
    assert all(map(has_ended, pids))
    assert not yoke.segment.exists()


def test_a_signal_is_an_orderly_end_without_a_command_even_if_the_kernel_is_stopped(yoke):
    run = yoke.start(BALL)
    os.kill(yoke.dump()["pid"], signal.SIGSTOP)
    run.terminate()
    assert run.wait(timeout=20) == 0
    assert not yoke.segment.exists()


def test_a_command_may_finish_its_work_after_the_simulation(yoke):
    script = "yoke ctl stop; sleep 1; exit 4"
    yoke("run", yoke.scene(BALL), "--grace", 60, "--", "sh", "-c", script, status=4)


@pytest.mark.parametrize(("trap", "status"), [("", 143), ("trap '' TERM;", 137)])
def test_a_command_that_stays_is_terminated_and_then_killed(yoke, trap, status):
    script = f"{trap} yoke ctl stop; exec sleep 600"
    done = yoke("run", yoke.scene(BALL), "--grace", 0.5, "--", "sh", "-c", script, status=status)
    assert "outlived the simulation" in done.stderr
