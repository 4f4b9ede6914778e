"""A lockstep step from another process against a plain mj_step loop, on the same model."""

import json
import os
import shlex
import statistics
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from common import PROGRAMS, ROOT, YOKE, arm_scene, arms_scene, run, show

Side = Callable[[], str]
CONTROLLERS = 8
NO_CONTACTS = "  baseline with contacts switched off"


def boxes_scene(folder: Path, count: int) -> Path:
    """Layers of tilted boxes, each of which falls on the one below."""
    objects = {
        f"box{i}": {
            "shape": {"box": [0.1, 0.1, 0.1]},
            "mass": 1,
            "position": [0.4 * (i // 4 % 10), 0.4 * (i // 40), 0.1 + 0.2 * (i % 4)],
            "rpy": [0.1 * (i % 7), 0.1 * (i % 5), 0.1 * (i % 3)],
        }
        for i in range(count)
    }
    (folder / "boxes.yaml").write_text(json.dumps({"ground": True, "objects": objects}))
    return folder / "boxes.yaml"


def sides(
    folder: Path, scene: Path, flags: Sequence[str], cores: set[int] | None = None
) -> tuple[Side, Side]:
    """Yoke's, then MuJoCo's alone."""
    model = str(folder / "model.mjb")
    run([YOKE, "check", scene], YOKE_MUJOCO_SAVE=model)
    return (
        lambda: run([YOKE, "run", "--quiet", scene, "--", PROGRAMS / "controller", *flags], cores),
        lambda: run([PROGRAMS / "mujoco_alone", model, *flags], cores),
    )


def without_contacts(folder: Path, scene: Path, flags: Sequence[str]) -> tuple[Side, Side]:
    """Yoke finds out by itself that nothing is near. Here MuJoCo alone is told so."""
    return sides(folder, scene, flags)[0], sides(folder, scene, [*flags, "no-contacts"])[1]


def same_state(ours: list[float], theirs: list[float]) -> bool:
    """With no contacts, both sides solve the same equations, and differ in rounding."""
    return all(abs(a - b) < 1e-12 for a, b in zip(ours, theirs, strict=True))


def same_posture(ours: list[float], theirs: list[float]) -> bool:
    """Yoke's contacts and mimic joints are rigid, and MuJoCo's are stiff springs."""
    return all(abs(a - b) < 1e-3 for a, b in zip(ours, theirs, strict=True))


def same_heap(ours: list[float], theirs: list[float]) -> bool:
    """Boxes that tumble part ways, but come to lie as low."""
    return abs(statistics.mean(ours[2::7]) / statistics.mean(theirs[2::7]) - 1) < 0.1


def race(
    pair: tuple[Side, Side],
    rounds: int,
    agree: Callable[[list[float], list[float]], bool] = same_state,
) -> tuple[float, float]:
    """The median microseconds of each side, which must both have done the same physics."""
    times = []
    for _ in range(rounds):
        ours, theirs = ([float(word) for word in side().split()] for side in pair)
        if not agree(ours[1:], theirs[1:]):
            sys.exit("the two sides ended in different states")
        times.append((ours[0], theirs[0]))
    return statistics.median(x for x, _ in times), statistics.median(x for _, x in times)


def judge(case: str, times: tuple[float, float], target: float) -> bool:
    return show(case, times[0], "us", target, times[1])


def one_arm(folder: Path) -> list[bool]:
    def case(name: str, target: float, *flags: str) -> list[bool]:
        scene = arm_scene(folder, gripper=False)
        return [
            judge(name, race(sides(folder, scene, flags), 31), target),
            judge(NO_CONTACTS, race(without_contacts(folder, scene, flags), 31), target),
        ]

    (folder / "gripper").mkdir()
    gripper = sides(folder / "gripper", arm_scene(folder / "gripper", gripper=True), [])
    met = [
        *case("lockstep step, 7-axis arm", 1.1),
        *case("its 99th percentile", 1.5, "--each"),
        *case("with 2 us of control", 1, "--think-ns=2000"),
        judge("with its gripper", race(gripper, 15, same_posture), 1.2),
    ]
    core = {min(os.sched_getaffinity(0))}
    pair = sides(folder, arm_scene(folder, gripper=False), [], core)
    met.append(judge("both processes on one core", race(pair, 15), 2))
    for where, cores in ("one core", core), ("two cores", None):
        times = sorted(float(run([PROGRAMS / "handover"], cores)) for _ in range(15))
        print(
            f"  (a bare turn on {where}: {times[7]:.2f} us, from {times[0]:.2f} to {times[-1]:.2f})"
        )
    return met


def larger_worlds(folder: Path) -> list[bool]:
    def arms(count: int, contacts: bool = True) -> tuple[float, float]:
        scene = arms_scene(folder, count)
        flags = [f"--warm-up={20000 // count}", f"--steps={40000 // count}"]
        return race((sides if contacts else without_contacts)(folder, scene, flags), 15)

    ten, hundred = arms(10), arms(100)
    flags = ["--robot=quadruped", "--warm-up=1000", "--steps=8000"]
    scene = ROOT / "fixtures/quadruped.yaml"
    pair = sides(folder, scene, flags)[0], sides(folder, scene, [*flags, "less-creep"])[1]
    legs = race(pair, 15, same_posture)
    flags = ["--robot=none", "--warm-up=1", "--steps=800"]
    boxes = race(sides(folder, boxes_scene(folder, 200), flags), 7, same_heap)
    return [
        judge("10 arms", ten, 1.15),
        judge(NO_CONTACTS, arms(10, contacts=False), 1.15),
        judge("100 arms", hundred, 1.15),
        judge(NO_CONTACTS, arms(100, contacts=False), 1.15),
        judge("for each of 100 arms; of 10", (hundred[0] / 100, ten[0] / 10), 1.15),
        judge("quadruped in contact", legs, 1.15),
        judge("200 falling boxes", boxes, 1.15),
    ]


def crowd(folder: Path) -> bool:
    """An arm for each controller, and two cores for all of them and the kernel."""
    scene, flags = arms_scene(folder, CONTROLLERS), ["--warm-up=500", "--steps=5000"]
    cores = set(sorted(os.sched_getaffinity(0))[:2])
    alone = sides(folder, scene, flags, cores)[1]
    commands = [[str(PROGRAMS / "controller"), *flags, f"arm{i}"] for i in range(CONTROLLERS)]
    others = [f"--with={shlex.join(command)}" for command in commands[1:]]

    def ours() -> str:
        """All arms move alike, and the lines of their controllers come in any order."""
        said = run([YOKE, "run", "--quiet", scene, *others, "--", *commands[0]], cores)
        lines = sorted(said.splitlines(), key=len)
        return " ".join([lines[0], *[lines[-1]] * CONTROLLERS])

    def theirs() -> str:
        physics, state = alone().splitlines()
        barrier = run([PROGRAMS / "barrier", str(CONTROLLERS)], cores)
        return f"{float(physics) + float(barrier)} {state}"

    times = race((ours, theirs), 15, same_posture)
    return judge(f"{CONTROLLERS} controllers; barrier and physics", times, 1.5)


def measure() -> list[bool]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        return [*one_arm(folder), *larger_worlds(folder), crowd(folder)]
