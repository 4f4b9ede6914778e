"""Worlds that change shape while they run, snapshots and the journal, on each engine."""

import math
import os

import pytest
from pytest import approx

from harness import FIXTURES, G, Harness
from puppet import FORMAT, INVALID, NOT_FOUND, RESET, WELDED, WORLD, Physics, Puppet, physics
from robots import cube, joint, link, scene_of, two_links, wheel

pytestmark = pytest.mark.usefixtures("engine")
SLIDING = {
    "ground": {"friction": 0.1},
    "objects": {
        "box": cube(
            position=[0, 0, 0.1],
            twist=[2, 1, 0, 0, 0, 3],
            sensors={"imu": {"type": "imu", "noise": {"rpy": 0.1}}},
        )
    },
}


def near(values, tolerance=1e-6):
    return approx(values, abs=tolerance)


def test_objects_come_and_go_while_the_rest_keeps_its_state_and_controller(yoke):
    sim = physics(yoke, wheel(yoke), "robot")
    sim("handle", "robot/joints/velocity")
    sim("draft", 1)
    sim("step", 500)
    sim.create("crate", cube(position=[3, 0, 0]))
    sim("step", 250)
    assert sim["crate/twist"][2] == approx(-G / 4)
    sim.remove("crate")
    sim("step", 250)
    assert sim("handle").value == approx(1)
    assert list(yoke.dump()["objects"]) == ["robot"]


def test_a_created_robot_can_be_claimed_and_may_come_as_a_models_text(yoke):
    sim = physics(yoke, {"gravity": [0, 0, 0]})
    wheel(yoke)
    padding = f"<!-- {'x' * 100_000} -->"
    sim.create("second", (yoke.folder / "robot.urdf").read_text().replace("\n", " ") + padding)
    sim("claim", "second")
    sim("draft", 2)
    sim("step", 500)
    assert sim["second/joints/velocity"] == approx([1])
    sim.remove("second")
    assert sim("step").step == 501


def test_a_stale_handle_reads_nan_and_the_scenes_own_works_again_after_a_reset(yoke):
    sim = physics(yoke, {"gravity": [0, 0, 0], "objects": {"box": cube(position=[7, 0, 0])}})
    other = Physics(yoke, role="observer")
    sim("handle", "box/pose")
    sim.create("first", cube(position=[1, 0, 0]))
    other("latest")
    other("handle", "first/pose")
    assert other("handle").value == 1
    sim.remove("first")
    sim.remove("box")
    sim.create("second", cube(position=[2, 0, 0]))
    other.refresh(expect=1)
    assert (sim("handle").value, other("handle").value, other("handle").size) == (None, None, 0)
    sim("reset", "-")
    sim("latest")
    assert sim("handle").value == 7
    sim("read", "second/pose", expect=NOT_FOUND)


def test_room_is_used_again_and_a_full_segment_is_an_error(yoke):
    sim = physics(yoke, {"limits": {"values": 30}})
    for index in range(100):
        sim.create(f"box{index}", cube(position=[index, 0, 0]))
        if index:
            sim.remove(f"box{index - 1}")
    sim.create("second", cube())
    assert "raise limits.values" in sim.create("third", cube(), expect=INVALID)
    assert sim["box99/pose"][0] == 99
    sim.snapshot("world.snapshot")
    assert os.path.getsize(yoke.folder / "world.snapshot") < 5000


def test_a_follower_gets_each_frame_with_its_own_directory(yoke):
    sim = physics(yoke, {})
    follower = Puppet(yoke, role="follower")
    follower("step")
    sim.send("physics", "create", "box", "{shape: {sphere: 1}}")
    assert sim.is_blocked()
    follower("read", "box/pose", expect=NOT_FOUND)
    assert follower("step").number == 2
    sim.receive()
    assert follower["box/pose"][3] == 1


