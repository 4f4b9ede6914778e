"""The rosbridge v2 protocol, as a server."""

import base64
import io
import json
import math
import time

import pytest
from PIL import Image
from ros import header, start

from robots import cube

STRING, JPEG = "std_msgs/String", "sensor_msgs/CompressedImage"


@pytest.fixture
def address(yoke):
    return start(yoke, {"objects": {"box": cube()}})


@pytest.fixture
def peer(address, join):
    return join(address)


def loop_back(peer, topic, type, **members):
    peer.send("advertise", topic=topic, type=type)
    peer.subscribe(topic, **members)


def test_clients_hear_each_other_until_they_unsubscribe(address, join):
    talker, listener = join(address), join(address)
    listener.subscribe("chat", type="std_msgs/msg/String", id="a")
    listener.subscribe("/chat", id="b")
    talker.send("advertise", topic="/chat", type=STRING)
    for id in "ab":
        talker.publish("/chat", {"data": id})
        assert listener.next("/chat") == {"data": id}
        listener.send("unsubscribe", topic="/chat", id=id)
        assert not listener.settle()
    talker.publish("/chat", {"data": "c"})
    assert not talker.settle() and not listener.settle() and not listener.unread
    talker.send("unadvertise", topic="/chat")
    assert "/chat" not in talker.call("/rosapi/topics")["topics"]


BAD = {
    "": "not text",
    "{": "bad JSON",
    '{"op": "publish"} x': "bad JSON near byte 18, at 'x'",
    "[1]": "not an object",
    "[" * 5000: "too large",
    "[" + "0," * 2**20 + "0]": "too large",
    " " * (17 << 20): "too large",
    '{"op": "publish", "op": "subscribe"}': "'op' is given twice",
    '{"op": "publish", "topic": "/clock", "msg": {"clock": {}, "clock": {}}}': "given twice",
    '{"op": "subscribe", "topic": "/clock\\u0000work"}': "has a NUL",
    '{"op": "subscribe", "topic": "/clock", "id": "\1"}': "bare control character",
    '{"OP": "publish"}': "'op' is missing",
    '{"op": "subscibe"}': "did you mean 'subscribe'",
    '{"op": "subscribe", "id": []}': "'id' is wrong",
    '{"op": "subscribe", "topic": "/clok"}': "did you mean '/clock'",
    '{"op": "subscribe", "topic": "/clock", "type": "std_msgs/Bool"}': "rosgraph_msgs/msg/Clock",
    '{"op": "subscribe", "topic": "/clock", "compression": "zip"}': "cbor-raw",
    '{"op": "subscribe", "topic": "/clock", "throttle_rate": -1}': "throttle_rate",
    '{"op": "subscribe", "topic": "/clock", "queue_length": "1"}': "queue_length",
    '{"op": "advertise", "topic": "/a", "type": "no/Such"}': "unknown type",
    '{"op": "advertise", "topic": "a b", "type": "std_msgs/Bool"}': "cannot name",
    '{"op": "publish", "topic": "/clock"}': "msg is null",
    '{"op": "publish", "topic": "/clock", "msg": {"clock": {"sec": 0.5}}}': "msg.clock.sec is 0.5",
    '{"op": "publish", "topic": "/clock", "msg": {"cloc": {}}}': "did you mean 'clock'",
    '{"op": "publish", "topic": "/box/odom", "msg": {"pose": {"covariance": [0]}}}': "expected 36",
    '{"op": "fragment", "data": "", "num": 0, "total": 2000000000}': "at most",
    '{"op": "fragment", "data": "", "num": 1, "total": 1}': "below",
    '{"op": "png", "data": "AAAA"}': "PNG",
    '{"op": "call_service", "service": "/sim/rest"}': "did you mean '/sim/reset'",
    '{"op": "call_service", "service": "/sim/step", "args": {"steps": -1}}': "whole number",
    '{"op": "call_service", "service": "/sim/step", "args": {"step": 9}}': "'steps'",
}


def test_a_bad_message_gets_a_status_and_changes_nothing(yoke, peer):
    before = peer.call("/rosapi/topics")
    for text, complaint in BAD.items():
        peer.socket.send(text)
        [status] = peer.settle()
        assert status["level"] == "error" and complaint in status["msg"], text[:80]
    assert [x["result"] for x in peer.unread] == [False] * 3
    assert peer.call("/rosapi/topics") == before and yoke.dump()["step"] == 0


def test_statuses_carry_the_id_and_obey_the_level(peer):
    expected = {"none": [], "error": [7], "warning": [7, "é"], "info": [7, "é", "fine"]}
    for level, ids in expected.items():
        peer.send("set_level", level=level)
        peer.send("dance", id=7)
        peer.send("unadvertise", topic="/clock", id="é")
        peer.send("subscribe", topic="/rosout", id="fine")
        assert [status["id"] for status in peer.settle()] == ids


