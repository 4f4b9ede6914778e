"""Swings the leader, then ends the run. A plain Click client, which knows nothing of Yoke."""

import argparse
import math
import sys
from typing import Any

import pclick  # type: ignore[import-untyped]

SECONDS = 2
SWING = 0.4  # rad


def ask(client: Any, request: Any) -> Any:
    client.send(request)
    reply = client.recv()
    if reply.messageType == pclick.ErrorMessageType:
        sys.exit(reply.errormessage)
    return reply


def main() -> None:
    parser = argparse.ArgumentParser(description="Swings the leader, then ends the run.")
    parser.add_argument("--addr", default="tcp://127.0.0.1:5555")
    client = pclick.Client()
    client.connect(parser.parse_args().addr)
    period = ask(client, pclick.MessageFactory.create_handshake_init()).simSettings.timeStep
    control = pclick.MessageFactory.create_controlmessage()
    for turn in range(round(SECONDS / period)):
        control.objects["leader"].values[:] = [
            SWING * math.sin(math.pi * turn * period / SECONDS) ** 2
        ]
        ask(client, control)
    client.send(pclick.MessageFactory.create_errormessage())
    client.stop()


if __name__ == "__main__":
    main()
