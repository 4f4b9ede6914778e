"""The examples do what they say."""

import math
import re
import sys

from pytest import approx

from harness import BUILD, EXAMPLES, FIXTURES, ROOT, G, values
from puppet import Puppet


def test_the_joint_controller_follows_its_sines(yoke):
    yoke.start(FIXTURES / "arm.yaml")
    start = values(yoke.dump(), "arm/joints/position")
    yoke.execute(EXAMPLES / "joint_controller", "arm", 3)
    state = yoke.dump()
    swung = [abs(a - b) for a, b in zip(values(state, "arm/joints/position"), start, strict=True)]
    sines = [0.2 * (1 - math.cos((1.5 + 0.25 * i) * state["time"])) for i in range(7)]
    assert swung[:7] == approx(sines, abs=2e-3)


def test_the_box_is_picked_up_carried_and_set_down(yoke):
    yoke.start(FIXTURES / "arm.yaml")
    follower = Puppet(yoke, role="follower", period=3.55)
    example = yoke.spawn(EXAMPLES / "pick_and_place")
    follower("step", 2)
    assert follower["box/pose"][:3] == approx([0.5, 0.15, 0.22], abs=0.01)
    assert follower["arm/joints/effort"][7] == approx(-20)
    assert follower["arm/sensors/wrist/force"][2] == approx((0.7 + 0.2) * G, rel=0.05)
    follower("detach")
    assert re.search("placed .* box at 0.50. -0.150 0.020", example.communicate(timeout=60)[0])
    assert values(yoke.dump(), "box/pose")[:3] == approx([0.5, -0.15, 0.02], abs=0.005)


def test_a_mounted_gripper_sets_a_mug_in_a_bin(yoke):
    folder = ROOT / "examples/mug"
    yoke.start(folder / "scene.yaml")
    yoke.environment["PYTHONPATH"] = str(BUILD / "python")
    said = yoke.execute(sys.executable, folder / "pick.py").stdout
    empty, full = map(float, re.findall(r"([\d.]+) N", said))
    state = yoke.dump()
    assert empty == approx((0.2 + 0.7 + 2 * 0.05) * G, rel=0.01)  # the flange, palm and fingers
    assert full - empty == approx(state["objects"]["mug"]["mass"] * G, rel=0.01)
    assert values(state, "mug/pose")[:4] == approx([0.45, -0.25, 0.01, 1], abs=0.002)
