"""Applying forces and asking about them, on each engine."""

import math

import pytest
from pytest import approx

from harness import FIXTURES, G
from puppet import CENTER, LINK, ON_CHILD, ON_PARENT, PARENT, WORLD, Physics, physics
from robots import cube, joint, link, scene_of, two_links, wheel

pytestmark = pytest.mark.usefixtures("engine")
INERTIA = 2 * 0.2**2 / 6  # of the cube
TURNED = {"gravity": [0, 0, 0], "objects": {"box": cube(mass=2, rpy=[0, 0, math.pi / 2])}}
KINDS = "applied", "gravity", "coriolis", "contact", "friction"


def near(values, tolerance=1e-6):
    return approx(values, abs=tolerance)


def test_a_wrench_lasts_one_step_or_its_duration_in_the_axes_given(yoke):
    sim = physics(yoke, TURNED)
    sim.add_wrench("box", WORLD, None, [2000, 0, 0, 0, 0, 0], 0)
    sim.add_wrench("box", LINK, None, [4, 0, 0, 0, 0, 0], 0.25)
    sim.add_wrench("box", CENTER, None, [0, 0, 2, 0, 0, 0], math.inf)
    sim("step", 1000)
    assert sim["box/twist"] == near([1, 0.5, 1, 0, 0, 0])


def test_a_force_at_a_point_turns_the_link(yoke):
    sim = physics(yoke, TURNED)
    sim.add_wrench("box", WORLD, sim.get_point("box", [0, 0.1, 0]), [0, 0, 3, 0, 0, 0], 0)
    sim("step")
    assert sim["box/twist"] == near([0, 0, 1.5e-3, 0.3e-3 / INERTIA, 0, 0])


def test_setting_a_wrench_replaces_the_parts_that_it_gives(yoke):
    sim = physics(yoke, TURNED)
    sim.add_wrench("box", WORLD, None, [9, 0, 0, 0, 0, INERTIA], math.inf)
    sim.set_wrench("box", WORLD, None, [0, 2, 0, math.nan, 0, 0], math.inf)
    sim("step", 1000)
    sim.set_wrench("box", WORLD, None, [0] * 6, 0)
    sim("step", 100)
    assert sim["box/twist"] == near([0, 1, 0, 0, 0, 1])


def test_efforts_add_up_are_cut_to_the_limit_and_last_one_step(yoke):
    sim = physics(
        yoke, wheel(yoke, mode={"mode": "effort", "value": 1}, hinge={"effort": 5}), "robot"
    )
    efforts = []
    for added in ([1, 2], [], [3, 4], [-20, 16]):
        for effort in added:
            sim.add_effort("robot/hinge", 0, effort, 0)
        sim("step")
        efforts += sim["robot/joints/effort"]
    assert efforts == near([4, 1, 5, -3])
    assert sim["robot/joints/velocity"] == near([0.007])


def test_an_acceleration_is_given_for_one_step_also_off_the_ground_and_through_joints(yoke):
    scene = two_links(yoke, initial={"b": math.pi / 2}, position=[0, 5, 1], scene={"ground": True})
    scene["objects"]["box"] = cube(position=[0, 0, 0.1])
    sim = physics(yoke, scene)
    sim("step", 200)
    sim.set_acceleration("box", WORLD, [1, 0, 30, 0, 0, 2])
    sim.set_acceleration("robot/tip", WORLD, [1, 2, 0, math.nan, 0, 0])
    sim("step")
    assert sim["box/twist"] == near([0.001, 0, 0.03, 0, 0, 0.002], 1e-5)
    assert sim["robot/links/tip/twist"][:3] == near([0.001, 0.002, 0], 1e-5)
    sim("step")
    assert sim["robot/links/tip/twist"][:3] == near([0.001, 0.002, 0], 1e-5)


