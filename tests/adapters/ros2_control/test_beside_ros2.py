"""`yoke ros2` beside a controller manager, for which a client with the manager's name stands in."""

import json
import re

from harness import FIXTURES
from puppet import Puppet

WHEELS = ("left_wheel_joint", "right_wheel_joint")
CONTROLLERS = {
    "base": {"ros__parameters": {"left_wheel_names": WHEELS[:1], "right_wheel_names": WHEELS[1:]}}
}
TAGS = (
    '<plugin filename="gz_ros2_control-system" name="c"><parameters>base.yaml</parameters></plugin>'
    '</gazebo><ros2_control name="wheels" type="system">'
    + "".join(f'<joint name="{x}"><command_interface name="velocity"/></joint>' for x in WHEELS)
    + "</ros2_control><gazebo>"
)


def watch(peer):
    """Returns what is still offered once the claimed robots' states go."""

    def offered():
        return [
            f"/{robot}/{topic}"
            for robot in ("managed", "own_drive", "free")
            for topic in ("joint_states", "odom", "cmd_vel")
            if peer.node.count_publishers(f"/{robot}/{topic}")
            or peer.node.count_subscribers(f"/{robot}/{topic}")
        ]

    peer.until(lambda: len(offered()) == 9)
    print("ready", flush=True)
    peer.until(lambda: len(offered()) <= 5)
    return offered()


def test_the_controllers_are_left_the_topics_of_a_robot_that_the_manager_claims(yoke, ros2):
    rover = (FIXTURES / "rover.urdf").read_text()
    yoke.write("base.yaml", CONTROLLERS)
    yoke.write("managed.urdf", re.sub(r"<plugin .*?</plugin>", TAGS, rover, flags=re.DOTALL))
    objects = {
        name: {"model": str(model), "robot": True, "position": [x, 0, 0]}
        for x, (name, model) in enumerate(
            [
                ("managed", "managed.urdf"),
                ("own_drive", FIXTURES / "rover.urdf"),
                ("free", FIXTURES / "rover.urdf"),
            ]
        )
    }
    yoke.start({"objects": objects, "clock": {"wait_for": []}, "adapters": {"ros2": {}}})
    node = ros2.spawn(watch)
    assert node.stdout.readline() == "ready\n", node.stderr.read()
    Puppet(yoke, "managed", "own_drive", name="ros2_control")
    output, errors = node.communicate(timeout=60)
    assert output, errors
    assert json.loads(output) == [
        *("/own_drive/odom", "/own_drive/cmd_vel"),
        *("/free/joint_states", "/free/odom", "/free/cmd_vel"),
    ]
