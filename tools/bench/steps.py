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

Runner = Callable[[], str]  # returns microseconds a step, then the final positions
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


def runners(
    folder: Path, scene: Path, flags: Sequence[str], cores: set[int] | None = None
) -> tuple[Runner, Runner]:
    """One runner for Yoke, and one for a plain MuJoCo loop on the model that Yoke compiled."""
    model = str(folder / "model.mjb")
    run([YOKE, "check", scene], YOKE_MUJOCO_SAVE=model)
    return (
        lambda: run([YOKE, "run", "--quiet", scene, "--", PROGRAMS / "controller", *flags], cores),
        lambda: run([PROGRAMS / "mujoco_alone", model, *flags], cores),
    )


def without_contacts(folder: Path, scene: Path, flags: Sequence[str]) -> tuple[Runner, Runner]:
    """A harder baseline: MuJoCo has collision detection switched off, while Yoke has not."""
    return runners(folder, scene, flags)[0], runners(folder, scene, [*flags, "no-contacts"])[1]


def same_state(ours: list[float], theirs: list[float]) -> bool:
    """With no contacts, both solve the same equations, and differ in rounding."""
    return all(abs(a - b) < 1e-12 for a, b in zip(ours, theirs, strict=True))


def nearly_same_state(ours: list[float], theirs: list[float]) -> bool:
    """Yoke's contacts and mimic joints are rigid, and MuJoCo's are stiff springs."""
    return all(abs(a - b) < 1e-3 for a, b in zip(ours, theirs, strict=True))


def same_mean_height(ours: list[float], theirs: list[float]) -> bool:
    """Tumbling is chaotic, so only the boxes' mean height is compared."""
    return abs(statistics.mean(ours[2::7]) / statistics.mean(theirs[2::7]) - 1) < 0.1


def time_both(
    pair: tuple[Runner, Runner],
    rounds: int,
    agree: Callable[[list[float], list[float]], bool] = same_state,
) -> tuple[float, float]:
    """Each runner's median microseconds a step. Exits unless their final states agree."""
    times = []
    for _ in range(rounds):
        ours, theirs = ([float(word) for word in runner().split()] for runner in pair)
        if not agree(ours[1:], theirs[1:]):
            sys.exit("Yoke and MuJoCo ended in different states")
        times.append((ours[0], theirs[0]))
    return statistics.median(x for x, _ in times), statistics.median(x for _, x in times)


def show_times(case: str, times: tuple[float, float], target: float) -> bool:
    return show(case, times[0], "us", target, times[1])


def one_arm(folder: Path) -> list[bool]:
    def case(name: str, target: float, *flags: str) -> list[bool]:
        scene = arm_scene(folder, gripper=False)
        return [
            show_times(name, time_both(runners(folder, scene, flags), 31), target),
            show_times(NO_CONTACTS, time_both(without_contacts(folder, scene, flags), 31), target),
        ]

    (folder / "gripper").mkdir()
    gripper = runners(folder / "gripper", arm_scene(folder / "gripper", gripper=True), [])
    met = [
        *case("lockstep step, 7-axis arm", 1.1),
        *case("its 99th percentile", 1.5, "--each"),
        *case("with 2 us of control", 1, "--think-ns=2000"),
        show_times("with its gripper", time_both(gripper, 15, nearly_same_state), 1.2),
    ]
    core = {min(os.sched_getaffinity(0))}
    pair = runners(folder, arm_scene(folder, gripper=False), [], core)
    met.append(show_times("both processes on one core", time_both(pair, 15), 2))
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
        return time_both((runners if contacts else without_contacts)(folder, scene, flags), 15)

    ten, hundred = arms(10), arms(100)
    flags = ["--robot=quadruped", "--warm-up=1000", "--steps=8000"]
    scene = ROOT / "fixtures/quadruped.yaml"
    pair = runners(folder, scene, flags)[0], runners(folder, scene, [*flags, "less-creep"])[1]
    legs = time_both(pair, 15, nearly_same_state)
    flags = ["--robot=none", "--warm-up=1", "--steps=800"]
    boxes = time_both(runners(folder, boxes_scene(folder, 200), flags), 7, same_mean_height)
    return [
        show_times("10 arms", ten, 1.15),
        show_times(NO_CONTACTS, arms(10, contacts=False), 1.15),
        show_times("100 arms", hundred, 1.15),
        show_times(NO_CONTACTS, arms(100, contacts=False), 1.15),
        show_times("for each of 100 arms; of 10", (hundred[0] / 100, ten[0] / 10), 1.15),
        show_times("quadruped in contact", legs, 1.15),
        show_times("200 falling boxes", boxes, 1.15),
    ]


def many_controllers(folder: Path) -> bool:
    """An arm for each controller, and two cores for all of them and the kernel."""
    scene, flags = arms_scene(folder, CONTROLLERS), ["--warm-up=500", "--steps=5000"]
    cores = set(sorted(os.sched_getaffinity(0))[:2])
    alone = runners(folder, scene, flags, cores)[1]
    commands = [[str(PROGRAMS / "controller"), *flags, f"arm{i}"] for i in range(CONTROLLERS)]
    others = [f"--with={shlex.join(command)}" for command in commands[1:]]

    def ours() -> str:
        """Controllers print in any order. All arms move alike, so one's state stands for all."""
        output = run([YOKE, "run", "--quiet", scene, *others, "--", *commands[0]], cores)
        lines = sorted(output.splitlines(), key=len)
        return " ".join([lines[0], *[lines[-1]] * CONTROLLERS])

    def theirs() -> str:
        physics, state = alone().splitlines()
        barrier = run([PROGRAMS / "barrier", str(CONTROLLERS)], cores)
        return f"{float(physics) + float(barrier)} {state}"

    times = time_both((ours, theirs), 15, nearly_same_state)
    return show_times(f"{CONTROLLERS} controllers; barrier and physics", times, 1.5)


def measure() -> list[bool]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        return [*one_arm(folder), *larger_worlds(folder), many_controllers(folder)]
