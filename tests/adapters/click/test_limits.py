"""Too many connections and too many parts, with the adapter under caps."""

import contextlib

import pytest
from crowd import crowd, is_spinning, next_log_line, read_to_end

from caps import caps
from harness import YOKE
from robots import wheel

# ZMTP 3.0 (rfc.zeromq.org/spec/23), since libzmq itself sends only whole messages.
GREETING = (b"\xff" + bytes(8) + b"\x7f\3\0NULL").ljust(64, b"\0")
READY = b"\4\x1c\5READY\x0bSocket-Type\0\0\0\6DEALER"
PARTS = {"empty": b"\1\0" * (1 << 19), "large": b"\3" + (1 << 20).to_bytes(8) + bytes(1 << 20)}


def serve(yoke, click, scheme, *limits):
    """Returns the adapter's process, its address, and a client that has taken a step."""
    address = "tcp://127.0.0.1:*" if scheme == "tcp" else f"ipc://@{yoke.name}"
    click.run = yoke.start(wheel(yoke))
    adapter = yoke.spawn(*caps(), *limits, YOKE, "click", "--addr", address)
    client = click.connect()
    client.control(robot=[1])
    return adapter, click.adapter()["address"].replace("@", "\0"), client


@pytest.mark.parametrize("scheme", ["tcp", "ipc"])
def test_connections_past_the_limit_are_closed(yoke, click, scheme):
    adapter, address, client = serve(yoke, click, scheme, "--nofile=100:2048")
    with crowd(address, 62):
        last = click.connect()
        last.sense()
        for _ in range(90):
            with contextlib.suppress(ConnectionError), crowd(address, 1) as [refused]:
                read_to_end(refused)
        assert "64 are connected" in next_log_line(adapter)
        assert client.control(robot=[1]) == last.sense()


def test_few_descriptors_lower_the_limit_and_cause_no_spinning(yoke, click):
    adapter, address, client = serve(yoke, click, "tcp", "--nofile=32")
    with contextlib.ExitStack() as held:
        for _ in range(60):
            with contextlib.suppress(ConnectionError):
                held.enter_context(crowd(address, 1))
        assert "a client is refused" in next_log_line(adapter)
        assert not is_spinning(adapter.pid)
        assert client.control(robot=[1]).simVars.simulatedTime == 0.002


@pytest.mark.parametrize(("scheme", "part"), [("tcp", "empty"), ("tcp", "large"), ("ipc", "large")])
def test_a_message_that_never_ends_costs_its_sender_the_connection(yoke, click, scheme, part):
    adapter, address, client = serve(yoke, click, scheme)
    with crowd(address, 1) as [flooder], pytest.raises(ConnectionError):
        flooder.sendall(GREETING)
        flooder.recv(64)
        flooder.sendall(READY)
        for _ in range(2000):
            flooder.sendall(PARTS[part])
    said = next_log_line(adapter)
    assert "over 256 MiB" in said and f"{1 if scheme == 'tcp' else 2} of 2 clients" in said
    survivor = client if scheme == "tcp" else click.connect()
    assert survivor.control(robot=[1]).simVars.simulatedTime == 0.002
