"""Runs trials on one of Yoke's engines, with no setting but the step."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import yoke

from .trial import Array, Body, Surface, Tracks, Trial, Y, rotate
from .urdf import write_urdf

SPACING = 200  # metres along y between the trials of one scene


def _object(tree: list[Body], surface: Surface, path: Path, offset: Array) -> dict[str, Any]:
    root = tree[0]
    entry: dict[str, Any] = {"model": write_urdf(tree, path).name, "base": root.base}
    entry |= {"position": offset + root.position, "rpy": root.rpy}
    entry |= {key: value for key, value in vars(surface).items() if value}
    entry["friction"] = surface.friction
    if surface.friction2 is not None:
        entry |= {"friction2": surface.friction2, "friction_direction": [1, 0, 0]}
    if root.base == "free":
        entry["twist"] = [*root.velocity, *root.spin]
    if root.mask is not None:
        entry["collide_bitmask"] = root.mask
    for i, body in enumerate(tree):
        if joint := body.joint:
            name = f"joint{i}"
            entry.setdefault("joints", {})[name] = joint.keys
            if "mimic" not in joint.keys:
                control = joint.control or {"mode": "effort", "value": joint.effort}
                start = {"position": joint.start, "velocity": joint.rate}
                entry.setdefault("controls", {})[name] = control
                entry.setdefault("initial", {})[name] = start
    return entry | root.keys


def write_scene(trials: Sequence[Trial], folder: Path, step: float) -> tuple[Path, dict[Body, str]]:
    """Also gives the name of each body's object. Trial N lies N times SPACING along y."""
    objects = {}
    names: dict[Body, str] = {}
    for n, trial in enumerate(trials):
        for k, tree in enumerate(trial.trees()):
            name = f"trial{n}_{k}"
            objects[name] = _object(tree, trial.surface, folder / f"{name}.urdf", n * SPACING * Y)
            names |= dict.fromkeys(tree, name)
    scene = {
        "clock": {"step": step, "wait_for": []},
        "gravity": trials[0].gravity,
        "ground": trials[0].ground and {"friction": 100},  # a contact takes the smaller friction
        "objects": objects,
    }
    path = folder / "scene.yaml"
    path.write_text(json.dumps(scene, indent=1, default=np.ndarray.tolist))
    return path, names


def _sample(frame: yoke.Frame, name: str, i: int) -> list[float]:
    link = f"{name}/links/link{i}"
    joint = [frame[f"{name}/joints/{x}"][i - 1] for x in ("position", "velocity", "effort") if i]
    return [*frame[f"{link}/pose"].tolist(), *frame[f"{link}/twist"].tolist(), *(joint or [0] * 3)]


def _run_together(trials: list[Trial], engine: str, folder: Path, step: float) -> list[Tracks]:
    scene, names = write_scene(trials, folder, step)
    period = step * max(1, round(min(trial.period for trial in trials) / step))
    seconds = max(trial.seconds for trial in trials) + period
    links = {body: i for trial in trials for tree in trial.trees() for i, body in enumerate(tree)}
    with yoke.launch(scene, engine=engine, period=period) as sim:
        for body, name in names.items():
            if body.base == "prescribed":
                goal = sim.latest()[f"{name}/pose"].copy()
                goal[:3] += seconds * np.array(body.velocity)
                sim.claim(name)[-8:] = *goal, seconds
        rows = []
        for n in range(round(seconds / period)):
            frame = sim.step() if n else sim.latest()
            rows.append([_sample(frame, names[x], links[x]) for t in trials for x in t.bodies])
    samples, tracks = np.array(rows), []
    for n, trial in enumerate(trials):
        own, samples = np.split(samples, [len(trial.bodies)], axis=1)
        to_center = rotate(own[..., 3:7], np.array([body.center for body in trial.bodies]))
        own[..., :3] += to_center - n * SPACING * Y
        own[..., 7:10] += np.cross(own[..., 10:13], to_center)
        tracks.append(trial.tracks(own, period))
    return tracks


def run_yoke(trials: Sequence[Trial], engine: str, folder: Path, step: float) -> list[Tracks]:
    """Trials with the same gravity and ground share a scene, where they do not touch."""
    scenes: dict[object, list[Trial]] = {}
    for trial in trials:
        scenes.setdefault((*trial.gravity, trial.ground), []).append(trial)
    found = {
        id(trial): tracks
        for together in scenes.values()
        for trial, tracks in zip(
            together, _run_together(together, engine, folder, step), strict=True
        )
    }
    return [found[id(trial)] for trial in trials]
