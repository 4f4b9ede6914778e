"""What PX4 says, whole and in pieces, in both versions of MAVLink."""

import math

from autopilots import actuator_controls, greeting


def seeds(yoke):
    answers = [actuator_controls(4000 * i, [0.5, -1, 1e30, i]) for i in range(8)]
    odd = [
        actuator_controls(0, [math.inf], flags=0),
        actuator_controls(2**64 - 1, [1] * 16, mode=0, force_mavlink1=True),
    ]
    talks = [[greeting(), *answers], [b"".join(answers)], odd, [answers[0][:9], answers[0][9:]]]
    return [b"NEXT".join(talk) for talk in talks]
