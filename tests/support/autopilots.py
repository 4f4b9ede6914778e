"""Stand-ins for PX4 and ArduPilot, written from their protocols. pymavlink is the MAVLink codec."""

import json
import select
import socket
import struct

from pymavlink.dialects.v20 import common as mavlink

from harness import wait_until

ARMED, LOCKSTEP = 0x80, 1


def address_of(yoke, participant):
    """The host and the port that a participant such as "px4/drone" has announced."""

    def announced():
        return {x["name"]: x["address"] for x in yoke.dump()["participants"]}.get(participant)

    host, port = wait_until(announced).split("//")[1].split(":")
    return host, int(port)


def actuator_controls(stamp, outputs=(), mode=ARMED, flags=LOCKSTEP, **options):
    controls = [*outputs, *[0] * (16 - len(outputs))]
    message = mavlink.MAVLink_hil_actuator_controls_message(stamp, controls, mode, flags)
    return message.pack(mavlink.MAVLink(None, 1, 1), **options)


def greeting():
    """What PX4 opens with: a heartbeat, and a request for the true state."""
    codec = mavlink.MAVLink(None, 1, 1)
    request = codec.command_long_encode(0, 0, 511, 0, 115, 5e3, 0, 0, 0, 0, 0)
    return codec.heartbeat_encode(0, 12, 0, 0, 0).pack(codec) + request.pack(codec)


def pulse_packet(count, pulses=(), channels=16):
    padded = [*pulses, *[0] * (channels - len(pulses))]
    return struct.pack(f"<HHI{channels}H", {16: 18458, 32: 29569}[channels], 1200, count, *padded)


class StandIn:
    def is_quiet(self):
        return not select.select([self.socket], [], [], 0)[0]

    def close(self):
        self.socket.close()


class Px4(StandIn):
    """`last` has the newest message of each type, and `log` all since it was cleared."""

    def __init__(self, address):
        self.socket = socket.create_connection(address, timeout=30)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket.sendall(greeting())
        self.codec = mavlink.MAVLink(None)
        self.last, self.log, self.unread = {}, [], []

    @property
    def sensor(self):
        return self.last["HIL_SENSOR"]

    def receive(self):
        """Reads up to the next HIL_SENSOR."""
        while True:
            while not self.unread:
                data = self.socket.recv(65536)
                assert data, "the simulator has hung up"
                self.unread = self.codec.parse_buffer(data) or []
            self.log.append(message := self.unread.pop(0))
            self.last[message.get_type()] = message
            if message.get_type() == "HIL_SENSOR":
                return message

    def answer(self, outputs=(), **options):
        self.socket.sendall(actuator_controls(self.sensor.time_usec, outputs, **options))

    def exchange(self, outputs=(), steps=1, **options):
        for _ in range(steps):
            self.answer(outputs, **options)
            self.receive()
        return self.sensor

    def boot(self, yoke):
        """Answers once, and then takes the steps that were not waited for."""
        self.receive()
        self.answer(mode=0)
        return self.catch_up(yoke)

    def catch_up(self, yoke):
        """Reads on to the step at which time stands."""
        times = [None]

        def stands():
            state = yoke.dump()
            times.append(state["time"] if state["state"] == "waiting" else None)
            return times[-1] is not None and times[-1] == times[-2]

        wait_until(stands)
        while self.unread or not self.is_quiet():
            self.receive()
        return self


class ArduPilot(StandIn):
    def __init__(self, address):
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.settimeout(30)
        self.socket.connect(address)
        self.count = 0

    def send(self, pulses=(), channels=16):
        self.socket.send(pulse_packet(self.count, pulses, channels))

    def receive(self):
        self.text = self.socket.recv(4096).decode()
        assert self.text[0] == self.text[-1] == "\n" and " " not in self.text
        self.count += 1
        return json.loads(self.text)

    def exchange(self, pulses=(), steps=1, channels=16):
        for _ in range(steps):
            self.send(pulses, channels)
            state = self.receive()
        return state
