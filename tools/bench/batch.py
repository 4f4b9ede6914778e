"""1,024 copies in one kernel: their steps against a bare threaded loop of mj_step in C, their
memory, and the time that they take to start."""

import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

from common import KERNEL, NAME, PROGRAMS, ROOT, YOKE, Command, run, show

COPIES = 1024
ROUNDS = 7
LOOP = PROGRAMS / "batch_loop"
# The steps in an action, their size, and the actions in a round.
MODELS = {"ant": (5, 0.01, 4), "cartpole": (1, 0.02, 400)}


def file_of(model: str) -> Path:
    return ROOT / f"fixtures/{model}.xml"


def flags(copies: int) -> list[str]:
    return ["--mode", "lockstep", "--rtf", "0", "--copies", str(copies)]


def controller(model: str, copies: int, actions: int) -> Command:
    steps, step_size, _ = MODELS[model]
    return [LOOP, str(copies), str(steps), str(actions), model, str(step_size)]


def launched(model: str, actions: int) -> Command:
    loop = controller(model, COPIES, actions)
    return [YOKE, "run", "--quiet", *flags(COPIES), file_of(model), "--", *loop]


def compare_steps(model: str) -> bool:
    steps, _, actions = MODELS[model]
    bare: Command = [LOOP, str(COPIES), str(steps), str(actions), file_of(model)]
    ours, theirs = [], []
    for _ in range(ROUNDS):
        own, own_position = run(launched(model, actions)).split()
        other, other_position = run(bare).split()
        if own_position != other_position:
            sys.exit(f"the {model} ends at {own_position}, but in MuJoCo at {other_position}")
        ours.append(float(own))
        theirs.append(float(other))
    case = f"{COPIES} x {model}, an action of each"
    return show(case, statistics.median(ours), "us", 1.08, statistics.median(theirs))


def memory_with(copies: int) -> int:
    """The kernel's own memory and all of its segment, in bytes."""
    with subprocess.Popen([KERNEL, "--name", NAME, *flags(copies), file_of("ant")]) as kernel:
        try:
            run(controller("ant", copies, 1))
            status = Path(f"/proc/{kernel.pid}/status").read_text()
            own = 1024 * int(re.findall(r"RssAnon:\s*(\d+)", status)[0])
            return own + 512 * Path(f"/dev/shm/yoke.{NAME}").stat().st_blocks
        finally:
            kernel.terminate()


def time_start() -> float:
    began = time.monotonic()
    run([YOKE, "run", "--quiet", *flags(COPIES), file_of("ant"), "--", YOKE, "ctl", "step", "1"])
    return time.monotonic() - began


def measure() -> list[bool]:
    further = (memory_with(COPIES) - memory_with(2)) / (COPIES - 2)
    start = statistics.median(time_start() for _ in range(ROUNDS))
    return [
        *map(compare_steps, MODELS),
        show("memory for each further ant", further / 1e3, "kB", 300),
        show(f"start {COPIES} ants, step and exit", start, "s", 1),
    ]
