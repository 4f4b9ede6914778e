"""What ODE does not give by itself, and the plugin has to get right."""

import math
import re

import pytest
from pytest import approx

from harness import BUILD, FIXTURES, G, values
from robots import ball, cube, joint, link, scene_of, wheel


@pytest.fixture(autouse=True)
def on_ode(yoke):
    yoke.engine = "ode"


def prism(points, bottom, top):
    """An OBJ file of an upright prism over an anticlockwise convex polygon."""
    count = len(points)
    lines = [f"v {x} {y} {z}" for z in (bottom, top) for x, y in points]
    faces = [range(count, 0, -1), range(count + 1, 2 * count + 1)]
    for a in range(1, count + 1):
        b = a % count + 1
        faces.append((a, b, b + count, a + count))
    return "\n".join(lines + ["f " + " ".join(map(str, face)) for face in faces]) + "\n"


def square(half):
    return [(-half, -half), (half, -half), (half, half), (-half, half)]


FLOORS = {
    "box": {"shape": {"box": [2, 2, 0.4]}},
    "cylinder": {"shape": {"cylinder": {"radius": 1, "length": 0.4}}},
    "hull": {"shape": {"mesh": "floor.obj"}, "concave": False},
    "triangles": {"shape": {"mesh": "floor.obj"}, "concave": True},
}
THINGS = {
    "box": ({"box": [0.3, 0.25, 0.2]}, 0),
    "hull": ({"mesh": "thing.obj"}, 0),
    "sphere": ({"sphere": 0.1}, 0),
    "upright cylinder": ({"cylinder": {"radius": 0.1, "length": 0.2}}, 0),
    "lying cylinder": ({"cylinder": {"radius": 0.1, "length": 0.3}}, math.pi / 2),
    "capsule": ({"capsule": {"radius": 0.1, "length": 0.3}}, math.pi / 2),
}


def on_floor(yoke, floor, thing, **settings):
    yoke.write("floor.obj", prism(square(1), -0.2, 0.2))
    yoke.write("thing.obj", prism(square(0.12), -0.1, 0.1))
    shape, roll = THINGS[thing]
    placed = {"position": [0.02, 0.05, 0.305], "rpy": [roll, 0, 0.3]}
    touch = {"touch": {"type": "contact"}}
    thing = {"shape": shape, "mass": 2, "sensors": touch, **placed, **settings}
    return {"objects": {"floor": {"base": "fixed", **FLOORS[floor]}, "thing": thing}}


@pytest.mark.parametrize("thing", THINGS)
@pytest.mark.parametrize("floor", FLOORS)
def test_any_shape_lies_still_on_any_other(yoke, floor, thing):
    state = yoke.check(on_floor(yoke, floor, thing), steps=1000)
    assert values(state, "thing/pose")[:3] == approx([0.02, 0.05, 0.3], abs=1e-3)
    assert values(state, "thing/twist") == approx([0] * 6, abs=5e-3)
    assert values(state, "thing/sensors/touch/force") == approx([2 * G], rel=0.01)


@pytest.mark.parametrize("floor", FLOORS)
def test_a_cylinder_rolls_on(yoke, floor):
    rolling = {"position": [-0.4, 0, 0.3], "rpy": [math.pi / 2, 0, 0], "twist": [1, 0, 0, 0, 10, 0]}
    state = yoke.check(on_floor(yoke, floor, "lying cylinder", **rolling), steps=800)
    assert values(state, "thing/twist") == approx([1, 0, 0, 0, 10, 0], rel=0.01, abs=0.01)


@pytest.mark.parametrize("floor", ["box", "hull", "triangles"])
@pytest.mark.parametrize(("x", "stays"), [(0.97, True), (1.03, False)])
def test_a_hull_stays_on_an_edge_only_if_its_centre_does(yoke, floor, x, stays):
    state = yoke.check(on_floor(yoke, floor, "hull", position=[x, 0, 0.3]), steps=1000)
    height = values(state, "thing/pose")[2]
    assert height == approx(0.3, abs=1e-3) if stays else height < 0


def test_an_angle_does_not_wrap_however_fast_it_turns(yoke):
    state = yoke.check(wheel(yoke, initial={"hinge": {"velocity": 5000}}), steps=100)
    assert values(state, "robot/joints/position") == approx([500])


def test_armature_adds_to_the_inertia(yoke):
    scene = wheel(yoke, 1, {"mode": "effort", "value": 6}, joints={"hinge": {"armature": 2}})
    assert values(yoke.check(scene, steps=500), "robot/joints/velocity") == approx([1])


def test_a_spring_keeps_its_energy_and_a_stiff_one_settles(yoke):
    def position(stiffness):
        spring = {"hinge": {"stiffness": stiffness, "spring_reference": 0.5}}
        return values(yoke.check(wheel(yoke, joints=spring), steps=3500), "robot/joints/position")

    assert position((2 * math.pi) ** 2) == approx([1], abs=1e-4)
    assert position(1e9) == approx([0.5], abs=1e-6)


