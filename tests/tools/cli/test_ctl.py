"""Each of `yoke ctl`'s physics actions, on bodies whose motion can be worked out by hand."""

import csv
import json
from math import cos, pi, sin, sqrt

import pytest
from pytest import approx

from harness import YOKE, G
from robots import cube, joint, link, scene_of

pytestmark = pytest.mark.usefixtures("engine")

STEP = 0.001
NO_GRAVITY = {"gravity": [0, 0, 0]}


@pytest.fixture
def ctl(yoke):
    """Runs an action given as one line, and returns the numbers that it printed."""
    return lambda line, *more: [float(x) for x in yoke("ctl", *line.split(), *more).stdout.split()]


@pytest.fixture
def ball(yoke):
    """2 kg with an inertia of 0.2, adrift, a quarter turn about z."""
    body = {"shape": {"sphere": 0.5}, "mass": 2, "position": [1, 2, 3], "rpy": [0, 0, pi / 2]}
    yoke.start({"objects": {"ball": body}} | NO_GRAVITY)


def start_arm(yoke, axis=(0, 0, 1), **scene):
    """2 kg, 1 m along x from a hinge: an inertia of 2.5 about that."""
    parts = (
        link("bar", 2, 0.5, (1, 0, 0)),
        link("tip"),
        joint("hinge", "continuous", "base", "bar", axis),
        joint("end", "fixed", "bar", "tip", at=(2, 0, 0)),
    )
    yoke.start(scene_of(yoke, *parts, scene=scene))


def objects(yoke):
    return yoke.dump()["objects"]


def test_properties_are_set_in_either_spelling_and_signals_are_read(yoke, ctl, ball):
    ctl("set gravity=0,0,-2 ball/mass=4")
    assert ctl("get gravity") + ctl("get ball/mass") == [0, 0, -2, 4]
    ctl("set gravity 0 0 -3 ball/links/base/friction 0.25")
    assert ctl("get ball/links/base/friction") == [0.25]
    ctl("step 100")
    assert ctl("get ball/twist") == approx([0, 0, -0.3, 0, 0, 0])
    assert ctl("get ball/forces/gravity")[2] == approx(-12)
    found = json.loads(yoke("ctl", "get", "ball/pose", "--json").stdout)
    assert (found["labels"][:2], found["values"][:2]) == (["x", "y"], [1, 2])
    yoke("ctl", "set", "gravity=1,1,1", "ball/mass=-1", status=2)
    assert ctl("get gravity") == [0, 0, -3]


def test_controls_are_labelled_like_any_other_signal(yoke):
    yoke.start({"channels": {"drive": {"labels": ["left", "right"], "initial": [1, 2]}}})
    found = json.loads(yoke("ctl", "get", "drive/control", "--json").stdout)
    assert found == {"labels": ["left", "right"], "values": [1, 2]}


def test_capabilities_are_the_engines(yoke, ball):
    engine = json.loads(yoke("version", "--json").stdout)["engines"][yoke.engine]
    assert yoke("ctl", "capabilities").stdout.split() == engine["capabilities"]
    assert json.loads(yoke("ctl", "capabilities", "--json").stdout) == engine["capabilities"]


def test_a_pose_is_read_at_a_point_and_set_in_three_forms(ctl, ball):
    quarter = [sqrt(0.5), 0, 0, sqrt(0.5)]
    assert ctl("pose ball --at 1,0,0") == approx([1, 3, 3, *quarter])
    assert ctl("point ball 1 3 3") == approx([1, 0, 0])
    ctl("pose ball -1,0,0")
    assert ctl("pose ball/base") == approx([-1, 0, 0, *quarter])
    ctl("pose ball 2 0 0 --in link")
    assert ctl("pose ball")[:3] == approx([-1, 2, 0])
    ctl("pose ball nan nan nan 0.6 0 0")
    assert ctl("pose ball") == approx([-1, 2, 0, cos(0.3), sin(0.3), 0, 0])
    ctl("pose ball 0 0 0 0 0 1 0")
    assert ctl("coordinates ball") == approx([0, 0, 0, 0, 0, 1, 0])


def test_a_twist_is_read_and_set_in_any_frame(ctl, ball):
    ctl("twist ball 1 0 0 0 0 2 --in link")
    assert ctl("twist ball") == approx([0, 1, 0, 0, 0, 2])
    assert ctl("twist ball --at 1,0,0") == approx([-2, 1, 0, 0, 0, 2])
    ctl("twist ball 3 0 0")
    assert ctl("velocities ball") == approx([3, 0, 0, 0, 0, 2])


def test_a_push_lasts_as_long_as_asked(ctl, ball):
    ctl("watch ball")
    ctl("push ball 4 0 0 --for 0.1")
    ctl("push ball 0 0 0 0 0 1")
    ctl("step")
    assert ctl("wrench ball") == approx([4, 0, 0, 0, 0, 1], abs=1e-9)
    ctl("step 199")
    assert ctl("twist ball") == approx([4 * 0.1 / 2, 0, 0, 0, 0, STEP / 0.2], abs=1e-9)


