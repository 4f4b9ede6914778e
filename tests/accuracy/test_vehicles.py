"""Wheeled vehicles drive as their kinematics say."""

import math

import pytest
from pytest import approx

from harness import FIXTURES, values
from robots import ball, joint, link

pytestmark = pytest.mark.usefixtures("engine")

# The signs of each wheel's x and y.
WHEELS = {
    "front_left": (1, 1),
    "front_right": (1, -1),
    "rear_left": (-1, 1),
    "rear_right": (-1, -1),
}


def drive(yoke, model, height, speeds, scene=None, **settings):
    """The forward, leftward and turning speeds after a second, from a heading askew to the axes."""
    controls = {name: {"mode": "velocity", "value": speed} for name, speed in speeds.items()}
    car = {"model": str(model), "base": "free", "position": [0, 0, height], "rpy": [0, 0, 0.4]}
    objects = {"car": car | {"controls": controls} | settings}
    state = yoke.check((scene or {"ground": True}) | {"objects": objects}, steps=1000)
    (*_, w, _, _, z), (x, y, *_, turn) = values(state, "car/pose"), values(state, "car/twist")
    cos, sin = math.cos(2 * math.atan2(z, w)), math.sin(2 * math.atan2(z, w))
    return cos * x + sin * y, cos * y - sin * x, turn


@pytest.mark.parametrize("name", ["mecanum", "skid_steer"])
def test_a_vehicle_loads_without_warnings_and_stands_still(yoke, name):
    assert yoke("check", FIXTURES / f"{name}.yaml").stderr == ""
    state = yoke.check(FIXTURES / f"{name}.yaml", steps=500)
    assert values(state, f"{name}/twist") == approx([0] * 6, abs=1e-5)


@pytest.mark.parametrize("wanted", [(0.5, 0, 0), (0, 0.5, 0), (0, 0, 1), (0.3, -0.2, 0.8)])
def test_a_mecanum_platform_goes_any_way(yoke, wanted):
    forward, left, turn = wanted
    speeds = {
        name: (forward - x * y * left - y * (0.2 + 0.15) * turn) / 0.05
        for name, (x, y) in WHEELS.items()
    }
    assert drive(yoke, FIXTURES / "mecanum.sdf", 0.05, speeds) == approx(wanted, abs=0.005)


def skid(yoke, forward, turn, **settings):
    speeds = {name: (forward - y * 0.3 * turn) / 0.1 for name, (_, y) in WHEELS.items()}
    return drive(yoke, FIXTURES / "skid_steer.urdf", 0.1, speeds, **settings)


@pytest.mark.parametrize(("forward", "turn"), [(1, 0), (0, 1), (0.5, -0.5)])
def test_a_skid_steer_rover_turns_as_its_track_says(yoke, forward, turn):
    """Its tyres grip lengthwise, at some point of their width, which is a tenth of half a track."""
    found = skid(yoke, forward, turn)
    assert found[0] == approx(forward, abs=0.01)
    assert found[2] == approx(turn, rel=0.055, abs=0.001)


def test_slip_slows_a_skid_steer_turn_as_a_balance_of_torques_says(yoke):
    """Each tyre's force is its sliding speed over the slip, lengthwise and sideways."""
    found = skid(yoke, 0, 1, links={"*_wheel": {"slip": 0.02}})
    assert found[2] == approx(0.3**2 / (0.3**2 + 0.2**2), rel=0.01)


def test_a_robot_with_a_dragging_skid_turns_as_asked_on_the_ground_plane(yoke):
    """Its wheels need a friction of about 2, which Gazebo's ground plane allows."""
    parts = link("body", 1, 0.005, (-0.075, 0, 0)), link("skid", extra=ball(0.01))
    parts += (joint("tail", "fixed", "body", "skid", at=(-0.15, 0, -0.023)),)
    for name, y in ("left", 0.08), ("right", -0.08):
        parts += (
            link(f"{name}_wheel", 0.03, 2e-5, extra=ball(0.033)),
            joint(name, "continuous", "body", f"{name}_wheel", (0, 1, 0), (0, y, 0), effort=5),
            f'<gazebo reference="{name}_wheel"><mu1>100000</mu1><mu2>100000</mu2></gazebo>',
        )
    model = yoke.write("robot.urdf", f'<robot name="robot">{"".join(parts)}</robot>')
    plane = "<include><uri>model://ground_plane</uri></include>"
    yoke.write("world.sdf", f'<sdf version="1.11"><world name="w">{plane}</world></sdf>')
    speeds = {"left": -0.08 / 0.033, "right": 0.08 / 0.033}
    assert drive(yoke, model, 0.033, speeds, {"world": "world.sdf"}) == approx((0, 0, 1), abs=0.02)
