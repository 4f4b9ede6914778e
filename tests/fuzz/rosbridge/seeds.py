"""Conversations, in the form that target.c describes."""

import base64
import io
import json

from PIL import Image
from ros import ACTUATORS, ATTITUDE, CAMERA, CLOUD, FIX, GIMBAL, IMAGE, ORIGIN, fix, header, heading

from harness import wait_until
from robots import joint, link, scene_of

SERVER, SOURCE, FOLLOW, UPLINK, VIEW = range(5)
OTHER, UNFINISHED, DEAF, LEAVES = 1, 2, 4, 8
ROSAPI = """topics topics_and_raw_types topic_type topics_for_type publishers subscribers
    message_details services services_for_type service_type service_node nodes node_details
    action_servers get_param get_param_names has_param get_time get_ros_version"""


def start_worlds(yoke):
    sensors = {"camera": CAMERA | {"width": 8, "height": 8, "rate": 2}, "imu": {"type": "imu"}}
    sensors["velodyne"] = {"type": "lidar", "preset": "vlp16", "rate": 1, "columns": 8}
    sensors |= {"gps": {"type": "gps"}, "wrist": {"type": "force_torque", "joint": "a"}}
    controls = {"a": "velocity", "b": "position", "c": "effort"}
    parts = [
        link(f"{x}_link", 1, 1) + joint(x, "continuous", "base", f"{x}_link") for x in controls
    ]
    world = {"origin": ORIGIN, "ground": True, "clock": {"step": 0.05, "wait_for": []}}
    settings = {"base": "prescribed", "position": [0, 0, 5], "sensors": sensors}
    scene = yoke.scene(scene_of(yoke, *parts, scene=world, controls=controls, **settings))
    with open(yoke.folder / "log", "w") as log:  # faults would fill a pipe
        yoke.start(scene, stderr=log)
        yoke.spawn(*yoke.command("run", scene, "--name", f"{yoke.name}-follow"), stderr=log)
    wait_until(lambda: not yoke("dump", "--name", f"{yoke.name}-follow", status=None).returncode)


def say(op, how=0, **members):
    return bytes([0x40 | how]) + json.dumps({"op": op, **members}).encode() + b"\n"


def publish(topic, message, how=0):
    return say("publish", how, topic=topic, msg=message)


def call(service, arguments=None, **members):
    return say("call_service", id="c", service=service, args=arguments, **members)


def flights():
    yield publish(FIX, fix(1, altitude=5)) + publish(FIX, fix(1.2, 1e-5, altitude=6))
    yield publish(ATTITUDE, heading(1, 0)) + call("/sim/step") + publish(ATTITUDE, heading(1.3, 1))
    yield publish(GIMBAL, {"header": header(1), "vector": {"x": 1, "y": 20, "z": 300}})
    yield publish(ACTUATORS, {"header": header(2), "axes": [100, 0, 0, 0, 5.5], "buttons": [1]})
    command = {"name": ["a", "b", "c"]} | dict.fromkeys(("position", "velocity", "effort"), [1] * 3)
    yield publish("/robot/joint_commands", command) + call("/sim/reset")
    point = {"positions": [1], "velocities": [0], "time_from_start": {"nanosec": 2_000_000}}
    goal = {
        "trajectory": {"joint_names": ["a"], "points": [point]},
        "path_tolerance": [{"name": "a"}],
    }
    action = {"id": "g", "action": "/robot/arm_controller/follow_joint_trajectory"}
    send = say("send_action_goal", args=goal, feedback=True, **action)
    yield send + call("/sim/step") + say("cancel_action_goal", **action)
    yield send + publish("/robot/arm_controller/joint_trajectory", goal["trajectory"])


def chats():
    messages = {
        "std_msgs/String": {"data": 'é"\n𝄞'},
        "sensor_msgs/msg/PointCloud2": {
            "fields": [{"name": "x"}],
            "data": "/9j/",
            "is_dense": True,
        },
        "sensor_msgs/CameraInfo": {"D": [0.5, None, float("inf")], "k": [1] * 9},
        "tf2_msgs/TFMessage": {"transforms": [{"header": header(3)}, {}]},
    }
    for compression, (type, message) in zip(
        ("none", "cbor", "cbor-raw", "png"), messages.items(), strict=True
    ):
        terms = {"compression": compression, "fragment_size": 40, "queue_length": 2, "id": 7}
        yield (
            say("set_level", level="info")
            + say("advertise", OTHER, topic="/chat", type=type)
            + say("subscribe", DEAF, topic="/chat", **terms)
            + publish("/chat", message, OTHER)
            + say("unsubscribe", topic="/chat", id=7)
            + say("unadvertise", OTHER | LEAVES, topic="/chat")
        )
    for topic in IMAGE, CLOUD, "/sim/camera/depth", "/tf", "/robot/odom", "/robot/joint_states":
        yield say("subscribe", topic=topic, throttle_rate=1) + call("/sim/step", {"steps": 3})


def wrappings():
    text = call("/sim/resume")[1:-1].decode()
    yield bytes([0x40 | UNFINISHED]) + f"{text[:9]}\n@{text[9:]}\n".encode()
    file = io.BytesIO()
    Image.frombytes("RGB", (6, 6), text.encode().ljust(108)).save(file, "png")
    picture = base64.b64encode(file.getvalue()).decode()
    yield say("png", data=picture)
    for op, data in ("fragment", text), ("png", picture):
        yield b"".join(
            say(op, id="f", num=n, total=2, data=(data[:9], data[9:])[n]) for n in (1, 0)
        )


def views(generation):
    yield call("/view/world", compression="png") + call("/view/status") + call("/view/contacts")
    now = {"generation": generation}
    yield call("/view/step", {"steps": 1, "epoch": 0}) + call("/view/frame", now | {"signal": 2})
    yield call("/view/samples", now | {"signals": [0, 2], "after": [1, 0]})
    yield call("/view/pull", now | {"link": 1, "point": [0, 0, 0], "target": [1, 0, 0]})
    yield call("/view/pull") + call("/view/seek", {"back": 0.001})
    yield call("/view/shape", {"generation": generation, "shape": 0, "image": True})
    for sensor in "robot/camera", "robot/velodyne":
        yield call("/view/capture", {"sensor": sensor, "after": 0})
    yield call("/view/set", {"robot/control[b]": [1], "robot/joints/position[c]": [-0.5]})


def seeds(yoke):
    start_worlds(yoke)
    arguments = ("/clock", "sensor_msgs/Imu", "/sim/step", "/yoke")
    questions = [b"".join(call(f"/rosapi/{x}", [y]) for y in arguments) for x in ROSAPI.split()]
    talks = {
        SERVER: [*flights(), *chats(), *wrappings(), *questions],
        SOURCE: [*flights(), *chats()],
        FOLLOW: [*flights(), *chats()],
        UPLINK: [*flights(), say("status", level="error", msg="no")],
        VIEW: views(yoke.dump()["generation"]),
    }
    return [bytes([mode]) + talk for mode, each in talks.items() for talk in each]
