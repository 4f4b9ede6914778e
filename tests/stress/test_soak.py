"""A long run, in which clients, objects, joints and epochs come and go."""

import random
import re
import time
from pathlib import Path
from statistics import median

import storm

from caps import SANITIZED
from harness import wait_until
from puppet import Physics
from robots import cube

STEPS, VISITS = (50_000_000, 400) if storm.LONG else (50_000, 24)
VISITS_AN_EPOCH = 4
SWING_KB = 1500  # between two samples, as the allocator trims its heap or not; medians swing less


def own_memory_kb(pid):
    return int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def visit(yoke, sim, chance, number):
    guest = storm.join(yoke, chance.choice(storm.OTHERS))
    wait_until(lambda: guest.pid in [each.pid for each in sim.status().participants])
    builder = Physics(yoke, role="observer")
    storm.end(yoke, guest)
    builder.create(f"crate{number}", cube(position=[0, -9, 0]))
    builder.add_joint("robot", f"grip{number}", {"type": "fixed", "child": f"crate{number}"})
    builder.remove(f"crate{number}")
    builder.snapshot("soak.snapshot")
    if number % VISITS_AN_EPOCH == 0:
        builder("reset", "-")
    if chance.random() < 0.5:
        builder("detach")
    storm.end(yoke, builder.process)


def test_memory_and_descriptors_stay_flat(yoke, figure):
    scene = storm.scene(yoke)
    scene["clock"]["wait_for"] = ["robot"]
    run, chance = yoke.start(scene, "--quiet"), random.Random(4)
    sim, part = storm.look(yoke), ("controller", 256 * storm.STEP, "robot")
    core = {"kernel": sim.status().pid, "supervisor": run.pid}
    began, samples = time.monotonic(), []
    for number in range(1, VISITS + 1):
        controller = storm.join(yoke, part)
        wait_until(lambda goal=STEPS * number // VISITS: sim.status().steps >= goal, 300)
        storm.end(yoke, controller)
        visit(yoke, sim, chance, number)
        if number % VISITS_AN_EPOCH == 0:
            wait_until(lambda: not sim.status().participants)
            samples.append({x: (own_memory_kb(p), storm.descriptors(p)) for x, p in core.items()})
    figure(
        f"soak: {sim.status().steps} steps in {time.monotonic() - began:.0f} s, with "
        f"{3 * VISITS} clients, {VISITS} objects and joints, {len(samples)} resets"
    )
    for name in core:
        memory, opened = zip(*(sample[name] for sample in samples), strict=True)
        quarter = len(memory) // 4
        early, late = median(memory[:quarter]), median(memory[-quarter:])
        figure(
            f"soak: the {name} had {early} kB in the first quarter and {late} kB in the last "
            f"(medians; {min(memory)} to {max(memory)} in all), and {max(opened)} descriptors"
        )
        assert len(set(opened)) == 1
        assert SANITIZED or late <= early + SWING_KB / quarter**0.5  # ASan keeps what is freed
