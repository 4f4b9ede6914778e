"""Getting and setting poses, twists, coordinates and properties, on each engine."""

import math

import pytest
from pytest import approx

from harness import FIXTURES, G
from puppet import (
    ALONE,
    BUSY,
    CENTER,
    INVALID,
    LINK,
    NOT_FOUND,
    PARENT,
    SOLVED,
    UNSUPPORTED,
    WELDED,
    WORLD,
    Physics,
    physics,
)
from robots import cube, joint, link, scene_of, two_links, wheel

pytestmark = pytest.mark.usefixtures("engine")
HALF, NAN = math.sqrt(0.5), math.nan
QUARTER_TURN = [HALF, 0, 0, HALF]
NO_GRAVITY = {"gravity": [0, 0, 0]}
BENT = {
    "a": {"position": math.pi / 2, "velocity": 2},
    "b": {"position": -math.pi / 2, "velocity": 3},
}


def near(values, tolerance=1e-9):
    return approx(values, abs=tolerance)


def lopsided(yoke, **settings):
    """One free body, whose centre of mass is 1 m along x."""
    parts = link("body", 2, 0.5, (1, 0, 0)), joint("weld", "fixed", "base", "body")
    return scene_of(yoke, *parts, base="free", scene=NO_GRAVITY, **settings)


def test_poses_and_twists_in_every_reference(yoke):
    sim = physics(yoke, two_links(yoke, initial=BENT))
    expected = {
        WORLD: ([0, 1, 0, 1, 0, 0, 0], [-2, 0, 0, 0, 0, 5]),
        PARENT: ([1, 0, 0, HALF, 0, 0, -HALF], [0, 0, 0, 0, 0, 3]),
        LINK: ([0, 0, 0, 1, 0, 0, 0], [-2, 0, 0, 0, 0, 5]),
        CENTER: ([0.5, 1, 0, 1, 0, 0, 0], [-2, 2.5, 0, 0, 0, 5]),
    }
    for reference, (pose, twist) in expected.items():
        assert sim.get_pose("robot/lower", reference, None) == near(pose)
        assert sim.get_twist("robot/lower", reference, None) == near(twist)
    assert sim.get_twist("robot/upper", LINK, [1, 0, 0]) == near([0, 2, 0, 0, 0, 2])
    assert sim.get_twist("robot/lower", PARENT, [1, 0, 0]) == near([3, 0, 0, 0, 0, 3])
    assert sim.get_pose("robot/upper", WORLD, [1, 0, 2])[:3] == near([0, 1, 2])
    assert sim.get_point("robot/upper", [0, 1, 2]) == near([1, 0, 2])


def test_coordinates_and_velocities_of_a_floating_robot_go_round(yoke):
    sim = physics(yoke, two_links(yoke, base="free", links={"base": {"mass": 1}}))
    coordinates, velocities = [1, 2, 3, *QUARTER_TURN, 0.3, -0.4], [1, 0, 0, 0.5, 0, 0, 2, -1]
    sim.set_coordinates("robot", WORLD, coordinates)
    sim.set_velocities("robot", LINK, velocities)
    assert sim.get_coordinates("robot", WORLD) == near(coordinates)
    assert sim.get_velocities("robot", LINK) == near(velocities)
    assert sim.get_velocities("robot", WORLD) == near([0, 1, 0, 0, 0.5, 0, 2, -1])
    assert sim["robot/links/lower/pose"][:3] == near([1 - math.sin(0.3), 2 + math.cos(0.3), 3])
    assert sim("latest").step == 0


def test_a_pose_and_a_twist_can_be_set_at_the_centre_of_mass(yoke):
    sim = physics(yoke, lopsided(yoke))
    sim.set_pose("robot/body", CENTER, [5, 0, 0, *QUARTER_TURN], WELDED)
    sim.set_twist("robot/body", CENTER, [0, 0, 0, 0, 0, 1], WELDED)
    assert sim["robot/pose"] == near([5, -1, 0, *QUARTER_TURN])
    assert sim["robot/twist"] == near([1, 0, 0, 0, 0, 1])
    sim("step", 1000)
    assert sim.get_pose("robot/body", CENTER, None)[:3] == near([5, 0, 0], 2e-3)


