"""Models as makers draw them: a little askew, with rounded angles, and with parts that overlap."""

import math

import pytest
from pytest import approx

from harness import G, values
from robots import joint, link, scene_of, spaced

pytestmark = pytest.mark.usefixtures("engine")

CUBE = (
    "".join(f"v {x} {y} {z}\n" for x in (-1, 1) for y in (-1, 1) for z in (-1, 1))
    + "f 1 2 4 3\nf 5 7 8 6\nf 1 5 6 2\nf 3 4 8 7\nf 1 3 7 5\nf 2 6 8 4\n"
)


def collision(geometry, at=(0, 0, 0), rpy=(0, 0, 0)):
    origin = f'<origin xyz="{spaced(at)}" rpy="{spaced(rpy)}"/>'
    return f"<collision>{origin}<geometry>{geometry}</geometry></collision>"


def tilt(state, name):
    return 2 * math.acos(min(1, abs(values(state, f"{name}/pose")[3])))


def gripped(yoke, askew, shape, center):
    """Two pads squeeze a part of 0.3 kg with 100 N along y. Its weight is off their line."""
    parts = []
    for name, side in ("left", 1), ("right", -1):
        pad = collision('<box size="0.04 0.01 0.04"/>', rpy=(side * askew, 0, 0))
        parts += [link(name, 0.1, 1e-4, extra=pad)]
        parts += [
            joint(f"{name}_slide", "prismatic", "base", name, (0, -side, 0), (0, side * 0.035, 0))
        ]
    squeeze = {"mode": "effort", "value": 100}
    scene = scene_of(yoke, *parts, controls={"left_slide": squeeze, "right_slide": squeeze})
    scene["objects"]["part"] = {"shape": shape, "mass": 0.3, "links": {"base": {"center": center}}}
    return yoke.check(scene, steps=1000)


@pytest.mark.parametrize("askew", [1e-5, 1e-4, 2e-3])
def test_a_can_does_not_swing_between_pads_that_are_a_little_askew(yoke, askew):
    can = {"cylinder": {"radius": 0.03, "length": 0.1}}
    assert tilt(gripped(yoke, askew, can, [0.01, 0, 0]), "part") < 1e-3


def test_a_ball_does_not_twist_between_pads(yoke):
    assert tilt(gripped(yoke, 0, {"sphere": 0.03}, [0.01, 0, 0]), "part") < 1e-3


@pytest.mark.parametrize("right_angle", [math.pi / 2, 1.570795, 1.57])
def test_a_cart_turns_by_the_middles_of_its_treads(yoke, right_angle):
    """Wheels of 0.1 m, 0.4 m apart, at -2 and 2 rad/s, turn it at 1 rad/s."""
    tread = collision('<cylinder radius="0.1" length="0.08"/>', rpy=(right_angle, 0, 0))
    skid = '<sphere radius="0.1"/>'
    skids = collision(skid, (0.2, 0, 0)) + collision(skid, (-0.2, 0, 0.001))
    parts = [link("body", 5, 0.1, (0.01, 0, 0), skids), joint("mount", "fixed", "base", "body")]
    controls = {}
    for name, side in ("left", 1), ("right", -1):
        parts += [link(name, 0.5, 0.002, extra=tread)]
        parts += [joint(f"{name}_axle", "continuous", "body", name, (0, 1, 0), (0, 0.2 * side, 0))]
        controls[f"{name}_axle"] = {"mode": "velocity", "value": -2 * side}
    settings = {"base": "free", "position": [0, 0, 0.1001], "links": {"body": {"friction": 0}}}
    scene = scene_of(yoke, *parts, scene={"ground": True}, controls=controls, **settings)
    rates = [values(yoke.check(scene, steps=x), "robot/twist")[5] for x in (600, 900, 1400)]
    assert rates == approx([1] * 3, rel=0.01)


def fingers(yoke, geometry, apart, swing=0):
    """Two bars 2 cm thick that stand on hinges side by side. One is told to swing at the other."""
    yoke.write("cube.obj", CUBE)
    bar = collision(geometry, (0, 0, 0.05))
    parts = [link(name, 0.03, 3e-5, (0, 0, 0.05), bar) for name in "ab"]
    parts += [joint("near", "revolute", "base", "a", (0, 1, 0), effort=0.1)]
    parts += [joint("far", "revolute", "base", "b", (0, 1, 0), (apart, 0, 0), effort=10)]
    controls = {"near": {"mode": "position", "value": swing}, "far": "position"}
    state = yoke.check(scene_of(yoke, *parts, self_collide=True, controls=controls), steps=500)
    return values(state, "robot/joints/position")


def test_neighbouring_meshes_that_overlap_as_drawn_stand_still_and_others_still_meet(yoke):
    mesh = '<mesh filename="cube.obj" scale="0.01 0.01 0.05"/>'
    assert fingers(yoke, mesh, 0.018) == approx([0, 0], abs=1e-9)
    near, _ = fingers(yoke, mesh, 0.03, swing=1)
    assert 0.1 * math.sin(near) + 0.01 * math.cos(near) == approx(0.02, abs=2e-4)


@pytest.mark.parametrize("start, rate", [(1, 0), (0, 30)])
def test_a_chain_of_grams_swings_or_whirls_a_kilogram(yoke, start, rate):
    masses, length = [0.001] * 4 + [1], 0.02
    parts = []
    for i, mass in enumerate(masses):
        parts += [link(f"l{i}", mass, mass * length**2 / 12, (0, 0, -length / 2))]
        above, at = (f"l{i - 1}", (0, 0, -length)) if i else ("base", (0, 0, 0))
        parts += [joint(f"j{i}", "continuous", above, f"l{i}", (0, 1, 0), at)]
    scene = scene_of(yoke, *parts, initial={"j0": {"position": start, "velocity": rate}})

    def energy(steps):
        """Of the kilogram, above its lowest point."""
        state = yoke.check(scene, steps=steps)
        (_, _, z, w, _, y, _), twist = (
            values(state, f"robot/links/l4/{x}") for x in ("pose", "twist")
        )
        angle, spin = 2 * math.atan2(y, w), twist[4]
        arm = -length / 2 * math.sin(angle), -length / 2 * math.cos(angle)
        speed = math.hypot(twist[0] + spin * arm[1], twist[2] - spin * arm[0])
        return speed**2 / 2 + length**2 / 24 * spin**2 + G * (z + arm[1] + 4.5 * length)

    assert [energy(x) for x in (3000, 8000)] == approx([energy(0)] * 2, rel=0.02)


def test_a_mesh_with_a_small_hole_has_the_mass_of_its_solid(yoke):
    """A tetrahedron with one corner cut off and left open. It fills a sixth of its box."""
    corners = "v 0.1 0 0\nv 0 0.1 0\nv 0 0 0.1\nv 1 0 0\nv 0 1 0\nv 0 0 1\n"
    yoke.write("open.obj", corners + "f 4 5 6\nf 1 2 5 4\nf 2 3 6 5\nf 3 1 4 6\n")
    part = {"shape": {"mesh": "open.obj"}, "sensors": {"scale": {"type": "contact"}}}
    state = yoke.check({"ground": True, "objects": {"part": part}}, steps=100)
    assert values(state, "part/sensors/scale/force") == approx([1000 / 6 * G], rel=0.02)
