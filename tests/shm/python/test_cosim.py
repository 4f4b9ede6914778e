"""The example that couples a C controller, a Python process, an FMU and a Click client."""

import csv
import hashlib
import itertools
import re
import shlex
import sys

import numpy as np
import pytest
import yoke

from harness import BUILD, EXAMPLES, FIXTURES, ROOT

SOURCE = ROOT / "examples/cosim"
STEPS = 2000


@pytest.fixture
def example(harness):
    """The scene, with an address of its own and this build's FMU, and the three commands."""
    address = f"ipc://@{harness.name}"
    text = (SOURCE / "scene.yaml").read_text().replace("tcp://127.0.0.1:5555", address)
    text = text.replace("../../fixtures", str(FIXTURES)).replace("../../build", str(BUILD))
    return harness.scene(text), [
        [str(EXAMPLES / "cosim/servo")],
        [sys.executable, str(SOURCE / "planner.py")],
        [sys.executable, str(SOURCE / "leader.py"), "--addr", address],
    ]


def digest_of_a_run(harness, scene, commands):
    """Of every signal in every frame."""
    digest = hashlib.sha256()
    with yoke.launch(scene, name=harness.name, role="follower", timeout=120) as sim:
        paths = [signal.path for signal in sim.signals()]
        programs = [harness.spawn(*command) for command in commands]
        for step in range(STEPS + 1):
            frame = sim.step()
            digest.update(np.concatenate([frame[path] for path in paths]))
            assert frame.step == step and frame.intact()
            if step == STEPS // 2:
                assert frame["follower/joints/position"][0] == pytest.approx(-0.4, abs=0.03)
        assert [program.wait(120) for program in programs] == [0, 0, 0]
    return digest.hexdigest()


def test_ten_runs_give_the_same_bits_in_any_order_of_starting(harness, example):
    scene, commands = example
    orders = itertools.islice(itertools.cycle(itertools.permutations(commands)), 10)
    assert len({digest_of_a_run(harness, scene, order) for order in orders}) == 1


def test_the_follower_mirrors_the_leader_and_the_recording_replays(harness, example):
    scene, commands = example
    companions = [f"--with={shlex.join(command)}" for command in commands]
    said = harness("run", scene, "--record", "run.mcap", *companions).stdout
    # At rest the servo's 200 V/rad give 250 Nm/rad, against 9.81 sin(0.4) Nm of gravity.
    assert float(re.search(r"within (\S+) rad", said)[1]) < 2 * 9.81 * np.sin(0.4) / 250
    scene.unlink()
    assert f"every frame is identical: {STEPS + 1} frames" in harness("replay", "run.mcap").stdout
    rows = list(csv.DictReader(harness("dump", "--file", "run.mcap", "--csv").stdout.splitlines()))
    assert len(rows) == STEPS + 1
    # Both are outputs of the FMU, whose motor gives 0.5 Nm/A.
    current = np.array([float(row["motor/control[i]"]) for row in rows])
    torque = np.array([float(row["motor/control[tau]"]) for row in rows])
    assert np.ptp(current) > 1 and torque == pytest.approx(0.5 * current)
