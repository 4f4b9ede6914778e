"""Bad requests and bad settings."""

import math
import random
import socket

import pclick
import pytest
import zmq

from harness import YOKE, values
from puppet import Puppet
from robots import wheel

LEFT, RIGHT = [0.1] * 7, [0.1] * 8
LIMIT = 1 << 20
CONTROL_TYPE = b"\x08\x02"


def test_a_bad_request_names_its_cause_and_changes_nothing(yoke, click):
    client = click.start(click.two_arms())
    closed = {"values": LEFT, "controlEvents": {"gripper": True}}
    good = click.control(left=closed, right=RIGHT).SerializeToString()
    cases = [
        (click.control(left=closed, right=LEFT), "'right' got 7 values; expected 8"),
        (click.control(left=closed, right={}), "'right' got 0 values"),
        (click.control(left=closed), "'right' is missing"),
        (click.control(left=closed, rihgt=RIGHT), "did you mean 'right'?"),
        (click.control(left=closed, right=RIGHT, box=[1]), "'box' got 1 values; expected 0"),
        (click.control(left=closed, **{"right\0x": RIGHT}), "no object named"),
        (click.control(left=closed, right=[*LEFT, math.nan]), "'finger1' of 'right' is NaN"),
        (click.control(left=closed, right=[-math.inf, *LEFT]), "'joint1' of 'right' is infinite"),
        (click.control(left=closed, right={"angles": RIGHT}), "send values"),
        (click.control(left=closed | {"controlEvents": {"griper": True}}), "mean 'gripper'?"),
        (click.control(**{"é" * 999 + "x": LEFT}), "no object named"),
        (good.replace(b"right", b"ri\xff\xfet"), "no object named 'ri??t'"),
        (CONTROL_TYPE + b"\x12\x00", "no object named ''"),
        (CONTROL_TYPE + b"\x12\x06\x0a\x04left", "'left' got 0 values"),
        (CONTROL_TYPE + b"\x12\x00" * 400_000, "too many fields"),
        (good[:-1], "cut short"),
        (b"\x08\x05\x1a\x09x", "cut short"),
        (b"hello", "malformed"),
        (pclick.MessageFactory.create_handshake(), "type 1 is not a request"),
        (pclick.MessageFactory.create_sensormessage(), "type 3 is not a request"),
        (b"\x08\x63", "type 99 is not a request"),
    ]
    before = client.sense()
    for request, cause in cases:
        assert cause in client.ask(request, "Error").errormessage
    client.socket.send_multipart([good, b"more"])
    assert "2 parts" in client.receive("Error").errormessage
    assert client.sense() == before
    assert client.control(left=LEFT, right=RIGHT).simVars.simulatedTime == 0.002
    assert values(yoke.dump(), "left/control") == [*LEFT, 0]


def test_the_last_entry_for_an_object_counts(yoke, click):
    first, last = (click.control(robot=x).SerializeToString() for x in ([1, 2, 3], [7]))
    reply = click.start(wheel(yoke)).ask(first + last, "Sensor")
    assert reply.objects["robot"].torqueSensors == [7]


def test_damaged_requests_never_end_the_adapter(click):
    client, chance = click.start(click.two_arms()), random.Random(1)
    pid = click.adapter()["pid"]
    left = {"values": LEFT, "controlEvents": {"gripper": True}}
    good = click.control(left=left, right=RIGHT, box={}).SerializeToString(deterministic=True)
    requests = [good[:size] for size in range(len(good))]
    for _ in range(3000):
        damaged = bytearray(good)
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(CONTROL_TYPE), len(damaged))
            damaged[at : at + chance.randint(0, 2)] = chance.randbytes(chance.randint(0, 2))
        requests.append(bytes(damaged))
    for request in requests:
        client.socket.send(request)
        client.recv()
    client.reset()
    client.ask(good, "Sensor")
    assert click.adapter()["pid"] == pid


def padded(request, size):
    """Grows a request by a field that the schema does not know."""
    room = size - len(request) - 4
    return (
        request + bytes([0x7A, room & 127 | 128, room >> 7 & 127 | 128, room >> 14]) + bytes(room)
    )


def test_a_request_above_the_limit_loses_its_connection(yoke, click):
    client, request = click.start(wheel(yoke)), click.control(robot=[1]).SerializeToString()
    client.ask(padded(request, LIMIT), "Sensor")
    with client.socket.get_monitor_socket(zmq.EVENT_DISCONNECTED) as monitor:
        client.socket.send(padded(request, LIMIT + 1))
        assert monitor.poll(30_000)
        client.socket.disable_monitor()
    assert click.connect().control(robot=[1]).simVars.simulatedTime == 0.002


def test_strangers_on_the_port_do_no_harm(yoke, click):
    client = click.start(wheel(yoke))
    port = int(click.adapter()["address"].split(":")[-1])
    with socket.create_connection(("127.0.0.1", port)) as browser:
        browser.sendall(b"GET / HTTP/1.1\r\n\r\n")
    dealer, request = click.dealer(), click.control(robot=[1]).SerializeToString()
    for no_way_back in ([request], [b""], [b"hop"] * 20 + [b"", request]):
        dealer.send_multipart(no_way_back)
    dealer.send_multipart([b"hop", b"", b""])
    assert dealer.recv_multipart()[:2] == [b"hop", b""]
    assert client.control(robot=[1]).simVars.simulatedTime == 0.001


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ('addr: "5555"', "expected tcp://HOST:PORT or ipc://PATH"),
        ('addr: "tcp://127.0.0.1"', "is not an address"),
        ('addr: "tcp://127.0.0.1:65536"', "is not an address"),
        ('addr: "tcp://127.0.0.1:0x"', "is not an address"),
        ('addr: "ipc://no/such/folder"', "cannot listen"),
        ('addr: "ipc://scene.yaml"', "the path is in use"),
        ("objects: [robto]", "did you mean 'robot'?"),
        ("period: 0.0015", "whole number of 0.001 s steps"),
        ("perod: 1", "period"),
    ],
)
def test_a_bad_setting_is_reported_with_its_line(yoke, setting, message):
    wheel(yoke)
    address = "" if setting.startswith("addr") else '    addr: "tcp://127.0.0.1:*"\n'
    text = f"objects: {{robot: {{model: robot.urdf}}}}\nadapters:\n  click:\n    {setting}\n"
    scene = yoke.write("scene.yaml", text + address)
    errors = yoke("run", scene, status=2).stderr
    assert "scene.yaml:4: " in errors and message in errors
    assert scene.exists()


@pytest.mark.parametrize("address", ["tcp://localhost:*", "ipc://click.ipc"])
def test_an_address_in_use_is_left_to_its_owner(yoke, click, monkeypatch, address):
    monkeypatch.chdir(yoke.folder)
    click.start(wheel(yoke), addr=address)
    taken = click.adapter()["address"]
    assert taken.startswith(("tcp://127.0.0.1:", "ipc://"))
    assert "in use" in yoke("click", "--addr", taken, status=2).stderr
    click.connect().control(robot=[1])


def test_what_another_controller_holds_cannot_be_served(yoke):
    yoke.start(wheel(yoke))
    Puppet(yoke, "robot")
    done = yoke.execute(YOKE, "click", "--addr", "tcp://127.0.0.1:*", status=2)
    assert "'robot' is claimed by puppet" in done.stderr
