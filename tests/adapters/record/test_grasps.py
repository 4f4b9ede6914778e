"""New joints take the places of broken ones, and do so again in a restore and in a replay."""

import os
import random
import signal

from puppet import Physics, physics
from robots import cube, wheel


def grasp_and_let_go(sim, chance):
    """Half of the joints break by the crate's weight, and one by losing its crate."""
    sim.add_link("robot", "palm", {"parent": "wheel", "mass": 1, "shape": {"sphere": 0.01}})
    for turn in range(20):
        name, overloaded = f"grip{chance.choice([0, turn, turn])}", chance.random() < 0.5
        grip = {
            "type": chance.choice(["fixed", "fixed", "revolute", "revolute", "ball"]),
            "parent": chance.choice(["wheel", "palm"]),
            "child": "crate",
        }
        sim.add_joint(
            "robot", name, grip | {"break_force": 0.1 if overloaded else 1e9}, expect=None
        )
        sim("draft", chance.uniform(-1, 1))
        sim("step", 5)
        if turn == 13:
            sim.remove("crate")
            sim.create("crate", cube(position=[0.5, 0, -1]))
        elif not overloaded:
            sim.break_joint(f"robot/{name}", expect=None)
    sim.add_joint("robot", "last", {"type": "revolute", "parent": "palm", "child": "crate"})
    sim("step", 5)


def bits_after_steps(yoke, sim):
    sim("draft", 1)
    sim("step", 30)
    return repr({path: (x["labels"], x["values"]) for path, x in yoke.dump()["signals"].items()})


def test_many_grasps_replay_and_restore_to_the_same_bits(yoke, engine, recording):
    scene = wheel(yoke, watch=True)
    scene["objects"]["crate"] = cube(position=[0.5, 0, -1])
    run, sim = yoke.start(scene, "--record", recording.path), Physics(yoke, "robot")
    grasp_and_let_go(sim, random.Random(9))
    sim.snapshot("held.snapshot")
    expected = bits_after_steps(yoke, sim)
    sim("stop")
    assert run.wait(60) == 0
    assert "every frame is identical" in recording.replay()
    sim = physics(yoke, scene, "robot")
    sim.restore("held.snapshot")
    assert bits_after_steps(yoke, sim) == expected


def test_joints_that_break_in_quick_succession_cost_the_recording_no_frame(yoke, recording):
    """Each break brings a new directory, which the frames before it cannot be read with."""
    scene, crates = wheel(yoke), [f"crate{i}" for i in range(8)]
    scene["objects"] |= {name: cube(position=[i, 0, -1]) for i, name in enumerate(crates)}
    run, sim = yoke.start(scene, "--record", recording.path), Physics(yoke, "robot")
    for name in crates:
        sim.add_joint("robot", name, {"type": "fixed", "child": name, "break_force": 0.1})
    [recorder] = [x["pid"] for x in yoke.dump()["participants"] if x["name"] == "record"]
    os.kill(recorder, signal.SIGSTOP)
    sim.send("step", 40)
    yoke.until(lambda state: state["step"] == 40 or "record" in state["waiting_for"])
    os.kill(recorder, signal.SIGCONT)
    sim.receive()
    assert all(sim[f"{name}/twist"][2] < -0.2 for name in crates)
    sim("stop")
    assert run.wait(60) == 0
    assert "every frame is identical: 49 frames, 8 commands" in recording.replay()
