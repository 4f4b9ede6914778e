"""A lockstep step from another process against a plain mj_step loop, on the same model.

Yoke skips the search for contacts while nothing is near. So for arms that touch nothing, the
baseline has MuJoCo's contacts switched off, and both sides do the same work.
"""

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


def without_contacts(
    folder: Path, scene: Path, flags: Sequence[str], cores: set[int] | None = None
) -> tuple[Runner, Runner]:
    """MuJoCo has collision detection switched off, while Yoke has not."""
    return (
        runners(folder, scene, flags, cores)[0],
        runners(folder, scene, [*flags, "no-contacts"], cores)[1],
    )


def plus(physics: Runner, turn: Runner) -> Runner:
    """Adds the microseconds that a bare turn takes to those of a step."""

    def both() -> str:
        step, state = physics().splitlines()
        return f"{float(step) + float(turn())} {state}"

    return both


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


def show_with_search(times: tuple[float, float]) -> None:
    print(f"  (MuJoCo searching for contacts: {times[1]:.2f} us, {times[0] / times[1]:.2f}x)")


def one_arm(folder: Path) -> list[bool]:
    scene = arm_scene(folder, gripper=False)

    def case(name: str, target: float, *flags: str) -> bool:
        return show_times(name, time_both(without_contacts(folder, scene, flags), 31), target)

    met = [case("lockstep step, 7-axis arm", 1.12)]
    show_with_search(time_both(runners(folder, scene, []), 15))
    met += [
        case("its 99th percentile", 1.5, "--each"),
        case("with 2 us of control", 1, "--think-ns=2000"),
    ]
    core = {min(os.sched_getaffinity(0))}
    ours, physics = without_contacts(folder, scene, [], core)
    times = time_both((ours, plus(physics, lambda: run([PROGRAMS / "handover"], core))), 15)
    met.append(show_times("on one core; physics and a bare turn", times, 1.05))
    for where, cores in ("one core", core), ("two cores", None):
        turns = sorted(float(run([PROGRAMS / "handover"], cores)) for _ in range(7))
        print(f"  (a bare turn on {where}: {turns[3]:.2f} us, {turns[0]:.2f} to {turns[-1]:.2f})")
    gripper = runners(folder, arm_scene(folder, gripper=True), [])
    return [*met, show_times("with its gripper", time_both(gripper, 15, nearly_same_state), 1.2)]


def many_arms(folder: Path) -> list[bool]:
    met, each = [], []
    for count in 10, 100:
        scene = arms_scene(folder, count)
        flags = [f"--warm-up={20000 // count}", f"--steps={40000 // count}"]
        times = time_both(without_contacts(folder, scene, flags), 15)
        met.append(show_times(f"{count} arms", times, 1.15))
        show_with_search(time_both(runners(folder, scene, flags), 7))
        each.append(times[0] / count)
    return [*met, show_times("for each of 100 arms; of 10", (each[1], each[0]), 1.15)]


def in_contact(folder: Path) -> list[bool]:
    flags = ["--robot=quadruped", "--warm-up=1000", "--steps=8000"]
    scene = ROOT / "fixtures/quadruped.yaml"
    pair = runners(folder, scene, flags)[0], runners(folder, scene, [*flags, "less-creep"])[1]
    legs = time_both(pair, 15, nearly_same_state)
    flags = ["--robot=none", "--warm-up=1", "--steps=800"]
    boxes = time_both(runners(folder, boxes_scene(folder, 200), flags), 7, same_mean_height)
    return [
        show_times("quadruped in contact", legs, 1.15),
        show_times("200 falling boxes", boxes, 1.15),
    ]


def many_controllers(folder: Path) -> bool:
    """An arm for each controller, and two cores for all of them and the kernel."""
    scene, flags = arms_scene(folder, CONTROLLERS), ["--warm-up=500", "--steps=5000"]
    cores = set(sorted(os.sched_getaffinity(0))[:2])
    alone = without_contacts(folder, scene, flags, cores)[1]
    commands = [[str(PROGRAMS / "controller"), *flags, f"arm{i}"] for i in range(CONTROLLERS)]
    others = [f"--with={shlex.join(command)}" for command in commands[1:]]

    def ours() -> str:
        """Controllers print in any order. All arms move alike, so one's state stands for all."""
        output = run([YOKE, "run", "--quiet", scene, *others, "--", *commands[0]], cores)
        lines = sorted(output.splitlines(), key=len)
        return " ".join([lines[0], *[lines[-1]] * CONTROLLERS])

    theirs = plus(alone, lambda: run([PROGRAMS / "barrier", str(CONTROLLERS)], cores))
    times = time_both((ours, theirs), 15, nearly_same_state)
    return show_times(f"{CONTROLLERS} controllers; barrier and physics", times, 1.5)


def measure() -> list[bool]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        return [*one_arm(folder), *many_arms(folder), *in_contact(folder), many_controllers(folder)]
