#!/usr/bin/env python3
"""Picks up a mug with a gripper that is mounted on an arm, and sets it in a bin.

    yoke run examples/mug/scene.yaml --rtf 1 --view -- python3 examples/mug/pick.py

The arm and the gripper are two objects, so each has its own claim. The arm's actuators take angles,
which differential inverse kinematics moves so that the gripper follows a straight line.
"""

import numpy as np
import yoke
from numpy.typing import NDArray

Vector = NDArray[np.float64]

PERIOD = 0.01  # s
GAIN = 5  # 1/s, at which an error in the pose dies away
DAMPING = 1e-4  # keeps the joints' speeds finite near a singular pose
GRIP_HEIGHT, CARRY_HEIGHT = 0.06, 0.25  # m


def turn_between(wanted: Vector, actual: Vector) -> Vector:
    """The small rotation, in world axes, that takes one quaternion to the other."""
    turn = actual[0] * wanted[1:] - wanted[0] * actual[1:] - np.cross(wanted[1:], actual[1:])
    return np.asarray(2 * np.sign(wanted @ actual) * turn)


class Robot:
    def __init__(self, sim: yoke.Simulation) -> None:
        self.sim = sim
        self.angles, self.closed = sim.claim("arm"), sim.claim("gripper")
        self.frame = sim.latest()
        start = self.frame["gripper/links/grip/pose"]
        self.target, self.downwards = start[:3], start[3:]

    def move(self, goal: Vector, seconds: float) -> None:
        """Takes the point between the fingertips to the goal, without turning the gripper."""
        start = self.target
        for share in np.linspace(0, 1, round(seconds / PERIOD)):
            target = start + (goal - start) * share**2 * (3 - 2 * share)
            pose = self.frame["gripper/links/grip/pose"]
            twist = GAIN * np.r_[target - pose[:3], turn_between(self.downwards, pose[3:])]
            twist[:3] += (target - self.target) / PERIOD
            jacobian = self.frame["arm/sensors/flange/jacobian"].reshape(6, -1)
            inverse = np.linalg.solve(jacobian @ jacobian.T + DAMPING * np.eye(6), twist)
            self.angles += jacobian.T @ inverse * PERIOD
            self.target = target
            self.frame = self.sim.step()

    def grip(self, closed: bool) -> None:
        self.closed[:] = closed
        self.move(self.target, 1)

    def wrist_load(self) -> float:
        return float(np.linalg.norm(self.frame["arm/sensors/wrist/force"]))


def main() -> None:
    with yoke.attach(period=PERIOD) as sim:
        robot = Robot(sim)
        up = np.array([0, 0, 1.0])
        mug, floor = robot.frame["mug/pose"][:3], robot.frame["bin/pose"][:3] + 0.011 * up
        robot.move(mug + CARRY_HEIGHT * up, 1.5)
        robot.move(mug + GRIP_HEIGHT * up, 1.5)
        robot.grip(False)
        empty = robot.wrist_load()
        robot.grip(True)
        robot.move(mug + CARRY_HEIGHT * up, 1)
        robot.grip(True)
        print(f"the wrist bears {empty:.2f} N, and {robot.wrist_load():.2f} N with the mug")
        robot.move(floor + CARRY_HEIGHT * up, 1.5)
        robot.move(floor + GRIP_HEIGHT * up, 1.5)
        robot.grip(False)
        robot.move(floor + CARRY_HEIGHT * up, 1)
        print("the mug stands at {:.3f} {:.3f} {:.3f}".format(*robot.frame["mug/pose"][:3]))


if __name__ == "__main__":
    main()
