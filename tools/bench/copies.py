"""Many copies in a closed loop from Python, against the fastest of mujoco.rollout, mjbatch and
EnvPool. All step the same file, and each is tried in the ways that its manual suggests."""

import contextlib
import math
import statistics
import subprocess
import sys
import time
from pathlib import Path

from common import BUILD, ENVIRONMENT, ROOT, show

LOOPS = Path(__file__).with_name("copies_loops.py")
PEERS = ROOT / ".deps/copies-peers"
ROUNDS = 7
# The model, its copies, the actions in a round, and how many times as fast Yoke is to be.
CASES = [
    ("ant", 64, 24, 1.05),
    ("ant", 1024, 2, 1.05),
    ("cartpole", 64, 1000, 1.2),
    ("cartpole", 1024, 80, 1.2),
]
CONTENDERS = [
    ("yoke", "threads"),
    ("rollout", "threads"),
    ("rollout", "serial"),
    ("mjbatch", "threads"),
    ("mjbatch", "serial"),
    ("envpool", "synchronous"),
    ("envpool", "asynchronous"),
]


class Contender:
    """A process of copies_loops.py. rollout runs on the release of MuJoCo that Yoke has."""

    def __init__(self, simulator: str, variant: str) -> None:
        self.simulator, self.variant = simulator, variant
        python = PEERS / "bin/python" if simulator in ("mjbatch", "envpool") else sys.executable
        self.process = subprocess.Popen(
            [python, LOOPS, simulator],
            env=ENVIRONMENT | {"PYTHONPATH": str(BUILD / "python")},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def ask(self, *words: object) -> list[float]:
        assert self.process.stdin and self.process.stdout
        print(*words, file=self.process.stdin, flush=True)
        if not (answer := self.process.stdout.readline()):
            sys.exit(f"the loop on {self.simulator} failed")
        return [float(word) for word in answer.split()]


def compare(everyone: list[Contender], model: str, copies: int, actions: int, speed: float) -> bool:
    ours, *peers = everyone
    expected = ours.ask("start", model, copies, ours.variant)
    for peer in peers:
        found = peer.ask("start", model, copies, peer.variant)
        # Releases of MuJoCo differ a little, and the asynchronous pool has its own order.
        if peer.variant != "asynchronous" and math.dist(found, expected) > 0.01:
            sys.exit(f"{peer.simulator} and Yoke disagree on the {model}: {found}, {expected}")
    times: dict[Contender, list[float]] = {one: [] for one in everyone}
    for number in range(ROUNDS):
        for one in ours, *peers:
            times[one] += one.ask("run", actions)
            if one.variant == "asynchronous":
                time.sleep(0.2)  # it still has actions under way, which would slow the next one
        if number == 1:  # those that are far behind would only make the rest take longer
            best = min(min(times[peer]) for peer in peers)
            peers = [peer for peer in peers if min(times[peer]) < 1.4 * best]
    cost = {one: 1e6 * statistics.median(times[one]) / (actions * copies) for one in everyone}
    fastest = min(peers, key=cost.__getitem__)
    case = f"{copies} x {model}, against {fastest.simulator}"
    met = show(case, cost[ours], "us", round(1 / speed, 3), cost[fastest])
    rates = {one.simulator: 1e6 / cost[one] for one in sorted(cost, key=lambda x: -cost[x])}
    print("  actions a second:", ", ".join(f"{name} {rate:,.0f}" for name, rate in rates.items()))
    return met


def measure() -> list[bool]:
    subprocess.run(["make", "-s", ".deps/copies-peers/installed"], cwd=ROOT, check=True)
    with contextlib.ExitStack() as stack:
        everyone = [Contender(*contender) for contender in CONTENDERS]
        for one in everyone:
            stack.enter_context(one.process)
        return [compare(everyone, *case) for case in CASES]
