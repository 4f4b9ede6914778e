"""Changing a large world, and stepping a crowded one. All figures are the kernel's CPU time."""

import json
import random
import statistics
import struct
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import mujoco  # type: ignore[import-untyped]

from common import BUILD, ENVIRONMENT, KERNEL, NAME, show

sys.path.insert(0, str(BUILD / "python"))
import yoke

ROUNDS = 3
BOX = {"shape": {"box": [0.1, 0.1, 0.1]}}
Objects = dict[str, dict[str, Any]]


def write_scene(folder: Path, objects: Objects, ground: bool = True) -> Path:
    (folder / "scene.yaml").write_text(json.dumps({"ground": ground, "objects": objects}))
    return folder / "scene.yaml"


def kernel_ms(scene: Path, work: Callable[[yoke.Simulation], object]) -> tuple[float, float]:
    """What the kernel takes to start, and then for the work. The client is an observer, for which
    the kernel does not spin."""
    with subprocess.Popen([KERNEL, "--name", NAME, scene], env=ENVIRONMENT) as kernel:
        clock = ~kernel.pid << 3 | 2  # what clock_getcpuclockid gives
        with yoke.attach(NAME, role="observer") as sim:
            started = time.clock_gettime(clock)
            work(sim)
            ended = time.clock_gettime(clock)
            sim.stop()
    return 1000 * started, 1000 * (ended - started)


def median_of(once: Callable[[], tuple[float, ...]]) -> list[float]:
    rounds = [once() for _ in range(ROUNDS)]
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


def creating(folder: Path) -> bool:
    boxes: Objects = {f"b{i}": BOX | {"position": [i % 25, i // 25, 1]} for i in range(500)}

    def create_all(sim: yoke.Simulation) -> None:
        for name, box in boxes.items():
            sim.create(name, box)
        sim.advance(1)

    def once() -> tuple[float, float]:
        created = kernel_ms(write_scene(folder, {}), create_all)
        return sum(created), sum(kernel_ms(write_scene(folder, boxes), lambda sim: sim.advance(1)))

    created, loaded = median_of(once)
    return show("500 boxes one by one; from a scene", created, "ms", 5, loaded)


def rough_image(side: int) -> bytes:
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    chance = random.Random(0)
    rows = b"".join(b"\0" + chance.randbytes(side) for _ in range(side))
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0)
    parts = header, b"IDAT" + zlib.compress(rows, 1), b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, parts))


def beside_terrain(folder: Path) -> bool:
    (folder / "hills.png").write_bytes(rough_image(708))  # a million triangles
    ball = {"shape": {"sphere": 0.1}, "position": [0, 0, 5]}
    hills = {"shape": {"heightmap": "hills.png", "size": [100, 100, 1]}}

    def add_balls(sim: yoke.Simulation) -> None:
        for i in range(10):
            sim.create(f"ball{i}", ball | {"position": [i + 1, 0, 5]})
            sim.advance(1)

    def once() -> tuple[float, ...]:
        scenes: list[Objects] = [{"first": ball, "hills": hills}, {"first": ball}]
        return tuple(kernel_ms(write_scene(folder, x), add_balls)[1] / 10 for x in scenes)

    beside, alone = median_of(once)
    return show("a ball beside a terrain; beside none", beside, "ms", 2, alone)


def stacks(count: int, across: int) -> Objects:
    def position(i: int) -> list[float]:
        return [0.1 * (i // 5 % across), 0.1 * (i // 5 // across), 0.05 + 0.1 * (i % 5)]

    return {f"b{i}": BOX | {"position": position(i)} for i in range(count)}


def stacked(folder: Path) -> list[bool]:
    bodies = "".join(
        '<body pos="{} {} {}"><freejoint/><geom type="box" size="0.05 0.05 0.05"/></body>'.format(
            *box["position"]
        )
        for box in stacks(1000, 20).values()
    )
    model = mujoco.MjModel.from_xml_string(
        f"""<mujoco><option timestep="0.001"/><size memory="1G"/>
        <worldbody><geom type="plane" size="0 0 1"/>{bodies}</worldbody></mujoco>"""
    )

    def mujoco_ms() -> float:
        data = mujoco.MjData(model)
        started = time.process_time()
        mujoco.mj_step(model, data, 3)
        return 1000 * (time.process_time() - started)

    def once() -> tuple[float, ...]:
        scenes = stacks(1000, 20), stacks(100, 5)
        own = [kernel_ms(write_scene(folder, x), lambda sim: sim.advance(3))[1] for x in scenes]
        return *own, mujoco_ms()

    thousand, hundred, plain = median_of(once)
    return [
        show("1,000 stacked boxes, 3 steps; MuJoCo", thousand, "ms", 2, plain),
        show("the same; 100 of them", thousand, "ms", 15, hundred),
    ]


def measure() -> list[bool]:
    with tempfile.TemporaryDirectory() as name:
        return [creating(Path(name)), beside_terrain(Path(name)), *stacked(Path(name))]
