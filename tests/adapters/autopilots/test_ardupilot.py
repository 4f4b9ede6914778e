"""yoke ardupilot, against a stand-in for ArduPilot."""

import math

import numpy as np
import pytest

from autopilots import pulse_packet
from harness import FIXTURES, G, values

DRONE = str(FIXTURES / "drone.sdf")


def scene(model=DRONE, ardupilot=(), **keys):
    adapters = {"ardupilot": {"port": 0, **dict(ardupilot)}}
    return {"ground": True, "objects": {"drone": {"model": model, **keys}}, "adapters": adapters}


def matrix_of(quaternion):
    w, vector = quaternion[0], np.array(quaternion[1:])
    cross = np.cross(np.eye(3), vector)
    return np.eye(3) + 2 * w * cross + 2 * cross @ cross


def test_the_state_is_in_ardupilots_axes(yoke, connect, rotation):
    """The vehicle falls with its nose to the north-east and up, rolled to the right."""
    beam = {"type": "rangefinder", "rpy": [0, math.pi / 2, 0]}
    drone = {"position": [3, 4, 5], "rpy": [0.2, -0.3, math.pi / 4], "twist": [6, 7, 8, 0, 0, 0.1]}
    drone |= {"sensors": {"beam": beam}, "rotors": {"*": {"drag": 0}}}
    yoke.start(scene(**drone))
    state, truth = connect("ardupilot/drone").exchange([1000] * 4), yoke.dump()
    east, north, up = values(truth, "drone/pose")[:3]
    attitude = rotation(0.2, 0.3, math.pi / 4)

    assert state["timestamp"] == 0.001
    assert state["position"] == pytest.approx([north, east, -up], abs=1e-7)
    assert state["velocity"] == pytest.approx([7, 6, -8 + G * 0.001], abs=1e-4)
    assert matrix_of(state["quaternion"]) == pytest.approx(attitude, abs=2e-4)
    assert state["imu"]["gyro"] == pytest.approx(attitude.T @ [0, 0, -0.1], abs=1e-3)
    assert state["imu"]["accel_body"] == pytest.approx([0, 0, 0], abs=1e-3)
    density_ratio = (1 - 0.0065 * (584 + up) / 288.15) ** 4.25588
    speed = attitude[:, 0] @ state["velocity"] * math.sqrt(density_ratio)
    assert state["airspeed"] == pytest.approx(speed, rel=2e-3)
    assert state["rng_1"] == pytest.approx(up / attitude[2, 2], abs=1e-3)
    assert "rng_2" not in state


def test_retries_restarts_and_bad_packets(yoke, connect):
    yoke.start(scene())
    pilot = connect("ardupilot/drone")
    state = pilot.exchange([1000] * 4, steps=100)
    assert state["imu"]["accel_body"] == pytest.approx([0, 0, -G], abs=0.05)
    state = pilot.exchange([2000, 2100, 2000, 2000], steps=200, channels=32)
    assert values(yoke.dump(), "drone/control") == [1100] * 4
    assert state["timestamp"] == 0.3 and state["position"][2] < -0.3

    text = pilot.text
    pilot.count -= 1
    pilot.exchange([1000] * 4)
    assert pilot.text == text

    good, stranger = pulse_packet(pilot.count), connect("ardupilot/drone")
    for bad in b"", good[:-1], good + b"\0", b"\0\0" + good[2:], good * 30:
        pilot.socket.send(bad)
    stranger.socket.send(good)
    status = yoke.until(lambda x: sum(p["drops"] for p in x["participants"]) == 6)
    assert status["step"] == 300 and pilot.is_quiet() and stranger.is_quiet()

    # ArduPilot asks again while time is paused. It must get one reply, or it would run ahead.
    yoke("ctl", "pause")
    for _ in range(3):
        pilot.send([1500, 0, 900, 1250])
    yoke("ctl", "resume")
    assert pilot.receive()["timestamp"] == 0.301
    assert values(yoke.dump(), "drone/control") == [550, 0, 0, 275] and pilot.is_quiet()

    for restarted in stranger, stranger:  # from another port, and from the same
        restarted.count = 0
        state = restarted.exchange([2000] * 4)
        assert state["position"] == pytest.approx([0, 0, -0.1], abs=1e-3)
        assert restarted.exchange([2000] * 4, steps=100)["position"][2] < -0.12


def test_in_realtime_the_world_goes_on_without_a_silent_autopilot(yoke, connect):
    both = scene()
    both["objects"]["other"] = {"model": DRONE, "position": [2, 0, 0]}
    yoke.start(both, "--mode", "realtime")
    pilot = connect("ardupilot/other")
    assert pilot.exchange()["timestamp"] + 0.019 < pilot.exchange(steps=20)["timestamp"]
