"""What was written or compiled for a release works with this one."""

import json
import math
import re
import sys
from pathlib import Path

import pytest
from outside import install_engine
from releases import HEADERS, RELEASES, build, run_python

from harness import ROOT, G, values
from robots import cube

# The controllers put 4 Nm on the wheel for 0.04 s, and 4 N on the ball for half of that. They look
# from 1 m up, through a row 2.5 pixels below the middle.
SEEN = {"step_size": 0.002, "seed": 7, "ball": 2, "time": 0.04, "controls": 3, "unknown": 1}
SEEN |= {"wheel": 4 / 2 * 0.04, "vx": 1 + 4 / 2 * 0.02, "vz": 2 - 10 * 0.04}
SEEN |= {"image": 8 * 6, "ground": 4 / math.tan(0.5) / 2.5}


@pytest.mark.parametrize("headers", ["its own", "today's"])
def test_a_controller_in_c_runs_with_todays_library(yoke, release, headers):
    folder = release / "include" if headers == "its own" else HEADERS
    done = yoke("run", release / "scene.yaml", "--", build(yoke, release / "controller.c", folder))
    assert json.loads(done.stdout) == pytest.approx(SEEN, rel=1e-3)


def test_a_controller_in_python_runs(yoke, release):
    seen = run_python(yoke, release / "controller.py", release / "scene.yaml")
    assert seen == pytest.approx(SEEN, rel=1e-3)


def test_an_engine_builds_unchanged_and_steps(yoke, release):
    install_engine(yoke, (release / "engine.c").read_text())
    state = yoke.check({"engine": "falling", "objects": {"box": cube()}}, steps=500)
    assert values(state, "box/pose")[2] == pytest.approx(-G * 0.5**2 / 2)


def test_every_command_flag_and_call_is_still_offered(yoke):
    yoke.environment["PYTHONPATH"] = str(ROOT / "tests/support")
    offered = yoke.execute(sys.executable, Path(__file__).with_name("offers.py")).stdout
    lists = [(release / "offers.txt").read_text() for release in RELEASES]
    promised = {line for text in lists for line in text.splitlines()}
    assert {"yoke run --steps", "yoke ctl pause", "python yoke.Simulation.claim 1 name"} < promised
    assert promised - set(offered.splitlines()) == set()


SHOW = r"""
#include <stdio.h>
#include <yoke.h>
#define SHOW(x) printf(_Generic((x), char *: "%s %s\n", default: "%s %lld\n"), #x, \
                       _Generic((x), char *: (x), default: (long long)(x)))
"""


def declarations(folder):
    text = "".join(header.read_text() for header in sorted(folder.glob("*.h")))
    return re.sub(r"/\*.*?\*/|__attribute__\(\(\w+\)\)", "", text, flags=re.S)


def layout(text):
    """Expressions in C for every constant, and the place and size of every member."""
    yield from re.findall(r"#define (YOKE_(?!VERSION)\w+) +\S", text)
    for body in re.findall(r"typedef enum \w+ \{(.*?)\}", text, re.S):
        yield from re.findall(r"YOKE_\w+", body)
    for name, body in re.findall(r"typedef struct +(\w+) \{(.*?)\}", text, re.S):
        if not name.endswith(("_info", "_entry", "_options")):  # only these may grow
            yield f"sizeof({name})"
        for member in re.findall(r"(\w+)(?:\[\w+\])*[,;]", body):
            yield f"offsetof({name}, {member})"
            yield f"sizeof((({name} *)0)->{member})"


def test_no_constant_member_or_function_has_changed(yoke, release):
    """The compiler refuses a function that is declared again with other types."""
    text = declarations(release / "include")
    functions = re.findall(r"^(?!static|typedef)\w[\w *]*\byoke_\w+\([^;{]*\);", text, re.M)
    prints = [f"SHOW({each});" for each in layout(text)]
    assert len(functions) > 70 and len(prints) > 400
    lines = SHOW, *functions, "int main(void) {", *prints, "}"
    source = yoke.write("layout.c", "\n".join(lines))
    then = yoke.execute(build(yoke, source, release / "include")).stdout.splitlines()
    assert yoke.execute(build(yoke, source, HEADERS)).stdout.splitlines() == then
