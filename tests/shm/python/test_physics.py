"""Each call of the physics API reaches libyoke with its arguments in the right places."""

import math

import numpy as np
import pytest
import yoke
from pytest import approx

from harness import FIXTURES, G

BALL = {"shape": {"sphere": 0.1}, "mass": 2, "position": np.array([5.0, 0, 1])}
TURNED = [math.sqrt(0.5), 0, 0, math.sqrt(0.5)]  # a quarter turn about z


@pytest.fixture
def sim():
    with yoke.launch(FIXTURES / "pendulum.yaml") as simulation:
        simulation.claim("pendulum")
        simulation.create("ball", BALL)
        yield simulation


def test_poses_and_twists_are_set_and_read_in_any_reference(sim):
    sim.set_pose("ball", [1, 2, 3, *TURNED])
    sim.set_twist("ball", [1, 0, 0, 0, 0, 2], "link")
    frame = sim.latest()
    assert sim.get_pose(frame, "ball", point=[1, 0, 0]) == approx([1, 3, 3, *TURNED])
    assert sim.get_twist(frame, "ball") == approx([0, 1, 0, 0, 0, 2])
    assert sim.get_point(frame, "ball", [1, 3, 3]) == approx([1, 0, 0])
    sim.set_coordinates("pendulum", [0.25])
    sim.set_velocities("pendulum", [-1])
    assert sim.get_coordinates(sim.latest(), "pendulum") == approx([0.25])
    assert sim.get_velocities(sim.latest(), "pendulum") == approx([-1])


def test_forces_give_the_accelerations_of_newtons_law(sim):
    sim.watch("ball")
    sim.add_wrench("ball", [4, 0, 0, 0, 0, 0], duration=math.inf)
    frame = sim.step()
    assert sim.get_acceleration(frame, "ball")[:3] == approx([2, 0, -G])
    assert sim.get_wrench(frame, "ball")[:3] == approx([4, 0, -2 * G])
    sim.set_wrench("ball", [0, 6, 0, 0, 0, 0])
    assert sim.get_acceleration(sim.step(), "ball")[:3] == approx([0, 3, -G])
    sim.set_acceleration("ball", [0, 0, 1, 0, 0, 0])
    assert sim.get_acceleration(sim.step(), "ball")[:3] == approx([0, 0, 1], abs=1e-6)


def test_joints_are_placed_pushed_and_weighed(sim):
    sim.watch("pendulum")
    sim.set_joint_position("pendulum/hinge", 0)
    frame = sim.step()
    assert sim.get_joint_wrench(frame, "pendulum/hinge", "child")[:3] == approx([0, 0, G])
    sim.add_effort("pendulum/hinge", 1.001)
    assert sim.step()["pendulum/joints/velocity"] == approx([0.001])
    sim.set_joint_velocity("pendulum/hinge", 2)
    assert sim.latest()["pendulum/joints/velocity"] == approx([2])


def test_properties_and_resets_take_a_dict(sim):
    sim.set({"ball/mass": 3, "gravity": [0, 0, -1.6]})
    assert (list(sim.get("ball/mass")), list(sim.get("gravity"))) == ([3], [0, 0, -1.6])
    frame = sim.reset(2**64 - 1, {"pendulum/joints/position[hinge]": 1})
    assert (frame.step, frame["pendulum/joints/position"][0]) == (0, 1)
    assert sim.status().seed == 2**64 - 1


def test_a_path_follows_its_object_through_removal_and_return(sim):
    assert sim.latest()["ball/pose"][0] == 5
    sim.remove("ball")
    with pytest.raises(yoke.NotFoundError):
        sim.latest()["ball/pose"]
    sim.create("other", BALL | {"position": [9, 0, 0]})
    sim.create("ball", "{shape: {sphere: 0.1}, position: [7, 0, 0]}")
    assert sim.latest()["ball/pose"][0] == 7


def test_contacts_are_all_listed_however_many(harness):
    box = {"shape": {"box": [0.2, 0.2, 0.2]}}
    objects = {f"box{i}": box | {"position": [i, 0, 0.099]} for i in range(20)}
    with yoke.launch(harness.scene({"ground": True, "objects": objects})) as sim:
        contacts = sim.contacts()
    assert len(contacts) == 80 and (contacts["links"].min(axis=1) == -1).all()
    assert contacts["depth"] == approx(0.001) and abs(contacts["normal"][:, 2]) == approx(1)


def test_a_restored_run_repeats(sim, tmp_path):
    sim.snapshot(tmp_path / "now")
    first = sim.step()["ball/twist"].copy()
    sim.restore(tmp_path / "now")
    assert (sim.step()["ball/twist"] == first).all()
    sim.load()
    assert [item.name for item in sim.objects()] == ["pendulum"]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda sim: sim.set_pose("ball", [1, 2, 3]), "has 3 values; expected 7"),
        (lambda sim: sim.set_pose("ball", None), "is None"),
        (lambda sim: sim.add_wrench("ball", np.zeros(6), point=[]), "has 0 values; expected 3"),
        (lambda sim: sim.get_pose(sim.latest(), "ball", "wrold"), "expected one of world, parent"),
        (lambda sim: sim.get_pose(None, "ball"), "expected a frame"),
        (lambda sim: sim.get_pose(sim.latest(), None), ""),
        (lambda sim: sim.claim(None), ""),
        (lambda sim: sim.reset(-1), "the seed is -1"),
        (lambda sim: sim.set({"ball/mass": -1}), "mass"),
        (lambda sim: sim.wait(-1), "time-out"),
    ],
)
def test_a_bad_argument_is_refused_and_changes_nothing(sim, call, words):
    before = sim.latest().number
    with pytest.raises((yoke.InvalidError, TypeError), match=words or None):
        call(sim)
    assert sim.latest().number == before


def test_an_object_is_built_up_broken_and_saved(sim, tmp_path):
    sim.add_shape("ball", {"shape": {"box": [0.1, 0.1, 0.1]}})
    sim.add_link("ball", "tail", {"shape": {"sphere": 0.05}, "mass": 1, "position": [0, 0, 0.3]})
    assert "tail" in [link.name for link in sim.links()]
    sim.add_joint("ball", "leash", {"type": "ball", "child": "world"})
    sim.assemble("ball")
    sim.break_joint("ball/leash")
    assert [joint.name for joint in sim.joints() if joint.broken] == ["leash"]
    sim.save(tmp_path / "world.sdf")
    assert "tail" in (tmp_path / "world.sdf").read_text()
