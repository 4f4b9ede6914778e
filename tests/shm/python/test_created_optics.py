"""Cameras and lidars of objects that are created while the world runs."""

import numpy as np
import pytest
import yoke
from mcap.reader import make_reader
from pytest import approx

WALL = {"shape": {"box": [1, 50, 50]}, "base": "fixed", "position": [5.5, 0, 0]}
SCENE = {"objects": {"wall": WALL}, "limits": {"images": 2}}
SCAN = {"type": "lidar", "columns": 8, "elevations": [0], "rate": 50}


def rig(x, width=8, height=6):
    eye = {"type": "camera", "width": width, "height": height, "rate": 100}
    sensors = {"eye": eye, "scan": SCAN}
    return {"shape": {"sphere": 0.01}, "base": "fixed", "position": [x, 0, 0], "sensors": sensors}


def depth(sim, name):
    with sim.subscribe(f"{name}/eye") as eye:
        for _ in range(10):
            frame = sim.step()
        return np.array(eye.at(frame, 20).depth)


def test_they_render_through_removals_resets_and_restores(harness):
    with yoke.launch(harness.scene(SCENE)) as sim:
        sim.step()
        sim.create("rig", rig(1))
        assert depth(sim, "rig") == approx(np.full((6, 8), 4))
        sim.snapshot(harness.folder / "with rig")
        with sim.subscribe("rig/eye") as stale:  # it must not be given images of another size
            sim.remove("rig")
            sim.create("rig", rig(2, width=16))
            assert depth(sim, "rig") == approx(np.full((6, 16), 3))
            assert stale.latest().depth.shape == (6, 8)
        sim.reset()
        with pytest.raises(yoke.NotFoundError, match="no camera or lidar 'rig/eye'"):
            sim.subscribe("rig/eye")
        sim.restore(harness.folder / "with rig")
        assert depth(sim, "rig") == approx(np.full((6, 8), 4))
        sim.remove("rig")
        for turn in range(6):  # together they take twice the room that there is
            sim.create(f"rig{turn}", rig(turn / 2, 160, 120))
            assert depth(sim, f"rig{turn}") == approx(np.full((120, 160), 5 - turn / 2))
            sim.remove(f"rig{turn}")
        with pytest.raises(yoke.InvalidError, match=r"images of 'large/eye'.*limits\.images"):
            sim.create("large", rig(0, 640, 480))


def test_a_recording_has_every_capture_from_the_creation_on(harness):
    file = harness.folder / "run.mcap"
    with yoke.launch(harness.scene(SCENE), record=file) as sim:
        sim.advance(20)
        sim.create("rig", rig(1))
        sim.advance(100)
    with file.open("rb") as stream:
        stamps = {"/rig/eye/image_raw": [], "/rig/scan/points": []}
        for _, channel, message in make_reader(stream).iter_messages(topics=stamps):
            stamps[channel.topic].append(message.log_time // 10**6)
    assert list(stamps.values()) == [list(range(20, 121, 10)), list(range(20, 101, 20))]
    assert "every frame is identical" in harness("replay", file).stdout
