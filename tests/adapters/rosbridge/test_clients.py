"""The adapter under the client libraries that people use."""

import json
import sys
from pathlib import Path

from PIL import Image
from pytest import approx
from ros import announced, start

from harness import FIXTURES, ROOT
from robots import wheel

ROSLIBPY = """
import json, queue, sys, roslibpy
ros = roslibpy.Ros(sys.argv[1])
ros.run(timeout=60)
commands = roslibpy.Topic(ros, "/robot/joint_commands", "sensor_msgs/JointState")
for name in "hing", "hing", "hinge":
    commands.publish(roslibpy.Message({"header": {"stamp": "now"}, "name": [name], "effort": [2]}))
note = roslibpy.Topic(ros, "/note", "std_msgs/String", latch=True)
note.publish(roslibpy.Message({"data": "kept"}))
roslibpy.Service(ros, "/sim/step", "std_srvs/Trigger").call({"steps": 500})
states = queue.Queue()
roslibpy.Topic(ros, "/robot/joint_states", "sensor_msgs/JointState").subscribe(states.put)
notes = queue.Queue()
roslibpy.Topic(ros, "/note", "std_msgs/String").subscribe(notes.put)
assert notes.get(timeout=60) == {"data": "kept"}
print(json.dumps([states.get(timeout=60), ros.get_topic_type("/clock"), ros.get_time().to_sec()]))
ros.terminate()
"""


def test_roslibpy_drives_a_robot_and_the_log_says_what_was_refused(yoke):
    address = start(yoke, wheel(yoke), ros=1)
    state, type, time = json.loads(yoke.execute(sys.executable, "-c", ROSLIBPY, address).stdout)
    assert state["velocity"] == approx([1]) and (type, time) == ("rosgraph_msgs/Clock", 0.5)
    assert (
        state["header"]["stamp"] == {"secs": 0, "nsecs": 500_000_000} and "seq" in state["header"]
    )
    yoke.run.terminate()
    assert yoke.run.communicate()[1].count("no control 'hing'; did you mean 'hinge'") == 1


def test_roslib_drives_a_robot(yoke):
    script = Path(__file__).with_name("roslib_client.js")
    seen = json.loads(yoke.execute("node", script, start(yoke, wheel(yoke))).stdout)
    assert "/robot/joint_states" in seen["topics"]
    assert [seen[x] for x in ("none", "png", "cbor")] == approx([1] * 3)
    assert seen["goal"]["pose"]["orientation"] == {"x": 0, "y": 0, "z": 0, "w": 1}
    assert seen["goal"]["header"]["stamp"] == {"sec": 0, "nanosec": 500_000_000}
    assert seen["joy"]["axes"] == ["float32"]


def test_the_circuit_example_saves_pictures_and_a_cloud(yoke):
    yoke.run = yoke.start(FIXTURES / "uav.yaml", "--mode", "lockstep", "--no-adapters")
    yoke.spawn(*yoke.command("optics"))
    yoke.spawn(*yoke.command("rosbridge", "--listen", "127.0.0.1:0", "--time", "follow"))
    announced(yoke, "optics")
    script = ROOT / "examples/fly_circuit.py"
    address = announced(yoke)["address"]
    yoke.execute(sys.executable, script, "--url", address, "--seconds", 2, "--pictures", 2)
    pictures = [Image.open(x) for x in sorted(yoke.folder.glob("circuit/*.jpg"))]
    assert [x.size for x in pictures] == [(640, 480)] * 2
    assert pictures[0].tobytes() != pictures[1].tobytes()
    head, points = (yoke.folder / "circuit/cloud.ply").read_bytes().split(b"end_header\n", 1)
    assert points and b"vertex %d\n" % (len(points) // 22) in head
