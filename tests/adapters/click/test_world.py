"""Joint forces, and objects that come and go."""

import pclick
from pytest import approx

from harness import G
from robots import joint, link, scene_of


def test_joint_forces_show_the_weight_that_hangs_on_each_joint(yoke, click):
    parts = [
        link("upper", 2) + joint("first", "continuous", "base", "upper"),
        link("plate", 0.5) + joint("weld", "fixed", "upper", "plate"),
        link("lower", 3) + joint("second", "continuous", "plate", "lower"),
    ]
    client = click.start(scene_of(yoke, *parts), joint_forces=True)
    described = client.handshake().objects["robot"]
    assert described.jointSensorsInOrder == ["first", "second"]
    assert described.jointSensors[3:] == [pclick.ValueType.Force3D]
    for _ in range(2):
        for reply in (client.sense(), client.control(robot=[0, 0])):
            forces = [list(x.arr) for x in reply.objects["robot"].forceSensors]
            assert forces == [approx([0, 0, -5.5 * G]), approx([0, 0, -3 * G])]
        client.reset()
