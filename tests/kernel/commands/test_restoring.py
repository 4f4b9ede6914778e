"""A snapshot gives the state and its run's changes, and the scene as it now is gives the rest."""

import copy
import math
import shutil

import pytest
from pytest import approx

from harness import ROOT, G, values
from puppet import INVALID, WORLD, Physics
from robots import cube, joint, link, scene_of

PARTS = {
    "a": link("left", 1, 1) + joint("a", "revolute", "base", "left"),
    "b": link("right", 1, 1) + joint("b", "revolute", "base", "right"),
    "c": link("wheel", 1, 1) + joint("c", "continuous", "base", "wheel"),
}
CONTROLS = {"a": "position", "b": "position", "c": "effort"}


def scene(yoke, parts=None, controls=CONTROLS, top=None, **objects):
    """The robot's joints turn about z, and nothing touches anything."""
    made = scene_of(yoke, *(parts or PARTS).values(), controls=copy.deepcopy(controls))
    made["objects"] |= {
        "table": cube(base="fixed", position=[0, 5, 0]),
        "shelf": cube(base="fixed", position=[0, 7, 0]),
        "box": cube(position=[0, -5, 0]),
        "egg": cube(position=[0, -7, 0]),
    } | objects
    made["objects"] = {name: one for name, one in made["objects"].items() if one}
    made |= {"clock": {"wait_for": []}, "channels": {"bus": {"labels": ["u"], "units": ["V"]}}}
    return yoke.scene(made | (top or {}))


def taken(yoke):
    yoke.start(scene(yoke))
    sim = Physics(yoke)
    sim.set("robot/control", [1, -0.5, 2], "egg/mass", 1, "robot/joints/damping[b]", 0.25)
    sim.set("shelf/pose", [0, 8, 0, 1, 0, 0, 0], "egg/friction", 0.3)
    sim.add_wrench("robot/wheel", WORLD, None, [0, 0, 0, 0, 0, 1], math.inf)
    sim.create("late", cube(position=[9, 0, 0]))
    sim("step", 500)
    sim.snapshot("state")
    return sim


@pytest.mark.usefixtures("engine")
def test_the_state_goes_by_name_into_an_edited_scene(yoke):
    sim = taken(yoke)
    before = yoke.dump()
    sim.load(
        scene(
            yoke,
            {"d": link("new", 1) + joint("d", "revolute", "base", "new")}
            | {name: PARTS[name] for name in "cba"},
            {"c": "effort", "b": "position", "a": "position"},
            {"gravity": [0, 0, -1], "seed": 9},
            table=cube(base="fixed", position=[3, 5, 0]),
            shelf=cube(base="fixed", position=[3, 7, 0]),
            box=cube(position=[3, -5, 0], mass=5, friction=0.7),
            egg=cube(0.4, position=[3, -7, 0], mass=5),
            extra=cube(position=[20, 0, 0]),
        )
    )
    sim("step", 50)
    fresh = yoke.dump()["signals"]
    sim.restore("state")
    now = yoke.dump()
    assert (now["step"], now["seed"], sim["robot/control"]) == (500, 9, [2, -0.5, 1])
    assert sim["robot/joints/position"] == approx(
        [0, *values(before, "robot/joints/position")[::-1]]
    )
    for name in "box", "egg", "late":
        assert sim[f"{name}/pose"] == approx(values(before, f"{name}/pose"))
    assert [sim[f"{name}/pose"][:2] for name in ("table", "shelf", "extra")] == [
        [3, 5],
        [0, 8],
        [20, 0],
    ]
    assert sim.get("box/mass") + sim.get("box/friction") == [5, 0.7]
    assert sim.get("egg/mass") + sim.get("egg/friction") == [1, 0.3]
    assert sim.get("egg/links/base/inertia")[0] == approx(0.4**2 / 6), "of the scene's new size"
    assert sim.get("robot/joints/damping") == [0, 0, 0.25, 0]
    sim("step", 500)
    assert sim["robot/joints/position"][2:] == approx([-0.5, 1], abs=1e-4)
    assert sim["robot/joints/velocity"][1] == approx(2 + 1), "the push is still on the wheel"
    assert sim["box/twist"][2] == approx(-G / 2 - 1 / 2)
    sim("reset", "-")
    sim("latest")
    sim("step", 50)
    assert yoke.dump()["signals"] == fresh


