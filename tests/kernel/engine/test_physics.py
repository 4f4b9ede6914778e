"""The world moves as mechanics says."""

import cmath
import itertools
import math

import pytest
from pytest import approx

from harness import FIXTURES, G, values
from puppet import Puppet
from robots import ball, cube, joint, link, scene_of, wheel

pytestmark = pytest.mark.usefixtures("engine")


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


def box_on_slope(angle, heading=0):
    """Gravity is tilted instead of the ground, by `angle` towards `heading`."""
    downhill = [G * math.sin(angle) * f(heading) for f in (math.cos, math.sin)]
    box = cube(mass=2.5, friction=0.5, position=[0, 0, 0.1], sensors={"touch": {"type": "contact"}})
    return {"gravity": [*downhill, -G * math.cos(angle)], "ground": True, "objects": {"box": box}}


def test_a_box_rests_on_a_plane_with_its_weight(yoke):
    state = yoke.check(box_on_slope(0), steps=500)
    assert values(state, "box/sensors/touch/force") == approx([2.5 * G], rel=0.01)


@pytest.mark.parametrize("heading", [0, math.pi / 4, 2])
def test_a_box_holds_below_the_friction_angle(yoke, heading):
    state = yoke.check(box_on_slope(math.atan(0.5) - math.radians(1), heading), steps=1000)
    assert math.hypot(*values(state, "box/pose")[:2]) < 1e-3


@pytest.mark.parametrize("heading", [0, math.pi / 4, 2])
@pytest.mark.parametrize("degrees", [30, 45])
def test_a_box_slides_above_the_friction_angle(yoke, degrees, heading):
    angle = math.radians(degrees)
    state = yoke.check(box_on_slope(angle, heading), steps=2000)
    way, direction = cmath.polar(complex(*values(state, "box/pose")[:2]))
    acceleration = 2 * way / state["time"] ** 2
    assert acceleration == approx(G * (math.sin(angle) - 0.5 * math.cos(angle)), rel=0.05)
    assert direction == approx(heading, abs=0.02)


def test_a_sliding_box_curves_under_a_push_from_the_side(yoke):
    """The push is too weak to start a slide, but friction acts only against the motion."""
    scene = box_on_slope(0.2, math.pi / 2)
    scene["objects"]["box"]["twist"] = [3, 0, 0, 0, 0, 0]
    position, velocity = 0j, 3 + 0j
    for _ in range(4000):
        velocity += 1e-4 * G * (1j * math.sin(0.2) - 0.5 * math.cos(0.2) * velocity / abs(velocity))
        position += 1e-4 * velocity
    pose = values(yoke.check(scene, steps=400), "box/pose")
    assert pose[:2] == approx([position.real, position.imag], rel=0.05)


def exact_period(amplitude):
    """Of fixtures/pendulum.urdf, by the arithmetic-geometric mean."""
    a, b = 1, math.cos(amplitude / 2)
    for _ in range(8):
        a, b = (a + b) / 2, math.sqrt(a * b)
    return 2 * math.pi * math.sqrt(1.001 / G) / a


@pytest.mark.parametrize("degrees", [5, 90])
def test_a_pendulums_period_is_the_exact_one(yoke, degrees):
    """Times the passes through the bottom that are three periods apart."""
    amplitude = math.radians(degrees)
    pendulum = {"model": str(FIXTURES / "pendulum.urdf"), "initial": {"hinge": amplitude}}
    period = exact_period(amplitude)

    def pass_near(time):
        state = yoke.check({"objects": {"p": pendulum}}, steps=round(1000 * time))
        (angle,), (speed,) = (values(state, f"p/joints/{x}") for x in ("position", "velocity"))
        return state["time"] - angle / speed

    assert (pass_near(3.25 * period) - pass_near(0.25 * period)) / 3 == approx(period, rel=0.002)


