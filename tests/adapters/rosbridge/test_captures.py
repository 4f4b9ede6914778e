"""Images and clouds."""

import base64
import io
import math
import re
import resource
import struct
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pytest import approx
from ros import (
    ATTITUDE,
    CAMERA,
    CLOUD,
    FIX,
    GIMBAL,
    IMAGE,
    LIDAR,
    announced,
    fix,
    seconds,
    start,
    vehicle_scene,
)


def stamp_of(message):
    return seconds(message["header"]["stamp"])


def peak_megabytes(yoke):
    status = Path(f"/proc/{announced(yoke)['pid']}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024


def test_a_marker_lands_where_camera_info_puts_it(yoke, join):
    marker = {"shape": {"sphere": 0.3}, "base": "fixed", "color": [1, 0, 0], "position": [10, 2, 6]}
    camera = CAMERA | {"width": 320, "height": 240}
    peer = join(start(yoke, vehicle_scene({"camera": camera}, objects={"marker": marker})))
    for topic in IMAGE, "/sim/camera/camera_info", "/sim/camera/depth":
        peer.subscribe(topic)
    peer.step(100)
    message, info = peer.next(IMAGE), peer.next("/sim/camera/camera_info")
    assert (
        message["header"]["frame_id"] == info["header"]["frame_id"] == "uav/sensors/camera/optical"
    )
    image = Image.open(io.BytesIO(base64.b64decode(message["data"])), formats=[message["format"]])
    points = [(x, y) for x in range(info["width"]) for y in range(info["height"])]
    red = [xy for xy in points if image.getpixel(xy)[0] > 1.5 * image.getpixel(xy)[1] + 20]
    x, y = (sum(each) / len(red) for each in zip(*red, strict=True))
    fx, _, cx, _, fy, cy = info["k"][:6]
    assert (x, y) == approx((cx - fx * 2 / 10, cy - fy * 1 / 10), abs=1)
    depth = peer.next("/sim/camera/depth")
    at = round(y) * depth["step"] + round(x) * 4
    assert struct.unpack_from("<f", base64.b64decode(depth["data"]), at) == approx([9.7], abs=0.03)


def test_the_points_of_a_camera_lie_on_what_it_sees_whatever_its_lens(yoke, join):
    ball = {"shape": {"sphere": 1}, "base": "fixed", "color": [1, 0, 0], "position": [3, 1, 5.5]}
    cameras = {"ideal": CAMERA, "bent": CAMERA | {"distortion": [-0.1, 0.02, 0.01]}}
    cameras["grey"] = CAMERA | {"depth_only": True}
    head = {"shape": {"sphere": 0.01}, "base": "fixed", "position": [0, 0, 5]}
    head["sensors"] = {name: keys | {"gimbal": False} for name, keys in cameras.items()}
    peer = join(start(yoke, {"ground": False, "objects": {"ball": ball, "head": head}}))
    for name in cameras:
        peer.subscribe(f"/head/{name}/points")
    peer.step(100)
    for name in cameras:
        cloud = peer.next(f"/head/{name}/points")
        assert cloud["header"]["frame_id"] == f"head/sensors/{name}/optical"
        points = np.frombuffer(base64.b64decode(cloud["data"]), "3<f4, 4u1")
        seen = points[~np.isnan(points["f0"][:, 2])]
        assert 50 < len(seen) < len(points) == cloud["width"] * cloud["height"]
        assert np.linalg.norm(seen["f0"] - [-1, -0.5, 3], axis=1) == approx(1, abs=0.01)
        assert (cloud["fields"][-1]["name"] == "rgb") == (name != "grey")
        assert name == "grey" or all(seen["f1"][:, 2] > seen["f1"][:, 0])


@pytest.mark.parametrize("gimbal", [False, True])
def test_a_marker_lands_there_under_a_rolled_and_pitched_body_and_gimbal(
    yoke, join, rotation, gimbal
):
    body, (roll, pitch, yaw) = rotation(0.5, -0.3, 2), (25, 35, 200)
    turn = rotation(*np.radians([-roll, pitch, 90 - yaw])) if gimbal else body
    mount, seen = [0.3, 0.1, -0.2], np.array([8, 2.5, -1.7])
    place = [0, 0, 30] + body @ mount + turn @ seen
    marker = {"shape": {"sphere": 0.2}, "base": "fixed", "color": [1, 0, 0], "position": [*place]}
    camera = CAMERA | {"width": 320, "height": 240, "position": mount, "gimbal": gimbal}
    peer = join(start(yoke, vehicle_scene({"camera": camera}, objects={"marker": marker})))
    w = math.sqrt(1 + np.trace(body)) / 2
    axis = (body - body.T)[[2, 0, 1], [1, 2, 0]] / (4 * w)
    peer.publish(FIX, fix(altitude=30))
    peer.publish(ATTITUDE, {"quaternion": dict(zip("xyzw", [*axis, w], strict=True))})
    if gimbal:
        peer.publish(GIMBAL, {"vector": {"x": roll, "y": pitch, "z": yaw}})
    peer.subscribe(IMAGE)
    peer.subscribe("/sim/camera/camera_info")
    peer.step(100)
    message = peer.until(IMAGE, lambda image: stamp_of(image) > 0.099)[-1]
    rgb = np.asarray(Image.open(io.BytesIO(base64.b64decode(message["data"]))), float)
    row, column = np.argwhere(rgb[..., 0] > 1.5 * rgb[..., 1] + 20).mean(axis=0)
    projection = np.reshape(peer.next("/sim/camera/camera_info")["p"], (3, 4))
    u, v, depth = projection @ [-seen[1], -seen[2], seen[0], 1]
    assert math.dist((column, row), (u / depth, v / depth)) < 1


def test_image_transport_finds_each_image_with_the_info_of_its_own_camera(yoke, join):
    def object_with(*widths):
        cameras = {f"eye{x}": CAMERA | {"width": x, "gimbal": False} for x in widths}
        return {"shape": {"sphere": 0.1}, "base": "fixed", "sensors": cameras}

    objects = {"one": object_with(16), "two": object_with(24, 32)}
    peer = join(start(yoke, vehicle_scene({"camera": CAMERA}, objects=objects)))
    bases = {"/sim/camera": 64, "/sim/camera/image_raw": 64, "/one/eye16": 16}
    bases |= {"/two/eye24/image_raw": 24, "/two/eye32/image_raw": 32}
    assert "/two/camera_info" not in peer.call("/rosapi/topics")["topics"]
    # Its rule: the transport is under the base topic, and camera_info beside it.
    pairs = [(f"{x}/compressed", f"{x.rpartition('/')[0]}/camera_info") for x in bases]
    for topic in sum(pairs, ()):
        peer.subscribe(topic)
    peer.step(100)
    for (image, info), width in zip(pairs, bases.values(), strict=True):
        message = peer.next(image)
        assert Image.open(io.BytesIO(base64.b64decode(message["data"]))).width == width
        stamp = stamp_of(message)
        assert peer.until(info, lambda x, at=stamp: stamp_of(x) == at)[-1]["width"] == width


def test_a_refused_camera_costs_no_memory_and_can_be_asked_for_again(yoke, join):
    name = "c" * 60
    camera = {"type": "camera", "width": 8, "height": 8}
    rig = {"shape": {"sphere": 0.1}, "base": "fixed", "sensors": {name: camera}}
    yoke.run = yoke.start({"objects": {name: rig}})
    with open(yoke.folder / "log", "w") as log:
        yoke.spawn(*yoke.command("rosbridge", "--listen", "127.0.0.1:0"), stderr=log)
    announced(yoke, "optics")
    peer, pid = join(announced(yoke)["address"]), announced(yoke)["pid"]
    topic = f"/{name}/{name}/image_raw"
    assert not peer.settle()
    # A subscription needs a descriptor, and the adapter can open no more.
    taken = {int(x.name) for x in Path(f"/proc/{pid}/fd").iterdir()}
    limits = resource.prlimit(pid, resource.RLIMIT_NOFILE)
    resource.prlimit(pid, resource.RLIMIT_NOFILE, (min(set(range(999)) - taken), limits[1]))
    before = peak_megabytes(yoke)
    for _ in range(5000):
        peer.send("subscribe", topic=topic)
        peer.send("unsubscribe", topic=topic)
    assert not peer.settle() and peak_megabytes(yoke) - before < 0.5
    assert f"'{name}/{name}' is left out" in (yoke.folder / "log").read_text()
    resource.prlimit(pid, resource.RLIMIT_NOFILE, limits)
    peer.subscribe(topic)
    peer.step(100)
    assert peer.next(topic)["width"] == 8


def test_a_cloud_has_the_velodyne_layout_and_only_hits(yoke, join):
    peer = join(start(yoke, vehicle_scene({"velodyne": LIDAR})))
    peer.subscribe(CLOUD)
    peer.step(300)
    cloud = peer.next(CLOUD)
    layout = [(x["name"], x["offset"], x["datatype"]) for x in cloud["fields"]]
    assert layout[3:] == [("intensity", 12, 7), ("ring", 16, 4), ("time", 18, 7)]
    data = base64.b64decode(cloud["data"])
    assert len(data) == cloud["width"] * cloud["point_step"] == cloud["row_step"] > 0
    for x, y, z, _, ring, _ in struct.iter_unpack("<4fHf", data):
        assert z == approx(-5, abs=1e-3)
        assert math.degrees(math.atan2(z, math.hypot(x, y))) == approx(-15 + 2 * ring, abs=1e-3)


def test_follow_drops_no_image_and_no_scan(yoke, join):
    scene = vehicle_scene({"camera": CAMERA, "velodyne": LIDAR})
    peer = join(start(yoke, scene, time="follow"), max_queue=1)
    peer.subscribe(IMAGE)
    peer.subscribe(CLOUD)
    for tick in range(5):
        peer.publish(FIX, fix(100 + tick, altitude=1 + tick / 10))
    clouds = [peer.next(CLOUD) for _ in range(40)]
    assert [stamp_of(x) for x in clouds] == approx([100 + i / 10 for i in range(40)], abs=1e-9)
    stamps = [stamp_of(peer.next(IMAGE)) for _ in range(120)]
    assert stamps == approx([100 + i / 30 for i in range(1, 121)], abs=1e-3)


def test_a_subscriber_that_never_reads_holds_up_nobody(yoke, join):
    def watch(scans):
        for _ in range(scans):
            reader.step(100)
            reader.next(CLOUD)

    room = {"shape": {"sphere": 20}, "base": "fixed"}
    address = start(yoke, vehicle_scene({"velodyne": LIDAR}, objects={"room": room}))
    sleeper, reader = join(address, max_queue=1), join(address)
    sleeper.subscribe(CLOUD)
    reader.subscribe(CLOUD)
    watch(60)
    before = peak_megabytes(yoke)
    watch(100)
    assert peak_megabytes(yoke) - before < 20
    assert announced(yoke)["drops"] > 50
    assert len(sleeper.until(CLOUD, lambda cloud: stamp_of(cloud) > 15.85)) < 100
