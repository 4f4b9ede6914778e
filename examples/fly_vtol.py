#!/usr/bin/env python3
"""Flies the VTOL through the nine axes of /sim/actuators: up, round the town, and down again.

    pip install roslibpy
    yoke run fixtures/uav_flying.yaml --view -- python3 examples/fly_vtol.py

The scene waits for the answer to each /uav/odom, so the flight is the same however slow the machine
is. The gimbal keeps the camera on the town, and a picture is saved as each phase begins.
"""

import argparse
import base64
import math
import queue
from pathlib import Path
from typing import Any

import roslibpy  # type: ignore[import-untyped]
from vtol_pilot import Pilot, State

Message = dict[str, Any]

PERIOD, MOST_SECONDS = 0.02, 200  # of simulated time
SENSORS = (
    ("/uav/pitot", "sensor_msgs/FluidPressure", "fluid_pressure"),
    ("/sim/camera/compressed", "sensor_msgs/CompressedImage", "data"),
    ("/sim/velodyne_points", "sensor_msgs/PointCloud2", "width"),
)


def state_of(odometry: Message, pressure: float) -> State:
    pose, twist = odometry["pose"]["pose"], odometry["twist"]["twist"]
    w, x, y, z = (pose["orientation"][k] for k in "wxyz")
    rotation = (
        (1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)),
        (2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)),
        (2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)),
    )

    def vector(message: Message) -> tuple[float, float, float]:
        return message["x"], message["y"], message["z"]

    own = vector(twist["linear"])  # odometry gives it in the body's axes
    east, north, up = (sum(a * b for a, b in zip(row, own, strict=True)) for row in rotation)
    attitude = (
        math.atan2(rotation[2][1], rotation[2][2]),
        -math.asin(rotation[2][0]),
        math.atan2(rotation[1][0], rotation[0][0]),
    )
    rates = vector(twist["angular"])
    return State(vector(pose["position"]), (east, north, up), attitude, rates, pressure)


def towards_the_town(state: State) -> Message:
    """The gimbal's angles in degrees: a pitch down, and a compass heading."""
    x, y, z = state.position
    down, heading = math.atan2(z, math.hypot(x, y) + 10), math.atan2(-x - 10, -y)
    return {"x": 0.0, "y": math.degrees(down), "z": math.degrees(heading)}


def fly(ros: Any, folder: Path) -> None:
    latest: Message = {"fluid_pressure": 0.0}  # one field of each sensor's newest message
    for name, kind, field in SENSORS:
        topic = roslibpy.Topic(ros, name, kind)
        topic.subscribe(lambda message, field=field: latest.update({field: message[field]}))
    states: queue.Queue[tuple[Message, Message]] = queue.Queue()
    gimbal = roslibpy.Topic(ros, "/sim/gimbal_angle", "geometry_msgs/Vector3Stamped")
    actuators = roslibpy.Topic(ros, "/sim/actuators", "sensor_msgs/Joy")
    gimbal.advertise()
    actuators.advertise()
    roslibpy.Topic(ros, "/uav/odom", "nav_msgs/Odometry").subscribe(
        lambda odometry: states.put((odometry, dict(latest)))
    )
    pilot, phase = Pilot(PERIOD), "take-off"
    for tick in range(round(MOST_SECONDS / PERIOD)):
        odometry, sensed = states.get(timeout=60)
        if phase == "landed":
            return
        state, header = state_of(odometry, sensed["fluid_pressure"]), odometry["header"]
        axes = pilot.update(state)
        if pilot.phase != phase:
            phase, (x, y, z) = pilot.phase, state.position
            print(
                f"{tick * PERIOD:5.1f} s  {phase:10}  {z:4.1f} m up, {math.hypot(x, y):5.1f} m "
                f"from the pad, airspeed {state.airspeed:4.1f} m/s, {sensed['width']} lidar points"
            )
            (folder / f"{phase}.jpg").write_bytes(base64.b64decode(sensed["data"]))
        gimbal.publish(roslibpy.Message({"header": header, "vector": towards_the_town(state)}))
        actuators.publish(roslibpy.Message({"header": header, "axes": axes}))
    raise SystemExit(f"it has not landed after {MOST_SECONDS} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--url", default="ws://127.0.0.1:9090")
    parser.add_argument("--out", type=Path, default=Path("flight"), help="for the pictures")
    flags = parser.parse_args()
    flags.out.mkdir(parents=True, exist_ok=True)
    ros = roslibpy.Ros(flags.url)
    ros.run(timeout=60)
    try:
        fly(ros, flags.out)
    finally:
        ros.terminate()


if __name__ == "__main__":
    main()
