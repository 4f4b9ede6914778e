"""Bare connections to an adapter that a test has started, and what they cost it."""

import contextlib
import os
import select
import socket
import time
from pathlib import Path


@contextlib.contextmanager
def crowd(address, count):
    """Connections that say nothing. The address ends in HOST:PORT, or is ipc://PATH."""
    scheme, _, place = address.partition("://")
    with contextlib.ExitStack() as stack:
        sockets = []
        for _ in range(count):
            if scheme == "ipc":
                sockets.append(stack.enter_context(socket.socket(socket.AF_UNIX)))
                sockets[-1].settimeout(30)
                sockets[-1].connect(place)
            else:
                host, port = place.split(":")
                sockets.append(stack.enter_context(socket.create_connection((host, port), 30)))
        yield sockets


def read_to_end(connection):
    """Fails unless the other side closes it."""
    said = b""
    with contextlib.suppress(ConnectionResetError):
        while more := connection.recv(1 << 16):
            said += more
    return said


def next_log_line(process):
    assert select.select([process.stderr], [], [], 60)[0], "it has said nothing"
    return process.stderr.readline()


def is_spinning(pid):
    """Even on a loaded machine, a loop that never sleeps gets more of a second than this."""

    def used_seconds():
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    before = used_seconds()
    time.sleep(1)
    return used_seconds() - before > 0.08
