"""yoke px4, against a stand-in for PX4."""

import math
import os
import signal

import numpy as np
import pytest

from autopilots import actuator_controls
from harness import FIXTURES, G, has_ended, values, wait_until

DRONE = str(FIXTURES / "drone.sdf")
# A forward-left-up vector, or an east-north-up one, as a forward-right-down or north-east-down one.
TO_FRD, TO_NED = np.diag([1, -1, -1]), np.array([[0, 1, 0], [1, 0, 0], [0, 0, -1]])


def scene(drone=(), px4=(), **keys):
    objects = {"drone": {"model": DRONE, **dict(drone)}}
    return {
        "ground": True,
        "objects": objects,
        "adapters": {"px4": {"port": 0, **dict(px4)}},
    } | keys


def participant(state, name="px4/drone"):
    return next(x for x in state["participants"] if x["name"] == name)


def test_readings_are_in_px4s_axes_and_units(yoke, connect, rotation):
    """The vehicle coasts, weightless and askew, in a world whose x is not east. Its IMU is askew in
    it, and a bias in the IMU's own axes stands for a specific force."""
    attitude, mount, field = (0.3, -0.4, 1.0), (1.2, 0.2, -2.0), np.array([1e-5, 2e-5, -4e-5])
    velocity, spin, bias = np.array([8, 3, 1.0]), np.array([0.01, -0.02, 0.03]), [1, 2, 3]
    quiet = {"acceleration": 0, "angular_velocity": 0}
    sensors = {
        "imu": {"type": "imu", "rpy": mount, "noise": quiet, "bias": {"acceleration": bias}},
        "magnetometer": {"noise": 0},
    }
    drone = {"position": [0, 0, 100], "rpy": attitude, "twist": [*velocity, *spin]}
    drone |= {"sensors": sensors, "rotors": {"*": {"drag": 0}}}
    origin = {"latitude": -33, "longitude": 151, "altitude": 900, "heading": 30}
    yoke.start(scene(drone, gravity=[0, 0, 0], origin=origin, magnetic_field=list(field)))
    px4 = connect("px4/drone").boot(yoke)
    px4.log.clear()
    px4.exchange(mode=0, steps=25)
    while px4.sensor.time_usec % 100_000:
        px4.exchange(mode=0)
    state, sensor, gps = yoke.dump(), px4.sensor, px4.last["HIL_GPS"]

    assert sensor.time_usec == gps.time_usec == round(state["time"] * 1e6)
    body = rotation(*values(state, "drone/sensors/imu/rpy")) @ rotation(*mount).T
    twist, height = np.array(values(state, "drone/twist")), values(state, "drone/pose")[2]
    force = TO_FRD @ rotation(*mount) @ bias
    assert [sensor.xacc, sensor.yacc, sensor.zacc] == pytest.approx(force, abs=1e-3)
    gyro = TO_FRD @ body.T @ twist[3:]
    assert [sensor.xgyro, sensor.ygyro, sensor.zgyro] == pytest.approx(gyro, abs=1e-6)
    heading = rotation(0, 0, math.radians(30))
    gauss = 1e4 * TO_FRD @ body.T @ heading.T @ field
    assert [sensor.xmag, sensor.ymag, sensor.zmag] == pytest.approx(gauss, abs=1e-5)
    kelvin = 288.15 - 0.0065 * (900 + height)
    assert sensor.abs_pressure == pytest.approx(1013.25 * (kelvin / 288.15) ** 5.25588, abs=0.06)
    assert sensor.pressure_alt == pytest.approx(900 + height, abs=0.6)
    assert sensor.temperature == pytest.approx(kelvin - 273.15, abs=0.01)
    density = 100 * sensor.abs_pressure / (287.053 * kelvin)
    pitot = density / 2 * (body[:, 0] @ twist[:3]) ** 2
    assert 100 * sensor.diff_pressure == pytest.approx(pitot, abs=2.5)

    north, east, down = 100 * TO_NED @ heading @ twist[:3]
    assert [gps.vn, gps.ve, gps.vd] == pytest.approx([north, east, down], abs=0.51)
    assert gps.vel == pytest.approx(math.hypot(north, east), abs=0.51)
    assert gps.cog == pytest.approx(100 * math.degrees(math.atan2(east, north)), abs=0.51)
    fix = values(state, "drone/sensors/gps/fix")
    assert [gps.lat, gps.lon, gps.alt] == pytest.approx(np.multiply(fix, [1e7, 1e7, 1e3]), abs=0.51)
    assert gps.fix_type == 3

    # Only the IMU comes with each step; the other sensors come at 50 Hz, and the GPS at 10 Hz.
    steps = [x for x in px4.log if x.get_type() == "HIL_SENSOR"]
    assert set(np.diff([x.time_usec for x in steps])) == {4000}
    for x in steps:
        assert x.fields_updated == (0x3F if x.time_usec % 20_000 else 0x1FFF)
    assert all(x.time_usec % 100_000 == 0 for x in px4.log if x.get_type() == "HIL_GPS")
    assert len({x.abs_pressure for x in steps}) > 2, "PX4 takes a constant barometer for stale"


