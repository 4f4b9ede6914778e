"""The topics that any robot has."""

import pytest
from pytest import approx
from ros import ORIGIN, header, seconds, signal, start

from harness import G, wait_until
from puppet import Puppet
from robots import cube, joint, link, scene_of, wheel

COMMANDS = "/robot/joint_commands"


def claims(yoke):
    return [claim for each in yoke.dump()["participants"] for claim in each["claims"]]


def xyz(vector):
    return [vector[axis] for axis in "xyz"]


def test_an_effort_command_moves_the_joint(yoke, join):
    peer = join(start(yoke, wheel(yoke)))
    peer.publish(COMMANDS, {"name": ["hinge"], "effort": [2]})
    peer.step(500)
    peer.subscribe("/robot/joint_states")
    state = peer.next("/robot/joint_states")
    assert state["name"] == ["hinge"] and seconds(state["header"]["stamp"]) == 0.5
    assert state["velocity"] == approx([1]) and state["effort"] == approx([2])


def test_joints_are_claimed_only_while_someone_advertises_commands(yoke, join):
    peer = join(start(yoke, wheel(yoke)))
    assert claims(yoke) == []
    peer.send("advertise", topic=COMMANDS, type="sensor_msgs/JointState")
    assert not peer.settle() and claims(yoke) == ["robot"]
    peer.socket.close()
    wait_until(lambda: not claims(yoke))


def test_it_leaves_a_controller_its_joints_and_its_pace(yoke, join):
    peer = join(start(yoke, wheel(yoke)))
    peer.subscribe("/clock")
    controller = Puppet(yoke, "robot")
    assert "claimed by puppet" in peer.refusal(COMMANDS, {"name": ["hinge"], "effort": [1]})
    controller("step", 1003)
    peer.until("/clock", lambda message: seconds(message["clock"]) == approx(1.003))


@pytest.mark.parametrize(
    ("message", "complaint"),
    [
        ({"name": ["hinge", "hing"], "effort": [1, 1]}, "did you mean 'hinge'"),
        ({"name": ["hinge"], "position": [1]}, "finite effort"),
        ({"name": ["hinge"], "effort": [None]}, "finite effort"),
        ({"name": ["hinge"], "effort": [1, 2]}, "2 items"),
    ],
)
def test_a_bad_command_applies_nothing(yoke, join, message, complaint):
    peer = join(start(yoke, wheel(yoke)))
    assert complaint in peer.refusal(COMMANDS, message)
    peer.step()
    assert signal(yoke, "robot/control") == [0]


def test_commands_work_again_after_a_reset(yoke, join):
    peer = join(start(yoke, wheel(yoke)))
    for effort in 1, 2:
        peer.publish(COMMANDS, {"name": ["hinge"], "effort": [effort]})
        peer.step()
        assert signal(yoke, "robot/control") == [effort]
        peer.call("/sim/reset")


def test_follow_applies_each_command_from_its_stamp(yoke, join):
    peer = join(start(yoke, wheel(yoke), time="follow"))
    peer.subscribe("/clock")
    for stamp, effort in (50, 1), (50.25, -3), (50.3, 0):
        peer.publish(COMMANDS, {"header": header(stamp), "name": ["hinge"], "effort": [effort]})
    peer.publish(COMMANDS, {"header": {"stamp": "now"}, "name": ["hinge"], "effort": [0]})
    peer.until("/clock", lambda message: seconds(message["clock"]) == approx(50.3, abs=1e-9))
    assert signal(yoke, "robot/joints/velocity") == approx([0.25 - 3 * 0.05])


def test_tf_has_links_under_their_parents_and_sensors_under_their_links(yoke, join):
    parts = link("arm", 1), joint("slide", "prismatic", "base", "arm", axis=(1, 0, 0))
    sensors = {"imu": {"type": "imu", "link": "arm", "position": [0, 0, 0.1]}}
    place = {"position": [1, 2, 3], "rpy": [0, 0, 1], "initial": {"slide": 0.5}}
    peer = join(start(yoke, scene_of(yoke, *parts, sensors=sensors, **place)))
    edges = {}
    for topic in "/tf", "/tf_static":
        peer.subscribe(topic)
        for edge in peer.next(topic)["transforms"]:
            names = edge["header"]["frame_id"], edge["child_frame_id"]
            edges[names] = xyz(edge["transform"]["translation"])
    assert edges == {
        ("world", "robot/base"): approx([1, 2, 3]),
        ("robot/base", "robot/arm"): approx([0.5, 0, 0]),
        ("robot/arm", "robot/sensors/imu"): approx([0, 0, 0.1]),
    }


