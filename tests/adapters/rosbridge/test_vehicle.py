"""The four topics that fly a vehicle, and who owns time."""

import math

import pytest
from pytest import approx
from ros import (
    ACTUATORS,
    ATTITUDE,
    CAMERA,
    FIX,
    GIMBAL,
    ORIGIN,
    announced,
    fix,
    heading,
    seconds,
    signal,
    start,
    vehicle_scene,
)

from harness import FIXTURES, values
from robots import joint, link, scene_of

RPM = math.tau / 60


def is_at(stamp):
    return lambda message: seconds(message["header"]["stamp"]) >= stamp - 1e-6


@pytest.mark.parametrize(
    ("message", "position"),
    [
        (fix(north_degrees=0.001, altitude=3), [0, 111.337, 3]),
        (fix(east_degrees=0.001), [62.788, 0, 0]),
    ],
)
def test_a_fix_is_put_on_the_tangent_plane_and_read_back(yoke, join, message, position):
    peer = join(start(yoke, vehicle_scene({"gps": {"type": "gps"}})))
    peer.publish(FIX, message)
    peer.step()
    assert signal(yoke, "uav/pose")[:3] == approx(position, abs=1e-3)
    assert signal(yoke, "uav/twist") == [0] * 6
    peer.subscribe("/uav/gps")
    read = peer.next("/uav/gps")
    for key in ORIGIN:
        assert read[key] == approx(message[key], abs=1e-8)


def test_without_an_origin_the_first_fix_is_it(yoke, join):
    scene = vehicle_scene()
    del scene["origin"]
    peer = join(start(yoke, scene))
    for north, expected in (
        (0, 0),
        (0.001, 111.337 * (1 + 70 / 6.38e6)),
    ):  # the arc is longer up there
        peer.publish(FIX, fix(north_degrees=north, altitude=70))
        peer.step()
        assert signal(yoke, "uav/pose")[:3] == approx([0, expected, 0], abs=1e-3)


def test_what_is_no_pose_leaves_the_vehicle_where_it_is(yoke, join):
    peer = join(start(yoke, vehicle_scene()))
    peer.publish(FIX, fix() | {"status": {"status": -1}})
    peer.publish(FIX, fix(altitude=math.nan))
    assert not peer.settle()
    assert "degrees" in peer.refusal(FIX, fix(north_degrees=40))
    assert "length is 0" in peer.refusal(ATTITUDE, {"quaternion": {"w": 0}})
    peer.step()
    assert signal(yoke, "uav/pose") == [0, 0, 5, 1, 0, 0, 0]


def test_the_vehicle_glides_to_a_pose_over_the_interval_between_messages(yoke, join):
    peer = join(start(yoke, vehicle_scene()))
    for altitude, yaw, steps in (10, 0, 100), (12, 0.2, 50):
        peer.publish(FIX, fix(altitude=altitude))
        peer.publish(ATTITUDE, heading(0, yaw))
        peer.step(steps)
    assert signal(yoke, "uav/pose") == approx(
        [0, 0, 11, math.cos(0.05), 0, 0, math.sin(0.05)], abs=1e-9
    )
    assert signal(yoke, "uav/twist") == approx([0, 0, 20, 0, 0, 2], abs=1e-6)


@pytest.mark.parametrize("time", ["sim", "follow"])
def test_a_fix_out_of_reach_is_jumped_to(yoke, join, time):
    peer = join(start(yoke, vehicle_scene(), time=time))
    for stamp, altitude in (1, 0), (1.01, 90_000):
        peer.publish(FIX, fix(stamp, altitude=altitude))
        peer.call("/sim/step", steps=5)
    yoke.until(lambda state: state["step"] == 10)
    assert signal(yoke, "uav/pose")[2] == 90_000 and signal(yoke, "uav/twist") == [0] * 6


def test_quick_attitudes_do_not_hurry_a_slow_position(yoke, join):
    peer = join(start(yoke, vehicle_scene()))
    for tick in range(15):
        if tick % 10 == 0:
            peer.publish(FIX, fix(altitude=10 + tick / 10))
        peer.publish(ATTITUDE, heading(0, tick / 100))
        peer.step(10 if tick < 14 else 5)
    assert signal(yoke, "uav/pose")[2] == approx(10.45)
    assert signal(yoke, "uav/twist") == approx([0, 0, 10, 0, 0, 1], abs=1e-6)