def test_what_cannot_be_matched_is_refused_by_name_and_changes_nothing(yoke):
    sim = taken(yoke)
    without_c = {"a": "position", "b": "position"}
    edits = {
        "'c' of 'robot' had the mode effort, and now has the mode position": {
            "controls": CONTROLS | {"c": "position"}
        },
        "'robot' no longer has the control 'c'": {"controls": without_c},
        "'robot' no longer has the joint 'c'": {
            "parts": {name: PARTS[name] for name in "ab"},
            "controls": without_c,
        },
        "'robot/a' turned, and now slides": {
            "parts": PARTS | {"a": PARTS["a"].replace("revolute", "prismatic")}
        },
        "its range is now -100 to 0.5": {
            "parts": PARTS | {"a": PARTS["a"].replace('upper="100"', 'upper="0.5"')}
        },
        "'robot' no longer has the link 'wheel'": {
            "parts": PARTS | {"c": PARTS["c"].replace("wheel", "disc")}
        },
        "no longer has 'box'": {"box": None},
        "'egg/links/base/mass' names no object": {"egg": None},
        "'box' was free, and is now fixed": {"box": cube(base="fixed")},
        "already an object or a channel 'late'": {"late": cube(position=[9, 9, 9])},
        "'u' of 'bus' now has another unit": {
            "top": {"channels": {"bus": {"labels": ["u"], "units": ["mV"]}}}
        },
        "clock.step was 0.001, and is now 0.002": {
            "top": {"clock": {"wait_for": [], "step": 0.002}}
        },
    }
    for words, edit in edits.items():
        sim.load(scene(yoke, **edit))
        number = sim("latest").number
        assert words in sim.restore("state", expect=INVALID)
        assert (sim("latest").number, sim.get("robot/joints/damping[b]")) == (number, [0])


def test_only_the_snapshots_own_initial_poses_last_through_a_reset(yoke):
    yoke.start(scene(yoke))
    sim = Physics(yoke)
    sim.set("box/initial_pose", [1, 0, 0, 1, 0, 0, 0])
    sim.remove("shelf")
    sim.snapshot("state")
    sim.load(scene(yoke, shelf=None))
    sim.set("egg/initial_pose", [2, 0, 0, 1, 0, 0, 0])
    sim.restore("state")
    sim("reset", "-")
    sim("latest")
    assert (sim["box/pose"][:2], sim["egg/pose"][:2]) == ([1, 0], [0, -7])


def test_a_snapshot_of_version_1_tells_its_runs_changes_from_edits_of_the_scene(yoke):
    """Its run set the egg's mass to 3."""
    folder = shutil.copytree(ROOT / "tests/compatibility/0.1.0", yoke.folder / "old")
    text = (folder / "scene.yaml").read_text()

    def restore(*changes, **options):
        edited = text
        for old, new in changes:
            assert old in edited
            edited = edited.replace(old, new)
        sim.load(yoke.write("old/scene.yaml", edited))
        return sim.restore(folder / "world.snapshot", **options)

    yoke.start(folder / "scene.yaml", "--no-adapters")
    sim = Physics(yoke, role="observer")
    restore(("belt: {mass: 0.3", "belt: {mass: 5"), ("[0, 3, 1]", "[3, 3, 1]"), ("-10]", "-1]"))
    assert sim.get("robot/links/belt/mass") + sim.get("egg/mass") == [5, 3]
    assert (sim.get("gravity")[2], sim["post/pose"][0], sim("latest").step) == (-1, 3, 20)
    sim("reset", "-")
    sim("latest")
    assert sim["post/pose"][0] == 3
    refusal = restore(("axle: effort", "axle: position"), expect=INVALID)
    assert "'robot/axle' is now controlled in another mode" in refusal


SLEEPERS = """<mujoco><option><flag sleep="enable"/></option><worldbody>
<geom type="plane" size="9 9 1"/>
<body name="low" pos="0 0 0.1"><freejoint/><geom type="box" size=".1 .1 .1"/></body>
<body name="high" pos="0.02 0 0.3"><freejoint/><geom type="box" size=".1 .1 .1"/></body>
<body name="ball" pos="0.03 0.01 12"><freejoint/><geom size=".05"/></body>
</worldbody></mujoco>"""


def test_bodies_that_sleep_do_so_after_a_restore_and_wake_with_the_same_bits(yoke):
    yoke.start({"objects": {"pile": {"model": str(yoke.write("pile.xml", SLEEPERS))}}})
    sim = Physics(yoke)

    def course():
        return [sim("step", 100) and sim["pile/links/high/twist"] for _ in range(8)]

    sim("step", 1400)
    sim.snapshot("asleep")
    expected = course()
    assert not any(expected[0]) and any(expected[1]), "the ball wakes them"
    sim.restore("asleep")
    assert course() == expected


def test_a_changed_delay_is_refused_as_such(yoke):
    def delayed(sensor, control):
        box = cube(sensors={"imu": {"type": "imu", "delay": sensor}})
        return scene(yoke, controls={"a": {"mode": "position", "delay": control}}, box=box)

    yoke.start(delayed(0.002, 0.002))
    sim = Physics(yoke)
    sim.snapshot("state")
    sim.load(delayed(0.004, 0.002))
    assert "the sensor 'box/imu' now has another delay" in sim.restore("state", expect=INVALID)
    sim.load(delayed(0.002, 0.004))
    assert "control 'a' of 'robot' now has another delay" in sim.restore("state", expect=INVALID)