def test_a_link_and_a_shape_can_be_added(yoke):
    scene = wheel(
        yoke, mode={"mode": "effort", "value": 3}, position=[0, 0, 1], scene={"ground": True}
    )
    scene["objects"]["ball"] = {"shape": {"sphere": 0.1}, "position": [0, 3, 1.3], "mass": 1}
    sim = physics(yoke, scene, "robot")
    sim("handle", "robot/joints/velocity")
    sim.add_link(
        "robot",
        "load",
        {"parent": "wheel", "position": [1, 0, 0], "shape": {"sphere": 0.001}, "mass": 2},
    )
    sim.add_shape("robot/base", {"shape": {"box": [1, 1, 0.2]}, "position": [0, 3, 0]})
    sim("step", 1000)
    assert sim("handle").value == approx(1, rel=2e-3)
    assert sim["ball/pose"][2] == approx(1.2, abs=1e-3)
    sim.add_link(
        "robot",
        "drop",
        {"mass": 1, "shape": {"sphere": 0.01}, "joint": {"type": "prismatic", "name": "rail"}},
    )
    sim("step", 100)
    assert sim["robot/joints/velocity"] == approx([1.1, -G / 10], rel=2e-3)


def test_a_joint_to_another_object_holds_it_until_it_is_overloaded(yoke):
    scene = wheel(yoke)
    scene["objects"]["crate"] = cube(position=[0, 0, -1])
    sim = physics(yoke, scene, "robot")
    sim.add_joint(
        "robot", "grip", {"type": "fixed", "parent": "wheel", "child": "crate", "break_force": 30}
    )
    sim("step", 500)
    assert sim["crate/pose"][2] == approx(-1, abs=1e-3)
    sim.add_wrench("crate", WORLD, None, [0, 0, -30, 0, 0, 0], 0.05)
    sim("step", 200)
    speed = sim["crate/twist"][2]
    sim("step", 100)
    assert sim["crate/twist"][2] - speed == approx(-G / 10)


def test_grasps_take_the_places_of_those_that_broke(yoke):
    scene = wheel(yoke)
    scene["objects"]["crate"] = cube(position=[0, 0, -1])
    sim, grip = physics(yoke, scene, "robot"), {"type": "fixed", "child": "crate"}
    for name in [f"grip{i}" for i in range(12)] + ["grip9"]:
        sim.add_joint("robot", name, grip)
        sim.break_joint(f"robot/{name}")
    sim.add_link("robot", "palm", {"mass": 1, "shape": {"sphere": 0.01}})
    sim.add_joint("robot", "last", grip | {"parent": "palm"})
    assert "already has" in sim.add_joint("robot", "last", grip, expect=INVALID)
    for name in ("grip9", "grip10", "grip11"):
        sim.break_joint(f"robot/{name}")
    sim.break_joint("robot/grip8", expect=NOT_FOUND)
    sim("step", 200)
    assert sim["crate/pose"][2] == approx(-1, abs=1e-3)
    sim.snapshot("held.snapshot")
    sim.break_joint("robot/last")
    sim.restore("held.snapshot")
    sim("step", 200)
    assert sim["crate/pose"][2] == approx(-1, abs=1e-3)
    assert sim.get("crate/mass") == [1]
    sim.break_joint("robot/last")
    sim("step", 100)
    assert sim["crate/twist"][2] == approx(-G / 10, abs=1e-3)


def test_a_joint_made_again_has_the_old_ones_axis_but_not_its_effort(yoke):
    scene = wheel(yoke, scene={"gravity": [0, 0, 0]})
    scene["objects"]["crate"] = cube(position=[0, 0, -1])
    sim, rail = physics(yoke, scene, "robot"), {"type": "prismatic", "child": "crate"}
    sim.add_joint("robot", "rail", rail)
    sim.add_effort("robot/rail", 0, 5, 10)
    sim.break_joint("robot/rail")
    sim.add_joint("robot", "rail", rail | {"axis": [1, 0, 0]})
    sim.add_effort("robot/rail", 0, 2, 10)
    sim("step", 500)
    assert sim["robot/joints/velocity"] == approx([0, 1], abs=0.01)
    assert sim["crate/twist"][:3] == approx([1, 0, 0], abs=0.01)


def test_a_broken_joint_lets_its_child_fly_on_and_keeps_its_signals(yoke):
    scene = two_links(
        yoke,
        initial={"a": {"velocity": 2}},
        controls={"a": "effort", "b": {"mode": "effort", "value": 0}},
    )
    sim = physics(yoke, scene, "robot")
    sim("handle", "robot/joints/velocity")
    sim.break_joint("robot/b")
    sim("draft", 0, 40)
    sim("step", 500)
    assert sim.get_pose("robot/lower", 3, None)[:3] == near([1.5, 1.5, -G / 8], 0.01)
    assert (sim("handle").value, sim("handle").size) == (approx(2, rel=0.01), 2)


