"""Random scenes, changed at random: a restored run has the bits of the one that went on.
YOKE_SEEDS says how many scenes."""

import math

import numpy as np
import pytest
from trees import SEEDS, moving, random_tree, unit

from puppet import WELDED, Physics, physics

MODES = ("effort", "velocity", "position", "prescribed", "passive")
SHAPES = ({"sphere": 0.1}, {"box": [0.2, 0.1, 0.3]}, {"capsule": {"radius": 0.05, "length": 0.2}})


def solid(chance):
    return {
        "shape": chance.choice(SHAPES),
        "mass": chance.uniform(0.5, 2),
        "restitution": chance.choice([0.0, 0.5]),
        "position": [*chance.uniform(-2, 2, 2), 0.15],
        "orientation": list(unit(chance, 4)),
    }


def robot(yoke, chance, file, position):
    joints = [f"j{i}" for i in moving(random_tree(yoke, chance, file))]
    return {
        "model": file,
        "base": chance.choice(["fixed", "free", "prescribed"]),
        "position": position,
        "watch": bool(chance.integers(2)),
        "joints": {"j1": {"damping": chance.random(), "friction": chance.choice([0, 0.2])}},
        "controls": {name: chance.choice(MODES) for name in joints[1:]} | {"j1": "position"},
        "sensors": {
            "imu": {"type": "imu", "link": "l1", "noise": {"acceleration": 0.1}},
            "load": {"type": "force_torque", "joint": "j1"},
            "touch": {"type": "contact"},
        },
    }


def change(sim, chance, name):
    """One command, which may be refused because of those before it."""
    who, box = chance.choice(["a", "b"]), chance.choice(["c", "d"])
    reference, screw = chance.integers(4), list(chance.normal(size=6))
    duration = chance.choice([0, 0.03, math.inf])
    kind = chance.choice(["fixed", "revolute", "prismatic", "ball"])
    commands = [
        ("add_wrench", f"{who}/l1", reference, screw[:3], screw, duration),
        ("add_effort", f"{who}/j1", 0, screw[0], duration),
        ("set_twist", box, reference, screw, WELDED),
        ("set_pose", box, 0, [*screw[:2], 1, *unit(chance, 4)], WELDED),
        ("set_joint_position", f"{who}/j1", 0, chance.uniform(-1, 1)),
        ("set_joint_velocity", f"{who}/j1", 0, screw[0]),
        ("set", f"{who}/control[j1]", chance.uniform(-1, 1), "knob/control", screw[0]),
        ("set", f"{who}/links/l1/mass", chance.uniform(1, 3), f"{box}/friction", chance.random()),
        ("set", f"{who}/joints/damping[j1]", chance.random(), "seed", chance.integers(1000)),
        ("set", "gravity", [*screw[:2], -9], "ground/friction", chance.random()),
        ("set", f"{who}/joints/max_effort[j1]", chance.uniform(5, 9)),
        ("watch", box),
        ("create", name, solid(chance)),
        ("remove", box),
        ("add_link", who, name, {"parent": "l1", "joint": kind, "shape": SHAPES[0], "mass": 1}),
        ("add_shape", box, {"shape": SHAPES[0], "position": [0, 0, 0.1]}),
        ("add_joint", who, name, {"type": kind, "parent": "l1", "child": box}),
        ("break_joint", f"{who}/j1"),
    ]
    verb, *arguments = commands[chance.integers(len(commands))]
    getattr(sim, verb)(*arguments, expect=None)


def course(yoke, sim):
    """Every signal, now and at two later steps. JSON keeps all their bits."""
    bits = {}
    for steps in (0, 1, 40):
        if steps:
            sim("step", steps)
        bits |= {(steps, path): repr(x["values"]) for path, x in yoke.dump()["signals"].items()}
    return bits


@pytest.mark.parametrize("seed", SEEDS)
def test_a_restored_run_has_the_same_bits_here_and_in_another_kernel(yoke, engine, seed):
    chance = np.random.default_rng(seed)
    objects = {
        "a": robot(yoke, chance, "a.urdf", [-3, 0, 0.8]),
        "b": robot(yoke, chance, "b.urdf", [3, 0, 0.8]),
        "c": solid(chance),
        "d": solid(chance),
    }
    scene = {"ground": True, "clock": {"wait_for": []}, "channels": {"knob": {"labels": "u"}}}
    run = yoke.start(scene | {"objects": objects})
    sim = Physics(yoke)
    for i in range(16):
        sim("step", chance.integers(1, 20))
        change(sim, chance, f"new{i}")
    sim("step", chance.integers(1, 3))
    sim.snapshot("first")
    expected = course(yoke, sim)
    sim.remove("a")
    sim.restore("first")
    sim.snapshot("second")
    assert course(yoke, sim) == expected
    assert (yoke.folder / "second").read_bytes() == (yoke.folder / "first").read_bytes()
    sim("stop")
    run.wait(60)
    sim = physics(yoke, yoke.folder / "scene.yaml")
    sim.restore("first")
    assert course(yoke, sim) == expected
