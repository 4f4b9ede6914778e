"""Lenses, segments, and the errors and delays of cameras and lidars."""

import math

import numpy as np
import pytest
import yoke
from PIL import Image
from pytest import approx

from robots import joint, link, scene_of

CAMERA = {"type": "camera", "width": 96, "height": 72, "rate": 100}
WALL = {"shape": {"box": [1, 99, 99]}, "base": "fixed", "position": [5.5, 0, 0]}


def rig(harness, sensors, objects=None, twist=(0,) * 6, **scene):
    own = {"rig": {"shape": {"sphere": 0.01}, "collide": False, "twist": twist, "sensors": sensors}}
    scene |= {"gravity": [0, 0, 0], "objects": own | (objects or {"wall": WALL})}
    return yoke.launch(harness.scene(scene), name=harness.name)


def test_each_pixel_looks_where_opencv_s_model_says(harness):
    """Two walls at a slant turn a pixel's two depths into its ray, which is then projected."""
    lens = {"fx": 70, "fy": 80, "cx": 50.25, "cy": 30, "skew": 3}
    k1, k2, p1, p2, k3 = distortion = [-0.28, 0.07, 0.002, -0.004, 0.01]
    cameras = {"ideal": CAMERA | lens, "bent": CAMERA | lens | {"distortion": distortion}}
    cameras["folded"] = CAMERA | {"fx": 40, "distortion": [-0.3]}
    with rig(harness, cameras) as sim:
        feeds, rays = [sim.subscribe(f"rig/{name}") for name in cameras], []
        for axis in [0, 0, 1], [0, -1, 0]:
            pose = [0, 0, 0, math.cos(0.1), *np.multiply(axis, -math.sin(0.1))]
            frame = sim.reset(overrides={"rig/pose": pose})
            depths = np.array([feed.at(frame).depth for feed in feeds], float)
            rays.append((math.cos(0.2) - 5 / depths) / math.sin(0.2))
        assert sim.sensors()[1].optics.distortion == tuple(distortion)
    rows, columns = np.indices((72, 96))
    for x, y, bent in zip(rays[0][:2], rays[1][:2], (0, 1), strict=True):
        r2 = x * x + y * y
        radial = k1 * r2 + k2 * r2**2 + k3 * r2**3
        a = x + bent * (x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x))
        b = y + bent * (y * radial + 2 * p2 * x * y + p1 * (r2 + 2 * y * y))
        assert 70 * a + 3 * b + 50.25 == approx(columns, abs=2e-3)
        assert 80 * b + 30 == approx(rows, abs=2e-3)
    reach = 40 * 2 / 3 / math.sqrt(0.9)  # the most of 40 r (1 - 0.3 r^2)
    assert (np.isnan(rays[0][2]) == (np.hypot(columns - 47.5, rows - 35.5) > reach)).all()


def test_segments_name_the_link_at_each_pixel_while_objects_come_and_go(harness):
    ball = '<visual><geometry><sphere radius="0.5"/></geometry></visual>'
    parts = link("left", 1, extra=ball), joint("a", "fixed", "base", "left", at=(5, 1, 0))
    parts += link("right", 1, extra=ball), joint("b", "continuous", "base", "right", at=(5, -1, 0))
    objects = {"post": {"shape": {"box": [1, 1, 1]}, "position": [9, 0, 1]}}
    objects |= scene_of(harness, *parts, position=[0, 0, 1])["objects"]
    camera = CAMERA | {"segmentation": True, "position": [0, 0, 1], "fx": 80}
    spots = (36, 32), (36, 64), (36, 48), (70, 48), (2, 48)
    with rig(harness, {"eye": camera}, objects, ground=True) as sim:
        eye = sim.subscribe("rig/eye")
        first, names = eye.at(sim.latest()).segments, sim.segment_names()
        seen = [names.get(tuple(first[spot])) for spot in spots]
        assert seen == ["robot/left", "robot/right", "post/base", "ground", None]
        listed = harness("snap", "--segments", "ids.png").stdout.splitlines()
        assert listed == ["2 0 post/base", "3 1 robot/left", "3 2 robot/right", "65535 0 ground"]
        assert Image.open(harness.folder / "ids.png").size == (96, 72)
        sim.remove("post")
        for _ in range(10):
            frame = sim.step()
        later = eye.at(frame).segments
        assert (later[first[..., 0] == 3] == first[first[..., 0] == 3]).all()
        assert 2 not in later[..., 0] and sim.segment_names()[3, 2] == "robot/right"