def four_bar(yoke):
    """A parallelogram that swings in x-z, once its last joint is added."""
    down, across = (0, 0, -1), (0, 1, 0)
    return scene_of(
        yoke,
        link("left", 1, 0.01, (0, 0, -0.5)) + joint("a", "continuous", "base", "left", across),
        link("bar", 1, 0.01, (0.5, 0, 0)) + joint("b", "continuous", "left", "bar", across, down),
        link("right", 1, 0.01, (0, 0, -0.5))
        + joint("c", "continuous", "base", "right", across, (1, 0, 0)),
    )


def test_a_loop_follows_a_joint_that_is_set_stays_closed_and_can_be_assembled(yoke):
    sim = physics(yoke, four_bar(yoke))
    sim.add_joint(
        "robot",
        "d",
        {
            "type": "continuous",
            "axis": [0, 1, 0],
            "parent": "bar",
            "child": "right",
            "position": [1, 0, 0],
        },
    )

    def gap():
        return math.dist(
            sim.get_pose("robot/bar", WORLD, [1, 0, 0])[:3],
            sim.get_pose("robot/right", WORLD, [0, 0, -1])[:3],
        )

    sim.set_joint_position("robot/a", 0, 0.6)
    assert sim["robot/joints/position"] == near([0.6, -0.6, 0.6, 0.6])
    for _ in range(10):
        sim("step", 100)
        assert gap() < 1e-3
    assert sim["robot/joints/position"][0] == approx(-0.6, abs=0.05)
    sim.set_coordinates("robot", WORLD, [0.5, -0.4, 0.3, 0.5])
    assert gap() > 0.1
    sim.assemble("robot")
    assert gap() < 1e-7


def test_a_restored_run_has_the_same_bits(yoke):
    sim = physics(yoke, SLIDING)
    sim("step", 100)
    sim.snapshot("at100.snapshot")
    then = yoke.dump()["signals"]
    sim("step", 900)
    first = yoke.dump()["signals"]
    sim.restore("at100.snapshot")
    assert (sim("latest").step, sim("latest").epoch, yoke.dump()["signals"]) == (100, 1, then)
    sim("step", 900)
    assert yoke.dump()["signals"] == first


def change_everything(sim):
    sim("draft", 1, -20, 1, -15)
    sim("step", 50)
    sim.create("crate", cube(position=[1, 1, 0.5]))
    sim.add_link(
        "arm",
        "camera",
        {"parent": "hand", "mass": 0.1, "shape": {"sphere": 0.01}, "joint": "continuous"},
    )
    sim.add_joint("crate", "leash", {"type": "ball", "child": "world", "position": [0.3, 0, 0]})
    sim.set("gravity", [0, 1, -9], "box/mass", [3], "arm/joints/damping[joint3]", [2])
    sim("step", 50)
    sim.set_joint_velocity("arm/joint7", 0, 1)
    sim.add_wrench("box", WORLD, [0.01, 0, 0], [0, 0, 40, 0, 0, 0], 0.2)
    sim.set_pose("box", WORLD, [0, 1, 1, 1, 0, 0, 0], WELDED)
    sim.break_joint("arm/wrist")
    sim.watch("crate")
    sim("step", 50)


def test_a_snapshot_holds_every_change_and_restores_in_another_kernel(yoke):
    sim = physics(yoke, FIXTURES / "arm.yaml", "arm")
    change_everything(sim)
    sim.snapshot("changed.snapshot")
    sim("step", 300)
    first = yoke.dump()["signals"]
    sim("stop")
    sim = physics(yoke, FIXTURES / "arm.yaml", "arm")
    Physics(yoke, role="observer").restore("changed.snapshot")
    assert sim("step", expect=RESET).step == 150
    assert sim("draft").values[:4] == [1, -20, 1, -15]
    sim("step", 300)
    assert yoke.dump()["signals"] == first


def test_a_reset_undoes_every_change_to_the_last_bit(yoke):
    sim = physics(yoke, FIXTURES / "arm.yaml", "arm")
    sim("step", 300)
    fresh = yoke.dump()["signals"]
    change_everything(sim)
    sim("reset", "-")
    sim("step", 300)
    assert yoke.dump()["signals"] == fresh


