"""Every topic's bytes and definition, against the rosbags library's own knowledge of ROS."""

import base64
import dataclasses
import struct

import cbor2
import numpy
import pytest
from ros import CAMERA, LIDAR, ORIGIN, start, store_for
from rosbags.typesys import get_types_from_msg

from robots import joint, link, scene_of

TYPED_ARRAYS = {78: "i", 85: "f", 86: "d"}
CLIENTS_TYPES = [
    *(f"std_msgs/{x}" for x in ("String", "Bool", "Int32", "Float32", "Float64")),
    *(f"geometry_msgs/{x}Stamped" for x in ("Point", "Pose", "PoseWithCovariance", "Twist")),
]


def serve_everything(yoke, version):
    sensors = {"camera": CAMERA, "velodyne": LIDAR, "imu": {"type": "imu"}, "gps": {"type": "gps"}}
    sensors["wrist"] = {"type": "force_torque", "joint": "hinge"}
    parts = link("arm", 1, center=(0.1, 0, 0)), joint("hinge", "continuous", "base", "arm")
    place = {"base": "prescribed", "position": [1, 2, 3], "rpy": [0.1, 0.2, 0.3]}
    world = {"ground": True, "origin": ORIGIN}
    return start(yoke, scene_of(yoke, *parts, scene=world, sensors=sensors, **place), ros=version)


def full_name(type):
    return type if "/msg/" in type else type.replace("/", "/msg/")


def plain(value):
    """What rosbags or cbor2 decoded, as rosbridge's JSON has it; times as pairs."""
    if dataclasses.is_dataclass(value):
        names = [x.name for x in dataclasses.fields(value) if not is_constant(x.name)]
        value = {name: getattr(value, name) for name in names}
    if isinstance(value, dict):
        if {"sec", "secs"} & value.keys():
            return tuple(value.values())
        return {key: plain(item) for key, item in value.items() if key != "seq"}
    if isinstance(value, numpy.ndarray):
        return plain(value.tobytes() if value.dtype == numpy.uint8 else value.tolist())
    if isinstance(value, cbor2.CBORTag):
        return [x for (x,) in struct.iter_unpack("<" + TYPED_ARRAYS[value.tag], value.value)]
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return [plain(x) for x in value] if isinstance(value, list) else value


def is_constant(name):
    return name.startswith("__") or (name.isupper() and len(name) > 1)


@pytest.mark.parametrize("version", [1, 2])
def test_definitions_are_those_of_ros(yoke, join, version):
    peer = join(serve_everything(yoke, version))
    for type in CLIENTS_TYPES:
        peer.send("advertise", topic=type, type=type)
    found, known = peer.call("/rosapi/topics_and_raw_types"), store_for(version)
    assert ("rcl_interfaces/msg/Log" in found["types"]) == (version == 2)
    for type, text in zip(found["types"], found["typedefs_full_text"], strict=True):
        assert ("/msg/" in type) == (version == 2)
        for name, (constants, fields) in get_types_from_msg(text, full_name(type)).items():
            assert fields == known.fielddefs[name][1], name
            assert version == 2 or constants == known.fielddefs[name][0], name


@pytest.mark.parametrize("version", [1, 2])
def test_cbor_raw_and_cbor_say_what_json_does(yoke, join, version):
    address, store = serve_everything(yoke, version), store_for(version)
    peers = {name: join(address) for name in ("none", "cbor", "cbor-raw")}
    driver = peers["none"]
    found = driver.call("/rosapi/topics")
    outputs = set(driver.call("/rosapi/node_details", node="/yoke")["publishing"]) - {"/rosout"}
    types = {x: y for x, y in zip(found["topics"], found["types"], strict=True) if x in outputs}
    assert len(types) == 23
    driver.step(1250)
    for compression, peer in peers.items():
        for topic in types:
            peer.subscribe(topic, compression=compression)
    driver.step(150)
    decode = store.deserialize_ros1 if version == 1 else store.deserialize_cdr
    for topic, type in types.items():
        since = 1.3 if "points" in topic else 1.4 if "/sim/" in topic else 0

        def first(compression, topic=topic, type=type, since=since):
            while True:
                message = peers[compression].next(topic)
                if compression == "cbor-raw":
                    message = decode(message["bytes"], full_name(type))
                message = plain(message)
                if not since or message["header"]["stamp"] >= (1, round(since % 1 * 1e9)):
                    return message

        assert first("none") == first("cbor") == first("cbor-raw"), topic
