"""The example's pilot flies fixtures/uav_flying.yaml through /sim/actuators."""

import re
import sys
from importlib import import_module

import numpy as np
from PIL import Image
from pytest import approx
from ros import announced

from harness import BUILD, FIXTURES, ROOT

LIFT_ROTORS = slice(0, 4)


def with_cheap_sensors(text):
    for old, new in (
        ("model: uav/", f"model: {FIXTURES}/uav/"),
        ("width: 640, height: 480, fov: 1.57, rate: 10", "width: 64, height: 48, rate: 0.2"),
        ("preset: vlp16, rate: 10", "preset: vlp16, rate: 0.1"),
        (":9090", ":0"),
    ):
        assert old in text
        text = text.replace(old, new)
    return text


def test_the_vtol_takes_off_circles_on_its_wing_and_lands(yoke, monkeypatch):
    scene = yoke.write(
        "flying.yaml", with_cheap_sensors((FIXTURES / "uav_flying.yaml").read_text())
    )
    yoke.run = yoke.start(scene, "--record", "flight.mcap")
    announced(yoke, "optics")
    pilot = ROOT / "examples/fly_vtol.py"
    said = yoke.execute(sys.executable, "-B", pilot, "--url", announced(yoke)["address"]).stdout
    yoke("ctl", "stop")
    yoke.run.wait(60)

    monkeypatch.syspath_prepend(BUILD / "python")
    flight = import_module("yoke").load(yoke.folder / "flight.mcap", ["uav/pose", "uav/control"])
    x, y, z = flight["uav/pose"][:, :3].T
    on_the_wing = ~flight["uav/control"][:, LIFT_ROTORS].any(axis=1) & (z > 1)
    bearing = np.unwrap(np.arctan2(y, x)[on_the_wing])
    assert bearing[-1] - bearing[0] > 2 * np.pi
    assert z[on_the_wing] == approx(35, abs=3)
    assert np.median(np.hypot(x, y)[on_the_wing]) == approx(90, abs=1)
    assert (x[-1], y[-1], z[-1]) == approx((0, 0, z[0]), abs=0.5)

    pictures = [Image.open(yoke.folder / f"flight/{x}.jpg").tobytes() for x in ("circle", "return")]
    assert pictures[0] != pictures[1]
    assert int(re.search(r"landed .* (\d+) lidar points", said)[1]) > 1000
