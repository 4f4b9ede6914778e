"""Past each limit, with the adapter under caps: a refusal, while another client steps on."""

import contextlib
import json
import socket

import pytest
from crowd import crowd, is_spinning, next_log_line, read_to_end
from ros import announced
from websockets.exceptions import InvalidStatus

from caps import caps
from harness import YOKE, wait_until
from robots import cube

MIB = 1 << 20
HOUR = 3_600_000
IMAGE = "sensor_msgs/CompressedImage"
PING, PONG = b"\x89\x80\0\0\0\0", b"\x8a\0"
UPGRADE = (
    b"GET / HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
)


class Server:
    def __init__(self, yoke, join, *limits):
        yoke.run = yoke.start({"objects": {"box": cube()}})
        self.process = yoke.spawn(
            *caps(mappings=2), *limits, YOKE, "rosbridge", "--listen", "127.0.0.1:0"
        )
        self.address = announced(yoke)["address"]
        self.bystander = join(self.address)

    @contextlib.contextmanager
    def deaf(self, count):
        """WebSockets that read nothing after the handshake."""
        with crowd(self.address, count) as connections:
            for connection in connections:
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 16)
                connection.sendall(UPGRADE)
                assert b" 101 " in connection.recv(4096)
            yield connections


@pytest.fixture
def server(yoke, join):
    made = Server(yoke, join)
    yield made
    made.bystander.step(3)
    assert yoke.dump()["step"] == 3


def frame(text, final=True):
    """Of RFC 6455, with a mask of zeros."""
    sizes = (len(text) | 128,), (254, *len(text).to_bytes(4)[2:]), (255, *len(text).to_bytes(8))
    head = sizes[(len(text) > 125) + (len(text) > 65535)]
    return bytes([0x81 if final else 1, *head, 0, 0, 0, 0]) + text.encode()


def said(op, **members):
    return frame(json.dumps({"op": op, **members}))


def large_image(topic):
    text = json.dumps({"op": "publish", "topic": topic, "msg": {"data": "?"}})
    return frame(text.replace("?", "A" * (12 * MIB)))


def complaint(peer):
    [status] = peer.settle()
    return status["msg"]


def is_welcome(join, address):
    with contextlib.suppress(InvalidStatus, ConnectionError):
        return not join(address).settle()


def test_a_client_past_the_limit_is_told_so_until_another_leaves(server, join):
    with server.deaf(63), pytest.raises(InvalidStatus, match="503"):
        join(server.address)
    wait_until(lambda: is_welcome(join, server.address))


def test_so_is_a_connection_that_has_not_said_anything(server, join):
    with crowd(server.address, 512) as connections:
        assert b" 503 " in read_to_end(connections[-1])
        connections[-2].sendall(UPGRADE)
        assert b" 101 " in connections[-2].recv(4096)
        assert not server.bystander.settle()
    wait_until(lambda: is_welcome(join, server.address))


def test_without_descriptors_new_clients_wait_and_nothing_spins(yoke, join):
    server = Server(yoke, join, "--nofile=40")
    server.bystander.step()
    with crowd(server.address, 50):
        assert "Too many open files" in next_log_line(server.process)
        assert not is_spinning(server.process.pid)
        server.bystander.step()
    join(server.address).step()


def test_topics_and_subscriptions_are_counted(server, join):
    peer = join(server.address)
    for number in range(257):
        peer.send("advertise", topic=f"/t{number}", type="std_msgs/Bool")
    assert "256 topics" in complaint(peer)
    for number in range(33):
        peer.send("subscribe", topic="/t0", id=number)
    assert "32 subscriptions" in complaint(peer)


def test_a_short_message_cannot_grow_without_bound(server, join):
    peer = join(server.address)
    peer.subscribe("/many", type="tf2_msgs/TFMessage", compression="cbor-raw")
    assert "the limit is 65536" in peer.refusal("/many", {"transforms": [{}] * 500_000})
    peer.publish("/many", {"transforms": [{}] * 65536})
    assert peer.next("/many")["bytes"][4:8] == (65536).to_bytes(4, "little")
    assert "64 keys" in peer.refusal("/many", dict.fromkeys(range(500_000), 0))


def test_fragments_are_held_to_the_size_of_a_message(server, join):
    peer = join(server.address)
    for number in range(2):
        peer.send("fragment", id="f", num=number, total=3, data=" " * (9 * MIB))
    assert "too large" in complaint(peer)


def test_unfinished_messages_share_a_budget_that_spares_small_ones(server):
    peer, large = server.bystander, {"data": "x" * MIB}
    peer.send("advertise", topic="/chat", type="std_msgs/String")

    def complaints():
        peer.publish("/chat", large)
        return [status["msg"] for status in peer.settle()]

    with server.deaf(16) as hoarders:
        for hoarder in hoarders:
            hoarder.sendall(frame(" " * (8 * MIB - 1000), final=False) + PING)
            assert hoarder.recv(2) == PONG
        assert "128 MiB of messages unfinished" in complaints()[0]
        peer.publish("/chat", {"data": "x" * (MIB // 5)})
        assert not peer.settle()
    wait_until(lambda: not complaints())


def test_many_small_messages_wait_cheaply(server):
    peer, topics = server.bystander, [f"/t{number}" for number in range(130)]
    for topic in topics:
        peer.subscribe(topic, type="std_msgs/Bool", throttle_rate=HOUR, queue_length=1000)
    peer.socket.socket.sendall(b"".join(said("publish", topic=x, msg={}) for x in topics) * 1000)
    assert not peer.settle()


def test_the_newest_messages_of_many_topics_are_dropped_too(yoke, server):
    peer = server.bystander
    for number in range(20):
        topic = f"/t{number}"
        peer.subscribe(topic, type=IMAGE, throttle_rate=HOUR, queue_length=1)
        peer.publish(topic, {})
        peer.next(topic)
        peer.socket.socket.sendall(large_image(topic))
    assert not peer.settle()
    wait_until(lambda: announced(yoke)["drops"])


def test_clients_that_leave_too_much_unread_are_cut_off(server):
    with server.deaf(20) as sleepers:
        for number, sleeper in enumerate(sleepers):
            topic = f"/t{number}"
            sleeper.sendall(said("subscribe", topic=topic, type=IMAGE) + large_image(topic))
        assert "256 MiB unread" in next_log_line(server.process)


def test_a_large_message_reaches_each_subscriber_whole(server, join):
    peers = [join(server.address) for _ in range(3)]
    message = {"data": "".join(f"{number}é" for number in range(500_000))}
    for peer in peers:
        peer.subscribe("/chat", type="std_msgs/String")
    server.bystander.publish("/chat", message)
    assert all(peer.next("/chat") == message for peer in peers)
