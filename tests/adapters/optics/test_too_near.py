"""What is nearer than a sensor's least range: another object blocks it, and its own does not."""

import numpy as np
import pytest
from PIL import Image

RANGE = {"range": [2, 50], "fov": 1}
SENSORS = {
    "lidar": {"type": "lidar", "elevations": [-0.1, 0.1], "columns": 20, "rate": 10} | RANGE,
    "camera": {"type": "camera", "width": 20, "height": 10, "rate": 10} | RANGE,
}
WALL = {"shape": {"box": [1, 40, 40]}, "base": "fixed", "position": [5.5, 0, 0]}
# Its face is 1 m ahead, and covers the left half of the view.
DOOR = {"shape": {"box": [0.02, 4, 4]}, "position": [1.01, 2, 0], "color": [1, 0, 0]}


def look(subscriber):
    client = subscriber("rig/lidar", "rig/camera")
    client("step", 100)
    return client.take(0).points["xyz"], client.take(1)


@pytest.mark.parametrize("base", ["fixed", "free"])
def test_another_object_blocks_the_rays_and_shows_in_colour(yoke, rig, subscriber, base):
    rig(SENSORS, {"wall": WALL, "door": DOOR | {"base": base}})
    points, image = look(subscriber)
    assert points[:, 0] == pytest.approx([5] * 20, abs=1e-3)
    assert (points[:, 1] < 0).all()
    left = np.indices(image.depth.shape)[1] < 10
    assert image.depth == pytest.approx(np.where(left, -np.inf, 5), abs=1e-3)
    assert ((image.rgb[..., 0] > 2.0 * image.rgb[..., 2]) == left).all()
    yoke("snap", "--depth", "depth.png")
    assert (np.array(Image.open(yoke.folder / "depth.png")) == np.where(left, 0, 5000)).all()


@pytest.mark.parametrize("height", [0, 0.01])
def test_the_ground_blocks_them_too_unless_the_sensor_lies_in_it(rig, subscriber, height):
    rig(SENSORS, {"wall": WALL}, {"position": [0, 0, height]}, ground=True)
    points, image = look(subscriber)
    assert (points[:, 2] > 0).sum() == 20
    assert (points[:, 2] < 0).sum() == (0 if height else 20)
    assert image.depth[:5] == pytest.approx(5, abs=1e-3)
    assert image.depth[5:] == pytest.approx(-np.inf if height else 5, abs=1e-3)


@pytest.mark.parametrize(("x", "seen"), [(1, 5), (3, 3)])
def test_its_own_parts_are_seen_only_within_the_range(yoke, rig, subscriber, x, seen):
    rig(SENSORS, {"wall": WALL})
    shield = {"shape": {"box": [0.02, 9, 9]}, "position": [x + 0.01, 0, 0]}
    yoke("ctl", "add-shape", "rig", str(shield))
    points, image = look(subscriber)
    assert points[:, 0] == pytest.approx([seen] * 40, abs=1e-3)
    assert image.depth == pytest.approx(seen, abs=1e-3)
