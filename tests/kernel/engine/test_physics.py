"""The world moves as mechanics says."""

import math

import pytest
from pytest import approx

from harness import FIXTURES, G, values
from robots import ball, cube, joint, link, scene_of, wheel


def test_time_and_velocity_of_a_frame_belong_to_the_same_step(yoke):
    state = yoke.check({"clock": {"step": 0.002}, "objects": {"box": cube()}}, steps=1)
    assert state["time"] == 0.002
    assert values(state, "box/twist")[2] == approx(-0.01962, abs=1e-15)
    assert values(state, "box/pose")[2] < 0


def test_time_is_a_product_and_not_a_sum(yoke):
    assert yoke.check({"clock": {"step": 0.1}}, steps=1000)["time"] == 1000 * 0.1


def test_a_hinge_has_no_hidden_motor_damping_or_armature(yoke):
    state = yoke.check(wheel(yoke, mode={"mode": "effort", "value": 1}), steps=1000)
    assert values(state, "robot/joints/velocity") == approx([1], abs=1e-12)
    assert values(state, "robot/links/wheel/twist") == approx([0, 0, 0, 0, 0, 1], abs=1e-12)


def test_a_pendulum_is_back_after_its_period(yoke):
    period = 2 * math.pi * math.sqrt(1.001 / G) * (1 + 0.5**2 / 16 + 11 * 0.5**4 / 3072)
    quarter = yoke.check(FIXTURES / "pendulum.yaml", steps=round(250 * period))
    fastest = math.sqrt(2 * G * (1 - math.cos(0.5)) / 1.001)
    assert values(quarter, "pendulum/links/bob/twist")[4] == approx(-fastest, rel=1e-3)
    whole = yoke.check(FIXTURES / "pendulum.yaml", steps=round(1000 * period))
    assert values(whole, "pendulum/joints/position") == approx([0.5], abs=1e-4)


@pytest.mark.parametrize(
    ("dynamics", "speed"), [('damping="2"', 1.5 * (1 - math.exp(-2))), ('friction="1"', 2)]
)
def test_damping_and_dry_friction_slow_a_joint(yoke, dynamics, speed):
    scene = wheel(
        yoke, mode={"mode": "effort", "value": 3}, hinge={"extra": f"<dynamics {dynamics}/>"}
    )
    assert values(yoke.check(scene, steps=1000), "robot/joints/velocity") == approx([speed], 2e-3)


def test_a_limit_holds_a_weight(yoke):
    parts = link("weight", 5), joint("lift", "prismatic", "base", "weight", lower=-0.1)
    state = yoke.check(scene_of(yoke, *parts), steps=1000)
    assert values(state, "robot/joints/position") == approx([-0.1], abs=1e-4)


def test_a_mimic_slider_follows_its_leader(yoke):
    mimic = '<mimic joint="a" multiplier="-1"/>'
    scene = scene_of(
        yoke,
        link("left", 0.1) + joint("a", "prismatic", "base", "left"),
        link("right", 0.1) + joint("b", "prismatic", "base", "right", extra=mimic),
        controls={"a": {"mode": "position", "value": 0.02}},
    )
    state = yoke.check(scene, steps=1000)
    assert values(state, "robot/joints/position") == approx([0.02, -0.02], abs=1e-5)


def test_a_welded_frame_keeps_its_name_pose_and_twist(yoke):
    scene = scene_of(
        yoke,
        link("arm", 1) + joint("hinge", "continuous", "base", "arm"),
        link("tool") + joint("weld", "fixed", "arm", "tool", at=(0.5, 0, 0)),
        initial={"hinge": {"position": math.pi / 2, "velocity": 2}},
    )
    state, half = yoke.check(scene), math.sqrt(0.5)
    assert values(state, "robot/links/tool/pose") == approx([0, 0.5, 0, half, 0, 0, half])
    assert values(state, "robot/links/tool/twist") == approx([-1, 0, 0, 0, 0, 2])


def test_a_starting_twist_is_in_world_axes(yoke):
    twist = [1, 2, 3, 0.4, 0.5, 0.6]
    state = yoke.check({"objects": {"box": cube(rpy=[0.3, 0.7, -1], twist=twist)}})
    assert values(state, "box/twist") == approx(twist)


