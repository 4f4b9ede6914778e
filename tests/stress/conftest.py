"""A `yoke run` with every adapter, clients for it, and a way to print figures."""

import contextlib
import signal
import time
from array import array
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pclick
import pytest
import storm
import zmq
from pytest import approx
from ros import Peer, seconds
from websockets.exceptions import WebSocketException

from harness import EXAMPLES, FIXTURES, YOKE, wait_until

ADAPTERS = {"click", "rosbridge", "optics", "motor", "record", "view"}


@pytest.fixture
def report(capsys):
    def show(text):
        if storm.LONG:
            with capsys.disabled():
                print(f"\n  {text}", end=" ")

    return show


class FullRun:
    """Click has the robot's elbow, and an FMU a pendulum; the claim "robot" is left to the test."""

    def __init__(self, yoke):
        self.yoke = yoke
        self.temporary = yoke.folder / "temporary"
        self.temporary.mkdir()
        yoke.environment["TMPDIR"] = str(self.temporary)
        yoke.environment.pop("YOKE_ROS_TOKEN", None)
        self.recording = yoke.folder / "run.mcap"
        self.log = yoke.folder / "run.log"
        self.scene = yoke.scene(self.describe())
        self.run = None
        self.threads = ThreadPoolExecutor(8)
        self.over = Event()
        self.context = zmq.Context()

    def describe(self):
        scene = storm.scene(self.yoke, camera=True)
        pendulum = {"model": str(FIXTURES / "pendulum.urdf"), "position": [0, -9, 0]}
        scene["objects"]["pendulum"] = pendulum | {"controls": {"hinge": "effort"}}
        motor = {
            "file": str(EXAMPLES / "motor.fmu"),
            "parameters": {"u": 1},
            "inputs": {"w": "pendulum/joints/velocity[hinge]"},
            "outputs": {"tau": "pendulum/control[hinge]"},
        }
        adapters = {
            "click": {"addr": "tcp://127.0.0.1:*", "objects": "robot/elbow", "period": 2**-7},
            "rosbridge": {"listen": "127.0.0.1:0"},
            "view": {"listen": "127.0.0.1:0", "open": False},
            "optics": {"threads": 1},
        }
        return scene | {"fmus": {"motor": motor}, "adapters": adapters}

    def start(self, *flags):
        self.recording.unlink(missing_ok=True)
        self.over.clear()
        command = YOKE, "run", self.scene, "--quiet", "--record", self.recording, *flags
        with self.log.open("w") as log:
            streams = {"stdin": None, "stdout": log, "stderr": log}
            self.run = self.yoke.spawn(*command, start_new_session=True, **streams)

    def adapters(self, sim):
        """Those that are ready, by name."""
        everyone = sim.status().participants
        return {x.name: x for x in everyone if x.address is not None and storm.live_process(x.pid)}

    def await_adapters(self, sim):
        def ready():
            assert self.run.poll() is None, self.log.read_text()
            return set(self.adapters(sim)) >= ADAPTERS

        wait_until(ready, 60)

    def each_start_of(self, name):
        """Yields the adapter each time that it is ready, until the test is over."""
        sim = storm.inspect(self.yoke)
        while not self.over.wait(0.005):
            if adapter := self.adapters(sim).get(name):
                yield adapter

    def await_end(self):
        """Nothing may be left but the segment of a kernel that was killed."""
        self.run.wait(60)
        with contextlib.suppress(AssertionError):
            wait_until(lambda: not storm.session_processes(self.run))
        assert storm.session_processes(self.run) == []
        assert list(self.temporary.iterdir()) == []

    def control_by_click(self, adapter, track, is_lost):
        """A controller that is a function of the last reply alone, which it keeps by time. Returns
        the server's error, or None once `is_lost`. Giving up after a time-out instead could leave
        a second Control on its way."""
        make = pclick.MessageFactory
        with self.context.socket(zmq.REQ) as socket:
            socket.linger, socket.reconnect_ivl = 0, -1
            socket.connect(adapter.address)
            request, is_faulted = make.create_sensorrequestmessage(), False
            while not self.over.is_set():
                with contextlib.suppress(zmq.Again):
                    socket.send(request.SerializeToString(), zmq.DONTWAIT)
                while not socket.poll(10):
                    if is_lost() or self.over.is_set():
                        return None
                reply = pclick.MessageSerializer.from_bytes(socket.recv())
                if isinstance(reply, pclick.ErrorMessage):
                    if "a reset brings it back" not in reply.errormessage:
                        return reply.errormessage
                    self.over.wait(0.01)
                    request, is_faulted = make.create_sensorrequestmessage(), True
                    continue
                if isinstance(reply, pclick.ResetMessage):
                    track.append({})
                    request, is_faulted = make.create_sensorrequestmessage(), False
                    continue
                now, objects = reply.simVars.simulatedTime, reply.objects
                angles = [*objects["robot"].angleSensors, *objects["pendulum"].angleSensors]
                # A fault can stop time within a period, where no other run is sampled.
                assert is_faulted or track[-1].setdefault(now, angles) == angles
                request = make.create_controlmessage()
                speed = objects["robot"].angularVelocitySensors[1]
                request.objects["robot"].values.append(now % 1 - 3 * angles[1] - speed)
        return None

    def watch_by_rosbridge(self, adapter, images):
        """Counts whole depth images until the connection is lost."""
        with contextlib.suppress(OSError, WebSocketException):
            peer = Peer.to(adapter.address, close_timeout=0.1, open_timeout=60)
            with contextlib.closing(peer.socket):
                peer.send("subscribe", topic="/rig/camera/depth", compression="cbor")
                while not self.over.is_set():
                    image = peer.next("/rig/camera/depth")
                    depths = array("f", image["data"])
                    distance = storm.WALL_DISTANCE + seconds(image["header"]["stamp"])
                    assert [min(depths), max(depths)] == approx([distance] * 2, abs=0.005)
                    images.append(time.monotonic())

    def close(self):
        self.over.set()
        for process in storm.session_processes(self.run) if self.run else ():
            storm.send(process.pid, signal.SIGKILL)
        self.threads.shutdown()
        self.context.term()


@pytest.fixture
def full_run(yoke):
    made = FullRun(yoke)
    yield made
    made.close()
