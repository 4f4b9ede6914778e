"""The adapter as rclpy sees it: a node with topics, services and type hashes."""

import json
from pathlib import Path

import pytest

from harness import FIXTURES
from ros2 import RELEASES

SCENE = {
    "clock": {"mode": "lockstep", "wait_for": []},
    "gravity": [0, 0, 0],
    "origin": {"latitude": 50, "longitude": 10, "altitude": 0},
    "objects": {
        "pendulum": {
            "model": str(FIXTURES / "pendulum.urdf"),
            "controls": {"hinge": "velocity"},
        },
        "uav": {
            "shape": {"sphere": 0.1},
            "base": "prescribed",
            "position": [5, 0, 0],
            "sensors": {
                "imu": {"type": "imu"},
                "gps": {"type": "gps", "velocity": True},
                **{x: {"type": x} for x in ("barometer", "magnetometer", "rangefinder")},
                "camera": {
                    "type": "camera",
                    "width": 640,
                    "height": 480,
                    "rate": 10,
                    "gimbal": True,
                },
                "lidar": {"type": "lidar", "preset": "vlp16"},
            },
        },
    },
    "adapters": {"ros2": {"node": "lab/sim"}},
}


def tour(peer):
    """Describes each of the node's writers and readers, and uses a topic and a service each way."""
    from rcl_interfaces.srv import ListParameters, SetParameters
    from rclpy.parameter import Parameter
    from sensor_msgs.msg import JointState
    from std_srvs.srv import Trigger

    node, name = peer.node, ("sim", "/lab")
    peer.until(lambda: name in node.get_node_names_and_namespaces())
    assert peer.call(ListParameters, "/lab/sim/list_parameters").result.names == []
    wishes = [Parameter(x, value=[1, 2]).to_parameter_msg() for x in "ab"]
    results = peer.call(SetParameters, "/lab/sim/set_parameters", parameters=wishes).results
    assert [(x.successful, "no parameters" in x.reason) for x in results] == [(False, True)] * 2

    states = peer.listen(JointState, "/pendulum/joint_states")
    peer.until(lambda: states)  # although the world stands still
    commands = peer.publisher(JointState, "/pendulum/joint_commands")
    commands.publish(JointState(name=["hinge"], velocity=[0.5]))
    peer.until(lambda: peer.call(Trigger, "/sim/step").success and states[-1].velocity[0] > 0.499)

    return {
        "endpoints": [
            (topic, x.topic_type, "RIHS01_" + x.topic_type_hash.value.hex(),
             x.qos_profile.reliability.name, x.qos_profile.durability.name)
            for topic, _ in node.get_topic_names_and_types(no_demangle=True)
            for ask in (node.get_publishers_info_by_topic, node.get_subscriptions_info_by_topic)
            for x in ask(topic, no_mangle=True)
            if x.node_name == "sim" or topic == "ros_discovery_info"
        ],
        "services": dict(node.get_service_names_and_types_by_node(*name)),
        "subscriptions": dict(node.get_subscriber_names_and_types_by_node(*name)),
    }  # fmt: skip


def shipped_hashes(ros2):
    """By their DDS names, from the descriptions that ROS generated with the messages."""
    files = Path(ros2.environment["AMENT_PREFIX_PATH"]).glob("share/*/*/*.json")
    return {
        "{}::{}::dds_::{}_".format(*x["type_name"].split("/")): x["hash_string"]
        for file in files
        for x in json.loads(file.read_text())["type_hashes"]
    }


@pytest.mark.parametrize("release", RELEASES)
def test_the_node_has_the_topics_services_and_hashes_that_ros_expects(yoke, ros2, release):
    ros2.release = release
    yoke.start(SCENE, "--only-adapters", "ros2")
    seen, hashes = ros2.run(tour), shipped_hashes(ros2)

    assert seen["services"]["/sim/reset"] == ["std_srvs/srv/Trigger"]
    assert seen["subscriptions"]["/sim/gps_position"] == ["sensor_msgs/msg/NavSatFix"]
    known = {(kind, digest) for _, kind, digest, _, _ in seen["endpoints"] if kind in hashes}
    assert known == {(kind, hashes[kind]) for kind, _ in known}
    assert len(known) >= 31
    qos = {topic: qos for topic, _, _, *qos in seen["endpoints"]}
    for topic in "rt/tf_static", "rt/rosout":
        assert qos[topic] == ["RELIABLE", "TRANSIENT_LOCAL"]
    for topic in "rt/clock", "rt/tf", "rt/uav/imu", "rq/sim/stepRequest":
        assert qos[topic] == ["RELIABLE", "VOLATILE"]