def test_accelerations_and_net_wrenches_of_a_turning_arm(yoke):
    scene = two_links(
        yoke,
        initial={"a": {"velocity": 2}},
        controls={"a": {"mode": "velocity", "value": 2}, "b": "effort"},
    )
    sim = physics(yoke, scene, "robot")
    sim.watch("robot")
    assert sim.get_acceleration("robot/lower", WORLD, None) == near([-4, 0, 0, 0, 0, 0], 0.02)
    assert sim.get_acceleration("robot/lower", CENTER, None)[:2] == near([-6, 0], 0.02)
    assert sim.get_acceleration("robot/lower", PARENT, [1, 0, 0]) == near([0] * 6, 0.02)
    assert sim.get_wrench("robot/lower", CENTER, None) == near([-6, 0, 0, 0, 0, 0], 0.02)
    sim("step", 785)
    assert sim.get_acceleration("robot/tip", LINK, None)[:2] == near([-8, 0], 0.05)
    assert sim.get_acceleration("robot/tip", WORLD, None)[:2] == near([0, -8], 0.05)


def test_a_joints_wrench_on_both_links_and_their_centres(yoke):
    sim = physics(yoke, two_links(yoke, initial={"a": math.pi / 2}, watch=True))
    sim("step", 5)
    expected = {
        (ON_PARENT, WORLD): [0, 0, -G, -1.5 * G, 0, 0],
        (ON_PARENT, LINK): [0, 0, -G, 0, 1.5 * G, 0],
        (ON_PARENT, CENTER): [0, 0, -G, -G, 0, 0],
        (ON_CHILD, LINK): [0, 0, G, 0, -0.5 * G, 0],
        (ON_CHILD, CENTER): [0, 0, G, 0, 0, 0],
    }
    for (side, reference), wrench in expected.items():
        assert sim.get_joint_wrench("robot/b", side, reference) == near(wrench, 1e-3)


def test_the_simulators_forces_on_an_arm_are_the_textbooks(yoke):
    initial = {"a": {"velocity": 2}, "b": {"position": math.pi / 2, "velocity": 1}}
    scene = two_links(
        yoke,
        initial=initial,
        joints={"a": {"damping": 0.5}},
        controls={"a": "effort", "b": {"mode": "effort", "value": 3}},
        scene={"gravity": [0, -G, 0], "clock": {"step": 1e-5}},
    )
    sim = physics(yoke, scene, "robot")
    sim.watch("robot")
    sim.add_wrench("robot/tip", WORLD, None, [1, 0, 0, 0, 0, 0], 0)
    sim("step")
    forces = [sim[f"robot/forces/{kind}"] for kind in KINDS]
    assert forces == [near(x, 2e-3) for x in ([-1, 2], [-1.5 * G, 0], [2.5, -2], [0, 0], [-1, 0])]


def test_a_resting_box_has_contacts_that_bear_its_weight(yoke):
    sim = physics(yoke, {"ground": True, "objects": {"box": cube(mass=3, position=[0, 0, 0.1])}})
    sim.watch("box")
    sim("step", 500)
    assert sim["box/forces/contact"] == near([0, 0, 3 * G, 0, 0, 0], 1e-3)
    assert sim.get_wrench("box", WORLD, None) == near([0] * 6, 1e-3)
    contacts = sim.contacts()
    signs = [1 if c["links"] == [None, "box"] else -1 for c in contacts]
    assert sum(s * c["force"][2] for s, c in zip(signs, contacts, strict=True)) == approx(
        3 * G, rel=1e-3
    )
    assert all(
        s * c["normal"][2] == approx(1) and abs(c["position"][2]) < 1e-3
        for s, c in zip(signs, contacts, strict=True)
    )


def test_contacts_are_found_without_a_step(yoke):
    balls = {
        name: {"shape": {"sphere": 0.5}, "position": [x, 0, 0]} for name, x in (("a", 0), ("b", 3))
    }
    sim = physics(yoke, {"objects": balls})
    assert sim.contacts() == []
    sim.set("b/pose", [0.99, 0, 0, 1, 0, 0, 0])
    (contact,) = sim.contacts()
    assert (sorted(contact["links"]), contact["depth"]) == (["a", "b"], approx(0.01))
    assert contact["position"] == near([0.495, 0, 0], 0.006)
    assert sim("latest").step == 0