def test_ids_come_back_as_they_were_sent(peer):
    for id in 2**53 + 1, -(2**63) - 1, 10**15, 10**40, 0, 0.1, "\x7f\x85é":
        call = {"op": "call_service", "service": "id", "args": {"id": 5}, "id": id}
        peer.socket.send(json.dumps(call, indent=1))
        for op in "service_response", "status":
            assert repr(peer.expect(op)["id"]) == repr(id)


@pytest.mark.parametrize(("version", "w"), [(1, 0), (2, 1)])
def test_what_is_left_out_has_the_default_of_ros_and_now_is_the_present(yoke, join, version, w):
    peer = join(start(yoke, {"objects": {"box": cube()}}, ros=version))
    peer.step(7)
    loop_back(peer, "/edges", "tf2_msgs/TFMessage")
    edges = [{}, {"header": {"stamp": "now"}, "transform": {"rotation": {"x": 0}}}]
    edges.append({"header": {"stamp": {"sec": 2}}, "transform": {"rotation": {"z": 1, "w": 0}}})
    peer.publish("/edges", {"transforms": edges})
    edges = peer.next("/edges")["transforms"]
    assert [[*x["header"]["stamp"].values()] for x in edges] == [[0, 7e6], [0, 7e6], [2, 0]]
    assert [x["transform"]["rotation"]["w"] for x in edges] == [w, w, 0]
    assert "expected builtin_interfaces/Time" in peer.refusal("/clock", {"clock": "soon"})


def test_later_subscribers_get_the_last_message_of_each_latching_publisher(address, join):
    def heard(topic, **members):
        late = join(address)
        late.subscribe(topic, **members)
        return [x["msg"] for x in late.unread]

    first, second, plain = join(address), join(address), join(address)
    for talker in first, second, plain:
        talker.send("advertise", topic="/chat", type=STRING, latch=talker is first)
        for data in "old", f"from {id(talker)}":
            talker.send("publish", topic="/chat", msg={"data": data}, latch=talker is second)
        assert not talker.settle()
    latched = [{"data": f"from {id(talker)}"} for talker in (first, second)]
    assert heard("/chat") == heard("/chat", compression="cbor") == latched
    first.send("unadvertise", topic="/chat")
    edge = {"header": header(1), "child_frame_id": "mine"}
    first.send("publish", topic="/tf_static", msg={"transforms": [edge]}, latch=True)
    assert not first.settle() and heard("/chat") == latched[1:]
    plain.subscribe("/tf_static")
    assert [len(plain.next("/tf_static")["transforms"]) for _ in range(2)] == [1, 0]


def test_latched_messages_have_a_limit(peer):
    for number in range(5):
        peer.send("advertise", topic=f"/big{number}", type=STRING, latch=True)
        peer.publish(f"/big{number}", {"data": "x" * (13 << 20)})
    [status] = peer.settle()
    assert "/big4: clients would have over 64 MiB" in status["msg"]
    peer.send("unadvertise", topic="/big0")
    peer.publish("/big4", {"data": "x" * (13 << 20)})
    assert not peer.settle()


def test_an_unknown_subprotocol_is_declined_and_the_client_served(address, join):
    for offered, chosen in (["a.v1"], None), (["a", "b"], None), (["a", "rosbridge"], "rosbridge"):
        peer = join(address, subprotocols=offered)
        assert peer.socket.subprotocol == chosen and not peer.settle()


def test_nan_is_read_bare_or_as_null_and_written_as_null(peer):
    loop_back(peer, "/imu", "sensor_msgs/Imu")
    numbers = [math.nan, None, math.inf, -math.inf, 0.1, 1 / 3, 5e-324, 1e308, -2]
    peer.publish("/imu", {"header": {"frame_id": "NaN"}, "orientation_covariance": numbers})
    message = peer.next("/imu")
    assert message["orientation_covariance"] == [None] * 4 + numbers[4:]
    assert message["header"]["frame_id"] == "NaN"