def test_imu_and_wrench_read_the_weight(yoke, join):
    parts = link("load", 1, center=(1, 0, 0)), joint("weld", "fixed", "base", "load")
    wrist = {"type": "force_torque", "joint": "weld", "position": [0.5, 0, 0]}
    peer = join(
        start(yoke, scene_of(yoke, *parts, sensors={"imu": {"type": "imu"}, "wrist": wrist}))
    )
    peer.subscribe("/robot/imu")
    peer.subscribe("/robot/wrist")
    assert xyz(peer.next("/robot/imu")["linear_acceleration"]) == approx([0, 0, G])
    wrench = peer.next("/robot/wrist")["wrench"]
    assert xyz(wrench["force"]) + xyz(wrench["torque"]) == approx([0, 0, -G, 0, G / 2, 0])


def test_each_sample_comes_once_with_its_own_time_and_the_covariance_of_its_noise(yoke, join):
    noise = {"acceleration": [0.1, 0.2, 0.3], "angular_velocity": 0.5}
    sensors = {
        "imu": {"type": "imu", "noise": noise},
        "gps": {"type": "gps", "noise": {"fix": [1, 2, 3]}, "rate": 8, "delay": 0.03},
        "truth": {"type": "gps"},
    }
    peer = join(start(yoke, {"origin": ORIGIN, "objects": {"box": cube(sensors=sensors)}}))
    for name in sensors:
        peer.subscribe(f"/box/{name}")
    for _ in range(15):
        peer.step(20)
    imu, truth = peer.next("/box/imu"), peer.next("/box/truth")
    assert imu["linear_acceleration_covariance"] == approx([0.01, 0, 0, 0, 0.04, 0, 0, 0, 0.09])
    assert imu["angular_velocity_covariance"] == [0.25, 0, 0, 0, 0.25, 0, 0, 0, 0.25]
    assert imu["orientation_covariance"] == truth["position_covariance"] == [0] * 9
    fixes = [x["msg"] for x in peer.unread if x["topic"] == "/box/gps"]
    assert [seconds(x["header"]["stamp"]) for x in fixes] == [0, 0.125, 0.25]
    assert fixes[0]["position_covariance"] == [1, 0, 0, 0, 4, 0, 0, 0, 9]
    assert (fixes[0]["position_covariance_type"], truth["position_covariance_type"]) == (2, 0)


def test_commands_of_mjcf_actuators_are_what_the_joints_get(yoke, join):
    bodies = "".join(
        f'<body pos="{x} 0 0"><joint name="j{x}"/><geom size="0.1"/></body>' for x in (0, 1)
    )
    actuators = (
        '<position name="servo" joint="j0" gear="2"/><motor name="motor" joint="j1" gear="8"/>'
    )
    model = f"<mujoco><worldbody>{bodies}</worldbody><actuator>{actuators}</actuator></mujoco>"
    yoke.write("robot.xml", model)
    peer = join(start(yoke, {"objects": {"robot": {"model": "robot.xml"}}}))
    peer.publish(COMMANDS, {"name": ["servo", "motor"], "position": [0.5, 0], "effort": [0, 2]})
    peer.step()
    assert signal(yoke, "robot/control") == [0.5 * 2, 2 / 8]
    peer.publish(COMMANDS, {"name": ["servo"], "effort": [0.75]})
    peer.step()
    assert signal(yoke, "robot/control") == [0.75, 2 / 8]


def test_odometry_gives_the_twist_in_the_body_axes(yoke, join):
    box = cube(rpy=[0, 0, 1.5707963267948966], twist=[2, 0, 0, 0, 0, 0])
    peer = join(start(yoke, {"objects": {"2 boxes": box}}))
    peer.subscribe("/_2_boxes/odom")
    odometry = peer.next("/_2_boxes/odom")
    assert (odometry["header"]["frame_id"], odometry["child_frame_id"]) == ("world", "2 boxes/base")
    assert xyz(odometry["twist"]["twist"]["linear"]) == approx([0, -2, 0])


def test_topics_come_and_go_with_their_objects(yoke, join):
    peer = join(start(yoke, wheel(yoke)))
    peer.subscribe("/ball/odom", type="nav_msgs/Odometry")
    peer.publish(COMMANDS, {"name": ["hinge"], "effort": [1]})
    yoke("ctl", "create", "ball", "{shape: {sphere: 0.1}, position: [4, 5, 6]}")
    assert xyz(peer.next("/ball/odom")["pose"]["pose"]["position"]) == [4, 5, 6]
    peer.send("unsubscribe", topic="/ball/odom")
    yoke("ctl", "remove", "ball")
    wait_until(lambda: "/ball/odom" not in peer.call("/rosapi/topics")["topics"])
    peer.publish(COMMANDS, {"name": ["hinge"], "effort": [2]})
    peer.step()
    assert signal(yoke, "robot/control") == [2]
