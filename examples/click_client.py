"""Picks up the box and weighs it. This is a plain Click controller, which knows nothing of Yoke.

pip install pclick
yoke run fixtures/two_arms.yaml -- python examples/click_client.py
"""

import argparse
import math
import sys
from typing import Any

import pclick  # type: ignore[import-untyped]

GRAVITY = 9.81
SHOULDER_HEIGHT, UPPER_ARM, FOREARM, HAND = 0.3, 0.38, 0.36, 0.21  # m, from fixtures/arm.urdf
HOVER = 0.15  # m above the box


def reach(x: float, y: float, z: float) -> list[float]:
    """Joint angles that put the fingertips here, seen from the base, pointing down."""
    out, up = math.hypot(x, y), z + HAND - SHOULDER_HEIGHT
    elbow = math.acos((out**2 + up**2 - UPPER_ARM**2 - FOREARM**2) / (2 * UPPER_ARM * FOREARM))
    bend = math.atan2(FOREARM * math.sin(elbow), UPPER_ARM + FOREARM * math.cos(elbow))
    shoulder, turn = math.atan2(out, up) - bend, math.atan2(y, x)
    return [turn, shoulder, 0, elbow, 0, math.pi - shoulder - elbow, turn]


class Controller:
    def __init__(self, address: str) -> None:
        self.client = pclick.Client()
        self.client.connect(address)
        handshake = self.ask(pclick.MessageFactory.create_handshake_init())
        self.time_step = handshake.simSettings.timeStep
        self.sensors = self.ask(pclick.MessageFactory.create_sensorrequestmessage())
        # Every robot needs its controls in every message. These keep each where it is.
        self.control = pclick.MessageFactory.create_controlmessage()
        for name, robot in handshake.objects.items():
            now = self.sensors.objects[name].angleSensors
            angles = dict(zip(robot.jointSensorsInOrder, now, strict=True))
            for joint, kind in zip(robot.controlsInOrder, robot.controlTypesInOrder, strict=True):
                value = angles[joint] if kind == pclick.ValueType.Angle else 0
                self.control.objects[name].values.append(value)
        self.arm = self.control.objects["left"]

    def ask(self, request: Any) -> Any:
        self.client.send(request)
        reply = self.client.recv()
        if reply.messageType == pclick.ErrorMessageType:
            sys.exit(reply.errormessage)
        if reply.messageType == pclick.ResetMessageType:
            sys.exit("someone reset the world")
        return reply

    def position(self, name: str) -> list[float]:
        return list(self.sensors.objects[name].objectSensors[0].position.arr)

    def move(self, goal: list[float], seconds: float) -> None:
        """Starts and ends at rest."""
        start, count = list(self.arm.values), round(seconds / self.time_step)
        for step in range(1, count + 1):
            share = (1 - math.cos(math.pi * step / count)) / 2
            self.arm.values[:] = [a + share * (b - a) for a, b in zip(start, goal, strict=True)]
            self.sensors = self.ask(self.control)

    def rest(self) -> None:
        self.move(list(self.arm.values), 0.5)

    def load(self) -> float:
        """The force on the wrist once the arm is still, in newtons."""
        self.rest()
        return math.hypot(*self.sensors.objects["left"].sensors["wrist"].sensor[0].force3d.arr)


def main() -> None:
    parser = argparse.ArgumentParser(description="Picks up the box and weighs it.")
    parser.add_argument("--addr", default="tcp://127.0.0.1:5555")
    robot = Controller(parser.parse_args().addr)
    x, y, z = (a - b for a, b in zip(robot.position("box"), robot.position("left"), strict=True))

    robot.move(reach(x, y, z + HOVER), 1)
    empty = robot.load()
    robot.move(reach(x, y, z + 0.01), 1)
    robot.arm.controlEvents["gripper"] = True
    robot.rest()
    robot.move(reach(x, y, z + HOVER), 1)
    mass = (robot.load() - empty) / GRAVITY

    print(f"the box is {robot.position('box')[2]:.3f} m up and weighs {mass:.3f} kg")
    robot.client.stop()


if __name__ == "__main__":
    main()
