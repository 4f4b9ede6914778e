"""A mechanism that starts in overlap comes out whole, so nothing in it is wound up to throw it."""

import numpy as np
import pytest

from accuracy.shapes import box, cube
from accuracy.trial import Body, G, Joint, Reading, Trial, X, Y, Z

FREQUENCY = 50  # of the trunk on its leg, in rad/s


def leg(size, mass, held_by, slides):
    """A trunk on two light feet that start half in the ground, in balance but for that."""
    trunk = Body(None, mass, size * Z, gyration=[size**2] * 3)
    lever = 1 if slides else size
    stiffness = mass * (FREQUENCY * lever) ** 2
    legs, feet = [], []
    for side in -1, 1:
        load = mass * G / 2 * (1 if slides else -side * size)
        gains = {"kp": stiffness, "kd": stiffness / 1000, "value": -load / stiffness}
        holding = {
            "servo": {"control": {"mode": "position", **gains}},
            "spring": {"keys": {"stiffness": stiffness, "spring_reference": -load / stiffness}},
            "friction": {"friction": 2 * abs(load)},
        }[held_by]
        hip = Joint(trunk, Z if slides else Y, slides, **holding)
        legs.append(Body(None, mass / 200, -size * Z, joint=hip, gyration=[size**2] * 3))
        ankle = Joint(legs[-1], Y, slides=True, friction=mass * G)
        feet.append(Body(box(size / 5, size, size / 5), mass / 200, side * size * X, joint=ankle))

    def judge(tracks):
        bent = max(np.abs(tracks[x].angle).max() for x in legs) * lever
        risen = tracks[trunk].position[:, 2] - size
        return [
            Reading("the trunk rises by at most", risen.max(), size / 10, size / 200, "mm"),
            Reading("and in the end by", risen[-1], size / 10, size / 200, "mm"),
            Reading("the leg bends by", bent, 0, size / 200, "mm"),
        ]

    return Trial([trunk, *legs, *feet], 0.6, judge, ground=True, period=0.002)


@pytest.mark.parametrize("held_by", ["servo", "spring", "friction"])
@pytest.mark.parametrize("slides", [True, False])
def test_a_robot_rises_out_of_the_ground_without_bending_its_legs(check, held_by, slides):
    sizes = (0.3, 4), (0.03, 0.05), (3, 1000)
    check({f"{size} m": leg(size, mass, held_by, slides) for size, mass in sizes})


@pytest.mark.parametrize("mass", [0.001, 1000])
def test_a_held_joint_yields_where_nothing_else_can(run, mass):
    frame = Body(base="fixed")
    ram = Body(cube(0.1), mass, 0.03 * Z, joint=Joint(frame, Z, slides=True, friction=20 * mass))
    (tracks,) = run(Trial([frame, ram], 0.1, None, ground=True))
    assert tracks[ram].angle[-1] == pytest.approx(0.02, abs=0.0001)