def test_looking_changes_no_bit_of_a_run(yoke):
    sim = physics(yoke, FIXTURES / "arm.yaml", "arm")
    sim("step", 800)
    undisturbed = sim["arm/joints/position"] + sim["box/pose"]
    sim("reset", "-")
    tool = Physics(yoke, role="observer")
    for look in (
        tool.contacts,
        lambda: tool.watch("arm"),
        lambda: tool.snapshot("s"),
        tool.contacts,
    ):
        sim("step", 200)
        look()
    assert sim["arm/joints/position"] + sim["box/pose"] == undisturbed


def test_a_prescribed_base_moves_as_told_feels_it_and_carries_a_box(yoke):
    platform = {
        "shape": {"box": [2, 2, 0.2]},
        "base": "prescribed",
        "sensors": {"imu": {"type": "imu"}},
    }
    sim = physics(
        yoke,
        {"ground": True, "objects": {"deck": platform, "box": cube(position=[0, 0, 0.2])}},
        "deck",
    )
    sim("step", 200)
    for step in range(1, 501):
        sim("draft", (step / 1000) ** 2)
        sim("step")
    assert sim["deck/pose"] + sim["deck/twist"][:1] == near([0.25, 0, 0, 1, 0, 0, 0, 0.999], 1e-5)
    assert sim["deck/sensors/imu/acceleration"] == near([2, 0, G], 1e-2)
    assert sim["box/pose"][:3] == near([0.25, 0, 0.2], 2e-3)


def test_a_prescribed_base_travels_or_jumps(yoke):
    sim = physics(yoke, {"objects": {"uav": cube(base="prescribed")}}, "uav")
    sim("draft", 0, 0, 2, math.cos(0.5), 0, 0, math.sin(0.5), 0.5)
    sim("step", 250)
    assert sim["uav/pose"][:3] + sim["uav/twist"] == near([0, 0, 1, 0, 0, 4, 0, 0, 2], 1e-5)
    sim("step", 300)
    assert sim["uav/pose"][:3] + sim["uav/twist"] == near([0, 0, 2] + [0] * 6, 1e-5)
    sim("draft", 0.1, 0, 0, 1, 0, 0, 0, -1)
    sim("step")
    assert sim["uav/pose"] + sim["uav/twist"] == near([0.1, 0, 0, 1] + [0] * 9, 1e-5)


def test_a_prescribed_joint_follows_whatever_its_effort_limit(yoke):
    parts = link("weight", 10), joint("lift", "prismatic", "base", "weight", effort=1)
    sim = physics(yoke, scene_of(yoke, *parts, controls={"lift": "prescribed"}), "robot")
    for step in range(1, 101):
        sim("draft", (step / 1000) ** 2)
        sim("step")
    assert sim["robot/joints/position"] == near([0.01], 1e-8)
    assert sim["robot/joints/effort"] == approx([10 * (G + 2)], rel=1e-3)


def test_a_rotor_lags_lifts_and_twists_its_mount(yoke):
    scene = scene_of(
        yoke,
        link("frame", 2, 0.5) + joint("weld", "fixed", "base", "frame"),
        link("blade", 1e-3, 1e-7) + joint("shaft", "continuous", "frame", "blade"),
        base="free",
        rotors={
            "shaft": {
                "thrust": 1e-3,
                "torque_ratio": 0.02,
                "sense": "cw",
                "rise_time": 0.1,
                "slowdown": 10,
            }
        },
        controls={"shaft": {"mode": "rotor", "value": 200}},
        watch=True,
    )
    sim = physics(yoke, scene, "robot")
    sim("step", 100)
    speed = 200 * (1 - 1 / math.e)
    assert sim["robot/joints/velocity"] == approx([-speed / 10], rel=2e-3)
    thrust = 1e-3 * speed**2
    assert sim.get_acceleration("robot", WORLD, None) == near(
        [0, 0, thrust / 2.001 - G, 0, 0, 0.02 * thrust / 0.5], 1e-3
    )
