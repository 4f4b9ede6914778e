"""Snapshots of one small scene on each engine, before and after it has been changed."""

import math

from harness import ENGINES
from puppet import WORLD, Physics
from robots import ball, cube, joint, link, scene_of

HEAD_BYTES = 32


def seeds(yoke):
    scene = scene_of(
        yoke,
        link("arm", 1, extra=ball(0.1)) + joint("a", "revolute", "base", "arm", at=(0, 0, 1)),
        link("fan", 1) + joint("b", "continuous", "arm", "fan"),
        controls={"a": "position", "b": "rotor"},
        rotors={"b": {"thrust": 1e-5}},
        base="prescribed",
        scene={"ground": True, "clock": {"wait_for": []}, "channels": {"c": {"labels": ["u"]}}},
    )
    scene["objects"]["box"] = cube(position=[1, 0, 0.1], sensors={"imu": {"type": "imu"}})
    for engine in ENGINES:
        run = yoke.start(scene, "--engine", engine)
        sim = Physics(yoke)
        for name in ("early", "pushed", "rebuilt"):
            sim("step", 3)
            sim.snapshot(name)
            yield (yoke.folder / name).read_bytes()[HEAD_BYTES:]
            sim.add_wrench("box", WORLD, None, [1, 0, 0, 0, 0, 1], math.inf)
            sim.add_effort("robot/a", 0, 1, 1)
            if name == "pushed":
                sim.create("ball", {"shape": {"sphere": 0.1}, "position": [2, 0, 0.1]})
                sim.add_joint("box", "j", {"type": "ball", "child": "ball"})
                sim.break_joint("robot/b")
                sim.watch("box")
        yield (yoke.folder / "early").read_bytes()
        sim.kill()
        run.terminate()
        run.wait()
