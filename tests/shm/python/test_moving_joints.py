"""Joints follow the paths of move_joints in every control mode, until their controls change."""

from math import nan

import numpy as np
import pytest
import yoke
from pytest import approx

from robots import joint, link, scene_of, two_links

STOP = [[0.5, 1, 0, 0]]  # a quintic from rest to rest: 10 s^3 - 15 s^4 + 6 s^5 of the way
MJCF = """<mujoco><worldbody><body><joint name="a"/><geom size="0.2" pos="0.5 0 0"/></body>
</worldbody><actuator><position name="servo" joint="a" kp="500" kv="100"/></actuator></mujoco>"""


def launch(harness, scene, engine="mujoco"):
    return yoke.launch(
        harness.scene(scene | {"clock": {"wait_for": []}}), engine=engine, role="writer"
    )


def angle_after(sim, steps):
    sim.advance(steps)
    return sim.latest()["robot/joints/position"][0]


@pytest.mark.parametrize(
    ("mode", "engine"),
    [("position", "ode"), ("velocity", "mujoco"), ("effort", "ode"), ("passive", "mujoco")],
)
def test_a_joint_follows_a_quintic_and_then_holds(harness, mode, engine):
    scene = two_links(harness, controls={"a": mode}, joints={"a": {"max_effort": 500}})
    with launch(harness, scene | {"gravity": [0, -1, 0]}, engine) as sim:
        sim.move_joints({"robot/a": STOP})
        for s in 0.2, 0.4, 0.6, 0.8, 1, 1, 1:
            assert angle_after(sim, 100) == approx(10 * s**3 - 15 * s**4 + 6 * s**5, abs=2e-3)
        sim.move_joints({"robot/a": [[0.1, 1, nan, nan], [1.1, 0, nan, nan]]})
        assert angle_after(sim, 600) == approx(0.5, abs=1e-3)
        sim.snapshot(harness.folder / "midway")
        later = angle_after(sim, 250)
        sim.restore(harness.folder / "midway")
        assert angle_after(sim, 250) == later == approx(0.25, abs=1e-3)


def test_a_new_effort_takes_the_joint_back(harness):
    parts = link("wheel", 1, 2), joint("a", "continuous", "base", "wheel")
    with launch(harness, scene_of(harness, *parts, controls={"a": "effort"})) as sim:
        sim.move_joints({"robot/a": STOP})
        assert angle_after(sim, 1000) == approx(1)
        sim.set({"robot/control": [4]})
        assert angle_after(sim, 1000) == approx(1 + 4 / 2 / 2, abs=2e-3)
        with yoke.attach(sim.world().name, role="writer", participant="rival") as rival:
            rival.claim("robot")
            with pytest.raises(yoke.BusyError, match="'robot/a' is claimed by rival"):
                sim.move_joints({"robot/a": STOP})
        for path, complaint in (STOP * 2, "times that rise"), ([[1, np.inf, 0, 0]], "finite"):
            with pytest.raises(yoke.InvalidError, match=complaint):
                sim.move_joints({"robot/a": path})


def test_an_mjcf_actuator_gives_way_until_it_has_a_new_input(harness):
    scene = {"objects": {"robot": {"model": str(harness.write("robot.xml", MJCF))}}}
    with launch(harness, scene) as sim:
        sim.move_joints({"robot/a": STOP})
        steps = round(0.25 / sim.world().step_size)
        assert angle_after(sim, steps) == approx(0.5, abs=5e-3)
        assert angle_after(sim, 3 * steps) == approx(1, abs=1e-4)
        sim.set({"robot/control": [-0.5]})
        assert angle_after(sim, 20 * steps) == approx(-0.5, abs=1e-3)
