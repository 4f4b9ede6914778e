"""Images and clouds of many copies of a world."""

import numpy as np
import pytest
import yoke
from PIL import Image
from pytest import approx

CAMERA = {"type": "camera", "width": 21, "height": 15, "rate": 100}
SENSORS = {
    "eye": CAMERA | {"noise": {"depth": 0.01, "color": 0.01}, "segmentation": True},
    "depth": CAMERA | {"depth_only": True},
    "scan": {"type": "lidar", "columns": 40, "rate": 100, "noise": 0.01},
}
RIG = {"shape": {"sphere": 0.01}, "collide": False, "twist": [1, 0, 0, 0, 0, 0], "sensors": SENSORS}
WALL = {"shape": {"box": [1, 99, 99]}, "base": "fixed", "position": [5.5, 0, 0]}
BALL = {"shape": {"sphere": 0.2}, "position": [4, 1, 0], "twist": [0, 0, 3, 0, 0, 0]}
OBJECTS = {"rig": RIG, "wall": WALL, "ball": BALL}


def at_x(places):
    return [[x, 0, 0, 1, 0, 0, 0] for x in places]


@pytest.mark.parametrize("threads", [2, 7])  # fewer than the copies, and more
def test_each_copy_is_seen_as_a_single_run_is(harness, threads):
    adapters = {"optics": {"threads": threads}}
    scene = harness.scene({"gravity": [0, 0, 0], "objects": OBJECTS, "adapters": adapters})
    places = np.array([0, 0.5, 1, 1.5, 2])
    with (
        yoke.launch(scene, copies=5, period=0.01, name=harness.name) as sim,
        yoke.launch(scene, period=0.01) as single,
    ):
        eye, depth, scan = (sim.subscribe(f"rig/{name}", every=True) for name in SENSORS)
        own_eye, own_scan = single.subscribe("rig/eye"), single.subscribe("rig/scan")

        def compare(frame, copy, seed, place):
            single.reset(seed, {"rig/pose": at_x([place])[0]})
            alone = single.step()
            images, image = eye.at(frame), own_eye.at(alone)
            for name in "rgb", "depth", "segments":
                assert np.array_equal(getattr(images, name)[copy], getattr(image, name))
            clouds, cloud = scan.at(frame), own_scan.at(alone).points
            assert clouds.parts["point_count"][copy] == len(cloud) > 100
            assert clouds.points[copy, : len(cloud)].tobytes() == cloud.tobytes()
            assert np.isnan(clouds.points["x"][copy, len(cloud) :]).all()

        sim.reset(10, {"rig/pose": at_x(places)})
        frame = sim.step()
        images = depth.at(frame)
        assert (images.rgb, images.depth.shape) == (None, (5, 15, 21))
        assert images.depth[:, 7, 10] == approx(5 - 0.01 - places)
        assert images.parts["pose"][:, 0] == approx(places + 0.01)
        compare(frame, 0, 10, 0)
        compare(frame, 4, 14, 2)

        # Enough resets at one step to go round the ring, and the image follows each.
        for place in range(-4, 0):
            frame = sim.reset([33], {"rig/pose": at_x([place])}, copies=[1])
        images = depth.at(frame)
        assert images.depth[:, 7, 10] == approx([4.99, 6, 3.99, 3.49, 2.99])
        assert images.parts["step"].tolist() == [10, 0, 10, 10, 10]
        eye.at(frame)
        frame = sim.step()
        compare(frame, 1, 33, -1)
        eye.close(), scan.close()

        with yoke.attach(harness.name, role="observer", copy=1) as observer:
            depth.at(frame)
            image = observer.subscribe("rig/depth").latest()
            assert (image.step, image.parts, image.depth.shape) == (10, None, (15, 21))
            assert image.depth[7, 10] == approx(5.99)
        harness("snap", "--copy", 1, "--depth", "depth.png")
        assert Image.open(harness.folder / "depth.png").getpixel((10, 7)) == 5990

        assert depth.at(sim.spread(2)).depth[:, 7, 10] == approx([3.98] * 5)
        frame = sim.reset(overrides={"wall/pose": at_x(5.5 + places)})  # the scenery now differs
        assert depth.at(frame).depth[:, 7, 10] == approx(5 + places)