def test_bytes_are_the_same_as_a_list_or_in_base64(peer):
    loop_back(peer, "/image", JPEG)
    for data in [255, 216, 255], "/9j/":
        peer.publish("/image", {"data": data})
        assert peer.next("/image")["data"] == "/9j/"
    for size in (*range(100), 100_003):
        text = base64.b64encode(bytes(i * i // 7 % 256 for i in range(size))).decode()
        peer.publish("/image", {"data": text})
        assert peer.next("/image")["data"] == text
    assert "base64" in peer.refusal("/image", {"data": "a b"})
    assert "0 to 255" in peer.refusal("/image", {"data": [256]})


def test_json_is_read_from_binary_frames_and_split_frames(peer):
    text = json.dumps({"op": "call_service", "service": "rosapi/nodes"})
    for frames in text.encode(), [text[:5], "", text[5:]]:
        peer.socket.send(frames)
        assert peer.expect("service_response", service="rosapi/nodes")["result"]


@pytest.mark.parametrize("size", [1, 5, 64])
def test_fragments_go_both_ways(peer, size):
    loop_back(peer, "/chat", STRING, fragment_size=size)
    message = {"op": "publish", "topic": "/chat", "msg": {"data": 'é"€\\𝄞' * 9}}
    text = json.dumps(message)
    for number in 2, 0, 1:
        piece = text[number * 200 : (number + 1) * 200 if number < 2 else None]
        peer.send("fragment", id="f", num=number, total=3, data=piece)
    pieces = [peer.expect("fragment", num=0)]
    pieces += [peer.expect("fragment", num=i) for i in range(1, pieces[0]["total"])]
    assert json.loads("".join(x["data"] for x in pieces)) == message
    assert max(len(x["data"]) for x in pieces) <= size


def test_png_goes_both_ways(peer):
    loop_back(peer, "/chat", STRING, compression="png")
    message = {"op": "publish", "topic": "/chat", "msg": {"data": "pixels " * 50}}
    file = io.BytesIO()
    Image.frombytes("RGB", (20, 10), json.dumps(message).encode().ljust(600, b"\n")).save(
        file, "png"
    )
    peer.send("png", data=base64.b64encode(file.getvalue()).decode())
    image = Image.open(io.BytesIO(base64.b64decode(peer.expect("png")["data"])))
    assert json.loads(image.tobytes()) == message


def test_a_throttled_subscription_keeps_only_its_queue(address, join):
    talker, skipper, keeper = join(address), join(address), join(address)
    hour = 3_600_000
    skipper.subscribe("/n", type="std_msgs/Int32", throttle_rate=hour)
    keeper.subscribe("/n", throttle_rate=hour, queue_length=2)
    talker.publish("/n", {"data": 0})
    assert skipper.next("/n") == keeper.next("/n") == {"data": 0}
    for number in range(1, 10):
        talker.publish("/n", {"data": number})
    assert not talker.settle()
    for peer in skipper, keeper:
        assert not peer.settle() and not peer.unread
        peer.subscribe("/n", id="faster")
    talker.publish("/n", {"data": 10})
    assert skipper.next("/n")["data"] == 10
    assert [keeper.next("/n")["data"] for _ in range(3)] == [8, 9, 10]


def test_a_queue_drains_no_faster_than_the_throttle(peer):
    loop_back(peer, "/n", "std_msgs/Int32", throttle_rate=50, queue_length=5)
    began = time.monotonic()
    for number in range(5):
        peer.publish("/n", {"data": number})
    assert [peer.next("/n")["data"] for _ in range(5)] == list(range(5))
    assert time.monotonic() - began >= 0.2


def test_services_step_pause_and_reset(yoke, peer):
    peer.subscribe("/clock")
    peer.step(7)
    assert peer.unread[-1]["msg"] == {"clock": {"sec": 0, "nanosec": 7_000_000}}
    peer.send("call_service", service="/sim/step", args=[3])
    assert peer.call("/sim/pause") == {"success": True, "message": ""}
    assert (yoke.dump()["state"], yoke.dump()["step"]) == ("paused", 10)
    peer.call("/sim/resume")
    peer.call("/sim/reset")
    state = yoke.dump()
    assert (state["state"], state["step"], state["epoch"]) == ("waiting", 0, 1)


def test_rosapi_describes_the_graph(peer):
    def ask(name, **arguments):
        return peer.call(f"/rosapi/{name}", **arguments)

    assert "rcl_interfaces/msg/Log" in ask("topics_and_raw_types")["types"]
    assert ask("topic_type", topic="/box/odom") == {"type": "nav_msgs/msg/Odometry"}
    assert ask("topics_for_type", type="tf2_msgs/TFMessage") == {"topics": ["/tf", "/tf_static"]}
    assert ask("service_type", service="/sim/reset") == {"type": "std_srvs/srv/Trigger"}
    details = ask("node_details", node=ask("nodes")["nodes"][0])
    assert "/clock" in details["publishing"] and details["services"] == ask("services")["services"]
    joy = ask("message_details", type="sensor_msgs/Joy")["typedefs"][0]
    assert joy["fieldtypes"] == ["std_msgs/Header", "float32", "int32"]
    assert joy["fieldarraylen"] == [-1, 0, 0]