def test_a_part_that_is_left_out_stays_and_a_pose_in_the_link_is_a_move(yoke):
    sim = physics(
        yoke, {"objects": {"box": cube(orientation=QUARTER_TURN, twist=[1, 2, 3, 4, 5, 6])}}
    )
    sim.set_pose("box", LINK, [2, 0, 0, NAN, 0, 0, 0], WELDED)
    sim.set_twist("box", WORLD, [NAN, 0, 0, 0, 0, 1], ALONE)
    assert sim["box/pose"] + sim["box/twist"] == near([0, 2, 0, *QUARTER_TURN, 1, 2, 3, 0, 0, 1])


def test_a_welded_move_takes_a_fixed_robot_along_with_its_joints_as_they_are(yoke):
    sim = physics(yoke, two_links(yoke, initial=BENT))
    sim.set_pose("robot/tip", WORLD, [0, 0, 5, 1, 0, 0, 0], WELDED)
    assert sim["robot/pose"] == near([-1, -1, 5, 1, 0, 0, 0])
    assert sim["robot/joints/velocity"] == near([2, 3])
    sim("step", 10)
    assert sim["robot/pose"][:3] == near([-1, -1, 5])


def test_a_solved_move_is_inverse_kinematics(yoke):
    sim = physics(yoke, two_links(yoke))
    sim.set_pose("robot/tip", WORLD, [1, 0, 0, NAN, 0, 0, 0], SOLVED)
    a, b = sim["robot/joints/position"]
    assert (abs(b), a) == near((2 * math.pi / 3, -b / 2), 1e-7)
    sim.set_twist("robot/tip", WORLD, [0, 1, 0, NAN, 0, 0], SOLVED)
    assert sim["robot/joints/velocity"] == near([1, 0], 1e-7)
    for unreachable in ([3, 0, 0], [0.1, 0, 0], [1, 0, 1]):
        assert "cannot give 'tip'" in sim.set_pose(
            "robot/tip", WORLD, [*unreachable, NAN, 0, 0, 0], SOLVED, expect=INVALID
        )
    assert sim["robot/joints/position"] == [a, b]


def test_the_seven_axis_arm_reaches_a_whole_pose(yoke):
    sim = physics(yoke, {"objects": {"arm": {"model": str(FIXTURES / "arm.urdf")}}})
    sim.set_pose("arm/tool", WORLD, [0.4, -0.3, 0.1, 0, 0, 1, 0], SOLVED)
    pose = sim["arm/links/tool/pose"]
    assert [*pose[:3], abs(pose[5])] == near([0.4, -0.3, 0.1, 1], 1e-7)


def test_a_solved_move_leaves_the_links_beyond_where_their_joints_allow(yoke):
    scene = scene_of(
        yoke,
        link("inner", 1) + joint("a", "prismatic", "base", "inner", (1, 0, 0)),
        link("outer", 1) + joint("b", "prismatic", "inner", "outer", (1, 0, 0)),
    )
    sim = physics(yoke, scene)
    sim.set_pose("robot/inner", WORLD, [0.3, 0, 0, 1, 0, 0, 0], SOLVED)
    sim.set_twist("robot/inner", WORLD, [2, 0, 0, 0, 0, 0], SOLVED)
    assert sim["robot/links/outer/pose"][:1] + sim["robot/links/outer/twist"][:1] == near(
        [0, 0], 1e-3
    )
    sim.set_pose("robot/outer", PARENT, [0.5, 0, 0, 1, 0, 0, 0], SOLVED)
    assert sim["robot/joints/position"] == near([0.3, 0.5], 1e-7)


