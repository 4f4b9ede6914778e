"""What passes between the adapter and rclpy nodes that come, go and misbehave."""

import os
import signal
from pathlib import Path

from pytest import approx

from harness import FIXTURES, values, wait_until

CAMERA = {"type": "camera", "width": 640, "height": 480, "rate": 10}


def scene(settings=None, **objects):
    wheel = {"model": str(FIXTURES / "pendulum.urdf"), "controls": {"hinge": "velocity"}}
    return {
        "clock": {"mode": "lockstep", "wait_for": []},
        "gravity": [0, 0, 0],
        "objects": {"wheel": wheel, **objects},
        "adapters": {"ros2": settings or {}},
    }


def adapter(state):
    return next((x for x in state["participants"] if x["name"] == "ros2" and x["address"]), None)


def subscribers(peer):
    from nav_msgs.msg import Odometry
    from rclpy.qos import qos_profile_sensor_data
    from rclpy.serialization import deserialize_message
    from rosgraph_msgs.msg import Clock
    from sensor_msgs.msg import Image

    def is_rendering():
        return "optics/frames" in [x["name"] for x in peer.dump()["participants"]]

    def milliseconds(clocks):
        return [x.clock.nanosec // 10**6 for x in clocks]

    # The second subscriber is sent the present state, and the first does not get it again.
    early = peer.listen(Clock, "/clock")
    peer.until(lambda: early)
    late = peer.listen(Clock, "/clock", qos_profile_sensor_data)
    peer.until(lambda: late)
    peer.yoke("ctl", "step", 20)
    peer.until(lambda: len(late) > 1 and milliseconds(early)[-1] == 20)
    assert milliseconds(early) == milliseconds(late) == [0, 20]

    assert not is_rendering()
    images = []
    camera = peer.node.create_subscription(
        Image, "/rig/eye/image_raw", images.append, qos_profile_sensor_data, raw=True
    )
    peer.until(is_rendering)
    # Each is larger than the socket's buffer, and at best effort is not sent twice.
    for _ in range(5):
        images.clear()
        peer.yoke("ctl", "step", 100)
        peer.until(lambda: images)
    image = deserialize_message(images[0], Image)
    assert (image.width, image.height, len(image.data)) == (640, 480, 640 * 480 * 3)
    peer.node.destroy_subscription(camera)
    peer.until(lambda: not is_rendering())

    # Topics come and go with their objects, and the others keep their subscribers.
    peer.yoke("ctl", "create", "ball", "{shape: {sphere: 0.1}, position: [7, 0, 0]}")
    assert peer.first(Odometry, "/ball/odom").pose.pose.position.x == 7
    peer.yoke("ctl", "remove", "ball")
    peer.until(lambda: not peer.node.count_publishers("/ball/odom"))
    peer.yoke("ctl", "reset")
    peer.until(lambda: early[-1].clock == early[0].clock)


def test_subscribers_get_the_present_state_and_only_they_have_a_camera_rendered(yoke, ros2):
    rig = {"shape": {"sphere": 0.1}, "position": [-2, 0, 0], "sensors": {"eye": CAMERA}}
    yoke.start(scene(rig=rig))
    ros2.run(subscribers)


def publishers(peer):
    from rcl_interfaces.msg import Log
    from rclpy.qos import qos_profile_sensor_data
    from rclpy.serialization import serialize_message
    from sensor_msgs.msg import JointState
    from std_msgs.msg import String

    def control():
        peer.yoke("ctl", "step")
        return peer.dump()["signals"]["wheel/control"]["values"][0]

    def command(speed, joint="hinge"):
        return serialize_message(JointState(name=[joint], velocity=[speed]))

    topic, log = "/joint_commands", peer.listen(Log, "/rosout")
    peer.node.create_subscription(String, "/joint_states", print, 1)
    reliable = peer.publisher(JointState, topic)
    reliable.publish(command(0.25))
    peer.until(lambda: control() == 0.25)

    hasty = peer.publisher(JointState, topic, qos_profile_sensor_data)
    peer.until(lambda: peer.node.count_subscribers(topic) == 2)  # a reader for each
    peer.until(lambda: hasty.publish(command(0.5)) or control() == 0.5)

    for bad in command(1.0)[:24], command(1.0)[:20] + b"\xff" * 40, command(1.0, "hing"):
        reliable.publish(bad)
    peer.until(lambda: sum(x.name == "yoke" for x in log) >= 3)
    assert control() == 0.5
    drops = sum(x["drops"] for x in peer.dump()["participants"])

    peer.node.destroy_publisher(reliable)
    peer.node.destroy_publisher(hasty)
    peer.until(lambda: control() == 0)  # as after any controller
    return drops, sorted(x.msg for x in log if x.name == "yoke")


def test_commands_come_with_any_qos_and_bad_ones_are_dropped_and_counted(yoke, ros2):
    yoke.start(scene())
    drops, (cdr, name, kind) = ros2.run(publishers)
    assert drops == 2  # once each, although two readers got them
    assert "/joint_commands: it is not the CDR of a sensor_msgs/msg/JointState" in cdr
    assert "did you mean 'hinge'" in name
    assert "subscriber to /joint_states has the type std_msgs/msg/String" in kind


def steer(peer):
    """Goes on until it is killed."""
    from sensor_msgs.msg import JointState

    commands = peer.node.create_publisher(JointState, "/joint_commands", 1)
    peer.node.create_timer(
        0.02, lambda: commands.publish(JointState(name=["hinge"], velocity=[0.5]))
    )
    peer.until(lambda: False, 120)


def test_the_world_outlasts_a_killed_adapter_and_a_killed_node(yoke, ros2):
    def is_steered():
        yoke("ctl", "step", 10)
        return values(yoke.dump(), "wheel/joints/velocity")[0] == approx(0.5, abs=0.001)

    yoke.start(scene())
    node = ros2.spawn(steer)
    wait_until(is_steered)
    first = adapter(before := yoke.dump())["pid"]
    assert "/dev/shm/fast" not in Path(f"/proc/{first}/maps").read_text()  # so none can be left
    os.kill(first, signal.SIGKILL)
    after = yoke.until(lambda state: adapter(state) and adapter(state)["pid"] != first)
    assert values(after, "wheel/joints/position") == values(before, "wheel/joints/position")
    wait_until(lambda: any(x["claims"] for x in yoke.dump()["participants"]))
    wait_until(is_steered)  # by the same node
    node.kill()
    node.wait()
    step = yoke.dump()["step"]
    yoke("ctl", "step", 100)
    assert yoke.dump()["step"] == step + 100
