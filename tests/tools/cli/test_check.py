"""`yoke check`."""

import json
import re

import pytest

from harness import FIXTURES, G, values

HINGE = """<robot name="hinge"><link name="post"/>
<link name="door"><inertial><mass value="2"/>
  <inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial></link>
<joint name="swing" type="revolute"><parent link="post"/><child link="door"/><axis xyz="0 0 1"/>
  <limit lower="-1" upper="1.5" effort="30" velocity="10"/></joint></robot>"""
BALL = {"objects": {"ball": {"shape": {"sphere": 0.1}, "mass": 3}}}


def test_it_lists_all_that_the_scene_holds(yoke):
    yoke.write("hinge.urdf", HINGE)
    gate = {"model": "hinge.urdf", "controls": {"swing": "effort"}}
    gate["sensors"] = {"tilt": {"type": "imu", "link": "door"}}
    scene = {
        "objects": {"gate": gate},
        "channels": {"drive": {"labels": ["voltage"]}},
        "adapters": {"absent": {"port": 7}},
    }
    done = yoke("check", yoke.scene(scene), "--steps", 5)
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    for expected in [
        "object gate: 2 kg, 2 links, 1 joint",
        "links: post, door",
        "swing revolute post door -1 to 1.5 rad",
        "tilt imu door acceleration, angular_velocity, rpy",
        "controls gate (time waits for this claim)",
        "0 swing effort -30 to 30 N",
        "channel drive",
        "0 voltage",
        "adapter absent",
        "--port=7",
        "stable at step 5, time 0.005 s",
    ]:
        assert any(line.startswith(expected) for line in lines), expected
    assert re.search(r"scene.yaml:\d+: warning: there is no adapter 'absent'", done.stderr)
    assert yoke.check(scene)["adapters"] == {"absent": {"flags": ["--port=7"]}}


def test_json_describes_a_bare_model(yoke):
    state = yoke.check(yoke.write("hinge.urdf", HINGE))
    joints = [{"name": "swing", "type": "revolute"}]
    (hinge,) = state["objects"].values()
    assert (hinge["mass"], hinge["links"], hinge["joints"]) == (2, ["post", "door"], joints)
    position = {"labels": ["swing"], "units": ["rad"], "values": [0]}
    assert state["signals"]["hinge/joints/position"] == position
    assert (state["name"], state["engine"], state["step"]) == (yoke.name, "mujoco", 0)


def test_steps_are_taken_and_no_segment_is_made(yoke):
    state = yoke.check(BALL, steps=100)
    assert (state["step"], state["time"]) == (100, 0.1)
    assert values(state, "ball/twist")[2] == pytest.approx(-G * 0.1)
    assert not yoke.segment.exists()


def test_it_leaves_a_simulation_of_the_same_name_alone(yoke):
    yoke.start(FIXTURES / "pendulum.yaml")
    assert "ball" in yoke.check(BALL)["objects"]
    assert "ball" not in yoke.dump()["objects"]


def test_a_fault_gives_status_1_and_the_last_good_frame(yoke):
    yoke.write("hinge.urdf", HINGE.replace("revolute", "continuous").replace('"30"', '"1e20"'))
    gate = {"model": "hinge.urdf", "controls": {"swing": {"mode": "effort", "value": 1e15}}}
    gate["joints"] = {"swing": {"max_velocity": 0}}
    scene = yoke.scene({"objects": {"gate": gate}})
    state = json.loads(yoke("check", scene, "--json", "--steps", 100, status=1).stdout)
    assert state["state"] == "faulted"
    assert "gate" in state["fault"]
    assert state["step"] < 100


def test_a_bad_file_gives_status_2_and_no_output(yoke):
    done = yoke("check", yoke.scene("gravity: [0, 0, -1]\nobjetcs: {}\n"), "--json", status=2)
    assert "scene.yaml:2: " in done.stderr
    assert done.stdout == ""


def test_the_name_is_the_flag_or_else_the_stem(yoke):
    scene = yoke.write("my ball.v2.yaml", BALL)
    assert yoke.check(scene, "--name", "given")["name"] == "given"
    del yoke.environment["YOKE_NAME"]
    assert yoke.check(scene)["name"] == "my ball.v2"
