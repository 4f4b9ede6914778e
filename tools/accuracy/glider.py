"""A made-up glider of 4 kg, which Yoke and JSBSim both fly, and the analysis of its flight."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from .trial import Array, rotate

MASS, INERTIA = 4.0, (0.5, 0.3, 0.75)
AREA, SPAN, CHORD = 0.5, 2.0, 0.25
ELEVATOR, INDUCED_DRAG = -0.04, 0.045
DERIVATIVES: dict[str, dict[str, float]] = {
    "lift": {"zero": 0.25, "alpha": 5.0, "q": 7.0, "elevator": 0.4},
    "drag": {"zero": 0.03},
    "side": {"beta": -0.3, "p": -0.03, "r": 0.2},
    "roll": {"beta": -0.08, "p": -0.5, "r": 0.12},
    "pitch": {"zero": 0.01, "alpha": -0.9, "q": -12.0, "elevator": -1.1},
    "yaw": {"beta": 0.07, "p": -0.05, "r": -0.08},
}

# It starts level and heading north, a little away from its trim in every mode.
LATITUDE, ALTITUDE, GRAVITY = 45, 1000, 9.8031  # the Earth's, there
FORWARD, RIGHT, DOWN, PITCH_RATE = 16.3, 0.1, 0.95, 0.05
SECONDS = 12


def hinged_urdf(path: Path, axis: tuple[int, int, int]) -> str:
    """The glider's body on a fixed joint "mount", and a light link on "hinge"."""

    def link(name: str, mass: float, xx: float, yy: float, zz: float) -> str:
        inertia = f'<inertia ixx="{xx}" iyy="{yy}" izz="{zz}" ixy="0" ixz="0" iyz="0"/>'
        return f'<link name="{name}"><inertial><mass value="{mass}"/>{inertia}</inertial></link>'

    path.write_text(f"""<robot name="it">{link("root", 1e-4, 1e-6, 1e-6, 1e-6)}
        {link("body", MASS, *INERTIA)} {link("blade", 1e-4, 1e-6, 1e-6, 1e-6)}
        <joint name="mount" type="fixed"><parent link="root"/><child link="body"/></joint>
        <joint name="hinge" type="continuous"><parent link="body"/><child link="blade"/>
          <axis xyz="{" ".join(map(str, axis))}"/></joint></robot>""")
    return path.name


def scene(folder: Path) -> dict[str, Any]:
    airframe: dict[str, Any] = {"type": "airframe", "area": AREA, "span": SPAN, "chord": CHORD}
    airframe |= {"joints": ["hinge"], "stall_angle": 0.3}
    for name, terms in DERIVATIVES.items():
        airframe[name] = {"joints" if k == "elevator" else k: v for k, v in terms.items()}
    airframe["drag"]["induced"] = INDUCED_DRAG
    glider = {
        "model": hinged_urdf(folder / "glider.urdf", (0, 1, 0)),
        "base": "free",
        "twist": [FORWARD, -RIGHT, -DOWN, 0, -PITCH_RATE, 0],
        "initial": {"hinge": ELEVATOR},
        "controls": {"hinge": "position"},
        "devices": {"airframe": airframe},
    }
    origin = {"latitude": LATITUDE, "longitude": 0, "altitude": ALTITUDE, "heading": 90}
    return {"origin": origin, "gravity": [0, 0, -GRAVITY], "objects": {"it": glider}}


def aeronautical(rows: Array) -> Array:
    """From a pose and a twist to u, v, w, p, q, r, roll and pitch, with y right and z down."""

    def in_body(vectors: Array) -> Array:
        return np.asarray(rotate(rows[:, 3:7] * (1, -1, -1, -1), vectors) * (1, -1, -1))

    down = in_body(np.array([0.0, 0.0, -1.0]))
    angles = np.arctan2(down[:, 1], down[:, 2]), -np.arcsin(down[:, 0])
    return np.column_stack([in_body(rows[:, 7:10]), in_body(rows[:, 10:13]), *angles])


def _fit(states: Array, period: float) -> tuple[list[float], Array]:
    """Fits x' = A x + b to successive rows. Gives its periods, shortest first, and its rest."""
    before = np.column_stack([states[:-1], np.ones(len(states) - 1)])
    fit = np.linalg.lstsq(before, states[1:], rcond=None)[0].T
    turns = np.angle(np.linalg.eigvals(fit[:, :-1]))
    rest = np.linalg.solve(np.eye(len(fit)) - fit[:, :-1], fit[:, -1])
    return sorted(math.tau * period / float(x) for x in turns if x > 0), np.asarray(rest)


def modes(flight: Array, period: float) -> dict[str, tuple[float, str]]:
    """The trim and the periods that a flight shows, each with its unit."""
    u, v, w, p, q, r, roll, pitch = flight.T
    lengthwise = np.column_stack([np.hypot(u, w), np.arctan2(w, u), q, pitch])
    (short, phugoid), (speed, alpha, _, attitude) = _fit(lengthwise, period)
    (dutch_roll, *_), _ = _fit(np.column_stack([v, p, r, roll]), period)
    return {
        "speed in trim": (speed, "m/s"),
        "angle of attack in trim": (alpha, "°"),
        "glide angle in trim": (alpha - attitude, "°"),
        "period of the phugoid": (phugoid, "s"),
        "of the short period mode": (short, "s"),
        "of the Dutch roll": (dutch_roll, "s"),
    }
