"""What pclick is told about a scene, and what its controls do."""

import math
import random
import re
import sys

import pclick
import pytest
from pytest import approx

from harness import ROOT, G, values
from puppet import Puppet
from robots import cube, joint, link, scene_of, wheel

ARM = [f"joint{n}" for n in range(1, 8)]
LEFT = [0, 0.3, 0, 1.6, 0, 1.2416, 0]
RIGHT = [*LEFT, 0]


def names(types):
    return [pclick.ValueType.Name(x) for x in types]


def numbers(reading):
    value = getattr(reading, reading.WhichOneof("value"))
    return list(value.arr) if hasattr(value, "arr") else [value]


def test_the_handshake_describes_every_object(click):
    handshake = click.start(click.two_arms()).handshake()
    assert (handshake.version, handshake.simSettings.timeStep) == (1, 0.002)
    assert handshake.controlType == pclick.ValueType.Multiple
    assert set(handshake.objects) == {"left", "right", "box"}
    left, right, box = (handshake.objects[x] for x in ("left", "right", "box"))
    assert list(left.controlsInOrder) == ARM
    assert list(right.controlsInOrder) == [*ARM, "finger1"]
    mixed = ["AngularVelocity1D", *["Angle"] * 5, "Torque1D", "Force1D"]
    assert names(right.controlTypesInOrder) == mixed
    assert list(left.jointSensorsInOrder) == [*ARM, "finger1", "finger2"]
    assert names(left.jointSensors) == ["Angle", "AngularVelocity1D", "Torque1D"]
    assert dict(left.controlEvents) == {"gripper": pclick.ValueType.Activated}
    assert names(left.sensors["wrist"].types) == ["Force3D", "Torque3D"]
    assert names(left.objectSensors) == ["Position", "RPY"]
    assert box == pclick.HandshakeMessage.Object(objectSensors=["Position", "RPY"])


def test_the_handshake_is_optional_repeatable_and_takes_no_step(yoke, click):
    client = click.start(wheel(yoke))
    assert client.control(robot=[1]).simVars.simulatedTime == 0.001
    assert client.handshake() == client.handshake() == client.ask(b"", "Handshake")
    assert client.sense() == client.sense()
    assert yoke.dump()["step"] == 1


def test_a_newer_version_is_refused(yoke, click):
    error = click.start(wheel(yoke)).ask(pclick.HandshakeInitMessage(version=2), "Error")
    assert error.error == pclick.Messaging_pb2.VersionNotSupported
    assert "version 2" in error.errormessage


def test_a_control_takes_one_period(yoke, click):
    client = click.start(wheel(yoke, inertia=2), period=0.009)
    time_step = client.handshake().simSettings.timeStep
    assert time_step == approx(0.009)
    assert client.sense().simVars.simulatedTime == 0
    reply = client.control(robot=[4])
    assert reply.simVars.simulatedTime == time_step
    assert reply.objects["robot"].angularVelocitySensors == [approx(4 / 2 * 0.009)]
    assert reply.objects["robot"].torqueSensors == [4]


@pytest.mark.parametrize(
    ("mode", "array", "kind"),
    [
        ("position", "angles", "Angle"),
        ("velocity", "angularVelocities", "AngularVelocity1D"),
        ("effort", "torques", "Torque1D"),
    ],
)
def test_an_older_array_works_where_it_matches_and_values_wins(yoke, click, mode, array, kind):
    client = click.start(wheel(yoke, mode=mode))
    assert names([client.handshake().controlType]) == [kind]
    client.control(robot={array: [0.25]})
    assert values(yoke.dump(), "robot/control") == [0.25]
    client.control(robot={array: [1, 2], "values": [0.5]})
    assert values(yoke.dump(), "robot/control") == [0.5]
    for other in {"angles", "angularVelocities", "torques"} - {array}:
        assert f"under {mode} control" in client.control("Error", robot={other: [1]}).errormessage