def test_a_link_moves_alone_only_in_body_coordinates(yoke, engine):
    sim = physics(yoke, two_links(yoke))
    torn = "robot/upper", WORLD, [0, 0, 0.01, 1, 0, 0, 0], ALONE
    if engine == "mujoco":
        assert "mujoco lacks the capability loose_links" in sim.set_pose(*torn, expect=UNSUPPORTED)
    else:
        sim.set_pose(*torn)
        assert [sim[f"robot/links/{x}/pose"][2] for x in ("upper", "lower")] == near([0.01, 0])


def test_children_follow_a_joint_that_is_set_and_a_holding_servo_stays_there(yoke):
    sim = physics(yoke, two_links(yoke, controls={"b": "effort"}), "robot")
    sim.set_joint_position("robot/a", 0, math.pi / 2)
    assert sim["robot/links/tip/pose"][:3] == near([0, 2, 0])
    sim("step", 300)
    assert sim["robot/joints/position"] == near([math.pi / 2, 0], 1e-5)


def test_a_static_models_joint_can_be_set_and_then_stands(yoke):
    yoke.write(
        "gate.sdf",
        """<sdf version="1.9"><model name="gate"><static>true</static><link name="post"/>
        <link name="bar"><inertial><pose>1 0 0 0 0 0</pose></inertial></link>
        <joint name="hinge" type="revolute"><parent>post</parent><child>bar</child>
        <axis><xyz>0 1 0</xyz></axis></joint></model></sdf>""",
    )
    sim = physics(yoke, {"objects": {"gate": {"model": "gate.sdf"}}})
    sim.set_joint_position("gate/hinge", 0, -0.5)
    sim("step", 500)
    assert sim.get_pose("gate/bar", CENTER, None)[:3] == near(
        [math.cos(0.5), 0, math.sin(0.5)], 1e-5
    )


def test_a_joints_velocity_persists_until_it_is_let_go(yoke):
    sim = physics(yoke, wheel(yoke, hinge={"extra": '<dynamics damping="1"/>'}), "robot")
    sim.set_joint_velocity("robot/hinge", 0, 2)
    assert sim["robot/joints/velocity"] == near([2])
    sim("step", 1000)
    assert sim["robot/joints/position"] + sim["robot/joints/effort"] == approx([2, 2], rel=1e-3)
    sim.set_joint_velocity("robot/hinge", 0, NAN)
    sim("step", 1000)
    assert sim["robot/joints/velocity"] == approx([2 / math.e], rel=2e-3)


def test_gravity_mass_inertia_and_friction_change_the_motion_from_now_on(yoke):
    sliding = cube(position=[0, 0, 0.1], friction=0, twist=[1, 0, 0, 0, 0, 0])
    scene = wheel(
        yoke, mode={"mode": "effort", "value": 1}, position=[0, 5, 1], scene={"ground": True}
    )
    scene["objects"]["box"] = sliding
    sim = physics(yoke, scene, "robot")
    sim("step", 1000)
    sim.set(
        "gravity",
        [0, 0, -2],
        "box/friction",
        [0.25],
        "robot/links/wheel/inertia",
        [3, 3, 4, 0, 0, 0],
    )
    assert sim.get("gravity") + sim.get("box/links/base/friction") == [0, 0, -2, 0.25]
    sim("step", 1000)
    assert sim["robot/joints/velocity"] == approx([1.25])
    assert sim["box/twist"][0] == approx(0.5, abs=0.02)
    sim.set(
        "robot/links/wheel/mass",
        [2],
        "robot/links/wheel/center",
        [1, 0, 0],
        "robot/joints/max_effort[hinge]",
        [0.5],
    )
    sim("step", 1000)
    assert sim["robot/joints/velocity"] == approx([1.25 + 0.5 / (8 + 2)], rel=2e-3)
    assert sim.get("robot/mass") == [yoke.dump()["objects"]["robot"]["mass"]] == [2]
    sim("reset", "-")
    assert sim.get("gravity") + sim.get("robot/links/wheel/center") == [0, 0, -G, 0, 0, 0]