def hold_two_metres(px4, steps):
    """A small autopilot, which has only the messages and PX4's order of motors to go by."""
    angles, ground = np.zeros(3), px4.last["HIL_GPS"].alt
    for _ in range(steps):
        sensor, gps = px4.sensor, px4.last["HIL_GPS"]
        rates = np.array([sensor.xgyro, sensor.ygyro, sensor.zgyro])
        angles += 0.004 * rates
        roll, pitch, yaw = 0.6 * ([0, 0, 0.5] - angles) * [1, 1, 0.3] - 0.1 * rates
        thrust = 0.52 + 0.1 * (2 - (gps.alt - ground) / 1000) + 0.0012 * gps.vd
        mixed = [-roll + pitch + yaw, roll - pitch + yaw, roll + pitch - yaw, -roll - pitch - yaw]
        px4.exchange(np.clip(thrust + np.array(mixed), 0, 1))


def test_a_flight_with_faults_replays_exactly(yoke, connect):
    beam = {"type": "rangefinder", "rpy": [0, math.pi / 2, 0], "rate": 25}
    drone = {"position": [0, 0, 0.001], "sensors": {"beam": beam}}
    run = yoke.start(scene(drone, clock={"step": 0.004}), "--record", "flight.mcap")
    px4 = connect("px4/drone").boot(yoke)
    assert px4.exchange(mode=0, steps=25).zacc == pytest.approx(-G, abs=0.05)
    hold_two_metres(px4, 1000)
    state = yoke.dump()
    height, distance = values(state, "drone/pose")[2], px4.last["DISTANCE_SENSOR"]
    assert height == pytest.approx(2.1, abs=0.15)
    assert values(state, "drone/sensors/imu/rpy") == pytest.approx([0, 0, -0.5], abs=0.05)
    assert distance.current_distance == pytest.approx(100 * height, abs=2)
    assert distance.orientation == 25  # downwards

    faults = ["sensors/gps/lost=1", "sensors/barometer/lost=1", "control/loss[front_right]=1"]
    yoke("ctl", "set", *(f"drone/{x}" for x in faults))
    px4.log.clear()
    px4.exchange([0.52] * 4, steps=25)
    assert (px4.last["HIL_GPS"].fix_type, px4.last["HIL_GPS"].satellites_visible) == (1, 0)
    assert not any(x.fields_updated & 0x1A00 for x in px4.log if x.get_type() == "HIL_SENSOR")
    assert px4.sensor.xgyro > 0.5 and px4.sensor.ygyro < -0.5  # it falls to the right and forwards
    yoke("ctl", "stop")
    assert run.wait() == 0
    yoke("replay", "flight.mcap")


def test_only_a_good_answer_to_the_last_step_moves_time(yoke, connect):
    yoke.start(scene())
    assert yoke.until(lambda x: x["waiting_for"] == ["drone"])["step"] == 0
    px4 = connect("px4/drone")
    for _ in range(5):  # time moves by itself while PX4 boots
        px4.receive()
    stamp = px4.boot(yoke).sensor.time_usec
    good = actuator_controls(stamp, [0.1, 0.2, 0.3, 0.4])
    stale, broken = actuator_controls(stamp - 4000), good[:20] + b"\x55" + good[21:]
    px4.socket.sendall(broken + stale + actuator_controls(stamp, [math.nan]) + b"noise" + stale)
    state = yoke.until(lambda x: participant(x)["drops"] == 3)
    assert round(state["time"] * 1e6) == stamp and px4.is_quiet()

    px4.socket.sendall(b"\xfd\xff\x00")  # which promises far more than will follow
    for byte in good:
        px4.socket.sendall(bytes([byte]))
    assert px4.receive().time_usec == stamp + 4000
    state = yoke.dump()
    assert values(state, "drone/control") == pytest.approx([110, 220, 330, 440])
    assert participant(state)["drops"] == 4
    assert px4.exchange([0.5] * 4, mode=0, force_mavlink1=True).time_usec == stamp + 8000
    assert values(yoke.dump(), "drone/control") == [0] * 4

    # A PX4 that Yoke did not start lives through a reset, so its clock must not go back.
    yoke("ctl", "reset")
    assert px4.exchange().time_usec > stamp + 8000
    assert px4.sensor.time_usec + 4000 == px4.exchange().time_usec
    assert yoke.dump()["time"] < 0.0081

    # One that was built without lockstep is not waited for.
    px4.answer(flags=0)
    for _ in range(5):
        px4.receive()