# Each drives a joint of its own, whose position, speed or acceleration shows what it was given.
ACTUATORS = [
    ('position kp="400" kv="40"', "hinge", "Angle"),
    ('position kp="100" kv="10" gear="-2" timeconst="0.01"', "slide", "Angle"),
    ('general gainprm="4" biastype="affine" biasprm="0 -400 -40"', "hinge", "Angle"),
    ('pid kp="100" kv="10" gear="2" input="pos"', "hinge", "Angle"),
    ('velocity kv="10" gear="2"', "hinge", "AngularVelocity1D"),
    ('intvelocity kp="400" kv="40" actrange="-9 9"', "slide", "AngularVelocity1D"),
    ("motor", "hinge", "Torque1D"),
    ('motor gear="50"', "slide", "Force1D"),
    ('cylinder area="3" timeconst="0.001"', "slide", "Force1D"),
    ('dcmotor motorconst="0.5" resistance="2" gear="3" input="ff"', "hinge", "Torque1D"),
    ('dcmotor motorconst="0.5" resistance="2"', "hinge", "Multiple"),
    ('damper kv="1" ctrlrange="0 1"', "hinge", "Multiple"),
    ('muscle lengthrange="-1 1" force="1"', "hinge", "Multiple"),
]
OTHER_ACTUATORS = {
    '<motor site="s" gear="0 0 2 0 0 0.1"/>': ["Force1D"],
    '<motor site="s" gear="0 0 0 0 3 0"/>': ["Torque1D"],
    '<motor tendon="t"/>': ["Torque1D"],
    '<adhesion body="b" gain="5" ctrlrange="0 1"/>': ["Force1D"],
    '<pid joint="spare" kp="1" input="pos vel ff"/>': ["Angle", "AngularVelocity1D", "Torque1D"],
    '<orientation joint="ball" kp="1"/>': ["Angle"] * 3,
    '<orientation joint="ball" kp="1" input="quat"/>': ["Multiple"] * 4,
}


def test_an_mjcf_actuator_is_announced_as_what_it_sets_and_gets_that_in_si_units(yoke, click):
    mass = '<inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/>'
    bodies = [
        f'<body><joint name="j{i}" type="{x[1]}"/>{mass}</body>' for i, x in enumerate(ACTUATORS)
    ]
    actuators = [f'<{x[0]} joint="j{i}"/>' for i, x in enumerate(ACTUATORS)]
    yoke.write(
        "robot.xml",
        f"""<mujoco><option gravity="0 0 0" timestep="0.001"/><worldbody>{"".join(bodies)}
        <body name="b"><joint name="spare"/><site name="s"/>{mass}</body>
        <body><joint name="ball" type="ball"/>{mass}</body></worldbody>
        <tendon><fixed name="t"><joint joint="spare" coef="1"/></fixed></tendon>
        <actuator>{"".join([*actuators, *OTHER_ACTUATORS])}</actuator></mujoco>""",
    )
    client = click.start({"objects": {"robot": {"model": "robot.xml"}}}, period=1)
    others = [kind for kinds in OTHER_ACTUATORS.values() for kind in kinds]
    described = client.handshake().objects["robot"]
    assert names(described.controlTypesInOrder) == [x[2] for x in ACTUATORS] + others
    robot = client.control(robot=[0.25] * len(described.controlsInOrder)).objects["robot"]
    for i, (text, _, kind) in enumerate(ACTUATORS):
        # After a second, a unit inertia has the speed of its effort.
        reached = robot.angleSensors if kind == "Angle" else robot.angularVelocitySensors
        assert kind == "Multiple" or reached[i] == approx(0.25, rel=0.01), text


def test_an_event_keeps_its_value_until_it_is_sent_or_reset(yoke, click):
    client = click.start(click.two_arms())

    def gripper_after(**events):
        client.control(left={"values": LEFT, "controlEvents": events}, right=RIGHT, box={})
        return values(yoke.dump(), "left/control")[-1]

    assert [gripper_after(), gripper_after(gripper=True), gripper_after()] == [0, 1, 1]
    assert [gripper_after(gripper=False), gripper_after(gripper=True)] == [0, 1]
    client.reset()
    assert gripper_after() == 0


