import contextlib

import pytest
from ros import Peer


@pytest.fixture
def join():
    """Connects peers, which are cut off when the test ends."""
    peers = []

    def connect(address, **options):
        peers.append(Peer.to(address, close_timeout=0.2, **options))
        return peers[-1]

    yield connect
    for peer in peers:
        with contextlib.suppress(OSError):
            peer.socket.close()
