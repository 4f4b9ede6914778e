"""A Click round trip with a physics step, against servers that do no physics."""

import contextlib
import json
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import pclick  # type: ignore[import-untyped]

from common import ENVIRONMENT, PROGRAMS, YOKE, Command, arm_scene, run, show

ROUNDS = 15
WARM_UP_TRIPS, TIMED_TRIPS = 200, 2000
ROUND_TRIP = PROGRAMS / "click_round_trip"

CONTROL = pclick.MessageFactory.create_controlmessage()
CONTROL.objects["arm"].values.extend([0.3] * 7)


@contextlib.contextmanager
def serving(command: Command) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(command, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server
        finally:
            server.terminate()


def first_line(server: subprocess.Popen[str]) -> str:
    assert server.stdout
    return server.stdout.readline()


@contextlib.contextmanager
def yoke_server(folder: Path) -> Iterator[str]:
    """Yields the adapter's address. `yoke run` starts the dump once the adapter listens."""
    path = arm_scene(folder, gripper=False)
    scene = json.loads(path.read_text())
    scene["objects"]["arm"]["controls"] = {f"joint{n}": "position" for n in range(1, 8)}
    path.write_text(json.dumps(scene | {"adapters": {"click": {"addr": "tcp://127.0.0.1:*"}}}))
    dump_and_stay: Command = ["sh", "-c", '"$0" dump --json && exec sleep 3600', YOKE]
    with serving([YOKE, "run", "--quiet", path, "--", *dump_and_stay]) as server:
        yield json.loads(first_line(server))["participants"][0]["address"]


def time_c_client(address: str, request: Path) -> tuple[float, str]:
    microseconds, reply_size = run([ROUND_TRIP, "ask", address, request]).split()
    return float(microseconds), reply_size


def against_echo(address: str, request: Path) -> bool:
    request.write_bytes(CONTROL.SerializeToString())
    ours, theirs = [], []
    with serving([ROUND_TRIP, "echo", time_c_client(address, request)[1]]) as echo:
        echo_address = first_line(echo).strip()
        for _ in range(ROUNDS):
            ours.append(time_c_client(address, request)[0])
            theirs.append(time_c_client(echo_address, request)[0])
    return show(
        "C client; an echo that waits alike",
        statistics.median(ours),
        "us",
        1.3,
        statistics.median(theirs),
    )


def time_pclick(address: str) -> float:
    client = pclick.Client()
    client.socket.rcvtimeo = 30_000
    client.connect(address)
    began = 0.0
    for trip in range(-WARM_UP_TRIPS, TIMED_TRIPS):
        if trip == 0:
            began = time.perf_counter()
        client.send(CONTROL)
        if client.recv().messageType != pclick.SensorMessageType:
            sys.exit(f"{address} did not answer with a SensorMessage")
    elapsed = time.perf_counter() - began
    client.stop()
    return 1e6 * elapsed / TIMED_TRIPS


def time_demo_server() -> float:
    """The demo server busy-waits, so it runs only while it is being timed."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"tcp://127.0.0.1:{free.getsockname()[1]}"
    with serving([sys.executable, "-m", "pclick.demo.server", "--addr", address]):
        return time_pclick(address)


def against_demo_server(address: str) -> bool:
    rounds = [(time_pclick(address), time_demo_server()) for _ in range(ROUNDS)]
    ours, theirs = (statistics.median(side) for side in zip(*rounds, strict=True))
    return show("pclick, against Click's demo server", ours, "us", 1, theirs)


def measure() -> list[bool]:
    with tempfile.TemporaryDirectory() as folder, yoke_server(Path(folder)) as address:
        return [against_echo(address, Path(folder, "request")), against_demo_server(address)]