SENSORS = {
    "imu": {
        "acceleration": "Acceleration3D",
        "angular_velocity": "AngularVelocity3D",
        "rpy": "RPY",
    },
    "load": {"force": "Force3D", "torque": "Torque3D"},
    "motion": {
        "position": "Position",
        "rpy": "RPY",
        "velocity": "Velocity3D",
        "angular_velocity": "AngularVelocity3D",
        "acceleration": "Acceleration3D",
        "angular_acceleration": "AngularAcceleration3D",
    },
    "hinge": {"position": "Angle", "velocity": "AngularVelocity1D", "effort": "Torque1D"},
    "rail": {"position": "Angle", "velocity": "AngularVelocity1D", "effort": "Force1D"},
}


def slider_on_a_hinge(yoke):
    return scene_of(
        yoke,
        link("arm", 1, 0.1, center=(0.3, 0, 0)),
        joint("hinge", "continuous", "base", "arm", axis=(0, 0.6, 0.8)),
        link("cart", 2),
        joint("rail", "prismatic", "arm", "cart", axis=(1, 0, 0), at=(0.5, 0, 0)),
        position=[0, 0, 2],
        sensors={
            "imu": {"type": "imu", "link": "cart"},
            "load": {"type": "force_torque", "joint": "hinge"},
            "motion": {"type": "motion", "link": "cart"},
            "hinge": {"type": "joint", "joint": "hinge"},
            "rail": {"type": "joint", "joint": "rail"},
            "model": {"type": "dynamics"},
        },
    )


def test_every_sensor_carries_the_bits_of_its_signals(yoke, click):
    client = click.start(slider_on_a_hinge(yoke), period=0.05)
    described = client.handshake().objects["robot"].sensors
    robot, state = client.control(robot=[1.5, -2]).objects["robot"], yoke.dump()
    assert set(described) == set(robot.sensors) == set(SENSORS)
    for name, quantities in SENSORS.items():
        assert names(described[name].types) == list(quantities.values())
        readings = robot.sensors[name].sensor
        for reading, (quantity, kind) in zip(readings, quantities.items(), strict=True):
            assert reading.WhichOneof("value").lower() == kind.lower()
            assert numbers(reading) == values(state, f"robot/sensors/{name}/{quantity}")
    assert robot.angleSensors == values(state, "robot/joints/position")
    assert robot.angularVelocitySensors == values(state, "robot/joints/velocity")
    assert robot.torqueSensors == [1.5, -2]
    assert not robot.forceSensors


def test_passive_objects_report_pose_and_contact(click):
    touch = {"sensors": {"skin": {"type": "contact"}}}
    objects = {
        "resting": cube(position=[0, 0, 0.1], **touch),
        "falling": cube(position=[1, 2, 30], rpy=[0.1, -0.2, 0.3], **touch),
    }
    client = click.start({"ground": True, "objects": objects}, period=1)
    skin = client.handshake().objects["resting"].sensors["skin"]
    assert names(skin.types) == ["Activated", "Force1D"]
    reply = client.control()
    touching, force = reply.objects["resting"].sensors["skin"].sensor
    assert touching.activated and force.force1d == approx(G, rel=1e-3)
    touching, force = reply.objects["falling"].sensors["skin"].sensor
    assert touching.HasField("activated") and not touching.activated
    assert force.HasField("force1d") and force.force1d == 0
    position, rpy = reply.objects["falling"].objectSensors
    assert position.position.arr == approx([1, 2, 30 - G / 2], abs=0.01)
    assert rpy.rpy.arr == approx([0.1, -0.2, 0.3])


def test_the_example_picks_up_the_box_and_the_wrist_shows_its_weight(yoke, click):
    click.start(click.two_arms())
    address = click.adapter()["address"]
    said = yoke.execute(sys.executable, ROOT / "examples/click_client.py", "--addr", address).stdout
    height, mass = map(float, re.findall(r"\d\.\d+", said))
    assert height > 0.1 and values(yoke.dump(), "box/pose")[2] == approx(height, abs=1e-3)
    assert mass == approx(0.2, abs=0.002)