@pytest.mark.parametrize(("box", "ground"), [(0.2, 0.9), (0.9, 0.2)])
def test_a_contact_takes_the_smaller_friction(yoke, box, ground):
    sliding = cube(friction=box, position=[0, 0, 0.1], twist=[1.2, 1.6, 0, 0, 0, 0])
    state = yoke.check({"ground": {"friction": ground}, "objects": {"box": sliding}}, steps=1500)
    assert math.hypot(*values(state, "box/pose")[:2]) == approx(2**2 / (2 * 0.2 * G), rel=0.02)


def test_a_box_does_not_creep_on_a_slope_that_friction_holds(yoke):
    scene = {"gravity": [3, 0, -9], "ground": True, "objects": {"box": cube(position=[0, 0, 0.1])}}
    assert abs(values(yoke.check(scene, steps=2000), "box/pose")[0]) < 2e-4


TETRAHEDRON = "v 0 0 0.3\nv 0.2 0 -0.1\nv -0.1 0.2 -0.1\nv -0.1 -0.2 -0.1\n"
TETRAHEDRON += "f 1 2 3\nf 1 3 4\nf 1 4 2\nf 2 4 3\n"


@pytest.mark.parametrize(
    ("shape", "roll", "height"),
    [
        ({"sphere": 0.1}, 0, 0.1),
        ({"box": [0.4, 0.3, 0.2]}, 0, 0.1),
        ({"cylinder": {"radius": 0.2, "length": 0.3}}, 0, 0.15),
        ({"capsule": {"radius": 0.05, "length": 0.3}}, math.pi / 2, 0.05),
        ({"ellipsoid": [0.4, 0.3, 0.2]}, 0, 0.1),
        ({"mesh": "tetrahedron.obj"}, 0, 0.1),
    ],
)
def test_each_shape_comes_to_rest_at_its_height(yoke, shape, roll, height):
    yoke.write("tetrahedron.obj", TETRAHEDRON)
    thing = {"shape": shape, "position": [0, 0, height + 0.02], "rpy": [roll, 0, 0]}
    state = yoke.check({"ground": True, "objects": {"thing": thing}}, steps=1000)
    assert values(state, "thing/pose")[2] == approx(height, abs=2e-4)


def test_a_flat_mesh_carries_a_box(yoke):
    yoke.write("sheet.obj", "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nf 1 2 3 4\n")
    sheet = {"shape": {"mesh": "sheet.obj"}, "base": "fixed", "mass": 1}
    state = yoke.check({"objects": {"sheet": sheet, "box": cube(position=[0, 0, 0.11])}}, steps=500)
    assert values(state, "box/pose")[2] == approx(0.1, abs=1e-3)


def test_objects_collide_with_each_other(yoke):
    stack = {f"box{i}": cube(position=[0, 0, 0.1 + 0.21 * i]) for i in range(4)}
    state = yoke.check({"ground": True, "objects": stack}, steps=1500)
    assert values(state, "box3/pose")[:3] == approx([0, 0, 0.7], abs=1e-3)


@pytest.mark.parametrize(("self_collide", "upper"), [(False, -0.5), (True, -0.1)])
def test_an_object_collides_with_itself_only_if_asked(yoke, self_collide, upper):
    """Both balls slide down through their neighbour, the stand; only they can meet."""
    scene = scene_of(
        yoke,
        link("stand", 1, extra=ball(0.1)) + joint("weld", "fixed", "base", "stand"),
        link("low", 1, extra=ball(0.1)) + joint("a", "prismatic", "stand", "low", lower=-0.3),
        link("high", 1, extra=ball(0.1)) + joint("b", "prismatic", "stand", "high", lower=-0.5),
        initial={"b": 0.25},
        self_collide=self_collide,
    )
    state = yoke.check(scene, steps=1500)
    assert values(state, "robot/joints/position") == approx([-0.3, upper], abs=1e-3)


def test_an_unknown_engine_is_bad_input_with_its_line(yoke):
    done = yoke("run", yoke.write("scene.yaml", "seed: 1\nengine: mujoko\n"), status=2)
    assert "scene.yaml:2: no engine is named 'mujoko'; did you mean 'mujoco'?" in done.stderr
    assert not yoke.segment.exists()
