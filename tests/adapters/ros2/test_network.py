"""Whom the adapter can reach. Multicast is tried in a network namespace that has only loopback."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from harness import FIXTURES, ROOT, YOKE

RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"
OUTER = "192.0.2.7"  # given to the loopback interface, to stand for the machine's own address
PEER = "127.0.0.2"  # Fast DDS takes this one for another machine
ALONE = "unshare", "--map-root-user", "--net"
BOX = FIXTURES / "box.yaml"


@pytest.fixture
def namespace(yoke):
    """The words that run a command in it."""
    if subprocess.run([*ALONE, "true"], capture_output=True).returncode:
        pytest.skip("this machine allows no namespaces")
    return *ALONE, sys.executable, Path(__file__).with_name("isolated.py"), OUTER


@pytest.mark.usefixtures("ros2")
@pytest.mark.parametrize(
    ("variables", "reach"),
    [
        ({"ROS_STATIC_PEERS": PEER}, ["loopback"]),
        ({RANGE: "SUBNET", "ROS_LOCALHOST_ONLY": "1"}, ["loopback"]),
        ({RANGE: "LOCALHOST", "ROS_STATIC_PEERS": f"localhost;{PEER}"}, ["loopback", "peer"]),
        ({RANGE: "SUBNET"}, ["multicast"]),
        ({RANGE: "OFF"}, []),
    ],
)
def test_it_calls_and_listens_only_as_far_as_it_is_told_to(yoke, namespace, variables, reach):
    yoke.environment |= variables
    done = yoke.execute(*namespace, YOKE, "run", BOX, "--ros2", "--", "cat", "/proc/net/udp")
    *table, heard = done.stdout.splitlines()
    assert json.loads(heard) == reach
    assert ("other machines can hear" in done.stderr) == ("multicast" in reach)
    port = 7400 + 250 * int(yoke.environment["ROS_DOMAIN_ID"])
    bound = [line.split()[1].split(":") for line in table[1:]]
    own = {host for host, number in bound if int(number, 16) not in (port, port + 70)}
    assert (own == {"0100007F"}) == (reach in ([], ["loopback"]))


def reset(peer):
    from std_srvs.srv import Trigger

    assert peer.call(Trigger, "/sim/reset").success


def test_a_node_with_the_default_settings_of_ros_reaches_it_on_this_machine(yoke, ros2, namespace):
    """Such a node announces itself by multicast, and only with the machine's outer address."""
    defaults = {k: v for k, v in ros2.environment.items() if not k.startswith(("FAST", RANGE))}
    defaults["FASTDDS_BUILTIN_TRANSPORTS"] = "UDPv4"  # a namespace does not isolate shared memory
    node = "env", *(f"{k}={v}" for k, v in defaults.items() if yoke.environment.get(k) != v)
    yoke.execute(*namespace, YOKE, "run", BOX, "--ros2", "--", *node, *ros2.command(reset))


@pytest.mark.usefixtures("ros2")
@pytest.mark.parametrize(
    "variables",
    [
        {"CYCLONEDDS_URI": "<Discovery><ParticipantIndex>auto</></>"},  # as ROS sets it
        {"CYCLONEDDS_URI": "", RANGE: "SUBNET"},  # it has a random port, and uses only 127.0.0.1
    ],
)
def test_cyclone_dds_gets_topics_and_the_replies_to_its_requests(yoke, namespace, variables):
    yoke.environment |= variables | {"PYTHONPATH": str(ROOT / "tests/support")}
    node = sys.executable, Path(__file__).with_name("cyclone_node.py")
    done = yoke.execute(*namespace, YOKE, "run", BOX, "--ros2", "--mode=lockstep", "--", *node)
    replies = json.loads(done.stdout.splitlines()[0])
    assert replies == [[2**63 + 5, 1, True], [77, 1, True], [77, 2, True]]


@pytest.mark.usefixtures("ros2")
@pytest.mark.parametrize(
    ("variables", "flags", "error"),
    [
        ({"ROS_DOMAIN_ID": "233"}, [], "ROS_DOMAIN_ID is '233'; expected a whole number from 0 to"),
        ({RANGE: "localhost"}, [], f"{RANGE} is 'localhost'; expected LOCALHOST, SUBNET"),
        ({}, ["--node", "my-sim"], "node is not a ROS 2 name"),
        ({}, ["--rename", "/clock=/2nd"], "rename is '/clock=/2nd'; in ROS 2 the new name must"),
    ],
)
def test_a_wrong_setting_is_named(yoke, variables, flags, error):
    yoke.environment |= variables
    assert error in yoke("ros2", *flags, status=2).stderr