def test_the_gimbal_is_set_in_compass_degrees_whatever_the_body_does(yoke, join):
    peer = join(start(yoke, vehicle_scene({"camera": CAMERA})))
    peer.publish(ATTITUDE, heading(0, math.pi / 2))
    peer.publish(GIMBAL, {"vector": {"x": 10, "y": 30, "z": 0}})
    peer.step()
    assert signal(yoke, "uav/control")[-3:] == approx([math.radians(x) for x in (-10, 30, 90)])
    peer.publish(GIMBAL, {"vector": {"y": 30}})
    peer.step()
    peer.subscribe("/tf")
    edge = peer.next("/tf")["transforms"][-1]
    pitched_down = {"x": 0, "y": math.sin(math.pi / 12), "z": 0, "w": math.cos(math.pi / 12)}
    assert edge["child_frame_id"] == "uav/sensors/camera"
    assert edge["transform"]["rotation"] == approx(pitched_down, abs=1e-12)


def test_north_is_north_in_a_world_with_a_heading(yoke, join):
    peer = join(start(yoke, vehicle_scene({"camera": CAMERA}, origin=ORIGIN | {"heading": 90})))
    peer.publish(FIX, fix(north_degrees=0.001))
    peer.publish(ATTITUDE, heading(0, math.pi / 2))
    peer.publish(GIMBAL, {"vector": {"z": 0}})
    peer.step()
    assert signal(yoke, "uav/pose") == approx([111.337, 0, 0, 1, 0, 0, 0], abs=1e-3)
    assert signal(yoke, "uav/control")[-1] == approx(0)


def test_actuators_turn_in_their_stated_senses(yoke, join):
    axes = {"fr": (0, 0, 1), "rl": (0, 0, -1), "fl": (0, 0, 1), "flap": (0, 1, 0)}
    parts = [link(x, 0.1) + joint(x, "continuous", "base", x, axis) for x, axis in axes.items()]
    controls = dict.fromkeys(axes, "velocity") | {"flap": "position"}
    scene = scene_of(yoke, *parts, base="prescribed", controls=controls)
    peer = join(start(yoke, scene, actuators=["fr", "rl", "fl", None, "flap"]))
    peer.publish(ACTUATORS, {"axes": [60, 120, 180, 240, 45, 0, 0, 0, 0, None]})
    peer.publish(ACTUATORS, {"axes": [600, 120, 180, 240]})
    assert "3 axes" in peer.refusal(ACTUATORS, {"axes": [1, 2, 3]})
    assert "rear right" in peer.refusal(ACTUATORS, {"axes": [1, 2, 3, None]})
    peer.step()
    assert signal(yoke, "robot/control")[:4] == approx(
        [-600 * RPM, 120 * RPM, 180 * RPM, math.pi / 4]
    )


def test_motors_and_surfaces_are_each_taken_in_their_own_order(yoke, join):
    controls = dict.fromkeys(["fr", "rl", "fl", "rr", "puller"], "velocity")
    controls |= {"winch": "effort", "left": "position", "right": "position"}
    parts = [link(x, 0.1) + joint(x, "continuous", "base", x) for x in controls]
    peer = join(start(yoke, scene_of(yoke, *parts, base="prescribed", controls=controls)))
    peer.publish(ACTUATORS, {"axes": [1, 2, 3, 4, 5, 6, 7, 8, 9]})
    peer.step()
    motors = [x * RPM for x in (-1, -2, 3, 4, 9)]
    assert signal(yoke, "robot/control")[:8] == approx([*motors, 0, *map(math.radians, (5, 6))])