def test_in_a_swarm_the_one_that_holds_time_is_named_and_can_be_replaced(yoke, connect):
    objects = {x: {"model": DRONE, "position": [i, 0, 0]} for i, x in enumerate("abc")}
    objects["crate"] = {"shape": {"box": [1, 1, 1]}, "position": [9, 0, 0.5]}
    yoke.start(scene(objects=objects))
    a, b, c = swarm = [connect(f"px4/{x}") for x in "abc"]

    def step(outputs):
        """All three have their readings before any has answered."""
        for px4 in swarm:
            px4.answer(outputs)
        assert len({px4.receive().time_usec for px4 in swarm}) == 1

    for px4 in swarm:
        px4.receive()
        px4.answer()
    for px4 in swarm:
        px4.catch_up(yoke)
    for _ in range(60):
        step([1] * 4)
    a.answer([1] * 4)
    c.answer([1] * 4)
    before = yoke.until(lambda x: x["waiting_for"] == ["b"])
    assert participant(before, "px4/b")["claims"] == ["b"]

    swarm[1] = connect("px4/b")  # it is let in once the first has been silent for long
    assert {px4.receive().time_usec for px4 in swarm} == {b.sensor.time_usec + 4000}
    after = yoke.until(lambda x: x["waiting_for"] == ["a", "c"])
    assert values(after, "a/pose")[2] > values(before, "a/pose")[2] > 0.4
    assert values(after, "b/pose")[:3] == pytest.approx([1, 0, 0.1], abs=0.002)

    a.close()
    yoke("ctl", "remove", "a")
    swarm[0] = connect("px4/a")
    c.answer()
    c.receive()
    c.exchange(steps=3)  # a vehicle that has left the world holds nothing up


def test_a_command_is_started_again_at_a_reset_and_a_restore(yoke, connect):
    log = yoke.folder / "starts"
    command = f"sleep 600 & echo $! $YOKE_VEHICLE $YOKE_INSTANCE $YOKE_PORT >>{log}; wait"
    run = yoke.start(scene(px4={"command": command, "instance": 7}))

    def started(count):
        lines = wait_until(lambda: log.exists() and log.read_text().splitlines()[count - 1 :])
        assert len(lines) == 1
        return int(lines[0].split()[0]), lines[0].split()[1:]

    first, variables = started(1)
    px4 = connect("px4/drone").boot(yoke)
    assert variables == ["drone", "7", str(px4.socket.getpeername()[1])]
    stamp = px4.exchange(steps=5).time_usec
    yoke("ctl", "snapshot", "state.yoke")
    yoke("ctl", "reset")
    second, _ = started(2)
    assert has_ended(first) and px4.socket.recv(1) == b""
    assert connect("px4/drone").boot(yoke).sensor.time_usec == round(yoke.dump()["time"] * 1e6)

    os.kill(second, signal.SIGKILL)
    wait_until(lambda: "a reset starts it again" in run.stderr.readline())
    yoke("ctl", "restore", "state.yoke")
    third, _ = started(3)
    assert connect("px4/drone").receive().time_usec == stamp + 4000
    yoke("ctl", "stop")
    assert run.wait() == 0 and has_ended(third)


def test_a_command_that_cannot_run_faults_the_run(yoke):
    """The command is a script beside the scene, which is not in the working folder."""
    yoke.write("my drone/start.sh", "no-such-autopilot || exit 42\n").chmod(0o755)
    yoke.start(yoke.write("my drone/scene.yaml", scene(px4={"command": "./start.sh"})))
    fault = yoke.until(lambda x: x["state"] == "faulted")["fault"]
    assert "scene.yaml:" in fault and "exited with status 42 before it connected" in fault