def drive_pioneer(yoke, left, right):
    """Returns the way gone and the angle turned in the second after a second to get going."""
    yoke.start(FIXTURES / "pioneer.yaml")
    puppet, poses = Puppet(yoke, "pioneer", period=0.1), []
    puppet("draft", left, right)
    for _ in range(20):
        puppet("step")
        x, y, _, w, _, _, z = puppet["pioneer/pose"]
        poses.append((complex(x, y), complex(w, z) ** 2))
    moves = list(itertools.pairwise(poses[9:]))
    way = sum(((b[0] - a[0]) / (a[1] * (b[1] / a[1]) ** 0.5)).real for a, b in moves)
    return way, sum(cmath.phase(b[1] / a[1]) for a, b in moves)


WHEEL_RADIUS, TRACK = 0.1, 0.34


def test_a_pioneer_drives_straight_as_its_wheels_turn(yoke):
    way, turn = drive_pioneer(yoke, 5, 5)
    assert way == approx(5 * WHEEL_RADIUS, rel=0.05)
    assert turn == approx(0, abs=0.01)


@pytest.mark.parametrize(("left", "right"), [(2, 5), (2, -2)])
def test_a_pioneer_turns_as_its_wheel_speeds_predict(yoke, left, right):
    way, turn = drive_pioneer(yoke, left, right)
    assert turn == approx(WHEEL_RADIUS * (right - left) / TRACK, rel=0.1)
    assert way == approx(WHEEL_RADIUS * (right + left) / 2, rel=0.1, abs=0.01)


@pytest.mark.parametrize("kind", ["prismatic", "revolute"])
@pytest.mark.parametrize("frequency", [20, 60, 100])
def test_a_spring_keeps_its_energy_at_every_phase(yoke, kind, frequency):
    parts = link("bob", 1, 1), joint("spring", kind, "base", "bob", (1, 0, 0))
    settings = {"joints": {"spring": {"stiffness": frequency**2}}, "initial": {"spring": 0.1}}
    scene = scene_of(yoke, *parts, **settings)
    for steps in 8, 13, 24, 39, 20000:
        state = yoke.check(scene, steps=steps)
        (position,), (velocity,) = (
            values(state, f"robot/joints/{x}") for x in ("position", "velocity")
        )
        assert position**2 + (velocity / frequency) ** 2 == approx(0.1**2, rel=0.005)


def test_a_face_that_spins_is_braked_as_under_an_even_pressure(yoke):
    """The torque is friction times weight times the face's mean distance from its middle."""
    side, radius, spin = 0.2, 0.1, {"friction": 0.3, "twist": [0, 0, 0, 0, 0, 20]}
    disc = {"shape": {"cylinder": {"radius": radius, "length": 0.02}}, "position": [0, 0, 0.01]}
    tile = {"shape": {"box": [side, side, 0.02]}, "position": [1, 0, 0.01]}
    scene = {"ground": True, "objects": {"disc": disc | spin, "tile": tile | spin}}
    state = yoke.check(scene, steps=200)
    of_square = side * (2**0.5 + math.asinh(1)) / 6
    for name, lever, gyration in (
        ("disc", 2 * radius / 3, radius**2 / 2),
        ("tile", of_square, side**2 / 6),
    ):
        lost = 20 - values(state, f"{name}/twist")[5]
        assert lost == approx(0.2 * 0.3 * G * lever / gyration, rel=0.005)


def test_a_spring_on_a_geared_joint_is_damped_only_if_the_step_cannot_follow_it(yoke):
    """Nearly all of the inertia is armature. The periods are 15 steps and 9."""

    def energy_left(frequency):
        spring = {"hinge": {"armature": 0.999, "stiffness": frequency**2}}
        state = yoke.check(wheel(yoke, 0.001, joints=spring, initial={"hinge": 0.1}), steps=300)
        (position,), (speed,) = (
            values(state, f"robot/joints/{x}") for x in ("position", "velocity")
        )
        return (position**2 + (speed / frequency) ** 2) / 0.1**2

    assert energy_left(420) == approx(1, abs=0.25)
    assert energy_left(700) < 1e-3
