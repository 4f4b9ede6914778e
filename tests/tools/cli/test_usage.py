"""Finding commands, their help, and flags that are refused before anything starts."""

import json
import re

import pytest

from harness import BUILD

COMMANDS = ["run", "check", "dump", "ls", "ctl", "version"]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(yoke, command):
    assert f"\n  {command} " in yoke("--help").stdout
    text = yoke(command, "--help").stdout
    assert text.startswith(f"usage: yoke {command}")
    assert yoke("help", command).stdout == text


def test_help_lists_the_commands_that_are_programs(yoke):
    listed = re.findall(r"^  (\w+) +\w", yoke("help").stdout, re.MULTILINE)
    assert {"top", "view", "record", "replay", "snap", "fmu", "click", "rosbridge"} <= set(listed)
    assert "did you mean 'rosbridge'?" in yoke("rosbrige", status=2).stderr


def test_no_command_is_bad_input(yoke):
    assert yoke(status=2).stderr.startswith("usage: yoke")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("dmup", "did you mean 'dump'?"),
        ("dump --jsno", "did you mean 'json'?"),
        ("dump arm", "unexpected 'arm'"),
        ("dump --json --csv", "give one"),
        ("dump --watch 0", "above 0"),
        ("dump --count 3", "add --watch"),
        ("dump --history 0", "1 or more"),
        ("dump --layout --csv", "leave out --csv"),
        ("dump --name a/b", "cannot name a simulation"),
        ("dump --file absent", "absent: no such file"),
        ("dump", "no simulation is named"),
        ("run", "no file was given"),
        ("run a b", "unexpected 'b'"),
        ("check a sim_mode:=true", "as --arg sim_mode=true"),
        ("run a --", "name a command"),
        ("run a --steps -1", "a whole number"),
        ("check", "no file was given"),
        ("ctl", "expected one of: pause, resume, step, reset, stop"),
        ("ctl puase", "did you mean 'pause'?"),
        ("ctl pause 3", "unexpected '3'"),
        ("ctl step 1.5", "a whole number"),
        ("ctl step --seed 1", "only reset"),
        ("ctl reset --seed x", "a whole number"),
        ("ctl reset box/mass", "write PATH=V"),
        ("ctl reset box/mass=1,,2", "expected a number"),
        ("ctl pose", "expected: pose LINK"),
        ("ctl pose a 1 2", "cannot take 2 values"),
        ("ctl pose a --in word", "did you mean 'world'?"),
        ("ctl pose a 1 2 3 --at 0,0,1", "only without values"),
        ("ctl pose a --for 1", "only wrench, push, effort do"),
        ("ctl push a", "push needs more"),
        ("ctl push a 1 2 3 --at 1,2", "expected X,Y,Z"),
        ("ctl push a 1 2 3 --for -1", "expected seconds"),
        ("ctl create a b c", "unexpected 'c'"),
        ("ctl pause", "no simulation is named"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(yoke, words, message):
    done = yoke(*words.split(), status=2)
    assert message in done.stderr
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)


@pytest.mark.parametrize("words", ["dump", "top", "snap", "ctl pause"])
def test_a_missing_simulation_is_bad_input_to_every_tool(yoke, words):
    assert "no simulation is named" in yoke(*words.split(), status=2).stderr


def test_a_missing_simulation_is_bad_input_to_every_adapter(yoke):
    """Each first waits ten seconds for the simulation to appear."""
    yoke.environment["LD_PRELOAD"] = str(BUILD / "tests/tools/cli/skip_sleeps.so")
    sanitizer = yoke.environment.get("ASAN_OPTIONS", "")
    yoke.environment["ASAN_OPTIONS"] = f"{sanitizer}:verify_asan_link_order=0"
    commands = ["optics", "record a.mcap", "click --addr tcp://127.0.0.1:0"]
    commands += ["rosbridge --listen 127.0.0.1:0", "view --listen 127.0.0.1:0 --no-open"]
    waiting = {words: yoke.spawn(*yoke.command(*words.split())) for words in commands}
    for words, process in waiting.items():
        assert "no simulation is named" in process.communicate(timeout=60)[1], words
        assert process.returncode == 2, words


def test_another_command_is_a_program_on_the_path(yoke):
    yoke.write("bin/yoke-greet", '#!/bin/sh\necho "$1|$2"; exit 7\n').chmod(0o755)
    yoke.environment["PATH"] = str(yoke.folder / "bin")
    assert yoke("greet", "--to", "a b", status=7).stdout == "--to|a b\n"
    assert yoke("help", "greet", status=7).stdout == "--help|\n"


def test_version_names_yoke_and_its_engines(yoke):
    version = yoke.execute(
        "pkg-config", "--modversion", BUILD / "lib/pkgconfig/yoke.pc"
    ).stdout.strip()
    found = json.loads(yoke("version", "--json").stdout)
    assert found["yoke"] == version
    assert re.fullmatch(r"\d+\.\d+\.\d+", found["engines"]["mujoco"]["version"])
    assert all(word.isidentifier() for word in found["engines"]["mujoco"]["capabilities"])
    assert yoke("--version").stdout.startswith(f"yoke {version}\nengine mujoco ")
