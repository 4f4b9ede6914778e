"""Joint forces, and objects that come and go."""

import pclick
from pytest import approx

from harness import BUILD, EXAMPLES, G
from robots import cube, joint, link, scene_of, wheel

RESHAPE = BUILD / "tests/adapters/click/reshape"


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


def test_an_added_object_is_reported_and_needs_no_controls(yoke, click):
    client = click.start(wheel(yoke), joint_forces=True)
    client.control(robot=[1])
    yoke.execute(RESHAPE, "spare", "{model: robot.urdf, position: [1, 2, 3]}")
    assert client.sense().objects["robot"].torqueSensors == [1]
    reply = client.control(robot=[1])
    assert reply.objects["robot"].angularVelocitySensors == [approx(0.002)]
    assert reply.objects["spare"].objectSensors[0].position.arr == [1, 2, 3]
    assert reply.objects["spare"].forceSensors[0].arr == approx([0, 0, -G])
    assert not client.handshake().objects["spare"].controlsInOrder
    client.reset()
    assert set(client.control(robot=[1]).objects) == {"robot"}


def test_a_removed_object_drops_out_until_a_reset(yoke, click):
    scene = wheel(yoke)
    scene["objects"] |= {"other": scene["objects"]["robot"], "box": cube(position=[5, 0, 0])}
    client = click.start(scene)
    first = client.control(robot=[1], other=[2])
    yoke.execute(RESHAPE, "box")
    yoke.execute(RESHAPE, "other")
    assert client.sense() == first
    assert set(client.control(robot=[1], other=[2]).objects) == {"robot"}
    assert set(client.handshake().objects) == set(client.sense().objects) == {"robot"}
    assert "no object named 'other'" in client.control("Error", robot=[1], other=[2]).errormessage
    assert client.control(robot=[1]).objects["robot"].angularVelocitySensors == [approx(0.003)]
    client.reset()
    assert client.control(robot=[1], other=[2]) == first


def test_joint_forces_do_not_hold_up_a_launched_client(yoke):
    adapters = {"click": {"addr": "tcp://127.0.0.1:*", "joint_forces": True}}
    yoke("run", yoke.scene(wheel(yoke) | {"adapters": adapters}), "--", "true")


def test_what_an_fmu_sets_is_not_among_the_default_controls(yoke, click):
    parts = [link(x, 1) + joint(x, "continuous", "base", x) for x in ("driven", "free")]
    scene = scene_of(yoke, *parts)
    motor = {"file": str(EXAMPLES / "motor.fmu"), "parameters": {"u": 6}}
    scene["fmus"] = {"motor": motor | {"outputs": {"tau": "robot/control[driven]"}}}
    client = click.start(scene)
    assert client.handshake().objects["robot"].controlsInOrder == ["free"]
    for _ in range(5):
        reply = client.control(robot=[2])
    by_motor, by_client = reply.objects["robot"].torqueSensors
    assert by_motor > 0 and by_client == 2
