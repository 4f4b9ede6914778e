"""Robots as a launch file would name them: topics, frames, scans and descriptions."""

import math
import xml.etree.ElementTree as ET

import mujoco
import numpy as np
import pytest
from pytest import approx
from ros import seconds, signal, start

from harness import FIXTURES
from robots import cube

ROVER = {"model": str(FIXTURES / "rover.urdf"), "robot": True}
STILL = {"base": "fixed"}


def topics_of(peer):
    return set(peer.call("/rosapi/topics")["topics"])


def transforms(peer):
    """By child frame: its parent, and its position and quaternion (w first) there."""
    found = {}
    for topic in "/tf", "/tf_static":
        peer.subscribe(topic)
        for each in peer.next(topic)["transforms"]:
            move, turn = each["transform"]["translation"], each["transform"]["rotation"]
            assert each["child_frame_id"] not in found
            pose = np.array([move[x] for x in "xyz"] + [turn[x] for x in "wxyz"], float)
            found[each["child_frame_id"]] = each["header"]["frame_id"], pose
        peer.send("unsubscribe", topic=topic)
    return found


def pose_in(tree, frame, root):
    pose = np.array([0.0, 0, 0, 1, 0, 0, 0])
    while frame != root:
        frame, outer = tree[frame]
        inner = pose.copy()
        mujoco.mju_mulPose(pose[:3], pose[3:], outer[:3], outer[3:], inner[:3], inner[3:])
    return pose


def test_one_robot_has_plain_names_beside_the_old_ones_and_stops_when_commands_do(yoke, join):
    mast = cube(0.02, parent="rover/base_link", position=[-0.05, 0, 0.3]) | {"mass": 0.01}
    scene = {"ground": True, "objects": {"rover": ROVER | {"position": [5, 0, 0]}, "mast": mast}}
    peer = join(start(yoke, scene, odom_parent="map"))
    plain = {"/cmd_vel", "/odom", "/scan", "/imu", "/joint_states", "/robot_description"}
    assert plain | {"/rover/joint_states", "/rover/imu", "/rover/lidar/points"} <= topics_of(peer)
    peer.publish("/cmd_vel", {"linear": {"x": 0.2}})
    peer.step(400)
    peer.publish("/rover/cmd_vel", {"twist": {"linear": {"x": 0.2}}})
    peer.step(1000)
    for topic in "/odom", "/rover/odom":
        peer.subscribe(topic)
        # What it loses while it speeds up, it makes up while it slows down.
        assert peer.next(topic)["pose"]["pose"]["position"]["x"] == approx(0.2 * 0.9, abs=1e-3)
    assert "not finite" in peer.refusal("/cmd_vel", {"linear": {"x": None}})
    tree = transforms(peer)
    assert tree["mast/base"][0] == "base_link" and tree["odom"][0] == "map"
    assert pose_in(tree, "base_footprint", "map") == approx(signal(yoke, "rover/pose"))
    peer.subscribe("/robot_description")
    robot = ET.fromstring(peer.next("/robot_description")["data"])
    assert {x.get("name") for x in robot.iter("link")} <= set(tree) and robot.find("gazebo") is None
    peer.send("advertise", topic="/base/cmd_vel", type="geometry_msgs/Twist")
    for _ in range(3):
        peer.publish("/base/cmd_vel", {})
    peer.settle()
    yoke("ctl", "stop")
    assert yoke.run.communicate()[1].count("nothing listens to it; did you mean '/") == 1


def test_several_robots_have_a_namespace_and_a_prefix_each(yoke, join):
    objects = {"a": ROVER, "b": ROVER | {"position": [0, 1, 0]}}
    peer = join(start(yoke, {"ground": True, "objects": objects}, names="ros"))
    assert {"/a/cmd_vel", "/b/scan", "/b/odom"} <= topics_of(peer)
    assert not {"/cmd_vel", "/scan", "/b/lidar/scan"} & topics_of(peer)
    peer.publish("/b/cmd_vel", {"angular": {"z": 1}})
    peer.step(400)
    assert [signal(yoke, f"{x}/twist")[5] for x in "ab"] == approx([0, 1], abs=0.01)
    tree = transforms(peer)
    assert tree["b/base_footprint"][0] == "b/odom" and tree["a/laser"][0] == "a/base_link"