def test_a_wrench_replaces_pushes_and_an_acceleration_takes_one_step(ctl, ball):
    ctl("watch ball")
    ctl("push ball 100 0 0 --for inf")
    ctl("wrench ball 0 0 6 --at 0.1,0,0")
    ctl("step")
    assert ctl("acceleration ball") == approx([0, 0, 3, 0.6 / 0.2, 0, 0], abs=1e-9)
    ctl("reset")
    ctl("acceleration ball 0 5 0")
    ctl("step 10")
    assert ctl("twist ball") == approx([0, 5 * STEP, 0, 0, 0, 0], abs=1e-9)


def test_a_joint_is_placed_driven_and_pushed(yoke, ctl):
    start_arm(yoke)
    ctl("position robot/hinge 0.5")
    assert ctl("pose robot/tip")[:2] == approx([2 * cos(0.5), 2 * sin(0.5)])
    ctl("effort robot/hinge 5 --for 0.1")
    ctl("step 50")
    assert ctl("effort robot/hinge") == [5]
    ctl("step 100")
    assert ctl("velocity robot/hinge") == approx([5 * 0.1 / 2.5])
    ctl("coordinates robot 1")
    ctl("velocity robot/hinge -2")
    ctl("step 100")
    assert ctl("position robot/hinge --axis 0") == approx([0.8], abs=1e-3)
    ctl("velocity robot/hinge nan")
    ctl("velocities robot 3")
    assert ctl("velocities robot") == [3]
    assert "has no axis 1" in yoke("ctl", "position", "robot/hinge", "--axis", 1, status=2).stderr


def test_a_solved_pose_turns_the_joints(yoke, ctl):
    start_arm(yoke)
    ctl(f"pose robot/tip {2 * cos(1)} {2 * sin(1)} 0 --method solved")
    assert ctl("position robot/hinge") == approx([1], abs=1e-6)
    yoke("ctl", "pose", "robot/tip", 9, 0, 0, "--method", "solved", status=2)


def test_a_joint_bears_its_childs_weight_until_it_is_broken(yoke, ctl):
    start_arm(yoke)
    ctl("step")
    assert ctl("joint-wrench robot/hinge") == approx([0, 0, -2 * G, 0, 2 * G, 0], abs=1e-9)
    on_child = ctl("joint-wrench robot/hinge --on child --in center")
    assert on_child == approx([0, 0, 2 * G, 0, 0, 0], abs=1e-9)
    ctl("break robot/hinge")
    ctl("step 100")
    assert ctl("twist robot/bar")[2] == approx(-G * 0.1)
    assert [each.get("broken") for each in objects(yoke)["robot"]["joints"]] == [True, None]


@pytest.mark.parametrize(
    "words", ["wrench robot/tpi", "joint-wrench robot/hnige", "get robot/mas", "effort robot/ned 1"]
)
def test_a_wrong_name_is_bad_input_and_watches_nothing(yoke, words):
    start_arm(yoke)
    before = yoke.dump()["signals"]
    yoke("ctl", *words.split(), status=2)
    assert yoke.dump()["signals"] == before


def test_contacts_carry_the_weight(yoke, ctl):
    yoke.start({"ground": True, "objects": {"box": cube(position=[0, 0, 0.1])}})
    ctl("step 500")
    contacts = json.loads(yoke("ctl", "contacts", "--json").stdout)
    assert {frozenset(each["links"]) for each in contacts} == {frozenset(("ground", "box/base"))}
    assert abs(sum(each["force"][2] for each in contacts)) == approx(G, rel=0.01)
    assert yoke("ctl", "contacts").stdout.count("box/base") == len(contacts)


def test_objects_come_from_text_a_file_or_the_input_and_go_again(yoke, ctl, ball):
    model = yoke.write("my model.urdf", f'<robot name="r">{link("only", 3)}</robot>')
    ctl("create one", "{shape: {box: [1, 1, 1]}, mass: 5, position: [9, 0, 0]}")
    ctl("create two", model.name)
    with model.open() as text:
        yoke("ctl", "create", "three", "-", stdin=text)
    ctl("remove ball")
    found = {name: (each["mass"], each["base"]) for name, each in objects(yoke).items()}
    assert found == {"one": (5, "free"), "two": (3, "fixed"), "three": (3, "fixed")}
    assert "(text):1: unknown key" in yoke("ctl", "create", "x", "{shap: 1}", status=2).stderr


def test_links_and_shapes_are_added(yoke, ctl):
    yoke.start({"ground": True, "objects": {"box": cube(position=[0, 0, 0.3])}})
    ctl("add-shape box", "{shape: {box: [0.4, 0.4, 0.2]}, position: [0, 0, -0.2]}")
    ctl("add-link box top", "{joint: continuous, shape: {sphere: 0.1}, mass: 2}")
    ctl("step 500")
    assert ctl("get box/mass") == [3]
    assert ctl("pose box/top")[2] == approx(0.3, abs=1e-3)