def test_depths_colours_and_ranges_have_their_errors(harness):
    eye = CAMERA | {"noise": {"depth": 0.02, "color": 0.02}, "bias": {"depth": 0.1}}
    lidar = {"type": "lidar", "elevations": 0, "columns": 99, "fov": 1, "rate": 1000}
    lidar |= {"heading": 0.5, "bias": -0.3, "resolution": 0.25}
    sensors = {"true": CAMERA, "eye": eye, "short": CAMERA | {"depth_range": [1, 4]}, "scan": lidar}
    with rig(harness, sensors) as sim:
        feeds = [sim.subscribe(f"rig/{name}") for name in sensors]
        frame = sim.step()
        true, noisy, short, scan = (feed.at(frame).copy() for feed in feeds)
        again = feeds[1].at(sim.reset()).depth
        frame = sim.reset(overrides={"rig/sensors/eye/resolution/depth": 2})
        assert (feeds[1].at(frame).depth == 6).all()
    assert (noisy.depth.mean(), noisy.depth.std()) == approx((5.1, 0.02), abs=1e-3)
    assert (again == noisy.depth).all()
    assert np.std(noisy.rgb.astype(int) - true.rgb) == approx(0.02 * 255, rel=0.03)
    assert (short.depth == np.inf).all() and (short.rgb == true.rgb).all()
    bearings = np.linspace(1, 0, 99)
    assert np.arctan2(scan.points["y"], scan.points["x"]) == approx(bearings, abs=1e-6)
    expected = np.round((5 / np.cos(bearings) - 0.3) * 4) / 4
    assert np.hypot(scan.points["x"], scan.points["y"]) == approx(expected, abs=1e-5)


@pytest.mark.parametrize("every", [False, True])
def test_a_delayed_capture_comes_late_and_shows_the_world_at_its_stamp(harness, every):
    lidar = {"type": "lidar", "elevations": 0, "columns": 1, "fov": 0, "rate": 100, "delay": 0.004}
    sensors = {"eye": CAMERA | {"width": 4, "height": 4, "delay": 0.063}, "scan": lidar}
    with rig(harness, sensors, twist=[10, 0, 0, 0, 0, 0]) as sim:
        eye, scan = (sim.subscribe(f"rig/{name}", every=every) for name in sensors)
        for delay in 63, 20, 63:
            frame = sim.reset(overrides={"rig/sensors/eye/delay": delay / 1000})
            while frame.step < 150:
                for feed, late in (eye, delay), (scan, 14):
                    if frame.step < late:
                        with pytest.raises(yoke.NotFoundError):
                            feed.at(frame)
                        continue
                    seen = feed.at(frame)
                    assert seen.step == feed.latest().step == (frame.step - late) // 10 * 10
                    distance = seen.points["x"] if feed is scan else seen.depth
                    assert distance == approx(5 - seen.step / 100, abs=1e-4)
                frame = sim.step()


@pytest.mark.parametrize("radius", [1, 0.05])
def test_a_lidar_sees_a_fast_propeller_at_its_true_size(harness, radius):
    disc = {"shape": {"cylinder": {"radius": radius, "length": 1 if radius == 1 else 0.3}}}
    disc["position"] = [5, 0, 0]
    lidar = {"type": "lidar", "elevations": 0, "columns": 100, "fov": 0}
    with rig(harness, {"scan": lidar}, {"disc": disc | {"twist": [0, 0, 0, 0, 0, 400]}}) as sim:
        scan = sim.subscribe("rig/scan")
        for _ in range(100):
            frame = sim.step()
        assert list(scan.at(frame).points["x"]) == approx([5 - radius] * 100, abs=1e-3)


def test_static_shapes_look_as_moving_ones_do(harness):
    """Static facets are rasterised, and the same shapes on a prescribed base go through Embree."""
    rng = np.random.default_rng(3)
    shapes = {}
    for i in range(40):
        shape = {"box": rng.uniform(0.1, 2, 3).tolist()} if i % 8 else {"sphere": 0.5}
        place = rng.uniform([2, -6, -2], [9, 6, 3]).tolist()
        shapes[f"shape{i}"] = {"shape": shape, "position": place, "rpy": rng.random(3).tolist()}
    shapes["floor"] = {"shape": {"box": [40, 40, 1]}, "position": [0, 0, -3]}
    sensors = {"eye": CAMERA | {"width": 163, "height": 121, "fov": 2, "segmentation": True}}
    images = []
    for base in "fixed", "prescribed":
        objects = {name: one | {"base": base, "collide": False} for name, one in shapes.items()}
        with rig(harness, sensors, objects) as sim:
            feed = sim.subscribe("rig/eye")
            images.append(feed.at(sim.reset()).copy())
    ours, theirs = images
    assert len(np.unique(ours.segments[..., 0])) > 15
    same = (ours.segments == theirs.segments).all(axis=2)
    assert (~same).sum() <= 2 and ours.depth[same] == approx(theirs.depth[same], rel=1e-4)
    assert (abs(ours.rgb.astype(int) - theirs.rgb).max(axis=2) > 1).sum() <= 4  # edges of shadows
