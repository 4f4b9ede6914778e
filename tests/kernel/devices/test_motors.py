"""Effort, velocity and position control, and events."""

import pytest
from pytest import approx

from harness import FIXTURES, G, values
from puppet import Puppet
from robots import joint, link, scene_of, wheel

pytestmark = pytest.mark.usefixtures("engine")


def run(yoke, scene, steps):
    state = yoke.check(scene, steps=steps)
    return [values(state, f"robot/joints/{x}")[0] for x in ("position", "velocity", "effort")]


def test_an_effort_is_cut_to_the_limit(yoke):
    scene = wheel(yoke, mode={"mode": "effort", "value": -50}, hinge={"effort": 2})
    assert run(yoke, scene, 500)[1:] == approx([-1, -2])


@pytest.mark.parametrize("step", [0.0002, 0.001, 0.02])
@pytest.mark.parametrize("inertia", [1e-6, 1, 1e3])
@pytest.mark.parametrize(("mode", "index"), [("position", 0), ("velocity", 1)])
def test_untuned_servos_settle_whatever_the_inertia_and_step(yoke, mode, index, inertia, step):
    scene = wheel(yoke, inertia, {"mode": mode, "value": 1.5}, scene={"clock": {"step": step}})
    assert run(yoke, scene, round(1 / step))[index] == approx(1.5, abs=1e-4)


def test_a_saturated_servo_accelerates_as_its_effort_allows(yoke):
    scene = wheel(yoke, 2, {"mode": "velocity", "value": 10}, {"effort": 3})
    assert run(yoke, scene, 1000)[1:] == approx([1.5, 3])


def test_a_servo_works_against_the_joints_own_friction_and_damping(yoke):
    hinge = {"effort": 10, "extra": '<dynamics friction="1.5" damping="2"/>'}
    scene = wheel(yoke, 0.001, {"mode": "velocity", "value": 2}, hinge)
    assert run(yoke, scene, 500)[1:] == approx([2, 1.5 + 2 * 2], rel=5e-3)


def test_a_weak_position_servo_brakes_in_time_and_keeps_to_the_speed_limit(yoke):
    yoke.start(wheel(yoke, 1, {"mode": "position", "value": 2}, {"effort": 4, "velocity": 1}))
    puppet, positions, speeds = Puppet(yoke, "robot", period=0.02), [], []
    for _ in range(200):
        puppet("step")
        positions += puppet["robot/joints/position"]
        speeds += puppet["robot/joints/velocity"]
    assert max(speeds) == approx(1, abs=1e-3)
    assert max(positions) == approx(2, abs=1e-3) == positions[-1]


def test_given_gains_make_a_plain_spring_and_damper(yoke):
    parts = link("weight", 2), joint("lift", "prismatic", "base", "weight")
    spring = {"lift": {"mode": "position", "kp": 100, "kd": 30}}
    position, _, effort = run(yoke, scene_of(yoke, *parts, controls=spring), 4000)
    assert (position, effort) == approx((-2 * G / 100, 2 * G), rel=1e-5)
    damper = {"lift": {"mode": "velocity", "kd": 20}}
    assert run(yoke, scene_of(yoke, *parts, controls=damper), 2000)[1] == approx(-2 * G / 20)


def test_a_joint_left_out_holds_and_a_passive_one_falls(yoke):
    scene = scene_of(
        yoke,
        link("held", 2) + joint("a", "prismatic", "base", "held", effort=100),
        link("loose", 2) + joint("b", "prismatic", "base", "loose"),
        initial={"a": 0.3},
        controls={"b": "passive"},
    )
    state = yoke.check(scene, steps=1000)
    assert values(state, "robot/joints/position")[0] == approx(0.3, abs=1e-3)
    assert values(state, "robot/joints/velocity") == approx([0, -G], abs=1e-6)


def test_an_arm_of_position_servos_starts_by_holding_its_pose(yoke):
    initial = {"joint2": 1.2, "joint4": 0.4}
    controls = {f"joint{i}": "position" for i in range(1, 8)}
    arm = {"model": str(FIXTURES / "arm.urdf"), "initial": initial, "controls": controls}
    state = yoke.check({"objects": {"arm": arm}}, steps=1000)
    pose = [0, 1.2, 0, 0.4, 0, 0, 0]
    assert values(state, "arm/control") == pose
    assert values(state, "arm/joints/position")[:7] == approx(pose, abs=3e-3)
    assert values(state, "arm/joints/velocity") == approx([0] * 9, abs=1e-6)


def test_an_event_moves_its_joints_and_squeezes_with_its_effort(yoke):
    parts = link("jaw", 0.05), joint("slide", "prismatic", "base", "jaw", (1, 0, 0), effort=100)
    grip = {"active": {"slide": 0.1}, "inactive": {"slide": 0.01}, "max_effort": 7}
    yoke.start(scene_of(yoke, *parts, events={"grip": grip}, joints={"slide": {"stiffness": 100}}))
    puppet = Puppet(yoke, "robot")
    assert (puppet["robot/control"], puppet["robot/joints/position"]) == ([0], [0.01])
    puppet("draft", 0.3)
    puppet("step", 1)
    assert (puppet["robot/control"], puppet["robot/joints/effort"]) == ([1], [7])
    puppet("draft", 0)
    puppet("step", 1000)
    assert puppet["robot/joints/position"] == approx([0.01], abs=2e-4)
