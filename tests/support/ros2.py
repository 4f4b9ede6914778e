"""Runs real ROS 2 nodes beside a simulation. conftest.py hands out a Ros2 as `ros2`.

rclpy is not in pytest's own environment, so a node is a process. A test writes it as a function
that imports what it needs and takes a Peer (ros2_peer.py):

    def first_time(peer, topic):
        from rosgraph_msgs.msg import Clock
        return peer.first(Clock, topic).clock.sec

    yoke.start(scene, "--ros2")
    assert ros2.run(first_time, "/clock") == 0

Only the function's text goes to that process. Its arguments and its result go as JSON.
"""

import contextlib
import functools
import hashlib
import inspect
import json
import os
import socket
import sys
import textwrap
from pathlib import Path

from harness import ROOT, YOKE

RELEASES = ("jazzy", "kilted")
HERE = Path(__file__).parent


@functools.cache
def release_environment(release):
    """What Python needs to import that release, from where adapters/ros2/build.mk has put it."""
    pinned = (ROOT / f"tests/adapters/ros2/rclpy-{release}.txt").read_bytes()
    prefix = ROOT / f".deps/rclpy-{release}-{hashlib.sha256(pinned).hexdigest()[:8]}"
    assert prefix.exists(), "`make test-programs` downloads rclpy"
    (packages,) = prefix.glob("lib/python*/site-packages")
    return {
        "AMENT_PREFIX_PATH": str(prefix),
        "PYTHONPATH": f"{packages}:{HERE}",
        "LD_LIBRARY_PATH": ":".join(map(str, [prefix / "lib", *packages.glob("*.libs")])),
        "OPENBLAS_NUM_THREADS": "1",
    }


def reserve_domain():
    """A domain that no other test or node is in, and the socket that keeps it so.

    The ports of domains above 100 are among those that Linux hands out at random.
    """
    for domain in range(100, 30, -1):
        lock = socket.socket(socket.AF_UNIX)
        with contextlib.suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as first_port:
            lock.bind(f"\0yoke-test-domain-{domain}")
            first_port.bind(("127.0.0.1", 7410 + 250 * domain))
            return domain, lock
        lock.close()
    raise AssertionError("every ROS domain is in use")


class Ros2:
    """Gives the harness a domain of its own. Its nodes use only UDP on 127.0.0.1."""

    def __init__(self, yoke, release=RELEASES[0]):
        self.yoke, self.release = yoke, release
        self.domain, self.lock = reserve_domain()
        for name in [x for x in yoke.environment if x.startswith(("ROS_", "RMW_", "FAST"))]:
            del yoke.environment[name]
        yoke.environment["ROS_DOMAIN_ID"] = str(self.domain)
        # An adapter that a sanitizer ends is started again, and the test might never notice.
        yoke.environment["ASAN_OPTIONS"] += f":log_path={yoke.folder}/sanitizer"

    @property
    def environment(self):
        """For a program that imports rclpy."""
        return {
            **self.yoke.environment,
            **release_environment(self.release),
            "YOKE_PROGRAM": str(YOKE),
            "ROS_LOG_DIR": str(self.yoke.folder / "ros-log"),
            # With any other range, ROS adds sockets on every interface, and shared memory.
            "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
            "FASTDDS_DEFAULT_PROFILES_FILE"
            if self.release != "jazzy"
            else "FASTRTPS_DEFAULT_PROFILES_FILE": str(HERE / "ros2_loopback.xml"),
        }

    def command(self, node, *arguments):
        """The command line of a node, which is a function or the path of a script."""
        if isinstance(node, os.PathLike):
            return sys.executable, node, *arguments
        text = textwrap.dedent(inspect.getsource(node))
        text += f"\n\nimport ros2_peer\nros2_peer.main({node.__name__})\n"
        return (
            sys.executable,
            self.yoke.write(f"{node.__name__}_node.py", text),
            json.dumps(arguments),
        )

    def spawn(self, node, *arguments, **options):
        return self.yoke.spawn(
            *self.command(node, *arguments), **{"env": self.environment} | options
        )

    def run(self, node, *arguments):
        """Runs a function as a node, and returns its result. An assertion in it fails the test."""
        done = self.yoke.execute(*self.command(node, *arguments), env=self.environment)
        return json.loads(done.stdout.splitlines()[-1])

    def close(self):
        self.lock.close()
        reports = "".join(x.read_text() for x in self.yoke.folder.glob("sanitizer.*"))
        assert "ERROR" not in reports, reports