def test_a_snapshot_that_is_damaged_or_of_another_scene_changes_nothing(yoke):
    sim = physics(yoke, SLIDING)
    sim.snapshot("good")
    good = (yoke.folder / "good").read_bytes()
    for bad in (good[:-8], good[:100] + b"x" + good[101:], b"", good[:8] + b"\x09" + good[9:]):
        assert "snapshot" in sim.restore(yoke.write("bad", bad), expect=FORMAT)
    sim.load(FIXTURES / "pendulum.yaml")
    assert "does not fit this scene" in sim.restore("good", expect=INVALID)
    assert (sim("latest").epoch, sim["pendulum/joints/position"]) == (1, near([0.5]))


def test_a_world_saved_mid_run_loads_with_the_same_poses_velocities_and_inertias(yoke, engine):
    sim = physics(yoke, FIXTURES / "arm.yaml", "arm")
    sim.set(
        "box/twist", [1, 0, 3, 4, 5, 6], "arm/links/link2/inertia", [0.1, 0.12, 0.15, 0.01, 0, 0]
    )
    sim("step", 200)
    sim.save("saved.sdf")

    def described():
        signals = yoke.dump()["signals"]
        links = [
            path[: -len("/pose")]
            for path in signals
            if "/links/" in path and path.endswith("/pose")
        ]
        parts = {
            f"{x}/{part}": sim.get(f"{x}/{part}")
            for x in links
            for part in ("mass", "center", "inertia")
        }
        return parts | {
            f"{x}/{part}": signals[f"{x}/{part}"]["values"]
            for x in links
            for part in ("pose", "twist")
        }

    # Loading closes the little gaps that an engine leaves in joints and mimics. In body coordinates
    # a twist also fits the joints as they stood a step before, which is off by step * w^2 * length.
    before = described()
    sim.load("saved.sdf")
    after = described()
    assert "arm/sensors/wrist/force" in yoke.dump()["signals"]
    for path, value in before.items():
        flipped = (
            path.endswith("/pose")
            and sum(a * b for a, b in zip(value[3:], after[path][3:], strict=True)) < 0
        )
        expected = value[:3] + [-x for x in value[3:]] if flipped else value
        lags = engine == "ode" and path.endswith("/twist")
        assert after[path] == near(expected, 1e-3 * 5**2 * 0.5 if lags else 1e-5), path


def test_load_reads_the_file_again_and_controllers_go_on(yoke):
    sim = physics(yoke, wheel(yoke), "robot")
    sim("step", 10)
    wheel(yoke, inertia=4)
    Puppet(yoke, role="observer")("physics", "load")
    assert sim("step", expect=RESET).step == 0
    sim("draft", 2)
    sim("step", 1000)
    assert sim["robot/joints/velocity"] == approx([0.5])


def test_the_journal_repeats_a_run_in_another_kernel(yoke):
    twin = Harness(yoke.folder)
    twin.engine = yoke.engine
    try:
        twin.start(SLIDING)
        sim, again = physics(yoke, SLIDING), Puppet(twin, role="observer")
        rounds = [
            lambda: sim.create("ball", {"shape": {"sphere": 0.1}, "position": [0.2, 0.1, 0.4]}),
            lambda: sim.add_wrench("box", WORLD, None, [5, 0, 0, 0, 0, 0], 0.05),
            lambda: sim.get("gravity") and sim.set("box/mass", [2]),
            lambda: sim("reset", 5, "box/twist=1,0,0,0,0,0"),
        ]
        verbs = []
        for act in rounds:
            act()
            sim("step", 200)
            verbs += sim.journal(twin.name)
            again("advance", 200)
            assert twin.dump()["signals"] == yoke.dump()["signals"]
        assert verbs == ["create", "add_wrench", "set", "reset"]
    finally:
        twin.close()


def test_a_follower_on_its_descriptor_is_woken_to_let_a_change_through(yoke):
    sim = physics(yoke, {})
    follower = Puppet(yoke, role="follower")
    sim.send("physics", "create", "box", "{shape: {sphere: 1}}")
    for _ in range(10):
        assert follower("poll", 20).readable
        if follower("wait", 0, expect=None).number == 2:
            break
    sim.receive()


def test_a_model_based_controller_keeps_its_signals_when_a_joint_breaks(yoke):
    scene = two_links(yoke, sensors={"model": {"type": "dynamics"}})
    sim = physics(yoke, scene)
    sim("handle", "robot/sensors/model/mass_matrix")
    sim.break_joint("robot/b")
    assert (sim("handle").value, sim("handle").size) == (approx(0.1 + 0.5**2, rel=0.01), 4)
