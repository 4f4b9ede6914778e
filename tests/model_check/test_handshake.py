"""Spin finds no fault in the model of the step handshake, and one whenever a step is taken out."""

import re
import shutil
from pathlib import Path

import pytest

MODEL = Path(__file__).with_name("handshake.pml")
NEEDED = ["RINGING", "FENCED_LOOK", "LOOKING_AGAIN", "CLEARING", "DROPPING_STALE", "POLLING"]


def errors(yoke, *defines):
    shutil.copy(MODEL, yoke.folder)
    yoke.execute("spin", *defines, "-a", MODEL.name)
    yoke.execute("cc", "-O1", "-w", "-DSAFETY", "-DMEMLIM=2000", "pan.c", "-o", "pan")
    verdict = yoke.execute("./pan", "-m10000", "-n", timeout=600).stdout
    found = int(re.search(r"errors: (\d+)", verdict)[1])
    assert found or not re.search("too small|not completed", verdict), verdict
    return found


def test_the_handshake_has_no_deadlock_lost_wake_up_or_wrong_frame(yoke):
    assert errors(yoke) == 0


@pytest.mark.parametrize("step", NEEDED)
def test_each_step_is_needed(yoke, step):
    assert errors(yoke, f"-DWITHOUT_{step}") == 1
