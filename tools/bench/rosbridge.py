"""Clouds as JSON against bare libwebsockets, and the UAV fixture in real time."""

import json
import math
import socket
import statistics
import subprocess
import time

from websockets.sync.client import ClientConnection, connect

from common import ENVIRONMENT, PROGRAMS, ROOT, YOKE, run, show

HANDSHAKE = (
    b"GET / HTTP/1.1\r\nHost: 127.0.0.1\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
)
CLOUDS = 1000
FLIGHT_SECONDS = 6
IMAGE, CLOUD = "/sim/camera/compressed", "/sim/velodyne_points"


def microseconds_a_cloud(sender: str) -> float:
    """The reader only takes the bytes from its socket, so that the sender sets the pace."""
    with subprocess.Popen(
        [PROGRAMS / "rosbridge_clouds", sender], stdout=subprocess.PIPE
    ) as server:
        assert server.stdout
        port, size = map(int, server.stdout.readline().split())
        with socket.create_connection(("127.0.0.1", port), timeout=30) as reader:
            reader.sendall(HANDSHAKE)
            buffer, left = bytearray(1 << 20), CLOUDS * size
            reader.recv_into(buffer)
            if not buffer.startswith(b"HTTP/1.1 101"):
                server.kill()
                raise RuntimeError(f"the {sender} server refused: {buffer.splitlines()[0]!r}")
            began = time.perf_counter()
            while left > 0:
                left -= reader.recv_into(buffer) or left
            return (time.perf_counter() - began) / CLOUDS * 1e6


def announced_address() -> str:
    for _ in range(200):
        time.sleep(0.1)
        dump = subprocess.run([YOKE, "dump", "--json"], env=ENVIRONMENT, capture_output=True)
        for participant in json.loads(dump.stdout or "{}").get("participants", []):
            if (participant["address"] or "").startswith("ws://"):
                return str(participant["address"])
    raise RuntimeError("the adapter did not start")


def fly(bridge: ClientConnection) -> dict[str, int]:
    """Circles the town at 50 fixes a second, and counts what comes back after the first second."""
    counts = {IMAGE: 0, CLOUD: 0}
    for topic in counts:
        bridge.send(json.dumps({"op": "subscribe", "topic": topic}))
    began = time.monotonic()
    for tick in range(-50, FLIGHT_SECONDS * 50):
        angle = tick / 150
        fix = {"latitude": 55.7544426 + math.sin(angle) * 3e-4, "altitude": 16}
        fix["longitude"] = 48.742684 + math.cos(angle) * 5e-4
        gimbal = {"vector": {"y": 25, "z": 270 - math.degrees(angle)}}
        for topic, message in ("/sim/gps_position", fix), ("/sim/gimbal_angle", gimbal):
            bridge.send(json.dumps({"op": "publish", "topic": topic, "msg": message}))
        while (left := began + (tick + 51) / 50 - time.monotonic()) > 0:
            try:
                counts[json.loads(bridge.recv(left))["topic"]] += tick >= 0
            except TimeoutError:
                break
    return counts


def fly_the_fixture() -> list[bool]:
    bridge = f"{YOKE} rosbridge --listen 127.0.0.1:0"
    command = [YOKE, "run", ROOT / "fixtures/uav.yaml", "--quiet", "--no-adapters"]
    command += ["--with", f"{YOKE} optics", "--with", bridge]
    with subprocess.Popen(list(map(str, command)), env=ENVIRONMENT) as simulation:
        try:
            with connect(announced_address(), proxy=None, max_size=None) as connection:
                first, began = json.loads(run([YOKE, "dump", "--json"])), time.monotonic()
                counts = fly(connection)
                last, ended = json.loads(run([YOKE, "dump", "--json"])), time.monotonic()
        finally:
            simulation.terminate()
    milliseconds = FLIGHT_SECONDS * 1000
    return [
        show(
            "UAV: a simulated second", (ended - began) / (last["time"] - first["time"]), "s", 1.01
        ),
        show("UAV: between images, received", milliseconds / max(counts[IMAGE], 1), "ms", 34),
        show("UAV: between clouds, received", milliseconds / max(counts[CLOUD], 1), "ms", 102),
    ]


def measure() -> list[bool]:
    rounds = [(microseconds_a_cloud("yoke"), microseconds_a_cloud("bare")) for _ in range(9)]
    ours, bare = map(statistics.median, zip(*rounds, strict=True))
    return [show("JSON cloud; bare libwebsockets", ours, "µs", 2, bare), *fly_the_fixture()]
