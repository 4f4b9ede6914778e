"""Random messages of every type go in as JSON, and come out the same in every encoding."""

import base64
import json
import math
import random
import struct

import cbor2
import numpy
import pytest
from ros import start, store_for
from rosbags.interfaces import Nodetype

from robots import cube

TYPE_COUNT = {1: 37, 2: 38}  # ROS 1 has no rcl_interfaces
TIMES = "builtin_interfaces/msg/Time", "builtin_interfaces/msg/Duration"
TYPED_ARRAYS = {78: "<i4", 85: "<f4", 86: "<f8"}  # RFC 8746
SPECIAL = [0.0, -0.0, math.nan, math.inf, -math.inf, 1.0, -(2.0**63), 2.0**24]
EXTREME = {
    "float32": [2.0**-149, 2.0**-126, (2 - 2.0**-23) * 2.0**127],
    "float64": [5e-324, 2.2250738585072014e-308, 1.7976931348623157e308, 0.1, 1e23, 2.0**53 + 2],
}
PIECES = [
    "a",
    " ",
    '"',
    "\\",
    "\\u0000",
    "/",
    "\n\t\1",
    "\x7f\x85",
    "é",
    "\u2028\ufeff",
    "𝄞",
    "NaN",
]
LENGTHS = [0, 0, 1, 2, 3, 23, 24]


def random_value(chance, store, node):
    kind, detail = node
    if kind == Nodetype.NAME:
        return {x: random_value(chance, store, y) for x, y in store.fielddefs[detail][1]}
    if kind != Nodetype.BASE:
        item, length = detail
        if kind == Nodetype.SEQUENCE:
            length = chance.choice(LENGTHS + [chance.randrange(300)] * 4 * is_bytes(node))
        return [random_value(chance, store, item) for _ in range(length)]
    name = detail[0]
    if name == "string":
        return "".join(chance.choices(PIECES, k=chance.choice([*LENGTHS, 200])))
    if name == "bool":
        return chance.random() < 0.5
    any_value = numpy.frombuffer(chance.randbytes(8), name)[0].item()
    if name in EXTREME:
        return chance.choice([any_value, chance.choice(SPECIAL + EXTREME[name])])
    limits = numpy.iinfo(name)
    return chance.choice([any_value, limits.min, limits.max, 0, 24])


def is_bytes(node):
    return node[0] == Nodetype.SEQUENCE and node[1][0] == (Nodetype.BASE, ("uint8", 0))


def canonical(store, node, value):
    """Whatever library decoded it, as lists; floats as their bits, but for NaN's."""
    kind, detail = node
    if kind == Nodetype.NAME:
        fields = store.fielddefs[detail][1]
        if not isinstance(value, dict):
            value = {name: getattr(value, name) for name, _ in fields}
        assert detail in TIMES or list(value) == [name for name, _ in fields]
        return [canonical(store, x, y) for (_, x), y in zip(fields, value.values(), strict=True)]
    if kind != Nodetype.BASE:
        if isinstance(value, cbor2.CBORTag):
            value = numpy.frombuffer(value.value, TYPED_ARRAYS[value.tag])
        if isinstance(value, str):
            value = base64.b64decode(value, validate=True)
        return [canonical(store, detail[0], item) for item in value]
    if detail[0] in EXTREME:
        return None if value is None or math.isnan(value) else struct.pack("d", value)
    return value


def without_infinities(value):
    if isinstance(value, list):
        return [without_infinities(item) for item in value]
    return None if isinstance(value, bytes) and math.isinf(*struct.unpack("d", value)) else value


def with_base64(message):
    if isinstance(message.get("data"), list):
        return message | {"data": base64.b64encode(bytes(message["data"])).decode()}
    return message


@pytest.mark.parametrize("version", [1, 2])
def test_every_encoding_keeps_every_bit(yoke, join, version):
    address, store = start(yoke, {"objects": {"box": cube()}}, ros=version), store_for(version)
    peers = {compression: join(address) for compression in ("none", "cbor", "cbor-raw")}
    talker, chance = join(address), random.Random(version)
    for type in store.fielddefs:
        talker.send("advertise", topic=type, type=type, id=type)
    types = sorted(store.fielddefs.keys() - {status["id"] for status in talker.settle()})
    assert len(types) == TYPE_COUNT[version]
    decode = store.deserialize_ros1 if version == 1 else store.deserialize_cdr
    for type in types:
        node, topic = (Nodetype.NAME, type), f"/{type}"
        for compression, peer in peers.items():
            peer.subscribe(topic, compression=compression)
        for turn in range(8):
            message = random_value(chance, store, node)
            sent = {
                "op": "publish",
                "topic": topic,
                "msg": with_base64(message) if turn & 1 else message,
            }
            talker.socket.send(json.dumps(sent, ensure_ascii=bool(turn & 2)))
            expected = canonical(store, node, message)
            text = json.loads(peers["none"].socket.recv(30), parse_int=float)  # which keeps -0
            assert canonical(store, node, text["msg"]) == without_infinities(expected), message
            assert canonical(store, node, peers["cbor"].next(topic)) == expected, message
            raw = decode(peers["cbor-raw"].next(topic)["bytes"], type)
            assert canonical(store, node, raw) == expected, message