def test_the_uav_fixture_obeys_all_nine_axes(yoke, engine, join):
    yoke.run = yoke.start(FIXTURES / "uav.yaml", "--mode", "lockstep", "--no-adapters")
    yoke.spawn(*yoke.command("rosbridge", "--listen", "127.0.0.1:0"))
    peer = join(announced(yoke)["address"])
    peer.publish(ACTUATORS, {"axes": [3000, 4000, 5000, 6000, 10, -15, 20, 25, 7000]})
    peer.step(1000)
    state = yoke.dump()
    rotors = {"front_right": -3000, "rear_left": -4000, "front_left": 5000, "rear_right": 6000}
    for corner, rpm in rotors.items():
        x, y = values(state, f"uav/links/rotor_{corner}/pose")[:2]
        assert (x > 0, y > 0) == ("front" in corner, "left" in corner)
        spin = values(state, f"uav/links/rotor_{corner}/twist")[3:]
        assert spin == approx([0, 0, rpm * RPM], abs=1)
    assert values(state, "uav/links/pusher/twist")[3:] == approx([7000 * RPM, 0, 0], abs=1)
    clockwise = {  # seen from the right, and the rudder from above
        "aileron_left": [0, 10, 0],
        "aileron_right": [0, -15, 0],
        "elevator": [0, 20, 0],
        "rudder": [0, 0, -25],
    }
    for surface, degrees in clockwise.items():
        w, *axis = values(state, f"uav/links/{surface}/pose")[3:]
        assert [math.degrees(2 * math.atan(x / w)) for x in axis] == approx(degrees, abs=0.2)


def test_source_stamps_by_the_senders_clock(yoke, join):
    peer = join(start(yoke, vehicle_scene(), time="source"))
    for stamp, altitude in (1000, 10), (1000.1, 11), (1000.2, 12):
        peer.publish(FIX, fix(stamp, altitude=altitude))
        peer.step(100)
    peer.subscribe("/uav/odom")
    odometry = peer.next("/uav/odom")
    assert seconds(odometry["header"]["stamp"]) == approx(1000.2, abs=1e-9)
    assert odometry["pose"]["pose"]["position"]["z"] == approx(12)


def test_follow_steps_to_each_stamp_through_the_poses_between(yoke, join):
    began = 1_700_000_000
    peer = join(start(yoke, vehicle_scene(), time="follow", rate=100))
    peer.subscribe("/uav/odom")
    for tick in range(11):
        peer.publish(FIX, fix(began + tick / 10, altitude=10 + tick))
        peer.publish(ATTITUDE, heading(began + tick / 10, tick / 10))
    track = [x for x in peer.until("/uav/odom", is_at(began + 1)) if is_at(began + 0.001)(x)]
    assert len(track) == 100 and yoke.dump()["step"] == 1000
    for index, odometry in enumerate(track, 1):
        pose = odometry["pose"]["pose"]
        assert odometry["header"]["stamp"]["nanosec"] == index % 100 * 10_000_000
        assert pose["position"]["z"] == approx(10 + index / 10, abs=1e-4)
        assert pose["orientation"]["z"] == approx(math.sin(index / 200), abs=1e-5)
    assert "stamps" in peer.call("/sim/step")["message"]


def test_follow_goes_on_without_a_silent_stream_and_over_a_leap(yoke, join):
    peer = join(start(yoke, vehicle_scene(), time="follow"))
    peer.subscribe("/uav/odom")
    peer.publish(ATTITUDE, heading(5, 0))
    for stamp, altitude in (5, 1), (5.5, 2), (9000, 50), (9000.5, 51):
        peer.publish(FIX, fix(stamp, altitude=altitude))
    track = peer.until("/uav/odom", is_at(9000.5))
    assert track[-1]["pose"]["pose"]["position"]["z"] == approx(51)
    assert max(x["twist"]["twist"]["linear"]["z"] for x in track) == approx(2)
    assert yoke.dump()["step"] == 1000


def test_follow_starts_over_after_a_reset(yoke, join):
    peer = join(start(yoke, vehicle_scene(), time="follow"))
    for began in 20, 10:
        for tick in range(3):
            peer.publish(FIX, fix(began + tick / 10, altitude=began + tick))
        yoke.until(lambda state: state["step"] == 200)
        assert signal(yoke, "uav/pose")[2] == approx(began + 2)
        peer.call("/sim/reset")


def test_follow_needs_lockstep(yoke):
    adapters = {"rosbridge": {"listen": "127.0.0.1:0", "time": "follow"}}
    scene = yoke.scene(vehicle_scene(adapters=adapters))
    assert "--mode lockstep" in yoke("run", scene, "--mode", "realtime", status=2).stderr
