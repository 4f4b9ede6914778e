"""A site, which is MJCF's <site> or SDF's <frame>, can be named wherever a link can."""

import math

import numpy as np
import pytest
import yoke
from pytest import approx

# A ball of 2 kg with a moment of inertia of 0.5. Its tip is 1 m along x, turned left.
BALLS = {
    "ball.xml": """<mujoco><worldbody><body name="ball"><freejoint/>
      <inertial pos="0 0 0" mass="2" diaginertia="0.5 0.5 0.5"/>
      <site name="tip" pos="1 0 0" euler="0 0 90"/><site name="ball" pos="0 0 2"/>
    </body></worldbody></mujoco>""",
    "ball.sdf": """<sdf version="1.9"><model name="ball"><link name="ball"><inertial><mass>2</mass>
      <inertia><ixx>0.5</ixx><iyy>0.5</iyy><izz>0.5</izz></inertia></inertial></link>
      <frame name="half"><pose>0.5 0 0 0 0 0</pose></frame>
      <frame name="tip" attached_to="half"><pose degrees="true">0.5 0 0 0 0 90</pose></frame>
    </model></sdf>""",
}
LEFT = [math.sqrt(0.5), 0, 0, math.sqrt(0.5)]


@pytest.mark.parametrize("file", BALLS)
def test_a_site_stands_for_its_link_with_its_own_origin_and_axes(harness, file):
    harness.write(file, BALLS[file])
    sensors = {"probe": {"type": "motion", "link": "tip", "position": [1, 0, 0]}}
    ball = {"model": file, "twist": [0, 0, 0, 0, 0, 3], "sensors": sensors, "watch": True}
    with yoke.launch(harness.scene({"gravity": [0, 0, 0], "objects": {"b": ball}})) as sim:
        frame = sim.latest()
        assert frame["b/links/tip/pose"] == approx([1, 0, 0, *LEFT])
        assert frame["b/links/tip/twist"] == approx([0, 3, 0, 0, 0, 3])
        assert frame["b/sensors/probe/position"] == approx([1, 1, 0])
        assert sim.get_pose(frame, "b/tip", point=[1, 0, 0]) == approx([1, 1, 0, *LEFT])
        assert sim.get_twist(frame, "b/tip", "link") == approx([3, 0, 0, 0, 0, 3])
        assert sim.get_acceleration(frame, "b/tip")[:3] == approx([-9, 0, 0])
        if file.endswith("xml"):
            assert frame["b/links/ball_site/pose"][:3] == approx([0, 0, 2])

        sim.set_twist("b/tip", np.zeros(6))
        sim.add_wrench("b/tip", [4, 0, 0, 0, 0, 0], "link")
        frame = sim.step()
        assert frame["b/twist"] / frame.time == approx([0, 4 / 2, 0, 0, 0, 4 / 0.5], abs=1e-6)

        sim.set_pose("b/tip", [0, 0, 5, 1, 0, 0, 0])
        assert sim.latest()["b/pose"] == approx([0, 1, 5, LEFT[0], 0, 0, -LEFT[3]])
        sim.save(harness.folder / "saved.sdf")
    saved = harness.check(harness.folder / "saved.sdf")["signals"]
    assert saved["b/links/tip/pose"]["values"] == approx([0, 0, 5, 1, 0, 0, 0])


def test_links_and_joints_are_added_at_sites(harness):
    harness.write("ball.sdf", BALLS["ball.sdf"])
    objects = {"a": {"model": "ball.sdf"}, "b": {"model": "ball.sdf"}}
    with yoke.launch(harness.scene({"gravity": [0, 0, 0], "objects": objects})) as sim:
        sim.add_link("a", "tool", {"parent": "tip", "position": [1, 0, 0], "mass": 1})
        assert sim.latest()["a/links/tool/pose"] == approx([1, 1, 0, *LEFT])
        sim.add_joint("a", "pin", {"type": "ball", "parent": "half", "child": "b/tip"})
        (pin,) = (joint for joint in sim.joints() if joint.name == "pin")
        assert pin.pose == approx([0.5, 0, 0, 1, 0, 0, 0])
