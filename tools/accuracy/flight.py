"""Experiments in the air. Each runs on one of Yoke's engines, in a folder of its own."""

import json
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import yoke

from . import glider
from .classics import near
from .on_jsbsim import fly_jsbsim
from .trial import Array, G, Reading

# The standard atmosphere's density at sea level and at 1000 m, from its published table.
DENSITY, DENSITY_AT_1000 = 1.225, 1.1117
PERIOD = 0.02


def _launch(scene: dict[str, Any], engine: str, folder: Path) -> yoke.Simulation:
    path = folder / "scene.yaml"
    path.write_text(json.dumps({"clock": {"wait_for": []}} | scene))
    return yoke.launch(path, engine=engine, period=PERIOD)


def _fly(
    scene: dict[str, Any], seconds: float, paths: Sequence[str], engine: str, folder: Path
) -> Array:
    """A row with these signals for each period."""
    with _launch(scene, engine, folder) as sim:
        frames = (sim.step() if n else sim.latest() for n in range(round(seconds / PERIOD) + 1))
        return np.array([np.concatenate([frame[x] for x in paths]) for frame in frames])


def _body(mass: float, device: dict[str, Any], **keys: object) -> dict[str, Any]:
    return {"shape": {"box": [0.2, 0.2, 0.1]}, "mass": mass, "devices": {"air": device}, **keys}


def terminal_velocity(engine: str, folder: Path) -> list[Reading]:
    """a 1 kg body with a drag area of 0.1 m² falls to 1000 m above the sea"""
    ball = _body(1, {"type": "drag", "area": 0.2, "coefficient": 0.5}, position=[0, 0, 70])
    scene = {"origin": {"latitude": 0, "longitude": 0, "altitude": 1000}, "objects": {"it": ball}}
    rows = _fly(scene, 7, ["it/pose", "it/twist"], engine, folder)
    speed = np.interp(0, -rows[:, 2], -rows[:, 9])
    exact = math.sqrt(2 * G / (DENSITY_AT_1000 * 0.1))
    return [near("terminal velocity", speed, exact, "m/s", 0.005)]


def glide(engine: str, folder: Path) -> list[Reading]:
    """a trimmed wing glides, starting 1% too fast"""
    area, alpha, slope, parasitic, induced = 0.2, 0.1, 5, 0.015, 0.04
    lift = slope * alpha
    drag = parasitic + induced * lift**2
    descent = math.atan2(drag, lift)
    speed = math.sqrt(2 * G / (DENSITY * area * math.hypot(lift, drag)))
    period = math.pi * math.sqrt(2) * speed / G  # Lanchester's
    wing = {
        "type": "wing",
        "area": area,
        "chord": 0.2,
        "lift": {"alpha": slope},
        "drag": {"zero": parasitic, "induced": induced},
        "pitch": {"zero": alpha, "alpha": -1},
    }
    twist = [1.01 * speed * math.cos(descent), 0, -1.01 * speed * math.sin(descent), 0, 0, 0]
    body = _body(1, wing, position=[0, 0, 4], rpy=[0, descent - alpha, 0], twist=twist)
    rows = _fly({"objects": {"it": body}}, 2 * period, ["it/pose", "it/twist"], engine, folder)
    speeds = np.hypot(rows[:, 7], rows[:, 9]) - speed
    i = np.flatnonzero((speeds[:-1] > 0) & (speeds[1:] <= 0))
    crossings = PERIOD * (i + speeds[i] / (speeds[i] - speeds[i + 1]))
    return [
        near("glide ratio", rows[-1, 0] / (rows[0, 2] - rows[-1, 2]), lift / drag, "", 0.02),
        near("period of the phugoid", crossings[1] - crossings[0], period, "s", 0.02),
    ]