@pytest.mark.parametrize("ratio", [-3, 0, 0.02, 40])
@pytest.mark.parametrize("kind", ["continuous", "prismatic"])
def test_a_gear_passes_on_the_followers_inertia(yoke, kind, ratio):
    mimic = f'<mimic joint="a" multiplier="{ratio}"/>'
    scene = scene_of(
        yoke,
        link("first", 1, 0.5) + joint("a", "continuous", "base", "first"),
        link("second", 0.2, 0.2) + joint("b", kind, "base", "second", (1, 0, 0), (1, 2, 0), mimic),
        controls={"a": {"mode": "effort", "value": 2}},
    )
    speed = 2 * 0.5 / (0.5 + 0.2 * ratio**2)
    state = yoke.check(scene, steps=500)
    assert values(state, "robot/joints/velocity") == approx([speed, ratio * speed], rel=1e-4)


def test_a_gear_may_ride_on_its_leader(yoke):
    """The second wheel turns three times as fast as the first, in the world."""
    mimic = '<mimic joint="a" multiplier="2"/>'
    scene = scene_of(
        yoke,
        link("first", 1, 0.5) + joint("a", "continuous", "base", "first"),
        link("second", 2, 0.2)
        + joint("b", "continuous", "first", "second", at=(1, 0, 0), extra=mimic),
        controls={"a": {"mode": "effort", "value": 2}},
    )
    speed = 2 / (0.5 + 2 * 1**2 + 0.2 * 3**2)
    state = yoke.check(scene, steps=1000)
    assert values(state, "robot/joints/velocity") == approx([speed, 2 * speed], rel=2e-3)


def test_a_whirling_arm_neither_comes_apart_nor_slows(yoke):
    """Only the third order of the 0.02 rad that it turns in a step is left to mend."""
    parts = link("arm", 1, center=(1, 0, 0)), joint("hinge", "continuous", "base", "arm")
    state = yoke.check(scene_of(yoke, *parts, initial={"hinge": {"velocity": 20}}), steps=3000)
    assert values(state, "robot/links/arm/pose")[:3] == approx([0, 0, 0], abs=0.02**3)
    assert values(state, "robot/joints/velocity") == approx([20], rel=1e-3)


@pytest.mark.parametrize("effort", [1e15, 1e29])
def test_a_huge_effort_is_a_fault_and_not_an_abort(yoke, effort):
    scene = yoke.scene(wheel(yoke, 1e-4, {"mode": "effort", "value": effort}))
    done = yoke("check", scene, "--steps", 10, status=1)
    assert "'robot' diverged at joint 'hinge'" in done.stderr


def test_what_does_not_touch_an_object_changes_no_bit_of_it(yoke):
    thrown = cube(position=[0, 0, 0.3], rpy=[0.3, 0.2, 0.1], twist=[1, 0, 0, 3, 2, 1])
    pile = {f"box{i}": cube(position=[5, 0.01 * i, 0.1 + 0.21 * i]) for i in range(3)}
    alone, beside = (
        values(yoke.check({"ground": True, "objects": others | {"a": thrown}}, steps=700), "a/pose")
        for others in ({}, pile)
    )
    assert alone == beside


def test_a_wall_too_large_for_the_direct_solver_stands_and_repeats(yoke):
    bricks = {
        f"brick{row}_{i}": cube(position=[0.21 * (i + row / 2), 0, 0.1 + 0.1999 * row])
        for row in range(4)
        for i in range(8 - row)
    }
    first, second = (yoke.check({"ground": True, "objects": bricks}, steps=200) for _ in range(2))
    assert values(first, "brick3_0/pose")[:3] == approx([0.315, 0, 0.7], abs=1e-3)
    assert first["signals"] == second["signals"]


@pytest.mark.parametrize("scene", ["arm.yaml", "pioneer.yaml"])
def test_a_steady_step_allocates_nothing(yoke, scene):
    counter = {"LD_PRELOAD": str(BUILD / "bench/count_allocations.so")}
    if "libasan" in yoke.execute("ldd", BUILD / "bin/yoke").stdout:
        pytest.skip("the sanitizer has its own allocator")

    def allocations(steps):
        command = BUILD / "libexec/yoke/yoke-kernel", "--name", yoke.name, "--engine", "ode"
        more = "--mode", "realtime", "--rtf", 1000, "--steps", steps, FIXTURES / scene
        done = yoke.execute(*command, *more, env=yoke.environment | counter)
        return int(re.search(r"allocations (\d+)", done.stderr)[1])

    assert allocations(1500) == allocations(1000)


