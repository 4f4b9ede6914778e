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

STEPS, CYCLES = (50_000_000, 400) if storm.LONG else (50_000, 24)
CYCLES_PER_RESET = 4
NOISE_KB = 1500  # between two samples, as the allocator trims its heap or not; medians swing less


def own_memory_kb(pid):
    return int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def edit_world(yoke, sim, rng, number):
    client = storm.spawn_client(yoke, rng.choice(storm.OTHERS))
    wait_until(lambda: client.pid in [each.pid for each in sim.status().participants])
    editor = Physics(yoke, role="observer")
    storm.kill_process(yoke, client)
    editor.create(f"crate{number}", cube(position=[0, -9, 0]))
    editor.add_joint("robot", f"grip{number}", {"type": "fixed", "child": f"crate{number}"})
    editor.remove(f"crate{number}")
    editor.snapshot("soak.snapshot")
    if number % CYCLES_PER_RESET == 0:
        editor("reset", "-")
    if rng.random() < 0.5:
        editor("detach")
    storm.kill_process(yoke, editor.process)


def test_memory_and_descriptors_stay_flat(yoke, report):
    scene = storm.scene(yoke)
    scene["clock"]["wait_for"] = ["robot"]
    scene["limits"] = {**scene.get("limits", {}), "history": 1}  # which is full from early on
    run, rng = yoke.start(scene, "--quiet"), random.Random(4)
    sim, role = storm.inspect(yoke), ("controller", 256 * storm.STEP, "robot")
    core = {"kernel": sim.status().pid, "supervisor": run.pid}
    began, samples = time.monotonic(), []
    for number in range(1, CYCLES + 1):
        controller = storm.spawn_client(yoke, role)
        wait_until(lambda goal=STEPS * number // CYCLES: sim.status().steps >= goal, 300)
        storm.kill_process(yoke, controller)
        edit_world(yoke, sim, rng, number)
        if number % CYCLES_PER_RESET == 0:
            wait_until(lambda: not sim.status().participants)
            samples.append({x: (own_memory_kb(p), storm.descriptors(p)) for x, p in core.items()})
    report(
        f"soak: {sim.status().steps} steps in {time.monotonic() - began:.0f} s, with "
        f"{3 * CYCLES} clients, {CYCLES} objects and joints, {len(samples)} resets"
    )
    for name in core:
        memory, opened = zip(*(sample[name] for sample in samples), strict=True)
        quarter = len(memory) // 4
        early, late = median(memory[:quarter]), median(memory[-quarter:])
        report(
            f"soak: the {name} had {early} kB in the first quarter and {late} kB in the last "
            f"(medians; {min(memory)} to {max(memory)} in all), and {max(opened)} descriptors"
        )
        assert len(set(opened)) == 1
        assert SANITIZED or late <= early + NOISE_KB / quarter**0.5  # ASan keeps what is freed
