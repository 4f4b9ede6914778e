"""Conversations with a robot that has every kind of control and sensor that Click knows."""

from pclick import ControlMessage, MessageFactory

from robots import ball, cube, joint, link, scene_of


def start_world(yoke):
    parts = [link(f"{x}_link", 1, 1, extra=ball(0.1)) for x in "abc"]
    parts += [joint(x, "continuous", "base", f"{x}_link") for x in "ab"]
    parts += [joint("c", "prismatic", "base", "c_link")]
    controls = {"a": "position", "b": "velocity", "c": "effort"}
    sensors = {type: {"type": type} for type in ("imu", "motion", "contact")}
    sensors |= {type: {"type": type, "joint": "a"} for type in ("force_torque", "joint")}
    scene = scene_of(yoke, *parts, controls=controls, sensors=sensors)
    grip = {"active": {"c": 0.1}, "inactive": {"c": 0}, "max_effort": 20}
    plain = {"controls": {"a": "effort"}, "events": {"grip": grip}}
    scene["objects"]["plain"] = {"model": "robot.urdf", "position": [1, 0, 0]} | plain
    scene["objects"]["box"] = cube(position=[2, 0, 0])
    with open(yoke.folder / "log", "w") as log:  # faults would fill a pipe
        yoke.start(scene, stderr=log)


def control(robot=(0.5, -1, 2), **plain):
    objects = {"robot": {"values": robot}, "plain": plain or {"values": [1]}, "box": {}}
    objects = {name: ControlMessage.Object(**fields) for name, fields in objects.items()}
    return ControlMessage(messageType="ControlMessageType", objects=objects)


def seeds(yoke):
    start_world(yoke)
    sense, reset = (
        MessageFactory.create_sensorrequestmessage(),
        MessageFactory.create_resetmessage(),
    )
    talks = [
        [MessageFactory.create_handshake_init(), sense],
        [control()],
        [control(torques=[3], controlEvents={"grip": True}), sense],
        [control(angles=[1]), control(angularVelocities=[1])],
        [control(robot=[0, 0, 1e300]), control(), sense, reset, control()],
        [MessageFactory.create_errormessage(), reset],
    ]
    return [b"NEXT".join(x.SerializeToString(deterministic=True) for x in talk) for talk in talks]