@pytest.mark.parametrize("kind", ["prismatic", "revolute"])
def test_friction_holds_a_gram_against_100_newtons_in_a_joint(yoke, kind):
    hinge = joint("a", kind, "base", "part", (1, 0, 0), extra='<dynamics friction="110"/>')
    controls = {"a": {"mode": "effort", "value": 100}}
    scene = scene_of(yoke, link("part", 0.001, 1e-8), hinge, controls=controls)
    assert values(yoke.check(scene, steps=600), "robot/joints/position") == approx([0], abs=1e-6)


@pytest.mark.parametrize("load", [1, 1000])
def test_a_gram_under_a_heavy_box_neither_sinks_nor_creeps_down_a_slope(yoke, load):
    tile = {"shape": {"box": [0.1, 0.1, 0.002]}, "mass": 0.001, "position": [0, 0, 0.001]}
    objects = {"tile": tile, "box": cube(0.05, mass=load, position=[0, 0, 0.027])}
    state = yoke.check({"gravity": [4, 3, -8], "ground": True, "objects": objects}, steps=600)
    assert values(state, "box/pose")[:3] == approx([0, 0, 0.027], abs=1e-6)


def test_a_robot_that_its_servos_hold_rises_out_of_the_ground_as_a_whole(yoke):
    parts = link("body", 20, 1), joint("weld", "fixed", "base", "body")
    for name, x in ("front", 1), ("rear", -1):
        parts += link(f"{name}_leg", 0.1), link(f"{name}_foot", 0.1, extra=ball(0.05))
        parts += (
            joint(name, "revolute", "body", f"{name}_leg", (0, 1, 0), (0.3 * x, 0, 0)),
            joint(f"{name}_ankle", "fixed", f"{name}_leg", f"{name}_foot", at=(0.2 * x, 0, -0.2)),
        )
    servo = {"mode": "position", "kp": 100, "kd": 1}
    settings = {
        "base": "free",
        "position": [0, 0, 0.15],
        "controls": {"front": servo, "rear": servo},
    }
    scene = scene_of(yoke, *parts, scene={"ground": True, "gravity": [0, 0, 0]}, **settings)
    state = yoke.check(scene, steps=500)
    assert values(state, "robot/pose")[2] == approx(0.25, abs=0.002)
    assert values(state, "robot/twist") == approx([0] * 6, abs=0.005)


def test_a_box_that_is_wider_than_its_slot_gains_no_speed(yoke):
    walls = {
        f"wall{x}": cube(1, base="fixed", position=[0.59 * x, 0, 0], rpy=[0, 0, 0.001 * x])
        for x in (-1, 1)
    }
    state = yoke.check({"gravity": [0, 0, 0], "objects": walls | {"box": cube()}}, steps=500)
    assert values(state, "box/twist") == approx([0] * 6, abs=1e-6)


def test_a_cart_turns_by_the_middles_of_its_wide_wheels(yoke):
    tyre = """<collision><origin rpy="1.5707963267948966 0 0"/>
        <geometry><cylinder radius="0.1" length="0.1"/></geometry></collision>"""
    parts = link("body", 5, 0.05, (-0.05, 0, 0)), joint("weld", "fixed", "base", "body")
    parts += link("skid", extra=ball(0.1)), joint("tail", "fixed", "body", "skid", at=(-0.3, 0, 0))
    for name, y in ("left", 0.2), ("right", -0.2):
        parts += (
            link(f"{name}_wheel", 0.5, extra=tyre),
            joint(name, "continuous", "body", f"{name}_wheel", (0, 1, 0), (0, y, 0)),
        )
    scene = scene_of(
        yoke,
        *parts,
        scene={"ground": True},
        base="free",
        position=[0, 0, 0.1],
        links={"skid": {"friction": 0.1}},
        controls={x: {"mode": "velocity", "value": v} for x, v in (("left", 1), ("right", 5))},
    )
    turn = values(yoke.check(scene, steps=500), "robot/twist")[5]
    assert turn == approx(0.1 * (5 - 1) / 0.4, rel=0.01)


def test_a_chain_of_grams_swings_a_tonne_at_4_ms(yoke):
    """After half a period, it is as far out on the other side."""
    parts = []
    for i in range(5):
        mass, center = (1000, -0.2) if i == 4 else (0.001, -0.1)
        parts += (
            link(f"l{i}", mass, mass * 0.2**2 / 12, (0, 0, center)),
            joint(
                f"j{i}",
                "continuous",
                f"l{i - 1}" if i else "base",
                f"l{i}",
                (0, 1, 0),
                (0, 0, -0.2 * (i > 0)),
            ),
        )
    scene = scene_of(yoke, *parts, initial={"j0": 0.3}, scene={"clock": {"step": 0.004}})
    state = yoke.check(scene, steps=round(math.pi / math.sqrt(G) * (1 + 0.3**2 / 16) / 0.004))
    end = [0.8 * math.sin(0.3), 0, -0.8 * math.cos(0.3)]
    assert values(state, "robot/links/l4/pose")[:3] == approx(end, abs=0.005)
