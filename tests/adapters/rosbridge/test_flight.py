"""Flight by the thrust of rotors: fixtures/quad.yaml."""

import math
import re

from pytest import approx
from ros import ACTUATORS, announced, signal

from harness import EXAMPLES, FIXTURES, G

HOVER_SPEED = math.sqrt(1.04 * G / 4 / 6e-6)  # from the fixture's mass and thrust constant


def test_the_quadrotor_hovers_under_the_example(yoke):
    said = yoke("run", FIXTURES / "quad.yaml", "--", EXAMPLES / "hover").stdout
    millimetres, speed = map(float, re.findall(r"\d+\.\d", said))
    assert millimetres < 5 and speed == approx(HOVER_SPEED, rel=1e-3)


def test_rpm_lifts_it_and_gps_and_imu_tell(yoke, join):
    yoke.run = yoke.start(FIXTURES / "quad.yaml")
    yoke.spawn(*yoke.command("rosbridge", "--listen", "127.0.0.1:0", "--vehicle", "quad"))
    peer = join(announced(yoke)["address"])
    clockwise, anticlockwise = (HOVER_SPEED * math.sqrt(x) * 60 / math.tau for x in (1.6, 1.4))
    peer.publish(ACTUATORS, {"axes": [clockwise] * 2 + [anticlockwise] * 2})
    peer.step(1000)
    peer.subscribe("/quad/imu")
    peer.subscribe("/quad/gps")
    imu = peer.next("/quad/imu")
    assert imu["linear_acceleration"]["z"] == approx(1.5 * G, rel=1e-3)
    assert imu["angular_velocity"]["z"] > 0.5  # against the faster pair
    assert peer.next("/quad/gps")["altitude"] == approx(signal(yoke, "quad/pose")[2])
    assert signal(yoke, "quad/pose")[2] > 2