def test_click_and_shared_memory_give_the_same_bits(yoke, click):
    def controls(step):
        left = [x + 0.3 * math.sin(step / 20 + n) for n, x in enumerate(LEFT)]
        return left, [x + 0.01 * math.cos(step / 9 + n) for n, x in enumerate(RIGHT)], step > 50

    scene = click.two_arms()
    client = click.start(scene)
    for left, right, grip in map(controls, range(200)):
        client.control(left={"values": left, "controlEvents": {"gripper": grip}}, right=right)
    through_click = yoke.dump()
    yoke("ctl", "stop")
    assert click.run.wait(30) == 0

    yoke.start(yoke.write("plain.yaml", scene.read_text().split("adapters:")[0]))
    left_arm, right_arm = (Puppet(yoke, x, period=0.002) for x in ("left", "right"))
    for left, right, grip in map(controls, range(200)):
        left_arm("draft", *left, int(grip))
        right_arm("draft", *right)
        left_arm.send("step")
        right_arm("step")
        left_arm.receive()
    direct = yoke.dump()
    assert direct["step"] == through_click["step"] == 400
    assert direct["signals"] == through_click["signals"]


@pytest.mark.parametrize("transport", ["tcp://127.0.0.1:0", "ipc://click.ipc"])
def test_the_demo_client_runs_unchanged(yoke, click, monkeypatch, transport):
    monkeypatch.chdir(yoke.folder)  # the path of a socket has to be short
    click.start(wheel(yoke), addr=transport)
    address = click.adapter()["address"]

    def demo(*flags):
        return yoke.execute(sys.executable, "-m", "pclick.demo.client", "--addr", address, *flags)

    assert 'controlsInOrder: "hinge"' in demo().stdout
    assert "angleSensors: 0" in demo("--sensorrequest").stdout
    assert "simulatedTime: 0.001" in demo("--controlmessage", "robot:1", "--range", 99).stdout
    demo("--controlmessage", "robot:1", "--controltype", "Torque1D")
    assert values(yoke.dump(), "robot/joints/velocity") == [approx(0.101)]
    assert "ResetMessageType" in demo("--resetmessage").stdout
    assert yoke.dump()["step"] == 0
    demo("--errormessage")
    assert click.run.wait(30) == 0
    assert not yoke.segment.exists() and not (yoke.folder / "click.ipc").exists()


def any_double(chance):
    """The physics counts 1e10 as having diverged."""
    rare = [0.0, 5e-324, 2.2250738585072014e-308, 1 / 3, 2.0**29]
    return chance.choice((-1, 1)) * chance.choice(
        [chance.choice(rare), 10 ** chance.uniform(-300, 8)]
    )


def random_robot(yoke, chance, file):
    """Up to 20 heavy sliders with odd names: 16 doubles are the first to need a longer length."""
    letters = ["a", "é", "𝄞", "-", "_" * 40]
    count = chance.choice([0, 1, 15, 16, 20])
    axes = [f"{n}{''.join(chance.choices(letters, k=2))}" for n in range(count)]
    parts = [link(f"l{n}", 1e6, 1e6) for n in range(count)]
    parts += [
        joint(axis, "prismatic", "base", f"l{n}", lower=-1e9, upper=1e9)
        for n, axis in enumerate(axes)
    ]
    yoke.write(file, f'<robot name="r">{link("base", 1)}{"".join(parts)}</robot>')
    return axes, {"model": file, "position": [any_double(chance) for _ in range(3)]}


@pytest.mark.parametrize("seed", range(3))
def test_replies_about_a_random_world_carry_the_bits_of_its_signals(yoke, click, seed):
    chance = random.Random(seed)
    robots = {f"r{n}": random_robot(yoke, chance, f"{n}.urdf") for n in range(5)}
    client = click.start({"objects": {name: entry for name, (_, entry) in robots.items()}})
    described = client.handshake().objects
    for _ in range(4):
        forces = {name: [any_double(chance) for _ in axes] for name, (axes, _) in robots.items()}
        reply, state = client.control(**forces), yoke.dump()
        assert reply.simVars.simulatedTime == state["time"]
        for name, (axes, entry) in robots.items():
            robot = reply.objects[name]
            assert described[name].controlsInOrder == axes
            assert robot.objectSensors[0].position.arr == entry["position"]
            assert robot.torqueSensors == forces[name]
            for field, signal in (
                ("angleSensors", "position"),
                ("angularVelocitySensors", "velocity"),
            ):
                expected = values(state, f"{name}/joints/{signal}") if axes else []
                assert getattr(robot, field) == expected