@pytest.mark.parametrize("instant", [True, False])
def test_a_scan_tells_too_near_from_too_far(yoke, join, instant):
    lidar = {
        "type": "lidar",
        "elevations": [0],
        "columns": 8,
        "range": [0.5, 3],
        "instant": instant,
    }
    objects = {
        "post": cube(0.01, sensors={"eye": lidar}, **STILL),
        "left": cube(position=[0, 2, 0], **STILL),
        "near": cube(0.1, position=[0.3, 0, 0], **STILL),
        "far": cube(position=[0, -4, 0], **STILL),
    }
    peer = join(start(yoke, {"objects": objects}))
    peer.subscribe("/scan", compression="cbor")
    peer.step(100)
    scan = peer.next("/scan")
    ranges = np.frombuffer(scan["ranges"].value, "<f4")
    angles = np.degrees(scan["angle_min"] + scan["angle_increment"] * np.arange(8)).round()
    found = {angle: reach for angle, reach in zip(angles, ranges, strict=True) if reach != math.inf}
    assert found == {0: -math.inf, 90: approx(1.9)}
    first, step = seconds(scan["header"]["stamp"]), scan["time_increment"]
    assert (first, first + 7 * step) == approx((0.1, 0.1) if instant else (0.0875, 0), abs=1e-7)


ARM_SDF = """<sdf version="1.9"><model name="arm">
  <link name="base"><visual name="v"><geometry><ellipsoid><radii>1 2 3</radii></ellipsoid>
    </geometry></visual></link>
  <link name="upper"><pose>1 0 0 0 0 0.5</pose><visual name="v"><pose>0 1 0 0 0 0</pose>
    <geometry><box><size>1 2 3</size></box></geometry></visual></link>
  <link name="tip"><pose>2 0 1 0.3 0 0</pose></link>
  <joint name="a" type="revolute"><pose>0.2 0.3 0 0.4 0 0</pose><parent>base</parent>
    <child>upper</child><axis><xyz>0 1 0</xyz></axis></joint>
  <joint name="b" type="prismatic"><parent>upper</parent><child>tip</child>
    <axis><xyz>1 0 0</xyz><limit><lower>-1</lower><upper>1</upper></limit></axis></joint>
</model></sdf>"""
ARM_MJCF = """<mujoco><worldbody><body name="base"><geom type="ellipsoid" size="1 2 3"/>
  <body name="upper" pos="1 0 0" euler="0 0 30"><joint name="a" pos="0.2 0.3 0" axis="0 1 0"/>
    <geom type="box" size="0.5 1 1.5" pos="0 1 0"/>
    <body name="tip" pos="1 0 1"><joint name="b" type="slide" axis="1 0 0" range="-1 1"/>
      <geom type="capsule" size="0.1 0.2"/></body></body></body></worldbody></mujoco>"""


@pytest.mark.parametrize(
    ("file", "text", "names", "prefix"),
    [
        ("arm.sdf", ARM_SDF, "ros", ""),
        ("arm.sdf", ARM_SDF, "objects", "arm/"),
        ("arm.xml", ARM_MJCF, "ros", ""),
    ],
    ids=["sdf", "sdf by object", "mjcf"],
)
def test_mujocos_urdf_parser_puts_a_description_where_tf_and_the_world_do(
    yoke, join, file, text, names, prefix
):
    yoke.write(file, text)
    arm = (STILL if file == "arm.sdf" else {}) | {
        "model": file,
        "initial": {"a": 0.7, "b": 0.25},
        "position": [0, 0, 1],
    }
    peer = join(start(yoke, {"objects": {"arm": arm}}, names=names))
    peer.subscribe(f"/{prefix}robot_description")
    robot = ET.fromstring(peer.next(f"/{prefix}robot_description")["data"].replace("file://", ""))
    options = {"strippath": "false", "discardvisual": "false", "fusestatic": "false"}
    ET.SubElement(ET.SubElement(robot, "mujoco"), "compiler", options)
    model = mujoco.MjModel.from_xml_string(ET.tostring(robot, "unicode"))
    data = mujoco.MjData(model)
    data.joint("a").qpos, data.joint("b").qpos = 0.7, 0.25
    mujoco.mj_kinematics(model, data)
    tree, root = transforms(peer), "base"
    for name in "upper", "tip":
        pose = pose_in(tree, prefix + name, prefix + root)
        assert data.body(name).xpos - data.body(root).xpos == approx(pose[:3])
        assert abs(data.body(name).xquat @ pose[3:]) == approx(1)
    # The box is drawn where it is in the world, and the ellipsoid has become a mesh of its size.
    upper, box = np.array(signal(yoke, "arm/links/upper/pose")), np.zeros(3)
    mujoco.mju_rotVecQuat(box, np.array([0.0, 1, 0]), upper[3:])
    drawn = data.geom_xpos[model.geom_type == mujoco.mjtGeom.mjGEOM_BOX][0]
    assert drawn - data.body(root).xpos + pose_in(tree, prefix + root, "world")[:3] == approx(
        upper[:3] + box
    )
    assert sorted(model.mesh_vert.max(axis=0)) == approx([1, 2, 3], abs=1e-5)