def test_an_initial_pose_holds_for_every_later_reset(yoke):
    sim = physics(yoke, {"objects": {"box": cube()}})
    sim.set("box/initial_pose", [1, 2, 3, *QUARTER_TURN])
    assert sim["box/pose"][:3] == [0, 0, 0]
    for _ in range(2):
        sim("reset", "-")
        sim("latest")
        assert sim["box/pose"] + sim.get("box/initial_pose") == near([1, 2, 3, *QUARTER_TURN] * 2)


def test_the_seed_the_pace_and_unclaimed_controls_can_be_set(yoke):
    tool = physics(yoke, wheel(yoke), role="observer")
    tool.set("seed", [7], "real_time_factor", [3])
    tool.set("robot/control[hinge]", [2])
    tool("advance", 500)
    tool("latest")
    assert (yoke.dump()["seed"], tool.get("real_time_factor")) == (7, [3])
    assert tool["robot/joints/velocity"] == approx([1])
    Physics(yoke, "robot", name="owner")
    assert "claimed by owner" in tool.set("robot/control", [0], expect=BUSY)


def test_a_wrong_name_index_or_value_is_an_error_that_changes_nothing(yoke):
    scene = two_links(yoke)
    scene["objects"]["box"] = cube()
    sim = physics(yoke, scene)
    sim("step", 3)
    before, number, still = yoke.dump()["signals"], sim("latest").number, [0] * 6
    wrong = [
        (NOT_FOUND, "did you mean 'robot'?", sim.get_pose, "robt/tip", WORLD, None),
        (NOT_FOUND, "did you mean 'lower'?", sim.get_twist, "robot/lowr", WORLD, None),
        (INVALID, "expected a yoke_reference", sim.get_pose, "robot", 9, None),
        (INVALID, "yoke_watch", sim.get_acceleration, "box", WORLD, None),
        (
            NOT_FOUND,
            "did you mean 'box'?",
            sim.set_pose,
            "bx",
            WORLD,
            [0, 0, 0, 1, 0, 0, 0],
            WELDED,
        ),
        (INVALID, "quaternion of length 0", sim.set_pose, "box", WORLD, [0] * 7, WELDED),
        (INVALID, "the method is 7", sim.set_twist, "box", WORLD, still, 7),
        (
            INVALID,
            "expected finite",
            sim.set_twist,
            "box",
            WORLD,
            [0, math.inf, 0, 0, 0, 0],
            WELDED,
        ),
        (INVALID, "not free", sim.set_twist, "robot", WORLD, still, WELDED),
        (INVALID, "has 2 coordinates, not 3", sim.set_coordinates, "robot", WORLD, [0, 0, 0]),
        (INVALID, "the axis is 1", sim.set_joint_position, "robot/a", 1, 0),
        (INVALID, "its range is -2.5 to 2.5", sim.set_joint_position, "robot/b", 0, 3),
        (INVALID, "is fixed", sim.add_effort, "robot/end", 0, 1, 0),
        (INVALID, "the duration is -1", sim.add_wrench, "box", WORLD, None, still, -1),
        (
            INVALID,
            "not a possible inertia",
            sim.set,
            "gravity",
            [0, 0, 0],
            "box/links/base/inertia",
            [1, 1, 3, 0, 0, 0],
        ),
        (NOT_FOUND, "did you mean 'gravity'?", sim.get, "gravty"),
        (INVALID, "box", sim.create, "box", cube()),
        (INVALID, "did you mean 'shape'?", sim.create, "new", {"shap": {"sphere": 1}}),
        (NOT_FOUND, "no object", sim.remove, "nothing"),
        (INVALID, "nowhere.yaml", sim.load, "nowhere.yaml"),
        (NOT_FOUND, "no such file", sim.restore, "nowhere.snapshot"),
    ]
    for result, cause, call, *arguments in wrong:
        assert cause in call(*arguments, expect=result)
    assert (yoke.dump()["signals"], sim("latest").number, sim.get("gravity")[2]) == (
        before,
        number,
        -G,
    )