def stall(engine: str, folder: Path) -> list[Reading]:
    """wings set at 11° to 19°, which stall at 15°, speed up along slippery ground"""
    area, slope = 0.2, 5
    exact = math.sqrt(2 * G / (DENSITY * area * slope * math.radians(15)))
    objects = {}
    for degrees in range(11, 20):
        wing = {"type": "wing", "area": area, "incidence": f"{degrees} deg"}
        wing |= {"lift": {"alpha": slope, "stalled": -3}, "stall_angle": "15 deg"}
        start = {"position": [0, degrees, 0.05], "twist": [0.9 * exact, 0, 0, 0, 0, 0]}
        objects[f"at{degrees}"] = _body(1, wing, friction=0, **start)
    scene = {"gravity": [0.5, 0, -G], "ground": True, "objects": objects}
    twists = _fly(scene, 2.5, [f"{x}/twist" for x in objects], engine, folder).reshape(-1, 6)
    lowest = twists[twists[:, 2] > 1e-4, 0].min(initial=math.inf)
    return [near("lowest speed of lift-off", lowest, exact, "m/s", 0.005)]


def against_jsbsim(engine: str, folder: Path) -> list[Reading]:
    """a disturbed glider, beside JSBSim with the same derivatives"""
    scene = glider.scene(folder)
    rows = _fly(scene, glider.SECONDS, ["it/pose", "it/twist"], engine, folder)
    ours = glider.modes(glider.aeronautical(rows), PERIOD)
    theirs = glider.modes(fly_jsbsim(folder, PERIOD), PERIOD)
    return [
        near(name, ours[name][0], value, unit, 0.05 if unit == "s" else 0.02)
        for name, (value, unit) in theirs.items()
    ]


# The APC Slow Flyer 10x7, from the UIUC Propeller Data Site: advance ratio, thrust coefficient and
# power coefficient. Yoke gets the first table, measured at 5000 rpm, and is held against the rest.
GIVEN = (
    (0, 0.1564, 0.0763),
    (0.202, 0.1379, 0.0757),
    (0.397, 0.1037, 0.0672),
    (0.604, 0.0637, 0.0523),
    (0.802, 0.0157, 0.0294),
)
MEASURED = {
    5000: ((0.290, 0.1245, 0.0734), (0.516, 0.0811, 0.0594), (0.865, -0.0021, 0.0201)),
    6000: ((0.312, 0.1282, 0.0777), (0.713, 0.0438, 0.0440)),
}


def propeller(engine: str, folder: Path, rpm: int = 5000) -> list[Reading]:
    """an APC 10x7 at 5000 rpm, given five other points, beside UIUC's wind tunnel"""
    diameter, turns = 0.254, rpm / 60
    columns = "advance_ratio", "thrust_coefficient", "power_coefficient"
    device: dict[str, Any] = {"type": "propeller", "joint": "hinge", "diameter": diameter}
    device |= dict(zip(columns, zip(*GIVEN, strict=True), strict=True))
    stand = {
        "model": glider.hinged_urdf(folder / "stand.urdf", (1, 0, 0)),
        "devices": {"propeller": device | {"rise_time": 0, "slowdown": 10}},
        "controls": {"hinge": {"mode": "rotor", "value": math.tau * turns}},
        "sensors": {"balance": {"type": "force_torque", "joint": "mount"}},
    }
    newtons = DENSITY * turns**2 * diameter**4
    watts = newtons * turns * diameter
    _, at_rest, most_power = GIVEN[0]
    readings = []
    with _launch({"gravity": [0, 0, 0], "objects": {"it": stand}}, engine, folder) as sim:
        for ratio, thrust, power in MEASURED[rpm]:
            sim.set({"wind": [-ratio * turns * diameter, 0, 0]})
            frame = sim.step()
            force, torque = (frame[f"it/sensors/balance/{x}"][0] for x in ("force", "torque"))
            found = force, -torque * math.tau * turns
            wanted = thrust * newtons, power * watts
            room = 0.03 * at_rest * newtons, 0.03 * most_power * watts
            for i, (name, unit) in enumerate((("thrust", "N"), ("power", "W"))):
                readings += [Reading(f"{name} at J = {ratio}", found[i], wanted[i], room[i], unit)]
    return readings


def faster_propeller(engine: str, folder: Path) -> list[Reading]:
    """the same table at 6000 rpm, where the blades' Reynolds number is higher"""
    return propeller(engine, folder, 6000)


EXPERIMENTS: tuple[Callable[[str, Path], list[Reading]], ...] = (
    terminal_velocity,
    glide,
    stall,
    against_jsbsim,
    propeller,
    faster_propeller,
)