@pytest.mark.parametrize("child", ["post", "post/base", "world"])
def test_a_new_joint_makes_a_pendulum(yoke, ctl, child):
    post = cube(base="fixed", position=[0, 5, 0])
    yoke.start({"objects": {"bob": cube(position=[1, 0, 0]), "post": post}})
    ctl("add-joint bob pin", f"{{type: ball, child: {child}, position: [-1, 0, 0]}}")
    ctl("step 400")
    x, y, z = ctl("pose bob")[:3]
    assert sqrt(x * x + y * y + z * z) == approx(1, abs=1e-3)
    vx, _, vz, _, wy, _ = ctl("twist bob")
    assert (vx * vx + vz * vz + wy * wy * 0.04 / 6) / 2 == approx(-G * z, rel=0.02)


def test_the_world_is_not_an_object_of_that_name(yoke, ctl):
    yoke.start({"objects": {"bob": cube(), "world": cube(position=[0, 5, 0])}})
    ctl("add-joint bob pin", "{type: fixed, child: world}")
    ctl("step 100")
    assert ctl("get bob/pose[z]") == approx([0], abs=1e-3)
    assert ctl("get world/twist[vz]") == approx([-G * 0.1])


@pytest.mark.parametrize("words", ["pose box 0,5 0,5 1,5", "set gravity 0 -9,81"])
def test_decimal_commas_are_refused(yoke, words):
    yoke.start({"objects": {"box": cube()}})
    assert "write a decimal point" in yoke("ctl", *words.split(), status=2).stderr


def test_a_label_picks_one_element_of_any_signal(yoke, ctl):
    yoke.start({"objects": {"box": cube(position=[1, 2, 3])}})
    assert ctl("get box/pose[y]") == [2]
    assert ctl("get box/links/base/acceleration[az]") == approx([-G])
    assert "'zz'" in yoke("ctl", "get", "box/pose[zz]", status=2).stderr


def test_assembling_closes_a_loop(yoke, ctl):
    start_arm(yoke)
    there = f"child_position: [{2 * cos(0.5)}, {2 * sin(0.5)}, 0]"
    ctl("add-joint robot tie", f"{{type: ball, parent: tip, child: base, {there}}}")
    ctl("assemble robot")
    assert ctl("position robot/hinge") == approx([0.5], abs=1e-6)


def test_a_run_goes_on_from_a_snapshot(ctl, ball):
    ctl("twist ball 1 0 0 0 1 0")
    ctl("step 10")
    ctl("snapshot state")
    ctl("step 90")
    later = ctl("pose ball")
    ctl("restore state")
    ctl("step 90")
    assert ctl("pose ball") == later


def test_another_file_is_loaded_and_then_read_again(yoke, ctl, ball):
    yoke.write("other.yaml", {"objects": {"box": cube()}})
    ctl("load other.yaml")
    assert list(objects(yoke)) == ["box"]
    yoke.write("other.yaml", {"objects": {"box": cube(mass=7)}})
    ctl("load")
    assert ctl("get box/mass") == [7]


def test_a_watch_follows_objects_that_come_and_go(yoke, ctl, ball):
    watch = yoke.spawn(YOKE, "dump", "--csv", "--only", "*/twist", "--watch", 200)
    rows = csv.reader(watch.stdout)

    def next_header():
        return next(row for _, row in zip(range(4000), rows, strict=False) if row[0] == "step")

    assert next_header()[2] == "ball/twist[vx]"
    ctl("create =new", "{shape: {sphere: 0.1}, twist: [7, 0, 0, 0, 0, 0]}")
    header = next_header()
    assert next(rows)[header.index("'=new/twist[vx]")] == "7"
    ctl("remove ball")
    assert next_header()[2] == "'=new/twist[vx]"


def test_a_saved_world_loads_as_it_was(ctl, ball):
    ctl("twist ball 1 0 0 0 1 0")
    ctl("step 10")
    ctl("save world.sdf")
    saved = ctl("coordinates ball") + ctl("velocities ball")
    ctl("step 90")
    ctl("load world.sdf")
    assert ctl("coordinates ball") + ctl("velocities ball") == approx(saved)


def test_angles_and_rates_may_be_typed_in_degrees_and_nothing_else_may(yoke, ctl):
    start_arm(yoke, **NO_GRAVITY)
    yoke("ctl", "create", "ball", "{shape: {sphere: 1}, position: [9, 0, 0]}")
    ctl("position robot/hinge 45 deg")
    ctl("pose ball 9 0 0 0 0 90°")
    ctl("twist ball 0,0,0,0,0,-180deg/s")
    assert ctl("position robot/hinge") + ctl("twist ball")[5:] == approx([pi / 4, -pi])
    assert ctl("pose ball")[3:] == approx([sqrt(0.5), 0, 0, sqrt(0.5)])
    for line in ("pose ball 9deg 0 0", "set ball/mass=2deg", "position robot/hinge 1 deg/s"):
        assert "plain number" in yoke("ctl", *line.split(), status=2).stderr
    ctl("reset robot/joints/position[hinge]=30 deg robot/joints/velocity 90deg")
    assert ctl("coordinates robot") + ctl("velocities robot") == approx([pi / 6, pi / 2])
