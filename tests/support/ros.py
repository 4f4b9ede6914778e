"""A bare rosbridge peer, and scenes and messages for the tests of that adapter."""

import itertools
import json
import math

import cbor2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from websockets.sync.client import connect

from harness import values, wait_until

ORIGIN = {"latitude": 55.7544426, "longitude": 48.742684, "altitude": 0}
FIX, ATTITUDE = "/sim/gps_position", "/sim/attitude"
ACTUATORS, GIMBAL = "/sim/actuators", "/sim/gimbal_angle"
IMAGE, CLOUD = "/sim/camera/compressed", "/sim/velodyne_points"
CAMERA = {"type": "camera", "width": 64, "height": 48, "fov": 1.2, "rate": 30, "gimbal": True}
LIDAR = {"type": "lidar", "preset": "vlp16", "rate": 10}


def vehicle_scene(sensors=None, **settings):
    uav = {"shape": {"box": [0.4, 0.4, 0.1]}, "base": "prescribed", "position": [0, 0, 5]}
    objects = {"uav": uav | {"sensors": sensors or {}}} | settings.pop("objects", {})
    return {"origin": ORIGIN, "ground": True, "objects": objects, **settings}


def header(seconds):
    whole, part = divmod(round(seconds * 1e6), 10**6)
    return {"stamp": {"sec": whole, "nanosec": part * 1000}}


def seconds(stamp):
    whole, part = stamp.values()
    return whole + part / 1e9


def fix(stamp=0, north_degrees=0, east_degrees=0, altitude=0):
    return {
        "header": header(stamp),
        "latitude": ORIGIN["latitude"] + north_degrees,
        "longitude": ORIGIN["longitude"] + east_degrees,
        "altitude": altitude,
    }


def heading(stamp, yaw):
    quaternion = {"x": 0, "y": 0, "z": math.sin(yaw / 2), "w": math.cos(yaw / 2)}
    return {"header": header(stamp), "quaternion": quaternion}


def store_for(version):
    store = get_typestore(Stores.ROS1_NOETIC if version == 1 else Stores.ROS2_JAZZY)
    if "tf2_msgs/msg/TFMessage" not in store.types:
        text = "geometry_msgs/TransformStamped[] transforms"
        store.register(get_types_from_msg(text, "tf2_msgs/msg/TFMessage"))
    return store


def signal(yoke, path):
    return values(yoke.dump(), path)


def start(yoke, scene, *flags, **settings):
    """Runs the scene with the adapter, and returns the address that it announces."""
    own = {} if "connect" in settings else {"listen": "127.0.0.1:0"}
    yoke.run = yoke.start(scene | {"adapters": {"rosbridge": own | settings}}, *flags)
    if any(sensor in json.dumps(scene["objects"]) for sensor in ('"camera"', '"lidar"')):
        announced(yoke, "optics")
    return announced(yoke)["address"]


def announced(yoke, name="rosbridge"):
    def participant():
        assert yoke.run.poll() is None, yoke.run.communicate()[1]
        everyone = yoke.dump()["participants"]
        return next((x for x in everyone if x["name"] == name and x["address"] is not None), None)

    return wait_until(participant)


class Peer:
    """Keeps what it is not looking for in `unread`."""

    def __init__(self, socket):
        self.socket = socket
        self.unread = []
        self.ids = itertools.count()

    @classmethod
    def to(cls, address, **options):
        options |= {"proxy": None, "max_size": None, "ping_interval": None, "legacy": True}
        return cls(connect(address, **options))

    def send(self, op, **members):
        self.socket.send(json.dumps({"op": op, **members}))

    def receive(self):
        frame = self.socket.recv(timeout=30)
        if isinstance(frame, bytes):
            return cbor2.loads(frame)
        return json.loads(frame, parse_constant=lambda word: 1 / 0)

    def expect(self, op, **members):
        wanted = {"op": op, **members}.items()
        for index in range(100_000):
            if index == len(self.unread):
                self.unread.append(self.receive())
            if all(self.unread[index].get(key) == value for key, value in wanted):
                return self.unread.pop(index)
        raise AssertionError(f"no {wanted}")

    def call(self, service, /, **arguments):
        id = f"call{next(self.ids)}"
        self.send("call_service", id=id, service=service, args=arguments)
        response = self.expect("service_response", id=id)
        assert response["result"], response
        return response["values"]

    def settle(self):
        """Returns the status messages for all that was sent so far, once it has been handled."""
        self.call("/rosapi/get_time")
        found = [x for x in self.unread if x["op"] == "status"]
        self.unread = [x for x in self.unread if x["op"] != "status"]
        return found

    def subscribe(self, topic, **members):
        self.send("subscribe", topic=topic, **members)
        assert not self.settle()

    def publish(self, topic, message):
        self.send("publish", topic=topic, msg=message)

    def refusal(self, topic, message):
        self.publish(topic, message)
        [status] = self.settle()
        assert status["level"] == "error"
        return status["msg"]

    def next(self, topic):
        return self.expect("publish", topic=topic)["msg"]

    def until(self, topic, condition):
        """The topic's messages, up to the first for which the condition holds."""
        messages = []
        while not messages or not condition(messages[-1]):
            assert len(messages) < 10_000
            messages.append(self.next(topic))
        return messages

    def step(self, steps=1):
        assert (response := self.call("/sim/step", steps=steps))["success"], response
        assert not self.settle()
