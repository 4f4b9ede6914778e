#!/usr/bin/env python3
"""Flies a circuit through the four /sim topics, and saves pictures and a cloud.

    pip install roslibpy
    yoke run fixtures/uav.yaml -- python3 examples/fly_circuit.py

It sends in real time. That suits each of the adapter's `time` settings, and a rosbridge_server that
the adapter is a client of.
"""

import argparse
import base64
import math
import queue
import time
from pathlib import Path
from typing import Any

import roslibpy  # type: ignore[import-untyped]

Message = dict[str, Any]

LATITUDE, LONGITUDE = 55.7544426, 48.742684  # the scene's origin
METRES_A_DEGREE_NORTH, METRES_A_DEGREE_EAST = 111_337, 62_788  # there
RADIUS, HEIGHT, SPEED = 35, 20, 12  # m, m, m/s
RATE = 50  # messages a second

INPUTS = {
    "/sim/gps_position": "sensor_msgs/NavSatFix",
    "/sim/attitude": "geometry_msgs/QuaternionStamped",
    "/sim/actuators": "sensor_msgs/Joy",
    "/sim/gimbal_angle": "geometry_msgs/Vector3Stamped",
}

PLY_HEADER = """ply
format binary_little_endian 1.0
element vertex {}
property float x
property float y
property float z
property float intensity
property ushort ring
property float time
end_header
"""


def state_at(seconds: float) -> list[Message]:
    """An anticlockwise banked circle, with the camera on its centre; in the order of INPUTS."""
    angle = SPEED / RADIUS * seconds
    yaw, roll = angle + math.pi / 2, -math.atan(SPEED**2 / RADIUS / 9.81)
    cos_yaw, sin_yaw = math.cos(yaw / 2), math.sin(yaw / 2)
    cos_roll, sin_roll = math.cos(roll / 2), math.sin(roll / 2)
    fix = {
        "latitude": LATITUDE + RADIUS * math.sin(angle) / METRES_A_DEGREE_NORTH,
        "longitude": LONGITUDE + RADIUS * math.cos(angle) / METRES_A_DEGREE_EAST,
        "altitude": float(HEIGHT),
    }
    attitude = {
        "x": cos_yaw * sin_roll,
        "y": sin_yaw * sin_roll,
        "z": sin_yaw * cos_roll,
        "w": cos_yaw * cos_roll,
    }
    axes = [600.0] * 4 + [-5.0, 5.0, -3.0, 4.0, 3000.0]
    pitch, compass = math.degrees(math.atan2(HEIGHT, RADIUS)), (270 - math.degrees(angle)) % 360
    gimbal = {"x": 0.0, "y": pitch, "z": compass}
    return [fix, {"quaternion": attitude}, {"axes": axes}, {"vector": gimbal}]


def fly(ros: Any, version: int, seconds: float, pictures: int) -> tuple[list[Message], Message]:
    images: queue.Queue[Message] = queue.Queue()
    clouds: queue.Queue[Message] = queue.Queue()
    roslibpy.Topic(ros, "/sim/camera/compressed", "sensor_msgs/CompressedImage").subscribe(
        images.put
    )
    roslibpy.Topic(ros, "/sim/velodyne_points", "sensor_msgs/PointCloud2").subscribe(clouds.put)
    topics = [roslibpy.Topic(ros, name, kind) for name, kind in INPUTS.items()]
    stamp_keys = ("secs", "nsecs") if version == 1 else ("sec", "nanosec")
    ticks, began, began_ns = round(seconds * RATE), time.monotonic(), time.time_ns()
    kept: list[Message] = []
    for tick in range(ticks + 1):
        time.sleep(max(0, began + tick / RATE - time.monotonic()))
        stamp = dict(zip(stamp_keys, divmod(began_ns + tick * 10**9 // RATE, 10**9), strict=True))
        for topic, message in zip(topics, state_at(tick / RATE), strict=True):
            topic.publish(roslibpy.Message({"header": {"stamp": stamp}, **message}))
        if tick * pictures >= ticks * (len(kept) + 1):
            kept.append(newest(images))
        while clouds.qsize() > 1:
            clouds.get()
    return kept, newest(clouds)


def newest(messages: queue.Queue[Message]) -> Message:
    message = messages.get(timeout=60)
    while not messages.empty():
        message = messages.get()
    return message


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--url", default="ws://127.0.0.1:9090")
    parser.add_argument("--ros", type=int, choices=(1, 2), default=2)
    parser.add_argument("--seconds", type=float, default=math.tau * RADIUS / SPEED)
    parser.add_argument("--pictures", type=int, default=8)
    parser.add_argument("--out", type=Path, default=Path("circuit"))
    flags = parser.parse_args()
    ros = roslibpy.Ros(flags.url)
    ros.run(timeout=60)
    pictures, cloud = fly(ros, flags.ros, flags.seconds, flags.pictures)
    ros.terminate()
    flags.out.mkdir(parents=True, exist_ok=True)
    for number, picture in enumerate(pictures):
        (flags.out / f"picture{number}.jpg").write_bytes(base64.b64decode(picture["data"]))
    head = PLY_HEADER.format(cloud["width"]).encode()
    (flags.out / "cloud.ply").write_bytes(head + base64.b64decode(cloud["data"]))
    print(f"saved {len(pictures)} pictures and a cloud of {cloud['width']} points in {flags.out}")


if __name__ == "__main__":
    main()
