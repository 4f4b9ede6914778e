"""The examples of learning and sampling control do what they say."""

import re
import sys

from harness import ROOT


def test_the_ant_learns_to_walk(harness):
    said = harness.execute(sys.executable, ROOT / "examples/learn_to_walk.py", 7).stdout
    rewards = [float(x) for x in re.findall(r"reward +(\S+)", said)]
    assert rewards[0] < 0.1 and rewards[-1] > 0.5
    assert float(re.search(r"walks (\S+) m", said)[1]) > 1


def test_sampling_swings_the_pole_up_and_holds_it(harness):
    said = harness.execute(sys.executable, ROOT / "examples/swing_up.py").stdout
    states = [(float(x), float(tilt)) for x, tilt in re.findall(r"at +(\S+) m, pole +(\S+)", said)]
    assert len(states) == 6 and states[0][1] > 10
    assert all(abs(x) < 0.3 and tilt < 5 for x, tilt in states[3:])
