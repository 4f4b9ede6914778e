"""The step and the gravity that MJCF files and SDF worlds bring into a scene."""

import itertools
import json

import pytest
from pytest import approx

from harness import G
from snapshots import item, snapshot_file

BALL = '<worldbody><body><freejoint/><geom size="0.1"/></body></worldbody>'
STEPS = 100


def ball(yoke, name, options="", x=0):
    yoke.write(f"{name}.xml", f"<mujoco>{options}{BALL}</mujoco>")
    return {name: {"model": f"{name}.xml", "position": [x, 0, 0]}}


def check(yoke, scene, *flags, status=0):
    return yoke("check", *flags, yoke.write("scene.json", json.dumps(scene)), status=status)


def fall(yoke, scene, name="a"):
    """The speed along z after STEPS: that many times the step times the gravity."""
    done = check(yoke, scene, "--json", "--steps", STEPS)
    return json.loads(done.stdout)["signals"][f"{name}/twist"]["values"][2]


@pytest.mark.parametrize(
    ("options", "own", "step", "gravity"),
    [
        ("", {}, 0.001, -G),
        ('<option timestep="0.002"/>', {}, 0.002, -G),
        ('<option gravity="0 0 0"/>', {}, 0.001, 0),
        ('<option><flag gravity="disable"/></option>', {}, 0.001, 0),
        ('<option timestep="0.004" gravity="0 0 -2"/>', {}, 0.004, -2),
        ('<option timestep="0.004" gravity="0 0 -2"/>', {"gravity": [0, 0, 3]}, 0.004, 3),
        ('<option timestep="0.004" gravity="0 0 -2"/>', {"clock": {"step": 0.003}}, 0.003, -2),
    ],
)
def test_what_a_file_sets_holds_unless_the_scene_gives_its_own(yoke, options, own, step, gravity):
    scene = {"objects": ball(yoke, "a", options), **own}
    assert fall(yoke, scene) == approx(STEPS * step * gravity)


def test_files_may_each_set_something_else_or_the_same_in_any_order(yoke):
    objects = (
        ball(yoke, "a")
        | ball(yoke, "b", '<option gravity="0 0 -2"/>', 1)
        | ball(yoke, "c", '<option gravity="0 0 -2" timestep="0.004"/>', 2)
    )
    for order in itertools.permutations(objects):
        scene = {"objects": {name: objects[name] for name in order}}
        assert fall(yoke, scene) == approx(STEPS * 0.004 * -2)


@pytest.mark.parametrize(
    ("option", "in_world", "key", "own"),
    [
        ('gravity="0 0 -{}"', "<gravity>0 0 -5</gravity>", "gravity", {"gravity": [0, 0, -G]}),
        (
            'timestep="0.00{}"',
            f"<physics><max_step_size>0.005</max_step_size></physics><gravity>0 0 {-G}</gravity>",
            "clock: {step",
            {"clock": {"step": 0.001}},
        ),
    ],
)
def test_two_files_that_differ_are_an_error_until_the_scene_decides(
    yoke, option, in_world, key, own
):
    a = ball(yoke, "a", f"<option {option.format(2)}/>")
    b = ball(yoke, "b", f"<option {option.format(3)}/>", 1)
    yoke.write("w.sdf", f"<sdf version='1.9'><world name='w'>{in_world}</world></sdf>")
    for scene, other in [
        ({"objects": a | b}, "b.xml"),
        ({"objects": b | a}, "b.xml"),
        ({"objects": a, "world": "w.sdf"}, "w.sdf"),
    ]:
        error = check(yoke, scene, status=2).stderr
        assert all(part in error for part in ("a.xml", other, f"with '{key}"))
        assert fall(yoke, scene | own) == approx(STEPS * 0.001 * -G)


def test_an_object_that_is_created_later_leaves_the_world_as_it_is(yoke):
    kernel = yoke.start({"objects": ball(yoke, "a")})
    late = ball(yoke, "b", '<option gravity="0 0 0" timestep="0.004"/>', 1)["b"]
    yoke("ctl", "create", "b", json.dumps(late))
    yoke("ctl", "step", STEPS)
    assert yoke.dump()["signals"]["b/twist"]["values"][2] == approx(STEPS * 0.001 * -G)
    kernel.terminate()
    assert "the running world keeps its [0, 0, -9.81]" in kernel.communicate()[1]


def test_a_snapshot_of_0_1_0_at_the_default_step_goes_on_at_that_step_until_a_reset(yoke):
    """0.1.0 did not take a step from an MJCF file."""
    pose = [0, 0, 0, 1, 0, 0, 0]
    items = {
        "restore": [],
        "another engine": [],
        "clock.step": [0.001],
        "scene": [0, 0],
        str(yoke.folder): [],
        "world": [0, STEPS, 0, 0, 0, 0, -G, 1],
        "controls of a": [],
        "base of a": [*pose, 0, 0, STEPS * 0.001 * -G] + [0] * 13,
        "links of a": [1, 0, 0, 0, 1, 1, 1, 0, 0, 0, 1],
        "joints of a": [],
        "forces of a": [0],
        "engine's state of a": [],
        "signals of a": [],
        "initial poses": pose,
    }
    yoke.write("early", snapshot_file(b"".join(itertools.starmap(item, items.items())), 1))
    yoke.start({"objects": ball(yoke, "a", '<option timestep="0.004"/>')})
    yoke("ctl", "restore", "early")
    yoke("ctl", "step", STEPS)
    state = yoke.dump()
    assert state["time"] == approx(2 * STEPS * 0.001)
    assert state["signals"]["a/twist"]["values"][2] == approx(2 * STEPS * 0.001 * -G)
    yoke("ctl", "reset")
    yoke("ctl", "step")
    assert yoke.dump()["time"] == 0.004
