"""Where the server listens, whom it lets in, and what it says of bad settings."""

import http.client
import subprocess
import sys
from pathlib import Path

import pytest
from ros import start
from websockets.exceptions import InvalidStatus

from harness import ROOT, YOKE
from robots import cube

SCENE = {"objects": {"box": cube()}}


def status_of(join, address, **options):
    try:
        join(address, **options).settle()
    except InvalidStatus as refusal:
        return refusal.response.status_code
    return 101


def test_it_binds_loopback_alone(yoke):
    port = int(start(yoke, SCENE).rsplit(":", 1)[1])
    tables = [x.read_text() for x in Path("/proc/net").glob("tcp*")]
    rows = [line.split() for table in tables for line in table.splitlines()]
    bound = [row[1] for row in rows if row[1].endswith(f":{port:04X}") and row[3] == "0A"]
    assert bound == [f"0100007F:{port:04X}"]


def test_pages_from_another_origin_are_refused_unless_allowed(yoke, join):
    address = start(yoke, SCENE, allow_origin=["https://friend.example"])
    own = address.replace("ws:", "http:")
    expected = {None: 101, own: 101, "https://friend.example": 101, "null": 403}
    expected |= {"https://friend.example.org": 403, "http://127.0.0.1:1": 403}
    assert {origin: status_of(join, address, origin=origin) for origin in expected} == expected


def test_a_page_whose_name_points_at_loopback_is_refused(yoke):
    connection = http.client.HTTPConnection(start(yoke, SCENE)[5:], timeout=30)
    headers = {"Host": "rebound.example", "Origin": "http://rebound.example"}
    headers |= {"Upgrade": "websocket", "Connection": "Upgrade", "Sec-WebSocket-Version": "13"}
    connection.request("GET", "/", headers=headers | {"Sec-WebSocket-Key": "A" * 22 + "=="})
    assert connection.getresponse().status == 403


def test_a_token_is_asked_for_once_there_is_one(yoke, join):
    yoke.environment["YOKE_ROS_TOKEN"] = "sesame"
    address = start(yoke, SCENE)
    expected = {"": 401, "?token=sesam": 401, "?token=sesamesesame": 401, "?a=b&token=sesame": 101}
    assert {query: status_of(join, f"{address}/{query}") for query in expected} == expected
    assert status_of(join, address, additional_headers={"Authorization": "Bearer sesame"}) == 101


IN_NAMESPACE = """
import fcntl, socket, struct, subprocess, sys
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 1))  # SIOCSIFFLAGS: up
sys.exit(subprocess.run(sys.argv[1:]).returncode)
"""

TRY_TOKEN = """
from websockets.exceptions import InvalidStatus
from ros import Peer
Peer.to("ws://127.0.0.1:9090/?token=sesame").socket.close()
try:
    Peer.to("ws://127.0.0.1:9090").socket.close()
except InvalidStatus as refusal:
    print(refusal.response.status_code)
"""


def test_any_other_address_needs_a_token(yoke):
    """In a network namespace that has nothing but loopback."""
    alone = ["unshare", "--net", sys.executable, "-c", IN_NAMESPACE]
    if subprocess.run([*alone, "true"], capture_output=True, check=False).returncode:
        pytest.skip("needs the right to make a network namespace")
    yoke.environment["PYTHONPATH"] = str(ROOT / "tests/support")
    scene = yoke.scene(SCENE | {"adapters": {"rosbridge": {"listen": "0.0.0.0:9090"}}})
    command = [*alone, YOKE, "run", scene, "--", sys.executable, "-c", TRY_TOKEN]
    assert "YOKE_ROS_TOKEN" in yoke.execute(*command, status=2).stderr
    yoke.environment["YOKE_ROS_TOKEN"] = "sesame"
    assert yoke.execute(*command).stdout == "401\n"


def test_pages_are_served_from_their_folder_only(yoke):
    yoke.write("site/index.html", "<p>hello")
    yoke.write("outside.html", "not for the web")
    address = start(yoke, SCENE, pages="site")

    def get(path):
        connection = http.client.HTTPConnection(address[5:], timeout=30)
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read()

    assert get("/") == (200, b"<p>hello")
    assert get("/../outside.html")[0] in (403, 404)


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"listen": "127.0.0.1"}, "HOST:PORT"),
        ({"time": "real"}, "sim, source or follow"),
        ({"token": "two words"}, "without spaces"),
        ({"ros": 3}, "1 or 2"),
        ({"vehicle": "bx"}, "did you mean 'box'"),
        ({"actuators": ["a"]}, "no vehicle"),
        ({"rename": "/clok=/time"}, "did you mean '/clock'"),
        ({"rename": "/clock"}, "OLD=NEW"),
        ({"connect": "ws://127.0.0.1:1"}, "choose one"),
    ],
)
def test_a_bad_setting_is_named_with_its_line(yoke, settings, complaint):
    scene = yoke.scene(SCENE | {"adapters": {"rosbridge": {"listen": "127.0.0.1:0"} | settings}})
    errors = yoke("run", scene, status=2).stderr
    assert complaint in errors and "scene.yaml:" in errors


def test_topics_can_be_chosen_and_renamed(yoke, join):
    renames = ["/clock=/sim/clock", "/sim/step=/advance"]
    peer = join(start(yoke, SCENE, rename=renames, topics=["/sim/*", "/tf"]))
    assert peer.call("/rosapi/topics")["topics"] == ["/sim/clock", "/tf"]
    assert peer.call("/advance")["success"]
